#include "cli/promotion_view.h"

#include "cli/summary.h"

void promotion_print_hold(const Cli *cli, const char *set_name, const json_t *hold)
{
    const json_t *instances = json_field(hold, "instances");
    int revision = (int)json_int(hold, "revision");
    int more = (int)json_int(hold, "instance_count") - (int)json_array_size(instances);
    print_styled(stdout, YELLOW, "\nRevision %d of %s is not promoted.", revision, set_name);
    print(stdout, " %s\n", json_text_or(hold, "message", ""));
    summary_print_members(stdout, instances);
    if (more > 0)
        print(stdout, "  and %d more\n", more);
    g_autofree char *command =
        cli_command_line(cli, "set promote %s --revision %d", set_name, revision);
    print_styled(stdout, DIM, "To promote it all the same: ");
    print(stdout, "%s\n", command);
}
