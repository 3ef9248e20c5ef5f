/* What the transport assumes of ENet's insides, checked against the installed ENet. Two connections
 * carry the same messages over the same bad path, one by the fast path and one by ENet alone. Their
 * datagrams, their deliveries and their peers' state must be the same at every step. */
#include "transport/fast_path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "tests/support/test.h"
#include "transport/peer_tuning.h"

enum { STEP_MS = 10, NEVER_MS = 1 << 30, LONG_MESSAGE_BYTES = 70000 };

/* ENet adds the wall clock's progress to the time that it is given. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int gettimeofday(struct timeval *restrict now, void *restrict zone) {
    (void)zone;
    *now = (struct timeval){0};
    return 0;
}

/* Pieces of bytes, each after its size. */
struct log {
    size_t size;
    uint8_t bytes[1 << 19];
};

static struct end {
    ENetHost *host;
    ENetPeer *peer;
    struct end *other;
    bool is_fast;
    struct fast_path fast_path;
    struct fast_link link;

    unsigned short random[3];
    unsigned loss_percent, late_percent;
    size_t late_size;
    uint8_t late[ENET_PROTOCOL_MAXIMUM_MTU];

    struct log datagrams, messages; /* that arrived in this step */
    unsigned arrivals, requests, answers, sent_fast, received_fast;
    size_t longest_fragmented;
} ends[4], *const fast = ends, *const plain = ends + 2;

static uint8_t payload[LONG_MESSAGE_BYTES];

static bool chance(unsigned short random[3], unsigned percent) {
    return nrand48(random) % 100 < percent;
}

static void log_add(struct log *log, const void *bytes, size_t size) {
    if (log->size + sizeof size + size > sizeof log->bytes)
        ck_abort_msg("the log is full");
    uint8_t *rest = mempcpy(log->bytes + log->size, &size, sizeof size);
    if (size > 0)
        memcpy(rest, bytes, size);
    log->size += sizeof size + size;
}

static void deliver(struct end *end, uint8_t channel, const uint8_t *bytes, size_t size) {
    log_add(&end->messages, &channel, 1);
    log_add(&end->messages, bytes, size);
}

static void send_from(const struct end *end, void *bytes, size_t size) {
    enet_socket_send(end->host->socket, &end->other->host->address, &(ENetBuffer){bytes, size}, 1);
}

/* Keeps a copy, and sends the last one kept again: late, out of order and perhaps twice. */
static void hold_back(struct end *end, struct raw_datagram datagram) {
    if (end->late_size > 0)
        send_from(end->other, end->late, end->late_size);
    memcpy(end->late, datagram.bytes, end->late_size = datagram.size);
}

static void look_into(struct end *end, struct raw_datagram datagram) {
    end->arrivals++;
    if (raw_datagram_slot(datagram) == RAW_DATAGRAM_NO_PEER)
        end->requests +=
            raw_datagram_connect_request(datagram)->connectID == end->other->peer->connectID;
    else if (raw_datagram_slot(datagram) != end->peer->incomingPeerID)
        ck_abort_msg("a datagram names slot %u", raw_datagram_slot(datagram));
    end->answers += raw_datagram_answers(datagram, end->peer->connectID);
    if (raw_datagram_fragmented_bytes(datagram) > end->longest_fragmented)
        end->longest_fragmented = raw_datagram_fragmented_bytes(datagram);
}

static int ENET_CALLBACK intercept(ENetHost *host, ENetEvent *unused) {
    (void)unused;
    struct end *end = host->compressor.context;
    struct raw_datagram datagram = {host->receivedData, host->receivedDataLength};
    log_add(&end->datagrams, datagram.bytes, datagram.size);
    look_into(end, datagram);
    if (chance(end->random, end->late_percent))
        hold_back(end, datagram);
    if (chance(end->random, end->loss_percent))
        return 1;

    struct transport_event event;
    if (!end->is_fast || !fast_path_receive(&end->fast_path, end->peer, datagram, &event))
        return 0;
    deliver(end, (uint8_t)event.channel, event.bytes, event.size);
    end->received_fast++;
    return 1;
}

static void send_on_both(int side, enum channel channel, size_t size) {
    payload[0]++;
    fast_path_send(&fast[side].fast_path, fast[side].peer, &fast[side].link, channel, payload,
                   size);
    enet_uint32 flags = channel == CHANNEL_RELIABLE ? ENET_PACKET_FLAG_RELIABLE : 0;
    enet_peer_send(plain[side].peer, channel, enet_packet_create(payload, size, flags));
}

