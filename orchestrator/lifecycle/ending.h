/* An operation's last step. */
#pragma once

#include "lifecycle/run.h"

/* For one with no unfinished task: records its outcome, and what that means for the set's revisions
   and changes, its follow-up and its notifications. */
void ending_record(Run *run);
