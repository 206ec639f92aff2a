#include "accounts/org_file.h"
#include "expect.h"
#include "targeting/reconciliation.h"

enum {
    ACCOUNTS = 8,
    GONE = 4
};
static const char *const UNITS[] = {"/a", "/b", "/b/child", "/out"};
static const char *const REGIONS[] = {"r1", "r2"};

typedef struct {
    int unit; /* or GONE */
    bool exempt;
    bool suspended;
} AccountState;

static Org *org_of(const AccountState *states)
{
    g_autoptr(GString) text =
        g_string_new("id,ou,status,tag:exempt\nboss,/a,,\nkeeper,/b,suspended,\n");
    for (int i = 0; i < ACCOUNTS; i++)
        if (states[i].unit != GONE)
            g_string_append_printf(text, "%d,%s,%s,%s\n", i, UNITS[states[i].unit],
                                   states[i].suspended ? "suspended" : "",
                                   states[i].exempt ? "yes" : "");
    g_autoptr(GError) error = NULL;
    Org *org = org_from_csv(text->str, "org.csv", "boss", &error);
    assert_no_error(error);
    return org;
}

/* The scope, said another way: /a in both regions, and /b in r1 unless exempt. */
static bool belongs(AccountState state, size_t region)
{
    return state.unit == 0 ||
           ((state.unit == 1 || state.unit == 2) && region == 0 && !state.exempt);
}

static Scope *scope_in(const Org *org)
{
    g_autoptr(json_t) rules =
        json_pack("[{sb s{s[ss] s[s]}} {sb s{s[s] s[s] s[s]}}]", "include", true, "targets",
                  "regions", "r1", "r2", "organizational_unit_ids", org_unit(org, "/a")->id,
                  "include", true, "targets", "regions", "r1", "organizational_unit_ids",
                  org_unit(org, "/b")->id, "excluded_tags", "exempt");
    return scope_from_json(rules);
}

/* Records what an operation would. A removal that fails leaves the instance there. */
static void act(const Reconciliation *found, GPtrArray *instances, bool removals_fail)
{
    FOR_EACH (const Selected, item, found->arrivals) {
        Instance *instance = (Instance *)item->instance;
        if (!instance) {
            instance = g_new(Instance, 1);
            *instance = (Instance){.account_id = g_strdup(item->place.account_id),
                                   .region = g_strdup(item->place.region)};
            g_ptr_array_add(instances, instance);
        }
        g_free(instance->units);
        g_free(instance->placement);
        instance->units = units_join(item->chain);
        instance->placement = placement_of(item->account);
        instance->status = INSTANCE_COMPLETE;
    }
    for (int departed = 0; departed < 2; departed++)
        FOR_EACH (const Selected, item, departed ? found->departed : found->leavers) {
            Instance *instance = (Instance *)item->instance;
            cr_assert_eq(item->account == NULL, departed);
            g_free(instance->placement);
            instance->placement = placement_of(item->account);
            instance->status = INSTANCE_FAILED;
            if (!removals_fail)
                g_ptr_array_remove(instances, instance);
        }
}

static void expect_converged(const AccountState *states, const GPtrArray *instances)
{
    int all[ACCOUNTS][2] = {0};
    int sound[ACCOUNTS][2] = {0};
    FOR_EACH (const Instance, instance, instances) {
        int account = instance->account_id[0] - '0';
        cr_assert(account >= 0 && account < ACCOUNTS, "%s has an instance", instance->account_id);
        all[account][instance->region[1] - '1']++;
        sound[account][instance->region[1] - '1'] += instance->status == INSTANCE_COMPLETE;
    }
    for (int i = 0; i < ACCOUNTS; i++)
        for (size_t region = 0; region < G_N_ELEMENTS(REGIONS); region++)
            if (all[i][region] > 1 ||
                (!states[i].suspended && sound[i][region] != belongs(states[i], region)))
                cr_assert_fail("account %d has %d instances in %s", i, all[i][region],
                               REGIONS[region]);
}

Test(reconciliation, random_moves_converge_and_each_is_acted_on_once)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(20);
    g_autoptr(GPtrArray) instances = list_new(instance_free);
    AccountState states[ACCOUNTS] = {0};
    guint removals = 0;
    for (int round = 0; round < 500; round++) {
        for (int moves = pick(random, 4); moves > 0; moves--)
            states[pick(random, ACCOUNTS)] =
                (AccountState){pick(random, GONE + 1), pick(random, 4) == 0, pick(random, 6) == 0};
        g_autoptr(Org) org = org_of(states);
        g_autoptr(Scope) scope = scope_in(org);
        Fleet fleet = {org, SERVICE_MANAGED, scope, .instances = instances};
        g_autoptr(Reconciliation) found = reconciliation_find(&fleet);
        FOR_EACH (const Selected, item, found->leavers)
            cr_assert(!item->account->suspended && !belongs(states[item->account->id[0] - '0'],
                                                            (size_t)(item->place.region[1] - '1')));
        removals += found->leavers->len;
        act(found, instances, pick(random, 5) == 0);
        expect_converged(states, instances);
        g_autoptr(Reconciliation) again = reconciliation_find(&fleet);
        cr_assert_eq(again->arrivals->len + again->leavers->len + again->departed->len, 0,
                     "round %d", round);
    }
    cr_expect_gt(removals, 50);
}
