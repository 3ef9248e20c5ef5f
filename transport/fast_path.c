#include "transport/fast_path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* Room for a tick's usual messages. Past that they go through ENet. */
enum { BYTES_PER_LINK = 512, BYTES_TO_SPARE = 4096 };

enum { DATAGRAMS_PER_CALL = 64 };

/* All that comes before the message. Nothing in it asks to be acknowledged, so it has no time. */
struct __attribute__((packed)) envelope {
    enet_uint16 peer;
    ENetProtocolSendUnreliable command;
};

struct express_letter {
    struct express_letter *next;
    struct express_link *link;
    ENetPeer *peer; /* NULL once it has been handed over */
    uint16_t size;
    uint8_t channel;
    struct envelope envelope;
    uint8_t message[];
};

bool express_init(struct express *express, uint32_t link_count, uint32_t ping_ms) {
    size_t size = (size_t)link_count * BYTES_PER_LINK + BYTES_TO_SPARE;
    *express = (struct express){
        .inbox = {malloc(size), size, 0},
        .outbox = {malloc(size), size, 0},
        .end = &express->first,
        .ping_ms = ping_ms,
    };
    return express->inbox.memory && express->outbox.memory;
}

void express_free(struct express *express) {
    free(express->inbox.memory);
    free(express->outbox.memory);
}

/* ---- Out */

static void ENET_CALLBACK leave_backlog(ENetPacket *packet) {
    struct express_link *link = packet->userData;
    link->backlog_bytes -= packet->dataLength;
}

/* ENet renumbers a channel that has run out by sending one message reliably. */
static bool goes_reliably(const ENetPeer *peer, uint8_t channel) {
    return channel == CHANNEL_RELIABLE ||
           peer->channels[channel].outgoingUnreliableSequenceNumber == UINT16_MAX;
}

