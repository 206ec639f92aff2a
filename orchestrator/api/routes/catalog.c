#include "api/routes/handlers.h"

#include "service/catalog/catalog.h"
#include "service/catalog/catalog_queries.h"

FIELDS_OF(CatalogRef, FIELD(kind), KEY("template_name", name), KEY("template_id", id),
          KEY("version_id", version), KEY("hook_name", name), KEY("hook_id", id),
          KEY("hook_version", version), KEY("module_name", name), KEY("module_id", id),
          KEY("module_version", version), KEY("provider_name", name), KEY("provider_id", id),
          KEY("provider_version", version))
FIELDS_OF(CatalogRequest, PART(item, CatalogRef), KEY("template_description", description),
          KEY("hook_description", description), KEY("module_description", description),
          KEY("provider_description", description), FIELD(version_description),
          KEY("hook_version_description", version_description), PART(template, TemplateRequest),
          FIELD(files), FIELD(module_uri), FIELD(policy_body), FIELD(policy_uri),
          KEY("configuration", hook_configuration), FIELD(default_version),
          FIELD(function_graph_urn), FIELD(archive_base64),
          KEY("provider_agency_name", agency_name), KEY("provider_agency_urn", agency_urn))
FIELDS_OF(CatalogListRequest, PART(item, CatalogRef), PART(list, ListOptions))
FIELDS_OF(CatalogDownloadRequest, PART(item, CatalogRef), PART(download, DownloadOptions))

#define ANY_KIND(kind)                                                                             \
    ROUTE("Create" kind, catalog_service_create, CatalogRequest, ORG_FRESH),                       \
        ROUTE("Store" kind, catalog_service_create, CatalogRequest, ORG_FRESH),                    \
        ROUTE("Create" kind "Version", catalog_service_add_version, CatalogRequest, ORG_FRESH),    \
        ROUTE("Store" kind "Version", catalog_service_add_version, CatalogRequest, ORG_FRESH),     \
        ROUTE("Update" kind "Metadata", catalog_service_update, CatalogRequest, ORG_FRESH),        \
        ROUTE("Delete" kind, catalog_service_delete, CatalogRef, ORG_FRESH),                       \
        ROUTE("Delete" kind "Version", catalog_service_delete, CatalogRef, ORG_FRESH),             \
        ROUTE("List" kind "s", catalog_service_list, CatalogListRequest, ORG_LAST),                \
        ROUTE("List" kind "Versions", catalog_service_list_versions, CatalogListRequest,           \
              ORG_LAST),                                                                           \
        ROUTE("Show" kind "Metadata", catalog_service_show, CatalogRef, ORG_LAST),                 \
        ROUTE("Show" kind "VersionMetadata", catalog_service_show_version, CatalogRef, ORG_LAST)

const Handler CATALOG_HANDLERS[] = {
    ANY_KIND("Template"),
    ANY_KIND("PrivateHook"),
    ANY_KIND("PrivateModule"),
    ANY_KIND("PrivateProvider"),
    ROUTE("ShowTemplateVersionContent", catalog_service_download, CatalogDownloadRequest, ORG_LAST),
    ROUTE("ShowPrivateHookVersionPolicy", catalog_service_download, CatalogDownloadRequest,
          ORG_LAST),
    ROUTE("ShowPrivateModuleVersionContent", catalog_service_download, CatalogDownloadRequest,
          ORG_LAST),
    ROUTE("PullTemplateVersion", catalog_service_download, CatalogDownloadRequest, ORG_LAST),
    ROUTE("PullPrivateHookVersion", catalog_service_download, CatalogDownloadRequest, ORG_LAST),
    ROUTE("PullPrivateModuleVersion", catalog_service_download, CatalogDownloadRequest, ORG_LAST),
    ROUTE("ParseTemplateVariables", catalog_service_parse_variables, TemplateRequest, ORG_LAST),
    ROUTE("ParseVariables", catalog_service_parse_variables, TemplateRequest, ORG_LAST),
    TEXT_ROUTE("Download", download_service_open, "token", ORG_LAST),
    {0},
};
