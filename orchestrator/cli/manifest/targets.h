/* Reads a manifest's targets, and the freezes and exemptions that have the same keys. */
#pragma once

#include "cli/manifest/parts.h"

json_t *manifest_read_targets(const YamlNode *node, GError **error);
json_t *manifest_read_freeze(const YamlNode *node, GError **error);
json_t *manifest_read_exemption(const YamlNode *node, GError **error);
