#include "model/grouping.h"

#include <string.h>

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS
#define UNKNOWN_VALUE "(known after apply)"

/* Shorter words with digits are more often error codes or settings than ids. */
enum {
    SHORTEST_GENERATED_ID = 6,
    SHORTEST_GENERATED_NUMBER = 12,
    MOST_NUMBERS_IN_A_NAME = 2,
};

/* The length of the instance's own name or id at `text`, as a whole word; or 0. */
static size_t own_word_at(const Task *task, const char *text)
{
    const char *const words[] = {task->account_id, task->region, task->account_name};
    size_t longest = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        size_t length = strlen(words[i]);
        if (length > 0 && strncmp(text, words[i], length) == 0 && !g_ascii_isalnum(text[length]))
            longest = MAX(longest, length);
    }
    return longest;
}

static int count_numbers(const char *word, size_t length)
{
    int count = 0;
    for (size_t i = 0; i < length; i++)
        count += g_ascii_isdigit(word[i]) && (i == 0 || !g_ascii_isdigit(word[i - 1]));
    return count;
}

/* `in_a_setting` spares what could be a size, a version or a name such as AmazonS3FullAccess. */
static bool is_generated(const char *word, size_t length, bool in_a_setting)
{
    if (length < SHORTEST_GENERATED_ID || strspn(word, G_CSET_a_2_z G_CSET_A_2_Z) == length)
        return false;
    if (!in_a_setting)
        return true;
    bool is_long = length >= SHORTEST_GENERATED_NUMBER;
    if (strspn(word, G_CSET_DIGITS) == length)
        return is_long;
    return strspn(word, G_CSET_DIGITS "abcdef") == length ||
           (is_long && count_numbers(word, length) > MOST_NUMBERS_IN_A_NAME);
}

/* The length of `form` if the text starts with one like it, where 'x' is a hexadecimal digit; or 0.
 */
static size_t form_at(const char *text, const char *form)
{
    size_t i = 0;
    while (form[i] && (form[i] == 'x' ? g_ascii_isxdigit(text[i]) : form[i] == text[i]))
        i++;
    return form[i] ? 0 : i;
}

static void append_general(GString *shape, const Task *task, const char *text, bool in_a_setting)
{
    for (const char *at = text; *at;) {
        size_t own =
            MAX(own_word_at(task, at), form_at(at, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"));
        /* In a setting, a time with no date is somebody's choice. */
        own =
            MAX(own, MAX(form_at(at, "xxTxx:xx:xx"), in_a_setting ? 0 : form_at(at, " xx:xx:xx")));
        size_t word = strspn(at, ALPHANUMERIC);
        size_t length = own ? own : MAX(word, 1);
        if (own || is_generated(at, word, in_a_setting))
            g_string_append_c(shape, '#');
        else
            g_string_append_len(shape, at, (gssize)length);
        at += length;
    }
}

char *failure_group_of(const Task *task, const char *reason)
{
    g_autoptr(GString) shape = g_string_new(NULL);
    append_general(shape, task, reason, false);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, shape->str, -1);
    return g_strdup_printf("error-%.12s", digest);
}

/* Ids and names hold these too. */
static bool is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '-' || c == '_' || (c & 0x80);
}

/* Cuts the whole words that both begin or end with. That part does not change, and may hold
   anything of the instance's own. */
static void keep_difference(GString *before, GString *after)
{
    size_t start = 0;
    while (start < before->len && before->str[start] == after->str[start])
        start++;
    while (start > 0 && is_in_word(before->str[start - 1]))
        start--;
    g_string_erase(before, 0, (gssize)start);
    g_string_erase(after, 0, (gssize)start);
    size_t end = 0;
    while (end < MIN(before->len, after->len) &&
           before->str[before->len - 1 - end] == after->str[after->len - 1 - end])
        end++;
    while (end > 0 && is_in_word(before->str[before->len - end]))
        end--;
    g_string_truncate(before, before->len - end);
    g_string_truncate(after, after->len - end);
}

static GString *value_text(const json_t *value)
{
    g_autofree char *encoded =
        value && !json_is_string(value) ? json_encode(value, JSON_SORT_KEYS) : NULL;
    return g_string_new(encoded ? encoded : json_string_value(value));
}

static void append_attribute(GString *shape, const Task *task, const json_t *attribute)
{
    g_autoptr(GString) before = value_text(json_field(attribute, "before"));
    g_autoptr(GString) after = value_text(json_field(attribute, "after"));
    g_string_append(shape, "\n ");
    append_general(shape, task, json_text_or(attribute, "name", ""), true);
    /* If the new value is unknown until apply, the old one was generated too. */
    if (g_str_equal(after->str, UNKNOWN_VALUE))
        return;
    keep_difference(before, after);
    append_general(g_string_append_c(shape, '\t'), task, before->str, true);
    append_general(g_string_append_c(shape, '\t'), task, after->str, true);
}

char *changes_shape(const Task *task, const json_t *changes)
{
    if (json_array_size(changes) == 0)
        return NULL;
    GString *shape = g_string_new(NULL);
    JSON_EACH (change, changes) {
        g_string_append_printf(shape, "\n%s ", json_text_or(change, "action", ""));
        append_general(shape, task, json_text_or(change, "address", ""), true);
        JSON_EACH (attribute, json_field(change, "attributes"))
            append_attribute(shape, task, attribute);
    }
    return g_string_free(shape, FALSE);
}

bool changes_are_destructive(const json_t *changes)
{
    static const char *const actions[] = {"delete", "replace", "deleted", NULL};
    JSON_EACH (change, changes)
        if (g_strv_contains(actions, json_text_or(change, "action", "")))
            return true;
    return false;
}
