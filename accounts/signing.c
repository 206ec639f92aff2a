#include "accounts/signing.h"

#include "support/list.h"
#include "support/vault.h"

#include <string.h>

#define ALGORITHM "SDK-HMAC-SHA256"
#define PAYLOAD_HEADER "x-sdk-content-sha256"

enum {
    MAX_SKEW_SECONDS = 15 * 60
};

Authorization *authorization_parse(const char *header, GError **error)
{
    g_autoptr(GRegex) form = g_regex_new(
        "^" ALGORITHM
        " +Access=([\\w-]{1,128}), *SignedHeaders=([\\w.;-]{1,2048}), *Signature=([0-9a-f]{64})$",
        G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, header, 0, &match))
        return fail_null(error, ERR_UNAUTHENTICATED,
                         "the Authorization header must be '" ALGORITHM
                         " Access=..., SignedHeaders=..., Signature=...'");
    Authorization *authorization = g_new(Authorization, 1);
    *authorization = (Authorization){g_match_info_fetch(match, 1), g_match_info_fetch(match, 2),
                                     g_match_info_fetch(match, 3)};
    return authorization;
}

void authorization_free(Authorization *authorization)
{
    g_free(authorization->access_key);
    g_free(authorization->signed_headers);
    g_free(authorization->signature);
    g_free(authorization);
}

json_t *query_parse(const char *query)
{
    g_autoptr(json_t) pairs = json_array();
    g_auto(GStrv) terms = g_strsplit(query, "&", -1);
    for (char **term = terms; *term; term++) {
        if (!**term)
            continue;
        g_auto(GStrv) halves = g_strsplit(g_strdelimit(*term, "+", ' '), "=", 2);
        g_autofree char *name = g_uri_unescape_string(halves[0], NULL);
        g_autofree char *value = g_uri_unescape_string(halves[1] ? halves[1] : "", NULL);
        if (json_array_append_new(pairs, json_pack("[ss]", name, value)) != 0)
            return NULL;
    }
    return g_steal_pointer(&pairs);
}

static const char *half(const json_t *pair, size_t index)
{
    return json_string_value(json_array_get(pair, index));
}

static int compare_pairs(gconstpointer left, gconstpointer right)
{
    const json_t *a = *(json_t *const *)left;
    const json_t *b = *(json_t *const *)right;
    int order = strcmp(half(a, 0), half(b, 0));
    return order ? order : strcmp(half(a, 1), half(b, 1));
}

static void append_query(GString *out, const char *query)
{
    g_autoptr(json_t) pairs = query_parse(query);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    JSON_EACH (pair, pairs)
        g_ptr_array_add(sorted, pair);
    g_ptr_array_sort(sorted, compare_pairs);
    FOR_EACH (const json_t, pair, sorted) {
        g_string_append(out, pair_index ? "&" : "");
        g_string_append_uri_escaped(out, half(pair, 0), NULL, FALSE);
        g_string_append_c(out, '=');
        g_string_append_uri_escaped(out, half(pair, 1), NULL, FALSE);
    }
}

static GPtrArray *header_names(const char *signed_headers)
{
    g_auto(GStrv) parts = g_strsplit(signed_headers, ";", -1);
    GPtrArray *names = strings_new();
    for (char **part = parts; *part; part++)
        g_ptr_array_add(names, g_ascii_strdown(*part, -1));
    strings_sort(names);
    return names;
}

static char *body_hash(const WireRequest *request)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)request->body,
                                       request->body_size);
}

/* `path` is already decoded. */
static char *signature_of(const WireRequest *request, const char *path, const GPtrArray *names,
                          const char *secret_key)
{
    g_autoptr(GString) canonical = g_string_new(request->method);
    g_string_append_c(canonical, '\n');
    g_string_append_uri_escaped(canonical, path, "/", FALSE);
    g_string_append(canonical, g_str_has_suffix(path, "/") ? "\n" : "/\n");
    append_query(canonical, request->query);
    g_string_append_c(canonical, '\n');
    FOR_EACH (const char, name, names) {
        g_autofree char *value = g_strdup(json_text_or(request->headers, name, ""));
        g_string_append_printf(canonical, "%s:%s\n", name, g_strstrip(value));
    }
    g_autofree char *list = strings_join(names, ";");
    g_autofree char *payload = body_hash(request);
    g_string_append_printf(canonical, "\n%s\n%s", list,
                           json_text_or(request->headers, PAYLOAD_HEADER, payload));
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, canonical->str, -1);
    g_autofree char *to_sign = g_strconcat(
        ALGORITHM "\n", json_text_or(request->headers, SIGNING_DATE_HEADER, ""), "\n", hash, NULL);
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)secret_key,
                                     strlen(secret_key), to_sign, -1);
}

char *signing_sign(const WireRequest *request, const char *access_key, const char *secret_key)
{
    g_autoptr(GPtrArray) names = strings_new();
    JSON_EACH_FIELD (name, value, request->headers)
        strings_add(names, name);
    strings_sort(names);
    g_autofree char *list = strings_join(names, ";");
    g_autofree char *path = g_uri_unescape_string(request->path, NULL);
    g_autofree char *signature =
        signature_of(request, path ? path : request->path, names, secret_key);
    return g_strdup_printf(ALGORITHM " Access=%s, SignedHeaders=%s, Signature=%s", access_key, list,
                           signature);
}

bool signing_check_form(const WireRequest *request, const Authorization *authorization, gint64 now,
                        GError **error)
{
    g_autoptr(GPtrArray) names = header_names(authorization->signed_headers);
    FOR_EACH (const char, name, names)
        if (!json_text(request->headers, name))
            return fail(error, ERR_UNAUTHENTICATED, "the signed header '%s' is missing", name);
    g_autoptr(GDateTime) date =
        strings_contain(names, SIGNING_DATE_HEADER)
            ? g_date_time_new_from_iso8601(json_text(request->headers, SIGNING_DATE_HEADER), NULL)
            : NULL;
    if (!date)
        return fail(error, ERR_UNAUTHENTICATED,
                    "X-Sdk-Date must be signed, and look like 20260102T030405Z");
    if (ABS(g_date_time_to_unix(date) - now) > MAX_SKEW_SECONDS)
        return fail(error, ERR_UNAUTHENTICATED,
                    "X-Sdk-Date is more than 15 minutes from the server's clock");
    g_autofree char *payload = body_hash(request);
    const char *declared = json_text_or(request->headers, PAYLOAD_HEADER, payload);
    return g_str_equal(declared, "UNSIGNED-PAYLOAD") ||
           g_ascii_strcasecmp(declared, payload) == 0 ||
           fail(error, ERR_UNAUTHENTICATED, "X-Sdk-Content-Sha256 is not the hash of the body");
}

bool signing_matches(const WireRequest *request, const Authorization *authorization,
                     const char *secret_key)
{
    g_autoptr(GPtrArray) names = header_names(authorization->signed_headers);
    g_autofree char *path = g_uri_unescape_string(request->path, NULL);
    g_autofree char *usual = signature_of(request, path ? path : request->path, names, secret_key);
    /* The Node SDK signs a path parameter's own escapes without decoding them. */
    g_autofree char *undecoded = signature_of(request, request->path, names, secret_key);
    return secrets_equal(usual, authorization->signature) ||
           secrets_equal(undecoded, authorization->signature);
}
