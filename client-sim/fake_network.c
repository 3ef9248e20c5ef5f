#include "client-sim/fake_network.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "client-sim/gap.h"
#include "proto/wire.h"
#include "transport/link_table.h"

enum {
    CLOSE_MS = 2000,
    RESEND_MARGIN_MS = 30,
    RESENDS_MAX = 20,
    TCP_TIMEOUT_MARGIN_MS = 200,
    STRAY_MAX_MS = 300
};

enum message_kind { MESSAGE_OPEN, MESSAGE_DATA, MESSAGE_ACK, MESSAGE_CLOSE };

struct message {
    STAILQ_ENTRY(message) next;
    enum message_kind kind;
    enum channel channel;
    uint64_t arrival_ms;
    uint32_t reason;
    size_t size; /* of an ack: the bytes that it acknowledges */
    uint8_t bytes[];
};
STAILQ_HEAD(queue, message);

/* Beside the channels, an end takes in acks, the notice that the other has dropped the link, and
 * unreliable messages that have strayed from their place. */
enum { LANE_ACKS = CHANNEL_COUNT, LANE_DROP, LANE_STRAYS, LANE_COUNT };

enum end_state { END_CALLING, END_CALLED, END_OPEN, END_CLOSING };

/* One side of a link. */
struct end {
    TAILQ_ENTRY(end) next;
    struct node *node;
    struct end *other; /* NULL once that side is gone */
    struct address other_address;
    struct fake_path path;
    enum end_state state;
    uint32_t link;
    uint64_t give_up_ms; /* 0 while all is well */
    size_t backlog_bytes;
    uint64_t last_arrival_ms; /* of what it has sent on a stream */
    struct queue unsent, lanes[LANE_COUNT];
};

struct node {
    struct transport transport; /* first, so that the transport is the node */
    LIST_ENTRY(node) next;
    struct fake_network *network;
    struct address address;
    struct fake_path path;
    struct link_table links;
    TAILQ_HEAD(, end) ends;
    uint64_t now_ms;
};

struct fake_network {
    LIST_HEAD(, node) nodes;
    uint64_t seed;
    unsigned short random[3];
    struct fake_faults faults;
};

static void *allocate(size_t size) {
    void *memory = calloc(1, size);
    if (!memory)
        abort();
    return memory;
}

static struct message *new_message(enum message_kind kind, uint32_t reason) {
    struct message *message = allocate(sizeof *message);
    message->kind = kind;
    message->reason = reason;
    return message;
}

static struct message *pop(struct queue *queue) {
    struct message *message = STAILQ_FIRST(queue);
    if (message)
        STAILQ_REMOVE_HEAD(queue, next);
    return message;
}

static struct message *pop_due(struct end *end, int lane) {
    const struct message *first = STAILQ_FIRST(&end->lanes[lane]);
    return first && first->arrival_ms <= end->node->now_ms ? pop(&end->lanes[lane]) : NULL;
}

static void clear(struct queue *queue) {
    for (struct message *message; (message = pop(queue));)
        free(message);
}

static struct end *new_end(struct node *node, enum end_state state, struct address other_address,
                           struct fake_path path) {
    struct end *end = allocate(sizeof *end);
    *end = (struct end){.node = node, .state = state, .other_address = other_address, .path = path};
    STAILQ_INIT(&end->unsent);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        STAILQ_INIT(&end->lanes[lane]);
    TAILQ_INSERT_TAIL(&node->ends, end, next);
    return end;
}

static void free_end(struct end *end) {
    if (end->other)
        end->other->other = NULL;
    clear(&end->unsent);
    for (int lane = 0; lane < LANE_COUNT; lane++)
        clear(&end->lanes[lane]);
    TAILQ_REMOVE(&end->node->ends, end, next);
    free(end);
}

static bool happens(const struct end *end, double percent) {
    return percent > 0 && erand48(end->node->network->random) * 100 < percent;
}

static bool is_lost(const struct end *end, uint64_t sent_ms) {
    return happens(end, end->path.loss_percent) ||
           is_in_gap(end->node->network->seed, end->path.gap_period_ms, sent_ms);
}

static uint64_t trip_ms(const struct end *end) {
    double round_trip_ms = end->path.round_trip_ms;
    if (end->path.jitter_ms > 0)
        round_trip_ms += (2 * erand48(end->node->network->random) - 1) * end->path.jitter_ms;
    return round_trip_ms > 0 ? (uint64_t)(round_trip_ms / 2 + 0.5) : 0;
}

