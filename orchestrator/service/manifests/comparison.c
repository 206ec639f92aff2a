#include "service/manifests/comparison.h"

#include "engine/inputs.h"
#include "model/settings.h"
#include "service/catalog/vendoring.h"
#include "service/manifests/guard_steps.h"
#include "service/manifests/renames.h"
#include "service/operations/place_overrides.h"
#include "store/sets.h"

void comparison_clear(Comparison *comparison)
{
    json_decref(comparison->steps);
    json_decref(comparison->last_policy);
    json_decref(comparison->overrides);
    g_clear_pointer(&comparison->resolved, resolved_targets_free);
    g_clear_pointer(&comparison->draft, draft_free);
    g_clear_pointer(&comparison->scope, scope_free);
    g_clear_pointer(&comparison->set, stack_set_free);
    g_clear_pointer(&comparison->present, stack_set_free);
}

static bool take_identity(Comparison *comparison, GError **error)
{
    StackSet *set = comparison->set;
    const StackSet *present = comparison->present =
        sets_find(comparison->call->store, set->owner_id, manifest_stored_name(comparison->wanted));
    if (!present)
        return true;
    const char *owner = setting_text(present->policy, "manifest");
    if (present->permission_model != set->permission_model)
        return fail(error, ERR_NAME_TAKEN,
                    "a %s set has this name, and a set's permission model cannot change",
                    PERMISSION_MODEL_NAMES[present->permission_model]);
    if (owner && g_strcmp0(owner, setting_text(set->policy, "manifest")) != 0)
        return fail(error, ERR_NAME_TAKEN,
                    "the set belongs to the manifest named '%s'; 'stackfan set update %s "
                    "--no-manifest' releases it",
                    owner, present->name);
    set->id = present->id;
    string_replace(&set->first_name, inputs_set_name(present));
    set->latest_revision = present->latest_revision;
    set->promoted_revision = present->promoted_revision;
    set->scope = json_incref(present->scope);
    return true;
}

static Draft *make_draft(const Comparison *comparison, GError **error)
{
    /* A step may run hours later, and must bring the version that was checked and shown. */
    json_t *template = json_field(comparison->wanted->definition.settings, "stored_template");
    if (template && !vendoring_pin_template(comparison->call, template, error))
        return NULL;
    /* A cycle through another set would close on the name that the store has. */
    StackSet stored = *comparison->set;
    stored.name = (char *)manifest_stored_name(comparison->wanted);
    return draft_revise(comparison->call, &stored, &comparison->wanted->definition.changes, error);
}

static bool read_overrides(Comparison *comparison, GError **error)
{
    const json_t *list = comparison->wanted->overrides;
    if (!list)
        return true;
    /* No message may tell a member which accounts exist. */
    JSON_EACH (item, list)
        if (!call_check_reach(comparison->call, comparison->set, json_text(item, "stack_domain_id"),
                              error))
            return false;
    if (!place_overrides_check_places(list, comparison->call->org, comparison->set,
                                      comparison->scope, error))
        return false;
    comparison->overrides = place_overrides_read(list, comparison->draft->template, error);
    return comparison->overrides != NULL;
}

bool comparison_make(Comparison *comparison, GError **error)
{
    Call *call = comparison->call;
    const ManifestSet *wanted = comparison->wanted;
    comparison->steps = json_array();
    StackSet *set = comparison->set = set_service_describe(call, &wanted->definition, error);
    if (!set || !take_identity(comparison, error))
        return false;
    manifest_withhold_loosening(comparison);
    comparison->scope = set_service_scope_for(call, set, wanted->targets, error);
    comparison->draft = comparison->scope ? make_draft(comparison, error) : NULL;
    comparison->resolved = comparison->draft ? resolved_targets_unselected(call, set) : NULL;
    return comparison->resolved && read_overrides(comparison, error);
}
