/* Reads a set's instances block by block, for those who keep what they have learnt of them. A block
   holds up to 1,024 instances, and has versions that grow whenever one of them changes. */
#pragma once

#include "store/store.h"

typedef struct {
    gint64 number;
    gint64 version;           /* covers the instances, their stacks and their tasks' statuses */
    gint64 placement_version; /* covers what targeting/reconciliation.h reads of the instances */
    gint64 removals;
} BlockVersion;

/* Returns a BlockVersion for each block that has ever had an instance, oldest first. */
GPtrArray *census_versions(Store *store, Id set_id);
/* Returns a number that grows with any of the set's blocks' `version`. */
gint64 census_version(Store *store, Id set_id);
/* Returns Instances, oldest first, with only their places, names and what facts_of reads. */
GPtrArray *census_read(Store *store, Id set_id, gint64 block);
GPtrArray *census_accounts(Store *store, Id set_id, gint64 block);

/* All that is stored of a set and that a reconciliation depends on. */
typedef struct {
    Id set_id;
    char *mark; /* differs whenever its scope or a block's placement_version does */
} PlacementMark;

char *census_placement_mark(Store *store, Id set_id);
/* Returns a PlacementMark for each of the owner's sets that has auto-deploy on, oldest first. */
GPtrArray *census_placement_marks(Store *store, const char *owner_id);