static uint64_t reliable_trip_ms(const struct end *end) {
    uint64_t last_trip_ms = trip_ms(end), waited_ms = 0;
    for (int i = 0; i < RESENDS_MAX && is_lost(end, end->node->now_ms + waited_ms); i++)
        waited_ms += end->path.round_trip_ms + end->path.jitter_ms + RESEND_MARGIN_MS;
    return waited_ms + last_trip_ms;
}

/* At its worst: every loss waits for Linux's timeout, which doubles, and none for a fast resend. */
static uint64_t stream_arrival_ms(struct end *end) {
    uint64_t sent_ms = end->node->now_ms,
             timeout_ms = end->path.round_trip_ms + TCP_TIMEOUT_MARGIN_MS;
    for (int i = 0; i < RESENDS_MAX && is_lost(end, sent_ms); i++)
        sent_ms += timeout_ms << i;
    uint64_t arrival_ms = sent_ms + trip_ms(end);
    if (arrival_ms > end->last_arrival_ms)
        end->last_arrival_ms = arrival_ms;
    return end->last_arrival_ms;
}

static void post(struct end *to, int lane, struct message *message, uint64_t arrival_ms) {
    message->arrival_ms = arrival_ms;
    STAILQ_INSERT_TAIL(&to->lanes[lane], message, next);
}

static void post_stray(struct end *end, struct message *message) {
    uint64_t delay_ms = (uint64_t)(erand48(end->node->network->random) * STRAY_MAX_MS);
    post(end->other, LANE_STRAYS, message, end->node->now_ms + trip_ms(end) + delay_ms);
}

static void post_unreliable(struct end *end, int lane, struct message *message) {
    struct fake_faults *faults = &end->node->network->faults;
    bool may_stray = message->kind == MESSAGE_DATA;
    if (may_stray && happens(end, end->path.duplicate_percent)) {
        size_t size = sizeof *message + message->size;
        post_stray(end, memcpy(allocate(size), message, size));
        faults->duplicated++;
    }
    if (is_lost(end, end->node->now_ms)) {
        free(message);
        faults->lost++;
    } else if (may_stray && happens(end, end->path.reorder_percent)) {
        post_stray(end, message);
        faults->reordered++;
    } else {
        post(end->other, lane, message, end->node->now_ms + trip_ms(end));
    }
}

static void transmit(struct end *end, int lane, struct message *message) {
    struct node *node = end->node;
    node->transport.stats.bytes_sent += message->size;
    node->transport.stats.datagrams_sent++;
    if (end->other && end->path.is_stream)
        post(end->other, lane, message, stream_arrival_ms(end));
    else if (end->other && lane == CHANNEL_RELIABLE)
        post(end->other, lane, message, node->now_ms + reliable_trip_ms(end));
    else if (end->other && !end->path.is_cut)
        post_unreliable(end, lane, message);
    else
        free(message);
}

static void flush_end(struct end *end) {
    for (struct message *message; (message = pop(&end->unsent));)
        transmit(end, (int)message->channel, message);
}

static void begin_closing(struct end *end, uint32_t reason) {
    struct message *message = new_message(MESSAGE_CLOSE, reason);
    STAILQ_INSERT_TAIL(&end->unsent, message, next);
    end->state = END_CLOSING;
    end->give_up_ms = end->node->now_ms + CLOSE_MS;
}

static void finish(struct end *end, uint32_t reason) {
    struct transport_event event = {.kind = LINK_CLOSED, .link = end->link, .reason = reason};
    if (end->state == END_CALLING || end->state == END_OPEN)
        link_table_push(&end->node->links, event, NULL);
    free_end(end);
}

static void open_end(struct end *end) {
    struct node *node = end->node;
    if (end->state == END_CALLED && !link_table_claim(&node->links, end, &end->link)) {
        node->transport.stats.refused++;
        begin_closing(end, NEST__GOODBYE__REASON__SERVER_FULL);
    } else if (end->state != END_CLOSING) {
        end->state = END_OPEN;
        link_table_push(&node->links,
                        (struct transport_event){.kind = LINK_OPENED, .link = end->link}, NULL);
    }
}

static void deliver(struct end *end, struct message *message) {
    struct node *node = end->node;
    node->transport.stats.bytes_received += message->size;
    node->transport.stats.datagrams_received++;
    if (message->channel == CHANNEL_RELIABLE && end->other) {
        struct message *ack = new_message(MESSAGE_ACK, 0);
        ack->size = message->size;
        post(end->other, LANE_ACKS, ack, node->now_ms + reliable_trip_ms(end));
    }
    struct transport_event event = {LINK_RECEIVED,  end->link,     message->channel,
                                    message->bytes, message->size, 0};
    if (end->state == END_OPEN)
        link_table_push(&node->links, event, message);
    else
        free(message);
}

