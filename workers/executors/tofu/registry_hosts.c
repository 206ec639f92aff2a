#include "workers/executors/tofu/registry_hosts.h"

#include "support/files.h"
#include "support/list.h"

#include <string.h>
#include <unistd.h>

/* Indexed by is_terraform. */
static const char *const HOSTS[] = {"registry.opentofu.org", "registry.terraform.io"};
static const char *const MAKERS[] = {"by \"tofu init\"", "by \"terraform init\""};

/* Below a host, a mirror has namespace/type/archive, or namespace/type/version/platform. */
enum {
    TYPE_DEPTH = 2,
    PLATFORM_DEPTH = 4
};

char *registry_twin(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(HOSTS); i++)
        if (path_is_within(path, HOSTS[i]))
            return g_strconcat(HOSTS[!i], path + strlen(HOSTS[i]), NULL);
    return NULL;
}

/* Both engines always write the same layout. */
char *registry_lock_block(const char *lock, const char *address)
{
    g_autofree char *opening = g_strdup_printf("provider \"%s\" {", address);
    const char *start = lock ? strstr(lock, opening) : NULL;
    const char *end = start ? strstr(start, "\n}") : NULL;
    return end ? g_strdup_printf("\n%.*s\n}\n", (int)(end - start), start) : NULL;
}

static bool locks(const char *lock, const char *address)
{
    g_autofree char *block = registry_lock_block(lock, address);
    return block != NULL;
}

static bool is_others(const EngineVersion *version, const char *lock)
{
    return lock && strstr(lock, MAKERS[!version->is_terraform]);
}

char *registry_adapt_lock(const EngineVersion *version, const char *lock)
{
    if (!is_others(version, lock))
        return g_strdup(lock);
    GString *adapted = g_string_new(lock);
    g_autoptr(GRegex) entry =
        g_regex_new("^provider \"([\\w./-]+)\" \\{\\s+version\\s*= \"([\\w.+-]+)\"",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(entry, lock, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autofree char *twin = path_is_within(parts[1], HOSTS[!version->is_terraform])
                                    ? registry_twin(parts[1])
                                    : NULL;
        if (twin && !locks(lock, twin))
            g_string_append_printf(adapted, "\nprovider \"%s\" {\n  version = \"%s\"\n}\n", twin,
                                   parts[2]);
    }
    return g_string_free(adapted, FALSE);
}

typedef struct {
    const char *lock; /* each is NULL unless this engine made it */
    const char *state_lock;
} OwnLocks;

static gboolean append_reference(const GMatchInfo *match, GString *state, gpointer data)
{
    const OwnLocks *own = data;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_autofree char *twin = registry_twin(parts[2]);
    bool spelt_out =
        locks(own->lock, parts[2]) || (locks(own->state_lock, parts[2]) && !locks(own->lock, twin));
    g_string_append(state, parts[1]);
    g_string_append(state, spelt_out ? parts[2] : twin);
    return FALSE;
}

char *registry_adapt_state(const EngineVersion *version, const char *state, const char *lock,
                           const char *state_lock)
{
    const char *other = HOSTS[!version->is_terraform];
    if (!strstr(state, other))
        return g_strdup(state);
    /* The key is matched too, so that a resource's own texts are left alone. */
    g_autofree char *pattern = g_strdup_printf(
        "(\"provider\":\\s*\"[\\w.-]*provider\\[\\\\\")(\\Q%s\\E/[\\w-]+/[\\w-]+)", other);
    g_autoptr(GRegex) reference = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    OwnLocks own = {is_others(version, lock) ? NULL : lock,
                    is_others(version, state_lock) ? NULL : state_lock};
    char *adapted = g_regex_replace_eval(reference, state, -1, 0, 0, append_reference, &own, NULL);
    return adapted ? adapted : g_strdup(state);
}

/* Engines follow only the link that stands for a package, so the directories above are real. A
   provider that is in `native`, if that is not NULL, is left out. */
static bool link_tree(const char *from, const char *native, const char *to, int depth,
                      GError **error)
{
    if (depth == TYPE_DEPTH && native && g_file_test(native, G_FILE_TEST_IS_DIR))
        return true;
    if (depth == PLATFORM_DEPTH || !g_file_test(from, G_FILE_TEST_IS_DIR))
        return depth <= TYPE_DEPTH || symlink(from, to) == 0 || fail_errno(error, "create", to);
    g_autoptr(GPtrArray) names = files_list(from, NULL);
    if (!files_make_dir(to, error))
        return false;
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *source = path_join(from, names->pdata[i]);
        g_autofree char *own = native ? path_join(native, names->pdata[i]) : NULL;
        g_autofree char *link = path_join(to, names->pdata[i]);
        if (!link_tree(source, own, link, depth + 1, error))
            return false;
    }
    return true;
}

bool registry_link_mirror(const EngineVersion *version, const char *mirror, bool all,
                          const char *directory, GError **error)
{
    g_autofree char *from = path_join(mirror, HOSTS[!version->is_terraform]);
    g_autofree char *native = all ? NULL : path_join(mirror, HOSTS[version->is_terraform]);
    g_autofree char *to = path_join(directory, HOSTS[version->is_terraform]);
    return link_tree(from, native, to, 0, error);
}
