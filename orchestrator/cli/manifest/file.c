#include "cli/manifest/file.h"

#include "cli/manifest/parts.h"
#include "cli/manifest/targets.h"
#include "cli/options/request.h"
#include "cli/options/specs.h"
#include "cli/project.h"
#include "cli/templates.h"
#include "model/settings.h"
#include "model/status.h"
#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"

#include <string.h>

static json_t *read_rule(const YamlNode *node, GError **error)
{
    static const char *const keys[] = {"account", "ou",        "tags",    "region",
                                       "vars",    "var_files", "var_env", NULL};
    g_autoptr(json_t) rule = part_new(node);
    return part_check_map(node, "a rule", keys, error) && part_condition(node, rule, error) &&
                   part_variables(node, rule, error)
               ? g_steal_pointer(&rule)
               : NULL;
}

static json_t *read_override(const YamlNode *node, GError **error)
{
    static const char *const keys[] = {"account", "region", "vars", "var_files", "var_env", NULL};
    g_autoptr(json_t) override = part_new(node);
    if (!part_check_map(node, "an override", keys, error) ||
        !part_text(node, "account", override, "stack_domain_id", error) ||
        !part_text(node, "region", override, "region", error) ||
        !part_variables(node, override, error))
        return NULL;
    bool has_values =
        yaml_get(node, "vars") || yaml_get(node, "var_files") || yaml_get(node, "var_env");
    return (yaml_get(node, "account") ||
            yaml_fail(node, error,
                      "an override needs 'account'; 'rules' give values to several")) &&
                   (has_values ||
                    yaml_fail(node, error, "an override needs 'vars', 'var_files' or 'var_env'"))
               ? g_steal_pointer(&override)
               : NULL;
}

/* Takes `parsed`, which is NULL after a failure. */
static json_t *from_spec(const YamlNode *node, json_t *parsed, GError **error)
{
    if (!parsed)
        part_blame(node, error);
    json_object_update_new(parsed, part_new(node));
    return parsed;
}

static json_t *read_wave(const YamlNode *node, GError **error)
{
    static const char *const keys[] = {"count",  "percentage", "account",   "ou",
                                       "tags",   "region",     "tolerance", "bake",
                                       "health", "gate",       NULL};
    if (node->text)
        return from_spec(node, spec_wave(node->text, error), error);
    g_autoptr(json_t) wave = part_new(node);
    return part_check_map(node, "a wave", keys, error) && part_condition(node, wave, error) &&
                   part_number(node, "count", 1, wave, "count", error) &&
                   part_number(node, "percentage", 1, wave, "percentage", error) &&
                   part_number(node, "tolerance", 0, wave, "tolerance", error) &&
                   part_seconds(node, "bake", wave, "bake_seconds", error) &&
                   part_text(node, "health", wave, "health", error) &&
                   part_flag(node, "gate", wave, "gate", error)
               ? g_steal_pointer(&wave)
               : NULL;
}

static json_t *read_dependency(const YamlNode *node, GError **error)
{
    static const char *const keys[] = {"set", "account", "region", "vars", NULL};
    if (node->text)
        return from_spec(node, spec_dependency(node->text, false, error), error);
    g_autoptr(json_t) dependency = part_new(node);
    const YamlNode *vars = yaml_get(node, "vars");
    json_t *outputs = json_object();
    json_object_set_new(dependency, "outputs", outputs);
    if (!part_check_map(node, "a dependency", keys, error) ||
        !part_text(node, "set", dependency, "set", error) ||
        !part_text(node, "account", dependency, "stack_domain_id", error) ||
        !part_text(node, "region", dependency, "region", error) ||
        (vars && vars->kind != YAML_MAP &&
         !yaml_fail(vars, error, "'vars' must map each variable to an output's name")))
        return NULL;
    for (guint i = 0; vars && i < vars->items->len; i += 2) {
        const YamlNode *name = vars->items->pdata[i];
        const YamlNode *output = vars->items->pdata[i + 1];
        if ((!output->text || !*output->text) &&
            !yaml_fail(name, error, "'%s' needs the name of an output", name->text))
            return NULL;
        json_put_text(outputs, name->text, output->text);
    }
    return !vars || part_check_names(vars, error) ? g_steal_pointer(&dependency) : NULL;
}

