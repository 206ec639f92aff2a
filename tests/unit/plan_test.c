#include "expect.h"
#include "model/grouping.h"
#include "support/bounds.h"
#include "workers/executors/tofu/plan.h"
#include "workers/plan/changes.h"

#define RESOURCE(name) "{'mode': 'managed', 'type': 't', 'address': 't." name "', "

static JobResult *read_plan(JobMode mode, const char *fields)
{
    g_autofree char *text = g_strdelimit(
        g_strdup_printf("noise\n{'format_version':'1.2', %s}\nnoise", fields), "'", '"');
    g_autoptr(GPtrArray) secrets = strings_new();
    strings_add(secrets, "hunter<2");
    strings_add(secrets, "987654");
    g_autoptr(GError) error = NULL;
    JobResult *result = tofu_plan_read(text, "id", mode, secrets, &error);
    assert_no_error(error);
    changes_drop_digests(result->changes);
    return result;
}

static void expect_attributes(const char *change, const char *wanted)
{
    g_autofree char *fields = g_strdup_printf(
        "'resource_changes': [" RESOURCE("a") "'change': {'actions': ['update'], %s}}]", change);
    g_autoptr(JobResult) result = read_plan(MODE_PREVIEW, fields);
    expect_json(json_field(json_array_get(result->changes, 0), "attributes"), wanted);
}

Test(plan, attributes_are_the_leaves_that_change)
{
    expect_attributes(
        "'before': {'id': 'i', 'same': 1, 'tags': {'team': 'a', 'x.y': 'b'}, 'z': null,"
        " 'rules': [{'port': 1}, {'port': 2}]}, 'after': {'same': 1, 'tags': {'team': 'c'}, 'z': "
        "[],"
        " 'rules': [{'port': 1}, {'port': 3}]}, 'after_unknown': {'id': true},"
        " 'replace_paths': [['rules']]",
        "[{'name': 'id', 'before': 'i', 'after': '(known after apply)'},"
        " {'name': 'rules[1].port', 'before': 2, 'after': 3, 'forces_replacement': true},"
        " {'name': 'tags.team', 'before': 'a', 'after': 'c'},"
        " {'name': 'tags[\\'x.y\\']', 'before': 'b'}, {'name': 'z', 'after': []}]");
}

Test(plan, secrets_are_masked_wherever_they_stand)
{
    expect_attributes(
        "'before': {'a': {'key': 'marked'}, 'copy': 'is marked', 'same': 's'},"
        " 'after': {'a': {'other': 'new'}, 'same': 's', 'n': 987654,"
        " 'doc': 'x hunter\\\\u003c2', 'map': {'hunter<2': 1}},"
        " 'before_sensitive': {'a': true, 'same': true}",
        "[{'name': 'a', 'before': '<sensitive>', 'after': '<sensitive>'},"
        " {'name': 'copy', 'before': 'is <sensitive>'}, {'name': 'doc', 'after': 'x <sensitive>'},"
        " {'name': 'map[\\'<sensitive>\\']', 'after': 1}, {'name': 'n', 'after': '<sensitive>'}]");
    expect_attributes("'before': {'a': [{'b': 'x'}]}, 'after': {}, 'after_unknown': {'a': true},"
                      " 'before_sensitive': {'a': [{'b': true}]}",
                      "[{'name': 'a', 'before': '<sensitive>', 'after': '(known after apply)'}]");
}

Test(plan, sensitive_numbers_and_keys_are_masked_in_copies)
{
    expect_attributes(
        "'before': {'a': {'pin': 12, 'n': 48151623, 'my-key': 1}, 'b': {'pin': 12, "
        "'n': 48151623, 'my-key': 1}, 'c': {'pin': 12, 'my-key': 48151623}},"
        " 'after': {}, 'before_sensitive': {'a': true}",
        "[{'name': 'a', 'before': '<sensitive>'}, {'name': 'b', 'before': '<sensitive>'},"
        " {'name': 'c.<sensitive>', 'before': '<sensitive>'},"
        " {'name': 'c.pin', 'before': 12}]");
}

