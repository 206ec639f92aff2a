#include "harness.h"

#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 180,
    POLL_MICROSECONDS = 5000
};

const char *test_dir;
static GPtrArray *texts;
static GPtrArray *runs;

static const char *keep(char *text)
{
    g_ptr_array_add(texts, text);
    return text;
}

static void run_free(Run *run)
{
    if (run->pid > 0 && kill(run->pid, SIGKILL) == 0)
        waitpid(run->pid, NULL, 0);
    json_decref(run->json);
    g_free(run);
}

void harness_set_up(void)
{
    texts = strings_new();
    runs = list_new(run_free);
    cr_assert(g_getenv("STACKFAN_TOFU") && g_getenv("STACKFAN_PROVIDER_MIRROR"),
              "these tests need tofu and a provider mirror; run them with ./dev test");
    test_dir = keep(temp_dir_new("/tmp", "stackfan-test", NULL));
    cr_assert(test_dir && chdir(test_dir) == 0);
    g_setenv("STACKFAN_HOME", text_of("%s/home", test_dir), TRUE);
    g_unsetenv("STACKFAN_WORKERS");
}

void harness_tear_down(void)
{
    g_ptr_array_unref(runs);
    if (test_dir)
        files_remove_tree(test_dir);
    g_ptr_array_unref(texts);
}

#define FORMAT(text, format)                                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    (text) = keep(g_strdup_vprintf(format, arguments));                                            \
    va_end(arguments)

const char *text_of(const char *format, ...)
{
    const char *text = NULL;
    FORMAT(text, format);
    return text;
}

bool keep_waiting(gint64 *deadline, const char *condition)
{
    if (*deadline == 0)
        *deadline = g_get_monotonic_time() + (gint64)PATIENCE_SECONDS * G_USEC_PER_SEC;
    if (g_get_monotonic_time() > *deadline)
        cr_assert_fail("gave up waiting until %s", condition);
    g_usleep(POLL_MICROSECONDS);
    return true;
}

static Run *spawn(const char *command)
{
    Run *run = g_new(Run, 1);
    *run = (Run){.command = command, .number = (int)runs->len};
    g_ptr_array_add(runs, run);
    const char *script =
        text_of("exec >run%d.out 2>run%d.err; %s", run->number, run->number, command);
    const char *argv[] = {"/bin/sh", "-c", script, NULL};
    g_autoptr(GError) error = NULL;
    g_spawn_async(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &run->pid,
                  &error);
    assert_no_error(error);
    return run;
}

Run *start(const char *format, ...)
{
    const char *command = NULL;
    FORMAT(command, format);
    return spawn(text_of("exec '" STACKFAN_PROGRAM "' %s", command));
}

Run *finish(Run *run, int expected_code)
{
    int status = 0;
    for (gint64 deadline = 0; waitpid(run->pid, &status, WNOHANG) == 0;)
        keep_waiting(&deadline, run->command);
    run->pid = 0;
    run->code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    run->out = read_file(text_of("run%d.out", run->number));
    run->err = read_file(text_of("run%d.err", run->number));
    run->json = json_loads(run->out, 0, NULL);
    cr_assert(run->code == expected_code, "%s\nexited with %d, not %d:\n%.4000s%.4000s",
              run->command, run->code, expected_code, run->out, run->err);
    return run;
}

Run *exits(int expected_code, const char *format, ...)
{
    const char *command = NULL;
    FORMAT(command, format);
    return finish(start("%s", command), expected_code);
}

Run *shell(const char *format, ...)
{
    const char *command = NULL;
    FORMAT(command, format);
    return finish(spawn(command), 0);
}

const char *printed(const Run *run)
{
    return text_of("%s%s", read_file(text_of("run%d.out", run->number)),
                   read_file(text_of("run%d.err", run->number)));
}

static int append_row(void *dump, int count, char **values, char **names G_GNUC_UNUSED)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(dump, "%s|", values[i] ? values[i] : "");
    return 0;
}

