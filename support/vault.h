/* Encryption at rest, and keyed hashes, under one key file. Thread-safe. */
#pragma once

#include "support/error.h"

typedef struct Vault Vault;

/* Reads the key file, first making it if `create`. */
Vault *vault_open(const char *path, bool create, GError **error);
void vault_free(Vault *vault);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vault, vault_free)

GBytes *vault_seal(const Vault *vault, const void *data, size_t size);
/* Returns NULL unless `data` is intact and sealed with this key. The result is NUL-terminated. */
GBytes *vault_unseal(const Vault *vault, const void *data, size_t size);
/* Returns a keyed hash in hex. Without the key, nobody can use it to test a guess at `text`. */
char *vault_hash(const Vault *vault, const char *text);

/* Returns `length` cryptographically random characters from `alphabet`. */
char *random_text(const char *alphabet, size_t length);
/* Compares in constant time if the strings have the same length. */
bool secrets_equal(const char *a, const char *b);
