#include "lifecycle/attempts.h"

enum {
    LONGEST_DELAY_SECONDS = 300 /* unless the first is longer */
};

bool attempt_may_follow(const Run *run, const Task *task, const Result *result)
{
    bool failed = result->kind == RESULT_FAILED || result->kind == RESULT_TIMED_OUT;
    /* Nothing says which resources have been replaced already. */
    bool may_repeat_itself = run->operation->replaces && result->touched;
    return failed && task->retries < run->guards.retries && task->step != STEP_ROLLBACK &&
           run->operation->phase == PHASE_RUNNING && !result->blocked && !result->no_region &&
           !may_repeat_itself &&
           run->ledger->error_is_passing(run->ledger, run->set, result->message);
}

/* In milliseconds. Tasks that were throttled together come back up to a quarter apart. */
static gint64 delay_of(const Run *run, const Task *task)
{
    gint64 first = run->guards.retry_delay;
    gint64 doubled = first << CLAMP(task->retries - 1, 0, MAX_RETRIES);
    gint64 delay = MIN(doubled, MAX(first, LONGEST_DELAY_SECONDS)) * 1000;
    return delay + delay * (task->id % 16) / 64;
}

void attempt_note_failure(Run *run, Task *task, const Result *result, bool was_empty)
{
    task->retry_marks |= result->touched ? RETRY_TOUCHED : 0;
    task->retry_marks |= was_empty ? RETRY_WAS_EMPTY : 0;
    task->retry_marks |= result->has_state && run->operation->preview ? RETRY_REPLANS : 0;
    task->retries++;
    task->retry_time = run->now->wall + delay_of(run, task);
    string_replace(&task->reason, result->message);
    run->ledger->save_retries(run->ledger, task);
}

void attempt_await(Run *run, Task *task)
{
    task->retry_due =
        run->now->monotonic + CLAMP(task->retry_time - run->now->wall, 0, delay_of(run, task));
    GList *earlier = run->awaiting_retry.tail;
    while (earlier && ((Task *)earlier->data)->retry_due > task->retry_due)
        earlier = earlier->prev;
    g_queue_insert_after(&run->awaiting_retry, earlier, task);
}

bool attempt_is_due(const Run *run)
{
    const GList *first = run->awaiting_retry.head;
    return first && ((Task *)first->data)->retry_due <= run->now->monotonic;
}

static Task *take(Run *run, GList *link)
{
    if (!link)
        return NULL;
    Task *task = link->data;
    g_queue_delete_link(&run->awaiting_retry, link);
    task->retry_time = 0;
    run->ledger->save_retries(run->ledger, task);
    return task;
}

Task *attempt_take(Run *run)
{
    return take(run, run->awaiting_retry.head);
}

Task *attempt_take_untouched(Run *run)
{
    GList *link = run->awaiting_retry.head;
    while (link && (((Task *)link->data)->retry_marks & RETRY_TOUCHED))
        link = link->next;
    return take(run, link);
}

/* One that is due already waits for a slot, and something else brings that. */
gint64 attempt_next_due(const Run *run)
{
    const GList *first = run->awaiting_retry.head;
    return first && !attempt_is_due(run) ? ((Task *)first->data)->retry_due : G_MAXINT64;
}
