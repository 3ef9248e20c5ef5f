/* A ban on a player or on a range of addresses, and the list of all of them. */
#ifndef SERVER_STORE_BAN_H
#define SERVER_STORE_BAN_H

#include "server/game/profile.h"
#include "server/store/who.h"

enum { BANS_MAX = 4096, BAN_REASON_SIZE = 121 };

#define BAN_FOREVER INT64_MAX

/* A player, or else a range; the other is all zeros. Each has at most one ban. */
struct ban_subject {
    uint64_t player;
    uint32_t network, prefix_bits;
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

/* For 1 to 32 bits. */
static inline uint32_t prefix_mask(uint32_t prefix_bits) {
    return UINT32_MAX << (32 - prefix_bits);
}

#endif
