#include "home/config/config.h"

#include "accounts/aws/key_search.h"
#include "accounts/config_paths.h"
#include "engine/notifications.h"
#include "home/config/cloud.h"
#include "home/config/health_checks_and_webhooks.h"
#include "home/keys/key_files.h"
#include "support/bounds.h"
#include "support/files.h"
#include "support/json.h"
#include "support/list.h"
#include "support/memory.h"
#include "support/text.h"
#include "support/yaml_doc.h"
#include "template/address.h"
#include "workers/executors/registry.h"
#include "workers/sandbox/network_rules.h"

#include <string.h>

#define WORKERS_VARIABLE "STACKFAN_WORKERS"

enum {
    MINUTE = 60,
    HOUR = 3600
};

/* check_top_keys also accepts the names of the executors' sections. */
static const char *const TOP_KEYS[] = {"directory",   "workers",
                                       "memory_mib",  "tofu",
                                       "sandbox",     "server",
                                       "uris",        "key_file",
                                       "member_sets", "credentials",
                                       "huawei",      "health_checks",
                                       "webhooks",    "min_free_disk_mib",
                                       "retention",   "opa",
                                       "prices",      "modules",
                                       "aws",         "sso",
                                       "replica",     NULL};

static const char *const TOFU_KEYS[] = {"binary",     "provider_mirror", "pass_env",     "timeout",
                                        "stop_grace", "engines",         "schema_cache", NULL};

static const char *const SANDBOX_KEYS[] = {"enabled", "writable", "readable", "network",
                                           "deny",    "allow",    NULL};
static const char *const URI_KEYS[] = {"allow", "ca_file", NULL};
static const char *const SERVER_KEYS[] = {
    "listen",          "tls_certificate", "tls_key",    "public_url",
    "max_connections", "max_body_mib",    "rate_limit", "idle_timeout",
    "drain_timeout",   "token_lifetime",  NULL};

void config_free(Config *config)
{
    g_ptr_array_unref(config->tofu.sandbox.writable);
    g_ptr_array_unref(config->tofu.sandbox.readable);
    g_ptr_array_unref(config->tofu.sandbox.hidden);
    g_ptr_array_unref(config->tofu.sandbox.deny);
    g_ptr_array_unref(config->tofu.sandbox.allow);
    g_ptr_array_unref(config->allowed_uris);
    g_ptr_array_unref(config->allowed_modules);
    g_free(config->modules_cli_config);
    g_hash_table_unref(config->health_commands);
    g_ptr_array_unref(config->webhooks);
    sso_settings_free(config->sso);
    g_free(config->key_file);
    g_free(config->replica.socket);
    g_free(config->disk.path);
    g_free(config->uri_ca_file);
    g_free(config->server.listen);
    g_free(config->server.tls_certificate);
    g_free(config->server.tls_key);
    g_free(config->server.public_url);
    cloud_settings_clear(&config->cloud);
    for (const ExecutorType *const *type = EXECUTOR_TYPES; *type; type++) {
        void *settings = g_hash_table_lookup(config->executor_settings, (*type)->name);
        if (settings)
            (*type)->free_settings(settings);
    }
    g_hash_table_unref(config->executor_settings);
    g_free(config->price_file);
    g_free(config->currency);
    g_free(config->tofu.opa.binary);
    g_free(config->tofu.binary);
    json_decref(config->tofu.engines);
    g_free(config->tofu.provider_mirror);
    g_ptr_array_unref(config->tofu.pass_env);
    g_free(config);
}

