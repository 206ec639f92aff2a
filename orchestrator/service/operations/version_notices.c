#include "service/operations/version_notices.h"

#include "service/views/versions.h"
#include "store/revisions.h"
#include "store/sqlite/damage.h"
#include "support/list.h"
#include "targeting/selection.h"

enum {
    MOST_NAMED = 20
};

static void add_changes(Store *store, const StackSet *set, int number, const json_t *wanted,
                        json_t *changes)
{
    OVERLOOK_DAMAGE(store);
    g_autoptr(Revision) revision = revisions_find(store, set->id, number);
    g_autoptr(json_t) present = revision ? versions_of_stored(store, revision) : NULL;
    g_autoptr(json_t) found = present ? versions_compare(present, wanted) : NULL;
    JSON_EACH (change, found) {
        g_autofree char *text = versions_describe_change(change);
        json_object_set(changes, text, change);
    }
}

void version_notices_add(Proposal *proposal, const Draft *draft, const GPtrArray *selected)
{
    const StackSet *set = proposal->set;
    g_autoptr(json_t) wanted = versions_of(draft->revision, draft->template->stored);
    g_autoptr(json_t) changes = json_object();
    g_autoptr(GHashTable) compared = g_hash_table_new(g_int_hash, g_int_equal);
    if (draft_is_new(draft) || draft->revision->number != set->latest_revision)
        add_changes(proposal->call->store, set, set->latest_revision, wanted, changes);
    FOR_EACH (const Selected, item, selected) {
        const int *number = item->instance ? &item->instance->stack.good_revision : NULL;
        if (number && *number && *number != draft->revision->number &&
            g_hash_table_add(compared, (void *)number))
            add_changes(proposal->call->store, set, *number, wanted, changes);
    }
    g_autoptr(json_t) list = json_array();
    JSON_EACH_FIELD (text, change, changes) {
        json_array_append(list, change);
        if (json_array_size(list) <= MOST_NAMED)
            proposal_notice(proposal, "This changes the %s.", text);
    }
    if (json_array_size(list) > MOST_NAMED)
        proposal_notice(proposal, "It changes %zu more versions, which --json lists.",
                        json_array_size(list) - MOST_NAMED);
    if (json_array_size(list))
        proposal_put(proposal, "version_changes", g_steal_pointer(&list));
}
