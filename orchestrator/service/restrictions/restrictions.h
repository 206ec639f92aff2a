/* Adding, listing and removing restrictions. */
#pragma once

#include "service/restrictions/definition.h"

typedef struct {
    const char *id;
    bool by_manifest;
} RestrictionRemoval;
/* Each route has its own name for the id. */
typedef RestrictionRemoval FreezeRemoval;
typedef RestrictionRemoval ExemptionRemoval;

/* Each of these answers with the schema's Restriction. */
json_t *freeze_service_add(Call *call, const RestrictionRequest *request, GError **error);
json_t *exemption_service_add(Call *call, const RestrictionRequest *request, GError **error);
json_t *known_drift_service_add(Call *call, const RestrictionRequest *request, GError **error);
json_t *freeze_service_remove(Call *call, const FreezeRemoval *request, GError **error);
json_t *exemption_service_remove(Call *call, const ExemptionRemoval *request, GError **error);
json_t *known_drift_service_remove(Call *call, const char *id, GError **error);
json_t *lock_service_remove(Call *call, const char *id, GError **error);

/* These list what has not ended, of the named set or else of all that the caller may see. */
json_t *freeze_service_list(Call *call, const SetRef *ref, GError **error);
json_t *exemption_service_list(Call *call, const SetRef *ref, GError **error);
json_t *known_drift_service_list(Call *call, const SetRef *ref, GError **error);
json_t *lock_service_list(Call *call, const SetRef *ref, GError **error);

/* Returns the one that has not ended and whose id starts so, if the caller may see it. It is
   borrowed as call_restrictions is. `*set` gets its set, if it has one. */
const Restriction *restriction_service_find(Call *call, RestrictionKind kind, const char *id,
                                            StackSet **set, GError **error);
/* Stores it and audits that, within the caller's write transaction. Returns its view. */
json_t *restriction_service_store(Call *call, const StackSet *set, Restriction *restriction,
                                  GError **error);
