#include "home/config/sso.h"

#include "accounts/config_paths.h"
#include "home/config/cloud_fields.h"
#include "home/sso/settings.h"
#include "model/policy.h"
#include "support/bounds.h"
#include "support/clock.h"
#include "support/http_client.h"
#include "support/list.h"

#include <string.h>

#define GRANT_KEYS "role", "allow", "deny", "sets", "ous", "expires"

enum {
    PERSON_SECONDS = 8 * 3600,
    PIPELINE_SECONDS = 6 * 3600,
    ATTEMPT_BURST = 10 * MAX_SIGN_ONS_A_SECOND,
};

static void group_free(GroupGrant *entry)
{
    g_free(entry->group);
    json_decref(entry->grant);
    g_free(entry);
}

static void pipeline_free(Pipeline *entry)
{
    g_free(entry->name);
    g_free(entry->audience);
    json_decref(entry->claims);
    g_free(entry->account_id);
    g_free(entry->person_claim);
    json_decref(entry->grant);
    g_free(entry);
}

void sso_settings_free(SsoSettings *settings)
{
    if (!settings)
        return;
    g_free(settings->client_id);
    g_free(settings->client_secret_env);
    g_free(settings->client_secret_file);
    g_ptr_array_unref(settings->scopes);
    g_free(settings->name_claim);
    g_free(settings->groups_claim);
    g_free(settings->account_id);
    g_ptr_array_unref(settings->groups);
    g_ptr_array_unref(settings->pipelines);
    g_ptr_array_unref(settings->issuers);
    rate_limiter_free(settings->attempts);
    g_free(settings);
}

/* Reads one value or a list into `object`. An empty one is refused, since it would mean no limit.
 */
static bool read_values(const YamlNode *map, const char *key, json_t *object, const char *name,
                        GError **error)
{
    if (!yaml_has(map, key))
        return true;
    const YamlNode *node = yaml_get(map, key);
    g_autoptr(GPtrArray) values = strings_new();
    if (node && node->text && *node->text)
        strings_add(values, node->text);
    else if (node && !node->text && !yaml_get_strings(map, key, values, error))
        return false;
    if (values->len == 0 || values->len > MAX_GRANT_ITEMS)
        return yaml_fail(node ? node : map, error, "'%s' needs 1 to %d values; or drop the key",
                         key, MAX_GRANT_ITEMS);
    json_object_set_new(object, name, json_from_strings(values));
    return true;
}

static bool read_expiry(const YamlNode *map, gint64 *expire_time, GError **error)
{
    const char *text = "";
    if (!yaml_get_text(map, "expires", &text, error))
        return false;
    g_autofree char *time = g_strconcat(text, strchr(text, 'T') ? "" : "T00:00:00Z", NULL);
    *expire_time = clock_parse(time);
    return !yaml_has(map, "expires") || *expire_time > 0 ||
           yaml_fail(yaml_get(map, "expires") ? yaml_get(map, "expires") : map, error,
                     "'expires' must be a date or a time, such as 2027-03-01 or "
                     "2027-03-01T18:00:00Z");
}

static bool read_grant(const YamlNode *map, json_t *grant, gint64 *expire_time, GError **error)
{
    if (!read_values(map, "role", grant, "roles", error) ||
        !read_values(map, "allow", grant, "allow", error) ||
        !read_values(map, "deny", grant, "deny", error) ||
        !read_values(map, "sets", grant, "sets", error) ||
        !read_values(map, "ous", grant, "ous", error) || !read_expiry(map, expire_time, error))
        return false;
    if (!json_field(grant, "roles") && !json_field(grant, "allow"))
        return yaml_fail(map, error, "it gives nothing; add a 'role', such as viewer, or 'allow'");
    g_autoptr(GError) problem = NULL;
    return grant_check(grant, &problem) || yaml_fail(map, error, "%s", problem->message);
}

/* Entries with the same issuer share its keys, and the first one's ca_file. */
static Issuer *read_issuer(SsoSettings *settings, const YamlNode *map, const char *home,
                           GError **error)
{
    const char *text = "";
    g_autofree char *ca_file = NULL;
    if (!yaml_get_text(map, "issuer", &text, error) ||
        !config_read_path(map, "ca_file", home, &ca_file, error))
        return NULL;
    g_autoptr(HttpUrl) url = http_url_parse(text);
    if (!url || strpbrk(text, "?#") ||
        !(g_str_equal(url->scheme, "https") || http_url_is_loopback(url))) {
        yaml_fail(map, error,
                  "'issuer' must be a URL with https, and no user name or query; http is only for "
                  "loopback");
        return NULL;
    }
    FOR_EACH (Issuer, known, settings->issuers) {
        if (!g_str_equal(issuer_url(known), text))
            continue;
        if (!ca_file || g_strcmp0(ca_file, issuer_ca_file(known)) == 0)
            return known;
        yaml_fail(map, error,
                  "an earlier entry has this issuer, with another 'ca_file' or none; give the file "
                  "there");
        return NULL;
    }
    Issuer *issuer = issuer_new(text, ca_file);
    g_ptr_array_add(settings->issuers, issuer);
    return issuer;
}

