#include "cli/commands/commands.h"

#include "support/list.h"

#include <string.h>

GPtrArray *commands_all(void)
{
    static const CliCommand *const tables[] = {
        HOME_COMMANDS,       DOCTOR_COMMANDS,      DEMO_COMMANDS,      SET_COMMANDS,
        ROLLOUT_COMMANDS,    INSTANCE_COMMANDS,    STATE_COMMANDS,     STATE_EDIT_COMMANDS,
        CHECKOUT_COMMANDS,   IMPORT_COMMANDS,      OPERATION_COMMANDS, REVIEW_COMMANDS,
        AUTOMATION_COMMANDS, RESTRICTION_COMMANDS, APPLY_COMMANDS,     MANIFEST_REVIEW_COMMANDS,
        REPORT_COMMANDS,     STACK_COMMANDS,       PLAN_COMMANDS,      CATALOG_COMMANDS,
        SERVER_COMMANDS,     LOGIN_COMMANDS,       AUDIT_COMMANDS,     BACKUP_COMMANDS,
        TOSCA_COMMANDS,      SCHEMA_COMMANDS,      WORKER_COMMANDS};
    GPtrArray *all = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const CliCommand *command = tables[i]; command->name; command++)
            g_ptr_array_add(all, (CliCommand *)command);
    return all;
}

guint command_name_length(const CliCommand *command)
{
    return strchr(command->name, ' ') ? 2 : 1;
}

const CliCommand *commands_find(const Arguments *arguments)
{
    g_autofree char *pair =
        g_strjoin(" ", arguments_word(arguments, 0), arguments_word(arguments, 1), NULL);
    g_autoptr(GPtrArray) all = commands_all();
    const CliCommand *by_length[3] = {0};
    FOR_EACH (const CliCommand, command, all) {
        guint length = command_name_length(command);
        if (g_strcmp0(command->name, length == 2 ? pair : arguments_word(arguments, 0)) == 0)
            by_length[length] = command;
    }
    /* "drift ignore" alone checks the set that is named "ignore". */
    bool has_operand = arguments_word(arguments, 2) || arguments_has(arguments, FLAG_HELP);
    return by_length[2] && (!by_length[1] || has_operand) ? by_length[2] : by_length[1];
}

bool command_takes(const CliCommand *command, Flag flag)
{
    return flags_have(FLAGS(GLOBAL_FLAGS), flag) || (command && flags_have(command->flags, flag));
}

GPtrArray *commands_in_group(const char *group)
{
    GPtrArray *verbs = strings_new();
    g_autofree char *prefix = g_strconcat(group, " ", NULL);
    g_autoptr(GPtrArray) all = commands_all();
    FOR_EACH (const CliCommand, command, all)
        if (g_str_has_prefix(command->name, prefix))
            strings_add(verbs, command->name + strlen(prefix));
    return verbs;
}
