/* What the sections of config.yaml for different clouds have in common. A map may be NULL. */
#pragma once

#include "accounts/settings.h"
#include "support/yaml_doc.h"

#define CONNECTION_KEYS "ca_file", "proxy", "rate_limit", "concurrency", "timeout", "attempts"

bool config_check_section(const YamlNode *map, const char *what, const char *const *keys,
                          GError **error);
/* Replaces *field, if the map has the key. An empty value is an error. */
bool config_read_text(const YamlNode *map, const char *key, char **field, GError **error);
bool config_read_connection(const YamlNode *map, const char *home, ConnectionSettings *connection,
                            GError **error);

/* Returns what is wrong with an endpoint, in words that follow its name, or NULL. */
char *config_endpoint_fault(const char *pattern, const char *service);
/* Reads the endpoint of `service` from a map of endpoints. */
bool config_read_endpoint(const YamlNode *map, const char *service, char **field, GError **error);
