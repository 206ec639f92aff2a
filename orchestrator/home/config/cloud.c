#include "home/config/cloud.h"

#include "accounts/aws/names.h"
#include "accounts/aws/organizations.h"
#include "accounts/config_paths.h"
#include "home/config/aws.h"
#include "home/config/cloud_fields.h"
#include "model/targets.h"
#include "support/list.h"

enum {
    SHORTEST_LIFETIME = 900,
    LONGEST_IAM_LIFETIME = 24 * 3600,
    LONGEST_STS_LIFETIME = 12 * 3600,
};

/* A bare "huawei:" or "aws:" counts, since those sources have no required setting. */
static bool read_kind(const YamlNode *map, const char *what, SourceKind *kind, GError **error)
{
    const char *const *names = SOURCE_KIND_NAMES;
    for (SourceKind each = SOURCE_FILE; each <= SOURCE_AWS; each++) {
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
    static const char *const keys[] = {
        "file",    "huawei",  "aws",     "command", "management_account",
        "max_age", "refresh", "timeout", NULL};
    static const char *const cloud_keys[] = {"service_principal", "tags", NULL};
    const YamlNode *map = yaml_get(top, "directory");
    if (!config_check_section(map, "'directory'", keys, error) ||
        !config_check_section(yaml_get(map, "huawei"), "'directory.huawei'", cloud_keys, error) ||
        !config_check_section(yaml_get(map, "aws"), "'directory.aws'", cloud_keys, error) ||
        !read_kind(map, "'directory'", &settings->kind, error))
        return false;
    if (settings->kind == SOURCE_NONE)
        return yaml_fail(top, error,
                         "the organization file is not named; add directory: {file: PATH}, or "
                         "{huawei: {}}, {aws: {}} or {command: [PROGRAM]}");
    if (settings->kind == SOURCE_AWS)
        string_replace(&settings->service_principal, AWS_STACK_SETS_PRINCIPAL);
    const YamlNode *cloud = yaml_get(map, settings->kind == SOURCE_AWS ? "aws" : "huawei");
    return config_read_path(map, "file", home, &settings->file, error) &&
           config_read_text(map, "management_account", &settings->management_id, error) &&
           config_read_command(map, &settings->command, error) &&
           yaml_get_duration(map, "max_age", &settings->max_age, error) &&
           yaml_get_duration(map, "refresh", &settings->refresh, error) &&
           config_read_text(cloud, "service_principal", &settings->service_principal, error) &&
           yaml_get_bool(cloud, "tags", &settings->tags, error);
}

static bool read_assuming(CredentialSettings *settings, const YamlNode *map, GError **error)
{
    static const char *const keys[] = {"via", "lifetime", NULL};
    const char *via = "iam";
    if (!config_check_section(map, "'credentials.huawei'", keys, error) ||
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

/* Drops the path of a role, or the start of an ARN or URN. */
static const char *bare_name(const char *agency)
{
    const char *name = agency;
    for (const char *at = agency; *at; at++)
        name = *at == '/' || *at == ':' ? at + 1 : name;
    return name;
}

static bool is_same_agency(const char *one, const char *other)
{
    return other && g_ascii_strcasecmp(bare_name(one), bare_name(other)) == 0;
}

static bool read_plan_agency(CredentialSettings *settings, const YamlNode *map, GError **error)
{
    if (!config_read_text(map, "plan_agency", &settings->plan_agency, error) ||
        !yaml_get_strings(map, "plan_env", settings->plan_env, error))
        return false;
    const char *agency = settings->plan_agency;
    const YamlNode *node = yaml_get(map, "plan_agency");
    /* Taken for absent, it would quietly give plans the deploying keys. */
    if (!agency && yaml_has(map, "plan_agency"))
        return yaml_fail(map, error, "'plan_agency' is empty; give a value, or drop the key");
    if (!agency)
        return settings->plan_env->len == 0 ||
               yaml_fail(yaml_get(map, "plan_env"), error, "'plan_env' needs 'plan_agency'");
    if (is_same_agency(agency, settings->agency) ||
        is_same_agency(agency, settings->administration_agency))
        return yaml_fail(
            node, error,
            "'plan_agency' names %s, through which Stackfan deploys; name one that can only read",
            agency);
    g_autoptr(GError) problem = NULL;
    if (settings->kind == SOURCE_AWS && !aws_role_name_in(agency, NULL, &problem))
        return yaml_fail(node, error, "'plan_agency': %s", problem->message);
    return settings->kind != SOURCE_HUAWEI || bare_name(agency) == agency ||
           yaml_fail(node, error,
                     "'plan_agency' is the agency's name in every account, and not a URN");
}

static bool read_credentials(CredentialSettings *settings, const YamlNode *top, GError **error)
{
    static const char *const keys[] = {
        "huawei",      "aws",      "command",      "agency",  "administration_agency",
        "plan_agency", "plan_env", "min_lifetime", "timeout", NULL};
    const YamlNode *map = yaml_get(top, "credentials");
    if (!config_check_section(map, "'credentials'", keys, error) ||
        !read_kind(map, "'credentials'", &settings->kind, error))
        return false;
    if (map && settings->kind == SOURCE_NONE)
        return yaml_fail(map, error,
                         "'credentials' needs huawei: {}, aws: {} or command: [PROGRAM]");
    if (settings->kind == SOURCE_AWS)
        string_replace(&settings->agency, AWS_DEFAULT_ROLE);
    return config_read_command(map, &settings->command, error) &&
           read_assuming(settings, yaml_get(map, "huawei"), error) &&
           config_read_text(map, "agency", &settings->agency, error) &&
           config_read_text(map, "administration_agency", &settings->administration_agency,
                            error) &&
           read_plan_agency(settings, map, error) &&
           yaml_get_duration(map, "min_lifetime", &settings->min_lifetime, error) &&
           (settings->kind != SOURCE_AWS || config_read_aws_credentials(settings, map, error));
}

static bool read_huawei(HuaweiSettings *settings, const YamlNode *top, const char *home,
                        GError **error)
{
    static const char *const keys[] = {"keys_file", "account_id",    "region",
                                       "endpoints", CONNECTION_KEYS, NULL};
    const YamlNode *map = yaml_get(top, "huawei");
    const YamlNode *endpoints = yaml_get(map, "endpoints");
    g_autoptr(GError) problem = NULL;
    if (!config_check_section(map, "'huawei'", keys, error) ||
        !config_check_section(endpoints, "'huawei.endpoints'", HUAWEI_SERVICE_NAMES, error) ||
        !config_read_text(map, "region", &settings->region, error))
        return false;
    if (!region_check_name(settings->region, &problem))
        return yaml_fail(yaml_get(map, "region"), error, "%s", problem->message);
    for (HuaweiService service = 0; service < HUAWEI_SERVICE_COUNT; service++)
        if (!config_read_endpoint(endpoints, HUAWEI_SERVICE_NAMES[service],
                                  &settings->endpoints[service], error))
            return false;
    return config_read_path(map, "keys_file", home, &settings->keys_file, error) &&
           config_read_text(map, "account_id", &settings->account_id, error) &&
           config_read_connection(map, home, &settings->connection, error);
}

static bool is_identity(const char *name, SourceKind source)
{
    static const char *const harmless[] = {"HW_CLOUD", "HW_MAX_RETRIES", "HW_ENTERPRISE_PROJECT_ID",
                                           NULL};
    if (source == SOURCE_AWS)
        return config_aws_variable_is_identity(name);
    return (g_str_has_prefix(name, "HW_") || g_str_has_prefix(name, "OS_")) &&
           !g_strv_contains(harmless, name);
}

/* Refuses variables for a token, a profile or another role, which would override a job's keys. */
static bool check_pass_env(const Config *config, const YamlNode *top, GError **error)
{
    if (config->cloud.credentials.kind == SOURCE_NONE)
        return true;
    FOR_EACH (const char, name, config->tofu.pass_env)
        if (is_identity(name, config->cloud.credentials.kind))
            return yaml_fail(yaml_get(yaml_get(top, "tofu"), "pass_env"), error,
                             "'pass_env' names %s, which could give jobs another identity than "
                             "their account's; remove it",
                             name);
    return true;
}

/* These are laid over a job's environment, so they must not be those that Stackfan sets. */
static bool check_plan_env(const Config *config, const YamlNode *top, GError **error)
{
    const YamlNode *node = yaml_get(yaml_get(top, "credentials"), "plan_env");
    FOR_EACH (const char, name, config->cloud.credentials.plan_env) {
        if (!strings_contain(config->tofu.pass_env, name))
            return yaml_fail(node, error,
                             "'plan_env' names %s, which tofu.pass_env does not; add it there too",
                             name);
        if (g_regex_match_simple("^(HOME|TMPDIR|PWD|TF_CLI_CONFIG_FILE|TF_DATA_DIR)$", name, 0, 0))
            return yaml_fail(node, error,
                             "'plan_env' names %s, which is Stackfan's to set; remove it", name);
    }
    return true;
}

bool config_read_cloud(Config *config, const YamlNode *top, const char *home, GError **error)
{
    return read_directory(&config->cloud.directory, top, home, error) &&
           read_credentials(&config->cloud.credentials, top, error) &&
           read_huawei(&config->cloud.huawei, top, home, error) &&
           config_read_aws(&config->cloud, top, home, error) &&
           check_pass_env(config, top, error) && check_plan_env(config, top, error);
}
