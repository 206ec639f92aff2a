#include "cli/run.h"

#include "accounts/identity.h"
#include "api/errors.h"
#include "cli/commands/commands.h"
#include "cli/options/help.h"
#include "cli/provenance/statement.h"
#include "model/reason.h"
#include "support/files.h"
#include "support/list.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>

static bool fail_unknown_command(const Arguments *arguments, GError **error)
{
    const char *first = arguments_word(arguments, 0);
    const char *second = arguments_word(arguments, 1);
    g_autoptr(GPtrArray) verbs = commands_in_group(first);
    g_autofree char *known = strings_join(verbs, ", ");
    if (verbs->len && !second)
        return fail(error, ERR_INVALID, "'%s' needs one of: %s", first, known);
    g_autoptr(GPtrArray) names = strings_new();
    g_autoptr(GPtrArray) groups = strings_new();
    g_autoptr(GPtrArray) all = commands_all();
    FOR_EACH (const CliCommand, command, all) {
        strings_add(names, command->name);
        g_ptr_array_add(groups, g_strndup(command->name, strcspn(command->name, " ")));
    }
    g_autofree char *pair = g_strjoin(" ", first, second, NULL);
    g_autofree char *whole = text_suggest(pair, names);
    g_autofree char *partial = text_suggest(first, groups);
    if (verbs->len)
        return fail(error, ERR_INVALID, "unknown command '%s'.%s '%s' has: %s", pair, whole, first,
                    known);
    return fail(error, ERR_INVALID, "unknown command '%s'.%s 'stackfan --help' lists the commands",
                first, *whole ? whole : partial);
}

static bool fail_unknown_flag(const CliCommand *command, const char *argument, GError **error)
{
    g_autoptr(GPtrArray) names = strings_new();
    FOR_EACH_FLAG (flag, flags_all())
        if (command_takes(command, flag))
            g_ptr_array_add(names, g_strconcat("--", flag_info(flag)->name, NULL));
    g_autofree char *name = g_strndup(argument, strcspn(argument, "="));
    g_autofree char *hint = text_suggest(name, names);
    return fail(error, ERR_INVALID,
                "unknown option '%s'.%s 'stackfan %s%s--help' lists the options", name, hint,
                command ? command->name : "", command ? " " : "");
}

static bool check_flags(const CliCommand *command, const Arguments *arguments, GError **error)
{
    Flag flag = arguments_first_outside(arguments, command->flags);
    if (flag == FLAG_NONE)
        return true;
    g_autoptr(GPtrArray) takers = strings_new();
    g_autoptr(GPtrArray) all = commands_all();
    FOR_EACH (const CliCommand, other, all)
        if (flags_have(other->flags, flag))
            strings_add(takers, other->name);
    g_autofree char *list = strings_join(takers, ", ");
    return fail(error, ERR_INVALID, "'%s' does not take --%s; these do: %s", command->name,
                flag_info(flag)->name, list);
}

static bool check_operands(const CliCommand *command, const Arguments *arguments, GError **error)
{
    g_auto(GStrv) expected = g_strsplit(command->operands, " ", -1);
    guint index = command_name_length(command);
    for (char **operand = expected; *operand; operand++) {
        /* The last one may repeat. */
        do {
            const char *word = arguments_word(arguments, index++);
            if (word ? !*word || !g_utf8_validate(word, -1, NULL) : **operand != '[')
                return fail(error, ERR_INVALID,
                            "%s is missing, empty or not UTF-8; usage: stackfan %s %s", *operand,
                            command->name, command->operands);
        } while (strstr(*operand, "...") && arguments_word(arguments, index));
    }
    const char *extra = arguments_word(arguments, index);
    /* Show the word only up to any '=': it may be an assignment that lacks its --var. */
    return !extra || fail(error, ERR_INVALID, "unexpected argument '%.*s'; usage: stackfan %s %s",
                          (int)strcspn(extra, "="), extra, command->name, command->operands);
}

static char *find_home(const Arguments *arguments, GError **error)
{
    const char *home = arguments_value(arguments, FLAG_HOME);
    home = home ? home : g_getenv("STACKFAN_HOME");
    if (home && !*home)
        return fail_null(error, ERR_INVALID,
                         "STACKFAN_HOME is empty; set it to a directory, or unset it");
    return home ? g_canonicalize_filename(home, NULL)
                : path_join(g_get_user_state_dir(), "stackfan");
}

