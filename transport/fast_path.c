#include "transport/fast_path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* Room for a tick's usual messages. Past that they go through ENet. */
enum { BYTES_PER_LINK = 512, BYTES_TO_SPARE = 4096 };

enum { DATAGRAMS_PER_CALL = 64 };

/* All that comes before the message. Nothing in it asks to be acknowledged, so it has no time. */
struct __attribute__((packed)) datagram_header {
    enet_uint16 peer;
    ENetProtocolSendUnreliable command;
};

struct fast_datagram {
    struct fast_datagram *next;
    struct fast_link *link;
    ENetPeer *peer; /* NULL once it has been released to ENet */
    uint16_t size;
    uint8_t channel;
    struct datagram_header header;
    uint8_t message[];
};

bool fast_path_init(struct fast_path *fast_path, uint32_t link_count, uint32_t ping_ms) {
    size_t size = (size_t)link_count * BYTES_PER_LINK + BYTES_TO_SPARE;
    *fast_path = (struct fast_path){
        .inbox = {malloc(size), size, 0},
        .outbox = {malloc(size), size, 0},
        .end = &fast_path->first,
        .ping_ms = ping_ms,
    };
    return fast_path->inbox.memory && fast_path->outbox.memory;
}

void fast_path_free(struct fast_path *fast_path) {
    free(fast_path->inbox.memory);
    free(fast_path->outbox.memory);
}

/* ---- Out */

static void ENET_CALLBACK leave_backlog(ENetPacket *packet) {
    struct fast_link *link = packet->userData;
    link->backlog_bytes -= packet->dataLength;
}

/* ENet renumbers a channel that has run out by sending one message reliably. */
static bool goes_reliably(const ENetPeer *peer, uint8_t channel) {
    return channel == CHANNEL_RELIABLE ||
           peer->channels[channel].outgoingUnreliableSequenceNumber == UINT16_MAX;
}

static bool give_to_enet(ENetPeer *peer, struct fast_link *link, uint8_t channel,
                         const uint8_t *bytes, size_t size) {
    if (peer->state != ENET_PEER_STATE_CONNECTED)
        return false;
    ENetPacket *packet = enet_packet_create(bytes, size, 0);
    if (packet && goes_reliably(peer, channel)) {
        packet->flags |= ENET_PACKET_FLAG_RELIABLE;
        packet->userData = link;
        packet->freeCallback = leave_backlog;
        link->backlog_bytes += size;
    }

    /* The other end can turn the throttle back on at any time. It drops messages unseen, and
     * narrows the window. */
    peer->packetThrottle = ENET_PEER_PACKET_THROTTLE_SCALE;
    if (packet && enet_peer_send(peer, channel, packet) == 0)
        return true;
    enet_packet_destroy(packet);
    return false;
}

void fast_path_release(struct fast_link *link) {
    struct fast_datagram *datagram = link->waiting;
    if (!datagram)
        return;
    give_to_enet(datagram->peer, link, datagram->channel, datagram->message, datagram->size);
    datagram->peer = NULL;
    link->waiting = NULL;
}

bool fast_path_send(struct fast_path *fast_path, ENetPeer *peer, struct fast_link *link,
                    enum channel channel, const uint8_t *bytes, size_t size) {
    if (peer->state != ENET_PEER_STATE_CONNECTED || channel >= peer->channelCount)
        return false;
    if (channel == CHANNEL_RELIABLE)
        return give_to_enet(peer, link, CHANNEL_RELIABLE, bytes, size);
    fast_path_release(link);
    struct fast_datagram *datagram = arena_take(&fast_path->outbox, sizeof *datagram + size);
    if (!datagram)
        return give_to_enet(peer, link, (uint8_t)channel, bytes, size);

    *datagram = (struct fast_datagram){
        .link = link, .peer = peer, .size = (uint16_t)size, .channel = (uint8_t)channel};
    if (size > 0)
        memcpy(datagram->message, bytes, size);
    link->waiting = *fast_path->end = datagram;
    fast_path->end = &datagram->next;
    return true;
}

/* Which list a reliable message waits in depends on ENet's version, so those go by their bytes. */
static bool has_queued_commands(const struct fast_datagram *datagram) {
    return !enet_list_empty(&datagram->peer->outgoingCommands) ||
           datagram->link->backlog_bytes != datagram->peer->reliableDataInTransit;
}

static void ping_if_due(const struct fast_path *fast_path, const struct fast_datagram *datagram) {
    ENetPeer *peer = datagram->peer;
    if (enet_list_empty(&peer->sentReliableCommands) && !has_queued_commands(datagram) &&
        peer->host->serviceTime - peer->lastReceiveTime >= fast_path->ping_ms)
        enet_peer_ping(peer);
}

static bool can_bypass_enet(const struct fast_datagram *datagram) {
    const ENetPeer *peer = datagram->peer;
    return peer->state == ENET_PEER_STATE_CONNECTED && !has_queued_commands(datagram) &&
           enet_list_empty(&peer->acknowledgements) && !goes_reliably(peer, datagram->channel);
}

