/* Freezes, exemptions, checkouts' locks and known drift. */
#pragma once

#include "model/restriction.h"
#include "store/store.h"

/* Fills in its id. Also drops those that have ended, unless a manifest declares them. */
void restrictions_insert(Store *store, Restriction *restriction);
void restrictions_remove(Store *store, Id restriction_id);
void restrictions_mark_warned(Store *store, Id restriction_id);

/* These lists are oldest first, and a damaged record has its `damage`. */
GPtrArray *restrictions_unended(Store *store, gint64 now);
/* Those of one set, ended or not. */
GPtrArray *restrictions_of_set(Store *store, Id set_id, RestrictionKind kind);
/* The one with that id, if a manifest has declared it. It may have ended. */
GPtrArray *restrictions_declared(Store *store, const char *uuid);
/* Exemptions that end soon, and for which no notice has gone out. */
GPtrArray *restrictions_to_warn_of(Store *store, gint64 now);

/* Returns a text that changes whenever one is added or removed. */
char *restrictions_version(Store *store);
