/* The table of commands, against the program's help and the manual. */
#include "cli/commands/commands.h"
#include "scratch.h"

TestSuite(commands, .init = scratch_set_up, .fini = scratch_tear_down);

Test(commands, every_command_has_help_whose_examples_parse)
{
    g_autoptr(GPtrArray) all = commands_all();
    const char *overview = stackfan(0, "--help");
    const char *manual = read_file(SOURCE_DIR "/docs/reference/cli.md");
    FOR_EACH (const CliCommand, command, all) {
        expect_has(overview, command->summary);
        expect_has(manual, text_of("`%s", command->name));
        expect_has(stackfan(0, "%s --help", command->name),
                   text_of("Examples\n  stackfan %s", command->name));
        g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
        for (char **example = examples; *example; example++) {
            g_auto(GStrv) argv = g_strsplit(text_of("stackfan %s", *example), " ", -1);
            g_auto(Arguments) arguments = arguments_parse((const char *const *)argv);
            cr_expect(!arguments.unknown && !arguments.problem &&
                          arguments_first_outside(&arguments, command->flags) == FLAG_NONE,
                      "%s", *example);
        }
    }
    FOR_EACH_FLAG (flag, flags_all())
        expect_has(manual, text_of("--%s", flag_info(flag)->name));
}
