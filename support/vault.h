/* Encryption at rest, and keyed hashes, under one key file. Thread-safe. */
#pragma once

#include "support/error.h"

typedef struct Vault Vault;

/* Reads the key file, first making it if `create`. */
Vault *vault_open(const char *path, bool create, GError **error);
void vault_free(Vault *vault);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vault, vault_free)

GBytes *vault_seal(const Vault *vault, const void *data, size_t size);
/* Returns NULL unless `data` is intact, and sealed with the present key or with one whose grace has
   not ended. So it is safe for what a caller sends. The result is NUL-terminated. */
GBytes *vault_unseal(const Vault *vault, const void *data, size_t size);
/* The same for what the database holds, with every key that the vault knows. Sets *is_earlier,
   which may be NULL, to whether another key than the present one opened it. */
GBytes *vault_unseal_stored(const Vault *vault, const void *data, size_t size, bool *is_earlier);
/* Returns a keyed hash in hex. Without the key, nobody can use it to test a guess at `text`. It
   stays the same through rotations, since stored hashes cannot be made again. */
char *vault_hash(const Vault *vault, const char *text);

/* Tells the present key from any other, and is no secret. Its start is the key's id. */
char *vault_fingerprint(const Vault *vault);
char *vault_key_id(const Vault *vault);
enum {
    VAULT_ID_LENGTH = 16
};

/* What the next key's vault must inherit from this one. It is as secret as the key. */
char *vault_legacy(const Vault *vault);
/* Call it before threads share the vault. `grace_end` is a wall-clock time. */
bool vault_inherit(Vault *vault, const char *legacy, gint64 grace_end);
/* A running vault changes its key in two steps, on one thread at a time. After the first it opens
   stored values under the key of `next`, and after the second it seals under that key. */
void vault_learn(Vault *vault, const Vault *next);
void vault_advance(Vault *vault, gint64 grace_end);

/* Returns `length` cryptographically random characters from `alphabet`. */
char *random_text(const char *alphabet, size_t length);
/* Compares in constant time if the strings have the same length. */
bool secrets_equal(const char *a, const char *b);
