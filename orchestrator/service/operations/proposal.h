/* An operation being put together. Whatever the request, it is admitted, described and committed
   the same way. */
#pragma once

#include "service/call.h"

typedef struct {
    Call *call;
    const StackSet *set;
    Operation *operation;
    GPtrArray *regions;   /* in deployment order */
    GHashTable *totals;   /* region -> number of tasks */
    GHashTable *prepared; /* ids of the revisions known to initialize */
    StackSet *unsaved;
    int written;    /* tasks */
    bool may_hide;  /* its tasks may take several commits */
    bool is_hidden; /* some of its tasks have been committed; see store/hidden_operations.h */
} Proposal;

typedef struct {
    OperationKind kind;
    bool previews;      /* it only plans what that kind would do */
    StackSet *unsaved;  /* the set itself, if it is to be stored with the operation */
    const char *review; /* the uuid of the review that a preview is for */
} Intent;

/* Refuses if the set has no room for another operation. */
Proposal *proposal_new(Call *call, const StackSet *set, Intent intent, GError **error);
void proposal_free(Proposal *proposal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Proposal, proposal_free)

/* Sets the targets, and the preferences: `given` overrides `base`, which overrides RFS's defaults.
 */
bool proposal_set_targets(Proposal *proposal, json_t *targets, const json_t *base,
                          const json_t *given, GError **error);
/* Takes the request's waves, and whether a failure is rolled back. Checks the set's waves, which
   the lifecycle falls back on. */
bool proposal_stage(Proposal *proposal, const RolloutOptions *rollout, GError **error);
/* The operation deploys what `earlier` brought, so it takes that one's provenance, or lack of one.
 */
void proposal_continue_from(Proposal *proposal, const Operation *earlier);
/* Has the operation use the plans of the review with that id, which may be NULL. It also takes the
   review's pull request, if the caller has named none. */
bool proposal_use_review(Proposal *proposal, const char *review_id, GError **error);
/* Announces that tasks get this revision, so that they wait for the sets that it depends on. */
void proposal_depend(Proposal *proposal, const Revision *revision);
/* Adds to what it proposes; see Operation.proposal. Takes `value`, which may be NULL. */
void proposal_put(Proposal *proposal, const char *key, json_t *value);
/* Gives the operation the addresses for tofu's -target and -replace. Either list may be NULL. */
void proposal_use_addresses(Proposal *proposal, const json_t *target, const json_t *replace);
/* Announces a task, and refuses one that is out of the caller's reach. */
bool proposal_add_task(Proposal *proposal, Place place, GError **error);
G_GNUC_PRINTF(2, 3) void proposal_notice(Proposal *proposal, const char *format, ...);

/* Proves once that the template behind stored inputs still initializes, and that it would create
   nothing with a login of its own. 0 is passed over. */
bool proposal_prepare(Proposal *proposal, Id inputs_id, GError **error);

/* Begins the write transaction and stores the operation. The caller then adds its tasks. */
void proposal_write(Proposal *proposal);
/* Stores a task. Between pages of tasks it may commit what has been written so far, with the
   operation hidden. So the caller writes nothing that others could act on until after the last. */
void proposal_write_task(Proposal *proposal, const Task *task);
/* Has the lifecycle accept it if it may, commits, hands the operation to the engine, and returns
   its operation_answer; or, for a stand-alone stack, RFS's answer. */
json_t *proposal_commit(Proposal *proposal, GError **error);
