/* The parts of the cloud's client that need no cloud. */
#include "accounts/huawei/protocol.h"
#include "engine/throttling.h"
#include "expect.h"
#include "support/pacer.h"
#include "template/huawei_provider.h"

#define SECONDS(count) ((gint64)(count)*G_USEC_PER_SEC)

/* Calls as fast as the pacer allows, against a service that accepts `limit` in each second. Returns
   how many were accepted, and counts the rest in *refused. */
static int run_against(Pacer *pacer, gint64 *now, int seconds, int limit, int *refused)
{
    int accepted = 0;
    for (int second = 0; second < seconds; second++) {
        int left = limit;
        for (gint64 end = *now + SECONDS(1); *now < end; *now += 100) {
            if (pacer_take(pacer, *now) > 0)
                continue;
            pacer_note_answer(pacer, *now, left == 0);
            *refused += left == 0;
            accepted += left > 0;
            left -= left > 0;
        }
    }
    return accepted;
}

Test(pacer, it_settles_near_any_limit_and_recovers)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 20; round++) {
        int limit = g_rand_int_range(random, 3, 80);
        int refused = 0;
        gint64 now = SECONDS(1);
        Pacer pacer = pacer_new(100);
        run_against(&pacer, &now, 5, limit, &refused);
        refused = 0;
        int accepted = run_against(&pacer, &now, 20, limit, &refused);
        cr_expect(accepted >= 18 * limit && refused < accepted / 2,
                  "limit %d: %d accepted, %d refused", limit, accepted, refused);
        run_against(&pacer, &now, 12, 1000, &refused);
        int free_running = run_against(&pacer, &now, 1, 1000, &refused);
        cr_expect(free_running >= 99 && free_running <= 101, "%d", free_running);
    }
}

Test(pacer, backoff_doubles_to_a_cap_and_half_is_chance)
{
    static const int rows[][3] = {
        {1, 100, 200}, {2, 200, 400}, {6, 3200, 6400}, {100, 5000, 10000}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        cr_expect_eq(backoff_milliseconds(rows[i][0], 0), rows[i][1]);
        cr_expect_eq(backoff_milliseconds(rows[i][0], 1), rows[i][2]);
    }
}

Test(throttling, it_is_shown_and_fails_the_task_only_after_the_timeout)
{
    g_autoptr(Task) task = g_new0(Task, 1);
    g_autoptr(GError) error = NULL;
    error_set(&error, ERR_THROTTLED, "slow down");
    g_autoptr(JobResult) throttled = job_result_throttled("a", error, 60);
    g_autoptr(JobResult) success = job_result_new("a", JOB_SUCCEEDED, "applied");
    cr_expect_null(throttling_track(task, throttled, SECONDS(1)));
    cr_expect_null(throttling_track(task, throttled, SECONDS(60)));
    expect_text(task->reason, "Throttled, and trying again: slow down");
    cr_expect_null(throttling_track(task, success, SECONDS(70)));
    cr_expect_null(task->reason);

    task->step = STEP_ROLLBACK;
    task->reason = g_strdup("the apply failed");
    cr_expect_null(throttling_track(task, throttled, SECONDS(100)));
    g_autoptr(JobResult) failure = throttling_track(task, throttled, SECONDS(160));
    cr_assert(failure && failure->outcome == JOB_FAILED);
    expect_has(failure->message, "longer than the job's timeout: slow down");
    expect_text(task->reason, "the apply failed");
}

Test(huawei, each_service_has_its_default_endpoint)
{
    static const struct {
        HuaweiService service;
        const char *region;
        const char *url;
    } rows[] = {
        {HUAWEI_ORGANIZATIONS, NULL, "https://organizations.myhuaweicloud.com"},
        {HUAWEI_IAM, "ap-southeast-1", "https://iam.myhuaweicloud.com"},
        {HUAWEI_STS, NULL, "https://sts.cn-north-4.myhuaweicloud.com"},
        {HUAWEI_RFS, "ap-southeast-1", "https://rfs.ap-southeast-1.myhuaweicloud.com"},
        {HUAWEI_IAM, "eu-west-101", "https://iam.eu-west-101.myhuaweicloud.eu"},
    };
    CloudSettings settings = cloud_settings_defaults("/home");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *url = huawei_endpoint(&settings.huawei, rows[i].service, rows[i].region);
        expect_text(url, rows[i].url);
    }
    cloud_settings_clear(&settings);
}

Test(huawei, the_provider_source_is_rewritten_only_where_it_is_required)
{
    const char *text = "terraform {\n required_providers {\n  huaweicloud = { source = "
                       "\"huawei.com/provider/huaweicloud\" }\n }\n}\n"
                       "locals {\n inner = { source = \"huawei.com/provider/huaweicloud\" }\n}\n";
    g_autofree char *rewritten = huawei_provider_rewrite(text, "main.tf");
    expect_has(rewritten, "huaweicloud = { source = \"huaweicloud/huaweicloud\" }");
    expect_has(rewritten, "inner = { source = \"huawei.com/provider/huaweicloud\" }");
    cr_expect_null(
        huawei_provider_rewrite("{\"source\": \"huaweicloud/huaweicloud\"}", "main.tf.json"));
}
