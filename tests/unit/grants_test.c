#include "accounts/org_file.h"
#include "api/openapi.h"
#include "expect.h"
#include "model/limits.h"
#include "model/policy.h"
#include "model/roles.h"

#define DEPLOY "rf:stackSet:deploy"
#define OUTPUTS "rf:stackSet:listOutputs"

static Org *organization(void)
{
    return org_from_yaml("management_account: boss\nroot: r\n"
                         "units: [{id: dev, name: dev, parent: r}, {id: eu, name: eu, parent: dev},"
                         " {id: prod, name: prod, parent: r}]\n"
                         "accounts: [{id: boss, parent: r}, {id: d, parent: dev},"
                         " {id: e, parent: eu}, {id: p, parent: prod}]",
                         "org.yaml", NULL, NULL);
}

Test(grants, sets_and_ous_of_different_grants_do_not_combine)
{
    g_autoptr(Org) org = organization();
    g_autoptr(json_t) grants = parse("[{'roles': ['viewer']},"
                                     " {'roles': ['deployer'], 'sets': ['a*'], 'ous': ['/dev']},"
                                     " {'roles': ['deployer'], 'sets': ['*b'], 'ous': ['prod']},"
                                     " {'roles': ['deployer'], 'sets': ['c'], 'ous': ['/gone']}]");
    Principal principal = {.grants = grants};
    g_autoptr(Limits) limits = limits_new(&principal, org, DEPLOY);
    static const char *const cases[][2] = {
        {"a", "['d', 'e']"}, {"b", "['p']"}, {"ab", "['d', 'e', 'p']"}, {"c", "[]"}, {"x", "[]"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_json((json_t *)limits_accounts(limits, cases[i][0]), cases[i][1]);
    cr_expect(limits_touch_unit(limits, "a", "/") && !limits_take_unit(limits, "a", "/"));
    cr_expect_not(limits_take_account(limits, "ab", "left"));
    g_autoptr(Limits) reading = limits_new(&principal, org, OUTPUTS);
    cr_expect_not(limits_bind(reading));
    g_autoptr(Limits) none = limits_new(&principal, org, "stackfan:audit:list");
    cr_expect(limits_bind(none) && !limits_take_set(none, "a"));
}

Test(grants, a_further_action_must_hold_wherever_the_request_reaches)
{
    g_autoptr(Org) org = organization();
    g_autoptr(json_t) grants =
        parse("[{'allow': ['" DEPLOY "'], 'sets': ['app-*'], 'ous': ['/dev']},"
              " {'allow': ['" OUTPUTS "'], 'ous': ['/dev/eu']},"
              " {'allow': ['*:wide'], 'sets': ['a*']},"
              " {'allow': ['*:narrow'], 'sets': ['app-1']}]");
    Principal principal = {.grants = grants};
    g_autoptr(Limits) limits = limits_new(&principal, org, DEPLOY);
    cr_expect_not(limits_allow_also(limits, OUTPUTS, "app-1", NULL));
    cr_expect(limits_allow_also(limits, OUTPUTS, "app-1", "e"));
    cr_expect_not(limits_allow_also(limits, OUTPUTS, "other", "e"));
    cr_expect(limits_allow_also(limits, "x:wide", NULL, NULL));
    cr_expect_not(limits_allow_also(limits, "x:narrow", NULL, NULL));
    cr_expect(limits_allow_also(limits, "x:narrow", "app-1", NULL));
}

Test(grants, a_damaged_key_does_not_pass_for_no_limit)
{
    g_autoptr(json_t) grant = parse("{'allow': ['*'], 'sdts': ['a']}");
    cr_expect_not(grant_is_sound(grant));
}

Test(grants, roles_do_no_more_than_their_names_say)
{
    g_autoptr(json_t) document = openapi_load();
    JSON_EACH_FIELD (path, methods, json_field(document, "paths"))
        JSON_EACH_FIELD (method, route, methods) {
            const char *action = json_text(route, "x-action");
            if (!g_str_equal(method, "get") && !g_str_equal(action, "stackfan:state:list"))
                cr_expect_not(role_allows("viewer", action) || role_allows("auditor", action), "%s",
                              action);
        }
    static const char *const roles[] = {"viewer", "previewer", "deployer", "approver", "auditor"};
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        cr_expect_not(role_allows(roles[i], "stackfan:state:pull"));
        cr_expect_not(role_allows(roles[i], "stackfan:approval:configure"));
        cr_expect_eq(role_allows(roles[i], DEPLOY), g_str_equal(roles[i], "deployer"));
        cr_expect_eq(role_allows(roles[i], "stackfan:approval:approve"),
                     g_str_equal(roles[i], "approver"));
        cr_expect_eq(role_allows(roles[i], "stackfan:audit:list"),
                     g_str_equal(roles[i], "auditor"));
    }
}
