#include "home/config/cloud.h"

#include "accounts/config_paths.h"
#include "model/targets.h"
#include "support/bounds.h"
#include "support/list.h"

#include <string.h>

enum {
    SHORTEST_LIFETIME = 900,
    LONGEST_IAM_LIFETIME = 24 * 3600,
    LONGEST_STS_LIFETIME = 12 * 3600,
};

static bool check_section(const YamlNode *map, const char *what, const char *const *keys,
                          GError **error)
{
    return !map || yaml_check_map(map, what, keys, error);
}

static bool read_text(const YamlNode *map, const char *key, char **field, GError **error)
{
    const char *text = NULL;
    if (!yaml_get_text(map, key, &text, error))
        return false;
    if (text && !*text)
        return yaml_fail(yaml_get(map, key), error, "'%s' is empty; give a value, or drop the key",
                         key);
    if (text)
        string_replace(field, text);
    return true;
}

/* A bare "huawei:" counts, since that source has no required setting. */
static bool read_kind(const YamlNode *map, const char *what, SourceKind *kind, GError **error)
{
    const char *const *names = SOURCE_KIND_NAMES;
    for (SourceKind each = SOURCE_FILE; each <= SOURCE_COMMAND; each++) {
        if (each == SOURCE_FILE ? !yaml_get(map, names[each]) : !yaml_has(map, names[each]))
            continue;
        if (*kind != SOURCE_NONE)
            return yaml_fail(map, error, "%s has both '%s' and '%s'; keep one", what, names[*kind],
                             names[each]);
        *kind = each;
    }
    return true;
}

static bool read_directory(DirectorySettings *settings, const YamlNode *top, const char *home,
                           GError **error)
{
    static const char *const keys[] = {"file",    "huawei",  "command", "management_account",
                                       "max_age", "refresh", "timeout", NULL};
    static const char *const huawei_keys[] = {"service_principal", "tags", NULL};
    const YamlNode *map = yaml_get(top, "directory");
    const YamlNode *huawei = yaml_get(map, "huawei");
    if (!check_section(map, "'directory'", keys, error) ||
        !check_section(huawei, "'directory.huawei'", huawei_keys, error) ||
        !read_kind(map, "'directory'", &settings->kind, error))
        return false;
    if (settings->kind == SOURCE_NONE)
        return yaml_fail(top, error,
                         "the organization file is not named; add directory: {file: PATH}, or "
                         "{huawei: {}} or {command: [PROGRAM]}");
    return config_read_path(map, "file", home, &settings->file, error) &&
           read_text(map, "management_account", &settings->management_id, error) &&
           config_read_command(map, &settings->command, error) &&
           yaml_get_duration(map, "max_age", &settings->max_age, error) &&
           yaml_get_duration(map, "refresh", &settings->refresh, error) &&
           read_text(huawei, "service_principal", &settings->service_principal, error) &&
           yaml_get_bool(huawei, "tags", &settings->tags, error);
}

static bool read_assuming(CredentialSettings *settings, const YamlNode *map, GError **error)
{
    static const char *const keys[] = {"via", "lifetime", NULL};
    const char *via = "iam";
    if (!check_section(map, "'credentials.huawei'", keys, error) ||
        !yaml_get_text(map, "via", &via, error) ||
        !yaml_get_duration(map, "lifetime", &settings->lifetime, error))
        return false;
    settings->through_sts = g_ascii_strcasecmp(via, "sts") == 0;
    if (!settings->through_sts && g_ascii_strcasecmp(via, "iam") != 0)
        return yaml_fail(yaml_get(map, "via"), error, "'via' must be iam or sts, not '%s'", via);
    int longest = settings->through_sts ? LONGEST_STS_LIFETIME : LONGEST_IAM_LIFETIME;
    return (settings->lifetime >= SHORTEST_LIFETIME && settings->lifetime <= longest) ||
           yaml_fail(yaml_get(map, "lifetime"), error,
                     "'lifetime' must be from 15m to %dh through %s", longest / 3600, via);
}

