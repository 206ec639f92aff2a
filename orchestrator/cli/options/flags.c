#include "cli/options/flags.h"

static const FlagInfo DECLARED[FLAG_COUNT] = {
    [FLAG_HOME] = {"home", "DIR", FALSE, "The home directory (or STACKFAN_HOME)"},
    [FLAG_ENDPOINT] = {"endpoint", "URL", FALSE,
                       "Use a server, with a login, an access key or STACKFAN_ID_TOKEN"},
    [FLAG_JSON] = {"json", NULL, FALSE, "Print one JSON document; the rest goes to stderr"},
    [FLAG_AS_ACCOUNT] = {"as-account", "ID", FALSE,
                         "Act as this account, not the management account"},
    [FLAG_CALL_IDENTITY] = {"call-identity", "IDENTITY", FALSE,
                            "SELF (default) or DELEGATED_ADMIN"},
    [FLAG_YES] = {"yes", NULL, FALSE, "Consent to a destructive step"},
    [FLAG_HELP] = {"help", NULL, FALSE, "Show help"},
    [FLAG_VERSION] = {"version", NULL, FALSE, "Show the version"},

    [FLAG_ORG] = {"org", "FILE", FALSE, "The organization, as YAML, JSON or CSV"},
    [FLAG_MANAGEMENT_ACCOUNT] = {"management-account", "ID", FALSE,
                                 "Needed with a CSV organization"},
    [FLAG_HUAWEI] = {"huawei", NULL, FALSE, "Take the organization and the keys from Huawei Cloud"},
    [FLAG_AWS] = {"aws", NULL, FALSE, "Take the organization and the keys from AWS"},
    [FLAG_TEMPLATE] = {"template", "PATH", FALSE,
                       "A directory, file, Git or registry address, or stored:NAME[@VERSION]"},
    [FLAG_PERMISSION_MODEL] = {"permission-model", "MODEL", FALSE,
                               "SERVICE_MANAGED (default) or SELF_MANAGED"},
    [FLAG_DESCRIPTION] = {"description", "TEXT", FALSE, "What it is for"},
    [FLAG_AUTO_ROLLBACK] = {"auto-rollback", NULL, FALSE,
                            "Roll back a stack whose apply fails (default)"},
    [FLAG_NO_AUTO_ROLLBACK] = {"no-auto-rollback", NULL, FALSE, "Leave a failed stack as it is"},

    [FLAG_REGION] = {"region", "REGION", TRUE, "A region, such as cn-north-4"},
    [FLAG_OU] = {"ou", "ID_OR_PATH", TRUE, "Every account below an OU; / is the root"},
    [FLAG_ACCOUNT] = {"account", "ID", TRUE, "An account's id"},
    [FLAG_ACCOUNTS_FILE] = {"accounts-file", "CSV", TRUE, "Account ids from a file"},
    [FLAG_FILTER] = {"filter", "TYPE", FALSE, "INTERSECTION (default), DIFFERENCE or UNION"},

    [FLAG_VAR] = {"var", "NAME=VALUE", TRUE, "A value, as tofu's -var reads it"},
    [FLAG_VAR_FILE] = {"var-file", "FILE", TRUE, "Values from a .tfvars or .tfvars.json file"},
    [FLAG_VAR_ENV] = {"var-env", "NAME=ENV_NAME", TRUE, "A secret value, from the environment"},
    [FLAG_VAR_ENCRYPTED] = {"var-encrypted", "NAME=KEY_ID:DATA_KEY:TEXT", TRUE,
                            "Set a variable to a value that KMS opens for each job"},
    [FLAG_UNSET_VAR] = {"unset-var", "NAME", TRUE, "Remove a value"},
    [FLAG_USE_SET_VAR] = {"use-set-var", "NAME", TRUE, "Go back to the set's value"},

    [FLAG_MAX_CONCURRENT] = {"max-concurrent", "N|N%", FALSE,
                             "Instances at once, per region (default 1)"},
    [FLAG_TOLERANCE] = {"tolerance", "N|N%", FALSE,
                        "Failures a region may have and go on (default 0)"},
    [FLAG_SOFT] = {"soft", NULL, FALSE, "Keep full concurrency whatever the tolerance"},
    [FLAG_STRICT] = {"strict", NULL, FALSE, "Run at most tolerance + 1 at once (default)"},
    [FLAG_PARALLEL_REGIONS] = {"parallel-regions", NULL, FALSE, "All regions at once"},
    [FLAG_SEQUENTIAL_REGIONS] = {"sequential-regions", NULL, FALSE,
                                 "One region after another (default)"},
    [FLAG_REGION_ORDER] = {"region-order", "A,B", TRUE, "The order of the regions"},

    [FLAG_UPGRADE] = {"upgrade", NULL, FALSE,
                      "Take the newest modules and providers that are allowed"},
    [FLAG_ENGINE] = {"engine", "NAME", FALSE, "A binary in tofu.engines, or default"},
    [FLAG_SKIP_UNCHANGED] = {"skip-unchanged", NULL, FALSE,
                             "Skip instances that already have these inputs"},
    [FLAG_RETAIN] = {"retain", NULL, FALSE, "Destroy nothing; archive the states"},
    [FLAG_RETAINED] = {"retained", NULL, FALSE,
                       "The state last archived here, not the present one"},
    [FLAG_STATE_VERSION] = {"state-version", "N", FALSE,
                            "An earlier version; 'state history' lists them"},
    [FLAG_KEY] = {"key", "FILE", FALSE, "The encryption key of the home that was backed up"},
    [FLAG_REPLICA] = {"replica", "URL", FALSE, "Restore from the continuous copy at this address"},
    [FLAG_REVOKE_KEYS] = {"revoke-keys", NULL, FALSE,
                          "Revoke every access key and user in the backup"},
    [FLAG_FORCE] = {"force", NULL, FALSE, "Include INOPERABLE and reshaped instances"},
    [FLAG_AT_WAVE] = {"at-wave", "N", FALSE,
                      "Only if it waits at the gate after wave N; 0 is before the first wave"},
    [FLAG_NOW] = {"now", NULL, FALSE, "Also interrupt running jobs; they save their state"},
    [FLAG_WAIT] = {"wait", NULL, FALSE, "Return only once the operation has ended"},
    [FLAG_NO_WAIT] = {"no-wait", NULL, FALSE, "Return at once, if a server is running"},
    [FLAG_STATUS] = {"status", "STATUS", FALSE, "Only these, such as failed or OPERATION_FAILED"},
    [FLAG_TASKS] = {"tasks", NULL, FALSE, "Also list every instance's result"},
    [FLAG_FAILED] = {"failed", NULL, FALSE, "Only the instances that failed"},

    [FLAG_PROTECTION] = {"protection", NULL, FALSE, "Refuse to delete the stack"},
    [FLAG_NO_PROTECTION] = {"no-protection", NULL, FALSE, "Allow that again"},
    [FLAG_AGENCY] = {"agency", "NAME", FALSE, "The agency to deploy with, in the stack's account"},
    [FLAG_NO_AGENCY] = {"no-agency", NULL, FALSE, "Use the configured agency again"},
    [FLAG_DEPLOYMENT] = {"deployment", "ID", FALSE, "Only this deployment's"},
    [FLAG_WHERE] = {"where", "FILTER", FALSE, "Such as event_type==ERROR or resource_name==vpc"},
    [FLAG_OUTPUT] = {"output", "PATH", FALSE,
                     "A new directory for the files, or an import's manifest"},
    [FLAG_FROM] = {"from", "PATH", FALSE, "The version's content"},
    [FLAG_FUNCTION_URN] = {"function-urn", "URN", FALSE, "The FunctionGraph function, for RFS"},
    [FLAG_TARGET_STACKS] = {"target-stacks", "WHICH", FALSE,
                            "ALL turns the hook on, and NONE (default) off"},
    [FLAG_FAILURE_MODE] = {"failure-mode", "MODE", FALSE, "WARN (default), or FAIL to block"},
    [FLAG_DEFAULT_VERSION] = {"default-version", "VERSION", FALSE, "The version that runs"},

    [FLAG_SERVE] = {"serve", NULL, FALSE, "Serve the dashboard, on a populated fleet"},
    [FLAG_LISTEN] = {"listen", "HOST:PORT", FALSE, "Default: server.listen, else 127.0.0.1:7440"},
    [FLAG_ALLOW] = {"allow", "ACTION", TRUE, "An action or pattern, such as rf:stackSet:*"},
    [FLAG_DENY] = {"deny", "ACTION", TRUE, "The same; a deny wins over any allow"},
    [FLAG_ROLE] = {"role", "ROLE", TRUE, "viewer, previewer, deployer, approver or auditor"},
    [FLAG_SET] = {"set", "PATTERN", TRUE, "Only in the sets whose names match, such as 'app-*'"},
    [FLAG_EXPIRES] = {"expires", "DURATION", FALSE, "How long it lasts, such as 12h or 90d"},
    [FLAG_PERSON] = {"person", "NAME", FALSE, "Whose it is, as --separate-approver compares"},
    [FLAG_PASSWORD_ENV] = {"password-env", "ENV_NAME", FALSE, "The password, from the environment"},
    [FLAG_PRINCIPAL] = {"principal", "WHO", FALSE, "Such as ann, user:ann or key:ACCESS_KEY"},
    [FLAG_ACTION] = {"action", "ACTION", FALSE, "Such as deploy, or a pattern such as rf:stack:*"},
    [FLAG_RESOURCE] = {"resource", "NAME", FALSE, "Such as a set's name"},
    [FLAG_RESULT] = {"result", "RESULT", FALSE, "success, denied, refused or failed"},
    [FLAG_OPERATION] = {"operation", "ID", FALSE, "An operation's id, or the start of it"},
    [FLAG_UNTIL] = {"until", "WHEN", FALSE, "A time, or a date with its whole day"},
    [FLAG_REASON] = {"reason", "TEXT", FALSE, "Why, for the audit log and the operation"},
    [FLAG_SINCE] = {"since", "WHEN", FALSE,
                    "A date, a time or a duration, such as 2026-01-02 or 6h"},
    [FLAG_FORMAT] = {"format", "FORMAT", FALSE,
                     "table, jsonl or csv for lists; text or markdown for changes"},

    [FLAG_AUTO_DEPLOY] = {"auto-deploy", NULL, FALSE, "Follow accounts that join, move or leave"},
    [FLAG_NO_AUTO_DEPLOY] = {"no-auto-deploy", NULL, FALSE, "Do not (default)"},
    [FLAG_LEAVERS] = {"leavers", "WHAT", FALSE, "retain (default) or destroy a leaver's resources"},
    [FLAG_MAX_DESTROY] = {"max-destroy", "N", FALSE,
                          "Accounts a day before that needs consent (default 3)"},
    [FLAG_NO_MANIFEST] = {"no-manifest", NULL, FALSE,
                          "Release the set from the manifest that owns it"},
    [FLAG_WAVE] = {"wave", "SPEC", TRUE,
                   "A stage, such as 1,gate or 10%,bake=15m or ou=/sandbox,health=smoke"},
    [FLAG_NO_WAVES] = {"no-waves", NULL, FALSE, "Use no stages"},
    [FLAG_ROLLBACK_ON_FAILURE] = {"rollback-on-failure", NULL, FALSE,
                                  "If the operation fails, take its instances back"},
    [FLAG_NO_ROLLBACK_ON_FAILURE] = {"no-rollback-on-failure", NULL, FALSE, "Leave them (default)"},
    [FLAG_WHEN] = {"when", "CONDITION", FALSE,
                   "Make the variables a rule, such as account=ID or ou=/prod,tag:k=v,region=R"},
    [FLAG_VAR_FROM] = {"var-from", "NAME=SET.OUTPUT", TRUE,
                       "Another set's output; @ACCOUNT/REGION fixes where"},
    [FLAG_DEPENDS_ON] = {"depends-on", "SET", TRUE,
                         "Wait for that set; @ACCOUNT/REGION fixes where"},
    [FLAG_DROP_DEPENDENCY] = {"drop-dependency", "SET", TRUE, "Stop depending on that set"},
    [FLAG_TAG] = {"tag", "KEY[=VALUE]", TRUE, "Only accounts with all of these tags"},
    [FLAG_EXCLUDE_TAG] = {"exclude-tag", "KEY[=VALUE]", TRUE, "No account with any of these"},
    [FLAG_ALL] = {"all", NULL, FALSE, "Include previews and drift checks"},
    [FLAG_CREATE] = {"create", NULL, FALSE, "Also plan targets that have no instance yet"},
    [FLAG_DIFF] = {"diff", NULL, FALSE, "Show each attribute that changes"},
    [FLAG_TO] = {"to", "REVISION", FALSE, "Give every instance this revision"},
    [FLAG_REVISION] = {"revision", "N", FALSE, "The revision (default: the latest)"},
    [FLAG_REPAIR] = {"repair", NULL, FALSE, "Then redeploy what has drifted"},
    [FLAG_HISTORY] = {"history", NULL, FALSE, "List the drift found so far, and check nothing"},
    [FLAG_FILE] = {"file", "MANIFEST", FALSE, "The manifest; -f for short"},
    [FLAG_DRY_RUN] = {"dry-run", NULL, FALSE, "Show the difference, and change nothing"},
    [FLAG_PREVIEW] = {"preview", NULL, FALSE, "Make real plans, and store them as a review"},
    [FLAG_REVIEWED] = {"reviewed", "REVIEW", FALSE,
                       "Apply that review's plans; auto finds it by content"},
    [FLAG_KEEP_GOING] = {"keep-going", NULL, FALSE,
                         "After a step fails or waits, go on with the other sets"},
    [FLAG_LAYOUT] = {"layout", "PATTERN", FALSE,
                     "A unit's path, such as {account}/{region}/{set}; * is any level"},
    [FLAG_CRON] = {"cron", "EXPR", FALSE, "Five fields, six with seconds first, or @every 1h30m"},
    [FLAG_RATE] = {"rate", "PERIOD", FALSE, "1m to 60m, 1h to 24h, or 1d to 30d"},
    [FLAG_DO] = {"do", "TASK", FALSE, "redeploy, drift or repair"},
    [FLAG_TIME_ZONE] = {"time-zone", "ZONE", FALSE, "Such as Asia/Shanghai (default UTC)"},
    [FLAG_NAME] = {"name", "SCHEDULE", FALSE, "The schedule's name (default: its task)"},

    [FLAG_FOR] = {"for", "DURATION", FALSE, "How long it lasts, such as 2h or 30d"},
    [FLAG_START] = {"start", "WHEN", FALSE, "A date or a time (default: now)"},
    [FLAG_BREAK_FREEZE] = {"break-freeze", NULL, FALSE, "Go through freezes; needs --reason"},
    [FLAG_TARGET] = {"target", "ADDRESS", TRUE, "Apply only this resource or module"},
    [FLAG_REPLACE] = {"replace", "ADDRESS", TRUE, "Destroy this resource, and create it again"},
    [FLAG_READ_ONLY] = {"read-only", NULL, FALSE, "Take no lock; it cannot be checked in"},
    [FLAG_KEYS] = {"keys", NULL, FALSE, "Also write the account's short-lived keys"},
    [FLAG_DISCARD] = {"discard", NULL, FALSE, "Only unlock; Stackfan's state stays as it is"},
};

