/* A connection's life:
 *
 *     client   CONNECT ->          ack, messages ->      DISCONNECT, or silence, from either end
 *     server        <- VERIFY_CONNECT
 *
 * The sequence number and time of VERIFY_CONNECT are random, and every ENet echoes both in its ack.
 * So a link opens only for a caller who reads our replies, and any other is sent at most three
 * times what it has sent. */
#include "transport/enet.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

#include "proto/portable.h"
#include "proto/prefetch.h"
#include "transport/clock.h"
#include "transport/link_table.h"
#include "transport/slots.h"

enum {
    MTU_MIN_BYTES = 576,
    WINDOW_BYTES = 65536,
    DEFAULT_BUFFER_BYTES = 256 * 1024,
    OUTBOX_BYTES = 64 * 1024,

    AMPLIFICATION_MAX = 3,
    ANSWER_AGAIN_MS = 300,

    /* Of pending slots, for one address: half the free links, so that its handshakes cannot take
     * them all in one tick, and within these bounds. */
    SHARE_MIN = 16,
    SHARE_MAX = 512,

    SERVER_PING_MS = 500,
    CLIENT_PING_MS = 1000,
    QUIET_MS = 1000, /* then it is pinged at every sweep */
    SWEEP_MS = 250,
    SILENCE_MS = 4750,
    UNACKNOWLEDGED_MS = 30000,
    CLOSE_MS = 2000,

    DRAIN_BATCHES_MAX = 16384 / UDP_BATCH,
    DRAIN_EVENTS_MAX = 65536,
};

/* Stock ENet's own, but that it never slows down: that drops unreliable messages at the sender. */
enum { THROTTLE_INTERVAL_MS = 5000, THROTTLE_ACCELERATION = 2 };

struct host {
    struct transport transport; /* first, so that the transport is the host */
    struct slots slots;
    struct link_table links;
    uint64_t now_ms, caller_ms, sweep_ms;
    bool is_server, needs_flush;
    struct slot **due; /* those that a flush must look at */
    uint32_t due_count;
    struct arena outbox;
    struct udp udp;
};

static void set_time(struct host *host, uint64_t now_ms) {
    host->now_ms += clock_step_ms(&host->caller_ms, now_ms);
}

static void make_due(struct host *host, struct slot *slot) {
    if (!slot->is_due)
        host->due[host->due_count++] = slot;
    slot->is_due = host->needs_flush = true;
}

static void flush_peer(struct host *host, struct slot *slot) {
    peer_flush(&slot->peer, &host->udp, host->is_server ? SERVER_PING_MS : CLIENT_PING_MS,
               host->now_ms);
}

/* ---- Ending */

static void report_closed(struct host *host, const struct slot *slot, uint32_t reason) {
    struct transport_event closed = {.kind = LINK_CLOSED, .link = slot->link, .reason = reason};
    if (slot->state == SLOT_OPEN || slot->state == SLOT_CONNECTING)
        link_table_push(&host->links, closed, NULL);
}

/* Says why, once, to an end that has shown that it is there. */
static void drop_slot(struct host *host, struct slot *slot, uint32_t reason) {
    struct enet_command disconnect = {ENET_DISCONNECT | ENET_IS_UNSEQUENCED, CONTROL_CHANNEL,
                                      .disconnect_reason = htonl(reason)};
    if (slot->state >= SLOT_OPEN)
        peer_write_alone(&slot->peer, &host->udp, &disconnect, 0);
    slots_release(&host->slots, slot);
}

static void close_slot(struct host *host, struct slot *slot, uint32_t reason) {
    slot->state = SLOT_DRAINING;
    slot->close_reason = reason;
    slots_set_pending(&host->slots, slot, slot->peer.path.remote.host, host->now_ms);
    make_due(host, slot);
}

static void refuse(struct host *host, struct slot *slot, Nest__Goodbye__Reason reason) {
    host->transport.stats.refused++;
    report_closed(host, slot, (uint32_t)reason);
    close_slot(host, slot, (uint32_t)reason);
}

