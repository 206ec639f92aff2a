#include "cli/commands/commands.h"

#include "support/text.h"
#include "workers/executors/nomad/worker/worker.h"

static bool work(Cli *cli, GError **error)
{
    g_autofree char *directory = g_canonicalize_filename(cli->set_name, NULL);
    if (cli->operand)
        return worker_run(directory, cli->operand, error);
    if (!g_file_test(directory, G_FILE_TEST_IS_DIR))
        return fail(error, ERR_INVALID,
                    "%s is not a directory; name nomad.directory of the server's config.yaml",
                    directory);
    int count = 0;
    if (!worker_deliver_leftovers(directory, &count, error))
        return false;
    g_autoptr(json_t) delivered = json_integer(count);
    if (!cli_print_json(cli, "delivered", delivered))
        print(stdout, "Delivered %d result%s.\n", count, text_plural(count));
    return true;
}

const CliCommand WORKER_COMMANDS[] = {
    {"worker", "DIRECTORY [TICKET]", 0, work, "Run a job on a Nomad node, or deliver its result",
     "Nomad runs this with a ticket, once for each job. Without one, it sends the server the\n"
     "results that are still in the node's directory, as after a crash. It needs no home.",
     "worker /var/lib/stackfan-worker"},
    {0},
};
