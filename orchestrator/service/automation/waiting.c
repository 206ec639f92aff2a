#include "service/automation/waiting.h"

void waiting_add(json_t *waiting, const StackSet *set, const char *reason, const json_t *accounts,
                 char *message)
{
    json_t *ids = json_array();
    JSON_EACH_FIELD (id, value, accounts)
        json_array_append_new(ids, json_string(id));
    json_array_append_new(waiting, json_pack("{ss ss ss so}", "stack_set_name", set->name, "reason",
                                             reason, "message", message, "domain_ids", ids));
    g_free(message);
}