Test(plan, every_action_is_sorted_and_counted)
{
    g_autoptr(JobResult) result = read_plan(
        MODE_PREVIEW,
        "'resource_changes': [" RESOURCE(
            "e") "'change': {'actions': ['create', "
                 "'delete']}}," RESOURCE(
                     "d") "'change': {'actions': "
                          "['delete'], 'before': "
                          "{'a': 1}}}," RESOURCE("c") "'change': {'actions': ['forget'], 'before': "
                                                      "{'a': 99999999999999999999}}}," RESOURCE(
                                                          "b") "'change': {'actions': ['no-op'], "
                                                               "'importing': {'id': "
                                                               "'x'}}}," RESOURCE(
                                                                   "a") "'change': "
                                                                        "{'actions':"
                                                                        " "
                                                                        "['no-op']},"
                                                                        " "
                                                                        "'previous_"
                                                                        "address': "
                                                                        "'t.hunter<"
                                                                        "2'}"
                                                                        "," RESOURCE("f") "'c"
                                                                                          "ha"
                                                                                          "ng"
                                                                                          "e'"
                                                                                          ": "
                                                                                          "{'"
                                                                                          "ac"
                                                                                          "ti"
                                                                                          "on"
                                                                                          "s'"
                                                                                          ": "
                                                                                          "['"
                                                                                          "no"
                                                                                          "-o"
                                                                                          "p'"
                                                                                          "]}"
                                                                                          "},"
                                                                                          "{'"
                                                                                          "mo"
                                                                                          "de"
                                                                                          "':"
                                                                                          " '"
                                                                                          "da"
                                                                                          "ta"
                                                                                          "',"
                                                                                          " '"
                                                                                          "ch"
                                                                                          "an"
                                                                                          "ge"
                                                                                          "':"
                                                                                          " {"
                                                                                          "'a"
                                                                                          "ct"
                                                                                          "io"
                                                                                          "ns"
                                                                                          "':"
                                                                                          " ["
                                                                                          "'r"
                                                                                          "ea"
                                                                                          "d'"
                                                                                          "]}"
                                                                                          "}]"
                                                                                          ","
                                                                                          "'o"
                                                                                          "ut"
                                                                                          "pu"
                                                                                          "t_"
                                                                                          "ch"
                                                                                          "an"
                                                                                          "ge"
                                                                                          "s'"
                                                                                          ": "
                                                                                          "{'"
                                                                                          "o'"
                                                                                          ": "
                                                                                          "{'"
                                                                                          "ac"
                                                                                          "ti"
                                                                                          "on"
                                                                                          "s'"
                                                                                          ": "
                                                                                          "['"
                                                                                          "cr"
                                                                                          "ea"
                                                                                          "te"
                                                                                          "']"
                                                                                          ", "
                                                                                          "'a"
                                                                                          "ft"
                                                                                          "er"
                                                                                          "':"
                                                                                          " 1"
                                                                                          "}"
                                                                                          "}");
    expect_text(result->message,
                "1 to add, 0 to change, 2 to destroy, 1 to import, 1 to move, 1 to forget");
    expect_json(
        result->changes,
        "[{'address': 't.a', 'type': 't', 'action': 'move', 'attributes': [], 'previous_address': "
        "'t.<sensitive>'},"
        " {'address': 't.b', 'type': 't', 'action': 'import', 'attributes': [], 'imported': true},"
        " {'address': 't.c', 'type': 't', 'action': 'forget', 'attributes': []},"
        " {'address': 't.d', 'type': 't', 'action': 'delete', 'attributes': []},"
        " {'address': 't.e', 'type': 't', 'action': 'replace', 'attributes': []},"
        " {'address': 'output.o', 'type': 'output', 'action': 'update',"
        " 'attributes': [{'name': 'value', 'after': 1}]}]");
}

Test(plan, outputs_show_when_nothing_else_changes)
{
    g_autoptr(JobResult) result =
        read_plan(MODE_PREVIEW, "'output_changes': {'o': {'actions': ['create'], 'after': 1}, 'p': "
                                "{'actions': ['no-op']}}");
    expect_text(result->message, "1 output to change");
    expect_json(result->changes, "[{'address': 'output.o', 'type': 'output', 'action': 'update',"
                                 " 'attributes': [{'name': 'value', 'after': 1}]}]");
}

static JobResult *read_drifted(const char *before, const char *after)
{
    g_autofree char *fields = g_strdup_printf(
        "'resource_drift': [%s 'change': {'actions': ['update'], 'before': %s, 'after': %s}}],"
        " 'resource_changes': [%s 'change': {'actions': ['update']}}]",
        RESOURCE("a"), before, after, RESOURCE("a"));
    return read_plan(MODE_DRIFT, fields);
}

Test(plan, null_against_empty_is_no_drift)
{
    g_autoptr(JobResult) same = read_drifted("{'l': null, 'm': {}, 'b': [{'t': null}], 'n': 1}",
                                             "{'l': [], 'm': null, 'b': [{'t': ''}], 'n': 1}");
    expect_json(same->changes, "[]");
    cr_expect_str_eq(same->message, "no drift; 1 other change pending");
    g_autoptr(JobResult) other = read_drifted("{'l': null, 'n': null, 't': 'x', 'tags': {}}",
                                              "{'l': [], 'n': 0, 't': '', 'tags': {'a': ''}}");
    expect_json(json_field(json_array_get(other->changes, 0), "attributes"),
                "[{'name': 'n', 'after': 0}, {'name': 't', 'before': 'x', 'after': ''},"
                " {'name': 'tags.a', 'after': ''}]");
}