static void run_end(struct end *end) {
    end->datagrams.size = end->messages.size = end->fast_path.inbox.used = 0;
    end->host->totalSentPackets = 0;
    fast_path_flush(&end->fast_path, end->host);
    end->sent_fast += end->host->totalSentPackets;
    enet_host_flush(end->host);
    ENetEvent event;
    for (int got = enet_host_service(end->host, &event, 0); got > 0;
         got = enet_host_check_events(end->host, &event)) {
        if (event.type == ENET_EVENT_TYPE_RECEIVE)
            deliver(end, event.channelID, event.packet->data, event.packet->dataLength);
        enet_packet_destroy(event.packet);
    }
}

/* ---- Comparing */

static void expect_same(const char *what, const void *a, const void *b, size_t from, size_t to) {
    for (size_t at = from; at < to; at++)
        if (((const uint8_t *)a)[at] != ((const uint8_t *)b)[at])
            ck_abort_msg("at %u ms, byte %zu of %s is not ENet's", enet_time_get(), at, what);
}

static void expect_same_log(const char *what, const struct log *a, const struct log *b) {
    expect_same(what, a, b, 0, offsetof(struct log, bytes) + b->size);
}

/* Every field counts, new ones too, but for pointers and for what the fast path knowingly lets be:
 * the figures behind bandwidth limits, the throttle and the loss rate, none of which we use. */
static void copy_what_matters(ENetPeer *copy, const ENetPeer *peer) {
    memcpy(copy, peer, sizeof *copy);
    copy->address.port = 0;
    copy->channels = NULL;
    copy->incomingDataTotal = copy->outgoingDataTotal = 0;
    copy->packetThrottleCounter = copy->lastSendTime = 0;
    copy->packetLossEpoch = copy->packetsSent = copy->packetsLost = 0;
    copy->packetLoss = copy->packetLossVariance = 0;
}

static void expect_same_peer(const ENetPeer *a, const ENetPeer *b) {
    ENetPeer x, y;
    copy_what_matters(&x, a);
    copy_what_matters(&y, b);
    expect_same("the peer", &x, &y, offsetof(ENetPeer, outgoingPeerID),
                offsetof(ENetPeer, acknowledgements));
    expect_same("the peer", &x, &y, offsetof(ENetPeer, dispatchedCommands) + sizeof(ENetList),
                sizeof x);
    for (size_t i = 0; i < a->channelCount; i++)
        expect_same("a channel", &a->channels[i], &b->channels[i], 0,
                    offsetof(ENetChannel, incomingUnreliableSequenceNumber) + sizeof(enet_uint16));
}

static void step(void) {
    enet_time_set(enet_time_get() + STEP_MS);
    for (int side = 0; side < 2; side++) {
        run_end(&fast[side]);
        run_end(&plain[side]);
        expect_same_log("the datagrams", &fast[side].datagrams, &plain[side].datagrams);
        expect_same_log("the messages", &fast[side].messages, &plain[side].messages);
        peer_recount_waiting_bytes(fast[side].peer);
        expect_same_peer(fast[side].peer, plain[side].peer);
    }
}

/* ---- Setting up */

static void destroy_ends(void) {
    for (struct end *end = ends; end < ends + COUNT_OF(ends); end++) {
        enet_host_destroy(end->host);
        fast_path_free(&end->fast_path);
    }
}

/* Side 0 connects to side 1. The slot is not the first, whose number is all zeros. */
static void connect_ends(unsigned short seed) {
    enet_time_set(1);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        struct end *end = &ends[i];
        end->host = enet_host_create(&(ENetAddress){htonl(INADDR_LOOPBACK), 0}, 2, 0, 0, 0);
        ck_assert(end->host && fast_path_init(&end->fast_path, 1, NEVER_MS));
        end->host->randomSeed = end->random[2] = seed + i % 2;
        end->host->intercept = intercept;
        end->host->compressor.context = end;
        end->host->peers[0].state = ENET_PEER_STATE_ZOMBIE;
        end->peer = &end->host->peers[1];
        end->other = &ends[i ^ 1];
        end->is_fast = end < plain;
    }
    ck_assert_int_eq(atexit(destroy_ends), 0);
    enet_host_connect(fast->host, &fast->other->host->address, CHANNEL_COUNT, 0);
    enet_host_connect(plain->host, &plain->other->host->address, CHANNEL_COUNT, 0);
    for (int i = 0; i < 3; i++)
        step();
    for (struct end *end = ends; end < ends + COUNT_OF(ends); end++) {
        ck_assert_int_eq(end->peer->state, ENET_PEER_STATE_CONNECTED);
        peer_prepare(end->peer);
        enet_peer_ping_interval(end->peer, NEVER_MS);
    }
    for (int i = 0; i < 3; i++)
        step();
}