/* The declared options together with those of the settings. It is built once, and never freed. */
typedef struct {
    GArray *infos;    /* FlagInfo, indexed by Flag */
    GArray *order;    /* a FlagSet of them all */
    GArray *settings; /* the FlagSet that FLAG_SETTINGS stands for */
} Table;

static char *option_name(const Setting *setting, bool off)
{
    return g_strdelimit(g_strconcat(off ? "no-" : "", setting->name, NULL), "_", '-');
}

static Flag find(const GArray *infos, const char *name)
{
    for (guint i = 0; i < infos->len; i++)
        if (g_strcmp0(g_array_index(infos, FlagInfo, i).name, name) == 0)
            return (Flag)i;
    return FLAG_NONE;
}

static bool lists(FlagSet set, Flag flag)
{
    while (set && *set != FLAG_END && *set != flag)
        set++;
    return set && *set == flag;
}

static void add_setting(const Table *table, const Setting *setting, bool off)
{
    g_autofree char *name = option_name(setting, off);
    Flag flag = find(table->infos, name);
    if (setting->help) {
        g_assert(flag == FLAG_NONE);
        flag = (Flag)table->infos->len;
        FlagInfo info = {g_steal_pointer(&name), setting->placeholder,
                         setting->type == SETTING_TEXTS, off ? setting->help_off : setting->help};
        g_array_append_val(table->infos, info);
    }
    /* Operations take STAGE_FLAGS too, so help lists them apart from the settings. */
    if (flag != FLAG_NONE && !lists(FLAGS(STAGE_FLAGS), flag))
        g_array_append_val(table->settings, flag);
}

