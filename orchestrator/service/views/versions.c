#include "service/views/versions.h"

#include "modules/frozen.h"
#include "service/views/differences.h"
#include "store/bundles.h"
#include "template/address.h"
#include "template/variables.h"

static json_t *locked_providers(const char *lock)
{
    json_t *providers = json_array();
    g_autoptr(GRegex) entry = g_regex_new("^provider \"([^\"]+)\" \\{\\s+version\\s*= \"([^\"]+)\"",
                                          G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(entry, lock ? lock : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *address = g_match_info_fetch(match, 1);
        g_autofree char *version = g_match_info_fetch(match, 2);
        json_array_append_new(providers, json_pack("{ss ss}", "source",
                                                   address_without_default_registry(address),
                                                   "version", version));
    }
    return providers;
}

json_t *versions_of(const Revision *revision, const Bundle *files)
{
    return json_pack("{ss* ss* so* so so}", "engine", revision_engine_version(revision),
                     "engine_name", revision->engine, "template", frozen_origin(files), "providers",
                     locked_providers(revision->provider_lock), "modules", frozen_modules(files));
}

json_t *versions_of_stored(Store *store, const Revision *revision)
{
    g_autoptr(Bundle) records = bundles_get_records(store, revision->template_digest);
    return versions_of(revision, records);
}

static void put_named(json_t *flat, const char *kind, const char *name, char *text)
{
    g_autofree char *field = g_strconcat(kind, name ? " " : NULL, name, NULL);
    json_put_text(flat, field, text);
    g_free(text);
}

static char *describe_engine(const json_t *versions, bool with_name)
{
    const char *version = json_text_or(versions, "engine", "version not recorded");
    return with_name
               ? g_strdup_printf("%s (%s)", json_text_or(versions, "engine_name", DEFAULT_ENGINE),
                                 version)
               : g_strdup(version);
}

static json_t *flatten(const json_t *versions)
{
    json_t *flat = json_object();
    if (json_field(versions, "template"))
        put_named(flat, "template", NULL, frozen_describe(json_field(versions, "template")));
    JSON_EACH (provider, json_field(versions, "providers"))
        put_named(flat, "provider", json_text(provider, "source"),
                  g_strdup(json_text(provider, "version")));
    JSON_EACH (module, json_field(versions, "modules"))
        put_named(flat, "module", json_text(module, "name"), frozen_describe(module));
    return flat;
}

json_t *versions_compare(const json_t *before, const json_t *after)
{
    g_autoptr(json_t) had = flatten(before);
    g_autoptr(json_t) has = flatten(after);
    bool renames =
        g_strcmp0(json_text(before, "engine_name"), json_text(after, "engine_name")) != 0;
    if (renames ||
        !engine_versions_agree(json_text(before, "engine"), json_text(after, "engine"))) {
        put_named(had, "engine", NULL, describe_engine(before, renames));
        put_named(has, "engine", NULL, describe_engine(after, renames));
    }
    return differences_of_fields(had, has);
}

char *versions_describe_change(const json_t *difference)
{
    return g_strdup_printf("%s: %s -> %s", json_text(difference, "field"),
                           json_text_or(difference, "before", "(none)"),
                           json_text_or(difference, "after", "(none)"));
}

void versions_put_details(json_t *view, const Draft *draft)
{
    const Template *template = draft->template;
    json_t *from_files = json_array();
    JSON_EACH_FIELD (name, value, draft->revision->variables)
        if (json_flag(value, "from_file"))
            json_array_append_new(from_files, json_string(name));
    g_autofree char *digest = frozen_code_digest(template->stored);
    json_object_update_new(view,
                           json_pack("{so so so ss sO* so}", "versions",
                                     versions_of(draft->revision, template->stored), "variables",
                                     variables_masked(draft->revision->variables, template),
                                     "file_variables", from_files, "code_digest", digest,
                                     "source_variables", template->source_values,
                                     "template_notices", json_from_strings(template->notices)));
}
