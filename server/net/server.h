/* The game server with no process around it: connections in, rooms stepped, news out. The owner
 * supplies the transport and the time, so a test can run all of it on a simulated network. */
#ifndef SERVER_NET_SERVER_H
#define SERVER_NET_SERVER_H

#include "proto/transport.h"
#include "server/config/config.h"

struct server_options {
    const struct config *config; /* borrowed, as is the transport */
    struct transport *transport;
    uint64_t seed; /* decides every roll in every room */
};

/* Messages that were refused, by cause. */
enum bad_message {
    BAD_MESSAGE_MALFORMED,
    BAD_MESSAGE_OVERSIZED,
    BAD_MESSAGE_TOO_FREQUENT,
    BAD_MESSAGE_OUT_OF_TURN,
    BAD_MESSAGE_COUNT,
};

struct server_stats {
    uint32_t connections, players, rooms;
    uint32_t guardians_awake, guardians_out_of_bounds;

    /* Totals since the start. */
    uint64_t ticks, player_ticks;
    uint64_t inputs_applied; /* player ticks that had the client's own input, not a guess */
    uint64_t joins, joins_refused, deliveries;
    uint64_t bad_messages[BAD_MESSAGE_COUNT];
};

struct server;

/* NULL when out of memory. */
struct server *server_create(const struct server_options *options);
void server_destroy(struct server *server);

/* One tick: reads the network, steps every room once and sends the results. */
void server_tick(struct server *server, uint64_t now_ms);

/* True while there is no room and no link: no tick is needed until a datagram arrives. */
bool server_is_idle(const struct server *server);

/* Tells every client that the server is shutting down, and any that comes later. Keep ticking until
 * it is idle, for the word to get through. */
void server_stop(struct server *server);

void server_read_stats(const struct server *server, struct server_stats *stats);

#endif
