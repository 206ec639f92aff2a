/* What Stackfan asks of Litestream, which does all the copying. */
#pragma once

#include "support/work_dir.h"

#define LITESTREAM_VARIABLE "STACKFAN_LITESTREAM"

/* Returns once the copy has all that was committed before the call. Asks the running Litestream on
   its control socket. */
bool litestream_sync(const char *socket, const char *database, int cancel_fd, GError **error);

/* Has Litestream read the write-ahead log to its end, and then make any checkpoint that is due. It
   does not wait for the storage. */
bool litestream_read_log(const char *socket, const char *database, int cancel_fd);
/* In doubt, it is. */
bool litestream_is_running(const char *socket_path);

/* Downloads the newest database at `url` to `path`, which lies in `work`. Litestream finds its keys
   in this process's environment. */
bool litestream_restore(const char *url, const WorkDir *work, const char *path, GError **error);

/* The URL without any user, password or query. */
char *litestream_shown_url(const char *url);
