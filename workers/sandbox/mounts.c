#include "workers/sandbox/mounts.h"

#include "support/files.h"
#include "support/list.h"
#include "workers/runner/untrusted.h"
#include "workers/sandbox/isolation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define RESOLVER_FILE "/etc/resolv.conf"

/* /etc, /etc/ssl and /etc/pki are never mounted whole, since they hold private keys. */
static const char *const SYSTEM_PATHS[] = {"/usr",
                                           "/bin",
                                           "/sbin",
                                           "/lib",
                                           "/lib32",
                                           "/lib64",
                                           "/libx32",
                                           "/etc/alternatives",
                                           "/etc/ca-certificates/extracted",
                                           "/etc/gai.conf",
                                           "/etc/group",
                                           "/etc/host.conf",
                                           "/etc/hosts",
                                           "/etc/ld.so.cache",
                                           "/etc/localtime",
                                           "/etc/nsswitch.conf",
                                           "/etc/os-release",
                                           "/etc/passwd",
                                           "/etc/pki/ca-trust/extracted",
                                           "/etc/pki/tls/cert.pem",
                                           "/etc/pki/tls/certs",
                                           "/etc/protocols",
                                           "/etc/services",
                                           "/etc/ssl/cert.pem",
                                           "/etc/ssl/certs",
                                           "/etc/ssl/openssl.cnf",
                                           NULL};

/* Of two mounts at one path, the later kind wins. */
typedef enum {
    MOUNT_WRITABLE,
    MOUNT_READABLE,
    MOUNT_HIDDEN,
    MOUNT_LINK,
} MountKind;

/* Everything is mounted at its real path, and the links that lead there are recreated. A hidden
   path therefore needs covering in only one place, however many names it has. */
typedef struct {
    MountKind kind;
    char *path;
    char *target; /* set only for MOUNT_LINK */
} Mount;

static void mount_free(Mount *mount)
{
    g_free(mount->path);
    g_free(mount->target);
    g_free(mount);
}

static void add_mount(GPtrArray *mounts, MountKind kind, const char *path, const char *target)
{
    Mount *mount = g_new(Mount, 1);
    *mount = (Mount){kind, g_strdup(path), g_strdup(target)};
    g_ptr_array_add(mounts, mount);
}

/* Adds each link on the way to `path`, which is absolute and exists. */
static void add_links(GPtrArray *mounts, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_str_equal(parent, path))
        return;
    add_links(mounts, parent);
    g_autofree char *target = g_file_read_link(path, NULL);
    g_autofree char *directory = target ? realpath(parent, NULL) : NULL;
    if (!directory)
        return;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *link = path_join(directory, name);
    g_autofree char *next =
        g_path_is_absolute(target) ? g_strdup(target) : path_join(directory, target);
    add_mount(mounts, MOUNT_LINK, link, target);
    add_links(mounts, next);
}

/* Does nothing if `path` is not there. */
static void add_path(GPtrArray *mounts, MountKind kind, const char *path)
{
    g_autofree char *real = g_path_is_absolute(path) ? realpath(path, NULL) : NULL;
    if (!real)
        return;
    add_mount(mounts, kind, real, NULL);
    if (kind != MOUNT_HIDDEN)
        add_links(mounts, path);
}

static void add_paths(GPtrArray *mounts, MountKind kind, const char *const *paths)
{
    for (; *paths; paths++)
        add_path(mounts, kind, *paths);
}

static void add_certificates(GPtrArray *mounts, const char *variable)
{
    const char *value = g_getenv(variable);
    g_auto(GStrv) paths = g_strsplit(value ? value : "", ":", -1);
    add_paths(mounts, MOUNT_READABLE, (const char *const *)paths);
}

static bool check_shared(const SandboxSettings *settings, const char *key, const char *path,
                         GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real)
        return fail(error, ERR_INVALID,
                    "cannot use %s: %s; create it, or correct sandbox.%s in config.yaml", path,
                    g_strerror(errno), key);
    /* The host's /tmp holds the sockets of every job's providers. */
    if (path_is_within("/tmp", real) || path_is_within("/dev", real) ||
        path_is_within(real, "/proc"))
        return fail(error, ERR_INVALID,
                    "sandbox.%s in config.yaml cannot hold %s, since each job has its own /tmp, "
                    "/dev and /proc; name a narrower directory",
                    key, path);
    if (path_is_within(real, SANDBOX_OWN_BASE))
        return fail(error, ERR_INVALID,
                    "sandbox.%s in config.yaml cannot hold %s, since each job has its "
                    "own " SANDBOX_OWN_BASE,
                    key, path);
    FOR_EACH (const char, hidden, settings->hidden) {
        g_autofree char *secret = realpath(hidden, NULL);
        if (secret && path_is_within(real, secret))
            return fail(error, ERR_INVALID,
                        "sandbox.%s in config.yaml cannot hold %s, since templates must see "
                        "nothing of %s",
                        key, path, hidden);
    }
    return true;
}

static bool add_shared(GPtrArray *mounts, const SandboxSettings *settings, MountKind kind,
                       GError **error)
{
    bool writable = kind == MOUNT_WRITABLE;
    FOR_EACH (const char, path, writable ? settings->writable : settings->readable) {
        if (!check_shared(settings, writable ? "writable" : "readable", path, error))
            return false;
        add_path(mounts, kind, path);
    }
    return true;
}

