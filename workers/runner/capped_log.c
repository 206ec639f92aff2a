#include "workers/runner/capped_log.h"

#include "workers/runner/job_dir.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Returns how much was written. If that is not all, errno says why. */
static size_t write_some(int fd, const char *data, size_t size)
{
    size_t done = 0;
    ssize_t count = 0;
    while (done < size && (count = TEMP_FAILURE_RETRY(write(fd, data + done, size - done))) > 0)
        done += (size_t)count;
    return done;
}

static void cut_tail(CappedLog *log)
{
    if (log->tail->len <= log->tail_limit)
        return;
    g_string_erase(log->tail, 0, (gssize)(log->tail->len - log->tail_limit));
    log->truncated = true;
}

void capped_log_append(CappedLog *log, const char *data, size_t size)
{
    size_t wanted = MIN(size, log->head_limit - log->written);
    size_t head = write_some(log->file, data, wanted);
    log->written += head;
    if (head < wanted) {
        log->tail_limit += log->head_limit - log->written;
        log->head_limit = log->written;
    }
    g_string_append_len(log->tail, data + head, (gssize)(size - head));
    if (log->tail->len > 2 * log->tail_limit)
        cut_tail(log);
}

void capped_log_finish(CappedLog *log)
{
    cut_tail(log);
    if (log->truncated) {
        /* The partial first line is dropped, since masking would not recognize a cut secret. */
        const char *end = memchr(log->tail->str, '\n', log->tail->len);
        g_string_erase(log->tail, 0, end ? end + 1 - log->tail->str : -1);
        g_string_prepend(log->tail, "\n[the log passed its limit; the middle is left out]\n");
    }
    size_t done = 0;
    do
        done += write_some(log->file, log->tail->str + done, log->tail->len - done);
    while (done < log->tail->len && job_dir_wait_for_room(errno));
    log->truncated |= done < log->tail->len;
}
