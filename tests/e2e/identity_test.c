#include "harness.h"

E2E_SUITE(identity);

#define DELEGATED " --as-account admin --call-identity DELEGATED_ADMIN"
#define NEW_SET(name) "set create " name " --executor noop --template '" PROBE "' --var dir=x"
#define SELF_MANAGED_SET(name) NEW_SET(name) " --permission-model SELF_MANAGED"

Test(identity, both_administrators_share_the_organizations_sets)
{
    make_home(2);
    ok(NEW_SET("s") DELEGATED);
    json_t *created = ok("instances create s --ou /prod --region r1 --json" DELEGATED)->json;
    expect_text(text_at(created, "call_identity"), "DELEGATED_ADMIN");
    expect_text(text_at(created, "caller_domain_id"), "admin");
    ok("deploy s");
    json_t *operations = at(ok("op list s --json" DELEGATED)->json, "stack_set_operations");
    expect_text(text_at(operations, "0.call_identity"), "SELF");
    expect_text(text_at(operations, "0.caller_domain_id"), "boss");
    expect_text(text_at(operations, "1.caller_domain_id"), "admin");
    refused("already exists", NEW_SET("s"));
}

Test(identity, every_command_checks_the_caller)
{
    static const char *const commands[] = {
        "set show s",
        "set update s --soft",
        "set delete s",
        "deploy s",
        "outputs s",
        "instances list s",
        "instances create s --ou / --region r1",
        "instances update s --ou / --region r1",
        "instances delete s --ou / --region r1 --yes",
        "instances show s --account a1 --region r1",
        "state pull s --account a1 --region r1",
        "state push s --account a1 --region r1 <org.yaml",
        "op list s",
        "op show s",
        "op watch s",
        "op stop s",
        "op resume s",
        "op retry s",
        "op logs s",
    };
    make_home(1);
    ok(NEW_SET("s"));
    ok("instances create s --ou / --region r1");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        refused("no stack set named 's'", "%s --as-account a1", commands[i]);
        refused("need --call-identity DELEGATED_ADMIN", "%s --as-account admin", commands[i]);
        refused("a1 is not a delegated administrator",
                "%s --as-account a1 --call-identity DELEGATED_ADMIN", commands[i]);
    }
    refused("the management account calls as SELF", "set list --call-identity DELEGATED_ADMIN");
    refused("'nobody' is not in the organization", "set list --as-account nobody");
    expect_text(
        text_at(
            refused("only the management account", NEW_SET("t") " --as-account admin --json")->json,
            "error_code"),
        "RF.10012507");
    refused("may see the organization", "org show --as-account a1");
}

Test(identity, a_change_to_the_organization_takes_effect_at_once)
{
    make_home(1);
    ok(NEW_SET("s") DELEGATED);
    shell("sed -i /delegated_admins/d org.yaml");
    refused("admin is not a delegated administrator", "set show s" DELEGATED);
    write_org(1, " a1 ");
    refused("a1 is suspended", "set list --as-account a1");
    shell("echo 'trusted_service: false' >>org.yaml");
    refused("not a trusted service", "set list" DELEGATED);
    refused("not a trusted service", "instances create s --ou / --region r1");
    refused("not a trusted service", NEW_SET("t"));
    ok(SELF_MANAGED_SET("t"));
}

Test(identity, self_managed_sets_are_their_owners_alone)
{
    make_home(2);
    ok(SELF_MANAGED_SET("s") " --managed-agency deployer");
    json_t *operation = ok("instances create s --account a1,boss --region r1 --json")->json;
    expect_counts(operation, "complete=2");
    expect_text(text_at(operation, "managed_agency_name"), "deployer");
    refused("account ids only", "instances create s --ou / --region r1");
    refused("no stack set named 's'", "set show s" DELEGATED);
    expect_json(at(ok("set list --json" DELEGATED)->json, "stack_sets"), "[]");

    ok(SELF_MANAGED_SET("s") " --as-account a2");
    expect_json(at(ok("instances list s --as-account a2 --json")->json, "stack_instances"), "[]");
    ok(SELF_MANAGED_SET("own") " --as-account admin");
    refused("does not apply", "set show own" DELEGATED);
    refused("applies only to SERVICE_MANAGED", SELF_MANAGED_SET("u") DELEGATED);
    refused("takes no agencies", NEW_SET("u") " --managed-agency x");
    refused("exactly one of",
            SELF_MANAGED_SET("u") " --administration-agency x --administration-agency-urn y");
}
