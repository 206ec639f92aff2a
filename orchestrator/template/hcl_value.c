#include "template/hcl_value.h"

#include "support/bounds.h"
#include "support/list.h"
#include "template/hcl.h"

#include <string.h>

enum {
    EXACT_DIGITS = 15
};

static json_t *read_value(const char **at, int depth, int *room);

/* Skips blanks and comments; says whether a line ended among them. */
static bool skip_space(const char **at)
{
    bool newline = false;
    for (;;) {
        if (g_ascii_isspace(**at))
            newline |= *(*at)++ == '\n';
        else if (**at == '#' || strncmp(*at, "//", 2) == 0)
            *at = strchrnul(*at, '\n');
        else if (strncmp(*at, "/*", 2) == 0 && strstr(*at + 2, "*/"))
            *at = strstr(*at + 2, "*/") + 2;
        else
            return newline;
    }
}

/* Reads an escape sequence. *at must point just past the backslash. */
static bool read_escape(const char **at, GString *out)
{
    static const char names[] = "nrt\"\\";
    static const char characters[] = "\n\r\t\"\\";
    char kind = **at;
    if (!kind)
        return false;
    (*at)++;
    if (strchr(names, kind))
        return g_string_append_c(out, characters[strchr(names, kind) - names]);
    if (kind != 'u' && kind != 'U')
        return false;
    gunichar code = 0;
    for (int digits = kind == 'u' ? 4 : 8; digits > 0; digits--) {
        if (!g_ascii_isxdigit(**at))
            return false;
        code = code << 4 | (gunichar)g_ascii_xdigit_value(*(*at)++);
    }
    return code && g_unichar_validate(code) && g_string_append_unichar(out, code);
}

static json_t *read_string(const char **at)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for ((*at)++; **at != '"';) {
        const char *here = *at;
        bool sigil = *here == '$' || *here == '%';
        if (!*here || *here == '\n' || (sigil && here[1] == '{'))
            return NULL;
        if (sigil && here[1] == *here && here[2] == '{') {
            g_string_append_len(out, here + 1, 2);
            *at += 3;
        } else if (*(*at)++ != '\\') {
            g_string_append_c(out, *here);
        } else if (!read_escape(at, out)) {
            return NULL;
        }
    }
    (*at)++;
    return json_string(out->str);
}

/* Numbers, bools and null are spelled as in JSON. */
static json_t *read_word(const char **at)
{
    const char *start = *at;
    int digits = 0;
    for (; g_ascii_isalnum(**at) || (**at && strchr("+-._", **at)); (*at)++)
        digits += g_ascii_isdigit(**at);
    g_autoptr(json_t) value = json_loadb(start, (size_t)(*at - start), JSON_DECODE_ANY, NULL);
    return json_is_real(value) && digits > EXACT_DIGITS ? NULL : g_steal_pointer(&value);
}

static json_t *read_tuple(const char **at, int depth, int *room)
{
    g_autoptr(json_t) tuple = json_array();
    for ((*at)++, skip_space(at); **at != ']'; skip_space(at)) {
        if (json_array_append_new(tuple, read_value(at, depth + 1, room)) != 0)
            return NULL;
        skip_space(at);
        if (**at == ',')
            (*at)++;
        else if (**at != ']')
            return NULL;
    }
    (*at)++;
    return g_steal_pointer(&tuple);
}

static json_t *read_key(const char **at)
{
    if (**at == '"')
        return read_string(at);
    const char *start = *at;
    while (hcl_is_name_part(**at))
        (*at)++;
    return hcl_is_name_start(*start) ? json_stringn(start, (size_t)(*at - start)) : NULL;
}

static json_t *read_object(const char **at, int depth, int *room)
{
    g_autoptr(json_t) object = json_object();
    for ((*at)++, skip_space(at); **at != '}'; skip_space(at)) {
        g_autoptr(json_t) key = read_key(at);
        if (!key || skip_space(at) || (**at != '=' && **at != ':'))
            return NULL;
        (*at)++;
        if (skip_space(at) || json_object_set_new(object, json_string_value(key),
                                                  read_value(at, depth + 1, room)) != 0)
            return NULL;
        bool separated = skip_space(at);
        if (**at == ',')
            (*at)++;
        else if (!separated && **at != '}')
            return NULL;
    }
    (*at)++;
    return g_steal_pointer(&object);
}