static void write_header(struct fast_datagram *datagram) {
    const ENetPeer *peer = datagram->peer;
    ENetChannel *channel = &peer->channels[datagram->channel];
    int session = peer->outgoingSessionID << ENET_PROTOCOL_HEADER_SESSION_SHIFT;
    datagram->header = (struct datagram_header){
        .peer = htons((uint16_t)(peer->outgoingPeerID | session)),
        .command.header = {ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE, datagram->channel,
                           htons(channel->outgoingReliableSequenceNumber)},
        .command.unreliableSequenceNumber = htons(++channel->outgoingUnreliableSequenceNumber),
        .command.dataLength = htons(datagram->size),
    };
}

struct batch {
    unsigned count;
    struct mmsghdr headers[DATAGRAMS_PER_CALL];
    struct iovec contents[DATAGRAMS_PER_CALL];
    struct sockaddr_in addresses[DATAGRAMS_PER_CALL];
};

static void add_to_batch(struct batch *batch, struct fast_datagram *datagram) {
    _Static_assert(offsetof(struct fast_datagram, message) ==
                       offsetof(struct fast_datagram, header) + sizeof(struct datagram_header),
                   "a datagram is one piece");
    unsigned i = batch->count++;
    batch->addresses[i] = (struct sockaddr_in){.sin_family = AF_INET,
                                               .sin_port = htons(datagram->peer->address.port),
                                               .sin_addr.s_addr = datagram->peer->address.host};
    batch->contents[i] =
        (struct iovec){&datagram->header, sizeof datagram->header + datagram->size};
    batch->headers[i].msg_hdr = (struct msghdr){.msg_name = &batch->addresses[i],
                                                .msg_namelen = sizeof batch->addresses[i],
                                                .msg_iov = &batch->contents[i],
                                                .msg_iovlen = 1};
}

/* A datagram that cannot be sent is lost, and those behind it go on. */
static void send_batch(struct batch *batch, ENetHost *enet) {
    for (unsigned done = 0; done < batch->count;) {
        int sent = sendmmsg(enet->socket, batch->headers + done, batch->count - done, MSG_NOSIGNAL);
        done += sent <= 0;
        for (; sent > 0; sent--) {
            enet->totalSentData += batch->headers[done++].msg_len;
            enet->totalSentPackets++;
        }
    }
    batch->count = 0;
}

void fast_path_flush(struct fast_path *fast_path, ENetHost *enet) {
    struct batch batch;
    batch.count = 0;
    enet->serviceTime = enet_time_get();
    for (struct fast_datagram *datagram = fast_path->first; datagram; datagram = datagram->next) {
        if (datagram->peer)
            ping_if_due(fast_path, datagram);
        if (datagram->peer && !can_bypass_enet(datagram))
            fast_path_release(datagram->link);
        if (!datagram->peer)
            continue;
        datagram->link->waiting = NULL;
        write_header(datagram);
        add_to_batch(&batch, datagram);
        if (batch.count == DATAGRAMS_PER_CALL)
            send_batch(&batch, enet);
    }
    send_batch(&batch, enet);
    fast_path->outbox.used = 0;
    fast_path->first = NULL;
    fast_path->end = &fast_path->first;
}

/* ---- In */

static bool is_lone_message(const ENetPeer *peer, const struct datagram_header *header,
                            size_t size) {
    int session = peer->incomingSessionID << ENET_PROTOCOL_HEADER_SESSION_SHIFT;
    return peer->state == ENET_PEER_STATE_CONNECTED &&
           ntohs(header->peer) == (peer->incomingPeerID | session) &&
           header->command.header.command == ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE &&
           header->command.header.channelID < peer->channelCount &&
           ntohs(header->command.dataLength) == size && size <= peer->host->maximumPacketSize;
}

/* It must not overtake anything that ENet still holds. */
static bool is_next_in_line(const ENetPeer *peer, const ENetChannel *channel,
                            const ENetProtocolSendUnreliable *command) {
    return enet_list_empty(&peer->dispatchedCommands) &&
           enet_list_empty(&channel->incomingUnreliableCommands) &&
           ntohs(command->header.reliableSequenceNumber) ==
               channel->incomingReliableSequenceNumber &&
           ntohs(command->unreliableSequenceNumber) > channel->incomingUnreliableSequenceNumber;
}

bool fast_path_receive(struct fast_path *fast_path, ENetPeer *peer, struct raw_datagram datagram,
                       struct transport_event *event) {
    if (datagram.size < sizeof(struct datagram_header))
        return false;
    const struct datagram_header *header = (const struct datagram_header *)datagram.bytes;
    size_t size = datagram.size - sizeof *header;
    if (!is_lone_message(peer, header, size))
        return false;
    ENetChannel *channel = &peer->channels[header->command.header.channelID];
    uint8_t *message = is_next_in_line(peer, channel, &header->command)
                           ? arena_take(&fast_path->inbox, size)
                           : NULL;
    if (!message)
        return false;

    channel->incomingUnreliableSequenceNumber = ntohs(header->command.unreliableSequenceNumber);
    *event = (struct transport_event){
        .kind = LINK_RECEIVED,
        .channel = (enum channel)header->command.header.channelID,
        .bytes = memcpy(message, header + 1, size),
        .size = size,
    };
    return true;
}
