#include "service/reports/set_counts.h"

#include "lifecycle/promotion.h"
#include "service/reports/instance_grid.h"
#include "service/views/problems.h"
#include "store/census.h"
#include "store/instances.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "targeting/reconciliation.h"

#include <string.h>

/* Besides the blocks' versions, the counts rest on the organization and on the three texts here.
   Whatever else facts_of comes to read must join them. */
typedef struct {
    SetCounts counts; /* first, so that a borrower's pointer leads here */
    Org *org;
    char *basis; /* the set's revision and damage, the restrictions, and the versions of the sets it
                    depends on */
    char *operations; /* the unfinished ones */
    char *scope;
    GHashTable *texts;
    GHashTable *accounts; /* id -> the newest of its CountedAccounts */
    GPtrArray *all_accounts;
    GHashTable *standings;
    bool has_changed; /* in the present update; so is the next */
    bool places_have_changed;
} Kept;

static void block_free(CountedBlock *block)
{
    if (!block)
        return;
    g_array_unref(block->places);
    g_free(block);
}

static guint standing_hash(gconstpointer data)
{
    const Standing *standing = data;
    guint hash = (guint)(standing->failed_operation_id * 31 + standing->failed_check_id) * 31 +
                 g_direct_hash(standing->damage) + standing->facts.behind;
    for (InstanceState state = 0; state < STATE_RUNNING; state++)
        hash = hash * 31 + g_direct_hash(standing->causes[state]);
    return hash;
}

static gboolean standing_equal(gconstpointer left, gconstpointer right)
{
    const Standing *a = left;
    const Standing *b = right;
    return a->facts.failed == b->facts.failed && a->facts.deployed == b->facts.deployed &&
           a->facts.behind == b->facts.behind && a->facts.drift == b->facts.drift &&
           a->facts.activity == b->facts.activity && a->facts.inactivity == b->facts.inactivity &&
           a->facts.exempt == b->facts.exempt && a->facts.checked_out == b->facts.checked_out &&
           a->has_instance == b->has_instance && a->lags == b->lags &&
           memcmp((const void *)a->causes, (const void *)b->causes, sizeof a->causes) == 0 &&
           a->failed_operation_id == b->failed_operation_id &&
           a->failed_check_id == b->failed_check_id && a->damage == b->damage;
}

static void *kept_new(void)
{
    Kept *kept = g_new(Kept, 1);
    *kept = (Kept){{list_new(block_free), .regions = g_ptr_array_new()},
                   .texts = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL),
                   .accounts = index_new(),
                   .all_accounts = list_new(g_free),
                   .standings = g_hash_table_new_full(standing_hash, standing_equal, g_free, NULL)};
    return kept;
}

static void drop_problems(SetCounts *counts)
{
    for (size_t i = 0; i < G_N_ELEMENTS(counts->problems); i++)
        g_clear_pointer(&counts->problems[i], json_decref);
}

static void kept_free(void *data)
{
    Kept *kept = data;
    drop_problems(&kept->counts);
    g_ptr_array_unref(kept->counts.blocks);
    g_ptr_array_unref(kept->counts.regions);
    g_clear_pointer(&kept->org, org_unref);
    g_free(kept->basis);
    g_free(kept->operations);
    g_free(kept->scope);
    g_hash_table_unref(kept->accounts);
    g_ptr_array_unref(kept->all_accounts);
    g_hash_table_unref(kept->standings);
    g_hash_table_unref(kept->texts);
    g_free(kept);
}

static const SetCacheKind KIND = {kept_new, kept_free};

static char *intern(Kept *kept, const char *text)
{
    char *known = text ? g_hash_table_lookup(kept->texts, text) : NULL;
    if (text && !known)
        g_hash_table_add(kept->texts, known = g_strdup(text));
    return known;
}

/* `recorded_name` serves if the account has left. */
static const CountedAccount *intern_account(Kept *kept, const char *id, const char *recorded_name)
{
    const Account *account = org_account(kept->org, id);
    const char *name = account ? account->name : recorded_name;
    CountedAccount *newest = g_hash_table_lookup(kept->accounts, id);
    for (const CountedAccount *known = newest; known; known = known->namesake)
        if (!known->is_outdated && g_str_equal(known->name, name))
            return known;
    CountedAccount *added = g_new(CountedAccount, 1);
    *added = (CountedAccount){
        intern(kept, id), intern(kept, name), intern(kept, account ? account->unit->path : NULL),
        newest ? newest->number : kept->counts.account_count++, .namesake = newest};
    g_ptr_array_add(kept->all_accounts, added);
    g_hash_table_insert(kept->accounts, (char *)added->id, added);
    return added;
}