Test(plan, drift_counts_only_if_applying_would_act_on_it)
{
    g_autoptr(JobResult) result = read_plan(
        MODE_DRIFT,
        "'resource_drift': [" RESOURCE(
            "a") "'change': {'actions': ['update'], 'before': {'n': 1}, 'after': {'n': "
                 "2}}}," RESOURCE(
                     "b") "'change': {'actions': ['delete'], 'before': {'n': "
                          "1}}}," RESOURCE(
                              "c") "'change': {'actions': "
                                   "['update'], 'before': {'n': "
                                   "1}, 'after': {'n': 2}}}],"
                                   "'resource_changes': "
                                   "[" RESOURCE("a") "'change': "
                                                     "{'actions':"
                                                     " ['update']"
                                                     "}}"
                                                     "," RESOURCE(
                                                         "b") "'change': {'actions': "
                                                              "['create']}}," RESOURCE(
                                                                  "c") "'c"
                                                                       "ha"
                                                                       "ng"
                                                                       "e'"
                                                                       ": "
                                                                       "{'"
                                                                       "ac"
                                                                       "ti"
                                                                       "on"
                                                                       "s'"
                                                                       ": "
                                                                       "['"
                                                                       "no"
                                                                       "-o"
                                                                       "p'"
                                                                       "]}"
                                                                       "}"
                                                                       "," RESOURCE(
                                                                           "d") "'change': "
                                                                                "{'actions': "
                                                                                "['create']}}]");
    expect_text(result->message, "2 resources drifted; 1 other change pending");
    expect_json(result->changes,
                "[{'address': 't.a', 'type': 't', 'action': 'changed',"
                " 'attributes': [{'name': 'n', 'before': 1, 'after': 2}]},"
                " {'address': 't.b', 'type': 't', 'action': 'deleted', 'attributes': []}]");
}

Test(plan, cuts_keep_what_matters)
{
    g_autoptr(json_t) planned = json_array();
    json_t *entry = changes_add(planned, "t.a", "t", "replace");
    for (int i = 0; i < MAX_CHANGE_ATTRIBUTES; i++)
        changes_add_attribute(entry, "n", NULL, json_integer(i));
    g_autofree char *filler = g_strnfill(2 * MAX_WHOLE_VALUE_BYTES, 'x');
    json_t *last = changes_add_attribute(entry, "z", json_sprintf("%sold%s", filler, filler),
                                         json_sprintf("%snew", filler));
    json_object_set_new(last, "forces_replacement", json_true());
    g_autoptr(GPtrArray) secrets = strings_new();
    g_autoptr(JobResult) result = changes_result("id", MODE_PREVIEW, planned, NULL, secrets);
    cr_expect_eq(json_int(json_array_get(result->changes, 0), "omitted_attributes"), 1);
    cr_assert_eq(json_array_get(json_field(entry, "attributes"), MAX_CHANGE_ATTRIBUTES - 1), last);
    cr_expect_eq(strlen(json_text(last, "before")), MAX_WHOLE_VALUE_BYTES);
    expect_has(json_text(last, "before"), "xoldx");
    expect_has(json_text(last, "after"), "xnew");
}

Test(plan, a_broken_document_is_refused_unquoted)
{
    g_autoptr(GError) error = NULL;
    cr_assert_null(
        tofu_plan_read("{\"format_version\":\"1.2\", hunter2", "id", MODE_PREVIEW, NULL, &error));
    expect_lacks(error->message, "hunter2");
}

Test(plan, outputs_that_an_earlier_release_rounded_are_restored)
{
    g_autoptr(json_t) outputs =
        parse("{'a': [1.2345678901234567e19], 'b': 400.0, 'c': '<sensitive>'}");
    g_autofree char *state = g_strdelimit(
        g_strdup(
            "{'version': 4, 'lineage': 'l', 'outputs': {'a': {'value': [12345678901234567890]},"
            " 'b': {'value': 400}, 'c': {'value': 'hunter2'}}}"),
        "'", '"');
    cr_assert(tfstate_looks_rounded(outputs));
    tfstate_restore_numbers(outputs, state);
    g_autofree char *text = json_encode(outputs, JSON_COMPACT);
    expect_text(text, "{\"a\":[12345678901234567890],\"b\":400,\"c\":\"<sensitive>\"}");
    cr_expect_not(tfstate_looks_rounded(outputs));
}

Test(plan, numbers_stay_as_written)
{
    static const char text[] =
        "[12345678901234567890,400,0.1,-0.33333333333333333333,0.0000001,1e400,\"\\\"1e400\",1.5]";
    g_autoptr(json_t) value = json_parse(text, strlen(text), 0);
    g_autofree char *again = json_encode(value, JSON_COMPACT);
    expect_text(again, text);
    cr_expect(json_is_integer(json_array_get(value, 1)));
    cr_expect_null(json_parse("[1.2.3]", 7, 0));
}
