#include "model/provenance.h"

#include "support/text.h"

#include <string.h>

#define HOST "(?:[\\w.-]+|\\[[0-9A-Fa-f:.]+\\])"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* A password may hold '/', '?' or '#'. Its '@' then comes too late, and nothing matches. */
char *provenance_clean_address(const char *address)
{
    const char *mark = strstr(address, "://");
    g_autofree char *scheme = g_strndup(address, mark ? (gsize)(mark - address) + 3 : 0);
    if (mark && !matches("^(?i)(https?|ssh|git|git\\+ssh|ssh\\+git|ftps?)://$", scheme))
        return NULL;
    const char *rest = address + strlen(scheme);
    const char *at = strrchr(rest, '@');
    if (at && (size_t)(at - rest) > strcspn(rest, "/?#"))
        return NULL;
    rest = at ? at + 1 : rest;
    g_autofree char *place = g_strndup(rest, strcspn(rest, "?#;"));
    if (!matches(mark ? "^" HOST "(:[0-9]{1,5})?(/.*)?$" : "^" HOST ":[^:].*$", place))
        return NULL;
    size_t length = strlen(place);
    while (place[length - 1] == '/')
        place[--length] = '\0';
    if (strpbrk(place, ":/") && g_str_has_suffix(place, ".git"))
        place[length - strlen(".git")] = '\0';
    return g_strconcat(scheme, place, NULL);
}

static bool is_one_plain_line(const char *text)
{
    g_autofree char *printable = g_utf8_validate(text, -1, NULL) ? text_printable(text) : NULL;
    return *text && g_strcmp0(printable, text) == 0 && !strpbrk(text, "\n\t");
}

bool provenance_put(json_t *provenance, const char *key, const char *text, GError **error)
{
    if (strlen(text) > MAX_PROVENANCE_TEXT_BYTES || !is_one_plain_line(text))
        return fail(error, ERR_INVALID, "%s must be one line of 1 to %d bytes of printable text",
                    key, MAX_PROVENANCE_TEXT_BYTES);
    g_autofree char *kept = NULL;
    if (g_str_equal(key, "commit")) {
        if (!matches("^[0-9A-Fa-f]{7,64}$", text))
            return fail(error, ERR_INVALID, "commit must be 7 to 64 hexadecimal digits");
        kept = g_ascii_strdown(text, -1);
    } else if (g_str_equal(key, "pull_request")) {
        if (!matches("^https?://" HOST "(:[0-9]{1,5})?(/[\\w.~%/?#&=+:,!-]*)?$", text))
            return fail(error, ERR_INVALID,
                        "pull_request must be an http or https link, with no user or password, "
                        "and with any unusual character percent-encoded");
        kept = g_strdup(text);
    } else {
        kept = strpbrk(text, "@?") ? provenance_clean_address(text) : g_strdup(text);
        if (!kept)
            return fail(error, ERR_INVALID,
                        "repository may hold a credential; give it with no '@' or '?'");
    }
    json_put_text(provenance, key, kept);
    return true;
}

json_t *provenance_with_link(json_t *provenance, const char *pull_request)
{
    if (!pull_request || json_field(provenance, "pull_request"))
        return json_incref(provenance);
    json_t *linked = provenance ? json_copy(provenance) : json_object();
    provenance_put(linked, "pull_request", pull_request, NULL);
    return linked;
}

char *provenance_to_header(const json_t *provenance)
{
    g_autofree char *text = json_encode(provenance, JSON_COMPACT);
    return g_uri_escape_string(text, NULL, FALSE);
}

static bool read_member(json_t *provenance, const char *key, json_t *value, GError **error)
{
    static const char *const texts[] = {"repository", "commit", "pull_request", NULL};
    if (g_str_equal(key, "dirty"))
        return json_is_boolean(value) ? json_object_set(provenance, key, value) == 0
                                      : fail(error, ERR_INVALID, "dirty must be true or false");
    if (!g_strv_contains(texts, key))
        return fail(error, ERR_INVALID, "it takes only repository, commit, dirty and pull_request");
    return json_is_text(value) ? provenance_put(provenance, key, json_string_value(value), error)
                               : fail(error, ERR_INVALID, "%s must be a string", key);
}

json_t *provenance_from_header(const char *header, GError **error)
{
    if (!header || !*header)
        return NULL;
    if (strlen(header) > MAX_PROVENANCE_HEADER_BYTES)
        return fail_null(error, ERR_INVALID,
                         PROVENANCE_HEADER " is longer than the limit of %d bytes",
                         MAX_PROVENANCE_HEADER_BYTES);
    g_autofree char *text = g_uri_unescape_string(header, NULL);
    g_autoptr(json_t) given =
        text ? json_decode(text, JSON_REJECT_DUPLICATES, PROVENANCE_HEADER, NULL) : NULL;
    if (!json_is_object(given))
        return fail_null(error, ERR_INVALID,
                         PROVENANCE_HEADER " must be a percent-encoded JSON object");
    g_autoptr(json_t) provenance = json_object();
    JSON_EACH_FIELD (key, value, given)
        if (!json_is_null(value) && !read_member(provenance, key, value, error)) {
            g_prefix_error(error, PROVENANCE_HEADER ": ");
            return NULL;
        }
    return json_object_size(provenance) ? g_steal_pointer(&provenance) : NULL;
}