static void *build_table(void *data)
{
    Table *table = data;
    *table =
        (Table){g_array_new(FALSE, FALSE, sizeof(FlagInfo)),
                g_array_new(FALSE, FALSE, sizeof(Flag)), g_array_new(FALSE, FALSE, sizeof(Flag))};
    g_array_append_vals(table->infos, DECLARED, FLAG_COUNT);
    FOR_EACH_SETTING (setting) {
        add_setting(table, setting, false);
        if (setting->type == SETTING_SWITCH)
            add_setting(table, setting, true);
    }
    const Flag end = FLAG_END;
    g_array_append_val(table->settings, end);
    FlagSet settings = &g_array_index(table->settings, Flag, 0);
    for (Flag flag = FLAG_NONE + 1; flag < FLAG_COUNT; flag++) {
        if (flag == FLAG_SETTINGS)
            g_array_append_vals(table->order, settings, table->settings->len - 1);
        else if (!lists(settings, flag))
            g_array_append_val(table->order, flag);
    }
    g_array_append_val(table->order, end);
    return table;
}

static const Table *the_table(void)
{
    static GOnce once = G_ONCE_INIT;
    static Table table;
    return g_once(&once, build_table, &table);
}

const FlagInfo *flag_info(Flag flag)
{
    return &g_array_index(the_table()->infos, FlagInfo, flag);
}

