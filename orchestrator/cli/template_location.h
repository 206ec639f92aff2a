/* Finds the template that a user names. */
#pragma once

#include "modules/fetcher.h"
#include "support/bundle.h"

/* Either `files` or `directory` is set. The members are as in modules/freezing.h. */
typedef struct {
    Bundle *files;
    char *directory;
    char *top;
    char *boundary;
    json_t *origin;
} TemplateLocation;

void template_location_clear(TemplateLocation *location);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TemplateLocation, template_location_clear)

/* `given` is a path, ROOT//SUBDIR or an address. A relative path starts from `base`, which may be
   NULL. Fetches an address, and compiles TOSCA. */
bool template_location_find(TemplateLocation *location, const char *given, const char *base,
                            Fetcher *fetcher, GError **error);
