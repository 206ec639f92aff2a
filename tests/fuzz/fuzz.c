#include "fuzz.h"

#include "support/text.h"

const FuzzTarget FUZZ_TARGETS[] = {
    {"hcl", fuzz_hcl, .raw = false},
    {"literal", fuzz_literal, .raw = false},
    {"template", fuzz_template, .raw = false},
    {"variables", fuzz_variables, .raw = false},
    {"address", fuzz_address, .raw = false},
    {"resource_address", fuzz_resource_address, .raw = true},
    {"ignore", fuzz_ignore, .raw = false},
    {"tosca", fuzz_tosca, .raw = false},
    {"filter", fuzz_filter, .raw = false},
    {"condition", fuzz_condition, .raw = false},
    {"timetable", fuzz_timetable, .raw = true},
    {"authorization", fuzz_authorization, .raw = true},
    {"provenance", fuzz_provenance, .raw = true},
    {"id_token", fuzz_id_token, .raw = true},
    {"organization", fuzz_organization, .raw = false},
    {"accounts", fuzz_accounts, .raw = false},
    {"layout", fuzz_layout, .raw = false},
    {"state_list", fuzz_state_list, .raw = false},
    {"json", fuzz_json, .raw = false},
    {"xml", .take_bytes = fuzz_xml},
    {"state", fuzz_state, .raw = false},
    {"output", fuzz_output, .raw = true},
    {"schema", .take_bytes = fuzz_schema},
    {"type_names", .take_bytes = fuzz_type_names},
    {"network_rule", fuzz_network_rule, .raw = true},
    {"handshake", fuzz_handshake, .raw = true},
    {"relay", .take_bytes = fuzz_relay},
    {0},
};

void fuzz_run(const FuzzTarget *target, const void *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    if (target->take_bytes) {
        target->take_bytes(bytes);
        return;
    }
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
