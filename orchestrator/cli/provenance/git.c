#include "cli/provenance/git.h"

#include "cli/provenance/status.h"
#include "model/provenance.h"
#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"
#include "support/process.h"
#include "support/text.h"

#include <string.h>

enum {
    GIT_SECONDS = 5
};

/* Inside a hook, GIT_DIR and its like name another repository. The user's configuration stays,
   since it says which owners to trust. */
static char **quiet_environment(const char *work_tree)
{
    g_auto(GStrv) names = g_listenv();
    char **env = g_get_environ();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "GIT_") && !g_str_has_prefix(*name, "GIT_CONFIG_"))
            env = g_environ_unsetenv(env, *name);
    g_autofree char *parent = g_path_get_dirname(work_tree);
    const char *const settings[][2] = {{"GIT_CEILING_DIRECTORIES", parent},
                                       {"GIT_OPTIONAL_LOCKS", "0"},
                                       {"GIT_LITERAL_PATHSPECS", "1"},
                                       /* A partial clone would fetch what it lacks. */
                                       {"GIT_NO_LAZY_FETCH", "1"},
                                       {"GIT_ALLOW_PROTOCOL", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        env = g_environ_setenv(env, settings[i][0], settings[i][1], TRUE);
    return env;
}

static void add_words(GPtrArray *argv, const char *words)
{
    g_auto(GStrv) parts = g_strsplit(words, " ", -1);
    for (char **part = parts; *part; part++)
        strings_add(argv, *part);
}

/* Returns the output's lines, or NULL if Git fails or takes too long. */
static GStrv run_git(const char *work_tree, GPtrArray *argv)
{
    g_autofree char *program = g_find_program_in_path("git");
    if (!program)
        return NULL;
    g_auto(GStrv) env = quiet_environment(work_tree);
    g_ptr_array_add(argv, NULL);
    Command command = {program, (const char *const *)argv->pdata, env, work_tree};
    int status = -1;
    g_autofree char *errors = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *output =
        process_run(&command, (ProcessLimits){GIT_SECONDS, MIB(16), -1}, &status, &errors, &error);
    return output && status == 0 ? g_strsplit(output, "\n", -1) : NULL;
}

/* Each line is "KEY VALUE". Every repository has a format version, so Git finds at least that. */
static GStrv read_settings(const char *work_tree)
{
    g_autoptr(GPtrArray) argv = strings_new();
    add_words(argv, "git config --get-regexp "
                    "^(core\\.repositoryformatversion|remote\\..*\\.url|filter\\..*)$");
    return run_git(work_tree, argv);
}

/* The remote is "origin", or else the first. */
static void put_repository(json_t *provenance, GStrv settings)
{
    g_autofree char *address = NULL;
    for (char **line = settings; *line; line++) {
        bool is_origin = g_str_has_prefix(*line, "remote.origin.url ");
        if (is_origin || (!address && g_str_has_prefix(*line, "remote.") && strchr(*line, ' ')))
            string_replace(&address, strchr(*line, ' ') + 1);
        if (is_origin)
            break;
    }
    g_autofree char *clean = address ? provenance_clean_address(address) : NULL;
    if (clean)
        provenance_put(provenance, "repository", clean, NULL);
}

/* Git passes a file through its filter to compare it. Fails if a filter cannot be turned off. */
static bool turn_filters_off(GPtrArray *argv, GStrv settings)
{
    for (char **line = settings; *line; line++) {
        if (!g_str_has_prefix(*line, "filter."))
            continue;
        /* No attribute can name a filter that has a space in its name. */
        g_autofree char *key = g_strndup(*line, strcspn(*line, " "));
        if (strchr(key, '='))
            return false;
        if (g_str_has_suffix(key, "."))
            continue;
        strings_add(argv, "-c");
        g_ptr_array_add(argv, g_strconcat(key, "=", NULL));
    }
    return true;
}

json_t *git_describe(const char *work_tree, const Sources *sources)
{
    json_t *provenance = json_object();
    g_auto(GStrv) settings = read_settings(work_tree);
    if (!settings)
        return provenance;
    put_repository(provenance, settings);
    g_autoptr(GPtrArray) argv = strings_new();
    add_words(argv, "git -c core.fsmonitor= -c core.hooksPath=/dev/null -c core.quotePath=true");
    if (!turn_filters_off(argv, settings))
        return provenance;
    /* To look inside a submodule, Git would run again, with that one's filters. */
    add_words(argv, "status --porcelain=v2 --branch --no-ahead-behind --no-renames "
                    "--untracked-files=normal --ignored=matching --ignore-submodules=dirty --");
    g_autoptr(StatusQuestion) question = status_question_new(work_tree, sources);
    status_question_add_paths(question, argv);
    g_auto(GStrv) lines = run_git(work_tree, argv);
    if (lines)
        status_question_answer(question, lines, provenance);
    return provenance;
}

static char *first_line(const char *directory, const char *name)
{
    g_autofree char *path = path_join(directory, ".git", name);
    char *text =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? text_read_file(path, KIB(4), NULL) : NULL;
    return text ? g_strchomp(text) : NULL;
}

/* A fresh checkout has its branch in a file of its own, and not yet among the packed ones. */
bool git_is_at(const char *work_tree, const char *commit)
{
    g_autofree char *head = first_line(work_tree, "HEAD");
    g_autofree char *tip = head && g_str_has_prefix(head, "ref: refs/heads/")
                               ? first_line(work_tree, head + strlen("ref: "))
                               : g_strdup(head);
    return tip && commit && g_str_equal(tip, commit);
}
