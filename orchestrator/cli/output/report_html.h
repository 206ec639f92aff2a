/* Prints a report as one HTML file, which has no script and loads nothing. */
#pragma once

#include "support/json.h"

void report_print_html(const json_t *report);
