/* In order: the host's state and clock, screening each datagram before ENet reads it, receiving,
 * the other operations of a transport, and creation. */
#include "transport/enet.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <netinet/udp.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "transport/fast_path.h"
#include "transport/link_table.h"
#include "transport/peer_tuning.h"

enum {
    SPARE_SLOTS = 64,
    FLUSH_ATTEMPTS_MAX = 64,
    SERVER_PING_MS = 500,
    CLIENT_PING_MS = 1000, /* the answer to each costs the server a datagram */
    SERVER_WAITING_MAX_BYTES = 128 * 1024,
    CLIENT_WAITING_MAX_BYTES = 8 * SERVER_MESSAGE_MAX_BYTES,

    CLOCK_STEP_MIN_MS = 250,
    CLOSE_MS = 2000,
    SWEEP_MS = 1000,
    SILENCE_MS = 4500, /* and up to a sweep more */
    HALF_OPEN_SILENCE_MS = 2000,

    ENET_DATAGRAMS_PER_PASS = 256,
    DRAIN_DATAGRAMS_MAX = 16384,
    DRAIN_EVENTS_MAX = 65536,
    PASS_COST_DATAGRAMS = 32, /* a pass walks every slot, however little it reads */

    /* All fragments but a message's last fill a datagram, and no MTU is smaller than this. */
    FULL_FRAGMENT_MIN_BYTES = 512,
};

/* Our side of one ENet peer. There are more slots than links, and a link is not tied to one, as a
 * slot is also busy while a connection is half open and while a closed link drains. */
struct slot {
    ENetListNode closing; /* first, so that the node is the slot; `next` is NULL when not listed */
    ENetPeer *peer;
    struct fast_link fast;
    uint64_t heard_ms, close_by_ms;
    uint32_t link;
    bool has_link;
};

struct host {
    struct transport transport; /* first, so that the transport is the host */
    ENetHost *enet;
    struct slot *slots;
    struct link_table links;
    struct fast_path fast_path;
    ENetList closing; /* earliest deadline first */
    uint64_t now_ms, sweep_ms;
    size_t incoming_max_bytes;
    enet_uint32 clock_offset_ms, clock_stepped_at; /* by ENet's clock, when that is shared */
    bool is_server, shares_enet;
};

/* ENet has one clock for the whole process. It is the wall clock, which can jump, plus whatever
 * was last set. Either set it, or move this host's timers when it has jumped. Call this before
 * anything that may send. */
static void set_time(struct host *host, uint64_t now_ms) {
    host->now_ms = now_ms;
    if (!host->shares_enet) {
        enet_time_set((enet_uint32)now_ms);
        return;
    }
    enet_uint32 enet_ms = enet_time_get();
    enet_uint32 step_ms = enet_ms - (enet_uint32)now_ms - host->clock_offset_ms;
    if (step_ms < CLOCK_STEP_MIN_MS || -step_ms < CLOCK_STEP_MIN_MS)
        return;
    host->clock_offset_ms += step_ms;
    host->clock_stepped_at = enet_ms;
    for (size_t i = 0; i < host->enet->peerCount; i++)
        peer_shift_timers(&host->enet->peers[i], step_ms);
}

/* ENet's totals are only 32 bits wide. */
static void collect_stats(struct host *host) {
    ENetHost *enet = host->enet;
    struct transport_stats *stats = &host->transport.stats;
    stats->bytes_sent += enet->totalSentData;
    stats->datagrams_sent += enet->totalSentPackets;
    stats->bytes_received += enet->totalReceivedData;
    stats->datagrams_received += enet->totalReceivedPackets;
    enet->totalSentData = enet->totalSentPackets = 0;
    enet->totalReceivedData = enet->totalReceivedPackets = 0;
}

static void unlist(struct slot *slot) {
    if (slot->closing.next)
        enet_list_remove(&slot->closing);
    slot->closing.next = NULL;
}

/* The peer says goodbye once its queue is delivered, or by the deadline. */
static void close_slot(struct host *host, struct slot *slot, uint32_t reason) {
    unlist(slot);
    slot->close_by_ms = host->now_ms + CLOSE_MS;
    enet_list_insert(enet_list_end(&host->closing), slot);
    enet_peer_disconnect_later(slot->peer, reason);
}

static void report_closed(struct host *host, struct slot *slot, uint32_t reason) {
    if (slot->has_link)
        link_table_push(
            &host->links,
            (struct transport_event){.kind = LINK_CLOSED, .link = slot->link, .reason = reason},
            NULL);
    slot->has_link = false;
}

