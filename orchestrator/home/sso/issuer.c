#include "home/sso/issuer.h"

#include "support/bounds.h"
#include "support/clock.h"
#include "support/error.h"
#include "support/http_client.h"
#include "support/list.h"
#include "support/lock.h"
#include "support/rate_limiter.h"

#include <string.h>

enum {
    KEPT_SECONDS = 600,
    FETCH_BURST = 5,
    FETCH_REFILL_SECONDS = 10,
};

struct Issuer {
    char *url;
    char *ca_file;
    RateLimiter *fetches; /* anyone can ask for one, by sending a token */
    GMutex lock;          /* guards the next three; never held during a fetch */
    json_t *document;
    json_t *keys;
    gint64 deadline;
    GMutex fetching;
    char *trouble; /* why the last fetch failed; guarded by `fetching` */
};

Issuer *issuer_new(const char *url, const char *ca_file)
{
    Issuer *issuer = g_new(Issuer, 1);
    *issuer = (Issuer){g_strdup(url), g_strdup(ca_file),
                       .fetches = rate_limiter_new(1.0 / FETCH_REFILL_SECONDS, FETCH_BURST)};
    g_mutex_init(&issuer->lock);
    g_mutex_init(&issuer->fetching);
    return issuer;
}

void issuer_free(Issuer *issuer)
{
    g_free(issuer->url);
    g_free(issuer->ca_file);
    rate_limiter_free(issuer->fetches);
    g_mutex_clear(&issuer->lock);
    g_mutex_clear(&issuer->fetching);
    json_decref(issuer->document);
    json_decref(issuer->keys);
    g_free(issuer->trouble);
    g_free(issuer);
}

const char *issuer_url(const Issuer *issuer)
{
    return issuer->url;
}

const char *issuer_ca_file(const Issuer *issuer)
{
    return issuer->ca_file;
}

static json_t *exchange(const Issuer *issuer, const char *url, const json_t *form,
                        const char *authorization, GError **error)
{
    g_autofree char *body = form ? http_encode_query(form) : NULL;
    g_autoptr(json_t) headers =
        json_pack("{ss ss* ss*}", "Accept", "application/json", "Authorization", authorization,
                  "Content-Type", form ? "application/x-www-form-urlencoded" : NULL);
    HttpCall call = {form ? "POST" : "GET",
                     url,
                     headers,
                     body,
                     issuer->ca_file,
                     MAX_ISSUER_REPLY_BYTES,
                     MAX_ISSUER_SECONDS,
                     .at_most_once = form != NULL};
    g_autoptr(GError) problem = NULL;
    g_autoptr(HttpReply) reply = http_call(&call, &problem);
    if (!reply)
        return fail_null(error, ERR_UNAVAILABLE, "cannot reach the issuer %s: %s", issuer->url,
                         problem->message);
    gsize size = 0;
    const char *data = g_bytes_get_data(reply->body, &size);
    g_autofree char *text = g_strndup(size ? data : "", size);
    g_autoptr(json_t) answer = json_decode(text, 0, "the answer", &problem);
    bool is_refusal = form && reply->status / 100 == 4 && json_text(answer, "error");
    return json_is_object(answer) && (reply->status == 200 || is_refusal)
               ? g_steal_pointer(&answer)
               : fail_null(error, ERR_UNAVAILABLE,
                           "the issuer %s answered %ld, and not as OpenID Connect does",
                           issuer->url, reply->status);
}

/* Plain HTTP is only for an issuer that is itself on loopback. */
static char *endpoint_in(const Issuer *issuer, const json_t *document, const char *name,
                         GError **error)
{
    const char *text = json_text(document, name);
    g_autoptr(HttpUrl) url = text ? http_url_parse(text) : NULL;
    g_autoptr(HttpUrl) own = http_url_parse(issuer->url);
    return url && (g_str_equal(url->scheme, "https") ||
                   (http_url_is_loopback(url) && http_url_is_loopback(own)))
               ? g_strdup(text)
               : fail_null(error, ERR_UNAVAILABLE,
                           "the issuer %s lists no %s with https; turn that on at the provider",
                           issuer->url, name);
}

