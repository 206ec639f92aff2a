#include "service/manifests/changes.h"

#include "model/settings.h"
#include "support/list.h"
#include "support/text.h"
#include "targeting/rules.h"
#include "template/variables.h"

static char *shown(const json_t *value)
{
    char *text = value ? json_encode(value, JSON_SORT_KEYS) : g_strdup("(none)");
    text_truncate(text, 200);
    return text;
}

/* One side of a comparison: what is compared, and what may be shown of it. */
typedef struct {
    const json_t *values;
    const json_t *masked;
} Side;

static void compare(GString *lines, const char *prefix, Side before, Side after)
{
    g_autoptr(json_t) names = json_object();
    json_object_update(names, (json_t *)before.values);
    json_object_update(names, (json_t *)after.values);
    JSON_EACH_FIELD (name, unused, names) {
        if (json_equal(json_object_get(before.values, name), json_object_get(after.values, name)))
            continue;
        const json_t *next = json_object_get(after.masked, name);
        /* A value that is a secret from now on may have been one all along. */
        bool secret = g_strcmp0(json_string_value(next), TEXT_MASK) == 0 &&
                      json_object_get(before.masked, name);
        g_autofree char *from = shown(secret ? next : json_object_get(before.masked, name));
        g_autofree char *to = shown(next);
        g_string_append_printf(lines, "\n%s%s: %s -> %s", prefix, name, from, to);
    }
}

char *manifest_setting_changes(const StackSet *present, const StackSet *wanted)
{
    GString *lines = g_string_new(NULL);
    g_autoptr(json_t) before = settings_for_diff(present);
    g_autoptr(json_t) after = settings_for_diff(wanted);
    compare(lines, "", (Side){before, before}, (Side){after, after});
    return g_string_free(lines, FALSE);
}

static void compare_files(GString *lines, const Bundle *before, const Bundle *after)
{
    g_autoptr(GPtrArray) old_files = bundle_files(before);
    g_autoptr(GPtrArray) new_files = bundle_files(after);
    FOR_EACH (const BundleFile, file, new_files) {
        const BundleFile *earlier = bundle_find(before, file->path);
        if (!earlier || !g_bytes_equal(earlier->content, file->content) ||
            earlier->executable != file->executable)
            g_string_append_printf(lines, "\ntemplate: %s is %s", file->path,
                                   earlier ? "changed" : "new");
    }
    FOR_EACH (const BundleFile, file, old_files)
        if (!bundle_find(after, file->path))
            g_string_append_printf(lines, "\ntemplate: %s is removed", file->path);
}

/* Every value of a revision under one name each, such as "days" and "days where ou=/prod". */
static json_t *flatten(const Org *org, const Draft *draft, bool masked)
{
    const Revision *revision = draft ? draft->revision : NULL;
    if (!revision)
        return json_object();
    json_t *all = masked ? variables_masked(revision->variables, draft->template)
                         : json_copy(revision->variables);
    JSON_EACH (rule, json_field(revision->rules_and_dependencies, "rules")) {
        g_autofree char *label = condition_text(org, json_field(rule, "when"));
        json_t *own = json_field(rule, "values");
        g_autoptr(json_t) values =
            masked ? variables_masked(own, draft->template) : json_incref(own);
        JSON_EACH_FIELD (name, value, values) {
            g_autofree char *key = g_strconcat(name, " where ", label, NULL);
            json_object_set(all, key, value);
        }
    }
    return all;
}

char *manifest_revision_changes(const Org *org, const Draft *present, const Draft *wanted)
{
    GString *lines = g_string_new(NULL);
    if (present)
        compare_files(lines, present->template->files, wanted->template->files);
    g_autoptr(json_t) before = flatten(org, present, false);
    g_autoptr(json_t) before_masked = flatten(org, present, true);
    g_autoptr(json_t) after = flatten(org, wanted, false);
    g_autoptr(json_t) after_masked = flatten(org, wanted, true);
    compare(lines, "var ", (Side){before, before_masked}, (Side){after, after_masked});
    json_t *had =
        json_field(present ? present->revision->rules_and_dependencies : NULL, "dependencies");
    json_t *has = json_field(wanted->revision->rules_and_dependencies, "dependencies");
    g_autoptr(json_t) old_links =
        json_pack("{sO*}", "depends_on", json_array_size(had) ? had : NULL);
    g_autoptr(json_t) new_links =
        json_pack("{sO*}", "depends_on", json_array_size(has) ? has : NULL);
    compare(lines, "", (Side){old_links, old_links}, (Side){new_links, new_links});
    return g_string_free(lines, FALSE);
}
