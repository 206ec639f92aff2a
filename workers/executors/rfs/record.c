#include "workers/executors/rfs/record.h"

#include "support/list.h"
#include "support/text.h"

#include <string.h>

json_t *record_read(const Job *job)
{
    json_t *record = job->state ? json_parse(job->state, strlen(job->state), JSON_ALLOW_NUL) : NULL;
    return record ? record : json_pack("{ss sb}", "stack_name", job->stack_name, "exists", false);
}

TfState *record_to_state(const json_t *record, const GPtrArray *secrets)
{
    int count = (int)json_array_size(json_field(record, "resources"));
    const json_t *outputs = json_field(record, "outputs");
    TfState *state = g_new(TfState, 1);
    *state = (TfState){.text = json_encode(record, JSON_INDENT(2)),
                       .lineage = g_strdup(json_text(record, "stack_name")),
                       .resource_count = count == 0 && json_flag(record, "unknown") ? 1 : count,
                       .outputs = outputs ? json_deep_copy(outputs) : json_object(),
                       .secrets = strings_new(),
                       .providers = strings_new()};
    tfstate_mask_outputs(state, secrets);
    return state;
}

void record_note_unknown(json_t *record)
{
    json_object_set_new(record, "exists", json_true());
    json_object_set_new(record, "unknown", json_true());
}

void record_note_deleted(json_t *record)
{
    g_autofree char *name = g_strdup(json_text(record, "stack_name"));
    json_object_clear(record);
    json_put_text(record, "stack_name", name);
    json_object_set_new(record, "exists", json_false());
}

void record_set_resources(json_t *record, const json_t *resources)
{
    json_t *kept = json_array();
    JSON_EACH (resource, resources) {
        if (g_strcmp0(json_text(resource, "resource_status"), "DELETION_COMPLETE") == 0)
            continue;
        json_t *brief = json_copy(resource);
        json_object_del(brief, "resource_attributes");
        json_array_append_new(kept, brief);
    }
    json_object_set_new(record, "resources", kept);
    json_object_del(record, "unknown");
}

void record_set_outputs(json_t *record, const json_t *outputs)
{
    json_t *values = json_object();
    JSON_EACH (output, outputs) {
        const char *text =
            json_flag(output, "sensitive") ? TEXT_MASK : json_text_or(output, "value", "null");
        json_t *value = json_parse(text, strlen(text), JSON_DECODE_ANY);
        json_object_set_new(values, json_text_or(output, "name", ""),
                            value ? value : json_string(text));
    }
    json_object_set_new(record, "outputs", values);
}
