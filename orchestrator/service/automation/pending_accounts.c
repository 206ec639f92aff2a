#include "service/automation/pending_accounts.h"

#include "store/instances.h"
#include "support/list.h"

enum {
    BATCH_ACCOUNTS = 200 /* whose instances are in memory at once, while most need nothing */
};

/* What the last look saw, and found. */
typedef struct {
    Org *org; /* NULL if the next look must take every account */
    json_t *scope;
    PermissionModel permission_model;
    GPtrArray *blocks; /* BlockVersions */
    char *mark;
    GHashTable *pending; /* account ids */
    bool has_leavers;
} Look;

static GHashTable *ids_new(void)
{
    return g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
}

/* Takes the list. */
static void add_ids(GHashTable *ids, GPtrArray *more)
{
    FOR_EACH (const char, id, more)
        g_hash_table_add(ids, g_strdup(id));
    g_ptr_array_unref(more);
}

static void *look_new(void)
{
    return g_memdup2(&(Look){.blocks = list_new(g_free), .pending = ids_new()}, sizeof(Look));
}

static void look_clear(Look *look)
{
    g_clear_pointer(&look->org, org_unref);
    json_decref(look->scope);
    g_ptr_array_unref(look->blocks);
    g_free(look->mark);
    g_hash_table_unref(look->pending);
}

static void look_free(void *look)
{
    look_clear(look);
    g_free(look);
}

static const SetCacheKind KIND = {look_new, look_free};

/* Adds the accounts of the blocks that have changed. Returns false if an instance may have been
   removed, since nothing says where that was. */
static bool add_changed_blocks(GHashTable *ids, Store *store, Id set_id, const GPtrArray *before,
                               const GPtrArray *now)
{
    guint matched = 0;
    FOR_EACH (const BlockVersion, block, now) {
        const BlockVersion *old = matched < before->len ? before->pdata[matched] : NULL;
        old = old && old->number == block->number ? old : NULL;
        matched += old != NULL;
        /* A lower version means an older snapshot, which lacks the instances made since. */
        if (block->removals != (old ? old->removals : 0) ||
            (old && old->placement_version > block->placement_version))
            return false;
        if (!old || old->placement_version != block->placement_version)
            add_ids(ids, census_accounts(store, set_id, block->number));
    }
    return matched == before->len;
}

static GHashTable *accounts_to_look_at(Call *call, const StackSet *set, const Look *last,
                                       const GPtrArray *blocks)
{
    GHashTable *ids = ids_new();
    if (last->org && last->permission_model == set->permission_model &&
        json_equal(last->scope, set->scope) &&
        add_changed_blocks(ids, call->store, set->id, last->blocks, blocks)) {
        add_ids(ids, accounts_that_differ(last->org, call->org));
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, last->pending);
        for (gpointer id = NULL; g_hash_table_iter_next(&iterator, &id, NULL);)
            g_hash_table_add(ids, g_strdup(id));
        return ids;
    }
    FOR_EACH (const Account, account, call->org->accounts)
        g_hash_table_add(ids, g_strdup(account->id));
    add_ids(ids, instances_accounts_after(call->store, set->id, "", G_MAXINT));
    return ids;
}

/* Borrows the ids. */
static GPtrArray *list_of(GHashTable *ids)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ids);
    for (gpointer id = NULL; g_hash_table_iter_next(&iterator, &id, NULL);)
        g_ptr_array_add(list, id);
    return list;
}

static void note_pending(GHashTable *pending, const Reconciliation *found)
{
    const GPtrArray *const lists[] = {found->arrivals, found->leavers, found->departed};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        FOR_EACH (const Selected, item, lists[i])
            g_hash_table_add(pending, g_strdup(item->place.account_id));
}

/* Returns those of the accounts in which there is something to do. */
static GHashTable *keep_pending(Call *call, const StackSet *set, GHashTable *ids)
{
    GHashTable *pending = ids_new();
    g_autoptr(Scope) scope = scope_from_json(set->scope);
    g_autoptr(GPtrArray) all = list_of(ids);
    strings_sort(all);
    for (guint start = 0; start < all->len; start += BATCH_ACCOUNTS) {
        g_autoptr(GPtrArray) batch = g_ptr_array_new();
        g_autoptr(GPtrArray) accounts = g_ptr_array_new();
        for (guint i = start; i < MIN(start + BATCH_ACCOUNTS, all->len); i++) {
            g_ptr_array_add(batch, all->pdata[i]);
            if (org_account(call->org, all->pdata[i]))
                g_ptr_array_add(accounts, org_account(call->org, all->pdata[i]));
        }
        g_autoptr(GPtrArray) instances = instances_in_accounts(call->store, set->id, batch);
        g_autoptr(Reconciliation) found = reconciliation_find_among(
            &(Fleet){call->org, set->permission_model, scope, .instances = instances}, accounts);
        note_pending(pending, found);
    }
    return pending;
}

Reconciliation *pending_accounts_reconcile(Call *call, const StackSet *set,
                                           ResolvedTargets **resolved)
{
    Look *look = set_cache_borrow(call->home->set_cache, &KIND, set->id);
    GPtrArray *blocks = census_versions(call->store, set->id);
    g_autoptr(GHashTable) candidates = accounts_to_look_at(call, set, look, blocks);
    g_autoptr(GHashTable) chosen = g_hash_table_size(candidates) > BATCH_ACCOUNTS
                                       ? keep_pending(call, set, candidates)
                                       : g_hash_table_ref(candidates);
    g_autoptr(GPtrArray) ids = list_of(chosen);
    /* Joiners are deployed in the organization's order. */
    g_autoptr(GPtrArray) accounts = g_ptr_array_new();
    FOR_EACH (Account, account, call->org->accounts)
        if (ids->len > 0 && g_hash_table_contains(chosen, account->id))
            g_ptr_array_add(accounts, account);
    *resolved = resolved_targets_of(set, instances_in_accounts(call->store, set->id, ids));
    Fleet fleet = resolved_targets_fleet(*resolved, call, set);
    Reconciliation *found = reconciliation_find_among(&fleet, accounts);

    look_clear(look);
    *look = (Look){NULL,
                   json_deep_copy(set->scope),
                   set->permission_model,
                   blocks,
                   census_placement_mark(call->store, set->id),
                   ids_new(),
                   found->leavers->len > 0};
    note_pending(look->pending, found);
    /* A store that has failed finds nothing. */
    look->org = store_check(call->store, NULL) ? org_ref(call->org) : NULL;
    set_cache_return(call->home->set_cache, &KIND, set->id);
    return found;
}

bool pending_accounts_rule_out_leavers(Call *call, const PlacementMark *mark)
{
    const Look *look = set_cache_borrow(call->home->set_cache, &KIND, mark->set_id);
    bool has_none =
        look->org == call->org && !look->has_leavers && g_strcmp0(look->mark, mark->mark) == 0;
    set_cache_return(call->home->set_cache, &KIND, mark->set_id);
    return has_none;
}