static bool read_credentials(CredentialSettings *settings, const YamlNode *top, GError **error)
{
    static const char *const keys[] = {"huawei",       "command", "agency", "administration_agency",
                                       "min_lifetime", "timeout", NULL};
    const YamlNode *map = yaml_get(top, "credentials");
    if (!check_section(map, "'credentials'", keys, error) ||
        !read_kind(map, "'credentials'", &settings->kind, error))
        return false;
    if (map && settings->kind == SOURCE_NONE)
        return yaml_fail(map, error, "'credentials' needs huawei: {} or command: [PROGRAM]");
    return config_read_command(map, &settings->command, error) &&
           read_assuming(settings, yaml_get(map, "huawei"), error) &&
           read_text(map, "agency", &settings->agency, error) &&
           read_text(map, "administration_agency", &settings->administration_agency, error) &&
           yaml_get_duration(map, "min_lifetime", &settings->min_lifetime, error);
}

static bool read_endpoint(HuaweiSettings *settings, const YamlNode *map, HuaweiService service,
                          GError **error)
{
    const char *name = HUAWEI_SERVICE_NAMES[service];
    if (!read_text(map, name, &settings->endpoints[service], error))
        return false;
    if (!settings->endpoints[service])
        return true;
    g_autofree char *example = huawei_endpoint(settings, service, NULL);
    g_autoptr(HttpUrl) url = http_url_parse(example);
    if (!url || !strstr(example, "://") || strpbrk(example, "?#{} "))
        return yaml_fail(
            yaml_get(map, name), error,
            "the endpoint '%s' must be a URL such as \"https://%s.{region}.example.com\"", name,
            name);
    return g_str_equal(url->scheme, "https") || http_url_is_loopback(url) ||
           yaml_fail(yaml_get(map, name), error,
                     "the endpoint '%s' must use https, since keys pass through it; http is only "
                     "for loopback",
                     name);
}

static bool read_huawei(HuaweiSettings *settings, const YamlNode *top, const char *home,
                        GError **error)
{
    static const char *const keys[] = {"keys_file", "account_id", "region",     "endpoints",
                                       "ca_file",   "proxy",      "rate_limit", "concurrency",
                                       "timeout",   "attempts",   NULL};
    const YamlNode *map = yaml_get(top, "huawei");
    const YamlNode *endpoints = yaml_get(map, "endpoints");
    g_autoptr(GError) problem = NULL;
    if (!check_section(map, "'huawei'", keys, error) ||
        !check_section(endpoints, "'huawei.endpoints'", HUAWEI_SERVICE_NAMES, error) ||
        !read_text(map, "region", &settings->region, error))
        return false;
    if (!region_check_name(settings->region, &problem))
        return yaml_fail(yaml_get(map, "region"), error, "%s", problem->message);
    for (HuaweiService service = 0; service < HUAWEI_SERVICE_COUNT; service++)
        if (!read_endpoint(settings, endpoints, service, error))
            return false;
    return config_read_path(map, "keys_file", home, &settings->keys_file, error) &&
           config_read_path(map, "ca_file", home, &settings->ca_file, error) &&
           read_text(map, "account_id", &settings->account_id, error) &&
           read_text(map, "proxy", &settings->proxy, error) &&
           yaml_get_count(map, "rate_limit", MAX_RATE_LIMIT, &settings->rate_limit, error) &&
           yaml_get_count(map, "concurrency", MAX_CLOUD_CONCURRENCY, &settings->concurrency,
                          error) &&
           yaml_get_count(map, "attempts", MAX_CLOUD_ATTEMPTS, &settings->attempts, error) &&
           yaml_get_duration(map, "timeout", &settings->timeout, error);
}

/* Refuses variables for a token, a profile or another role, which would override a job's keys. */
static bool check_pass_env(const Config *config, const YamlNode *top, GError **error)
{
    static const char *const harmless[] = {"HW_CLOUD", "HW_MAX_RETRIES", "HW_ENTERPRISE_PROJECT_ID",
                                           NULL};
    if (config->cloud.credentials.kind == SOURCE_NONE)
        return true;
    FOR_EACH (const char, name, config->tofu.pass_env)
        if ((g_str_has_prefix(name, "HW_") || g_str_has_prefix(name, "OS_")) &&
            !g_strv_contains(harmless, name))
            return yaml_fail(yaml_get(yaml_get(top, "tofu"), "pass_env"), error,
                             "'pass_env' names %s, which could give jobs another identity than "
                             "their account's; remove it",
                             name);
    return true;
}

bool config_read_cloud(Config *config, const YamlNode *top, const char *home, GError **error)
{
    return read_directory(&config->cloud.directory, top, home, error) &&
           read_credentials(&config->cloud.credentials, top, error) &&
           read_huawei(&config->cloud.huawei, top, home, error) &&
           check_pass_env(config, top, error);
}
