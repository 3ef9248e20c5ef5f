/* udp.h for a client on any system, one datagram to a call. udp.c needs Linux. */
#include "transport/udp.h"

#include <errno.h>

#include "transport/socket_address.h"

#ifdef _WIN32
#define last_error() WSAGetLastError() /* Winsock leaves errno alone */
#define SOCKET_ERRNO(name) WSA##name
#define close closesocket
typedef SOCKET socket_t;
typedef int length_t;

static bool prepare(socket_t descriptor) {
    SetHandleInformation((HANDLE)descriptor, HANDLE_FLAG_INHERIT, 0);
    return ioctlsocket(descriptor, (long)FIONBIO, &(u_long){1}) == 0;
}
#else
#include <fcntl.h>
#include <unistd.h>
#define last_error() errno
#define SOCKET_ERRNO(name) name
typedef int socket_t;
typedef size_t length_t;

static bool prepare(socket_t descriptor) {
#ifdef SO_NOSIGPIPE
    setsockopt(descriptor, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int));
#endif
    return fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 &&
           fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0;
}
#endif

static bool set_option(socket_t descriptor, int level, int option, int value) {
    return setsockopt(descriptor, level, option, (const char *)&value, sizeof value) == 0;
}

static bool open_socket(struct udp *udp, struct address address) {
    union socket_address name;
    int family = address_family(address);
    socklen_t size = address_to_socket(address, family, &name);
    socket_t descriptor = socket(family, SOCK_DGRAM, 0);
    if (descriptor == (socket_t)-1)
        return false;
    if (!prepare(descriptor) ||
        (family == AF_INET6 && !set_option(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, false)) ||
        bind(descriptor, &name.any, size) != 0 || getsockname(descriptor, &name.any, &size) != 0) {
        close(descriptor);
        return false;
    }
    set_option(descriptor, SOL_SOCKET, SO_RCVBUF, (int)udp->buffer_bytes);
    udp->descriptor = (int)descriptor; /* a handle has 32 bits that matter */
    udp->address = address_from_socket(&name);
    return true;
}

/* On any port, for IPv6 too if the machine has that. */
static bool renew_socket(struct udp *udp) {
    if (udp->descriptor >= 0)
        close((socket_t)udp->descriptor);
    udp->descriptor = -1;
    return open_socket(udp, (struct address){0}) ||
           open_socket(udp, (struct address){.host = ip_from_v4(INADDR_ANY)});
}

bool udp_open(struct udp *udp, struct address address, bool is_server, uint32_t buffer_bytes,
              struct transport_stats *stats) {
    sockets_begin();
    *udp = (struct udp){-1, address, stats, .buffer_bytes = buffer_bytes};
    return !is_server && renew_socket(udp);
}

void udp_close(struct udp *udp) {
    if (udp->descriptor >= 0)
        close((socket_t)udp->descriptor);
    if (udp->stats) /* it was opened */
        sockets_end();
}

uint32_t udp_receive_buffer_bytes(const struct udp *udp) {
    return udp->buffer_bytes;
}

bool udp_receive(struct udp *udp, void (*take)(void *owner, const struct udp_datagram *datagram),
                 void *owner) {
    for (size_t i = 0; i < UDP_BATCH; i++) {
        uint8_t bytes[UDP_DATAGRAM_MAX_BYTES + 1];
        union socket_address name = {0};
        int64_t size = recvfrom((socket_t)udp->descriptor, (char *)bytes, sizeof bytes, 0,
                                &name.any, &(socklen_t){sizeof name});
        int error = size < 0 ? last_error() : 0;
        /* Windows reports here that a datagram was too long, or that one of ours went astray. */
        if (error == SOCKET_ERRNO(EMSGSIZE) || error == SOCKET_ERRNO(ECONNRESET) ||
            error == SOCKET_ERRNO(ENETRESET) || error == SOCKET_ERRNO(EINTR))
            continue;
        if (error) {
            if (error != SOCKET_ERRNO(EWOULDBLOCK)) /* a phone takes a sleeping app's sockets */
                renew_socket(udp);
            return false;
        }
        udp->stats->datagrams_received++;
        udp->stats->bytes_received += (uint64_t)size;
        take(owner, &(struct udp_datagram){{.remote = address_from_socket(&name)},
                                           bytes,
                                           size > UDP_DATAGRAM_MAX_BYTES ? 0 : (size_t)size});
    }
    return true;
}

uint8_t *udp_reserve(struct udp *udp) {
    return udp->bytes;
}

void udp_send(struct udp *udp, const struct udp_path *path, const uint8_t *bytes, size_t size) {
    union socket_address name;
    socklen_t name_size = address_to_socket(path->remote, address_family(udp->address), &name);
    if (sendto((socket_t)udp->descriptor, (const char *)bytes, (length_t)size, 0, &name.any,
               name_size) < 0)
        return;
    udp->stats->datagrams_sent++;
    udp->stats->bytes_sent += size;
}

void udp_flush(struct udp *udp) {
    (void)udp;
}
