#include "transport/socket_address.h"

#include <errno.h>
#include <unistd.h>

static bool set_flag(int descriptor, int level, int option, int value) {
    return setsockopt(descriptor, level, option, &value, sizeof value) == 0;
}

int socket_bind(int type, struct address *address) {
    int flags = SOCK_NONBLOCK | SOCK_CLOEXEC;
    int descriptor = socket(address_family(*address), type | flags, 0);
    if (descriptor < 0 && errno == EAFNOSUPPORT && ip_is_unspecified(address->host)) {
        address->host = ip_from_v4(INADDR_ANY);
        descriptor = socket(AF_INET, type | flags, 0);
    }
    if (descriptor < 0)
        return -1;

    union socket_address name;
    int family = address_family(*address);
    socklen_t size = address_to_socket(*address, family, &name);
    if ((family == AF_INET || set_flag(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, false)) &&
        (type == SOCK_DGRAM || set_flag(descriptor, SOL_SOCKET, SO_REUSEADDR, true)) &&
        bind(descriptor, &name.any, size) == 0 && getsockname(descriptor, &name.any, &size) == 0) {
        *address = address_from_socket(&name);
        return descriptor;
    }
    int error = errno;
    close(descriptor);
    errno = error;
    return -1;
}
