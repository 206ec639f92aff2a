/* The files of this directory, compiled in. */
#pragma once

#include "support/embedded.h"

/* In order; a database's user_version is the number of them that it has had. */
extern const EmbeddedFile SCHEMA_MIGRATIONS[];
/* One file: openapi.json. */
extern const EmbeddedFile SCHEMA_OPENAPI[];
/* Its parts: first each path's item, named by the path, and then the rest, named as in a "$ref". */
extern const EmbeddedFile SCHEMA_OPENAPI_PARTS[];
/* One file: tosca_elements.yaml. */
extern const EmbeddedFile SCHEMA_TOSCA[];
