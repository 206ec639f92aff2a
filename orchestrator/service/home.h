/* An open home: its configuration, organization, executors and, for a process that may deploy,
   its engine. Only the holder of the home's lock opens it. */
#pragma once

#include "accounts/directory.h"
#include "engine/engine.h"
#include "service/config.h"

typedef struct {
    char *database;
    Config *config;
    Directory *directory;
    GPtrArray *executors;
    Engine *engine; /* NULL in a process that only reads */
    char *hash_key; /* likewise */

    GMutex lock;
    GCond released;
    GHashTable *claimed; /* the sets that a request is changing */
} Home;

Home *home_open(const char *path, bool with_engine, GError **error);
void home_close(Home *home);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Home, home_close)

/* Makes requests that change one set take turns. Their checks can run tofu for minutes, which is
   too long to hold a transaction. */
void home_claim(Home *home, const char *key);
void home_release(Home *home, const char *key);

/* Checks the organization file and writes config.yaml. One that names another file is replaced
   only with `consent`, and kept beside it. Returns the organization. */
Org *home_init(const char *path, const char *org_file, const char *management_id, bool consent,
               GError **error);
