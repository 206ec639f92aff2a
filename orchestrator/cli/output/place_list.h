/* Reads all pages of a list that has an item for each instance, ordered by account and region.
   Items are held as text, which takes a tenth of the memory of parsed JSON. */
#pragma once

#include "cli/cli.h"

typedef struct PlaceItem PlaceItem;

/* Adds the command's --account and --region to `query`. `keeps` is a filter, or NULL. */
GPtrArray *place_list_read(Cli *cli, const char *path, json_t *query, const char *key,
                           bool (*keeps)(const json_t *item), GError **error);
json_t *place_item_json(const PlaceItem *item);
/* Like cli_print_json, for a list from place_list_read. */
bool place_list_print_json(const Cli *cli, const char *key, const GPtrArray *items);
