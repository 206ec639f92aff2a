/* Overrides belong to instances, so a later request can take them from a canary and leave them
   waiting elsewhere. No check can speak for those that are left. */
#pragma once

#include "lifecycle/run.h"

/* The set's changes that hold overrides back. */
GPtrArray *overrides_unproved(Ledger *ledger, Id set_id);
/* A request has asked for overrides at the place. `differ` says that they replace others. */
void overrides_note_request(Ledger *ledger, const GPtrArray *changes, Place place, bool differ);
/* After all of the operation's places: marks the members whose canaries it has taken. */
void overrides_note_lost_canaries(Ledger *ledger, const GPtrArray *changes,
                                  const Operation *operation);
/* As the run ends: does both for the requests that were accepted while it was in the queue. */
void overrides_note_later_requests(const Run *run);
/* Whether the run would bring the instance overrides that have lost their canaries. */
bool overrides_lack_canary(const Run *run, const Instance *instance);
