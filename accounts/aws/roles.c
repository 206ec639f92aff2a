#include "accounts/aws/roles.h"

#include "accounts/aws/names.h"
#include "accounts/aws/partitions.h"
#include "accounts/aws/protocol.h"
#include "accounts/aws/regions.h"
#include "accounts/cloud.h"
#include "support/clock.h"

#include <string.h>

enum {
    HOUR = 3600, /* every role allows this, and a role's own keys get no more */
    HOP_MIN_SECONDS = 120,
};

typedef struct {
    KeyFetch *fetch;
    const Cloud *cloud;
    char *role_arn;
    KeyRequest signer; /* the first hop, or empty for Stackfan's own keys; borrows from the fetch */
    Keyring *keyring;  /* of the signer */
    int seconds;
} Assuming;

static void finish(Assuming *assuming, Credentials *credentials, GError *error)
{
    key_fetch_finish(assuming->fetch, credentials, error);
    g_free(assuming->role_arn);
    g_free(assuming);
}

static const char *likely_cause(const KeyRequest *request, const char *signer_account)
{
    if (!g_str_equal(request->agency, AWS_DEFAULT_ROLE))
        return "";
    return g_str_equal(request->account_id, signer_account)
               ? "AWS makes no such role in the management account, and a member's trusts only the "
                 "management account; from a member, set credentials.administration_agency. "
               : "AWS makes this role only in the accounts that the organization creates, and it "
                 "trusts only the management account. ";
}

/* STS gives one answer whether the role, the trust, the external id or the permission is missing.
 */
static GError *explain_refusal(const Assuming *assuming, const CloudReply *reply)
{
    const KeyRequest *request = assuming->fetch->request;
    const CloudSettings *settings = assuming->cloud->settings;
    if (aws_error_is(reply->error, "RegionDisabledException"))
        return g_error_new(STACKFAN_ERROR, ERR_DENIED,
                           "account %s has turned STS off in %s. Turn it on in that account's IAM "
                           "settings, or set aws.region in config.yaml to another region. %s",
                           request->account_id, settings->aws.region, reply->error->message);
    if (!reply->answered || error_kind(reply->error) != ERR_DENIED)
        return g_error_copy(reply->error);
    const json_t *signer = reply->credentials->env;
    const char *account = json_text(signer, AWS_SIGNER_ACCOUNT);
    return g_error_new(
        STACKFAN_ERROR, ERR_DENIED,
        "cannot assume the role '%s' in account %s. That account needs a role of this name whose "
        "trust policy allows account %s, and %s must be allowed sts:AssumeRole on it. %s %s%s",
        request->agency, request->account_id, account, json_text(signer, AWS_SIGNER_ARN),
        settings->credentials.external_id
            ? "An external id in the trust policy must be that of credentials.aws.external_id."
            : "If the trust policy asks for an external id, set credentials.aws.external_id.",
        likely_cause(request, account), reply->error->message);
}

static Credentials *read_keys(const Assuming *assuming, const json_t *result, GError **error)
{
    const KeyRequest *request = assuming->fetch->request;
    const json_t *keys = json_field(result, "Credentials");
    g_auto(GStrv) arn =
        g_strsplit(json_text_or(json_field(result, "AssumedRoleUser"), "Arn", ""), ":", 6);
    if (!credentials_check_account(request, g_strv_length(arn) == 6 ? arn[4] : NULL, error))
        return NULL;
    gint64 expire_time = clock_parse(json_text(keys, "Expiration"));
    if (!expire_time)
        return fail_null(error, ERR_INVALID, "STS gave keys for %s with no Expiration",
                         assuming->role_arn);
    json_t *env = aws_keys_environment(keys, "SessionToken", true);
    json_put_text(env, AWS_SIGNER_ACCOUNT, request->account_id);
    json_put_text(env, AWS_SIGNER_ARN, assuming->role_arn);
    Credentials *credentials = credentials_new(env, expire_time, request, error);
    g_prefix_error(error, "the role '%s' gave keys that cannot be used: ", request->agency);
    return credentials;
}

static void assume(Assuming *assuming, Credentials *signer);

static void take_assumed(const CloudReply *reply, void *data)
{
    Assuming *assuming = data;
    /* This role allows less than the configured lifetime. */
    if (assuming->seconds > HOUR && aws_error_is(reply->error, "ValidationError")) {
        assuming->seconds = HOUR;
        assume(assuming, reply->credentials);
        return;
    }
    GError *error = reply->error ? explain_refusal(assuming, reply) : NULL;
    Credentials *credentials = error ? NULL : read_keys(assuming, reply->body, &error);
    finish(assuming, credentials, error);
}

static void assume(Assuming *assuming, Credentials *signer)
{
    const KeyRequest *request = assuming->fetch->request;
    g_autofree char *session = aws_session_name(request->operation_id, request->requester);
    g_autoptr(json_t) query =
        json_pack("{ss ss so ss*}", "RoleArn", assuming->role_arn, "RoleSessionName", session,
                  "DurationSeconds", json_sprintf("%d", assuming->seconds), "ExternalId",
                  assuming->cloud->settings->credentials.external_id);
    KeyRequest again = assuming->signer;
    again.min_seconds = 0; /* short-lived keys that were only just fetched will do */
    CloudCall call = {{AWS_STS, .method = "AssumeRole", .query = query},
                      .credentials = signer,
                      .keyring = assuming->keyring,
                      .signer = &again};
    cloud_call(assuming->cloud->aws, &call, take_assumed, assuming);
}

