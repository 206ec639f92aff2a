/* A stack and what it holds, in RFS's forms. */
#pragma once

#include "service/stacks/found_stack.h"
#include "service/views/listing.h"
#include "template/template.h"

json_t *view_stack(const FoundStack *stack);
/* Adds the values of one of the set's revisions, masked. */
bool view_put_values(json_t *view, Call *call, const StackSet *set, int revision, GError **error);
/* The same for a revision that is at hand. */
void view_put_sent_values(json_t *view, const Call *call, const Revision *revision,
                          const Template *template);
/* Whole lists. */
json_t *view_stack_outputs(Call *call, const FoundStack *stack);
json_t *view_stack_resources(Call *call, const FoundStack *stack);
