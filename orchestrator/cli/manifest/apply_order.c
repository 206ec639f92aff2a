#include "cli/manifest/apply_order.h"

#include "cli/output/summary.h"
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

/* The plan lists indirect dependencies too. */
static bool depends_on(const json_t *step, const char *set)
{
    JSON_EACH (name, json_field(step, "depends_on"))
        if (g_strcmp0(json_string_value(name), set) == 0)
            return true;
    return false;
}

/* The name that the set had when the run began. */
static const char *earlier_name(const json_t *steps, const char *set)
{
    JSON_EACH (step, steps)
        if (json_text(step, "renamed_from") && g_str_equal(set_of(step), set))
            return json_text(step, "renamed_from");
    return set;
}

/* `in_use` was read before any rename. So it lacks a renamed user, which may then use any set. */
static bool uses(const json_t *steps, const json_t *in_use, const char *user, const char *set)
{
    JSON_EACH (dependency, json_field(in_use, user))
        if (g_strcmp0(json_text(dependency, "set"), earlier_name(steps, set)) == 0)
            return true;
    return !json_field(in_use, user) && !g_str_equal(earlier_name(steps, user), user);
}

static bool posts_to(const json_t *step, const char *ending)
{
    return g_strcmp0(json_text(step, "method"), "POST") == 0 &&
           g_str_has_suffix(json_text(step, "path"), ending);
}

static bool removes_instances(const json_t *step)
{
    return posts_to(step, "/stack-instances/deletion");
}

static bool deletes_set(const json_t *step)
{
    return g_strcmp0(json_text(step, "method"), "DELETE") == 0 &&
           g_str_has_prefix(json_text(step, "path"), "/v1/stack-sets/");
}

/* Whether `earlier`, whose result is not STEP_DONE, blocks `step`. */
static bool holds_back(const json_t *steps, const json_t *earlier, const json_t *step,
                       const json_t *in_use)
{
    bool ends_its_set = step_result(earlier) != STEP_PARTIAL;
    if (g_str_equal(set_of(earlier), set_of(step)))
        return ends_its_set || deletes_set(step);
    if (ends_its_set && depends_on(step, set_of(earlier)))
        return true;
    /* New instances may reuse resources that the unfinished removal has left in place. */
    if (posts_to(step, "/stack-instances") ||
        json_flag(json_field(step, "body"), "create_instances"))
        return removes_instances(earlier);
    return (removes_instances(step) || deletes_set(step)) &&
           uses(steps, in_use, set_of(earlier), set_of(step));
}

/* A deletion that has passed over exempt instances is done, but what they need must stay. */
static bool keeps_for_exempt(const json_t *steps, const json_t *earlier, const json_t *step,
                             const json_t *in_use)
{
    if (!removes_instances(earlier) ||
        !summary_first_with_cause(json_field(earlier, "operation"), "skipped_tasks", CAUSE_EXEMPT))
        return false;
    return g_str_equal(set_of(earlier), set_of(step))
               ? deletes_set(step)
               : (removes_instances(step) || deletes_set(step)) &&
                     uses(steps, in_use, set_of(earlier), set_of(step));
}

const json_t *apply_order_obstacle(const json_t *steps, size_t index, const json_t *in_use)
{
    for (size_t i = 0; i < index; i++) {
        const json_t *earlier = json_array_get(steps, i);
        if ((step_result(earlier) == STEP_DONE ? keeps_for_exempt : holds_back)(
                steps, earlier, json_array_get(steps, index), in_use))
            return earlier;
    }
    return NULL;
}
