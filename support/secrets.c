#include "support/secrets.h"

#include "support/json.h"
#include "support/list.h"

#include <string.h>

void secrets_add_lines(GPtrArray *secrets, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        strings_add(secrets, g_strstrip(*line));
}

/* Adds `text` as it looks when quoted, and after jsonencode, urlencode and base64encode. */
static void add_encodings(GPtrArray *secrets, const char *text)
{
    g_autofree char *quoted = json_quote(text);
    GString *escaped = g_string_new_len(quoted + 1, (gssize)strlen(quoted) - 2);
    strings_add(secrets, escaped->str);
    g_string_replace(escaped, "<", "\\u003c", 0);
    g_string_replace(escaped, ">", "\\u003e", 0);
    g_string_replace(escaped, "&", "\\u0026", 0);
    g_ptr_array_add(secrets, g_string_free(escaped, FALSE));
    g_ptr_array_add(secrets, g_strdelimit(g_uri_escape_string(text, " ", FALSE), " ", '+'));
    g_ptr_array_add(secrets, g_base64_encode((const guchar *)text, strlen(text)));
}

void secrets_add_text(GPtrArray *secrets, const char *text)
{
    secrets_add_lines(secrets, text);
    add_encodings(secrets, text);
}
