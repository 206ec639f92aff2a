#include "service/manifests/manifests.h"

#include "service/access/confinement.h"
#include "service/manifests/removals.h"
#include "service/manifests/renames.h"
#include "service/manifests/set_steps.h"
#include "service/manifests/slips.h"
#include "service/manifests/steps.h"
#include "service/reviews/content.h"
#include "service/views/views.h"
#include "store/instances.h"

#include <string.h>

typedef struct {
    Call *call;
    const ManifestRequest *manifest;
    json_t *deployed; /* name -> whether its steps deploy, once it has been planned */
    GPtrArray *path;  /* the sets whose dependencies are being planned */
    json_t *withdrawals;
    json_t *removals; /* stored name -> the steps that remove its instances */
    json_t *steps;
    json_t *loosenings;
    json_t *new_sets; /* see manifest_suggest_rename */
    json_t *contents; /* may be NULL */
} Planner;

static bool any_deploys(const json_t *steps, size_t first)
{
    for (size_t i = first; i < json_array_size(steps); i++)
        if (manifest_step_deploys(json_array_get(steps, i)))
            return true;
    return false;
}

/* An error that names a line of the same file has the better one. */
static bool blame(const ManifestSet *wanted, const char *name, GError **error)
{
    const char *origin = manifest_origin(wanted);
    const char *colon = strrchr(origin, ':');
    if (!colon || strncmp((*error)->message, origin, (size_t)(colon - origin + 1)) != 0)
        g_prefix_error(error, "%s: set '%s': ", origin, name);
    return false;
}

/* A set comes after those that it depends on. */
static bool plan_set(Planner *planner, const char *name, GError **error)
{
    const ManifestSet *wanted = manifest_find(planner->manifest, name);
    if (!wanted || json_object_get(planner->deployed, name))
        return true;
    bool closes = strings_contain(planner->path, name);
    strings_add(planner->path, name);
    g_autofree char *cycle = closes ? strings_join(planner->path, " -> ") : NULL;
    if (closes)
        return fail(error, ERR_INVALID, "%s: the sets depend on each other in a cycle: %s",
                    manifest_origin(wanted), cycle);
    bool upstream_changes = false;
    JSON_EACH (dependency, manifest_dependencies(wanted)) {
        if (!plan_set(planner, json_text(dependency, "set"), error))
            return false;
        upstream_changes |= json_flag(planner->deployed, json_text(dependency, "set")) &&
                            json_object_size(json_field(dependency, "outputs")) > 0;
    }
    g_ptr_array_remove_index(planner->path, planner->path->len - 1);
    size_t first = json_array_size(planner->steps);
    json_t *removals = json_array();
    json_object_set_new(planner->removals, manifest_stored_name(wanted), removals);
    StepLists lists = {planner->withdrawals, removals, planner->steps, planner->loosenings};
    g_auto(Comparison) comparison = {planner->call, .wanted = wanted};
    if (!comparison_make(&comparison, error) ||
        !manifest_steps_for_set(&comparison, upstream_changes, lists, error))
        return blame(wanted, name, error);
    g_autofree char *mark =
        comparison.present ? NULL : manifest_template_mark(comparison.draft->template);
    json_put_text(planner->new_sets, name, mark);
    if (planner->contents)
        json_object_set_new(planner->contents, name, review_content_of(&comparison));
    json_object_set_new(planner->deployed, name, json_boolean(any_deploys(planner->steps, first)));
    return true;
}

/* Makes the patch under that key replace everything, and returns it. */
static json_t *replacing_patch(json_t *body, const char *key)
{
    if (!json_field(body, key))
        json_object_set_new(body, key, json_object());
    json_object_set_new(json_field(body, key), "replace", json_true());
    return json_field(body, key);
}

/* A manifest says everything about its sets, so whatever it leaves out is removed. */
static void make_whole(SetDefinition *definition, const char *manifest)
{
    json_t *body = (json_t *)definition->settings;
    definition->changes.vars_patch = replacing_patch(body, "vars_patch");
    definition->changes.wiring_patch = replacing_patch(body, "wiring_patch");
    json_put_text(body, "manifest", manifest);
}

