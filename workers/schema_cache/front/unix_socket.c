#include "workers/schema_cache/front/unix_socket.h"

#include "support/files.h"

#include <sys/socket.h>
#include <sys/un.h>

static int open_socket(const char *path, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        return -1;
    g_auto(Fd) fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct sockaddr *name = (const struct sockaddr *)&address;
    bool ready = fd >= 0 && (listens ? bind(fd, name, sizeof address) == 0 && listen(fd, 1) == 0
                                     : connect(fd, name, sizeof address) == 0);
    return ready ? g_steal_fd(&fd) : -1;
}

int unix_socket_listen(const char *path)
{
    return open_socket(path, true);
}

int unix_socket_connect(const char *path)
{
    return open_socket(path, false);
}

pid_t unix_socket_peer(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : -1;
}
