/* What the front knows of go-plugin, and of versions 5 and 6 of the protocol for providers. */
#pragma once

#include "support/error.h"

#define PLUGIN_SHUTDOWN_PATH "/plugin.GRPCController/Shutdown"

/* The line that a plugin prints once it listens. */
typedef struct {
    int protocol;
    char *socket; /* a path */
} Handshake;

/* Fails for anything but protocol 5 or 6, as gRPC without TLS on a Unix socket. */
bool handshake_parse(const char *line, Handshake *handshake);
char *handshake_format(const Handshake *handshake);

/* Whether this environment asks a plugin for a handshake that handshake_parse can take. */
bool plugin_environment_is_known(char **env);
/* Takes ownership of `env`, and adds what tofu gives a provider. */
char **plugin_environment(char **env);

typedef enum {
    METHOD_SCHEMA,
    METHOD_IDENTITIES,
    METHOD_SHUTDOWN,
    METHOD_PLUMBING,  /* one of go-plugin's streams, which tofu opens on every connection */
    METHOD_STATELESS, /* it leaves the provider as it was */
    METHOD_OTHER,
} Method;

/* `path` may be NULL. */
Method plugin_method(const char *path);
/* The path of METHOD_SCHEMA or METHOD_IDENTITIES. */
char *plugin_method_path(Method method, int protocol);
