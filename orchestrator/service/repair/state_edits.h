/* Listing the resources in instances' states, and having tofu forget or move some. */
#pragma once

#include "service/call.h"

typedef struct {
    SetRef set;
    TargetOptions targets;
    const char *marker;
    const json_t *addresses; /* a list shows only what these cover */
    const json_t *remove;    /* an edit has this, or else the next two */
    const char *from;
    const char *to;
    const json_t *stack_instances; /* to edit, each with the state_mark of its preview */
} StateEditRequest;

/* These two answer with a page of the targets' instances, and change nothing. */
json_t *state_edit_service_list(Call *call, const StateEditRequest *request, GError **error);
json_t *state_edit_service_preview(Call *call, const StateEditRequest *request, GError **error);
/* An instance that cannot be edited is left as it is, and the answer says why. */
json_t *state_edit_service_apply(Call *call, const StateEditRequest *request, GError **error);