/* The reason waits for the last ack, as stock ENet discards messages that come with it. */
static void go_on_closing(struct host *host, struct slot *slot) {
    struct peer *peer = &slot->peer;
    if (host->now_ms - slot->since_ms >= CLOSE_MS) {
        drop_slot(host, slot, slot->close_reason);
    } else if (slot->state == SLOT_DISCONNECTING && !peer->sender.first) {
        slots_release(&host->slots, slot);
    } else if (!peer->sender.first) {
        flush_peer(host, slot);
        slot->state = SLOT_DISCONNECTING;
        peer_send_control(peer, (struct enet_command){ENET_DISCONNECT, .disconnect_reason = htonl(
                                                                           slot->close_reason)});
    }
}

/* ---- The handshake */

static uint16_t slot_index(const struct host *host, const struct slot *slot) {
    return (uint16_t)(slot - host->slots.all);
}

static struct enet_throttle no_throttle(void) {
    return (struct enet_throttle){htonl(THROTTLE_INTERVAL_MS), htonl(THROTTLE_ACCELERATION), 0};
}

static uint8_t next_session(uint8_t asked, uint8_t last) {
    uint8_t session = (asked + 1) & SESSION_MASK;
    return session == last ? (session + 1) & SESSION_MASK : session;
}

/* Takes the other end's terms from its CONNECT or VERIFY_CONNECT. */
static void agree(struct slot *slot, const struct enet_command *theirs) {
    uint32_t mtu_bytes = ntohl(theirs->connect.mtu_bytes);
    slot->peer.mtu_bytes = (uint16_t)MIN(MAX(mtu_bytes, MTU_MIN_BYTES), TRANSPORT_ENET_MTU_BYTES);
    slot->peer.header = (uint16_t)((ntohs(theirs->connect.slot) & NO_SLOT) |
                                   slot->out_session << HEADER_SESSION_SHIFT);
    slot->handshake.connect.channel_count =
        htonl(MIN(ntohl(theirs->connect.channel_count), CHANNEL_COUNT));
}

static bool host_connect(struct transport *transport, const struct endpoint *to, uint64_t now_ms,
                         uint32_t *link) {
    struct host *host = (struct host *)transport;
    set_time(host, now_ms);
    struct slot *slot = host->links.unused_count > 0 ? slots_take(&host->slots) : NULL;
    if (!slot)
        return false;
    link_table_claim(&host->links, slot, &slot->link);
    *link = slot->link;
    slot->state = SLOT_CONNECTING;
    slot->heard_ms = host->now_ms;
    slot->peer.path.remote = to->address;
    slot->peer.header = NO_SLOT;
    slot->peer.mtu_bytes = TRANSPORT_ENET_MTU_BYTES;
    slot->handshake = (struct enet_command){
        ENET_CONNECT, .connect = {.slot = htons(slot_index(host, slot)),
                                  .down_session = slot->in_session,
                                  .up_session = slot->out_session,
                                  .mtu_bytes = htonl(TRANSPORT_ENET_MTU_BYTES),
                                  .window_bytes = htonl(WINDOW_BYTES),
                                  .channel_count = htonl(CHANNEL_COUNT),
                                  .throttle = no_throttle(),
                                  .id = randombytes_random()}};
    peer_send_control(&slot->peer, slot->handshake);
    make_due(host, slot);
    return true;
}

static void credit(struct host *host, struct slot *slot, size_t received_bytes) {
    slot->stranger_bytes += (uint32_t)received_bytes;
    make_due(host, slot);
}

