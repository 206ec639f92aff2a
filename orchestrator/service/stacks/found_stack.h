/* A stack as RFS's calls see it: a stand-alone one, or that of a set's instance. */
#pragma once

#include "service/call.h"

typedef struct {
    StackSet *set;
    Instance *instance;
    Task *task; /* its last deployment or deletion, with its operation; NULL if it has had none */
    Operation *operation;
    StackStatus status;
} Standing;

/* Of the set's stack in the call's project. Takes the set. */
Standing standing_of(Call *call, StackSet *set);
void standing_clear(Standing *standing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Standing, standing_clear)

/* By the stack_name and stack_id in `args`. Starts a read snapshot. */
bool standing_find(Call *call, const json_t *args, Standing *standing, GError **error);
/* The same, claimed, and only if it stands alone. */
bool standing_find_to_change(Call *call, const json_t *args, Standing *standing, GError **error);
/* Refuses as `kind` if it is busy. */
bool standing_check_idle(Call *call, const Standing *standing, ErrorKind kind, GError **error);

char *standing_name(const Standing *standing);
const char *standing_id(const Standing *standing);
