/* Every option of every command. An option has the same meaning and arity in all commands. */
#pragma once

#include "model/settings.h"

/* Help lists the options in this order. Those that only model/settings.c defines are numbered from
   FLAG_COUNT up. */
typedef enum {
    FLAG_END = -1, /* ends a FlagSet */
    FLAG_NONE,

    FLAG_HOME,
    FLAG_ENDPOINT,
    FLAG_JSON,
    FLAG_AS_ACCOUNT,
    FLAG_CALL_IDENTITY,
    FLAG_YES,
    FLAG_HELP,
    FLAG_VERSION,

    FLAG_ORG,
    FLAG_MANAGEMENT_ACCOUNT,
    FLAG_HUAWEI,
    FLAG_AWS,
    FLAG_TEMPLATE,
    FLAG_PERMISSION_MODEL,
    FLAG_SETTINGS, /* in a FlagSet, it stands for the options of all of a set's settings */
    FLAG_DESCRIPTION,
    FLAG_AUTO_ROLLBACK,
    FLAG_NO_AUTO_ROLLBACK,
    FLAG_AUTO_DEPLOY,
    FLAG_NO_AUTO_DEPLOY,
    FLAG_LEAVERS,
    FLAG_MAX_DESTROY,
    FLAG_NO_MANIFEST,

    FLAG_WAVE,
    FLAG_NO_WAVES,
    FLAG_ROLLBACK_ON_FAILURE,
    FLAG_NO_ROLLBACK_ON_FAILURE,

    FLAG_WHEN,
    FLAG_VAR_FROM,
    FLAG_DEPENDS_ON,
    FLAG_DROP_DEPENDENCY,

    FLAG_REGION,
    FLAG_OU,
    FLAG_ACCOUNT,
    FLAG_ACCOUNTS_FILE,
    FLAG_FILTER,
    FLAG_TAG,
    FLAG_EXCLUDE_TAG,

    FLAG_VAR,
    FLAG_VAR_FILE,
    FLAG_VAR_ENV,
    FLAG_VAR_ENCRYPTED,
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
    FLAG_UPGRADE,
    FLAG_ENGINE,
    FLAG_RETAIN,
    FLAG_RETAINED,
    FLAG_STATE_VERSION,
    FLAG_KEY,
    FLAG_REVOKE_KEYS,
    FLAG_REPLICA,
    FLAG_FORCE,
    FLAG_NOW,
    FLAG_AT_WAVE,
    FLAG_WAIT,
    FLAG_NO_WAIT,
    FLAG_STATUS,
    FLAG_TASKS,
    FLAG_FAILED,
    FLAG_ALL,
    FLAG_CREATE,
    FLAG_DIFF,
    FLAG_TO,
    FLAG_REVISION,
    FLAG_REPAIR,
    FLAG_HISTORY,
    FLAG_FILE,
    FLAG_DRY_RUN,
    FLAG_PREVIEW,
    FLAG_REVIEWED,
    FLAG_KEEP_GOING,
    FLAG_LAYOUT,

    FLAG_CRON,
    FLAG_RATE,
    FLAG_DO,
    FLAG_TIME_ZONE,
    FLAG_NAME,

    FLAG_FOR,
    FLAG_START,
    FLAG_BREAK_FREEZE,
    FLAG_TARGET,
    FLAG_REPLACE,
    FLAG_READ_ONLY,
    FLAG_KEYS,
    FLAG_DISCARD,

    FLAG_PROTECTION,
    FLAG_NO_PROTECTION,
    FLAG_AGENCY,
    FLAG_NO_AGENCY,
    FLAG_DEPLOYMENT,
    FLAG_WHERE,
    FLAG_OUTPUT,
    FLAG_FROM,
    FLAG_FUNCTION_URN,
    FLAG_TARGET_STACKS,
    FLAG_FAILURE_MODE,
    FLAG_DEFAULT_VERSION,

    FLAG_SERVE,
    FLAG_LISTEN,
    FLAG_ALLOW,
    FLAG_DENY,
    FLAG_ROLE,
    FLAG_SET,
    FLAG_EXPIRES,
    FLAG_PERSON,
    FLAG_PASSWORD_ENV,
    FLAG_PRINCIPAL,
    FLAG_ACTION,
    FLAG_RESOURCE,
    FLAG_RESULT,
    FLAG_OPERATION,
    FLAG_SINCE,
    FLAG_UNTIL,
    FLAG_FORMAT,
    FLAG_REASON,
    FLAG_COUNT,
} Flag;

