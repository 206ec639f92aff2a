#include "support/disk.h"

#include "support/bounds.h"
#include "support/files.h"

bool disk_check(const DiskReserve *reserve, GError **error)
{
    guint64 free_mib = files_free_bytes(reserve->path) / MIB(1);
    return free_mib >= (guint64)reserve->min_free_mib ||
           fail(error, ERR_UNAVAILABLE,
                "the home's disk has %d MiB free, and no job starts below %d; make room, or lower "
                "min_free_disk_mib in config.yaml",
                (int)free_mib, reserve->min_free_mib);
}
