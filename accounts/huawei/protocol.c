#include "accounts/huawei/protocol.h"

#include "accounts/signing.h"
#include "support/bounds.h"

#include <string.h>

#define EUROPEAN_REGION "eu-west-101"
#define PAGE_SIZE "200"

static const char *const TITLES[] = {"Organizations", "IAM", "STS", "RFS", "KMS"};
/* The path before the project id, for each service whose calls are scoped to a project. */
static const char *const PROJECT_PREFIXES[HUAWEI_SERVICE_COUNT] = {
    [HUAWEI_RFS] = "/v1/", [HUAWEI_KMS] = "/v1.0/"};

char *huawei_endpoint(const HuaweiSettings *settings, HuaweiService service, const char *region)
{
    region = region ? region : settings->region;
    const char *name = HUAWEI_SERVICE_NAMES[service];
    if (settings->endpoints[service])
        return protocol_fill_endpoint(settings->endpoints[service], region);
    if (g_str_equal(region, EUROPEAN_REGION))
        return g_strdup_printf("https://%s." EUROPEAN_REGION ".myhuaweicloud.eu", name);
    return service == HUAWEI_STS || PROJECT_PREFIXES[service]
               ? g_strdup_printf("https://%s.%s.myhuaweicloud.com", name, region)
               : g_strdup_printf("https://%s.myhuaweicloud.com", name);
}

static bool check_keys(const json_t *env, HuaweiService service, GError **error)
{
    static const char *const names[] = {HW_ACCESS_KEY, HW_SECRET_KEY, HW_PROJECT_ID, HW_DOMAIN_ID,
                                        HW_SECURITY_TOKEN};
    size_t needed = PROJECT_PREFIXES[service] ? 3 : 2;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = json_text_or(env, names[i], "");
        if (!*value && i < needed)
            return fail(error, ERR_INVALID, "the credentials have no %s, which %s needs", names[i],
                        TITLES[service]);
        if (!protocol_check_key(names[i], value, error))
            return false;
    }
    return true;
}

static json_t *headers_for(HuaweiService service, const char *host, const json_t *env)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, SIGNING_DATE_FORMAT);
    json_t *headers =
        json_pack("{ss ss ss ss}", "host", host, "content-type", "application/json", "user-agent",
                  "stackfan/" STACKFAN_VERSION, SIGNING_DATE_HEADER, date);
    json_put_text(headers, "x-security-token", json_text(env, HW_SECURITY_TOKEN));
    if (PROJECT_PREFIXES[service]) {
        g_autofree char *id = g_uuid_string_random();
        json_put_text(headers, "client-request-id", id);
        json_put_text(headers, "x-project-id", json_text(env, HW_PROJECT_ID));
    } else if (service != HUAWEI_STS) {
        json_put_text(headers, "x-domain-id", json_text(env, HW_DOMAIN_ID));
    }
    return headers;
}

static SignedRequest *sign(const void *data, const CloudRequest *request,
                           const Credentials *credentials, GError **error)
{
    const HuaweiSettings *settings = data;
    const json_t *env = credentials->env;
    if (!check_keys(env, request->service, error))
        return NULL;
    g_autofree char *endpoint = huawei_endpoint(settings, request->service, request->region);
    const char *authority = strstr(endpoint, "//") + 2;
    g_autofree char *host = g_strndup(authority, strcspn(authority, "/"));
    g_autoptr(GString) path = g_string_new(authority + strlen(host));
    if (PROJECT_PREFIXES[request->service])
        g_string_append_uri_escaped(g_string_append(path, PROJECT_PREFIXES[request->service]),
                                    json_text(env, HW_PROJECT_ID), NULL, FALSE);
    g_string_append(path, request->path);
    g_autofree char *query = http_encode_query(request->query);

    SignedRequest *ready = g_new0(SignedRequest, 1);
    ready->url = g_strdup_printf("%.*s%s%s%s%s", (int)(authority - endpoint), endpoint, host,
                                 path->str, *query ? "?" : "", query);
    ready->headers = headers_for(request->service, host, env);
    ready->body = request->body ? json_encode(request->body, JSON_COMPACT) : NULL;
    WireRequest wire = {request->method, path->str,   query,
                        ready->headers,  ready->body, ready->body ? strlen(ready->body) : 0};
    g_autofree char *authorization =
        signing_sign(&wire, json_text(env, HW_ACCESS_KEY), json_text(env, HW_SECRET_KEY));
    json_put_text(ready->headers, "authorization", authorization);
    ready->call = (HttpCall){request->method,
                             ready->url,
                             ready->headers,
                             ready->body,
                             settings->connection.ca_file,
                             MAX_CLOUD_REPLY_BYTES,
                             settings->connection.timeout,
                             .proxy = settings->connection.proxy};
    return ready;
}

