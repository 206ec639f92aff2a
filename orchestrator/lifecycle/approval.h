/* Approval, rejection and resumption. Every operation passes approval on its way out of the queue,
   whatever route or schedule made it. */
#pragma once

#include "lifecycle/run.h"

/* Whether the operation must be planned or approved before its proposal may be written. */
bool approval_comes_first(Ledger *ledger, const StackSet *set, const Operation *operation);
/* Both return whether the operation's phase has changed. */
bool approval_leave_queue(Run *run, bool queue_moved);
bool approval_take_plans(Run *run);

/* These three refuse a decision if the operation has left the wave or hold that its sender saw. */
bool approval_approve(Run *run, const LifecycleEvent *event, GError **error);
/* Stopping an operation that waits for approval or at a gate counts as a rejection. */
bool approval_stop(Run *run, const LifecycleEvent *event, GError **error);
/* Sets the error for a decision on an operation that has ended. Always returns false. */
bool approval_refuse_ended(Ledger *ledger, const LifecycleEvent *event, GError **error);
/* Runs the checks of an approval or a stop, and changes nothing. */
bool approval_would_take(Ledger *ledger, const LifecycleEvent *event, GError **error);

/* Resumes the operation. If its own actor has lost the right to run it, the event's takes over. */
void approval_resume(Run *run, const LifecycleEvent *event);

/* The rest is for previews that a user asked for, and not those made for another operation. */

/* Whether the preview ran to its end, and has been neither approved nor rejected. */
bool preview_is_open(const Operation *preview);
/* `lifetime` is the number of seconds for which a preview can be approved. */
bool preview_has_expired(const Operation *preview, gint64 now, int lifetime);
bool preview_check_approval(Ledger *ledger, const StackSet *set, const Operation *preview,
                            const char *person, gint64 now, int lifetime, GError **error);
/* `applier` is the stored operation that applies the preview's plans. */
void preview_note_approval(Ledger *ledger, Operation *preview, const Operation *applier,
                           const char *reason, gint64 now);
bool preview_reject(Ledger *ledger, const char *uuid, const char *person, const char *reason,
                    gint64 now, GError **error);
