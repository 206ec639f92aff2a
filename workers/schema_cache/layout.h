/* The files through which an executor and the front talk. */
#pragma once

/* `FRONT CAPTURE_COMMAND PROVIDER DIRECTORY` fills DIRECTORY with an entry of the cache. */
#define CAPTURE_COMMAND "capture"

/* An entry. A reply is missing if the provider must be asked for it each time. */
#define ENTRY_PROTOCOL "protocol"
#define ENTRY_SCHEMA "schema"
#define ENTRY_IDENTITIES "identities"

/* Tofu runs the front by a link that has the provider's own name. These links lie beside it. */
#define FRONT_PROVIDER "provider" /* the real executable */
#define FRONT_ENTRY "entry"
#define FRONT_TEMP "temp"   /* the job's TMPDIR */
#define FRONT_NAMES "names" /* see type_names.h; missing if every type is to be kept */
