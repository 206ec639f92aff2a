#include "template/hcl.h"

#include "support/bounds.h"
#include "support/list.h"

#include <string.h>

typedef struct {
    const char *text;
    const char *at;
    const char *file;
    bool show_line;
    int depth;
    int items;
    const char *counted; /* lines are counted lazily, up to here */
    int line;
    GError **error;
} Scanner;

HclNode *hcl_block_new(const char *name, int line)
{
    HclNode *node = g_new(HclNode, 1);
    *node = (HclNode){.name = g_strdup(name),
                      .labels = strings_new(),
                      .children = list_new(hcl_node_free),
                      .line = line};
    return node;
}

HclNode *hcl_attribute_new(const char *name, const char *expression, int line)
{
    HclNode *node = hcl_block_new(name, line);
    node->expression = g_strdup(expression);
    return node;
}

void hcl_node_free(HclNode *node)
{
    g_free(node->name);
    g_free(node->expression);
    g_ptr_array_unref(node->labels);
    g_ptr_array_unref(node->children);
    g_free(node);
}

const char *hcl_attribute(const HclNode *block, const char *name)
{
    FOR_EACH (const HclNode, child, block->children)
        if (child->expression && g_str_equal(child->name, name))
            return child->expression;
    return NULL;
}

size_t hcl_count(const HclNode *block)
{
    size_t count = block->labels->len;
    FOR_EACH (const HclNode, child, block->children)
        count += 1 + hcl_count(child);
    return count;
}

bool hcl_is_name_start(char c)
{
    return g_ascii_isalpha(c) || c == '_' || (guchar)c >= 0x80;
}

bool hcl_is_name_part(char c)
{
    return hcl_is_name_start(c) || g_ascii_isdigit(c) || c == '-';
}

static int line_at(Scanner *s, const char *position)
{
    for (; s->counted < position; s->counted++)
        s->line += *s->counted == '\n';
    for (; s->counted > position; s->counted--)
        s->line -= s->counted[-1] == '\n';
    return s->line;
}

static bool fail_at(Scanner *s, const char *position, const char *problem)
{
    if (!s->show_line)
        return fail(s->error, ERR_TEMPLATE, "%s: %s", s->file, problem);
    return fail(s->error, ERR_TEMPLATE, "%s:%d: %s", s->file, line_at(s, position), problem);
}

static bool looking_at(const Scanner *s, const char *token)
{
    return strncmp(s->at, token, strlen(token)) == 0;
}

static bool enter(Scanner *s)
{
    return ++s->depth <= MAX_NESTING ||
           fail_at(s, s->at, "nested deeper than the limit of 64 levels");
}

static bool count_item(Scanner *s)
{
    if (++s->items <= MAX_HCL_ITEMS)
        return true;
    g_autofree char *problem =
        g_strdup_printf("more than the limit of %d blocks, labels and attributes", MAX_HCL_ITEMS);
    return fail_at(s, s->at, problem);
}

/* Skips blanks and comments, and line ends too if `newlines`. */
static bool skip_space(Scanner *s, bool newlines)
{
    for (;;) {
        s->at += strspn(s->at, newlines ? " \t\r\n" : " \t\r");
        if (*s->at == '#' || looking_at(s, "//")) {
            s->at = strchrnul(s->at, '\n');
        } else if (looking_at(s, "/*")) {
            const char *start = s->at;
            for (s->at += 2; !looking_at(s, "*/"); s->at++)
                if (!*s->at)
                    return fail_at(s, start, "this comment is never closed; add */");
            s->at += 2;
        } else {
            return true;
        }
    }
}

static void skip_name(Scanner *s)
{
    while (hcl_is_name_part(*s->at))
        s->at++;
}

static bool skip_token(Scanner *s);

/* Skips from an opening bracket to just past the matching closing bracket. */
static bool skip_brackets(Scanner *s)
{
    static const char pairs[] = "()[]{}";
    const char *start = s->at++;
    char closer = strchr(pairs, *start)[1];
    if (!enter(s))
        return false;
    while (skip_space(s, true)) {
        if (*s->at == closer) {
            s->at++;
            s->depth--;
            return true;
        }
        if (!*s->at || strchr(")]}", *s->at)) {
            g_autofree char *problem =
                g_strdup_printf("this '%c' is never closed; add '%c'", *start, closer);
            return fail_at(s, start, problem);
        }
        if (!skip_token(s))
            return false;
    }
    return false;
}

/* Skips one character of a string or heredoc, or a whole ${...} or %{...}. */
static bool skip_template_part(Scanner *s)
{
    if (looking_at(s, "$${") || looking_at(s, "%%{")) {
        s->at += 3;
        return true;
    }
    bool opens = looking_at(s, "${") || looking_at(s, "%{");
    s->at++;
    return !opens || skip_brackets(s);
}

static bool skip_string(Scanner *s)
{
    const char *start = s->at++;
    while (*s->at != '"') {
        if (!*s->at || *s->at == '\n')
            return fail_at(s, start, "this string is not closed on its line; add a \"");
        if (*s->at == '\\' && s->at[1] && s->at[1] != '\n')
            s->at += 2;
        else if (!skip_template_part(s))
            return false;
    }
    s->at++;
    return true;
}

