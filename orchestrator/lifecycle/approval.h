/* Approval, rejection and resumption. Every operation passes approval on its way out of the queue,
   whatever route or schedule made it. */
#pragma once

#include "lifecycle/run.h"

/* Both return whether the phase has changed. */
bool approval_leave_queue(Run *run, bool queue_moved);
bool approval_take_plans(Run *run);

/* These refuse a decision that was meant for where the operation no longer is. */
bool approval_approve(Run *run, const LifecycleEvent *event, GError **error);
/* A stop of one that waits for approval or at a gate is a rejection. */
bool approval_stop(Run *run, const LifecycleEvent *event, GError **error);
/* For an operation that has ended. Always false. */
bool approval_refuse_ended(Ledger *ledger, const LifecycleEvent *event, GError **error);

/* If its own actor has lost the right, the operation runs as this one from now on. */
void approval_resume(Run *run, const void *actor);

/* Previews that were asked for by themselves, and not made for an operation. */

/* Whether it ran to its end, and has been neither approved nor rejected. */
bool preview_is_open(const Operation *preview);
/* `lifetime` is that of saved plans, in seconds. */
bool preview_check_approval(Ledger *ledger, const StackSet *set, const Operation *preview,
                            const char *person, gint64 now, int lifetime, GError **error);
/* `applier` is the stored operation that applies its plans. */
void preview_note_approval(Ledger *ledger, Operation *preview, const Operation *applier,
                           gint64 now);
bool preview_reject(Ledger *ledger, const char *uuid, const char *person, gint64 now,
                    GError **error);
