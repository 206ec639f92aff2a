/* Puts notifications into the outbox, in the transaction that causes them. */
#pragma once

#include "store/store.h"

typedef enum {
    EVENT_OPERATION_ENDED,
    EVENT_DRIFT_FOUND,
    EVENT_APPROVAL_PENDING,
    EVENT_AUTOMATION_REFUSED,
    EVENT_AUTOMATION_GAVE_UP,
    EVENT_FREEZE_BROKEN,
    EVENT_EXEMPTION_EXPIRING,
} Event;
/* Indexed by Event; NULL-terminated. */
extern const char *const EVENT_NAMES[];

typedef struct {
    char *url;
    char *secret_env; /* one of these two says where its secret is */
    char *secret_file;
    char *ca_file;
    GPtrArray *events; /* names; empty for all */
} Webhook;

void webhook_free(Webhook *webhook);

/* Takes ownership of `details`. */
void notify(Store *store, const GPtrArray *webhooks, Event event, const StackSet *set,
            json_t *details);
/* Like notify, with the operation's status and counts as the details. */
void notify_of_operation(Store *store, const GPtrArray *webhooks, Event event, const StackSet *set,
                         const Operation *operation);
