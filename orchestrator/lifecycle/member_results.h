/* What a task's result means for its place in the change. */
#pragma once

#include "lifecycle/run.h"

/* For a task that has just finished. */
void members_note_task(const Run *run, const Task *task, bool had_job);
/* Whether the task was skipped because its account is no longer one that the change is for. */
bool member_has_moved_out(const Run *run, const Task *task);
/* Takes it out of its wave, as one that has had none of the change. */
void member_leave_wave(Member *member);
