#include "service/manifests/manifests.h"

#include "service/manifests/removals.h"
#include "service/manifests/steps.h"
#include "support/list.h"

#include <string.h>

typedef struct {
    Call *call;
    json_t *by_name;  /* the manifest's sets */
    json_t *deployed; /* name -> whether its steps deploy, once it has been planned */
    GPtrArray *path;  /* the sets whose dependencies are being planned */
    json_t *removals; /* name -> the steps that remove its instances */
    json_t *steps;
} Planner;

static const char *origin_of(const json_t *wanted)
{
    return json_text_or(wanted, "origin", "the manifest");
}

static bool any_deploys(const json_t *steps, size_t first)
{
    for (size_t i = first; i < json_array_size(steps); i++) {
        const char *path = json_text(json_array_get(steps, i), "path");
        if (g_str_has_suffix(path, "/deployments") || g_str_has_suffix(path, "/stack-instances"))
            return true;
    }
    return false;
}

/* An error that names a line of the same file has the better one. */
static bool blame(const json_t *wanted, const char *name, GError **error)
{
    const char *origin = origin_of(wanted);
    const char *colon = strrchr(origin, ':');
    if (!colon || strncmp((*error)->message, origin, (size_t)(colon - origin + 1)) != 0)
        g_prefix_error(error, "%s: set '%s': ", origin, name);
    return false;
}

/* A set comes after those that it depends on. */
static bool plan_set(Planner *planner, const char *name, GError **error)
{
    const json_t *wanted = json_field(planner->by_name, name);
    if (!wanted || json_object_get(planner->deployed, name))
        return true;
    bool closes = strings_contain(planner->path, name);
    strings_add(planner->path, name);
    g_autofree char *cycle = closes ? strings_join(planner->path, " -> ") : NULL;
    if (closes)
        return fail(error, ERR_INVALID, "%s: the sets depend on each other in a cycle: %s",
                    origin_of(wanted), cycle);
    bool upstream_changes = false;
    JSON_EACH (dependency, json_field(json_field(json_field(wanted, "definition"), "wiring_patch"),
                                      "dependencies")) {
        if (!plan_set(planner, json_text(dependency, "set"), error))
            return false;
        upstream_changes |= json_flag(planner->deployed, json_text(dependency, "set")) &&
                            json_object_size(json_field(dependency, "outputs")) > 0;
    }
    g_ptr_array_remove_index(planner->path, planner->path->len - 1);
    size_t first = json_array_size(planner->steps);
    json_t *removals = json_array();
    json_object_set_new(planner->removals, name, removals);
    if (!manifest_steps_for_set(planner->call, wanted, upstream_changes, removals, planner->steps,
                                error))
        return blame(wanted, name, error);
    json_object_set_new(planner->deployed, name, json_boolean(any_deploys(planner->steps, first)));
    return true;
}

/* A manifest says everything about its sets. */
static void make_whole(json_t *definition, const char *manifest)
{
    static const char *const patches[] = {"vars_patch", "wiring_patch"};
    for (size_t i = 0; i < G_N_ELEMENTS(patches); i++) {
        if (!json_field(definition, patches[i]))
            json_object_set_new(definition, patches[i], json_object());
        json_object_set_new(json_field(definition, patches[i]), "replace", json_true());
    }
    json_put_text(definition, "manifest", manifest);
}

/* So that the caller knows which sets can go on when one has failed. */
static void note_dependencies(json_t *steps, const json_t *by_name)
{
    JSON_EACH (step, steps) {
        const json_t *wanted = json_field(by_name, json_text(step, "stack_set_name"));
        const json_t *rules_and_dependencies =
            json_field(json_field(wanted, "definition"), "wiring_patch");
        g_autoptr(GPtrArray) names = strings_new();
        JSON_EACH (dependency, json_field(rules_and_dependencies, "dependencies"))
            strings_add_once(names, json_text(dependency, "set"));
        /* A set with nothing to do has no step, and yet passes its own dependencies on. */
        for (guint i = 0; i < names->len; i++) {
            rules_and_dependencies = json_field(
                json_field(json_field(by_name, names->pdata[i]), "definition"), "wiring_patch");
            JSON_EACH (dependency, json_field(rules_and_dependencies, "dependencies"))
                strings_add_once(names, json_text(dependency, "set"));
        }
        json_object_set_new(step, "depends_on", json_from_strings(names));
    }
}

json_t *manifest_service_plan(Call *call, const ManifestRequest *request, GError **error)
{
    const char *manifest = request->name;
    g_autoptr(json_t) by_name = json_object();
    g_autoptr(json_t) deployed = json_object();
    g_autoptr(json_t) removals = json_object();
    g_autoptr(json_t) steps = json_array();
    g_autoptr(GPtrArray) path = strings_new();
    /* Checking a template runs its providers, and the differences show each set's values. */
    if (!call_check_action(call, "rf:stackSet:deploy", error) ||
        !call_check_action(call, "rf:stackSet:showMetadata", error) ||
        !call_check_may_own(call, error))
        return NULL;
    JSON_EACH (wanted, request->sets) {
        const char *name = json_text(json_field(wanted, "definition"), "stack_set_name");
        if (json_field(by_name, name))
            return fail_null(error, ERR_INVALID, "%s: the set '%s' is already at %s",
                             origin_of(wanted), name, origin_of(json_field(by_name, name)));
        json_object_set(by_name, name, wanted);
        make_whole(json_field(wanted, "definition"), manifest);
    }
    call->coming_sets = by_name;
    Planner planner = {call, by_name, deployed, path, removals, steps};
    bool planned = true;
    JSON_EACH_FIELD (name, wanted, by_name)
        planned = planned && plan_set(&planner, name, error);
    call->coming_sets = NULL;
    json_t *all =
        planned ? manifest_add_removals(call, manifest, by_name, removals, steps, error) : NULL;
    note_dependencies(all, by_name);
    return all ? json_pack("{so}", "steps", all) : NULL;
}
