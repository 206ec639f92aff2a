#include "fuzz.h"
#include "template/address.h"
#include "template/ignore_rules.h"

void fuzz_address(const char *text)
{
    g_autofree char *subdirectory = NULL;
    g_autofree char *package = address_split(text, &subdirectory);
    g_assert_cmpint(strlen(package) + (subdirectory ? strlen(subdirectory) + 2 : 0), ==,
                    strlen(text));
    g_autoptr(GPtrArray) removed = strings_new();
    g_autofree char *clean = address_without_credentials(package, NULL);
    g_autofree char *again = address_without_credentials(clean, removed);
    g_assert_cmpstr(again, ==, clean);
    g_assert_cmpint(removed->len, ==, 0);
    g_autoptr(GPtrArray) patterns = strings_new();
    g_assert_false(address_is_allowed(package, patterns));
    strings_add(patterns, "git::https://*.example.com/team");
    if (address_is_allowed(package, patterns))
        g_assert_true(address_is_allowed(clean, patterns) && strstr(clean, ".example.com/team"));
}

void fuzz_ignore(const char *text)
{
    static const char *const paths[][2] = {
        {"a", "a/b"}, {"a", "a/b/c.tf"}, {"docs", "docs/keep.md"}, {"x/.venv", "x/.venv/bin"}};
    GError *error = NULL;
    g_autoptr(GBytes) content = g_bytes_new(text, strlen(text));
    g_autoptr(GPtrArray) rules = ignore_rules_new();
    if (!fuzz_outcome(ignore_rules_add(rules, ".", content, &error), &error))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (ignore_rules_match(rules, paths[i][0], true) &&
            !ignore_rules_may_except(rules, paths[i][0]))
            g_assert_true(ignore_rules_match(rules, paths[i][1], false));
}
