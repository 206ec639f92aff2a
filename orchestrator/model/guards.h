/* What guards an operation: its set's approval and promotion settings, and its own preferences and
   waves. Records hold these as JSON. The lifecycle gets them in this form. */
#pragma once

#include "model/preferences.h"
#include "support/bounds.h"

/* In the order of the setting's choices. */
typedef enum {
    APPROVAL_NEVER,
    APPROVAL_DESTRUCTIVE,
    APPROVAL_ALWAYS,
} Approval;

typedef struct {
    int count; /* with neither a count nor a percentage, the wave takes all places that match */
    int percentage;
    int tolerance;
    int bake_seconds;
    bool health;
    bool gate;
    bool is_stage; /* false if the wave only takes the remaining places, and so guards nothing */
} Wave;

typedef struct {
    Preferences preferences;
    Approval approval;
    bool separate_approver;
    bool promotes_within_tolerance;
    bool auto_deploys;
    int wave_count;
    Wave waves[MAX_WAVES + 1]; /* the one after the last takes whatever is left */
    char home_region[65];      /* empty if the set has none */
    bool skips_disabled_regions;
    int retries;
    int retry_delay;       /* seconds before the first retry */
    int retry_joiners_for; /* seconds */
} Guards;

/* Whether a person must approve before these guards are weakened. */
bool guards_protect_themselves(const Guards *guards);

/* `waves` are [{"when" (see targeting/rules.h), "count" or "percentage", "tolerance",
   "bake_seconds", "health", "gate"}], each field optional. Any argument may be NULL. */
Guards guards_read(const json_t *policy, const json_t *preferences, const json_t *waves);
