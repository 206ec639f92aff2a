/* The short texts in requests: filters, conditions, timetables and signatures. */
#include "accounts/signing.h"
#include "cli/options/specs.h"
#include "fuzz.h"
#include "model/targets.h"
#include "model/timetable.h"
#include "service/views/listing.h"

/* Each value is one that the filter gives for that name, and that the name can have. */
static void check_member(const char *filter, const char *name, const char *member,
                         const char *const *choices)
{
    g_auto(GStrv) values = g_strsplit(member ? member : "", "|", -1);
    for (char **value = values; *value; value++) {
        g_autofree char *term = g_strconcat(name, "==", *value, NULL);
        g_assert_nonnull(strstr(filter, term));
        g_assert_true(choices ? g_strv_contains(choices, *value) : org_check_id(*value, "", NULL));
    }
    /* Dropping a term would list more than was asked for. */
    g_autofree char *opening = g_strconcat(name, "==", NULL);
    g_assert_true(member || !strstr(filter, opening) || strchr(filter, ';'));
}

void fuzz_filter(const char *text)
{
    static const char *const names[] = {"status", "action", "region", "stack_domain_id", NULL};
    GError *error = NULL;

    g_auto(Listing) listing = {0};
    if (!fuzz_outcome(
            listing_read(&listing,
                         &(ListOptions){.filter = g_utf8_validate(text, -1, NULL) ? text : NULL},
                         names, OPERATION_STATUS_NAMES, &error),
            &error))
        return;
    check_member(text, "status", listing.filter.status, OPERATION_STATUS_NAMES);
    check_member(text, "action", listing.filter.kind, ACTION_NAMES);
    check_member(text, "region", listing.filter.region, NULL);
    check_member(text, "stack_domain_id", listing.filter.account_id, NULL);
}

/* --tag and --exclude-tag with the same condition part the accounts between them. */
static void check_tag(const char *condition)
{
    g_autoptr(json_t) tags = json_pack("{ss ss}", "tier", "gold", "a", "b=c");
    g_autoptr(json_t) with = json_pack("{s[s]}", "tags", condition);
    g_autoptr(json_t) without = json_pack("{s[s]}", "excluded_tags", condition);
    g_autoptr(Targets) included = targets_from_json(with);
    g_autoptr(Targets) excluded = targets_from_json(without);
    static const char *const met[] = {"tier", "tier=gold", "a", "a=b=c", NULL};
    g_assert_cmpint(targets_allow_tags(included, tags), ==, g_strv_contains(met, condition));
    g_assert_cmpint(targets_allow_tags(excluded, tags), !=, g_strv_contains(met, condition));
}

void fuzz_condition(const char *text)
{
    GError *error = NULL;
    check_tag(text);
    g_autoptr(json_t) condition = spec_condition(text, &error);
    fuzz_outcome(condition, &error);
    g_autoptr(json_t) dependency = spec_dependency(text, strchr(text, '='), &error);
    if (fuzz_outcome(dependency, &error))
        g_assert_nonnull(json_text(dependency, "set"));
    g_autoptr(json_t) wave = spec_wave(text, &error);
    if (!fuzz_outcome(wave, &error))
        return;
    /* A wave is shown as it can be typed. */
    g_autofree char *shown = spec_wave_text(wave);
    g_autoptr(json_t) again = spec_wave(shown, &error);
    g_assert_no_error(error);
    g_assert_true(json_equal(again, wave));
}

static void check_timetable(const char *cron, const char *rate, const char *zone, gint64 now)
{
    const gint64 nine_years = (gint64)9 * 366 * 24 * 3600 * 1000;
    GError *error = NULL;
    g_autoptr(Timetable) timetable = timetable_parse(cron, rate, zone, &error);
    if (!fuzz_outcome(timetable, &error))
        return;
    for (int run = 0; run < 3; run++) {
        gint64 next = timetable_next(timetable, 0, now);
        g_assert_true(now < next && next - now < nine_years);
        /* When it is asked makes no difference, so no run is lost. */
        g_assert_cmpint(timetable_next(timetable, 0, now + (next - now) / 2), ==, next);
        g_assert_cmpint(timetable_next(timetable, 0, next - 1), ==, next);
        now = next;
    }
}

/* RULE|ZONE|MINUTES, the last counted from the start of 2026. */
void fuzz_timetable(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "|", 3);
    const char *rule = parts[0] ? parts[0] : "";
    const char *zone = parts[0] ? parts[1] : NULL;
    guint64 minutes = zone && parts[2] ? g_ascii_strtoull(parts[2], NULL, 10) % 50000000 : 0;
    gint64 now = (1767225600 + (gint64)minutes * 60) * 1000;
    check_timetable(rule, NULL, zone, now);
    check_timetable(NULL, rule, zone, now);
}

/* What Stackfan signs it accepts, under that key alone. */
static void check_signing(const WireRequest *request)
{
    g_autofree char *header = signing_sign(request, "ACCESS", "secret");
    g_autoptr(Authorization) own = authorization_parse(header, NULL);
    g_assert_true(own && signing_matches(request, own, "secret"));
    g_assert_false(signing_matches(request, own, "other"));
}

/* Lines: the header, the date, the path, the query and the body. */
void fuzz_authorization(const char *text)
{
    g_autofree char *padded = g_strconcat(text, "\n\n\n\n", NULL);
    g_auto(GStrv) lines = g_strsplit(padded, "\n", 5);
    g_autoptr(json_t) headers = json_pack("{ss}", "host", "h");
    json_put_text(headers, SIGNING_DATE_HEADER, lines[1]);
    WireRequest request = {"POST", lines[2], lines[3], headers, lines[4], strlen(lines[4])};
    check_signing(&request);
    GError *error = NULL;
    g_autoptr(Authorization) given = authorization_parse(lines[0], &error);
    if (!fuzz_outcome(given, &error))
        return;
    g_assert_true(*given->access_key && strstr(lines[0], given->access_key));
    g_assert_true(strlen(given->signature) == 64 && g_str_has_suffix(lines[0], given->signature));
    if (fuzz_outcome(signing_check_form(&request, given, 1767225600, &error), &error))
        g_assert_nonnull(strcasestr(given->signed_headers, SIGNING_DATE_HEADER));
    g_assert_false(signing_matches(&request, given, "secret"));
}
