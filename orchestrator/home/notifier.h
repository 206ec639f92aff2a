/* The thread that empties the outbox. Each webhook gets its notifications in order, at least once.
 */
#pragma once

#include "engine/notifications.h"

typedef struct Notifier Notifier;

/* Takes ownership of `store`, and borrows `webhooks`. */
Notifier *notifier_start(Store *store, const GPtrArray *webhooks);
/* Sends one last round first, so that a command without a server delivers its notifications. */
void notifier_stop(Notifier *notifier);

/* Reads the secret on every call, so that it can be rotated. */
char *webhook_secret(const Webhook *webhook, GError **error);
