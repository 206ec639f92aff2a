#include "client/logins.h"

#include "support/bounds.h"
#include "support/clock.h"
#include "support/error.h"
#include "support/list.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    KEPT_MILLISECONDS = 24 * 3600 * 1000
};

static char *directory_path(void)
{
    return path_join(g_get_user_state_dir(), "stackfan-logins");
}

static char *digest_of(const char *text)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static char *file_name(const char *endpoint, const char *id_token)
{
    g_autofree char *key = g_strjoin(" ", endpoint, id_token, NULL);
    return digest_of(key);
}

Fd logins_lock(GError **error)
{
    g_autofree char *directory = directory_path();
    g_auto(Fd) fd = g_mkdir_with_parents(directory, 0700) == 0
                        ? open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                        : -1;
    if (fd >= 0 && access(directory, W_OK) == 0 && flock(fd, LOCK_EX) == 0)
        return g_steal_fd(&fd);
    error_set(error, ERR_INVALID,
              "cannot keep a login in %s: %s; set XDG_STATE_HOME to a directory that you can write",
              directory, g_strerror(errno));
    return -1;
}

static json_t *read_file(const char *name)
{
    g_autofree char *directory = directory_path();
    g_autofree char *path = path_join(directory, name);
    g_autoptr(GError) error = NULL;
    g_autofree char *text = text_read_file(path, MAX_CONFIG_BYTES, &error);
    g_autoptr(json_t) login = text ? json_decode(text, 0, path, &error) : NULL;
    return g_regex_match_simple("^\\w+$", json_text_or(login, "token", ""), G_REGEX_DOLLAR_ENDONLY,
                                0)
               ? g_steal_pointer(&login)
               : NULL;
}

json_t *logins_read(const char *endpoint, const char *id_token)
{
    g_autofree char *name = file_name(endpoint, id_token);
    json_t *login = read_file(name);
    g_autofree char *end = login && id_token ? digest_of(id_token) : NULL;
    if (end)
        json_object_set_new(login, "token", json_sprintf("%s%s", json_text(login, "token"), end));
    return login;
}

static void remove_file(const char *name)
{
    g_autofree char *directory = directory_path();
    g_autofree char *path = path_join(directory, name);
    unlink(path);
}

bool logins_save(const char *endpoint, const char *id_token, const json_t *login, GError **error)
{
    g_autofree char *directory = directory_path();
    g_autoptr(GPtrArray) names = files_list(directory, error);
    if (!names)
        return false;
    FOR_EACH (const char, other, names) {
        g_autoptr(json_t) old = read_file(other);
        if (old && clock_parse(json_text(old, "expire_time")) < now_ms() - KEPT_MILLISECONDS)
            remove_file(other);
    }
    g_autofree char *token = g_strdup(json_text(login, "token"));
    g_autofree char *end = id_token ? digest_of(id_token) : NULL;
    if (end && g_str_has_suffix(token, end))
        token[strlen(token) - strlen(end)] = '\0';
    g_autoptr(json_t) stored = json_copy((json_t *)login);
    json_put_text(stored, "token", token);
    g_autofree char *text = json_encode(stored, JSON_COMPACT);
    g_autofree char *name = file_name(endpoint, id_token);
    return files_write_durably(directory, name, text, error);
}

void logins_remove(const char *endpoint, const char *id_token)
{
    g_autofree char *name = file_name(endpoint, id_token);
    remove_file(name);
}
