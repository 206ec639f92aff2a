/* The organization file, in each of its formats. docs/reference/files.md describes them. */
#pragma once

#include "accounts/org.h"

/* Reads CSV if the name ends in .csv or .tsv, else YAML or JSON. `management_id` may be NULL
   when the file names the management account itself. */
Org *org_file_read(const char *path, const char *management_id, GError **error);

Org *org_from_yaml(const char *text, const char *source, const char *management_id, GError **error);
Org *org_from_json(const char *text, const char *source, const char *management_id, GError **error);
Org *org_from_csv(const char *text, const char *source, const char *management_id, GError **error);
