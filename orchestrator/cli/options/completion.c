#include "cli/options/completion.h"

#include "api/openapi.h"
#include "cli/commands/commands.h"
#include "support/list.h"

#include <string.h>

/* Marks the cursor, so that an empty word at the cursor survives splitting. */
#define CURSOR "\001"

/* The help text of each of these flags lists its choices. */
static const Flag LISTING_FLAGS[] = {FLAG_CALL_IDENTITY, FLAG_PERMISSION_MODEL, FLAG_LEAVERS,
                                     FLAG_FILTER,        FLAG_RESULT,           FLAG_DO,
                                     FLAG_TARGET_STACKS, FLAG_FAILURE_MODE};

/* Choices that depend on the command. */
static const struct {
    Flag flag;
    const char *command;
    const char *choices;
} OWN_CHOICES[] = {
    {FLAG_FORMAT, "audit list", "table, jsonl, csv"},
    {FLAG_FORMAT, "report", "table, csv, json"},
    {FLAG_FORMAT, "preview", "text, markdown"},
    {FLAG_FORMAT, "drift", "text, markdown"},
    {FLAG_FORMAT, "op show", "text, markdown"},
    {FLAG_FORMAT, "apply", "text, markdown"},
    {FLAG_FORMAT, "review show", "text, markdown"},
    {FLAG_REVIEWED, "apply", "auto"},
    {FLAG_STATUS, "instances list", "waiting, running, complete, failed, cancelled, inoperable"},
};

/* Matches the commands outside the group "set" whose NAME operand names a set. */
#define NAMES_A_SET                                                                                \
    "^((instances|op|state|schedule|vars) |(freeze|exempt|lock) (add|list)$|drift ignore|"         \
    "(deploy|preview|approve|rollback|drift|reconcile|outputs|report|doctor|checkout)$)"

typedef struct {
    const Arguments *before;   /* the line, less the word being typed */
    const CliCommand *command; /* NULL until the command's name is complete */
    const char *word;
    char *lead; /* "--flag=", if the word starts so; else "" */
    const char *kind;
    GPtrArray *offers; /* the lines to print */
} Completion;

static void offer(Completion *completion, const char *value, const char *description)
{
    g_autofree char *candidate = g_strconcat(completion->lead, value, NULL);
    g_autofree char *line = g_strconcat(candidate, "\t", description, NULL);
    if (g_str_has_prefix(candidate, completion->word))
        strings_add_once(completion->offers, line);
}

/* Offers the first word of each item in a list such as "a (default), b for this, or c". */
static void offer_listed(Completion *completion, const char *list)
{
    g_auto(GStrv) items = g_regex_split_simple(",? (?:or|and) |, ", list, 0, 0);
    for (char **item = items; *item; item++)
        offer(completion, g_strdelimit(*item, " ", '\0'), "");
}

static void offer_actions(Completion *completion)
{
    g_autoptr(GPtrArray) actions = openapi_actions();
    FOR_EACH (const char, action, actions)
        offer(completion, action, "");
}

/* Runs "GROUP list --json" with the line's home and identity. Returns its output, or NULL. */
static json_t *read_list(const Arguments *before, const char *group)
{
    static const Flag carried[] = {FLAG_HOME, FLAG_AS_ACCOUNT, FLAG_CALL_IDENTITY, FLAG_REGION};
    g_auto(Arguments) words = arguments_parse((const char *[]){"", group, "list", NULL});
    const CliCommand *list = commands_find(&words);
    if (!list)
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/proc/self/exe", group, "list", "--json", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(carried); i++) {
        g_autofree char *name = g_strconcat("--", flag_info(carried[i])->name, NULL);
        if (arguments_has(before, carried[i]) && command_takes(list, carried[i]))
            g_strv_builder_add_many(builder, name, arguments_value(before, carried[i]), NULL);
    }
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *text = NULL;
    g_spawn_sync(NULL, argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &text, NULL, NULL, NULL);
    return text ? json_loads(text, 0, NULL) : NULL;
}

