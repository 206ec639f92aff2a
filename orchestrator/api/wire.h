/* The home's Unix socket. A connection carries three lines of JSON: the host's greeting
   {"protocol", "engine", "server", "job_settings"}, one request, and its answer. A host answers
   everyone it has greeted, so a client that got no greeting may safely try again. */
#pragma once

#include "support/json.h"

enum {
    WIRE_PROTOCOL = 1,
    WIRE_TIMEOUT_SECONDS = 30, /* for what the peer should send at once */
};

/* Both return -1 on failure. Only the holder of the home's lock may listen. */
int wire_listen(const char *home, GError **error);
int wire_connect(const char *home);
void wire_unlink(const char *home);

/* Bounds each later send and receive. 0 lifts the bound. */
void wire_set_timeout(int fd, int seconds);
/* A message over the size limit is not sent at all, and errno is EMSGSIZE. */
bool wire_send(int fd, const json_t *message);
/* NULL if the peer went away, timed out (errno is then EAGAIN) or sent something else. */
json_t *wire_receive(int fd);
