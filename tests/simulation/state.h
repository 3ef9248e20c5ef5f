/* What the parts of a simulation share. */
#ifndef TESTS_SIMULATION_STATE_H
#define TESTS_SIMULATION_STATE_H

#include "tests/simulation/random.h"
#include "tests/simulation/simulation.h"

enum { SERVER_HOST = 0x0a000001, SERVER_PORT = 27450 };

struct simulation {
    const struct simulation_options *options;
    struct simulation_result *result;
    struct rng rng;
    uint64_t now_ms, now_us;

    struct test_server *fixture;
    struct fake_network *network; /* the fixture's */
    struct disk *disk;
    struct host *host;
    struct server *server; /* the fixture's; NULL while it is down */
    struct nav_cache *nav_cache;
    uint32_t user_count;
    struct user *users;
    struct stranger *stranger;
    struct shop *shop;
    bool has_feed, has_mods, is_recorded;
    const struct mods *mods; /* the running server's; it may have none just now */
    uint64_t mods_ns;        /* that their calls seem to have taken */

    /* The checkers' own. */
    struct ledger *ledger;
    struct profile_model *profile_models;
    struct room_model *room_models;
    struct mod_model *mod_models;
    uint64_t mods_hash;
    double mod_throw_studs; /* the furthest so far */
};

/* One line of the log. */
__attribute__((format(printf, 2, 3))) void note(const struct simulation *simulation,
                                                const char *format, ...);

__attribute__((format(printf, 2, 3))) _Noreturn void violation(const struct simulation *simulation,
                                                               const char *format, ...);

/* REQUIRE(simulation, what must hold, what to say if it does not...) */
#define REQUIRE(simulation, condition, ...)                                                        \
    ((condition) ? (void)0 : violation(simulation, __VA_ARGS__))

/* Zeroed. Running out of memory aborts. */
void *allocate(uint64_t size);

static inline void count(struct simulation *simulation, enum total total) {
    simulation->result->totals[total]++;
}

static inline uint64_t hash_pair(uint64_t first, uint64_t second) {
    uint64_t bits = (first * UINT64_C(0x9e3779b97f4a7c15) + second) * UINT64_C(0xbf58476d1ce4e5b9);
    return bits ^ bits >> 29;
}

static inline uint64_t hash_text(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = hash * 131 + (unsigned char)*text;
    return hash_pair(hash, 1);
}

static inline void trace(struct simulation *simulation, uint64_t value) {
    simulation->result->trace = hash_pair(simulation->result->trace, value);
}

#endif
