#include "cli/output/progress.h"

#include "model/status.h"
#include "support/text.h"

#include <string.h>
#include <sys/ioctl.h>

enum {
    BAR_WIDTH = 20,
    SHOWN_REASON_BYTES = 200
};

Progress progress_new(FILE *stream)
{
    return (Progress){stream, print_is_terminal(stream), 0, g_get_monotonic_time(), -1};
}

void progress_erase(Progress *progress)
{
    if (progress->drawn_lines)
        (void)fprintf(progress->stream, "\r\033[%dA\033[J", progress->drawn_lines);
    progress->drawn_lines = 0;
}

static int count_of(const json_t *counts, TaskStatus status)
{
    return (int)json_int(counts, TASK_STATUS_NAMES[status]);
}

static int unfinished(const json_t *counts)
{
    return count_of(counts, TASK_WAITING) + count_of(counts, TASK_RUNNING);
}

static void print_bar(FILE *stream, const json_t *counts)
{
    static const char *const marks[TASK_STATUS_COUNT] = {[TASK_COMPLETE] = "█",
                                                         [TASK_FAILED] = "▓",
                                                         [TASK_CANCELLED] = "▒",
                                                         [TASK_SKIPPED] = "▒",
                                                         [TASK_UNCHANGED] = "▒"};
    int total = (int)json_int(counts, "total");
    int sum = 0;
    int drawn = 0;
    for (TaskStatus status = TASK_COMPLETE; status < TASK_STATUS_COUNT; status++) {
        sum += count_of(counts, status);
        for (; drawn < sum * BAR_WIDTH / total; drawn++)
            print_styled(stream, style_for(TASK_STATUS_NAMES[status]), "%s", marks[status]);
    }
    for (; drawn < BAR_WIDTH; drawn++)
        print_styled(stream, DIM, "░");
    print(stream, "  ");
}

static void print_region(FILE *stream, const json_t *region, int name_width)
{
    const json_t *counts = json_field(region, "counts");
    int total = (int)json_int(counts, "total");
    print(stream, "  %-*s  ", name_width, json_text(region, "region"));
    if (print_is_terminal(stream))
        print_bar(stream, counts);
    print(stream, "%d/%d", total - unfinished(counts), total);
    const char *separator = "  ";
    for (TaskStatus status = TASK_RUNNING; status < TASK_STATUS_COUNT; status++) {
        if (count_of(counts, status) == 0)
            continue;
        print(stream, "%s", separator);
        print_styled(stream, style_for(TASK_STATUS_NAMES[status]), "%d %s",
                     count_of(counts, status), TASK_STATUS_NAMES[status]);
        separator = ", ";
    }
    print(stream, "\n");
}

/* Returns the number of lines printed. Omits finished regions if not all fit in `room` lines. */
static int print_regions(FILE *stream, const json_t *operation, int room)
{
    const json_t *regions = json_field(operation, "regions");
    int name_width = 0;
    JSON_EACH (region, regions) {
        int length = (int)strlen(json_text(region, "region"));
        name_width = MAX(name_width, length);
    }
    int printed = 0;
    JSON_EACH (region, regions) {
        const json_t *counts = json_field(region, "counts");
        bool crowded_out = (int)json_array_size(regions) > room && unfinished(counts) == 0;
        if (json_int(counts, "total") > 0 && !crowded_out && printed < room) {
            print_region(stream, region, name_width);
            printed++;
        }
    }
    return printed;
}

void progress_print_regions(FILE *stream, const json_t *operation)
{
    print_regions(stream, operation, G_MAXINT);
}

static void print_clock(Progress *progress, const json_t *operation)
{
    const json_t *counts = json_field(operation, "counts");
    int ended = count_of(counts, TASK_COMPLETE) + count_of(counts, TASK_FAILED);
    int left = 0;
    JSON_EACH (region, json_field(operation, "regions"))
        left += unfinished(json_field(region, "counts"));
    /* Time in the queue says nothing about the pace. */
    if (progress->jobs_at_start < 0 || json_field(operation, "waiting_for")) {
        progress->jobs_at_start = ended;
        progress->start_time = g_get_monotonic_time();
    }
    gint64 watched = g_get_monotonic_time() - progress->start_time;
    int seen = ended - progress->jobs_at_start;
    int total = (int)json_int(counts, "total");
    g_autofree char *elapsed = text_duration(watched / G_USEC_PER_SEC);
    g_autofree char *estimate =
        seen ? text_duration(watched / seen * left / G_USEC_PER_SEC + 1) : NULL;
    print_styled(progress->stream, DIM, "  %d of %d finished in %s%s%s%s\n", total - left, total,
                 elapsed, estimate ? ", about " : "", estimate ? estimate : "",
                 estimate ? " left" : "");
}

static void print_task(FILE *stream, const json_t *task)
{
    const char *result = json_text(task, "result");
    const char *reason = json_text_or(task, "reason", "");
    g_autofree char *account = account_text(task);
    g_autofree char *headline = g_strndup(reason, strcspn(reason, "\n"));
    text_truncate(headline, SHOWN_REASON_BYTES);
    print_styled(stream, style_for(result), "%-9s", result);
    print(stream, "  %s  %s: %s\n", json_text(task, "region"), account, headline);
}

void progress_update(Progress *progress, const json_t *operation, const json_t *finished_tasks)
{
    progress_erase(progress);
    JSON_EACH (task, finished_tasks)
        if (!progress->live ||
            g_str_equal(json_text(task, "result"), TASK_STATUS_NAMES[TASK_FAILED]))
            print_task(progress->stream, task);
    if (progress->live && json_array_size(json_field(operation, "regions")) > 0) {
        struct winsize size = {0};
        ioctl(fileno(progress->stream), TIOCGWINSZ, &size);
        /* Turn wrapping off while drawing, since a wrapped line would make drawn_lines wrong. */
        (void)fputs("\033[?7l", progress->stream);
        progress->drawn_lines = 1 + print_regions(progress->stream, operation,
                                                  size.ws_row ? size.ws_row - 3 : G_MAXINT);
        print_clock(progress, operation);
        (void)fputs("\033[?7h", progress->stream);
    }
    (void)fflush(progress->stream);
}
