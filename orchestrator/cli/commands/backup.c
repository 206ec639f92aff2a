#include "cli/commands/commands.h"

#include "cli/commands/rotate_key.h"
#include "cli/output/table.h"
#include "home/backup/backup.h"
#include "home/backup/restore.h"
#include "service/views/views.h"
#include "support/text.h"

static bool back_up(Cli *cli, GError **error)
{
    g_autoptr(json_t) answer =
        backup_write(cli->home, cli->set_name, cli_has(cli, FLAG_YES), error);
    if (!answer || cli_print_json(cli, NULL, answer))
        return answer != NULL;
    g_autofree char *size =
        g_format_size_full((guint64)json_int(answer, "bytes"), G_FORMAT_SIZE_IEC_UNITS);
    print(stdout, "Wrote %s (%s).\n", json_text(answer, "file"), size);
    g_autofree char *left_out = list_text(json_field(answer, "left_out"));
    if (*left_out)
        print_styled(stdout, YELLOW, "Left out, as missing or not plain files: %s.\n", left_out);
    int unfinished = (int)json_int(answer, "unfinished_operations");
    if (unfinished)
        print_styled(stdout, YELLOW,
                     "It holds %d unfinished operation%s, which a restore will stop.\n", unfinished,
                     text_plural(unfinished));
    print(stdout,
          "It does not hold the encryption key, and cannot be restored without it. Keep a copy "
          "of\n%s in another place.\n",
          json_text(answer, "key_file"));
    return true;
}

static void print_credentials(const json_t *answer)
{
    static const char *const kinds[][3] = {{"keys", "key", "access_key"},
                                           {"users", "user", "user_name"}};
    if (!json_array_size(json_field(answer, "keys")) &&
        !json_array_size(json_field(answer, "users")))
        return;
    bool revoked = json_flag(answer, "keys_revoked");
    print_styled(
        stdout, YELLOW, "\n%s\n",
        revoked ? "These keys and users were in the backup, and are now revoked:"
                : "These keys and users work again, even if they were revoked after the backup:");
    Table *table = table_new("KIND\tNAME\tACCOUNT\tDESCRIPTION");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        JSON_EACH (item, json_field(answer, kinds[i][0])) {
            table_cell(table, PLAIN, kinds[i][1]);
            table_cell(table, PLAIN, json_text(item, kinds[i][2]));
            table_cell(table, PLAIN, json_text(item, "account_id"));
            table_cell(table, PLAIN, json_text(item, "description"));
        }
    table_finish(table, stdout);
    print(stdout, "%s\n\n",
          revoked ? "Their schedules and auto-deploy do not run until someone sets them up again."
                  : "'key revoke' and 'user revoke' drop one. A restore with --revoke-keys drops "
                    "them all.");
}

static void print_advice(const json_t *answer)
{
    if (json_flag(answer, "knows_every_job"))
        print(stdout,
              "Never run the original home again, and revoke its keys to the copy's "
              "storage. Each of its jobs\n"
              "waited for the copy, so only an instance that is INOPERABLE or checked out can "
              "have resources\nthat its state lacks.\n");
    else
        print(stdout,
              "Never run the original home again. What it deployed after the backup is not in "
              "these states,\nso preview each set before you deploy or serve.\n");
    print(stdout, "Auto-deploy creates no new instance until 'reconcile --yes', since an account "
                  "that joined\nafter the backup may already have its resources. It changes and "
                  "removes none either.\n'reconcile' lists what is waiting.\n");
    if (json_text(answer, "organization_file"))
        print_styled(
            stdout, YELLOW,
            "Bring the organization's file up to date before you retry or deploy anything.\n");
    if (json_text(answer, "other_organization_file"))
        print_styled(
            stdout, YELLOW,
            "The organization's file differs from the backup's, which is now at %s.\n"
            "Make sure that the home reads the newer one before you retry or deploy anything.\n",
            json_text(answer, "other_organization_file"));
    if (json_flag(answer, "needs_replica"))
        print_styled(stdout, YELLOW,
                     "No job starts until Litestream copies this home. Give it a new URL, and not "
                     "the original's.\n");
}

