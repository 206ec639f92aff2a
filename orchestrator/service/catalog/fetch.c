#include "service/catalog/fetch.h"

#include "support/http_client.h"
#include "support/list.h"

enum {
    MAX_REDIRECTS = 5,
    TIMEOUT_SECONDS = 30
};

static bool origin_covers(const char *origin, const HttpUrl *url)
{
    g_autofree char *lower = g_ascii_strdown(origin, -1);
    g_auto(GStrv) parts =
        g_regex_split_simple("^(\\w+)://(\\[.*\\]|[^:/]+):?([^/]*)/?$", lower, 0, 0);
    g_autofree char *host = g_ascii_strdown(url->host, -1);
    const char *usual_port = g_str_equal(url->scheme, "https") ? "443" : "80";
    const char *port = parts[3] && *parts[3] ? parts[3] : usual_port;
    return g_str_equal(parts[1], url->scheme) && g_pattern_match_simple(parts[2], host) &&
           g_pattern_match_simple(port, url->port);
}

bool fetch_is_allowed(const GPtrArray *origins, const char *uri)
{
    g_autoptr(HttpUrl) url = http_url_parse(uri);
    FOR_EACH (const char, origin, origins)
        if (url && origin_covers(origin, url))
            return true;
    return false;
}

static GBytes *follow(const Config *config, const char *uri, size_t max_bytes, GError **error)
{
    gint64 deadline = g_get_monotonic_time() / G_USEC_PER_SEC + TIMEOUT_SECONDS;
    g_autofree char *url = g_strdup(uri);
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        if (!fetch_is_allowed(config->allowed_uris, url))
            return fail_null(error, ERR_INVALID,
                             "%s not at an origin that uris.allow in config.yaml lists",
                             redirects ? "it redirects to a URL that is" : "it is");
        int left = (int)(deadline - g_get_monotonic_time() / G_USEC_PER_SEC);
        HttpCall call = {.method = "GET",
                         .url = url,
                         .ca_file = config->uri_ca_file,
                         .max_bytes = max_bytes,
                         .timeout_seconds = MAX(left, 1)};
        g_autoptr(HttpReply) reply = http_call(&call, error);
        if (!reply)
            return NULL;
        if (reply->status == 200)
            return g_bytes_ref(reply->body);
        if (!reply->redirect)
            return fail_null(error, ERR_INVALID, "its server answered %ld", reply->status);
        string_replace(&url, reply->redirect);
    }
    return fail_null(error, ERR_INVALID, "it redirects more than %d times", MAX_REDIRECTS);
}

GBytes *fetch_uri(const Config *config, const char *uri, FetchRules rules, GError **error)
{
    g_autoptr(GError) problem = NULL;
    GBytes *content = follow(config, uri, rules.max_bytes, &problem);
    return content ? content
                   : fail_null(error,
                               error_kind(problem) == ERR_BODY_TOO_BIG ? rules.if_too_big
                                                                       : rules.otherwise,
                               "cannot fetch %s: %s", rules.field, problem->message);
}
