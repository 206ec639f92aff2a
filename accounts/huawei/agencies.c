#include "accounts/huawei/agencies.h"

#include "accounts/cloud.h"
#include "support/clock.h"

#include <string.h>

enum {
    LONGEST_CHAINED_STS_SECONDS = 3600,
    HOP_MIN_SECONDS = 120,
};

const char *agency_name_in(const char *agency, const char *account_id, GError **error)
{
    if (!strchr(agency, ':'))
        return agency;
    g_autofree char *prefix = g_strdup_printf("iam::%s:agency:", account_id);
    const char *urn = agency + (g_str_has_prefix(agency, "urn:") ? strlen("urn:") : 0);
    return g_str_has_prefix(urn, prefix) && urn[strlen(prefix)]
               ? urn + strlen(prefix)
               : fail_null(error, ERR_INVALID,
                           "the administration agency must be in the set's own account, as %sNAME",
                           prefix);
}

static const Cloud *cloud_of(const KeyFetch *fetch)
{
    return fetch->source;
}

static GError *explain_refusal(const KeyFetch *fetch, const HuaweiReply *reply)
{
    ErrorKind kind = error_kind(reply->error);
    if (!reply->answered || (kind != ERR_DENIED && kind != ERR_NOT_FOUND))
        return g_error_copy(reply->error);
    const KeyRequest *request = fetch->request;
    bool through_sts = cloud_of(fetch)->settings->credentials.through_sts;
    g_autofree char *caller =
        request->administration_agency
            ? g_strdup_printf("the agency '%s'", request->administration_agency)
            : g_strdup("Stackfan's own keys");
    return g_error_new(
        STACKFAN_ERROR, ERR_DENIED,
        "cannot assume the agency '%s' in account %s. That account needs an agency of this name "
        "that trusts account %s, and %s must be allowed %s. %s%s",
        request->agency, request->account_id,
        json_text_or(reply->credentials->env, HW_DOMAIN_ID, "?"), caller,
        through_sts ? "sts:agencies:assume" : "iam:tokens:assume (the Agent Operator role)",
        !through_sts && g_strcmp0(json_text(reply->credentials->env, HW_DOMAIN_ID),
                                  request->account_id) == 0
            ? "To trust its own account, it may have to be a trust agency, with 'via: sts'. "
            : "",
        reply->error->message);
}

static Credentials *read_keys(const KeyFetch *fetch, const json_t *body, GError **error)
{
    static const char *const iam[] = {"credential", "access", "secret", "securitytoken",
                                      "expires_at"};
    static const char *const sts[] = {"credentials", "access_key_id", "secret_access_key",
                                      "security_token", "expiration"};
    const char *const *names = cloud_of(fetch)->settings->credentials.through_sts ? sts : iam;
    const json_t *keys = json_field(body, names[0]);
    json_t *env =
        json_pack("{ss ss ss ss}", HW_ACCESS_KEY, json_text_or(keys, names[1], ""), HW_SECRET_KEY,
                  json_text_or(keys, names[2], ""), HW_SECURITY_TOKEN,
                  json_text_or(keys, names[3], ""), HW_DOMAIN_ID, fetch->request->account_id);
    Credentials *credentials =
        credentials_new(env, clock_parse(json_text(keys, names[4])), fetch->request, error);
    g_prefix_error(error,
                   "the agency '%s' gave keys that cannot be used: ", fetch->request->agency);
    return credentials;
}

static void take_assumed(const HuaweiReply *reply, void *data)
{
    KeyFetch *fetch = data;
    GError *error = reply->error ? explain_refusal(fetch, reply) : NULL;
    Credentials *credentials = error ? NULL : read_keys(fetch, reply->body, &error);
    key_fetch_finish(fetch, credentials, error);
}

static json_t *assume_body(const KeyFetch *fetch, const Credentials *signer)
{
    const KeyRequest *request = fetch->request;
    const CredentialSettings *settings = &cloud_of(fetch)->settings->credentials;
    if (!settings->through_sts)
        return json_pack("{s{s{s[s] s{ss ss si}}}}", "auth", "identity", "methods", "assume_role",
                         "assume_role", "domain_id", request->account_id, "agency_name",
                         request->agency, "duration_seconds", settings->lifetime);
    int seconds = json_text(signer->env, HW_SECURITY_TOKEN)
                      ? MIN(settings->lifetime, LONGEST_CHAINED_STS_SECONDS)
                      : settings->lifetime;
    return json_pack("{so ss si}", "agency_urn",
                     json_sprintf("iam::%s:agency:%s", request->account_id, request->agency),
                     "agency_session_name", "stackfan", "duration_seconds", seconds);
}

/* Fills in who signs the call that assumes the request's agency. `hop` must outlive `call`. */
static bool choose_signer(const KeyFetch *fetch, KeyRequest *hop, HuaweiCall *call, GError **error)
{
    const KeyRequest *request = fetch->request;
    *hop = (KeyRequest){.min_seconds = HOP_MIN_SECONDS, .not_before = request->not_before};
    call->signer = hop;
    call->keyring = request->administration_agency ? fetch->keyring : cloud_of(fetch)->own_keys;
    if (!request->administration_agency)
        return true;
    hop->account_id = request->administration_account_id;
    hop->agency = (char *)agency_name_in(request->administration_agency, hop->account_id, error);
    return hop->agency != NULL;
}

