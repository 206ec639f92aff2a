/* Someone on whose behalf Stackfan acts later: an operation's requester, a schedule's creator, or
   whoever turned auto-deploy on. Stored as {"principal", "account_id", "call_identity"} and, for
   any caller but the home's owner, {"credential": {"id", "kind", "name"}}. That names a Principal
   and no token, so it outlives a login. "action" is the one whose limits it has. "may_be_limited"
   is absent if it has none, and can get none. */
#pragma once

#include "service/call.h"

json_t *actor_of(const Call *call);
bool actor_is_caller(const json_t *actor, const Call *call);
/* Returns the actor's principal, unless that may no longer take the actor's action. */
Principal *actor_find(const Home *home, Store *store, const json_t *actor, GError **error);
/* Whether the actor can no longer act on the set at all, so that someone must take over. */
bool actor_has_lost_set(const Call *call, const StackSet *set, const json_t *actor);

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
