#include "cli/manifest/apply_order.h"
#include "cli/manifest/file.h"
#include "expect.h"
#include "service/manifests/slips.h"
#include "support/files.h"

static const char SAMPLE[] =
    "name: platform\n"
    "sets:\n"
    "  - &base\n"
    "    name: network\n"
    "    template: main.tf\n"
    "    targets: {ou: /, regions: r1}\n"
    "  - <<: *base\n"
    "    name: audit\n"
    "    targets:\n"
    "      - {ou: [/prod, /dev], regions: [r1], exclude_tags: {exempt: \"yes\"}}\n"
    "      - {accounts: [012345678901], regions: r1, tags: [a=b, c]}\n"
    "    vars: {days: 030, all: [1, 007, 1.10, true, no, \"2\", {k: null}]}\n"
    "    rules: [{ou: /prod, tags: {tier: gold}, vars: {days: 365}}]\n"
    "    depends_on: [network, {set: network, region: r1, vars: {id: a, ID: b}}]\n"
    "    preferences: {max_concurrent: 10%, tolerance: 2, soft: true}\n"
    "    waves: [1, {percentage: 10, bake: 15m, gate: true}]\n"
    "    renamed_from: logs\n"
    "    dropped_regions: r2\n"
    "    overrides: [{account: 007, region: r1, vars: {days: 1}}]\n"
    "    auto_deploy: {leavers: destroy, max_destroy: 3}\n"
    "    schedules: [{do: drift, cron: \"0 3 * * *\"}]\n"
    "  - {name: a, stored_template: r1/net@V2, targets: []}\n"
    "  - {name: b, stored_template: {name: net, version: V2, region: r1}, targets: []}\n"
    "  - {name: c, template: \"stored:r1/net@V2\", targets: []}\n";

static char *directory;
static char *path;

static void set_up(void)
{
    directory = temp_dir_new("/tmp", "stackfan-test", NULL);
    path = path_join(directory, "m.yaml");
    g_autofree char *template = path_join(directory, "main.tf");
    cr_assert(g_file_set_contents(template, "output \"x\" { value = 1 }", -1, NULL));
}

static void tear_down(void)
{
    files_remove_tree(directory);
    g_free(directory);
    g_free(path);
}

TestSuite(manifest, .init = set_up, .fini = tear_down);

static json_t *read_text(const char *text, GError **error)
{
    cr_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return manifest_read(path, NULL, false, error);
}

Test(manifest, values_stay_as_typed)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) manifest = read_text(SAMPLE, &error);
    assert_no_error(error);
    const json_t *set = json_array_get(json_field(manifest, "sets"), 1);
    const json_t *definition = json_field(set, "definition");
    const json_t *values = json_field(json_field(definition, "vars_patch"), "set");
    const json_t *links = json_field(json_field(definition, "wiring_patch"), "dependencies");
    expect_json(json_field(json_array_get(json_field(set, "targets"), 1), "domain_ids"),
                "['012345678901']");
    expect_text(json_text(json_array_get(values, 0), "text"), "030");
    expect_has(json_text(json_array_get(values, 1), "expression"),
               "[1, \"007\", \"1.10\", true, \"no\", \"2\", {");
    expect_json(json_field(json_array_get(links, 1), "outputs"), "{'id': 'a', 'ID': 'b'}");
}

Test(manifest, a_stored_template_has_three_spellings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) manifest = read_text(SAMPLE, &error);
    assert_no_error(error);
    for (size_t i = 2; i < 5; i++) {
        const json_t *set = json_array_get(json_field(manifest, "sets"), i);
        expect_json(json_field(json_field(set, "definition"), "stored_template"),
                    "{'template_name': 'net', 'version_id': 'V2', 'region': 'r1'}");
    }
}

Test(manifest, a_slip_is_one_edit_or_one_swap)
{
    static const struct {
        const char *one;
        const char *other;
        bool is_slip;
    } cases[] = {{"eu-west-1", "eu-wset-1", true},
                 {"eu-west-1", "eu-west-2", true},
                 {"eu-west-1", "eu-west1", true},
                 {"eu-west-1", "eu-west-11", true},
                 {"eu-west-1", "u-west-1", true},
                 {"eu-west-1", "eu-west1-", true},
                 {"eu-west-1", "eu-west-1", false},
                 {"eu-west-1", "eu-east-1", false},
                 {"eu-west-1", "eu-wset-2", false},
                 {"eu-west-1", "eu-west-123", false},
                 {"a", "", true},
                 {"", "", false},
                 {"ab", "b", true},
                 {"abc", "cba", false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cr_expect_eq(slip_lies_between(cases[i].one, cases[i].other), cases[i].is_slip, "%zu", i);
        cr_expect_eq(slip_lies_between(cases[i].other, cases[i].one), cases[i].is_slip, "%zu", i);
    }
}

static json_t *step_of(const char *set, const char *route, const char *result, const char *old_name)
{
    return json_pack("{ss ss ss ss ss*}", "stack_set_name", set, "method", "POST", "path", route,
                     "result", result, "renamed_from", old_name);
}

Test(manifest, a_failed_removal_holds_back_that_of_a_set_in_use_under_any_name)
{
    static const char *const renamed[][2] = {{"base", "old-base"}, {"user", "old-user"}};
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++) {
        g_autoptr(json_t) in_use =
            i == 0 ? json_pack("{s[{ss}]}", "user", "set", "old-base") : json_object();
        g_autoptr(json_t) steps =
            json_pack("[ooo]", step_of(renamed[i][0], "/rename", "done", renamed[i][1]),
                      step_of("user", "/stack-instances/deletion", "partial", NULL),
                      step_of("base", "/stack-instances/deletion", "left_out", NULL));
        cr_expect_eq(apply_order_obstacle(steps, 2, in_use), json_array_get(steps, 1), "%zu", i);
    }
}

Test(manifest, a_mutated_one_is_read_or_refused_with_its_line)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autofree char *origin = g_strconcat("^", path, ":[1-9][0-9]*: ", NULL);
    int accepted = 0;
    for (int i = 0; i < 1500; i++) {
        g_autofree char *text = mutate(random, SAMPLE, "{}[],:-&*~#\"' \n\t0a%");
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) manifest = read_text(text, &error);
        accepted += manifest != NULL;
        if (manifest ? error != NULL
                     : !error || !g_regex_match_simple(origin, error->message, 0, 0))
            cr_assert_fail("%s, for:\n%s", error ? error->message : "no error", text);
    }
    cr_expect_gt(accepted, 10);
}