static const char *cause_of(Kept *kept, const Instance *instance, InstanceState state)
{
    FactReader *reader = &kept->counts.reader;
    if (state == STATE_DRIFTED && fact_reader_repair_failed(reader, instance))
        return intern(kept, "repair_failed");
    if ((state == STATE_NOT_DEPLOYED || state == STATE_BEHIND) && instance->region_disabled)
        return intern(kept, CAUSE_REGION_DISABLED);
    if (state == STATE_NOT_DEPLOYED && instance->stack.adopted)
        return intern(kept, CAUSE_ADOPTED);
    Id operation_id = state == STATE_FAILED         ? instance->failed_operation_id
                      : state == STATE_CHECK_FAILED ? instance->stack.failed_check_id
                                                    : 0;
    g_autoptr(Task) task = fact_reader_task(reader, instance, operation_id);
    return intern(kept, task && task_public_cause(task) ? task_public_cause(task)
                                                        : INSTANCE_STATE_NAMES[state]);
}

static const Standing *standing_of(Kept *kept, Place place, const Instance *instance)
{
    FactReader *reader = &kept->counts.reader;
    Standing standing = {fact_reader_read(reader, place, instance),
                         .has_instance = instance != NULL};
    standing.facts.holder = NULL;
    for (InstanceState state = 0; state < STATE_RUNNING; state++)
        if (facts_have(&standing.facts, state))
            standing.causes[state] = instance ? cause_of(kept, instance, state)
                                              : intern(kept, INSTANCE_STATE_NAMES[state]);
    if (instance) {
        standing.lags = !standing.facts.inactivity && !standing.facts.exempt &&
                        promotion_lags(instance, reader->set->latest_revision);
        standing.failed_operation_id = instance->failed_operation_id;
        standing.failed_check_id = instance->stack.failed_check_id;
        standing.damage = intern(kept, instance->damage);
    }
    Standing *known = g_hash_table_lookup(kept->standings, &standing);
    if (!known)
        g_hash_table_add(kept->standings, known = g_memdup2(&standing, sizeof standing));
    return known;
}

static void add_place(CountedBlock *block, CountedPlace place, const Instance *instance)
{
    const Facts *facts = &place.standing->facts;
    Totals *totals = &block->totals;
    g_array_append_val(block->places, place);
    fact_counts_add(&totals->facts, instance, facts);
    totals->live_states[facts_live_state(facts)]++;
    totals->troubled += problem_holds(facts, facts_state(facts));
    for (InstanceState state = 0; state < STATE_RUNNING; state++)
        totals->problems += place.standing->causes[state] && problem_holds(facts, state);
    totals->laggards += place.standing->lags;
    block->has_activity |= facts->activity != ACTIVITY_NONE;
    /* The damaged record may be mended with no change to the instance. */
    if (facts->behind & BEHIND_UNREADABLE)
        block->version = 0;
}

static CountedBlock *block_new(gint64 number, gint64 version, guint size)
{
    CountedBlock *block = g_new(CountedBlock, 1);
    *block = (CountedBlock){number, version,
                            .places = g_array_sized_new(FALSE, FALSE, sizeof(CountedPlace), size)};
    return block;
}

static CountedBlock *count_block(Kept *kept, const BlockVersion *stored)
{
    const FactReader *reader = &kept->counts.reader;
    g_autoptr(GPtrArray) instances =
        census_read(reader->call->store, reader->set->id, stored->number);
    CountedBlock *block = block_new(stored->number, stored->version, instances->len);
    FOR_EACH (const Instance, instance, instances)
        if (limits_take_account(reader->call->limits, reader->set->name, instance->account_id))
            add_place(
                block,
                (CountedPlace){intern_account(kept, instance->account_id, instance->account_name),
                               intern(kept, instance->region),
                               standing_of(kept, PLACE_OF(instance), instance)},
                instance);
    return block;
}

