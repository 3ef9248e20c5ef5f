#include "transport/reliable.h"

#include <stdlib.h>
#include <string.h>

#include "proto/portable.h"

enum {
    FIRST_TIMEOUT_MS = 500,
    TIMEOUT_MARGIN_MIN_MS = 10,
    BACKOFF_MAX_MS = 250, /* doubling without end, a few losses would hold a channel for seconds */

    /* The window grows while acks come promptly, and shrinks when they show a queue. */
    WINDOW_MIN_BYTES = 3600,
    WINDOW_GROWTH_MAX_BYTES = 60000,
    QUEUE_MAX_MS = 150,
    FLIGHT_MAX_COMMANDS = 64,

    /* Round trips are measured with small datagrams. At 32 kbit/s a full one takes 300 ms more. */
    LARGE_BYTES = 512,
    SLOWEST_BYTES_PER_MS = 4,
};

static void *allocate(void *old, size_t size) {
    void *memory = realloc(old, size);
    if (!memory)
        abort(); /* a reliable message cannot be left out */
    return memory;
}

/* ---- Sending */

void sender_add(struct sender *sender, const struct enet_command *command, const uint8_t *data,
                size_t size) {
    size_t command_size = enet_command_bytes(command->kind);
    struct outgoing *out = allocate(NULL, sizeof *out + command_size + size);
    *out = (struct outgoing){.size = (uint16_t)(command_size + size), .data_size = (uint16_t)size};
    memcpy(out->bytes, command, command_size);
    if (size > 0)
        memcpy(out->bytes + command_size, data, size);
    *(sender->first ? &sender->last->next : &sender->first) = out;
    sender->last = out;
    sender->backlog_bytes += out->data_size;
}

static bool is_large(const struct outgoing *out) {
    return out->size >= LARGE_BYTES;
}

static uint32_t usual_timeout_ms(const struct sender *sender) {
    return sender->round_trip.ms == 0
               ? FIRST_TIMEOUT_MS
               : sender->round_trip.ms +
                     MAX(4 * sender->round_trip.variance_ms, TIMEOUT_MARGIN_MIN_MS);
}

static bool is_due(const struct sender *sender, const struct outgoing *out, uint64_t now_ms) {
    uint64_t transmission_ms = is_large(out) ? out->size / SLOWEST_BYTES_PER_MS : 0;
    if (out->send_count > 0)
        return now_ms >= out->sent_ms + out->timeout_ms + transmission_ms;
    return sender->flight_count < FLIGHT_MAX_COMMANDS &&
           sender->flight_bytes + out->size <= WINDOW_MIN_BYTES + sender->window_growth_bytes;
}

const struct outgoing *sender_next_due(struct sender *sender, const struct outgoing *previous,
                                       uint64_t now_ms) {
    struct outgoing *out = previous ? previous->next : sender->first;
    for (; out && !is_due(sender, out, now_ms); out = out->next)
        if (out->send_count == 0)
            return NULL;
    if (!out)
        return NULL;

    uint32_t usual_ms = usual_timeout_ms(sender);
    if (out->send_count++ == 0) {
        out->first_sent_ms = now_ms;
        sender->flight_bytes += out->size;
        sender->flight_count++;
    } else if (is_large(out)) {
        sender->window_growth_bytes /= 2;
    }
    out->sent_ms = now_ms;
    out->timeout_ms = MAX(usual_ms, MIN(2 * out->timeout_ms, BACKOFF_MAX_MS));
    return out;
}

/* As TCP smooths it (RFC 6298). */
/* A large command has arrived. Those that were sent behind it are only now on their way. */
static void keep_pace(struct sender *sender, const struct outgoing *arrived, uint32_t round_trip_ms,
                      uint64_t now_ms) {
    uint32_t *growth = &sender->window_growth_bytes;
    if (round_trip_ms <= sender->round_trip.least_ms + QUEUE_MAX_MS)
        *growth = MIN(*growth + arrived->size, WINDOW_GROWTH_MAX_BYTES);
    else
        *growth -= MIN(*growth, arrived->size);
    for (struct outgoing *out = arrived->next; out && out->send_count > 0; out = out->next)
        out->sent_ms = now_ms;
}

