/* Getting room back from jobs that have filled the disk. `jobs` holds their directories. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether a commit beside `jobs` may not fit. */
bool room_is_short(const char *jobs);
/* If it is, removes the own files of jobs whose runners were killed, and ends their programs. */
void room_take_from_abandoned(const char *jobs);
/* Waits until it is not, or these attempts' own files have gone, or `cancel_fd` is readable. */
void room_await(const char *jobs, const GPtrArray *attempt_ids, int cancel_fd);
