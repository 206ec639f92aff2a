/* Every option of every command. A name means the same, and takes a value or not, everywhere. */
#pragma once

#include <glib.h>

typedef enum {
    FLAG_HOME,
    FLAG_JSON,
    FLAG_AS_ACCOUNT,
    FLAG_CALL_IDENTITY,
    FLAG_YES,
    FLAG_HELP,
    FLAG_VERSION,

    FLAG_ORG,
    FLAG_MANAGEMENT_ACCOUNT,
    FLAG_TEMPLATE,
    FLAG_PERMISSION_MODEL,
    FLAG_DESCRIPTION,
    FLAG_EXECUTOR,
    FLAG_PARALLEL_OPERATIONS,
    FLAG_NO_PARALLEL_OPERATIONS,
    FLAG_AUTO_ROLLBACK,
    FLAG_NO_AUTO_ROLLBACK,
    FLAG_TIMEOUT,
    FLAG_ADMINISTRATION_AGENCY,
    FLAG_ADMINISTRATION_AGENCY_URN,
    FLAG_MANAGED_AGENCY,

    FLAG_REGION,
    FLAG_OU,
    FLAG_ACCOUNT,
    FLAG_ACCOUNTS_FILE,
    FLAG_FILTER,

    FLAG_VAR,
    FLAG_VAR_FILE,
    FLAG_VAR_ENV,
    FLAG_UNSET_VAR,
    FLAG_USE_SET_VAR,

    FLAG_MAX_CONCURRENT,
    FLAG_TOLERANCE,
    FLAG_SOFT,
    FLAG_STRICT,
    FLAG_PARALLEL_REGIONS,
    FLAG_SEQUENTIAL_REGIONS,
    FLAG_REGION_ORDER,

    FLAG_SKIP_UNCHANGED,
    FLAG_RETAIN,
    FLAG_RETAINED,
    FLAG_FORCE,
    FLAG_NOW,
    FLAG_WAIT,
    FLAG_NO_WAIT,
    FLAG_STATUS,
    FLAG_TASKS,
    FLAG_FAILED,
    FLAG_COUNT,
} Flag;

typedef struct {
    const char *name;
    const char *value; /* its placeholder in help; NULL for a switch */
    gboolean repeatable;
    const char *help;
} FlagInfo;

extern const FlagInfo FLAGS[FLAG_COUNT];

typedef guint64 FlagSet;
#define ONE(flag) ((FlagSet)1 << (flag))
#define RANGE(first, last) ((ONE(last) << 1) - ONE(first))

#define GLOBAL_FLAGS RANGE(FLAG_HOME, FLAG_VERSION)
#define SETTING_FLAGS RANGE(FLAG_DESCRIPTION, FLAG_MANAGED_AGENCY)
#define TARGET_FLAGS RANGE(FLAG_REGION, FLAG_FILTER)
#define VAR_FLAGS RANGE(FLAG_VAR, FLAG_UNSET_VAR)
#define PREFERENCE_FLAGS RANGE(FLAG_MAX_CONCURRENT, FLAG_REGION_ORDER)
#define PLACE_FLAGS (ONE(FLAG_ACCOUNT) | ONE(FLAG_REGION))