static bool give_to_enet(ENetPeer *peer, struct express_link *link, uint8_t channel,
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

void express_hand_over(struct express_link *link) {
    struct express_letter *letter = link->waiting;
    if (!letter)
        return;
    give_to_enet(letter->peer, link, letter->channel, letter->message, letter->size);
    letter->peer = NULL;
    link->waiting = NULL;
}

bool express_post(struct express *express, ENetPeer *peer, struct express_link *link,
                  enum channel channel, const uint8_t *bytes, size_t size) {
    if (peer->state != ENET_PEER_STATE_CONNECTED || channel >= peer->channelCount)
        return false;
    if (channel == CHANNEL_RELIABLE)
        return give_to_enet(peer, link, CHANNEL_RELIABLE, bytes, size);
    express_hand_over(link);
    struct express_letter *letter = arena_take(&express->outbox, sizeof *letter + size);
    if (!letter)
        return give_to_enet(peer, link, (uint8_t)channel, bytes, size);

    *letter = (struct express_letter){
        .link = link, .peer = peer, .size = (uint16_t)size, .channel = (uint8_t)channel};
    if (size > 0)
        memcpy(letter->message, bytes, size);
    link->waiting = *express->end = letter;
    express->end = &letter->next;
    return true;
}

/* Which list a reliable message waits in depends on ENet's version, so those go by their bytes. */
static bool has_queue(const struct express_letter *letter) {
    return !enet_list_empty(&letter->peer->outgoingCommands) ||
           letter->link->backlog_bytes != letter->peer->reliableDataInTransit;
}

static void ping_if_due(const struct express *express, const struct express_letter *letter) {
    ENetPeer *peer = letter->peer;
    if (enet_list_empty(&peer->sentReliableCommands) && !has_queue(letter) &&
        peer->host->serviceTime - peer->lastReceiveTime >= express->ping_ms)
        enet_peer_ping(peer);
}

static bool goes_alone(const struct express_letter *letter) {
    const ENetPeer *peer = letter->peer;
    return peer->state == ENET_PEER_STATE_CONNECTED && !has_queue(letter) &&
           enet_list_empty(&peer->acknowledgements) && !goes_reliably(peer, letter->channel);
}

static void address(struct express_letter *letter) {
    const ENetPeer *peer = letter->peer;
    ENetChannel *channel = &peer->channels[letter->channel];
    int session = peer->outgoingSessionID << ENET_PROTOCOL_HEADER_SESSION_SHIFT;
    letter->envelope = (struct envelope){
        .peer = htons((uint16_t)(peer->outgoingPeerID | session)),
        .command.header = {ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE, letter->channel,
                           htons(channel->outgoingReliableSequenceNumber)},
        .command.unreliableSequenceNumber = htons(++channel->outgoingUnreliableSequenceNumber),
        .command.dataLength = htons(letter->size),
    };
}

struct batch {
    unsigned count;
    struct mmsghdr headers[DATAGRAMS_PER_CALL];
    struct iovec contents[DATAGRAMS_PER_CALL];
    struct sockaddr_in addresses[DATAGRAMS_PER_CALL];
};

static void add_to_batch(struct batch *batch, struct express_letter *letter) {
    _Static_assert(offsetof(struct express_letter, message) ==
                       offsetof(struct express_letter, envelope) + sizeof(struct envelope),
                   "a datagram is one piece");
    unsigned i = batch->count++;
    batch->addresses[i] = (struct sockaddr_in){.sin_family = AF_INET,
                                               .sin_port = htons(letter->peer->address.port),
                                               .sin_addr.s_addr = letter->peer->address.host};
    batch->contents[i] = (struct iovec){&letter->envelope, sizeof letter->envelope + letter->size};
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

void express_flush(struct express *express, ENetHost *enet) {
    struct batch batch;
    batch.count = 0;
    enet->serviceTime = enet_time_get();
    for (struct express_letter *letter = express->first; letter; letter = letter->next) {
        if (letter->peer)
            ping_if_due(express, letter);
        if (letter->peer && !goes_alone(letter))
            express_hand_over(letter->link);
        if (!letter->peer)
            continue;
        letter->link->waiting = NULL;
        address(letter);
        add_to_batch(&batch, letter);
        if (batch.count == DATAGRAMS_PER_CALL)
            send_batch(&batch, enet);
    }
    send_batch(&batch, enet);
    express->outbox.used = 0;
    express->first = NULL;
    express->end = &express->first;
}

/* ---- In */

static bool is_plain_message(const ENetPeer *peer, const struct envelope *envelope, size_t size) {
    int session = peer->incomingSessionID << ENET_PROTOCOL_HEADER_SESSION_SHIFT;
    return peer->state == ENET_PEER_STATE_CONNECTED &&
           ntohs(envelope->peer) == (peer->incomingPeerID | session) &&
           envelope->command.header.command == ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE &&
           envelope->command.header.channelID < peer->channelCount &&
           ntohs(envelope->command.dataLength) == size && size <= peer->host->maximumPacketSize;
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

bool express_receive(struct express *express, ENetPeer *peer, struct raw_datagram datagram,
                     struct transport_event *event) {
    if (datagram.size < sizeof(struct envelope))
        return false;
    const struct envelope *envelope = (const struct envelope *)datagram.bytes;
    size_t size = datagram.size - sizeof *envelope;
    if (!is_plain_message(peer, envelope, size))
        return false;
    ENetChannel *channel = &peer->channels[envelope->command.header.channelID];
    uint8_t *message = is_next_in_line(peer, channel, &envelope->command)
                           ? arena_take(&express->inbox, size)
                           : NULL;
    if (!message)
        return false;

    channel->incomingUnreliableSequenceNumber = ntohs(envelope->command.unreliableSequenceNumber);
    *event = (struct transport_event){
        .kind = LINK_RECEIVED,
        .channel = (enum channel)envelope->command.header.channelID,
        .bytes = memcpy(message, envelope + 1, size),
        .size = size,
    };
    return true;
}
