#include "support/http_transfer.h"

#include "support/process.h"

enum {
    CONNECT_TIMEOUT_SECONDS = 10
};

typedef struct {
    GByteArray *data;
    size_t limit;
    struct curl_slist *headers;
    void *owner;
} Progress;

static size_t take_bytes(const char *data, size_t size, size_t count, void *user)
{
    Progress *progress = user;
    if (progress->data->len + size * count > progress->limit)
        return 0;
    g_byte_array_append(progress->data, (const guint8 *)data, (guint)(size * count));
    return size * count;
}

static struct curl_slist *header_list(const HttpCall *call)
{
    /* libcurl 7.88 would sign the header that this line removes, and AWS would then miss it. */
    struct curl_slist *list = call->sigv4_scope ? NULL : curl_slist_append(NULL, "Expect:");
    JSON_EACH_FIELD (name, value, call->headers) {
        g_autofree char *line = g_strconcat(name, ": ", json_string_value(value), NULL);
        list = curl_slist_append(list, line);
    }
    return list;
}

static int check_cancelled(void *cancel_fd, curl_off_t to_receive G_GNUC_UNUSED,
                           curl_off_t received G_GNUC_UNUSED, curl_off_t to_send G_GNUC_UNUSED,
                           curl_off_t sent G_GNUC_UNUSED)
{
    return process_cancelled(*(const int *)cancel_fd);
}

CURL *http_transfer_new(const HttpCall *call, void *owner)
{
    Progress *progress = g_new(Progress, 1);
    *progress = (Progress){g_byte_array_new(), call->max_bytes, header_list(call), owner};
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_PRIVATE, progress);
    curl_easy_setopt(curl, CURLOPT_URL, call->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, progress->headers);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)call->timeout_seconds);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, progress);
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)call->at_most_once);
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, (long)call->at_most_once);
    if (call->body)
        curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, call->body);
    if (call->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, call->ca_file);
        /* Otherwise the system's directory of authorities is trusted too. */
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (call->certificate_file) {
        curl_easy_setopt(curl, CURLOPT_SSLCERT, call->certificate_file);
        curl_easy_setopt(curl, CURLOPT_SSLKEY, call->key_file);
    }
    if (call->proxy)
        curl_easy_setopt(curl, CURLOPT_PROXY, call->proxy);
    if (call->socket_path)
        curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, call->socket_path);
    if (call->cancel_fd) {
        curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_cancelled);
        curl_easy_setopt(curl, CURLOPT_XFERINFODATA, call->cancel_fd);
        curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    }
    if (call->sigv4_scope) {
        curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, call->sigv4_scope);
        curl_easy_setopt(curl, CURLOPT_USERNAME, call->access_key);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, call->secret_key);
    }
    return curl;
}

static Progress *progress_of(CURL *transfer)
{
    char *progress = NULL;
    curl_easy_getinfo(transfer, CURLINFO_PRIVATE, &progress);
    return (Progress *)progress;
}

void *http_transfer_owner(CURL *transfer)
{
    return progress_of(transfer)->owner;
}

static char *header_of(CURL *transfer, const char *name)
{
    struct curl_header *header = NULL;
    bool found = curl_easy_header(transfer, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK;
    return found ? g_strdup(header->value) : NULL;
}

HttpReply *http_transfer_finish(CURL *transfer, CURLcode code)
{
    Progress *progress = progress_of(transfer);
    HttpReply *reply = g_new0(HttpReply, 1);
    const char *redirect = NULL;
    long bytes_sent = 0;
    curl_easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(transfer, CURLINFO_REDIRECT_URL, &redirect);
    curl_easy_getinfo(transfer, CURLINFO_REQUEST_SIZE, &bytes_sent);
    reply->request_id = header_of(transfer, "X-Request-Id");
    if (!reply->request_id)
        reply->request_id = header_of(transfer, "X-Amzn-RequestId");
    reply->error_type = header_of(transfer, "X-Amzn-ErrorType");
    reply->redirect = g_strdup(redirect);
    reply->body = g_byte_array_free_to_bytes(progress->data);
    reply->sent = bytes_sent > 0;
    reply->lasting = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
                     code == CURLE_WRITE_ERROR || code == CURLE_ABORTED_BY_CALLBACK;
    if (code == CURLE_WRITE_ERROR)
        error_set(&reply->failure, ERR_BODY_TOO_BIG, "it is larger than the limit of %zu bytes",
                  progress->limit);
    else if (code != CURLE_OK)
        error_set(&reply->failure, ERR_INVALID, "%s", curl_easy_strerror(code));
    curl_easy_cleanup(transfer);
    curl_slist_free_all(progress->headers);
    g_free(progress);
    return reply;
}
