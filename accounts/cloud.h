/* A home's connection to its cloud. Nothing is contacted until something is asked for. */
#pragma once

#include "accounts/command_keys.h"
#include "accounts/huawei/client.h"

typedef struct {
    const CloudSettings *settings;
    EventLoop *loop;
    CloudClient *huawei;
    Keyring *own_keys; /* Stackfan's own keys for Huawei Cloud */
    Keyring *keys;     /* keys for target accounts; NULL if jobs get no credentials */
    CommandKeys *command;
    /* NULL unless the directory or the credentials come from AWS: */
    CloudClient *aws;
    Keyring *aws_own_keys;
    struct AwsOwnKeys *aws_own_source;
} Cloud;

/* Borrows the settings. */
Cloud *cloud_new(const CloudSettings *settings);
/* Ends all work in progress. No callback runs after this function returns. */
void cloud_stop(Cloud *cloud);
void cloud_free(Cloud *cloud);

/* Returns a shallow copy of `request` with the configured minimum lifetime and, if the request
   names no agency, the configured agencies. For planning, the plan agency takes the place of the
   target's, after the same first hop. It keeps the operation and the requester only if the
   source puts them into its keys, so that other sources' keys serve every operation. */
KeyRequest cloud_complete_request(const Cloud *cloud, const KeyRequest *request);

/* Fails unless the plan agency's keys are the only ones that a job which plans can get at. */
bool cloud_check_guests(const Cloud *cloud, GError **error);

/* Whether a request for keys is worth making only to learn if an account has `region`. It calls
   nothing, and is false unless the credentials come from AWS. */
bool cloud_may_lack_region(const Cloud *cloud, const char *region);
