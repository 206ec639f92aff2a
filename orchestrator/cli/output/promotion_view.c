#include "cli/output/promotion_view.h"

#include "cli/output/summary.h"

void promotion_print_hold(const char *set_name, const json_t *hold)
{
    const json_t *instances = json_field(hold, "instances");
    int more = (int)json_int(hold, "instance_count") - (int)json_array_size(instances);
    print_styled(stdout, YELLOW, "\n%s:", set_name);
    print(stdout, " %s\n", json_text_or(hold, "message", ""));
    summary_print_members(stdout, instances);
    if (more > 0)
        print(stdout, "  and %d more\n", more);
}
