#include "expect.h"
#include "model/settings.h"
#include "schema/schema.h"

static const char *const SCHEMA_TYPES[] = {
    [SETTING_TEXT] = "string",    [SETTING_CHOICE] = "string",    [SETTING_SWITCH] = "boolean",
    [SETTING_NUMBER] = "integer", [SETTING_DURATION] = "integer", [SETTING_TEXTS] = "array"};

static void expect_property(const Setting *setting, const json_t *property)
{
    cr_assert(property, "the schema lacks %s", setting->field);
    expect_text(json_text(property, "type"), SCHEMA_TYPES[setting->type]);
    g_autoptr(json_t) choices = setting->choices ? json_array() : NULL;
    for (const char *const *choice = setting->choices; choice && *choice; choice++)
        json_array_append_new(choices, json_string(*choice));
    const json_t *listed = json_field(property, "enum");
    cr_expect(choices ? json_equal(choices, listed) : !listed, "the choices of %s", setting->name);
    if (setting->type == SETTING_NUMBER)
        cr_expect_eq(json_int(property, "minimum"), setting->minimum, "%s", setting->name);
    if (setting->type == SETTING_NUMBER || setting->type == SETTING_DURATION)
        cr_expect(json_field(property, "maximum") && json_int(property, "maximum") <= G_MAXINT,
                  "%s needs a maximum that fits an int", setting->name);
}

/* api_test.c checks the other way round: that every property of a request is read. */
Test(settings, the_table_and_the_schema_agree)
{
    g_autoptr(json_t) document = json_loads(SCHEMA_OPENAPI[0].text, 0, NULL);
    const json_t *schemas = json_field(json_field(document, "components"), "schemas");
    const json_t *properties = json_field(json_field(schemas, "CreateStackSet"), "properties");
    const json_t *update = json_field(json_field(schemas, "UpdateStackSet"), "properties");
    const json_t *view = json_field(json_field(schemas, "StackSetMetadata"), "properties");
    FOR_EACH_SETTING (setting) {
        const json_t *siblings =
            setting->parent ? json_field(json_field(properties, setting->parent), "properties")
                            : properties;
        expect_property(setting, json_field(siblings, setting->field));
        const char *key = setting->parent ? setting->parent : setting->field;
        cr_expect(json_equal(json_field(properties, key), json_field(update, key)),
                  "UpdateStackSet differs in %s", key);
        cr_expect(json_field(view, key), "StackSetMetadata lacks %s", key);
    }
}

Test(settings, an_option_has_all_of_its_help)
{
    FOR_EACH_SETTING (setting)
        cr_expect(!setting->help ||
                      (setting->type == SETTING_SWITCH ? setting->help_off : setting->placeholder),
                  "%s", setting->name);
}

Test(settings, the_policy_holds_only_what_differs_from_the_defaults)
{
    g_autoptr(StackSet) set = g_new0(StackSet, 1);
    settings_reset(set);
    g_autoptr(json_t) first = parse("{'approval': 'always', 'separate_approver': true, 'manifest': "
                                    "'m', 'job_timeout_seconds': 60}");
    g_autoptr(json_t) second = parse("{'approval': 'never', 'manifest': ''}");
    settings_apply(set, first);
    settings_apply(set, second);
    expect_json(set->policy, "{'separate_approver': true}");
    expect_text(setting_text(set->policy, "approval"), "never");
    cr_expect(set->job_timeout == 60 && set->auto_rollback);
}
