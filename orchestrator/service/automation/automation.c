#include "service/automation/automation.h"

#include "engine/ledger/ledger.h"
#include "service/automation/schedules.h"
#include "service/automation/turn.h"
#include "service/call.h"
#include "service/restrictions/expiry.h"
#include "store/operations.h"
#include "store/schedules.h"
#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "support/list.h"
#include "support/process.h"
#include "support/text.h"

enum {
    MAX_TURNS = 32, /* at once, each with a thread */
    CORRECTION_MILLISECONDS = 3 * 3600 * 1000
};

/* What is remembered of a set between ticks. */
typedef struct {
    bool must_look; /* at the organization, in its next turn */
    json_t *told;   /* as in a TurnPlan */
    Turn *turn;     /* NULL between turns */
} Lane;

struct Automation {
    Home *home;
    Store *store;
    void (*report)(const char *event, json_t *fields);
    int cancel_fd;
    int patience;
    GHashTable *lanes; /* set's uuid -> Lane */
    GPtrArray *active; /* the lanes that have a turn */
    StoreLedger *ledger;
    Org *org_seen;       /* at the last tick */
    char *activity_done; /* when auto-deploy last looked; NULL if it must look again */
    gint64 retry_time;   /* after a failure; or 0 */
};

static void lane_free(void *data)
{
    Lane *lane = data;
    json_decref(lane->told);
    g_free(lane);
}

static gboolean lane_is_blank(void *uuid G_GNUC_UNUSED, void *data, void *unused G_GNUC_UNUSED)
{
    const Lane *lane = data;
    return !lane->turn && !lane->must_look && json_object_size(lane->told) == 0;
}

static Lane *lane_of(Automation *automation, const StackSet *set)
{
    Lane *lane = g_hash_table_lookup(automation->lanes, set->uuid);
    if (lane)
        return lane;
    lane = g_new(Lane, 1);
    *lane = (Lane){.told = json_object()};
    g_hash_table_insert(automation->lanes, g_strdup(set->uuid), lane);
    return lane;
}

Automation *automation_new(Home *home, void (*report)(const char *event, json_t *fields),
                           int cancel_fd, GError **error)
{
    Store *store = home_open_store(home, error);
    if (!store)
        return NULL;
    Automation *automation = g_new(Automation, 1);
    *automation =
        (Automation){home,
                     store,
                     report,
                     cancel_fd,
                     .patience = -1,
                     .ledger = store_ledger_new(store, home->engine_settings, NULL),
                     .lanes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, lane_free),
                     .active = g_ptr_array_new()};
    return automation;
}

void automation_free(Automation *automation)
{
    FOR_EACH (Lane, lane, automation->active)
        turn_stop(lane->turn);
    FOR_EACH (Lane, lane, automation->active)
        turn_end(lane->turn);
    g_ptr_array_unref(automation->active);
    g_hash_table_unref(automation->lanes);
    store_ledger_free(automation->ledger);
    store_close(automation->store);
    g_clear_pointer(&automation->org_seen, org_unref);
    g_free(automation->activity_done);
    g_free(automation);
}

void automation_set_patience(Automation *automation, int milliseconds)
{
    automation->patience = milliseconds;
}

static void end_finished_turns(Automation *automation, gint64 now)
{
    for (guint i = automation->active->len; i > 0; i--) {
        Lane *lane = automation->active->pdata[i - 1];
        if (!turn_wait(lane->turn, 0, -1))
            continue;
        if (turn_end(g_steal_pointer(&lane->turn)) && !automation->retry_time)
            automation->retry_time = now + TURN_RETRY_MILLISECONDS;
        g_ptr_array_remove_index(automation->active, i - 1);
    }
}

/* A set that cannot have its turn now is offered one at the next tick. One that a request has
   locked would only keep a thread waiting. `org` is NULL if it is not to be followed yet. */
static void offer_turn(Automation *automation, const StackSet *set, Org *org, gint64 now)
{
    Lane *lane = lane_of(automation, set);
    if (lane->turn || automation->active->len >= MAX_TURNS ||
        call_set_is_locked(automation->home, set) || process_cancelled(automation->cancel_fd))
        return;
    lane->turn = turn_start((TurnPlan){automation->home, automation->report, set->id, now,
                                       lane->must_look ? org : NULL, lane->told});
    if (!lane->turn)
        return;
    lane->must_look &= !org;
    g_ptr_array_add(automation->active, lane);
    turn_wait(lane->turn, automation->patience, automation->cancel_fd);
    end_finished_turns(automation, now);
}

