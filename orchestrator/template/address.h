/* Addresses of modules, as a module's `source` takes them. Tofu interprets them. Stackfan only
   splits them, keeps credentials out of what it stores, and matches them against a list. */
#pragma once

#include "support/error.h"

/* Returns the address of the whole package, and sets *subdirectory to what follows "//", or NULL.
 */
char *address_split(const char *address, char **subdirectory);
char *address_join(const char *package, const char *subdirectory);

/* Removes any user name and password, and the value of every parameter that is not known to be
   harmless. An SSH user's name stays. If `removed` is not NULL, it gets each of those texts. */
char *address_without_credentials(const char *address, GPtrArray *removed);
/* Whether that has taken out a value which may have chosen what is fetched. */
bool address_is_incomplete(const char *address);
/* Whether it names a file or directory on this machine, which may change at any time. */
bool address_is_local(const char *address);

/* Skips the host if it is an engine's own registry, which an address may leave out. */
const char *address_without_default_registry(const char *text);

/* Whether a package is one that `patterns` names, or lies below one. In a pattern, '*' stands for
   any text within one part of a host or path. */
bool address_is_allowed(const char *package, const GPtrArray *patterns);

/* Whether the text could be a registry's address, or is some other kind of address and no path. */
bool address_is_registry(const char *text);
bool address_is_url(const char *text);
