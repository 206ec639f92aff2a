#include "cli/commands/commands.h"

#include "cli/consent.h"
#include "cli/follow.h"
#include "cli/options/request.h"

#define ROLLOUT_FLAGS TARGET_FLAGS, PREFERENCE_FLAGS, FLAG_BREAK_FREEZE, FLAG_NO_WAIT, FLAG_REASON
#define APPLY_FLAGS ROLLOUT_FLAGS, VAR_FLAGS, STAGE_FLAGS, FLAG_SKIP_UNCHANGED

static bool roll_out(Cli *cli, const char *method, const char *rest, GError **error)
{
    g_autofree char *path = cli_own_path(cli, rest);
    g_autoptr(json_t) body = request_for_operation(cli, error);
    return body && follow_request(cli, method, path, body, error);
}

static bool create_instances(Cli *cli, GError **error)
{
    return roll_out(cli, "POST", "/stack-instances", error);
}

static bool update_instances(Cli *cli, GError **error)
{
    return roll_out(cli, "PATCH", "/stack-instances", error);
}

static bool deploy(Cli *cli, GError **error)
{
    return roll_out(cli, "POST", "/deployments", error);
}

static bool delete_instances(Cli *cli, GError **error)
{
    g_autofree char *path = cli_own_path(cli, "/stack-instances/deletion");
    g_autofree char *preview = cli_own_path(cli, "/stack-instances/deletion-preview");
    g_autoptr(json_t) body = request_for_operation(cli, error);
    return body && consent_to_deletion(cli, preview, body, error) &&
           follow_request(cli, "POST", path, body, error);
}

const CliCommand ROLLOUT_COMMANDS[] = {
    {"deploy", "NAME",
     FLAGS(APPLY_FLAGS, RULE_AND_DEPENDENCY_FLAGS, ADDRESS_FLAGS, FLAG_TEMPLATE, FLAG_UPGRADE),
     deploy, "Change the template or variables, and deploy",
     "Variables are merged into the set's own. With no targets, every instance is deployed; with\n"
     "targets, the others stay on their revision until a later deploy.",
     "deploy baseline --template ./baseline --ou /sandbox\n"
     "deploy baseline --skip-unchanged --max-concurrent 10 --tolerance 9\n"
     "deploy baseline --when ou=/prod --var retention_days=365\n"
     "deploy baseline --template ./baseline --wave 1,gate --wave 10% --rollback-on-failure"},
    {"instances create", "NAME", FLAGS(APPLY_FLAGS), create_instances,
     "Add accounts and regions, and deploy to them",
     "Variables are overrides for these instances. Repeating the command is safe: an instance "
     "that\n"
     "exists is redeployed.",
     "instances create baseline --ou / --region cn-north-4,ap-southeast-1 --max-concurrent 4 "
     "--tolerance 3\n"
     "instances create baseline --ou /prod --accounts-file exempt.csv --filter DIFFERENCE --region "
     "cn-north-4"},
    {"instances update", "NAME", FLAGS(APPLY_FLAGS, FLAG_USE_SET_VAR), update_instances,
     "Change instances' overrides, and deploy them",
     "Variables are merged into each instance's own overrides.",
     "instances update baseline --ou /prod --region cn-north-4 --var retention_days=365\n"
     "instances update baseline --ou /prod --region cn-north-4 --use-set-var retention_days"},
    {"instances delete", "NAME", FLAGS(ROLLOUT_FLAGS, FLAG_WAVE, FLAG_NO_WAVES, FLAG_RETAIN),
     delete_instances, "Destroy instances' resources, and drop them",
     "Lists what it will destroy, then asks. An instance whose destroy fails stays, with its "
     "state.",
     "instances delete baseline --ou /sandbox --region cn-north-4\n"
     "instances delete baseline --account 012345678901 --region cn-north-4 --retain --yes"},
    {0},
};
