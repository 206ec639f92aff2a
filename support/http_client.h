/* One HTTP exchange. TLS is verified, and redirects are the caller's to follow. */
#pragma once

#include "support/json.h"

typedef struct {
    const char *method;
    const char *url;
    const json_t *headers; /* {name: value}; `headers`, `body` and `ca_file` may be NULL */
    const char *body;
    const char *ca_file;
    size_t max_bytes;
    int timeout_seconds;
    const char *proxy;            /* NULL for the environment's proxy, and "" for none */
    const char *certificate_file; /* the TLS client certificate, whose key is in `key_file` */
    const char *key_file;
    bool at_most_once; /* stops libcurl from resending, as it does if a reused connection breaks */
    /* With a scope, "aws:amz:REGION:SERVICE", libcurl signs the call with AWS's Signature
       Version 4. The URL may then have no query, which libcurl before 8.3 signs unsorted. */
    const char *sigv4_scope;
    const char *access_key;
    const char *secret_key;
    const char *socket_path; /* a Unix socket to connect to, in place of the URL's host */
    const int *cancel_fd;    /* optional; the call fails within a second of its being readable */
} HttpCall;

typedef struct {
    long status;
    GBytes *body;
    char *redirect; /* the absolute URL that a redirect points to, or NULL */
    char *request_id;
    char *error_type; /* the header that names an error of AWS's, or NULL */

    /* The fields below matter only to the event loop's callers. */
    GError *failure; /* set if there is no usable answer */
    bool sent;       /* the server may have got the request despite the failure */
    bool lasting;    /* the failure is permanent, so a retry would not help */
} HttpReply;

/* Fails with ERR_BODY_TOO_BIG past max_bytes. Errors never hold the URL, which may be a secret. */
HttpReply *http_call(const HttpCall *call, GError **error);
void http_reply_free(HttpReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpReply, http_reply_free)

/* A URL as libcurl parses it, so that the URL that is checked is the URL that is fetched. */
typedef struct {
    char *scheme;
    char *host;
    char *port; /* the scheme's default port if the URL has none */
    char *path;
} HttpUrl;

/* Returns NULL unless `url` is an http or https URL with no user name. */
HttpUrl *http_url_parse(const char *url);
void http_url_free(HttpUrl *url);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpUrl, http_url_free)
bool http_url_is_loopback(const HttpUrl *url);

/* {name: text} as a URL's query, without the '?'. */
char *http_encode_query(const json_t *query);
