/* An engine is a binary of OpenTofu or Terraform. This knows what each version can do. */
#pragma once

#include "support/bundle.h"
#include "workers/executors/tofu/settings.h"

typedef struct {
    bool is_terraform;
    int major; /* 0.0 if the binary does not say; it is then taken for a recent OpenTofu */
    int minor;
    char text[64]; /* such as "OpenTofu 1.11.5"; empty if the binary does not say */
} EngineVersion;

typedef enum {
    ENGINE_IS_SUPPORTED,
    ENGINE_INITS_IN_JSON,
    ENGINE_HAS_TESTS,
    ENGINE_INITS_WITH_VALUES,
    ENGINE_APPLIES_PLAN_WITH_VALUES,
    ENGINE_FORGETS_ON_DESTROY,
} EngineTrait;

/* Reads the output of `tofu version`. */
EngineVersion engine_version_parse(const char *output);
bool engine_has(const EngineVersion *version, EngineTrait trait);

/* Asks settings->binary for its version, and refuses one that is too old. The answer is kept in the
   directory `cache`, if that is not NULL, until the binary's file changes. */
bool engine_identify(const TofuSettings *settings, const char *cache, int cancel_fd,
                     EngineVersion *version, GError **error);

/* Refuses a template with files that the engine would silently leave out. */
bool engine_check_template(const EngineVersion *version, const Bundle *template, GError **error);
