#include "model/settings.h"

#include "support/list.h"
#include "support/text.h"

#define CHOICES(...)                                                                               \
    .choices = (const char *const[])                                                               \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
#define COLUMN(member) .storage = STORED_IN_COLUMN, .column = offsetof(StackSet, member)

const Setting SET_SETTINGS[] = {
    {"description", SETTING_TEXT, "stack_set_description", COLUMN(description)},
    {"executor", SETTING_TEXT, "executor", COLUMN(executor), .default_text = "tofu",
     .label = "Executor", .placeholder = "NAME",
     .help = "tofu (default), nomad, rfs for native stacks, or noop to deploy nothing"},
    {"engine", SETTING_TEXT, "engine", .default_text = "default", .label = "Engine"},
    {"parallel_operations", SETTING_SWITCH, "enable_parallel_operation",
     .parent = "managed_operation", COLUMN(parallel_operations), .label = "Parallel operations",
     .help = "Allow 10 operations at once; conflicts queue",
     .help_off = "One operation at a time (default)"},
    {"auto_rollback", SETTING_SWITCH, "enable_auto_rollback", COLUMN(auto_rollback),
     .default_number = true, .label = "Auto rollback"},
    {"timeout", SETTING_DURATION, "job_timeout_seconds", COLUMN(job_timeout),
     .label = "Job timeout", .placeholder = "DURATION",
     .help = "Limit for one job, such as 30m (default 6h)"},
    {"administration_agency", SETTING_TEXT, "administration_agency_name",
     .storage = STORED_IN_AGENCIES, .placeholder = "NAME",
     .help = "SELF_MANAGED: the agency in your account"},
    {"administration_agency_urn", SETTING_TEXT, "administration_agency_urn",
     .storage = STORED_IN_AGENCIES, .not_in_manifest = true, .placeholder = "URN",
     .help = "The same, by URN"},
    {"managed_agency", SETTING_TEXT, "managed_agency_name", .storage = STORED_IN_AGENCIES,
     .label = "Managed agency", .placeholder = "NAME",
     .help = "SELF_MANAGED: the agency in each target"},
    {"approval", SETTING_CHOICE, "approval", CHOICES("never", "destructive", "always"),
     .placeholder = "WHEN", .help = "never (default), destructive or always"},
    {"separate_approver", SETTING_SWITCH, "separate_approver",
     .help = "The requester may not approve", .help_off = "The requester may (default)"},
    {"promote", SETTING_CHOICE, "promote", CHOICES("everywhere", "tolerance"), .label = "Promote",
     .placeholder = "WHEN", .help = "everywhere (default), or tolerance to allow some failures"},
    {"job_memory_mib", SETTING_NUMBER, "job_memory_mib", .label = "Job memory, MiB",
     .placeholder = "N", .help = "Interrupt a job that uses more MiB (default 0: no limit)"},
    {"home_region", SETTING_TEXT, "home_region", .default_text = "none", .label = "Home region",
     .placeholder = "REGION",
     .help = "Deployed first in each account, and destroyed last; or none"},
    {"skip_disabled_regions", SETTING_SWITCH, "skip_disabled_regions",
     .label = "Skip absent regions", .help = "Skip a region that an account has not enabled",
     .help_off = "Such an instance fails (default)"},
    {"on_removal", SETTING_CHOICE, "on_removal", CHOICES("destroy", "retain"),
     .label = "On removal", .placeholder = "FATE",
     .help = "destroy (default) or retain what a manifest drops"},
    {"retries", SETTING_NUMBER, "retries", .label = "Retries", .placeholder = "N",
     .help = "Run a job again up to N times after a passing error (default 0)"},
    {"retry_on", SETTING_TEXTS, "retry_on", .label = "Also retry on", .placeholder = "REGEX",
     .help = "A further error that counts as passing; or none"},
    {"retry_delay", SETTING_DURATION, "retry_delay_seconds", .default_number = 2,
     .placeholder = "DURATION", .help = "Before the first retry; it then doubles (default 2s)"},
    {"retry_joiners_for", SETTING_DURATION, "retry_joiners_for_seconds",
     .default_number = 24 * 3600, .placeholder = "DURATION",
     .help = "With --retries, how long auto-deploy tries a joiner (default 24h)"},
    {"rollback_on_failure", SETTING_SWITCH, .field = "rollback_on_failure"},
    {"manifest", SETTING_TEXT, "manifest", .not_in_manifest = true},
    {0},
};

const Setting *setting_named(const char *name)
{
    FOR_EACH_SETTING (setting)
        if (g_str_equal(setting->name, name))
            return setting;
    g_error("a set has no setting named %s", name);
}

static bool holds_text(const Setting *setting)
{
    return setting->type == SETTING_TEXT || setting->type == SETTING_CHOICE;
}

static const char *text_or_default(const Setting *setting, const json_t *value)
{
    if (json_is_string(value))
        return json_string_value(value);
    return setting->choices ? setting->choices[0] : setting->default_text;
}

static int number_or_default(const Setting *setting, const json_t *value)
{
    if (!value)
        return setting->default_number;
    return setting->type == SETTING_SWITCH ? json_is_true(value) : (int)json_integer_value(value);
}

const char *setting_text(const json_t *policy, const char *name)
{
    const Setting *setting = setting_named(name);
    return text_or_default(setting, json_field(policy, setting->field));
}

