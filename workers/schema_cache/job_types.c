#include "workers/schema_cache/job_types.h"

#include "support/bounds.h"
#include "support/list.h"
#include "workers/schema_cache/type_names.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

static bool is_configuration(const char *path)
{
    return g_str_has_suffix(path, ".tf") || g_str_has_suffix(path, ".tf.json") ||
           g_str_has_suffix(path, ".tofu") || g_str_has_suffix(path, ".tofu.json");
}

static bool scan_template(GHashTable *names, const Bundle *template)
{
    g_autoptr(GPtrArray) files = bundle_files(template);
    FOR_EACH (const BundleFile, file, files)
        if (is_configuration(file->path) &&
            !type_names_scan(names, g_bytes_get_data(file->content, NULL),
                             g_bytes_get_size(file->content)))
            return false;
    return true;
}

static bool scan_entry(GHashTable *names, Archive *archive, size_t *room)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char block[KIB(64)];
    la_ssize_t count = 0;
    while ((count = archive_read_data(archive, block, sizeof block)) > 0 &&
           (size_t)count <= *room) {
        g_string_append_len(text, block, count);
        *room -= (size_t)count;
    }
    return count == 0 && type_names_scan(names, text->str, text->len);
}

/* A plan is a zip file that holds its own copies of the states and the configuration. */
static bool scan_plan(GHashTable *names, GBytes *plan)
{
    g_autoptr(Archive) archive = archive_read_new();
    archive_read_support_format_zip_seekable(archive);
    size_t room = MAX_SHOWN_PLAN_BYTES;
    int status =
        archive_read_open_memory(archive, g_bytes_get_data(plan, NULL), g_bytes_get_size(plan));
    for (struct archive_entry *entry = NULL;
         status == ARCHIVE_OK &&
         (status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK;)
        if (g_strcmp0(archive_entry_pathname(entry), "tfplan") != 0 &&
            !scan_entry(names, archive, &room))
            return false;
    return status == ARCHIVE_EOF;
}

char *job_types_list(const Bundle *template, const char *state, GBytes *plan)
{
    g_autoptr(GHashTable) names = type_names_new();
    bool complete = scan_template(names, template) &&
                    (!state || type_names_scan(names, state, strlen(state))) &&
                    (!plan || scan_plan(names, plan));
    return complete ? type_names_format(names) : NULL;
}