const char *config_from_environment(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static bool read_workers(Config *config, const YamlNode *top, GError **error)
{
    if (!yaml_get_count(top, "workers", MAX_WORKERS, &config->workers, error))
        return false;
    const char *forced = config_from_environment(WORKERS_VARIABLE);
    gint64 workers = config->workers;
    if (forced && !g_ascii_string_to_signed(forced, 10, 1, MAX_WORKERS, &workers, NULL))
        return fail(error, ERR_INVALID,
                    WORKERS_VARIABLE " must be a whole number from 1 to %d, not '%s'", MAX_WORKERS,
                    forced);
    config->workers = (int)workers;
    return true;
}

static bool read_pass_env(TofuSettings *tofu, const YamlNode *map, GError **error)
{
    if (!yaml_get_strings(map, "pass_env", tofu->pass_env, error))
        return false;
    FOR_EACH (const char, name, tofu->pass_env)
        if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", name, 0, 0))
            return yaml_fail(yaml_get(map, "pass_env"), error,
                             "'pass_env' lists names of environment variables, without values");
    return true;
}

static bool read_engines(TofuSettings *tofu, const YamlNode *map, const char *home, GError **error)
{
    tofu->engines = json_object();
    if (map && (map->kind != YAML_MAP || map->items->len / 2 > MAX_ENGINES))
        return yaml_fail(map, error,
                         "'engines' maps up to %d names to programs, such as {old: /opt/terraform}",
                         MAX_ENGINES);
    for (guint i = 0; map && i < map->items->len; i += 2) {
        const YamlNode *key = map->items->pdata[i];
        const YamlNode *value = map->items->pdata[i + 1];
        if (!key->text || !g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$", key->text,
                                                G_REGEX_DOLLAR_ENDONLY, 0))
            return yaml_fail(key, error,
                             "an engine's name has up to 64 letters, digits, '.', '_' and '-'");
        if (g_str_equal(key->text, DEFAULT_ENGINE) || json_field(tofu->engines, key->text))
            return yaml_fail(key, error,
                             "there is already an engine named '%s'; choose another name",
                             key->text);
        if (!value->text || !*value->text)
            return yaml_fail(value, error, "the engine '%s' needs the path of its program",
                             key->text);
        g_autofree char *program = config_program(value->text, home);
        json_put_text(tofu->engines, key->text, program);
    }
    return true;
}

static bool read_tofu(TofuSettings *tofu, const YamlNode *top, const char *home, GError **error)
{
    const YamlNode *map = yaml_get(top, "tofu");
    const char *binary = "tofu";
    const char *mirror = NULL;
    if ((map && !yaml_check_map(map, "'tofu'", TOFU_KEYS, error)) ||
        !yaml_get_text(map, "binary", &binary, error) ||
        !yaml_get_text(map, "provider_mirror", &mirror, error))
        return false;
    const char *forced_binary = config_from_environment(TOFU_VARIABLE);
    const char *forced_mirror = config_from_environment(MIRROR_VARIABLE);
    tofu->binary =
        forced_binary ? config_program(forced_binary, NULL) : config_program(binary, home);
    if (forced_mirror || mirror)
        tofu->provider_mirror =
            forced_mirror ? config_absolute(forced_mirror, NULL) : config_absolute(mirror, home);
    return read_pass_env(tofu, map, error) &&
           read_engines(tofu, yaml_get(map, "engines"), home, error) &&
           yaml_get_bool(map, "schema_cache", &tofu->schema_cache, error) &&
           yaml_get_duration(map, "timeout", &tofu->timeout, error) &&
           yaml_get_duration(map, "stop_grace", &tofu->stop_grace, error);
}

static bool read_opa(OpaSettings *opa, const YamlNode *top, const char *home, GError **error)
{
    static const char *const keys[] = {"binary", "timeout", NULL};
    const YamlNode *map = yaml_get(top, "opa");
    const char *binary = "opa";
    if ((map && !yaml_check_map(map, "'opa'", keys, error)) ||
        !yaml_get_text(map, "binary", &binary, error))
        return false;
    const char *forced = config_from_environment(OPA_VARIABLE);
    opa->binary = forced ? config_program(forced, NULL) : config_program(binary, home);
    return yaml_get_duration(map, "timeout", &opa->timeout, error);
}

static bool read_prices(Config *config, const YamlNode *top, const char *home, GError **error)
{
    static const char *const keys[] = {"file", "currency", NULL};
    const YamlNode *map = yaml_get(top, "prices");
    const char *currency = "USD";
    if ((map && !yaml_check_map(map, "'prices'", keys, error)) ||
        !yaml_get_text(map, "currency", &currency, error))
        return false;
    config->currency = g_ascii_strup(currency, -1);
    if (!g_regex_match_simple("^[A-Z]{3}$", config->currency, G_REGEX_DOLLAR_ENDONLY, 0))
        return yaml_fail(yaml_get(map, "currency"), error,
                         "'currency' is a code of three letters, such as USD or CNY");
    return config_read_path(map, "file", home, &config->price_file, error);
}