static json_t *read_schedule(const YamlNode *node, GError **error)
{
    static const char *const keys[] = {"name",      "do",          "cron", "rate",
                                       "time_zone", "preferences", NULL};
    static const char *const tasks[] = {"redeploy", "drift", "repair", NULL};
    g_autoptr(json_t) schedule = part_new(node);
    if (!part_check_map(node, "a schedule", keys, error) ||
        !part_text(node, "name", schedule, "schedule_name", error) ||
        !part_choice(node, "do", tasks, schedule, "task", error) ||
        !part_text(node, "cron", schedule, "cron", error) ||
        !part_text(node, "rate", schedule, "rate", error) ||
        !part_text(node, "time_zone", schedule, "time_zone", error) ||
        !part_preferences(node, schedule, "operation_preferences", error) ||
        (!json_text(schedule, "task") &&
         !yaml_fail(node, error, "a schedule needs 'do': redeploy, drift or repair")))
        return NULL;
    /* The server's errors about a schedule are nearly all about its rule. */
    const YamlNode *rule = yaml_get(node, yaml_get(node, "cron") ? "cron" : "rate");
    json_object_update_new(schedule, part_new(rule ? rule : node));
    return g_steal_pointer(&schedule);
}

static bool add_auto_deploy(const YamlNode *map, json_t *definition, GError **error)
{
    static const char *const keys[] = {"leavers", "max_destroy", NULL};
    static const char *const fates[] = {"retain", "destroy", NULL};
    const YamlNode *node = yaml_get(map, "auto_deploy");
    if (!node)
        return true;
    json_t *settings = json_pack("{sb}", "enabled", true);
    json_object_set_new(definition, "auto_deploy", settings);
    if (node->text)
        return part_flag(map, "auto_deploy", settings, "enabled", error);
    return part_check_map(node, "'auto_deploy'", keys, error) &&
           part_choice(node, "leavers", fates, settings, "leavers", error) &&
           part_number(node, "max_destroy", 0, settings, "max_destroy", error);
}

static bool add_setting(const YamlNode *node, const Setting *setting, json_t *definition,
                        GError **error)
{
    json_t *parent = setting_parent(setting, definition);
    switch (setting->type) {
    case SETTING_CHOICE:
        return part_choice(node, setting->name, setting->choices, parent, setting->field, error);
    case SETTING_SWITCH:
        return part_flag(node, setting->name, parent, setting->field, error);
    case SETTING_NUMBER:
        return part_number(node, setting->name, setting->minimum, parent, setting->field, error);
    case SETTING_DURATION:
        return part_seconds(node, setting->name, parent, setting->field, error);
    case SETTING_TEXTS:
        return part_texts(node, setting->name, parent, setting->field, error);
    default:
        return part_text(node, setting->name, parent, setting->field, error);
    }
}

static bool add_settings(const YamlNode *node, json_t *definition, GError **error)
{
    json_put_text(definition, "permission_model", PERMISSION_MODEL_NAMES[SERVICE_MANAGED]);
    if (!part_choice(node, "permission_model", PERMISSION_MODEL_NAMES, definition,
                     "permission_model", error))
        return false;
    if (g_str_equal(json_text(definition, "permission_model"),
                    PERMISSION_MODEL_NAMES[SELF_MANAGED])) {
        json_put_text(definition, "managed_agency_name", DEFAULT_MANAGED_AGENCY);
        json_put_text(definition, "administration_agency_name", DEFAULT_ADMINISTRATION_AGENCY);
    }
    FOR_EACH_SETTING (setting)
        if (!setting->not_in_manifest && !add_setting(node, setting, definition, error))
            return false;
    return part_preferences(node, definition, "default_operation_preferences", error) &&
           part_list(node, "waves", read_wave, definition, "waves", error) &&
           add_auto_deploy(node, definition, error);
}

static bool check_set_keys(const YamlNode *node, GError **error)
{
    static const char *const others[] = {"name",
                                         "template",
                                         "targets",
                                         "vars",
                                         "var_files",
                                         "var_env",
                                         "rules",
                                         "depends_on",
                                         "preferences",
                                         "waves",
                                         "auto_deploy",
                                         "schedules",
                                         "permission_model",
                                         "stored_template",
                                         "overrides",
                                         "renamed_from",
                                         "freezes",
                                         "exemptions",
                                         "dropped_regions"};
    g_autoptr(GPtrArray) keys = strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        strings_add(keys, others[i]);
    FOR_EACH_SETTING (setting)
        if (!setting->not_in_manifest)
            strings_add(keys, setting->name);
    g_ptr_array_add(keys, NULL);
    return part_check_map(node, "a set", (const char *const *)keys->pdata, error);
}

