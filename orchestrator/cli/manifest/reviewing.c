#include "cli/manifest/reviewing.h"

#include "cli/follow.h"

#define REVIEWS_PATH "/stackfan/v1/manifest-reviews"

enum {
    FIRST_PAUSE_MICROSECONDS = 20000,
    LONGEST_PAUSE_MICROSECONDS = 500000
};

static bool steer(Cli *cli, const char *path, const char *verb, GError **error)
{
    g_autofree char *whole = g_strjoin("/", path, verb, NULL);
    g_autoptr(json_t) answer = cli_call(cli, "POST", whole, NULL, error);
    return answer != NULL;
}

static json_t *follow(Cli *cli, const char *path, GError **error)
{
    bool has_stopped = false;
    for (gulong pause = FIRST_PAUSE_MICROSECONDS;;
         pause = MIN(pause * 5 / 4, LONGEST_PAUSE_MICROSECONDS)) {
        g_autoptr(json_t) review = cli_call(cli, "GET", path, NULL, error);
        if (!review || json_field(review, "sets"))
            return g_steal_pointer(&review);
        bool stops = follow_was_interrupted() && !has_stopped;
        bool resumes = g_str_equal(json_text(review, "status"), "interrupted");
        if ((stops || resumes) && !steer(cli, path, stops ? "stop" : "resume", error))
            return NULL;
        has_stopped |= stops;
        g_usleep(pause);
    }
}

json_t *reviewing_run(Cli *cli, const json_t *manifest, GError **error)
{
    g_autoptr(json_t) answer = follow_send(cli, "POST", REVIEWS_PATH, manifest, error);
    if (!answer)
        return NULL;
    g_autofree char *path = g_strjoin("/", REVIEWS_PATH, json_text(answer, "review_id"), NULL);
    follow_catch_interrupts(true);
    json_t *review = follow(cli, path, error);
    follow_catch_interrupts(false);
    return review;
}
