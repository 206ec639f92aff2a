#include "cli/provenance/ci_job.h"

#include "model/provenance.h"
#include "support/bounds.h"
#include "support/text.h"

#include <string.h>

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static void put(json_t *job, const char *key, const char *text)
{
    if (text)
        provenance_put(job, key, text, NULL);
}

static char *joined(const char *start, const char *middle, const char *end)
{
    return start && end ? g_strconcat(start, middle, end, NULL) : NULL;
}

/* Once a pull request is merged, and under pull_request_target, only the event names it. */
static char *link_in_github_event(void)
{
    const char *path = variable("GITHUB_EVENT_PATH");
    if (!path || !g_str_has_prefix(text_or(variable("GITHUB_EVENT_NAME"), ""), "pull_request") ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    g_autofree char *text = text_read_file(path, MIB(4), NULL);
    g_autoptr(json_t) event = text ? json_decode(text, 0, path, NULL) : NULL;
    return g_strdup(json_text(json_field(event, "pull_request"), "html_url"));
}

static void describe_github(json_t *job)
{
    g_autofree char *repository =
        joined(variable("GITHUB_SERVER_URL"), "/", variable("GITHUB_REPOSITORY"));
    g_autofree char *number =
        text_capture("^refs/pull/([0-9]+)/", G_REGEX_RAW, text_or(variable("GITHUB_REF"), ""));
    g_autofree char *from_ref = joined(repository, "/pull/", number);
    g_autofree char *from_event = link_in_github_event();
    put(job, "repository", repository);
    put(job, "commit", variable("GITHUB_SHA"));
    put(job, "pull_request", from_event ? from_event : from_ref);
}

/* CI_REPOSITORY_URL holds the job's token. A fork's merge request belongs to the target project. */
static void describe_gitlab(json_t *job)
{
    g_autofree char *link = joined(variable("CI_MERGE_REQUEST_PROJECT_URL"), "/-/merge_requests/",
                                   variable("CI_MERGE_REQUEST_IID"));
    put(job, "repository", variable("CI_PROJECT_URL"));
    put(job, "commit", variable("CI_COMMIT_SHA"));
    put(job, "pull_request", link);
}

json_t *ci_job_describe(void)
{
    json_t *job = json_object();
    if (variable("GITHUB_ACTIONS"))
        describe_github(job);
    else if (variable("GITLAB_CI"))
        describe_gitlab(job);
    return job;
}

/* Returns "HOST/PATH". */
static char *place_of(const char *address)
{
    const char *mark = strstr(address, "://");
    const char *host = mark ? mark + strlen("://") : address;
    int length = (int)strcspn(host, ":/");
    const char *path = host + (mark ? strcspn(host, "/") : (size_t)length);
    return g_strdup_printf("%.*s/%s", length, host, path + strspn(path, ":/"));
}

bool ci_job_is_same_repository(const char *one, const char *other)
{
    g_autofree char *first = one ? place_of(one) : NULL;
    g_autofree char *second = other ? place_of(other) : NULL;
    return first && second && g_ascii_strcasecmp(first, second) == 0;
}
