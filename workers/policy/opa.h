/* Runs Open Policy Agent on a hook's policy: with no built-in that reaches the network, the files
   or the environment, under limits of time and memory, and in the sandbox if that is on. */
#pragma once

#include "support/bundle.h"
#include "workers/sandbox/settings.h"

typedef struct {
    char *binary; /* a path, or a name on PATH */
    int timeout;  /* seconds */
} OpaSettings;

typedef struct {
    const OpaSettings *settings;
    const SandboxSettings *sandbox;
    const char *parent; /* where to make a private directory */
    int cancel_fd;
} Opa;

/* Refuses a policy that does not compile. Sets *is_legacy if it is in the syntax before Rego 1. */
bool opa_check(const Opa *opa, const Bundle *policy, bool *is_legacy, GError **error);
/* The value of data.policy.hook_result, or JSON's null if the policy leaves it undefined. */
json_t *opa_evaluate(const Opa *opa, const Bundle *policy, bool is_legacy, const char *input,
                     GError **error);
