#include "support/vault.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/text.h"

#include <sodium.h>
#include <string.h>

enum {
    OVERHEAD = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES
};

struct Vault {
    guchar sealing[crypto_secretbox_KEYBYTES];
    guchar hashing[crypto_generichash_KEYBYTES];
};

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
    Vault *vault = g_new(Vault, 1);
    crypto_kdf_derive_from_key(vault->sealing, sizeof vault->sealing, 1, "stackfan", key);
    crypto_kdf_derive_from_key(vault->hashing, sizeof vault->hashing, 2, "stackfan", key);
    return vault;
}

void vault_free(Vault *vault)
{
    sodium_memzero(vault, sizeof *vault);
    g_free(vault);
}

GBytes *vault_seal(const Vault *vault, const void *data, size_t size)
{
    guchar *sealed = g_malloc(size + OVERHEAD);
    randombytes_buf(sealed, crypto_secretbox_NONCEBYTES);
    crypto_secretbox_easy(sealed + crypto_secretbox_NONCEBYTES, size ? data : "", size, sealed,
                          vault->sealing);
    return g_bytes_new_take(sealed, size + OVERHEAD);
}

GBytes *vault_unseal(const Vault *vault, const void *data, size_t size)
{
    if (size < OVERHEAD)
        return NULL;
    const guchar *nonce = data;
    g_autofree guchar *plain = g_malloc0(size - OVERHEAD + 1);
    if (crypto_secretbox_open_easy(plain, nonce + crypto_secretbox_NONCEBYTES,
                                   size - crypto_secretbox_NONCEBYTES, nonce, vault->sealing) != 0)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&plain), size - OVERHEAD);
}

char *vault_hash(const Vault *vault, const char *text)
{
    guchar hash[crypto_generichash_BYTES];
    crypto_generichash(hash, sizeof hash, (const guchar *)text, strlen(text), vault->hashing,
                       sizeof vault->hashing);
    return sodium_bin2hex(g_malloc(2 * sizeof hash + 1), 2 * sizeof hash + 1, hash, sizeof hash);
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
