#include "workers/runner/runner.h"

#include "support/bounds.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/list.h"
#include "support/memory.h"
#include "support/process.h"
#include "workers/runner/capped_log.h"
#include "workers/runner/job_dir.h"
#include "workers/runner/tree_changes.h"
#include "workers/runner/untrusted.h"
#include "workers/sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SHUTDOWN_WAIT_MILLISECONDS = 2000,
    MEASURE_MILLISECONDS = 150
};

typedef struct {
    const json_t *spec;
    pid_t child;
    pid_t program; /* the process to signal: the child, or the program in its sandbox */
    Fd output;
    Fd signals;
    CappedLog log;
    CappedLog report;
    gint64 deadline; /* the end of the timeout, and then of the grace period */
    bool has_printed;
    bool stopped;
    bool timed_out;
    bool outgrown; /* it counts as timed out, but at its limit of memory */
    gint64 next_measurement;
    guint64 peak_bytes;
    bool interrupted; /* the program has had a SIGINT, from the runner or elsewhere */
    gint64 interrupt_after;
    bool reporting; /* "report_argv" has taken the place of "argv" */
    bool exited;
    int status;
} Runner;

static void begin_stop(Runner *runner, bool *reason)
{
    if (runner->stopped || runner->timed_out)
        return;
    *reason = true;
    runner->deadline = deadline_in(json_int(runner->spec, "stop_grace"));
}

/* Returns false when there is nothing to read, for now or for good. */
static bool copy_output(Runner *runner)
{
    char block[KIB(64)];
    ssize_t count = read(runner->output, block, sizeof block);
    if (count == 0)
        fd_close(&runner->output);
    if (count <= 0)
        return false;
    runner->has_printed = true;
    const char *dump = json_text(runner->spec, "dump_notice");
    if (dump && memmem(block, (size_t)count, dump, strlen(dump)))
        runner->log.tail_limit = MAX_LOG_HEAD_BYTES + MAX_STATE_BYTES + MAX_LOG_TAIL_BYTES;
    capped_log_append(runner->reporting ? &runner->report : &runner->log, block, (size_t)count);
    const char *notice = json_text(runner->spec, "interrupt_notice");
    if (!runner->reporting && memmem(block, (size_t)count, notice, strlen(notice))) {
        runner->interrupted = true;
        begin_stop(runner, &runner->stopped);
    }
    return true;
}

