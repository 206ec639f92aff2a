#include "service/manifests/steps.h"

json_t *manifest_add_step(json_t *steps, const char *set_name, const char *method, const char *rest,
                          json_t *body, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *description = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *name = g_uri_escape_string(set_name, NULL, FALSE);
    bool deletes_set = !body && rest && !*rest;
    g_autofree char *path = g_strconcat(deletes_set ? "" : "/stackfan", "/v1/stack-sets",
                                        rest ? "/" : NULL, name, rest, NULL);
    bool removes =
        g_str_equal(method, "DELETE") || g_str_has_suffix(path, "/stack-instances/deletion");
    json_t *step =
        json_pack("{ss ss sb ss ss so*}", "stack_set_name", set_name, "description", description,
                  "removes", removes, "method", method, "path", path, "body", body);
    json_array_append_new(steps, step);
    return step;
}

json_t *manifest_pick(const json_t *object, const char *const *keys, bool keep)
{
    json_t *part = json_object();
    JSON_EACH_FIELD (key, value, object)
        if (g_strv_contains(keys, key) == keep)
            json_object_set(part, key, value);
    return part;
}

static bool posts_to(const json_t *step, const char *ending)
{
    return g_str_equal(json_text(step, "method"), "POST") &&
           g_str_has_suffix(json_text(step, "path"), ending);
}

bool manifest_step_deploys(const json_t *step)
{
    return posts_to(step, "/deployments") || posts_to(step, "/stack-instances");
}

bool manifest_step_removes_instances(const json_t *step)
{
    return posts_to(step, "/stack-instances/deletion");
}

bool manifest_step_withdraws(const json_t *step)
{
    return posts_to(step, "/stop");
}

bool manifest_step_starts_rollout(const json_t *step)
{
    return manifest_step_deploys(step) || manifest_step_removes_instances(step);
}

bool manifest_any_step(const json_t *steps, bool (*is_wanted)(const json_t *step))
{
    JSON_EACH (step, steps)
        if (is_wanted(step))
            return true;
    return false;
}
