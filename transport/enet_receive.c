#include <errno.h>
#include <sys/socket.h>

#include "proto/wire.h"
#include "transport/enet.h"
#include "transport/enet_host.h"
#include "transport/peer_upkeep.h"
#include "transport/raw_datagram.h"

enum {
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

void host_collect_stats(struct host *host) {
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

void host_close_slot(struct host *host, struct slot *slot, uint32_t reason) {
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
    host_close_slot(host, slot, (uint32_t)reason);
}

static bool is_from(const ENetPeer *peer, const ENetAddress *address) {
    return peer->address.host == address->host && peer->address.port == address->port;
}

/* Which half-open call gives way to a new one from `caller`: its own address's first, so that a
 * flood only displaces itself, and then the one that has been silent longest. */
static bool gives_way_before(const struct slot *a, const struct slot *b, enet_uint32 caller) {
    bool a_is_own = a->peer->address.host == caller;
    bool b_is_own = b->peer->address.host == caller;
    return a_is_own != b_is_own ? a_is_own : a->heard_ms < b->heard_ms;
}

/* The slot that ENet will give this call, or has given it before. NULL if there can be none. */
static struct slot *slot_for_call(struct host *host, const ENetProtocolConnect *call) {
    const ENetAddress *caller = &host->enet->receivedAddress;
    struct slot *unused = NULL;
    struct slot *weakest = NULL;
    for (size_t i = 0; i < host->enet->peerCount; i++) {
        struct slot *slot = &host->slots[i];
        const ENetPeer *peer = slot->peer;
        if (peer->state == ENET_PEER_STATE_DISCONNECTED)
            unused = unused ? unused : slot;
        else if (peer->connectID == call->connectID && is_from(peer, caller))
            return slot;
        else if (peer->state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT &&
                 (!weakest || gives_way_before(slot, weakest, caller->host)))
            weakest = slot;
    }
    if (unused || !weakest)
        return unused;
    host->transport.stats.refused++;
    enet_peer_reset(weakest->peer);
    return weakest;
}

static bool admit_call(struct host *host, struct raw_datagram datagram) {
    ENetProtocolConnect *call = host->is_server ? raw_datagram_call(datagram) : NULL;
    struct slot *slot = call ? slot_for_call(host, call) : NULL;
    if (!slot)
        return false;
    slot->heard_ms = host->now_ms;

    /* ENet 1.3.17 ignores the server's MTU and answers with the caller's, which both ends then use.
     */
    if (ntohl(call->mtu) > TRANSPORT_ENET_MTU_BYTES)
        call->mtu = htonl(TRANSPORT_ENET_MTU_BYTES);
    return true;
}

/* Until a call is answered ENet checks no session, so what was meant for the slot's last link would
 * end this one or stall it. */
static bool is_meant_for(const ENetPeer *peer, const ENetAddress *sender,
                         struct raw_datagram datagram) {
    return is_from(peer, sender) && (peer->state != ENET_PEER_STATE_CONNECTING ||
                                     raw_datagram_answers(datagram, peer->connectID));
}

int ENET_CALLBACK host_screen_datagram(ENetHost *enet, ENetEvent *event) {
    (void)event;
    enum { PASS = 0, DISCARD = 1 };
    struct host *host = enet->compressor.context;
    struct raw_datagram datagram = {enet->receivedData, enet->receivedDataLength};
    uint32_t index = raw_datagram_slot(datagram);
    if (index == RAW_DATAGRAM_NO_PEER && admit_call(host, datagram))
        return PASS;
    if (index >= enet->peerCount ||
        !is_meant_for(&enet->peers[index], &enet->receivedAddress, datagram)) {
        host->transport.stats.refused++;
        return DISCARD;
    }
    struct slot *slot = &host->slots[index];
    slot->heard_ms = host->now_ms;

    struct transport_event received;
    if (slot->has_link && express_receive(&host->express, slot->peer, datagram, &received)) {
        received.link = slot->link;
        link_table_push(&host->links, received, NULL);
        return DISCARD;
    }

    /* ENet would refuse the message without a word, and leave its channel blocked for ever. */
    if (datagram.size >= FULL_FRAGMENT_MIN_BYTES && slot->has_link &&
        slot->peer->state == ENET_PEER_STATE_CONNECTED &&
        raw_datagram_fragmented_bytes(datagram) > host->incoming_max_bytes)
        refuse(host, slot, NEST__GOODBYE__REASON__BAD_MESSAGES);
    return PASS;
}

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

/* One round of ENet's sending and reading, paid for from `budget`. True if it emptied the socket.
 */
static bool run_pass(struct host *host, int *budget) {
    ENetHost *enet = host->enet;
    host_collect_stats(host);
    host_set_time(host, host->now_ms);
    enet->recalculateBandwidthLimits = 0; /* or every arrival costs a message to every peer */

    /* Given no event to fill, ENet would discard a message that comes on the heels of a connect.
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
void host_receive(struct transport *transport, uint64_t now_ms) {
    struct host *host = (struct host *)transport;
    host_set_time(host, now_ms);
    express_flush(&host->express, host->enet); /* before a peer can change hands */
    if (host->links.event_count == 0)
        host->express.inbox.used = 0;
    drain(host);
    end_overdue_closes(host);
    if (now_ms >= host->sweep_ms) {
        host->sweep_ms = now_ms + SWEEP_MS;
        for (size_t i = 0; i < host->enet->peerCount; i++)
            if (host->slots[i].peer->state != ENET_PEER_STATE_DISCONNECTED)
                sweep_slot(host, &host->slots[i]);
    }
    host_collect_stats(host);
}