static bool read_group(SsoSettings *settings, const YamlNode *map, GError **error)
{
    static const char *const keys[] = {"group", GRANT_KEYS, NULL};
    GroupGrant *entry = g_new(GroupGrant, 1);
    *entry = (GroupGrant){.grant = json_object()};
    g_ptr_array_add(settings->groups, entry);
    return yaml_check_map(map, "a group", keys, error) &&
           config_read_text(map, "group", &entry->group, error) &&
           (entry->group || yaml_fail(map, error, "name the provider's group, with 'group'")) &&
           read_grant(map, entry->grant, &entry->expire_time, error);
}

/* Whether the text before any wildcard has a whole owner, as "acme/" or "repo:acme:" has. */
static bool names_an_owner(const char *pattern)
{
    g_autofree char *start = g_strndup(pattern, strcspn(pattern, "*?"));
    return g_str_equal(start, pattern) || strchr(start, '/') ||
           strchr(start, ':') != strrchr(start, ':');
}

/* A forge signs tokens for all of its customers, with any audience that they ask for. */
static bool pins_an_owner(const json_t *claims)
{
    static const char *const owners[] = {
        "sub",          "repository", "repository_id",  "repository_owner", "repository_owner_id",
        "project_path", "project_id", "namespace_path", "namespace_id",     NULL};
    JSON_EACH_FIELD (name, patterns, claims) {
        bool pins = g_strv_contains(owners, name);
        JSON_EACH (pattern, patterns)
            pins &= names_an_owner(json_string_value(pattern));
        if (pins)
            return true;
    }
    return false;
}

/* YAML also spells a boolean True or TRUE, and a token never does. */
static void add_booleans(json_t *patterns)
{
    g_autoptr(GPtrArray) given = json_to_strings(patterns);
    FOR_EACH (const char, pattern, given)
        if (g_regex_match_simple("^(True|TRUE|False|FALSE)$", pattern, 0, 0))
            json_array_append_new(patterns, json_string(*pattern == 'T' ? "true" : "false"));
}

static bool read_claims(const YamlNode *entry, json_t *claims, GError **error)
{
    const YamlNode *map = yaml_get(entry, "claims");
    for (guint i = 0; map && map->kind == YAML_MAP && i < map->items->len; i += 2) {
        const YamlNode *name = map->items->pdata[i];
        if (!name->text || json_field(claims, name->text))
            return yaml_fail(name, error, "each claim needs a name, and only one line");
        if (!read_values(map, name->text, claims, name->text, error))
            return false;
        add_booleans(json_field(claims, name->text));
    }
    return pins_an_owner(claims) ||
           yaml_fail(map ? map : entry, error,
                     "anybody's pipeline could match these 'claims'; name your own with "
                     "repository, project_path, sub or the like, such as {repository: acme/fleet}");
}

static bool check_pipeline(const SsoSettings *settings, const Pipeline *entry, const YamlNode *map,
                           GError **error)
{
    if (!entry->name || !g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$", entry->name,
                                              G_REGEX_DOLLAR_ENDONLY, 0))
        return yaml_fail(map, error,
                         "a pipeline needs a 'name' of up to 64 letters, digits, '.', '_' and '-'");
    FOR_EACH (const Pipeline, other, settings->pipelines)
        if (other != entry && g_str_equal(other->name, entry->name))
            return yaml_fail(map, error, "two pipelines are named '%s'; rename one", entry->name);
    return entry->audience ||
           yaml_fail(map, error, "a pipeline needs an 'audience', such as the server's URL");
}

