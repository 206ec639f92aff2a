#include "cli/commands/commands.h"

#include "cli/manifest/applying.h"
#include "cli/manifest/file.h"
#include "cli/manifest/reviewing.h"
#include "cli/output/review_view.h"

static bool check_options(Cli *cli, GError **error)
{
    const Arguments *arguments = cli->arguments;
    if (!cli_has(cli, FLAG_PREVIEW) && arguments_has_any(arguments, FLAGS(FLAG_DIFF, FLAG_FORMAT)))
        return fail(error, ERR_INVALID, "--diff and --format show plans, so they need --preview");
    if (!cli_choose_changes_format(cli, error))
        return false;
    if (!arguments_value(arguments, FLAG_FILE))
        return fail(error, ERR_INVALID, "name the manifest: stackfan apply -f FILE");
    if (g_strcmp0(arguments_value(arguments, FLAG_REVIEWED), "") == 0)
        return fail(error, ERR_INVALID, "--reviewed needs a review's id, or auto");
    return arguments_exclude(arguments, FLAG_PREVIEW, FLAG_DRY_RUN, error) &&
           arguments_exclude(arguments, FLAG_PREVIEW, FLAG_REVIEWED, error) &&
           arguments_exclude(arguments, FLAG_PREVIEW, FLAG_KEEP_GOING, error);
}

static bool preview(Cli *cli, const json_t *manifest, GError **error)
{
    g_autoptr(json_t) review = manifest ? reviewing_run(cli, manifest, error) : NULL;
    if (!review) {
        if (cli->markdown)
            review_print_refusal(*error);
        return false;
    }
    review_print(cli, review);
    cli->exit_code = g_str_equal(json_text(review, "status"), "complete") ? EXIT_DONE : EXIT_FAILED;
    return true;
}

static bool apply(Cli *cli, GError **error)
{
    g_autoptr(json_t) manifest = check_options(cli, error)
                                     ? manifest_read(arguments_value(cli->arguments, FLAG_FILE),
                                                     cli, cli_has(cli, FLAG_UPGRADE), error)
                                     : NULL;
    if (cli_has(cli, FLAG_PREVIEW))
        return preview(cli, manifest, error);
    if (!manifest)
        return false;
    json_put_text(manifest, "reviewed", arguments_value(cli->arguments, FLAG_REVIEWED));
    return applying_run(cli, manifest, error);
}

const CliCommand APPLY_COMMANDS[] = {
    {"apply", "",
     FLAGS(FLAG_FILE, FLAG_DRY_RUN, FLAG_PREVIEW, FLAG_REVIEWED, FLAG_DIFF, FLAG_FORMAT,
           FLAG_UPGRADE, FLAG_KEEP_GOING, FLAG_BREAK_FREEZE, FLAG_REASON),
     apply, "Make the sets match a manifest",
     "Checks the whole file, shows the difference, and carries it out step by step. Removals "
     "need\nconsent. It goes on after failures within a set's tolerance, and exits 1. It stops at "
     "a "
     "step that\nfails or waits for a person, unless --keep-going is given.\n\n--preview makes "
     "real plans and changes nothing. --reviewed applies just those plans: any other\nchange waits "
     "for approval.",
     "apply -f fleet.yaml\napply -f fleet.yaml --dry-run\napply -f fleet.yaml --keep-going\napply "
     "-f fleet.yaml --preview --diff --format markdown\napply -f fleet.yaml --reviewed auto"},
    {0},
};