static bool is_our_child(pid_t pid)
{
    siginfo_t info;
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void note_exit(Runner *runner, pid_t pid, int status)
{
    if (runner->exited || (pid != runner->child && pid != runner->program))
        return;
    /* A shutdown's SIGTERM ends bubblewrap at once. The runner inherits tofu, and waits for it. */
    if (pid != runner->program && is_our_child(runner->program))
        return;
    runner->exited = true;
    runner->status = pid == runner->program ? status : sandbox_program_status(status);
}

static void read_signal(Runner *runner)
{
    struct signalfd_siginfo info;
    if (read(runner->signals, &info, sizeof info) == sizeof info && info.ssi_signo != SIGCHLD) {
        /* A shutdown signals every process, so tofu may have had its one interrupt already. */
        runner->interrupt_after =
            g_get_monotonic_time() + (gint64)SHUTDOWN_WAIT_MILLISECONDS * 1000;
        begin_stop(runner, &runner->stopped);
    }
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        note_exit(runner, pid, status);
}

static bool owes_interrupt(const Runner *runner)
{
    return (runner->stopped || runner->timed_out) && !runner->interrupted;
}

static void enforce_deadline(Runner *runner)
{
    bool due = g_get_monotonic_time() >= runner->deadline;
    if ((due || runner->reporting) && (runner->stopped || runner->timed_out))
        kill(runner->program, SIGKILL);
    else if (due)
        begin_stop(runner, &runner->timed_out);
    /* Tofu alone gets one SIGINT, once its output shows that it handles signals. A second SIGINT,
       or one sent to its providers too, can lose the state. */
    if (owes_interrupt(runner) && runner->has_printed &&
        g_get_monotonic_time() >= runner->interrupt_after)
        runner->interrupted = kill(runner->program, SIGINT) == 0;
}

static void measure_memory(Runner *runner)
{
    if (g_get_monotonic_time() < runner->next_measurement)
        return;
    guint64 bytes = memory_of_descendants(getpid());
    guint64 limit = MIB(json_int(runner->spec, "memory_limit_mib"));
    runner->next_measurement = g_get_monotonic_time() + (gint64)MEASURE_MILLISECONDS * 1000;
    runner->peak_bytes = MAX(runner->peak_bytes, bytes);
    if (limit == 0 || bytes <= limit || runner->stopped || runner->timed_out)
        return;
    begin_stop(runner, &runner->timed_out);
    runner->outgrown = true;
}

static void supervise(Runner *runner)
{
    while (!runner->exited) {
        measure_memory(runner);
        enforce_deadline(runner);
        struct pollfd watched[] = {{runner->output, POLLIN, 0},
                                   {PROCESS_PASSED_FD, POLLIN, 0},
                                   {runner->signals, POLLIN, 0}};
        gint64 left =
            owes_interrupt(runner) ? 0 : (runner->deadline - g_get_monotonic_time()) / 1000;
        poll(watched, G_N_ELEMENTS(watched), (int)CLAMP(left, 10, MEASURE_MILLISECONDS));
        char request = 0;
        if (watched[0].revents)
            copy_output(runner);
        if (watched[1].revents && read(PROCESS_PASSED_FD, &request, 1) == 1)
            begin_stop(runner, &runner->stopped);
        if (watched[2].revents)
            read_signal(runner);
    }
    process_kill_children();
    while (copy_output(runner))
        continue;
}

static bool become_supervisor(Runner *runner, GError **error)
{
    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    sigaddset(&handled, SIGINT);
    sigaddset(&handled, SIGTERM);
    sigaddset(&handled, SIGHUP);
    sigprocmask(SIG_BLOCK, &handled, NULL);
    runner->signals = signalfd(-1, &handled, SFD_CLOEXEC);
    runner->log.file = open(JOB_OUTPUT_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    return (runner->signals >= 0 && runner->log.file >= 0 &&
            prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 &&
            fcntl(PROCESS_PASSED_FD, F_SETFD, FD_CLOEXEC) == 0) ||
           fail_errno(error, "set up", "the job's runner");
}

/* After a power cut, a job without JOB_STARTED_FILE is run again, so the file is flushed first. */
static bool mark_started(GError **error)
{
    return files_write(".", JOB_STARTED_FILE, "", error) &&
           ((files_sync(".") && files_sync("..")) || fail_errno(error, "write", JOB_STARTED_FILE));
}

static bool spawn(Runner *runner, const Command *command, int output, GError **error)
{
    int ends[2] = {-1, -1};
    if (json_flag(runner->spec, "sandboxed") && pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "run", command->program);
    g_auto(Fd) report = ends[0];
    runner->child = process_spawn(command, output, ends[1], error);
    fd_close(&ends[1]);
    pid_t inside = report >= 0 ? sandbox_read_pid(report) : -1;
    runner->program = inside > 0 ? inside : runner->child;
    return runner->child > 0;
}

static bool start_child(Runner *runner, const char *field, const char *temp, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "create", "a pipe");
    runner->output = ends[0];
    g_auto(Fd) writer = ends[1];
    fcntl(runner->output, F_SETFL, O_NONBLOCK);
    g_autoptr(GPtrArray) argv = json_to_strings(json_field(runner->spec, field));
    g_ptr_array_add(argv, NULL);
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "TMPDIR", temp, TRUE);
    Command command = {argv->pdata[0], (const char *const *)argv->pdata, env,
                       json_text_or(runner->spec, "directory", JOB_WORK_DIR)};
    return spawn(runner, &command, writer, error);
}

