/* ENet's protocol, as a server reads it. An input is datagrams from a caller whose link is open,
 * each after a byte with its size. The server sends every message back, so it has some in flight.
 */
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "tests/support/raw_caller.h"
#include "tests/support/udp_proxy.h"
#include "transport/enet.h"

enum { STEP_MS = 100, DATA_BYTES = 4 };

static size_t add_command(uint8_t *out, struct enet_command command) {
    size_t size = enet_command_bytes(command.kind);
    memcpy(out + 1, &command, size);
    out[0] = size + DATA_BYTES;
    return 1 + out[0];
}

/* One of each command, and a message in two fragments that come out of order. */
static void prepare(void) {
    for (int kind = ENET_ACK; kind <= ENET_UNRELIABLE_FRAGMENT; kind++) {
        uint8_t bytes[64] = {0};
        struct enet_command command = {kind | ENET_WANTS_ACK, kind % CHANNEL_COUNT, htons(1),
                                       .unreliable = {htons(DATA_BYTES), htons(DATA_BYTES)}};
        fuzz_add_seed(bytes, add_command(bytes, command));
    }
    uint8_t bytes[64] = {0};
    size_t size = 0;
    for (int i = 1; i >= 0; i--)
        size += add_command(
            bytes + size,
            (struct enet_command){ENET_FRAGMENT | ENET_WANTS_ACK, CHANNEL_RELIABLE, htons(1 + i),
                                  .fragment = {htons(1), htons(DATA_BYTES), htonl(2), htonl(i),
                                               htonl(2 * DATA_BYTES), htonl(i * DATA_BYTES)}});
    fuzz_add_seed(bytes, size);
}

/* Returns how many links opened. */
static unsigned step(struct transport *server, struct raw_caller *caller, uint64_t now_ms) {
    unsigned opened = 0;
    server->ops->receive(server, now_ms);
    for (struct transport_event event; server->ops->next_event(server, &event);) {
        opened += event.kind == LINK_OPENED;
        if (event.kind != LINK_RECEIVED)
            continue;
        ck_assert(event.channel < CHANNEL_COUNT &&
                  event.size <= TRANSPORT_ENET_SERVER_INCOMING_MAX_BYTES);
        server->ops->send(server, event.link, event.channel, event.bytes, event.size);
    }
    server->ops->flush(server, now_ms);
    raw_caller_read(caller, true);
    return opened;
}

static void run(const uint8_t *bytes, size_t size) {
    struct transport *server = transport_enet_create(&(struct transport_enet_options){
        .is_server = true, .address.host = ip_from_v4(INADDR_LOOPBACK), .link_count = 2});
    ck_assert_ptr_nonnull(server);
    struct raw_caller caller = raw_caller_open(INADDR_LOOPBACK, transport_enet_address(server));
    uint64_t now_ms = 0;
    raw_caller_request(&caller);
    step(server, &caller, now_ms);
    ck_assert_uint_eq(step(server, &caller, now_ms), 1);

    for (size_t at = 0, length; at < size; at += 1 + length) {
        length = bytes[at] < size - at ? bytes[at] : size - at - 1;
        raw_caller_send(&caller, bytes + at + 1, length);
        loopback_send(caller.socket, caller.server, bytes + at + 1, length);
        step(server, &caller, now_ms += STEP_MS);
    }
    close(caller.socket);
    server->ops->destroy(server);
}

const struct fuzz_target fuzz_target = {
    .max_bytes = 1024, .brief_runs = 1500, .prepare = prepare, .run = run};
