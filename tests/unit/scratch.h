/* A scratch directory with a home, for the tests that open a home or run jobs in their own process.
   Tests that only drive the program belong in tests/system. Returned text lives until the test
   ends. */
#pragma once

#include "expect.h"
#include "support/files.h"

/* The test's directory, which is also its working directory. The home is "home" in it. */
extern const char *test_dir;

void scratch_set_up(void);
void scratch_tear_down(void);

G_GNUC_PRINTF(1, 2) const char *text_of(const char *format, ...);
void write_file(const char *path, const char *text);
/* "" if it is missing. */
const char *read_file(const char *path);

/* Runs the built program with these words, checks its exit code, and returns its output. */
G_GNUC_PRINTF(2, 3) const char *stackfan(int expected_code, const char *format, ...);

/* Writes org.yaml: the management account "boss", and a1 and a2 in /prod. */
void write_org(void);
/* Writes that organization, and a home for it. `settings` are further lines of config.yaml. */
void make_home(const char *settings);

/* Fails the test only after far longer than any machine needs. */
bool keep_waiting(gint64 *deadline, const char *condition);
#define WAIT_UNTIL(condition)                                                                      \
    for (gint64 deadline = 0; !(condition) && keep_waiting(&deadline, #condition);)                \
    continue
