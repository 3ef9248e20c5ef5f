#include "transport/socket_address.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

void socket_raise_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool socket_set_option(int descriptor, int level, int option, int value) {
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
    if ((family == AF_INET || socket_set_option(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, false)) &&
        (type == SOCK_DGRAM || socket_set_option(descriptor, SOL_SOCKET, SO_REUSEADDR, true)) &&
        bind(descriptor, &name.any, size) == 0 && getsockname(descriptor, &name.any, &size) == 0) {
        *address = address_from_socket(&name);
        return descriptor;
    }
    int error = errno;
    close(descriptor);
    errno = error;
    return -1;
}
