#include "model/restriction.h"

const char *const RESTRICTION_KIND_NAMES[] = {"freeze", "exemption", "checkout", "known_drift",
                                              NULL};

void restriction_free(Restriction *restriction)
{
    g_free(restriction->uuid);
    g_free(restriction->owner_id);
    json_decref(restriction->definition);
    g_free(restriction->reason);
    g_free(restriction->creator);
    g_free(restriction->manifest);
    g_free(restriction->damage);
    g_free(restriction);
}

bool restriction_covers_set(const Restriction *restriction, const StackSet *set)
{
    if (restriction->set_id)
        return restriction->set_id == set->id;
    return (!restriction->owner_id || g_strcmp0(restriction->owner_id, set->owner_id) == 0) &&
           (!restriction->of_organization || set->permission_model == SERVICE_MANAGED);
}

bool restriction_has_ended(const Restriction *restriction, gint64 now)
{
    return restriction->end_time && restriction->end_time <= now;
}

Timetable *restriction_timetable(const json_t *definition, GError **error)
{
    const char *cron = json_text(definition, "cron");
    return cron ? timetable_parse(cron, NULL, json_text(definition, "time_zone"), error) : NULL;
}

/* Periods may overlap, and then the one that began last ends last. */
static gint64 last_start(const Timetable *timetable, gint64 origin, gint64 first, gint64 now)
{
    gint64 before = first - 1; /* a start lies between this and now */
    for (gint64 after = now; after - before > 1000;) {
        gint64 middle = before + (after - before) / 2;
        *(timetable_next(timetable, origin, middle) <= now ? &before : &after) = middle;
    }
    return timetable_next(timetable, origin, before);
}

Period restriction_period(const Restriction *restriction, const Timetable *timetable, gint64 now)
{
    if (restriction_has_ended(restriction, now))
        return (Period){0};
    if (!timetable)
        return (Period){restriction->start_time, restriction->end_time};
    gint64 length = json_int(restriction->definition, "duration_seconds") * 1000;
    gint64 start = timetable_next(timetable, restriction->create_time,
                                  MAX(now, restriction->start_time) - length);
    if (start <= now)
        start = last_start(timetable, restriction->create_time, start, now);
    Period period = {MAX(start, restriction->start_time), start + length};
    if (restriction->end_time && restriction->end_time < period.end)
        period.end = restriction->end_time;
    return period.start < period.end ? period : (Period){0};
}

const char *restriction_cause(const Restriction *restriction)
{
    return restriction->kind == RESTRICTION_FREEZE      ? CAUSE_FROZEN
           : restriction->kind == RESTRICTION_EXEMPTION ? CAUSE_EXEMPT
                                                        : CAUSE_CHECKED_OUT;
}

char *restriction_describe(const Restriction *restriction)
{
    static const char *const verbs[] = {"frozen", "exempted", "checked out", "ignored"};
    const char *verb = verbs[restriction->kind];
    if (restriction->damage)
        return g_strdup_printf("taken to be %s (%s)", verb, restriction->damage);
    g_autoptr(GDateTime) end = restriction->period_end
                                   ? g_date_time_new_from_unix_utc(restriction->period_end / 1000)
                                   : NULL;
    g_autofree char *until = end ? g_date_time_format(end, " until %F %T UTC") : g_strdup("");
    bool has_reason = restriction->reason && *restriction->reason;
    return g_strdelimit(g_strdup_printf("%s by %s%s%s%s%s", verb, restriction->creator, until,
                                        has_reason ? " (" : "",
                                        has_reason ? restriction->reason : "",
                                        has_reason ? ")" : ""),
                        "\r\n", ' ');
}
