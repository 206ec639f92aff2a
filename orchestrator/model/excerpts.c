#include "model/excerpts.h"

#include "model/own_words.h"
#include "support/bounds.h"
#include "support/text.h"

#include <string.h>

/* This much is shown before a difference. */
enum {
    CONTEXT_BYTES = 64
};

static const char *const SIDES[] = {"before", "after"};

static char *text_of(const json_t *values, const char *side)
{
    return json_field(values, side) ? json_display(json_field(values, side)) : g_strdup("");
}

static const json_t *first_instance(const json_t *variant)
{
    return json_array_get(json_field(variant, "instances"), 0);
}

/* Cuts a long side so that it shows the byte at `offset`. Returns how many bytes of its end are
   lost. */
static size_t cut(json_t *values, const char *side, const char *text, size_t offset)
{
    size_t length = strlen(text);
    if (length <= MAX_CHANGE_VALUE_BYTES)
        return 0;
    offset = MIN(offset, length);
    const char *start = offset < MAX_CHANGE_VALUE_BYTES / 2
                            ? text
                            : g_utf8_find_prev_char(text, text + offset - CONTEXT_BYTES);
    g_autofree char *excerpt = g_strconcat(start == text ? "" : "...", start, NULL);
    size_t whole = strlen(excerpt);
    text_truncate(excerpt, MAX_CHANGE_VALUE_BYTES);
    json_put_text(values, side, excerpt);
    return whole > MAX_CHANGE_VALUE_BYTES ? whole - strlen(excerpt) + strlen("...") : 0;
}

static size_t where_it_changes(const json_t *values)
{
    g_autofree char *before = text_of(values, "before");
    g_autofree char *after = text_of(values, "after");
    size_t same = 0;
    while (before[same] && before[same] == after[same])
        same++;
    return same;
}

void excerpt_alone(json_t *values)
{
    size_t offset = where_it_changes(values);
    for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++) {
        g_autofree char *text = text_of(values, SIDES[i]);
        cut(values, SIDES[i], text, offset);
    }
}

/* Whether the last `length` bytes of `text` end the other's text too, but for own words. */
static bool ends_alike(const json_t *instance, const char *text, size_t length, const json_t *other,
                       const char *other_text)
{
    for (OwnWords words = 0; words <= ALL_OWN_WORDS; words++) {
        g_autofree char *own = own_words_pattern(instance, words, text);
        g_autofree char *end = own_words_pattern(instance, words, text + strlen(text) - length);
        g_autofree char *others = own_words_pattern(other, words, other_text);
        if (g_str_has_suffix(others, own + strlen(own) - MIN(strlen(end), strlen(own))))
            return true;
    }
    return false;
}

bool excerpt_beside(json_t *variant, const json_t *other)
{
    size_t change = where_it_changes(variant);
    bool differs = false;
    for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++) {
        g_autofree char *text = text_of(variant, SIDES[i]);
        g_autofree char *other_text = text_of(other, SIDES[i]);
        const char *at = text;
        const char *other_at = other_text;
        own_words_skip_alike(first_instance(variant), &at, first_instance(other), &other_at);
        bool is_alike = !*at && !*other_at;
        size_t lost = cut(variant, SIDES[i], text, is_alike ? change : (size_t)(at - text));
        differs |=
            lost && !is_alike &&
            !ends_alike(first_instance(variant), text, lost, first_instance(other), other_text);
    }
    return differs;
}
