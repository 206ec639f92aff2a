#include "service/manifests/renames.h"

#include "model/settings.h"
#include "service/manifests/heirs.h"
#include "service/manifests/steps.h"
#include "service/sets/renaming.h"
#include "store/sets.h"
#include "support/text.h"

const char *manifest_stored_name(const ManifestSet *set)
{
    return set->renamed_from && json_field(set->renames, set->renamed_from) ? set->renamed_from
                                                                            : set->definition.name;
}

const ManifestSet *manifest_find_stored(const ManifestRequest *manifest, const char *stored_name)
{
    FOR_EACH (const ManifestSet, set, manifest->sets)
        if (g_str_equal(manifest_stored_name(set), stored_name))
            return set;
    return NULL;
}

bool manifest_drops(const ManifestRequest *manifest, const StackSet *set)
{
    return manifest->name &&
           g_strcmp0(setting_text(set->policy, "manifest"), manifest->name) == 0 &&
           !manifest_find_stored(manifest, set->name);
}

json_t *manifest_coming_sets(const ManifestRequest *manifest)
{
    json_t *names = json_object();
    FOR_EACH (const ManifestSet, set, manifest->sets) {
        json_object_set_new(names, set->definition.name, json_true());
        json_object_set_new(names, manifest_stored_name(set), json_true());
    }
    return names;
}

json_t *manifest_rename_dependencies(const json_t *wiring, const json_t *renames)
{
    json_t *copy = json_deep_copy(wiring);
    JSON_EACH (dependency, json_field(copy, "dependencies"))
        json_put_text(dependency, "set", json_text(renames, json_text(dependency, "set")));
    return copy;
}

/* If the old name were in use too, a second run could not tell whether the rename has been done. */
static bool check_unambiguous(const ManifestRequest *manifest, const ManifestSet *set,
                              GError **error)
{
    const char *old_name = set->renamed_from;
    const ManifestSet *holder = manifest_find(manifest, old_name);
    if (holder == set)
        return fail(error, ERR_INVALID, "'renamed_from' is the set's own name; drop it");
    if (holder)
        return fail(error, ERR_INVALID,
                    "it is renamed from '%s', which is also the name of the set at %s. Apply the "
                    "rename by itself, and drop 'renamed_from' before you use the old name again. "
                    "Two sets swap names by way of a third name",
                    old_name, manifest_origin(holder));
    FOR_EACH (const ManifestSet, other, manifest->sets)
        if (other != set && g_strcmp0(other->renamed_from, old_name) == 0)
            return fail(error, ERR_INVALID,
                        "it is renamed from '%s', and so is the set at %s; only one can be",
                        old_name, manifest_origin(other));
    return true;
}

/* A rename that is done stays in the file, and somebody else may have taken the old name since. */
static bool check_both_may_exist(const ManifestRequest *manifest, const StackSet *old,
                                 const StackSet *present, GError **error)
{
    return (present->first_name && !manifest_drops(manifest, old)) ||
           fail(error, ERR_NAME_TAKEN,
                "it is renamed from '%s', but both sets exist; delete the one that you do not "
                "want, or drop 'renamed_from'",
                old->name);
}

/* A new home has neither name, and gets a new set. Elsewhere the old name is probably mistyped. */
static bool check_neither_may_exist(Call *call, const ManifestRequest *manifest,
                                    const ManifestSet *set, GError **error)
{
    g_autoptr(GPtrArray) stored = call_find_sets(call, &(SetRef){0}, NULL);
    g_autoptr(GPtrArray) unlisted = strings_new();
    const char *dropped = NULL;
    FOR_EACH (const StackSet, other, stored) {
        bool is_free = !setting_text(other->policy, "manifest") &&
                       !manifest_find_stored(manifest, other->name);
        if (manifest_drops(manifest, other))
            dropped = other->name;
        if (is_free || dropped == other->name)
            strings_add(unlisted, other->name);
    }
    g_autofree char *hint = text_suggest(set->renamed_from, unlisted);
    g_autofree char *danger =
        dropped ? g_strdup_printf(", and the manifest drops '%s'", dropped) : g_strdup("");
    return (!dropped && !*hint) ||
           fail(error, ERR_INVALID,
                "it is renamed from '%s', but there is no such set%s.%s For a new set, drop "
                "'renamed_from'",
                set->renamed_from, danger, hint);
}

