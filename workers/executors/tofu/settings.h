/* How to run OpenTofu on this machine. */
#pragma once

#include "support/json.h"
#include "workers/policy/opa.h"

/* These environment variables override config.yaml. */
#define TOFU_VARIABLE "STACKFAN_TOFU"
#define OPA_VARIABLE "STACKFAN_OPA"
#define MIRROR_VARIABLE "STACKFAN_PROVIDER_MIRROR"
/* The name of the engine that tofu.binary gives. */
#define DEFAULT_ENGINE "default"

typedef struct {
    char *binary;          /* a path, or a name on PATH */
    char *provider_mirror; /* NULL to use the registries */
    GPtrArray *pass_env;   /* names of further variables that jobs may see */
    int timeout;           /* seconds; the default for a set with no timeout */
    int stop_grace;        /* seconds between SIGINT and SIGKILL */
    SandboxSettings sandbox;
    OpaSettings opa; /* for hooks */
    json_t *engines; /* {name: a binary as above}; may be NULL */
    bool schema_cache;
} TofuSettings;

/* Returns the names in pass_env that a member's set may see, which are the proxy variables. */
GPtrArray *tofu_member_pass_env(const TofuSettings *settings);

/* Points settings->binary, without copying, at the engine `name`. NULL means the default one. */
bool tofu_choose_engine(TofuSettings *settings, const char *name, GError **error);

/* The binary's absolute path. */
char *tofu_find_binary(const TofuSettings *settings, GError **error);

/* What `tofu version` prints. */
char *tofu_version(const TofuSettings *settings, int cancel_fd, GError **error);

/* Two processes get the same digest if they name the same binaries and mirror, pass the same
   values, and share the same directories with the sandbox. */
char *tofu_settings_digest(const TofuSettings *settings);

/* Builds tofu's environment from an allow list. `home` must be an empty directory. */
char **tofu_environment(const TofuSettings *settings, const char *home, const char *cli_config,
                        const char *data_dir);