static bool skip_heredoc(Scanner *s)
{
    const char *start = s->at;
    s->at += looking_at(s, "<<-") ? 3 : 2;
    const char *marker = s->at;
    skip_name(s);
    size_t length = (size_t)(s->at - marker);
    s->at += *s->at == '\r';
    if (length == 0 || *s->at != '\n')
        return fail_at(s, start, "a heredoc's marker must end its line, as in <<EOT");
    while (*s->at) {
        const char *word = s->at + 1 + strspn(s->at + 1, *s->at == '\n' ? " \t" : "");
        if (*s->at == '\n' && strncmp(word, marker, length) == 0) {
            const char *rest = word + length + strspn(word + length, " \t\r");
            if (*rest == '\n' || !*rest) {
                s->at = word + length;
                return true;
            }
        }
        if (!skip_template_part(s))
            return false;
    }
    return fail_at(s, start,
                   "this heredoc is never closed; repeat its marker on a line of its own");
}

static bool skip_token(Scanner *s)
{
    if (*s->at == '"')
        return skip_string(s);
    if (looking_at(s, "<<"))
        return skip_heredoc(s);
    if (strchr("([{", *s->at))
        return skip_brackets(s);
    if (*s->at == '\'' || looking_at(s, "\u201C") || looking_at(s, "\u201D"))
        return fail_at(s, s->at, "strings take straight double quotes (\")");
    s->at += strchr("=!<>", *s->at) && s->at[1] == '=' ? 2 : 1;
    return true;
}

/* Scans to the end of the line, or to the brace that ends a one-line block. */
static char *scan_expression(Scanner *s)
{
    if (!skip_space(s, false))
        return NULL;
    const char *start = s->at;
    const char *end = start;
    while (*s->at && !strchr("\n}", *s->at)) {
        if (strchr(")]", *s->at)) {
            fail_at(s, s->at, "a closing bracket has no opening one");
            return NULL;
        }
        if (strchr(",;", *s->at) || (*s->at == '=' && s->at[1] != '=')) {
            fail_at(s, s->at, "put each assignment on a line of its own, with no separator");
            return NULL;
        }
        if (!skip_token(s))
            return NULL;
        end = s->at;
        if (!skip_space(s, false))
            return NULL;
    }
    if (end == start) {
        fail_at(s, start, "a value is missing");
        return NULL;
    }
    return g_strndup(start, (gsize)(end - start));
}

static bool scan_labels(Scanner *s, HclNode *block)
{
    while (*s->at == '"' || hcl_is_name_start(*s->at)) {
        const char *start = s->at;
        bool quoted = *start == '"';
        if (!quoted)
            skip_name(s);
        else if (!skip_string(s))
            return false;
        g_ptr_array_add(block->labels,
                        g_strndup(start + quoted, (gsize)(s->at - start) - (quoted ? 2 : 0)));
        if (!count_item(s) || !skip_space(s, false))
            return false;
    }
    return true;
}

static bool scan_body(Scanner *s, HclNode *block, const char *opening);

static bool scan_item(Scanner *s, HclNode *parent)
{
    const char *start = s->at;
    if (!hcl_is_name_start(*start))
        return fail_at(s, start, "expected a name, as in name = \"value\" or block { }");
    skip_name(s);
    g_autofree char *name = g_strndup(start, (gsize)(s->at - start));
    HclNode *node = hcl_block_new(name, line_at(s, start));
    g_ptr_array_add(parent->children, node);
    if (!count_item(s) || !skip_space(s, false))
        return false;
    if (*s->at == '=') {
        s->at++;
        node->expression = scan_expression(s);
        if (!node->expression)
            return false;
    } else {
        if (!scan_labels(s, node))
            return false;
        if (*s->at != '{')
            return fail_at(s, start, "expected '=' and a value, or '{', after the name");
        if (!enter(s) || !scan_body(s, node, s->at++))
            return false;
        s->depth--;
    }
    node->start = (size_t)(start - s->text);
    node->end = (size_t)(s->at - s->text);
    return true;
}

/* `opening` is the block's brace, or NULL at the top level. */
static bool scan_body(Scanner *s, HclNode *block, const char *opening)
{
    while (skip_space(s, true)) {
        if (!*s->at)
            return !opening || fail_at(s, opening, "this block is never closed; add '}'");
        if (*s->at == '}')
            return (opening && s->at++) || fail_at(s, s->at, "this '}' closes no block");
        if (!scan_item(s, block))
            return false;
    }
    return false;
}

static Scanner scanner_on(const char *text, const char *file, bool show_line, GError **error)
{
    return (Scanner){text, text, file, show_line, .counted = text, .line = 1, .error = error};
}

HclNode *hcl_parse(const char *text, const char *file, GError **error)
{
    Scanner s = scanner_on(text, file, true, error);
    g_autoptr(HclNode) top = hcl_block_new("", 1);
    return scan_body(&s, top, NULL) ? g_steal_pointer(&top) : NULL;
}

char *hcl_parse_expression(const char *text, const char *origin, GError **error)
{
    Scanner s = scanner_on(text, origin, false, error);
    g_autofree char *expression = skip_space(&s, true) ? scan_expression(&s) : NULL;
    if (!expression || !skip_space(&s, true))
        return NULL;
    if (*s.at) {
        fail_at(&s, s.at, "more text follows the value");
        return NULL;
    }
    return g_steal_pointer(&expression);
}
