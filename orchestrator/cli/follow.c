#include "cli/follow.h"

#include "cli/options/specs.h"
#include "cli/output/next_steps.h"
#include "cli/output/outcome.h"
#include "cli/output/progress.h"
#include "cli/output/summary.h"
#include "cli/output/waits.h"
#include "model/operation_result.h"
#include "model/status.h"
#include "support/list.h"
#include "support/lock.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    WAIT_MILLISECONDS = 250,
    /* Each poll takes CPU time from the engine, so quick changes are shown in batches. */
    PAUSE_MICROSECONDS = 40000,
    /* A watcher allows this long for the operation's own command to take over from a holder. */
    TAKEOVER_MICROSECONDS = 3000000,
};

/* A descriptor that counts Ctrl-C and SIGTERM while our own operation runs, and is otherwise -1. */
static int interrupts = -1;
static atomic_int ever_interrupted;

static void on_interrupt(int number G_GNUC_UNUSED)
{
    int saved = errno;
    const guint64 one = 1;
    ever_interrupted = 1;
    G_GNUC_UNUSED ssize_t written = write(interrupts, &one, sizeof one);
    errno = saved;
}

bool follow_was_interrupted(void)
{
    return ever_interrupted;
}

int follow_interrupt_fd(void)
{
    if (interrupts < 0)
        interrupts = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
    return interrupts;
}