static void take_signer(Credentials *signer, const GError *error, void *data)
{
    Assuming *assuming = data;
    if (error) {
        finish(assuming, NULL, g_error_copy(error));
        return;
    }
    if (json_text(signer->env, AWS_TOKEN_VARIABLE))
        assuming->seconds = MIN(assuming->seconds, HOUR);
    assume(assuming, signer);
}

static void pass_on(Credentials *credentials, const GError *error, void *data)
{
    key_fetch_finish(data, credentials ? credentials_ref(credentials) : NULL,
                     error ? g_error_copy(error) : NULL);
}

static void begin_account(KeyFetch *fetch)
{
    const KeyRequest *request = fetch->request;
    const Cloud *cloud = fetch->source;
    GError *error = NULL;
    const char *role = aws_role_name_in(request->agency, request->account_id, &error);
    KeyRequest hop = {.not_before = request->not_before};
    if (role && request->administration_agency) {
        hop.account_id = request->administration_account_id;
        hop.agency =
            (char *)aws_role_name_in(request->administration_agency, hop.account_id, &error);
        hop.operation_id = request->operation_id;
        hop.requester = request->requester;
        hop.min_seconds = HOP_MIN_SECONDS;
    }
    if (error) {
        key_fetch_finish(fetch, NULL, error);
        return;
    }
    /* The first hop is the target's role already, and a role seldom trusts itself. */
    if (g_strcmp0(hop.account_id, request->account_id) == 0 && g_strcmp0(hop.agency, role) == 0) {
        hop.min_seconds = request->min_seconds;
        keyring_get(fetch->keyring, &hop, pass_on, fetch);
        return;
    }
    Assuming *assuming = g_new(Assuming, 1);
    *assuming = (Assuming){fetch,
                           cloud,
                           g_strdup_printf("arn:%s:iam::%s:role/%s",
                                           aws_partition_of(cloud->settings->aws.region)->name,
                                           request->account_id, role),
                           hop,
                           hop.agency ? fetch->keyring : cloud->aws_own_keys,
                           cloud->settings->credentials.lifetime};
    /* A job that renews its keys needs new ones of the target's role only. Stackfan's own can take
     * a command to find. */
    if (!hop.agency)
        assuming->signer.not_before = 0;
    keyring_get(assuming->keyring, &assuming->signer, take_signer, assuming);
}

/* Returns the environment that the provider needs to reach AWS as Stackfan does. */
static json_t *job_environment(const AwsSettings *settings, const json_t *keys, const char *region)
{
    static const char *const names[] = {AWS_KEY_ID_VARIABLE, AWS_SECRET_VARIABLE,
                                        AWS_TOKEN_VARIABLE};
    json_t *env = json_pack("{ss}", "AWS_EC2_METADATA_DISABLED", "true");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        json_put_text(env, names[i], json_text(keys, names[i]));
    if (!*region)
        return env;
    json_put_text(env, "AWS_REGION", region);
    json_put_text(env, "AWS_DEFAULT_REGION", region);
    json_put_text(env, "AWS_USE_FIPS_ENDPOINT",
                  settings->fips && settings->job_endpoints->len == 0 ? "true" : NULL);
    json_put_text(env, "HTTPS_PROXY", settings->connection.proxy);
    json_put_text(env, "AWS_CA_BUNDLE", settings->connection.ca_file);
    for (guint i = 0; i < settings->job_endpoints->len; i++) {
        g_auto(GStrv) pair = g_strsplit(settings->job_endpoints->pdata[i], "=", 2);
        g_autofree char *url = protocol_fill_endpoint(
            pair[1],
            g_str_has_suffix(pair[0], "_STS") ? region : aws_partition_of(region)->main_region);
        json_put_text(env, pair[0], url);
    }
    return env;
}

static void take_verdict(Credentials *keys, const GError *problem, void *data)
{
    KeyFetch *fetch = data;
    const Cloud *cloud = fetch->source;
    if (!keys) {
        key_fetch_finish(fetch, NULL, g_error_copy(problem));
        return;
    }
    GError *error = NULL;
    Credentials *credentials =
        credentials_new(job_environment(&cloud->settings->aws, keys->env, fetch->request->region),
                        keys->expire_time, fetch->request, &error);
    /* `not_before` asks when the role was assumed, and not when its keys were given a region. */
    if (credentials) {
        credentials->fetch_time = keys->fetch_time;
        credentials->renewable = true;
    }
    key_fetch_finish(fetch, credentials, error);
}

static void take_account_keys(Credentials *keys, const GError *error, void *data)
{
    KeyFetch *fetch = data;
    if (keys && cloud_may_lack_region(fetch->source, fetch->request->region))
        aws_region_ask(fetch->source, fetch->request, keys, take_verdict, fetch);
    else
        take_verdict(keys, error, fetch);
}

void aws_roles_begin(KeyFetch *fetch)
{
    const Cloud *cloud = fetch->source;
    KeyRequest account = *fetch->request;
    const char *region = g_steal_pointer(&account.region);
    GError *error = NULL;
    if (!region)
        begin_account(fetch);
    else if (*region && !aws_region_check_name(&cloud->settings->aws, region, &error))
        key_fetch_finish(fetch, NULL, error);
    else
        keyring_get(fetch->keyring, &account, take_account_keys, fetch);
}
