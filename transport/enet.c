#include "transport/enet.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <netinet/udp.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "proto/wire.h"
#include "transport/enet_host.h"

enum {
    SPARE_SLOTS = 64,
    FLUSH_ATTEMPTS_MAX = 64,
    SERVER_PING_MS = 500,
    CLIENT_PING_MS = 1000, /* the answer to each costs the server a datagram */
    SERVER_WAITING_MAX_BYTES = 128 * 1024,
    CLIENT_WAITING_MAX_BYTES = 8 * SERVER_MESSAGE_MAX_BYTES,
};

static ENetAddress to_enet(struct address address) {
    return (ENetAddress){htonl(address.host), address.port};
}

static struct address from_enet(ENetAddress address) {
    return (struct address){ntohl(address.host), address.port};
}

/* NULL if the link has ended and its owner has yet to hear. */
static struct slot *slot_of(const struct transport *transport, uint32_t link) {
    assert(link < transport->link_count);
    return ((const struct host *)transport)->links.links[link].connection;
}

static bool host_connect(struct transport *transport, struct address to, uint64_t now_ms,
                         uint32_t *link) {
    struct host *host = (struct host *)transport;
    host_set_time(host, now_ms);
    ENetAddress address = to_enet(to);
    ENetPeer *peer = enet_host_connect(host->enet, &address, CHANNEL_COUNT, 0);
    if (!peer)
        return false;
    struct slot *slot = &host->slots[peer->incomingPeerID];
    if (!link_table_claim(&host->links, slot, &slot->link)) {
        enet_peer_reset(peer);
        return false;
    }
    slot->has_link = true;
    slot->heard_ms = now_ms;
    *link = slot->link;
    return true;
}

static bool host_next_event(struct transport *transport, struct transport_event *event) {
    return link_table_next(&((struct host *)transport)->links, event);
}

/* Above this ENet would cut the message up, and send the pieces reliably. */
static size_t unreliable_max_bytes(const ENetPeer *peer) {
    return peer->mtu - sizeof(ENetProtocolHeader) - sizeof(ENetProtocolSendFragment);
}

static bool host_send(struct transport *transport, uint32_t link, enum channel channel,
                      const uint8_t *bytes, size_t size) {
    struct slot *slot = slot_of(transport, link);
    bool is_reliable = channel == CHANNEL_RELIABLE;
    if (!slot || size > (is_reliable ? SERVER_MESSAGE_MAX_BYTES : unreliable_max_bytes(slot->peer)))
        return false;
    return express_post(&((struct host *)transport)->express, slot->peer, &slot->express, channel,
                        bytes, size);
}

static void host_flush(struct transport *transport, uint64_t now_ms) {
    struct host *host = (struct host *)transport;
    host_set_time(host, now_ms);
    express_flush(&host->express, host->enet);

    /* A failed send to one peer ends the flush for all those after it, and only errno tells. */
    for (int i = 0; i < FLUSH_ATTEMPTS_MAX; i++) {
        errno = 0;
        enet_host_flush(host->enet);
        if (errno == 0 || errno == EAGAIN)
            break;
    }
    host_collect_stats(host);
}

static struct slot *release(struct host *host, uint32_t link) {
    host_set_time(host, host->now_ms);
    struct slot *slot = link_table_release(&host->links, link);
    if (slot) {
        slot->has_link = false;
        express_hand_over(&slot->express);
    }
    return slot;
}

static void host_close(struct transport *transport, uint32_t link, uint32_t reason) {
    struct host *host = (struct host *)transport;
    struct slot *slot = release(host, link);
    if (slot)
        host_close_slot(host, slot, reason);
}

static void host_drop(struct transport *transport, uint32_t link, uint32_t reason) {
    struct slot *slot = release((struct host *)transport, link);
    if (slot)
        enet_peer_disconnect_now(slot->peer, reason);
}

static bool host_is_idle(const struct transport *transport) {
    const struct host *host = (const struct host *)transport;
    if (!link_table_is_empty(&host->links))
        return false;
    for (size_t i = 0; i < host->enet->peerCount; i++)
        if (host->enet->peers[i].state != ENET_PEER_STATE_DISCONNECTED)
            return false;
    return true;
}

static void host_describe(const struct transport *transport, uint32_t link,
                          struct link_info *info) {
    const struct slot *slot = slot_of(transport, link);
    *info = (struct link_info){0};
    if (!slot)
        return;
    info->address = from_enet(slot->peer->address);
    info->round_trip_ms = slot->peer->roundTripTime;
    info->round_trip_variance_ms = slot->peer->roundTripTimeVariance;
    info->unreliable_max_bytes = unreliable_max_bytes(slot->peer);
    info->backlog_bytes = slot->express.backlog_bytes;
}

