#include "support/disk.h"

#include "support/bounds.h"
#include "support/files.h"

enum {
    MIN_FREE_INODES = 256
};

bool disk_check(const DiskReserve *reserve, GError **error)
{
    /* Tofu drops a state for which it cannot create a file. */
    guint64 free_inodes = files_free_inodes(reserve->path);
    if (reserve->min_free_mib && free_inodes < MIN_FREE_INODES)
        return fail(
            error, ERR_UNAVAILABLE,
            "the home's disk has %d inodes free, and no job starts below %d; remove some files",
            (int)free_inodes, MIN_FREE_INODES);
    guint64 free_mib = files_free_bytes(reserve->path) / MIB(1);
    return free_mib >= (guint64)reserve->min_free_mib ||
           fail(error, ERR_UNAVAILABLE,
                "the home's disk has %d MiB free, and no job starts below %d; make room, or lower "
                "min_free_disk_mib in config.yaml",
                (int)free_mib, reserve->min_free_mib);
}