/* As in ENet, a message that a later one has overtaken is discarded. */
static void receive_unreliable(struct end *end, enum channel channel) {
    struct queue *lane = &end->lanes[channel];
    uint64_t now_ms = end->node->now_ms;
    size_t due = 0;
    for (const struct message *each = STAILQ_FIRST(lane); each; each = STAILQ_NEXT(each, next))
        due += each->arrival_ms <= now_ms;
    for (struct message *message; due > 0 && (message = pop(lane));) {
        bool is_due = message->arrival_ms <= now_ms;
        due -= is_due;
        if (is_due && !end->path.is_cut)
            deliver(end, message);
        else
            free(message);
    }
}

/* Returns the message that closes the link, if it has come. */
static struct message *receive_in_order(struct end *end, int lane) {
    for (struct message *message; !end->path.is_cut && (message = pop_due(end, lane));) {
        if (message->kind == MESSAGE_CLOSE)
            return message;
        if (message->kind == MESSAGE_DATA) {
            deliver(end, message);
            continue;
        }
        if (message->kind == MESSAGE_OPEN)
            open_end(end);
        else
            end->backlog_bytes -= message->size;
        free(message);
    }
    return NULL;
}

static bool has_given_up(struct end *end) {
    uint64_t now_ms = end->node->now_ms;
    if (end->state == END_CLOSING)
        return !end->other || now_ms >= end->give_up_ms;
    if (end->other && !end->path.is_cut)
        end->give_up_ms = 0;
    else if (end->give_up_ms == 0)
        end->give_up_ms = now_ms + FAKE_TIMEOUT_MS;
    return end->give_up_ms != 0 && now_ms >= end->give_up_ms;
}

static void receive_end(struct end *end) {
    flush_end(end);
    if (!end->path.acks_stalled)
        receive_in_order(end, LANE_ACKS);
    struct message *last = receive_in_order(end, CHANNEL_RELIABLE);
    receive_unreliable(end, CHANNEL_INPUTS);
    receive_unreliable(end, CHANNEL_SNAPSHOTS);
    receive_in_order(end, LANE_STRAYS);
    if (!last)
        last = receive_in_order(end, LANE_DROP);
    if (last || has_given_up(end))
        finish(end, last ? last->reason : 0);
    free(last);
}

static struct end *end_of(const struct transport *transport, uint32_t link) {
    assert(link < transport->link_count);
    return ((const struct node *)transport)->links.links[link].connection;
}

static struct node *find_node(const struct fake_network *network, struct address address) {
    struct node *node = LIST_FIRST(&network->nodes);
    while (node && !address_equal(node->address, address))
        node = LIST_NEXT(node, next);
    return node;
}

static bool node_connect(struct transport *transport, const struct endpoint *to, uint64_t now_ms,
                         uint32_t *link) {
    struct node *node = (struct node *)transport;
    node->now_ms = now_ms;
    struct end *end = new_end(node, END_CALLING, to->address, node->path);
    if (!link_table_claim(&node->links, end, &end->link)) {
        free_end(end);
        return false;
    }
    *link = end->link;
    struct node *callee = find_node(node->network, to->address);
    if (callee) {
        end->other = new_end(callee, END_CALLED, node->address, node->path);
        end->other->other = end;
        uint64_t answered_ms = now_ms + reliable_trip_ms(end);
        answered_ms += reliable_trip_ms(end);
        post(end, CHANNEL_RELIABLE, new_message(MESSAGE_OPEN, 0), answered_ms);
        post(end->other, CHANNEL_RELIABLE, new_message(MESSAGE_OPEN, 0),
             answered_ms + reliable_trip_ms(end));
    }
    return true;
}

static void for_each_end(struct transport *transport, uint64_t now_ms,
                         void (*visit)(struct end *)) {
    struct node *node = (struct node *)transport;
    node->now_ms = now_ms;
    for (struct end *end = TAILQ_FIRST(&node->ends), *following; end; end = following) {
        following = TAILQ_NEXT(end, next);
        visit(end);
    }
}

static void node_receive(struct transport *transport, uint64_t now_ms) {
    for_each_end(transport, now_ms, receive_end);
}

static void node_flush(struct transport *transport, uint64_t now_ms) {
    for_each_end(transport, now_ms, flush_end);
}

