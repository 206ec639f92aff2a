/* .terraformignore files, which are written like Git's. */
#pragma once

#include "support/error.h"

#define IGNORE_FILE ".terraformignore"

typedef GPtrArray IgnoreRules;

IgnoreRules *ignore_rules_new(void);
/* Adds a file's rules, which hold below `directory`. That is "." for the top. */
bool ignore_rules_add(IgnoreRules *rules, const char *directory, GBytes *content, GError **error);
/* The rules so far then match only below `directory`, and not it or a directory above it. Those
   that take something back in are not narrowed. */
void ignore_rules_exempt(IgnoreRules *rules, const char *directory);
/* The last rule that matches the path, or a directory above it, decides. */
bool ignore_rules_match(const IgnoreRules *rules, const char *path, bool is_directory);
/* Whether a rule could take something below an ignored directory back in. */
bool ignore_rules_may_except(const IgnoreRules *rules, const char *directory);
