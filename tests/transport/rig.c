#include "tests/transport/rig.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "proto/wire.h"
#include "transport/enet.h"

void rig_forward(struct rig *rig) {
    if (rig->detour)
        detour_run(rig->detour, rig->now_ms);
}

static struct rig the_rig;

static void destroy_rig(void) {
    the_rig.client.transport->ops->destroy(the_rig.client.transport);
    the_rig.server.transport->ops->destroy(the_rig.server.transport);
    if (the_rig.network)
        fake_network_destroy(the_rig.network);
    detour_destroy(the_rig.detour);
}

static struct transport *create_enet(bool is_server) {
    struct transport *transport = transport_enet_create(&(struct transport_enet_options){
        is_server, {INADDR_LOOPBACK, 0}, RIG_LINKS, 1 << 20, the_rig.shares_enet});
    ck_assert_ptr_nonnull(transport);
    return transport;
}

struct rig *rig_create(int kind) {
    struct rig *rig = &the_rig;
    /* ENet's 32-bit clock wraps three seconds into every test. */
    *rig = (struct rig){.now_ms = UINT32_MAX - 3000, .address = {INADDR_LOOPBACK, 1}};
    rig->shares_enet = kind == RIG_SHARED_ENET;
    if (kind == RIG_FAKE) {
        struct address client = {INADDR_LOOPBACK, 2};
        rig->network = fake_network_create(1);
        rig->server.transport = fake_network_add(rig->network, rig->address, RIG_LINKS);
        rig->client.transport = fake_network_add(rig->network, client, RIG_LINKS);
    } else {
        rig->server.transport = create_enet(true);
        rig->client.transport = create_enet(false);
        rig->detour = detour_create(transport_enet_address(rig->server.transport), 0);
        rig->address = rig->detour->address;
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
    if (rig->detour)
        rig->detour->path = path;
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
        if (rig->shares_enet)
            enet_time_set((enet_uint32)rig->now_ms + rig->enet_offset_ms);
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