/* A request that is repeated gets a second slot, which is then never taken up. */
static bool read_request(struct host *host, const struct udp_path *path,
                         const struct enet_command *request) {
    uint32_t share = MIN(MAX(host->links.unused_count / 2, SHARE_MIN), SHARE_MAX);
    struct slot *slot =
        host->is_server && enet_command_kind(request) == ENET_CONNECT
            ? slots_take_pending(&host->slots, path->remote.host, share, host->now_ms)
            : NULL;
    if (!slot)
        return false;
    slot->state = SLOT_HALF_OPEN;
    slot->heard_ms = host->now_ms;
    slot->answer_count = slot->stranger_bytes = 0;
    slot->out_session = next_session(request->connect.down_session, slot->out_session);
    slot->in_session = next_session(request->connect.up_session, slot->in_session);
    slot->peer.path = *path;
    randombytes_buf(slot->cookie, sizeof slot->cookie);
    slot->handshake = (struct enet_command){ENET_VERIFY_CONNECT | ENET_WANTS_ACK, CONTROL_CHANNEL,
                                            slot->cookie[0],
                                            .connect = {.slot = htons(slot_index(host, slot)),
                                                        .down_session = slot->out_session,
                                                        .up_session = slot->in_session,
                                                        .window_bytes = htonl(WINDOW_BYTES),
                                                        .throttle = request->connect.throttle,
                                                        .id = request->connect.id}};
    agree(slot, request);
    slot->handshake.connect.mtu_bytes = htonl(slot->peer.mtu_bytes);
    credit(host, slot, HEADER_BYTES + enet_command_bytes(ENET_CONNECT));
    return true;
}

/* False once the caller has had all the answers that it has paid for. */
static bool answer_if_due(struct host *host, struct slot *slot) {
    size_t answer_bytes = TIMED_HEADER_BYTES + enet_command_bytes(ENET_VERIFY_CONNECT);
    if ((slot->answer_count + 1) * answer_bytes > (size_t)AMPLIFICATION_MAX * slot->stranger_bytes)
        return false;
    if (host->now_ms - slot->since_ms >= (uint64_t)slot->answer_count * ANSWER_AGAIN_MS) {
        slot->answer_count++;
        peer_write_alone(&slot->peer, &host->udp, &slot->handshake, ntohs(slot->cookie[1]));
    }
    return true;
}

static void open_link(struct host *host, struct slot *slot) {
    slot->peer.probed_ms = host->now_ms;
    if (ntohl(slot->handshake.connect.channel_count) < CHANNEL_COUNT) {
        refuse(host, slot, NEST__GOODBYE__REASON__BAD_MESSAGES);
    } else if (host->is_server && !link_table_claim(&host->links, slot, &slot->link)) {
        refuse(host, slot, NEST__GOODBYE__REASON__SERVER_FULL);
    } else {
        slot->state = SLOT_OPEN;
        slots_end_pending(slot);
        link_table_push(&host->links,
                        (struct transport_event){.kind = LINK_OPENED, .link = slot->link}, NULL);
    }
}

/* What was sent more than once gives no round trip, as there is no telling which was answered. */
static bool read_answer(struct host *host, struct slot *slot, const struct enet_command *answer) {
    if (enet_command_kind(answer) != ENET_VERIFY_CONNECT ||
        answer->connect.id != slot->handshake.connect.id)
        return false;
    struct outgoing request = *slot->peer.sender.first;
    sender_clear(&slot->peer.sender);
    if (request.send_count == 1)
        round_trip_measure(&slot->peer.sender.round_trip,
                           (uint32_t)(host->now_ms - request.sent_ms));
    slot->in_session = answer->connect.down_session & SESSION_MASK;
    slot->out_session = answer->connect.up_session & SESSION_MASK;
    agree(slot, answer);
    open_link(host, slot);
    return true;
}

static bool read_cookie(struct host *host, struct slot *slot, const struct enet_command *ack) {
    if (enet_command_kind(ack) != ENET_ACK || ack->ack.sequence != slot->cookie[0] ||
        ack->ack.time != slot->cookie[1])
        return false;
    if (slot->answer_count == 1)
        round_trip_measure(&slot->peer.sender.round_trip,
                           (uint32_t)(host->now_ms - slot->since_ms));
    if (slot->handshake.connect.throttle.deceleration != 0)
        peer_send_control(&slot->peer,
                          (struct enet_command){ENET_THROTTLE, .throttle = no_throttle()});
    open_link(host, slot);
    make_due(host, slot);
    return true;
}

