/* Unix stream sockets at paths of any length. Each call returns -1 with errno set on failure. */
#ifndef SERVER_CONTROL_LOCAL_SOCKET_H
#define SERVER_CONTROL_LOCAL_SOCKET_H

#include <sys/types.h>

/* A non-blocking socket that only its owner and group may connect to. It replaces one that nobody
 * listens on; EADDRINUSE means that somebody does, and EEXIST that the path is no socket. */
int local_socket_listen(const char *path);

/* A blocking socket. This call, and every send and receive, gives up with EAGAIN in time. */
int local_socket_connect(const char *path, int timeout_seconds);

/* Sends an open file along with the bytes, unless `file` is -1. */
ssize_t local_socket_send(int socket, const void *bytes, size_t size, int file);

/* Sets `file` only if it is -1 and one came. The caller closes it. */
ssize_t local_socket_receive(int socket, void *bytes, size_t size, int *file);

#endif
