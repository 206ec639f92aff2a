/* Reads a whole set's instances quickly, for the views that sum them up. */
#pragma once

#include "store/store.h"

/* Returns Instances, oldest first, with only their places, names and what facts_of reads. */
GPtrArray *census_read(Store *store, Id set_id);