static void refuse(struct host *host, struct slot *slot, Nest__Goodbye__Reason reason) {
    host->transport.stats.refused++;
    report_closed(host, slot, (uint32_t)reason);
    close_slot(host, slot, (uint32_t)reason);
}

/* ---- Screening */

static bool is_from(const ENetPeer *peer, const ENetAddress *address) {
    return peer->address.host == address->host && peer->address.port == address->port;
}

/* Which half-open connection is dropped for a request from `sender`: one from the same address
 * first, so that a flood only displaces itself, and then the one that has been silent longest. */
static bool is_dropped_before(const struct slot *a, const struct slot *b, enet_uint32 sender) {
    bool a_is_own = a->peer->address.host == sender;
    bool b_is_own = b->peer->address.host == sender;
    return a_is_own != b_is_own ? a_is_own : a->heard_ms < b->heard_ms;
}

/* The slot that ENet will give this request, or has given it before. NULL if there can be none. */
static struct slot *slot_for_request(struct host *host, const ENetProtocolConnect *request) {
    const ENetAddress *sender = &host->enet->receivedAddress;
    struct slot *unused = NULL;
    struct slot *victim = NULL;
    for (size_t i = 0; i < host->enet->peerCount; i++) {
        struct slot *slot = &host->slots[i];
        const ENetPeer *peer = slot->peer;
        if (peer->state == ENET_PEER_STATE_DISCONNECTED)
            unused = unused ? unused : slot;
        else if (peer->connectID == request->connectID && is_from(peer, sender))
            return slot;
        else if (peer->state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT &&
                 (!victim || is_dropped_before(slot, victim, sender->host)))
            victim = slot;
    }
    if (unused || !victim)
        return unused;
    host->transport.stats.refused++;
    enet_peer_reset(victim->peer);
    return victim;
}

static bool admit_request(struct host *host, struct raw_datagram datagram) {
    ENetProtocolConnect *request = host->is_server ? raw_datagram_connect_request(datagram) : NULL;
    struct slot *slot = request ? slot_for_request(host, request) : NULL;
    if (!slot)
        return false;
    slot->heard_ms = host->now_ms;

    /* ENet 1.3.17 ignores the server's MTU and answers with the client's, which both ends use. */
    if (ntohl(request->mtu) > TRANSPORT_ENET_MTU_BYTES)
        request->mtu = htonl(TRANSPORT_ENET_MTU_BYTES);
    return true;
}

/* Until a request is answered ENet checks no session, so what was meant for the slot's last link
 * would end this one or stall it. */
static bool is_meant_for(const ENetPeer *peer, const ENetAddress *sender,
                         struct raw_datagram datagram) {
    return is_from(peer, sender) && (peer->state != ENET_PEER_STATE_CONNECTING ||
                                     raw_datagram_answers(datagram, peer->connectID));
}

/* ENet's intercept hook. It finds the host in the unused compressor's context. */
static int ENET_CALLBACK screen_datagram(ENetHost *enet, ENetEvent *event) {
    (void)event;
    enum { PASS = 0, DISCARD = 1 };
    struct host *host = enet->compressor.context;
    struct raw_datagram datagram = {enet->receivedData, enet->receivedDataLength};
    uint32_t index = raw_datagram_slot(datagram);
    if (index == RAW_DATAGRAM_NO_PEER && admit_request(host, datagram))
        return PASS;
    if (index >= enet->peerCount ||
        !is_meant_for(&enet->peers[index], &enet->receivedAddress, datagram)) {
        host->transport.stats.refused++;
        return DISCARD;
    }
    struct slot *slot = &host->slots[index];
    slot->heard_ms = host->now_ms;

    struct transport_event received;
    if (slot->has_link && fast_path_receive(&host->fast_path, slot->peer, datagram, &received)) {
        received.link = slot->link;
        link_table_push(&host->links, received, NULL);
        return DISCARD;
    }

    /* An acknowledgement echoes the time of sending, which is no measure across a clock step. */
    if (host->shares_enet)
        raw_datagram_restamp_acks(datagram, host->clock_stepped_at, slot->peer);

    /* ENet would refuse the message without a word, and leave its channel blocked for ever. */
    if (datagram.size >= FULL_FRAGMENT_MIN_BYTES && slot->has_link &&
        slot->peer->state == ENET_PEER_STATE_CONNECTED &&
        raw_datagram_fragmented_bytes(datagram) > host->incoming_max_bytes)
        refuse(host, slot, NEST__GOODBYE__REASON__BAD_MESSAGES);
    return PASS;
}

