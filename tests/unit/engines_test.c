/* What differs between engines, and the files that are saved with a plan. */
#include "scratch.h"
#include "support/list.h"
#include "workers/executors/tofu/registry_hosts.h"
#include "workers/executors/tofu/saved_plan.h"
#include "workers/job_wire.h"
#include "workers/runner/tree_changes.h"

#include <string.h>
#include <sys/stat.h>

TestSuite(engines, .init = scratch_set_up, .fini = scratch_tear_down);

Test(engines, versions_compare_as_numbers)
{
    EngineVersion old = engine_version_parse("A warning\nOpenTofu v1.9.1\non linux_amd64\n");
    EngineVersion next = engine_version_parse("OpenTofu v1.12.0-beta1\n");
    EngineVersion terraform = engine_version_parse("Terraform v2.0.0\n");
    EngineVersion ancient = engine_version_parse("Terraform v0.15.5\n");
    cr_assert_str_eq(next.text, "OpenTofu 1.12.0-beta1");
    cr_assert(!engine_has(&old, ENGINE_APPLIES_PLAN_WITH_VALUES));
    cr_assert(engine_has(&next, ENGINE_FORGETS_ON_DESTROY));
    cr_assert(engine_has(&terraform, ENGINE_INITS_WITH_VALUES));
    cr_assert(!engine_has(&terraform, ENGINE_FORGETS_ON_DESTROY));
    cr_assert(!engine_has(&ancient, ENGINE_IS_SUPPORTED));
}

Test(engines, a_node_must_match_the_version_only_under_waves)
{
    EngineVersion node = engine_version_parse("OpenTofu v1.9.1");
    EngineVersion other = engine_version_parse("Terraform v1.15.0");
    g_autoptr(Bundle) template = bundle_new();
    g_autoptr(GPtrArray) secrets = strings_new();
    for (EngineMatch match = MATCH_NOTHING; match <= MATCH_VERSION; match++) {
        Job job = {"00000000-0000-4000-8000-000000000000", .engine_version = "OpenTofu 1.11.5",
                   .engine_match = match, .variables = "", .secrets = secrets};
        g_autoptr(json_t) wire = job_to_wire(&job, template);
        g_autoptr(Job) sent = job_from_wire(wire, NULL);
        cr_expect_eq(engine_check_job(&node, &job, NULL), match < MATCH_VERSION_AT_HOME);
        cr_expect_eq(engine_check_job(&node, sent, NULL), match < MATCH_VERSION);
        cr_expect_eq(engine_check_job(&other, sent, NULL), match == MATCH_NOTHING);
    }
    cr_expect(engine_matches(&node, "OpenTofu", MATCH_VERSION));
    cr_expect(!engine_matches(&other, "OpenTofu", MATCH_PROGRAM));
}

Test(engines, a_state_changes_host_except_where_the_template_spells_it_out)
{
    static const char form[] = "{\"provider\": \"module.m.provider[\\\"%s/a/b\\\"].alias\","
                               " \"provider\":\"provider[\\\"registry.terraform.io/a/own\\\"]\","
                               " \"input\": \"provider[\\\"registry.terraform.io/a/b\\\"]\"}";
    static const char lock[] =
        "# by \"tofu init\".\nprovider \"registry.terraform.io/a/own\" {\n}\n";
    EngineVersion tofu = engine_version_parse("OpenTofu v1.11.5");
    g_autofree char *adapted =
        registry_adapt_state(&tofu, text_of(form, "registry.terraform.io"), lock, NULL);
    cr_assert_str_eq(adapted, text_of(form, "registry.opentofu.org"));
}

Test(engines, an_earlier_releases_plan_unpacks)
{
    g_autoptr(GBytes) packed = g_bytes_new_static("Rfile", strlen("Rfile"));
    g_auto(SavedPlan) plan = {0};
    cr_assert(saved_plan_unpack(packed, &plan, NULL));
    cr_assert(plan.reshapes && !plan.engine && !plan.files);
    cr_assert_eq(g_bytes_get_size(plan.file), strlen("file"));
}

static void add_change(GVariantBuilder *changes, const char *path, guint32 mode,
                       const char *content)
{
    g_variant_builder_add(changes, "(^ayu^ay)", path, mode, content);
}

Test(engines, restoring_any_record_changes_nothing_outside)
{
    static const char *const paths[] = {"a",
                                        "a/b",
                                        "a/kept",
                                        "a/outside/kept",
                                        "../outside/kept",
                                        "a/../../outside/new",
                                        "..",
                                        ".",
                                        "",
                                        "/kept",
                                        "a/"};
    static const guint32 modes[] = {0, S_IFREG | 0644, S_IFDIR | 0755, S_IFLNK | 0777, S_IFLNK};
    static const char *const targets[] = {"../outside", "..", "../outside/kept"};
    const char *top = text_of("%s/top", test_dir);
    const char *outside = text_of("%s/outside", test_dir);
    cr_assert(files_make_dir(top, NULL) && files_make_dir(outside, NULL) &&
              files_write(outside, "kept", "kept", NULL));
    g_autoptr(json_t) before = tree_snapshot(outside, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GVariantBuilder) changes = g_variant_builder_new(G_VARIANT_TYPE("a(ayuay)"));
        for (int i = 0; i < 2; i++)
            add_change(changes, paths[g_rand_int(random) % G_N_ELEMENTS(paths)],
                       modes[g_rand_int(random) % G_N_ELEMENTS(modes)],
                       targets[g_rand_int(random) % G_N_ELEMENTS(targets)]);
        g_autoptr(GVariant) all = g_variant_ref_sink(g_variant_builder_end(changes));
        g_autoptr(GBytes) whole = g_variant_get_data_as_bytes(all);
        /* Some records are cut short. */
        g_autoptr(GBytes) bytes =
            g_bytes_new_from_bytes(whole, 0, g_bytes_get_size(whole) - (round % 7 == 0));
        tree_changes_restore(top, bytes, NULL);
    }
    g_autoptr(json_t) after = tree_snapshot(outside, NULL);
    cr_assert(json_equal(before, after));
}