static void host_destroy(struct transport *transport) {
    struct host *host = (struct host *)transport;
    enet_host_destroy(host->enet); /* first: its packets point to the slots */
    link_table_free(&host->links);
    express_free(&host->express);
    free(host->slots);
    free(host);
}

static const struct transport_ops host_ops = {
    .connect = host_connect,
    .receive = host_receive,
    .next_event = host_next_event,
    .send = host_send,
    .flush = host_flush,
    .close = host_close,
    .drop = host_drop,
    .is_idle = host_is_idle,
    .describe = host_describe,
    .destroy = host_destroy,
};

static void free_packet(void *packet) {
    enet_packet_destroy(packet);
}

/* At a datagram too long for its buffer ENet 1.3.17 fails, and 1.3.18 goes on without a word. Cut
 * to one byte by the kernel, it is refused and counted like any other junk. Only the count depends
 * on this. */
static void truncate_overlong_datagrams(ENetSocket socket) {
    struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, sizeof(struct udphdr) + ENET_PROTOCOL_MAXIMUM_MTU, 0,
                 1),
        BPF_STMT(BPF_RET | BPF_K, sizeof(struct udphdr) + 1),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
    };
    struct sock_fprog filter = {sizeof program / sizeof *program, program};
    (void)setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter);
}

static bool open_socket(ENetHost *enet, const struct transport_enet_options *options) {
    int bytes =
        options->receive_buffer_bytes > INT_MAX ? INT_MAX : (int)options->receive_buffer_bytes;
    ENetAddress address = to_enet(options->address);
    truncate_overlong_datagrams(enet->socket);
    return fcntl(enet->socket, F_SETFD, FD_CLOEXEC) == 0 &&
           (bytes == 0 || enet_socket_set_option(enet->socket, ENET_SOCKOPT_RCVBUF, bytes) == 0) &&
           enet_socket_bind(enet->socket, &address) == 0 &&
           enet_socket_get_address(enet->socket, &enet->address) == 0;
}

static bool set_up(struct host *host, const struct transport_enet_options *options) {
    size_t slot_count = options->link_count + (options->is_server ? SPARE_SLOTS : 1);
    if (slot_count > TRANSPORT_ENET_LINKS_MAX)
        slot_count = TRANSPORT_ENET_LINKS_MAX;
    host->slots = calloc(slot_count, sizeof *host->slots);
    if (!host->slots || !link_table_init(&host->links, options->link_count, free_packet) ||
        !express_init(&host->express, options->link_count,
                      options->is_server ? SERVER_PING_MS : CLIENT_PING_MS))
        return false;
    ENetHost *enet = host->enet = enet_host_create(NULL, slot_count, CHANNEL_COUNT, 0, 0);
    if (!enet)
        return false;

    enet->mtu = TRANSPORT_ENET_MTU_BYTES;
    enet->maximumPacketSize = SERVER_MESSAGE_MAX_BYTES;
    enet->maximumWaitingData =
        options->is_server ? SERVER_WAITING_MAX_BYTES : CLIENT_WAITING_MAX_BYTES;
    enet->intercept = host_screen_datagram;
    enet->compressor.context = host;
    for (size_t i = 0; i < slot_count; i++) {
        host->slots[i].peer = &enet->peers[i];
        enet->peers[i].mtu = enet->mtu;
    }
    return open_socket(enet, options);
}

struct transport *transport_enet_create(const struct transport_enet_options *options) {
    if (options->link_count == 0 || options->link_count > TRANSPORT_ENET_LINKS_MAX) {
        errno = EINVAL;
        return NULL;
    }
    struct host *host = enet_initialize() == 0 ? malloc(sizeof *host) : NULL;
    if (!host)
        return NULL;
    *host = (struct host){
        .transport = {.ops = &host_ops, .link_count = options->link_count},
        .is_server = options->is_server,
        .incoming_max_bytes = options->is_server ? TRANSPORT_ENET_SERVER_INCOMING_MAX_BYTES
                                                 : SERVER_MESSAGE_MAX_BYTES,
    };
    enet_list_clear(&host->closing);
    if (set_up(host, options))
        return &host->transport;
    int error = errno;
    host_destroy(&host->transport);
    errno = error;
    return NULL;
}

struct address transport_enet_address(const struct transport *transport) {
    return from_enet(((const struct host *)transport)->enet->address);
}

int transport_enet_descriptor(const struct transport *transport) {
    return ((const struct host *)transport)->enet->socket;
}

uint32_t transport_enet_receive_buffer_bytes(const struct transport *transport) {
    int bytes = 0;
    socklen_t size = sizeof bytes;
    getsockopt(transport_enet_descriptor(transport), SOL_SOCKET, SO_RCVBUF, &bytes, &size);
    return (uint32_t)bytes / 2; /* Linux reports double, to cover its own overhead */
}
