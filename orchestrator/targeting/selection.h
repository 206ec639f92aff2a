/* Turns a request's targets into the instances that it acts on. Pure. */
#pragma once

#include "model/records.h"
#include "targeting/scope.h"

/* The set and organization that targets are resolved against. All fields are borrowed. */
typedef struct {
    const Org *org;
    PermissionModel permission_model;
    const Scope *scope;
    const GPtrArray *instances; /* all the set's instances, oldest first */
} Fleet;

/* One instance to act on. It borrows from the fleet and the targets. */
typedef struct {
    Place place;
    const Account *account;   /* NULL if it has left the organization */
    const Instance *instance; /* NULL if it is still to be created */
    const GPtrArray *chain;   /* the OUs to record for it; NULL keeps those recorded */
} Selected;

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
