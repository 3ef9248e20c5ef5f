#include "tests/transport/pair.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "proto/wire.h"
#include "transport/enet.h"
#include "transport/websocket.h"

void pair_forward(struct pair *pair) {
    if (pair->proxy)
        udp_proxy_run(pair->proxy, pair->now_ms);
    if (pair->tcp_proxy)
        tcp_proxy_run(pair->tcp_proxy);
}

static struct pair the_pair;

static void destroy_pair(void) {
    the_pair.client.transport->ops->destroy(the_pair.client.transport);
    the_pair.server.transport->ops->destroy(the_pair.server.transport);
    if (the_pair.network)
        fake_network_destroy(the_pair.network);
    udp_proxy_destroy(the_pair.proxy);
    tcp_proxy_destroy(the_pair.tcp_proxy);
}

static struct transport *create_enet(bool is_server) {
    struct transport *transport = transport_enet_create(&(struct transport_enet_options){
        is_server, {ip_from_v4(INADDR_LOOPBACK), 0}, PAIR_LINKS, 1 << 22});
    ck_assert_ptr_nonnull(transport);
    return transport;
}

struct pair *pair_create(int kind) {
    struct pair *pair = &the_pair;
    /* Stock ENet's 32-bit clock wraps three seconds into every test. */
    *pair = (struct pair){.now_ms = UINT32_MAX - 3000,
                          .endpoint.address = {ip_from_v4(INADDR_LOOPBACK), 1}};
    if (kind == PAIR_FAKE) {
        struct address client = {ip_from_v4(INADDR_LOOPBACK), 2};
        pair->network = fake_network_create(1);
        pair->server.transport =
            fake_network_add(pair->network, pair->endpoint.address, PAIR_LINKS);
        pair->client.transport = fake_network_add(pair->network, client, PAIR_LINKS);
    } else if (kind == PAIR_WEBSOCKET) {
        pair->server.transport = transport_websocket_create(true, PAIR_LINKS);
        pair->client.transport = transport_websocket_create(false, PAIR_LINKS);
        pair->tcp_proxy = tcp_proxy_create(pair->server.transport, &pair->endpoint);
    } else {
        pair->server.transport = create_enet(true);
        pair->client.transport = create_enet(false);
        pair->proxy = udp_proxy_create(transport_enet_address(pair->server.transport), 0);
        pair->endpoint.address = pair->proxy->address;
    }
    ck_assert_int_eq(atexit(destroy_pair), 0);
    return pair;
}

void pair_connect(struct pair *pair) {
    struct transport *client = pair->client.transport;
    unsigned before = pair->server.opened, calls_before = pair->client.opened;
    uint32_t link;
    ck_assert(client->ops->connect(client, &pair->endpoint, pair->now_ms, &link));
    for (int i = 0;
         i < 500 && (pair->server.opened == before || pair->client.opened == calls_before); i++)
        pair_run(pair, PAIR_STEP_MS);
    ck_assert_uint_eq(pair->server.opened, before + 1);
    ck_assert_uint_eq(pair->client.link, link);
}

struct pair *pair_create_connected(int kind) {
    struct pair *pair = pair_create(kind);
    pair_connect(pair);
    return pair;
}

void pair_set_path(struct pair *pair, struct fake_path path) {
    if (pair->proxy)
        pair->proxy->path = path;
    else if (pair->tcp_proxy)
        pair->tcp_proxy->is_cut = path.is_cut;
    else
        fake_network_set_path(pair->client.transport, path);
}

void side_note_message(struct side *side, enum channel channel, const uint8_t *bytes, size_t size) {
    uint32_t number = 0;
    if (size >= sizeof number)
        memcpy(&number, bytes, sizeof number);
    for (size_t i = sizeof number; i < size; i++)
        if (bytes[i] != i % 251)
            ck_abort_msg("byte %zu of message %u was changed", i, number);
    side->numbers[channel][side->received[channel]++ % PAIR_NUMBERS_MAX] = number;
    side->last_size = size;
}

static void run_side(struct pair *pair, struct side *side) {
    struct transport *transport = side->transport;
    pair_forward(pair);
    transport->ops->receive(transport, pair->now_ms);
    for (struct transport_event event; transport->ops->next_event(transport, &event);) {
        if (event.kind == LINK_OPENED) {
            side->opened++;
            side->link = event.link;
        } else if (event.kind == LINK_CLOSED) {
            side->closed++;
            side->reason = event.reason;
        } else {
            side_note_message(side, event.channel, event.bytes, event.size);
        }
    }
    transport->ops->flush(transport, pair->now_ms);
}

void pair_run(struct pair *pair, unsigned duration_ms) {
    for (unsigned ms = 0; ms < duration_ms; ms += PAIR_STEP_MS) {
        pair->now_ms += PAIR_STEP_MS;
        run_side(pair, &pair->client);
        run_side(pair, &pair->server);
    }
}

const uint8_t *numbered_message(uint32_t number, size_t size) {
    static uint8_t bytes[SERVER_MESSAGE_MAX_BYTES + 1];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(i % 251);
    memcpy(bytes, &number, sizeof number);
    return bytes;
}

bool side_send(struct side *side, enum channel channel, uint32_t number, size_t size) {
    return side->transport->ops->send(side->transport, side->link, channel,
                                      numbered_message(number, size), size);
}

struct link_info side_describe(const struct side *side) {
    struct link_info info;
    side->transport->ops->describe(side->transport, side->link, &info);
    return info;
}
