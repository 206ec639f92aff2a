/* The facts of each place of a set: its instances, and the places in its scope that have none. */
#pragma once

#include "service/views/fact_views.h"

/* It borrows from its grid and from the call's organization. */
typedef struct {
    Place place;
    const char *account_name;
    const char *ou_path;      /* NULL if the account has left, or the caller may not know */
    const Instance *instance; /* NULL where the scope covers a place that has none */
    Facts facts;
} Cell;

typedef struct {
    GPtrArray *cells;
    GPtrArray *regions; /* the scope's in its order, then any others that have instances */
    GPtrArray *instances;
    FactReader reader;
    FactCounts counts;
} InstanceGrid;

/* Its instances have only what census_read gives. */
InstanceGrid *instance_grid_new(Call *call, const StackSet *set);
/* Its instances are whole. It covers one account, or all if `account_id` is NULL. */
InstanceGrid *instance_grid_whole(Call *call, const StackSet *set, const char *account_id);
void instance_grid_free(InstanceGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InstanceGrid, instance_grid_free)

/* Returns a key that is equal for cells that have that state for one cause. */
char *instance_grid_cause(InstanceGrid *grid, const Cell *cell, InstanceState state);
/* Whether the caller may know which OU an account is in. */
bool instance_grid_shows_units(const Call *call);
