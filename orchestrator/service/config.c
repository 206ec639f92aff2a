#include "service/config.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/json.h"
#include "support/list.h"
#include "support/text.h"
#include "support/yaml_doc.h"

#include <string.h>

#define WORKERS_VARIABLE "STACKFAN_WORKERS"
#define TOFU_VARIABLE "STACKFAN_TOFU"
#define MIRROR_VARIABLE "STACKFAN_PROVIDER_MIRROR"

enum {
    DEFAULT_WORKERS = 8,
    DEFAULT_TIMEOUT_SECONDS = 6 * 3600,
    DEFAULT_STOP_GRACE_SECONDS = 10 * 60,
};

static const char *const TOP_KEYS[] = {"directory", "workers", "tofu", NULL};
static const char *const DIRECTORY_KEYS[] = {"file", "management_account", NULL};
static const char *const TOFU_KEYS[] = {"binary",  "provider_mirror", "pass_env",
                                        "timeout", "stop_grace",      NULL};

void config_free(Config *config)
{
    g_free(config->org_file);
    g_free(config->management_id);
    g_free(config->tofu.binary);
    g_free(config->tofu.provider_mirror);
    g_ptr_array_unref(config->tofu.pass_env);
    g_free(config);
}

/* NULL if it is unset or empty. */
static const char *from_environment(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* `base` is NULL for the working directory. */
static char *absolute(const char *path, const char *base)
{
    return g_str_has_prefix(path, "~/") ? path_join(g_get_home_dir(), path + 2)
                                        : g_canonicalize_filename(path, base);
}

/* A name with no slash is left for PATH to find. */
static char *program_path(const char *name, const char *base)
{
    return strchr(name, '/') ? absolute(name, base) : g_strdup(name);
}

static bool read_directory(Config *config, const YamlNode *top, const char *home, GError **error)
{
    const YamlNode *directory = yaml_get(top, "directory");
    const char *file = NULL;
    const char *management_id = NULL;
    if ((directory && !yaml_check_map(directory, "'directory'", DIRECTORY_KEYS, error)) ||
        !yaml_get_text(directory, "file", &file, error) ||
        !yaml_get_text(directory, "management_account", &management_id, error))
        return false;
    if (!file)
        return yaml_fail(top, error,
                         "the organization file is not named; add directory: {file: PATH}");
    config->org_file = absolute(file, home);
    config->management_id = g_strdup(management_id);
    return true;
}

static bool read_workers(Config *config, const YamlNode *top, GError **error)
{
    const char *text = NULL;
    if (!yaml_get_text(top, "workers", &text, error))
        return false;
    const char *forced = from_environment(WORKERS_VARIABLE);
    gint64 workers = DEFAULT_WORKERS;
    if (text && !g_ascii_string_to_signed(text, 10, 1, MAX_WORKERS, &workers, NULL))
        return yaml_fail(yaml_get(top, "workers"), error,
                         "'workers' must be a whole number from 1 to %d, not '%s'", MAX_WORKERS,
                         text);
    if (forced && !g_ascii_string_to_signed(forced, 10, 1, MAX_WORKERS, &workers, NULL))
        return fail(error, ERR_INVALID,
                    WORKERS_VARIABLE " must be a whole number from 1 to %d, not '%s'", MAX_WORKERS,
                    forced);
    config->workers = (int)workers;
    return true;
}

static bool read_duration(const YamlNode *map, const char *key, int *seconds, GError **error)
{
    const char *text = NULL;
    g_autoptr(GError) problem = NULL;
    return yaml_get_text(map, key, &text, error) &&
           (!text || text_parse_duration(text, seconds, &problem) ||
            yaml_fail(yaml_get(map, key), error, "%s: %s", key, problem->message));
}

static bool read_pass_env(TofuSettings *tofu, const YamlNode *map, GError **error)
{
    const GPtrArray *names = NULL;
    if (!yaml_get_list(map, "pass_env", &names, error))
        return false;
    for (guint i = 0; names && i < names->len; i++) {
        const YamlNode *name = names->pdata[i];
        if (!name->text || !g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*$", name->text, 0, 0))
            return yaml_fail(name, error,
                             "'pass_env' lists names of environment variables, without values");
        strings_add(tofu->pass_env, name->text);
    }
    return true;
}

static bool read_tofu(TofuSettings *tofu, const YamlNode *top, const char *home, GError **error)
{
    const YamlNode *map = yaml_get(top, "tofu");
    const char *binary = "tofu";
    const char *mirror = NULL;
    if ((map && !yaml_check_map(map, "'tofu'", TOFU_KEYS, error)) ||
        !yaml_get_text(map, "binary", &binary, error) ||
        !yaml_get_text(map, "provider_mirror", &mirror, error))
        return false;
    const char *forced_binary = from_environment(TOFU_VARIABLE);
    const char *forced_mirror = from_environment(MIRROR_VARIABLE);
    tofu->binary = forced_binary ? program_path(forced_binary, NULL) : program_path(binary, home);
    if (forced_mirror || mirror)
        tofu->provider_mirror =
            forced_mirror ? absolute(forced_mirror, NULL) : absolute(mirror, home);
    return read_pass_env(tofu, map, error) &&
           read_duration(map, "timeout", &tofu->timeout, error) &&
           read_duration(map, "stop_grace", &tofu->stop_grace, error);
}

Config *config_load(const char *home, GError **error)
{
    g_autofree char *path = path_join(home, CONFIG_FILE);
    g_autofree char *text = text_read_file(path, MAX_CONFIG_BYTES, error);
    g_autoptr(YamlDoc) doc = text ? yaml_doc_parse(text, path, error) : NULL;
    if (!doc)
        return NULL;
    g_autoptr(Config) config = g_new0(Config, 1);
    config->tofu = (TofuSettings){.pass_env = strings_new(),
                                  .timeout = DEFAULT_TIMEOUT_SECONDS,
                                  .stop_grace = DEFAULT_STOP_GRACE_SECONDS};
    const YamlNode *top = yaml_doc_root(doc);
    bool read = yaml_check_map(top, "the configuration", TOP_KEYS, error) &&
                read_directory(config, top, home, error) && read_workers(config, top, error) &&
                read_tofu(&config->tofu, top, home, error);
    return read ? g_steal_pointer(&config) : NULL;
}

/* A JSON string is also a YAML one. */
static void append_setting(GString *text, const char *key, const char *value)
{
    g_autofree char *quoted = json_quote(value);
    g_string_append_printf(text, "  %s: %s\n", key, quoted);
}

char *config_initial_text(const char *org_file, const char *management_id)
{
    GString *text =
        g_string_new("# Stackfan's settings for this home. Its docs/files.md lists every key.\n"
                     "directory:\n");
    append_setting(text, "file", org_file);
    if (management_id)
        append_setting(text, "management_account", management_id);
    const char *binary = from_environment(TOFU_VARIABLE);
    const char *mirror = from_environment(MIRROR_VARIABLE);
    g_autofree char *binary_path = binary ? program_path(binary, NULL) : NULL;
    g_autofree char *mirror_path = mirror ? absolute(mirror, NULL) : NULL;
    if (binary || mirror)
        g_string_append(text, "tofu:\n");
    if (binary)
        append_setting(text, "binary", binary_path);
    if (mirror)
        append_setting(text, "provider_mirror", mirror_path);
    return g_string_free(text, FALSE);
}
