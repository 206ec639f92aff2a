#include "workers/executors/tofu/output.h"

#include "support/bounds.h"
#include "support/list.h"
#include "support/text.h"
#include "workers/executors/tofu/layout.h"

#include <string.h>

#define VALUE_INDENT "\n        "
#define DUMP_FIELD ",\"state\":"
#define DUMP_CLOSING ",\"type\":\"log\"}"

enum {
    MAX_ERRORS_SHOWN = 5
};

typedef struct {
    TofuOutput *output;
    const GPtrArray *secrets;
} Reader;

void tofu_output_free(TofuOutput *output)
{
    g_string_free(output->log, TRUE);
    g_ptr_array_unref(output->errors);
    json_decref(output->events);
    g_free(output->summary);
    g_free(output->dumped_state);
    g_free(output);
}

static char *redacted(const Reader *reader, const char *text)
{
    return reader->secrets ? text_redact(text, reader->secrets) : g_strdup(text);
}

static void log_line(const Reader *reader, const char *text)
{
    g_autofree char *line = redacted(reader, text);
    g_string_append(reader->output->log, line);
    g_string_append_c(reader->output->log, '\n');
}

static void put_redacted(const Reader *reader, json_t *event, const char *key, const char *text)
{
    g_autofree char *shown = text ? redacted(reader, text) : NULL;
    json_put_text(event, key, shown);
}

/* Returns the event, borrowed, or NULL past MAX_EVENTS. Errors are exempt from the limit. */
static json_t *add_event(const Reader *reader, const char *type, const json_t *message,
                         const char *text)
{
    if (json_array_size(reader->output->events) >= MAX_EVENTS && !g_str_equal(type, "ERROR"))
        return NULL;
    json_t *event = json_pack("{ss}", "event_type", type);
    json_put_text(event, "time", json_text(message, "@timestamp"));
    put_redacted(reader, event, "event_message", text);
    json_array_append_new(reader->output->events, event);
    return event;
}

static void append_location(GString *out, const json_t *diagnostic)
{
    const json_t *range = json_field(diagnostic, "range");
    const json_t *snippet = json_field(diagnostic, "snippet");
    const char *file = json_text(range, "filename");
    if (json_text(diagnostic, "address"))
        g_string_append_printf(out, "\n  with %s,", json_text(diagnostic, "address"));
    if (!file)
        return;
    if (layout_values_name(file)) {
        g_string_append_printf(out, "\n  in the value given for %s", layout_values_name(file));
        return;
    }
    int line = (int)json_int(json_field(range, "start"), "line");
    g_string_append_printf(out, "\n  on %s line %d", file, line);
    if (json_text(snippet, "context"))
        g_string_append_printf(out, ", in %s", json_text(snippet, "context"));
    const char *code = json_text(snippet, "code");
    if (code)
        g_string_append_printf(out, ":\n  %4d: %.*s", line, (int)strcspn(code, "\r\n"), code);
    JSON_EACH (value, json_field(snippet, "values"))
        g_string_append_printf(out, VALUE_INDENT "%s %s", json_text_or(value, "traversal", ""),
                               json_text_or(value, "statement", ""));
}

static bool refuses_saved_plan(const char *summary, const char *detail)
{
    return g_str_equal(summary, "Saved plan is stale") ||
           g_str_equal(summary, "Saved plan does not match the given state") ||
           strstr(detail, "plan files cannot be transferred between different");
}

static void read_diagnostic(const Reader *reader, const json_t *diagnostic, const json_t *message)
{
    const char *summary = json_text_or(diagnostic, "summary", "");
    const char *detail = json_text_or(diagnostic, "detail", "");
    bool is_error = g_strcmp0(json_text(diagnostic, "severity"), "error") == 0;
    /* This warning is expected, since jobs get providers through overrides; see workspace.h. */
    if (g_str_equal(summary, "Provider development overrides are in effect"))
        return;
    reader->output->stale |= is_error && refuses_saved_plan(summary, detail);
    reader->output->state_unsaved |=
        is_error && g_str_equal(summary, "Failed to persist state to backend");
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %s", is_error ? "Error" : "Warning", summary);
    append_location(text, diagnostic);
    if (*detail)
        g_string_append_printf(text, "\n%s", detail);
    log_line(reader, g_strchomp(text->str));
    add_event(reader, is_error ? "ERROR" : "LOG", message, text->str);
    if (is_error)
        g_ptr_array_add(reader->output->errors, redacted(reader, text->str));
}

static void read_hook(const Reader *reader, const json_t *message, const char *phase)
{
    static const char *const actions[][2] = {
        {"create", "CREATION"}, {"update", "UPDATE"}, {"delete", "DELETION"}};
    const json_t *hook = json_field(message, "hook");
    const json_t *resource = json_field(hook, "resource");
    const char *action = json_text_or(hook, "action", "");
    if (g_str_equal(action, "read"))
        return;
    reader->output->touched = true;
    reader->output->completed |= g_str_equal(phase, "COMPLETE");
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (!g_str_equal(action, actions[i][0]))
            continue;
        g_autofree char *type = g_strconcat(actions[i][1], "_", phase, NULL);
        json_t *event = add_event(reader, type, message, json_text(message, "@message"));
        const json_t *key = json_field(resource, "resource_key");
        g_autofree char *index = key && !json_is_string(key) ? json_encode(key, 0) : NULL;
        json_put_text(event, "resource_type", json_text(resource, "resource_type"));
        json_put_text(event, "resource_name", json_text(resource, "resource_name"));
        json_put_text(event, "resource_id_key", json_text(hook, "id_key"));
        put_redacted(reader, event, "resource_key", index ? index : json_string_value(key));
        put_redacted(reader, event, "resource_id_value", json_text(hook, "id_value"));
        json_object_set(event, "elapsed_seconds", json_field(hook, "elapsed_seconds"));
    }
}

