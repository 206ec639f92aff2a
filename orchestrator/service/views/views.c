#include "service/views/views.h"

#include "engine/engine.h"
#include "lifecycle/approval.h"
#include "lifecycle/queue.h"
#include "lifecycle/retries.h"
#include "lifecycle/tolerance.h"
#include "model/operation_result.h"
#include "service/access/trimming.h"
#include "service/operations/operations.h"
#include "service/operations/preview_standing.h"
#include "service/operations/remote_jobs.h"
#include "store/changes.h"
#include "store/instances.h"
#include "store/operations.h"
#include "store/plans.h"
#include "store/sets.h"
#include "store/task_groups.h"
#include "store/tasks.h"
#include "support/list.h"

json_t *view_time(gint64 milliseconds)
{
    struct tm parts;
    char text[sizeof "0000-00-00T00:00:00.000Z"];
    size_t length = milliseconds > 0 && gmtime_r(&(time_t){milliseconds / 1000}, &parts)
                        ? strftime(text, sizeof text - strlen(".000Z"), "%Y-%m-%dT%H:%M:%S", &parts)
                        : 0;
    if (!length)
        return NULL;
    g_snprintf(text + length, sizeof text - length, ".%03dZ", (int)(milliseconds % 1000));
    return json_string(text);
}

void view_put_time(json_t *object, const char *key, gint64 milliseconds)
{
    json_object_set_new(object, key, view_time(milliseconds));
}

void view_put_second(json_t *object, const char *key, gint64 milliseconds)
{
    g_autoptr(json_t) time = view_time(milliseconds);
    if (time)
        json_object_set_new(object, key, json_sprintf("%.19sZ", json_string_value(time)));
}

static json_t *revision_or_null(int number)
{
    return number > 0 ? json_integer(number) : json_null();
}

json_t *view_org(const Org *org)
{
    json_t *units = json_array();
    json_t *accounts = json_array();
    json_t *admins = json_array();
    FOR_EACH (const Unit, unit, org->units)
        if (unit != org->root)
            json_array_append_new(units,
                                  json_pack("{ss ss ss ss}", "id", unit->id, "name", unit->name,
                                            "parent", unit->parent->id, "path", unit->path));
    FOR_EACH (const Account, account, org->accounts) {
        json_array_append_new(accounts,
                              json_pack("{ss ss ss ss ss so}", "id", account->id, "name",
                                        account->name, "parent", account->unit->id, "ou_path",
                                        account->unit->path, "status", account_status(account),
                                        "tags", json_deep_copy(account->tags)));
        if (account->delegated_admin)
            json_array_append_new(admins, json_string(account->id));
    }
    json_t *view = json_pack("{ss so sb ss so so so}", "management_account", org->management_id,
                             "delegated_admins", admins, "trusted_service", org->trusted_service,
                             "root", org->root->id, "units", units, "accounts", accounts,
                             "ignored_columns", json_from_strings(org->ignored));
    json_put_text(view, "source_name", org->source);
    view_put_time(view, "read_time", org->read_time);
    return view;
}

json_t *view_set(const StackSet *set)
{
    json_t *view =
        json_pack("{ss ss ss* ss ss}", "stack_set_id", set->uuid, "stack_set_name", set->name,
                  "stack_set_description", set->damage ? set->damage : set->description,
                  "permission_model", PERMISSION_MODEL_NAMES[set->permission_model], "status",
                  set->busy ? "OPERATION_IN_PROGRESS" : "IDLE");
    view_put_time(view, "create_time", set->create_time);
    view_put_time(view, "update_time", set->update_time);
    json_put_text(view, "executor", set->executor);
    json_put_int(view, "latest_revision", set->latest_revision);
    json_put_int(view, "promoted_revision", set->promoted_revision);
    return view;
}

const char *view_account_name(const Call *call, const char *account_id, const char *recorded)
{
    const Account *account = org_account(call->org, account_id);
    return account ? account->name : recorded;
}

json_t *view_override_names(const Instance *instance)
{
    json_t *names = json_object_size(instance->overrides) ? json_array() : NULL;
    JSON_EACH_FIELD (name, value, instance->overrides)
        json_array_append_new(names, json_string(name));
    return names;
}

static json_t *view_counts(const RegionTally *tally, TaskStatus first)
{
    json_t *counts = json_pack("{si}", "total", tally->total);
    for (TaskStatus status = first; status < TASK_STATUS_COUNT; status++)
        json_put_int(counts, TASK_STATUS_NAMES[status], tally->counts[status]);
    return counts;
}

