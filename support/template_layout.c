#include "support/template_layout.h"

char *template_root_below(const Bundle *files, const char *top)
{
    g_autofree char *path = bundle_path(top, TEMPLATE_RECORD);
    g_autoptr(json_t) record = bundle_read_json(files, path);
    g_autofree char *root = bundle_path(top, json_text_or(record, "root", "."));
    /* Only a directory of the bundle is taken, so the path cannot lead out of it. */
    return bundle_has_directory(files, root) ? g_steal_pointer(&root) : g_strdup(top);
}

char *template_root(const Bundle *files)
{
    return template_root_below(files, ".");
}
