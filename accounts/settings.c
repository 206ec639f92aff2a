#include "accounts/settings.h"

#include "support/list.h"

enum {
    MINUTE = 60
};

const char *const SOURCE_KIND_NAMES[] = {"none", "file", "huawei", "command", "aws", NULL};
const char *const HUAWEI_SERVICE_NAMES[] = {"organizations", "iam", "sts", "rfs", "kms", NULL};
const char *const AWS_SERVICE_NAMES[] = {"organizations", "sts", "account", NULL};

CloudSettings cloud_settings_defaults(const char *home)
{
    const ConnectionSettings connection = {
        .rate_limit = 100, .concurrency = 32, .timeout = 30, .attempts = 8};
    return (CloudSettings){
        .directory = {.command = {strings_new(), g_strdup(home), 10 * MINUTE},
                      .service_principal = g_strdup("service.RFStackSets"),
                      .tags = true,
                      .max_age = MINUTE,
                      .refresh = 5 * MINUTE},
        .credentials = {.command = {strings_new(), g_strdup(home), MINUTE},
                        .lifetime = 60 * MINUTE,
                        .agency = g_strdup("OrganizationAccountAccessAgency"),
                        .plan_env = strings_new(),
                        .min_lifetime = 30 * MINUTE},
        .huawei = {.region = g_strdup("cn-north-4"), .connection = connection},
        .aws = {.process = {strings_new(), g_strdup(home), MINUTE},
                .region = g_strdup("us-east-1"),
                .job_endpoints = strings_new(),
                .connection = connection},
    };
}

static void command_clear(SourceCommand *command)
{
    g_ptr_array_unref(command->argv);
    g_free(command->directory);
}

void source_command_free(SourceCommand *command)
{
    command_clear(command);
    g_free(command);
}

static void connection_clear(ConnectionSettings *connection)
{
    g_free(connection->ca_file);
    g_free(connection->proxy);
}

void cloud_settings_clear(CloudSettings *settings)
{
    g_free(settings->directory.file);
    g_free(settings->directory.management_id);
    g_free(settings->directory.service_principal);
    command_clear(&settings->directory.command);
    command_clear(&settings->credentials.command);
    g_free(settings->credentials.agency);
    g_free(settings->credentials.administration_agency);
    g_free(settings->credentials.plan_agency);
    g_ptr_array_unref(settings->credentials.plan_env);
    g_free(settings->huawei.keys_file);
    g_free(settings->huawei.account_id);
    g_free(settings->huawei.region);
    for (int i = 0; i < HUAWEI_SERVICE_COUNT; i++)
        g_free(settings->huawei.endpoints[i]);
    connection_clear(&settings->huawei.connection);
    g_free(settings->credentials.external_id);
    command_clear(&settings->aws.process);
    g_free(settings->aws.region);
    for (int i = 0; i < AWS_SERVICE_COUNT; i++)
        g_free(settings->aws.endpoints[i]);
    g_ptr_array_unref(settings->aws.job_endpoints);
    connection_clear(&settings->aws.connection);
}

bool cloud_settings_use_aws(const CloudSettings *settings)
{
    return settings->directory.kind == SOURCE_AWS || settings->credentials.kind == SOURCE_AWS;
}

const char *cloud_settings_job_ca_file(const CloudSettings *settings)
{
    return settings->credentials.kind == SOURCE_AWS ? settings->aws.connection.ca_file
                                                    : settings->huawei.connection.ca_file;
}