static void put_progress(json_t *view, Call *call, const Operation *operation)
{
    g_autoptr(GPtrArray) tallies = operations_tallies(call->store, operation->id);
    Preferences preferences = operation_only_reads(operation)
                                  ? preferences_unbounded()
                                  : preferences_read(operation->preferences);
    RegionTally sum = region_tally_sum(tallies);
    json_t *regions = json_array();
    FOR_EACH (const RegionTally, tally, tallies)
        json_array_append_new(
            regions, json_pack("{ss si si so}", "region", tally->region, "max_concurrent",
                               scheduler_concurrency(&preferences, tally->total, 0),
                               "failure_tolerance", scheduler_tolerance(&preferences, tally->total),
                               "counts", view_counts(tally, TASK_WAITING)));
    json_object_set_new(view, "counts", view_counts(&sum, TASK_COMPLETE));
    json_object_set_new(view, "regions", regions);
    json_object_set_new(view, "interrupted",
                        json_boolean(operation_is_interrupted(call, operation)));
    if (operation->phase == PHASE_RUNNING && sum.counts[TASK_WAITING] > 0 &&
        !disk_check(&call->home->config->disk, NULL))
        json_object_set_new(view, "waiting_for_disk", json_true());
    if (operation->phase == PHASE_RUNNING && call->home->engine &&
        engine_waits_for_memory(call->home->engine, operation->uuid))
        json_object_set_new(view, "waiting_for_memory", json_true());
}

static json_t *view_blocker(Call *call, const Operation *operation)
{
    g_autoptr(Operation) blocker = queue_waits_for(call_ledger(call), operation);
    g_autoptr(StackSet) set = blocker ? sets_get(call->store, blocker->set_id) : NULL;
    if (!set)
        return NULL;
    Hold hold = phase_hold(blocker->phase);
    return json_pack(
        "{ss ss sb sb ss* so*}", "stack_set_operation_id", blocker->uuid, "stack_set_name",
        set->name, "needs_approval", hold == HOLD_APPROVAL || hold == HOLD_GATE, "interrupted",
        operation_is_interrupted(call, blocker), "hold", hold ? HOLD_NAMES[hold] : NULL, "wave",
        blocker->wave >= 0 ? json_integer(blocker->wave + 1) : NULL);
}

static json_t *view_verdicts(Call *call, const Operation *operation)
{
    g_autoptr(GPtrArray) verdicts = verdicts_of(call->store, operation->id);
    json_t *views = verdicts->len ? json_array() : NULL;
    FOR_EACH (const Verdict, verdict, verdicts)
        json_array_append_new(views,
                              json_pack("{ss ss so* ss so* so*}", "decision",
                                        verdict->approved ? "approved" : "rejected", "by",
                                        verdict->person, "time", view_time(verdict->time), "hold",
                                        HOLD_NAMES[verdict->wave ? HOLD_GATE : HOLD_APPROVAL],
                                        "wave", verdict->wave ? json_integer(verdict->wave) : NULL,
                                        "reason", json_string(verdict->reason)));
    return views;
}

/* RFS's clients read only status_message, so it repeats the notices. */
static void put_message(json_t *view, const Operation *operation)
{
    g_autoptr(GPtrArray) sentences = json_to_strings(operation->notices);
    if (operation->status_message)
        g_ptr_array_insert(sentences, 0, g_strdup(operation->status_message));
    if (operation->phase == PHASE_AWAITING_APPROVAL || operation->phase == PHASE_AT_GATE)
        g_ptr_array_insert(sentences, 0, g_strdup("Waiting for approval."));
    g_autofree char *message = strings_join(sentences, " ");
    json_put_text(view, "status_message", *message ? message : NULL);
    json_put_text(view, "outcome", operation->status_message);
    json_object_set(view, "notices", operation->notices);
    json_object_set(view, "version_changes", json_field(operation->proposal, "version_changes"));
}

