/* Reads the facts of a set's instances, and shows them as the API does. */
#pragma once

#include "lifecycle/facts.h"
#include "service/call.h"
#include "targeting/scope.h"

/* Holds what all of a set's instances share. It borrows the call and the set. */
typedef struct {
    Call *call;
    const StackSet *set;
    Scope *scope;
    GPtrArray *unfinished;
    GHashTable *operations; /* those read so far, by id */
} FactReader;

FactReader fact_reader_new(Call *call, const StackSet *set);
void fact_reader_clear(FactReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FactReader, fact_reader_clear)

/* `instance` may be NULL, as for facts_of. */
Facts fact_reader_read(FactReader *reader, Place place, const Instance *instance);
/* Borrowed. Returns NULL for 0, and for an operation that is no longer kept. */
const Operation *fact_reader_operation(FactReader *reader, Id operation_id);
/* Returns the instance's task in that operation, or NULL. */
Task *fact_reader_task(FactReader *reader, const Instance *instance, Id operation_id);
/* Returns why the instance has failed. `task` is its task in the failed operation, or NULL. */
const char *fact_reader_failure(const FactReader *reader, const Instance *instance,
                                const Task *task);
bool fact_reader_repair_failed(FactReader *reader, const Instance *instance);

/* Returns the schema's InstanceFacts. */
json_t *view_facts(FactReader *reader, Place place, const Instance *instance, const Facts *facts);
json_t *view_instance(FactReader *reader, const Instance *instance);

/* How many instances have each state, where one instance can have several. */
typedef struct {
    int states[STATE_COUNT];
    int never_checked;
    gint64 oldest_check; /* of those that succeeded; 0 if there is none */
    gint64 newest_check;
} FactCounts;

void fact_counts_add(FactCounts *counts, const Instance *instance, const Facts *facts);
void fact_counts_merge(FactCounts *counts, const FactCounts *more);
/* Returns an object with a count for each state's name. */
json_t *view_state_counts(const int *states);