static json_t *read_value(const char **at, int depth, int *room)
{
    if (depth > MAX_NESTING || --*room < 0)
        return NULL;
    switch (**at) {
    case '"':
        return read_string(at);
    case '[':
        return read_tuple(at, depth, room);
    case '{':
        return read_object(at, depth, room);
    default:
        return read_word(at);
    }
}

json_t *hcl_literal(const char *expression)
{
    skip_space(&expression);
    int room = MAX_HCL_ITEMS;
    g_autoptr(json_t) value = read_value(&expression, 0, &room);
    skip_space(&expression);
    return *expression ? NULL : g_steal_pointer(&value);
}

static void render_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (const char *at = text; *at; at++) {
        bool sigil = *at == '$' || *at == '%';
        if (*at == '"' || *at == '\\')
            g_string_append_printf(out, "\\%c", *at);
        else if (*at == '\n')
            g_string_append(out, "\\n");
        /* Escape a run of '$' or '%', which versions of HCL read differently before a brace. */
        else if (g_ascii_iscntrl(*at) || (sigil && (at[1] == '$' || at[1] == '%')))
            g_string_append_printf(out, "\\u%04x", *at);
        else if (sigil && at[1] == '{')
            g_string_append_printf(out, "%c%c", *at, *at);
        else
            g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}

static void render(GString *out, const json_t *value)
{
    const char *separator = "";
    if (json_is_text(value)) {
        render_string(out, json_string_value(value));
    } else if (json_is_array(value)) {
        g_string_append_c(out, '[');
        JSON_EACH (item, value) {
            g_string_append(out, separator);
            render(out, item);
            separator = ", ";
        }
        g_string_append_c(out, ']');
    } else if (json_is_object(value)) {
        /* Sort the keys, so that reordering them does not change the inputs. */
        g_autoptr(GPtrArray) keys = strings_new();
        JSON_EACH_FIELD (key, item, value)
            strings_add(keys, key);
        strings_sort(keys);
        g_string_append_c(out, '{');
        FOR_EACH (const char, key, keys) {
            g_string_append(out, separator);
            render_string(out, key);
            g_string_append(out, " = ");
            render(out, json_object_get(value, key));
            separator = ", ";
        }
        g_string_append_c(out, '}');
    } else {
        g_autofree char *word = json_encode(value, 0);
        g_string_append(out, word);
    }
}

char *hcl_render(const json_t *value)
{
    GString *out = g_string_new(NULL);
    render(out, value);
    return g_string_free(out, FALSE);
}

static char *heredoc_text(const char *expression)
{
    g_auto(GStrv) lines = g_strsplit(expression, "\n", -1);
    guint end = g_strv_length(lines) - 1;
    while (end > 0 && !*lines[end])
        end--;
    size_t indent = expression[2] == '-' ? G_MAXSIZE : 0;
    for (guint i = 1; i < end; i++)
        if (lines[i][strspn(lines[i], " \t")])
            indent = MIN(indent, strspn(lines[i], " \t"));
    GString *text = g_string_new(NULL);
    for (guint i = 1; i < end; i++)
        g_string_append_printf(text, "%s\n", lines[i] + MIN(indent, strlen(lines[i])));
    g_string_replace(text, "$${", "${", 0);
    g_string_replace(text, "%%{", "%{", 0);
    return g_string_free(text, FALSE);
}

char *hcl_template_text(const char *expression)
{
    size_t length = strlen(expression);
    if (g_str_has_prefix(expression, "<<"))
        return heredoc_text(expression);
    return length >= 2 && *expression == '"' && expression[length - 1] == '"'
               ? g_strndup(expression + 1, length - 2)
               : NULL;
}
