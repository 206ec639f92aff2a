#include "cli/commands/commands.h"

#include "cli/checkout_dir.h"
#include "cli/options/request.h"
#include "cli/project.h"
#include "support/bounds.h"
#include "support/files.h"

static json_t *send_checkin(Cli *cli, const char *lock_id, const char *state, GError **error)
{
    g_autofree char *path = path_below("/stackfan/v1/locks", lock_id, "/checkin");
    g_autoptr(json_t) body = json_pack("{ss*}", "state", state);
    return cli_call(cli, "POST", path, body, error);
}

static json_t *send_unlock(Cli *cli, const char *lock_id, GError **error)
{
    g_autofree char *path = path_below("/stackfan/v1/locks", lock_id, "");
    return cli_call(cli, "DELETE", path, NULL, error);
}

/* A lock that has ended leaves only the directory to close. */
static json_t *discard(Cli *cli, const json_t *record, GError **error)
{
    g_autoptr(GError) problem = NULL;
    json_t *answer = send_unlock(cli, json_text(record, "lock_id"), &problem);
    if (answer)
        return answer;
    if (error_kind(problem) != ERR_NOT_FOUND)
        return fail_null(error, error_kind(problem), "%s", problem->message);
    return json_pack("{sO sb}", "stack_set_name", json_field(record, "stack_set_name"), "had_ended",
                     true);
}

static void print_checkin(Cli *cli, const json_t *record, const json_t *answer)
{
    const char *set = json_text(answer, "stack_set_name");
    const char *account = json_text(record, "stack_domain_id");
    const char *region = json_text(record, "region");
    bool changed = json_flag(answer, "changed");
    if (json_flag(answer, "had_ended"))
        print(stdout, "The lock on account %s in %s of %s had already ended.\n", account, region,
              set);
    else
        print(stdout, "Unlocked account %s in %s of %s. %s\n", account, region, set,
              changed ? "Its state is saved. Only a deployment makes it count as current."
                      : "Its state is as it was.");
    print(stdout, "%s still holds its values and state. Remove it when you are done.\n",
          cli->set_name);
    if (json_flag(answer, "awaits_catching_up") && client_has_server(cli->client))
        print(stdout, "The server catches up what has passed the instance over.\n");
    else if (json_flag(answer, "awaits_catching_up"))
        cli_print_next(cli, "reconcile %s", set);
    else if (changed)
        cli_print_next(cli, "preview %s --account %s --region %s", set, account, region);
}

static void print_checkout(Cli *cli, const json_t *summary)
{
    const char *end = json_text(json_field(summary, "lock"), "end_time");
    g_autofree char *work = shell_word(json_text(summary, "work_directory"));
    g_autofree char *top = shell_word(cli->operand);
    g_autofree char *until = end ? time_text(end) : NULL;
    print(stdout, "Wrote revision %d of %s, with the values and the state of account %s in %s.\n",
          (int)json_int(summary, "revision"), cli->set_name, json_text(summary, "stack_domain_id"),
          json_text(summary, "region"));
    if (until)
        print(stdout, "Stackfan leaves the instance alone until you check it in, or until %s.\n",
              until);
    else
        print(stdout, "The instance is not locked, so Stackfan may go on changing it.\n");
    if (!json_text(summary, "keys_file"))
        print(stdout, "It has no keys, so give tofu your own, for that account and region.\n");
    print_styled(stdout, BOLD, "\nNext:\n");
    g_autofree char *keys =
        json_text(summary, "keys_file") ? shell_word(json_text(summary, "keys_file")) : NULL;
    if (keys)
        print(stdout, "  . %s\n", keys);
    print(stdout, "  tofu -chdir=%s plan\n", work);
    g_autofree char *checkin = cli_command_line(cli, "checkin %s", top);
    if (until)
        print(stdout, "  %s\n", checkin);
}

static json_t *summarize(const Cli *cli, const json_t *instance, const json_t *checkout,
                         const char *work)
{
    json_t *summary = json_copy((json_t *)instance);
    g_autofree char *keys = path_join(cli->operand, CHECKOUT_KEYS_FILE);
    json_put_text(summary, "directory", cli->operand);
    json_put_text(summary, "work_directory", work);
    json_put_text(summary, "keys_file", json_field(checkout, "keys") ? keys : NULL);
    json_object_set(summary, "keys_expire_time", json_field(checkout, "keys_expire_time"));
    json_object_set(summary, "revision", json_field(checkout, "revision"));
    json_object_set(summary, "lock", json_field(checkout, "lock"));
    return summary;
}

