#include "workers/providers/overrides.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

char *overrides_format(const json_t *overrides)
{
    GString *text = g_string_new("provider_installation {\n  dev_overrides {\n");
    JSON_EACH_FIELD (address, directory, overrides) {
        g_autofree char *path = json_quote(json_string_value(directory));
        g_string_append_printf(text, "    \"%s\" = %s\n", address, path);
    }
    return g_string_free(g_string_append(text, "  }\n}\n"), FALSE);
}

json_t *overrides_read(const char *path, GError **error)
{
    g_autofree char *text = text_read_file(path, MAX_CONFIG_BYTES, error);
    if (!text)
        return NULL;
    g_autoptr(json_t) overrides = json_object();
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "    \""))
            continue;
        g_auto(GStrv) sides = g_strsplit(strchr(*line, '"') + 1, "\" = ", 2);
        g_autoptr(json_t) directory =
            sides[0] && sides[1] ? json_loads(sides[1], JSON_DECODE_ANY, NULL) : NULL;
        if (!json_is_string(directory))
            return fail_null(error, ERR_INTERNAL, "%s is damaged", path);
        json_object_set(overrides, sides[0], directory);
    }
    return g_steal_pointer(&overrides);
}

char *overrides_executable(const char *address, const char *package)
{
    g_autofree char *type = g_path_get_basename(address);
    g_autofree char *prefix = g_strconcat("terraform-provider-", type, NULL);
    g_autoptr(GPtrArray) names = files_list(package, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = path_join(package, name);
        /* strchr also finds the end of the name. */
        if (g_str_has_prefix(name, prefix) && strchr("_.", name[strlen(prefix)]) &&
            !g_file_test(path, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&path);
    }
    return NULL;
}
