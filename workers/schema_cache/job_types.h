/* Finds the resource types whose schemas a job may need. */
#pragma once

#include "support/bundle.h"

/* Returns the type_names_format of the template's configuration, the prior state and tofu's file of
   a saved plan. The last two may be NULL. Returns NULL if every type must be kept. */
char *job_types_list(const Bundle *template, const char *state, GBytes *plan);
