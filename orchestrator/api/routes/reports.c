#include "api/routes/handlers.h"

#include "service/doctor/doctor.h"
#include "service/reports/compliance.h"
#include "service/reports/overview.h"

FIELDS_OF(ReportRequest, PART(set, SetRef), FIELD(marker), FIELD(limit))
FIELDS_OF(HeatMapRequest, PART(set, SetRef), FIELD(layout), FIELD(cause))
FIELDS_OF(DoctorRequest, PART(set, SetRef), FIELD(deployment_targets))

const Handler REPORT_HANDLERS[] = {
    ROUTE("ShowReport", compliance_report, ReportRequest, ORG_KNOWN),
    TEXT_ROUTE("ShowAccount", compliance_account, "stack_domain_id", ORG_KNOWN),
    ROUTE("ShowOverview", overview_of_sets, SetRef, ORG_KNOWN),
    ROUTE("ShowHeatMap", overview_heat_map, HeatMapRequest, ORG_KNOWN),
    ROUTE("CheckHome", doctor_check_home, DoctorRequest, ORG_OPTIONAL),
    ROUTE("CheckSet", doctor_check_set, DoctorRequest, ORG_LAST),
    {0},
};