static ErrorKind kind_of(long status, const char *code)
{
    /* The two codes say that too many stacks or plans are being created at once. */
    if (status == 429 || g_str_equal(code, "RF.10012540") || g_str_equal(code, "RF.10012541"))
        return ERR_THROTTLED;
    /* A 2xx status reaches this function only if the body is malformed. */
    if (status >= 500 || status == 408 || status < 300 || g_str_equal(code, "Organizations.1003"))
        return ERR_UNAVAILABLE;
    /* Organizations also answers 401 when the keys are valid but the account lacks permission. */
    if (status == 401 && !g_str_has_prefix(code, "Organizations."))
        return ERR_UNAUTHENTICATED;
    if (status == 401 || status == 403)
        return ERR_DENIED;
    if (status == 404 && *code && !g_str_has_prefix(code, "APIG"))
        return ERR_NOT_FOUND;
    return status == 409 ? ERR_CONFLICT : ERR_INVALID;
}

static void fail_with_answer(HuaweiService service, const HttpReply *reply, const json_t *body,
                             const Credentials *credentials, GError **error)
{
    const json_t *problem =
        json_is_object(json_field(body, "error")) ? json_field(body, "error") : body;
    const char *code = json_text_or(problem, "error_code", json_text_or(problem, "title", ""));
    const char *message = json_text_or(problem, "error_msg", json_text(problem, "message"));
    ErrorKind kind = kind_of(reply->status, code);
    g_autofree char *text =
        protocol_describe_answer(reply, TITLES[service], code, message, credentials);
    if (reply->status == 404 && kind != ERR_NOT_FOUND)
        error_set(error, kind, "%s; check huawei.endpoints.%s in config.yaml", text,
                  HUAWEI_SERVICE_NAMES[service]);
    else
        error_set(error, kind, "%s", text);
}

static json_t *read_reply(const void *settings, const CloudRequest *request, const HttpReply *reply,
                          const Credentials *credentials, GError **error)
{
    if (reply->failure) {
        g_autofree char *endpoint = huawei_endpoint(settings, request->service, request->region);
        protocol_fail_unanswered(reply, TITLES[request->service], endpoint, "huawei", error);
        return NULL;
    }
    gsize size = 0;
    const char *data = g_bytes_get_data(reply->body, &size);
    bool may_be_empty = reply->status == 202 || reply->status == 204;
    g_autoptr(json_t) body =
        size == 0 && may_be_empty ? json_object() : json_loadb(data, size, JSON_ALLOW_NUL, NULL);
    if (reply->status / 100 == 2 && json_is_object(body))
        return g_steal_pointer(&body);
    fail_with_answer(request->service, reply, body, credentials, error);
    return NULL;
}

static void turn_page(CloudRequest *request, const char *marker)
{
    json_put_text(request->query, "limit", PAGE_SIZE);
    json_put_text(request->query, "marker", marker);
}

static const char *next_marker(const CloudRequest *request, const json_t *page, const char *key)
{
    const json_t *items = json_field(page, key);
    const json_t *info = json_field(page, "page_info");
    const json_t *count = json_field(info, "current_count");
    /* A blank page is an error, since an account that seemed to have no tags could leave a set's
       scope. RFS is exempt because it omits empty lists. */
    bool says_nothing = !items && !count && request->service != HUAWEI_RFS;
    if (says_nothing || (json_field(info, "next_marker") && !json_text(info, "next_marker")) ||
        (items && !json_is_array(items)) ||
        (count && json_integer_value(count) != (json_int_t)json_array_size(items)))
        return NULL;
    return json_text_or(info, "next_marker", "");
}

const CloudProtocol HUAWEI_PROTOCOL = {sign, read_reply, turn_page, next_marker,
                                       .limits_each_action = false};