/* ---- Receiving */

static void on_connect(struct host *host, struct slot *slot) {
    if (slot->peer->channelCount < CHANNEL_COUNT) {
        refuse(host, slot, NEST__GOODBYE__REASON__BAD_MESSAGES);
    } else if (!slot->has_link && !link_table_claim(&host->links, slot, &slot->link)) {
        refuse(host, slot, NEST__GOODBYE__REASON__SERVER_FULL);
    } else {
        slot->has_link = true;
        peer_prepare(slot->peer);
        link_table_push(&host->links,
                        (struct transport_event){.kind = LINK_OPENED, .link = slot->link}, NULL);
    }
}

static void on_event(struct host *host, const ENetEvent *event) {
    struct slot *slot = &host->slots[event->peer->incomingPeerID];
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        on_connect(host, slot);
    } else if (event->type == ENET_EVENT_TYPE_DISCONNECT) {
        report_closed(host, slot, event->data);
    } else if (slot->has_link) {
        struct transport_event received = {
            .kind = LINK_RECEIVED,
            .link = slot->link,
            .channel = (enum channel)event->channelID,
            .bytes = event->packet->data,
            .size = event->packet->dataLength,
        };
        link_table_push(&host->links, received, event->packet);
    } else {
        enet_packet_destroy(event->packet);
    }
}

static void take_events(struct host *host) {
    for (ENetEvent event; enet_host_check_events(host->enet, &event) > 0;)
        on_event(host, &event);
}

/* An empty datagram ends ENet's pass. Those right behind it go at less cost here. */
static int discard_empty(struct host *host, int limit) {
    int count = 0;
    for (; count < limit && recv(host->enet->socket, NULL, 0, MSG_PEEK | MSG_TRUNC) == 0; count++)
        (void)recv(host->enet->socket, NULL, 0, 0);
    host->transport.stats.refused += 1 + (uint64_t)count;
    return count;
}

/* One round of ENet's sending and reading, charged to `budget`. True if the socket is empty. */
static bool run_pass(struct host *host, int *budget) {
    ENetHost *enet = host->enet;
    collect_stats(host);
    set_time(host, host->now_ms);
    enet->recalculateBandwidthLimits = 0; /* or every arrival costs a message to every peer */

    /* Given no event to fill, ENet would discard a message that comes right behind a connect.
     * Its result does not say why the pass ended, but only an empty socket leaves EAGAIN. */
    ENetEvent event;
    errno = 0;
    int result = enet_host_service(enet, &event, 0);
    int error = errno;
    int datagrams = (int)enet->totalReceivedPackets;
    if (result > 0)
        on_event(host, &event);
    take_events(host);

    *budget -= datagrams > PASS_COST_DATAGRAMS ? datagrams : PASS_COST_DATAGRAMS;
    bool link_changed = result > 0 && event.type != ENET_EVENT_TYPE_RECEIVE;
    if (error == 0 && !link_changed && datagrams < ENET_DATAGRAMS_PER_PASS)
        *budget -= discard_empty(host, *budget);
    return error == EAGAIN && result >= 0;
}

/* ENet keeps each peer's channels apart, so one by one each would be a wait for memory. */
static void prefetch_channels(const struct host *host) {
    enum channel incoming = host->is_server ? CHANNEL_INPUTS : CHANNEL_SNAPSHOTS;
    for (size_t i = 0; i < host->enet->peerCount; i++) {
        if (!host->slots[i].has_link)
            continue;
        const ENetPeer *peer = host->slots[i].peer;
        if (peer->channelCount < CHANNEL_COUNT)
            continue;
        __builtin_prefetch(&peer->channels[incoming].incomingUnreliableCommands);
        __builtin_prefetch(&peer->channels[incoming].incomingReliableSequenceNumber);
        __builtin_prefetch(&peer->dispatchedCommands);
    }
}

static void drain(struct host *host) {
    prefetch_channels(host);
    /* ENet has one size limit for both directions, so the small one holds only while reading. */
    host->enet->maximumPacketSize = host->incoming_max_bytes;
    take_events(host);
    int budget = DRAIN_DATAGRAMS_MAX;
    for (bool is_empty = false; !is_empty && budget > 0;) {
        if (host->links.event_count - host->links.events_taken >= DRAIN_EVENTS_MAX)
            break;
        is_empty = run_pass(host, &budget);
    }
    host->enet->maximumPacketSize = SERVER_MESSAGE_MAX_BYTES;
}