/* Tells the caller which sets can go on when one has failed. Indirect dependencies count, since a
   set with nothing to do has no step that could pass them on. */
static void note_dependencies(json_t *steps, const ManifestRequest *manifest)
{
    JSON_EACH (step, steps) {
        g_autoptr(GPtrArray) names = strings_new();
        strings_add(names, json_text(step, "stack_set_name"));
        for (guint i = 0; i < names->len; i++)
            JSON_EACH (dependency, manifest_dependencies(manifest_find(manifest, names->pdata[i])))
                strings_add_once(names, json_text(dependency, "set"));
        g_ptr_array_remove_index(names, 0);
        json_object_set_new(step, "depends_on", json_from_strings(names));
    }
}

/* A set without the key `overrides` keeps those that it has, so the reader must be told. */
static json_t *list_overrides(Call *call, const ManifestRequest *manifest)
{
    json_t *views = json_array();
    FOR_EACH (const ManifestSet, wanted, manifest->sets) {
        g_autoptr(StackSet) set =
            wanted->overrides ? NULL : call_visible_set(call, manifest_stored_name(wanted));
        g_autoptr(GPtrArray) instances =
            set ? instances_all(call->store, set->id) : g_ptr_array_new();
        FOR_EACH (const Instance, instance, instances)
            if (json_object_size(instance->overrides) > 0)
                json_array_append_new(
                    views,
                    json_pack("{ss ss ss ss so}", "stack_set_name", wanted->definition.name,
                              "stack_domain_id", instance->account_id, "account_name",
                              view_account_name(call, instance->account_id, instance->account_name),
                              "region", instance->region, "variables",
                              view_override_names(instance)));
    }
    return views;
}

/* A manifest says everything about a set, so the caller must have all of it. */
static bool check_limits(Call *call, const char *name, GError **error)
{
    if (!limits_bind(call->limits))
        return true;
    g_autoptr(StackSet) set = call_visible_set(call, name);
    return confinement_check_set_name(call, name, error) &&
           (!set || confinement_check_whole_set(call, set, error));
}

json_t *manifest_plan(Call *call, const ManifestRequest *request, json_t *contents, GError **error)
{
    g_autoptr(json_t) new_sets = json_object();
    g_autoptr(json_t) deployed = json_object();
    g_autoptr(json_t) withdrawals = json_array();
    g_autoptr(json_t) removals = json_object();
    g_autoptr(json_t) steps = json_array();
    g_autoptr(json_t) loosenings = json_array();
    g_autoptr(GPtrArray) path = strings_new();
    /* Checking a template runs its providers, and the differences show each set's values. */
    if (!call_check_action(call, "rf:stackSet:deploy", error) ||
        !call_check_action(call, "rf:stackSet:showMetadata", error) ||
        !call_check_may_own(call, error))
        return NULL;
    FOR_EACH (ManifestSet, wanted, request->sets) {
        const char *name = wanted->definition.name;
        const ManifestSet *first = manifest_find(request, name);
        if (first != wanted)
            return fail_null(error, ERR_INVALID, "%s: the set '%s' is already at %s",
                             manifest_origin(wanted), name, manifest_origin(first));
        if (!check_limits(call, name, error) ||
            (wanted->renamed_from && !check_limits(call, wanted->renamed_from, error)))
            return NULL;
        make_whole(&wanted->definition, request->name);
    }
    if (!manifest_find_renames(call, request, error))
        return NULL;
    g_autoptr(json_t) names = manifest_coming_sets(request);
    call->coming_sets = names;
    Planner planner = {call,     request, deployed,   path,     withdrawals,
                       removals, steps,   loosenings, new_sets, contents};
    bool planned = true;
    FOR_EACH (const ManifestSet, wanted, request->sets)
        planned = planned && plan_set(&planner, wanted->definition.name, error);
    call->coming_sets = NULL;
    json_t *all = planned ? manifest_add_removals(call, request, withdrawals, removals, steps,
                                                  new_sets, error)
                          : NULL;
    json_array_extend(all, loosenings);
    note_dependencies(all, request);
    return all ? json_pack("{so so}", "steps", all, "overrides", list_overrides(call, request))
               : NULL;
}
