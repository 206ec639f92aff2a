#include "modules/credentials.h"

#include "support/list.h"
#include "template/address.h"
#include "template/source_file.h"

#include <string.h>

static void clean_call(SourceFile *file, const HclNode *block, GPtrArray *removed)
{
    FOR_EACH (const HclNode, child, block->children) {
        g_autofree char *source =
            g_str_equal(child->name, "source") ? source_file_literal(file, child) : NULL;
        g_autofree char *clean =
            source && address_is_url(source) ? address_without_credentials(source, removed) : NULL;
        if (clean && !g_str_equal(clean, source))
            source_file_set_text(file, child, clean);
    }
}

static gboolean clean_comment(const GMatchInfo *match, GString *result, void *unused G_GNUC_UNUSED)
{
    g_autofree char *source = g_match_info_fetch(match, 0);
    g_autofree char *clean =
        address_is_url(source) ? address_without_credentials(source, NULL) : NULL;
    g_string_append(result, clean ? clean : source);
    return FALSE;
}

/* An earlier source is often left in a comment. Returns NULL if there is nothing to change. */
static char *clean_comments(const char *text, gsize size, const GPtrArray *removed)
{
    g_autoptr(GRegex) commented =
        g_regex_new("^[ \\t]*(?:#|//)[# \\t]*source[ \\t]*=[ \\t]*\"\\K[^\"$\\n]+(?=\")",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *replaced =
        g_regex_replace_eval(commented, text, (gssize)size, 0, 0, clean_comment, NULL, NULL);
    g_autoptr(GString) clean = g_string_new(replaced);
    FOR_EACH (const char, secret, removed) {
        g_autofree char *login = g_strconcat("://", secret, "@", NULL);
        g_string_replace(clean, login, "://", 0);
    }
    return clean->len == size && memcmp(clean->str, text, size) == 0 ? NULL : g_strdup(clean->str);
}

static bool clean_file(const BundleFile *given, json_t *texts, GError **error)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(given->content, &size);
    /* A file that does not parse is reported by whatever needs it. */
    g_autoptr(SourceFile) file = size && (memchr(data, '@', size) || memchr(data, '?', size)) &&
                                         memmem(data, size, "module", 6)
                                     ? source_file_parse(given, NULL)
                                     : NULL;
    g_autoptr(GPtrArray) removed = strings_new();
    for (guint i = 0; file && i < file->top->children->len; i++) {
        const HclNode *node = file->top->children->pdata[i];
        if (!node->expression && g_str_equal(node->name, "module"))
            clean_call(file, node, removed);
    }
    if (!file)
        return true;
    g_autofree char *edited = file->edits ? source_file_edited(file, error) : NULL;
    if (file->edits && !edited)
        return false;
    g_autofree char *clean =
        clean_comments(edited ? edited : data, edited ? strlen(edited) : size, removed);
    json_put_text(texts, file->path, clean ? clean : edited);
    return true;
}

Bundle *credentials_remove(Bundle *files, GError **error)
{
    g_autoptr(json_t) texts = json_object();
    g_autoptr(GPtrArray) all = bundle_files(files);
    FOR_EACH (const BundleFile, file, all)
        if (template_is_source_file(file->path) && !clean_file(file, texts, error))
            return NULL;
    return json_object_size(texts) ? bundle_with_texts(files, texts, error) : bundle_ref(files);
}
