#include "support/json_numbers.h"

#include <glib.h>
#include <string.h>

/* Every integer of this many characters fits in 64 bits. */
enum {
    SHORT_INTEGER = 18
};

/* The opening quote of a marked string, and the mark. */
static const char *opening(void)
{
    static char *text;
    if (g_once_init_enter(&text)) {
        g_autofree char *uuid = g_uuid_string_random();
        g_once_init_leave(&text, g_strconcat("\"", uuid, NULL));
    }
    return text;
}

static bool would_be_rewritten(const char *word, size_t length)
{
    if (length <= SHORT_INTEGER && !memchr(word, '.', length) && !memchr(word, 'e', length) &&
        !memchr(word, 'E', length))
        return false;
    g_autofree char *number = g_strndup(word, length);
    json_t *value = json_loads(number, JSON_DECODE_ANY, NULL);
    if (!value)
        return g_regex_match_simple("^-?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][-+]?[0-9]+)?$", number, 0,
                                    0);
    g_autofree char *written = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(value);
    return !g_str_equal(number, written);
}

/* The length of the string, number or other single byte at `at`. */
static size_t token_length(const char *at, size_t left)
{
    size_t length = 1;
    if (*at == '"') {
        while (length < left && at[length] != '"')
            length += 1 + (at[length] == '\\');
        return MIN(length + 1, left);
    }
    if (*at == '-' || g_ascii_isdigit(*at))
        while (length < left && at[length] && strchr(G_CSET_DIGITS "+-.eE", at[length]))
            length++;
    return length;
}

char *json_numbers_mark(const char *text, size_t size)
{
    GString *marked = NULL;
    size_t copied = 0;
    for (size_t at = 0, length = 0; at < size; at += length) {
        length = token_length(text + at, size - at);
        if (length == 1 || text[at] == '"' || !would_be_rewritten(text + at, length))
            continue;
        marked = marked ? marked : g_string_sized_new(size);
        g_string_append_len(marked, text + copied, (gssize)(at - copied));
        g_string_append_printf(marked, "%s%.*s\"", opening(), (int)length, text + at);
        copied = at + length;
    }
    return marked ? g_string_free(
                        g_string_append_len(marked, text + copied, (gssize)(size - copied)), FALSE)
                  : NULL;
}

void json_numbers_unmark(char *text)
{
    char *to = strstr(text, opening());
    for (const char *from = to; from;) {
        const char *digits = from + strlen(opening());
        size_t length = strcspn(digits, "\"");
        const char *rest = digits + length + 1;
        from = strstr(rest, opening());
        size_t kept = from ? (size_t)(from - rest) : strlen(rest) + 1;
        memmove(to, digits, length);
        memmove(to + length, rest, kept);
        to += length + kept;
    }
}

bool json_is_long_number(const json_t *value)
{
    return json_is_string(value) && g_str_has_prefix(json_string_value(value), opening() + 1);
}
