/* Takes the names of what is outside a caller's limits out of Stackfan's own messages. Services
   filter what they show by its place; this is for the sentences that only mention one. */
#pragma once

#include "service/call.h"

#define MASKED_NAME "(hidden)"

/* Returns `text` without the ids of accounts, the ids and paths of OUs, and the names of sets that
   the caller does not have. Words that occur in `known` stay: to mask what the caller has typed
   would tell it what exists. `set_name`, `text` and `known` may be NULL. */
char *masking_apply(Call *call, const char *set_name, const char *text, const char *known);
/* Masks a text field of `object` in place. */
void masking_apply_to(Call *call, const char *set_name, json_t *object, const char *key);
/* Whether the text names an account or OU that the caller does not have. */
bool masking_finds_place(Call *call, const char *set_name, const char *text);