void follow_catch_interrupts(bool on)
{
    if (on)
        follow_interrupt_fd();
    struct sigaction action = {.sa_handler = on ? on_interrupt : SIG_DFL, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

typedef struct {
    Cli *cli;
    FollowMode mode;
    char *id;
    Progress progress;
    json_t *operation; /* as last seen */
    gint64 marker;
    int interrupt_count;
    gint64 last_driven; /* when the operation last had an engine, or else when we began */
    char *note;         /* the last note printed */
} Follower;

static void follower_clear(Follower *follower)
{
    progress_erase(&follower->progress);
    g_free(follower->id);
    g_free(follower->note);
    json_decref(follower->operation);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Follower, follower_clear)

static void say(Follower *follower, const char *message)
{
    progress_erase(&follower->progress);
    print_styled(follower->progress.stream, YELLOW, "%s\n", message);
}

static bool steer(const Follower *follower, const char *verb, const json_t *body, GError **error)
{
    g_autofree char *path = cli_operation_path(follower->cli, follower->id, verb);
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) answer = cli_call(follower->cli, "POST", path, body, &problem);
    /* A conflict means that the operation has ended meanwhile, which the next poll shows. */
    if (answer || error_kind(problem) == ERR_CONFLICT)
        return true;
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
}

static bool answer_interrupts(Follower *follower, GError **error)
{
    eventfd_t count = 0;
    while (follower->mode != FOLLOW_WATCHING && eventfd_read(interrupts, &count) == 0) {
        bool now = ++follower->interrupt_count > 1;
        if (follower->interrupt_count > 2)
            return fail(error, ERR_INTERNAL,
                        "left while jobs were still saving their state; 'stackfan op resume %s' "
                        "collects it",
                        follower->cli->set_name);
        g_autoptr(json_t) body = json_pack("{sb}", "now", now);
        if (!steer(follower, "stop", body, error))
            return false;
        say(follower, now ? "Interrupting the running jobs; each saves its state first."
                          : "Stopping: no more jobs start, and those running will finish. Ctrl-C "
                            "again interrupts them.");
    }
    return true;
}

static char *queue_note(const Cli *cli, const json_t *blocker)
{
    const char *id = json_text(blocker, "stack_set_operation_id");
    const char *set = json_text_or(blocker, "stack_set_name", cli->set_name);
    g_autofree char *command = waits_go_on_command(cli, blocker);
    if (json_flag(blocker, "interrupted"))
        return g_strdup_printf(
            "Queued behind operation %.8s, which was interrupted. In another terminal: %s", id,
            command);
    return g_str_equal(set, cli->set_name)
               ? g_strdup_printf(
                     "Queued behind operation %.8s, which shares an instance with this one.", id)
               : g_strdup_printf("Queued behind operation %.8s of %s, which this set depends on.",
                                 id, set);
}

static char *progress_note(const json_t *operation)
{
    Hold hold = enum_from_name(HOLD_NAMES, json_text(operation, "hold"), HOLD_NONE);
    int number = (int)json_int(operation, "wave");
    const json_t *wave = json_array_get(json_field(operation, "waves"), (size_t)number - 1);
    g_autofree char *until = time_text(json_text(operation, "hold_until"));
    g_autofree char *spec = spec_wave_text(wave);
    if (json_flag(operation, "waiting_for_disk"))
        return g_strdup("The home's disk is below min_free_disk_mib, so no job starts. It goes on "
                        "once there is room.");
    if (json_flag(operation, "waiting_for_memory"))
        return g_strdup(
            "More jobs at once would not fit in memory_mib, so the next waits for one to end.");
    if (json_text(operation, "waiting_for_executor"))
        return g_strconcat("Waiting. ", json_text(operation, "waiting_for_executor"), NULL);
    if (hold == HOLD_PLANS)
        return g_strdup(json_text(operation, "review_id")
                            ? "Checking that the review's plans still hold."
                            : "The set needs approval, so every instance is planned first.");
    if (hold == HOLD_BAKE)
        return g_strdup_printf("Wave %d bakes until %s.", number, until);
    if (hold == HOLD_HEALTH)
        return g_strdup_printf("Running the health check '%s'.", json_text(wave, "health"));
    return number && !hold && !summary_is_finished(operation)
               ? g_strdup_printf("Wave %d: %s", number, spec)
               : NULL;
}

static void note_wait(Follower *follower)
{
    const json_t *blocker = json_field(follower->operation, "waiting_for");
    /* The summary, which comes next, says what a person must do. */
    if (waits_on(follower->operation))
        return;
    g_autofree char *note =
        blocker ? queue_note(follower->cli, blocker) : progress_note(follower->operation);
    if (note && g_strcmp0(note, follower->note) != 0)
        say(follower, note);
    string_replace(&follower->note, note);
}

/* Returns false on failure. *more says that finished tasks are still unread. */
static bool poll_progress(Follower *follower, bool *more, GError **error)
{
    bool first = !follower->operation;
    g_autofree char *path = cli_operation_path(follower->cli, follower->id, "progress");
    g_autoptr(json_t) query = json_pack("{sI si}", "marker", (json_int_t)follower->marker,
                                        "wait_milliseconds", first ? 0 : WAIT_MILLISECONDS);
    g_autoptr(json_t) answer = cli_call(follower->cli, "GET", path, query, error);
    if (!answer)
        return false;
    json_decref(follower->operation);
    follower->operation = json_incref(json_field(answer, "operation"));
    follower->marker = json_int(answer, "marker");
    *more = json_flag(answer, "more");
    /* Keep the real id, so that "latest" cannot come to mean another operation. */
    string_replace(&follower->id, json_text(follower->operation, "stack_set_operation_id"));
    if (first)
        summary_print_heading(follower->progress.stream, follower->operation);
    if (first)
        note_wait(follower);
    /* A preview's instances are shown in their groups, at its end. */
    progress_update(&follower->progress, follower->operation,
                    summary_only_reads(follower->operation) ? NULL
                                                            : json_field(answer, "finished_tasks"));
    note_wait(follower);
    return true;
}

static bool follow_to_end(Follower *follower, GError **error)
{
    for (;;) {
        bool more = false;
        if (!poll_progress(follower, &more, error))
            return false;
        /* Handle Ctrl-C before any return, or a waiting operation would still run later. */
        int heard = follower->interrupt_count;
        if (!summary_is_finished(follower->operation) && !answer_interrupts(follower, error))
            return false;
        if (follower->interrupt_count > heard)
            continue;
        if (!more && (summary_is_finished(follower->operation) || waits_on(follower->operation)))
            return true;
        gint64 now = g_get_monotonic_time();
        if (!json_flag(follower->operation, "interrupted"))
            follower->last_driven = now;
        else if (follower->mode != FOLLOW_WATCHING && !steer(follower, "resume", NULL, error))
            return false;
        else if (follower->mode == FOLLOW_WATCHING && !more &&
                 now - follower->last_driven > TAKEOVER_MICROSECONDS)
            return true;
        if (!more)
            g_usleep(PAUSE_MICROSECONDS);
    }
}

/* The check was read before its repair had ended, so its result is brought up to date. */
static void take_repair(json_t *check, const json_t *repair)
{
    OperationResult result = operation_result_with_repair(operation_result_shown(check), repair);
    json_put_text(check, "result", OPERATION_RESULT_NAMES[result]);
    json_object_set(check, "repair_result", json_field(repair, "result"));
}

json_t *follow_operation(Cli *cli, const char *operation_id, FollowMode mode, GError **error)
{
    g_auto(Follower) follower = {cli, mode, g_strdup(operation_id), progress_new(cli->progress),
                                 .last_driven = g_get_monotonic_time()};
    if (mode != FOLLOW_WATCHING)
        follow_catch_interrupts(true);
    bool followed = follow_to_end(&follower, error);
    if (mode != FOLLOW_WATCHING)
        follow_catch_interrupts(false);
    progress_erase(&follower.progress);
    if (!followed || !summary_load(cli, follower.operation, error))
        return NULL;
    outcome_print(cli, follower.operation);
    if (mode != FOLLOW_STEP)
        next_steps_print(cli, follower.operation);
    const char *next_id = json_text(follower.operation, "follow_up_operation_id");
    /* A preview's follow-up is started by someone else, so this command does not follow it. */
    if (next_id && g_strcmp0(json_text(follower.operation, "kind"), "preview") != 0) {
        print(cli->progress, "\n");
        json_t *next = follow_operation(cli, next_id, mode, error);
        if (json_object_set_new(follower.operation, "follow_up", next) != 0)
            return NULL;
        if (summary_has_kind(follower.operation, "drift"))
            take_repair(follower.operation, next);
    }
    cli->exit_code = exit_code_worse(cli->exit_code, summary_exit_code(follower.operation));
    return g_steal_pointer(&follower.operation);
}

static void report_started(Cli *cli, json_t *answer)
{
    const char *id = json_text(answer, "stack_set_operation_id");
    g_autofree char *path = cli_operation_path(cli, id, "metadata");
    /* A key may be allowed to start an operation and not to read it. */
    g_autoptr(json_t) operation = cli_call(cli, "GET", path, NULL, NULL);
    if (operation)
        summary_print_heading(cli->progress, operation);
    cli_print_next(cli, "op watch %s %.8s", cli->set_name, id);
    cli_print_json(cli, NULL, operation ? operation : answer);
}

json_t *follow_send(Cli *cli, const char *method, const char *path, const json_t *body,
                    GError **error)
{
    /* Catch Ctrl-C before sending, so that it can never orphan the new operation. */
    follow_catch_interrupts(true);
    json_t *answer = cli_send(
        cli, (ClientRequest){method, path, body, .starts_jobs = true, .interrupt_fd = &interrupts},
        error);
    if (!json_text(answer, "stack_set_operation_id"))
        follow_catch_interrupts(false);
    return answer;
}

bool follow_request(Cli *cli, const char *method, const char *path, const json_t *body,
                    GError **error)
{
    g_autoptr(json_t) answer = follow_send(cli, method, path, body, error);
    if (!answer)
        return false;
    cli->changed = true;
    if (cli_has(cli, FLAG_NO_WAIT) && client_has_server(cli->client)) {
        report_started(cli, answer);
        return true;
    }
    if (cli_has(cli, FLAG_NO_WAIT))
        print(stderr, "No server is running to carry the operation on, so --no-wait is ignored.\n");
    g_autoptr(json_t) operation =
        follow_operation(cli, json_text(answer, "stack_set_operation_id"), FOLLOW_DRIVING, error);
    if (operation)
        cli_print_json(cli, NULL, operation);
    return operation != NULL;
}