static bool restore(Cli *cli, GError **error)
{
    const char *url = arguments_value(cli->arguments, FLAG_REPLICA);
    if (!url == !cli->set_name)
        return fail(error, ERR_INVALID,
                    "name either a backup's FILE or --replica URL; usage: stackfan restore FILE");
    RestoreRequest request = {cli->home, arguments_value(cli->arguments, FLAG_KEY),
                              cli_has(cli, FLAG_REVOKE_KEYS), cli->reason};
    g_autoptr(json_t) answer = url ? restore_from_replica(&request, url, error)
                                   : restore_from_file(&request, cli->set_name, error);
    if (!answer)
        return false;
    view_put_time(answer, "backup_time", json_int(answer, "backup_time"));
    if (cli_print_json(cli, NULL, answer))
        return true;
    g_autofree char *time = time_text(json_text(answer, "backup_time"));
    int sets = (int)json_int(answer, "stack_sets");
    print(stdout, "Restored %d set%s into %s, as of %s.\nIts encryption key is %s.\n", sets,
          text_plural(sets), cli->home, time, json_text(answer, "key_file"));
    if (json_text(answer, "organization_file"))
        print(stdout,
              "The organization file is not on this machine, so it reads the backup's copy: %s.\n",
              json_text(answer, "organization_file"));
    int stopped = (int)json_int(answer, "stopped_operations");
    int in_doubt = (int)json_int(answer, "inoperable_instances");
    if (stopped)
        print_styled(stdout, YELLOW,
                     "Stopped %d unfinished operation%s. %d instance%s a job running, and %s now "
                     "INOPERABLE.\n",
                     stopped, text_plural(stopped), in_doubt, in_doubt == 1 ? " had" : "s had",
                     in_doubt == 1 ? "is" : "are");
    g_autofree char *missing = list_text(json_field(answer, "missing_paths"));
    if (*missing)
        print_styled(stdout, YELLOW, "config.yaml names what is not on this machine: %s.\n",
                     missing);
    g_autofree char *left_out = list_text(json_field(answer, "left_out"));
    if (*left_out)
        print_styled(stdout, YELLOW, "The copy did not hold these files: %s.\n", left_out);
    print_credentials(answer);
    print_advice(answer);
    cli_print_next(cli, "doctor");
    return true;
}

const CliCommand BACKUP_COMMANDS[] = {
    {"backup", "FILE", 0, back_up, "Copy the home into one file",
     "It is one consistent snapshot, and operations may run meanwhile. The encryption key is not "
     "in it.\n"
     "An earlier backup of that name is replaced once the new one is whole.",
     "backup /srv/backups/stackfan.zip"},
    {"restore", "[FILE]", FLAGS(FLAG_KEY, FLAG_REPLICA, FLAG_REVOKE_KEYS, FLAG_REASON), restore,
     "Make a new home from a backup or a continuous copy",
     "The home must be new or empty. Operations that were unfinished are stopped, and nothing is "
     "deployed.\nIt lists the keys and users that it brings back.",
     "restore stackfan.zip --key secret.key --home /var/lib/stackfan\n"
     "restore --replica s3://bucket/stackfan-1 --key secret.key"},
    {"rotate-key", "", FLAGS(FLAG_KEY, FLAG_DRY_RUN, FLAG_YES, FLAG_REASON), rotate_key_run,
     "Seal everything under a new encryption key",
     "The server and its operations go on meanwhile. If it is interrupted, run it again to "
     "finish.\n"
     "It makes the new key, unless --key names one. Earlier backups still need the earlier key.",
     "rotate-key\nrotate-key --key /etc/stackfan/secret-2.key\nrotate-key --dry-run"},
    {0},
};