static bool have_same_places(const CountedBlock *a, const CountedBlock *b)
{
    if (a->places->len != b->places->len)
        return false;
    for (guint i = 0; i < a->places->len; i++) {
        const CountedPlace *one = &g_array_index(a->places, CountedPlace, i);
        const CountedPlace *other = &g_array_index(b->places, CountedPlace, i);
        if (one->account != other->account || one->region != other->region)
            return false;
    }
    return true;
}

/* A request may have an older snapshot than the last had. So any other version means a change. */
static void update_blocks(Kept *kept)
{
    SetCounts *counts = &kept->counts;
    g_autoptr(GPtrArray) versions =
        census_versions(counts->reader.call->store, counts->reader.set->id);
    if (counts->blocks->len != versions->len) {
        kept->has_changed = kept->places_have_changed = true;
        g_ptr_array_set_size(counts->blocks, (int)versions->len);
    }
    FOR_EACH (const BlockVersion, stored, versions) {
        CountedBlock *old = counts->blocks->pdata[stored_index];
        if (old && old->number == stored->number && old->version && old->version == stored->version)
            continue;
        CountedBlock *block = counts->blocks->pdata[stored_index] = count_block(kept, stored);
        kept->has_changed = true;
        kept->places_have_changed |= !old || !have_same_places(old, block);
        block_free(old);
    }
}

static void find_regions(Kept *kept)
{
    const FactReader *reader = &kept->counts.reader;
    g_autoptr(GPtrArray) names = scope_regions(reader->scope);
    g_ptr_array_extend_and_steal(
        names, instances_other_regions(reader->call->store, reader->set->id, names));
    g_ptr_array_set_size(kept->counts.regions, 0);
    FOR_EACH (const char, name, names)
        g_ptr_array_add(kept->counts.regions, intern(kept, name));
}

static CountedBlock *count_vacancies(Kept *kept)
{
    const SetCounts *counts = &kept->counts;
    const FactReader *reader = &counts->reader;
    gsize width = counts->regions->len;
    g_autofree bool *occupied = g_new0(bool, counts->account_count *width + 1);
    guint column = 0;
    FOR_EACH (const CountedBlock, block, counts->blocks)
        EACH_PLACE (place, block)
            if (g_ptr_array_find(counts->regions, place->region, &column))
                occupied[place->account->number * width + column] = true;
    CountedBlock *vacancies = block_new(-1, 0, 0);
    FOR_EACH (const Account, account, kept->org->accounts) {
        if (!instance_grid_expects(reader, account) ||
            !limits_take_account(reader->call->limits, reader->set->name, account->id))
            continue;
        const CountedAccount *known = g_hash_table_lookup(kept->accounts, account->id);
        FOR_EACH (const char, region, counts->regions)
            if (!(known && occupied[known->number * width + region_index]) &&
                scope_covers(reader->scope, account, region))
                add_place(vacancies,
                          (CountedPlace){intern_account(kept, account->id, ""), region,
                                         standing_of(kept, (Place){account->id, region}, NULL)},
                          NULL);
    }
    return vacancies;
}

static void follow_org(Kept *kept, Org *org)
{
    if (kept->org == org)
        return;
    g_autoptr(GPtrArray) ids = kept->org ? accounts_that_differ(kept->org, org) : strings_new();
    FOR_EACH (const char, id, ids)
        for (CountedAccount *known = g_hash_table_lookup(kept->accounts, id); known;
             known = known->namesake)
            known->is_outdated = true;
    FOR_EACH (CountedBlock, block, kept->counts.blocks)
        EACH_PLACE (place, block)
            if (place->account->is_outdated)
                block->version = 0;
    g_clear_pointer(&kept->org, org_unref);
    kept->org = org_ref(org);
    kept->has_changed = kept->places_have_changed = true;
}

/* Callers who are kept to the same OUs share counts of their own, under a key that is no set's id.
   Two keys may clash, so the basis has all that makes one. */
static char *confinement_of(const Call *call, const StackSet *set)
{
    const json_t *units = limits_units(call->limits, set->name);
    g_autofree char *text = units ? json_encode(units, JSON_COMPACT) : NULL;
    return text ? g_strconcat(set->uuid, text, NULL) : NULL;
}

