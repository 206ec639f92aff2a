/* A template's files, and what Stackfan learns from scanning them. */
#pragma once

#include "support/bundle.h"
#include "template/hcl.h"

typedef struct {
    char *path;
    char *text;
    json_t *json; /* for a file in JSON syntax */
    HclNode *top;
} SourceFile;

typedef struct {
    char *name;
    char *origin;        /* the file and line of its declaration */
    char *default_value; /* HCL; NULL if the variable is required */
    bool takes_text;     /* tofu reads --var as plain text for it, not as HCL */
    bool sensitive;      /* its value is a secret, for either of the next two reasons */
    bool marked_sensitive;
    bool ephemeral;
} Declaration;

typedef struct {
    Bundle *stored;          /* as given */
    Bundle *files;           /* as run, with private modules' sources pointing to copies */
    GPtrArray *declarations; /* of the root module, in order */
    GHashTable *declarations_by_name;
    GPtrArray *root_files; /* SourceFile, in the order that tofu reads them */
    /* See private_sources.h: */
    json_t *missing_modules; /* private modules that have no copy yet, by directory */
    json_t *private_providers;
    char *import_origin; /* the first import block, if any */
    /* The files with RFS's source for Huawei's provider replaced by the registry's. NULL if no file
       names RFS's source. */
    Bundle *registry_files;
    char *own_login_origin; /* where that provider's default block sets an identity, if it does */
    bool own_login_is_literal;
    char *fixed_region; /* the default provider block's literal region; may be NULL */
} Template;

/* Scans the root module and the modules that it calls. Refuses what Stackfan cannot run: bad
   syntax, a backend, state or auto-loaded variable files, and modules from outside. */
Template *template_load(Bundle *files, GError **error);
/* Loads only the root's declarations, without checking that Stackfan can run the template. */
Template *template_load_root(Bundle *files, GError **error);
void template_free(Template *template);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Template, template_free)

const Declaration *template_declaration(const Template *template, const char *name);

/* Whether tofu reads a file of this name as part of a module. */
bool template_is_source_file(const char *name);
