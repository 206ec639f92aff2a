#include "cli/options/help.h"

#include "support/list.h"

#include <string.h>

#define VARIABLE_SECTION VAR_FLAGS, RULE_AND_DEPENDENCY_FLAGS, FLAG_USE_SET_VAR
#define PREFERENCE_SECTION PREFERENCE_FLAGS, STAGE_FLAGS

enum {
    TERM_WIDTH = 32
};

static void print_flags(FILE *stream, const char *heading, FlagSet flags)
{
    if (flags_next(flags, FLAG_NONE) != FLAG_END)
        print_styled(stream, BOLD, "\n%s\n", heading);
    FOR_EACH_FLAG (flag, flags) {
        g_autofree char *term = g_strdup_printf(
            "--%s %s", flag_info(flag)->name, flag_info(flag)->value ? flag_info(flag)->value : "");
        print(stream, "  %-*s %s\n", TERM_WIDTH, term, flag_info(flag)->help);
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
    print_flags(stream, "Options of every command", FLAGS(GLOBAL_FLAGS));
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
    FlagSet all_targets = FLAGS(TARGET_FLAGS);
    FlagSet targets = flags_have_all(command->flags, all_targets) ? all_targets : NULL;
    g_autofree Flag *variables = flags_within(command->flags, FLAGS(VARIABLE_SECTION));
    g_autofree Flag *preferences = flags_within(command->flags, FLAGS(PREFERENCE_SECTION));
    g_autofree Flag *rest =
        flags_without(command->flags, FLAGS(VARIABLE_SECTION, PREFERENCE_SECTION));
    g_autofree Flag *general = flags_without(rest, targets);
    g_autofree Flag *global = flags_without(FLAGS(GLOBAL_FLAGS), FLAGS(FLAG_VERSION));
    print_flags(stdout, "Options", general);
    print_flags(stdout, "Targets (repeat an option, or separate values with commas)", targets);
    print_flags(stdout, "Variables (repeatable; the last value wins)", variables);
    print_flags(stdout, "Preferences", preferences);
    print_flags(stdout, "Options of every command", global);
    print_styled(stdout, BOLD, "\nExamples\n");
    print_examples(stdout, command->examples);
}
