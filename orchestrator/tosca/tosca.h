/* Compiles templates of Huawei Cloud's Application Orchestration Service to Terraform's JSON. */
#pragma once

#include "support/error.h"

typedef struct ToscaTable ToscaTable;

/* Loads the built-in table of elements, overridden by the one in `text`, which may be NULL. */
ToscaTable *tosca_table_load(const char *text, const char *file, GError **error);
void tosca_table_free(ToscaTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ToscaTable, tosca_table_free)

/* Returns the text of a .tf.json file, which does not depend on the template's layout or order of
   keys. The error lists every problem, each with its line. Only a success adds to `warnings`. */
char *tosca_compile(const ToscaTable *table, const char *text, const char *file,
                    GPtrArray *warnings, GError **error);
