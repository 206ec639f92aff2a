#include "service/views/differences.h"

#include "service/views/versions.h"
#include "support/files.h"
#include "support/list.h"
#include "support/template_layout.h"
#include "support/text.h"
#include "targeting/rules.h"
#include "template/variables.h"

/* One side of a comparison: what is compared, and what may be shown of it. */
typedef struct {
    const json_t *values;
    const json_t *masked;
} Side;

static json_t *compare(const char *prefix, Side before, Side after)
{
    json_t *differences = json_array();
    g_autoptr(json_t) names = json_object();
    json_object_update(names, (json_t *)before.values);
    json_object_update(names, (json_t *)after.values);
    JSON_EACH_FIELD (name, unused, names) {
        if (json_equal(json_object_get(before.values, name), json_object_get(after.values, name)))
            continue;
        json_t *from = json_object_get(before.masked, name);
        json_t *to = json_object_get(after.masked, name);
        /* A value that is a secret from now on may have been one all along. */
        bool secret = from && g_strcmp0(json_string_value(to), TEXT_MASK) == 0;
        json_array_append_new(differences, json_pack("{ss+ sO* sO*}", "field", prefix, name,
                                                     "before", secret ? to : from, "after", to));
    }
    return differences;
}

json_t *differences_of_fields(const json_t *before, const json_t *after)
{
    return compare("", (Side){before, before}, (Side){after, after});
}

static json_t *file_digests(const Template *template)
{
    g_autofree char *fetched = bundle_path(template->root, FETCHED_MODULES_DIR);
    json_t *digests = json_object();
    g_autoptr(GPtrArray) files = bundle_files(template->files);
    FOR_EACH (const BundleFile, file, files) {
        if (path_is_within(file->path, fetched) || g_str_has_suffix(file->path, MODULE_RECORD) ||
            g_str_equal(file->path, TEMPLATE_RECORD))
            continue;
        g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file->content);
        json_object_set_new(
            digests, file->path,
            json_sprintf("sha256:%.16s%s", digest, file->executable ? ", executable" : ""));
    }
    return digests;
}

json_t *differences_of_versions(const Draft *before, const Draft *after)
{
    g_autoptr(json_t) had = versions_of(before->revision, before->template->stored);
    g_autoptr(json_t) has = versions_of(after->revision, after->template->stored);
    return versions_compare(had, has);
}

json_t *differences_of_own_files(const Draft *before, const Draft *after)
{
    g_autoptr(json_t) old_digests = file_digests(before->template);
    g_autoptr(json_t) new_digests = file_digests(after->template);
    return differences_of_fields(old_digests, new_digests);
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

static json_t *dependencies_of(const Draft *draft)
{
    json_t *all =
        json_field(draft ? draft->revision->rules_and_dependencies : NULL, "dependencies");
    return json_pack("{sO*}", "depends_on", json_array_size(all) ? all : NULL);
}

json_t *differences_of_values(const Org *org, const Draft *before, const Draft *after)
{
    g_autoptr(json_t) old_values = flatten(org, before, false);
    g_autoptr(json_t) old_masked = flatten(org, before, true);
    g_autoptr(json_t) new_values = flatten(org, after, false);
    g_autoptr(json_t) new_masked = flatten(org, after, true);
    json_t *differences =
        compare("var ", (Side){old_values, old_masked}, (Side){new_values, new_masked});
    g_autoptr(json_t) had = dependencies_of(before);
    g_autoptr(json_t) has = dependencies_of(after);
    g_autoptr(json_t) links = differences_of_fields(had, has);
    json_array_extend(differences, links);
    return differences;
}

json_t *differences_of_overrides(const json_t *before, const Template *old_template,
                                 const json_t *after, const Template *new_template)
{
    g_autoptr(json_t) old_masked = variables_masked(before, old_template);
    g_autoptr(json_t) new_masked = variables_masked(after, new_template);
    return compare("override ", (Side){before, old_masked}, (Side){after, new_masked});
}

static char *shown(const json_t *value, bool is_cut)
{
    char *text = value ? json_encode(value, JSON_SORT_KEYS) : g_strdup("(none)");
    if (is_cut)
        text_truncate(text, 200);
    return text;
}

static char *describe(const json_t *difference, bool is_cut)
{
    g_autofree char *from = shown(json_object_get(difference, "before"), is_cut);
    g_autofree char *to = shown(json_object_get(difference, "after"), is_cut);
    return g_strdup_printf("%s: %s -> %s", json_text(difference, "field"), from, to);
}

char *difference_text(const json_t *difference)
{
    return describe(difference, true);
}

char *difference_whole_text(const json_t *difference)
{
    return describe(difference, false);
}
