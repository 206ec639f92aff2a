#include "cli/options/manual.h"

#include "cli/commands/commands.h"
#include "support/list.h"

/* A command that takes all of a family's flags names the family. */
static const struct {
    const char *name;
    FlagSet flags;
} FAMILIES[] = {
    {"TARGETS", TARGET_FLAGS},
    {"VARS", VAR_FLAGS},
    {"WIRING", RULE_AND_DEPENDENCY_FLAGS},
    {"PREFS", PREFERENCE_FLAGS},
    {"STAGES", STAGE_FLAGS},
    {"SETTINGS", SETTING_FLAGS & ~STAGE_FLAGS},
};

/* Text that roff shows as it is, and that can be copied from the page into a shell. */
static void put_text(const char *text)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '.' && (at == text || at[-1] == '\n'))
            printf("\\&.");
        else if (character == '-')
            printf("\\-");
        else if (character == '\\')
            printf("\\e");
        else if (character == '\'')
            printf("\\(aq");
        else if (character > 0x7f)
            printf("\\[u%04X]", character);
        else
            putchar(*at);
    }
}

static void put_line(const char *markup, const char *text, const char *ending)
{
    printf("%s", markup);
    put_text(text);
    printf("%s\n", ending);
}

/* With no space at which a line could break. */
static void put_flag(Flag flag)
{
    printf("\\fB\\-\\-");
    put_text(FLAGS[flag].name);
    if (FLAGS[flag].value) {
        printf("\\ \\fI");
        put_text(FLAGS[flag].value);
    }
    printf("\\fR%s", FLAGS[flag].repeatable ? "..." : "");
}

static void put_synopsis(const CliCommand *command)
{
    put_line(".PP\n\\fBstackfan ", command->name, "\\fR");
    if (*command->operands)
        put_line("\\fI", command->operands, "\\fR");
    FlagSet rest = command->flags;
    for (size_t i = 0; i < G_N_ELEMENTS(FAMILIES); i++) {
        if ((rest & FAMILIES[i].flags) != FAMILIES[i].flags)
            continue;
        printf("[%s]\n", FAMILIES[i].name);
        rest &= ~FAMILIES[i].flags;
    }
    for (Flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!(rest & ONE(flag)))
            continue;
        printf("[");
        put_flag(flag);
        printf("]\n");
    }
}

static void put_command(const CliCommand *command)
{
    put_line(".SS ", command->name, "");
    put_synopsis(command);
    put_line(".PP\n", command->summary, ".");
    if (command->details)
        put_line("", command->details, "");
    printf(".PP\n.RS 4\n");
    g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
    for (char **example = examples; *example; example++)
        put_line("$ stackfan ", *example, example[1] ? "\n.br" : "");
    printf(".RE\n");
}

static void put_flags(const char *heading, FlagSet flags)
{
    printf(".SS %s\n", heading);
    for (Flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!(flags & ONE(flag)))
            continue;
        printf(".TP\n");
        put_flag(flag);
        put_line("\n", FLAGS[flag].help, ".");
    }
}

int manual_main(void)
{
    printf(".SH COMMANDS\n");
    g_autoptr(GPtrArray) all = commands_all();
    FOR_EACH (const CliCommand, command, all)
        put_command(command);
    printf(".SH OPTIONS\n");
    put_flags("Options of every command", GLOBAL_FLAGS);
    FlagSet shown = GLOBAL_FLAGS;
    for (size_t i = 0; i < G_N_ELEMENTS(FAMILIES); i++) {
        put_flags(FAMILIES[i].name, FAMILIES[i].flags);
        shown |= FAMILIES[i].flags;
    }
    put_flags("Other options", ~shown);
    return fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
}
