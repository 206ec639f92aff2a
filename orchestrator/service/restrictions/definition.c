#include "service/restrictions/definition.h"

#include "model/resource_address.h"
#include "service/reports/instance_grid.h"
#include "service/restrictions/limits.h"
#include "store/instances.h"
#include "store/sets.h"
#include "support/bounds.h"
#include "support/clock.h"
#include "support/list.h"
#include "support/text.h"

static bool is_operator(const Call *call)
{
    return !call_is_delegated(call) && g_str_equal(call->caller.owner_id, call->org->management_id);
}

Restriction *restriction_new(const Call *call, const StackSet *set, RestrictionKind kind)
{
    gint64 now = now_ms();
    Restriction restriction = {
        .uuid = g_uuid_string_random(),
        .kind = kind,
        .set_id = set ? set->id : 0,
        .owner_id = set || is_operator(call) ? NULL : g_strdup(call->caller.owner_id),
        .of_organization = !set && call_is_delegated(call),
        .definition = json_object(),
        .reason = g_strdup(text_or(call_reason(call), "")),
        .creator = call_person(call),
        .create_time = now,
        .start_time = now};
    return g_memdup2(&restriction, sizeof restriction);
}

/* Leaves *time alone if there is no text. */
static bool read_time(const char *text, GTimeZone *zone, bool is_end, gint64 *time, GError **error)
{
    g_autoptr(GDateTime) parsed = text ? clock_parse_typed(text, zone, is_end) : NULL;
    if (parsed)
        *time =
            MAX(g_date_time_to_unix(parsed) * 1000 + g_date_time_get_microsecond(parsed) / 1000, 1);
    return parsed || !text ||
           fail(error, ERR_INVALID,
                "the %s, '%s', is neither a date (2027-01-02) nor a time (2027-01-02T03:04Z)%s",
                is_end ? "end" : "start", text,
                is_end && text_parse_days(text, MAX_RESTRICTION_DAYS, &(int){0}, NULL)
                    ? "; give a length with --for"
                    : "");
}

static bool read_recurrence(Restriction *freeze, const RestrictionRequest *request, GError **error)
{
    if (!request->duration_seconds)
        return fail(error, ERR_INVALID,
                    "a recurring freeze needs the length of each period; add --for DURATION");
    json_put_text(freeze->definition, "cron", request->cron);
    json_put_text(freeze->definition, "time_zone", request->time_zone);
    json_put_int(freeze->definition, "duration_seconds", request->duration_seconds);
    g_autoptr(Timetable) timetable = restriction_timetable(freeze->definition, error);
    return timetable &&
           (restriction_period(freeze, timetable, freeze->create_time).start ||
            fail(error, ERR_INVALID, "the cron rule names no time before the freeze's end"));
}

static bool read_times(Restriction *restriction, const RestrictionRequest *request, GError **error)
{
    gint64 now = restriction->create_time;
    g_autoptr(GTimeZone) zone = time_zone_load(request->time_zone, error);
    if (!zone || !read_time(request->from, zone, false, &restriction->start_time, error) ||
        !read_time(request->until, zone, true, &restriction->end_time, error))
        return false;
    if (request->duration_seconds && !request->cron && request->until)
        return fail(error, ERR_INVALID, "give either its length (--for) or its end (--until)");
    if (request->duration_seconds && !request->cron)
        restriction->end_time = restriction->start_time + request->duration_seconds * 1000LL;
    gint64 end = restriction->end_time;
    if (!end && !request->cron && restriction->kind != RESTRICTION_KNOWN_DRIFT)
        return fail(error, ERR_INVALID, "say when it ends, with --for DURATION or --until WHEN");
    if (end && end <= MAX(now, restriction->start_time))
        return fail(error, ERR_INVALID, "its end is %s; give a later one",
                    end <= now ? "in the past" : "not after its start");
    if (MAX(end, restriction->start_time) - now > MAX_RESTRICTION_DAYS * 86400000LL)
        return fail(error, ERR_INVALID, "it lies more than the limit of %d days ahead",
                    MAX_RESTRICTION_DAYS);
    restriction->start_time = MAX(restriction->start_time, now);
    return !request->cron || read_recurrence(restriction, request, error);
}

static bool has_instance_in(const Call *call, const StackSet *set, const char *account_id)
{
    return set && instances_count_in_account(call->store, set->id, account_id) > 0;
}

