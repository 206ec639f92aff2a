#include "cli/apply_order.h"

#include "model/status.h"

const char *const STEP_RESULT_NAMES[] = {"done",    "partial",  "failed", "refused",
                                         "waiting", "left_out", NULL};

StepResult step_result(const json_t *step)
{
    return enum_from_name(STEP_RESULT_NAMES, json_text(step, "result"), STEP_LEFT_OUT);
}

static const char *set_of(const json_t *step)
{
    return json_text(step, "stack_set_name");
}

static void add_link(json_t *links, const char *set, const char *upstream)
{
    if (!json_field(links, set))
        json_object_set_new(links, set, json_object());
    json_object_set_new(json_field(links, set), upstream, json_true());
}

static void add_reachable(const json_t *links, const char *set, json_t *found)
{
    JSON_EACH_FIELD (upstream, mark, json_field(links, set)) {
        if (json_field(found, upstream))
            continue;
        json_object_set(found, upstream, mark);
        add_reachable(links, upstream, found);
    }
}

json_t *apply_order_dependencies(const json_t *manifest, const json_t *steps)
{
    g_autoptr(json_t) links = json_object();
    /* A set that has no steps still links those on either side of it. */
    JSON_EACH (set, json_field(manifest, "sets")) {
        const json_t *definition = json_field(set, "definition");
        JSON_EACH (dependency, json_field(json_field(definition, "wiring_patch"), "dependencies"))
            add_link(links, set_of(definition), json_text(dependency, "set"));
    }
    JSON_EACH (step, steps)
        JSON_EACH (name, json_field(step, "depends_on"))
            add_link(links, set_of(step), json_string_value(name));
    json_t *dependencies = json_object();
    JSON_EACH_FIELD (set, unused, links) {
        json_t *found = json_object();
        add_reachable(links, set, found);
        json_object_set_new(dependencies, set, found);
    }
    return dependencies;
}

static bool posts_to(const json_t *step, const char *ending)
{
    return g_str_equal(json_text(step, "method"), "POST") &&
           g_str_has_suffix(json_text(step, "path"), ending);
}

static bool removes_instances(const json_t *step)
{
    return posts_to(step, "/stack-instances/deletion");
}

static bool deletes_set(const json_t *step)
{
    return g_str_equal(json_text(step, "method"), "DELETE") &&
           g_str_has_prefix(json_text(step, "path"), "/v1/stack-sets/");
}

/* `earlier` is not done. */
static bool holds_back(const json_t *dependencies, const json_t *earlier, const json_t *step)
{
    bool ends_its_set = step_result(earlier) != STEP_PARTIAL;
    if (g_str_equal(set_of(earlier), set_of(step)))
        return ends_its_set || deletes_set(step);
    if (ends_its_set && json_field(json_field(dependencies, set_of(step)), set_of(earlier)))
        return true;
    /* The new instances may be the heirs of resources that are still there. */
    if (posts_to(step, "/stack-instances"))
        return removes_instances(earlier);
    if (!removes_instances(step) && !deletes_set(step))
        return false;
    /* What is still in use stays. A removal comes after deployments only when one of them ends a
       dependency on it. */
    return json_field(json_field(dependencies, set_of(earlier)), set_of(step)) ||
           posts_to(earlier, "/deployments");
}

const json_t *apply_order_obstacle(const json_t *dependencies, const json_t *steps, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        const json_t *earlier = json_array_get(steps, i);
        if (step_result(earlier) != STEP_DONE &&
            holds_back(dependencies, earlier, json_array_get(steps, index)))
            return earlier;
    }
    return NULL;
}