static void assume_as(Credentials *signer, const GError *error, void *data)
{
    KeyFetch *fetch = data;
    if (error) {
        key_fetch_finish(fetch, NULL, g_error_copy(error));
        return;
    }
    bool through_sts = cloud_of(fetch)->settings->credentials.through_sts;
    g_autoptr(json_t) body = assume_body(fetch, signer);
    HuaweiCall call = {
        {through_sts ? HUAWEI_STS : HUAWEI_IAM, .method = "POST", .body = body,
         .path = through_sts ? "/v5/agencies/assume" : "/v3.0/OS-CREDENTIAL/securitytokens"},
        .credentials = signer};
    KeyRequest hop;
    choose_signer(fetch, &hop, &call, NULL);
    hop.min_seconds = 0; /* short-lived keys that were only just fetched will do */
    huawei_call(cloud_of(fetch)->huawei, &call, take_assumed, fetch);
}

static const json_t *find_project(const KeyRequest *request, const json_t *projects, GError **error)
{
    const json_t *found = NULL;
    int count = 0;
    JSON_EACH (project, projects) {
        if (!credentials_check_account(request, json_text(project, "domain_id"), error))
            return NULL;
        if (g_strcmp0(json_text(project, "name"), request->region) == 0) {
            found = project;
            count++;
        }
    }
    if (!*request->region && json_array_size(projects) > 0)
        return json_array_get(projects, 0);
    if (!*request->region)
        return fail_null(error, ERR_INVALID, "IAM lists no project in account %s",
                         request->account_id);
    if (count > 1)
        return fail_null(error, ERR_INVALID, "account %s has %d projects named %s, not one",
                         request->account_id, count, request->region);
    if (!found || json_is_false(json_field(found, "enabled")))
        return fail_null(error, ERR_NO_REGION,
                         "account %s does not have the region %s: IAM lists no enabled project of "
                         "that name. Enable the region in that account, or leave it out",
                         request->account_id, request->region);
    return found;
}

/* Returns the environment that the provider needs to reach the cloud as Stackfan does. */
static json_t *job_environment(const KeyFetch *fetch, const json_t *keys, const json_t *project)
{
    const HuaweiSettings *settings = &cloud_of(fetch)->settings->huawei;
    json_t *env = json_deep_copy(keys);
    if (!*fetch->request->region)
        return env;
    json_put_text(env, "HW_REGION_NAME", fetch->request->region);
    json_put_text(env, HW_PROJECT_ID, json_text_or(project, "id", ""));
    json_put_text(env, "HTTPS_PROXY", settings->connection.proxy);
    json_put_text(env, "SSL_CERT_FILE", settings->connection.ca_file);
    json_put_text(env, "OS_CACERT", settings->connection.ca_file);
    if (settings->endpoints[HUAWEI_IAM]) {
        g_autofree char *iam = huawei_endpoint(settings, HUAWEI_IAM, NULL);
        json_object_set_new(env, "HW_AUTH_URL", json_sprintf("%s/v3", iam));
    }
    return env;
}

static void take_projects(const HuaweiReply *reply, void *data)
{
    KeyFetch *fetch = data;
    const KeyRequest *request = fetch->request;
    GError *error = reply->error ? g_error_copy(reply->error) : NULL;
    if (error && reply->answered)
        g_prefix_error(
            &error, "cannot list the projects of account %s, to prove that the keys are its own: ",
            request->account_id);
    const json_t *project =
        error ? NULL : find_project(request, json_field(reply->body, "projects"), &error);
    Credentials *credentials =
        project ? credentials_new(job_environment(fetch, reply->credentials->env, project),
                                  reply->credentials->expire_time, request, &error)
                : NULL;
    /* Marks the keys as refused, so that a retry does not get them from the cache. */
    if (error && reply->credentials)
        reply->credentials->refused = true;
    key_fetch_finish(fetch, credentials, error);
}

static void look_up_project(KeyFetch *fetch)
{
    KeyRequest account = *fetch->request;
    account.region = NULL;
    g_autoptr(json_t) query =
        json_pack("{ss*}", "name", *fetch->request->region ? fetch->request->region : NULL);
    HuaweiCall call = {{HUAWEI_IAM, .method = "GET", .path = "/v3/projects", .query = query},
                       .keyring = fetch->keyring,
                       .signer = &account};
    huawei_call(cloud_of(fetch)->huawei, &call, take_projects, fetch);
}

void agencies_begin(KeyFetch *fetch)
{
    KeyRequest hop;
    HuaweiCall call = {0};
    GError *error = NULL;
    if (fetch->request->region)
        look_up_project(fetch);
    else if (choose_signer(fetch, &hop, &call, &error))
        keyring_get(call.keyring, &hop, assume_as, fetch);
    else
        key_fetch_finish(fetch, NULL, error);
}
