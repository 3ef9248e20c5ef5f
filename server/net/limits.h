/* What each address and each player is using, and whether they may have more. One address is an
 * IPv4 address or an IPv6 /64. Every limit that turns somebody away is counted and logged here. */
#ifndef SERVER_NET_LIMITS_H
#define SERVER_NET_LIMITS_H

#include "server/util/context.h"
#include "transport/address.h"

enum limit {
    /* Rates. */
    LIMIT_LOGINS,
    LIMIT_NEW_GUESTS,
    LIMIT_NAMED_ROOMS,
    LIMIT_PLAYER_LOGINS,

    LIMIT_CONNECTIONS, /* and seats */

    /* Others enforce these. */
    LIMIT_MAX_PLAYERS,
    LIMIT_ROOM_SIZE,
    LIMIT_OVERLOAD,
    LIMIT_LOGIN_QUEUE,
    LIMIT_STORE_QUEUE,
    LIMIT_JOIN_SECONDS,
    LIMIT_SEALING,
    LIMIT_BAD_MESSAGES,
    LIMIT_MESSAGE_RATE,
    LIMIT_BACKLOG,
    LIMIT_WEB_ORIGINS,
    LIMIT_WEB_PROXIES,
    LIMIT_COUNT,
};

const char *limit_setting(enum limit limit);

struct limits;

/* `refusals` has a counter for each limit. NULL when out of memory. Free it with free(). */
struct limits *limits_create(const struct context *context, uint64_t *refusals);

/* Loopback, while limits.exempt_loopback is set and it is no proxy. */
bool limits_exempt(const struct limits *limits, struct ip host);

/* `host` seems to be a proxy that hides its players' addresses. Were it still exempt, so would
 * the whole internet be, so loopback is not exempt until the settings next change. */
void limits_end_exemption(struct limits *limits, struct ip host);

/* A seat counts against the last address of its player, for as long as the character is there. */
enum holding { HOLDS_CONNECTION, HOLDS_SEAT, HOLDING_COUNT };

void limits_hold(struct limits *limits, struct ip host, enum holding what);
void limits_let_go(struct limits *limits, struct ip host, enum holding what);

/* A player may resume from anywhere, but an address that has its share takes on no more seats, or
 * one address could pass all the server's to another. */
void limits_move_seat(struct limits *limits, struct ip *host, struct ip to);

/* How many more connections than seats it has. */
int32_t limits_unseated(struct limits *limits, struct ip host);

/* Each of these reports a refusal. `player` is only for LIMIT_PLAYER_LOGINS. */
bool limits_may_hold(struct limits *limits, struct ip host, enum holding what);
bool limits_take(struct limits *limits, enum limit rate, struct ip host, uint64_t player);
void limits_report(struct limits *limits, enum limit limit, struct ip host);

#endif
