/* An instance's facts in words. `facts` is the schema's InstanceFacts. */
#pragma once

#include "cli/output/print.h"

/* Returns the facts' state unless it is current, and then any drift or failed check that it hides.
   The list borrows them. */
GPtrArray *facts_problem_names(const json_t *facts);
Style facts_style(const char *state);

/* Returns a sentence for each thing that is outstanding. */
GPtrArray *facts_outstanding(const json_t *facts);
/* Says by whom, until when and why the instance is exempt; or returns NULL. */
char *facts_exemption_text(const json_t *facts);
/* Says what the last drift check found, and when. `time` is that of the last that succeeded. */
char *facts_drift_text(const json_t *facts, const char *time,
                       char *(*format_time)(const char *time));
/* Returns NULL if no operation has the instance in hand. */
char *facts_activity_text(const json_t *facts);
/* Returns "yes" or "no", or else why a report's account is neither. */
const char *facts_compliance_word(const json_t *account);

typedef struct {
    size_t accounts;
    size_t compliant;
    size_t inactive;
    size_t exempt;        /* accounts that only exemptions keep from being compliant */
    gint64 never_checked; /* instances */
} ComplianceTotal;

void facts_compliance_add(ComplianceTotal *total, const json_t *account);
/* Returns "Compliant: 3 of 4", with the number of inactive accounts if there are any. */
char *facts_compliance_total(const ComplianceTotal *total);
