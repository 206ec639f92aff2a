#include "workers/runner/clearing.h"

#include "support/bounds.h"
#include "support/files.h"
#include "support/list.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int top;
    bool hoisted; /* something too deep was moved up into `top`, for another pass */
} Pass;

/* Opens a directory, giving its owner full access first. Returns -1 for any other kind of file. */
static int enter(int parent, const char *name)
{
    struct stat info;
    if (fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(info.st_mode))
        return -1;
    if ((info.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static GPtrArray *names_in(int directory)
{
    GPtrArray *names = strings_new();
    g_auto(Fd) own = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = own < 0 ? NULL : fdopendir(own);
    if (!stream)
        return names;
    own = -1;
    for (const struct dirent *entry = NULL; (entry = readdir(stream));)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            strings_add(names, entry->d_name);
    closedir(stream);
    return names;
}

static void remove_entry(Pass *pass, int parent, const char *name, int depth);

static void remove_content(Pass *pass, int parent, const char *name, int depth)
{
    g_auto(Fd) directory = enter(parent, name);
    if (directory < 0)
        return;
    if (depth > MAX_NESTING) {
        g_autofree char *fresh = g_uuid_string_random();
        pass->hoisted |= renameat(parent, name, pass->top, fresh) == 0;
        return;
    }
    g_autoptr(GPtrArray) names = names_in(directory);
    FOR_EACH (const char, child, names)
        remove_entry(pass, directory, child, depth + 1);
}

static void remove_entry(Pass *pass, int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || errno != EISDIR)
        return;
    remove_content(pass, parent, name, depth);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static bool holds_kept(const GPtrArray *kept, const char *relative)
{
    FOR_EACH (const char, path, kept)
        if (path_is_within(path, relative) && !g_str_equal(path, relative))
            return true;
    return false;
}

static void empty_except(Pass *pass, int directory, const char *name, const GPtrArray *kept)
{
    g_autoptr(GPtrArray) names = names_in(directory);
    FOR_EACH (const char, child, names) {
        g_autofree char *relative = path_join(name, child);
        g_auto(Fd) below = holds_kept(kept, relative) ? enter(directory, child) : -1;
        if (below >= 0)
            empty_except(pass, below, relative, kept);
        else if (strings_contain(kept, relative))
            remove_content(pass, directory, child, 0);
        else
            remove_entry(pass, directory, child, 0);
    }
}

void clearing_empty(const char *parent, const char *name, const json_t *keep)
{
    g_autofree char *path = path_join(parent, name);
    g_auto(Fd) top = enter(AT_FDCWD, path);
    g_autoptr(GPtrArray) kept = json_to_strings(keep);
    for (Pass pass = {top, top >= 0}; pass.hoisted;) {
        pass.hoisted = false;
        empty_except(&pass, top, name, kept);
    }
}
