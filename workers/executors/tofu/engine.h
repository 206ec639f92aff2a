/* An engine is a binary of OpenTofu or Terraform. This knows what each version can do. */
#pragma once

#include "workers/executors/tofu/settings.h"
#include "workers/job.h"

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
    ENGINE_READS_TOFU_FILES,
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

/* Whether `version` may stand in for the one that a revision recorded, as in a Job. */
bool engine_matches(const EngineVersion *version, const char *recorded, EngineMatch match);
/* Refuses a binary that may not run the job, with a message that starts with ENGINE_REFUSAL. */
#define ENGINE_REFUSAL "Nothing was run: the revision was made with "
bool engine_check_job(const EngineVersion *version, const Job *job, GError **error);
/* Refuses a Preparation's `tofu_only`, which may be NULL, if the engine ignores .tofu files. */
bool engine_check_files(const EngineVersion *version, const char *tofu_only, GError **error);
