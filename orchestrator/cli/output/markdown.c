#include "cli/output/markdown.h"

#include "support/text.h"

#include <string.h>

char *markdown_fenced(const char *text)
{
    g_autofree char *printable = text_printable(text);
    g_autoptr(GString) body = g_string_new("\n");
    g_string_append(body, printable);
    if (!g_str_has_suffix(body->str, "\n"))
        g_string_append_c(body, '\n');
    /* GitLab runs a line that starts with a slash, and does not recognize every fence. */
    g_string_replace(body, "\n/", "\n /", 0);
    size_t longest = 2;
    for (const char *at = body->str; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    return g_strconcat("\n", fence, "text", body->str, fence, "\n", NULL);
}
