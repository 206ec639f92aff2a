/* Checksums of unpacked providers, as lock files write them: "h1:" and then base64. A record in the
   directory `records` spares hashing a package again until one of its files changes. */
#pragma once

#include "support/error.h"

/* Where a home's cache keeps the records. */
#define CHECKSUMS_DIR "checksums"

/* Returns a digest of the names, inodes, sizes and times of a file or tree; NULL if it is missing.
   The times include that of the last change, which no program can set back. */
char *provider_file_stamp(const char *path);

/* Returns NULL if the package would have to be hashed. */
char *provider_checksum_recall(const char *records, const char *package);
char *provider_checksum(const char *records, const char *package, GError **error);
/* Like provider_checksum, but it uses no record. */
char *provider_checksum_compute(const char *package, GError **error);
