/* A home's connection to its cloud. Nothing is contacted until something is asked for. */
#pragma once

#include "accounts/command_keys.h"
#include "accounts/huawei/client.h"

typedef struct {
    const CloudSettings *settings;
    EventLoop *loop;
    Huawei *huawei;
    Keyring *own_keys; /* Stackfan's own keys for Huawei Cloud */
    Keyring *keys;     /* keys for target accounts; NULL if jobs get no credentials */
    CommandKeys *command;
} Cloud;

/* Borrows the settings. */
Cloud *cloud_new(const CloudSettings *settings);
/* Ends all work in progress. No callback runs after this function returns. */
void cloud_stop(Cloud *cloud);
void cloud_free(Cloud *cloud);

/* Returns a shallow copy of `request` with the configured minimum lifetime and, if the request
   names no agency, the configured agencies. */
KeyRequest cloud_complete_request(const Cloud *cloud, const KeyRequest *request);
