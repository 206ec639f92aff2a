/* The form of a backup: a zip archive of a home's files, with a manifest first. */
#pragma once

#include "support/json.h"
#include "support/vault.h"

/* The entry for an organization file that lies outside the home. */
#define BACKUP_ORGANIZATION "organization"
/* Starts the name of each entry from inside the home. */
#define BACKUP_HOME_PREFIX "home/"

typedef struct BackupWriter BackupWriter;

/* Borrows `vault`, and adds its fingerprint to the manifest. */
BackupWriter *backup_writer_new(const char *path, const Vault *vault, json_t *manifest,
                                GError **error);
/* Adds the database without sealing it: its secrets are sealed already, and it may be large. */
bool backup_writer_add_database(BackupWriter *writer, const char *path, GError **error);
/* Seals the whole file, since it may hold keys or states. */
bool backup_writer_add_file(BackupWriter *writer, const char *name, const char *path,
                            GError **error);
bool backup_writer_finish(BackupWriter *writer, GError **error);
void backup_writer_free(BackupWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BackupWriter, backup_writer_free)

/* Whether an entry may have this name. One that may cannot lead out of a directory. */
bool backup_name_is_plain(const char *name);
json_t *backup_file_manifest(const char *path, GError **error);
bool backup_manifest_fits(const json_t *manifest, const Vault *vault);
/* Checks every entry, and writes it below `directory` under its name. The database goes below
   BACKUP_HOME_PREFIX, with the home's other files. */
bool backup_file_unpack(const char *path, const Vault *vault, const char *directory,
                        GError **error);
