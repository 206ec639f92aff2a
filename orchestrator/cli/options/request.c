#include "cli/options/request.h"

#include "accounts/account_list.h"
#include "cli/options/specs.h"
#include "cli/templates.h"
#include "model/targets.h"
#include "modules/reach.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"
#include "template/variables.h"

#include <string.h>

json_t *request_stored_template(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_auto(GStrv) parts = g_strsplit(valid, "@", 2);
    const char *name = parts[0] ? parts[0] : "";
    const char *slash = strchr(name, '/');
    g_autofree char *region = slash ? g_strndup(name, (gsize)(slash - name)) : NULL;
    return json_pack("{ss ss* ss*}", "template_name", slash ? slash + 1 : name, "region", region,
                     "version_id", parts[0] ? parts[1] : NULL);
}

/* These options can do their whole work only on a template that the command reads. */
static void warn_of_unread_template(const WantedTemplate *request)
{
    g_autoptr(GPtrArray) warnings = strings_new();
    g_autoptr(GPtrArray) paths = reach_of_values(request->patch);
    if (!request->given && paths->len)
        strings_add(warnings, "a value looks like a path out of the template; if the template "
                              "reads it, give --template too, so that its files are taken");
    if (request->given && request->upgrade && g_str_has_prefix(request->given, STORED_PREFIX))
        strings_add(warnings, "a stored template keeps the modules that it was stored with, so "
                              "only its providers are upgraded; store a new version for the rest");
    cli_print_warnings(warnings);
}

static bool add_template(Cli *cli, WantedTemplate request, json_t *body, GError **error)
{
    request.given = arguments_value(cli->arguments, FLAG_TEMPLATE);
    warn_of_unread_template(&request);
    if (request.given && g_str_has_prefix(request.given, STORED_PREFIX))
        return json_object_set_new(
                   body, "stored_template",
                   request_stored_template(request.given + strlen(STORED_PREFIX))) == 0;
    if (!request.given && !(request.upgrade && request.owner))
        return true;
    g_autoptr(TemplateReader) reader = template_reader_new(cli);
    GError *problem = NULL;
    g_autoptr(Bundle) files = template_reader_read(reader, &request, &problem);
    if (files)
        json_object_set_new(body, "template_files", bundle_to_json(files));
    if (problem)
        g_propagate_error(error, problem);
    return !problem;
}

bool request_add_template(Cli *cli, const char *owner, json_t *body, GError **error)
{
    json_put_text(body, "engine", arguments_value(cli->arguments, FLAG_ENGINE));
    if (cli_has(cli, FLAG_UPGRADE))
        json_object_set_new(body, "upgrade", json_true());
    WantedTemplate request = {.owner = owner,
                              .patch = json_field(body, "vars_patch"),
                              .upgrade = json_flag(body, "upgrade")};
    return add_template(cli, request, body, error);
}

bool request_add_declarations(Cli *cli, json_t *body, GError **error)
{
    return add_template(cli, (WantedTemplate){.declarations_only = true}, body, error);
}

/* No message here repeats the value, which may be a secret. */
static bool add_assignment(Option option, json_t *entries, GError **error)
{
    const FlagInfo *flag = flag_info(option.flag);
    g_auto(GStrv) parts = g_strsplit(option.value, "=", 2);
    if (!*parts[0] || !parts[1])
        return fail(error, ERR_VARIABLE, "--%s takes %s, with an '='", flag->name, flag->value);
    if (option.flag == FLAG_VAR_ENCRYPTED) {
        g_auto(GStrv) envelope = g_strsplit(parts[1], ":", -1);
        return (g_strv_length(envelope) == 3 &&
                json_array_append_new(entries,
                                      json_pack("{ss ss s{s{ss ss}}}", "name", parts[0], "text",
                                                envelope[2], "encryption", "kms", "id", envelope[0],
                                                "cipher_text", envelope[1])) == 0) ||
               fail(error, ERR_VARIABLE, "--%s takes %s", flag->name, flag->value);
    }
    bool secret = option.flag == FLAG_VAR_ENV;
    const char *text = secret ? g_getenv(parts[1]) : parts[1];
    /* Show the name only if it looks like one: after a stray '$' it is the secret itself. */
    bool plain_name =
        g_regex_match_simple("^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$|^[A-Z]{1,12}$", parts[1], 0, 0);
    if (secret && (!text || !*text || !g_utf8_validate(text, -1, NULL)))
        return fail(
            error, ERR_VARIABLE,
            "--var-env %s: the environment variable %s is unset, empty or not UTF-8; export it, "
            "and give its name without '$'",
            parts[0], plain_name ? parts[1] : "named");
    json_array_append_new(
        entries, json_pack("{ss ss sb}", "name", parts[0], "text", text, "sensitive", secret));
    return true;
}