/* Sorts a directory before everything below it. */
static int compare_mounts(const void *left, const void *right)
{
    const Mount *a = *(const Mount *const *)left;
    const Mount *b = *(const Mount *const *)right;
    int order = strcmp(a->path, b->path);
    return order ? order : (int)a->kind - (int)b->kind;
}

/* Returns the last mount in `made` that contains `path`, or NULL. */
static const Mount *covering(const GPtrArray *made, const char *path)
{
    for (guint i = made->len; i-- > 0;) {
        const Mount *mount = made->pdata[i];
        if (path_is_within(path, mount->path))
            return mount;
    }
    return NULL;
}

static bool is_needed(const Mount *mount, const Mount *cover)
{
    if (cover && cover->kind == mount->kind)
        return mount->kind == MOUNT_WRITABLE && !g_str_equal(cover->path, mount->path);
    bool shown = cover && cover->kind != MOUNT_HIDDEN;
    if (mount->kind == MOUNT_HIDDEN)
        return shown;
    return mount->kind != MOUNT_LINK || !shown;
}

/* Makes each parent of `path` a mount point, which cannot be renamed. Otherwise a job could move a
   parent of the home aside, and so expose the home to later jobs or replace it. */
static void pin_parents(GPtrArray *made, const char *path, const Mount *cover)
{
    g_autofree char *parent = g_path_get_dirname(path);
    if (strlen(parent) <= strlen(cover->path))
        return;
    pin_parents(made, parent, cover);
    add_mount(made, MOUNT_WRITABLE, parent, NULL);
}

/* The mounts to make, in order. */
static GPtrArray *arrange(GPtrArray *wanted)
{
    g_ptr_array_sort(wanted, compare_mounts);
    GPtrArray *made = list_new(mount_free);
    FOR_EACH (const Mount, mount, wanted) {
        const Mount *cover = covering(made, mount->path);
        if (!is_needed(mount, cover))
            continue;
        if (cover && cover->kind == MOUNT_WRITABLE)
            pin_parents(made, mount->path, cover);
        add_mount(made, mount->kind, mount->path, mount->target);
    }
    return made;
}

static void add_options(GStrvBuilder *command, const GPtrArray *mounts, bool isolated)
{
    g_autoptr(GPtrArray) sealed = strings_new();
    strings_add(sealed, "/");
    /* /tmp is read-only, or a file written there would vanish with a job that reports success. */
    strings_add(sealed, "/tmp");
    g_strv_builder_add_many(command, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", NULL);
    FOR_EACH (const Mount, mount, mounts) {
        if (mount->kind == MOUNT_LINK) {
            g_strv_builder_add_many(command, "--symlink", mount->target, mount->path, NULL);
        } else if (mount->kind != MOUNT_HIDDEN) {
            const char *option = mount->kind == MOUNT_WRITABLE ? "--bind" : "--ro-bind";
            g_strv_builder_add_many(command, option, mount->path, mount->path, NULL);
        } else if (g_file_test(mount->path, G_FILE_TEST_IS_DIR)) {
            g_strv_builder_add_many(command, "--tmpfs", mount->path, NULL);
            strings_add(sealed, mount->path);
        } else {
            g_strv_builder_add_many(command, "--ro-bind", "/dev/null", mount->path, NULL);
        }
    }
    g_autofree char *resolver = g_strdup_printf("%d", ISOLATION_RESOLVER_FD);
    if (isolated)
        g_strv_builder_add_many(command, "--ro-bind-data", resolver, RESOLVER_FILE, NULL);
    /* These become read-only last, since mount points are created in them. */
    FOR_EACH (const char, path, sealed)
        g_strv_builder_add_many(command, "--remount-ro", path, NULL);
}

static void add_own(GStrvBuilder *command, const SandboxOwnDir *own)
{
    for (; own && own->path; own++) {
        g_autofree char *inside = path_join(SANDBOX_OWN_BASE, own->name);
        g_strv_builder_add_many(command, own->writable ? "--bind-try" : "--ro-bind-try", own->path,
                                inside, NULL);
        if (own->variable)
            g_strv_builder_add_many(command, "--setenv", own->variable, inside, NULL);
    }
}

bool sandbox_mounts_add(GStrvBuilder *command, const SandboxSettings *settings,
                        const SandboxRun *run, const char *program, bool isolated, GError **error)
{
    g_autoptr(GPtrArray) wanted = list_new(mount_free);
    if (!add_shared(wanted, settings, MOUNT_WRITABLE, error) ||
        !add_shared(wanted, settings, MOUNT_READABLE, error))
        return false;
    add_paths(wanted, MOUNT_READABLE, SYSTEM_PATHS);
    if (!isolated)
        add_path(wanted, MOUNT_READABLE, RESOLVER_FILE);
    add_certificates(wanted, "SSL_CERT_FILE");
    add_certificates(wanted, "SSL_CERT_DIR");
    add_path(wanted, MOUNT_READABLE, program);
    add_paths(wanted, MOUNT_READABLE, run->readable);
    add_paths(wanted, MOUNT_WRITABLE, run->writable);
    FOR_EACH (const char, path, settings->hidden)
        add_path(wanted, MOUNT_HIDDEN, path);
    g_autoptr(GPtrArray) mounts = arrange(wanted);
    add_own(command, run->own);
    add_options(command, mounts, isolated);
    return true;
}
