/* Tells whoever reviews an operation which versions it changes. */
#pragma once

#include "service/operations/proposal.h"
#include "service/sets/draft.h"

/* Compares the draft with the set's latest revision, and with each one that an instance is on. Puts
   the differences into the proposal as "version_changes", and names them in notices. */
void version_notices_add(Proposal *proposal, const Draft *draft, const GPtrArray *selected);
