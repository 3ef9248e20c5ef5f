#include "server/net/limits.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "server/game/settings.h"
#include "server/util/log.h"
#include "server/util/rate.h"

/* Unless limits.connections_per_address is set: generous until the server is busy. */
enum { ROOMY_CONNECTIONS = 256, BUSY_CONNECTIONS = 32, BUSY_PERCENT = 75 };

enum { LOG_LINES_PER_MINUTE = 10 }; /* for each limit; one for each address */
enum { USAGES_MAX = 32768, CHAINS = 4096, RATE_COUNT = LIMIT_CONNECTIONS };

_Static_assert(USAGES_MAX > 4 * PLAYERS_MAX, "most hold nothing, so one can always be forgotten");

struct user {
    struct ip subscriber; /* one of these is all zeros */
    uint64_t player;
};

struct usage {
    struct user user;
    uint32_t held[HOLDING_COUNT];
    struct bucket buckets[RATE_COUNT];
    uint32_t logged; /* a bit for each limit, in the minute from logged_ms */
    uint64_t logged_ms, used_ms;
    LIST_ENTRY(usage) chain;
    TAILQ_ENTRY(usage) place; /* among the idle, while it holds nothing */
};

struct limits {
    const struct context *context;
    uint64_t *refusals;
    uint32_t held[HOLDING_COUNT];
    struct bucket log_lines[LIMIT_COUNT];
    uint32_t exempt_from_reload; /* loopback is not exempt until reload_count gets here */

    uint8_t key[crypto_shorthash_KEYBYTES];
    LIST_HEAD(, usage) chains[CHAINS];
    TAILQ_HEAD(, usage) idle; /* least recently used first */
    uint32_t usage_count;
    struct usage usages[USAGES_MAX]; /* only those in use become resident */
};

const char *limit_setting(enum limit limit) {
    static const char *const names[LIMIT_COUNT] = {
        [LIMIT_LOGINS] = "limits.logins_per_minute",
        [LIMIT_NEW_GUESTS] = "limits.new_guests_per_minute",
        [LIMIT_NAMED_ROOMS] = "limits.named_rooms_per_minute",
        [LIMIT_PLAYER_LOGINS] = "limits.player_logins_per_minute",
        [LIMIT_CONNECTIONS] = "limits.connections_per_address",
        [LIMIT_MAX_PLAYERS] = "server.max_players",
        [LIMIT_ROOM_SIZE] = "server.room_size",
        [LIMIT_OVERLOAD] = "limits.overload_share",
        [LIMIT_LOGIN_QUEUE] = "limits.logins_per_second",
        [LIMIT_STORE_QUEUE] = "store.queue_size",
        [LIMIT_JOIN_SECONDS] = "limits.join_seconds",
        [LIMIT_SEALING] = "auth.require_sealing",
        [LIMIT_BAD_MESSAGES] = "limits.bad_messages",
        [LIMIT_MESSAGE_RATE] = "limits.messages_per_second",
        [LIMIT_BACKLOG] = "limits.backlog_bytes",
        [LIMIT_WEB_ORIGINS] = "web.origins",
        [LIMIT_WEB_PROXIES] = "web.proxies",
    };
    return names[limit];
}

struct limits *limits_create(const struct context *context, uint64_t *refusals) {
    struct limits *limits = calloc(1, sizeof *limits);
    if (!limits)
        return NULL;
    limits->context = context;
    limits->refusals = refusals;
    crypto_shorthash_keygen(limits->key);
    TAILQ_INIT(&limits->idle);
    return limits;
}

/* ---- The table */

static bool is_idle(const struct usage *usage) {
    return usage->held[HOLDS_CONNECTION] == 0 && usage->held[HOLDS_SEAT] == 0;
}

/* After a minute there is nothing to remember. In a full table the oldest is let off early, as to
 * refuse newcomers instead would let anybody with many addresses shut the door. */
static struct usage *allocate(struct limits *limits) {
    struct usage *oldest = TAILQ_FIRST(&limits->idle);
    if (limits->usage_count < USAGES_MAX &&
        (!oldest || limits->context->now_ms - oldest->used_ms < MINUTE_MS))
        return &limits->usages[limits->usage_count++];
    TAILQ_REMOVE(&limits->idle, oldest, place);
    LIST_REMOVE(oldest, chain);
    return oldest;
}

static struct usage *find(struct limits *limits, struct user user) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, (const uint8_t *)&user, sizeof user, limits->key);
    struct usage *usage;
    LIST_FOREACH(usage, &limits->chains[hash % CHAINS], chain)
    if (usage->user.player == user.player && ip_equal(usage->user.subscriber, user.subscriber))
        break;
    if (!usage) {
        usage = allocate(limits);
        *usage = (struct usage){.user = user};
        LIST_INSERT_HEAD(&limits->chains[hash % CHAINS], usage, chain);
    } else if (is_idle(usage)) {
        TAILQ_REMOVE(&limits->idle, usage, place);
    }
    if (is_idle(usage))
        TAILQ_INSERT_TAIL(&limits->idle, usage, place);
    usage->used_ms = limits->context->now_ms;
    return usage;
}

static struct usage *usage_of(struct limits *limits, struct ip host) {
    return find(limits, (struct user){.subscriber = network_of_subscriber(host).first});
}

