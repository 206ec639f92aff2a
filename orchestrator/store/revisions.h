/* Revisions, their templates, and the inputs made from them. */
#pragma once

#include "store/store.h"
#include "support/bundle.h"

/* Stores the revision as proposed, and fills in its id. `provenance` may be NULL. */
void revisions_insert(Store *store, Id set_id, Revision *revision, const Bundle *template,
                      const json_t *provenance);
/* Returns NULL if none was stated, or if it is damaged. It is kept apart from the Revision, so that
   it can never make two revisions differ. */
json_t *revisions_provenance(Store *store, Id set_id, int number);
/* A refused revision's number is used again. */
int revisions_next_number(Store *store, Id set_id, bool for_preview);
/* False if there is no such revision. */
bool revisions_state(Store *store, Id set_id, int number, RevisionState *state);
void revisions_save_state(Store *store, Id set_id, int number, RevisionState state);
/* Returns ints: the latest and the promoted revision, and those that wrote an instance's state. */
GPtrArray *revisions_in_use(Store *store, Id set_id);
/* Returns the newest revision up to `number` that was promoted and not rolled back, or 0. */
int revisions_promoted_up_to(Store *store, Id set_id, int number);

/* Whether the default engine at `version` is taken for the one that ran the set's revisions with no
   recorded version. Only the first version that is recorded after them is. */
bool revisions_presume_engine(Store *store, Id set_id, const char *version);

typedef struct {
    char *engine; /* this and `version` are as in a Revision */
    char *version;
    int count;     /* of revisions */
    char *example; /* such as "revision 2 of the set 's'" */
} EngineUse;

/* Groups the revisions that are latest, promoted or on an instance; of every set and stack if
   `set_id` is 0. Leaves out those that recorded no engine. */
GPtrArray *revisions_engines_in_use(Store *store, Id set_id);

typedef struct {
    Id number;
    gint64 create_time;
    int instance_count; /* the instances whose last good inputs are of this revision */
} RevisionSummary;

/* Newest first. */
GPtrArray *revisions_list(Store *store, Id set_id, Page page);
Revision *revisions_get(Store *store, Id revision_id);
Id revisions_id(Store *store, Id set_id, int number);
Revision *revisions_find(Store *store, Id set_id, int number);
char *revisions_provider_lock(Store *store, Id revision_id);
Bundle *revisions_template(Store *store, const Revision *revision);

/* Returns the id of these inputs, storing them if they are new. */
Id inputs_intern(Store *store, const Inputs *inputs);
/* Reads only the hash and the revision number, so nothing is unsealed. */
InputsMark inputs_mark(Store *store, Id inputs_id);
/* The JSON in the result may be shared, and must not be changed. */
Inputs *inputs_get(Store *store, Id inputs_id);
