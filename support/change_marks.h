/* The marks in a plan's changes that both the workers and the orchestrator know. */
#pragma once

/* The type of a change to an output. */
#define CHANGES_OUTPUT "output"
#define CHANGES_UNKNOWN "(known after apply)"
/* Under this key, a job's change or attribute has the fields that were masked, cut or omitted. It
   holds secrets, so the orchestrator replaces it with a CHANGES_DIGEST before it stores anything.
 */
#define CHANGES_ORIGINAL "original"
/* Under this key, a change or an attribute has hashes of what was masked, cut or omitted from it.
   A guess at a secret can be tested against it, so it is stored encrypted and is in no answer. */
#define CHANGES_DIGEST "digest"
