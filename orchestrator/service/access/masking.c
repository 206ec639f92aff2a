#include "service/access/masking.h"

#include "store/sets.h"
#include "store/sqlite/damage.h"
#include "support/list.h"

#include <string.h>

typedef struct {
    Call *call;
    const char *set_name;
    bool with_sets;
} Masker;

/* Bytes past ASCII count, since a set's name may be in any script. */
static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '-' || byte == '_' || (guchar)byte >= 0x80;
}

/* A path may hold spaces, so the text is compared with each. Returns the longest that fits. */
static const Unit *unit_at(const Org *org, const char *text)
{
    const Unit *found = NULL;
    FOR_EACH (const Unit, unit, org->units)
        if (unit->parent && g_str_has_prefix(text, unit->path) &&
            !is_word_byte(text[strlen(unit->path)]) &&
            (!found || strlen(unit->path) > strlen(found->path)))
            found = unit;
    return found;
}

/* A set may be named like any word, so only a quoted one counts, or a link of a cycle. */
static bool is_hidden_set(const Masker *masker, const char *word, const char *text, const char *at)
{
    Call *call = masker->call;
    const char *after = at + strlen(word);
    bool is_marked = (at > text && at[-1] == '\'' && *after == '\'') ||
                     g_str_has_prefix(after, " -> ") ||
                     (at - text >= 3 && g_str_has_prefix(at - 3, "-> "));
    if (!masker->with_sets || !is_marked || limits_take_set(call->limits, word))
        return false;
    OVERLOOK_DAMAGE(call->store);
    g_autoptr(StackSet) set = sets_find(call->store, call->caller.owner_id, word);
    return set != NULL;
}

/* Returns the length of the name at `at`, at least 1, and says whether it is hidden. */
static size_t read_name(const Masker *masker, const char *text, const char *at, bool *is_hidden)
{
    const Org *org = masker->call->org;
    const Limits *limits = masker->call->limits;
    const Unit *unit =
        *at == '/' && (at == text || !is_word_byte(at[-1])) ? unit_at(org, at) : NULL;
    *is_hidden = unit && !limits_touch_unit(limits, masker->set_name, unit->id);
    if (unit)
        return strlen(unit->path);
    size_t length = 0;
    while (is_word_byte(at[length]))
        length++;
    if (length == 0)
        return 1;
    g_autofree char *word = g_strndup(at, length);
    const Account *account = org_account(org, word);
    /* In "user:ann@ACCOUNT" it says who acted, and not where. */
    bool is_callers = at > text && at[-1] == '@';
    if (account && !is_callers && !limits_take_account(limits, masker->set_name, word)) {
        g_autofree char *label = g_strdup_printf(" (%s)", account->name);
        *is_hidden = true;
        return length + (g_str_has_prefix(at + length, label) ? strlen(label) : 0);
    }
    *is_hidden = (org_unit(org, word) && !limits_touch_unit(limits, masker->set_name, word)) ||
                 is_hidden_set(masker, word, text, at);
    return length;
}

static char *mask(const Masker *masker, const char *text, const char *known)
{
    if (!text || !limits_bind(masker->call->limits))
        return g_strdup(text);
    GString *masked = g_string_new(NULL);
    for (const char *at = text; *at;) {
        bool is_hidden = false;
        size_t length = read_name(masker, text, at, &is_hidden);
        g_autofree char *name = is_hidden ? g_strndup(at, length) : NULL;
        if (name && !(known && strstr(known, name)))
            g_string_append(masked, MASKED_NAME);
        else
            g_string_append_len(masked, at, (gssize)length);
        at += length;
    }
    return g_string_free(masked, FALSE);
}

char *masking_apply(Call *call, const char *set_name, const char *text, const char *known)
{
    return mask(&(Masker){call, set_name, true}, text, known);
}

void masking_apply_to(Call *call, const char *set_name, json_t *object, const char *key)
{
    g_autofree char *masked = masking_apply(call, set_name, json_text(object, key), NULL);
    json_put_text(object, key, masked);
}

bool masking_finds_place(Call *call, const char *set_name, const char *text)
{
    g_autofree char *masked = mask(&(Masker){call, set_name, false}, text, NULL);
    return g_strcmp0(masked, text) != 0;
}
