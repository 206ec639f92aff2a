/* The thread that empties the outbox. Each webhook gets its notifications in order, at least once.
 */
#pragma once

#include "engine/notifications.h"

typedef struct Notifier Notifier;

/* Takes the store, and borrows the webhooks. */
Notifier *notifier_start(Store *store, const GPtrArray *webhooks);
/* Makes one last round, so that a command with no server still sends its own news. */
void notifier_stop(Notifier *notifier);

/* Read anew each time, so that it can be rotated. */
char *webhook_secret(const Webhook *webhook, GError **error);
