#include "cli/options/help.h"

#include "support/list.h"

#include <string.h>

enum {
    TERM_WIDTH = 32
};

static void print_flags(FILE *stream, const char *heading, FlagSet flags)
{
    if (flags)
        print_styled(stream, BOLD, "\n%s\n", heading);
    for (Flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!(flags & ONE(flag)))
            continue;
        g_autofree char *term = g_strdup_printf("--%s %s", FLAGS[flag].name,
                                                FLAGS[flag].value ? FLAGS[flag].value : "");
        print(stream, "  %-*s %s\n", TERM_WIDTH, term, FLAGS[flag].help);
    }
}

static void print_examples(FILE *stream, const char *examples)
{
    g_auto(GStrv) lines = g_strsplit(examples, "\n", -1);
    for (char **line = lines; *line; line++)
        print(stream, "  stackfan %s\n", *line);
}

static bool in_group(const CliCommand *command, const char *group)
{
    return !group ||
           (g_str_has_prefix(command->name, group) && command->name[strlen(group)] == ' ');
}

void help_print_overview(FILE *stream, const char *group)
{
    if (!group)
        print(stream, "Stackfan rolls one OpenTofu template out to every account and region of an "
                      "organization.\n\n");
    print_styled(stream, BOLD, "Usage: ");
    print(stream, "stackfan %s%sCOMMAND [OPTIONS]\n", group ? group : "", group ? " " : "");
    print_styled(stream, BOLD, "\nCommands\n");
    g_autoptr(GPtrArray) all = commands_all();
    FOR_EACH (const CliCommand, command, all) {
        g_autofree char *term = g_strjoin(" ", command->name, command->operands, NULL);
        if (in_group(command, group))
            print(stream, "  %-*s %s\n", TERM_WIDTH, term, command->summary);
    }
    print_flags(stream, "Options of every command", GLOBAL_FLAGS);
    print_styled(stream, BOLD, "\nExamples\n");
    if (!group)
        print_examples(stream, "init --org org.yaml\n"
                               "set create baseline --template ./baseline\n"
                               "instances create baseline --ou / --region cn-north-4");
    FOR_EACH (const CliCommand, command, all)
        if (group && in_group(command, group))
            print(stream, "  stackfan %.*s\n", (int)strcspn(command->examples, "\n"),
                  command->examples);
    print(stream,
          "\n'stackfan COMMAND --help' explains a command.\n"
          "Exit codes: 0 done; 1 something failed or was cancelled; 2 refused, nothing changed;\n"
          "3 drift found; 4 waiting for approval or consent.\n");
}

void help_print_command(const CliCommand *command)
{
    print(stdout, "%s.\n\n", command->summary);
    print_styled(stdout, BOLD, "Usage: ");
    print(stdout, "stackfan %s %s%s[OPTIONS]\n", command->name, command->operands,
          *command->operands ? " " : "");
    if (command->details)
        print(stdout, "\n%s\n", command->details);
    FlagSet targets = (command->flags & TARGET_FLAGS) == TARGET_FLAGS ? TARGET_FLAGS : 0;
    FlagSet variables =
        command->flags & (VAR_FLAGS | RULE_AND_DEPENDENCY_FLAGS | ONE(FLAG_USE_SET_VAR));
    FlagSet preferences = command->flags & (PREFERENCE_FLAGS | STAGE_FLAGS);
    print_flags(stdout, "Options", command->flags & ~(targets | variables | preferences));
    print_flags(stdout, "Targets (repeat an option, or separate values with commas)", targets);
    print_flags(stdout, "Variables (repeatable; the last value wins)", variables);
    print_flags(stdout, "Preferences", preferences);
    print_flags(stdout, "Options of every command", GLOBAL_FLAGS & ~ONE(FLAG_VERSION));
    print_styled(stdout, BOLD, "\nExamples\n");
    print_examples(stdout, command->examples);
}
