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

typedef struct {
    guint64 pid;
    guint64 parents_pages; /* the size of its parent's address space */
} Descendant;

/* Returns the process's own bytes, and sets *pages to the size of its address space. */
static guint64 own_bytes(guint64 pid, guint64 *pages)
{
    g_autofree char *path = g_strdup_printf("/proc/%" G_GUINT64_FORMAT "/statm", pid);
    g_auto(GStrv) words = read_words(path, " ");
    if (g_strv_length(words) < 3)
        return 0;
    *pages = g_ascii_strtoull(words[0], NULL, 10);
    guint64 resident = g_ascii_strtoull(words[1], NULL, 10);
    guint64 shared = g_ascii_strtoull(words[2], NULL, 10);
    return (resident - MIN(shared, resident)) * (guint64)sysconf(_SC_PAGESIZE);
}

/* The kernel lists a child under the thread that started it. */
static void add_children(guint64 pid, guint64 pages, GArray *found)
{
    g_autofree char *directory = g_strdup_printf("/proc/%" G_GUINT64_FORMAT "/task", pid);
    g_autoptr(GPtrArray) threads = files_list(directory, NULL);
    for (guint i = 0; threads && i < threads->len; i++) {
        g_autofree char *path = path_join(directory, threads->pdata[i], "children");
        g_auto(GStrv) children = read_words(path, " ");
        for (char **child = children; *child; child++)
            g_array_append_vals(found, &(Descendant){g_ascii_strtoull(*child, NULL, 10), pages}, 1);
    }
}

guint64 memory_of_descendants(pid_t pid)
{
    enum {
        MOST_PROCESSES = 10000 /* A job that forks without end must not hold its runner up. */
    };
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Descendant));
    g_array_append_vals(found, &(Descendant){.pid = (guint64)pid}, 1);
    guint64 total = 0;
    for (guint i = 0; i < MIN(found->len, MOST_PROCESSES); i++) {
        Descendant process = g_array_index(found, Descendant, i);
        guint64 pages = 0;
        guint64 bytes = own_bytes(process.pid, &pages);
        /* Until a child runs a program of its own, it shows its parent's memory, and has its size.
           Otherwise tofu would count twice whenever it is starting a provider. */
        total += i > 0 && pages != process.parents_pages ? bytes : 0;
        add_children(process.pid, pages, found);
    }
    return total;
}
