#include "workers/schema_cache/entries.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/process.h"
#include "support/text.h"
#include "workers/file_lock.h"
#include "workers/providers/checksums.h"
#include "workers/runner/job_dir.h"
#include "workers/runner/untrusted.h"
#include "workers/sandbox/sandbox.h"
#include "workers/schema_cache/front_program.h"
#include "workers/schema_cache/layout.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FAILURE_SUFFIX ".failed"
/* This file holds the provider_file_stamp that the entry had once it was filled. */
#define SEAL_SUFFIX ".stamp"

enum {
    CAPTURE_SECONDS = 120,
    RETRY_SECONDS = 10 * 60
};

static char **set_placeholder(char **env, const char *name, const char *value)
{
    bool unused = false;
    return g_environ_setenv(
        env, name, !*value || text_parse_bool(value, &unused) ? value : "placeholder", TRUE);
}

char **schema_cache_add_placeholders(char **env, const json_t *keys)
{
    g_autoptr(GRegex) secret = g_regex_new("^TF_VAR_|KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL",
                                           G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) given = g_strdupv(env);
    for (char **variable = given; variable && *variable; variable++) {
        g_auto(GStrv) sides = g_strsplit(*variable, "=", 2);
        if (g_regex_match(secret, sides[0], 0, NULL))
            env = set_placeholder(env, sides[0], sides[1]);
    }
    JSON_EACH_FIELD (name, value, keys)
        if (json_is_string(value) && !g_str_has_prefix(name, "TF_VAR_"))
            env = set_placeholder(env, name, json_string_value(value));
    return env;
}

static bool write_durably(const char *path, const void *data, size_t size, int mode, GError **error)
{
    return files_write_bytes(path, data, size, mode, error) &&
           (files_sync(path) || fail_errno(error, "write", path));
}

static bool gave_up(void *cancel_fd)
{
    return process_cancelled(GPOINTER_TO_INT(cancel_fd));
}

/* Threads and processes that share the cache take turns. */
static int take_turn(const SchemaCache *cache, const char *name, GError **error)
{
    g_autofree char *locks = path_join(cache->directory, "locks");
    return file_lock_take(locks, name, gave_up, GINT_TO_POINTER(cache->cancel_fd), error);
}

static bool holds(const char *path, const void *data, size_t size)
{
    g_autoptr(GBytes) bytes = files_read(path, size, NULL);
    return bytes && g_bytes_get_size(bytes) == size &&
           memcmp(g_bytes_get_data(bytes, NULL), data, size) == 0;
}

static bool front_is_whole(const char *path)
{
    return access(path, X_OK) == 0 && holds(path, FRONT_PROGRAM.bytes, FRONT_PROGRAM.size);
}

static bool write_front(const SchemaCache *cache, const char *path, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autoptr(TempDir) staged = temp_dir_new(cache->staging, "front", error);
    g_autofree char *draft = staged ? path_join(staged, "front") : NULL;
    return draft && files_make_dir(directory, error) &&
           write_durably(draft, FRONT_PROGRAM.bytes, FRONT_PROGRAM.size, 0500, error) &&
           files_publish(draft, path, error);
}

char *schema_cache_front(const SchemaCache *cache, GError **error)
{
    g_autofree char *path =
        g_strdup_printf("%s/schemas/front-%.32s", cache->directory, FRONT_PROGRAM.checksum);
    if (front_is_whole(path))
        return g_steal_pointer(&path);
    /* A whole file is never replaced, since jobs that have mounted it would lose it. */
    g_auto(Fd) turn = take_turn(cache, "front", error);
    bool written = turn >= 0 && (front_is_whole(path) || write_front(cache, path, error));
    return written ? g_steal_pointer(&path) : NULL;
}

