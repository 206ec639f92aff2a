/* Recovers disk space from jobs that have filled the disk. `jobs` holds their directories. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether the disk that holds `jobs` may be too full for a database commit. */
bool room_is_short(const char *jobs);
/* If room is short, ends the programs and removes the work files of jobs whose runners died. */
void room_take_from_abandoned(const char *jobs);
/* Waits until there is room, the attempts' work files are gone, or `cancel_fd` is readable. */
void room_await(const char *jobs, const GPtrArray *attempt_ids, int cancel_fd);
