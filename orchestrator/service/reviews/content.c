#include "service/reviews/content.h"

#include "service/manifests/steps.h"
#include "support/list.h"

enum {
    NAMED_DIFFERENCES = 10
};

/* The keys of a dependency's outputs are the user's own. */
static void drop_origins(json_t *value)
{
    json_object_del(value, "origin");
    json_object_del(value, "domain_id_origins");
    JSON_EACH (item, value)
        drop_origins(item);
    JSON_EACH_FIELD (key, item, value)
        if (!g_str_equal(key, "outputs"))
            drop_origins(item);
}

static char *hash_of(const Call *call, const json_t *value)
{
    g_autofree char *text = json_encode(value, JSON_COMPACT | JSON_SORT_KEYS);
    return vault_hash(call->home->vault, text);
}

json_t *review_content_of(const Comparison *comparison)
{
    /* The request leaves out modules that the set has already, so the revision speaks for these. */
    static const char *const in_revision[] = {"template_files", "stored_template", "vars_patch",
                                              "upgrade", NULL};
    const Revision *revision = comparison->draft->revision;
    g_autoptr(json_t) borrowed = json_copy((json_t *)comparison->wanted->whole);
    json_object_set_new(borrowed, "definition",
                        manifest_pick(comparison->wanted->definition.settings, in_revision, false));
    g_autoptr(json_t) rest = json_deep_copy(borrowed);
    drop_origins(rest);
    g_autofree char *of_template =
        vault_hash(comparison->call->home->vault, revision->template_digest);
    g_autofree char *of_values = hash_of(comparison->call, revision->variables);
    g_autofree char *of_rest = hash_of(comparison->call, rest);
    return json_pack("{ss ss ss}", "template", of_template, "values", of_values, "rest", of_rest);
}

char *review_digest(const Call *call, const char *manifest, const json_t *contents)
{
    g_autoptr(json_t) whole = json_pack("[s? O]", manifest, contents);
    return hash_of(call, whole);
}

static const char *how_it_differs(const json_t *reviewed, const json_t *given)
{
    if (!reviewed || !given)
        return given ? "was not in it" : "is missing";
    if (!json_equal(json_field(reviewed, "template"), json_field(given, "template")))
        return "has another template";
    if (!json_equal(json_field(reviewed, "values"), json_field(given, "values")))
        return "has other values";
    return json_equal(reviewed, given) ? NULL : "has other rules, targets or settings";
}

char *review_describe_difference(const Review *review, const char *manifest, const json_t *contents)
{
    g_autoptr(GPtrArray) parts = strings_new();
    if (g_strcmp0(manifest, review->manifest) != 0)
        strings_add(parts, "the manifest has another name");
    g_autoptr(json_t) names = json_copy((json_t *)contents);
    json_object_update(names, review->contents);
    JSON_EACH_FIELD (name, unused, names) {
        const char *how =
            how_it_differs(json_field(review->contents, name), json_field(contents, name));
        if (how && parts->len < NAMED_DIFFERENCES)
            g_ptr_array_add(parts, g_strdup_printf("the set '%s' %s", name, how));
    }
    return strings_join(parts, "; ");
}
