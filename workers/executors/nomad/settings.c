#include "workers/executors/nomad/settings.h"

#include "accounts/config_paths.h"
#include "support/bounds.h"
#include "support/http_client.h"
#include "support/list.h"

#include <string.h>

#define NAME "^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$"
#define VARIABLE "^[A-Za-z_][A-Za-z0-9_]*$"

enum {
    SHORTEST_LEASE = 4,
    LONGEST_LEASE = 3600,
    MOST_RESOURCES = 1 << 22
};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0);
}

static bool read_texts(NomadSettings *settings, const YamlNode *map, GError **error)
{
    const struct {
        const char *key;
        char **field;
        const char *pattern;
        const char *form;
    } rows[] = {
        {"token_env", &settings->token_env, VARIABLE, "the name of an environment variable"},
        {"region", &settings->region, NAME, "a name"},
        {"namespace", &settings->namespace, NAME, "a name"},
        {"job", &settings->job, NAME, "a name"},
        {"node_pool", &settings->node_pool, NAME, "a name"},
        {"user", &settings->user, NAME, "a name"},
        {"command", &settings->command, "^([/$].+|[^/]+)$", "a name, or an absolute path"},
        {"directory", &settings->directory, "^[/$].+$", "an absolute path on the nodes"},
        {"server_ca_file", &settings->server_ca_file, "^/.+$", "an absolute path on the nodes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *text = NULL;
        if (!yaml_get_text(map, rows[i].key, &text, error))
            return false;
        if (text && !matches(rows[i].pattern, text))
            return yaml_fail(yaml_get(map, rows[i].key), error, "'%s' must be %s", rows[i].key,
                             rows[i].form);
        if (text)
            string_replace(rows[i].field, text);
    }
    return true;
}

static bool read_url(const YamlNode *map, const char *key, const char *meaning, char **field,
                     GError **error)
{
    const char *text = NULL;
    if (!yaml_get_text(map, key, &text, error))
        return false;
    if (!text)
        return yaml_fail(map, error, "'nomad' needs '%s', the URL %s", key, meaning);
    g_autoptr(HttpUrl) url = http_url_parse(text);
    if (!url || strpbrk(text, "?#"))
        return yaml_fail(yaml_get(map, key), error,
                         "'%s' must be a URL such as https://host.example.com:4646", key);
    if (!g_str_equal(url->scheme, "https") && !http_url_is_loopback(url))
        return yaml_fail(yaml_get(map, key), error,
                         "'%s' must use https, since tokens and keys pass through it; http is only "
                         "for loopback",
                         key);
    *field = g_strndup(text, strlen(text) - g_str_has_suffix(text, "/"));
    return true;
}

static bool read_identity(NomadSettings *settings, const YamlNode *map, const char *home,
                          GError **error)
{
    if (!config_read_path(map, "token_file", home, &settings->token_file, error) ||
        !config_read_path(map, "ca_file", home, &settings->ca_file, error) ||
        !config_read_path(map, "tls_certificate", home, &settings->certificate_file, error) ||
        !config_read_path(map, "tls_key", home, &settings->key_file, error))
        return false;
    if (settings->token_env && settings->token_file)
        return yaml_fail(map, error, "'nomad' has both 'token_env' and 'token_file'; keep one");
    return !settings->certificate_file == !settings->key_file ||
           yaml_fail(map, error, "'nomad' needs both 'tls_certificate' and 'tls_key', or neither");
}

static bool read_env(json_t *env, const YamlNode *map, GError **error)
{
    for (guint i = 0; map && (map->kind != YAML_MAP || i < map->items->len); i += 2) {
        const YamlNode *name = map->kind == YAML_MAP ? map->items->pdata[i] : NULL;
        const YamlNode *value = name ? map->items->pdata[i + 1] : NULL;
        if (!name || name->kind != YAML_TEXT || value->kind != YAML_TEXT ||
            !matches(VARIABLE, name->text))
            return yaml_fail(name ? name : map, error,
                             "'env' maps names to texts, such as {STACKFAN_TOFU: /usr/bin/tofu}");
        json_put_text(env, name->text, value->text);
    }
    return true;
}

static bool read_sizes(NomadSettings *settings, const YamlNode *map, GError **error)
{
    return yaml_get_count(map, "cpu", MOST_RESOURCES, &settings->cpu, error) &&
           yaml_get_count(map, "memory_mib", MOST_RESOURCES, &settings->memory_mib, error) &&
           yaml_get_count(map, "max_jobs", MAX_REMOTE_STACKS, &settings->max_jobs, error) &&
           yaml_get_duration(map, "lease", &settings->lease, error) &&
           ((settings->lease >= SHORTEST_LEASE && settings->lease <= LONGEST_LEASE) ||
            yaml_fail(yaml_get(map, "lease"), error, "'lease' must be from %ds to 1h",
                      SHORTEST_LEASE));
}

static bool read_section(NomadSettings *settings, const YamlNode *map, const char *home,
                         GError **error)
{
    static const char *const keys[] = {"address",
                                       "server_url",
                                       "server_ca_file",
                                       "token_env",
                                       "token_file",
                                       "ca_file",
                                       "tls_certificate",
                                       "tls_key",
                                       "region",
                                       "namespace",
                                       "job",
                                       "datacenters",
                                       "node_pool",
                                       "cpu",
                                       "memory_mib",
                                       "max_jobs",
                                       "lease",
                                       "command",
                                       "directory",
                                       "user",
                                       "env",
                                       NULL};
    return yaml_check_map(map, "'nomad'", keys, error) &&
           read_url(map, "address", "of Nomad's HTTP API", &settings->address, error) &&
           read_url(map, "server_url", "at which the nodes reach 'stackfan serve'",
                    &settings->server_url, error) &&
           read_texts(settings, map, error) && read_identity(settings, map, home, error) &&
           yaml_get_strings(map, "datacenters", settings->datacenters, error) &&
           read_env(settings->env, yaml_get(map, "env"), error) && read_sizes(settings, map, error);
}

void *nomad_settings_read(ExecutorSection section, GError **error)
{
    NomadSettings *settings = g_new(NomadSettings, 1);
    *settings = (NomadSettings){.job = g_strdup("stackfan-worker"),
                                .datacenters = strings_new(),
                                .max_jobs = 100,
                                .lease = 120,
                                .env = json_object()};
    if (section.map && !read_section(settings, section.map, section.home, error)) {
        nomad_settings_free(settings);
        return NULL;
    }
    if (settings->token_file)
        strings_add(section.secret_files, settings->token_file);
    if (settings->key_file)
        strings_add(section.secret_files, settings->key_file);
    return settings;
}

void nomad_settings_free(void *data)
{
    NomadSettings *settings = data;
    char *texts[] = {settings->address,   settings->token_env,        settings->token_file,
                     settings->ca_file,   settings->certificate_file, settings->key_file,
                     settings->region,    settings->namespace,        settings->job,
                     settings->node_pool, settings->server_url,       settings->server_ca_file,
                     settings->command,   settings->directory,        settings->user};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_ptr_array_unref(settings->datacenters);
    json_decref(settings->env);
    g_free(settings);
}
