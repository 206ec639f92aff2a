#include "workers/executors/tofu/engine.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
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
    [ENGINE_READS_TOFU_FILES] = {8, NEVER},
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

bool engine_matches(const EngineVersion *version, const char *recorded, EngineMatch match)
{
    if (!recorded || match == MATCH_NOTHING)
        return true;
    const char *number = strchr(recorded, ' ');
    if (number && match != MATCH_PROGRAM)
        return g_str_equal(version->text, recorded);
    g_autofree char *output =
        number ? g_strdup_printf("%.*s v%s", (int)(number - recorded), recorded, number + 1) : NULL;
    EngineVersion then = engine_version_parse(text_or(output, ""));
    /* A return to OpenTofu 1.7 would destroy what .tofu files declare. */
    bool reads_less = number && engine_has(&then, ENGINE_READS_TOFU_FILES) &&
                      !engine_has(version, ENGINE_READS_TOFU_FILES);
    return !*version->text ||
           (version->is_terraform == g_str_has_prefix(recorded, "Terraform") && !reads_less);
}

bool engine_check_job(const EngineVersion *version, const Job *job, GError **error)
{
    return engine_matches(version, job->engine_version, job->engine_match) ||
           fail(error, ERR_INVALID,
                ENGINE_REFUSAL
                "%s%s, and the engine '%s' is %s where "
                "this job runs. Put that binary back and use 'stackfan op retry'. Or, with the new "
                "one on the server and on every Nomad node, deploy again, which makes a revision "
                "for it.",
                job->engine_version,
                job->engine_match == MATCH_PROGRAM ? "" : " and is still being rolled out",
                text_or(job->engine, DEFAULT_ENGINE),
                *version->text ? version->text : "of no known version");
}

bool engine_check_files(const EngineVersion *version, const char *tofu_only, GError **error)
{
    return !tofu_only || engine_has(version, ENGINE_READS_TOFU_FILES) ||
           fail(error, ERR_TEMPLATE,
                "%s: %s does not read .tofu files, and this one has no .tf twin that can stand in "
                "for it. Rename the file to .tf, or choose an engine that is "
                "OpenTofu 1.8 or later",
                tofu_only, version->text);
}
