#include "model/own_words.h"

#include <string.h>

static const struct {
    const char *field;
    const char *placeholder;
} WORDS[] = {{"stack_domain_id", "${account_id}"},
             {"region", "${region}"},
             {"account_name", "${account_name}"}};

enum {
    SUBSETS = 1 << G_N_ELEMENTS(WORDS)
};

char *own_words_pattern(const json_t *instance, OwnWords words, const char *text)
{
    const char *own[G_N_ELEMENTS(WORDS)];
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++)
        own[i] = words & (1U << i) ? json_text_or(instance, WORDS[i].field, "") : "";
    GString *pattern = g_string_new(NULL);
    for (const char *at = text; *at;) {
        const char *placeholder = *at == '$' ? "$$" : NULL;
        size_t longest = 0;
        bool starts_word = at == text || !g_ascii_isalnum(at[-1]);
        for (size_t i = 0; starts_word && i < G_N_ELEMENTS(WORDS); i++) {
            size_t length = strlen(own[i]);
            if (length > longest && strncmp(at, own[i], length) == 0 &&
                !g_ascii_isalnum(at[length])) {
                longest = length;
                placeholder = WORDS[i].placeholder;
            }
        }
        if (placeholder)
            g_string_append(pattern, placeholder);
        else
            g_string_append_c(pattern, *at);
        at += MAX(longest, 1);
    }
    return g_string_free(pattern, FALSE);
}

json_t *own_words_pattern_of(const json_t *instance, OwnWords words, json_t *value)
{
    /* A pattern would end at a NUL in the text, so such a text stays as it is. */
    if (json_is_text(value) && strlen(json_string_value(value)) == json_string_length(value)) {
        g_autofree char *text = own_words_pattern(instance, words, json_string_value(value));
        return json_string(text);
    }
    if (!json_is_array(value) && !json_is_object(value))
        return json_incref(value);
    json_t *copy = json_is_array(value) ? json_array() : json_object();
    JSON_EACH (item, value)
        json_array_append_new(copy, own_words_pattern_of(instance, words, item));
    JSON_EACH_FIELD (key, item, value) {
        g_autofree char *name = own_words_pattern(instance, words, key);
        json_object_set_new(copy, name, own_words_pattern_of(instance, words, item));
    }
    return copy;
}

/* Returns the length of `word` if the text starts with it as a whole word, or else 0. */
static size_t word_at(const char *text, const char *word)
{
    size_t length = strlen(word);
    return strncmp(text, word, length) == 0 && !g_ascii_isalnum(text[length]) ? length : 0;
}

void own_words_skip_alike(const json_t *instance, const char **text, const json_t *other,
                          const char **other_text)
{
    for (bool starts_word = true; **text;) {
        size_t step = 0;
        size_t other_step = 0;
        for (size_t i = 0; starts_word && i < G_N_ELEMENTS(WORDS); i++) {
            size_t own = word_at(*text, json_text_or(instance, WORDS[i].field, ""));
            size_t others = word_at(*other_text, json_text_or(other, WORDS[i].field, ""));
            if (own > step && others) {
                step = own;
                other_step = others;
            }
        }
        if (!step && **text != **other_text)
            return;
        starts_word = !step && !g_ascii_isalnum(**text);
        *text += MAX(step, 1);
        *other_text += MAX(other_step, 1);
    }
}

OwnWords own_words_in(const json_t *instance, const char *text)
{
    OwnWords words = 0;
    for (size_t i = 0; text && i < G_N_ELEMENTS(WORDS); i++) {
        const char *word = json_text_or(instance, WORDS[i].field, "");
        if (*word && strstr(text, word))
            words |= 1U << i;
    }
    return words;
}

typedef struct {
    char *digest;
    size_t count; /* of the instances that offer it */
} Key;

/* An instance's key for each subset of words. It is NULL where a smaller subset gives the same. */
typedef struct {
    Key *keys[SUBSETS];
} Offer;

struct KeyChoice {
    KeyMaker make_key;
    GHashTable *keys; /* by digest */
    GArray *offers;
};

KeyChoice *key_choice_new(KeyMaker make_key)
{
    KeyChoice choice = {make_key, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        g_array_new(FALSE, FALSE, sizeof(Offer))};
    return g_memdup2(&choice, sizeof choice);
}

void key_choice_free(KeyChoice *choice)
{
    g_hash_table_unref(choice->keys);
    g_array_unref(choice->offers);
    g_free(choice);
}

static Key *find_or_add(KeyChoice *choice, const char *text)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    Key *key = g_hash_table_lookup(choice->keys, digest);
    if (!key) {
        key = g_new0(Key, 1);
        key->digest = g_steal_pointer(&digest);
        g_hash_table_insert(choice->keys, key->digest, key);
    }
    return key;
}

void key_choice_add(KeyChoice *choice, const json_t *instance, OwnWords present,
                    const json_t *subject)
{
    Offer offer = {0};
    for (OwnWords words = 0; words < SUBSETS; words++) {
        if (words & ~present)
            continue;
        g_autofree char *text = choice->make_key(instance, words, subject);
        Key *key = find_or_add(choice, text);
        bool is_new = true;
        for (OwnWords earlier = 0; earlier < words; earlier++)
            is_new &= offer.keys[earlier] != key;
        key->count += is_new;
        offer.keys[words] = is_new ? key : NULL;
    }
    g_array_append_val(choice->offers, offer);
}

const char *key_choice_get(const KeyChoice *choice, size_t index, OwnWords *words)
{
    const Offer *offer = &g_array_index(choice->offers, Offer, index);
    *words = 0;
    for (OwnWords other = 1; other < SUBSETS; other++)
        if (offer->keys[other] && offer->keys[other]->count > offer->keys[*words]->count)
            *words = other;
    return offer->keys[*words]->digest;
}