/* Offers the names in a list, such as each "stack_set_name" in "stack_sets". Asks only a local
   home, because a key press must not wait for the network. */
static void offer_names(Completion *completion, const char *group)
{
    if (arguments_has(completion->before, FLAG_ENDPOINT))
        return;
    g_autoptr(json_t) document = read_list(completion->before, group);
    JSON_EACH_FIELD (plural, items, document) {
        g_autofree char *field = g_strdup_printf("%.*s_name", (int)strlen(plural) - 1, plural);
        JSON_EACH (item, items)
            if (json_text(item, field))
                offer(completion, json_text(item, field), "");
    }
}

static void offer_reviews(Completion *completion)
{
    g_autoptr(json_t) document = arguments_has(completion->before, FLAG_ENDPOINT)
                                     ? NULL
                                     : read_list(completion->before, "review");
    JSON_EACH (review, json_field(document, "reviews")) {
        g_autofree char *id = g_strndup(json_text(review, "review_id"), 8);
        offer(completion, id, json_text(review, "create_time"));
    }
}

/* Offers the values that a flag's or an operand's placeholder, such as FILE or SET, calls for. */
static void offer_for_placeholder(Completion *completion, const char *placeholder)
{
    if (g_regex_match_simple("^\\[?(FILE|PATH|CSV|MANIFEST)\\b", placeholder, 0, 0))
        completion->kind = "files";
    else if (g_regex_match_simple("^\\[?DIR\\b", placeholder, 0, 0))
        completion->kind = "directories";
    else if (g_str_equal(placeholder, "ACTION"))
        offer_actions(completion);
    else if (g_str_equal(placeholder, "SET"))
        offer_names(completion, "set");
    else if (g_str_equal(placeholder, "REVIEW"))
        offer_reviews(completion);
    else if (g_str_equal(placeholder, "STACK"))
        offer_names(completion, "stack");
}

static void offer_values(Completion *completion, Flag flag)
{
    FOR_EACH_SETTING (setting)
        if (setting->choices && flag_of_setting(setting, false) == flag)
            for (const char *const *choice = setting->choices; *choice; choice++)
                offer(completion, *choice, "");
    if (flag == flag_named("executor"))
        offer_listed(completion, flag_info(flag)->help);
    for (size_t i = 0; i < G_N_ELEMENTS(LISTING_FLAGS); i++)
        if (LISTING_FLAGS[i] == flag)
            offer_listed(completion, flag_info(flag)->help);
    for (size_t i = 0; completion->command && i < G_N_ELEMENTS(OWN_CHOICES); i++)
        if (OWN_CHOICES[i].flag == flag &&
            g_str_equal(OWN_CHOICES[i].command, completion->command->name))
            offer_listed(completion, OWN_CHOICES[i].choices);
    offer_for_placeholder(completion, flag_info(flag)->value);
}

static void offer_flags(Completion *completion)
{
    FOR_EACH_FLAG (flag, flags_all()) {
        g_autofree char *name = g_strconcat("--", flag_info(flag)->name, NULL);
        if (command_takes(completion->command, flag) &&
            (flag_info(flag)->repeatable || !arguments_has(completion->before, flag)))
            offer(completion, name, flag_info(flag)->help);
    }
}

static void offer_commands(Completion *completion)
{
    g_autofree char *typed = strings_join(completion->before->words, " ");
    g_autofree char *prefix = g_strconcat(typed, *typed ? " " : "", NULL);
    g_autoptr(GPtrArray) all = commands_all();
    g_autoptr(GPtrArray) offered = strings_new();
    FOR_EACH (const CliCommand, command, all) {
        if (!g_str_has_prefix(command->name, prefix))
            continue;
        g_auto(GStrv) rest = g_strsplit(command->name + strlen(prefix), " ", 2);
        /* "drift" is both a command and a group. */
        if (strings_contain(offered, rest[0]))
            continue;
        strings_add(offered, rest[0]);
        /* A group has no summary, so its description is the list of its commands. */
        g_autoptr(GPtrArray) group = commands_in_group(rest[0]);
        g_autofree char *verbs = rest[1] ? strings_join(group, ", ") : NULL;
        offer(completion, rest[0], verbs ? verbs : command->summary);
    }
}