int setting_number(const json_t *policy, const char *name)
{
    const Setting *setting = setting_named(name);
    return number_or_default(setting, json_field(policy, setting->field));
}

bool setting_is_on(const json_t *policy, const char *name)
{
    return setting_number(policy, name) != 0;
}

const char *setting_home_region(const json_t *policy)
{
    return json_text(policy, setting_named("home_region")->field);
}

json_t *setting_in(const Setting *setting, const json_t *document)
{
    return json_field(setting->parent ? json_field(document, setting->parent) : document,
                      setting->field);
}

json_t *setting_parent(const Setting *setting, json_t *document)
{
    if (!setting->parent)
        return document;
    if (!json_field(document, setting->parent))
        json_object_set_new(document, setting->parent, json_object());
    return json_field(document, setting->parent);
}

char *setting_display(const Setting *setting, const json_t *view)
{
    const json_t *value = setting_in(setting, view);
    g_autoptr(GPtrArray) texts = json_to_strings(value);
    if (setting->type == SETTING_TEXTS)
        return texts->len ? strings_join(texts, ", ") : NULL;
    if (holds_text(setting))
        return g_strdup(text_or_default(setting, value));
    int number = number_or_default(setting, value);
    if (setting->type == SETTING_SWITCH)
        return g_strdup(number ? "on" : "off");
    if (setting->type == SETTING_DURATION)
        return number ? text_duration(number) : NULL;
    return number ? g_strdup_printf("%d", number) : NULL;
}

/* A NULL value stands for the default. */
static void write_column(StackSet *set, const Setting *setting, const json_t *value)
{
    void *member = G_STRUCT_MEMBER_P(set, setting->column);
    if (holds_text(setting))
        string_replace(member, text_or_default(setting, value));
    else if (setting->type == SETTING_SWITCH)
        *(bool *)member = number_or_default(setting, value);
    else
        *(int *)member = number_or_default(setting, value);
}

/* Returns NULL for a text that is not set. */
static json_t *read_column(const StackSet *set, const Setting *setting)
{
    const void *member = (const char *)set + setting->column;
    if (holds_text(setting))
        return json_string(*(char *const *)member);
    return setting->type == SETTING_SWITCH ? json_boolean(*(const bool *)member)
                                           : json_integer(*(const int *)member);
}

static bool is_default(const Setting *setting, const json_t *value)
{
    if (setting->type == SETTING_TEXTS)
        return json_array_size(value) == 0;
    if (!holds_text(setting))
        return number_or_default(setting, value) == setting->default_number;
    const char *fallback = text_or_default(setting, NULL);
    return g_strcmp0(json_string_value(value), fallback ? fallback : "") == 0;
}

void settings_reset(StackSet *set)
{
    json_decref(set->agencies);
    json_decref(set->policy);
    g_clear_pointer(&set->preferences, json_decref);
    set->agencies = json_object();
    set->policy = json_object();
    FOR_EACH_SETTING (setting)
        if (setting->storage == STORED_IN_COLUMN)
            write_column(set, setting, NULL);
}

void settings_apply(StackSet *set, const json_t *request)
{
    FOR_EACH_SETTING (setting) {
        const json_t *value = setting_in(setting, request);
        if (!value)
            continue;
        if (setting->storage == STORED_IN_COLUMN)
            write_column(set, setting, value);
        else if (setting->storage == STORED_IN_AGENCIES)
            json_put_text(set->agencies, setting->field, json_string_value(value));
        else if (is_default(setting, value))
            json_object_del(set->policy, setting->field);
        else
            json_object_set_new(set->policy, setting->field, json_deep_copy(value));
    }
}

void settings_add_to_view(const StackSet *set, json_t *view)
{
    FOR_EACH_SETTING (setting) {
        g_autoptr(json_t) value =
            setting->storage == STORED_IN_COLUMN ? read_column(set, setting) : NULL;
        /* A duration of 0 is not set. */
        if (value && (setting->type != SETTING_DURATION || json_integer_value(value)))
            json_object_set(setting_parent(setting, view), setting->field, value);
    }
    json_object_set(view, "default_operation_preferences", set->preferences);
    json_object_update(view, set->agencies);
    json_object_update(view, set->policy);
    json_put_text(view, "first_name", set->first_name);
}

json_t *settings_for_diff(const StackSet *set)
{
    json_t *all = json_object();
    FOR_EACH_SETTING (setting)
        if (setting->storage == STORED_IN_COLUMN)
            json_object_set_new(all, setting->name, read_column(set, setting));
    json_object_set(all, "preferences", set->preferences);
    json_object_update(all, set->agencies);
    json_object_update(all, set->policy);
    return all;
}

json_t *settings_with_defaults(const StackSet *set)
{
    json_t *all = settings_for_diff(set);
    FOR_EACH_SETTING (setting) {
        const char *key = setting->storage == STORED_IN_COLUMN ? setting->name : setting->field;
        const json_t *value = json_field(all, key);
        if (setting->type == SETTING_TEXTS)
            continue;
        if (holds_text(setting))
            json_put_text(all, key, text_or_default(setting, value));
        else if (setting->type == SETTING_SWITCH)
            json_object_set_new(all, key, json_boolean(number_or_default(setting, value)));
        /* A duration of 0 is not set. */
        else if (setting->type == SETTING_DURATION && !number_or_default(setting, value))
            json_object_del(all, key);
        else
            json_put_int(all, key, number_or_default(setting, value));
    }
    return all;
}