static bool read_paths(const YamlNode *map, const char *key, const char *home, GPtrArray *paths,
                       GError **error)
{
    g_autoptr(GPtrArray) given = strings_new();
    if (!yaml_get_strings(map, key, given, error))
        return false;
    FOR_EACH (const char, path, given)
        g_ptr_array_add(paths, config_absolute(path, home));
    return true;
}

static bool read_network_rules(SandboxSettings *sandbox, const YamlNode *map, bool allows,
                               GError **error)
{
    const char *key = allows ? "allow" : "deny";
    GPtrArray *entries = allows ? sandbox->allow : sandbox->deny;
    if (!yaml_get_strings(map, key, entries, error))
        return false;
    if (entries->len > 0 && !sandbox->isolated)
        return yaml_fail(yaml_get(map, key), error,
                         "'%s' has no effect without 'network: isolated'", key);
    if (entries->len > MAX_NETWORK_RULES)
        return yaml_fail(yaml_get(map, key), error,
                         "'%s' has more than the limit of %d entries; use wider ranges", key,
                         MAX_NETWORK_RULES);
    g_autoptr(GError) problem = NULL;
    FOR_EACH (const char, entry, entries)
        if (!network_rule_parse(entry, allows, &(NetworkRule){0}, &problem))
            return yaml_fail(yaml_get(map, key), error, "in '%s', %s", key, problem->message);
    return true;
}

static bool read_network(Config *config, const YamlNode *map, GError **error)
{
    SandboxSettings *sandbox = &config->tofu.sandbox;
    const char *network = "host";
    if (!yaml_get_text(map, "network", &network, error))
        return false;
    sandbox->isolated = g_str_equal(network, "isolated");
    if (!sandbox->isolated && !g_str_equal(network, "host"))
        return yaml_fail(yaml_get(map, "network"), error, "'network' is host or isolated");
    if (sandbox->isolated && config->sandbox_chosen && !sandbox->enabled)
        return yaml_fail(yaml_get(map, "network"), error,
                         "'network: isolated' needs the sandbox; remove 'enabled: false'");
    sandbox->enabled |= sandbox->isolated;
    config->sandbox_chosen |= sandbox->isolated;
    return read_network_rules(sandbox, map, false, error) &&
           read_network_rules(sandbox, map, true, error);
}

static bool read_sandbox(Config *config, const YamlNode *top, const char *home, GError **error)
{
    const YamlNode *map = yaml_get(top, "sandbox");
    SandboxSettings *sandbox = &config->tofu.sandbox;
    const char *const secrets[] = {home, config->cloud.directory.file,
                                   config->cloud.huawei.keys_file, config->replica.socket,
                                   config->server.tls_key};
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        if (secrets[i])
            strings_add(sandbox->hidden, secrets[i]);
    key_files_add_paths(sandbox->hidden, home, config->key_file);
    if (cloud_settings_use_aws(&config->cloud))
        aws_add_key_paths(sandbox->hidden);
    FOR_EACH (const Webhook, webhook, config->webhooks)
        if (webhook->secret_file)
            strings_add(sandbox->hidden, webhook->secret_file);
    config->sandbox_chosen = yaml_get(map, "enabled") != NULL;
    return (!map || yaml_check_map(map, "'sandbox'", SANDBOX_KEYS, error)) &&
           yaml_get_bool(map, "enabled", &sandbox->enabled, error) &&
           read_paths(map, "writable", home, sandbox->writable, error) &&
           read_paths(map, "readable", home, sandbox->readable, error) &&
           read_network(config, map, error);
}

static bool read_uris(Config *config, const YamlNode *top, const char *home, GError **error)
{
    const YamlNode *map = yaml_get(top, "uris");
    if (!yaml_get(map, "allow")) {
        strings_add(config->allowed_uris, "https://*.obs.*.myhuaweicloud.com");
        strings_add(config->allowed_uris, "https://obs.*.myhuaweicloud.com");
    }
    if ((map && !yaml_check_map(map, "'uris'", URI_KEYS, error)) ||
        !yaml_get_strings(map, "allow", config->allowed_uris, error))
        return false;
    FOR_EACH (const char, origin, config->allowed_uris)
        if (!g_regex_match_simple("^https?://([\\w.*-]+|\\[[0-9a-f:]+\\])(:(\\d+|\\*))?/?$", origin,
                                  G_REGEX_CASELESS, 0))
            return yaml_fail(
                yaml_get(map, "allow"), error,
                "'%s' is not an origin such as https://*.example.com or http://127.0.0.1:8000",
                origin);
    return config_read_path(map, "ca_file", home, &config->uri_ca_file, error);
}

