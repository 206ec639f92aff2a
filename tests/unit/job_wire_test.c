#include "expect.h"
#include "workers/executors/nomad/diagnosis.h"
#include "workers/executors/nomad/uploads.h"
#include "workers/job_wire.h"

#define ATTEMPT "00000000-0000-4000-8000-000000000000"
#define STATE                                                                                      \
    "{\"version\": 4, \"lineage\": \"l\", \"serial\": 3, \"outputs\": {\"key\": {\"value\": "      \
    "\"hunter2\"}, \"long\": {\"value\": 123456789012345678901234567890}, \"odd\": {\"value\": "   \
    "\"a\\u0000b\"}}}\n"

static JobResult *full_result(void)
{
    JobResult *result = job_result_new(ATTEMPT, JOB_TIMED_OUT, "物流");
    g_autoptr(GPtrArray) secrets = strings_new();
    strings_add(secrets, "hunter2");
    result->touched = result->reshaped = result->blocked = true;
    result->patience = 7;
    result->state = tfstate_parse(STATE, NULL);
    tfstate_mask_outputs(result->state, secrets);
    result->state->hidden = parse("['hunter2']");
    result->log = g_strdup("a line\n");
    result->events = parse("[{'event_type': 'LOG'}]");
    result->changes = parse("[{'address': 'a.b'}]");
    result->items = parse("[{'action': 'ADD'}]");
    result->warnings = parse("['mind']");
    result->plan = g_bytes_new_static("\0\xff", 2);
    return result;
}

static char *text_of(json_t *wire)
{
    g_autoptr(json_t) owned = wire;
    return json_encode(owned, JSON_SORT_KEYS);
}

static JobResult *read_result(const char *text, GError **error)
{
    g_autoptr(json_t) wire = job_wire_decode(text, "the result", error);
    return wire ? job_result_from_wire(wire, ATTEMPT, error) : NULL;
}

Test(job_wire, a_result_comes_back_whole_with_its_masks)
{
    g_autoptr(JobResult) sent = full_result();
    g_autofree char *text = text_of(job_result_to_wire(sent));
    g_autoptr(JobResult) got = read_result(text, NULL);
    cr_assert(got);
    cr_expect(got->outcome == JOB_TIMED_OUT && got->touched && got->reshaped && got->blocked);
    cr_expect_eq(got->patience, 7);
    expect_text(got->message, "物流");
    expect_text(got->log, sent->log);
    expect_text(got->state->text, STATE);
    expect_text(json_text(got->state->outputs, "key"), "<sensitive>");
    cr_expect(json_equal(got->state->outputs, sent->state->outputs));
    cr_expect(json_equal(got->state->hidden, sent->state->hidden));
    cr_expect(json_equal(got->events, sent->events) && json_equal(got->changes, sent->changes));
    cr_expect(json_equal(got->items, sent->items) && json_equal(got->warnings, sent->warnings));
    cr_expect(g_bytes_equal(got->plan, sent->plan));
}

static json_t *full_job(void)
{
    g_autoptr(Job) job = g_new(Job, 1);
    *job = (Job){g_strdup(ATTEMPT),
                 JOB_DESTROY,
                 MODE_PREVIEW,
                 g_bytes_new_static("\0\xff", 2),
                 .only = parse("['a.b']"),
                 .replace = parse("['a.b[0]']"),
                 .hooks = parse("{'list': []}"),
                 .itemized = true,
                 .member_owned = true,
                 .template = bundle_new(),
                 .provider_lock = g_strdup("lock"),
                 .variables = g_strdup("a = 1"),
                 .encrypted = parse("[{'text': 'envelope'}]"),
                 .secrets = strings_new(),
                 .state = g_strdup(STATE),
                 .state_lock = g_strdup("earlier"),
                 .timeout = 9};
    strings_add(job->secrets, "hunter2");
    return job_to_wire(job, job->template);
}

Test(job_wire, a_job_comes_back_whole_less_its_envelopes)
{
    g_autoptr(json_t) wire = full_job();
    g_autoptr(Job) job = job_from_wire(wire, NULL);
    cr_assert(job);
    cr_expect(job->kind == JOB_DESTROY && job->mode == MODE_PREVIEW && job->encrypted);
    expect_json(job->only, "['a.b']");
    expect_json(job->replace, "['a.b[0]']");
    job->template = bundle_new();
    g_autofree char *again = text_of(job_to_wire(job, job->template));
    g_autofree char *first = text_of(json_incref(wire));
    expect_text(again, first);
    expect_lacks(first, "envelope");

    json_put_text(wire, "template", "../elsewhere");
    GError *error = NULL;
    cr_expect_null(job_from_wire(wire, &error));
    expect_error(&error, "malformed");
}

Test(job_wire, damaged_text_is_refused_or_usable)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    g_autoptr(JobResult) sent = full_result();
    g_autofree char *result_text = text_of(job_result_to_wire(sent));
    g_autofree char *job_text = text_of(full_job());
    int accepted = 0;
    for (int round = 0; round < 2000; round++) {
        g_autofree char *text = mutate(random, round % 2 ? result_text : job_text, "x1[]{}\",:-");
        g_autoptr(GError) error = NULL;
        g_autoptr(JobResult) result = read_result(text, &error);
        cr_assert(!result != !error, "%s", text);
        cr_assert(!result || (result->message && (!result->state || result->state->outputs)));
        g_autoptr(json_t) wire = job_wire_decode(text, "", NULL);
        g_autoptr(Job) job = job_from_wire(wire, NULL);
        cr_assert(!job || (job->variables && g_uuid_string_is_valid(job->attempt_id)));
        accepted += result || job;
    }
    cr_expect_gt(accepted, 100);
}

Test(job_wire, parts_that_repeat_or_come_out_of_turn_leave_the_whole_intact)
{
    static const struct {
        const char *content;
        int offset;
        int received;
    } rows[] = {{"def", 3, 0}, {"xxx", 0, 3}, {"abc", 0, 3}, {"g", 6, 3},
                {"def", 3, 6}, {"def", 3, 6}, {"g", 6, 7}};
    Uploads *uploads = uploads_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *content =
            g_base64_encode((const guchar *)rows[i].content, strlen(rows[i].content));
        g_autoptr(json_t) part =
            json_pack("{si si ss}", "offset", rows[i].offset, "size", 7, "content_base64", content);
        gint64 received = -1;
        g_autofree char *whole = uploads_add(uploads, ATTEMPT, part, &received);
        cr_expect_eq(received, rows[i].received, "row %zu", i);
        expect_text(whole, received == 7 ? "abcdefg" : NULL);
    }
    uploads_free(uploads);
}

Test(job_wire, the_newest_failed_placement_is_explained)
{
    g_autoptr(json_t) evaluations =
        parse("[{'ModifyIndex': 9, 'FailedTGAllocs': {'worker': {'ConstraintFiltered': {'missing "
              "drivers': 2}}}}, {'ModifyIndex': 5, 'FailedTGAllocs': {'worker': "
              "{'DimensionExhausted': {'cpu': 1}}}}, {'ModifyIndex': 11}]");
    g_autofree char *reason = diagnosis_of_placement(evaluations);
    expect_has(reason, "No Nomad node qualifies for the job (missing drivers)");
}
