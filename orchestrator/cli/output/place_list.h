/* All pages of a list that has an item for each instance, by account and region. Items are held as
   text, which takes a tenth of the memory. */
#pragma once

#include "cli/cli.h"

typedef struct PlaceItem PlaceItem;

/* Adds the command's --account and --region to `query`. */
GPtrArray *place_list_read(Cli *cli, const char *path, json_t *query, const char *key,
                           GError **error);
json_t *place_item_json(const PlaceItem *item);
/* As cli_print_json. */
bool place_list_print_json(const Cli *cli, const char *key, const GPtrArray *items);
