/* The addresses of resources and their attributes, as tofu and Stackfan's plans write them. */
#pragma once

#include "support/error.h"

/* Refuses a text that is not the address of a module, a resource or an instance of either. */
bool resource_address_check(const char *address, GError **error);
/* Splits "ADDRESS[:ATTRIBUTE]", and checks both. Returns the address. The attribute is written as
   plans show it, or is NULL. */
char *resource_address_split(const char *text, char **attribute, GError **error);
/* Whether `name` is `outer`, or lies within it. For both addresses and attributes. */
bool resource_address_covers(const char *outer, const char *name);
/* Returns the address without its instances' keys. */
char *resource_address_of_block(const char *address);
