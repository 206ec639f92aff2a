/* A request's targets, resolved against the set's instances and the organization. */
#pragma once

#include "scheduler/selection.h"
#include "service/draft.h"
#include "service/proposal.h"

typedef struct {
    Scope *scope;
    GPtrArray *instances;
    Selection *selection;
} Aim;

Aim *aim_resolve(Call *call, const StackSet *set, Action action, const json_t *args,
                 GError **error);
void aim_free(Aim *aim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aim, aim_free)

/* Gives the proposal these targets, their notices and the request's preferences. */
bool aim_propose(const Aim *aim, Proposal *proposal, const json_t *args, GError **error);
void aim_save_scope(const Aim *aim, Call *call, const StackSet *set);

/* What the instance would get from the draft. NULL if its account has left. */
Inputs *selected_inputs(const Proposal *proposal, const Draft *draft, const Selected *item,
                        json_t *overrides);
/* Its account's name and OUs, as they are to be recorded. */
const char *selected_account_name(const Selected *item);
char *selected_units(const Selected *item);
/* Stores its task, with `inputs` (may be NULL), and refreshes what its instance records. */
void selected_add_task(const Proposal *proposal, const Draft *draft, const Selected *item,
                       Inputs *inputs);
