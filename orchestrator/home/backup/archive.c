#include "home/backup/archive.h"

#include "home/home.h"
#include "support/bounds.h"
#include "support/files.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANIFEST_ENTRY "manifest.json"
#define DATABASE_ENTRY BACKUP_HOME_PREFIX DATABASE_FILE

enum {
    BACKUP_FORMAT = 1
};

struct BackupWriter {
    struct archive *archive;
    const Vault *vault;
};

static bool fail_writing(const BackupWriter *writer, GError **error)
{
    return fail(error, ERR_INTERNAL, "cannot write the backup: %s",
                g_strerror(archive_errno(writer->archive)));
}

static bool begin_entry(BackupWriter *writer, const char *name, gint64 size, mode_t mode,
                        GError **error)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | (mode & 0700));
    archive_entry_set_size(entry, size);
    bool written = archive_write_header(writer->archive, entry) >= ARCHIVE_WARN;
    archive_entry_free(entry);
    return written || fail_writing(writer, error);
}

static bool write_data(BackupWriter *writer, const void *data, size_t size, GError **error)
{
    return archive_write_data(writer->archive, data, size) == (la_ssize_t)size ||
           fail_writing(writer, error);
}

BackupWriter *backup_writer_new(const char *path, const Vault *vault, json_t *manifest,
                                GError **error)
{
    g_autoptr(BackupWriter) writer = g_new(BackupWriter, 1);
    *writer = (BackupWriter){archive_write_new(), vault};
    g_autofree char *fingerprint = vault_fingerprint(vault);
    json_put_int(manifest, "backup_format", BACKUP_FORMAT);
    json_put_text(manifest, "key_fingerprint", fingerprint);
    g_autofree char *text = json_encode(manifest, JSON_INDENT(2));
    archive_write_set_format_zip(writer->archive);
    archive_write_set_options(writer->archive, "zip:compression-level=1");
    bool begun = files_write_bytes(path, "", 0, 0600, error) &&
                 (archive_write_open_filename(writer->archive, path) == ARCHIVE_OK ||
                  fail_writing(writer, error)) &&
                 begin_entry(writer, MANIFEST_ENTRY, (gint64)strlen(text), 0600, error) &&
                 write_data(writer, text, strlen(text), error);
    return begun ? g_steal_pointer(&writer) : NULL;
}

bool backup_writer_add_database(BackupWriter *writer, const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) != 0)
        return fail_errno(error, "read", path);
    bool written = begin_entry(writer, DATABASE_ENTRY, info.st_size, 0600, error);
    char block[KIB(64)];
    for (ssize_t count = 0; written && (count = read(fd, block, sizeof block)) != 0;)
        written = count > 0 ? write_data(writer, block, (size_t)count, error)
                            : fail_errno(error, "read", path);
    return written;
}

bool backup_writer_add_file(BackupWriter *writer, const char *name, const char *path,
                            GError **error)
{
    g_autoptr(GBytes) plain = files_read(path, MAX_BACKUP_FILE_BYTES, error);
    if (!plain)
        return false;
    g_autoptr(GBytes) sealed =
        vault_seal(writer->vault, g_bytes_get_data(plain, NULL), g_bytes_get_size(plain));
    mode_t mode = g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) ? 0700 : 0600;
    return begin_entry(writer, name, (gint64)g_bytes_get_size(sealed), mode, error) &&
           write_data(writer, g_bytes_get_data(sealed, NULL), g_bytes_get_size(sealed), error);
}

bool backup_writer_finish(BackupWriter *writer, GError **error)
{
    return archive_write_close(writer->archive) == ARCHIVE_OK || fail_writing(writer, error);
}

void backup_writer_free(BackupWriter *writer)
{
    archive_write_free(writer->archive);
    g_free(writer);
}

typedef struct archive Reader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, archive_read_free)

static bool fail_damaged(const char *path, GError **error)
{
    return fail(error, ERR_INVALID,
                "%s is damaged, cut short, or not a file that 'stackfan backup' wrote", path);
}

/* Returns NULL if the entry is damaged or larger than `limit`. */
static GBytes *read_entry(Reader *reader, size_t limit)
{
    g_autoptr(GByteArray) content = g_byte_array_new();
    guint8 block[KIB(64)];
    la_ssize_t count = 0;
    while (content->len <= limit && (count = archive_read_data(reader, block, sizeof block)) > 0)
        g_byte_array_append(content, block, (guint)count);
    return count == 0 ? g_byte_array_free_to_bytes(g_steal_pointer(&content)) : NULL;
}

