#include "cli/options/manual.h"

#include "cli/commands/commands.h"
#include "support/list.h"

/* If a command takes all the flags of a family, the man page shows the family's name instead. */
static const struct {
    const char *name;
    FlagSet flags;
} FAMILIES[] = {
    {"TARGETS", FLAGS(TARGET_FLAGS)},
    {"VARS", FLAGS(VAR_FLAGS)},
    {"WIRING", FLAGS(RULE_AND_DEPENDENCY_FLAGS)},
    {"PREFS", FLAGS(PREFERENCE_FLAGS)},
    {"STAGES", FLAGS(STAGE_FLAGS)},
    {"SETTINGS", FLAGS(SETTING_FLAGS)},
};

/* Escapes `text` so that roff shows it literally, and it can be copied into a shell. */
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

/* Prints a flag and its placeholder, joined by a non-breaking space. */
static void put_flag(Flag flag)
{
    printf("\\fB\\-\\-");
    put_text(flag_info(flag)->name);
    if (flag_info(flag)->value) {
        printf("\\ \\fI");
        put_text(flag_info(flag)->value);
    }
    printf("\\fR%s", flag_info(flag)->repeatable ? "..." : "");
}

static void remove_flags(Flag **set, FlagSet unwanted)
{
    g_autofree Flag *before = *set;
    *set = flags_without(before, unwanted);
}

static void put_synopsis(const CliCommand *command)
{
    put_line(".PP\n\\fBstackfan ", command->name, "\\fR");
    if (*command->operands)
        put_line("\\fI", command->operands, "\\fR");
    g_autofree Flag *rest = flags_without(command->flags, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(FAMILIES); i++) {
        if (!flags_have_all(rest, FAMILIES[i].flags))
            continue;
        printf("[%s]\n", FAMILIES[i].name);
        remove_flags(&rest, FAMILIES[i].flags);
    }
    FOR_EACH_FLAG (flag, rest) {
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
    FOR_EACH_FLAG (flag, flags) {
        printf(".TP\n");
        put_flag(flag);
        put_line("\n", flag_info(flag)->help, ".");
    }
}

int manual_main(void)
{
    printf(".SH COMMANDS\n");
    g_autoptr(GPtrArray) all = commands_all();
    FOR_EACH (const CliCommand, command, all)
        put_command(command);
    printf(".SH OPTIONS\n");
    put_flags("Options of every command", FLAGS(GLOBAL_FLAGS));
    g_autofree Flag *rest = flags_without(flags_all(), FLAGS(GLOBAL_FLAGS));
    for (size_t i = 0; i < G_N_ELEMENTS(FAMILIES); i++) {
        put_flags(FAMILIES[i].name, FAMILIES[i].flags);
        remove_flags(&rest, FAMILIES[i].flags);
    }
    put_flags("Other options", rest);
    return fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
}
