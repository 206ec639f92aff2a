#include "model/resource_address.h"

#include "support/bounds.h"

#include <string.h>

#define NAME "[\\p{L}_][\\p{L}\\p{M}\\p{N}_-]*+"
#define KEY "\\[(?:[0-9]++|\"(?:[^\"\\\\\\n]|\\\\[^\\n])*+\")\\]"
#define MODULE "module\\." NAME "(?:" KEY ")?"
#define RESOURCE "(?:data\\.)?(?!module\\.|data\\.)" NAME "\\." NAME "(?:" KEY ")?"
#define ADDRESS "(?:" MODULE "\\.)*(?:" RESOURCE "|" MODULE ")"
#define WORD "[A-Za-z0-9_-]++"

static bool check_text(const char *text, GError **error)
{
    return (strlen(text) <= MAX_LABEL_BYTES && g_utf8_validate(text, -1, NULL)) ||
           fail(error, ERR_INVALID, "an address has at most %d bytes, of UTF-8 text",
                MAX_LABEL_BYTES);
}

static bool refuse(const char *text, GError **error)
{
    bool lacks_quotes = g_regex_match_simple("\\[[^\"\\d]", text, 0, 0);
    return fail(
        error, ERR_INVALID,
        "'%s' is not an address such as aws_s3_bucket.logs or module.net.aws_vpc.main[0]%s", text,
        lacks_quotes ? "; a key needs double quotes, so put the address in single ones" : "");
}

static bool is_whole(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0);
}

bool resource_address_check(const char *address, GError **error)
{
    return check_text(address, error) &&
           (is_whole("^" ADDRESS "$", address) || refuse(address, error));
}

char *resource_address_split(const char *text, char **attribute, GError **error)
{
    if (!check_text(text, error))
        return NULL;
    g_autoptr(GRegex) form =
        g_regex_new("^(" ADDRESS ")(?::(.*))?$", G_REGEX_DOLLAR_ENDONLY | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match)) {
        refuse(text, error);
        return NULL;
    }
    g_autofree char *given = g_match_info_fetch(match, 2);
    bool has_attribute = g_match_info_get_match_count(match) > 2;
    if (has_attribute && !is_whole("^" WORD "(?:\\." WORD "|" KEY ")*+$", given))
        return fail_null(error, ERR_INVALID,
                         "'%s' is not an attribute such as tags.Owner or tags[\"a:b\"]", given);
    g_autoptr(GRegex) plain_key = g_regex_new("\\[\"(" WORD ")\"\\]", 0, 0, NULL);
    *attribute = has_attribute ? g_regex_replace(plain_key, given, -1, 0, ".\\1", 0, NULL) : NULL;
    return g_match_info_fetch(match, 1);
}

bool resource_address_covers(const char *outer, const char *name)
{
    /* strchr also matches the terminating NUL, so equal names count. */
    return g_str_has_prefix(name, outer) && strchr(".[", name[strlen(outer)]);
}

char *resource_address_of_block(const char *address)
{
    g_autoptr(GRegex) key = g_regex_new(KEY, 0, 0, NULL);
    return g_regex_replace_literal(key, address, -1, 0, "", 0, NULL);
}
