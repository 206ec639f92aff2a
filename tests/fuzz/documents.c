/* Organizations, account lists, JSON, states and tofu's output. */
#include "accounts/account_list.h"
#include "accounts/org_file.h"
#include "accounts/org_snapshot.h"
#include "fuzz.h"
#include "support/bounds.h"
#include "workers/executors/tofu/output.h"
#include "workers/plan/tfstate.h"

/* An organization that is accepted can be stored, and comes back the same. */
static void check_organization(const Org *org)
{
    FOR_EACH (const Account, account, org->accounts)
        g_assert_true(org_account(org, account->id) == account && account->unit);
    FOR_EACH (const Unit, unit, org->units)
        g_assert_true(org_unit(org, unit->id) == unit && org_unit(org, unit->path) == unit);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) snapshot = org_to_snapshot(org);
    g_autoptr(Org) restored = org_from_snapshot(snapshot, &error);
    g_assert_no_error(error);
    g_autoptr(json_t) again = org_to_snapshot(restored);
    g_assert_true(json_equal(again, snapshot));
}

void fuzz_organization(const char *text)
{
    GError *error = NULL;
    g_autoptr(Org) table = org_from_csv(text, "input", "m", &error);
    if (fuzz_outcome(table, &error))
        check_organization(table);
    g_autoptr(Org) tree =
        (*text == '{' ? org_from_json : org_from_yaml)(text, "input", "m", &error);
    if (fuzz_outcome(tree, &error))
        check_organization(tree);
}

void fuzz_accounts(const char *text)
{
    GError *error = NULL;
    g_autoptr(json_t) ids = account_list_parse(text, "input", &error);
    if (!fuzz_outcome(ids, &error))
        return;
    g_assert_cmpint(json_object_size(ids), >, 0);
    JSON_EACH_FIELD (id, origin, ids)
        g_assert_true(org_check_id(id, "account", NULL) && strstr(text, id));
}

/* The limit on values, which is checked on the text, agrees with what jansson builds. */
void fuzz_json(const char *text)
{
    const size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES;
    GError *error = NULL;
    g_autoptr(json_t) value = json_decode(text, flags, "input", &error);
    if (!fuzz_outcome(value, &error))
        return;
    JsonLimits limits = {(int)json_count(value), MAX_NESTING};
    g_autoptr(json_t) within = json_decode_within(text, flags, limits, "input", NULL);
    g_assert_true(json_equal(within, value));
    limits.values--;
    g_assert_null(json_decode_within(text, flags, limits, "input", NULL));
    g_autofree char *encoded = json_encode(value, 0);
    g_autoptr(json_t) again = json_decode(encoded, flags, "again", NULL);
    g_assert_true(json_equal(again, value));
}

#define SECRET "hunter2"

void fuzz_state(const char *text)
{
    GError *error = NULL;
    g_autoptr(TfState) state = tfstate_parse(text, &error);
    if (!fuzz_outcome(state, &error))
        return;
    g_assert_cmpstr(state->text, ==, text);
    g_autoptr(GPtrArray) secrets = strings_new();
    strings_add(secrets, SECRET);
    tfstate_mask_outputs(state, secrets);
    JSON_EACH_FIELD (name, value, state->outputs) {
        g_autofree char *shown = json_encode(value, 0);
        g_assert_null(strstr(shown, SECRET));
    }
    g_autofree char *naming = tfstate_stub(state->providers);
    g_autoptr(TfState) stub = tfstate_parse(naming, NULL);
    g_assert_true(stub && stub->providers->len == state->providers->len);
}

void fuzz_output(const char *text)
{
    g_autoptr(GPtrArray) secrets = strings_new();
    strings_add(secrets, SECRET);
    g_autoptr(TofuOutput) output = tofu_output_parse(text, secrets);
    g_autofree char *failure = tofu_output_failure(output);
    g_assert_true(g_utf8_validate(output->log->str, -1, NULL) &&
                  g_utf8_validate(failure, -1, NULL));
    g_assert_true(!strstr(output->log->str, SECRET) && !strstr(failure, SECRET));
    g_assert_cmpint(strlen(failure), <=, MAX_REASON_BYTES);
    JSON_EACH (event, output->events)
        g_assert_null(strstr(json_text_or(event, "event_message", ""), SECRET));
}
