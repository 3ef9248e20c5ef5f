#include "transport/peer.h"

#include "proto/portable.h"

enum { UNRELIABLE_BITS = 16, RECENT_PINGS = 16, ROUND_TRIP_MAX_MS = 30000 };

struct unreliable {
    struct unreliable *next;
    size_t size;
    uint8_t bytes[]; /* a command and its data */
};

void peer_clear(struct peer *peer) {
    sender_clear(&peer->sender);
    receiver_clear(&peer->receiver);
    *peer = (struct peer){0};
}

/* ---- Queueing */

void peer_send_control(struct peer *peer, struct enet_command command) {
    command.kind |= ENET_WANTS_ACK;
    command.channel = CONTROL_CHANNEL;
    command.sequence = htons(++peer->control_sequence);
    sender_add(&peer->sender, &command, NULL, 0);
}

static struct enet_command next_reliable(struct peer *peer, enum enet_kind kind,
                                         enum channel channel) {
    uint16_t sequence = (uint16_t)((peer->sent[channel] >> UNRELIABLE_BITS) + 1);
    peer->sent[channel] = (uint32_t)sequence << UNRELIABLE_BITS;
    return (struct enet_command){.kind = (uint8_t)(kind | ENET_WANTS_ACK),
                                 .channel = (uint8_t)channel,
                                 .sequence = htons(sequence)};
}

static void send_whole(struct peer *peer, enum channel channel, const uint8_t *bytes, size_t size) {
    struct enet_command command = next_reliable(peer, ENET_RELIABLE, channel);
    command.reliable_size = htons((uint16_t)size);
    sender_add(&peer->sender, &command, bytes, size);
}

void peer_send_reliable(struct peer *peer, const uint8_t *bytes, size_t size) {
    size_t piece_max = peer_unreliable_max_bytes(peer);
    if (size <= piece_max) {
        send_whole(peer, CHANNEL_RELIABLE, bytes, size);
        return;
    }
    uint16_t first = (uint16_t)((peer->sent[CHANNEL_RELIABLE] >> UNRELIABLE_BITS) + 1);
    for (size_t offset = 0; offset < size; offset += piece_max) {
        size_t piece = MIN(piece_max, size - offset);
        struct enet_command command = next_reliable(peer, ENET_FRAGMENT, CHANNEL_RELIABLE);
        command.fragment.first_sequence = htons(first);
        command.fragment.size = htons((uint16_t)piece);
        command.fragment.count = htonl((uint32_t)((size + piece_max - 1) / piece_max));
        command.fragment.index = htonl((uint32_t)(offset / piece_max));
        command.fragment.message_size = htonl((uint32_t)size);
        command.fragment.offset = htonl((uint32_t)offset);
        sender_add(&peer->sender, &command, bytes + offset, piece);
    }
}

bool peer_send_unreliable(struct peer *peer, struct arena *outbox, enum channel channel,
                          const uint8_t *bytes, size_t size) {
    /* A channel that has run out of numbers starts again behind one reliable message. */
    if ((uint16_t)peer->sent[channel] == UINT16_MAX) {
        if (!peer->first_unreliable)
            send_whole(peer, channel, bytes, size);
        return !peer->first_unreliable;
    }
    size_t command_size = enet_command_bytes(ENET_UNRELIABLE);
    struct unreliable *message = arena_take(outbox, sizeof *message + command_size + size);
    if (!message)
        return false;
    uint32_t number = ++peer->sent[channel];
    struct enet_command command = {ENET_UNRELIABLE, (uint8_t)channel,
                                   htons((uint16_t)(number >> UNRELIABLE_BITS)),
                                   .unreliable = {htons((uint16_t)number), htons((uint16_t)size)}};
    *message = (struct unreliable){.size = command_size + size};
    memcpy(message->bytes, &command, command_size);
    if (size > 0)
        memcpy(message->bytes + command_size, bytes, size);
    *(peer->first_unreliable ? &peer->last_unreliable->next : &peer->first_unreliable) = message;
    peer->last_unreliable = message;
    return true;
}

/* ---- Writing datagrams. The header comes last, as only one that wants an ack has a time. */

struct writer {
    const struct peer *peer;
    struct udp *udp;
    uint16_t time;
    bool has_time;
    uint8_t *commands; /* NULL until there is one */
    size_t size;
};