static bool read_pipeline(SsoSettings *settings, const YamlNode *map, const char *home,
                          GError **error)
{
    static const char *const keys[] = {"name",    "issuer",       "ca_file",  "audience", "claims",
                                       "account", "person_claim", "lifetime", GRANT_KEYS, NULL};
    Pipeline *entry = g_new(Pipeline, 1);
    *entry =
        (Pipeline){.claims = json_object(), .lifetime = PIPELINE_SECONDS, .grant = json_object()};
    g_ptr_array_add(settings->pipelines, entry);
    return yaml_check_map(map, "a pipeline", keys, error) &&
           config_read_text(map, "name", &entry->name, error) &&
           config_read_text(map, "audience", &entry->audience, error) &&
           config_read_text(map, "account", &entry->account_id, error) &&
           config_read_text(map, "person_claim", &entry->person_claim, error) &&
           yaml_get_duration(map, "lifetime", &entry->lifetime, error) &&
           check_pipeline(settings, entry, map, error) &&
           (entry->issuer = read_issuer(settings, map, home, error)) &&
           read_claims(map, entry->claims, error) &&
           read_grant(map, entry->grant, &entry->expire_time, error);
}

static bool read_provider(SsoSettings *settings, const YamlNode *map, const char *home,
                          GError **error)
{
    if (!config_read_text(map, "client_id", &settings->client_id, error) ||
        !config_read_text(map, "client_secret_env", &settings->client_secret_env, error) ||
        !config_read_path(map, "client_secret_file", home, &settings->client_secret_file, error) ||
        !config_read_text(map, "name_claim", &settings->name_claim, error) ||
        !config_read_text(map, "groups_claim", &settings->groups_claim, error) ||
        !config_read_text(map, "account", &settings->account_id, error) ||
        !yaml_get_duration(map, "lifetime", &settings->lifetime, error) ||
        !yaml_get_duration(map, "recheck", &settings->recheck, error) ||
        !yaml_get_strings(map, "scopes", settings->scopes, error))
        return false;
    if (settings->scopes->len == 0) {
        strings_add(settings->scopes, "email");
        strings_add(settings->scopes, "profile");
    }
    strings_add_once(settings->scopes, "openid");
    if (settings->recheck)
        strings_add_once(settings->scopes, "offline_access");
    if (settings->client_secret_env && settings->client_secret_file)
        return yaml_fail(map, error,
                         "give only one of 'client_secret_env' and 'client_secret_file'");
    if (!yaml_has(map, "issuer") && !settings->client_id && !yaml_get(map, "groups"))
        return true;
    return (settings->provider = read_issuer(settings, map, home, error)) &&
           (settings->client_id ||
            yaml_fail(map, error, "'sso' needs the 'client_id' that the provider gave Stackfan"));
}

static bool get_entries(const YamlNode *map, const char *key, const GPtrArray **items,
                        GError **error)
{
    return yaml_get_list(map, key, items, error) &&
           (!*items || (*items)->len <= MAX_SSO_ENTRIES ||
            yaml_fail(yaml_get(map, key), error, "more than the limit of %d %s", MAX_SSO_ENTRIES,
                      key));
}

bool config_read_sso(SsoSettings **settings, const YamlNode *top, const char *home,
                     GPtrArray *hidden, GError **error)
{
    static const char *const keys[] = {"issuer",
                                       "ca_file",
                                       "client_id",
                                       "client_secret_env",
                                       "client_secret_file",
                                       "scopes",
                                       "name_claim",
                                       "groups_claim",
                                       "account",
                                       "lifetime",
                                       "recheck",
                                       "groups",
                                       "pipelines",
                                       NULL};
    const YamlNode *map = yaml_get(top, "sso");
    if (!map)
        return true;
    SsoSettings *sso = *settings = g_new(SsoSettings, 1);
    *sso = (SsoSettings){.scopes = strings_new(),
                         .name_claim = g_strdup("email"),
                         .groups_claim = g_strdup("groups"),
                         .lifetime = PERSON_SECONDS,
                         .groups = list_new(group_free),
                         .pipelines = list_new(pipeline_free),
                         .issuers = list_new(issuer_free),
                         .attempts = rate_limiter_new(MAX_SIGN_ONS_A_SECOND, ATTEMPT_BURST)};
    const GPtrArray *groups = NULL;
    const GPtrArray *pipelines = NULL;
    if (!yaml_check_map(map, "'sso'", keys, error) || !get_entries(map, "groups", &groups, error) ||
        !get_entries(map, "pipelines", &pipelines, error))
        return false;
    for (guint i = 0; groups && i < groups->len; i++)
        if (!read_group(sso, groups->pdata[i], error))
            return false;
    if (!read_provider(sso, map, home, error))
        return false;
    if (sso->client_secret_file)
        strings_add(hidden, sso->client_secret_file);
    for (guint i = 0; pipelines && i < pipelines->len; i++)
        if (!read_pipeline(sso, pipelines->pdata[i], home, error))
            return false;
    return true;
}
