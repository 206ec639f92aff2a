/* Keeps the credentials in modules' sources out of what is stored. */
#pragma once

#include "support/bundle.h"

/* Returns the files with no credential in any module's source. If there was none, that is `files`
   itself, with a new reference. */
Bundle *credentials_remove(Bundle *files, GError **error);
