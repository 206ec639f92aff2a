#include "api/routes/handlers.h"

#include "service/automation/reconcile.h"
#include "service/automation/schedules.h"
#include "service/reviews/controls.h"
#include "service/reviews/creation.h"
#include "service/reviews/queries.h"
#include "service/reviews/reviewed_steps.h"

FIELDS_OF(ScheduleSpec, FIELD(task), FIELD(cron), FIELD(rate), FIELD(time_zone),
          KEY("operation_preferences", preferences))
FIELDS_OF(ScheduleRequest, PART(set, SetRef), KEY("schedule_name", name), PART(spec, ScheduleSpec),
          FIELD(replace))
FIELDS_OF(ReconcileRequest, PART(set, SetRef), FIELD(consent))
FIELDS_OF(ManifestSchedule, KEY("schedule_name", name), PART(spec, ScheduleSpec), FIELD(origin))
FIELDS_OF(ManifestSet, NESTED(definition, SetDefinition), FIELD(targets),
          LIST_OF(schedules, ManifestSchedule), FIELD(overrides), FIELD(renamed_from),
          FIELD(freezes), FIELD(exemptions), FIELD(dropped_regions), FIELD(origin),
          ALL_FIELDS(whole))
FIELDS_OF(ManifestRequest, FIELD(name), LIST_OF(sets, ManifestSet), FIELD(reviewed))
FIELDS_OF(ReviewRef, KEY("review_id", id))

const Handler AUTOMATION_HANDLERS[] = {
    ROUTE("AddSchedule", schedule_service_add, ScheduleRequest, ORG_KNOWN),
    ROUTE("RemoveSchedule", schedule_service_remove, ScheduleRequest, ORG_LAST),
    ROUTE("ListSchedules", schedule_service_list, SetRef, ORG_LAST),
    ROUTE("Reconcile", reconcile_next, ReconcileRequest, ORG_FRESH),
    ROUTE("PlanManifest", review_service_list_steps, ManifestRequest, ORG_FRESH),
    ROUTE("CreateReview", review_service_create, ManifestRequest, ORG_FRESH),
    ROUTE("ListReviews", review_service_list, ListOptions, ORG_LAST),
    ROUTE("ShowReview", review_service_show, ReviewRef, ORG_LAST),
    ROUTE("StopReview", review_service_stop, ReviewRef, ORG_LAST),
    ROUTE("ResumeReview", review_service_resume, ReviewRef, ORG_FRESH),
    {0},
};
