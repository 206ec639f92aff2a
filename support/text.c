#include "support/text.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"

#include <string.h>

enum {
    LONGEST_SUGGESTION = 128
};

char *text_decode(GBytes *bytes, const char *name, GError **error)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    const char *end = NULL;
    if (size > 0 && !g_utf8_validate_len(data, size, &end)) {
        int line = 1;
        for (const char *at = data; at < end; at++)
            line += *at == '\n';
        return fail_null(error, ERR_INVALID,
                         "%s:%d: the file is not UTF-8 text%s; save it with the UTF-8 encoding",
                         name, line, *end ? "" : " (it holds a NUL byte)");
    }
    GString *text = g_string_sized_new(size);
    for (gsize i = size >= 3 && memcmp(data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; i < size; i++) {
        if (data[i] != '\r')
            g_string_append_c(text, data[i]);
        else if (i + 1 == size || data[i + 1] != '\n')
            g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

char *text_read_file(const char *path, size_t limit, GError **error)
{
    g_autoptr(GBytes) bytes = files_read(path, limit, error);
    return bytes ? text_decode(bytes, path, error) : NULL;
}

static bool changes_direction(gunichar c)
{
    return (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

char *text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (c == '\t')
            g_string_append_c(out, ' ');
        else if (c != '\n' && (g_unichar_iscntrl(c) || changes_direction(c)))
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

int text_width(const char *text)
{
    int width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (!g_unichar_iszerowidth(c))
            width += g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

void text_truncate(char *text, size_t limit)
{
    static const char mark[] = "...";
    if (strlen(text) <= limit)
        return;
    size_t cut = limit - strlen(mark);
    while (cut > 0 && ((guchar)text[cut] & 0xC0) == 0x80)
        cut--;
    memcpy(text + cut, mark, sizeof mark);
}

/* Counts insertions, deletions, substitutions and swaps of neighbours, ignoring letter case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_SUGGESTION + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t change = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            size_t gap = MIN(above[j], row[j - 1]) + 1;
            row[j] = MIN(gap, above[j - 1] + change);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

char *text_suggest(const char *word, const GPtrArray *candidates)
{
    size_t length = strlen(word);
    size_t best_distance = length <= 4 ? 2 : 3;
    const char *best = NULL;
    FOR_EACH (const char, candidate, candidates) {
        size_t candidate_length = strlen(candidate);
        if (length > LONGEST_SUGGESTION || candidate_length > LONGEST_SUGGESTION)
            continue;
        size_t distance = edit_distance(word, length, candidate, candidate_length);
        if (length > 4 && g_str_has_prefix(candidate, word))
            distance = MIN(distance, 2);
        if (distance < best_distance) {
            best_distance = distance;
            best = candidate;
        }
    }
    return best ? g_strdup_printf(" Did you mean '%s'?", best) : g_strdup("");
}

char *text_redact(const char *text, const GPtrArray *secrets)
{
    /* All matches are marked before any is replaced, so overlapping secrets are fully masked. */
    size_t length = strlen(text);
    g_autofree char *hidden = g_malloc0(length + 1);
    FOR_EACH (const char, secret, secrets) {
        size_t size = strlen(secret);
        if (size < SHORTEST_SECRET)
            continue;
        for (const char *at = text; (at = memmem(at, length - (at - text), secret, size));
             at += size)
            memset(hidden + (at - text), 1, size);
    }
    GString *out = g_string_sized_new(length);
    for (size_t i = 0; i < length; i++) {
        if (!hidden[i])
            g_string_append_c(out, text[i]);
        else if (!hidden[i + 1])
            g_string_append(out, TEXT_MASK);
    }
    return g_string_free(out, FALSE);
}

char *text_hcl_escaped(const char *text)
{
    static const char special[] = "\n\r\t\"\\";
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        const char *found = strchr(special, *at);
        if (found)
            g_string_append_printf(out, "\\%c", "nrt\"\\"[found - special]);
        else if ((c == '$' || c == '%') && at[1] == '{')
            g_string_append_printf(out, "%c%c", *at, *at);
        else if (c != ' ' && (!g_unichar_isprint(c) || g_unichar_isspace(c) ||
                              g_unichar_type(c) == G_UNICODE_PRIVATE_USE))
            g_string_append_printf(out, c > 0xffff ? "\\U%08x" : "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

static const struct {
    const char *suffix;
    int seconds;
} DURATION_UNITS[] = {{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};

bool text_parse_days(const char *text, int most_days, int *seconds, GError **error)
{
    char *suffix = NULL;
    guint64 count = g_ascii_isdigit(*text) ? g_ascii_strtoull(text, &suffix, 10) : 0;
    for (size_t i = 0; count > 0 && i < G_N_ELEMENTS(DURATION_UNITS); i++) {
        if (g_ascii_strcasecmp(suffix, DURATION_UNITS[i].suffix) == 0 &&
            count <= (guint64)(most_days * 86400LL / DURATION_UNITS[i].seconds)) {
            *seconds = (int)count * DURATION_UNITS[i].seconds;
            return true;
        }
    }
    return fail(error, ERR_INVALID, "'%s' is not a duration from 1s to %dd, such as 90s, 15m or 6h",
                text, most_days);
}

bool text_parse_duration(const char *text, int *seconds, GError **error)
{
    return text_parse_days(text, MAX_DURATION_SECONDS / 86400, seconds, error);
}

char *text_duration(gint64 seconds)
{
    if (seconds < 60)
        return g_strdup_printf("%ds", (int)MAX(seconds, 0));
    if (seconds < 3600)
        return g_strdup_printf("%dm%02ds", (int)(seconds / 60), (int)(seconds % 60));
    return g_strdup_printf("%dh%02dm", (int)(seconds / 3600), (int)(seconds / 60 % 60));
}

char *text_typed_duration(gint64 seconds)
{
    size_t unit = G_N_ELEMENTS(DURATION_UNITS) - 1;
    while (unit > 1 && seconds % DURATION_UNITS[unit].seconds != 0)
        unit--;
    return g_strdup_printf("%" G_GINT64_FORMAT "%s", seconds / DURATION_UNITS[unit].seconds,
                           DURATION_UNITS[unit].suffix);
}

bool text_parse_bool(const char *text, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *value = i % 2 == 1;
            return true;
        }
    }
    return false;
}

const char *text_plural(gint64 count)
{
    return count == 1 ? "" : "s";
}

const char *text_or(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

char *text_capture(const char *pattern, GRegexCompileFlags flags, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, flags, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}
