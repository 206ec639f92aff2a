#include "cli/commands/commands.h"

#include "support/embedded.h"

/* The manifest's JSON Schema, and then that of config.yaml. */
extern const EmbeddedFile FILE_SCHEMAS[];

static bool print_manifest(Cli *cli G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    (void)fputs(FILE_SCHEMAS[0].text, stdout);
    return true;
}

static bool print_config(Cli *cli G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    (void)fputs(FILE_SCHEMAS[1].text, stdout);
    return true;
}

const CliCommand SCHEMA_COMMANDS[] = {
    {"schema manifest", "", 0, print_manifest, "Print the JSON Schema of a manifest",
     "Needs no home. Save it beside the manifest, and an editor completes and checks a manifest "
     "that\nstarts with: # yaml-language-server: $schema=manifest.schema.json",
     "schema manifest"},
    {"schema config", "", 0, print_config, "Print the JSON Schema of config.yaml",
     "Needs no home. Save it beside config.yaml, and an editor completes and checks that file if "
     "it\nstarts with: # yaml-language-server: $schema=config.schema.json",
     "schema config"},
    {0},
};
