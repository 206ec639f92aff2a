/* Finds Stackfan's own keys for AWS. The first source that is named decides: if it fails, no later
   one is tried, since that would be another identity. */
#pragma once

#include "accounts/settings.h"
#include "support/json.h"

/* It has `env` or `web_identity`. */
typedef struct {
    const char
        *origin; /* completes "keys from ..."; set even after a failure, if a source is named */
    json_t *env;
    gint64 expire_time;   /* 0 if it is not known */
    json_t *web_identity; /* the parameters of the AssumeRoleWithWebIdentity that gives the keys */
} FoundKeys;

/* Blocks. A credential_process is killed once `cancel_fd` is readable. */
bool aws_search_keys(const AwsSettings *settings, int cancel_fd, FoundKeys *found, GError **error);
/* Whether no source is named, which leaves the instance's role. It calls nothing. */
bool aws_keys_are_instances(const AwsSettings *settings);
/* Takes the keys from one of AWS's documents, with AccessKeyId and the rest. */
bool aws_take_keys(const json_t *document, const char *token_field, FoundKeys *found,
                   GError **error);
void found_keys_clear(FoundKeys *found);

/* Adds the files and directories that may hold those keys, for the sandbox to hide. */
void aws_add_key_paths(GPtrArray *paths);
