/* An instance that an operation had to pass over remembers that operation, and automation brings it
   the rest once it is released.

   That is a retry of the operation, so it passes the same waves and needs the same approval. If the
   operation's revision has been rolled back, or a later one has been promoted, the instance gets
   what auto-deploy would give it instead. */
#pragma once

#include "lifecycle/run.h"
#include "support/error.h"

/* Call this as an operation ends in `phase`. Returns a sentence if anything is to be caught up. */
char *catch_up_at_end(Run *run, Phase phase);
/* Makes the instance wait for the run's operation, unless it waits for one that does more. */
bool catch_up_owe(const Run *run, Instance *instance);
/* Whether the instance waits for a deletion or a redeploy, which the run leaves undone by finding
   it unchanged. */
bool catch_up_outlasts(const Run *run, const Instance *instance);
bool catch_up_is_pending(Ledger *ledger, Id operation_id);

/* The next operation that a set's catching up calls for. */
typedef struct {
    Operation *original; /* NULL if there is none */
    bool as_arrival;     /* the instances get the promoted revision, and not a retry */
    GPtrArray *instances;
    bool awaits_consent; /* there would be one, but the home was restored from a backup */
} CatchUp;

/* `now` is Unix milliseconds. The set must be idle. Writes nothing. */
CatchUp catch_up_find(Ledger *ledger, const StackSet *set, gint64 now);
void catch_up_clear(CatchUp *catch_up);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CatchUp, catch_up_clear)

/* Marks a new operation as one that catches `original` up, for those instances. A retry needs
   approval if the original applied an approved preview, or if it meets a state that was reshaped by
   hand. */
void catch_up_mark(Ledger *ledger, const Operation *original, const GPtrArray *instances,
                   Operation *operation);
/* Its instances wait no longer, whatever becomes of it. */
void catch_up_note_request(Ledger *ledger, const Operation *operation);
/* Gives up the set's deployments and deletions that are left to catch up, for a caller who asks for
   them anew. The set keeps its revision. */
void catch_up_hand_over(Ledger *ledger, const StackSet *set);
/* Gives up what a finished operation has left to catch up. If its revision then has reached no
   instance, the set goes back. Returns the number of instances. */
int catch_up_cancel(Ledger *ledger, const char *operation_uuid, const char *person);
