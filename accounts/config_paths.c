#include "accounts/config_paths.h"

#include "support/files.h"

#include <string.h>

char *config_absolute(const char *path, const char *base)
{
    return g_str_has_prefix(path, "~/") ? path_join(g_get_home_dir(), path + 2)
                                        : g_canonicalize_filename(path, base);
}

char *config_program(const char *name, const char *base)
{
    return strchr(name, '/') ? config_absolute(name, base) : g_strdup(name);
}

bool config_read_path(const YamlNode *map, const char *key, const char *base, char **path,
                      GError **error)
{
    const char *text = NULL;
    if (!yaml_get_text(map, key, &text, error))
        return false;
    if (text) {
        g_free(*path);
        *path = config_absolute(text, base);
    }
    return true;
}

bool config_read_command(const YamlNode *map, SourceCommand *command, GError **error)
{
    if (!yaml_get_strings(map, "command", command->argv, error) ||
        !yaml_get_duration(map, "timeout", &command->timeout, error))
        return false;
    if (command->argv->len == 0)
        return !yaml_has(map, "command") ||
               yaml_fail(map, error,
                         "'command' must list a program and its arguments, such as [./run.sh]");
    g_autofree char *name = command->argv->pdata[0];
    command->argv->pdata[0] = config_program(name, command->directory);
    return true;
}