/* ---- Receiving */

static bool read_reliable(struct host *host, struct slot *slot,
                          const struct datagram_reader *reader) {
    struct receiver *receiver = &slot->peer.receiver;
    if (!receiver_add(receiver, reader))
        return false;
    for (struct incoming *message; (message = receiver_take(receiver));)
        link_table_push(&host->links,
                        (struct transport_event){LINK_RECEIVED, slot->link, CHANNEL_RELIABLE,
                                                 message->bytes, .size = message->size},
                        message);
    if (receiver->is_broken)
        refuse(host, slot, NEST__GOODBYE__REASON__BAD_MESSAGES);
    return true;
}

/* Only the reliable channel is kept in order. On the others a message that is late, or too long for
 * a datagram, is of no use. False if it must be sent again. */
static bool read_message(struct host *host, struct slot *slot,
                         const struct datagram_reader *reader) {
    const struct enet_command *command = reader->command;
    enum enet_kind kind = enet_command_kind(command);
    bool is_fragment = kind == ENET_FRAGMENT || kind == ENET_UNRELIABLE_FRAGMENT;
    uint32_t size_max =
        host->is_server ? TRANSPORT_ENET_SERVER_INCOMING_MAX_BYTES : SERVER_MESSAGE_MAX_BYTES;
    if (command->channel >= CHANNEL_COUNT ||
        (is_fragment && ntohl(command->fragment.message_size) > size_max))
        refuse(host, slot, NEST__GOODBYE__REASON__BAD_MESSAGES);
    else if (command->channel == CHANNEL_RELIABLE &&
             (kind == ENET_RELIABLE || kind == ENET_FRAGMENT))
        return read_reliable(host, slot, reader);
    else if (!is_fragment && peer_is_fresh(&slot->peer, command))
        link_table_push_copy(&host->links,
                             (struct transport_event){LINK_RECEIVED, slot->link, command->channel,
                                                      reader->data, .size = reader->data_size});
    return true;
}

static bool carries_message(enum enet_kind kind) {
    return (kind >= ENET_RELIABLE && kind <= ENET_UNSEQUENCED) || kind == ENET_UNRELIABLE_FRAGMENT;
}

/* The other end's bandwidth and throttle are acknowledged, and ignored. */
static void read_command(struct host *host, struct slot *slot,
                         const struct datagram_reader *reader) {
    const struct enet_command *command = reader->command;
    enum enet_kind kind = enet_command_kind(command);
    if (kind == ENET_ACK)
        peer_read_ack(&slot->peer, command, host->now_ms);
    if (carries_message(kind) && slot->state == SLOT_OPEN && !read_message(host, slot, reader))
        return;

    if (command->kind & ENET_WANTS_ACK && reader->has_time) {
        make_due(host, slot);
        if (peer_queue_ack(&slot->peer, reader) || kind == ENET_DISCONNECT)
            flush_peer(host, slot);
    }
    if (kind == ENET_DISCONNECT) {
        report_closed(host, slot, ntohl(command->disconnect_reason));
        slots_release(&host->slots, slot);
    }
}

static bool read_datagram(struct host *host, const struct udp_datagram *datagram) {
    struct datagram_reader reader;
    if (!datagram_read(&reader, datagram->bytes, datagram->size))
        return false;
    if (reader.slot == NO_SLOT)
        return read_request(host, &datagram->path, reader.command);
    if (reader.slot >= host->slots.used)
        return false;

    struct slot *slot = &host->slots.all[reader.slot];
    if (slot->state == SLOT_FREE || !address_equal(datagram->path.remote, slot->peer.path.remote) ||
        (slot->state == SLOT_CONNECTING ? !read_answer(host, slot, reader.command)
                                        : reader.session != slot->in_session))
        return false;
    if (slot->state == SLOT_HALF_OPEN && !read_cookie(host, slot, reader.command)) {
        credit(host, slot, datagram->size); /* its ack may have been lost */
        return false;
    }
    slot->heard_ms = host->now_ms;
    do
        read_command(host, slot, &reader);
    while (slot->state != SLOT_FREE && datagram_read_next(&reader));
    return true;
}