static Client *connect_client(const CliCommand *command, const Arguments *arguments,
                              const char *home, GError **error)
{
    const char *endpoint = arguments_value(arguments, FLAG_ENDPOINT);
    if (!endpoint)
        return client_new(home, arguments_value(arguments, FLAG_AS_ACCOUNT));
    if (g_strv_contains((const char *[]){"init", "serve", "backup", "restore", NULL},
                        command->name))
        return fail_null(error, ERR_INVALID, "'%s' works on a local home; drop --endpoint",
                         command->name);
    /* The access key identifies a remote caller, so --as-account does not apply. */
    return arguments_exclude(arguments, FLAG_ENDPOINT, FLAG_AS_ACCOUNT, error)
               ? client_new_remote(endpoint, error)
               : NULL;
}

/* Shows help or the version, if that is what was asked for. */
static bool answer_question(Arguments *arguments)
{
    bool asked = arguments_has(arguments, FLAG_HELP);
    if (g_strcmp0(arguments_word(arguments, 0), "help") == 0) {
        g_ptr_array_remove_index(arguments->words, 0);
        asked = true;
    }
    const CliCommand *command = commands_find(arguments);
    const char *group = arguments_word(arguments, 0);
    g_autoptr(GPtrArray) verbs = commands_in_group(group ? group : "");
    if (arguments_has(arguments, FLAG_VERSION))
        print(stdout, "stackfan %s\n", STACKFAN_VERSION);
    else if (asked && command)
        help_print_command(command);
    else if (asked && (!group || (verbs->len && !arguments_word(arguments, 1))))
        help_print_overview(stdout, group);
    else
        return false;
    return true;
}

static bool run(Cli *cli, GError **error)
{
    const Arguments *arguments = cli->arguments;
    const CliCommand *command = commands_find(arguments);
    if (arguments->unknown)
        return fail_unknown_flag(command, arguments->unknown, error);
    if (!command && arguments->words->len)
        return fail_unknown_command(arguments, error);
    if (arguments->problem)
        return fail(error, ERR_INVALID, "%s", arguments->problem->message);
    if (!command) {
        help_print_overview(stderr, NULL);
        return fail(error, ERR_INVALID, "name a command");
    }
    if (!check_flags(command, arguments, error) || !check_operands(command, arguments, error) ||
        !arguments_choice(arguments, FLAG_CALL_IDENTITY, CALL_IDENTITY_NAMES, &cli->identity,
                          error))
        return false;
    cli->reason = arguments_value(arguments, FLAG_REASON);
    if (cli->reason && !reason_check(cli->reason, error))
        return false;
    if (cli_has(cli, FLAG_BREAK_FREEZE) && !cli->reason)
        return fail(error, ERR_MISSING, "--break-freeze needs --reason TEXT, to say why");
    g_autofree char *home = find_home(arguments, error);
    if (!home)
        return false;
    cli->home = home;
    cli->set_name = arguments_word(arguments, command_name_length(command));
    cli->operand = arguments_word(arguments, command_name_length(command) + 1);
    cli->client = connect_client(command, arguments, home, error);
    /* An import writes the templates that it sends, so no commit has them. */
    if (!g_str_has_prefix(command->name, "import "))
        statement_begin(arguments);
    bool ran = cli->client && command->run(cli, error);
    statement_end();
    g_clear_pointer(&cli->client, client_free);
    cli->home = NULL;
    return ran;
}

ExitCode commands_run(const char *const *argv)
{
    g_auto(Arguments) arguments = arguments_parse(argv);
    if (answer_question(&arguments))
        return EXIT_DONE;
    bool json = arguments_has(&arguments, FLAG_JSON);
    Cli cli = {.arguments = &arguments, .json = json, .progress = json ? stderr : stdout};
    g_autoptr(GError) error = NULL;
    bool ran = run(&cli, &error);
    /* Fail on truncated output, or a state cut short by a full disk could pass for a backup. A
       closed pipe is not an error. */
    if (ran && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && !cli.changed)
        ran = fail(&error, ERR_INTERNAL, "cannot write the output");
    if (ran)
        return cli.exit_code;
    (void)fflush(stdout);
    print_styled(stderr, RED, "stackfan: ");
    print(stderr, "%s\n", error->message);
    g_autoptr(json_t) refusal = api_error_to_json(error);
    cli_print_json(&cli, NULL, refusal);
    return cli.changed || error_kind(error) == ERR_INTERNAL ? EXIT_FAILED : EXIT_REFUSED;
}
