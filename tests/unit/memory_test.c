#include "expect.h"
#include "support/bounds.h"
#include "support/memory.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define HELD_BYTES MIB(200)

/* Holds memory, forks, and then both processes wait for `channel`'s other end to close. */
static void hold_and_fork(int ready, int channel)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    char byte = 0;
    bool holds = mmap(NULL, HELD_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED;
    bool is_child = fork() == 0;
    bool waited = holds && (!is_child || write(ready, "!", 1) == 1) && read(channel, &byte, 1) == 0;
    wait(NULL);
    _exit(!waited);
}

Test(memory, a_child_that_has_yet_to_run_its_program_does_not_count_its_parent_again)
{
    int ready[2];
    int channel[2];
    cr_assert(pipe(ready) == 0 && pipe(channel) == 0);
    pid_t child = fork();
    if (child == 0) {
        close(channel[1]);
        hold_and_fork(ready[1], channel[0]);
    }
    close(ready[1]);
    char byte = 0;
    cr_assert_eq(read(ready[0], &byte, 1), 1);
    guint64 one = memory_of_descendants(getpid());
    guint64 copy = memory_of_descendants(child);
    close(channel[1]);
    waitpid(child, NULL, 0);
    cr_assert_geq(one, HELD_BYTES);
    cr_assert_eq(copy, 0);
}
