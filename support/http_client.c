#include "support/http_client.h"

#include <curl/curl.h>

enum {
    CONNECT_TIMEOUT_SECONDS = 10
};

typedef struct {
    GByteArray *data;
    size_t limit;
} Sink;

static size_t take_bytes(const char *data, size_t size, size_t count, void *user)
{
    Sink *sink = user;
    if (sink->data->len + size * count > sink->limit)
        return 0;
    g_byte_array_append(sink->data, (const guint8 *)data, (guint)(size * count));
    return size * count;
}

static struct curl_slist *header_list(const json_t *headers)
{
    struct curl_slist *list = curl_slist_append(NULL, "Expect:");
    JSON_EACH_FIELD (name, value, headers) {
        g_autofree char *line = g_strconcat(name, ": ", json_string_value(value), NULL);
        list = curl_slist_append(list, line);
    }
    return list;
}

HttpReply *http_call(const HttpCall *call, GError **error)
{
    Sink sink = {g_byte_array_new(), call->max_bytes};
    struct curl_slist *headers = header_list(call->headers);
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, call->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)call->timeout_seconds);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &sink);
    if (call->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, call->body);
    if (call->ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, call->ca_file);
    CURLcode code = curl_easy_perform(curl);

    g_autoptr(HttpReply) reply = g_new0(HttpReply, 1);
    const char *redirect = NULL;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
    reply->redirect = g_strdup(redirect);
    reply->body = g_byte_array_free_to_bytes(sink.data);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    if (code == CURLE_WRITE_ERROR)
        return fail_null(error, ERR_BODY_TOO_BIG, "it is larger than the limit of %zu bytes",
                         call->max_bytes);
    if (code != CURLE_OK)
        return fail_null(error, ERR_INVALID, "%s", curl_easy_strerror(code));
    return g_steal_pointer(&reply);
}

void http_reply_free(HttpReply *reply)
{
    g_bytes_unref(reply->body);
    g_free(reply->redirect);
    g_free(reply);
}

static char *url_part(CURLU *parsed, CURLUPart part)
{
    char *text = NULL;
    curl_url_get(parsed, part, &text, CURLU_DEFAULT_PORT);
    char *copy = g_strdup(text);
    curl_free(text);
    return copy;
}

HttpUrl *http_url_parse(const char *url)
{
    CURLU *parsed = curl_url();
    bool valid = curl_url_set(parsed, CURLUPART_URL, url, CURLU_DISALLOW_USER) == CURLUE_OK;
    g_autoptr(HttpUrl) parts = g_new(HttpUrl, 1);
    *parts = (HttpUrl){url_part(parsed, CURLUPART_SCHEME), url_part(parsed, CURLUPART_HOST),
                       url_part(parsed, CURLUPART_PORT), url_part(parsed, CURLUPART_PATH)};
    curl_url_cleanup(parsed);
    valid = valid && parts->host &&
            (g_str_equal(parts->scheme, "http") || g_str_equal(parts->scheme, "https"));
    return valid ? g_steal_pointer(&parts) : NULL;
}

void http_url_free(HttpUrl *url)
{
    g_free(url->scheme);
    g_free(url->host);
    g_free(url->port);
    g_free(url->path);
    g_free(url);
}