static bool add_variable_file(const char *path, json_t *entries, GError **error)
{
    g_autofree char *text = text_read_file(path, MAX_VAR_FILE_BYTES, error);
    return text && variables_read_file(text, path, entries, error);
}

/* Appends the flag's comma-separated values to the list at `key`. */
static bool add_list(const Cli *cli, Flag flag, json_t *object, const char *key, GError **error)
{
    g_autoptr(GPtrArray) values = arguments_list(cli->arguments, flag, error);
    g_autoptr(json_t) added = values && values->len ? json_from_strings(values) : NULL;
    if (added && json_array_extend(json_field(object, key), added) != 0)
        json_object_set(object, key, added);
    return values != NULL;
}

bool request_add_variables(const Cli *cli, json_t *body, GError **error)
{
    if (!arguments_has_any(cli->arguments, FLAGS(VAR_FLAGS, FLAG_USE_SET_VAR)))
        return true;
    json_t *entries = json_array();
    json_t *patch = json_pack("{so}", "set", entries);
    json_object_set_new(body, "vars_patch", patch);
    /* Keep the order of the options, since the last value wins, as in tofu. */
    for (guint i = 0; i < cli->arguments->options->len; i++) {
        Option option = g_array_index(cli->arguments->options, Option, i);
        if ((option.flag == FLAG_VAR || option.flag == FLAG_VAR_ENV ||
             option.flag == FLAG_VAR_ENCRYPTED) &&
            !add_assignment(option, entries, error))
            return false;
        if (option.flag == FLAG_VAR_FILE && !add_variable_file(option.value, entries, error))
            return false;
    }
    return add_list(cli, FLAG_UNSET_VAR, patch, "unset", error) &&
           add_list(cli, FLAG_USE_SET_VAR, patch, "unset", error);
}

static bool add_accounts_file(const char *path, json_t *targets, GError **error)
{
    g_autofree char *text = text_read_file(path, MAX_ACCOUNTS_FILE_BYTES, error);
    g_autoptr(json_t) origins = text ? account_list_parse(text, path, error) : NULL;
    if (origins)
        account_list_add_to_targets(origins, targets);
    return origins != NULL;
}

void request_settle_filter(json_t *targets)
{
    if (json_field(targets, "domain_ids") && !json_field(targets, "organizational_unit_ids"))
        json_object_set_new(targets, "in_any_unit", json_true());
    else if (json_field(targets, "domain_ids") && !json_field(targets, "domain_id_filter_type"))
        json_put_text(targets, "domain_id_filter_type", FILTER_NAMES[FILTER_INTERSECTION]);
}

bool request_add_targets(const Cli *cli, json_t *body, GError **error)
{
    json_t *targets = json_object();
    json_object_set_new(body, "deployment_targets", targets);
    const char *filter = NULL;
    if (!add_list(cli, FLAG_REGION, targets, "regions", error) ||
        !add_list(cli, FLAG_OU, targets, "organizational_unit_ids", error) ||
        !add_list(cli, FLAG_ACCOUNT, targets, "domain_ids", error) ||
        !add_list(cli, FLAG_TAG, targets, "tags", error) ||
        !add_list(cli, FLAG_EXCLUDE_TAG, targets, "excluded_tags", error) ||
        !arguments_choice(cli->arguments, FLAG_FILTER, FILTER_NAMES, &filter, error))
        return false;
    for (guint i = 0; i < cli->arguments->options->len; i++) {
        Option option = g_array_index(cli->arguments->options, Option, i);
        if (option.flag == FLAG_ACCOUNTS_FILE && !add_accounts_file(option.value, targets, error))
            return false;
    }
    json_put_text(targets, "domain_id_filter_type", filter);
    request_settle_filter(targets);
    return true;
}

