/* A wave does not pass while one of its instances is frozen or checked out, and lacks the change.
   An exempt instance is meant to be left out, and so are those that follow it as their home. The
   wave's others decide. */
#pragma once

#include "lifecycle/run.h"

typedef struct {
    Id held_by; /* as in an Operation; 0 if the wave has no such instance */
    const char *cause;
    int tried; /* how many of them count as failures of the wave */
} FrozenCanaries;

/* Looks at the operation's present wave. */
FrozenCanaries frozen_canaries_find(const Run *run);
/* Stops the operation. What is left of it is caught up when the restriction has ended. */
void frozen_canaries_hold_back(Run *run, FrozenCanaries canaries);