Flag flag_named(const char *name)
{
    return find(the_table()->infos, name);
}

Flag flag_of_setting(const Setting *setting, bool off)
{
    g_autofree char *name = option_name(setting, off);
    return flag_named(name);
}

FlagSet flags_all(void)
{
    return &g_array_index(the_table()->order, Flag, 0);
}

bool flags_have(FlagSet set, Flag flag)
{
    return lists(set, flag) || (lists(set, FLAG_SETTINGS) &&
                                lists(&g_array_index(the_table()->settings, Flag, 0), flag));
}

Flag flags_next(FlagSet set, Flag previous)
{
    FlagSet at = flags_all();
    if (previous != FLAG_NONE)
        while (*at++ != previous)
            ;
    while (*at != FLAG_END && !flags_have(set, *at))
        at++;
    return *at;
}

bool flags_have_all(FlagSet set, FlagSet wanted)
{
    FOR_EACH_FLAG (flag, wanted)
        if (!flags_have(set, flag))
            return false;
    return true;
}

static Flag *filter(FlagSet set, FlagSet other, bool within)
{
    Flag *kept = g_new(Flag, the_table()->order->len);
    size_t count = 0;
    FOR_EACH_FLAG (flag, set)
        if (flags_have(other, flag) == within)
            kept[count++] = flag;
    kept[count] = FLAG_END;
    return kept;
}

Flag *flags_within(FlagSet set, FlagSet other)
{
    return filter(set, other, true);
}

Flag *flags_without(FlagSet set, FlagSet other)
{
    return filter(set, other, false);
}
