#include "service/doctor/key_survey.h"

#include "support/clock.h"
#include "support/process.h"

/* Requests under way. It bounds the work that a caller who gives up leaves behind. */
enum {
    WINDOW = 64
};

typedef struct {
    int cancel_fd;
    gint64 deadline;
} Patience;

static bool has_run_out(void *data)
{
    const Patience *patience = data;
    return process_cancelled(patience->cancel_fd) || g_get_monotonic_time() > patience->deadline;
}

void key_survey(const Call *call, const StackSet *set, KeyUse use, const GArray *places,
                int seconds, KeyVisitor visit, void *data)
{
    Cloud *cloud = call->home->cloud;
    g_autofree char *person = call_person(call);
    GQueue promises = G_QUEUE_INIT;
    Patience patience = {call->cancel_fd, seconds ? deadline_in(seconds) : G_MAXINT64};
    guint asked = 0;
    for (guint i = 0; i < places->len && !has_run_out(&patience); i++) {
        for (; asked < places->len && promises.length < WINDOW; asked++) {
            KeyRequest target = stack_set_target(set, g_array_index(places, Place, asked));
            target.requester = person;
            target.use = use;
            KeyRequest request = cloud_complete_request(cloud, &target);
            request.not_before = call->start_time;
            g_queue_push_tail(&promises, keyring_ask(cloud->keys, &request));
        }
        g_autoptr(Promise) promise = g_queue_pop_head(&promises);
        g_autoptr(GError) problem = NULL;
        g_autoptr(Credentials) keys = promise_wait(promise, has_run_out, &patience, &problem);
        if (promise_is_abandoned(promise) || !visit(i, keys, keys ? NULL : problem, data))
            break;
    }
    g_queue_clear_full(&promises, (GDestroyNotify)promise_unref);
}
