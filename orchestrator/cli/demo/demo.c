#include "cli/commands/commands.h"

#include "cli/demo/server.h"
#include "cli/demo/steps.h"
#include "support/embedded.h"
#include "support/files.h"
#include "support/list.h"

#include <unistd.h>

/* The files of examples/demo. */
extern const EmbeddedFile DEMO_FILES[];

static bool write_files(const char *root, GError **error)
{
    for (const EmbeddedFile *file = DEMO_FILES; file->name; file++) {
        g_autofree char *path = path_join(root, file->name);
        g_autofree char *directory = g_path_get_dirname(path);
        if (!files_make_dir(directory, error) || !files_write(root, file->name, file->text, error))
            return false;
    }
    return true;
}

static bool roll_out(const char *cloud, GError **error)
{
    g_autofree char *assignment = g_strconcat("cloud=", cloud, NULL);
    demo_narrate(
        "A sample organization, in a home of its own. A directory stands in for the cloud.");
    if (!demo_step(error, EXIT_DONE, "init", "--org", "org.yaml", NULL) ||
        !demo_step(error, EXIT_DONE, "org", "show", NULL))
        return false;
    demo_narrate(
        "A baseline that writes an audit policy for each account and region, with real providers.");
    if (!demo_step(error, EXIT_DONE, "set", "create", "baseline", "--template", "baseline", "--var",
                   assignment, NULL))
        return false;
    demo_narrate(
        "Two accounts have a stray file in the way. The second failure passes the tolerance.");
    if (!demo_block_accounts(cloud, "", true, error) ||
        !demo_step(error, EXIT_FAILED, "instances", "create", "baseline", "--ou", "/", "--region",
                   "cn-north-4,ap-southeast-1", "--max-concurrent", "2", "--tolerance", "1", NULL))
        return false;
    demo_narrate("With the stray files removed, a retry runs only what failed or was cancelled.");
    return demo_block_accounts(cloud, "", false, error) &&
           demo_step(error, EXIT_DONE, "op", "retry", "baseline", NULL);
}

static bool keep_compliant(const char *cloud, GError **error)
{
    demo_narrate(
        "What would a longer retention in production change? Alike instances are shown once.");
    if (!demo_step(error, EXIT_DONE, "preview", "baseline", "--when", "ou=/prod", "--var",
                   "retention_days=365", NULL))
        return false;
    demo_narrate(
        "Someone deletes a policy by hand. A repair finds it, and applies only that instance.");
    return demo_delete_policy(cloud, "200000000005", "cn-north-4", error) &&
           demo_step(error, EXIT_DONE, "drift", "baseline", "--repair", NULL);
}

static bool demo(Cli *cli, GError **error)
{
    g_autofree Flag *refused = flags_without(FLAGS(GLOBAL_FLAGS), FLAGS(FLAG_YES));
    if (arguments_has_any(cli->arguments, refused))
        return fail(error, ERR_INVALID,
                    "the demo takes no options but --serve and --listen: it makes a home of its "
                    "own, and talks to people");
    if (cli_has(cli, FLAG_LISTEN) && !cli_has(cli, FLAG_SERVE))
        return fail(error, ERR_INVALID, "--listen needs --serve");
    g_autofree char *made = temp_dir_new(g_get_tmp_dir(), "stackfan-demo", error);
    if (!made || !write_files(made, error))
        return false;
    g_autofree char *root = g_canonicalize_filename(made, NULL);
    g_autofree char *home = path_join(root, "home");
    g_autofree char *cloud = path_join(root, "cloud");
    g_setenv("STACKFAN_HOME", home, TRUE);
    if (chdir(root) != 0)
        return fail_errno(error, "enter", root);
    if (cli_has(cli, FLAG_SERVE))
        return demo_serve(home, cloud, arguments_value(cli->arguments, FLAG_LISTEN), error);
    if (!roll_out(cloud, error) || !keep_compliant(cloud, error))
        return false;
    demo_narrate("One command shows every instance's outputs.");
    if (!demo_step(error, EXIT_DONE, "outputs", "baseline", NULL))
        return false;
    g_autofree char *shown_home = shell_word(home);
    print_styled(stdout, BOLD, "\nThe home is yours to explore");
    print(stdout,
          "; the policy files are in %s\n"
          "  export STACKFAN_HOME=%s\n"
          "  stackfan instances list baseline\n"
          "  stackfan op list baseline\n"
          "  stackfan instances update baseline --ou /prod --region cn-north-4 --var "
          "retention_days=365\n"
          "  stackfan deploy baseline --skip-unchanged\n",
          cloud, shown_home);
    return true;
}

const CliCommand DEMO_COMMANDS[] = {
    {"demo", "", FLAGS(FLAG_SERVE, FLAG_LISTEN), demo, "Run a sample rollout, in a home of its own",
     "Needs tofu and its local and random providers, and no cloud. It deploys to 12 accounts in 2\n"
     "regions, fails, retries, previews a change, repairs drift, and leaves the home in the "
     "temporary\ndirectory. --serve makes a fleet of four sets instead, serves it, and prints a "
     "login.",
     "demo\ndemo --serve"},
    {0},
};
