/* Finding and changing stored templates and private hooks, modules and providers. */
#pragma once

#include "model/page.h"
#include "service/catalog/kinds.h"

/* The caller's items of that kind, newest first. */
GPtrArray *catalog_service_items(Call *call, const CatalogRef *ref, Page page);
/* Starts a read snapshot. */
CatalogItem *catalog_service_find(Call *call, const CatalogRef *ref, GError **error);

json_t *catalog_service_create(Call *call, const CatalogRequest *request, GError **error);
json_t *catalog_service_add_version(Call *call, const CatalogRequest *request, GError **error);
json_t *catalog_service_update(Call *call, const CatalogRequest *request, GError **error);
/* The version that `ref` names, or else the whole item. */
json_t *catalog_service_delete(Call *call, const CatalogRef *ref, GError **error);
