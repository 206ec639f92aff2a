/* Updates a change's member with the result of its task. */
#pragma once

#include "lifecycle/run.h"

/* Call this when a task has just finished. */
void members_note_task(const Run *run, const Task *task, bool had_job);
/* Whether the task was skipped because its account is no longer one that the change is for. */
bool member_has_moved_out(const Run *run, const Task *task);
/* Takes the member out of its wave, and marks it as pending. */
void member_leave_wave(Member *member);
