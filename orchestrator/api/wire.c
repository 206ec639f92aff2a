#include "api/wire.h"

#include "support/bounds.h"
#include "support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_FILE "socket"

/* Goes through a descriptor of the home, whose own path may not fit in a socket address. */
static int open_socket(const char *home, bool listening)
{
    g_auto(Fd) directory = open(home, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_auto(Fd) fd = directory < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_FILE,
               directory);
    struct sockaddr *generic = (struct sockaddr *)&address;
    bool opened = listening ? bind(fd, generic, sizeof address) == 0 &&
                                  chmod(address.sun_path, 0600) == 0 && listen(fd, SOMAXCONN) == 0
                            : connect(fd, generic, sizeof address) == 0;
    return opened ? g_steal_fd(&fd) : -1;
}

void wire_unlink(const char *home)
{
    g_autofree char *path = path_join(home, SOCKET_FILE);
    unlink(path);
}

int wire_listen(const char *home, GError **error)
{
    wire_unlink(home);
    int fd = open_socket(home, true);
    if (fd < 0)
        fail_errno(error, "listen on a socket in", home);
    return fd;
}

int wire_connect(const char *home)
{
    return open_socket(home, false);
}

void wire_set_timeout(int fd, int seconds)
{
    struct timeval limit = {.tv_sec = seconds};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

bool wire_send(int fd, const json_t *message)
{
    g_autofree char *text = json_encode(message, JSON_COMPACT);
    size_t length = strlen(text);
    text[length] = '\n';
    errno = length > MAX_MESSAGE_BYTES ? EMSGSIZE : 0;
    return !errno && files_write_all(fd, text, length + 1);
}

json_t *wire_receive(int fd)
{
    g_autoptr(GString) line = g_string_new(NULL);
    char block[KIB(64)];
    errno = 0;
    while (line->len <= MAX_MESSAGE_BYTES) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block));
        if (count <= 0)
            return NULL;
        g_string_append_len(line, block, count);
        if (block[count - 1] == '\n')
            return json_parse(line->str, line->len, JSON_ALLOW_NUL);
    }
    return NULL;
}
