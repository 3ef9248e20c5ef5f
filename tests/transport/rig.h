/* A server and a client on either transport, stepped on simulated time. ENet's datagrams really
 * cross loopback, by way of a detour. */
#ifndef TESTS_TRANSPORT_RIG_H
#define TESTS_TRANSPORT_RIG_H

#include <netinet/in.h>

#include "tests/support/detour.h"
#include "transport/transport.h"

enum { RIG_FAKE, RIG_ENET, RIG_SHARED_ENET, RIG_KINDS };
enum { RIG_LINKS = 4, RIG_STEP_MS = 10, RIG_NUMBERS_MAX = 4096 };

/* A transport and what it has reported. A message's number is its first four bytes. */
struct side {
    struct transport *transport;
    uint32_t link; /* the last one opened */
    unsigned opened, closed;
    uint32_t reason;
    size_t last_size;
    unsigned received[CHANNEL_COUNT];
    uint32_t numbers[CHANNEL_COUNT][RIG_NUMBERS_MAX];
};

struct rig {
    struct side server, client;
    struct address address; /* where the client connects */
    uint64_t now_ms;
    bool shares_enet;        /* then the rig sets ENet's clock, as a host program might */
    uint32_t enet_offset_ms; /* from now_ms */
    struct fake_network *network;
    struct detour *detour;
};

/* There is one rig, which lasts until the test's process ends. */
struct rig *rig_create(int kind);
struct rig *rig_create_connected(int kind);

void rig_set_path(struct rig *rig, struct fake_path path);
void rig_connect(struct rig *rig);
void rig_run(struct rig *rig, unsigned duration_ms);

/* Lets the detour pass on what is due, and runs neither side. */
void rig_forward(struct rig *rig);

bool side_send(struct side *side, enum channel channel, uint32_t number, size_t size);
struct link_info side_describe(const struct side *side);

#endif
