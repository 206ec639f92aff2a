/* Models the services, which make a request's tasks and leave the rest to the lifecycle. Each
   function returns the new operation's id, or 0 if it is refused or there is nothing to do. */
#pragma once

#include "world.h"

enum {
    WAVES_NOT_GIVEN = -1
};

typedef struct {
    int set;
    OperationKind kind;
    bool previews;
    int person;
    Area targets;
    const Definition *definition; /* for a new revision; or NULL */
    int override;                 /* to give each instance; or 0 */
    int plan;                     /* an index in PLANS, or WAVES_NOT_GIVEN */
    bool skip_unchanged;
    bool rollback_on_failure;
    bool force;
    int review; /* that it plans for or goes by; or 0 */
    Id breaks_freezes;
    bool partial;
    bool replaces;
} Request;

/* Starts a creation, update, deployment, deletion, redeployment or drift check. */
Id request_start(World *world, const Request *request);
Id request_retry(World *world, Id original_id, int person, bool force, Id breaks_freezes);
/* `revision` is the revision that the request names, or 0. */
Id request_rollback(World *world, const Request *request, int revision);
Id request_apply_preview(World *world, Id preview_id, int person, int plan);
Id request_guards(World *world, int set, int person, ModelGuards guards);
/* Starts the next operation that auto-deploy calls for. */
Id request_reconcile(World *world, int set, bool consent);
/* Starts the next operation that catching up calls for. */
Id request_catch_up(World *world, int set);

bool request_set_is_idle(World *world, int set);

/* Pushes a state that tracks `real`, which then is what exists at the place. Returns false if the
   push is refused. */
bool request_push(World *world, int set, int place, Resources real, Id breaks_freezes);
