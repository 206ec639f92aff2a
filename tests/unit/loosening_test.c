#include "expect.h"
#include "model/loosening.h"

enum {
    CASES = 5000,
    FLEET = 40 /* places, of which each fourth is in the OU "dev" */
};

static json_t *any_wave(GRand *random)
{
    static const char *const sizes[] = {"{'count': 1}",
                                        "{'count': 3}",
                                        "{'percentage': 10}",
                                        "{'percentage': 50}",
                                        "{'when': {'ou': 'dev'}}",
                                        "{'when': {'ou': 'dev'}, 'count': 3}"};
    static const char *const parts[] = {"{'gate': true}",       "{'health': 'a'}",
                                        "{'health': 'b'}",      "{'bake_seconds': 5}",
                                        "{'bake_seconds': 60}", "{'tolerance': 1}"};
    json_t *wave = parse(sizes[pick(random, G_N_ELEMENTS(sizes))]);
    for (int left = pick(random, 3); left > 0; left--)
        json_object_update_new(wave, parse(parts[pick(random, G_N_ELEMENTS(parts))]));
    return wave;
}

static json_t *any_policy(GRand *random)
{
    static const char *const parts[] = {
        "{'approval': 'destructive'}",
        "{'approval': 'always'}",
        "{'separate_approver': true}",
        "{'on_removal': 'retain'}",
        "{'promote': 'tolerance'}",
        "{'auto_deploy': {'enabled': true, 'leavers': 'retain', 'max_destroy': 9}}",
        "{'auto_deploy': {'enabled': true, 'leavers': 'destroy', 'max_destroy': 0}}",
        "{'auto_deploy': {'enabled': true, 'leavers': 'destroy', 'max_destroy': 5}}"};
    json_t *policy = json_object();
    for (int left = pick(random, 6); left > 0; left--)
        json_object_update_new(policy, parse(parts[pick(random, G_N_ELEMENTS(parts))]));
    g_autoptr(json_t) waves = json_array();
    for (int left = pick(random, 3); left > 0; left--)
        json_array_append_new(waves, any_wave(random));
    if (json_array_size(waves) > 0)
        json_object_set(policy, "waves", waves);
    return policy;
}

static int rank_of_approval(const json_t *policy)
{
    const char *approval = json_text_or(policy, "approval", "never");
    return g_str_equal(approval, "always") ? 2 : g_str_equal(approval, "destructive");
}

/* How many leavers auto-deploy may destroy; -1 if it retains them. */
static gint64 destruction_of(const json_t *policy)
{
    const json_t *automatic = json_field(policy, "auto_deploy");
    return g_strcmp0(json_text(automatic, "leavers"), "destroy") == 0
               ? json_int(automatic, "max_destroy")
               : -1;
}

/* How many places have the change when the wave's pauses begin, at the most. */
static gint64 reach_of(const json_t *waves, size_t last)
{
    gint64 reach = 0;
    for (size_t i = 0; i <= last; i++) {
        const json_t *wave = json_array_get(waves, i);
        gint64 matching = json_field(wave, "when") ? FLEET / 4 : FLEET;
        gint64 share = (matching * json_int(wave, "percentage") + 99) / 100;
        reach += json_int(wave, "count") ? json_int(wave, "count") : share ? share : matching;
    }
    return reach;
}

static bool keeps_every_pause(const json_t *present, const json_t *waves)
{
    JSON_EACH (before, present) {
        const json_t *after = json_array_get(waves, before_index);
        const char *health = json_text(before, "health");
        if (!after || reach_of(waves, before_index) > reach_of(present, before_index) ||
            json_flag(after, "gate") < json_flag(before, "gate") ||
            json_int(after, "bake_seconds") < json_int(before, "bake_seconds") ||
            json_int(after, "tolerance") > json_int(before, "tolerance") ||
            (json_field(before, "when") && !json_field(after, "when")) ||
            (health && g_strcmp0(health, json_text(after, "health")) != 0))
            return false;
    }
    return true;
}

