/* How the engine asks the services about permissions. */
#pragma once

#include "model/records.h"

typedef struct Store Store;

/* In place of an account's id, it asks whether the actor's limits take in all of the set. */
#define EVERY_ACCOUNT "*"

/* Whether the actor may still change the set in the account, or at all if `account_id` is NULL. */
typedef bool (*RightsCheck)(void *home, Store *store, Org *org, const StackSet *set,
                            const json_t *actor, const char *account_id, GError **error);
