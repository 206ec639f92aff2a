#include "service/manifests/heirs.h"

#include "model/loosening.h"
#include "service/sets/policy.h"
#include "store/set_names.h"

bool manifest_would_inherit(Call *call, const ManifestSet *wanted, const char *name)
{
    SetDefinition definition = wanted->definition;
    definition.name = name;
    /* A mistake in the set is reported when the set is compared. */
    g_autoptr(GError) problem = NULL;
    g_autoptr(StackSet) set = set_service_describe(call, &definition, &problem);
    g_autofree char *inherited = set ? set_names_inherited(call->store, set) : NULL;
    return inherited != NULL;
}

/* Forgetting an instance destroys nothing, so it may need no approval. Dropping a set and putting
   it back would then be a way around its guards. */
bool manifest_check_inherited_guards(const Comparison *comparison, GError **error)
{
    static const char *const guards[] = {"approval", "separate_approver", "waves"};
    const StackSet *set = comparison->set;
    g_autoptr(json_t) earlier = set_names_inherited_policy(comparison->call->store, set);
    if (!earlier)
        return true;
    /* Nobody could put back waves that name a deleted OU. */
    if (!set_policy_check_waves(comparison->call, set, json_field(earlier, "waves"), NULL))
        json_object_del(earlier, "waves");
    g_autoptr(json_t) strict = loosening_withhold(earlier, set->policy);
    for (size_t i = 0; i < G_N_ELEMENTS(guards); i++) {
        const json_t *needed = json_field(strict, guards[i]);
        if (!needed || json_equal(needed, json_field(set->policy, guards[i])))
            continue;
        g_autofree char *text = json_encode(needed, JSON_SORT_KEYS);
        return fail(error, ERR_INVALID,
                    "it takes up the states that were retained when it was dropped, and then it "
                    "had '%s: %s'; put it back with that, and weaken it in a later run",
                    guards[i], text);
    }
    return true;
}
