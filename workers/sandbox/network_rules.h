/* The entries of sandbox.deny and sandbox.allow, and the routes that they come to. No I/O. */
#pragma once

#include "support/error.h"

enum {
    MAX_NETWORK_RULES = 100, /* in each list */
};

/* A range of IPv4 addresses, or one TCP port of one address. Numbers are in the host's order. */
typedef struct {
    guint32 address;
    int prefix;
    guint16 port; /* 0 for a range */
    bool allows;
} NetworkRule;

/* Reads "10.0.0.0/8" or "10.0.0.5" or, only if it `allows`, "127.0.0.1:3128". */
bool network_rule_parse(const char *text, bool allows, NetworkRule *rule, GError **error);

/* Returns the rules that every isolated job has. */
GArray *network_rules_new(void);
/* Replaces a rule for the same range, if the new one allows. */
void network_rules_add(GArray *rules, NetworkRule rule);
/* Whether the routes lead to `address`. The narrowest range that has it decides. */
bool network_rules_route(const GArray *rules, guint32 address);

guint32 network_mask(int prefix);
bool network_is_loopback(guint32 address);

/* An isolated job's own network. The range is reserved for examples, so it hides no real host. */
#define JOB_NETWORK "192.0.2.0/24"
#define JOB_NAME_SERVER_TEXT "192.0.2.3"
#define JOB_NETWORK_ADDRESS 0xc0000200U
#define JOB_GATEWAY (JOB_NETWORK_ADDRESS + 2)
#define JOB_NAME_SERVER (JOB_NETWORK_ADDRESS + 3)
#define JOB_ADDRESS (JOB_NETWORK_ADDRESS + 100)
