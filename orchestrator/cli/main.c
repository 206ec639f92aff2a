#include "cli/import/terragrunt/stand_in.h"
#include "cli/options/completion.h"
#include "cli/options/manual.h"
#include "cli/run.h"
#include "support/heap.h"
#include "workers/runner/launcher.h"
#include "workers/runner/runner.h"
#include "workers/sandbox/isolation.h"

#include <locale.h>
#include <signal.h>
#include <sys/resource.h>

/* Each running job holds a descriptor, and the usual soft limit is 1024. */
static void raise_descriptor_limit(void)
{
    enum {
        WANTED = 8192
    };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < WANTED) {
        limit.rlim_cur = MIN(limit.rlim_max, WANTED);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int main(int argc, const char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], LAUNCHER_COMMAND))
        return launcher_main(runner_main);
    if (argc > 1 && g_str_equal(argv[1], ISOLATION_COMMAND))
        return isolation_main(argv + 2);
    /* A closed pipe, as after `| head`, must not end a rollout. */
    (void)signal(SIGPIPE, SIG_IGN);
    /* libarchive converts the names in a zip to this locale's encoding. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    /* GLib's first parse of a number takes a lock. If another thread holds that, errno is left set,
       and g_ascii_string_to_signed refuses a good number. */
    (void)g_ascii_strtoll("0", NULL, 10);
    raise_descriptor_limit();
    heap_configure();
    if (argc > 1 && g_str_has_suffix(argv[0], "/" STAND_IN_NAME))
        return stand_in_main(argv + 1);
    if (argc == 3 && g_str_equal(argv[1], COMPLETION_COMMAND))
        return completion_main(argv[2]);
    if (argc == 2 && g_str_equal(argv[1], MANUAL_COMMAND))
        return manual_main();
    return commands_run(argv);
}