static bool add_amount(const Cli *cli, Flag flag, const char *field, json_t *preferences,
                       GError **error)
{
    const char *value = arguments_value(cli->arguments, flag);
    if (!value || spec_amount(value, field, flag == FLAG_MAX_CONCURRENT, preferences, error))
        return true;
    g_prefix_error(error, "--%s ", flag_info(flag)->name);
    return false;
}

bool request_add_preferences(const Cli *cli, json_t *body, const char *key, GError **error)
{
    if (!arguments_has_any(cli->arguments, FLAGS(PREFERENCE_FLAGS)))
        return true;
    json_t *preferences = json_object();
    json_object_set_new(body, key, preferences);
    if (cli_has(cli, FLAG_SOFT) || cli_has(cli, FLAG_STRICT))
        json_put_text(preferences, "failure_tolerance_mode",
                      cli_has(cli, FLAG_SOFT) ? "SOFT_FAILURE_TOLERANCE"
                                              : "STRICT_FAILURE_TOLERANCE");
    if (cli_has(cli, FLAG_PARALLEL_REGIONS) || cli_has(cli, FLAG_SEQUENTIAL_REGIONS))
        json_put_text(preferences, "region_concurrency_type",
                      cli_has(cli, FLAG_PARALLEL_REGIONS) ? "PARALLEL" : "SEQUENTIAL");
    return arguments_exclude(cli->arguments, FLAG_SOFT, FLAG_STRICT, error) &&
           arguments_exclude(cli->arguments, FLAG_PARALLEL_REGIONS, FLAG_SEQUENTIAL_REGIONS,
                             error) &&
           add_amount(cli, FLAG_MAX_CONCURRENT, "max_concurrent", preferences, error) &&
           add_amount(cli, FLAG_TOLERANCE, "failure_tolerance", preferences, error) &&
           add_list(cli, FLAG_REGION_ORDER, preferences, "region_order", error);
}

static bool add_single(const Cli *cli, Flag flag, bool required, json_t *args, const char *key,
                       GError **error)
{
    g_autoptr(GPtrArray) values = arguments_list(cli->arguments, flag, error);
    if (!values)
        return false;
    if (values->len > 1 || (required && values->len == 0))
        return fail(error, ERR_INVALID, "this command takes one --%s %s", flag_info(flag)->name,
                    flag_info(flag)->value);
    json_put_text(args, key, values->len ? values->pdata[0] : NULL);
    return true;
}

bool request_add_place(const Cli *cli, json_t *args, bool required, GError **error)
{
    return add_single(cli, FLAG_ACCOUNT, required, args, "stack_domain_id", error) &&
           add_single(cli, FLAG_REGION, required, args, "region", error);
}