const char *run_sql(const char *sql)
{
    GString *rows = g_string_new(NULL);
    sqlite3 *db = NULL;
    if (sqlite3_open_v2("home/stackfan.db", &db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK) {
        sqlite3_busy_timeout(db, PATIENCE_SECONDS * 1000);
        cr_expect(sqlite3_exec(db, sql, append_row, rows, NULL) == SQLITE_OK, "%s",
                  sqlite3_errmsg(db));
    }
    sqlite3_close(db);
    return keep(g_string_free(rows, FALSE));
}

static const char *dump_database(void)
{
    return run_sql(
        "SELECT * FROM stack_sets; SELECT * FROM revisions; SELECT * FROM inputs;"
        "SELECT id FROM operations; SELECT id, overrides FROM instances; SELECT * FROM states");
}

Run *refused(const char *message, const char *format, ...)
{
    const char *command = NULL;
    FORMAT(command, format);
    const char *before = dump_database();
    Run *run = exits(2, "%s", command);
    expect_has(run->err, message);
    cr_expect(g_str_equal(before, dump_database()), "'%s' changed the database", command);
    return run;
}

void write_file(const char *path, const char *text)
{
    g_autofree char *directory = g_path_get_dirname(path);
    cr_assert(files_make_dir(directory, NULL) && g_file_set_contents(path, text, -1, NULL));
}

const char *read_file(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? keep(text) : "";
}

void touch(const char *path)
{
    write_file(path, "");
}

void remove_file(const char *path)
{
    cr_assert(unlink(path) == 0, "cannot remove %s", path);
}

int count_in(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

int count_files(const char *directory)
{
    g_autoptr(GPtrArray) names = files_list(directory, NULL);
    return names ? (int)names->len : 0;
}

int ledger(const char *prefix)
{
    return count_in(text_of("\n%s", read_file("ledger")), text_of("\n%s", prefix));
}

json_t *at(const json_t *value, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (char **key = keys; *key; key++)
        value = json_is_array(value) ? json_array_get(value, g_ascii_strtoull(*key, NULL, 10))
                                     : json_object_get(value, *key);
    return (json_t *)value;
}

const char *text_at(const json_t *value, const char *path)
{
    return json_string_value(at(value, path));
}

void expect_counts(const json_t *operation, const char *wanted)
{
    g_autoptr(GPtrArray) parts = strings_new();
    gint64 sum = 0;
    JSON_EACH_FIELD (name, count, at(operation, "counts")) {
        if (g_str_equal(name, "total") || json_integer_value(count) == 0)
            continue;
        strings_add(parts, text_of("%s=%d", name, (int)json_integer_value(count)));
        sum += json_integer_value(count);
    }
    expect_text(keep(strings_join(parts, " ")), wanted);
    cr_expect(at(operation, "counts.total") &&
              json_integer_value(at(operation, "counts.total")) == sum);
}

void write_org(int accounts, const char *suspended)
{
    g_autoptr(GString) text =
        g_string_new("management_account: boss\ndelegated_admins: [admin]\nroot: r-1\nunits:\n"
                     "  - {id: ou-prod, name: prod, parent: r-1}\n"
                     "  - {id: ou-security, name: security, parent: r-1}\n"
                     "  - {id: ou-empty, name: empty, parent: r-1}\n"
                     "accounts:\n  - {id: boss, parent: r-1}\n"
                     "  - {id: admin, parent: ou-security}\n");
    for (int i = 1; i <= accounts; i++)
        g_string_append_printf(text, "  - {id: a%d, parent: ou-prod, status: %s}\n", i,
                               strstr(suspended, text_of(" a%d ", i)) ? "suspended" : "active");
    write_file("org.yaml", text->str);
}

void init_home(const char *settings)
{
    /* The runners are this same program, and need the sanitizers' settings too. */
    write_file(
        "home/config.yaml",
        text_of("directory: {file: ../org.yaml}\ntofu:\n"
                "  pass_env: [ASAN_OPTIONS, UBSAN_OPTIONS, G_SLICE, G_DEBUG, PASSED]\n  %s\n",
                settings));
}

void make_home(int accounts)
{
    write_org(accounts, "");
    init_home("");
}

void make_probe_set(const char *options)
{
    ok("set create s --template '" PROBE "' --var dir=%s %s", test_dir, options);
}

void make_set_from(const char *source, const char *options)
{
    write_file("main.tf", source);
    ok("set create s --template main.tf %s", options);
}

json_t *instance(const char *account, const char *region)
{
    return ok("instances show s --account %s --region %s --json", account, region)->json;
}

static const char *list_instances(bool with_status)
{
    g_autoptr(GPtrArray) parts = strings_new();
    JSON_EACH (item, at(ok("instances list s --json")->json, "stack_instances"))
        strings_add(parts, text_of("%s/%s%s%s", json_text(item, "stack_domain_id"),
                                   json_text(item, "region"), with_status ? "=" : "",
                                   with_status ? json_text(item, "status") : ""));
    return keep(strings_join(parts, " "));
}

const char *statuses(void)
{
    return list_instances(true);
}

const char *places(void)
{
    return list_instances(false);
}

json_t *latest_operation(void)
{
    return ok("op show s --json")->json;
}

json_t *pull_state(const char *account)
{
    return ok("state pull s --account %s --region r1", account)->json;
}

pid_t job_process(const char *name)
{
    g_autoptr(GPtrArray) pids = files_list("/proc", NULL);
    g_autofree char *jobs = path_join(test_dir, "home", "jobs");
    FOR_EACH (const char, pid, pids) {
        g_autofree char *link = path_join("/proc", pid, "cwd");
        g_autofree char *directory = g_file_read_link(link, NULL);
        if (directory && g_str_has_prefix(directory, jobs) &&
            g_str_equal(read_file(text_of("/proc/%s/comm", pid)), text_of("%s\n", name)))
            return (pid_t)g_ascii_strtoll(pid, NULL, 10);
    }
    return 0;
}