static void take_datagram(void *owner, const struct udp_datagram *datagram) {
    struct host *host = owner;
    if (!read_datagram(host, datagram))
        host->transport.stats.refused++;
}

static void sweep_slot(struct host *host, struct slot *slot) {
    const struct outgoing *oldest = slot->peer.sender.first;
    uint64_t quiet_ms = host->now_ms - slot->heard_ms;
    if (quiet_ms >= SILENCE_MS || (oldest && oldest->send_count > 0 &&
                                   host->now_ms - oldest->first_sent_ms >= UNACKNOWLEDGED_MS)) {
        host->transport.stats.refused += slot->state == SLOT_HALF_OPEN;
        report_closed(host, slot, 0);
        drop_slot(host, slot, 0);
    } else if (quiet_ms >= QUIET_MS && slot->state == SLOT_OPEN) {
        slot->peer.wants_ping = true;
        make_due(host, slot);
    }
}

static void host_flush(struct transport *transport, uint64_t now_ms);

static void host_receive(struct transport *transport, uint64_t now_ms) {
    struct host *host = (struct host *)transport;
    set_time(host, now_ms);
    if (host->needs_flush)
        host_flush(transport, now_ms);
    host->needs_flush = true;

    for (uint32_t i = 0; i < host->slots.used; i++)
        prefetch(&host->slots.all[i], offsetof(struct slot, peer.sender.flight_bytes));
    for (int i = 0; i < DRAIN_BATCHES_MAX; i++)
        if (host->links.event_count - host->links.events_taken >= DRAIN_EVENTS_MAX ||
            !udp_receive(&host->udp, take_datagram, host))
            break;

    if (host->now_ms < host->sweep_ms)
        return;
    host->sweep_ms = host->now_ms + SWEEP_MS;
    for (uint32_t i = 0; i < host->slots.used; i++)
        if (host->slots.all[i].state != SLOT_FREE)
            sweep_slot(host, &host->slots.all[i]);
}

static bool host_next_event(struct transport *transport, struct transport_event *event) {
    return link_table_next(&((struct host *)transport)->links, event);
}

/* ---- Sending */

/* True if the next flush must look at it too. */
static bool flush_slot(struct host *host, struct slot *slot) {
    if (slot->state == SLOT_HALF_OPEN)
        return answer_if_due(host, slot);
    if (slot->state >= SLOT_DRAINING)
        go_on_closing(host, slot);
    if (slot->state != SLOT_FREE)
        flush_peer(host, slot);
    return slot->peer.sender.first != NULL;
}

static void host_flush(struct transport *transport, uint64_t now_ms) {
    struct host *host = (struct host *)transport;
    set_time(host, now_ms);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < host->due_count; i++) {
        struct slot *slot = host->due[i];
        slot->is_due = flush_slot(host, slot);
        if (slot->is_due)
            host->due[kept++] = slot;
    }
    host->due_count = kept;
    host->outbox.used = 0;
    host->needs_flush = false;
    udp_flush(&host->udp);
}

/* NULL if the link has ended and its owner has yet to hear. */
static struct slot *slot_of(const struct transport *transport, uint32_t link) {
    assert(link < transport->link_count);
    return ((const struct host *)transport)->links.links[link].connection;
}

