#include "service/manifests/removals.h"

#include "service/access/confinement.h"
#include "service/manifests/guard_steps.h"
#include "service/manifests/instance_steps.h"
#include "service/manifests/renames.h"
#include "service/manifests/slips.h"
#include "store/revisions.h"
#include "store/sets.h"
#include "support/list.h"

typedef struct {
    Call *call;
    GHashTable *unvisited; /* name -> StackSet */
    json_t *dependencies;  /* name -> those of its latest revision */
    GPtrArray *order;      /* of StackSet, each before those that it depends on */
} Graph;

static void visit(Graph *graph, const char *name)
{
    StackSet *set = g_hash_table_lookup(graph->unvisited, name);
    if (!g_hash_table_remove(graph->unvisited, name))
        return;
    g_autoptr(Revision) revision =
        revisions_find(graph->call->store, set->id, set->latest_revision);
    json_t *dependencies =
        json_field(revision ? revision->rules_and_dependencies : NULL, "dependencies");
    json_object_set(graph->dependencies, name, dependencies);
    JSON_EACH (dependency, dependencies)
        visit(graph, json_text(dependency, "set"));
    g_ptr_array_insert(graph->order, 0, set);
}

/* The set could not be deleted, but by then its instances would have been destroyed. */
static bool check_not_needed(const char *name, const json_t *dependencies, GHashTable *dropped,
                             GError **error)
{
    JSON_EACH (dependency, dependencies)
        if (g_hash_table_contains(dropped, json_text(dependency, "set")))
            return fail(error, ERR_INVALID,
                        "%s%sthe set '%s' depends on '%s', which the manifest drops; keep that "
                        "set, or drop the dependency",
                        json_text_or(dependency, "origin", ""),
                        json_text(dependency, "origin") ? ": " : "", name,
                        json_text(dependency, "set"));
    return true;
}

static bool check_none_needed(const Graph *graph, const ManifestRequest *manifest,
                              GHashTable *dropped, GError **error)
{
    FOR_EACH (const ManifestSet, set, manifest->sets)
        if (!check_not_needed(set->definition.name, manifest_dependencies(set), dropped, error))
            return false;
    JSON_EACH_FIELD (name, dependencies, graph->dependencies)
        if (!manifest_find_stored(manifest, name) && !g_hash_table_contains(dropped, name) &&
            !check_not_needed(name, dependencies, dropped, error))
            return false;
    return true;
}

json_t *manifest_add_removals(Call *call, const ManifestRequest *manifest,
                              const json_t *withdrawals, const json_t *removals,
                              const json_t *steps, const json_t *new_sets, GError **error)
{
    g_autoptr(GPtrArray) sets = call_find_sets(call, &(SetRef){0}, NULL);
    g_autoptr(GHashTable) unvisited = index_new();
    g_autoptr(GHashTable) dropped = index_new();
    g_autoptr(json_t) dependencies = json_object();
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    Graph graph = {call, unvisited, dependencies, order};
    FOR_EACH (StackSet, set, sets) {
        g_hash_table_insert(unvisited, set->name, set);
        if (!manifest_drops(manifest, set))
            continue;
        if (!confinement_check_whole_set(call, set, error))
            return NULL;
        g_hash_table_add(dropped, set->name);
    }
    FOR_EACH (const StackSet, set, sets)
        visit(&graph, set->name);
    if (!check_none_needed(&graph, manifest, dropped, error))
        return NULL;

    json_t *all = json_copy((json_t *)withdrawals);
    FOR_EACH (const StackSet, set, order)
        if (g_hash_table_contains(dropped, set->name))
            manifest_withdraw_loosening(call, set, set->name, NULL, all);
    manifest_add_rename_steps(manifest, all);
    g_autoptr(json_t) last = json_array();
    g_autoptr(GHashTable) in_use = index_new();
    FOR_EACH (const StackSet, set, order) {
        bool goes = g_hash_table_contains(dropped, set->name);
        bool waits = g_hash_table_contains(in_use, set->name);
        g_autofree char *hint = goes ? manifest_suggest_rename(call, set, new_sets) : NULL;
        if (goes)
            manifest_steps_to_remove(call, set, hint, waits ? last : all);
        json_array_extend(all, json_field(removals, set->name));
        JSON_EACH (dependency, json_field(dependencies, set->name))
            if (!goes || waits)
                g_hash_table_add(in_use, (char *)json_text(dependency, "set"));
    }
    json_array_extend(all, (json_t *)steps);
    json_array_extend(all, last);
    return all;
}
