#include "cli/commands/commands.h"

#include "cli/templates.h"
#include "support/list.h"
#include "tosca/source.h"

static bool compile(Cli *cli, GError **error)
{
    g_autoptr(GPtrArray) warnings = strings_new();
    g_autofree char *compiled = tosca_source_compile(cli->set_name, warnings, error);
    cli_print_warnings(warnings);
    if (compiled)
        (void)fputs(compiled, stdout);
    return compiled != NULL;
}

const CliCommand TOSCA_COMMANDS[] = {
    {"tosca compile", "FILE", 0, compile, "Print an AOS (TOSCA) template as Terraform JSON",
     "Reports every problem with its line, and needs no home. Keep the output as a .tf.json file "
     "to\n"
     "convert a template once. --template also takes a TOSCA file as it is.",
     "tosca compile blueprint.yaml"},
    {0},
};
