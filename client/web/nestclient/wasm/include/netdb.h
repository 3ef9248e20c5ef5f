/* wasi-libc has no resolver. None is needed: a server is a URL, which the browser looks up. */
#ifndef WASM_NETDB_H
#define WASM_NETDB_H

#include <sys/socket.h>

struct addrinfo {
    int ai_family, ai_socktype;
    socklen_t ai_addrlen;
    struct sockaddr *ai_addr;
    struct addrinfo *ai_next;
};

#define getaddrinfo(host, service, hints, found) (*(found) = NULL, -1)
#define freeaddrinfo(found) ((void)(found))
#define gai_strerror(error) "a name cannot be looked up here"

#endif
