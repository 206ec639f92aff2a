#include "service/views/restriction_views.h"

#include "model/targets.h"
#include "service/access/trimming.h"
#include "service/reports/instance_grid.h"
#include "service/views/views.h"
#include "support/list.h"

const char *const RESTRICTION_ID_KEYS[] = {"freeze_id", "exemption_id", "lock_id",
                                           "known_drift_id"};

static json_t *view_origin(const Restriction *restriction)
{
    json_t *view = json_object();
    json_put_text(view, RESTRICTION_ID_KEYS[restriction->kind], restriction->uuid);
    json_put_text(view, "creator", restriction->creator);
    json_put_text(view, "reason", restriction->damage ? restriction->damage : restriction->reason);
    return view;
}

json_t *view_restriction_briefly(const Restriction *restriction)
{
    json_t *view = restriction ? view_origin(restriction) : NULL;
    if (view)
        view_put_time(view, "end_time", restriction->period_end);
    return view;
}

static bool is_tag_used(const Call *call, const StackSet *set, const char *condition)
{
    FOR_EACH (const Account, account, call->org->accounts)
        if (tags_meet(account->tags, condition) &&
            limits_take_account(call->limits, set ? set->name : NULL, account->id))
            return true;
    return false;
}

/* A mistyped tag protects nothing. It is not refused, since accounts may be tagged later. */
static void put_unused_tags(const Call *call, const StackSet *set, json_t *view)
{
    static const char *const keys[] = {"tags", "excluded_tags"};
    if (!call->org || call->org->tags_unread || !instance_grid_shows_units(call))
        return;
    g_autoptr(json_t) unused = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        JSON_EACH (condition, json_field(json_field(view, "deployment_targets"), keys[i]))
            if (!is_tag_used(call, set, json_string_value(condition)))
                json_array_append(unused, condition);
    if (json_array_size(unused) > 0)
        json_object_set(view, "unused_tags", unused);
}

json_t *view_restriction(Call *call, const StackSet *set, const Restriction *restriction)
{
    static const char *const shown[] = {"cron", "time_zone", "duration_seconds", "address",
                                        "attribute"};
    const json_t *definition = restriction->damage ? NULL : restriction->definition;
    json_t *view = view_origin(restriction);
    json_put_text(view, "covers", set ? "set" : restriction->owner_id ? "own_sets" : "home");
    json_put_text(view, "stack_set_name", set ? set->name : NULL);
    json_put_text(view, "manifest",
                  restriction->manifest && *restriction->manifest ? restriction->manifest : NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        json_object_set(view, shown[i], json_field(definition, shown[i]));
    /* A member learns of no other accounts. */
    const json_t *targets = json_field(definition, "deployment_targets");
    if (set || restriction->owner_id || instance_grid_shows_units(call))
        json_object_set(view, "deployment_targets", (json_t *)targets);
    trim_restriction(call, set, view);
    put_unused_tags(call, set, view);
    json_object_set_new(view, "has_targets", json_boolean(targets));
    gint64 now = now_ms();
    g_autoptr(Timetable) timetable = restriction_timetable(definition, NULL);
    Period period = restriction_period(restriction, timetable, now);
    json_object_set_new(view, "in_force", json_boolean(period_has_begun(period, now)));
    view_put_time(view, "create_time", restriction->create_time);
    view_put_time(view, "start_time", restriction->start_time);
    view_put_time(view, "end_time", restriction->end_time);
    view_put_time(view, "period_start_time", period.start);
    view_put_time(view, "period_end_time", period.end);
    return view;
}
