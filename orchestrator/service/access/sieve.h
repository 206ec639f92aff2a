/* Fills a page of a list with the records that the caller may see:

       Sieve sieve = sieve_new(call, set, listing.page, sieve_shows_task);
       while (sieve_pour(&sieve, tasks_list(store, id, filter, sieve.page)))
           continue;
       return listing_view(&listing, "tasks", sieve.kept, ...);

   For a caller with no limits, the first batch is the page. */
#pragma once

#include "model/page.h"
#include "service/call.h"

/* Whether the caller may see a record, which starts with its Id. */
typedef bool (*SieveTest)(Call *call, const StackSet *set, const void *record);

typedef struct {
    Call *call;
    const StackSet *set; /* may be NULL, if the test needs none */
    SieveTest shows;
    int wanted;
    Page page;       /* the next batch to read */
    GPtrArray *kept; /* the caller's, once a batch has been poured */
} Sieve;

Sieve sieve_new(Call *call, const StackSet *set, Page page, SieveTest shows);
/* Takes `batch`. Returns whether it needs another. */
bool sieve_pour(Sieve *sieve, GPtrArray *batch);

bool sieve_shows_set(Call *call, const StackSet *unused, const void *set);
bool sieve_shows_instance(Call *call, const StackSet *set, const void *instance);
bool sieve_shows_task(Call *call, const StackSet *set, const void *task);
/* An operation shows unless all of its tasks are out of sight. */
bool sieve_shows_operation(Call *call, const StackSet *set, const void *operation);
/* A review shows only whole, since its steps describe whole sets. */
bool sieve_shows_review(Call *call, const StackSet *unused, const void *review);