static void read_summary(const Reader *reader, const json_t *message)
{
    const json_t *changes = json_field(message, "changes");
    if (g_strcmp0(json_text(changes, "operation"), "plan") == 0)
        return;
    add_event(reader, "SUMMARY", message, json_text(message, "@message"));
    GString *summary = g_string_new(NULL);
    if (json_int(changes, "import"))
        g_string_printf(summary, "%d imported, ", (int)json_int(changes, "import"));
    g_string_append_printf(summary, "%d added, %d changed, %d destroyed",
                           (int)json_int(changes, "add"), (int)json_int(changes, "change"),
                           (int)json_int(changes, "remove"));
    g_free(reader->output->summary);
    reader->output->summary = g_string_free(summary, FALSE);
}

static void read_planned_change(const Reader *reader, const json_t *change)
{
    static const char *const actions[] = {"remove", "forget", "import", NULL};
    reader->output->reshaped |= json_field(change, "previous_resource") ||
                                json_field(change, "importing") ||
                                g_strv_contains(actions, json_text_or(change, "action", ""));
}

static void read_message(const Reader *reader, const json_t *message)
{
    const char *type = json_text_or(message, "type", "");
    if (g_str_equal(type, "diagnostic")) {
        read_diagnostic(reader, json_field(message, "diagnostic"), message);
        return;
    }
    log_line(reader, json_text(message, "@message"));
    if (g_str_equal(type, "apply_start"))
        read_hook(reader, message, "IN_PROGRESS");
    else if (g_str_equal(type, "apply_complete"))
        read_hook(reader, message, "COMPLETE");
    else if (g_str_equal(type, "apply_errored"))
        read_hook(reader, message, "FAILED");
    else if (g_str_equal(type, "action_start"))
        reader->output->touched = true;
    else if (g_str_equal(type, "planned_change"))
        read_planned_change(reader, json_field(message, "change"));
    else if (g_str_equal(type, "change_summary"))
        read_summary(reader, message);
    else if (g_str_equal(type, "resource_drift"))
        add_event(reader, "DRIFT", message, json_text(message, "@message"));
}

/* The state is cut out as text, since decoding it would round long numbers. */
static void read_state_dump(const Reader *reader, const char *start, size_t length)
{
    g_autofree char *line = g_strndup(start, length);
    const char *field = strstr(line, DUMP_FIELD);
    if (!field || !g_str_has_suffix(field + strlen(DUMP_FIELD), DUMP_CLOSING))
        return;
    line[length - strlen(DUMP_CLOSING)] = '\0';
    string_replace(&reader->output->dumped_state, field + strlen(DUMP_FIELD));
}

static void read_line(const Reader *reader, const char *start, size_t length)
{
    if (strncmp(start, TOFU_DUMP_OPENING, strlen(TOFU_DUMP_OPENING)) == 0)
        read_state_dump(reader, start, length);
    g_autoptr(json_t) message = json_loadb(start, length, JSON_ALLOW_NUL, NULL);
    if (json_text(message, "@message")) {
        read_message(reader, message);
    } else if (length > 0 && !g_str_has_prefix(start, "{\"@level\"")) {
        /* A message that was cut short is dropped, as it may end in half a secret. */
        g_autofree char *line = g_utf8_make_valid(start, (gssize)length);
        log_line(reader, line);
    }
}

TofuOutput *tofu_output_parse(const char *text, const GPtrArray *secrets)
{
    TofuOutput *output = g_new(TofuOutput, 1);
    *output = (TofuOutput){g_string_new(NULL), strings_new(), .events = json_array()};
    Reader reader = {output, secrets};
    g_autoptr(json_t) document = g_str_has_prefix(text, "{\n") ? json_loads(text, 0, NULL) : NULL;
    JSON_EACH (diagnostic, json_field(document, "diagnostics"))
        read_diagnostic(&reader, diagnostic, NULL);
    for (const char *line = text; !document && *line;) {
        const char *end = strchrnul(line, '\n');
        read_line(&reader, line, (size_t)(end - line));
        line = *end ? end + 1 : end;
    }
    return output;
}

void tofu_output_drop_values(TofuOutput *output)
{
    g_autoptr(GRegex) line =
        g_regex_new(VALUE_INDENT "(var|local|each)\\.[^\n]* is [^\n]*", G_REGEX_RAW, 0, NULL);
    for (guint i = 0; i < output->errors->len; i++) {
        g_autofree char *text = output->errors->pdata[i];
        output->errors->pdata[i] = g_regex_replace_literal(line, text, -1, 0, "", 0, NULL);
    }
}

char *tofu_output_failure(const TofuOutput *output)
{
    GString *text = g_string_new(NULL);
    /* The errors are sorted, since the same failure can report them in different orders. */
    g_autoptr(GPtrArray) errors = strings_copy(output->errors);
    strings_sort(errors);
    for (guint i = 0; i < MIN(errors->len, MAX_ERRORS_SHOWN); i++) {
        text_truncate(errors->pdata[i], MAX_REASON_BYTES / (MAX_ERRORS_SHOWN + 1));
        g_string_append_printf(text, "%s%s", i ? "\n\n" : "", (const char *)errors->pdata[i]);
    }
    if (errors->len > MAX_ERRORS_SHOWN)
        g_string_append_printf(text, "\n\nand %u more errors", errors->len - MAX_ERRORS_SHOWN);
    if (errors->len == 0) {
        size_t skipped = output->log->len - MIN(output->log->len, KIB(2));
        const char *end = output->log->str + skipped;
        g_string_append(text, skipped ? strchrnul(end, '\n') : end);
    }
    return g_strstrip(g_string_free(text, FALSE));
}
