/* How each place of a set stands: the report's states, but for instances that an operation has in
   hand and those of inactive accounts. */
#pragma once

#include "service/call.h"
#include "store/census.h"

/* The first four need someone's attention, and the gravest comes first. */
typedef enum {
    CELL_FAILED,
    CELL_DRIFTED,
    CELL_NOT_DEPLOYED,
    CELL_BEHIND,
    CELL_RUNNING,
    CELL_WAITING,
    CELL_CURRENT,
    CELL_INACTIVE,
    CELL_STATE_COUNT,
} CellState;
extern const char *const CELL_STATE_NAMES[];

/* It borrows from its grid and from the call's organization. */
typedef struct {
    Place place;
    const char *account_name;
    const char *ou_path;      /* NULL if the account has left, or the caller may not know */
    const CensusEntry *entry; /* NULL where the scope covers a place that has no instance */
    CellState state;
} Cell;

typedef struct {
    GPtrArray *cells;
    GPtrArray *regions; /* the scope's in its order, then any others that have instances */
    GPtrArray *entries;
} InstanceGrid;

InstanceGrid *instance_grid_new(Call *call, const StackSet *set);
void instance_grid_free(InstanceGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InstanceGrid, instance_grid_free)
