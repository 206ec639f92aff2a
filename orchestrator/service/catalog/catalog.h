/* The calls on stored templates and private hooks, modules and providers. `args` has the "kind",
   and "is_rfs" if it came by one of RFS's own routes. */
#pragma once

#include "service/catalog/kinds.h"

const CatalogKind *catalog_kind_in(const json_t *args);
Shelf catalog_service_shelf(const Call *call, const json_t *args);
/* Starts a read snapshot. */
CatalogItem *catalog_service_find(Call *call, const json_t *args, GError **error);

json_t *catalog_service_create(Call *call, const json_t *args, GError **error);
json_t *catalog_service_add_version(Call *call, const json_t *args, GError **error);
json_t *catalog_service_update(Call *call, const json_t *args, GError **error);
/* The version that `args` names, or else the whole item. */
json_t *catalog_service_delete(Call *call, const json_t *args, GError **error);
