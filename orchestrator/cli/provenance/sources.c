#include "cli/provenance/sources.h"

#include "support/files.h"
#include "support/list.h"
#include "support/template_layout.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static Sources noted;
static SourceRole anchor_role;

static GHashTable *path_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void sources_begin(void)
{
    /* The demo runs commands inside its own. */
    sources_end();
    noted =
        (Sources){.paths = path_set_new(), .searched = path_set_new(), .packages = path_set_new()};
    anchor_role = SOURCE_ONLY_COUNTS;
}

void sources_end(void)
{
    g_clear_pointer(&noted.anchor, g_free);
    g_clear_pointer(&noted.paths, g_hash_table_unref);
    g_clear_pointer(&noted.searched, g_hash_table_unref);
    g_clear_pointer(&noted.packages, g_hash_table_unref);
}

const Sources *sources_noted(void)
{
    return noted.paths ? &noted : NULL;
}

static void offer_anchor(const char *directory, SourceRole role)
{
    if (role >= anchor_role)
        return;
    string_replace(&noted.anchor, directory);
    anchor_role = role;
    noted.has_content = true;
}

void sources_note(const char *path, SourceRole role)
{
    if (!noted.paths)
        return;
    g_autofree char *real = realpath(path, NULL);
    if (!real) {
        noted.has_nameless = true;
        /* A manifest from a pipe has no repository, whatever its templates have. */
        if (role == SOURCE_LEADS)
            offer_anchor(NULL, role);
        return;
    }
    bool is_package = g_file_test(real, G_FILE_TEST_IS_DIR);
    g_autofree char *parent = g_path_get_dirname(real);
    offer_anchor(is_package ? real : parent, role);
    if (is_package)
        g_hash_table_add(noted.packages, g_strdup(real));
    g_hash_table_add(noted.paths, g_steal_pointer(&real));
}

static bool is_fetched(const BundleFile *file)
{
    return g_str_has_prefix(file->path, FETCHED_MODULES_DIR "/") ||
           strstr(file->path, "/" FETCHED_MODULES_DIR "/");
}

void sources_note_template(const char *directory, const Bundle *files)
{
    if (!noted.paths)
        return;
    offer_anchor(directory, SOURCE_LEADS);
    /* The files start above the root module if it reaches out of its directory. */
    g_autoptr(json_t) record = bundle_read_json(files, TEMPLATE_RECORD);
    const char *root = json_text_or(record, "root", "");
    g_autofree char *top = g_str_has_suffix(directory, root)
                               ? g_strndup(directory, strlen(directory) - strlen(root))
                               : g_strdup(directory);
    g_autoptr(GPtrArray) all = bundle_files(files);
    FOR_EACH (const BundleFile, file, all) {
        g_autofree char *path = path_join(top, file->path);
        /* Stackfan's own records are not on the disk. */
        char *real = is_fetched(file) ? NULL : realpath(path, NULL);
        if (!real)
            continue;
        g_autofree char *parent = g_path_get_dirname(path);
        g_hash_table_add(noted.paths, real);
        if (path_is_within(parent, directory) ||
            g_regex_match_simple("\\.(tf|tofu)(\\.json)?$", path, G_REGEX_RAW, 0))
            g_hash_table_add(noted.searched, g_steal_pointer(&parent));
        g_hash_table_add(noted.paths, g_steal_pointer(&path));
    }
}
