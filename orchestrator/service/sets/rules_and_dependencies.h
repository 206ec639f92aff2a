/* A revision's rules and dependencies. targeting/rules.h has their stored form. */
#pragma once

#include "service/call.h"
#include "template/template.h"

/* `base` (may be NULL) with a request's wiring_patch (may be NULL), checked against the template
   and the other sets. The result is NULL if there are neither rules nor dependencies. */
bool rules_and_dependencies_revise(Call *call, const StackSet *set, const json_t *base,
                                   const json_t *patch, const Template *template,
                                   json_t **rules_and_dependencies, GError **error);

/* Refuses a limited caller an earlier revision with a dependency that it could not add today. */
bool dependencies_check_return(Call *call, const StackSet *set, const Revision *earlier,
                               GError **error);
/* Refuses if another set's latest revision depends on this set. */
bool dependencies_check_no_dependents(Call *call, const StackSet *set, GError **error);
/* Refuses rules or waves that go by tags when those are not read, since they would match nothing.
 */
bool conditions_check_tags_known(const Call *call, const json_t *conditional, GError **error);
