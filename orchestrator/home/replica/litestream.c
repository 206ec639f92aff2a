#include "home/replica/litestream.h"

#include "home/config/config.h"
#include "support/bounds.h"
#include "support/http_client.h"
#include "support/process.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    ANSWER_SECONDS = 5,
    UPLOAD_SECONDS = 30,
    RESTORE_SECONDS = 6 * 3600,
    MESSAGE_BYTES = 600
};

/* `body` is NULL for a GET. */
static json_t *ask(const char *socket, const char *url, const json_t *body, int seconds,
                   int cancel_fd, GError **error)
{
    g_autofree char *text = body ? json_encode(body, JSON_COMPACT) : NULL;
    HttpCall call = {
        body ? "POST" : "GET",      url,         .body = text,          .max_bytes = MIB(1),
        .timeout_seconds = seconds, .proxy = "", .socket_path = socket, .cancel_fd = &cancel_fd};
    g_autoptr(HttpReply) reply = http_call(&call, NULL);
    if (!reply)
        return fail_null(
            error, ERR_UNAVAILABLE,
            "Litestream does not answer on %s; start it, with that path as its control socket",
            socket);
    g_autoptr(json_t) answer =
        json_loadb(g_bytes_get_data(reply->body, NULL), g_bytes_get_size(reply->body), 0, NULL);
    if (reply->status == 200 && answer)
        return g_steal_pointer(&answer);
    g_autofree char *cause =
        g_strdup(json_text_or(answer, "error", "it must be version 0.5.10 or later"));
    text_truncate(cause, MESSAGE_BYTES);
    return fail_null(error, ERR_UNAVAILABLE, "Litestream cannot copy the database: %s", cause);
}

/* Litestream knows a database only by the path that its own configuration spells. */
static const char *find_database(const json_t *listing, const char *database)
{
    g_autofree char *wanted = realpath(database, NULL);
    JSON_EACH (item, json_field(listing, "databases")) {
        g_autofree char *real = realpath(json_text_or(item, "path", ""), NULL);
        if (real && g_strcmp0(real, wanted) == 0)
            return json_text(item, "path");
    }
    return NULL;
}

static json_t *ask_to_sync(const char *socket, const char *database, bool uploads, int cancel_fd,
                           GError **error)
{
    int seconds = uploads ? UPLOAD_SECONDS : ANSWER_SECONDS;
    g_autoptr(json_t) listing =
        ask(socket, "http://litestream/list", NULL, seconds, cancel_fd, error);
    if (!listing)
        return NULL;
    const char *path = find_database(listing, database);
    if (!path)
        return fail_null(
            error, ERR_UNAVAILABLE,
            "Litestream does not copy %s; add it to 'dbs' in Litestream's configuration", database);
    /* With a timeout, Litestream would give up a first snapshot that takes longer, and start again.
     */
    g_autoptr(json_t) request =
        json_pack("{ss sb si}", "path", path, "wait", uploads, "timeout", uploads ? seconds : 0);
    return ask(socket, "http://litestream/sync", request,
               uploads ? seconds + ANSWER_SECONDS : seconds, cancel_fd, error);
}

bool litestream_sync(const char *socket, const char *database, int cancel_fd, GError **error)
{
    g_autoptr(json_t) answer = ask_to_sync(socket, database, true, cancel_fd, error);
    return answer &&
           (json_int(answer, "replicated_txid") > 0 ||
            fail(error, ERR_UNAVAILABLE, "Litestream has copied nothing yet; its log says why"));
}

bool litestream_read_log(const char *socket, const char *database, int cancel_fd)
{
    g_autoptr(json_t) answer = ask_to_sync(socket, database, false, cancel_fd, NULL);
    return answer != NULL;
}

bool litestream_is_running(const char *socket_path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, socket_path, sizeof address.sun_path);
    g_auto(Fd) fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return connect(fd, (struct sockaddr *)&address, sizeof address) == 0 ||
           (errno != ENOENT && errno != ECONNREFUSED);
}

char *litestream_shown_url(const char *url)
{
    g_autoptr(GRegex) hidden = g_regex_new("(?<=://)[^/]*@|\\?.*", G_REGEX_DOTALL, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(url, -1);
    return g_regex_replace_literal(hidden, valid, -1, 0, "", 0, NULL);
}

static char *last_line(char *output, const char *url, const char *shown)
{
    const char *last = strrchr(g_strstrip(output), '\n');
    GString *line = g_string_new(last ? last + 1 : output);
    g_string_replace(line, url, shown, 0);
    text_truncate(line->str, MESSAGE_BYTES);
    return g_string_free(line, FALSE);
}

bool litestream_restore(const char *url, const WorkDir *work, const char *path, GError **error)
{
    const char *name = text_or(config_from_environment(LITESTREAM_VARIABLE), "litestream");
    g_autofree char *found = g_find_program_in_path(name);
    if (!found)
        return fail(
            error, ERR_INVALID,
            "cannot find the program '%s'; install Litestream, or name it in " LITESTREAM_VARIABLE,
            name);
    g_autofree char *program = g_canonicalize_filename(found, NULL);
    g_auto(GStrv) mark = g_strsplit(work->mark, "=", 2);
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), mark[0], mark[1], TRUE);
    const char *const argv[] = {program, "restore", "-o", path, url, NULL};
    int status = 0;
    g_autofree char *output =
        process_run(&(Command){program, argv, env, "."},
                    (ProcessLimits){RESTORE_SECONDS, MIB(16), -1}, &status, NULL, error);
    if (!output || status == 0)
        return output != NULL;
    g_autofree char *shown = litestream_shown_url(url);
    g_autofree char *cause = last_line(output, url, shown);
    return fail(error, ERR_INVALID,
                "Litestream cannot restore from %s; check the address, and the storage's keys in "
                "the environment. It said: %s",
                shown, cause);
}
