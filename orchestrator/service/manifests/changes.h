/* How a set differs from what a manifest says, a line for each difference. Secrets are masked. */
#pragma once

#include "service/manifests/comparison.h"

/* Both return "" if there is none; else each line starts with a line break. */
char *manifest_setting_changes(const StackSet *present, const StackSet *wanted);
/* `latest` is NULL for a new set. */
char *manifest_revision_changes(const Comparison *comparison, const Draft *latest);