static bool check_out(Cli *cli, GError **error)
{
    g_autoptr(json_t) instance = json_pack("{ss}", "stack_set_name", cli->set_name);
    g_autoptr(json_t) body = json_pack("{sb sb}", "read_only", cli_has(cli, FLAG_READ_ONLY),
                                       "with_keys", cli_has(cli, FLAG_KEYS));
    bool was_there = g_file_test(cli->operand, G_FILE_TEST_EXISTS);
    if (!request_add_place(cli, instance, true, error) ||
        !request_add_place(cli, body, true, error) ||
        !request_add_duration(cli, MAX_DURATION_SECONDS / 86400, body, error) ||
        !request_add_revision(cli, FLAG_REVISION, body, error) ||
        !checkout_dir_claim(cli->operand, error))
        return false;
    g_autofree char *path = cli_own_path(cli, "/checkouts");
    g_autoptr(json_t) checkout = cli_call(cli, "POST", path, body, error);
    g_autofree char *work =
        checkout ? checkout_dir_write(cli->operand, checkout, instance, error) : NULL;
    const char *lock_id = json_text(json_field(checkout, "lock"), "lock_id");
    if (!work) {
        json_decref(lock_id ? send_unlock(cli, lock_id, NULL) : NULL);
        if (!was_there)
            files_remove_tree(cli->operand);
        return false;
    }
    cli->changed = true;
    g_autoptr(GError) problem = NULL;
    if (!checkout_dir_init(cli->operand, work, checkout, &problem))
        print_styled(stderr, YELLOW, "The directory is not initialized: %s\n", problem->message);
    g_autoptr(json_t) summary = summarize(cli, instance, checkout, work);
    json_object_set_new(summary, "initialized", json_boolean(!problem));
    if (!cli_print_json(cli, NULL, summary))
        print_checkout(cli, summary);
    return true;
}

static bool check_in(Cli *cli, GError **error)
{
    g_autoptr(json_t) record = checkout_dir_find(cli->set_name, error);
    if (!record)
        return false;
    const char *lock_id = json_text(record, "lock_id");
    if (!lock_id)
        return fail(error, ERR_INVALID, "%s %s, so it holds no lock; check the instance out again",
                    cli->set_name,
                    json_flag(record, "checked_in") ? "has been checked in"
                                                    : "is a read-only checkout");
    bool discards = cli_has(cli, FLAG_DISCARD);
    g_autofree char *state = discards ? NULL : checkout_dir_state(record, error);
    g_autoptr(json_t) answer = *error     ? NULL
                               : discards ? discard(cli, record, error)
                                          : send_checkin(cli, lock_id, state, error);
    cli->changed = answer != NULL;
    if (!answer || !checkout_dir_close(record, error))
        return false;
    if (!cli_print_json(cli, NULL, answer))
        print_checkin(cli, record, answer);
    return true;
}

const CliCommand CHECKOUT_COMMANDS[] = {
    {"checkout", "NAME DIR",
     FLAGS(PLACE_FLAGS, FLAG_FOR, FLAG_REVISION, FLAG_READ_ONLY, FLAG_KEYS, FLAG_REASON), check_out,
     "Write an instance to a directory where plain tofu works",
     "Locks the instance, by default for 4h. The directory gets the template, modules, lock "
     "file,\nvalues and state, of the revision that failed there or else of the instance's own.",
     "checkout baseline --account 012345678901 --region cn-north-4 ./mend --keys --for "
     "1h\ncheckout baseline --account 012345678901 --region cn-north-4 ./copy --read-only"},
    {"checkin", "DIR", FLAGS(FLAG_DISCARD, FLAG_REASON), check_in,
     "Take a checkout's state back, and unlock the instance",
     "Only the state comes back, and no change to the template or values. It is refused if the "
     "lock\nhas ended.",
     "checkin ./mend"},
    {0},
};
