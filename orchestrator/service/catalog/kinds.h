/* How templates, hooks, modules and providers differ. All else about them is the same. */
#pragma once

#include "service/call.h"
#include "service/stacks/rfs_inputs.h"

typedef struct {
    const char *kind;
    const char *name;
    const char *id;
    const char *version;
} CatalogRef;

/* To create or update an item, or to add a version. Each kind reads its own fields. */
typedef struct {
    CatalogRef item;
    const char *description;
    const char *version_description;
    TemplateRequest template; /* its is_rfs holds for every kind */
    const json_t *files;      /* of a module or a hook */
    const char *module_uri;
    const char *policy_body;
    const char *policy_uri;
    const json_t *hook_configuration;
    const char *default_version;
    const char *function_graph_urn;
    const char *archive_base64;
    const char *agency_name;
    const char *agency_urn;
} CatalogRequest;

/* The one file of a provider's version. */
#define PROVIDER_ARCHIVE "provider.zip"

typedef struct {
    const char *name;
    /* The API's names for its fields: */
    const char *name_field;
    const char *id_field;
    const char *description_field;
    const char *version_field;
    const char *version_description_field;

    const char *content_action; /* that a caller needs in order to deploy it; may be NULL */
    int max_versions;
    bool is_regional; /* and its versions are V1, V2 and so on */
    bool may_be_empty;

    /* Optional. Rewrites an RFS request as in rfs_inputs.h. */
    bool (*read_rfs)(Call *call, CatalogRequest *request, GError **error);
    /* Checks a new version's content, and fills in its details. Sets *files if it has any. */
    bool (*read_version)(Call *call, const CatalogRequest *request, json_t *details, Bundle **files,
                         GError **error);
    /* Optional. Takes what the request says of the item's settings, at its creation (its id is 0)
     * or later. */
    bool (*apply_settings)(Call *call, CatalogItem *item, const CatalogRequest *request,
                           GError **error);
    /* Optional. Refuses to part with a version. */
    bool (*may_lose)(Call *call, const CatalogItem *item, const CatalogVersion *version,
                     GError **error);
    /* Optional. Adds its own fields to the view of the item, or of `version` if that is given. */
    void (*describe)(Call *call, const CatalogItem *item, const CatalogVersion *version,
                     json_t *view);
} CatalogKind;

const CatalogKind *catalog_kind(const char *name);
/* The newest if `name` is NULL. */
CatalogVersion *catalog_kind_find_version(Call *call, const CatalogKind *kind,
                                          const CatalogItem *item, const char *name,
                                          GError **error);
