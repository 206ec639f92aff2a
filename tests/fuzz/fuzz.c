#include "fuzz.h"

#include "support/text.h"

const FuzzTarget FUZZ_TARGETS[] = {
    {"hcl", fuzz_hcl, false},
    {"literal", fuzz_literal, false},
    {"template", fuzz_template, false},
    {"variables", fuzz_variables, false},
    {"address", fuzz_address, false},
    {"ignore", fuzz_ignore, false},
    {"tosca", fuzz_tosca, false},
    {"filter", fuzz_filter, false},
    {"condition", fuzz_condition, false},
    {"timetable", fuzz_timetable, true},
    {"authorization", fuzz_authorization, true},
    {"organization", fuzz_organization, false},
    {"accounts", fuzz_accounts, false},
    {"json", fuzz_json, false},
    {"state", fuzz_state, false},
    {"output", fuzz_output, true},
    {0},
};

void fuzz_run(const FuzzTarget *target, const void *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autofree char *text = target->raw ? g_strndup(data, size) : text_decode(bytes, "input", NULL);
    /* With no room to spare, so that a read past its end is caught. */
    g_autofree char *exact = g_strdup(text);
    if (exact)
        target->take_text(exact);
}

bool fuzz_outcome(bool succeeded, GError **error)
{
    g_assert_cmpint(succeeded, ==, *error == NULL);
    if (*error) {
        g_assert_cmpstr((*error)->message, !=, "");
        g_assert_cmpint(error_kind(*error), !=, ERR_INTERNAL);
    }
    g_clear_error(error);
    return succeeded;
}
