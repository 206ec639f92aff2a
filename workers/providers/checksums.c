#include "workers/providers/checksums.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"

#include <errno.h>
#include <fcntl.h>
#include <gnutls/crypto.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DIGEST_BYTES = 32
};

static bool add_files(GPtrArray *files, const char *top, const char *relative, int depth)
{
    g_autofree char *path = path_join(top, relative);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        strings_add(files, relative);
        return g_file_test(path, G_FILE_TEST_IS_REGULAR);
    }
    g_autoptr(GPtrArray) names = depth < MAX_NESTING ? files_list(path, NULL) : NULL;
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *child = path_join(relative, names->pdata[i]);
        if (!add_files(files, top, child, depth + 1))
            return false;
    }
    return names != NULL;
}

/* Returns the sorted paths of the files below `top`, or NULL. A file has the one path "". */
static GPtrArray *list_files(const char *top)
{
    g_autoptr(GPtrArray) files = strings_new();
    if (!add_files(files, top, "", 0))
        return NULL;
    strings_sort(files);
    return g_steal_pointer(&files);
}

char *provider_file_stamp(const char *path)
{
    g_autoptr(GPtrArray) files = list_files(path);
    if (!files)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (const char, name, files) {
        g_autofree char *file = path_join(path, name);
        struct stat info;
        if (stat(file, &info) != 0)
            return NULL;
        g_string_append_printf(text, "%ju %jd %jd.%ld %jd.%ld %s\n", (uintmax_t)info.st_ino,
                               (intmax_t)info.st_size, (intmax_t)info.st_mtim.tv_sec,
                               info.st_mtim.tv_nsec, (intmax_t)info.st_ctim.tv_sec,
                               info.st_ctim.tv_nsec, name);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}

/* GnuTLS uses the processor's SHA instructions. GLib and libsodium take five times as long. */
static bool hash_file(const char *path, guchar *digest, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    gnutls_hash_hd_t hash = NULL;
    if (fd < 0 || gnutls_hash_init(&hash, GNUTLS_DIG_SHA256) < 0)
        return fail_errno(error, "read", path);
    char block[KIB(64)];
    ssize_t count = 0;
    while ((count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0)
        gnutls_hash(hash, block, (size_t)count);
    bool was_read = count == 0 || fail_errno(error, "read", path);
    gnutls_hash_deinit(hash, digest);
    return was_read;
}

/* This is Go's dirhash.Hash1: the hash of what sha256sum prints for the sorted files. */
char *provider_checksum_compute(const char *package, GError **error)
{
    g_autoptr(GPtrArray) files = list_files(package);
    if (!files)
        return fail_null(error, ERR_INTERNAL, "cannot list the provider in %s", package);
    g_autoptr(GString) summary = g_string_new(NULL);
    guchar digest[DIGEST_BYTES];
    FOR_EACH (const char, name, files) {
        g_autofree char *path = path_join(package, name);
        char hex[2 * DIGEST_BYTES + 1];
        if (!hash_file(path, digest, error))
            return NULL;
        g_string_append_printf(summary, "%s  %s\n",
                               sodium_bin2hex(hex, sizeof hex, digest, sizeof digest), name);
    }
    crypto_hash_sha256(digest, (const guchar *)summary->str, summary->len);
    g_autofree char *encoded = g_base64_encode(digest, sizeof digest);
    return g_strconcat("h1:", encoded, NULL);
}

/* A record is named after the package's path. It holds the stamp, and then the checksum. */
static char *record_name(const char *package)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, package, -1);
}

char *provider_checksum_recall(const char *records, const char *package)
{
    g_autofree char *name = record_name(package);
    g_autofree char *path = path_join(records, name);
    g_autofree char *stamp = provider_file_stamp(package);
    g_autofree char *record = NULL;
    return stamp && g_file_get_contents(path, &record, NULL, NULL) &&
                   g_str_has_prefix(record, stamp)
               ? g_strdup(record + strlen(stamp))
               : NULL;
}

char *provider_checksum(const char *records, const char *package, GError **error)
{
    char *checksum = provider_checksum_recall(records, package);
    if (checksum)
        return checksum;
    /* The stamp is taken first, so that a change while hashing makes the record stale. */
    g_autofree char *stamp = provider_file_stamp(package);
    checksum = provider_checksum_compute(package, error);
    if (stamp && checksum && files_make_dir(records, NULL)) {
        g_autofree char *name = record_name(package);
        g_autofree char *record = g_strconcat(stamp, checksum, NULL);
        files_write_durably(records, name, record, NULL);
    }
    return checksum;
}
