#include "tosca/pattern.h"

#include "support/bounds.h"
#include "support/list.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_CHECKED_TEXT = 256,
    MOST_RE2_REPEATS = 1000,
};

typedef struct {
    const char *at;
    GString *out;
    bool has_alternatives; /* a '|' occurs outside all groups */
} Reader;

static void part_free(PatternPart *part)
{
    g_free(part->source);
    g_free(part);
}

static bool lacks(const char *what, GError **error)
{
    return fail(error, ERR_INVALID, "tofu's regular expressions have no %s; rewrite it", what);
}

static void copy(Reader *reader, size_t length)
{
    g_string_append_len(reader->out, reader->at, (gssize)length);
    reader->at += length;
}

static bool read_escape(Reader *reader, GError **error)
{
    char letter = reader->at[1];
    if (letter == 'u' && strspn(reader->at + 2, "0123456789abcdefABCDEF") >= 4) {
        g_string_append_printf(reader->out, "\\x{%.4s}", reader->at + 2);
        reader->at += strlen("\\uFFFF");
    } else if (letter == 'Z') {
        g_string_append(reader->out, "\\z");
        reader->at += 2;
    } else if (letter & 0x80) {
        reader->at++;
    } else if (g_ascii_isalnum(letter) && !strchr("0aAbBdDfnpPrsStvwWxz", letter)) {
        return lacks((char[]){'\\', letter, '\0'}, error);
    } else {
        copy(reader, letter ? 2 : 1);
    }
    return true;
}

static bool read_class(Reader *reader, GError **error)
{
    copy(reader, reader->at[1] == '^' ? 2 : 1);
    copy(reader, *reader->at == ']');
    while (*reader->at && *reader->at != ']') {
        const char *named = g_str_has_prefix(reader->at, "[:") ? strstr(reader->at, ":]") : NULL;
        if (*reader->at != '\\')
            copy(reader, named ? (size_t)(named - reader->at) + 2 : 1);
        else if (!read_escape(reader, error))
            return false;
    }
    return true;
}

static bool check_operator(const char *at, GError **error)
{
    if (*at == '(' && g_regex_match_simple("\\((\\*|\\?(?![ims-]*[:)]|P<))", at, G_REGEX_RAW,
                                           G_REGEX_MATCH_ANCHORED))
        return lacks("such group, and look ahead only right after the opening ^", error);
    if (strchr("*+?", *at) && at[1] == '+')
        return lacks("possessive repeats", error);
    if (strchr("{,", *at) && strtol(at + 1, NULL, 10) > MOST_RE2_REPEATS &&
        strchr(",}", at[1 + strspn(at + 1, G_CSET_DIGITS)]))
        return lacks("repeats of over 1000", error);
    return true;
}

/* Reads to the end of the pattern, or to the ')' of a group that is already open. */
static bool read_sequence(Reader *reader, GError **error)
{
    for (int depth = 0; *reader->at && (depth > 0 || *reader->at != ')');) {
        char c = *reader->at;
        if (c == '\\' || c == '[') {
            if (!(c == '[' ? read_class : read_escape)(reader, error))
                return false;
            continue;
        }
        if (!check_operator(reader->at, error))
            return false;
        depth += (c == '(') - (c == ')');
        reader->has_alternatives |= c == '|' && depth == 0;
        copy(reader, 1);
    }
    return true;
}

static GRegex *compile(const char *source, GError **error)
{
    g_autofree char *bounded = g_strconcat("(*LIMIT_MATCH=2000)", source, NULL);
    return g_regex_new(bounded, G_REGEX_DOLLAR_ENDONLY | G_REGEX_NEWLINE_LF, 0, error);
}

static bool add_part(GPtrArray *parts, const char *source, bool must_match, GError **error)
{
    g_autoptr(GRegex) regex = compile(source, NULL);
    if (!regex)
        return fail(error, ERR_INVALID, "it is not a valid regular expression");
    g_ptr_array_add(parts,
                    g_memdup2(&(PatternPart){g_strdup(source), must_match}, sizeof(PatternPart)));
    return true;
}

GPtrArray *tosca_pattern_parse(const char *pattern, GError **error)
{
    if (strlen(pattern) > MAX_TOSCA_PATTERN_BYTES)
        return fail_null(error, ERR_INVALID, "it is longer than the limit of %zu bytes",
                         MAX_TOSCA_PATTERN_BYTES);
    g_autoptr(GPtrArray) parts = list_new(part_free);
    g_autoptr(GString) out = g_string_new(NULL);
    bool anchored = *pattern == '^';
    Reader reader = {.at = pattern + anchored, .out = out};
    while (anchored && (g_str_has_prefix(reader.at, "(?=") || g_str_has_prefix(reader.at, "(?!"))) {
        bool must_match = reader.at[2] == '=';
        reader.at += strlen("(?=");
        g_string_assign(out, "^(?:");
        if (!read_sequence(&reader, error))
            return NULL;
        copy(&reader, *reader.at == ')');
        if (!add_part(parts, out->str, must_match, error))
            return NULL;
    }
    g_string_assign(out, anchored ? "^" : "");
    reader.has_alternatives = false;
    if (!read_sequence(&reader, error))
        return NULL;
    if (parts->len && reader.has_alternatives)
        return lacks("look-ahead in one of several alternatives", error), NULL;
    g_string_append(out, reader.at);
    return add_part(parts, out->str, true, error) ? g_steal_pointer(&parts) : NULL;
}

bool tosca_pattern_refuses(const GPtrArray *parts, const char *text)
{
    if (strlen(text) > LONGEST_CHECKED_TEXT || !g_str_is_ascii(text))
        return false;
    FOR_EACH (const PatternPart, part, parts) {
        g_autoptr(GError) undecided = NULL;
        g_autoptr(GRegex) regex = compile(part->source, NULL);
        bool matches = g_regex_match_full(regex, text, -1, 0, 0, NULL, &undecided);
        if (!undecided && matches != part->must_match)
            return true;
    }
    return false;
}
