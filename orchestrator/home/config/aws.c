#include "home/config/aws.h"

#include "accounts/aws/names.h"
#include "accounts/aws/partitions.h"
#include "accounts/config_paths.h"
#include "home/config/cloud_fields.h"
#include "home/config/config.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

#define ENDPOINT_VARIABLE "AWS_ENDPOINT_URL"

enum {
    SHORTEST_LIFETIME = 900,
    LONGEST_LIFETIME = 12 * 3600,
};

bool config_read_aws_credentials(CredentialSettings *settings, const YamlNode *section,
                                 GError **error)
{
    static const char *const keys[] = {"lifetime", "external_id", NULL};
    const YamlNode *map = yaml_get(section, "aws");
    if (!config_check_section(map, "'credentials.aws'", keys, error) ||
        !yaml_get_duration(map, "lifetime", &settings->lifetime, error) ||
        !config_read_text(map, "external_id", &settings->external_id, error))
        return false;
    if (settings->lifetime < SHORTEST_LIFETIME || settings->lifetime > LONGEST_LIFETIME)
        return yaml_fail(yaml_get(map, "lifetime"), error, "'lifetime' must be from 15m to 12h");
    if (settings->external_id &&
        !g_regex_match_simple("^[A-Za-z0-9_+=,.@:/-]{2,1224}$", settings->external_id,
                              G_REGEX_DOLLAR_ENDONLY, 0))
        return yaml_fail(yaml_get(map, "external_id"), error,
                         "'external_id' must be 2 to 1224 letters, digits or _+=,.@:/-");
    g_autoptr(GError) problem = NULL;
    if (!aws_role_name_in(settings->agency, NULL, &problem))
        return yaml_fail(yaml_get(section, "agency"), error, "'agency': %s", problem->message);
    /* An ARN is checked against the management account when it is used. */
    const char *hop = settings->administration_agency;
    return !hop || strchr(hop, ':') || aws_role_name_in(hop, NULL, &problem) ||
           yaml_fail(yaml_get(section, "administration_agency"), error,
                     "'administration_agency': %s", problem->message);
}

/* It is a list of arguments, or a line as in a profile. No shell runs either. */
static bool read_process(SourceCommand *process, const YamlNode *map, GError **error)
{
    const YamlNode *node = yaml_get(map, "credential_process");
    g_auto(GStrv) words = NULL;
    if (!node)
        return true;
    if (node->kind != YAML_TEXT &&
        !yaml_get_strings(map, "credential_process", process->argv, error))
        return false;
    if (node->kind == YAML_TEXT && g_shell_parse_argv(node->text, NULL, &words, NULL))
        for (char **word = words; *word; word++)
            strings_add(process->argv, *word);
    if (process->argv->len == 0)
        return yaml_fail(node, error,
                         "'credential_process' must list a program and its arguments, such as "
                         "[aws, configure, export-credentials]");
    g_autofree char *name = process->argv->pdata[0];
    process->argv->pdata[0] = config_program(name, process->directory);
    return true;
}

static bool is_true(const char *variable)
{
    bool value = false;
    return text_parse_bool(text_or(config_from_environment(variable), ""), &value) && value;
}

static char *endpoint_variable_of(AwsService service)
{
    g_autofree char *upper = g_ascii_strup(AWS_SERVICE_NAMES[service], -1);
    return g_strconcat(ENDPOINT_VARIABLE "_", upper, NULL);
}

/* The variables win over the file, so that whoever points them at a test reaches nothing else. */
static bool take_endpoint_variables(AwsSettings *settings, GError **error)
{
    bool is_ignored = is_true("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS");
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name && !is_ignored; name++) {
        const char *url = config_from_environment(*name);
        if (!url || !(g_str_equal(*name, ENDPOINT_VARIABLE) ||
                      g_str_has_prefix(*name, ENDPOINT_VARIABLE "_")))
            continue;
        g_ptr_array_add(settings->job_endpoints, g_strconcat(*name, "=", url, NULL));
    }
    for (AwsService service = 0; service < AWS_SERVICE_COUNT; service++) {
        g_autofree char *own = endpoint_variable_of(service);
        const char *name = config_from_environment(own) ? own : ENDPOINT_VARIABLE;
        const char *url = is_ignored ? NULL : config_from_environment(name);
        g_autofree char *fault =
            url ? config_endpoint_fault(url, AWS_SERVICE_NAMES[service]) : NULL;
        if (fault)
            return fail(error, ERR_INVALID, "%s %s", name, fault);
        if (url)
            string_replace(&settings->endpoints[service], url);
        else if (settings->endpoints[service])
            g_ptr_array_add(settings->job_endpoints,
                            g_strconcat(own, "=", settings->endpoints[service], NULL));
    }
    return true;
}