static void append_to(json_t *object, const char *key, json_t *item)
{
    if (!json_field(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_field(object, key), item);
}

static bool blame_option(Option option, GError **error)
{
    g_prefix_error(error, "--%s %s: ", flag_info(option.flag)->name, option.value);
    return false;
}

bool request_add_switch(const Cli *cli, Flag on, Flag off, json_t *body, const char *key,
                        GError **error)
{
    if (cli_has(cli, on) || cli_has(cli, off))
        json_object_set_new(body, key, json_boolean(cli_has(cli, on)));
    return arguments_exclude(cli->arguments, on, off, error);
}

bool request_add_revision(const Cli *cli, Flag flag, json_t *body, GError **error)
{
    const char *given = arguments_value(cli->arguments, flag);
    gint64 revision = 0;
    if (given && !g_ascii_string_to_signed(given, 10, 1, G_MAXINT, &revision, NULL))
        return fail(error, ERR_INVALID,
                    "--%s takes a revision's number, not '%s'; 'stackfan set revisions' lists them",
                    flag_info(flag)->name, given);
    if (given)
        json_put_int(body, "revision", revision);
    return true;
}

bool request_add_duration(const Cli *cli, int most_days, json_t *body, GError **error)
{
    const char *given = arguments_value(cli->arguments, FLAG_FOR);
    int seconds = 0;
    if (given && !text_parse_days(given, most_days, &seconds, error)) {
        g_prefix_error(error, "--for: ");
        return false;
    }
    if (given)
        json_put_int(body, "duration_seconds", seconds);
    return true;
}

bool request_add_at_wave(const Cli *cli, json_t *body, GError **error)
{
    const char *given = arguments_value(cli->arguments, FLAG_AT_WAVE);
    gint64 wave = 0;
    if (given && !g_ascii_string_to_signed(given, 10, 0, G_MAXINT, &wave, NULL))
        return fail(error, ERR_INVALID,
                    "--at-wave takes the number of the wave before the gate, or 0 for the approval "
                    "before the first wave; not '%s'",
                    given);
    if (given)
        json_put_int(body, "at_wave", wave);
    return true;
}

bool request_add_stages(const Cli *cli, json_t *body, GError **error)
{
    if (cli_has(cli, FLAG_NO_WAVES))
        json_object_set_new(body, "waves", json_array());
    for (guint i = 0; i < cli->arguments->options->len; i++) {
        Option option = g_array_index(cli->arguments->options, Option, i);
        if (option.flag != FLAG_WAVE)
            continue;
        json_t *wave = spec_wave(option.value, error);
        if (!wave)
            return blame_option(option, error);
        append_to(body, "waves", wave);
    }
    return arguments_exclude(cli->arguments, FLAG_WAVE, FLAG_NO_WAVES, error) &&
           request_add_switch(cli, FLAG_ROLLBACK_ON_FAILURE, FLAG_NO_ROLLBACK_ON_FAILURE, body,
                              "rollback_on_failure", error);
}

/* Builds a rule for `condition`, and moves the variables from `body` into it. */
static json_t *rule_for(const char *condition, json_t *body, GError **error)
{
    json_t *patch = json_field(body, "vars_patch");
    json_t *when = patch ? spec_condition(condition, error)
                         : fail_null(error, ERR_INVALID, "a rule needs variables to set or unset");
    json_t *rule = when ? json_pack("{so sO}", "when", when, "vars_patch", patch) : NULL;
    json_object_del(body, "vars_patch");
    return rule;
}

bool request_add_rules_and_dependencies(const Cli *cli, json_t *body, GError **error)
{
    if (!arguments_has_any(cli->arguments, FLAGS(RULE_AND_DEPENDENCY_FLAGS)))
        return true;
    json_t *patch = json_object();
    json_object_set_new(body, "wiring_patch", patch);
    for (guint i = 0; i < cli->arguments->options->len; i++) {
        Option option = g_array_index(cli->arguments->options, Option, i);
        bool is_rule = option.flag == FLAG_WHEN && !json_field(patch, "rules");
        if (!is_rule && option.flag != FLAG_VAR_FROM && option.flag != FLAG_DEPENDS_ON)
            continue;
        json_t *item = is_rule ? rule_for(option.value, body, error)
                               : spec_dependency(option.value, option.flag == FLAG_VAR_FROM, error);
        if (!item)
            return blame_option(option, error);
        append_to(patch, is_rule ? "rules" : "dependencies", item);
    }
    return add_list(cli, FLAG_DROP_DEPENDENCY, patch, "drop_dependencies", error);
}

json_t *request_for_operation(Cli *cli, GError **error)
{
    g_autoptr(json_t) body = json_object();
    if (cli_has(cli, FLAG_SKIP_UNCHANGED))
        json_object_set_new(body, "skip_unchanged", json_true());
    if (cli_has(cli, FLAG_RETAIN))
        json_object_set_new(body, "retain_all_resources", json_true());
    json_object_set_new(body, "target", arguments_texts(cli->arguments, FLAG_TARGET));
    json_object_set_new(body, "replace", arguments_texts(cli->arguments, FLAG_REPLACE));
    g_autofree char *set = cli_rfs_path(cli, "");
    bool built = request_add_targets(cli, body, error) &&
                 request_add_preferences(cli, body, "operation_preferences", error) &&
                 request_add_variables(cli, body, error) &&
                 request_add_rules_and_dependencies(cli, body, error) &&
                 request_add_stages(cli, body, error) &&
                 request_add_template(cli, set, body, error);
    return built ? g_steal_pointer(&body) : NULL;
}
