#include "cli/output/waits.h"

#include "model/status.h"

static bool has_hold(const json_t *waiter, Hold hold)
{
    return g_strcmp0(json_text(waiter, "hold"), HOLD_NAMES[hold]) == 0;
}

bool waits_for_approval(const json_t *waiter)
{
    return has_hold(waiter, HOLD_APPROVAL) || has_hold(waiter, HOLD_GATE);
}

bool waits_for_resume(const json_t *waiter)
{
    return has_hold(waiter, HOLD_RESUME);
}

static bool needs_a_person(const json_t *waiter)
{
    return waits_for_approval(waiter) || waits_for_resume(waiter);
}

const json_t *waits_on(const json_t *operation)
{
    const json_t *blocker = json_field(operation, "waiting_for");
    if (needs_a_person(operation))
        return operation;
    return needs_a_person(blocker) ? blocker : NULL;
}

char *waits_text(const json_t *waiter)
{
    if (has_hold(waiter, HOLD_GATE))
        return g_strdup_printf("waits for approval after wave %d", (int)json_int(waiter, "wave"));
    return g_strdup(waits_for_resume(waiter) ? "waits for someone with the right to resume it"
                                             : "waits for approval");
}

static char *command_for(const Cli *cli, const char *verb, const json_t *waiter)
{
    const char *set = json_text_or(waiter, "stack_set_name", cli->set_name);
    const char *id = json_text(waiter, "stack_set_operation_id");
    int wave = has_hold(waiter, HOLD_GATE) ? (int)json_int(waiter, "wave") : 0;
    return waits_for_approval(waiter)
               ? cli_command_line(cli, "%s %s %.8s --at-wave %d", verb, set, id, wave)
               : cli_command_line(cli, "%s %s %.8s", verb, set, id);
}

char *waits_go_on_command(const Cli *cli, const json_t *waiter)
{
    return command_for(cli, waits_for_approval(waiter) ? "approve" : "op resume", waiter);
}

char *waits_stop_command(const Cli *cli, const json_t *waiter)
{
    return command_for(cli, "op stop", waiter);
}
