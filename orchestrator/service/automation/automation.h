/* What a server does of its own accord: schedules and auto-deploy. It has no clock; its owner calls
   it with the time, from one thread. */
#pragma once

#include "home/home.h"

typedef struct Automation Automation;

/* `report` is given each event for the log, from any thread, and takes the fields. A tick returns
   early when `cancel_fd` is readable. */
Automation *automation_new(Home *home, void (*report)(const char *event, json_t *fields),
                           int cancel_fd, GError **error);
/* Calls off what is under way, which then stays due. */
void automation_free(Automation *automation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Automation, automation_free)

/* How long a tick waits for one set, before it leaves that to go on beside the others. At first
   there is no limit. */
void automation_set_patience(Automation *automation, int milliseconds);
/* Starts what is due, set by set. It is cheap when nothing is. */
void automation_tick(Automation *automation, gint64 now);