static void offer_operand(Completion *completion)
{
    const CliCommand *command = completion->command;
    guint index = completion->before->words->len - command_name_length(command);
    g_auto(GStrv) operands = g_strsplit(command->operands, " ", -1);
    g_autofree char *group = g_strndup(command->name, strcspn(command->name, " "));
    if (index >= g_strv_length(operands))
        offer_flags(completion);
    else if (index == 0 && g_regex_match_simple(NAMES_A_SET, command->name, 0, 0))
        offer_names(completion, "set");
    else if (index == 0 && g_str_equal(operands[0], "NAME") &&
             !g_str_has_suffix(command->name, " create"))
        offer_names(completion, group);
    else
        offer_for_placeholder(completion, operands[index]);
}

static void offer_words(Completion *completion)
{
    if (completion->command)
        offer_operand(completion);
    offer_commands(completion);
}

/* Returns the flag that `option` names if it takes the next word as its value, or FLAG_NONE. */
static Flag flag_awaiting_value(const char *option)
{
    g_auto(Arguments) trial = arguments_parse((const char *[]){"", option, "value", NULL});
    return trial.options->len == 1 && trial.words->len == 0
               ? g_array_index(trial.options, Option, 0).flag
               : FLAG_NONE;
}

static void choose_offers(Completion *completion, const char *previous)
{
    const char *word = completion->word;
    bool is_option = word[0] == '-';
    bool joined = is_option && strchr(word, '=');
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    completion->lead = joined ? g_strconcat(name, "=", NULL) : g_strdup("");
    Flag flag = flag_awaiting_value(joined ? name : previous);
    if (flag != FLAG_NONE && (joined || !is_option))
        offer_values(completion, flag);
    else if (is_option)
        offer_flags(completion);
    else
        offer_words(completion);
}

/* Splits `line` into words. Returns NULL if the cursor is not at a word's end, as in a comment. */
static char **split_line(const char *line)
{
    static const char *const closers[] = {"", "'", "\""};
    for (size_t i = 0; i < G_N_ELEMENTS(closers); i++) {
        g_autofree char *closed = g_strconcat(line, CURSOR, closers[i], NULL);
        g_auto(GStrv) words = NULL;
        int count = 0;
        if (g_shell_parse_argv(closed, &count, &words, NULL) && count > 1 &&
            g_str_has_suffix(words[count - 1], CURSOR))
            return g_steal_pointer(&words);
    }
    return NULL;
}

int completion_main(const char *line)
{
    g_auto(GStrv) words = split_line(line);
    if (!words)
        return EXIT_REFUSED;
    guint last = g_strv_length(words) - 1;
    g_autofree char *word = g_steal_pointer(&words[last]);
    word[strlen(word) - strlen(CURSOR)] = '\0';
    g_auto(Arguments) before = arguments_parse((const char *const *)words);
    if (before.words->len && g_str_equal(before.words->pdata[0], "help"))
        g_ptr_array_remove_index(before.words, 0);
    g_autoptr(GPtrArray) offers = strings_new();
    Completion completion = {&before, commands_find(&before), word, NULL, "words", offers};
    choose_offers(&completion, words[last - 1]);
    g_free(completion.lead);
    printf("%s\t%s\n", completion.kind, g_strdelimit(word, "\n", ' '));
    FOR_EACH (const char, offered, offers)
        printf("%s\n", offered);
    return EXIT_DONE;
}
