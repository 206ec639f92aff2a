/* Sets up the inside of an isolated job's network namespace. The caller must be in that namespace,
   with its capabilities. */
#pragma once

#include "workers/sandbox/network_rules.h"

#define JOB_DEVICE "tap0"

enum {
    JOB_DEVICE_MTU = 65520 /* slirp4netns is several times faster with large frames */
};

/* Makes JOB_DEVICE for slirp4netns to attach to, with a route for each range in `rules`. */
bool network_device_create(const GArray *rules, GError **error);

/* Returns a socket that listens on the rule's address and port inside the namespace, or -1. The
   address becomes a local one, so its other ports stay closed. */
int network_device_listen(const NetworkRule *rule, GError **error);
