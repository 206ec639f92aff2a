#include "service/automation/turn.h"

#include "accounts/org_snapshot.h"
#include "engine/ledger/ledger.h"
#include "engine/notifications.h"
#include "lifecycle/catch_up.h"
#include "service/access/actor.h"
#include "service/automation/reconcile.h"
#include "service/automation/schedules.h"
#include "service/operations/redeployments.h"
#include "store/operations.h"
#include "store/schedules.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "support/files.h"
#include "support/list.h"
#include "support/process.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

struct Turn {
    TurnPlan plan;
    pthread_t thread;
    Fd outdated; /* once readable, it no longer follows the organization */
    Fd stopping; /* the same for schedules */
    Fd finished;
    /* The thread's own: */
    Store *store;
    bool wants_retry;
};

/* Takes the details. */
static void tell(Turn *turn, Event event, const StackSet *set, json_t *details)
{
    json_put_text(details, "stack_set_name", set->name);
    turn->plan.report(event == EVENT_APPROVAL_PENDING ? "consent_needed" : "automation_refused",
                      json_deep_copy(details));
    store_begin_write(turn->store);
    notify(turn->store, turn->plan.home->config->webhooks, event, set, details);
    store_commit(turn->store, NULL);
}

static json_t *refusal(const char *kind, const char *schedule, const GError *error)
{
    json_t *details = json_pack("{ss ss*}", "kind", kind, "schedule", schedule);
    json_put_text(details, "message", error->message);
    return details;
}

static json_t *start_run(Turn *turn, const StackSet *set, Schedule *schedule, GError **error)
{
    const char *task = json_text(schedule->definition, "task");
    bool redeploys = g_str_equal(task, "redeploy");
    RedeploymentRequest run = {{set->name, set->uuid},
                               .preferences =
                                   json_field(schedule->definition, "operation_preferences"),
                               .repair = g_str_equal(task, "repair")};
    g_autofree char *source = g_strconcat("schedule:", schedule->name, NULL);
    ActorRequest request = {schedule->creator,
                            redeploys ? "rf:stackSet:deploy" : "stackfan:drift:check",
                            set->name,
                            source,
                            ORG_FRESH,
                            turn->stopping,
                            redeploys
                                ? USE_CASE(redeployment_service_start, RedeploymentRequest)
                                : USE_CASE(redeployment_service_check_drift, RedeploymentRequest),
                            &run,
                            schedule};
    return actor_run(turn->plan.home, &request, error);
}

bool turn_schedule_may_start(Store *store, const StackSet *set, const Schedule *schedule)
{
    return !operations_schedule_is_running(store, set->id, schedule->name) &&
           (!set->busy || g_str_equal(json_text(schedule->definition, "task"), "drift"));
}

/* A run that cannot start yet stays due. Its next time counts from now, so however many were
   missed, there is one. That time is committed with the operation, so no crash can repeat it. */
static void run_schedule(Turn *turn, Schedule *schedule, gint64 now)
{
    Store *store = turn->store;
    const char *task = json_text(schedule->definition, "task");
    g_autoptr(StackSet) set = sets_get(store, schedule->set_id);
    if (!set || !turn_schedule_may_start(store, set, schedule))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(Timetable) timetable = schedule_timetable(schedule->definition, &error);
    g_autofree char *earlier_error = g_steal_pointer(&schedule->last_error);
    g_autofree char *earlier_operation = g_strdup(schedule->last_operation);
    schedule->last_time = now;
    schedule->next_time = timetable ? timetable_next(timetable, schedule->create_time, now)
                                    : now + TURN_RETRY_MILLISECONDS;
    g_autoptr(json_t) answer = timetable ? start_run(turn, set, schedule, &error) : NULL;
    if (answer) {
        json_put_text(answer, "stack_set_name", set->name);
        json_put_text(answer, "schedule", schedule->name);
        turn->plan.report("schedule_started", g_steal_pointer(&answer));
    }
    if (!error || process_cancelled(turn->stopping))
        return;
    /* Only a denial is sure to stand until the next run is due. */
    if (error_kind(error) != ERR_DENIED)
        schedule->next_time = MIN(schedule->next_time, now + TURN_RETRY_MILLISECONDS);
    schedule->last_error = g_strdup(error->message);
    string_replace(&schedule->last_operation, earlier_operation);
    store_begin_write(store);
    schedules_save_run(store, schedule);
    store_commit(store, NULL);
    if (g_strcmp0(earlier_error, error->message) != 0)
        tell(turn, EVENT_AUTOMATION_REFUSED, set, refusal(task, schedule->name, error));
}

/* Takes the details, which are NULL if nothing is in the way. */
static void tell_once(Turn *turn, Event event, const StackSet *set, json_t *details)
{
    if (!details)
        json_object_clear(turn->plan.told);
    if (!details || json_equal(turn->plan.told, details)) {
        json_decref(details);
        return;
    }
    g_autoptr(json_t) told = json_deep_copy(details);
    tell(turn, event, set, details);
    json_object_clear(turn->plan.told);
    if (store_check(turn->store, NULL))
        json_object_update(turn->plan.told, told);
}

/* Returns whether it has started an operation. `*details` gets any obstacle, and `*event` its
 * event. */
