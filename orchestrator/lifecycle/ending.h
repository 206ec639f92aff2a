/* An operation's last step. */
#pragma once

#include "lifecycle/run.h"

/* Ends an operation that has no unfinished task. Records its outcome, updates the set's revisions
   and changes, and adds its follow-up and notifications. */
void ending_record(Run *run);
