#include "cli/provenance/ci_job.h"
#include "expect.h"
#include "fuzz/fuzz.h"
#include "model/provenance.h"

Test(provenance, an_address_loses_its_credentials_or_is_not_stated)
{
    static const char *const cases[][2] = {
        {"https://h.example/o/r.git/", "https://h.example/o/r"},
        {"https://gitlab-ci-token:secret@h.example:8443/o/r.git", "https://h.example:8443/o/r"},
        {"https://secret@h.example/o/r", "https://h.example/o/r"},
        {"https://me@mail.example:secret@h.example/r", "https://h.example/r"},
        {"https://h.example/r?private_token=secret#secret", "https://h.example/r"},
        {"ssh://git@[::1]:22/o/r.git", "ssh://[::1]:22/o/r"},
        {"git@h.example:o/r.git", "h.example:o/r"},
        {"https://me:12/secret@h.example/r", NULL},
        {"https://h.example/r?token=a@secret", NULL},
        {"https://me:secret/r", NULL},
        {"ext::ssh -i secret h.example", NULL},
        {"helper::https://me:secret@h.example/r", NULL},
        {"/home/me/r.git", NULL},
        {"../r", NULL},
        {"file:///home/me/r", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *clean = provenance_clean_address(cases[i][0]);
        cr_expect(g_strcmp0(clean, cases[i][1]) == 0, "%s gave %s", cases[i][0], clean);
    }
}

Test(provenance, no_password_survives_whatever_it_holds)
{
    static const char *const starts[] = {"https://", "ssh://u:", "https://u:", "u:", "x::http://"};
    static const char alphabet[] = "a1:/@?#;.%[] \\";
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) address = g_string_new(starts[round % G_N_ELEMENTS(starts)]);
        for (int left = g_rand_int_range(random, 1, 6); left > 0; left--)
            if (g_rand_boolean(random))
                g_string_append(address, "secret");
            else
                g_string_append_c(address,
                                  alphabet[g_rand_int_range(random, 0, sizeof alphabet - 1)]);
        g_string_append(address, "@h.example/o/r.git");
        g_autofree char *clean = provenance_clean_address(address->str);
        cr_assert(!clean || !strstr(clean, "secret"), "%s gave %s", address->str, clean);
        g_autoptr(json_t) stated = json_pack("{ss}", "repository", address->str);
        g_autofree char *header = provenance_to_header(stated);
        fuzz_provenance(header);
    }
}

Test(provenance, a_bad_header_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"%", "percent-encoded JSON object"},
        {"[]", "percent-encoded JSON object"},
        {"{\"branch\":\"main\"}", "takes only"},
        {"{\"dirty\":\"no\"}", "true or false"},
        {"{\"commit\":1234567}", "must be a string"},
        {"{\"commit\":\"main\"}", "hexadecimal"},
        {"{\"repository\":\"a\\nb\"}", "one line"},
        {"{\"repository\":\"a\\u001b[2J\"}", "one line"},
        {"{\"repository\":\"a\\u202eb\"}", "one line"},
        {"{\"repository\":\"https://u:a/b@h/r\"}", "credential"},
        {"{\"pull_request\":\"javascript:alert(1)\"}", "http or https"},
        {"{\"pull_request\":\"https://u:p@h/1\"}", "no user or password"},
        {"{\"pull_request\":\"https://h/1)<b>\"}", "percent-encoded"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) read = provenance_from_header(cases[i][0], &error);
        cr_expect(!read && error && strstr(error->message, cases[i][1]), "%s", cases[i][0]);
    }
}

Test(provenance, one_repository_has_many_addresses)
{
    static const char job[] = "https://h.example/Org/r";
    cr_expect(ci_job_is_same_repository("h.example:org/r", job));
    cr_expect(ci_job_is_same_repository("ssh://h.example:2222/org/r", job));
    cr_expect_not(ci_job_is_same_repository("https://other.example/org/r", job));
    cr_expect_not(ci_job_is_same_repository("https://h.example/org/r2", job));
    cr_expect_not(ci_job_is_same_repository(NULL, NULL));
}
