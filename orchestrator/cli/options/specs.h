/* Parses the short notations for waves, conditions, dependencies and amounts into JSON. */
#pragma once

#include "support/json.h"

/* Parses "ou=/prod,tag:tier=gold,region=R". Any of the parts may be left out. */
json_t *spec_condition(const char *text, GError **error);
/* Parses a condition's parts together with any of "N", "N%", "rest", "tolerance=N",
   "bake=DURATION", "health=NAME" and "gate". */
json_t *spec_wave(const char *text, GError **error);
/* Parses "SET" or, if `with_output`, "NAME=SET.OUTPUT". Either may be followed by "@ACCOUNT",
   "@/REGION" or "@ACCOUNT/REGION". */
json_t *spec_dependency(const char *text, bool with_output, GError **error);
/* Reads "N" or "N%" into `field`_count or `field`_percentage. */
bool spec_amount(const char *text, const char *field, int least, json_t *preferences,
                 GError **error);

/* Formats a wave from an answer in the notation of spec_wave. */
char *spec_wave_text(const json_t *wave);
