#include "cli/cli.h"

#include "cli/provenance/statement.h"

ExitCode exit_code_worse(ExitCode a, ExitCode b)
{
    return a == EXIT_FAILED || b == EXIT_FAILED ? EXIT_FAILED : MAX(a, b);
}

bool cli_has(const Cli *cli, Flag flag)
{
    return arguments_has(cli->arguments, flag);
}

char *cli_rfs_path(const Cli *cli, const char *rest)
{
    g_autofree char *name = g_uri_escape_string(cli->set_name, NULL, FALSE);
    return g_strconcat("/v1/stack-sets/", name, rest, NULL);
}

char *cli_own_path(const Cli *cli, const char *rest)
{
    g_autofree char *path = cli_rfs_path(cli, rest);
    return g_strconcat("/stackfan", path, NULL);
}

char *cli_operation_path(const Cli *cli, const char *operation_id, const char *verb)
{
    g_autofree char *id = g_uri_escape_string(operation_id ? operation_id : "latest", NULL, FALSE);
    g_autofree char *rest = g_strconcat("/operations/", id, "/", verb, NULL);
    return cli_own_path(cli, rest);
}

static json_t *send_keeping_home(Cli *cli, ClientRequest request, GError **error)
{
    g_autoptr(json_t) args = request.args ? json_copy((json_t *)request.args) : json_object();
    json_put_text(args, "call_identity", cli->identity);
    request.args = args;
    request.reason = cli->reason;
    request.breaks_freezes = cli->arguments && cli_has(cli, FLAG_BREAK_FREEZE);
    request.provenance = g_str_equal(request.method, "GET") ? NULL : statement_get();
    return client_call(cli->client, request, error);
}

json_t *cli_send(Cli *cli, ClientRequest request, GError **error)
{
    json_t *answer = send_keeping_home(cli, request, error);
    client_idle(cli->client);
    if (json_text(answer, "replica_warning"))
        print_styled(stderr, YELLOW, "%s\n", json_text(answer, "replica_warning"));
    return answer;
}

json_t *cli_call(Cli *cli, const char *method, const char *path, const json_t *args, GError **error)
{
    return cli_send(cli, (ClientRequest){.method = method, .path = path, .args = args}, error);
}

bool cli_each_page(Cli *cli, const char *path, const json_t *query, const char *key,
                   void (*take)(json_t *items, void *data), void *data, GError **error)
{
    g_autoptr(json_t) args = query ? json_copy((json_t *)query) : json_object();
    for (;;) {
        g_autoptr(json_t) page = send_keeping_home(
            cli, (ClientRequest){.method = "GET", .path = path, .args = args}, error);
        if (page)
            take(key ? json_field(page, key) : page, data);
        const char *marker = json_text(json_field(page, "page_info"), "next_marker");
        if (!marker) {
            client_idle(cli->client);
            return page != NULL;
        }
        json_put_text(args, "marker", marker);
    }
}

static void append_items(json_t *items, void *all)
{
    json_array_extend(all, items);
}

json_t *cli_list(Cli *cli, const char *path, const json_t *query, const char *key, GError **error)
{
    g_autoptr(json_t) all = json_array();
    return cli_each_page(cli, path, query, key, append_items, all, error) ? g_steal_pointer(&all)
                                                                          : NULL;
}

bool cli_print_json(const Cli *cli, const char *key, json_t *value)
{
    if (!cli->json)
        return false;
    g_autoptr(json_t) document = key ? json_pack("{sO}", key, value) : json_incref(value);
    print_json(document);
    return true;
}

G_GNUC_PRINTF(2, 0) static char *command_line(const Cli *cli, const char *format, va_list arguments)
{
    static const Flag carried[] = {FLAG_HOME, FLAG_ENDPOINT, FLAG_AS_ACCOUNT, FLAG_CALL_IDENTITY};
    GString *line = g_string_new("stackfan ");
    g_string_append_vprintf(line, format, arguments);
    for (size_t i = 0; i < G_N_ELEMENTS(carried); i++) {
        const char *value = arguments_value(cli->arguments, carried[i]);
        g_autofree char *word = value ? shell_word(value) : NULL;
        if (word)
            g_string_append_printf(line, " --%s %s", flag_info(carried[i])->name, word);
    }
    return g_string_free(line, FALSE);
}

char *cli_command_line(const Cli *cli, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = command_line(cli, format, arguments);
    va_end(arguments);
    return line;
}

void cli_print_next(const Cli *cli, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = command_line(cli, format, arguments);
    va_end(arguments);
    print_styled(cli->progress, DIM, "Next: ");
    print(cli->progress, "%s\n", line);
}

bool cli_choose_changes_format(Cli *cli, GError **error)
{
    static const char *const formats[] = {"text", "markdown", NULL};
    const char *format = formats[0];
    if (!arguments_choice(cli->arguments, FLAG_FORMAT, formats, &format, error) ||
        !arguments_exclude(cli->arguments, FLAG_FORMAT, FLAG_JSON, error))
        return false;
    cli->markdown = format == formats[1];
    cli->progress = cli->markdown ? stderr : cli->progress;
    return true;
}
