/* A ban on a player or on a range of addresses, and the list of all of them. */
#ifndef SERVER_STORE_BAN_H
#define SERVER_STORE_BAN_H

#include "server/game/profile.h"
#include "server/store/who.h"
#include "transport/address.h"

enum { BANS_MAX = 4096, BAN_REASON_SIZE = 121 };

#define BAN_FOREVER INT64_MAX

/* A player, or else a range; the other is all zeros. Each has at most one ban. */
struct ban_subject {
    uint64_t player;
    struct network range;
};

struct ban {
    struct ban_subject subject;
    int64_t created_unix_ms, expires_unix_ms;

    /* A player is recognised by this, as their account would have a new id after a deletion. The
     * store answers STORE_NOT_FOUND to a ban whose player has another by now. */
    struct credential credential;
    char reason[BAN_REASON_SIZE];

    /* Not stored with the ban, so that it goes when the player is deleted. */
    char name[PLAYER_NAME_SIZE];
};

/* Oldest first. It is large, but only the pages in use become resident. */
struct ban_list {
    int64_t read_unix_ms; /* by the clock of a shared database */
    uint32_t count;
    struct ban bans[BANS_MAX];
};

static inline bool ban_has_lapsed(const struct ban *ban, int64_t now_unix_ms) {
    return ban->expires_unix_ms <= now_unix_ms;
}

/* A range as both databases hold it: IPv4 as numbers, and IPv6 as text beside 0.0.0.0/32. */
struct stored_range {
    uint32_t network, prefix_bits;
    char ipv6[NETWORK_TEXT_SIZE];
};

static inline struct stored_range range_to_stored(struct network range) {
    struct stored_range stored = {.network = ip_to_v4(range.first)};
    if (ip_is_v4(range.first)) {
        stored.prefix_bits = range.prefix_bits - IPV4_MAPPING_BITS;
    } else if (range.prefix_bits != 0) {
        stored.prefix_bits = IP_BITS - IPV4_MAPPING_BITS;
        network_format(range, stored.ipv6);
    }
    return stored;
}

static inline struct network range_from_stored(const struct stored_range *stored) {
    struct network range = {0};
    if (stored->ipv6[0] != '\0')
        network_parse(stored->ipv6, &range);
    else if (stored->prefix_bits != 0)
        range =
            (struct network){ip_from_v4(stored->network), IPV4_MAPPING_BITS + stored->prefix_bits};
    return range;
}

#endif
