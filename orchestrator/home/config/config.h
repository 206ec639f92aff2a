/* A home's config.yaml, with the environment's overrides. */
#pragma once

#include "home/config/sso.h"
#include "model/retention.h"
#include "support/disk.h"
#include "workers/executor_type.h"

#define CONFIG_FILE "config.yaml"
#define DEFAULT_KEY_FILE "secret.key"
#define DEFAULT_REPLICA_SOCKET "litestream.sock"

typedef struct {
    char *listen;
    char *tls_certificate; /* both or neither */
    char *tls_key;
    char *public_url; /* for download links; NULL to go by the request's Host */
    int max_connections;
    int max_body_mib;
    int rate_limit;   /* requests a second, per caller */
    int idle_timeout; /* seconds, like the next two */
    int drain_timeout;
    int token_lifetime;
} ServerSettings;

typedef struct {
    char *socket; /* Litestream's; NULL if the home has no continuous copy */
    bool holds_jobs;
} ReplicaSettings;

typedef struct {
    CloudSettings cloud;
    GHashTable *executor_settings; /* an executor's name -> what it read from its section */
    int workers;
    int memory_mib;
    DiskReserve disk;
    Retention retention;
    TofuSettings tofu;
    bool sandbox_chosen; /* config.yaml decides sandbox.enabled, and overrides the default */
    char *key_file;
    ReplicaSettings replica;
    bool member_sets;
    char *price_file; /* NULL if there is no price list */
    char *currency;
    GPtrArray *allowed_uris;
    char *uri_ca_file;
    GPtrArray *allowed_modules; /* the sources that the server itself may fetch */
    char *modules_cli_config;   /* may be NULL */
    ServerSettings server;
    SsoSettings *sso;            /* NULL if there is no such section */
    GHashTable *health_commands; /* name -> SourceCommand */
    GPtrArray *webhooks;
} Config;

/* Relative paths in the file are relative to `home`. */
Config *config_load(const char *home, GError **error);
/* Like config_load, but reads the file from `directory` instead of `home`. */
Config *config_load_from(const char *directory, const char *home, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* Returns the environment variable's value, or NULL if it is unset or empty. */
const char *config_from_environment(const char *name);
