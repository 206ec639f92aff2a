/* A CSV file of account ids. */
#pragma once

#include "support/json.h"

/* Header cells that mark a column of account ids. NULL-terminated. */
extern const char *const ACCOUNT_ID_TITLES[];

/* Reads the id column or, with no header, every cell. Returns {id: "source:line"} in file order.
   A list with no ids is refused, since it must never be taken for "all". */
json_t *account_list_parse(const char *text, const char *source, GError **error);
/* Adds a list from account_list_parse to a deployment_targets object, with each id's origin. */
void account_list_add_to_targets(json_t *list, json_t *targets);
