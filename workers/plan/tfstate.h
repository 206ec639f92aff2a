/* A Terraform state file, and the little that Stackfan reads from it. */
#pragma once

#include "support/json.h"

typedef struct {
    char *text; /* exactly as tofu wrote it */
    char *lineage;
    gint64 serial;
    int resource_count;   /* managed resource instances */
    json_t *outputs;      /* {NAME: VALUE}, with sensitive values masked */
    GPtrArray *secrets;   /* the strings in sensitive outputs */
    GPtrArray *providers; /* sorted source addresses, without the built-in provider */
    json_t *hidden;       /* see tfstate_list_secrets; may be NULL */
} TfState;

/* Fails unless `text` is a whole state of format 4. */
TfState *tfstate_parse(const char *text, GError **error);
/* Decodes a state's JSON without checking that it is a valid state. */
json_t *tfstate_decode(const char *text, GError **error);
void tfstate_free(TfState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TfState, tfstate_free)

/* Earlier releases stored 400 as 400.0, and rounded the longer numbers, if a state had one that
   exceeds 64 bits. These find such outputs, and take them from the state's `text` again. */
bool tfstate_looks_rounded(const json_t *value);
void tfstate_restore_numbers(json_t *outputs, const char *text);

bool tfstate_value_holds(const json_t *value, const GPtrArray *secrets);
/* Masks the outputs that hold any of `secrets`, even if they are not marked sensitive. */
void tfstate_mask_outputs(TfState *state, const GPtrArray *secrets);

/* Lists in `hidden` those of `secrets` that the state holds. A decrypted value can outlive its
   variable and its key, and must be masked for as long as it is in the state. */
void tfstate_list_secrets(TfState *state, const GPtrArray *secrets);

/* Returns a state with one empty resource per provider, so that `tofu init` installs them. */
char *tfstate_stub(const GPtrArray *providers);