bool sender_acknowledge(struct sender *sender, uint8_t channel, uint16_t sequence,
                        uint32_t round_trip_ms, uint64_t now_ms) {
    for (struct outgoing *out = sender->first, *before = NULL; out && out->send_count > 0;
         before = out, out = out->next) {
        const struct enet_command *command = (const struct enet_command *)out->bytes;
        if (command->channel != channel || ntohs(command->sequence) != sequence)
            continue;
        if (is_large(out))
            keep_pace(sender, out, round_trip_ms, now_ms);
        *(before ? &before->next : &sender->first) = out->next;
        if (sender->last == out)
            sender->last = before;
        sender->backlog_bytes -= out->data_size;
        sender->flight_bytes -= out->size;
        sender->flight_count--;
        free(out);
        return true;
    }
    return false;
}

void sender_clear(struct sender *sender) {
    for (struct outgoing *out = sender->first, *next; out; out = next) {
        next = out->next;
        free(out);
    }
    *sender = (struct sender){0};
}

/* ---- Receiving */

static int16_t distance(const struct receiver *receiver, uint16_t sequence) {
    return (int16_t)(sequence - receiver->sequence);
}

bool receiver_add(struct receiver *receiver, const struct datagram_reader *reader) {
    const struct enet_command *command = reader->command;
    uint16_t sequence = ntohs(command->sequence);
    int16_t ahead = distance(receiver, sequence);
    struct incoming **place = &receiver->waiting;
    while (*place && distance(receiver, (*place)->sequence) < ahead)
        place = &(*place)->next;
    if (ahead <= 0 || (*place && (*place)->sequence == sequence))
        return true; /* our ack was lost */
    if (ahead > 1 && receiver->waiting_count >= FLIGHT_MAX_COMMANDS)
        return false;

    struct incoming *in = allocate(NULL, sizeof *in + reader->data_size);
    *in = (struct incoming){*place, sequence, .size = reader->data_size,
                            .message_size = reader->data_size};
    if (enet_command_kind(command) == ENET_FRAGMENT) {
        in->offset = ntohl(command->fragment.offset);
        in->message_size = ntohl(command->fragment.message_size);
    }
    memcpy(in->bytes, reader->data, in->size);
    *place = in;
    receiver->waiting_count++;
    return true;
}

/* Takes `in` over. Fragments are numbered in their order, so each follows on from the last. */
static bool append(struct receiver *receiver, struct incoming *in) {
    struct incoming *partial = receiver->partial;
    bool fits = in->offset == (partial ? partial->size : 0) &&
                (!partial || in->message_size == partial->message_size) &&
                in->offset + in->size <= in->message_size;
    if (fits && !partial) {
        receiver->partial = allocate(in, sizeof *in + in->message_size);
        return true;
    }
    if (fits) {
        memcpy(partial->bytes + partial->size, in->bytes, in->size);
        partial->size += in->size;
    }
    free(in);
    return fits;
}

struct incoming *receiver_take(struct receiver *receiver) {
    for (struct incoming *in; !receiver->is_broken && (in = receiver->waiting) &&
                              distance(receiver, in->sequence) == 1;) {
        receiver->waiting = in->next;
        receiver->waiting_count--;
        receiver->sequence++;
        receiver->is_broken = !append(receiver, in);

        struct incoming *message = receiver->partial;
        if (message && message->size == message->message_size) {
            receiver->partial = NULL;
            return message;
        }
    }
    return NULL;
}

void receiver_clear(struct receiver *receiver) {
    for (struct incoming *in = receiver->waiting, *next; in; in = next) {
        next = in->next;
        free(in);
    }
    free(receiver->partial);
    *receiver = (struct receiver){0};
}
