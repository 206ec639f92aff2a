#include "targeting/restrictions.h"

#include "support/list.h"

typedef struct {
    Restriction *restriction;
    Targets *targets;
    Timetable *timetable;
    bool is_in_force;
} Entry;

struct RestrictionIndex {
    GPtrArray *restrictions;
    GPtrArray *entries;
    GHashTable *by_account; /* id -> the entries that cover only the accounts that they name */
    GPtrArray *general;     /* the other entries */
    gint64 valid_from;      /* nothing starts or ends between these two times */
    gint64 valid_until;
    guint64 mark;
};

static void entry_free(Entry *entry)
{
    targets_free(entry->targets);
    g_clear_pointer(&entry->timetable, timetable_free);
    g_free(entry);
}

static void file_entry(RestrictionIndex *index, Entry *entry)
{
    const Targets *targets = entry->targets;
    if (targets->account_ids->len == 0 || targets->unit_ids->len > 0) {
        g_ptr_array_add(index->general, entry);
        return;
    }
    FOR_EACH (char, id, targets->account_ids) {
        if (!g_hash_table_contains(index->by_account, id))
            g_hash_table_insert(index->by_account, id, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(index->by_account, id), entry);
    }
}

RestrictionIndex *restriction_index_new(GPtrArray *restrictions)
{
    RestrictionIndex *index = g_new(RestrictionIndex, 1);
    *index = (RestrictionIndex){
        restrictions, list_new(entry_free),
        g_hash_table_new_full(string_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        .general = g_ptr_array_new()};
    FOR_EACH (Restriction, restriction, restrictions) {
        const json_t *definition = restriction->damage ? NULL : restriction->definition;
        Entry *entry = g_new(Entry, 1);
        *entry =
            (Entry){restriction, targets_from_json(json_field(definition, "deployment_targets")),
                    .timetable = restriction_timetable(definition, NULL)};
        g_ptr_array_add(index->entries, entry);
        file_entry(index, entry);
    }
    return index;
}

void restriction_index_free(RestrictionIndex *index)
{
    g_hash_table_unref(index->by_account);
    g_ptr_array_unref(index->general);
    g_ptr_array_unref(index->entries);
    g_ptr_array_unref(index->restrictions);
    g_free(index);
}

void restriction_index_set_time(RestrictionIndex *index, gint64 now)
{
    if (now >= index->valid_from && now < index->valid_until)
        return;
    index->valid_from = now;
    index->valid_until = G_MAXINT64;
    index->mark = 0;
    FOR_EACH (Entry, entry, index->entries) {
        Restriction *restriction = entry->restriction;
        Period period = restriction_period(restriction, entry->timetable, now);
        /* A clock that is set back must not suspend what was meant to begin at once. */
        bool began_at_once = !entry->timetable && period.start == restriction->create_time;
        entry->is_in_force = began_at_once || period_has_begun(period, now);
        restriction->period_end = period.end;
        gint64 change = entry->is_in_force ? period.end : period.start;
        index->valid_until = change ? MIN(index->valid_until, change) : index->valid_until;
        if (entry->is_in_force)
            index->mark = (index->mark ^ (guint64)restriction->id) * 0x9e3779b97f4a7c15U;
    }
}

guint64 restriction_index_mark(const RestrictionIndex *index)
{
    return index->mark;
}

const GPtrArray *restriction_index_all(const RestrictionIndex *index)
{
    return index->restrictions;
}

bool restriction_index_is_in_force(const RestrictionIndex *index, Id id)
{
    FOR_EACH (const Entry, entry, index->entries)
        if (entry->restriction->id == id)
            return entry->is_in_force;
    return false;
}

bool restriction_targets_select(const Targets *targets, const Org *org, Place place)
{
    if (targets->regions->len > 0 && !strings_contain(targets->regions, place.region))
        return false;
    const Account *account = org ? org_account(org, place.account_id) : NULL;
    if (!account)
        return !org ? true
               : targets->account_ids->len && targets->filter != FILTER_DIFFERENCE
                   ? targets_list_account(targets, place.account_id)
                   : targets->unit_ids->len == 0 && !targets_use_tags(targets);
    return targets_select(targets, account->id, account->unit->chain) &&
           (org->tags_unread || targets_allow_tags(targets, account->tags));
}

GPtrArray *restriction_index_find(const RestrictionIndex *index, const Org *org,
                                  const StackSet *set, Place place)
{
    GPtrArray *found = g_ptr_array_new();
    const GPtrArray *const lists[] = {index->general,
                                      g_hash_table_lookup(index->by_account, place.account_id)};
    for (size_t i = 0; i < G_N_ELEMENTS(lists) && lists[i]; i++)
        FOR_EACH (const Entry, entry, lists[i])
            if (entry->is_in_force && restriction_covers_set(entry->restriction, set) &&
                restriction_targets_select(entry->targets, org, place))
                g_ptr_array_add(found, entry->restriction);
    return found;
}

Restrictions restriction_index_at(const RestrictionIndex *index, const Org *org,
                                  const StackSet *set, Place place)
{
    if (!index->mark)
        return (Restrictions){0};
    const Restriction *newest[RESTRICTION_KIND_COUNT] = {0};
    g_autoptr(GPtrArray) found = restriction_index_find(index, org, set, place);
    FOR_EACH (const Restriction, each, found)
        if (!newest[each->kind] || each->id > newest[each->kind]->id)
            newest[each->kind] = each;
    return (Restrictions){newest[RESTRICTION_FREEZE], newest[RESTRICTION_EXEMPTION],
                          newest[RESTRICTION_CHECKOUT]};
}
