/* A list that has an item for each instance or account, ordered by account and region. Items are
   held as text and, past the first few megabytes, in a temporary file that has no name. */
#pragma once

#include "cli/cli.h"

typedef struct PlaceItem PlaceItem;

/* Returns an empty list of PlaceItems. */
GPtrArray *place_list_new(void);
void place_list_add(GPtrArray *items, const json_t *value);
/* Reads all pages. Adds the command's --account and --region to `query`. `keeps` is a filter, or
 * NULL. */
GPtrArray *place_list_read(Cli *cli, const char *path, json_t *query, const char *key,
                           bool (*keeps)(const json_t *item), GError **error);
json_t *place_item_json(const PlaceItem *item);
/* Like cli_print_json. The fields of `rest`, which may be NULL, follow the list. */
bool place_list_print_json(const Cli *cli, const char *key, const GPtrArray *items,
                           const json_t *rest);
