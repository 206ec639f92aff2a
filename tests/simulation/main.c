/* simulate FIRST_SEED COUNT [PROMISE]

   Runs the histories, and stops at the first that breaks a promise. With PROMISE, it ignores
   histories that break another promise. If COUNT is 1, it prints the history even if it passes. */
#include "history.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char last_words[64];

static void name_the_seed(int number)
{
    if (write(STDERR_FILENO, last_words, strlen(last_words)) < 0)
        _exit(1);
    _exit(128 + number);
}

int main(int argc, char **argv)
{
    guint64 numbers[3] = {0, 0, 0};
    bool is_valid = argc == 3 || argc == 4;
    for (int i = 1; is_valid && i < argc; i++)
        is_valid = g_ascii_string_to_unsigned(argv[i], 10, 0, G_MAXUINT32, &numbers[i - 1], NULL);
    if (!is_valid) {
        g_printerr("usage: simulate FIRST_SEED COUNT [PROMISE]\n");
        return 2;
    }
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = name_the_seed}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = name_the_seed}, NULL);
    for (guint64 seed = numbers[0]; seed < numbers[0] + numbers[1]; seed++) {
        g_snprintf(last_words, sizeof last_words, "Seed %" G_GUINT64_FORMAT " crashes.\n", seed);
        guint64 broken = (guint64)history_run(seed);
        bool is_wanted = broken && (!numbers[2] || broken == numbers[2]);
        g_autofree char *story = is_wanted || numbers[1] == 1 ? history_explain(seed) : NULL;
        if (story)
            g_print("%s", story);
        if (is_wanted)
            return 1;
    }
    g_print("%" G_GUINT64_FORMAT " histories from seed %" G_GUINT64_FORMAT " pass.\n", numbers[1],
            numbers[0]);
    return 0;
}
