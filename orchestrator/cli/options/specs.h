/* The short notations for waves, conditions, dependencies and amounts, as a request's fields. */
#pragma once

#include "support/json.h"

/* "ou=/prod,tag:tier=gold,region=R", or any part of that. */
json_t *spec_condition(const char *text, GError **error);
/* A condition's parts with any of "N", "N%", "rest", "tolerance=N", "bake=DURATION", "health=NAME"
   and "gate". */
json_t *spec_wave(const char *text, GError **error);
/* "SET" or, if `with_output`, "NAME=SET.OUTPUT"; then perhaps "@ACCOUNT", "@/REGION" or
 * "@ACCOUNT/REGION". */
json_t *spec_dependency(const char *text, bool with_output, GError **error);
/* Reads "N" or "N%" into `field`_count or `field`_percentage. */
bool spec_amount(const char *text, const char *field, int least, json_t *preferences,
                 GError **error);

/* A wave from an answer, in the notation above. */
char *spec_wave_text(const json_t *wave);