static void finish(struct writer *writer) {
    if (!writer->commands)
        return;
    size_t header_size = writer->has_time ? TIMED_HEADER_BYTES : HEADER_BYTES;
    uint16_t header[] = {htons(writer->peer->header | (writer->has_time ? HEADER_HAS_TIME : 0)),
                         htons(writer->time)};
    uint8_t *start = writer->commands - header_size;
    memcpy(start, header, HEADER_BYTES);
    if (writer->has_time)
        memcpy(start, header, TIMED_HEADER_BYTES);
    udp_send(writer->udp, &writer->peer->path, start, header_size + writer->size);
    *writer = (struct writer){writer->peer, writer->udp, .time = writer->time};
}

static void put(struct writer *writer, const void *command, size_t size) {
    if (TIMED_HEADER_BYTES + writer->size + size > writer->peer->mtu_bytes)
        finish(writer);
    if (!writer->commands)
        writer->commands = udp_reserve(writer->udp) + TIMED_HEADER_BYTES;
    memcpy(writer->commands + writer->size, command, size);
    writer->size += size;
    writer->has_time |= (*(const uint8_t *)command & ENET_WANTS_ACK) != 0;
}

void peer_write_alone(const struct peer *peer, struct udp *udp, const struct enet_command *command,
                      uint16_t time) {
    struct writer writer = {peer, udp, .time = time};
    put(&writer, command, enet_command_bytes(command->kind));
    finish(&writer);
}

/* It is not resent: the next one does as well. */
static void put_ping(struct writer *writer, struct peer *peer, uint64_t now_ms) {
    struct enet_command ping = {.kind = ENET_PING | ENET_WANTS_ACK,
                                .channel = CONTROL_CHANNEL,
                                .sequence = htons(++peer->control_sequence)};
    put(writer, &ping, enet_command_bytes(ENET_PING));
    peer->probed_ms = now_ms;
    peer->wants_ping = false;
}

void peer_flush(struct peer *peer, struct udp *udp, uint32_t ping_ms, uint64_t now_ms) {
    struct writer writer = {peer, udp, .time = (uint16_t)now_ms};
    for (size_t i = 0; i < peer->ack_count; i++) {
        uint16_t sequence = peer->acks[i].sequence;
        put(&writer,
            &(struct enet_command){ENET_ACK, peer->acks[i].channel, sequence,
                                   .ack = {sequence, peer->acks[i].time}},
            enet_command_bytes(ENET_ACK));
    }
    peer->ack_count = 0;

    for (const struct outgoing *out = NULL;
         peer->sender.first && (out = sender_next_due(&peer->sender, out, now_ms));)
        put(&writer, out->bytes, out->size);
    if (peer->wants_ping ||
        (peer->first_unreliable && !peer->sender.first && now_ms - peer->probed_ms >= ping_ms))
        put_ping(&writer, peer, now_ms);

    for (const struct unreliable *it = peer->first_unreliable; it; it = it->next)
        put(&writer, it->bytes, it->size);
    peer->first_unreliable = NULL;
    finish(&writer);
}

/* ---- Arriving */

bool peer_queue_ack(struct peer *peer, const struct datagram_reader *reader) {
    peer->acks[peer->ack_count].channel = reader->command->channel;
    peer->acks[peer->ack_count].sequence = reader->command->sequence;
    peer->acks[peer->ack_count].time = htons(reader->time);
    return ++peer->ack_count == PEER_ACKS_MAX;
}

void peer_read_ack(struct peer *peer, const struct enet_command *ack, uint64_t now_ms) {
    uint16_t sequence = ntohs(ack->ack.sequence);
    uint16_t round_trip_ms = (uint16_t)(now_ms - ntohs(ack->ack.time));
    bool is_of_ping = ack->channel == CONTROL_CHANNEL &&
                      (uint16_t)(peer->control_sequence - sequence) < RECENT_PINGS;
    if ((sender_acknowledge(&peer->sender, ack->channel, sequence, round_trip_ms, now_ms) ||
         is_of_ping) &&
        round_trip_ms <= ROUND_TRIP_MAX_MS) {
        round_trip_measure(&peer->sender.round_trip, round_trip_ms);
        peer->probed_ms = now_ms;
    }
}

bool peer_is_fresh(struct peer *peer, const struct enet_command *command) {
    if (enet_command_kind(command) == ENET_UNSEQUENCED)
        return true;
    uint32_t number = (uint32_t)ntohs(command->sequence) << UNRELIABLE_BITS;
    if (enet_command_kind(command) == ENET_UNRELIABLE)
        number |= ntohs(command->unreliable.sequence);
    if ((int32_t)(number - peer->received[command->channel]) <= 0)
        return false;
    peer->received[command->channel] = number;
    return true;
}
