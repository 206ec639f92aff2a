/* Has a set's executor prove that a revision initializes. */
#pragma once

#include "service/call.h"
#include "template/template.h"

/* Returns the set's engine as a Revision has it: NULL for the default. */
const char *set_engine(const StackSet *set);
/* Refuses an engine that the home lacks, or that the set's executor cannot use. NULL passes. */
bool engine_check_usable(const Call *call, const StackSet *set, const char *engine, GError **error);
/* Returns a sentence if the revision's engine is gone or has another version now, or else NULL. */
char *engine_describe_difference(const Call *call, const StackSet *set, const Revision *revision);

/* Both need an executor that has `prepare`, and use the revision's engine, values and lock. */
/* Returns the lock. */
char *template_prepare(const Call *call, const StackSet *set, const Template *template,
                       const Revision *revision, GError **error);
/* Sets the lock and the engine's version of a new revision. */
bool template_prepare_new(const Call *call, const StackSet *set, const Template *template,
                          Revision *revision, bool upgrade, GError **error);
