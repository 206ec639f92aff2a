/* The marks in a plan's changes that both the workers and the orchestrator know. */
#pragma once

#define CHANGES_UNKNOWN "(known after apply)"
/* Under this key, a change or an attribute has a hash of what was masked, cut or omitted from it.
   A guess at a secret can be tested against it, so it is stored encrypted and is in no answer. */
#define CHANGES_DIGEST "digest"
