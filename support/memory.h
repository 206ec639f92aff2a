/* How much memory the machine allows, and how much processes use. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* The machine's memory or, if that is less, the lowest limit of this process's cgroup and those
 * above it. */
guint64 memory_allowed_bytes(void);

/* What the descendants of a process hold in memory for themselves. Pages of files are left out,
   since jobs share their programs, and the kernel can read them again. */
guint64 memory_of_descendants(pid_t pid);
