/* Changing stand-alone stacks. Each is the one instance of a hidden set, so that it is deployed,
   rolled back and deleted as any instance is.  */
#pragma once

#include "service/operations/proposal.h"
#include "service/stacks/rfs_inputs.h"

/* To create, update or deploy a stack. */
typedef struct {
    StackRef stack;
    const char *description;
    OptionalFlag deletion_protection;
    OptionalFlag auto_rollback;
    const json_t *agencies;
    TemplateRequest template;
} StackRequest;

typedef struct {
    StackRef stack;
    bool retain_all_resources;
} StackDeletionRequest;

json_t *stack_service_create(Call *call, const StackRequest *request, GError **error);
json_t *stack_service_update(Call *call, const StackRequest *request, GError **error);
json_t *stack_service_deploy(Call *call, const StackRequest *request, GError **error);
json_t *stack_service_continue(Call *call, const StackRef *ref, GError **error);
json_t *stack_service_continue_rollback(Call *call, const StackRef *ref, GError **error);
json_t *stack_service_delete(Call *call, const StackDeletionRequest *request, GError **error);
/* These two act on every unfinished operation of the stack, including execution plans. */
json_t *stack_service_resume(Call *call, const StackRef *ref, GError **error);
json_t *stack_service_stop(Call *call, const StackRef *ref, GError **error);

/* Deploys the template or, with a plan's name and description, plans it. */
json_t *stack_service_start(Call *call, const StackSet *set, Intent intent,
                            const TemplateRequest *template, const char *plan_name,
                            const char *plan_description, GError **error);