/* ---- Tests */

static void send_at_random(unsigned short random[3], int side) {
    if (chance(random, 8))
        send_on_both(side, CHANNEL_RELIABLE,
                     chance(random, 3) ? LONG_MESSAGE_BYTES : 1 + nrand48(random) % 3000);
    for (unsigned percent = 90; chance(random, percent); percent = 10)
        send_on_both(side, chance(random, 50) ? CHANNEL_INPUTS : CHANNEL_SNAPSHOTS,
                     nrand48(random) % 1100);
}

TEST_EACH(the_fast_path_cannot_be_told_from_enet, 8) {
    enum { STEPS = 2000 };
    unsigned short random[3] = {0, 1, row};
    connect_ends(row);
    for (struct end *end = ends; end < ends + COUNT_OF(ends); end++) {
        end->loss_percent = end->late_percent = 2 * row;
        /* Its numbers run out on the way. */
        end->peer->channels[CHANNEL_INPUTS].outgoingUnreliableSequenceNumber = UINT16_MAX - 300;
    }
    for (int i = 0; i < STEPS; i++) {
        send_at_random(random, 0);
        send_at_random(random, 1);
        step();
    }
    for (const struct end *end = fast; end < plain; end++) {
        ck_assert(end->sent_fast > STEPS / 10 && end->received_fast > STEPS / 10);
        ck_assert_uint_eq(end->peer->channels[CHANNEL_INPUTS].incomingReliableSequenceNumber, 1);
        ck_assert_uint_eq(end->longest_fragmented, LONG_MESSAGE_BYTES);
    }
}

TEST(a_connection_request_and_its_answer_are_recognised) {
    connect_ends(1);
    ck_assert(fast[0].requests == 0 && fast[0].answers == 1);
    ck_assert(fast[1].requests == 1 && fast[1].answers == 0);
}

TEST(a_reliable_message_makes_a_ping_needless) {
    connect_ends(1);
    fast->fast_path.ping_ms = 0;
    send_on_both(0, CHANNEL_RELIABLE, 10);
    send_on_both(0, CHANNEL_SNAPSHOTS, 10);
    unsigned before = fast[1].arrivals;
    step();
    ck_assert_uint_eq(fast[1].arrivals - before, 1);
}

TEST(limiting_the_backoff_keeps_the_resends_coming) {
    connect_ends(1);
    fast[1].loss_percent = plain[1].loss_percent = 100;
    send_on_both(0, CHANNEL_RELIABLE, 10);
    unsigned before = fast[1].arrivals;
    for (int ms = 0; ms < 10000; ms += STEP_MS) {
        peer_limit_backoff(fast->peer);
        peer_limit_backoff(plain->peer);
        step();
    }
    ck_assert_uint_ge(fast[1].arrivals - before, 10000 / 250);
    ck_assert_int_eq(fast->peer->state, ENET_PEER_STATE_CONNECTED);
}

static void expect_service(ENetHost *host, unsigned datagrams, int error) {
    host->totalReceivedPackets = 0;
    errno = 0;
    int result = enet_host_service(host, &(ENetEvent){0}, 0);
    int found = errno;
    ck_assert_int_eq(found, error);
    ck_assert_int_eq(result, 0);
    ck_assert_uint_eq(host->totalReceivedPackets, datagrams);
}

TEST(a_service_call_ends_after_256_datagrams_or_at_an_empty_one_and_errno_tells_when_none_is_left) {
    connect_ends(1);
    plain->host->intercept = NULL;
    for (int i = 0; i < 256 + 5; i++)
        send_from(plain->other, payload, i == 256 + 3 ? 0 : 1);
    expect_service(plain->host, 256, 0);
    expect_service(plain->host, 3, 0);
    expect_service(plain->host, 1, EAGAIN);
}
