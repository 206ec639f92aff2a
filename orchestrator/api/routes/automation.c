#include "api/routes/handlers.h"

#include "service/automation/auto_deploy.h"
#include "service/automation/schedules.h"
#include "service/manifests/manifests.h"

FIELDS_OF(ScheduleSpec, FIELD(task), FIELD(cron), FIELD(rate), FIELD(time_zone),
          KEY("operation_preferences", preferences))
FIELDS_OF(ScheduleRequest, PART(set, SetRef), KEY("schedule_name", name), PART(spec, ScheduleSpec),
          FIELD(replace))
FIELDS_OF(ReconcileRequest, PART(set, SetRef), FIELD(consent))
FIELDS_OF(ManifestSchedule, KEY("schedule_name", name), PART(spec, ScheduleSpec), FIELD(origin))
FIELDS_OF(ManifestSet, NESTED(definition, SetDefinition), FIELD(targets),
          LIST_OF(schedules, ManifestSchedule), FIELD(origin))
FIELDS_OF(ManifestRequest, FIELD(name), LIST_OF(sets, ManifestSet))

const Handler AUTOMATION_HANDLERS[] = {
    ROUTE("AddSchedule", schedule_service_add, ScheduleRequest, ORG_KNOWN),
    ROUTE("RemoveSchedule", schedule_service_remove, ScheduleRequest, ORG_LAST),
    ROUTE("ListSchedules", schedule_service_list, SetRef, ORG_LAST),
    ROUTE("Reconcile", auto_deploy_next, ReconcileRequest, ORG_FRESH),
    ROUTE("PlanManifest", manifest_service_plan, ManifestRequest, ORG_FRESH),
    {0},
};
