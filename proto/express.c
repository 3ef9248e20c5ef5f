#include "proto/express.h"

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
    struct express_letter *next, **waiting;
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

static bool give_to_enet(ENetPeer *peer, uint8_t channel, const uint8_t *bytes, size_t size) {
    /* The other end can turn the throttle back on at any time, and it drops messages unseen. */
    peer->packetThrottle = ENET_PEER_PACKET_THROTTLE_SCALE;
    ENetPacket *packet = enet_packet_create(bytes, size, 0);
    if (packet && enet_peer_send(peer, channel, packet) == 0)
        return true;
    enet_packet_destroy(packet);
    return false;
}

void express_hand_over(struct express_letter **waiting) {
    struct express_letter *letter = *waiting;
    if (!letter)
        return;
    give_to_enet(letter->peer, letter->channel, letter->message, letter->size);
    letter->peer = NULL;
    *waiting = NULL;
}

bool express_post(struct express *express, ENetPeer *peer, struct express_letter **waiting,
                  enum channel channel, const uint8_t *bytes, size_t size) {
    if (peer->state != ENET_PEER_STATE_CONNECTED || channel >= peer->channelCount)
        return false;
    express_hand_over(waiting);
    struct express_letter *letter = arena_take(&express->outbox, sizeof *letter + size);
    if (!letter)
        return give_to_enet(peer, (uint8_t)channel, bytes, size);

    *letter = (struct express_letter){
        .waiting = waiting, .peer = peer, .size = (uint16_t)size, .channel = (uint8_t)channel};
    if (size > 0)
        memcpy(letter->message, bytes, size);
    *waiting = *express->end = letter;
    express->end = &letter->next;
    return true;
}

static void ping_if_due(const struct express *express, ENetPeer *peer) {
    if (enet_list_empty(&peer->sentReliableCommands) && enet_list_empty(&peer->outgoingCommands) &&
        peer->host->serviceTime - peer->lastReceiveTime >= express->ping_ms)
        enet_peer_ping(peer);
}

/* ENet renumbers a channel that has run out by sending one message reliably. */
static bool goes_alone(const struct express_letter *letter) {
    const ENetPeer *peer = letter->peer;
    return peer->state == ENET_PEER_STATE_CONNECTED && enet_list_empty(&peer->outgoingCommands) &&
           enet_list_empty(&peer->acknowledgements) &&
           peer->channels[letter->channel].outgoingUnreliableSequenceNumber < UINT16_MAX;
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
            ping_if_due(express, letter->peer);
        if (letter->peer && !goes_alone(letter))
            express_hand_over(letter->waiting);
        if (!letter->peer)
            continue;
        *letter->waiting = NULL;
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
