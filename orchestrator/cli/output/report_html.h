/* Prints a report as one HTML file, which has no script and loads nothing. */
#pragma once

#include "cli/output/facts_text.h"

/* `accounts` is a list of cli/output/place_list.h, and `report` has the other fields. */
void report_print_html(const json_t *report, const GPtrArray *accounts,
                       const ComplianceTotal *total);
