/* Assertions for the unit tests. Each shows the whole of what it got. */
#pragma once

#include "support/json.h"
#include "support/list.h"

#include <criterion/criterion.h>
#include <string.h>

static inline void expect_has(const char *text, const char *part)
{
    cr_expect(text && strstr(text, part), "expected '%s' in:\n%s", part, text ? text : "NULL");
}

static inline void expect_lacks(const char *text, const char *part)
{
    cr_expect(text && !strstr(text, part), "did not expect '%s' in:\n%s", part,
              text ? text : "NULL");
}

static inline void expect_text(const char *text, const char *wanted)
{
    cr_expect(g_strcmp0(text, wanted) == 0, "expected '%s', got '%s'", wanted ? wanted : "NULL",
              text ? text : "NULL");
}

/* JSON written with single quotes for double ones. */
static inline json_t *parse(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    json_t *value = json_loads(json, JSON_DECODE_ANY, NULL);
    cr_assert(value, "not JSON: %s", text);
    return value;
}

static inline void expect_json(const json_t *value, const char *wanted)
{
    g_autoptr(json_t) expected = parse(wanted);
    g_autofree char *got = value ? json_encode(value, 0) : g_strdup("NULL");
    cr_expect(json_equal(value, expected), "expected %s, got %s", wanted, got);
}

/* Checks that *error says `part`, and clears it. */
static inline void expect_error(GError **error, const char *part)
{
    expect_has(*error ? (*error)->message : NULL, part);
    g_clear_error(error);
}

static inline void assert_no_error(const GError *error)
{
    cr_assert(!error, "%s", error ? error->message : "");
}

/* A number in [0, bound). */
static inline int pick(GRand *random, size_t bound)
{
    return g_rand_int_range(random, 0, (int)bound);
}

/* `text` with a few bytes replaced, dropped or repeated, kept as valid UTF-8. */
static inline char *mutate(GRand *random, const char *text, const char *alphabet)
{
    g_autoptr(GString) out = g_string_new(text);
    for (int edits = 1 + pick(random, 4); edits > 0 && out->len > 1; edits--) {
        int at = pick(random, out->len);
        int kind = pick(random, 7);
        if (kind == 0)
            g_string_truncate(out, (gsize)at);
        else if (kind <= 2)
            g_string_erase(out, at, 1);
        else
            g_string_insert_c(out, at, alphabet[pick(random, strlen(alphabet))]);
    }
    return g_utf8_make_valid(out->str, -1);
}
