#include "expect.h"
#include "simulation/history.h"

enum {
    HISTORIES = 1000
};

static void run_one(guint64 seed)
{
    g_autofree char *story = history_run(seed) ? history_explain(seed) : NULL;
    cr_assert_null(story, "%s", story);
}

static void run_from(guint64 first)
{
    for (guint64 seed = first; seed < first + HISTORIES; seed++)
        run_one(seed);
}

Test(simulation, the_first_histories_keep_every_promise)
{
    run_from(1);
}

Test(simulation, the_next_histories_keep_every_promise)
{
    run_from(1 + HISTORIES);
}

Test(simulation, a_retained_stack_changes_its_engine_only_with_approval)
{
    run_one(WITHOUT_MANIFESTS + 537265);
}

Test(simulation, a_withdrawn_revision_gives_an_override_no_new_canary)
{
    run_one(WITHOUT_MANIFESTS + 790836);
    run_one(WITHOUT_MANIFESTS + 869058);
}

Test(simulation, a_refused_canary_is_not_replaced_when_its_region_is_disabled)
{
    run_one(WITHOUT_MANIFESTS + 33850);
    run_one(WITHOUT_MANIFESTS + 516618);
}

Test(simulation, an_adopted_instance_spreads_no_output_of_a_refused_revision)
{
    run_one(WITHOUT_MANIFESTS + 77749);
}

Test(simulation, an_older_request_leaves_later_overrides_their_waves)
{
    run_one(WITHOUT_MANIFESTS + 201774);
    run_one(WITHOUT_MANIFESTS + 719244);
}

Test(simulation, overrides_of_a_skipped_instance_wait_for_their_waves)
{
    run_one(WITHOUT_MANIFESTS + 547257);
    run_one(WITHOUT_MANIFESTS + 795230);
    run_one(WITHOUT_MANIFESTS + 954889);
}

Test(simulation, a_request_that_never_started_hides_no_failed_canary)
{
    run_one(WITHOUT_MANIFESTS + 821269);
}

Test(simulation, merged_changes_keep_the_canaries_that_are_exposed_already)
{
    static const guint64 seeds[] = {67065, 222632, 252239, 433261, 932803, 966124};
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++)
        run_one(WITHOUT_MANIFESTS + seeds[i]);
}

Test(simulation, a_revision_that_never_started_keeps_its_waves_for_a_rollback)
{
    run_one(WITHOUT_MANIFESTS + 258201);
}

Test(simulation, a_template_from_before_a_move_is_known_after_a_rollback_from_it)
{
    run_one(WITHOUT_RESTRICTIONS + 4901);
}

Test(simulation, nothing_is_accepted_behind_a_change_of_guards)
{
    run_one(WITHOUT_RESTRICTIONS + 44994);
}

Test(simulation, a_retry_that_comes_too_late_rolls_nothing_back)
{
    run_one(WITHOUT_RESTRICTIONS + 103288);
}

Test(simulation, a_rollback_and_a_dependent_set_never_wait_for_each_other)
{
    run_one(WITHOUT_RESTRICTIONS + 611298);
}

Test(simulation, a_failure_of_an_older_revision_displaces_no_canary)
{
    run_one(WITHOUT_RESTRICTIONS + 853633);
}

Test(simulation, a_catch_up_proves_no_overrides_that_its_jobs_lack)
{
    run_one(WITHOUT_LIMITS + 56393);
    run_one(WITHOUT_LIMITS + 62158);
    run_one(117561);
    run_one(277193);
}

Test(simulation, the_follower_of_an_exempt_home_is_no_frozen_canary)
{
    run_one(WITHOUT_LIMITS + 114133);
}

Test(simulation, a_suspended_account_keeps_no_other_from_catching_up)
{
    run_one(135343);
}

Test(simulation, a_targeted_apply_takes_no_refused_change_to_a_joiner)
{
    run_one(221200);
}

Test(simulation, a_checked_out_canary_that_lacks_only_its_overrides_holds_its_wave)
{
    run_one(277397);
    run_one(565970);
}

Test(simulation, a_targeted_apply_to_a_failed_canary_gets_all_its_attempts)
{
    run_one(647532);
    run_one(699580);
}

Test(simulation, a_limited_caller_drops_nothing_in_an_account_that_is_active_again)
{
    run_one(23575);
}

static char *output_of(const char *const *command)
{
    char *output = NULL;
    cr_assert(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output,
                           NULL, NULL, NULL),
              "%s does not run", command[0]);
    return output;
}

/* See add_fault in tests/simulation/CMakeLists.txt. */
Test(simulation, each_fault_that_is_put_back_is_caught)
{
    /* The search for a rare fault starts where it was last found, to save time. */
    static const char *const faults[][2] = {
        {"1", "1"},  {"2", "1"},    {"3", "1"},  {"4", "1"},  {"5", "1"},
        {"6", "1"},  {"7", "1611"}, {"9", "1"},  {"10", "1"}, {"11", "1"},
        {"12", "1"}, {"13", "1"},   {"14", "1"}, {"15", "1"}, {"15_targeted", "1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *name = faults[i][0];
        g_autofree char *program = g_strdup_printf("%s/fault_%s", SIMULATION_DIR, name);
        g_autofree char *promise = g_strndup(name, strcspn(name, "_"));
        g_autofree char *verdict = g_strdup_printf(" breaks promise %s: ", promise);
        g_autofree char *story =
            output_of((const char *[]){program, faults[i][1], "2000", promise, NULL});
        cr_expect_not_null(strstr(story, verdict), "fault %s: %s", name, story);
    }
}

Test(simulation, the_lifecycle_uses_no_store_json_clock_file_or_thread)
{
    g_autofree char *symbols =
        output_of((const char *[]){"nm", "--undefined-only", LIFECYCLE_LIBRARY, NULL});
    g_autoptr(GRegex) impure =
        g_regex_new(" U "
                    "(sqlite|sql_|store_|json_|curl_|pthread_|g_mutex|g_thread|now_ms|g_get_(real|"
                    "monotonic)|clock_|time$|g_rand|g_uuid|g_file_|f?open|f?read$|f?write$).*",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *found =
        g_regex_match(impure, symbols, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
    cr_expect_not_null(strstr(symbols, " U g_free"));
    cr_expect_null(found, "%s", found);
}

Test(simulation, a_wave_that_did_not_pass_holds_promotion_while_it_is_exempt)
{
    run_one(759965);
    run_one(908342);
}

Test(simulation, a_destroy_that_never_began_uses_up_no_canary)
{
    run_one(579170);
}

Test(simulation, a_catch_up_waits_behind_a_home_region_that_is_disabled)
{
    run_one(816708);
}

Test(simulation, a_job_that_is_rolled_back_still_ends_an_earlier_catch_up)
{
    run_one(503106);
}

Test(simulation, a_recalled_job_leaves_an_earlier_catch_up_in_place)
{
    run_one(173133);
}
