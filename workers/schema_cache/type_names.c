#include "workers/schema_cache/type_names.h"

#include "support/bounds.h"
#include "support/list.h"

#include <string.h>

static bool is_word_character(gunichar character)
{
    return character < 0x80 && (g_ascii_isalnum(character) || character == '_' || character == '-');
}

/* Reads the character at text[*at], and moves on. */
static gunichar take_character(const char *text, size_t size, size_t *at)
{
    guchar first = text[(*at)++];
    if (first != '\\' || *at == size)
        return first;
    char kind = text[*at];
    if (kind == 'n' || kind == 'r' || kind == 't' || kind == '\\') {
        (*at)++;
        return ' ';
    }
    size_t digits = kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
    if (digits == 0 || size - *at <= digits)
        return first;
    gunichar code = 0;
    for (size_t i = 1; i <= digits; i++) {
        int digit = g_ascii_xdigit_value(text[*at + i]);
        if (digit < 0)
            return first;
        code = code << 4 | (gunichar)digit;
    }
    *at += digits + 1;
    return code;
}

GHashTable *type_names_new(void)
{
    return g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
}

bool type_names_scan(GHashTable *names, const char *text, size_t size)
{
    g_autoptr(GString) word = g_string_new(NULL);
    for (size_t at = 0; at < size || word->len > 0;) {
        gunichar character = at < size ? take_character(text, size, &at) : ' ';
        if (is_word_character(character)) {
            g_string_append_c(word, (char)character);
        } else if (word->len > 0) {
            if (word->len <= MAX_TYPE_NAME && !g_hash_table_contains(names, word->str))
                g_hash_table_add(names, g_strdup(word->str));
            g_string_truncate(word, 0);
            if (g_hash_table_size(names) > MAX_TYPE_WORDS)
                return false;
        }
    }
    return true;
}

bool type_names_rule_out(GHashTable *names, const char *name, size_t size)
{
    if (size == 0 || size > MAX_TYPE_NAME)
        return false;
    char word[MAX_TYPE_NAME + 1];
    for (size_t i = 0; i < size; i++) {
        if (!is_word_character((guchar)name[i]))
            return false;
        word[i] = name[i];
    }
    word[size] = '\0';
    return !g_hash_table_contains(names, word);
}

char *type_names_format(GHashTable *names)
{
    g_autofree char **words = (char **)g_hash_table_get_keys_as_array(names, NULL);
    return g_strjoinv("\n", words);
}