static bool find_rename(Call *call, const ManifestRequest *manifest, const ManifestSet *set,
                        json_t *renames, GError **error)
{
    g_autoptr(StackSet) old = call_visible_set(call, set->renamed_from);
    g_autoptr(StackSet) present =
        sets_find(call->store, call->caller.owner_id, set->definition.name);
    if (!check_unambiguous(manifest, set, error))
        return false;
    if (!old || present)
        return true;
    json_put_text(renames, old->name, set->definition.name);
    return call_check_action(call, RENAME_ACTION, error);
}

/* This needs all the renames, to know which sets the manifest drops. */
static bool check_needs_no_rename(Call *call, const ManifestRequest *manifest,
                                  const ManifestSet *set, GError **error)
{
    g_autoptr(StackSet) old = call_visible_set(call, set->renamed_from);
    g_autoptr(StackSet) present =
        sets_find(call->store, call->caller.owner_id, set->definition.name);
    if (old && present)
        return check_both_may_exist(manifest, old, present, error);
    if (present)
        return true;
    /* The key has stayed in the file of a set that is being put back. */
    if (manifest_would_inherit(call, set, set->definition.name))
        return !old ||
               fail(error, ERR_NAME_TAKEN,
                    "it is renamed from '%s', but it also has states that were retained when it "
                    "was dropped; drop 'renamed_from' to take those up, or run 'stackfan set "
                    "rename' to leave them",
                    old->name);
    if (!old && manifest_would_inherit(call, set, set->renamed_from))
        return fail(error, ERR_INVALID,
                    "it is renamed from '%s', which was dropped with its resources retained, so a "
                    "new set would create them twice; put it back under that name first, and then "
                    "rename it",
                    set->renamed_from);
    return old || check_neither_may_exist(call, manifest, set, error);
}

static bool use_stored_names(Call *call, ManifestSet *set, const json_t *old_names, GError **error)
{
    JSON_EACH (dependency, manifest_dependencies(set)) {
        const char *name = json_text(dependency, "set");
        if (json_field(set->renames, name))
            return fail(error, ERR_INVALID,
                        "%s: the manifest renames '%s' to '%s'; depend on it by the new name",
                        json_text_or(dependency, "origin", manifest_origin(set)), name,
                        json_text(set->renames, name));
    }
    RevisionChanges *changes = &set->definition.changes;
    if (json_object_size(old_names) > 0)
        changes->wiring_patch =
            call_keep(call, manifest_rename_dependencies(changes->wiring_patch, old_names));
    return true;
}

static bool blame(const ManifestSet *set, GError **error)
{
    g_prefix_error(error, "%s: set '%s': ", manifest_origin(set), set->definition.name);
    return false;
}

bool manifest_find_renames(Call *call, const ManifestRequest *manifest, GError **error)
{
    json_t *renames = call_keep(call, json_object());
    FOR_EACH (ManifestSet, set, manifest->sets) {
        set->renames = renames;
        if (set->renamed_from && !find_rename(call, manifest, set, renames, error))
            return blame(set, error);
    }
    g_autoptr(json_t) old_names = json_object();
    JSON_EACH_FIELD (old_name, new_name, renames)
        json_put_text(old_names, json_string_value(new_name), old_name);
    FOR_EACH (ManifestSet, set, manifest->sets) {
        if (set->renamed_from && !check_needs_no_rename(call, manifest, set, error))
            return blame(set, error);
        if (!use_stored_names(call, set, old_names, error))
            return false;
    }
    return true;
}

void manifest_add_rename_steps(const ManifestRequest *manifest, json_t *steps)
{
    FOR_EACH (const ManifestSet, set, manifest->sets) {
        const char *name = set->definition.name;
        const char *old_name = manifest_stored_name(set);
        if (g_str_equal(old_name, name))
            continue;
        json_t *step = manifest_add_step(
            steps, old_name, "POST", "/rename", json_pack("{ss}", "new_name", name),
            "rename the set from %s\nits instances stay, and so does its stackfan_set_name",
            old_name);
        json_put_text(step, "stack_set_name", name);
        json_put_text(step, "renamed_from", old_name);
    }
}
