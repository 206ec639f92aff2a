#include "cli/provenance/statement.h"

#include "cli/output/print.h"
#include "cli/provenance/ci_job.h"
#include "cli/provenance/git.h"
#include "model/provenance.h"
#include "template/source.h"

static json_t *stated;

void statement_begin(const Arguments *arguments)
{
    if (arguments_has(arguments, FLAG_DRY_RUN))
        return;
    sources_begin();
    if (arguments_value(arguments, FLAG_FILE))
        sources_note(arguments_value(arguments, FLAG_FILE), SOURCE_LEADS);
    for (guint i = 0; i < arguments->options->len; i++) {
        Option option = g_array_index(arguments->options, Option, i);
        if (option.flag == FLAG_VAR_FILE)
            sources_note(option.value, SOURCE_FOLLOWS);
        if (option.flag == FLAG_ACCOUNTS_FILE)
            sources_note(option.value, SOURCE_ONLY_COUNTS);
    }
}

void statement_end(void)
{
    sources_end();
    g_clear_pointer(&stated, json_decref);
}

/* A job may check out any repository, anywhere. So its variables count only for a work tree that is
   at the job's commit, or has the job's repository as its remote. */
static void add_job(json_t *provenance, const char *work_tree)
{
    g_autoptr(json_t) job = ci_job_describe();
    const char *commit = json_text(provenance, "commit");
    const char *jobs_commit = json_text(job, "commit");
    bool is_at_commit = jobs_commit && (commit ? g_str_equal(commit, jobs_commit)
                                               : git_is_at(work_tree, jobs_commit));
    if (!is_at_commit && !ci_job_is_same_repository(json_text(provenance, "repository"),
                                                    json_text(job, "repository")))
        return;
    if (!is_at_commit)
        json_object_del(job, "commit");
    json_object_update(provenance, job);
}

static void add_own_variables(json_t *provenance)
{
    static const char *const variables[][2] = {{"STACKFAN_REPOSITORY", "repository"},
                                               {"STACKFAN_COMMIT", "commit"},
                                               {"STACKFAN_PULL_REQUEST", "pull_request"}};
    g_autofree char *found = g_strdup(json_text(provenance, "commit"));
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = g_getenv(variables[i][0]);
        g_autoptr(GError) error = NULL;
        if (!value || !*value || provenance_put(provenance, variables[i][1], value, &error))
            continue;
        print_styled(stderr, YELLOW, "Warning: ");
        print(stderr, "%s is ignored: %s\n", variables[i][0], error->message);
    }
    /* The files were compared with another commit. */
    if (found && !g_str_has_prefix(found, json_text(provenance, "commit")))
        json_object_del(provenance, "dirty");
}

const json_t *statement_get(void)
{
    const Sources *sources = sources_noted();
    if (!stated && sources && sources->has_content) {
        g_autofree char *work_tree = sources->anchor ? source_work_tree(sources->anchor) : NULL;
        stated = work_tree ? git_describe(work_tree, sources) : json_object();
        if (work_tree)
            add_job(stated, work_tree);
        add_own_variables(stated);
    }
    return json_object_size(stated) ? stated : NULL;
}

void statement_offer_link(const char *pull_request)
{
    if (!pull_request)
        return;
    statement_get();
    g_autoptr(json_t) before = stated;
    stated = provenance_with_link(before, pull_request);
}
