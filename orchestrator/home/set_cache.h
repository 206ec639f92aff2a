/* What services remember of each set between requests, so that they need not read it all again.
   An entry must check for itself that it is still true. It is dropped after ten minutes in any
   case, so that damage to the database does not stay hidden behind it. Thread-safe. */
#pragma once

#include "model/records.h"

typedef struct SetCache SetCache;

/* Its address identifies it. */
typedef struct {
    void *(*create)(void);
    GDestroyNotify free;
} SetCacheKind;

SetCache *set_cache_new(void);
void set_cache_free(SetCache *cache);

/* Returns the set's entry of that kind, which may be new. It waits while another thread has it, so
   a thread must borrow only one at a time. */
void *set_cache_borrow(SetCache *cache, const SetCacheKind *kind, Id set_id);
void set_cache_return(SetCache *cache, const SetCacheKind *kind, Id set_id);
/* Frees the entries that have become too old. */
void set_cache_expire(SetCache *cache);