static bool node_next_event(struct transport *transport, struct transport_event *event) {
    return link_table_next(&((struct node *)transport)->links, event);
}

static size_t unreliable_max_bytes(const struct end *end) {
    size_t bytes = end->path.unreliable_max_bytes;
    return bytes ? bytes : FAKE_UNRELIABLE_MAX_BYTES;
}

static bool node_send(struct transport *transport, uint32_t link, enum channel channel,
                      const uint8_t *bytes, size_t size) {
    struct end *end = end_of(transport, link);
    bool is_reliable = channel == CHANNEL_RELIABLE;
    if (!end || end->state != END_OPEN ||
        size > (is_reliable ? SERVER_MESSAGE_MAX_BYTES : unreliable_max_bytes(end)))
        return false;
    struct message *message = allocate(sizeof *message + size);
    *message = (struct message){.kind = MESSAGE_DATA, .channel = channel, .size = size};
    if (size > 0)
        memcpy(message->bytes, bytes, size);
    STAILQ_INSERT_TAIL(&end->unsent, message, next);
    end->backlog_bytes += is_reliable ? size : 0;
    return true;
}

static void node_close(struct transport *transport, uint32_t link, uint32_t reason) {
    struct end *end = link_table_release(&((struct node *)transport)->links, link);
    if (end)
        begin_closing(end, reason);
}

static void node_drop(struct transport *transport, uint32_t link, uint32_t reason) {
    struct end *end = link_table_release(&((struct node *)transport)->links, link);
    if (!end)
        return;
    transmit(end, LANE_DROP, new_message(MESSAGE_CLOSE, reason));
    free_end(end);
}

static bool node_is_idle(const struct transport *transport) {
    const struct node *node = (const struct node *)transport;
    return TAILQ_EMPTY(&node->ends) && link_table_is_empty(&node->links);
}

static void node_describe(const struct transport *transport, uint32_t link,
                          struct link_info *info) {
    const struct end *end = end_of(transport, link);
    *info = (struct link_info){0};
    if (end)
        *info =
            (struct link_info){end->other_address, end->path.round_trip_ms, end->path.jitter_ms / 3,
                               unreliable_max_bytes(end), .backlog_bytes = end->backlog_bytes};
}

static void node_destroy(struct transport *transport) {
    struct node *node = (struct node *)transport;
    for_each_end(transport, node->now_ms, free_end);
    link_table_free(&node->links);
    LIST_REMOVE(node, next);
    free(node);
}

static const struct transport_ops node_ops = {
    .connect = node_connect,
    .receive = node_receive,
    .next_event = node_next_event,
    .send = node_send,
    .flush = node_flush,
    .close = node_close,
    .drop = node_drop,
    .is_idle = node_is_idle,
    .describe = node_describe,
    .destroy = node_destroy,
};

struct fake_network *fake_network_create(uint64_t seed) {
    struct fake_network *network = allocate(sizeof *network);
    network->seed = seed;
    uint64_t spread = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15); /* neighbours share no bits */
    for (int i = 0; i < 3; i++)
        network->random[i] = (unsigned short)(spread >> (16 * (i + 1)));
    return network;
}

void fake_network_destroy(struct fake_network *network) {
    for (struct node *node = LIST_FIRST(&network->nodes), *following; node; node = following) {
        following = LIST_NEXT(node, next);
        node_destroy(&node->transport);
    }
    free(network);
}

struct fake_faults fake_network_faults(const struct fake_network *network) {
    return network->faults;
}

struct transport *fake_network_add(struct fake_network *network, struct address address,
                                   uint32_t link_count) {
    assert(!find_node(network, address));
    struct node *node = allocate(sizeof *node);
    node->transport = (struct transport){.ops = &node_ops, .link_count = link_count};
    node->network = network;
    node->address = address;
    if (!link_table_init(&node->links, link_count))
        abort();
    TAILQ_INIT(&node->ends);
    LIST_INSERT_HEAD(&network->nodes, node, next);
    return &node->transport;
}

static void set_path(struct end *end, struct fake_path path) {
    end->path = path;
    if (end->other)
        end->other->path = path;
}

void fake_network_set_path(struct transport *transport, struct fake_path path) {
    struct node *node = (struct node *)transport;
    node->path = path;
    for (struct end *end = TAILQ_FIRST(&node->ends); end; end = TAILQ_NEXT(end, next))
        set_path(end, path);
}

void fake_network_set_link_path(struct transport *transport, uint32_t link, struct fake_path path) {
    struct end *end = end_of(transport, link);
    assert(end);
    set_path(end, path);
}
