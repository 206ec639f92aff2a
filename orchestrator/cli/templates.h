/* Reads the templates that a command line or a manifest names, and fetches their modules with the
   user's own credentials. */
#pragma once

#include "cli/cli.h"
#include "support/bundle.h"

typedef struct {
    const char
        *given; /* a path, ROOT//SUBDIR or an address; NULL for the owner's present template */
    const char *base; /* the directory that a relative path starts from; NULL for the working one */
    const char
        *owner; /* the RFS path of the set or stack that may have the template already, or NULL */
    const json_t *patch; /* of the variables; may be NULL */
    bool upgrade;
    bool declarations_only; /* the modules are not needed */
} WantedTemplate;

/* Fetches each package once, however many templates call it. */
typedef struct TemplateReader TemplateReader;

/* With no `cli`, no owner is asked and no home is read. */
TemplateReader *template_reader_new(Cli *cli);
void template_reader_free(TemplateReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TemplateReader, template_reader_free)

/* Reads a tofu or TOSCA template, and prints any warnings. If the owner has the same template, the
   modules are left out, and the server keeps its own. If nothing is given and the owner has no
   modules to upgrade, the result is NULL with no error. */
Bundle *template_reader_read(TemplateReader *reader, const WantedTemplate *request, GError **error);

void cli_print_warnings(const GPtrArray *warnings);
