/* Reading stored templates and private hooks, modules and providers. */
#pragma once

#include "service/catalog/downloads.h"
#include "service/catalog/kinds.h"

typedef struct {
    CatalogRef item;
    ListOptions list;
} CatalogListRequest;

typedef struct {
    CatalogRef item;
    DownloadOptions download;
} CatalogDownloadRequest;

json_t *catalog_service_list(Call *call, const CatalogListRequest *request, GError **error);
json_t *catalog_service_list_versions(Call *call, const CatalogListRequest *request,
                                      GError **error);
json_t *catalog_service_show(Call *call, const CatalogRef *ref, GError **error);
json_t *catalog_service_show_version(Call *call, const CatalogRef *ref, GError **error);
json_t *catalog_service_download(Call *call, const CatalogDownloadRequest *request, GError **error);
json_t *catalog_service_parse_variables(Call *call, const TemplateRequest *request, GError **error);
