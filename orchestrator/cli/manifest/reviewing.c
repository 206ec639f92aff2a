#include "cli/manifest/reviewing.h"

#include "cli/follow.h"
#include "cli/output/progress.h"
#include "support/text.h"

#include <sys/eventfd.h>

enum {
    FIRST_PAUSE_MICROSECONDS = 20000,
    LONGEST_PAUSE_MICROSECONDS = 500000,
    /* Between two lines of progress in a log. */
    QUIET_MICROSECONDS = 5000000,
};

typedef struct {
    Cli *cli;
    const char *id;
    Progress progress;
    gint64 shown_time; /* of the last line of progress; 0 before the first */
    int shown_count;
    bool is_stopping;
} Planning;

char *reviewing_path(const char *review_id)
{
    g_autofree char *id = g_uri_escape_string(review_id, NULL, FALSE);
    return g_strconcat(REVIEWS_PATH "/", id, NULL);
}

static bool steer(const Planning *planning, const char *verb, GError **error)
{
    g_autofree char *review = reviewing_path(planning->id);
    g_autofree char *path = g_strjoin("/", review, verb, NULL);
    g_autoptr(json_t) answer = cli_call(planning->cli, "POST", path, NULL, error);
    return answer != NULL;
}

static void show_progress(Planning *planning, const json_t *counts)
{
    int total = (int)json_int(counts, "total");
    int finished = total - (int)json_int(counts, "unfinished");
    gint64 now = g_get_monotonic_time();
    bool is_due = planning->progress.live || now - planning->shown_time > QUIET_MICROSECONDS;
    if (planning->shown_time && (finished == planning->shown_count || !is_due))
        return;
    planning->shown_time = now;
    planning->shown_count = finished;
    progress_erase(&planning->progress);
    print(stderr, "Planning review %.8s: %d of %d instance%s", planning->id, finished, total,
          text_plural(total));
    if (json_int(counts, "failed"))
        print_styled(stderr, RED, ", %d failed", (int)json_int(counts, "failed"));
    print(stderr, "\n");
    planning->progress.drawn_lines = planning->progress.live;
}

static bool answer_interrupts(Planning *planning, GError **error)
{
    eventfd_t count = 0;
    bool is_new = eventfd_read(follow_interrupt_fd(), &count) == 0;
    if (planning->is_stopping)
        return !is_new || fail(error, ERR_INTERNAL,
                               "left while the jobs of review %.8s were still stopping; they "
                               "change nothing",
                               planning->id);
    if (!follow_was_interrupted())
        return true;
    planning->is_stopping = true;
    progress_erase(&planning->progress);
    print_styled(stderr, YELLOW, "Stopping the planning. Ctrl-C again leaves at once.\n");
    return steer(planning, "stop", error);
}

static json_t *follow(Planning *planning, GError **error)
{
    g_autofree char *path = reviewing_path(planning->id);
    for (gulong pause = FIRST_PAUSE_MICROSECONDS;;
         pause = MIN(pause * 5 / 4, LONGEST_PAUSE_MICROSECONDS)) {
        g_autoptr(json_t) review = cli_call(planning->cli, "GET", path, NULL, error);
        if (!review || json_field(review, "sets"))
            return g_steal_pointer(&review);
        show_progress(planning, json_field(review, "counts"));
        bool resumes = g_str_equal(json_text(review, "status"), "interrupted");
        if (!answer_interrupts(planning, error) || (resumes && !steer(planning, "resume", error)))
            return NULL;
        g_usleep(pause);
    }
}

json_t *reviewing_run(Cli *cli, const json_t *manifest, GError **error)
{
    /* Ctrl-C is caught from before the request, so that it can never leave the planning running. */
    follow_catch_interrupts(true);
    const int interrupts = follow_interrupt_fd();
    ClientRequest request = {"POST", REVIEWS_PATH, manifest, .starts_jobs = true,
                             .interrupt_fd = &interrupts};
    g_autoptr(json_t) answer = cli_send(cli, request, error);
    Planning planning = {cli, json_text(answer, "review_id"), .progress = progress_new(stderr)};
    json_t *review = answer ? follow(&planning, error) : NULL;
    progress_erase(&planning.progress);
    follow_catch_interrupts(false);
    return review;
}
