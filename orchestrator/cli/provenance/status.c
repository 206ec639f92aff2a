#include "cli/provenance/status.h"

#include "model/provenance.h"
#include "support/files.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

enum {
    /* With more, Git looks at the whole work tree. */
    MAX_ASKED_PATHS = 200
};

struct StatusQuestion {
    const char *work_tree;
    const Sources *sources;
    GHashTable *leading; /* the files that were read, and the directories above them */
    GHashTable *asked;
    bool has_outsider; /* a file lies outside the work tree */
    bool has_nested;   /* a file lies in a submodule, or in another repository */
};

static bool is_below_any(const char *path, GHashTable *directories)
{
    for (g_autofree char *place = g_strdup(path); *place; *strrchr(place, '/') = '\0')
        if (g_hash_table_contains(directories, place))
            return true;
    return false;
}

static void add_file(StatusQuestion *question, const char *path)
{
    if (!path_is_within(path, question->work_tree)) {
        question->has_outsider = true;
        return;
    }
    g_hash_table_add(question->asked, g_strdup(path));
    for (g_autofree char *place = g_strdup(path);
         strlen(place) > strlen(question->work_tree) &&
         g_hash_table_add(question->leading, g_strdup(place));
         *strrchr(place, '/') = '\0') {
        /* Git tells of these only if it is asked for them, and not for what lies below. */
        bool is_nested = files_exist(place, ".git");
        if (is_nested || g_file_test(place, G_FILE_TEST_IS_SYMLINK))
            g_hash_table_add(question->asked, g_strdup(place));
        question->has_nested |= is_nested;
    }
}

StatusQuestion *status_question_new(const char *work_tree, const Sources *sources)
{
    StatusQuestion *question = g_new(StatusQuestion, 1);
    *question = (StatusQuestion){work_tree, sources,
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                 .has_outsider = sources->has_nameless};
    GHashTableIter each;
    void *path = NULL;
    for (g_hash_table_iter_init(&each, sources->paths); g_hash_table_iter_next(&each, &path, NULL);)
        add_file(question, path);
    for (g_hash_table_iter_init(&each, sources->searched);
         g_hash_table_iter_next(&each, &path, NULL);)
        if (path_is_within(path, question->work_tree))
            g_hash_table_add(question->asked, g_strdup(path));
    return question;
}

void status_question_free(StatusQuestion *question)
{
    g_hash_table_unref(question->leading);
    g_hash_table_unref(question->asked);
    g_free(question);
}

void status_question_add_paths(const StatusQuestion *question, GPtrArray *argv)
{
    guint before = argv->len;
    GHashTableIter each;
    void *path = NULL;
    for (g_hash_table_iter_init(&each, question->asked);
         g_hash_table_iter_next(&each, &path, NULL);) {
        g_autofree char *parent = g_path_get_dirname(path);
        if (!is_below_any(parent, question->asked))
            g_ptr_array_add(
                argv, g_build_filename(".", (char *)path + strlen(question->work_tree), NULL));
    }
    if (argv->len - before > MAX_ASKED_PATHS)
        g_ptr_array_set_size(argv, (int)before);
}

/* Returns the absolute path that a line is about, or NULL. */
static char *path_of(const StatusQuestion *question, const char *line)
{
    int fields = *line == '1' ? 8 : *line == 'u' ? 10 : *line == '?' || *line == '!' ? 1 : 0;
    g_auto(GStrv) parts = g_strsplit(line, " ", fields + 1);
    if (!fields || (int)g_strv_length(parts) <= fields)
        return NULL;
    const char *name = parts[fields];
    size_t length = strlen(name);
    g_autofree char *quoted = length > 2 && *name == '"' ? g_strndup(name + 1, length - 2) : NULL;
    g_autofree char *plain = quoted ? g_strcompress(quoted) : g_strdup(name);
    g_autofree char *path = path_join(question->work_tree, plain);
    return g_canonicalize_filename(path, "/");
}

/* A file that is gone was not read, and yet the commit would have given it. */
static bool makes_dirty(const StatusQuestion *question, const char *line)
{
    g_autofree char *path = path_of(question, line);
    if (!path)
        return false;
    if (g_hash_table_contains(question->leading, path) ||
        (*line != '!' && is_below_any(path, question->sources->packages)))
        return true;
    return *line != '?' && *line != '!' && !g_file_test(path, G_FILE_TEST_EXISTS) &&
           is_below_any(path, question->sources->searched);
}

void status_question_answer(const StatusQuestion *question, GStrv lines, json_t *provenance)
{
    static const char commit_mark[] = "# branch.oid ";
    bool is_dirty = question->has_outsider;
    for (char **line = lines; *line; line++) {
        /* Before the first commit, a word stands in its place. */
        if (g_str_has_prefix(*line, commit_mark))
            provenance_put(provenance, "commit", *line + strlen(commit_mark), NULL);
        is_dirty = is_dirty || makes_dirty(question, *line);
    }
    if (is_dirty || !question->has_nested)
        json_object_set_new(provenance, "dirty", json_boolean(is_dirty));
}