static json_t *read_stored_template(const YamlNode *node, GError **error)
{
    static const char *const keys[] = {"name", "version", "region", NULL};
    if (node->text)
        return request_stored_template(
            node->text + (g_str_has_prefix(node->text, STORED_PREFIX) ? strlen(STORED_PREFIX) : 0));
    g_autoptr(json_t) stored = json_object();
    return part_check_map(node, "'stored_template'", keys, error) &&
                   part_text(node, "name", stored, "template_name", error) &&
                   part_text(node, "version", stored, "version_id", error) &&
                   part_text(node, "region", stored, "region", error)
               ? g_steal_pointer(&stored)
               : NULL;
}

/* Any other template is read later, by add_template. */
static bool add_stored_template(const YamlNode *map, json_t *definition, GError **error)
{
    const YamlNode *template = yaml_get(map, "template");
    const YamlNode *node = yaml_get(map, "stored_template");
    if (!template == !node)
        return yaml_fail(node ? node : map, error,
                         node ? "a set takes 'template' or 'stored_template', not both"
                              : "this set needs 'template' or 'stored_template'");
    if (template && !(template->text && g_str_has_prefix(template->text, STORED_PREFIX)))
        return true;
    node = node ? node : template;
    json_t *stored = read_stored_template(node, error);
    if (json_object_set_new(definition, "stored_template", stored) != 0)
        return false;
    bool is_whole = json_field(stored, "template_name") != NULL;
    JSON_EACH_FIELD (key, part, stored)
        is_whole &= json_string_length(part) > 0;
    return is_whole ||
           yaml_fail(node, error,
                     "a stored template is [REGION/]NAME[@VERSION], or a map that has 'name'");
}

static json_t *read_set(const YamlNode *node, GError **error)
{
    static const char *const required[] = {"name", "targets"};
    if (!check_set_keys(node, error))
        return NULL;
    /* Without its targets a set would lose every instance, so only "targets: []" means that. */
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++)
        if (!yaml_get(node, required[i]) &&
            !yaml_fail(node, error, "this set needs '%s'", required[i]))
            return NULL;
    g_autoptr(json_t) set = part_new(node);
    json_t *rules_and_dependencies = json_object();
    json_t *definition = json_pack("{so}", "wiring_patch", rules_and_dependencies);
    json_object_set_new(set, "definition", definition);
    return part_text(node, "name", definition, "stack_set_name", error) &&
                   add_stored_template(node, definition, error) &&
                   part_text(node, "renamed_from", set, "renamed_from", error) &&
                   part_texts(node, "dropped_regions", set, "dropped_regions", error) &&
                   part_list_up_to(node, "overrides", MAX_OVERRIDES, read_override, set,
                                   "overrides", error) &&
                   add_settings(node, definition, error) &&
                   part_variables(node, definition, error) &&
                   part_list(node, "rules", read_rule, rules_and_dependencies, "rules", error) &&
                   part_list(node, "depends_on", read_dependency, rules_and_dependencies,
                             "dependencies", error) &&
                   part_list(node, "targets", manifest_read_targets, set, "targets", error) &&
                   part_list(node, "freezes", manifest_read_freeze, set, "freezes", error) &&
                   part_list(node, "exemptions", manifest_read_exemption, set, "exemptions",
                             error) &&
                   part_list(node, "schedules", read_schedule, set, "schedules", error)
               ? g_steal_pointer(&set)
               : NULL;
}

