/* What a reconciliation reports as having to wait. */
#pragma once

#include "model/records.h"

#define WAITS_FOR_RELEASE "These accounts are frozen or checked out, and are caught up afterwards."

/* Appends {"stack_set_name", "reason", "message", "domain_ids"} to `waiting`, which may be NULL.
   The ids are the keys of `accounts`. Takes the message. */
void waiting_add(json_t *waiting, const StackSet *set, const char *reason, const json_t *accounts,
                 char *message);
