/* Projects: one for each account and region. Their ids are hashes of the two. */
#pragma once

#include "service/call.h"

/* 32 hex digits, like IAM's ids. `part` is a region, or a user's label. */
char *derived_id(const char *account_id, const char *part);
/* The same for a region that a client asks about, which later calls can then use. */
char *project_hand_out(Call *call, Place place);

/* Sets call->region, if the project is one of the caller's. */
bool project_enter(Call *call, const char *project_id, GError **error);
Place project_place(const Call *call);
