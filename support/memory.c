#include "support/memory.h"

#include "support/files.h"
#include "support/list.h"

#include <string.h>
#include <unistd.h>

/* Returns the words of a file of the kernel's, or none if it is missing. */
static char **read_words(const char *path, const char *separators)
{
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return g_strsplit_set(text ? g_strstrip(text) : "", separators, -1);
}

static guint64 lowest_limit(const char *mount, const char *group, const char *name)
{
    g_autofree char *path = path_join(mount, group, name);
    g_auto(GStrv) words = read_words(path, " ");
    guint64 limit = G_MAXUINT64;
    /* The word "max" leaves it unchanged. */
    if (words[0])
        g_ascii_string_to_unsigned(words[0], 10, 1, G_MAXUINT64, &limit, NULL);
    g_autofree char *parent = g_path_get_dirname(group);
    guint64 above = g_str_equal(parent, group) ? G_MAXUINT64 : lowest_limit(mount, parent, name);
    return MIN(limit, above);
}

guint64 memory_allowed_bytes(void)
{
    guint64 allowed = (guint64)sysconf(_SC_PHYS_PAGES) * (guint64)sysconf(_SC_PAGESIZE);
    g_auto(GStrv) lines = read_words("/proc/self/cgroup", "\n");
    for (char **line = lines; *line; line++) {
        const char *first = strstr(*line, ":memory:");
        guint64 limit = g_str_has_prefix(*line, "0::")
                            ? lowest_limit("/sys/fs/cgroup", *line + strlen("0::"), "memory.max")
                        : first ? lowest_limit("/sys/fs/cgroup/memory", first + strlen(":memory:"),
                                               "memory.limit_in_bytes")
                                : G_MAXUINT64;
        allowed = MIN(allowed, limit);
    }
    return allowed;
}

static guint64 own_bytes(const char *pid)
{
    g_autofree char *path = path_join("/proc", pid, "statm");
    g_auto(GStrv) pages = read_words(path, " ");
    if (g_strv_length(pages) < 3)
        return 0;
    guint64 resident = g_ascii_strtoull(pages[1], NULL, 10);
    guint64 shared = g_ascii_strtoull(pages[2], NULL, 10);
    return (resident - MIN(shared, resident)) * (guint64)sysconf(_SC_PAGESIZE);
}

/* The kernel lists a child under the thread that started it. */
static void add_children(const char *pid, GPtrArray *pids)
{
    g_autofree char *directory = path_join("/proc", pid, "task");
    g_autoptr(GPtrArray) threads = files_list(directory, NULL);
    for (guint i = 0; threads && i < threads->len; i++) {
        g_autofree char *path = path_join(directory, threads->pdata[i], "children");
        g_auto(GStrv) children = read_words(path, " ");
        for (char **child = children; *child; child++)
            strings_add(pids, *child);
    }
}

guint64 memory_of_descendants(pid_t pid)
{
    enum {
        MOST_PROCESSES = 10000 /* A job that forks without end must not hold its runner up. */
    };
    g_autoptr(GPtrArray) pids = strings_new();
    g_ptr_array_add(pids, g_strdup_printf("%d", pid));
    guint64 total = 0;
    for (guint i = 0; i < MIN(pids->len, MOST_PROCESSES); i++) {
        total += i ? own_bytes(pids->pdata[i]) : 0;
        add_children(pids->pdata[i], pids);
    }
    return total;
}
