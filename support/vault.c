#include "support/vault.h"

#include "support/bounds.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/text.h"

#include <sodium.h>
#include <stdatomic.h>
#include <string.h>

#define FINGERPRINTED "the key of a backup"

enum {
    OVERHEAD = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES
};

typedef struct {
    guchar sealing[crypto_secretbox_KEYBYTES];
    guchar hashing[crypto_generichash_KEYBYTES];
} Secrets;

typedef struct Key {
    Secrets secrets;
    _Atomic gint64 grace_end;
    struct Key *older;
} Key;

/* A key is never dropped, since a reader's snapshot may be older than any rotation. */
struct Vault {
    Key *_Atomic newest;
    Key *_Atomic present;
    guchar hashing[crypto_generichash_KEYBYTES]; /* the home's first key's */
};

static Key *add_key(Vault *vault, const Secrets *secrets, gint64 grace_end)
{
    Key *key = g_new(Key, 1);
    *key = (Key){*secrets, grace_end, vault->newest};
    vault->newest = key;
    return key;
}

static bool create_key(const char *path, GError **error)
{
    guchar key[crypto_kdf_KEYBYTES];
    crypto_kdf_keygen(key);
    g_autofree char *text = g_base64_encode(key, sizeof key);
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return files_write_durably(directory, name, text, error);
}

Vault *vault_open(const char *path, bool create, GError **error)
{
    if (sodium_init() < 0)
        return fail_null(error, ERR_INTERNAL, "cannot initialize libsodium");
    g_autofree char *text =
        !create || create_key(path, error) ? text_read_file(path, KIB(1), error) : NULL;
    if (!text)
        return NULL;
    gsize size = 0;
    g_autofree guchar *key = g_base64_decode(text, &size);
    if (size != crypto_kdf_KEYBYTES)
        return fail_null(error, ERR_INVALID, "%s is not a key, which is %u bytes in base64", path,
                         crypto_kdf_KEYBYTES);
    Secrets secrets;
    crypto_kdf_derive_from_key(secrets.sealing, sizeof secrets.sealing, 1, "stackfan", key);
    crypto_kdf_derive_from_key(secrets.hashing, sizeof secrets.hashing, 2, "stackfan", key);
    Vault *vault = g_new0(Vault, 1);
    vault->present = add_key(vault, &secrets, 0);
    memcpy(vault->hashing, secrets.hashing, sizeof vault->hashing);
    return vault;
}

void vault_free(Vault *vault)
{
    for (Key *key = vault->newest, *older = NULL; key; key = older) {
        older = key->older;
        sodium_memzero(key, sizeof *key);
        g_free(key);
    }
    sodium_memzero(vault, sizeof *vault);
    g_free(vault);
}

GBytes *vault_seal(const Vault *vault, const void *data, size_t size)
{
    guchar *sealed = g_malloc(size + OVERHEAD);
    randombytes_buf(sealed, crypto_secretbox_NONCEBYTES);
    crypto_secretbox_easy(sealed + crypto_secretbox_NONCEBYTES, size ? data : "", size, sealed,
                          vault->present->secrets.sealing);
    return g_bytes_new_take(sealed, size + OVERHEAD);
}

static GBytes *unseal_with(const Key *key, const void *data, size_t size)
{
    if (size < OVERHEAD)
        return NULL;
    const guchar *nonce = data;
    g_autofree guchar *plain = g_malloc0(size - OVERHEAD + 1);
    if (crypto_secretbox_open_easy(plain, nonce + crypto_secretbox_NONCEBYTES,
                                   size - crypto_secretbox_NONCEBYTES, nonce,
                                   key->secrets.sealing) != 0)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&plain), size - OVERHEAD);
}

GBytes *vault_unseal(const Vault *vault, const void *data, size_t size)
{
    GBytes *plain = unseal_with(vault->present, data, size);
    for (const Key *key = vault->newest; key && !plain; key = key->older)
        if (now_ms() < key->grace_end)
            plain = unseal_with(key, data, size);
    return plain;
}

GBytes *vault_unseal_stored(const Vault *vault, const void *data, size_t size, bool *is_earlier)
{
    const Key *present = vault->present;
    GBytes *plain = unseal_with(present, data, size);
    if (is_earlier)
        *is_earlier = !plain;
    for (const Key *key = vault->newest; key && !plain; key = key->older)
        if (key != present)
            plain = unseal_with(key, data, size);
    return plain;
}

static char *hash_with(const guchar key[crypto_generichash_KEYBYTES], const char *text)
{
    guchar hash[crypto_generichash_BYTES];
    crypto_generichash(hash, sizeof hash, (const guchar *)text, strlen(text), key,
                       crypto_generichash_KEYBYTES);
    return sodium_bin2hex(g_malloc(2 * sizeof hash + 1), 2 * sizeof hash + 1, hash, sizeof hash);
}

char *vault_hash(const Vault *vault, const char *text)
{
    return hash_with(vault->hashing, text);
}

char *vault_fingerprint(const Vault *vault)
{
    return hash_with(vault->present->secrets.hashing, FINGERPRINTED);
}

char *vault_key_id(const Vault *vault)
{
    char *id = vault_fingerprint(vault);
    id[VAULT_ID_LENGTH] = '\0';
    return id;
}

char *vault_legacy(const Vault *vault)
{
    Secrets legacy = vault->present->secrets;
    memcpy(legacy.hashing, vault->hashing, sizeof legacy.hashing);
    return g_base64_encode((const guchar *)&legacy, sizeof legacy);
}

bool vault_inherit(Vault *vault, const char *legacy, gint64 grace_end)
{
    gsize size = 0;
    g_autofree Secrets *secrets = (Secrets *)g_base64_decode(legacy, &size);
    if (size != sizeof *secrets)
        return false;
    add_key(vault, secrets, grace_end);
    memcpy(vault->hashing, secrets->hashing, sizeof vault->hashing);
    return true;
}

void vault_learn(Vault *vault, const Vault *next)
{
    add_key(vault, &next->present->secrets, 0);
}

void vault_advance(Vault *vault, gint64 grace_end)
{
    vault->present->grace_end = grace_end;
    vault->present = vault->newest;
}

char *random_text(const char *alphabet, size_t length)
{
    char *text = g_malloc0(length + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[randombytes_uniform((uint32_t)strlen(alphabet))];
    return text;
}

bool secrets_equal(const char *a, const char *b)
{
    return strlen(a) == strlen(b) && sodium_memcmp(a, b, strlen(a)) == 0;
}
