#include "service/sets/home_regions.h"

#include "model/settings.h"
#include "service/sets/draft.h"
#include "store/instances.h"
#include "store/revisions.h"
#include "support/list.h"
#include "template/variables.h"

const char *set_home_region(const StackSet *set)
{
    return setting_home_region(set->policy);
}

bool home_region_check_settings(const StackSet *set, GError **error)
{
    const char *home = set_home_region(set);
    if (!home)
        return true;
    const json_t *first = json_array_get(json_field(set->policy, "waves"), 0);
    const char *region = json_text_or(json_field(first, "when"), "region", home);
    return region_check_name(home, error) &&
           (g_str_equal(region, home) ||
            fail(error, ERR_INVALID,
                 "the first wave is for %s, but each account must get a change in the home region "
                 "%s first; begin with a wave that has instances there",
                 region, home));
}

bool home_region_check_change(Call *call, const StackSet *set, const char *earlier, GError **error)
{
    if (!earlier || g_strcmp0(earlier, set_home_region(set)) == 0 ||
        instances_count_up_to(call->store, set->id, 1) == 0)
        return true;
    g_autoptr(GPtrArray) numbers = revisions_in_use(call->store, set->id);
    FOR_EACH (const int, number, numbers) {
        g_autoptr(Draft) draft = draft_at(call, set, *number, error);
        if (!draft)
            return false;
        const Declaration *declaration = variables_home_declaration(draft->template);
        if (declaration)
            return fail(error, ERR_BUSY,
                        "the home region must stay %s, since revision %d declares '%s', and a "
                        "change would destroy what each account has only there; first deploy a "
                        "template without the home region's variables to every instance, or delete "
                        "the instances",
                        earlier, *number, declaration->name);
    }
    return true;
}

static bool fail_homeless(const char *home, Place place, GError **error)
{
    return fail(error, ERR_INVALID,
                "account %s would have an instance in %s and none in the home region %s, which "
                "comes first; add %s to the regions",
                place.account_id, place.region, home, home);
}

/* With another rollout under way, only the lifecycle can tell which instances there will be. */
bool home_region_check_creation(Call *call, const StackSet *set, const GPtrArray *selected,
                                GError **error)
{
    const char *home = set_home_region(set);
    if (!home || set->busy)
        return true;
    g_autoptr(GHashTable) housed = index_new();
    FOR_EACH (const Selected, item, selected)
        if (g_str_equal(item->place.region, home))
            g_hash_table_add(housed, (char *)item->place.account_id);
    FOR_EACH (const Selected, item, selected) {
        if (item->instance || !g_hash_table_add(housed, (char *)item->place.account_id))
            continue;
        g_autoptr(Instance) stored =
            instances_find_briefly(call->store, set->id, (Place){item->place.account_id, home});
        if (!stored)
            return fail_homeless(home, item->place, error);
    }
    return true;
}

bool home_region_check_destruction(Call *call, const StackSet *set, const GPtrArray *selected,
                                   GError **error)
{
    const char *home = set_home_region(set);
    if (!home || set->busy)
        return true;
    g_autoptr(GHashTable) counts = g_hash_table_new_full(string_hash, g_str_equal, NULL, g_free);
    FOR_EACH (const Selected, item, selected) {
        int *count = g_hash_table_lookup(counts, item->place.account_id);
        if (!count)
            g_hash_table_insert(counts, (char *)item->place.account_id, count = g_new0(int, 1));
        ++*count;
    }
    FOR_EACH (const Selected, item, selected) {
        const char *id = item->place.account_id;
        if (g_str_equal(item->place.region, home) &&
            instances_count_in_account(call->store, set->id, id) >
                *(int *)g_hash_table_lookup(counts, id))
            return fail(error, ERR_INVALID,
                        "account %s would lose its instance in the home region %s, and keep others "
                        "that may need its resources; add their regions, or keep the resources "
                        "with --retain",
                        id, home);
    }
    return true;
}

bool home_region_check_scope(const StackSet *set, const Scope *scope, const GPtrArray *selected,
                             GError **error)
{
    const char *home = set_home_region(set);
    FOR_EACH (const Selected, item, selected)
        if (home && !scope_covers(scope, item->account, home))
            return fail_homeless(home, item->place, error);
    return true;
}