static bool is_no_weaker(const json_t *policy, const json_t *present)
{
    return rank_of_approval(policy) >= rank_of_approval(present) &&
           json_flag(policy, "separate_approver") >= json_flag(present, "separate_approver") &&
           (json_field(policy, "on_removal") || !json_field(present, "on_removal")) &&
           destruction_of(policy) <= destruction_of(present) &&
           keeps_every_pause(json_field(present, "waves"), json_field(policy, "waves"));
}

Test(loosening, a_withheld_policy_is_never_weaker_and_withholding_again_changes_nothing)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int with_new_waves = 0;
    for (int i = 0; i < CASES; i++) {
        g_autoptr(json_t) present = any_policy(random);
        g_autoptr(json_t) wanted = any_policy(random);
        g_autoptr(json_t) both = json_pack("[OO]", present, wanted);
        g_autofree char *text = json_encode(both, 0);
        g_autoptr(json_t) withheld = loosening_withhold(present, wanted);
        g_autoptr(json_t) same = loosening_withhold(present, present);
        g_autoptr(json_t) accepted = loosening_withhold(present, withheld);
        g_autoptr(json_t) next_run = loosening_withhold(withheld, wanted);
        g_autofree char *text_afterwards = json_encode(both, 0);
        bool holds = is_no_weaker(withheld, present) && json_equal(same, present) &&
                     json_equal(accepted, withheld) && json_equal(next_run, withheld) &&
                     g_strcmp0(json_text(withheld, "promote"), json_text(wanted, "promote")) == 0 &&
                     g_str_equal(text, text_afterwards);
        if (!holds)
            cr_assert_fail("%s", text);
        with_new_waves += json_field(present, "waves") &&
                          !json_equal(json_field(withheld, "waves"), json_field(present, "waves"));
    }
    cr_expect_gt(with_new_waves, 50);
}

Test(loosening, a_stricter_policy_passes_and_its_reverse_is_withheld)
{
    static const char *const pairs[][2] = {
        {"{}", "{'approval': 'destructive'}"},
        {"{'approval': 'destructive'}", "{'approval': 'always'}"},
        {"{}", "{'separate_approver': true}"},
        {"{}", "{'on_removal': 'retain'}"},
        {"{}", "{'waves': [{'count': 1}]}"},
        {"{'waves': [{'count': 2}]}", "{'waves': [{'count': 1}]}"},
        {"{'waves': [{'percentage': 9}]}", "{'waves': [{'percentage': 5}]}"},
        {"{'waves': [{'percentage': 9}]}", "{'waves': [{'count': 1}]}"},
        {"{'waves': [{'count': 2}]}", "{'waves': [{'count': 2, 'gate': true}]}"},
        {"{'waves': [{'count': 2}]}", "{'waves': [{'count': 2, 'health': 'a'}]}"},
        {"{'waves': [{'count': 2}]}", "{'waves': [{'count': 2, 'bake_seconds': 1}]}"},
        {"{'waves': [{'count': 2, 'tolerance': 1}]}", "{'waves': [{'count': 2}]}"},
        {"{'waves': [{'count': 2}]}", "{'waves': [{'count': 2}, {'count': 9}]}"},
        {"{'auto_deploy': {'leavers': 'destroy', 'max_destroy': 2}}",
         "{'auto_deploy': {'leavers': 'retain', 'max_destroy': 2}}"},
        {"{'auto_deploy': {'leavers': 'destroy', 'max_destroy': 2}}",
         "{'auto_deploy': {'leavers': 'destroy', 'max_destroy': 1}}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(json_t) weak = parse(pairs[i][0]);
        g_autoptr(json_t) strict = parse(pairs[i][1]);
        g_autoptr(json_t) tightened = loosening_withhold(weak, strict);
        g_autoptr(json_t) loosened = loosening_withhold(strict, weak);
        expect_json(tightened, pairs[i][1]);
        expect_json(loosened, pairs[i][1]);
    }
}
