/* Requests that go through a freeze. */
#pragma once

#include "service/call.h"

/* Checks that the caller may break freezes and has said why. The call then breaks all that there
   are now, and none that is added later. */
bool freeze_break_allow(Call *call, GError **error);
/* Whether the call breaks a freeze that covers the set, now or in a later period. */
bool freeze_break_matters(Call *call, const StackSet *set);

/* Both do nothing unless the break matters. Adds it to the call's audit entry. */
void freeze_break_audit(Call *call, const StackSet *set);
/* Tells the webhooks, within a write transaction. `operation_uuid` may be NULL. */
void freeze_break_notify(Call *call, const StackSet *set, const char *operation_uuid);

/* Refuses a change by hand, or of a stand-alone stack, if the place is restricted. */
bool restrictions_check_place(Call *call, const StackSet *set, Place place, GError **error);
