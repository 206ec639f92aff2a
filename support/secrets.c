#include "support/secrets.h"

#include "support/json.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

void secrets_add_lines(GPtrArray *secrets, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        strings_add(secrets, g_strstrip(*line));
}

/* Returns `text` as it stands between the quotes of a JSON string. */
static char *json_escaped(const char *text)
{
    g_autofree char *quoted = json_quote(text);
    return g_strndup(quoted + 1, strlen(quoted) - 2);
}

/* Adds the forms that `text` has when quoted, after jsonencode, and as a key in an address. */
static void add_escaped(GPtrArray *secrets, const char *text)
{
    g_autofree char *in_json = json_escaped(text);
    g_autoptr(GString) jsonencoded = g_string_new(in_json);
    g_string_replace(jsonencoded, "<", "\\u003c", 0);
    g_string_replace(jsonencoded, ">", "\\u003e", 0);
    g_string_replace(jsonencoded, "&", "\\u0026", 0);
    g_autofree char *in_address = text_hcl_escaped(text);
    /* Tofu's errors quote an address once more. */
    g_autofree char *in_quoted_address = json_escaped(in_address);
    const char *const forms[] = {text, in_json, jsonencoded->str, in_address, in_quoted_address};
    for (size_t i = 1; i < G_N_ELEMENTS(forms); i++)
        if (!g_str_equal(forms[i], text) && !g_str_equal(forms[i], forms[i - 1]))
            strings_add(secrets, forms[i]);
}

GPtrArray *secrets_with_escaped(const GPtrArray *secrets)
{
    GPtrArray *all = strings_copy(secrets);
    FOR_EACH (const char, secret, secrets)
        add_escaped(all, secret);
    return all;
}

void secrets_add_text(GPtrArray *secrets, const char *text)
{
    secrets_add_lines(secrets, text);
    add_escaped(secrets, text);
    g_ptr_array_add(secrets, g_strdelimit(g_uri_escape_string(text, " ", FALSE), " ", '+'));
    g_ptr_array_add(secrets, g_base64_encode((const guchar *)text, strlen(text)));
}
