#include "engine/notifications.h"

#include "store/operations.h"
#include "store/outbox.h"
#include "store/plans.h"
#include "support/list.h"

const char *const EVENT_NAMES[] = {
    "operation.ended",    "drift.found",   "approval.pending",   "automation.refused",
    "automation.gave_up", "freeze.broken", "exemption.expiring", NULL};

void webhook_free(Webhook *webhook)
{
    g_free(webhook->url);
    g_free(webhook->secret_env);
    g_free(webhook->secret_file);
    g_free(webhook->ca_file);
    g_ptr_array_unref(webhook->events);
    g_free(webhook);
}

void notify(Store *store, const GPtrArray *webhooks, Event event, const StackSet *set,
            json_t *details)
{
    g_autofree char *id = g_uuid_string_random();
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    g_autoptr(json_t) body = json_pack("{ss ss ss ss ss ss}", "id", id, "event", EVENT_NAMES[event],
                                       "time", time, "stack_set_name", set->name, "stack_set_id",
                                       set->uuid, "owner_domain_id", set->owner_id);
    json_object_update_new(body, details);
    FOR_EACH (const Webhook, webhook, webhooks)
        if (webhook->events->len == 0 || strings_contain(webhook->events, EVENT_NAMES[event]))
            outbox_add(store, webhook->url, body);
}

void notify_of_operation(Store *store, const GPtrArray *webhooks, Event event, const StackSet *set,
                         const Operation *operation)
{
    if (webhooks->len == 0)
        return;
    g_autoptr(GPtrArray) tallies = operations_tallies(store, operation->id);
    RegionTally sum = region_tally_sum(tallies);
    json_t *counts = json_pack("{si}", "total", sum.total);
    for (TaskStatus status = 0; status < TASK_STATUS_COUNT; status++)
        json_put_int(counts, TASK_STATUS_NAMES[status], sum.counts[status]);
    g_autoptr(Operation) preview =
        operation->preview ? operations_get(store, operation->preview) : NULL;
    PlanCounts plans = plans_count(store, preview ? preview->id : operation->id);
    if (operation_mode(operation) == OPERATION_CHECKS_DRIFT)
        json_put_int(counts, "drifted", plans.changing);
    if (preview)
        json_object_update_new(counts, json_pack("{si si}", "changing", plans.changing,
                                                 "destructive", plans.destructive));
    Hold hold = phase_hold(operation->phase);
    json_t *details =
        json_pack("{ss ss ss ss so ss* ss* ss*}", "stack_set_operation_id", operation->uuid, "kind",
                  operation_label(operation), "action", ACTION_NAMES[operation_action(operation)],
                  "status", OPERATION_STATUS_NAMES[operation_status(operation)], "counts", counts,
                  "requester", operation->requester, "schedule", operation->schedule, "hold",
                  hold ? HOLD_NAMES[hold] : NULL);
    json_put_text(details, "message", operation->status_message);
    json_object_set(details, "provenance", operation->provenance);
    notify(store, webhooks, event, set, details);
}
