/* The files and the manifest that the database carries for its continuous copy. */
#pragma once

#include "store/store.h"

typedef struct {
    char *name;
    char *stamp;
    bool executable;
    GBytes *content;
} HomeFile;

void home_file_free(HomeFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HomeFile, home_file_free)

GPtrArray *home_files_names(Store *store);
char *home_files_stamp(Store *store, const char *name);
HomeFile *home_files_get(Store *store, const char *name);
void home_files_put(Store *store, const HomeFile *file);
void home_files_remove(Store *store, const char *name);

/* Also works on a database from before there were manifests. */
json_t *home_files_manifest(Store *store);
/* Keeps the key's fingerprint of any earlier manifest, since only a rotation may change that. */
void home_files_put_manifest(Store *store, const json_t *manifest);
/* Call it in the transaction that changes the key, so that the copy always names the right one. */
void home_files_put_fingerprint(Store *store, const char *fingerprint);

/* A number that changes when another connection commits. */
gint64 home_files_data_version(Store *store);