static void end_overdue_closes(struct host *host) {
    while (!enet_list_empty(&host->closing)) {
        struct slot *slot = enet_list_front(&host->closing);
        if (slot->close_by_ms > host->now_ms)
            break;
        unlist(slot);
        ENetPeer *peer = slot->peer;
        if (peer->state == ENET_PEER_STATE_DISCONNECT_LATER ||
            peer->state == ENET_PEER_STATE_DISCONNECTING)
            enet_peer_disconnect_now(peer, peer->eventData);
    }
}

static void sweep_slot(struct host *host, struct slot *slot) {
    ENetPeer *peer = slot->peer;
    bool is_half_open = peer->state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT;
    if (host->now_ms >= slot->heard_ms + (is_half_open ? HALF_OPEN_SILENCE_MS : SILENCE_MS)) {
        host->transport.stats.refused += is_half_open;
        report_closed(host, slot, 0);
        enet_peer_reset(peer);
        return;
    }
    peer_limit_backoff(peer);
    if (peer->state != ENET_PEER_STATE_CONNECTED)
        return;
    peer_lift_bandwidth_limit(peer);
    if (peer_recount_waiting_bytes(peer) >= host->enet->maximumWaitingData)
        refuse(host, slot, NEST__GOODBYE__REASON__BAD_MESSAGES);
}

/* Reading comes first, so that a stall of our own is not taken for the other end's silence. */
static void host_receive(struct transport *transport, uint64_t now_ms) {
    struct host *host = (struct host *)transport;
    set_time(host, now_ms);
    fast_path_flush(&host->fast_path, host->enet); /* before a peer can change hands */
    if (host->links.event_count == 0)
        host->fast_path.inbox.used = 0;
    drain(host);
    end_overdue_closes(host);
    if (now_ms >= host->sweep_ms) {
        host->sweep_ms = now_ms + SWEEP_MS;
        for (size_t i = 0; i < host->enet->peerCount; i++)
            if (host->slots[i].peer->state != ENET_PEER_STATE_DISCONNECTED)
                sweep_slot(host, &host->slots[i]);
    }
    collect_stats(host);
}

/* ---- Sending and closing */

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
    set_time(host, now_ms);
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
    return fast_path_send(&((struct host *)transport)->fast_path, slot->peer, &slot->fast, channel,
                          bytes, size);
}

static void host_flush(struct transport *transport, uint64_t now_ms) {
    struct host *host = (struct host *)transport;
    set_time(host, now_ms);
    fast_path_flush(&host->fast_path, host->enet);

    /* A failed send to one peer ends the flush for all those after it, and only errno tells. */
    for (int i = 0; i < FLUSH_ATTEMPTS_MAX; i++) {
        errno = 0;
        enet_host_flush(host->enet);
        if (errno == 0 || errno == EAGAIN)
            break;
    }
    collect_stats(host);
}

static struct slot *release(struct host *host, uint32_t link) {
    set_time(host, host->now_ms);
    struct slot *slot = link_table_release(&host->links, link);
    if (slot) {
        slot->has_link = false;
        fast_path_release(&slot->fast);
    }
    return slot;
}

static void host_close(struct transport *transport, uint32_t link, uint32_t reason) {
    struct host *host = (struct host *)transport;
    struct slot *slot = release(host, link);
    if (slot)
        close_slot(host, slot, reason);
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
    info->backlog_bytes = slot->fast.backlog_bytes;
}

static void host_destroy(struct transport *transport) {
    struct host *host = (struct host *)transport;
    enet_host_destroy(host->enet); /* first: its packets point to the slots */
    link_table_free(&host->links);
    fast_path_free(&host->fast_path);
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

/* ---- Creation */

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
        !fast_path_init(&host->fast_path, options->link_count,
                        options->is_server ? SERVER_PING_MS : CLIENT_PING_MS))
        return false;
    ENetHost *enet = host->enet = enet_host_create(NULL, slot_count, CHANNEL_COUNT, 0, 0);
    if (!enet)
        return false;

    enet->mtu = TRANSPORT_ENET_MTU_BYTES;
    enet->maximumPacketSize = SERVER_MESSAGE_MAX_BYTES;
    enet->maximumWaitingData =
        options->is_server ? SERVER_WAITING_MAX_BYTES : CLIENT_WAITING_MAX_BYTES;
    enet->intercept = screen_datagram;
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
        .shares_enet = options->shares_enet,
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