static bool act(Turn *turn, ActorRequest request, const char *started, Event *event,
                json_t **details)
{
    g_autoptr(GError) error = NULL;
    request.action = "stackfan:autoDeploy:reconcile";
    request.org_need = ORG_KNOWN;
    request.cancel_fd = turn->outdated;
    g_autoptr(json_t) answer = actor_run(turn->plan.home, &request, &error);
    if (json_text(answer, "stack_set_operation_id")) {
        turn->plan.report(started, g_steal_pointer(&answer));
        return true;
    }
    turn->wants_retry |=
        error && error_kind(error) != ERR_DENIED && !process_cancelled(turn->outdated);
    if (error && !*details) {
        *event = EVENT_AUTOMATION_REFUSED;
        *details = refusal("reconcile", NULL, error);
    }
    JSON_EACH (wait, json_field(answer, "waiting"))
        if (!*details && g_str_equal(json_text(wait, "reason"), "consent"))
            *details = json_pack("{ss ss sO sO s{si}}", "kind", "reconcile", "hold", "consent",
                                 "message", json_field(wait, "message"), "domain_ids",
                                 json_field(wait, "domain_ids"), "counts", "accounts",
                                 (int)json_array_size(json_field(wait, "domain_ids")));
    return false;
}

static CatchUp find_catch_up(const Turn *turn, const StackSet *set)
{
    OVERLOOK_DAMAGE(turn->store);
    g_autoptr(StoreLedger) ledger =
        store_ledger_new(turn->store, turn->plan.home->engine_settings, turn->plan.org);
    return catch_up_find(&ledger->base, set, now_ms());
}

/* An operation is caught up for whoever asked for it, so that ends with their rights. */
static void reconcile(Turn *turn, const StackSet *set)
{
    g_auto(CatchUp) catch_up = find_catch_up(turn, set);
    const Operation *original = catch_up.original;
    OperationRef ref = {{set->name, set->uuid}, original ? original->uuid : NULL};
    Event event = EVENT_APPROVAL_PENDING;
    g_autoptr(json_t) details = NULL;
    if (original &&
        act(turn,
            (ActorRequest){original->actor, .set_name = set->name, .source = "catch-up",
                           .run = USE_CASE(reconcile_catch_up, OperationRef), .input = &ref},
            "catch_up_started", &event, &details))
        return;
    if (set->auto_deployer &&
        act(turn,
            (ActorRequest){set->auto_deployer, .set_name = set->name, .source = "auto-deploy",
                           .run = USE_CASE(reconcile_follow_org, SetRef), .input = &ref.set},
            "auto_deploy_started", &event, &details))
        return;
    if (!process_cancelled(turn->outdated))
        tell_once(turn, event, set, g_steal_pointer(&details));
}

static void run_schedules(Turn *turn)
{
    gint64 now = turn->plan.now;
    g_autoptr(GPtrArray) due = schedules_due(turn->store, now);
    FOR_EACH (const Schedule, listed, due) {
        /* It may have been removed or replaced while those before it were starting. */
        g_autoptr(Schedule) schedule =
            listed->set_id == turn->plan.set_id && !listed->damage
                ? schedules_find(turn->store, listed->set_id, listed->name)
                : NULL;
        if (schedule && schedule->next_time <= now && !process_cancelled(turn->stopping))
            run_schedule(turn, schedule, now);
    }
}

static void take_turn(Turn *turn)
{
    g_autoptr(Store) store = home_open_store(turn->plan.home, NULL);
    turn->store = store;
    g_autoptr(StackSet) set = store && turn->plan.org ? sets_get(store, turn->plan.set_id) : NULL;
    if (set && !set->busy)
        reconcile(turn, set);
    turn->wants_retry |= turn->plan.org && !(store && store_check(store, NULL));
    if (store)
        run_schedules(turn);
    turn->store = NULL;
}

static void *run(void *data)
{
    Turn *turn = data;
    take_turn(turn);
    eventfd_write(turn->finished, 1);
    return NULL;
}

static void turn_free(Turn *turn)
{
    g_clear_pointer(&turn->plan.org, org_unref);
    fd_close(&turn->outdated);
    fd_close(&turn->stopping);
    fd_close(&turn->finished);
    g_free(turn);
}

Turn *turn_start(TurnPlan plan)
{
    Turn *turn = g_new(Turn, 1);
    *turn = (Turn){plan, .outdated = eventfd(0, EFD_CLOEXEC), .stopping = eventfd(0, EFD_CLOEXEC),
                   .finished = eventfd(0, EFD_CLOEXEC)};
    turn->plan.org = plan.org ? org_ref(plan.org) : NULL;
    if (turn->outdated >= 0 && turn->stopping >= 0 && turn->finished >= 0 &&
        pthread_create(&turn->thread, NULL, run, turn) == 0)
        return turn;
    turn_free(turn);
    return NULL;
}

bool turn_wait(const Turn *turn, int milliseconds, int cancel_fd)
{
    struct pollfd watched[] = {{turn->finished, POLLIN, 0}, {cancel_fd, POLLIN, 0}};
    poll(watched, G_N_ELEMENTS(watched), milliseconds);
    return watched[0].revents != 0;
}

/* Only a removal has slow checks, and no addition makes one wrong. So joiners cost no init its
   progress. */
void turn_note_org(Turn *turn, const Org *org)
{
    g_autoptr(json_t) changes = turn->plan.org ? org_changes(turn->plan.org, org) : NULL;
    JSON_EACH (change, changes)
        if (!g_str_equal(json_text(change, "change"), "added"))
            eventfd_write(turn->outdated, 1);
}

void turn_stop(Turn *turn)
{
    eventfd_write(turn->stopping, 1);
    eventfd_write(turn->outdated, 1);
}

bool turn_end(Turn *turn)
{
    pthread_join(turn->thread, NULL);
    bool wants_retry = turn->wants_retry;
    turn_free(turn);
    return wants_retry;
}
