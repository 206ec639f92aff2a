#include "api/routes/handlers.h"

#include "service/automation/auto_deploy.h"
#include "service/automation/schedules.h"
#include "service/manifests/manifests.h"
#include "service/operations/approvals.h"
#include "service/operations/deployments.h"
#include "service/operations/redeployments.h"
#include "service/operations/rollbacks.h"
#include "service/reports/compliance.h"
#include "service/sets/explanations.h"
#include "service/sets/promotions.h"
#include "service/views/listing.h"
#include "service/views/views.h"
#include "store/plans.h"
#include "store/revisions.h"
#include "store/schedules.h"
#include "store/tasks.h"
#include "support/list.h"

enum {
    NEXT_RUNS_SHOWN = 3
};

static json_t *view_revision(Call *call, const void *owner, const void *record)
{
    const StackSet *set = owner;
    const RevisionSummary *revision = record;
    json_t *view =
        json_pack("{sI si sb sb}", "revision", (json_int_t)revision->number, "instance_count",
                  revision->instance_count, "latest", revision->number == set->latest_revision,
                  "promoted", revision->number == set->promoted_revision);
    RevisionState state;
    if (revisions_state(call->store, set->id, (int)revision->number, &state) &&
        state.status == REVISION_WITHDRAWN)
        json_object_set_new(view, "withdrawn", json_true());
    view_put_time(view, "create_time", revision->create_time);
    return view;
}

static json_t *list_revisions(Call *call, const json_t *args, GError **error)
{
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    if (!set || !listing_read(&listing, args, NULL, NULL, error))
        return NULL;
    return listing_view(&listing, "revisions", revisions_list(call->store, set->id, listing.page),
                        view_revision, call, set);
}

static json_t *view_drift(Call *call, const void *owner G_GNUC_UNUSED, const void *record)
{
    const Task *task = record;
    json_t *view = json_pack("{ss ss ss so}", "stack_domain_id", task->account_id, "account_name",
                             task->account_name, "region", task->region, "changes",
                             plans_changes(call->store, task->id));
    view_put_time(view, "time", task->end_time);
    return view;
}

static json_t *list_drift(Call *call, const json_t *args, GError **error)
{
    g_auto(Listing) listing = {0};
    g_autoptr(StackSet) set = call_find_set(call, args, error);
    if (!set || !listing_read(&listing, args, NULL, NULL, error))
        return NULL;
    return listing_view(&listing, "drift",
                        tasks_drifted(call->store, set->id, listing.filter, listing.page),
                        view_drift, call, set);
}

static json_t *view_schedule(const StackSet *set, const Schedule *schedule)
{
    json_t *view =
        json_pack("{ss ss sO* sO* sO* ss* ss* s[]}", "stack_set_name", set->name, "schedule_name",
                  schedule->name, "principal", json_field(schedule->creator, "principal"),
                  "caller_domain_id", json_field(schedule->creator, "account_id"), "call_identity",
                  json_field(schedule->creator, "call_identity"), "last_operation_id",
                  schedule->last_operation, "last_error",
                  schedule->damage ? schedule->damage : schedule->last_error, "next_runs");
    json_object_update(view, schedule->definition);
    view_put_time(view, "last_run_time", schedule->last_time);
    g_autoptr(Timetable) timetable =
        schedule->damage ? NULL : schedule_timetable(schedule->definition, NULL);
    gint64 now = now_ms();
    gint64 time = schedule->next_time;
    for (int i = 0; i < (timetable ? NEXT_RUNS_SHOWN : 0); i++) {
        json_array_append_new(json_field(view, "next_runs"), view_time(time));
        time = timetable_next(timetable, schedule->create_time, MAX(time, now));
    }
    return view;
}

static json_t *list_schedules(Call *call, const json_t *args, GError **error)
{
    g_autoptr(GPtrArray) sets = call_find_sets(call, args, error);
    if (!sets)
        return NULL;
    json_t *views = json_array();
    FOR_EACH (const StackSet, set, sets) {
        g_autoptr(GPtrArray) schedules = schedules_of(call->store, set->id);
        FOR_EACH (const Schedule, schedule, schedules)
            json_array_append_new(views, view_schedule(set, schedule));
    }
    return json_pack("{so}", "schedules", views);
}

static json_t *show_report(Call *call, const json_t *args, GError **error)
{
    json_t *report = compliance_report(call, args, error);
    JSON_EACH (account, json_field(report, "accounts"))
        JSON_EACH (instance, json_field(account, "instances"))
            view_put_time(instance, "drift_check_time", json_int(instance, "drift_check_time"));
    return report;
}

const Handler COMPLIANCE_HANDLERS[] = {
    {"CreatePreview", deployment_service_preview, ORG_FRESH},
    {"ApproveOperation", approval_service_approve, ORG_FRESH},
    {"RollBackSet", rollback_service_start, ORG_FRESH},
    {"PromoteRevision", promotion_service_promote, ORG_KNOWN},
    {"CheckDrift", redeployment_service_check_drift, ORG_FRESH},
    {"ListDrift", list_drift, ORG_LAST},
    {"ListRevisions", list_revisions, ORG_LAST},
    {"ExplainVariables", explanation_for, ORG_KNOWN},
    {"AddSchedule", schedule_service_add, ORG_KNOWN},
    {"RemoveSchedule", schedule_service_remove, ORG_LAST},
    {"ListSchedules", list_schedules, ORG_LAST},
    {"Reconcile", auto_deploy_next, ORG_FRESH},
    {"PlanManifest", manifest_service_plan, ORG_FRESH},
    {"ShowReport", show_report, ORG_KNOWN},
    {0},
};
