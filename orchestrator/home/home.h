/* An open home: its configuration, organization, executors and, for a process that may deploy,
   its engine. Only the holder of the home's lock opens it. */
#pragma once

#include "home/config/config.h"
#include "home/org_cache.h"
#include "home/set_cache.h"
#include "model/rights.h"
#include "support/home_files.h"
#include "support/named_locks.h"
#include "support/rate_limiter.h"
#include "support/vault.h"

/* These stay opaque to the layers above the services. */
typedef struct Engine Engine;
typedef struct EngineSettings EngineSettings;
typedef struct LogGuard LogGuard;
typedef struct Notifier Notifier;
typedef struct Replica Replica;
typedef struct StorePool StorePool;

#define LOCK_FILE "lock"

typedef enum {
    HOME_READING, /* no engine */
    HOME_COMMAND,
    HOME_SERVER,
} HomeMode;

typedef struct {
    HomeMode mode;
    char *path;
    char *database;
    char *salvage; /* a directory for states that cannot be a stack's own */
    Vault *vault;
    StorePool *stores;
    Config *config;
    Cloud *cloud;
    OrgCache *org_cache;
    SetCache *set_cache;
    GPtrArray *executors;
    RightsCheck check_rights;
    EngineSettings *engine_settings;
    Engine *engine;      /* NULL in a process that only reads */
    Notifier *notifier;  /* NULL without an engine or webhooks */
    Replica *replica;    /* NULL without an engine or a continuous copy */
    LogGuard *log_guard; /* NULL without a continuous copy */
    RateLimiter *login_limiter;
    gint draining; /* atomic */

    /* Serializes the requests that change one set. Their checks can run tofu for minutes, which is
       too long to hold a transaction. */
    NamedLocks *locks;
} Home;

Home *home_open(const char *path, HomeMode mode, RightsCheck check_rights, GError **error);
Store *home_open_store(const Home *home, GError **error);
void home_close(Home *home);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Home, home_close)
