#include "workers/executors/nomad/worker/templates.h"

#include "support/list.h"
#include "support/process.h"
#include "workers/file_lock.h"
#include "workers/runner/job_dir.h"

#define LIST_FILE "list.json" /* {path: whether it is executable}; written last */
#define FILES_DIR "files"

static Bundle *load(const char *directory, const char *digest)
{
    g_autoptr(json_t) list = job_dir_read_json(directory, LIST_FILE);
    g_autoptr(Bundle) template = bundle_new();
    JSON_EACH_FIELD (name, executable, list) {
        g_autofree char *path = path_join(directory, FILES_DIR, name);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
        g_autoptr(GBytes) content = file ? g_mapped_file_get_bytes(file) : NULL;
        if (!content || !bundle_add(template, name, content, json_is_true(executable), NULL))
            return NULL;
    }
    return g_str_equal(bundle_digest(template), digest) ? g_steal_pointer(&template) : NULL;
}

static bool save(const Bundle *template, const char *directory, GError **error)
{
    g_autoptr(json_t) list = json_object();
    g_autoptr(GPtrArray) files = bundle_files(template);
    FOR_EACH (const BundleFile, file, files)
        json_object_set_new(list, file->path, json_boolean(file->executable));
    g_autofree char *text = json_encode(list, 0);
    g_autofree char *path = path_join(directory, FILES_DIR);
    files_remove_tree(directory);
    return bundle_write(template, path, error) && files_write(directory, LIST_FILE, text, error);
}

static bool is_cancelled(void *retry_limit)
{
    return process_cancelled(((const RetryLimit *)retry_limit)->cancel_fd);
}

Bundle *templates_get(const char *node_directory, const char *digest, const json_t *link,
                      RetryLimit retry_limit, GError **error)
{
    g_autofree char *directory = path_join(node_directory, "cache", "templates", digest);
    g_autoptr(Bundle) template = load(directory, digest);
    if (template)
        return g_steal_pointer(&template);
    g_autofree char *locks = path_join(node_directory, "cache", "locks");
    g_auto(Fd) turn = file_lock_take(locks, digest, is_cancelled, &retry_limit, error);
    if (turn < 0 || (template = load(directory, digest)))
        return g_steal_pointer(&template);
    g_autoptr(json_t) answer = link_call_with_retries(link, "template", NULL, retry_limit, error);
    template = answer ? bundle_from_json(json_field(answer, "files"), error) : NULL;
    if (template && !g_str_equal(bundle_digest(template), digest))
        return fail_null(error, ERR_INTERNAL, "the server sent another template than the job's");
    return template && save(template, directory, error) ? g_steal_pointer(&template) : NULL;
}
