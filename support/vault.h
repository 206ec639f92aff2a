/* Encryption at rest, and keyed hashes, under one key file. Thread-safe. */
#pragma once

#include "support/error.h"

typedef struct Vault Vault;

/* Reads the key file, first making it if `create`. */
Vault *vault_open(const char *path, bool create, GError **error);
void vault_free(Vault *vault);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vault, vault_free)

GBytes *vault_seal(const Vault *vault, const void *data, size_t size);
/* NULL unless it is whole and was sealed with this key. A NUL follows the bytes. */
GBytes *vault_unseal(const Vault *vault, const void *data, size_t size);
/* In hex. Without the key, it is no way to test a guess at the text. */
char *vault_hash(const Vault *vault, const char *text);

/* Unpredictable text. */
char *random_text(const char *alphabet, size_t length);
/* Takes the same time wherever two texts of one length differ. */
bool secrets_equal(const char *a, const char *b);