static bool read_modules(Config *config, const YamlNode *top, const char *home, GError **error)
{
    static const char *const keys[] = {"allow", "cli_config", NULL};
    const YamlNode *map = yaml_get(top, "modules");
    if ((map && !yaml_check_map(map, "'modules'", keys, error)) ||
        !yaml_get_strings(map, "allow", config->allowed_modules, error) ||
        !config_read_path(map, "cli_config", home, &config->modules_cli_config, error))
        return false;
    FOR_EACH (const char, pattern, config->allowed_modules) {
        g_autofree char *subdirectory = NULL;
        g_autofree char *package = address_split(pattern, &subdirectory);
        g_autofree char *clean = address_without_credentials(package, NULL);
        if (!*pattern || subdirectory || strchr(pattern, '?') || !g_str_equal(clean, pattern))
            return yaml_fail(yaml_get(map, "allow"), error,
                             "'allow' lists the starts of addresses, such as "
                             "git::https://git.example.com/platform, with no "
                             "credential, '//' or '?'");
    }
    const char *inherited = config_from_environment("TF_CLI_CONFIG_FILE");
    if (inherited && !config->modules_cli_config)
        config->modules_cli_config = config_absolute(inherited, NULL);
    if (config->modules_cli_config && config->allowed_modules->len)
        strings_add(config->tofu.sandbox.hidden, config->modules_cli_config);
    return true;
}

static bool read_server(ServerSettings *server, const YamlNode *top, const char *home,
                        GError **error)
{
    const YamlNode *map = yaml_get(top, "server");
    const char *listen = "127.0.0.1:7440";
    const char *public_url = NULL;
    if ((map && !yaml_check_map(map, "'server'", SERVER_KEYS, error)) ||
        !yaml_get_text(map, "listen", &listen, error) ||
        !yaml_get_text(map, "public_url", &public_url, error))
        return false;
    server->listen = g_strdup(listen);
    server->public_url = g_strdup(public_url);
    return config_read_path(map, "tls_certificate", home, &server->tls_certificate, error) &&
           config_read_path(map, "tls_key", home, &server->tls_key, error) &&
           yaml_get_count(map, "max_connections", MAX_HTTP_CONNECTIONS, &server->max_connections,
                          error) &&
           yaml_get_count(map, "max_body_mib", (int)(MAX_MESSAGE_BYTES / MIB(1)),
                          &server->max_body_mib, error) &&
           yaml_get_count(map, "rate_limit", MAX_RATE_LIMIT, &server->rate_limit, error) &&
           yaml_get_duration(map, "idle_timeout", &server->idle_timeout, error) &&
           yaml_get_duration(map, "drain_timeout", &server->drain_timeout, error) &&
           yaml_get_duration(map, "token_lifetime", &server->token_lifetime, error);
}

static bool read_retention(Retention *retention, const YamlNode *top, GError **error)
{
    static const char *const keys[] = {"operations", "logs", "states", "revisions", "plans", NULL};
    const YamlNode *map = yaml_get(top, "retention");
    return (!map || yaml_check_map(map, "'retention'", keys, error)) &&
           yaml_get_count(map, "operations", MAX_RETAINED, &retention->operations, error) &&
           yaml_get_count(map, "logs", MAX_RETAINED, &retention->logs, error) &&
           yaml_get_count(map, "states", MAX_RETAINED, &retention->states, error) &&
           yaml_get_count(map, "revisions", MAX_RETAINED, &retention->revisions, error) &&
           yaml_get_duration(map, "plans", &retention->plans, error);
}

static bool read_replica(ReplicaSettings *replica, const YamlNode *top, const char *home,
                         GError **error)
{
    static const char *const keys[] = {"socket", "hold_jobs", NULL};
    const YamlNode *map = yaml_get(top, "replica");
    if (!yaml_has(top, "replica"))
        return true;
    *replica = (ReplicaSettings){path_join(home, DEFAULT_REPLICA_SOCKET), true};
    return (!map || yaml_check_map(map, "'replica'", keys, error)) &&
           config_read_path(map, "socket", home, &replica->socket, error) &&
           yaml_get_bool(map, "hold_jobs", &replica->holds_jobs, error);
}

