#include "cli/stack_follow.h"

#include "cli/project.h"
#include "model/status.h"

enum {
    PAUSE_MICROSECONDS = 100000
};

json_t *stack_follow_send(Cli *cli, const char *method, const char *path, const json_t *body,
                          GError **error)
{
    json_t *answer = cli_send(cli, (ClientRequest){method, path, body, .starts_jobs = true}, error);
    cli->changed |= answer != NULL;
    return answer;
}

G_GNUC_PRINTF(2, 3) static void print_hint(const Cli *cli, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cli_print_next(cli, "stack %s --region %s", words,
                   arguments_value(cli->arguments, FLAG_REGION));
}

bool stack_follow_leaves(Cli *cli, json_t *answer)
{
    if (!cli_has(cli, FLAG_NO_WAIT))
        return false;
    if (!client_has_server(cli->client)) {
        print(stderr, "No server is running to carry the work on, so --no-wait is ignored.\n");
        return false;
    }
    print_hint(cli, "wait %s", cli->set_name);
    cli_print_json(cli, NULL, answer);
    return true;
}

json_t *stack_follow_wait(Cli *cli, const char *path, GError **error)
{
    g_autofree char *own = stackfan_path_for(path);
    g_autofree char *progress_path = path_below(own, NULL, "/progress");
    g_autofree char *resumption_path = path_below(own, NULL, "/resumption");
    for (bool seen = cli->changed;; seen = true) {
        g_autoptr(GError) problem = NULL;
        g_autoptr(json_t) progress = cli_call(cli, "GET", progress_path, NULL, &problem);
        if (json_flag(progress, "interrupted"))
            json_decref(stack_follow_send(cli, "POST", resumption_path, NULL, &problem));
        if (problem && seen && error_kind(problem) == ERR_NOT_FOUND)
            return json_object();
        if (problem) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return NULL;
        }
        if (!json_flag(progress, "working"))
            return g_steal_pointer(&progress);
        g_usleep(PAUSE_MICROSECONDS);
    }
}

void stack_print_events(FILE *stream, const json_t *events)
{
    for (size_t i = json_array_size(events); i-- > 0;) {
        const json_t *event = json_array_get(events, i);
        const char *type = json_text(event, "event_type");
        g_autofree char *time = time_text(json_text(event, "time"));
        print_styled(stream, DIM, "%s  ", time ? time : "");
        print_styled(stream,
                     g_str_equal(type, "ERROR") || g_str_has_suffix(type, "FAILED") ? RED : PLAIN,
                     "%s\n", json_text_or(event, "event_message", type));
    }
}

static void print_outcome(Cli *cli, const json_t *progress, StackStatus status)
{
    const char *name = cli->set_name;
    print_styled(cli->progress, status <= STACK_DEPLOYED ? GREEN : RED, "%s: %s", name,
                 STACK_STATUS_NAMES[status]);
    print(cli->progress, "%s%s\n", json_text(progress, "summary") ? ". " : "",
          json_text_or(progress, "summary", ""));
    if (json_text(progress, "status_message"))
        print_indented(cli->progress, 2, json_text(progress, "status_message"));
    if (status == STACK_DEPLOYMENT_FAILED || status == STACK_ROLLBACK_FAILED)
        print_hint(cli, "continue %s", name);
}

bool stack_follow_to_end(Cli *cli, const char *path, GError **error)
{
    g_autoptr(json_t) progress = stack_follow_wait(cli, path, error);
    if (!progress)
        return false;
    if (json_object_size(progress) == 0) {
        if (!cli_print_json(cli, NULL, progress))
            print(stdout, "Deleted the stack %s.\n", cli->set_name);
        return true;
    }
    g_autofree char *events_path = path_below(path, NULL, "/events");
    g_autoptr(json_t) query =
        json_pack("{ss* ss}", "deployment_id", json_text(progress, "deployment_id"), "filter",
                  "event_type==CREATION_COMPLETE|event_type==UPDATE_COMPLETE|event_type==DELETION_"
                  "COMPLETE|event_type==DRIFT");
    /* A key may be allowed to deploy and not to read events. */
    g_autoptr(json_t) events = cli_list(cli, events_path, query, "stack_events", NULL);
    stack_print_events(cli->progress, events);
    StackStatus status =
        enum_from_name(STACK_STATUS_NAMES, json_text(progress, "status"), STACK_DEPLOYMENT_FAILED);
    print_outcome(cli, progress, status);
    cli->exit_code = status <= STACK_DEPLOYED ? EXIT_DONE : EXIT_FAILED;
    cli_print_json(cli, NULL, progress);
    return true;
}
