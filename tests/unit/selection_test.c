#include "accounts/org_file.h"
#include "expect.h"
#include "targeting/selection.h"

static Org *org_of(const char *rows)
{
    g_autofree char *text = g_strconcat("id,ou\nboss,/\n", rows, NULL);
    g_autoptr(GError) error = NULL;
    Org *org = org_from_csv(text, "org.csv", "boss", &error);
    assert_no_error(error);
    return org;
}

static Instance *instance_in(const Account *account)
{
    Instance *instance = g_new0(Instance, 1);
    instance->account_id = g_strdup(account->id);
    instance->region = g_strdup("r1");
    instance->units = units_join(account->unit->chain);
    return instance;
}

static char *deleted_under(const Fleet *fleet, const char *unit)
{
    g_autoptr(json_t) request =
        json_pack("{s[s] s[s]}", "regions", "r1", "organizational_unit_ids", unit);
    g_autoptr(GError) error = NULL;
    g_autoptr(Selection) selection = selection_resolve(fleet, ACTION_DELETE, request, &error);
    if (!selection)
        return g_strdup(error->message);
    g_autoptr(GPtrArray) ids = strings_new();
    FOR_EACH (const Selected, item, selection->selected)
        strings_add(ids, item->place.account_id);
    return strings_join(ids, " ");
}

Test(selection, a_mover_is_not_hit_and_a_leaver_can_be_cleaned_up)
{
    g_autoptr(Org) before =
        org_of("stayer,/a\nmover,/a\nstrayer,/a\nleaver,/a\nother,/b\nlast,/gone\n");
    g_autoptr(Org) after = org_of("stayer,/a\nmover,/b/child\nstrayer,/outside\nother,/b\n");
    g_autoptr(GPtrArray) instances = list_new(instance_free);
    FOR_EACH (const Account, account, before->accounts)
        if (account->unit != before->root)
            g_ptr_array_add(instances, instance_in(account));
    const char *gone = org_unit(before, "/gone")->id;
    g_autoptr(json_t) rules = json_pack(
        "[{sb s{s[s] s[s s s]}}]", "include", true, "targets", "regions", "r1",
        "organizational_unit_ids", org_unit(before, "/a")->id, org_unit(before, "/b")->id, gone);
    g_autoptr(Scope) scope = scope_from_json(rules);
    Fleet fleet = {after, SERVICE_MANAGED, scope, .instances = instances};
    const char *const rows[][2] = {
        {"/a", "stayer strayer leaver"},
        {"/b", "mover other"},
        {"/b/child", "mover"},
        {"/", "stayer mover strayer leaver other last"},
        {gone, "last"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *selected = deleted_under(&fleet, rows[i][0]);
        expect_text(selected, rows[i][1]);
    }
    g_autofree char *refusal = deleted_under(&fleet, "/outside");
    expect_has(refusal, "does not manage the OU '/outside'");
}

static const char *const REGIONS[] = {"r1", "r2", "r3"};

static Targets *random_targets(GRand *random, const Org *org, bool include)
{
    g_autoptr(json_t) object =
        parse("{'regions': [], 'organizational_unit_ids': [], 'domain_ids': []}");
    Filter filter = pick(random, include ? 3 : 4);
    bool ids_only = filter == FILTER_NONE && pick(random, 4) == 0;
    for (int n = 1 + pick(random, 2); n > 0; n--) {
        const Unit *unit = org->units->pdata[pick(random, org->units->len)];
        const Account *account = org->accounts->pdata[pick(random, org->accounts->len)];
        json_array_append_new(json_field(object, "regions"), json_string(REGIONS[pick(random, 3)]));
        if (!ids_only)
            json_array_append_new(json_field(object, "organizational_unit_ids"),
                                  json_string(unit->id));
        if (ids_only || filter != FILTER_NONE)
            json_array_append_new(json_field(object, "domain_ids"), json_string(account->id));
    }
    json_put_text(object, "domain_id_filter_type", FILTER_NAMES[filter]);
    return targets_from_json(object);
}

/* Trimming rules must never change what the scope covers. */
Test(scope, covers_what_was_last_asked_for)
{
    g_autoptr(Org) org = org_of("a,/x\nb,/x/y\nc,/x/y/z\nd,/x/w\ne,/v\nf,/v\ng,/\n");
    for (guint32 seed = 1; seed <= 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(json_t) stored = json_array();
        bool wanted[8][3] = {{false}};
        for (int step = 0; step < 12; step++) {
            bool include = pick(random, 2);
            g_autoptr(Targets) targets = random_targets(random, org, include);
            g_autoptr(Scope) scope = scope_from_json(stored);
            if (include)
                scope_include(scope, targets);
            else
                scope_exclude(scope, targets, org);
            for (guint cell = 0; cell < 8 * 3; cell++) {
                const Account *account = org->accounts->pdata[cell / 3];
                const char *region = REGIONS[cell % 3];
                if (strings_contain(targets->regions, region) &&
                    targets_select(targets, account->id, account->unit->chain))
                    wanted[cell / 3][cell % 3] = include;
                if (scope_covers(scope, account, region) != wanted[cell / 3][cell % 3])
                    cr_assert_fail("seed %u, step %d: %s in %s", seed, step, account->id, region);
            }
            json_decref(stored);
            stored = scope_to_json(scope);
        }
    }
}

Test(scope, deleting_everything_leaves_no_rules)
{
    g_autoptr(Org) org = org_of("a,/x\n");
    g_autoptr(json_t) x = json_pack("{s[s] s[s]}", "regions", "r1", "organizational_unit_ids",
                                    org_unit(org, "/x")->id);
    g_autoptr(json_t) root = parse("{'regions': ['r1'], 'organizational_unit_ids': ['r-root']}");
    g_autoptr(Targets) part = targets_from_json(x);
    g_autoptr(Targets) whole = targets_from_json(root);
    g_autoptr(Scope) scope = scope_from_json(NULL);
    scope_include(scope, part);
    scope_include(scope, part);
    g_autoptr(json_t) once = scope_to_json(scope);
    cr_expect_eq(json_array_size(once), 1);
    scope_exclude(scope, whole, org);
    g_autoptr(json_t) none = scope_to_json(scope);
    expect_json(none, "[]");
}
