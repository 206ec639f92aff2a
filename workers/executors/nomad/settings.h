/* How to reach a Nomad cluster, and what to ask of it. Any text but `job` may be NULL. */
#pragma once

#include "workers/executor_type.h"

typedef struct {
    char *address; /* NULL if there is no cluster */
    char *token_env;
    char *token_file;
    char *ca_file;
    char *certificate_file;
    char *key_file;
    char *region;
    char *namespace;

    char *job;
    GPtrArray *datacenters;
    char *node_pool;
    int cpu; /* MHz; if `cpu` or `memory_mib` is 0, the value in deploy/nomad applies */
    int memory_mib;
    int max_jobs;
    int lease; /* seconds */

    /* The settings below are given as the nodes see them. */
    char *server_url;
    char *server_ca_file;
    char *command;
    char *directory;
    char *user;
    json_t *env;
} NomadSettings;

/* Reads the 'nomad' section of config.yaml into NomadSettings. */
void *nomad_settings_read(ExecutorSection section, GError **error);
void nomad_settings_free(void *data);
