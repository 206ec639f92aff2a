#include "workers/executors/nomad/diagnosis.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"
#include "workers/executors/nomad/job_spec.h"

#include <string.h>

static char *list_keys(const json_t *counts)
{
    g_autoptr(GPtrArray) keys = strings_new();
    JSON_EACH_FIELD (key, count, counts)
        strings_add(keys, key);
    strings_sort(keys);
    return strings_join(keys, ", ");
}

char *diagnosis_of_placement(const json_t *evaluations)
{
    const json_t *metrics = NULL;
    gint64 newest = -1;
    JSON_EACH (evaluation, evaluations)
        JSON_EACH_FIELD (group, failure, json_field(evaluation, "FailedTGAllocs"))
            if (json_int(evaluation, "ModifyIndex") > newest) {
                newest = json_int(evaluation, "ModifyIndex");
                metrics = failure;
            }
    if (!metrics)
        return NULL;
    g_autofree char *exhausted = list_keys(json_field(metrics, "DimensionExhausted"));
    g_autofree char *unmet = list_keys(json_field(metrics, "ConstraintFiltered"));
    if (*exhausted)
        return g_strdup_printf(CLUSTER_IS_FULL ": no node has enough %s left for another job.",
                               exhausted);
    if (*unmet)
        return g_strdup_printf("No Nomad node qualifies for the job (%s). Each needs the raw_exec "
                               "driver.",
                               unmet);
    return g_strdup("The Nomad cluster has no ready node in the job's datacenters and node pool.");
}

bool diagnosis_is_pending(const json_t *allocations)
{
    static const char *const alive[] = {"pending", "running", NULL};
    JSON_EACH (allocation, allocations)
        if (g_strv_contains(alive, json_text_or(allocation, "ClientStatus", "")))
            return true;
    return false;
}

/* Returns the first failure's message, since later events only say that there is no restart. */
static const char *first_failure_event(const json_t *allocation)
{
    static const char *const telling[] = {"Driver Failure",    "Setup Failure", "Terminated",
                                          "Failed Validation", "Killed",        NULL};
    const json_t *task = json_field(json_field(allocation, "TaskStates"), WORKER_TASK);
    JSON_EACH (event, json_field(task, "Events"))
        if (g_strv_contains(telling, json_text_or(event, "Type", "")))
            return json_text_or(event, "DisplayMessage", "it failed");
    return "Nomad has lost the node";
}

char *diagnosis_of_allocation(const json_t *allocation, const char *errors)
{
    g_autofree char *said = g_strstrip(g_strdup(errors));
    const char *last_line = strrchr(said, '\n') ? strrchr(said, '\n') + 1 : said;
    char *reason = g_strdup_printf("A worker on the Nomad node %s ended before it took its job: %s",
                                   json_text_or(allocation, "NodeName", "?"),
                                   *last_line ? last_line : first_failure_event(allocation));
    text_truncate(reason, MAX_LABEL_BYTES);
    return reason;
}
