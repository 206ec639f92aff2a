/* Revisions, their templates, and the inputs made from them. */
#pragma once

#include "store/store.h"
#include "support/bundle.h"

/* Stores the revision as the set's latest, and fills in its id. */
void revisions_insert(Store *store, Id set_id, Revision *revision, const Bundle *template);
Revision *revisions_get(Store *store, Id revision_id);
Revision *revisions_find(Store *store, Id set_id, int number);
Bundle *revisions_template(Store *store, const Revision *revision);

/* Returns the id of these inputs, storing them if they are new. */
Id inputs_intern(Store *store, const Inputs *inputs);
Inputs *inputs_get(Store *store, Id inputs_id);
