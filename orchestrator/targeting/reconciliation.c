#include "targeting/reconciliation.h"

#include "support/list.h"
#include "targeting/skips.h"

char *placement_of(const Account *account)
{
    if (!account)
        return g_strdup("departed");
    g_autofree char *tags = json_encode(account->tags, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *units = units_join(account->unit->chain);
    g_autofree char *text = g_strjoin("\n", units, account->unit->path, account->name, tags, NULL);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[16] = '\0';
    return digest;
}

static bool units_are_alike(const Unit *a, const Unit *b)
{
    for (; a && b; a = a->parent, b = b->parent)
        if (!g_str_equal(a->id, b->id) || !g_str_equal(a->path, b->path) ||
            g_strcmp0(a->name, b->name) != 0)
            return false;
    return !a && !b;
}

static bool accounts_are_alike(const Account *a, const Account *b)
{
    return a->suspended == b->suspended && a->missing == b->missing &&
           g_str_equal(a->name, b->name) && (a->tags == b->tags || json_equal(a->tags, b->tags)) &&
           units_are_alike(a->unit, b->unit);
}

GPtrArray *accounts_that_differ(const Org *one, const Org *other)
{
    GPtrArray *ids = strings_new();
    if (one == other)
        return ids;
    FOR_EACH (const Account, account, one->accounts) {
        const Account *twin = org_account(other, account->id);
        if (!twin || !accounts_are_alike(account, twin) ||
            g_str_equal(account->id, one->management_id) !=
                g_str_equal(account->id, other->management_id))
            strings_add(ids, account->id);
    }
    FOR_EACH (const Account, account, other->accounts)
        if (!org_account(one, account->id))
            strings_add(ids, account->id);
    return ids;
}

void reconciliation_free(Reconciliation *reconciliation)
{
    g_ptr_array_unref(reconciliation->arrivals);
    g_ptr_array_unref(reconciliation->leavers);
    g_ptr_array_unref(reconciliation->departed);
    g_ptr_array_unref(reconciliation->regions);
    g_free(reconciliation);
}

bool instance_has_left_scope(const Scope *scope, const Account *account, const Instance *instance)
{
    g_autoptr(GPtrArray) chain = units_split(instance->units);
    return !scope_covers(scope, account, instance->region) &&
           scope_covers_in_units(scope, account, chain, instance->region);
}

static void add(GPtrArray *list, Selected item)
{
    g_ptr_array_add(list, g_memdup2(&item, sizeof item));
}

static void classify(const Fleet *fleet, const Instance *instance, Reconciliation *found)
{
    const Account *account = org_account(fleet->org, instance->account_id);
    g_autofree char *placement = placement_of(account);
    bool changed = g_strcmp0(placement, instance->placement) != 0;
    Selected item = {PLACE_OF(instance), account, .instance = instance};
    if (!account && changed)
        add(found->departed, item);
    if (account_skip_cause(account) || instance->status == INSTANCE_INOPERABLE ||
        !(changed || instance->dormant))
        return;
    if (!scope_covers(fleet->scope, account, instance->region)) {
        if (changed && instance_has_left_scope(fleet->scope, account, instance))
            add(found->leavers, item);
        return;
    }
    /* For an instance with no recorded placement, a move is the only change that can be seen. */
    g_autofree char *units = units_join(account->unit->chain);
    item.chain = account->unit->chain;
    if (instance->placement || instance->dormant || !g_str_equal(units, instance->units))
        add(found->arrivals, item);
}

static void find_joiners(const Fleet *fleet, const GPtrArray *accounts, const char *region,
                         Reconciliation *found)
{
    g_autoptr(GHashTable) present = index_new();
    FOR_EACH (const Instance, instance, fleet->instances)
        if (g_str_equal(instance->region, region))
            g_hash_table_add(present, instance->account_id);
    FOR_EACH (const Account, account, accounts)
        if (!g_hash_table_contains(present, account->id) && !account_skip_cause(account) &&
            scope_covers(fleet->scope, account, region) &&
            selection_check_account(fleet->org, fleet->permission_model, account->id, NULL))
            add(found->arrivals,
                (Selected){{account->id, region}, account, .chain = account->unit->chain});
}

Reconciliation *reconciliation_find(const Fleet *fleet)
{
    return reconciliation_find_among(fleet, fleet->org->accounts);
}

Reconciliation *reconciliation_find_among(const Fleet *fleet, const GPtrArray *accounts)
{
    Reconciliation *found = g_new(Reconciliation, 1);
    *found = (Reconciliation){scope_regions(fleet->scope), list_new(g_free), list_new(g_free),
                              list_new(g_free)};
    FOR_EACH (const Instance, instance, fleet->instances)
        classify(fleet, instance, found);
    FOR_EACH (const char, region, found->regions)
        find_joiners(fleet, accounts, region, found);
    return found;
}