/* Reads the manifest, and leaves the reader after it. */
static json_t *begin_reading(Reader *reader, const char *path, GError **error)
{
    if (access(path, R_OK) != 0)
        return fail_null(error, ERR_INVALID, "cannot read %s: %s", path, g_strerror(errno));
    /* Use the zip's central directory, so that a file cut between two entries is noticed. */
    archive_read_support_format_zip_seekable(reader);
    struct archive_entry *entry = NULL;
    g_autoptr(GBytes) bytes = archive_read_open_filename(reader, path, KIB(64)) == ARCHIVE_OK &&
                                      archive_read_next_header(reader, &entry) == ARCHIVE_OK
                                  ? read_entry(reader, MAX_CONFIG_BYTES)
                                  : NULL;
    g_autoptr(json_t) manifest =
        bytes ? json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL) : NULL;
    if (json_int(manifest, "backup_format") > BACKUP_FORMAT)
        return fail_null(error, ERR_INVALID, "%s is from a newer Stackfan; upgrade this one", path);
    return json_text(manifest, "key_fingerprint") || fail_damaged(path, error)
               ? g_steal_pointer(&manifest)
               : NULL;
}

json_t *backup_file_manifest(const char *path, GError **error)
{
    g_autoptr(Reader) reader = archive_read_new();
    return begin_reading(reader, path, error);
}

bool backup_manifest_fits(const json_t *manifest, const Vault *vault)
{
    g_autofree char *fingerprint = vault_fingerprint(vault);
    return g_strcmp0(fingerprint, json_text(manifest, "key_fingerprint")) == 0;
}

static bool unpack_database(Reader *reader, const char *path, const char *target, GError **error)
{
    g_auto(Fd) fd = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    char block[KIB(64)];
    la_ssize_t count = 0;
    while (fd >= 0 && (count = archive_read_data(reader, block, sizeof block)) > 0)
        if (!files_write_all(fd, block, (size_t)count))
            return fail_errno(error, "write", target);
    return fd < 0 ? fail_errno(error, "write", target) : count == 0 || fail_damaged(path, error);
}

bool backup_name_is_plain(const char *name)
{
    g_autofree char *rooted = g_strconcat("/", name, NULL);
    g_autofree char *canonical = g_canonicalize_filename(rooted, NULL);
    return g_str_equal(rooted, canonical) &&
           (g_str_has_prefix(name, BACKUP_HOME_PREFIX) || g_str_equal(name, BACKUP_ORGANIZATION));
}

static bool unpack_entry(Reader *reader, struct archive_entry *entry, const char *path,
                         const Vault *vault, const char *directory, GError **error)
{
    const char *name = archive_entry_pathname(entry);
    if (!name || !backup_name_is_plain(name))
        return fail_damaged(path, error);
    g_autofree char *target = path_join(directory, name);
    g_autofree char *parent = g_path_get_dirname(target);
    if (!files_make_dir(parent, error))
        return false;
    if (g_str_equal(name, DATABASE_ENTRY))
        return unpack_database(reader, path, target, error);
    g_autoptr(GBytes) sealed = read_entry(reader, MAX_BACKUP_FILE_BYTES + KIB(1));
    g_autoptr(GBytes) plain =
        sealed ? vault_unseal(vault, g_bytes_get_data(sealed, NULL), g_bytes_get_size(sealed))
               : NULL;
    return plain ? files_write_bytes(target, g_bytes_get_data(plain, NULL), g_bytes_get_size(plain),
                                     archive_entry_perm(entry) & 0100 ? 0700 : 0600, error)
                 : fail_damaged(path, error);
}

bool backup_file_unpack(const char *path, const Vault *vault, const char *directory, GError **error)
{
    g_autoptr(Reader) reader = archive_read_new();
    g_autoptr(json_t) manifest = begin_reading(reader, path, error);
    if (!manifest)
        return false;
    struct archive_entry *entry = NULL;
    int status = 0;
    while ((status = archive_read_next_header(reader, &entry)) == ARCHIVE_OK)
        if (!unpack_entry(reader, entry, path, vault, directory, error))
            return false;
    return (status == ARCHIVE_EOF && files_exist(directory, DATABASE_ENTRY) &&
            files_exist(directory, BACKUP_HOME_PREFIX CONFIG_FILE)) ||
           fail_damaged(path, error);
}
