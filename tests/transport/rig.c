#include "tests/transport/rig.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "proto/transport_enet.h"
#include "proto/wire.h"

enum { RELAY_DATAGRAMS = 1024 };

struct relay {
    int descriptor;
    struct address server, client;
    struct fake_path path;
    unsigned short random[3];
    size_t taken, count;
    struct held {
        uint64_t due_ms;
        struct address to;
        size_t size;
        uint8_t bytes[4096];
    } held[RELAY_DATAGRAMS];
};

int loopback_socket(struct address *address) {
    int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    struct sockaddr_in name = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof name;
    ck_assert_int_eq(bind(descriptor, (struct sockaddr *)&name, size), 0);
    ck_assert_int_eq(getsockname(descriptor, (struct sockaddr *)&name, &size), 0);
    *address = (struct address){INADDR_LOOPBACK, ntohs(name.sin_port)};
    return descriptor;
}

void loopback_send(int descriptor, struct address to, const void *bytes, size_t size) {
    struct sockaddr_in name = {
        .sin_family = AF_INET, .sin_port = htons(to.port), .sin_addr = {htonl(to.host)}};
    if (sendto(descriptor, bytes, size, 0, (struct sockaddr *)&name, sizeof name) < 0)
        ck_abort_msg("cannot send on loopback");
}

static void run_relay(struct rig *rig, struct relay *relay) {
    while (relay->count - relay->taken < RELAY_DATAGRAMS) {
        struct held *held = &relay->held[relay->count % RELAY_DATAGRAMS];
        struct sockaddr_in from = {0};
        socklen_t from_size = sizeof from;
        ssize_t size = recvfrom(relay->descriptor, held->bytes, sizeof held->bytes, 0,
                                (struct sockaddr *)&from, &from_size);
        if (size < 0)
            break;
        bool is_from_server = ntohs(from.sin_port) == relay->server.port;
        if (!is_from_server)
            relay->client = (struct address){INADDR_LOOPBACK, ntohs(from.sin_port)};
        held->to = is_from_server ? relay->client : relay->server;
        held->size = (size_t)size;
        held->due_ms = rig->now_ms + relay->path.round_trip_ms / 2;
        if (held->size > rig->longest_datagram_bytes)
            rig->longest_datagram_bytes = held->size;
        if (!relay->path.is_cut && erand48(relay->random) * 100 >= relay->path.loss_percent)
            relay->count++;
    }
    for (; relay->taken < relay->count; relay->taken++) {
        const struct held *held = &relay->held[relay->taken % RELAY_DATAGRAMS];
        if (held->due_ms > rig->now_ms)
            break;
        loopback_send(relay->descriptor, held->to, held->bytes, held->size);
    }
}

void rig_forward(struct rig *rig) {
    if (rig->relay)
        run_relay(rig, rig->relay);
}

static struct rig the_rig;

static void destroy_rig(void) {
    the_rig.client.transport->ops->destroy(the_rig.client.transport);
    the_rig.server.transport->ops->destroy(the_rig.server.transport);
    if (the_rig.network)
        fake_network_destroy(the_rig.network);
    free(the_rig.relay);
}

static struct transport *create_enet(bool is_server) {
    struct transport *transport = transport_enet_create(
        &(struct transport_enet_options){is_server, {INADDR_LOOPBACK, 0}, RIG_LINKS, 1 << 20});
    ck_assert_ptr_nonnull(transport);
    return transport;
}

struct rig *rig_create(int kind) {
    struct rig *rig = &the_rig;
    /* ENet's 32-bit clock wraps three seconds into every test. */
    *rig = (struct rig){.now_ms = UINT32_MAX - 3000, .address = {INADDR_LOOPBACK, 1}};
    if (kind == RIG_FAKE) {
        struct address client = {INADDR_LOOPBACK, 2};
        rig->network = fake_network_create(1);
        rig->server.transport = fake_network_add(rig->network, rig->address, RIG_LINKS);
        rig->client.transport = fake_network_add(rig->network, client, RIG_LINKS);
    } else {
        rig->server.transport = create_enet(true);
        rig->client.transport = create_enet(false);
        rig->relay = calloc(1, sizeof *rig->relay);
        ck_assert_ptr_nonnull(rig->relay);
        rig->relay->descriptor = loopback_socket(&rig->address);
        rig->relay->server = transport_enet_address(rig->server.transport);
    }
    ck_assert_int_eq(atexit(destroy_rig), 0);
    return rig;
}

void rig_connect(struct rig *rig) {
    struct transport *client = rig->client.transport;
    unsigned before = rig->server.opened;
    uint32_t link;
    ck_assert(client->ops->connect(client, rig->address, rig->now_ms, &link));
    for (int i = 0; i < 500 && rig->server.opened == before; i++)
        rig_run(rig, RIG_STEP_MS);
    ck_assert_uint_eq(rig->server.opened, before + 1);
    ck_assert_uint_eq(rig->client.link, link);
}

struct rig *rig_create_connected(int kind) {
    struct rig *rig = rig_create(kind);
    rig_connect(rig);
    return rig;
}

void rig_set_path(struct rig *rig, struct fake_path path) {
    if (rig->relay)
        rig->relay->path = path;
    else
        fake_network_set_path(rig->client.transport, path);
}

static void note_message(struct side *side, const struct transport_event *event) {
    uint32_t number = 0;
    if (event->size >= sizeof number)
        memcpy(&number, event->bytes, sizeof number);
    for (size_t i = sizeof number; i < event->size; i++)
        if (event->bytes[i] != i % 251)
            ck_abort_msg("byte %zu of message %u was changed", i, number);
    side->numbers[event->channel][side->received[event->channel]++ % RIG_NUMBERS_MAX] = number;
    side->last_size = event->size;
}

static void run_side(struct rig *rig, struct side *side) {
    struct transport *transport = side->transport;
    rig_forward(rig);
    transport->ops->receive(transport, rig->now_ms);
    for (struct transport_event event; transport->ops->next_event(transport, &event);) {
        if (event.kind == LINK_OPENED) {
            side->opened++;
            side->link = event.link;
        } else if (event.kind == LINK_CLOSED) {
            side->closed++;
            side->reason = event.reason;
        } else {
            note_message(side, &event);
        }
    }
    transport->ops->flush(transport, rig->now_ms);
}

void rig_run(struct rig *rig, unsigned duration_ms) {
    for (unsigned ms = 0; ms < duration_ms; ms += RIG_STEP_MS) {
        rig->now_ms += RIG_STEP_MS;
        run_side(rig, &rig->client);
        run_side(rig, &rig->server);
    }
}

bool side_send(struct side *side, enum channel channel, uint32_t number, size_t size) {
    static uint8_t bytes[SERVER_MESSAGE_MAX_BYTES + 1];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(i % 251);
    memcpy(bytes, &number, sizeof number);
    return side->transport->ops->send(side->transport, side->link, channel, bytes, size);
}

struct link_info side_describe(const struct side *side) {
    struct link_info info;
    side->transport->ops->describe(side->transport, side->link, &info);
    return info;
}
