#include "workers/executors/tofu/engine.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/text.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    NEVER = G_MAXINT
};

/* The first minor version of 1.x that has each trait. */
static const struct {
    int opentofu;
    int terraform;
} SINCE[] = {
    [ENGINE_IS_SUPPORTED] = {7, 5},
    [ENGINE_INITS_IN_JSON] = {7, 9},
    [ENGINE_HAS_TESTS] = {6, 6},
    [ENGINE_INITS_WITH_VALUES] = {8, 15},
    [ENGINE_APPLIES_PLAN_WITH_VALUES] = {11, 10},
    [ENGINE_FORGETS_ON_DESTROY] = {12, NEVER},
};

EngineVersion engine_version_parse(const char *output)
{
    EngineVersion version = {0};
    g_autoptr(GRegex) form =
        g_regex_new("^(OpenTofu|Terraform) v((\\d{1,4})\\.(\\d{1,4})\\.[0-9A-Za-z.+-]{1,32})",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, output, 0, &match))
        return version;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    version.is_terraform = g_str_equal(parts[1], "Terraform");
    version.major = (int)strtol(parts[3], NULL, 10);
    version.minor = (int)strtol(parts[4], NULL, 10);
    g_snprintf(version.text, sizeof version.text, "%s %s", parts[1], parts[2]);
    return version;
}

bool engine_has(const EngineVersion *version, EngineTrait trait)
{
    int since = version->is_terraform ? SINCE[trait].terraform : SINCE[trait].opentofu;
    if (!*version->text)
        return trait != ENGINE_FORGETS_ON_DESTROY;
    return since != NEVER &&
           (version->major > 1 || (version->major == 1 && version->minor >= since));
}

static char *name_in_cache(const char *binary)
{
    struct stat info = {0};
    stat(binary, &info);
    g_autofree char *identity =
        g_strdup_printf("%s %ld %ld %ld.%ld", binary, (long)info.st_ino, (long)info.st_size,
                        (long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
}

bool engine_identify(const TofuSettings *settings, const char *cache, int cancel_fd,
                     EngineVersion *version, GError **error)
{
    g_autofree char *binary = tofu_find_binary(settings, error);
    if (!binary)
        return false;
    g_autofree char *name = name_in_cache(binary);
    g_autofree char *path = cache ? path_join(cache, name) : NULL;
    g_autofree char *known = path ? text_read_file(path, MAX_CONFIG_BYTES, NULL) : NULL;
    g_autofree char *output = known ? g_strdup(known) : tofu_version(settings, cancel_fd, error);
    if (!output)
        return false;
    if (cache && !known && files_make_dir(cache, NULL))
        files_write_durably(cache, name, output, NULL);
    *version = engine_version_parse(output);
    return engine_has(version, ENGINE_IS_SUPPORTED) ||
           fail(error, ERR_INVALID,
                "%s is %s, and the oldest supported versions are OpenTofu 1.%d and Terraform 1.%d; "
                "install a newer one",
                binary, version->text, SINCE[ENGINE_IS_SUPPORTED].opentofu,
                SINCE[ENGINE_IS_SUPPORTED].terraform);
}

bool engine_check_template(const EngineVersion *version, const Bundle *template, GError **error)
{
    /* OpenTofu has read .tofu files since the version that began to evaluate values early. */
    if (!version->is_terraform && engine_has(version, ENGINE_INITS_WITH_VALUES))
        return true;
    g_autoptr(GRegex) form = g_regex_new("(^|/)[^./][^/]*\\.tofu(\\.json)?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) files = bundle_files(template);
    FOR_EACH (const BundleFile, file, files)
        if (g_regex_match(form, file->path, 0, NULL))
            return fail(error, ERR_TEMPLATE,
                        "%s: %s does not read .tofu files, and would destroy what they declare; "
                        "rename the file to .tf, or choose an engine that is OpenTofu 1.8 or later",
                        file->path, version->text);
    return true;
}