static bool turn_to_report(Runner *runner, GError **error)
{
    fd_close(&runner->output);
    runner->report.file = open(JOB_REPORT_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    runner->reporting = true;
    runner->exited = false;
    return runner->report.file >= 0 || fail_errno(error, "write", JOB_REPORT_FILE);
}

static bool run_programs(Runner *runner, const char *temp, GError **error)
{
    if (!become_supervisor(runner, error) || !mark_started(error))
        return false;
    runner->deadline = deadline_in(json_int(runner->spec, "timeout"));
    /* A program that has only just started would pass for a tiny one. */
    runner->next_measurement = g_get_monotonic_time() + (gint64)MEASURE_MILLISECONDS * 1000 / 3;
    if (json_field(runner->spec, "argv")) {
        if (!start_child(runner, "argv", temp, error))
            return false;
        supervise(runner);
    }
    if (!json_field(runner->spec, "report_argv") ||
        runner->status != W_EXITCODE((int)json_int(runner->spec, "report_after"), 0) ||
        runner->stopped || runner->timed_out)
        return true;
    if (!turn_to_report(runner, error) || !start_child(runner, "report_argv", temp, error))
        return false;
    supervise(runner);
    return true;
}

static void write_changes(GBytes *changes, GError **error)
{
    while (!files_write_bytes(JOB_CHANGES_FILE, g_bytes_get_data(changes, NULL),
                              g_bytes_get_size(changes), 0600, NULL))
        if (!job_dir_wait_for_room(errno)) {
            fail_errno(error, "write", JOB_CHANGES_FILE);
            return;
        }
}

static json_t *describe_end(const Runner *runner)
{
    bool signalled = WIFSIGNALED(runner->status);
    return json_pack("{si sb sb sb sb sI sb sI}", signalled ? "signal" : "exit_code",
                     signalled ? WTERMSIG(runner->status) : WEXITSTATUS(runner->status), "stopped",
                     runner->stopped, "timed_out", runner->timed_out, "truncated",
                     runner->log.truncated || runner->report.truncated, "reported",
                     runner->reporting, "end_time", (json_int_t)now_ms(), "outgrown",
                     runner->outgrown, "peak_mib",
                     (json_int_t)((runner->peak_bytes + MIB(1) - 1) / MIB(1)));
}

static bool write_result(const json_t *result, GError **error)
{
    g_autofree char *text = json_encode(result, 0);
    while (!files_write_durably(".", JOB_RESULT_FILE, text, error)) {
        /* GLib has no error code for EDQUOT, so errno is used for that case. */
        if (!job_dir_wait_for_room(
                g_error_matches(*error, G_FILE_ERROR, G_FILE_ERROR_NOSPC) ? ENOSPC : errno))
            return false;
        g_clear_error(error);
    }
    return true;
}

int runner_main(const char *directory)
{
    g_autoptr(json_t) spec = job_dir_read_json(directory, JOB_SPEC_FILE);
    if (!spec || chdir(directory) != 0) {
        g_printerr("%s is not a job directory\n", directory);
        return 1;
    }
    g_autoptr(GString) tail = g_string_new(NULL);
    g_autoptr(GString) report_tail = g_string_new(NULL);
    g_autofree char *temp = job_dir_temp_path(directory);
    Runner runner = {.spec = spec,
                     .output = -1,
                     .log = {-1, MAX_LOG_HEAD_BYTES, MAX_LOG_TAIL_BYTES, .tail = tail},
                     .report = {-1, MAX_SHOWN_PLAN_BYTES, MAX_LOG_TAIL_BYTES, .tail = report_tail}};
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) result = NULL;
    const json_t *except = json_field(spec, "capture_except");
    g_autoptr(GError) uncaptured = NULL;
    g_autoptr(json_t) snapshot = except ? tree_snapshot(JOB_WORK_DIR, &uncaptured) : NULL;
    bool ran = run_programs(&runner, temp, &error);
    g_autoptr(GBytes) changes =
        snapshot && ran && runner.reporting && runner.status == 0
            ? tree_changes_capture(JOB_WORK_DIR, snapshot, except, &uncaptured)
            : NULL;
    /* The job's files go before any write waits for room, since they may have filled the disk. */
    job_dir_remove_work(directory, spec);
    if (changes)
        write_changes(changes, &uncaptured);
    capped_log_finish(&runner.log);
    capped_log_finish(&runner.report);
    if (ran) {
        result = describe_end(&runner);
        json_put_text(result, "capture_error", uncaptured ? uncaptured->message : NULL);
    } else {
        result = json_object();
        json_put_text(result, "error", error->message);
        g_clear_error(&error);
    }
    JSON_EACH (path, json_field(spec, "keep"))
        untrusted_sync(json_string_value(path));
    if (write_result(result, &error))
        return 0;
    g_printerr("%s\n", error->message);
    return 1;
}