static char *entry_name(const SchemaCache *cache, const char *checksum, const char *program)
{
    g_autoptr(GPtrArray) variables = strings_new();
    for (char **variable = cache->env; *variable; variable++)
        strings_add(variables, *variable);
    strings_sort(variables);
    g_autofree char *env = strings_join(variables, "\n");
    g_autofree char *name = g_path_get_basename(program);
    g_autofree char *key = g_strjoin("\n", checksum, name, env, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_strdup_printf("%.128s-%.32s", name, digest);
}

/* `root` is a job's directory in all but name. The entry's files are left in `output`. */
static bool run_capture(const SchemaCache *cache, const char *package, const char *program,
                        const char *root, const char *output, GError **error)
{
    g_autofree char *front = schema_cache_front(cache, error);
    if (!front || !files_make_dir(output, error) || !job_dir_make_temp(root, error))
        return false;
    g_autoptr(TempDir) temp = job_dir_temp_path(root);
    const char *const capture[] = {front, CAPTURE_COMMAND, program, output, NULL};
    const char *const readable[] = {package, NULL};
    const char *const writable[] = {output, temp, NULL};
    SandboxRun run = {readable, writable, temp, .offline = true};
    g_auto(GStrv) argv = sandbox_command(cache->sandbox, &run, capture, error);
    if (!argv)
        return false;
    g_auto(GStrv) env = job_dir_mark(root, g_strdupv(cache->env));
    env = g_environ_setenv(g_environ_setenv(env, "HOME", temp, TRUE), "TMPDIR", temp, TRUE);
    int status = 0;
    g_autofree char *text =
        process_run(&(Command){argv[0], (const char *const *)argv, env, temp},
                    (ProcessLimits){CAPTURE_SECONDS, MAX_LOG_HEAD_BYTES, cache->cancel_fd}, &status,
                    NULL, error);
    return text &&
           (status == 0 || fail(error, ERR_INTERNAL, "%s gave no schemas:\n%s", program, text));
}

static bool is_sealed(const char *entry)
{
    g_autofree char *path = g_strconcat(entry, SEAL_SUFFIX, NULL);
    g_autofree char *stamp = provider_file_stamp(entry);
    return stamp && holds(path, stamp, strlen(stamp));
}

static bool seal(const char *entry, const char *draft, GError **error)
{
    g_autofree char *path = g_strconcat(entry, SEAL_SUFFIX, NULL);
    g_autofree char *stamp = provider_file_stamp(entry);
    return (stamp || fail(error, ERR_INTERNAL, "cannot list %s; remove it", entry)) &&
           write_durably(draft, stamp, strlen(stamp), 0400, error) &&
           files_publish(draft, path, error);
}

/* The provider could write to `output`, so only plain files of the known names are taken. A damaged
   entry is mended file by file, since running jobs may yet mount its directory. */
static bool publish(const char *output, const char *draft, const char *entry, GError **error)
{
    static const char *const names[] = {ENTRY_PROTOCOL, ENTRY_SCHEMA, ENTRY_IDENTITIES};
    if (!files_make_dir(entry, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *from = path_join(output, names[i]);
        g_autofree char *to = path_join(entry, names[i]);
        files_remove_tree(to);
        if (!untrusted_exists(from))
            continue;
        g_autoptr(GBytes) bytes = untrusted_read(from, MAX_SCHEMA_BYTES, error);
        if (!bytes ||
            !write_durably(draft, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0400,
                           error) ||
            !files_publish(draft, to, error))
            return false;
    }
    return seal(entry, draft, error);
}

static bool fill(const SchemaCache *cache, const char *package, const char *program,
                 const char *entry, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    g_autoptr(TempDir) root = path_join(cache->staging, id);
    g_autofree char *output = path_join(root, "output");
    g_autofree char *draft = path_join(root, "draft");
    return run_capture(cache, package, program, root, output, error) &&
           publish(output, draft, entry, error);
}

static bool fill_unless_failing(const SchemaCache *cache, const char *package, const char *program,
                                const char *entry, GError **error)
{
    g_autofree char *note = g_strconcat(entry, FAILURE_SUFFIX, NULL);
    struct stat info;
    if (stat(note, &info) == 0 && ABS(time(NULL) - info.st_mtime) < RETRY_SECONDS)
        return fail(error, ERR_UNAVAILABLE, "%s gave no schemas; see %s", program, note);
    unlink(note);
    g_autoptr(GError) cause = NULL;
    if (fill(cache, package, program, entry, &cause))
        return true;
    if (cause && !process_cancelled(cache->cancel_fd))
        g_file_set_contents(note, cause->message, -1, NULL);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

char *schema_cache_entry(const SchemaCache *cache, const char *package, const char *program,
                         GError **error)
{
    g_autofree char *records = path_join(cache->directory, CHECKSUMS_DIR);
    g_autofree char *checksum = provider_checksum(records, package, error);
    if (!checksum)
        return NULL;
    g_autofree char *name = entry_name(cache, checksum, program);
    g_autofree char *entry = path_join(cache->directory, "schemas", name);
    if (is_sealed(entry))
        return g_steal_pointer(&entry);
    g_auto(Fd) turn = take_turn(cache, name, error);
    bool filled = turn >= 0 &&
                  (is_sealed(entry) || fill_unless_failing(cache, package, program, entry, error));
    return filled ? g_steal_pointer(&entry) : NULL;
}
