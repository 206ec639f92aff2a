/* Turns a request's targets into the instances that it acts on. Pure. */
#pragma once

#include "model/records.h"
#include "targeting/scope.h"

typedef struct InstanceSource InstanceSource;

/* The set and organization that targets are resolved against. All fields are borrowed. */
typedef struct {
    const Org *org;
    PermissionModel permission_model;
    const Scope *scope;
    const GPtrArray *instances; /* the set's instances, oldest first; unused with a `source` */
    InstanceSource *source;     /* may be NULL */
} Fleet;

/* One instance to act on. It borrows from the fleet and the targets. */
typedef struct {
    Place place;
    const Account *account;   /* NULL if it has left the organization */
    const Instance *instance; /* NULL if it is still to be created */
    const GPtrArray *chain;   /* the OUs to record for it; NULL keeps those recorded */
    Id good_inputs_id;        /* its instance's, if selection_resolve has selected it */
} Selected;

/* The instance is borrowed for the call. */
typedef void (*InstanceVisitor)(const Instance *instance, void *data);

/* Finds a set's instances on demand, so that a request reads only those that it may select. */
struct InstanceSource {
    /* Returns the regions with instances that are not in `known`, by their oldest instances. */
    GPtrArray *(*other_regions)(InstanceSource *self, const GPtrArray *known);
    /* Returns the accounts with an instance that records one of these OUs. */
    GPtrArray *(*accounts_recorded_under)(InstanceSource *self, const GPtrArray *unit_ids);
    /* Visits the instances in those accounts, or in all if NULL, oldest first. */
    void (*each)(InstanceSource *self, const GPtrArray *account_ids, InstanceVisitor visit,
                 void *data);
    /* Makes an item that borrows the instance being visited outlive the visit. */
    void (*keep)(InstanceSource *self, Selected *item);
};

typedef struct {
    Targets *targets; /* with paths resolved to ids, and the regions filled in */
    GPtrArray *selected;
    GPtrArray *notices; /* named accounts that the targets do not select */
} Selection;

/* `request` is a deployment_targets object; ACTION_DEPLOY accepts NULL or a partial one. */
Selection *selection_resolve(const Fleet *fleet, Action action, const json_t *request,
                             GError **error);
/* Returns a selection with copies of `items`, and targets that name their accounts and regions. */
Selection *selection_of(const GPtrArray *items);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* Refuses an account in which a set of this permission model cannot have a new instance. */
bool selection_check_account(const Org *org, PermissionModel model, const char *account_id,
                             GError **error);