static void put_stages(json_t *view, Call *call, const Operation *operation)
{
    Hold hold = phase_hold(operation->phase);
    const char *const fields[][2] = {{"kind", operation_label(operation)},
                                     {"requester", operation->requester},
                                     {"approver", operation->approver},
                                     {"reason", operation->reason},
                                     {"schedule", operation->schedule},
                                     {"origin_operation_id", operation->origin},
                                     {"preview_operation_id", operation->preview},
                                     {"follow_up_operation_id", operation->follow_up},
                                     {"review_id", operation->review},
                                     {"hold", hold ? HOLD_NAMES[hold] : NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_put_text(view, fields[i][0], fields[i][1]);
    json_object_set(view, "provenance", operation->provenance);
    view_put_time(view, "hold_until", hold == HOLD_BAKE ? operation->bake_end : 0);
    json_object_set_new(view, "waves", operation_waves(operation));
    json_object_set_new(view, "waiting_for", view_blocker(call, operation));
    json_object_set_new(view, "decisions", view_verdicts(call, operation));
    json_object_set_new(view, "accepted", json_boolean(operation->accepted));
    json_object_set_new(view, "withdrawn", operation->withdrawn ? json_true() : NULL);
    if (phase_is_finished(operation->phase) && retry_has_checks_left(call_ledger(call), operation))
        json_object_set_new(view, "retryable", json_true());
    if (operation->waves && operation->wave >= 0)
        json_put_int(view, "wave", operation->wave + 1);
    if (operation_only_reads(operation) && phase_is_finished(operation->phase))
        json_put_int(view, "changing_count", plans_count(call->store, operation->id).changing);
}

static void put_catching_up(json_t *view, Call *call, const Operation *operation)
{
    const struct {
        const char *name;
        bool holds;
    } flags[] = {{"held_back", operation->held_by != 0},
                 {"catches_up", operation->catches_up},
                 {"breaks_freezes", operation->breaks_freezes != 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i].holds)
            json_object_set_new(view, flags[i].name, json_true());
    int count = instances_count_passed_over(call->store, operation->id);
    if (count)
        json_put_int(view, "catch_up_count", count);
    json_object_set(view, "target", json_field(operation->proposal, "target"));
    json_object_set(view, "replace", json_field(operation->proposal, "replace"));
}

static void put_approval(json_t *view, Call *call, const StackSet *set, const Operation *operation)
{
    g_autofree char *lapse = operation_lapse(call, set, operation);
    bool is_asked = operation->phase == PHASE_AWAITING_APPROVAL ||
                    operation->phase == PHASE_AT_GATE ||
                    (preview_is_open(operation) && json_int(view, "changing_count") > 0);
    g_autoptr(Operation) preview = operation->review && operation->preview
                                       ? operations_get(call->store, operation->preview)
                                       : NULL;
    if (preview)
        json_put_int(view, "unreviewed_count", tasks_count_deviating(call->store, preview->id));
    json_put_text(view, "lapse", is_asked ? lapse : NULL);
    json_object_set_new(view, "awaits_approval", json_boolean(is_asked && !lapse));
}

static void put_own_result(json_t *view, Call *call, const Operation *operation)
{
    OperationResult result = operation_result(view, NULL);
    /* The tasks are read only if their causes can change the result. */
    if (result != OUTCOME_UNFINISHED && result != OUTCOME_FAILED &&
        json_int(json_field(view, "counts"), "skipped") > 0) {
        g_autoptr(json_t) skips = task_groups_skips(call->store, operation->id);
        result = operation_result(view, skips);
    }
    json_put_text(view, "result", OPERATION_RESULT_NAMES[result]);
}

/* Leaves out what the operation's follow-up has come to. */
static json_t *view_alone(Call *call, const StackSet *set, const Operation *operation)
{
    json_t *view = json_pack(
        "{ss ss ss ss ss sO sO ss ss so ss* sb}", "stack_set_operation_id", operation->uuid,
        "stack_set_id", set->uuid, "stack_set_name", set->name, "action",
        ACTION_NAMES[operation_action(operation)], "status",
        OPERATION_STATUS_NAMES[operation_status(operation)], "deployment_targets",
        operation->targets, "operation_preferences", operation->preferences, "call_identity",
        CALL_IDENTITY_NAMES[operation->identity], "caller_domain_id", operation->caller_id,
        "revision", revision_or_null(operation->revision), "retry_of", operation->retry_of,
        "retain_all_resources", operation_traits(operation)->forgets);
    json_object_update(view, operation->agencies);
    view_put_time(view, "create_time", operation->create_time);
    view_put_time(view, "update_time", operation->update_time);
    put_message(view, operation);
    put_progress(view, call, operation);
    g_autofree char *obstacle = remote_jobs_obstacle(call, set, operation);
    json_put_text(view, "waiting_for_executor", obstacle);
    put_stages(view, call, operation);
    put_catching_up(view, call, operation);
    put_approval(view, call, set, operation);
    put_own_result(view, call, operation);
    trim_operation(call, set, operation, view);
    return view;
}

json_t *view_operation(Call *call, const StackSet *set, const Operation *operation)
{
    json_t *view = view_alone(call, set, operation);
    g_autoptr(Operation) repair = operation->kind == KIND_DRIFT_REPAIR && operation->follow_up
                                      ? operations_get(call->store, operation->follow_up)
                                      : NULL;
    if (repair) {
        g_autoptr(json_t) shown = view_alone(call, set, repair);
        OperationResult result = operation_result_with_repair(operation_result_shown(view), shown);
        json_put_text(view, "result", OPERATION_RESULT_NAMES[result]);
        json_object_set(view, "repair_result", json_field(shown, "result"));
    }
    return view;
}

json_t *view_task(const Task *task)
{
    json_t *view = json_pack("{ss ss ss ss ss*}", "stack_domain_id", task->account_id,
                             "account_name", task->account_name, "region", task->region, "result",
                             TASK_STATUS_NAMES[task->status], "cause", task_public_cause(task));
    json_put_text(view, "reason", task->reason);
    json_put_text(view, "deviation", task->deviation);
    if (task->wave >= 0)
        json_put_int(view, "wave", task->wave + 1);
    if (task->retries)
        json_put_int(view, "retries", task->retries);
    view_put_time(view, "retry_time", task->retry_time);
    view_put_time(view, "start_time", task->start_time);
    view_put_time(view, "end_time", task->end_time);
    return view;
}
