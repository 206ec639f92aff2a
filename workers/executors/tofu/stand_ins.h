/* Spares init fetching and hashing a provider that is already stored and verified. Init gets a tiny
   package of the same address and version, so it still chooses the versions and writes the lock.
   The lock's checksums are exchanged on the way in and out. */
#pragma once

#include "workers/executors/tofu/scratch.h"

typedef struct StandIns StandIns;

/* `store` holds the providers, and `records` is as in checksums.h. Borrows all its arguments. */
StandIns *stand_ins_new(const Scratch *scratch, const char *store, const char *records);
void stand_ins_free(StandIns *stand_ins);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StandIns, stand_ins_free)

/* Call this just before init. It offers one for each stored provider that is unchanged, whose
   source is unchanged, and that the lock accepts. */
bool stand_ins_offer(StandIns *stand_ins, GError **error);
/* Call this after init, to put the real checksums into the lock. */
bool stand_ins_withdraw(StandIns *stand_ins, GError **error);

/* Whether the lock lists the checksum of each package in `overrides` (see overrides.h). Those that
   it lists get a stand-in from now on. No provider may have run in the scratch directory yet. */
bool stand_ins_verify(StandIns *stand_ins, const json_t *overrides);