/* Returns whether the organization is as at the last tick. Auto-deploy waits for that, in case a
   file is still being saved. */
static bool watch_org(Automation *automation)
{
    g_autoptr(Org) org = org_cache_get(automation->home->org_cache, automation->store, ORG_KNOWN,
                                       automation->cancel_fd, NULL);
    if (org && org == automation->org_seen)
        return true;
    FOR_EACH (Lane, lane, automation->active)
        if (org)
            turn_note_org(lane->turn, org);
    g_clear_pointer(&automation->org_seen, org_unref);
    g_clear_pointer(&automation->activity_done, g_free);
    automation->org_seen = g_steal_pointer(&org);
    return false;
}

static bool auto_deploy_is_due(Automation *automation, gint64 now)
{
    Ledger *ledger = &automation->ledger->base;
    store_ledger_begin(automation->ledger, NULL);
    g_autofree char *operations = operations_activity_mark(automation->store);
    guint64 in_force = ledger->restriction_mark(ledger);
    g_autofree char *activity =
        g_strdup_printf("%s %" G_GUINT64_FORMAT, text_or(operations, ""), in_force);
    bool due = g_strcmp0(activity, automation->activity_done) != 0 ||
               (automation->retry_time && now >= automation->retry_time);
    string_replace(&automation->activity_done, activity);
    automation->retry_time = due ? 0 : automation->retry_time;
    return due;
}

/* The sets are read after the activity mark, or an operation that ended in between would go
   unnoticed. */
static void follow_org(Automation *automation, gint64 now)
{
    bool due = auto_deploy_is_due(automation, now);
    g_autoptr(GPtrArray) sets = sets_for_automation(automation->store);
    FOR_EACH (const StackSet, set, sets) {
        Lane *lane = lane_of(automation, set);
        lane->must_look = (lane->must_look || due) && !set->busy && !set->damage;
        if (lane->must_look)
            offer_turn(automation, set, automation->org_seen, now);
    }
    if (!store_check(automation->store, NULL))
        automation->retry_time = now + TURN_RETRY_MILLISECONDS;
}

/* A clock that is set back a little repeats no run. One that is set back far was wrong, and
   waiting for it to come round again would silence the schedule. */
static void follow_clock(Store *store, gint64 now)
{
    g_autoptr(GPtrArray) ahead = schedules_ahead_of(store, now + CORRECTION_MILLISECONDS);
    FOR_EACH (const Schedule, schedule, ahead) {
        g_autoptr(Timetable) timetable = schedule_timetable(schedule->definition, NULL);
        store_begin_write(store);
        schedules_restart(
            store, schedule->id, now,
            timetable ? timetable_next(timetable, MIN(schedule->create_time, now), now) : now);
        store_commit(store, NULL);
    }
}

void automation_tick(Automation *automation, gint64 now)
{
    Store *store = automation->store;
    store_forget_failure(store);
    set_cache_expire(automation->home->set_cache);
    follow_clock(store, now);
    exemptions_warn(automation->home, store, now);
    automation->retry_time = MIN(automation->retry_time, now + TURN_RETRY_MILLISECONDS);
    end_finished_turns(automation, now);
    g_autoptr(GPtrArray) any = sets_for_automation(store);
    bool follows = any->len > 0 && watch_org(automation);
    if (follows)
        follow_org(automation, now);
    g_autoptr(GPtrArray) due = schedules_due(store, now);
    FOR_EACH (const Schedule, schedule, due) {
        DamageCatch catch = damage_catch(store);
        g_autoptr(StackSet) set = sets_get(store, schedule->set_id);
        g_autofree char *damage = damage_caught(&catch);
        if (set && !damage && !schedule->damage && turn_schedule_may_start(store, set, schedule))
            offer_turn(automation, set, follows ? automation->org_seen : NULL, now);
    }
    g_hash_table_foreach_remove(automation->lanes, lane_is_blank, NULL);
}
