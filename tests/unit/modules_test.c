#include "expect.h"
#include "fuzz/fuzz.h"
#include "template/address.h"
#include "template/ignore_rules.h"
#include "template/module.h"

Test(addresses, lose_their_credentials_and_nothing_else)
{
    static const char *const rows[][2] = {
        {"git::https://robot:word@host/r.git//m?ref=v1", "git::https://host/r.git//m?ref=v1"},
        {"git::https://token@host/r.git", "git::https://host/r.git"},
        {"git::ssh://git@host/r.git?sshkey=AAAA&ref=v1", "git::ssh://git@host/r.git?ref=v1"},
        {"git::ssh://git:word@host/r.git", "git::ssh://git@host/r.git"},
        {"git@host:team/r.git?ref=a@b", "git@host:team/r.git?ref=a@b"},
        {"https://host/a@1.zip?X-Amz-Signature=ff&archive=zip", "https://host/a@1.zip?archive=zip"},
        {"https://host/a.zip?sha=v2&private_token=ff", "https://host/a.zip?sha=v2"},
        {"https://host/a.zip?build=7", "https://host/a.zip?build=withheld-a24ade"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *clean = address_without_credentials(rows[i][0], NULL);
        expect_text(clean, rows[i][1]);
    }
}

Test(addresses, are_allowed_only_at_or_below_a_listed_one)
{
    static const struct {
        const char *address;
        bool allowed;
    } rows[] = {
        {"git::https://git.example.com/team/r.git?ref=v1", true},
        {"git::https://robot:word@git.example.com/team", true},
        {"acme/role/aws", true},
        {"registry.terraform.io/acme/role/aws", true},
        {"git::https://git.example.com/teamwork/r.git", false},
        {"git::https://git.example.com/team/../other", false},
        {"git::https://git.example.com/team/%2E%2e/other", false},
        {"git::https://git.example.com@other.test/team", false},
        {"git::https://other.test#@git.example.com/team", false},
        {"git::https://other.test/.example.com/team", false},
        {"git::https://other.test?.example.com/team", false},
        {"acme/role/google", false},
        {"other.test/acme/role/aws", false},
    };
    g_autoptr(GPtrArray) patterns = strings_new();
    strings_add(patterns, "git::https://*.example.com/team");
    strings_add(patterns, "acme/*/aws");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        cr_expect_eq(address_is_allowed(rows[i].address, patterns), rows[i].allowed, "%s",
                     rows[i].address);
}

Test(ignore_rules, are_read_as_terraform_reads_them)
{
    static const char text[] = "*.log\n!keep.log\n/top\nbuild/\nsrc/gen\nold/**/x\nall/**\n";
    static const char *const ignored[] = {"a.log", "d/a.log",   "top",
                                          "top/a", "d/build/a", "d/src/gen/a",
                                          "old/x", "old/a/b/x", "all/a"};
    static const char *const kept[] = {"d/keep.log", "d/top", "build", "src/genesis",
                                       "old/y",      "all",   "log"};
    g_autoptr(GBytes) content = g_bytes_new_static(text, sizeof text - 1);
    g_autoptr(GPtrArray) rules = ignore_rules_new();
    cr_assert(ignore_rules_add(rules, ".", content, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        cr_expect(ignore_rules_match(rules, ignored[i], false), "%s", ignored[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        cr_expect_not(ignore_rules_match(rules, kept[i], false), "%s", kept[i]);
}

/* Joins up to `most` pieces, of which there are `count`. */
static char *random_join(GRand *random, const char *const *pieces, int count, int most)
{
    GString *text = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 0, most + 1); left > 0; left--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, count)]);
    return g_string_free(text, FALSE);
}

Test(modules, random_addresses_rules_and_paths_keep_their_promises)
{
    static const char *const parts[] = {"git::", "https://", "ssh://", "u:p@", "@", "x.example.com",
                                        "/team", "/",        "//",     "..",   "?", "&",
                                        "ref=1", "k=v",      "#"};
    static const char *const globs[] = {"a", "b",  "docs", "/",     "*", "**",
                                        "!", "\n", "\n",   ".venv", "?", "["};
    static const char *const names[] = {"a/", "b/", "ab/"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        g_autofree char *address = random_join(random, parts, G_N_ELEMENTS(parts), 9);
        g_autofree char *rules = random_join(random, globs, G_N_ELEMENTS(globs), 12);
        fuzz_address(address);
        fuzz_ignore(rules);
        g_autofree char *one = random_join(random, names, G_N_ELEMENTS(names), 4);
        g_autofree char *other = random_join(random, names, G_N_ELEMENTS(names), 4);
        g_autofree char *from = module_follow_path(".", one);
        g_autofree char *to = module_follow_path(".", other);
        g_autofree char *path = module_path_between(from, to);
        g_autofree char *reached = module_follow_path(from, path);
        cr_assert(module_source_is_path(path), "%s", path);
        expect_text(reached, to);
    }
}