static bool take_region_variable(AwsSettings *settings, GError **error)
{
    const char *name = config_from_environment("AWS_REGION") ? "AWS_REGION" : "AWS_DEFAULT_REGION";
    const char *region = config_from_environment(name);
    if (!region || g_str_equal(region, "aws-global"))
        return true;
    if (!aws_region_is_well_formed(region))
        return fail(error, ERR_INVALID, "%s is '%.80s', which is not a region such as eu-west-1",
                    name, region);
    /* In an opt-in region, STS serves only the accounts that have opted in. */
    const AwsPartition *partition = aws_partition_of(region);
    bool serves_all = aws_region_is_always_on(partition, region) || settings->endpoints[AWS_STS];
    string_replace(&settings->region, serves_all ? region : partition->main_region);
    return true;
}

static bool take_environment(AwsSettings *settings, const YamlNode *map, GError **error)
{
    const char *bundle = config_from_environment("AWS_CA_BUNDLE");
    if (bundle && !settings->connection.ca_file)
        settings->connection.ca_file = config_absolute(bundle, NULL);
    if (!yaml_get(map, "fips"))
        settings->fips = is_true("AWS_USE_FIPS_ENDPOINT");
    return take_endpoint_variables(settings, error) &&
           (yaml_get(map, "region") || take_region_variable(settings, error));
}

bool config_read_aws(CloudSettings *settings, const YamlNode *top, const char *home, GError **error)
{
    static const char *const keys[] = {"credential_process", "region",        "fips",
                                       "endpoints",          CONNECTION_KEYS, NULL};
    AwsSettings *aws = &settings->aws;
    const YamlNode *map = yaml_get(top, "aws");
    const YamlNode *endpoints = yaml_get(map, "endpoints");
    if (!config_check_section(map, "'aws'", keys, error) ||
        !config_check_section(endpoints, "'aws.endpoints'", AWS_SERVICE_NAMES, error) ||
        !config_read_text(map, "region", &aws->region, error))
        return false;
    if (!aws_region_is_well_formed(aws->region))
        return yaml_fail(yaml_get(map, "region"), error,
                         "'%.80s' is not a region such as eu-west-1", aws->region);
    for (AwsService service = 0; service < AWS_SERVICE_COUNT; service++)
        if (!config_read_endpoint(endpoints, AWS_SERVICE_NAMES[service], &aws->endpoints[service],
                                  error))
            return false;
    return read_process(&aws->process, map, error) &&
           yaml_get_bool(map, "fips", &aws->fips, error) &&
           config_read_connection(map, home, &aws->connection, error) &&
           (!cloud_settings_use_aws(settings) || take_environment(aws, map, error));
}

/* AWS adds ways to sign in, so this lists the variables that are known to be none. */
bool config_aws_variable_is_identity(const char *name)
{
    return g_str_has_prefix(name, "AWS_") &&
           !g_regex_match_simple(
               "^AWS_(ENDPOINT_URL(_\\w+)?|CA_BUNDLE|(DEFAULT_)?REGION|MAX_ATTEMPTS|RETRY_MODE|"
               "USE_(FIPS|DUALSTACK)_ENDPOINT|STS_REGIONAL_ENDPOINTS|S3_\\w+|SDK_UA_APP_ID|PAGER|"
               "EC2_METADATA_DISABLED|REQUEST_CHECKSUM_CALCULATION|RESPONSE_CHECKSUM_VALIDATION)$",
               name, 0, 0);
}
