/* Stream sockets with a path. Each function returns -1 on failure. */
#pragma once

#include <sys/types.h>

int unix_socket_listen(const char *path);
int unix_socket_connect(const char *path);
/* The process that listens at the other end. */
pid_t unix_socket_peer(int fd);
