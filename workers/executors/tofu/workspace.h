/* Templates made ready to run. `tofu init` runs once per template and set of providers; its
   result is published by rename and only read afterwards. Each provider is stored once.

   The stored providers are checked against the lock file when a workspace is made, and hashed for
   that only if they have changed. Jobs reach them through dev_overrides, which hashes nothing. */
#pragma once

#include "support/bundle.h"
#include "workers/executors/tofu/engine.h"

#define TOFU_LOCK_FILE ".terraform.lock.hcl"
/* A workspace holds these two beside its lock file. */
#define WORKSPACE_CLI_CONFIG "tofurc"
#define WORKSPACE_DATA_DIR "data"

typedef struct WorkspaceCache WorkspaceCache;

typedef struct {
    const TofuSettings *settings; /* the cache's, but with the set's binary and pass_env */
    Bundle *template;
    const char *lock;                 /* NULL lets init choose the providers */
    const GPtrArray *state_providers; /* the providers that the prior state names; may be NULL */
    const char *state_lock;           /* a lock with those providers' versions; may be NULL */
    const EngineVersion *version;
    /* For init and validate, as in a Job; may be NULL. They are no part of the workspace. */
    const char *variables;
    const GPtrArray *secrets;
    bool upgrade; /* as in a Preparation */
} WorkspaceRequest;

/* Borrows `settings`. Thread-safe. */
WorkspaceCache *workspace_cache_new(const char *directory, const TofuSettings *settings);
void workspace_cache_free(WorkspaceCache *cache);
/* Removes what a crash left half made. */
void workspace_cache_sweep(WorkspaceCache *cache);
/* Returns the directory for temporary files, creating it. workspace_cache_sweep removes it. */
const char *workspace_cache_staging(WorkspaceCache *cache, GError **error);
const char *workspace_cache_directory(const WorkspaceCache *cache);
/* The store of providers, which every workspace refers to. It may not exist yet. */
const char *workspace_cache_providers(const WorkspaceCache *cache);

/* Returns the store of a template's private providers. These are kept apart, since two accounts can
   each have one of the same name and version, and neither may read the other's. */
char *workspace_private_providers(const WorkspaceCache *cache, Bundle *template);

/* Returns the workspace's directory, making it if need be. */
char *workspace_get(WorkspaceCache *cache, const WorkspaceRequest *request, int cancel_fd,
                    GError **error);