static bool check_top_keys(const YamlNode *top, GError **error)
{
    g_autoptr(GPtrArray) keys = strings_new();
    for (const char *const *key = TOP_KEYS; *key; key++)
        strings_add(keys, *key);
    for (const ExecutorType *const *type = EXECUTOR_TYPES; *type; type++)
        if ((*type)->read_settings)
            strings_add_once(keys, (*type)->name);
    g_ptr_array_add(keys, NULL);
    return yaml_check_map(top, "the configuration", (const char *const *)keys->pdata, error);
}

static bool read_executors(Config *config, const YamlNode *top, const char *home, GError **error)
{
    for (const ExecutorType *const *type = EXECUTOR_TYPES; *type; type++) {
        if (!(*type)->read_settings)
            continue;
        ExecutorSection section = {yaml_get(top, (*type)->name), home, config->tofu.sandbox.hidden};
        void *settings = (*type)->read_settings(section, error);
        if (!settings)
            return false;
        g_hash_table_insert(config->executor_settings, (char *)(*type)->name, settings);
    }
    return true;
}

static Config *default_config(const char *home)
{
    Config *config = g_new(Config, 1);
    *config = (Config){
        .cloud = cloud_settings_defaults(home),
        .executor_settings = index_new(),
        .workers = 8,
        /* The rest is for Stackfan itself, the system, and jobs that grow past their last peak. */
        .memory_mib = (int)(memory_allowed_bytes() / MIB(1) * 3 / 4),
        .disk = {g_strdup(home), 256},
        .retention = {.plans = 7 * 24 * HOUR},
        .health_commands = g_hash_table_new_full(string_hash, g_str_equal, g_free,
                                                 (GDestroyNotify)source_command_free),
        .webhooks = list_new(webhook_free),
        .tofu = {.pass_env = strings_new(),
                 .timeout = 6 * HOUR,
                 .stop_grace = 10 * MINUTE,
                 .schema_cache = true,
                 .opa = {.timeout = 30},
                 .sandbox = {false, strings_new(), strings_new(), strings_new(), false,
                             strings_new(), strings_new()}},
        .key_file = path_join(home, DEFAULT_KEY_FILE),
        .allowed_uris = strings_new(),
        .allowed_modules = strings_new(),
        .server = {.max_connections = 512,
                   .max_body_mib = 12,
                   .rate_limit = 100,
                   .idle_timeout = 30,
                   .drain_timeout = MINUTE,
                   .token_lifetime = 24 * HOUR},
    };
    return config;
}

Config *config_load(const char *home, GError **error)
{
    return config_load_from(home, home, error);
}

Config *config_load_from(const char *directory, const char *home, GError **error)
{
    g_autofree char *path = path_join(directory, CONFIG_FILE);
    g_autofree char *text = text_read_file(path, MAX_CONFIG_BYTES, error);
    g_autoptr(YamlDoc) doc = text ? yaml_doc_parse(text, path, error) : NULL;
    if (!doc)
        return NULL;
    g_autoptr(Config) config = default_config(home);
    const YamlNode *top = yaml_doc_root(doc);
    bool read =
        check_top_keys(top, error) && yaml_check_expansion(top, error) &&
        read_workers(config, top, error) &&
        yaml_get_count(top, "memory_mib", MAX_MEMORY_MIB, &config->memory_mib, error) &&
        read_tofu(&config->tofu, top, home, error) && config_read_cloud(config, top, home, error) &&
        read_opa(&config->tofu.opa, top, home, error) && read_prices(config, top, home, error) &&
        read_retention(&config->retention, top, error) &&
        yaml_get_count(top, "min_free_disk_mib", MAX_DISK_RESERVE_MIB, &config->disk.min_free_mib,
                       error) &&
        config_read_path(top, "key_file", home, &config->key_file, error) &&
        read_replica(&config->replica, top, home, error) &&
        yaml_get_bool(top, "member_sets", &config->member_sets, error) &&
        read_uris(config, top, home, error) && read_modules(config, top, home, error) &&
        read_server(&config->server, top, home, error) &&
        config_read_sso(&config->sso, top, home, config->tofu.sandbox.hidden, error) &&
        config_read_health_checks_and_webhooks(config, top, home, error) &&
        read_executors(config, top, home, error) && read_sandbox(config, top, home, error);
    return read ? g_steal_pointer(&config) : NULL;
}
