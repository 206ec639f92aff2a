/* Finds the restrictions that are in force at a place. Pure. */
#pragma once

#include "accounts/org.h"
#include "model/restriction.h"
#include "model/targets.h"

typedef struct RestrictionIndex RestrictionIndex;

/* Takes the list of Restriction, which is oldest first. None is in force until the time is set. */
RestrictionIndex *restriction_index_new(GPtrArray *restrictions);
void restriction_index_free(RestrictionIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RestrictionIndex, restriction_index_free)

void restriction_index_set_time(RestrictionIndex *index, gint64 now);
/* Returns a number that changes when a restriction comes into force or goes out of it. It is 0 if
   none is in force. */
guint64 restriction_index_mark(const RestrictionIndex *index);
bool restriction_index_is_in_force(const RestrictionIndex *index, Id id);

/* Returns them all, in force or not, oldest first. Borrowed. */
const GPtrArray *restriction_index_all(const RestrictionIndex *index);

/* Whether a restriction with these targets covers the place. `org` is as below. */
bool restriction_targets_select(const Targets *targets, const Org *org, Place place);
/* `org` may be NULL. A condition that cannot be judged, for want of the organization or its tags,
   counts as met. The list borrows its items, and is oldest first within each kind of targets. */
GPtrArray *restriction_index_find(const RestrictionIndex *index, const Org *org,
                                  const StackSet *set, Place place);
Restrictions restriction_index_at(const RestrictionIndex *index, const Org *org,
                                  const StackSet *set, Place place);
