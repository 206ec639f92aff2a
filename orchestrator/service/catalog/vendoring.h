/* Makes a request's template whole, by copying in what it uses from the catalog. A revision then
   needs nothing else, whatever is deleted or replaced later. */
#pragma once

#include "service/call.h"
#include "template/template.h"

/* The template_files or the stored_template in `changes`, as they are. */
Bundle *vendoring_read_template(Call *call, const RevisionChanges *changes, GError **error);
/* The same with its private modules and providers. `latest` is the set's revision, or NULL. */
Template *vendoring_assemble(Call *call, const StackSet *set, const RevisionChanges *changes,
                             const Revision *latest, GError **error);
