#include "server/gateway.h"

#include "api/dispatch.h"
#include "api/pages.h"
#include "model/policy.h"
#include "server/authentication.h"
#include "service/views/answers.h"
#include "support/bounds.h"

#include <string.h>

static bool read_query(const char *text, json_t *request, GError **error)
{
    g_autoptr(json_t) pairs = query_parse(text);
    json_t *query = json_object();
    json_object_set_new(request, "query", query);
    JSON_EACH (pair, pairs) {
        const char *name = json_string_value(json_array_get(pair, 0));
        json_t *value = json_array_get(pair, 1);
        /* Clients send "marker=" for the first page. */
        if (json_string_length(value) == 0 && g_str_equal(name, "marker"))
            continue;
        json_t *earlier = json_field(query, name);
        if (json_array_append(earlier, value) != 0)
            json_object_set_new(query, name,
                                earlier ? json_pack("[OO]", earlier, value) : json_incref(value));
    }
    return pairs || fail(error, ERR_INVALID, "the query is not percent-encoded UTF-8 text");
}

static bool read_body(const WireRequest *wire, json_t *request, GError **error)
{
    if (wire->body_size == 0)
        return true;
    if (strlen(wire->body) != wire->body_size)
        return fail(error, ERR_BAD_JSON, "the body holds a NUL byte");
    json_t *body =
        json_decode(wire->body, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, "the body", error);
    if (!body)
        return fail_as(error,
                       strstr((*error)->message, "duplicate") ? ERR_DUPLICATE_FIELD : ERR_BAD_JSON);
    json_object_set_new(request, "body", body);
    return true;
}

static char *base_url_of(const ServerSettings *settings, const WireRequest *wire)
{
    const char *host = json_text_or(wire->headers, "host", "");
    if (settings->public_url)
        return g_strndup(settings->public_url, strlen(settings->public_url) -
                                                   g_str_has_suffix(settings->public_url, "/"));
    /* Without a usable Host, a relative link still works. */
    if (!g_regex_match_simple("^[][A-Za-z0-9.:_-]{1,300}$", host, G_REGEX_DOLLAR_ENDONLY, 0))
        return g_strdup("");
    return g_strconcat(settings->tls_key ? "https://" : "http://", host, NULL);
}

static json_t *refusal_for(int seconds, const GError *error)
{
    json_t *answer = api_refusal(error);
    json_object_set_new(json_field(answer, "body"), ANSWER_HEADERS,
                        json_pack("{so}", "Retry-After", json_sprintf("%d", seconds)));
    return answer;
}

static json_t *throttled(int seconds, const ServerSettings *settings)
{
    g_autoptr(GError) error = NULL;
    error_set(&error, ERR_THROTTLED, "more than the limit of %d requests a second; slow down",
              settings->rate_limit);
    return refusal_for(seconds, error);
}

json_t *gateway_refuse_connection(void)
{
    g_autoptr(GError) error = NULL;
    error_set(&error, ERR_THROTTLED,
              "too many requests at once; send fewer, or raise server.max_connections, of which "
              "one address may hold a quarter");
    return refusal_for(1, error);
}

/* Refuses writes from another site's page, which cannot send a token but could guess passwords
   through its visitors' browsers. Over plain HTTP a browser sends only the page's Origin. */
static bool check_same_site(const WireRequest *wire, GError **error)
{
    const char *site = json_text(wire->headers, "sec-fetch-site");
    const char *origin = json_text(wire->headers, "origin");
    g_autofree char *own = g_strconcat("://", json_text_or(wire->headers, "host", ""), NULL);
    bool is_own = site ? g_str_equal(site, "same-origin") || g_str_equal(site, "none")
                       : !origin || g_str_has_suffix(origin, own);
    return is_own || !api_method_writes(wire->method) ||
           fail(error, ERR_DENIED, "a page of another site may not write to this server");
}

static json_t *dispatch(const Gateway *gateway, const WireRequest *wire, Origin origin)
{
    g_autoptr(json_t) request = json_pack("{sO}", "headers", wire->headers);
    json_put_text(request, "method", wire->method);
    json_put_text(request, "path", wire->path);
    g_autoptr(GError) unreadable = NULL;
    if (check_same_site(wire, &unreadable) && read_query(wire->query, request, &unreadable) &&
        !origin.unreadable &&
        (origin.principal || wire->body_size <= MAX_ANONYMOUS_BODY_BYTES ||
         authentication_is_worker(gateway->home, wire->headers)))
        read_body(wire, request, &unreadable);
    g_autofree char *base_url = base_url_of(&gateway->home->config->server, wire);
    origin.unreadable = origin.unreadable ? origin.unreadable : unreadable;
    origin.base_url = base_url;
    return api_dispatch(gateway->home, request, &origin);
}

json_t *gateway_answer(const Gateway *gateway, const WireRequest *wire, const char *address,
                       const GError *oversize)
{
    /* The dashboard is many small files, and must load under any rate limit. */
    json_t *page = pages_answer(wire);
    if (page)
        return page;
    g_autoptr(GError) unproved = NULL;
    g_autoptr(Principal) named = NULL;
    bool proved = authenticate(gateway->home, wire, &named, &unproved) && !oversize;
    g_autofree char *label = proved ? principal_label(named) : NULL;
    /* Unauthenticated callers share their address's rate limit, so they cannot use up a key's limit
       or that of health checks. */
    g_autofree char *bucket =
        proved ? g_strconcat(named->account_id, "/", label, NULL)
               : g_strconcat(address, g_str_equal(wire->path, "/healthz") ? " health" : "", NULL);
    int wait = rate_limiter_take(gateway->limiter, bucket, g_get_monotonic_time());
    Origin origin = {.principal = proved ? named : NULL,
                     .unproved = oversize ? oversize : unproved,
                     .named = named,
                     .unreadable = oversize,
                     .source = address,
                     .cancel_fd = gateway->closing_fd};
    json_t *answer =
        wait ? throttled(wait, &gateway->home->config->server) : dispatch(gateway, wire, origin);
    json_put_text(answer, "principal", label);
    return answer;
}