static bool download(Issuer *issuer, GError **error)
{
    g_autofree char *url = g_strconcat(issuer->url, g_str_has_suffix(issuer->url, "/") ? "" : "/",
                                       ".well-known/openid-configuration", NULL);
    g_autoptr(json_t) document = exchange(issuer, url, NULL, NULL, error);
    if (!document)
        return false;
    if (g_strcmp0(json_text(document, "issuer"), issuer->url) != 0)
        return fail(error, ERR_UNAVAILABLE,
                    "the issuer %s calls itself '%.200s'; config.yaml must have exactly that",
                    issuer->url, json_text_or(document, "issuer", ""));
    g_autofree char *keys_url = endpoint_in(issuer, document, "jwks_uri", error);
    g_autoptr(json_t) set = keys_url ? exchange(issuer, keys_url, NULL, NULL, error) : NULL;
    if (!set)
        return false;
    json_t *keys = json_field(set, "keys");
    if (!json_is_array(keys) || json_array_size(keys) > MAX_ISSUER_KEYS)
        return fail(error, ERR_UNAVAILABLE, "the issuer %s has no list of up to %d keys",
                    issuer->url, MAX_ISSUER_KEYS);
    LOCK_BLOCK(&issuer->lock);
    json_decref(issuer->document);
    json_decref(issuer->keys);
    issuer->document = g_steal_pointer(&document);
    issuer->keys = json_incref(keys);
    issuer->deadline = deadline_in(KEPT_SECONDS);
    return true;
}

static gint64 deadline_of(Issuer *issuer)
{
    LOCK_BLOCK(&issuer->lock);
    return issuer->deadline;
}

/* Fetches unless another thread has since `seen` was the deadline. Past the limit on fetches it
   gives the last one's outcome. */
static bool refresh(Issuer *issuer, gint64 seen, GError **error)
{
    LOCK_BLOCK(&issuer->fetching);
    if (deadline_of(issuer) != seen)
        return true;
    if (rate_limiter_take(issuer->fetches, "", g_get_monotonic_time()) == 0) {
        g_autoptr(GError) problem = NULL;
        download(issuer, &problem);
        string_replace(&issuer->trouble, problem ? problem->message : NULL);
    }
    return !issuer->trouble || fail(error, ERR_UNAVAILABLE, "%s", issuer->trouble);
}

/* Returns a copy of *field, after a fetch if it is too old. */
static json_t *recent(Issuer *issuer, json_t *const *field, GError **error)
{
    gint64 deadline = deadline_of(issuer);
    if (deadline <= g_get_monotonic_time() && !refresh(issuer, deadline, error))
        return NULL;
    LOCK_BLOCK(&issuer->lock);
    return json_deep_copy(*field);
}

json_t *issuer_document(Issuer *issuer, GError **error)
{
    return recent(issuer, &issuer->document, error);
}

char *issuer_endpoint(Issuer *issuer, const char *name, GError **error)
{
    g_autoptr(json_t) document = issuer_document(issuer, error);
    return document ? endpoint_in(issuer, document, name, error) : NULL;
}

json_t *issuer_call(Issuer *issuer, const char *endpoint, const json_t *form,
                    const char *authorization, GError **error)
{
    g_autofree char *url = issuer_endpoint(issuer, endpoint, error);
    return url ? exchange(issuer, url, form, authorization, error) : NULL;
}

bool issuer_verify(Issuer *issuer, const IdToken *token, GError **error)
{
    gint64 deadline = deadline_of(issuer);
    g_autoptr(json_t) keys = recent(issuer, &issuer->keys, error);
    if (!keys)
        return false;
    if (!id_token_is_signed_by(token, keys)) {
        g_autoptr(json_t) newer =
            refresh(issuer, deadline, error) ? recent(issuer, &issuer->keys, error) : NULL;
        if (!newer)
            return false;
        if (!id_token_is_signed_by(token, newer))
            return fail(error, ERR_UNAUTHENTICATED,
                        "the ID token is not signed with any key of the issuer %s", issuer->url);
    }
    return id_token_check(token, issuer->url, now_ms(), error);
}
