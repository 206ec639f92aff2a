/* Notifications, from the commit that causes one until its webhook accepts it. */
#pragma once

#include "store/store.h"

typedef struct {
    Id id;
    char *body;
    gint64 create_time;
    int attempts;
    gint64 next_time;
    char *last_error;
} OutboxEntry;

void outbox_entry_free(OutboxEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutboxEntry, outbox_entry_free)

void outbox_add(Store *store, const char *url, const json_t *body);
/* Returns the oldest entry for this webhook, or NULL. */
OutboxEntry *outbox_first(Store *store, const char *url);
int outbox_count(Store *store, const char *url);
void outbox_postpone(Store *store, const OutboxEntry *entry);
void outbox_remove(Store *store, Id letter_id);
void outbox_remove_before(Store *store, gint64 time);
