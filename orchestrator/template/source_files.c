#include "template/source_files.h"

#include "support/template_layout.h"
#include "template/template.h"

#include <string.h>
#include <sys/stat.h>

bool source_is_left_out(const char *path)
{
    static const char *const names[] = {".git", ".terraform", "__MACOSX", ".DS_Store",
                                        MODULE_RECORD};
    while (*path) {
        size_t length = strcspn(path, "/");
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            if (length == strlen(names[i]) && memcmp(path, names[i], length) == 0)
                return true;
        path += length + (path[length] == '/');
    }
    return false;
}

bool source_add_file(Bundle *bundle, const char *path, GBytes *content, mode_t mode, GError **error)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(content, &size);
    /* Tofu refuses JSON that starts with a BOM. */
    gsize bom =
        size >= 3 && memcmp(data, "\xEF\xBB\xBF", 3) == 0 && template_is_source_file(path) ? 3 : 0;
    g_autoptr(GBytes) kept = g_bytes_new_from_bytes(content, bom, size - bom);
    return bundle_add(bundle, path, kept, (mode & S_IXUSR) != 0, error);
}