static bool add_template(const YamlNode *node, json_t *definition, TemplateReader *reader,
                         bool upgrade, GError **error)
{
    g_autofree char *base = g_path_get_dirname(node->file);
    g_autofree char *owner =
        path_below("/v1/stack-sets", json_text(definition, "stack_set_name"), "");
    /* A value that the manifest leaves out is removed, so no source or path may rest on it. */
    g_autoptr(json_t) patch = json_copy(json_field(definition, "vars_patch"));
    json_object_set_new(patch, "replace", json_true());
    WantedTemplate request = {NULL, base, owner, patch, .upgrade = upgrade};
    if (!yaml_get_text(node, "template", &request.given, error))
        return false;
    if (upgrade)
        json_object_set_new(definition, "upgrade", json_true());
    if (json_field(definition, "stored_template"))
        return true;
    g_autoptr(Bundle) files = template_reader_read(reader, &request, error);
    if (!files)
        return part_blame(yaml_get(node, "template"), error);
    g_autoptr(GPtrArray) all = bundle_files(files);
    return part_count_file(node, bundle_size(files), all->len, error) &&
           json_object_set_new(definition, "template_files", bundle_to_json(files)) == 0;
}

/* These come last, so that a mistake in the manifest costs no download. */
static bool add_templates(const YamlNode *list, const json_t *sets, Cli *cli, bool upgrade,
                          GError **error)
{
    g_autoptr(TemplateReader) reader = template_reader_new(cli);
    JSON_EACH (set, sets)
        if (!add_template(list->kind == YAML_LIST ? list->items->pdata[set_index] : list,
                          json_field(set, "definition"), reader, upgrade, error))
            return false;
    return true;
}

static bool has_region(const json_t *set, const json_t *region)
{
    JSON_EACH (targets, json_field(set, "targets"))
        JSON_EACH (own, json_field(targets, "regions"))
            if (json_equal(own, region))
                return true;
    return false;
}

/* Gives the set the freeze, with only the regions that the set has. Adds those to `used`. */
static void share_freeze(json_t *set, const json_t *freeze, json_t *used)
{
    g_autoptr(json_t) own = json_deep_copy(freeze);
    json_t *regions = json_field(json_field(own, "deployment_targets"), "regions");
    for (size_t i = json_array_size(regions); i-- > 0;)
        if (has_region(set, json_array_get(regions, i)))
            json_object_set_new(used, json_string_value(json_array_get(regions, i)), json_true());
        else
            json_array_remove(regions, i);
    if (regions && json_array_size(regions) == 0)
        return;
    if (!json_field(set, "freezes"))
        json_object_set_new(set, "freezes", json_array());
    json_array_append(json_field(set, "freezes"), own);
}

/* The manifest's own freezes are each of its sets'. */
static bool share_freezes(const YamlNode *top, const json_t *sets, GError **error)
{
    g_autoptr(json_t) shared = json_object();
    if (!part_list(top, "freezes", manifest_read_freeze, shared, "freezes", error))
        return false;
    JSON_EACH (freeze, json_field(shared, "freezes")) {
        g_autoptr(json_t) used = json_object();
        JSON_EACH (set, sets)
            share_freeze(set, freeze, used);
        JSON_EACH (region, json_field(json_field(freeze, "deployment_targets"), "regions"))
            if (!json_field(used, json_string_value(region)))
                return fail(error, ERR_INVALID, "%s: no set of the manifest has the region '%s'",
                            json_text(freeze, "origin"), json_string_value(region));
    }
    return true;
}

json_t *manifest_read(const char *path, Cli *cli, bool upgrade, GError **error)
{
    static const char *const keys[] = {"sets", "name", "freezes", NULL};
    g_autofree char *text = text_read_file(path, MAX_CONFIG_BYTES, error);
    g_autoptr(YamlDoc) doc = text ? yaml_doc_parse(text, path, error) : NULL;
    const YamlNode *top = doc ? yaml_doc_root(doc) : NULL;
    if (!top || !part_check_map(top, "a manifest", keys, error) ||
        !yaml_check_expansion(top, error) ||
        (!yaml_get(top, "sets") &&
         !yaml_fail(top, error, "a manifest needs 'sets'; write 'sets: []' for none")))
        return NULL;
    g_autoptr(json_t) manifest = json_object();
    return part_text(top, "name", manifest, "name", error) &&
                   part_list(top, "sets", read_set, manifest, "sets", error) &&
                   share_freezes(top, json_field(manifest, "sets"), error) &&
                   add_templates(yaml_get(top, "sets"), json_field(manifest, "sets"), cli, upgrade,
                                 error)
               ? g_steal_pointer(&manifest)
               : NULL;
}
