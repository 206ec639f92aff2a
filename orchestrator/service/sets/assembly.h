/* Makes a request's template whole, with its modules and what it uses from the catalog. A revision
   then needs nothing else, whatever is deleted or replaced later. */
#pragma once

#include "service/call.h"
#include "template/template.h"

/* Returns the template of the revision that `changes` make of `latest`, which may be NULL if they
   bring one. An unchanged template keeps its modules, unless `changes` ask for an upgrade. Sets
   *same_code if they bring one that differs from the latest in no more than its values and prose.
 */
Template *assembly_make(Call *call, const StackSet *set, const RevisionChanges *changes,
                        const Revision *latest, bool *same_code, GError **error);

/* Refuses values under which a module's source would be another than the frozen one. */
bool assembly_check_values(const Template *template, const json_t *values, GError **error);
