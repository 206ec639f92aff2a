#include "accounts/directory.h"

#include "accounts/org_file.h"
#include "support/lock.h"

#include <string.h>
#include <sys/stat.h>

struct Directory {
    char *path;
    char *management_id;
    GMutex lock;
    Org *last_good;
    struct stat last_good_file;
};

Directory *directory_new_file(const char *path, const char *management_id)
{
    Directory *directory = g_new0(Directory, 1);
    directory->path = g_strdup(path);
    directory->management_id = g_strdup(management_id);
    g_mutex_init(&directory->lock);
    return directory;
}

void directory_free(Directory *directory)
{
    g_clear_pointer(&directory->last_good, org_unref);
    g_mutex_clear(&directory->lock);
    g_free(directory->path);
    g_free(directory->management_id);
    g_free(directory);
}

static bool same_version(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

Org *directory_read(Directory *directory, GError **error)
{
    HOLD(&directory->lock);
    struct stat file = {0};
    if (stat(directory->path, &file) != 0 || !directory->last_good ||
        !same_version(&file, &directory->last_good_file)) {
        Org *org = org_file_read(directory->path, directory->management_id, error);
        if (!org)
            return NULL;
        g_clear_pointer(&directory->last_good, org_unref);
        directory->last_good = org;
        directory->last_good_file = file;
    }
    return org_ref(directory->last_good);
}

Org *directory_read_or_last(Directory *directory, GError **error)
{
    g_autoptr(GError) problem = NULL;
    Org *org = directory_read(directory, &problem);
    if (org)
        return org;
    HOLD(&directory->lock);
    if (directory->last_good)
        return org_ref(directory->last_good);
    g_propagate_error(error, g_steal_pointer(&problem));
    return NULL;
}
