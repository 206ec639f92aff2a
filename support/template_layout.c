#include "support/template_layout.h"

char *template_root(const Bundle *files)
{
    const BundleFile *file = bundle_find(files, TEMPLATE_RECORD);
    gsize size = 0;
    const char *text = file ? g_bytes_get_data(file->content, &size) : NULL;
    g_autoptr(json_t) record = text ? json_loadb(text, size, 0, NULL) : NULL;
    const char *root = json_text(record, "root");
    /* Only a directory of the bundle is taken, so the path cannot lead out of it. */
    return g_strdup(root && bundle_has_directory(files, root) ? root : ".");
}