static bool check_accounts(const Call *call, const StackSet *set, const Targets *targets,
                           GError **error)
{
    bool sees_all = !call->principal || instance_grid_shows_units(call);
    if (!sees_all && (targets->unit_ids->len || (!set && targets->account_ids->len)))
        return fail(error, ERR_DENIED,
                    "a member account can name only regions, and the accounts of one set");
    FOR_EACH (const char, id, targets->account_ids) {
        if (has_instance_in(call, set, id))
            continue;
        if (set && !call_check_reach(call, set, id, error))
            return false;
        if (!org_account(call->org, id))
            return org_fail_unknown_account(call->org, id, error);
    }
    bool has_both = targets->unit_ids->len && targets->account_ids->len;
    if (has_both != (targets->filter != FILTER_NONE))
        return fail(error, ERR_INVALID,
                    "a filter says how accounts combine with OUs; give all three, or no filter and "
                    "only one of the two");
    return !targets_use_tags(targets) || org_check_tags_known(call->org, error);
}

/* A mistyped region would protect nothing, and nobody would know. A manifest checks its own, since
   it may be about to add them. */
static bool check_regions(Call *call, const StackSet *only, const Targets *targets, GError **error)
{
    if (targets->regions->len == 0)
        return true;
    bool is_home = !only && is_operator(call);
    g_autoptr(GPtrArray) sets = only      ? g_ptr_array_new()
                                : is_home ? sets_all(call->store)
                                          : call_find_sets(call, &(SetRef){0}, NULL);
    if (only)
        g_ptr_array_add(sets, (StackSet *)only);
    g_autoptr(GPtrArray) known = is_home ? sets_regions_of_stacks(call->store) : strings_new();
    FOR_EACH (const StackSet, set, sets) {
        g_autoptr(Scope) scope = scope_from_json(set->scope);
        g_ptr_array_extend_and_steal(known, scope_regions(scope));
        g_ptr_array_extend_and_steal(known, instances_other_regions(call->store, set->id, known));
    }
    FOR_EACH (const char, region, targets->regions) {
        if (!region_check_name(region, error))
            return false;
        g_autofree char *hint = text_suggest(region, known);
        if (known->len > 0 && !strings_contain(known, region))
            return fail(error, ERR_INVALID, "%s in the region '%s'.%s",
                        only ? "the set has nothing" : "no set has anything", region, hint);
    }
    return true;
}

static bool resolve_units(const Org *org, Targets *targets, GError **error)
{
    g_autoptr(json_t) ids = json_array();
    FOR_EACH (const char, name, targets->unit_ids) {
        const Unit *unit = org_unit(org, name);
        if (!unit)
            return org_fail_unknown_unit(org, name, error);
        json_array_append_new(ids, json_string(unit->id));
    }
    targets_set_units(targets, ids);
    return true;
}

static bool read_targets(Call *call, const StackSet *set, Restriction *restriction,
                         const json_t *given, bool checks_regions, GError **error)
{
    g_autoptr(Targets) targets = targets_from_json(given);
    bool is_narrow = targets->regions->len || targets->unit_ids->len || targets->account_ids->len ||
                     targets_use_tags(targets);
    if (!is_narrow)
        return restriction->kind != RESTRICTION_EXEMPTION ||
               fail(error, ERR_MISSING,
                    "name what is exempt, with --account, --ou, --tag or --region");
    if (!check_accounts(call, set, targets, error) || !resolve_units(call->org, targets, error) ||
        (checks_regions && !check_regions(call, set, targets, error)))
        return false;
    json_t *stored = targets_to_json(targets);
    if (targets->regions->len == 0)
        json_object_del(stored, "regions");
    json_object_set_new(restriction->definition, "deployment_targets", stored);
    return true;
}

static bool read_address(Restriction *restriction, const char *text, GError **error)
{
    g_autofree char *attribute = NULL;
    g_autofree char *address = resource_address_split(text, &attribute, error);
    json_put_text(restriction->definition, "address", address);
    json_put_text(restriction->definition, "attribute", attribute);
    return address != NULL;
}

Restriction *restriction_from_request(Call *call, const StackSet *set, RestrictionKind kind,
                                      const RestrictionRequest *request, GError **error)
{
    if (!restriction_limits_check(call, set, request->deployment_targets, error))
        return NULL;
    g_autoptr(Restriction) restriction = restriction_new(call, set, kind);
    string_replace(&restriction->reason, text_or(request->reason, restriction->reason));
    if (!*g_strstrip(restriction->reason))
        return fail_null(error, ERR_MISSING, "say why, with --reason TEXT");
    if (request->declared) {
        json_put_text(restriction->definition, "declared", request->declared);
        restriction->manifest = g_strdup(text_or(request->manifest, ""));
    }
    return read_times(restriction, request, error) &&
                   read_targets(call, set, restriction, request->deployment_targets,
                                !request->declared, error) &&
                   (!request->address || read_address(restriction, request->address, error))
               ? g_steal_pointer(&restriction)
               : NULL;
}
