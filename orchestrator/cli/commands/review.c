#include "cli/commands/commands.h"

#include "cli/follow.h"
#include "cli/options/request.h"
#include "cli/output/changes_view.h"

#define SHOWING_FLAGS FLAG_DIFF, FLAG_FORMAT, FLAG_NO_WAIT

static bool preview(Cli *cli, GError **error)
{
    g_autofree char *path = cli_own_path(cli, "/previews");
    g_autoptr(json_t) body =
        cli_choose_changes_format(cli, error) ? request_for_operation(cli, error) : NULL;
    if (cli_has(cli, FLAG_CREATE))
        json_object_set_new(body, "create_instances", json_true());
    return body && follow_request(cli, "POST", path, body, error);
}

static bool approve(Cli *cli, GError **error)
{
    g_autofree char *path = cli_operation_path(cli, cli->operand, "approval");
    g_autoptr(json_t) body = json_object();
    return request_add_preferences(cli, body, "operation_preferences", error) &&
           request_add_stages(cli, body, error) && request_add_at_wave(cli, body, error) &&
           follow_request(cli, "POST", path, body, error);
}

static bool roll_back(Cli *cli, GError **error)
{
    g_autofree char *path = cli_own_path(cli, "/rollbacks");
    g_autoptr(json_t) body = json_pack("{sb}", "force", cli_has(cli, FLAG_FORCE));
    return request_add_revision(cli, FLAG_TO, body, error) &&
           request_add_preferences(cli, body, "operation_preferences", error) &&
           request_add_stages(cli, body, error) && follow_request(cli, "POST", path, body, error);
}

static bool list_drift(Cli *cli, const char *path, GError **error)
{
    if (arguments_first_outside(cli->arguments, FLAGS(PLACE_FLAGS, FLAG_HISTORY, FLAG_DIFF)) !=
        FLAG_NONE)
        return fail(error, ERR_INVALID, "--history takes only --account, --region and --diff");
    g_autoptr(json_t) query = json_object();
    g_autoptr(json_t) found = request_add_place(cli, query, false, error)
                                  ? cli_list(cli, path, query, "drift", error)
                                  : NULL;
    if (!found || cli_print_json(cli, "drift", found))
        return found != NULL;
    if (json_array_size(found) == 0)
        print(stdout, "No drift has been found.\n");
    JSON_EACH (entry, found) {
        g_autofree char *time = time_text(json_text(entry, "time"));
        g_autofree char *account = account_text(entry);
        g_autofree char *outcome =
            g_strdelimit(g_strdup(json_text_or(entry, "outcome", "")), "_", ' ');
        const char *operation = json_text(entry, "outcome_operation_id");
        print_styled(stdout, BOLD, "%s  %s in %s", time, account, json_text(entry, "region"));
        print(stdout, "  %s%s%.8s\n", outcome, operation ? ", in operation " : "",
              operation ? operation : "");
        changes_print_list(stdout, json_field(entry, "changes"), cli_has(cli, FLAG_DIFF));
    }
    return true;
}

static bool check_drift(Cli *cli, GError **error)
{
    g_autofree char *path = cli_own_path(cli, "/drift");
    if (cli_has(cli, FLAG_HISTORY))
        return list_drift(cli, path, error);
    if (arguments_has_any(cli->arguments, FLAGS(PREFERENCE_FLAGS)) && !cli_has(cli, FLAG_REPAIR))
        return fail(error, ERR_INVALID,
                    "a drift check runs on all instances at once; preferences are for --repair");
    g_autoptr(json_t) body =
        cli_choose_changes_format(cli, error) ? request_for_operation(cli, error) : NULL;
    json_object_set_new(body, "repair", json_boolean(cli_has(cli, FLAG_REPAIR)));
    return body && follow_request(cli, "POST", path, body, error);
}

const CliCommand REVIEW_COMMANDS[] = {
    {"preview", "NAME",
     FLAGS(TARGET_FLAGS, VAR_FLAGS, RULE_AND_DEPENDENCY_FLAGS, SHOWING_FLAGS, FLAG_TEMPLATE,
           FLAG_UPGRADE, FLAG_CREATE, ADDRESS_FLAGS, FLAG_SKIP_UNCHANGED, FLAG_REASON),
     preview, "Plan a deployment, and group the instances by their changes",
     "Takes what 'deploy' takes, and changes neither the set nor any state. 'approve' applies the "
     "plans.",
     "preview baseline --template ./baseline\npreview baseline --var retention_days=90 --diff "
     "--format markdown\npreview baseline --create --ou /sandbox --region cn-north-4"},
    {"approve", "NAME ID",
     FLAGS(PREFERENCE_FLAGS, STAGE_FLAGS, FLAG_AT_WAVE, FLAG_BREAK_FREEZE, FLAG_NO_WAIT,
           FLAG_REASON),
     approve, "Apply a preview's plans, or let a waiting operation go on",
     "An instance whose state or inputs have changed since its plan is skipped. Preferences and "
     "waves\nare for a preview; an operation that waits has its own. 'op stop' refuses one.\nWith "
     "--at-wave, it is refused if someone else has decided first.",
     "approve baseline 3f2a91c4\napprove baseline 3f2a91c4 --at-wave 1"},
    {"rollback", "NAME",
     FLAGS(PREFERENCE_FLAGS, FLAG_WAVE, FLAG_NO_WAVES, FLAG_TO, FLAG_FORCE, FLAG_BREAK_FREEZE,
           FLAG_NO_WAIT, FLAG_REASON),
     roll_back, "Take the set and its instances back",
     "Undoes the last change: each instance that it reached gets its previous good inputs. Repeat "
     "it to\ngo further back.",
     "rollback baseline\nrollback baseline --to 3 --max-concurrent 10 --soft"},
    {"drift", "NAME",
     FLAGS(TARGET_FLAGS, PREFERENCE_FLAGS, SHOWING_FLAGS, FLAG_REPAIR, FLAG_BREAK_FREEZE,
           FLAG_HISTORY, FLAG_REASON),
     check_drift, "Find what was changed or deleted outside",
     "Each instance is compared with its own last good inputs. Exits 3 if any has drifted, and "
     "with\n--repair, 0 once all of them are put right.",
     "drift baseline\ndrift baseline --ou /prod --repair\ndrift baseline --history --account "
     "012345678901 --diff"},
    {0},
};
