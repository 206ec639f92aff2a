#include "accounts/signing.h"
#include "api/openapi.h"
#include "expect.h"
#include "service/catalog/fetch.h"
#include "service/views/listing.h"
#include "support/rate_limiter.h"
#include "support/text.h"

static void check_vector(const json_t *file, const json_t *vector, bool is_usual)
{
    g_auto(GStrv) target =
        g_strsplit(strchr(json_text(vector, "url") + strlen("https://"), '/'), "?", 2);
    g_autoptr(json_t) headers = json_object();
    JSON_EACH_FIELD (name, value, json_field(vector, "headers")) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        json_object_set(headers, lower, value);
    }
    const char *body = json_text(vector, "body");
    const char *secret = json_text(file, "secret_key");
    WireRequest request = {json_text(vector, "method"),
                           target[0],
                           target[1] ? target[1] : "",
                           headers,
                           body,
                           strlen(body)};
    g_autoptr(Authorization) parsed = authorization_parse(json_text(vector, "authorization"), NULL);
    g_autoptr(GDateTime) date =
        g_date_time_new_from_iso8601(json_text(headers, "x-sdk-date"), NULL);
    cr_assert(parsed);
    cr_expect(signing_matches(&request, parsed, secret), "%s", json_text(vector, "name"));
    cr_expect_not(signing_matches(&request, parsed, "other"));
    cr_expect(signing_check_form(&request, parsed, g_date_time_to_unix(date) + 900, NULL));
    cr_expect_not(signing_check_form(&request, parsed, g_date_time_to_unix(date) + 901, NULL));
    g_autofree char *ours = signing_sign(&request, json_text(file, "access_key"), secret);
    cr_expect_eq(g_str_equal(ours, json_text(vector, "authorization")), is_usual, "%s",
                 json_text(vector, "name"));
}

Test(signing, agrees_with_the_vectors_of_huaweis_sdk)
{
    g_autoptr(json_t) file = json_load_file(SOURCE_DIR "/tests/unit/signing-vectors.json", 0, NULL);
    cr_assert_eq(json_array_size(json_field(file, "vectors")), 14);
    JSON_EACH (vector, json_field(file, "vectors"))
        check_vector(file, vector, true);
    JSON_EACH (vector, json_field(file, "divergent"))
        check_vector(file, vector, false);
}

Test(signing, a_damaged_header_never_proves_a_request)
{
    g_autoptr(json_t) headers = parse("{'host': 'h', 'x-sdk-date': '20260102T030405Z'}");
    WireRequest request = {"GET", "/a", "b=1", headers, "", 0};
    g_autofree char *good = signing_sign(&request, "KEY", "secret");
    g_autoptr(Authorization) original = authorization_parse(good, NULL);
    for (guint32 seed = 1; seed <= 2000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *damaged = mutate(random, good, ",;= a0\n");
        g_autoptr(Authorization) parsed = authorization_parse(damaged, NULL);
        if (parsed && signing_matches(&request, parsed, "secret"))
            cr_assert(g_str_equal(parsed->signature, original->signature) &&
                          g_str_equal(parsed->signed_headers, original->signed_headers),
                      "%s", damaged);
    }
}

Test(listing, a_damaged_filter_is_refused_or_holds_only_ids)
{
    static const char *const names[] = {"region", "stack_domain_id", NULL};
    for (guint32 seed = 1; seed <= 2000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *filter =
            mutate(random, "region==cn-1|region==cn-2,stack_domain_id==007", "|,=' %");

        g_autoptr(GError) error = NULL;
        g_auto(Listing) listing = {0};
        if (!listing_read(&listing, &(ListOptions){.filter = filter}, names, NULL, &error))
            expect_has(error->message, "filter: ");
        FOR_EACH (const char, values, listing.texts)
            cr_assert(g_regex_match_simple("^[\\w-]+(\\|[\\w-]+)*$", values, 0, 0), "%s", filter);
    }
}

Test(fetch, an_origin_covers_its_own_scheme_host_and_port)
{
    static const struct {
        const char *uri;
        bool allowed;
    } rows[] = {
        {"https://b.OBS.cn-1.example.com/a.tf?x=1", true},
        {"https://b.obs.cn-1.example.com:443/", true},
        {"http://127.0.0.1:9/a", true},
        {"http://b.obs.cn-1.example.com/", false},
        {"https://b.obs.cn-1.example.com:8443/", false},
        {"https://b.obs.cn-1.example.com.other.test/", false},
        {"https://other.test/b.obs.cn-1.example.com", false},
        {"https://b.obs.cn-1.example.com@other.test/", false},
        {"https://other.test#.obs.x.example.com", false},
        {"ftp://127.0.0.1/", false},
        {"", false},
    };
    g_autoptr(json_t) list = parse("['https://*.obs.*.example.com', 'http://127.0.0.1:*']");
    g_autoptr(GPtrArray) origins = json_to_strings(list);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        cr_expect_eq(fetch_is_allowed(origins, rows[i].uri), rows[i].allowed, "%s", rows[i].uri);
}

Test(rate_limiter, allows_a_burst_and_then_the_rate)
{
    RateLimiter *limiter = rate_limiter_new(0.5, 2);
    const gint64 second = G_USEC_PER_SEC;
    cr_expect_eq(rate_limiter_take(limiter, "a", 0) + rate_limiter_take(limiter, "a", 1), 0);
    cr_expect_eq(rate_limiter_take(limiter, "a", 2), 2);
    cr_expect_eq(rate_limiter_take(limiter, "b", 2), 0);
    cr_expect_eq(rate_limiter_take(limiter, "a", 2 * second), 0);
    cr_expect_eq(rate_limiter_take(limiter, "a", 3 * second), 1);
    rate_limiter_free(limiter);
}

Test(api, the_manual_lists_every_action)
{
    g_autoptr(GPtrArray) actions = openapi_actions();
    g_autofree char *manual =
        text_read_file(SOURCE_DIR "/docs/reference/security.md", G_MAXINT, NULL);
    FOR_EACH (const char, action, actions)
        expect_has(manual, action);
}
