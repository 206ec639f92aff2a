/* The cache of AWS's keys and the search for missing regions, against the fake on loopback. */
#include "expect.h"
#include "service/doctor/key_survey.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/list.h"

#include <sys/wait.h>

#define A1 "010000000003"
#define A2 "010000000004"

static GPid fake;
static Fd fake_input = -1;
static CloudSettings settings;
static Cloud *cloud;

/* The fake ends with its stdin, and fails if it saw a violation. */
static void set_up(void)
{
    const char *argv[] = {
        "node", "--input-type=module", "-e",
        "import { FakeAws } from '" SOURCE_DIR "/tests/fakes/aws/cloud.js';"
        "const cloud = await FakeAws.start();"
        "cloud.world.addProd(2);"
        "cloud.world.account('a1').regions['af-south-1'] = 'ENABLED';"
        "console.log(JSON.stringify(cloud.environment()));"
        "process.stdin.resume().on('end', () => process.exit(cloud.violations.length));",
        NULL};
    int output = -1;
    cr_assert(g_spawn_async_with_pipes(NULL, (char **)argv, NULL,
                                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                           G_SPAWN_CLOEXEC_PIPES,
                                       NULL, NULL, &fake, &fake_input, &output, NULL, NULL));
    g_autoptr(json_t) env = json_loadfd(output, JSON_DISABLE_EOF_CHECK, NULL);
    fd_close(&output);
    cr_assert(json_text(env, "AWS_ENDPOINT_URL"));
    g_unsetenv("AWS_SESSION_TOKEN");
    JSON_EACH_FIELD (name, value, env)
        g_setenv(name, json_string_value(value), TRUE);
    settings = cloud_settings_defaults("/");
    settings.credentials.kind = SOURCE_AWS;
    string_replace(&settings.credentials.agency, "OrganizationAccountAccessRole");
    g_setenv("no_proxy", "*", TRUE);
    for (int i = 0; i < AWS_SERVICE_COUNT; i++)
        settings.aws.endpoints[i] = g_strdup(json_text(env, "AWS_ENDPOINT_URL"));
    cloud = cloud_new(&settings);
}

static void tear_down(void)
{
    cloud_stop(cloud);
    cloud_free(cloud);
    cloud_settings_clear(&settings);
    fd_close(&fake_input);
    int status = -1;
    waitpid(fake, &status, 0);
    cr_expect_eq(status, 0);
}

TestSuite(aws_keys, .init = set_up, .fini = tear_down);

/* Sessions are numbered from 0, in the order in which their keys are first seen. */
static guint session_of(GPtrArray *seen, KeyRequest target, int min_seconds, gint64 not_before)
{
    KeyRequest request = cloud_complete_request(cloud, &target);
    request.min_seconds = min_seconds;
    request.not_before = not_before;
    g_autoptr(Promise) promise = keyring_ask(cloud->keys, &request);
    g_autoptr(GError) error = NULL;
    g_autoptr(Credentials) keys = promise_wait_fd(promise, -1, &error);
    assert_no_error(error);
    guint index = 0;
    strings_add_once(seen, json_text(keys->env, "AWS_ACCESS_KEY_ID"));
    g_ptr_array_find_with_equal_func(seen, json_text(keys->env, "AWS_ACCESS_KEY_ID"), g_str_equal,
                                     &index);
    return index;
}

Test(aws_keys, a_session_serves_one_operation_in_all_regions_until_it_is_too_old)
{
    g_autoptr(GPtrArray) seen = strings_new();
    KeyRequest west = {A1, "eu-west-1", .operation_id = "one", .requester = "ann"};
    KeyRequest south = {A1, "af-south-1", .operation_id = "one", .requester = "ann"};
    KeyRequest later = {A1, "eu-west-1", .operation_id = "two", .requester = "ann"};
    KeyRequest other = {A1, "eu-west-1", .operation_id = "one", .requester = "bob"};
    cr_expect_eq(session_of(seen, west, 1800, 0), 0);
    cr_expect_eq(session_of(seen, south, 1800, 0), 0);
    cr_expect_eq(session_of(seen, later, 1800, 0), 1);
    cr_expect_eq(session_of(seen, other, 1800, 0), 2);
    cr_expect_eq(session_of(seen, west, 1800, 0), 0);
    cr_expect_eq(session_of(seen, west, 4000, 0), 3);
    cr_expect_eq(session_of(seen, south, 0, now_ms() + 1), 4);
}

static bool note_missing(guint index, const Credentials *keys G_GNUC_UNUSED, const GError *problem,
                         void *lines)
{
    if (problem && error_kind(problem) == ERR_NO_REGION)
        g_ptr_array_add(lines, g_strdup_printf("%u: %s", index, problem->message));
    return true;
}

Test(aws_keys, only_a_sure_lack_of_the_region_is_reported)
{
    static const Place asked[] = {{A1, "eu-west-1"},
                                  {A1, "af-south-1"},
                                  {"999999999999", "af-south-1"},
                                  {A2, "af-south-1"},
                                  {A2, "eu-wset-1"}};
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    g_array_append_vals(places, asked, G_N_ELEMENTS(asked));
    Home home = {.cloud = cloud};
    AuditEntry entry = {.principal = "ann"};
    Call call = {&home, .caller = {.account_id = A1}, .receipt = {.entry = &entry},
                 .cancel_fd = -1};
    StackSet set = {.permission_model = SERVICE_MANAGED};
    g_autoptr(GPtrArray) missing = strings_new();
    key_survey(&call, &set, KEYS_TO_DEPLOY, places, 0, note_missing, missing);
    cr_assert_eq(missing->len, 2);
    cr_expect(g_str_has_prefix(missing->pdata[0], "3: "));
    expect_has(missing->pdata[0], "has not enabled the region af-south-1");
    expect_has(missing->pdata[1], "Did you mean 'eu-west-1'?");
    cr_expect(!cloud_may_lack_region(cloud, "eu-west-1") && !cloud_may_lack_region(cloud, ""));
}
