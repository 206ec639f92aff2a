/* The facts of a set's places in some accounts: its instances, and the places in its scope that
   have none. */
#pragma once

#include "service/views/fact_views.h"

/* It borrows from its grid and from the call's organization. */
typedef struct {
    Place place;
    const char *account_name;
    const Instance *instance; /* NULL where the scope covers a place that has none */
    Facts facts;
} Cell;

typedef struct {
    GPtrArray *cells;
    GPtrArray *regions; /* the scope's */
    GPtrArray *instances;
    FactReader reader;
} InstanceGrid;

/* It borrows `account_ids`. */
InstanceGrid *instance_grid_new(Call *call, const StackSet *set, const GPtrArray *account_ids);
void instance_grid_free(InstanceGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InstanceGrid, instance_grid_free)

/* Whether the account should have an instance in each region where the scope covers it. */
bool instance_grid_expects(const FactReader *reader, const Account *account);
/* Whether the caller may know which OU an account is in. */
bool instance_grid_shows_units(const Call *call);
