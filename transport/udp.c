#include "transport/udp.h"

#include <limits.h>
#include <stdalign.h>
#include <unistd.h>

#include "transport/socket_address.h"

/* What a message header points to. */
struct envelope {
    union socket_address name;
    struct iovec contents;
    alignas(struct cmsghdr) uint8_t control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
};

static bool ask_for_local_ends(const struct udp *udp) {
    return ip_is_v4(udp->address.host)
               ? socket_set_option(udp->descriptor, IPPROTO_IP, IP_PKTINFO, true)
               : socket_set_option(udp->descriptor, IPPROTO_IPV6, IPV6_RECVPKTINFO, true);
}

bool udp_open(struct udp *udp, struct address address, bool is_server, uint32_t buffer_bytes,
              struct transport_stats *stats) {
    udp->address = address;
    udp->stats = stats;
    udp->count = udp->used = 0;
    udp->descriptor = socket_bind(SOCK_DGRAM, &udp->address);
    int size = buffer_bytes > INT_MAX ? INT_MAX : (int)buffer_bytes;
    return udp->descriptor >= 0 &&
           socket_set_option(udp->descriptor, SOL_SOCKET, SO_RCVBUF, size) &&
           socket_set_option(udp->descriptor, SOL_SOCKET, SO_SNDBUF, size) &&
           (!is_server || !ip_is_unspecified(address.host) || ask_for_local_ends(udp));
}

void udp_close(struct udp *udp) {
    if (udp->descriptor >= 0)
        close(udp->descriptor);
}

uint32_t udp_receive_buffer_bytes(const struct udp *udp) {
    int bytes = 0;
    socklen_t size = sizeof bytes;
    getsockopt(udp->descriptor, SOL_SOCKET, SO_RCVBUF, &bytes, &size);
    return (uint32_t)bytes / 2; /* Linux reports double, to cover its own overhead */
}

/* ---- In */

static struct udp_path read_path(const struct msghdr *header) {
    const union socket_address *name = header->msg_name;
    const struct cmsghdr *control = CMSG_FIRSTHDR(header);
    struct udp_path path = {.remote = address_from_socket(name)};
    if (name->any.sa_family == AF_INET6)
        path.scope = name->v6.sin6_scope_id;
    if (control && control->cmsg_level == IPPROTO_IPV6) {
        memcpy(path.local.bytes, CMSG_DATA(control), sizeof path.local.bytes);
    } else if (control) {
        struct in_pktinfo info;
        memcpy(&info, CMSG_DATA(control), sizeof info);
        path.local = ip_from_v4(ntohl(info.ipi_addr.s_addr));
    }
    return path;
}

bool udp_receive(struct udp *udp, void (*take)(void *owner, const struct udp_datagram *datagram),
                 void *owner) {
    struct mmsghdr headers[UDP_BATCH];
    struct envelope envelopes[UDP_BATCH];
    uint8_t bytes[UDP_BATCH][UDP_DATAGRAM_MAX_BYTES];
    for (size_t i = 0; i < UDP_BATCH; i++) {
        struct envelope *envelope = &envelopes[i];
        envelope->contents = (struct iovec){bytes[i], sizeof bytes[i]};
        headers[i].msg_hdr = (struct msghdr){.msg_name = &envelope->name,
                                             .msg_namelen = sizeof envelope->name,
                                             .msg_iov = &envelope->contents,
                                             .msg_iovlen = 1,
                                             .msg_control = envelope->control,
                                             .msg_controllen = sizeof envelope->control};
    }
    int count = recvmmsg(udp->descriptor, headers, UDP_BATCH, 0, NULL);
    for (int i = 0; i < count; i++) {
        const struct msghdr *header = &headers[i].msg_hdr;
        udp->stats->datagrams_received++;
        udp->stats->bytes_received += headers[i].msg_len;
        take(owner, &(struct udp_datagram){read_path(header), bytes[i],
                                           header->msg_flags & MSG_TRUNC ? 0 : headers[i].msg_len});
    }
    return count == UDP_BATCH;
}

/* ---- Out */

uint8_t *udp_reserve(struct udp *udp) {
    if (udp->count == UDP_BATCH || sizeof udp->bytes - udp->used < UDP_DATAGRAM_MAX_BYTES)
        udp_flush(udp);
    return udp->bytes + udp->used;
}

void udp_send(struct udp *udp, const struct udp_path *path, const uint8_t *bytes, size_t size) {
    udp->datagrams[udp->count++] = (struct udp_datagram){*path, bytes, size};
    udp->used = (size_t)(bytes + size - udp->bytes);
}

static void add_control(struct msghdr *header, int level, int type, const void *data, size_t size) {
    struct cmsghdr *control = header->msg_control;
    memset(control, 0, header->msg_controllen = CMSG_SPACE(size));
    *control = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
    memcpy(CMSG_DATA(control), data, size);
}

static void write_path(const struct udp_path *path, int family, struct msghdr *header) {
    union socket_address *name = header->msg_name;
    header->msg_namelen = address_to_socket(path->remote, family, name);
    if (family == AF_INET6)
        name->v6.sin6_scope_id = path->scope;
    if (ip_equal(path->local, (struct ip){0}))
        return;
    if (family == AF_INET6) {
        struct in6_pktinfo info = {0};
        memcpy(&info.ipi6_addr, path->local.bytes, sizeof info.ipi6_addr);
        add_control(header, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof info);
    } else {
        struct in_pktinfo info = {.ipi_spec_dst.s_addr = htonl(ip_to_v4(path->local))};
        add_control(header, IPPROTO_IP, IP_PKTINFO, &info, sizeof info);
    }
}

void udp_flush(struct udp *udp) {
    struct mmsghdr headers[UDP_BATCH];
    struct envelope envelopes[UDP_BATCH];
    int family = address_family(udp->address);
    for (size_t i = 0; i < udp->count; i++) {
        const struct udp_datagram *datagram = &udp->datagrams[i];
        envelopes[i].contents = (struct iovec){(void *)datagram->bytes, datagram->size};
        headers[i].msg_hdr = (struct msghdr){.msg_name = &envelopes[i].name,
                                             .msg_iov = &envelopes[i].contents,
                                             .msg_iovlen = 1,
                                             .msg_control = envelopes[i].control};
        write_path(&datagram->path, family, &headers[i].msg_hdr);
    }
    for (size_t done = 0; done < udp->count;) {
        int sent = sendmmsg(udp->descriptor, headers + done, (unsigned)(udp->count - done), 0);
        done += sent <= 0;
        for (; sent > 0; sent--) {
            udp->stats->bytes_sent += headers[done++].msg_len;
            udp->stats->datagrams_sent++;
        }
    }
    udp->count = udp->used = 0;
}
