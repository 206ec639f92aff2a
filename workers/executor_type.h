/* How an executor plugs in. Its folder defines one ExecutorType, and executors/registry.c lists it.
 */
#pragma once

#include "accounts/cloud.h"
#include "support/vault.h"
#include "support/yaml_doc.h"
#include "workers/executor.h"
#include "workers/executors/tofu/settings.h"

/* What a home lends to its executors. Everything but the struct itself outlives them. */
typedef struct {
    const char *home;
    const TofuSettings *tofu;
    int workers;
    const Vault *vault;
    Cloud *cloud;
    const GPtrArray *executors; /* the executors that come earlier in the registry */
    int memory_mib;             /* the budget for jobs on this machine */
    bool serving;               /* other machines can reach this process */
} ExecutorSetup;

/* The section of config.yaml that has the executor's name. */
typedef struct {
    const YamlNode *map; /* NULL if the file has no such section */
    const char *home;
    GPtrArray *secret_files; /* the sandbox hides the paths that the executor adds here */
} ExecutorSection;

typedef struct {
    const char *name;
    /* Both are NULL if the executor has no section. `read_settings` returns NULL on an error. */
    void *(*read_settings)(ExecutorSection section, GError **error);
    void (*free_settings)(void *settings);
    Executor *(*create)(const ExecutorSetup *setup, const void *settings);
} ExecutorType;