void limits_hold(struct limits *limits, struct ip host, enum holding what) {
    struct usage *usage = usage_of(limits, host);
    if (is_idle(usage))
        TAILQ_REMOVE(&limits->idle, usage, place);
    usage->held[what]++;
    limits->held[what]++;
}

void limits_let_go(struct limits *limits, struct ip host, enum holding what) {
    struct usage *usage = usage_of(limits, host);
    usage->held[what]--;
    limits->held[what]--;
    if (is_idle(usage))
        TAILQ_INSERT_TAIL(&limits->idle, usage, place);
}

int32_t limits_unseated(struct limits *limits, struct ip host) {
    const uint32_t *held = usage_of(limits, host)->held;
    return (int32_t)held[HOLDS_CONNECTION] - (int32_t)held[HOLDS_SEAT];
}

/* ---- Judging */

static bool is_proxy(const struct limits *limits, struct ip host) {
    return network_list_contains(limits->context->settings->limits.proxies, host);
}

bool limits_exempt(const struct limits *limits, struct ip host) {
    return limits->context->settings->limits.exempt_loopback && ip_is_loopback(host) &&
           !is_proxy(limits, host) && limits->context->reload_count >= limits->exempt_from_reload;
}

void limits_end_exemption(struct limits *limits, struct ip host) {
    char text[IP_TEXT_SIZE];
    if (!limits_exempt(limits, host))
        return;
    limits->exempt_from_reload = limits->context->reload_count + 1;
    log_warning("web.proxies: %s seems to be a proxy, so its players share the limits of one "
                "address; name it here, have it send X-Forwarded-For, and reload",
                ip_format(host, text));
}

static uint32_t factor_for(const struct limits *limits, struct ip host) {
    const struct settings *settings = limits->context->settings;
    bool is_known = network_list_find(settings->limits.known_addresses, network_of_subscriber(host),
                                      &(struct network){0});
    return is_known || is_proxy(limits, host) ? settings->limits.known_factor : 1;
}

void limits_report(struct limits *limits, enum limit limit, struct ip host) {
    uint64_t now_ms = limits->context->now_ms;
    struct usage *usage = usage_of(limits, host);
    limits->refusals[limit]++;
    if (now_ms - usage->logged_ms >= MINUTE_MS)
        usage->logged = 0;
    if (usage->logged >> limit & 1 ||
        !bucket_take(&limits->log_lines[limit], (struct rate){LOG_LINES_PER_MINUTE, MINUTE_MS},
                     now_ms))
        return;
    if (usage->logged == 0)
        usage->logged_ms = now_ms;
    usage->logged |= 1U << limit;
    char text[IP_TEXT_SIZE];
    log_warning("%s: refused %s (%" PRIu64 " refused by this setting so far)", limit_setting(limit),
                ip_format(host, text), limits->refusals[limit]);
}

static uint32_t most_to_hold(const struct limits *limits, const struct usage *usage,
                             enum holding what, uint32_t factor) {
    const struct settings *settings = limits->context->settings;
    uint32_t taken = MAX(limits->held[HOLDS_CONNECTION], limits->held[HOLDS_SEAT]);
    if (settings->limits.connections_per_address != 0)
        return factor * settings->limits.connections_per_address;
    if (100 * taken < BUSY_PERCENT * settings->server.max_players)
        return factor * ROOMY_CONNECTIONS;
    /* Those who got a seat while there was room can still come back to it. */
    return factor * BUSY_CONNECTIONS + (what == HOLDS_CONNECTION ? usage->held[HOLDS_SEAT] : 0);
}

static bool has_room(struct limits *limits, struct ip host, enum holding what) {
    const struct usage *usage = usage_of(limits, host);
    return limits_exempt(limits, host) || is_proxy(limits, host) ||
           usage->held[what] < most_to_hold(limits, usage, what, factor_for(limits, host));
}

bool limits_may_hold(struct limits *limits, struct ip host, enum holding what) {
    if (has_room(limits, host, what))
        return true;
    limits_report(limits, LIMIT_CONNECTIONS, host);
    return false;
}

void limits_move_seat(struct limits *limits, struct ip *host, struct ip to) {
    limits_let_go(limits, *host, HOLDS_SEAT);
    if (has_room(limits, to, HOLDS_SEAT))
        *host = to;
    limits_hold(limits, *host, HOLDS_SEAT);
}

/* After a restart, all of an address's connections log in at once. */
static uint32_t per_minute(const struct settings *settings, enum limit rate) {
    switch (rate) {
    case LIMIT_LOGINS:
        return MAX(settings->limits.logins_per_minute,
                   2 * settings->limits.connections_per_address);
    case LIMIT_NEW_GUESTS:
        return settings->limits.new_guests_per_minute;
    case LIMIT_NAMED_ROOMS:
        return settings->limits.named_rooms_per_minute;
    default:
        return settings->limits.player_logins_per_minute;
    }
}

bool limits_take(struct limits *limits, enum limit rate, struct ip host, uint64_t player) {
    if (limits_exempt(limits, host))
        return true;
    bool is_players = rate == LIMIT_PLAYER_LOGINS;
    struct usage *usage =
        is_players ? find(limits, (struct user){.player = player}) : usage_of(limits, host);
    uint32_t count =
        per_minute(limits->context->settings, rate) * (is_players ? 1 : factor_for(limits, host));
    if (bucket_take(&usage->buckets[rate], (struct rate){count, MINUTE_MS},
                    limits->context->now_ms))
        return true;
    limits_report(limits, rate, host);
    return false;
}
