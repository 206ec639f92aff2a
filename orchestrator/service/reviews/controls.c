#include "service/reviews/controls.h"

#include "engine/engine.h"
#include "service/operations/operations.h"
#include "store/operations.h"
#include "support/list.h"

void review_stop_previews(Call *call, const char *review)
{
    store_end(call->store);
    g_autoptr(GPtrArray) previews = operations_planning_reviews(call->store, review);
    /* One that has ended meanwhile refuses the stop, and needs none. */
    FOR_EACH (const Operation, preview, previews)
        if (review || operation_is_interrupted(call, preview))
            operation_command(call, preview, (LifecycleEvent){LIFECYCLE_STOP, .interrupts = true},
                              NULL, NULL);
}

static Review *find_to_control(Call *call, const ReviewRef *ref, GError **error)
{
    g_autoptr(Review) review = review_find(call, ref->id, error);
    g_autofree char *person = call_person(call);
    return review && (g_str_equal(person, review->requester) ||
                      call_check_action(call, "rf:stackSet:deploy", error))
               ? g_steal_pointer(&review)
               : NULL;
}

static json_t *record(Call *call, const Review *review, GError **error)
{
    g_autoptr(json_t) answer = json_pack("{ss}", "review_id", review->uuid);
    store_begin_write(call->store);
    return call_commit(call, answer, error) ? g_steal_pointer(&answer) : NULL;
}

json_t *review_service_stop(Call *call, const ReviewRef *ref, GError **error)
{
    g_autoptr(Review) review = find_to_control(call, ref, error);
    json_t *answer = review ? record(call, review, error) : NULL;
    if (answer)
        review_stop_previews(call, review->uuid);
    return answer;
}

json_t *review_service_resume(Call *call, const ReviewRef *ref, GError **error)
{
    g_autoptr(Review) review = find_to_control(call, ref, error);
    g_autoptr(json_t) answer = review ? record(call, review, error) : NULL;
    if (!answer)
        return NULL;
    g_autoptr(GPtrArray) previews = operations_planning_reviews(call->store, review->uuid);
    g_autoptr(GPtrArray) uuids = strings_new();
    FOR_EACH (const Operation, preview, previews)
        strings_add(uuids, preview->uuid);
    return engine_drive_all(call->home->engine, uuids, error) ? g_steal_pointer(&answer) : NULL;
}
