#include "engine/ledger.h"

#include "store/instances.h"
#include "store/tasks.h"
#include "support/list.h"

#include <string.h>

/* Shorter words with digits are more often error codes than ids. */
enum {
    SHORTEST_GENERATED_ID = 6
};

Instance *ledger_instance(const Ledger *ledger, const Task *task)
{
    return instances_find(ledger->store, ledger->set->id, PLACE_OF(task));
}

void ledger_finish(Ledger *ledger, Task *task, TaskStatus status, const char *cause,
                   const char *reason)
{
    string_replace(&task->cause, cause);
    string_replace(&task->reason, reason);
    tasks_finish(ledger->store, task, status, ++ledger->finished);
}

void ledger_show(const Ledger *ledger, const Task *task, const Instance *instance,
                 InstanceStatus status)
{
    instances_set_status(ledger->store, instance->id, ledger->operation->id, status, task->reason,
                         task->status == TASK_SKIPPED);
}

void ledger_cancel(Ledger *ledger, Task *task, const char *reason)
{
    ledger_finish(ledger, task, TASK_CANCELLED, NULL, reason);
    g_autoptr(Instance) instance = ledger_instance(ledger, task);
    /* An operation that never left the queue has not taken its instances over. */
    if (instance && instance->latest_operation_id == ledger->operation->id &&
        instance->status != INSTANCE_INOPERABLE)
        ledger_show(ledger, task, instance, INSTANCE_CANCELLED);
}

/* The length of the instance's own name or id at `text`, as a whole word; or 0. */
static size_t own_word_at(const Task *task, const char *text)
{
    const char *const words[] = {task->account_id, task->region, task->account_name};
    size_t longest = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        size_t length = strlen(words[i]);
        if (strncmp(text, words[i], length) == 0 && !g_ascii_isalnum(text[length]))
            longest = MAX(longest, length);
    }
    return longest;
}

char *failure_cause(const Task *task, const char *reason)
{
    g_autoptr(GString) shape = g_string_new(NULL);
    g_autoptr(GRegex) uuid =
        g_regex_new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\\d\\d:\\d\\d:\\d\\d",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(uuid, reason, -1, 0, "#", 0, NULL);
    for (const char *at = text ? text : reason; *at;) {
        size_t own = own_word_at(task, at);
        size_t word = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS);
        bool generated =
            word >= SHORTEST_GENERATED_ID && strspn(at, G_CSET_a_2_z G_CSET_A_2_Z) < word;
        size_t length = own ? own : MAX(word, 1);
        if (own || generated)
            g_string_append_c(shape, '#');
        else
            g_string_append_len(shape, at, (gssize)length);
        at += length;
    }
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, shape->str, -1);
    return g_strdup_printf("error-%.12s", digest);
}
