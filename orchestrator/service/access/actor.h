/* Someone on whose behalf Stackfan acts later: a schedule's creator, or whoever turned auto-deploy
   on. Stored as {"principal", "account_id", "call_identity"} and, for a key or user,
   {"credential": {"id", "kind", "name"}}. */
#pragma once

#include "service/call.h"

json_t *actor_of(const Call *call);
bool actor_is_revoked(Store *store, const json_t *actor);

typedef struct {
    const json_t *actor;
    const char *action; /* for the audit log; the service checks the permissions */
    const char *set_name;
    const char *source;
    OrgNeed org_need;
    int cancel_fd;
    UseCase run;
    const void *input; /* for `run` */
    Schedule *schedule;
} ActorRequest;

/* Runs it as a request of the actor's, who is checked as on any other. A failure is audited,
   unless the request was cancelled. */
json_t *actor_run(Home *home, const ActorRequest *request, GError **error);
