#include "cli/templates.h"

#include "cli/output/print.h"
#include "support/list.h"
#include "tosca/source.h"

void cli_print_warnings(const GPtrArray *warnings)
{
    FOR_EACH (const char, warning, warnings) {
        print_styled(stderr, YELLOW, "Warning: ");
        print(stderr, "%s\n", warning);
    }
}

Bundle *cli_read_template(const char *path, GError **error)
{
    g_autoptr(GPtrArray) warnings = strings_new();
    Bundle *files = tosca_source_read(path, warnings, error);
    cli_print_warnings(warnings);
    return files;
}