static bool host_send(struct transport *transport, uint32_t link, enum channel channel,
                      const uint8_t *bytes, size_t size) {
    struct host *host = (struct host *)transport;
    struct slot *slot = slot_of(transport, link);
    if (!slot || slot->state != SLOT_OPEN ||
        size > (channel == CHANNEL_RELIABLE ? SERVER_MESSAGE_MAX_BYTES
                                            : peer_unreliable_max_bytes(&slot->peer)))
        return false;
    if (channel == CHANNEL_RELIABLE)
        peer_send_reliable(&slot->peer, bytes, size);
    else
        while (!peer_send_unreliable(&slot->peer, &host->outbox, channel, bytes, size))
            host_flush(transport, host->caller_ms);
    make_due(host, slot);
    return true;
}

static void host_drop(struct transport *transport, uint32_t link, uint32_t reason) {
    struct host *host = (struct host *)transport;
    struct slot *slot = link_table_release(&host->links, link);
    if (!slot)
        return;
    drop_slot(host, slot, reason);
    udp_flush(&host->udp);
}

static void host_close(struct transport *transport, uint32_t link, uint32_t reason) {
    struct host *host = (struct host *)transport;
    struct slot *slot = link_table_release(&host->links, link);
    if (slot && slot->state == SLOT_OPEN)
        close_slot(host, slot, reason);
    else if (slot)
        drop_slot(host, slot, reason);
}

static bool host_is_idle(const struct transport *transport) {
    const struct host *host = (const struct host *)transport;
    return link_table_is_empty(&host->links) && host->slots.free_count == host->slots.used;
}

static void host_describe(const struct transport *transport, uint32_t link,
                          struct link_info *info) {
    const struct slot *slot = slot_of(transport, link);
    *info = (struct link_info){0};
    if (!slot)
        return;
    info->address = slot->peer.path.remote;
    info->round_trip_ms = slot->peer.sender.round_trip.ms;
    info->round_trip_variance_ms = slot->peer.sender.round_trip.variance_ms;
    info->unreliable_max_bytes = peer_unreliable_max_bytes(&slot->peer);
    info->backlog_bytes = slot->peer.sender.backlog_bytes;
    info->arriving_bytes = slot->peer.receiver.partial ? slot->peer.receiver.partial->size : 0;
}

/* ---- Creation */

static void host_destroy(struct transport *transport) {
    struct host *host = (struct host *)transport;
    udp_close(&host->udp);
    slots_free(&host->slots);
    link_table_free(&host->links);
    free(host->outbox.memory);
    free(host->due);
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

struct transport *transport_enet_create(const struct transport_enet_options *options) {
    if (options->link_count == 0 || options->link_count > TRANSPORT_ENET_LINKS_MAX) {
        errno = EINVAL;
        return NULL;
    }
    struct host *host = sodium_init() >= 0 ? calloc(1, sizeof *host) : NULL;
    if (!host)
        return NULL;
    uint32_t slot_count =
        options->is_server ? NO_SLOT : MIN(2 * options->link_count, (uint32_t)NO_SLOT);
    uint32_t buffer_bytes = options->receive_buffer_bytes;
    struct transport_stats *stats = &host->transport.stats;
    host->transport = (struct transport){.ops = &host_ops, .link_count = options->link_count};
    host->is_server = options->is_server;
    host->due = calloc(slot_count, sizeof(struct slot *));
    host->outbox = (struct arena){malloc(OUTBOX_BYTES), OUTBOX_BYTES, 0};
    if (udp_open(&host->udp, options->address, options->is_server,
                 buffer_bytes ? buffer_bytes : DEFAULT_BUFFER_BYTES, stats) &&
        slots_init(&host->slots, slot_count, options->is_server, &stats->refused) &&
        link_table_init(&host->links, options->link_count) && host->due && host->outbox.memory)
        return &host->transport;
    int error = errno;
    host_destroy(&host->transport);
    errno = error;
    return NULL;
}

struct address transport_enet_address(const struct transport *transport) {
    return ((const struct host *)transport)->udp.address;
}

int transport_enet_descriptor(const struct transport *transport) {
    return ((const struct host *)transport)->udp.descriptor;
}

uint32_t transport_enet_receive_buffer_bytes(const struct transport *transport) {
    return udp_receive_buffer_bytes(&((const struct host *)transport)->udp);
}
