#include "accounts/aws/protocol.h"

#include "accounts/aws/partitions.h"
#include "accounts/aws/xml.h"
#include "support/bounds.h"
#include "support/text.h"

#include <string.h>

static const char *const TITLES[] = {"Organizations", "STS", "Account"};

static const struct {
    const char *code;
    ErrorKind kind;
} ERRORS[] = {
    {"Throttling", ERR_THROTTLED},
    {"ThrottlingException", ERR_THROTTLED},
    {"TooManyRequestsException", ERR_THROTTLED},
    {"RequestLimitExceeded", ERR_THROTTLED},
    {"ServiceException", ERR_UNAVAILABLE},
    {"ConcurrentModificationException", ERR_UNAVAILABLE},
    {"IDPCommunicationError", ERR_UNAVAILABLE},
    {"ExpiredToken", ERR_UNAUTHENTICATED},
    {"ExpiredTokenException", ERR_UNAUTHENTICATED},
    {"InvalidClientTokenId", ERR_UNAUTHENTICATED},
    {"UnrecognizedClientException", ERR_UNAUTHENTICATED},
    {"SignatureDoesNotMatch", ERR_UNAUTHENTICATED},
    {"InvalidSignatureException", ERR_UNAUTHENTICATED},
    {"AccessDenied", ERR_DENIED},
    {"AccessDeniedException", ERR_DENIED},
    {"ParentNotFoundException", ERR_NOT_FOUND},
    {"TargetNotFoundException", ERR_NOT_FOUND},
};

/* Only STS is regional. */
static const char *region_for(const AwsSettings *settings, AwsService service, const char *region)
{
    return service == AWS_STS ? text_or(region, settings->region)
                              : aws_partition_of(settings->region)->main_region;
}

char *aws_endpoint(const AwsSettings *settings, AwsService service, const char *region)
{
    region = region_for(settings, service, region);
    if (settings->endpoints[service])
        return protocol_fill_endpoint(settings->endpoints[service], region);
    const AwsPartition *partition = aws_partition_of(region);
    /* In GovCloud, the plain endpoints of these two meet FIPS. */
    bool is_plain =
        !settings->fips || (g_str_equal(partition->name, "aws-us-gov") && service != AWS_ACCOUNT);
    return g_strdup_printf("https://%s%s.%s.%s", AWS_SERVICE_NAMES[service],
                           is_plain ? "" : "-fips", region, partition->domain);
}

json_t *aws_keys_environment(const json_t *keys, const char *token_field, bool needs_token)
{
    const char *token = json_text_or(keys, token_field, "");
    return json_pack("{ss ss ss*}", AWS_KEY_ID_VARIABLE, json_text_or(keys, "AccessKeyId", ""),
                     AWS_SECRET_VARIABLE, json_text_or(keys, "SecretAccessKey", ""),
                     AWS_TOKEN_VARIABLE, *token || needs_token ? token : NULL);
}

static bool check_keys(const json_t *env, GError **error)
{
    static const char *const names[] = {AWS_KEY_ID_VARIABLE, AWS_SECRET_VARIABLE,
                                        AWS_TOKEN_VARIABLE};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (!protocol_check_key(names[i], json_text_or(env, names[i], ""), error))
            return false;
    return true;
}

/* Fills in the URL, the body and the headers that depend on the service. */
static void encode(SignedRequest *ready, const CloudRequest *request, const char *endpoint)
{
    const char *action = request->method;
    const char *type = "application/json";
    if (request->service == AWS_STS) {
        g_autoptr(json_t) form = json_pack("{ss ss}", "Action", action, "Version", "2011-06-15");
        json_object_update(form, request->query);
        ready->body = http_encode_query(form);
        type = "application/x-www-form-urlencoded";
    } else {
        ready->body = request->body ? json_encode(request->body, JSON_COMPACT) : g_strdup("{}");
    }
    if (request->service == AWS_ORGANIZATIONS) {
        json_object_set_new(ready->headers, "x-amz-target",
                            json_sprintf("AWSOrganizationsV20161128.%s", action));
        type = "application/x-amz-json-1.1";
    }
    json_put_text(ready->headers, "content-type", type);
    ready->url = request->service == AWS_ACCOUNT
                     ? g_strdup_printf("%s/%c%s", endpoint, g_ascii_tolower(*action), action + 1)
                     : g_strconcat(endpoint, "/", NULL);
}