static Id key_of(const Call *call, const StackSet *set)
{
    g_autofree char *confinement = confinement_of(call, set);
    return confinement ? -1 - (Id)string_hash(confinement) : set->id;
}

static char *basis_of(Call *call, const StackSet *set)
{
    Ledger *ledger = call_ledger(call);
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) names = ledger->dependencies(ledger, set->id, set->latest_revision);
    g_string_printf(text, "%d %d %" G_GUINT64_FORMAT " %s", set->latest_revision,
                    store_has_damage(call->store), ledger->restriction_mark(ledger),
                    set->damage ? set->damage : "");
    g_autofree char *confinement = confinement_of(call, set);
    g_string_append(text, confinement ? confinement : "");
    FOR_EACH (const char, name, names) {
        g_autoptr(StackSet) other = sets_find(call->store, set->owner_id, name);
        g_string_append_printf(text, " %" G_GINT64_FORMAT ":%" G_GINT64_FORMAT,
                               other ? other->id : 0,
                               other ? census_version(call->store, other->id) : 0);
    }
    return g_string_free(text, FALSE);
}

static char *operations_of(const FactReader *reader)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (const Operation, operation, reader->unfinished)
        if (!operation_only_reads(operation))
            g_string_append_printf(text, "%s:%d ", operation->uuid, operation->accepted);
    return g_string_free(text, FALSE);
}

/* Takes `text`. Returns whether the field held another. */
static bool renew(char **field, char *text)
{
    bool differs = g_strcmp0(*field, text) != 0;
    g_free(*field);
    *field = text;
    return differs;
}

static void add_totals(Totals *sum, const Totals *part)
{
    fact_counts_merge(&sum->facts, &part->facts);
    for (InstanceState state = 0; state < STATE_COUNT; state++)
        sum->live_states[state] += part->live_states[state];
    sum->troubled += part->troubled;
    sum->problems += part->problems;
    sum->laggards += part->laggards;
}

static void update(Kept *kept, Call *call, const StackSet *set)
{
    SetCounts *counts = &kept->counts;
    OVERLOOK_DAMAGE(call->store);
    CountedBlock *vacancies = counts->blocks->len
                                  ? g_ptr_array_steal_index(counts->blocks, counts->blocks->len - 1)
                                  : NULL;
    bool is_stale = renew(&kept->basis, basis_of(call, set));
    /* An account that moves into the caller's OUs is in no block that would notice. */
    is_stale |= kept->org != call->org && limits_units(call->limits, set->name);
    /* A new operation's tasks have changed their blocks. Its acceptance and its end have not. */
    bool operations_differ = renew(&kept->operations, operations_of(&counts->reader));
    FOR_EACH (CountedBlock, block, counts->blocks)
        if (is_stale || (operations_differ && block->has_activity))
            block->version = 0;
    kept->places_have_changed =
        renew(&kept->scope, json_encode(set->scope, JSON_COMPACT)) || is_stale;
    kept->has_changed = kept->places_have_changed;
    follow_org(kept, call->org);
    update_blocks(kept);
    if (kept->places_have_changed) {
        find_regions(kept);
        block_free(vacancies);
        vacancies = count_vacancies(kept);
    }
    g_ptr_array_add(counts->blocks, vacancies);
    if (!kept->has_changed)
        return;
    drop_problems(counts);
    counts->totals = (Totals){0};
    FOR_EACH (const CountedBlock, block, counts->blocks)
        add_totals(&counts->totals, &block->totals);
}

SetCounts *set_counts_borrow(Call *call, const StackSet *set)
{
    Kept *kept = set_cache_borrow(call->home->set_cache, &KIND, key_of(call, set));
    kept->counts.reader = fact_reader_new(call, set);
    update(kept, call, set);
    return &kept->counts;
}

void set_counts_return(SetCounts *counts)
{
    Call *call = counts->reader.call;
    Id key = key_of(call, counts->reader.set);
    /* A store that has failed finds nothing, so nothing that it gave may be kept. */
    if (!store_check(call->store, NULL))
        g_clear_pointer(&((Kept *)counts)->basis, g_free);
    fact_reader_clear(&counts->reader);
    set_cache_return(call->home->set_cache, &KIND, key);
}
