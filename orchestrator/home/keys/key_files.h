/* Where a home's encryption keys lie, before, during and after a rotation.

   The next key is on disk before the database changes over to it, in one commit. Only then does it
   take the place of `key_file`. So whenever a process dies, one of these files fits the database:

     key_file          the present key
     key_file.new      the next key, if Stackfan made it
     HOME/next.key     a link to the next key, if the owner brought it

   A key that key_file.new replaces is kept as key_file.old/ID.key, for the backups that need it. */
#pragma once

#include "home/config/config.h"
#include "support/files.h"
#include "support/vault.h"

/* Adds every path above. They must be hidden from jobs, and left out of backups. */
void key_files_add_paths(GPtrArray *paths, const char *home, const char *key_file);
char *key_files_retired_path(const char *key_file, const char *key_id);
/* Returns the directory through which jobs would see `file` unless it is hidden, or NULL. */
char *key_files_exposing_path(const char *home, const SandboxSettings *sandbox, const char *file);

/* Keeps the key from changing until the descriptor is closed. With `to_change`, it keeps all others
   out instead. Returns -1 if `cancel_fd` is readable first. */
Fd key_files_lock(const char *home, bool to_change, int cancel_fd, GError **error);

/* Opens the key that fits the database, and changes nothing. */
Vault *key_files_open(const char *home, const char *key_file, GError **error);
/* Completes any move of the files that a rotation began.
   `vault` has the key that fits. Only for the holder of the home. May change *key_file. */
bool key_files_settle(const char *home, char **key_file, const Vault *vault, GError **error);

/* Names the file that the next rotation is to use. With NULL, that rotation makes its own key. */
bool key_files_propose(const char *home, const char *file, GError **error);

/* Puts the next key on disk and returns it, with the place where `present` will be kept. */
Vault *key_files_stage(const char *home, const Config *config, const Vault *present,
                       char **retired_path, GError **error);