static SignedRequest *sign(const void *data, const CloudRequest *request,
                           const Credentials *credentials, GError **error)
{
    const AwsSettings *settings = data;
    const json_t *env = credentials ? credentials->env : NULL;
    if (!check_keys(env, error))
        return NULL;
    g_autofree char *endpoint = aws_endpoint(settings, request->service, request->region);
    SignedRequest *ready = g_new0(SignedRequest, 1);
    ready->headers = json_pack("{ss ss*}", "user-agent", "stackfan/" STACKFAN_VERSION,
                               "x-amz-security-token", json_text(env, AWS_TOKEN_VARIABLE));
    encode(ready, request, endpoint);
    if (credentials)
        ready->scope = g_strdup_printf("aws:amz:%s:%s",
                                       region_for(settings, request->service, request->region),
                                       AWS_SERVICE_NAMES[request->service]);
    ready->call = (HttpCall){"POST",
                             ready->url,
                             ready->headers,
                             ready->body,
                             settings->connection.ca_file,
                             MAX_CLOUD_REPLY_BYTES,
                             settings->connection.timeout,
                             .proxy = settings->connection.proxy,
                             .sigv4_scope = ready->scope,
                             .access_key = json_text(env, AWS_KEY_ID_VARIABLE),
                             .secret_key = json_text(env, AWS_SECRET_VARIABLE)};
    return ready;
}

/* AWS throttles and refuses mostly with a 400, so the code says more than the status. */
static ErrorKind kind_of(long status, const char *code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ERRORS); i++)
        if (g_str_equal(code, ERRORS[i].code))
            return ERRORS[i].kind;
    if (status == 429)
        return ERR_THROTTLED;
    /* A 2xx status reaches this function only if the body is malformed. */
    return status >= 500 || status == 408 || status < 300 ? ERR_UNAVAILABLE : ERR_INVALID;
}

/* A code can come as "namespace#Code:documentation". */
static char *bare_code(const char *text)
{
    const char *start = strchr(text, '#') ? strchr(text, '#') + 1 : text;
    const char *end = strchr(text, ':');
    start = end && end < start ? text : start;
    return g_strndup(start, strcspn(start, ":"));
}

static void fail_with_answer(const CloudRequest *request, const HttpReply *reply,
                             const json_t *body, const Credentials *credentials, GError **error)
{
    const json_t *in_xml = json_field(json_field(body, "ErrorResponse"), "Error");
    const json_t *problem = in_xml ? in_xml : body;
    g_autofree char *code = bare_code(json_text_or(
        problem, "Code", json_text_or(problem, "__type", text_or(reply->error_type, ""))));
    const char *message = json_text_or(problem, "Message", json_text(problem, "message"));
    g_autofree char *text =
        protocol_describe_answer(reply, TITLES[request->service], code, message, credentials);
    ErrorKind kind = kind_of(reply->status, code);
    const char *service = AWS_SERVICE_NAMES[request->service];
    if (kind == ERR_DENIED && request->service != AWS_STS)
        error_set(error, kind, "%s. %s needs the permission %s:%s", text,
                  json_text_or(credentials ? credentials->env : NULL, AWS_SIGNER_ARN, "The caller"),
                  service, request->method);
    else if (kind == ERR_INVALID && !*code)
        error_set(error, kind, "%s; check AWS_ENDPOINT_URL, and aws.endpoints.%s in config.yaml",
                  text, service);
    else
        error_set(error, kind, "%s", text);
}

static json_t *result_of(const CloudRequest *request, json_t *body)
{
    if (request->service != AWS_STS)
        return body;
    g_autofree char *response = g_strconcat(request->method, "Response", NULL);
    g_autofree char *result = g_strconcat(request->method, "Result", NULL);
    return json_field(json_field(body, response), result);
}

static json_t *read_reply(const void *settings, const CloudRequest *request, const HttpReply *reply,
                          const Credentials *credentials, GError **error)
{
    if (reply->failure) {
        g_autofree char *endpoint = aws_endpoint(settings, request->service, request->region);
        protocol_fail_unanswered(reply, TITLES[request->service], endpoint, "aws", error);
        return NULL;
    }
    gsize size = 0;
    const char *data = g_bytes_get_data(reply->body, &size);
    g_autoptr(json_t) body =
        request->service == AWS_STS ? aws_xml_parse(data, size) : json_loadb(data, size, 0, NULL);
    json_t *result = result_of(request, body);
    if (reply->status / 100 == 2 && json_is_object(result))
        return json_incref(result);
    fail_with_answer(request, reply, body, credentials, error);
    return NULL;
}

bool aws_error_is(const GError *error, const char *code)
{
    g_autofree char *pattern = g_strdup_printf("^\\w+ answered \\d+ %s: ", code);
    return error && g_regex_match_simple(pattern, error->message, G_REGEX_RAW, 0);
}

/* Without MaxResults, a page is as large as AWS allows. */
static void turn_page(CloudRequest *request, const char *marker)
{
    /* Calls that were copied from the request share its body. */
    g_autoptr(json_t) earlier = request->body;
    request->body = earlier ? json_copy(earlier) : json_object();
    json_put_text(request->body, "NextToken", marker);
}

/* A page may be empty and still have a next one. A page with no list is an error, since an account
   that seemed to have no tags could leave a set's scope. */
static const char *next_marker(const CloudRequest *request G_GNUC_UNUSED, const json_t *page,
                               const char *key)
{
    if (!json_is_array(json_field(page, key)))
        return NULL;
    return json_field(page, "NextToken") ? json_text(page, "NextToken") : "";
}

const CloudProtocol AWS_PROTOCOL = {sign, read_reply, turn_page, next_marker,
                                    .limits_each_action = true};
