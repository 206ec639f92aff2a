#include "server/systemd.h"

#include "support/files.h"

#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

void readiness_announce(void)
{
    static const char message[] = "READY=1";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = g_getenv("NOTIFY_SOCKET");
    size_t length = path ? g_strlcpy(address.sun_path, path, sizeof address.sun_path) : 0;
    if (length == 0 || length >= sizeof address.sun_path)
        return;
    /* A name in the abstract namespace. */
    if (address.sun_path[0] == '@')
        address.sun_path[0] = '\0';
    g_auto(Fd) fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    (void)sendto(fd, message, strlen(message), MSG_NOSIGNAL, (struct sockaddr *)&address,
                 (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length));
}