typedef struct {
    const char *name;
    const char *value; /* its placeholder in help; NULL for a switch */
    gboolean repeatable;
    const char *help;
} FlagInfo;

const FlagInfo *flag_info(Flag flag);
/* `name` has no leading dashes. Returns FLAG_NONE if there is no such option. */
Flag flag_named(const char *name);
/* The setting's option, or with `off` a switch's --no-NAME. Returns FLAG_NONE if it has none. */
Flag flag_of_setting(const Setting *setting, bool off);

/* Any number of options, and then FLAG_END. NULL is the empty set. */
typedef const Flag *FlagSet;
#define FLAGS(...) ((const Flag[]){__VA_ARGS__, FLAG_END})

/* Every option, in the order of help. */
FlagSet flags_all(void);
bool flags_have(FlagSet set, Flag flag);
bool flags_have_all(FlagSet set, FlagSet wanted);
/* These return a new set in the order of help. Free it with g_free. */
Flag *flags_within(FlagSet set, FlagSet other);
Flag *flags_without(FlagSet set, FlagSet other);

/* Visits the options of a set in the order of help. */
/* NOLINTBEGIN(bugprone-macro-parentheses): flag is a name, not an expression */
#define FOR_EACH_FLAG(flag, set)                                                                   \
    for (Flag flag = flags_next(set, FLAG_NONE); flag != FLAG_END; flag = flags_next(set, flag))
/* NOLINTEND(bugprone-macro-parentheses) */
Flag flags_next(FlagSet set, Flag previous);

/* Groups, for use inside FLAGS(). */
#define GLOBAL_FLAGS                                                                               \
    FLAG_HOME, FLAG_ENDPOINT, FLAG_JSON, FLAG_AS_ACCOUNT, FLAG_CALL_IDENTITY, FLAG_YES, FLAG_HELP, \
        FLAG_VERSION
#define SETTING_FLAGS                                                                              \
    FLAG_SETTINGS, FLAG_AUTO_DEPLOY, FLAG_NO_AUTO_DEPLOY, FLAG_LEAVERS, FLAG_MAX_DESTROY
#define STAGE_FLAGS FLAG_WAVE, FLAG_NO_WAVES, FLAG_ROLLBACK_ON_FAILURE, FLAG_NO_ROLLBACK_ON_FAILURE
#define RULE_AND_DEPENDENCY_FLAGS FLAG_WHEN, FLAG_VAR_FROM, FLAG_DEPENDS_ON, FLAG_DROP_DEPENDENCY
#define TARGET_FLAGS                                                                               \
    FLAG_REGION, FLAG_OU, FLAG_ACCOUNT, FLAG_ACCOUNTS_FILE, FLAG_FILTER, FLAG_TAG, FLAG_EXCLUDE_TAG
#define VAR_FLAGS FLAG_VAR, FLAG_VAR_FILE, FLAG_VAR_ENV, FLAG_VAR_ENCRYPTED, FLAG_UNSET_VAR
#define PREFERENCE_FLAGS                                                                           \
    FLAG_MAX_CONCURRENT, FLAG_TOLERANCE, FLAG_SOFT, FLAG_STRICT, FLAG_PARALLEL_REGIONS,            \
        FLAG_SEQUENTIAL_REGIONS, FLAG_REGION_ORDER
#define ADDRESS_FLAGS FLAG_TARGET, FLAG_REPLACE
#define PLACE_FLAGS FLAG_ACCOUNT, FLAG_REGION
