/* A stack as RFS's calls see it: a stand-alone one, or that of a set's instance. */
#pragma once

#include "service/call.h"

typedef struct {
    StackSet *set;
    Instance *instance;
    Task *task; /* its last deployment or deletion, with its operation; NULL if it has had none */
    Operation *operation;
    StackStatus status;
} FoundStack;

/* Of the set's stack in the call's project. Takes the set. */
FoundStack found_stack_of(Call *call, StackSet *set);
void found_stack_clear(FoundStack *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FoundStack, found_stack_clear)

/*  Starts a read snapshot. */
bool stack_find(Call *call, const StackRef *ref, FoundStack *found, GError **error);
/* The same, locked, and only if it stands alone. */
bool stack_find_to_change(Call *call, const StackRef *ref, FoundStack *found, GError **error);
/* Refuses as `kind` if it is busy. */
bool found_stack_check_idle(Call *call, const FoundStack *found, ErrorKind kind, GError **error);

char *found_stack_name(const FoundStack *found);
const char *found_stack_id(const FoundStack *found);
