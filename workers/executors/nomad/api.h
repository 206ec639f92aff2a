/* Calls to Nomad's HTTP API, on an event loop's thread. */
#pragma once

#include "support/event_loop.h"
#include "workers/executors/nomad/settings.h"

/* All fields are borrowed. */
typedef struct {
    const char *method;
    const char *kind; /* the path is /v1/KIND/NAME/REST */
    const char *name;
    const char *rest; /* `rest`, `query` and `body` may be NULL */
    const json_t *query;
    const json_t *body;
} NomadCall;

/* The callback borrows the reply and its fields. */
typedef struct {
    long status; /* 0 if there is no answer */
    const char *text;
    const json_t *json;  /* NULL if the text is not JSON */
    const char *trouble; /* a sentence for the user; NULL if the call succeeded */
} NomadReply;

/* `done` never runs before this function returns. */
void nomad_send(EventLoop *loop, const NomadSettings *settings, const NomadCall *call,
                void (*done)(const NomadReply *reply, void *data), void *data);
