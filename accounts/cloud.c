#include "accounts/cloud.h"

#include "accounts/aws/key_search.h"
#include "accounts/aws/own_keys.h"
#include "accounts/aws/partitions.h"
#include "accounts/aws/protocol.h"
#include "accounts/aws/roles.h"
#include "accounts/huawei/agencies.h"
#include "accounts/huawei/own_keys.h"

static CallLimits limits_of(const ConnectionSettings *connection)
{
    return (CallLimits){connection->rate_limit, connection->concurrency, connection->attempts};
}

static void connect_aws(Cloud *cloud)
{
    const AwsSettings *aws = &cloud->settings->aws;
    cloud->aws = cloud_client_new(cloud->loop, &AWS_PROTOCOL, aws, limits_of(&aws->connection));
    cloud->aws_own_source = aws_own_keys_new(cloud->loop, cloud->aws, aws);
    cloud->aws_own_keys = keyring_new(cloud->loop, aws_own_keys_begin, cloud->aws_own_source);
}

Cloud *cloud_new(const CloudSettings *settings)
{
    Cloud *cloud = g_new0(Cloud, 1);
    cloud->settings = settings;
    cloud->loop = event_loop_new();
    const HuaweiSettings *huawei = &settings->huawei;
    cloud->huawei =
        cloud_client_new(cloud->loop, &HUAWEI_PROTOCOL, huawei, limits_of(&huawei->connection));
    cloud->own_keys = keyring_new(cloud->loop, own_keys_begin, cloud);
    if (cloud_settings_use_aws(settings))
        connect_aws(cloud);
    if (settings->credentials.kind == SOURCE_AWS)
        cloud->keys = keyring_new(cloud->loop, aws_roles_begin, cloud);
    if (settings->credentials.kind == SOURCE_HUAWEI)
        cloud->keys = keyring_new(cloud->loop, agencies_begin, cloud);
    if (settings->credentials.kind == SOURCE_COMMAND) {
        cloud->command = command_keys_new(cloud->loop, &settings->credentials.command);
        cloud->keys = keyring_new(cloud->loop, command_keys_begin, cloud->command);
    }
    return cloud;
}

void cloud_stop(Cloud *cloud)
{
    if (cloud->command)
        command_keys_interrupt(cloud->command);
    if (cloud->aws_own_source)
        aws_own_keys_interrupt(cloud->aws_own_source);
    event_loop_stop(cloud->loop);
}

void cloud_free(Cloud *cloud)
{
    g_clear_pointer(&cloud->command, command_keys_free);
    g_clear_pointer(&cloud->keys, keyring_free);
    keyring_free(cloud->own_keys);
    g_clear_pointer(&cloud->aws_own_source, aws_own_keys_free);
    g_clear_pointer(&cloud->aws_own_keys, keyring_free);
    g_clear_pointer(&cloud->aws, cloud_client_free);
    cloud_client_free(cloud->huawei);
    event_loop_free(cloud->loop);
    g_free(cloud);
}

KeyRequest cloud_complete_request(const Cloud *cloud, const KeyRequest *request)
{
    const CredentialSettings *settings = &cloud->settings->credentials;
    KeyRequest complete = *request;
    if (!request->agency) {
        complete.agency = settings->agency;
        complete.administration_agency = settings->administration_agency;
    }
    if (request->use != KEYS_TO_DEPLOY && settings->plan_agency)
        complete.agency = settings->plan_agency;
    if (!complete.administration_agency)
        complete.administration_account_id = NULL;
    if (settings->kind != SOURCE_AWS)
        complete.operation_id = complete.requester = NULL;
    complete.min_seconds = settings->min_lifetime;
    return complete;
}

bool cloud_check_guests(const Cloud *cloud, GError **error)
{
    const CloudSettings *settings = cloud->settings;
    if (!settings->credentials.plan_agency)
        return fail(
            error, ERR_DENIED,
            "config.yaml has no credentials.plan_agency, so plans run with the rights to deploy");
    return !cloud_settings_use_aws(settings) || !aws_keys_are_instances(&settings->aws) ||
           fail(error, ERR_DENIED,
                "Stackfan's own keys come from the instance's role, which a template can ask the "
                "metadata service for");
}

bool cloud_may_lack_region(const Cloud *cloud, const char *region)
{
    return cloud->settings->credentials.kind == SOURCE_AWS && region && *region &&
           !aws_region_is_always_on(aws_partition_of(cloud->settings->aws.region), region);
}
