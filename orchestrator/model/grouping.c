#include "model/grouping.h"

#include "support/change_marks.h"

#include <string.h>

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

/* Shorter words with digits are more often error codes or settings than ids. */
enum {
    SHORTEST_GENERATED_ID = 6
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

static bool is_generated(const char *word, size_t length)
{
    return length >= SHORTEST_GENERATED_ID && strspn(word, G_CSET_a_2_z G_CSET_A_2_Z) != length;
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

static void append_general(GString *shape, const Task *task, const char *text)
{
    for (const char *at = text; *at;) {
        size_t own =
            MAX(own_word_at(task, at), form_at(at, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"));
        own = MAX(own, MAX(form_at(at, "xxTxx:xx:xx"), form_at(at, " xx:xx:xx")));
        size_t word = strspn(at, ALPHANUMERIC);
        size_t length = own ? own : MAX(word, 1);
        if (own || is_generated(at, word))
            g_string_append_c(shape, '#');
        else
            g_string_append_len(shape, at, (gssize)length);
        at += length;
    }
}

char *failure_group_of(const Task *task, const char *reason)
{
    g_autoptr(GString) shape = g_string_new(NULL);
    append_general(shape, task, reason);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, shape->str, -1);
    return g_strdup_printf("error-%.12s", digest);
}

void changes_drop_digests(json_t *changes)
{
    JSON_EACH (change, changes) {
        json_object_del(change, CHANGES_DIGEST);
        json_object_del(change, CHANGES_ORIGINAL);
        changes_drop_digests(json_field(change, "attributes"));
    }
}

bool changes_are_destructive(const json_t *changes)
{
    /* What an invoked action does is not in the plan, and may be to delete. */
    static const char *const actions[] = {"delete", "replace", "deleted", "invoke", NULL};
    JSON_EACH (change, changes)
        if (g_strv_contains(actions, json_text_or(change, "action", "")))
            return true;
    return false;
}
