#include "support/checklist.h"

static const char *const RESULT_NAMES[] = {"ok", "warning", "failed"};

json_t *checklist_add(json_t *checks, const char *name, CheckResult result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_t *check = json_pack("{ss ss}", "name", name, "result", RESULT_NAMES[result]);
    json_put_text(check, "message", message);
    json_array_append_new(checks, check);
    return check;
}

json_t *checklist_answer(json_t *checks)
{
    g_autoptr(json_t) by_result = json_group_by(checks, "result");
    return json_pack("{sb sO}", "ok", !json_field(by_result, RESULT_NAMES[CHECK_FAILED]), "checks",
                     checks);
}
