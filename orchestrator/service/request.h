/* The parts that many requests share. Each use case declares its own request beside its service,
   and api/routes says which of the API's fields fills which member.

   A request borrows its texts and documents, and has been checked against schema/openapi.json. A
   field that was not given is NULL, 0 or false. */
#pragma once

#include "model/records.h"

/* These two are for fields whose absence does not mean false or 0. */
typedef struct {
    bool given;
    bool value;
} OptionalFlag;

typedef struct {
    bool given;
    int value;
} OptionalNumber;

typedef struct {
    const char *name;
    const char *id; /* if given, it must be the named set's id */
} SetRef;

typedef struct {
    SetRef set;
    const char *id; /* an id, the start of one, "latest" or "active" */
} OperationRef;

typedef struct {
    SetRef set;
    Place place;
} InstanceRef;

/* A stack in the call's project. */
typedef struct {
    const char *name;
    const char *id;
} StackRef;

typedef struct {
    const char *marker;
    int limit;
    const json_t *sort_keys;
    const json_t *sort_directions;
    const char *filter; /* in RFS's syntax */
    const char *status;
    Place place;
} ListOptions;

/* A request for a list that belongs to one stack. */
typedef struct {
    StackRef stack;
    ListOptions list;
} StackListRequest;

/* A request for a list that belongs to one set. */
typedef struct {
    SetRef set;
    ListOptions list;
} SetListRequest;

typedef struct {
    const json_t *deployment_targets;
    const json_t *more_targets; /* a list of further deployment_targets */
    bool retain_all_resources;
} TargetOptions;

typedef struct {
    const json_t *preferences;
    const json_t *waves;
    OptionalFlag rollback_on_failure;
} RolloutOptions;

typedef struct {
    const json_t *template_files;
    const json_t *stored_template;
    const json_t *vars_patch;
    const json_t *wiring_patch; /* rules and dependencies */
    bool upgrade;               /* an unchanged template does not keep its modules and providers */
    const char *engine;         /* only for a stand-alone stack; a set has it as a setting */
} RevisionChanges;

/* Services of any request type are called through this. */
typedef struct Call Call;
typedef json_t *(*UseCase)(Call *call, const void *request, GError **error);
/* `service` as a UseCase. It does not compile unless the service takes a `Type`. */
#define USE_CASE(service, Type)                                                                    \
    _Generic(&(service), json_t * (*)(Call *, const Type *, GError **) : (UseCase)(service))
