#include "lifecycle/promotion.h"

#include "lifecycle/restrictions.h"
#include "lifecycle/revisions.h"
#include "lifecycle/stages.h"
#include "lifecycle/staging.h"
#include "lifecycle/tolerance.h"
#include "support/text.h"

typedef struct {
    int total;
    int laggards;
} RegionCount;

int promotion_unpassed_wave(Ledger *ledger, const StackSet *set, int revision)
{
    g_autoptr(GPtrArray) changes = ledger->changes(ledger, set->id);
    for (guint i = changes->len; i-- > 0;)
        if (staging_holds(ledger, set, changes->pdata[i], revision))
            return stages_first_unpassed(changes->pdata[i]);
    return 0;
}

static bool is_within_tolerance(GHashTable *regions, const Preferences *preferences)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, regions);
    for (gpointer value = NULL; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const RegionCount *count = value;
        if (count->laggards > scheduler_tolerance(preferences, count->total))
            return false;
    }
    return true;
}

bool promotion_lags(const Instance *instance, int revision)
{
    return !instance->region_disabled &&
           (instance->stack.good_revision != revision || !instance->stack.last_attempt_ok);
}

/* Stops at the first instance that settles the answer, so a small operation reads little. */
static bool is_deployed_enough(Ledger *ledger, const StackSet *set, const Operation *operation,
                               int revision, bool is_its_own)
{
    Guards guards = ledger->guards(ledger, set, operation);
    bool tolerates = is_its_own && guards.promotes_within_tolerance;
    bool is_empty = true;
    int laggards = 0;
    int deployed = 0;
    g_autoptr(GHashTable) regions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    EACH_RECORD (const Instance, instance, ledger, instances, set->id) {
        is_empty = false;
        if (ledger->inactivity(ledger, instance->account_id))
            continue;
        if (instance->region_disabled ||
            restriction_excuses(ledger, set, &guards, PLACE_OF(instance),
                                instance->catch_up_id != 0))
            continue;
        bool lags = promotion_lags(instance, revision);
        if (lags && !tolerates)
            return false;
        RegionCount *count = g_hash_table_lookup(regions, instance->region);
        if (!count)
            g_hash_table_insert(regions, g_strdup(instance->region),
                                count = g_new0(RegionCount, 1));
        count->total++;
        count->laggards += lags;
        laggards += lags;
        deployed += !lags;
    }
    /* A revision that only inactive accounts were offered has proved nothing. */
    return is_empty ? is_its_own
                    : laggards < deployed && is_within_tolerance(regions, &guards.preferences);
}

char *promotion_explain(const StackSet *set, const PromotionHold *hold)
{
    g_autofree char *cause =
        set->busy ? g_strdup("an operation is still under way")
        : hold->unpassed_wave
            ? g_strdup_printf("it has not passed wave %d. 'stackfan deploy %s --skip-unchanged' "
                              "carries it on",
                              hold->unpassed_wave, set->name)
        : hold->laggards
            ? g_strdup_printf("%d instance%s not deployed it. Deploy it there, or decide with "
                              "'stackfan set promote %s'",
                              hold->laggards, hold->laggards == 1 ? " has" : "s have", set->name)
            : g_strdup_printf("no operation has completed with it on every instance. 'stackfan "
                              "deploy %s --skip-unchanged' does that",
                              set->name);
    return g_strdup_printf("New accounts get revision %d. Revision %d is not promoted, since %s.",
                           set->promoted_revision, set->latest_revision, cause);
}

static void promote(Ledger *ledger, StackSet *set, int revision)
{
    ledger->save_revision(ledger, set->id, revision,
                          (RevisionState){REVISION_ACCEPTED, true, true});
    set->promoted_revision = revision;
    set->cleared_revision = MAX(set->cleared_revision, revision);
    ledger->save_set(ledger, set);
}

static bool is_accepted(Ledger *ledger, const StackSet *set, int revision)
{
    RevisionState state;
    return revision <= set->latest_revision &&
           ledger->revision(ledger, set->id, revision, &state) && state.status == REVISION_ACCEPTED;
}

void promotion_consider(Ledger *ledger, StackSet *set, const Operation *operation)
{
    bool is_its_own = operation->revision && !operation_traits(operation)->follows_org;
    int revision = is_its_own ? operation->revision : set->latest_revision;
    if (revision <= set->promoted_revision || !is_accepted(ledger, set, revision))
        return;
    g_autofree char *cycle = revision_find_cycle(ledger, set, revision);
    if (!cycle && !promotion_unpassed_wave(ledger, set, revision) &&
        is_deployed_enough(ledger, set, operation, revision, is_its_own))
        promote(ledger, set, revision);
}

bool promotion_check(Ledger *ledger, const StackSet *set, int revision, GError **error)
{
    if (!is_accepted(ledger, set, revision))
        return fail(error, ERR_INVALID,
                    "the set has no revision %d, or has gone back from it; 'stackfan set revisions "
                    "%s' lists them",
                    revision, set->name);
    if (revision < set->promoted_revision)
        return fail(error, ERR_CONFLICT,
                    "revision %d is promoted already; 'stackfan rollback %s --to %d' goes back",
                    set->promoted_revision, set->name, revision);
    g_autofree char *cycle = revision_find_cycle(ledger, set, revision);
    if (cycle)
        return fail(error, ERR_INVALID,
                    "with revision %d the sets would depend on each other in a cycle: %s", revision,
                    cycle);
    int wave =
        revision > set->promoted_revision ? promotion_unpassed_wave(ledger, set, revision) : 0;
    if (wave)
        return fail(error, ERR_CONFLICT,
                    "revision %d has not passed wave %d; 'stackfan deploy %s --skip-unchanged' "
                    "carries it on, and with --no-waves goes round",
                    revision, wave, set->name);
    return true;
}

bool promotion_by_hand(Ledger *ledger, StackSet *set, int revision, GError **error)
{
    if (!promotion_check(ledger, set, revision, error))
        return false;
    promote(ledger, set, revision);
    return true;
}
