/* Reads a request for a freeze, an exemption or known drift, and refuses one that makes no sense.
 */
#pragma once

#include "model/restriction.h"
#include "service/call.h"

typedef struct {
    SetRef set;
    const json_t *deployment_targets;
    const char *from; /* these two are dates or times, as people type them */
    const char *until;
    int duration_seconds;
    const char *cron;
    const char *time_zone;
    const char *address;  /* of known drift, with any ":ATTRIBUTE" */
    const char *reason;   /* else the request's own */
    const char *declared; /* a digest of what a manifest says of it */
    const char *manifest;
} RestrictionRequest;

/* Returns a record that the caller has made just now. `set` is NULL for all of the caller's. */
Restriction *restriction_new(const Call *call, const StackSet *set, RestrictionKind kind);
/* The same, as the request defines it. Changes nothing. */
Restriction *restriction_from_request(Call *call, const StackSet *set, RestrictionKind kind,
                                      const RestrictionRequest *request, GError **error);
