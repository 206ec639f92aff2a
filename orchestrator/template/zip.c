#include "template/zip.h"

#include "support/bounds.h"
#include "support/list.h"
#include "template/source_files.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

typedef struct {
    Archive *archive;
    const char *name;
    bool rfs_rules;
    Bundle *bundle;
    size_t limit;
    size_t unpacked;
    int files;
    const char *program; /* if set, keep no content, and count only files with this prefix */
} Reader;

static bool fail_unreadable(const Reader *reader, GError **error)
{
    const char *problem = archive_error_string(reader->archive);
    return fail(error, ERR_ZIP_UNREADABLE, "%s is not a readable zip file: %s", reader->name,
                problem ? problem : "it is damaged");
}

static bool check_entry(Reader *reader, struct archive_entry *entry, const char *path,
                        GError **error)
{
    if (archive_entry_filetype(entry) != AE_IFREG)
        return fail(error, ERR_PATH_ESCAPES, "%s in %s is a link or device; store a copy instead",
                    path, reader->name);
    if (reader->rfs_rules && g_str_has_suffix(path, ".tfvars"))
        return fail(error, ERR_ZIP_TFVARS, "%s holds %s; pass variables in vars_body or vars_uri",
                    reader->name, path);
    return !reader->rfs_rules || ++reader->files <= MAX_RFS_ZIP_FILES ||
           fail(error, ERR_ZIP_FILE_COUNT, "%s holds more than the limit of %d files", reader->name,
                MAX_RFS_ZIP_FILES);
}

static GBytes *inflate_entry(Reader *reader, GError **error)
{
    g_autoptr(GByteArray) data = g_byte_array_new();
    guint8 block[KIB(64)];
    la_ssize_t count = 0;
    while ((count = archive_read_data(reader->archive, block, sizeof block)) > 0) {
        if ((reader->unpacked += (size_t)count) > reader->limit)
            return fail_null(error, ERR_ZIP_UNPACKED_SIZE,
                             "unpacked, %s passes the limit of %zu MiB", reader->name,
                             reader->limit / MIB(1));
        if (!reader->program)
            g_byte_array_append(data, block, (guint)count);
    }
    if (count < 0) {
        fail_unreadable(reader, error);
        return NULL;
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&data));
}

static bool read_entry(Reader *reader, struct archive_entry *entry, GError **error)
{
    const char *path = archive_entry_pathname(entry);
    if (!path)
        return fail_unreadable(reader, error);
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return true;
    /* An entry that is left out is still inflated, so that it counts toward the limit. */
    g_autoptr(GBytes) content =
        check_entry(reader, entry, path, error) ? inflate_entry(reader, error) : NULL;
    if (!reader->rfs_rules && g_str_has_prefix(path, "./"))
        path += 2;
    if (reader->program && g_str_has_prefix(path, reader->program) && !strchr(path, '/'))
        reader->files++;
    return content &&
           (source_is_left_out(path) ||
            source_add_file(reader->bundle, path, content, archive_entry_perm(entry), error));
}

static bool read_all(Reader *reader, GBytes *zip, GError **error)
{
    g_autoptr(Archive) archive = reader->archive = archive_read_new();
    archive_read_support_format_zip(archive);
    gsize size = 0;
    const void *data = g_bytes_get_data(zip, &size);
    struct archive_entry *entry = NULL;
    int status = archive_read_open_memory(archive, data, size);
    while (status == ARCHIVE_OK &&
           (status = archive_read_next_header(archive, &entry)) == ARCHIVE_OK)
        if (!read_entry(reader, entry, error))
            return false;
    return status == ARCHIVE_EOF || fail_unreadable(reader, error);
}

Bundle *zip_read(GBytes *zip, const char *name, bool rfs_rules, GError **error)
{
    g_autoptr(Bundle) bundle = bundle_new();
    Reader reader = {NULL, name, rfs_rules, bundle,
                     .limit = rfs_rules ? MAX_RFS_FILE_BYTES : MAX_TEMPLATE_BYTES};
    return read_all(&reader, zip, error) ? g_steal_pointer(&bundle) : NULL;
}

bool zip_check_provider(GBytes *zip, const char *provider_name, GError **error)
{
    g_autoptr(Bundle) names = bundle_new();
    g_autofree char *program = g_strconcat("terraform-provider-", provider_name, NULL);
    Reader reader = {NULL,  "the provider's archive",    false,
                     names, MAX_PROVIDER_UNPACKED_BYTES, .program = program};
    return read_all(&reader, zip, error) &&
           (reader.files > 0 || fail(error, ERR_INVALID,
                                     "the provider's archive needs a program whose name starts "
                                     "with %s, at its top level",
                                     program));
}

static la_ssize_t append_block(Archive *archive G_GNUC_UNUSED, void *zip, const void *block,
                               size_t size)
{
    g_byte_array_append(zip, block, (guint)size);
    return (la_ssize_t)size;
}

GBytes *zip_write(const Bundle *bundle)
{
    GByteArray *zip = g_byte_array_new();
    g_autoptr(Archive) archive = archive_write_new();
    archive_write_set_format_zip(archive);
    archive_write_set_bytes_in_last_block(archive, 1);
    archive_write_open(archive, zip, NULL, append_block, NULL);
    g_autoptr(GPtrArray) files = bundle_files(bundle);
    FOR_EACH (const BundleFile, file, files) {
        gsize size = 0;
        const void *data = g_bytes_get_data(file->content, &size);
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, file->path);
        archive_entry_set_mode(entry, AE_IFREG | (file->executable ? 0755 : 0644));
        archive_entry_set_size(entry, (la_int64_t)size);
        archive_write_header(archive, entry);
        archive_write_data(archive, size ? data : "", size);
        archive_entry_free(entry);
    }
    archive_write_close(archive);
    return g_byte_array_free_to_bytes(zip);
}
