/* Renames a set. All that it has follows, and so do the dependencies of other sets. Its templates
   go on getting the name that it was created with, so nothing is deployed or replaced. */
#pragma once

#include "service/call.h"
#include "template/template.h"

#define RENAME_ACTION "stackfan:set:rename"

typedef struct {
    SetRef set;
    const char *new_name;
} RenameRequest;

/* Returns {"stack_set_id", "stack_set_name", "dependents"}, and any "first_name" and "manifest". */
json_t *renaming_service_rename(Call *call, const RenameRequest *request, GError **error);

/* Refuses a template that would get the same stackfan_set_name as another set's does. The two would
   give their resources the same names. A set that uses the variable already may go on doing so. */
bool renaming_check_name_unshared(const Call *call, const StackSet *set, const Template *template,
                                  GError **error);
/* For the end of an error about a missing set: says what the set that was created with that name is
   called now. Returns "" if there is none. */
char *renaming_hint(Call *call, const char *name);
