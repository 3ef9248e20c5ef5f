/* Addresses as the kernel takes them. */
#ifndef TRANSPORT_SOCKET_ADDRESS_H
#define TRANSPORT_SOCKET_ADDRESS_H

#include "transport/address.h"
#include "transport/sockets.h"

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static inline int address_family(struct address address) {
    return ip_is_v4(address.host) ? AF_INET : AF_INET6;
}

/* For a socket of that family. Returns the size. */
static inline socklen_t address_to_socket(struct address address, int family,
                                          union socket_address *name) {
    if (family == AF_INET && ip_is_v4(address.host)) {
        name->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(address.port)};
        memcpy(&name->v4.sin_addr, &address.host.bytes[IPV4_MAPPING_BITS / 8],
               sizeof name->v4.sin_addr);
        return sizeof name->v4;
    }
    name->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(address.port)};
    memcpy(&name->v6.sin6_addr, address.host.bytes, sizeof name->v6.sin6_addr);
    return sizeof name->v6;
}

static inline struct address address_from_socket(const union socket_address *name) {
    if (name->any.sa_family == AF_INET)
        return (struct address){ip_from_v4(ntohl(name->v4.sin_addr.s_addr)),
                                ntohs(name->v4.sin_port)};
    struct address address = {.port = ntohs(name->v6.sin6_port)};
    memcpy(address.host.bytes, &name->v6.sin6_addr, sizeof address.host.bytes);
    return address;
}

/* Each WebSocket takes a descriptor, and a process usually starts with 1,024. */
void socket_raise_limit(void);

bool socket_set_option(int descriptor, int level, int option, int value);

/* A non-blocking socket of `type`, bound to `address`, which is then set to what was really bound.
 * [::] takes IPv4 too, and only that on a machine without IPv6. -1 with errno set on failure. */
int socket_bind(int type, struct address *address);

#endif
