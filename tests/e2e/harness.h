/* Runs the built program, on real tofu, in a directory of the test's own. Whatever these
   functions return lives until the test ends. */
#pragma once

#include "expect.h"
#include "support/files.h"

#include <signal.h>

#define PROBE SOURCE_DIR "/tests/templates/probe"
#define BASELINE SOURCE_DIR "/tests/bench/baseline"

void harness_set_up(void);
void harness_tear_down(void);
#define E2E_SUITE(name) TestSuite(name, .init = harness_set_up, .fini = harness_tear_down)

/* The test's directory, which is also its working directory. The home is "home" in it. */
extern const char *test_dir;

typedef struct {
    pid_t pid;
    const char *command;
    int code; /* 128 + the signal, if one ended it */
    const char *out;
    const char *err;
    json_t *json; /* stdout, if it is one JSON document */
    int number;
} Run;

/* Each takes a shell command line, less the leading "stackfan". */
G_GNUC_PRINTF(1, 2) Run *start(const char *format, ...);
Run *finish(Run *run, int expected_code);
G_GNUC_PRINTF(2, 3) Run *exits(int expected_code, const char *format, ...);
#define ok(...) exits(0, __VA_ARGS__)
/* Expects exit 2, `message` on stderr, and no change to the database. */
G_GNUC_PRINTF(2, 3) Run *refused(const char *message, const char *format, ...);
/* Any shell command. It must succeed. */
G_GNUC_PRINTF(1, 2) Run *shell(const char *format, ...);
/* Runs statements on the home's database, and returns their rows as text. */
const char *run_sql(const char *sql);
/* What a started command has printed so far, on both streams. */
const char *printed(const Run *run);

/* Fails the test only after far longer than any machine needs. */
bool keep_waiting(gint64 *deadline, const char *condition);
#define WAIT_UNTIL(condition)                                                                      \
    for (gint64 deadline = 0; !(condition) && keep_waiting(&deadline, #condition);)                \
    continue

G_GNUC_PRINTF(1, 2) const char *text_of(const char *format, ...);
void write_file(const char *path, const char *text);
/* "" if it is missing. */
const char *read_file(const char *path);
void touch(const char *path);
void remove_file(const char *path);
int count_in(const char *text, const char *part);
int count_files(const char *directory);
/* Lines of the probe's ledger that start with `prefix`. */
int ledger(const char *prefix);

/* Follows a path such as "regions.0.counts". */
json_t *at(const json_t *value, const char *path);
const char *text_at(const json_t *value, const char *path);
/* Compares with the counts that are not 0, as in "complete=3 failed=1". */
void expect_counts(const json_t *operation, const char *wanted);

/* An organization of a1..aN in /prod, the management account "boss", the delegated administrator
   "admin" in /security, and an empty OU. `suspended` lists ids between spaces, or is "". */
void write_org(int accounts, const char *suspended);
/* Writes that organization, and a home for it. */
void make_home(int accounts);
/* A home for an org.yaml that is already there. `settings` go under "tofu:". */
void init_home(const char *settings);
/* Creates the set "s" from the probe template. */
void make_probe_set(const char *options);
/* Creates the set "s" from one main.tf. */
void make_set_from(const char *source, const char *options);

json_t *instance(const char *account, const char *region);
/* "a1/r1=STATUS a2/r1=STATUS ...", or without the statuses. */
const char *statuses(void);
const char *places(void);
json_t *latest_operation(void);
json_t *pull_state(const char *account);
/* The process whose command name is `name`, among those of the test's jobs; or 0. */
pid_t job_process(const char *name);
