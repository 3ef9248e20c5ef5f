/* How much one bot loots from the real server on simulated time, to set a cheater beside an honest
 * looter. Neither trains or drops an egg on purpose, so they differ only by the tricks. */
#ifndef TESTS_CLIENT_CONTEST_H
#define TESTS_CLIENT_CONTEST_H

#include "client-sim/bot.h"
#include "client/socket_transport.h"
#include "tests/support/test_server.h"

struct contest {
    enum bot_kind kind;
    uint32_t biome;
    const char *const *settings;
    struct fake_path path;
    uint32_t games, seconds; /* the games have seeds from 1 up */
    bool has_witness;        /* an honest looter in the same room */
};

/* Over all the games. Violations are those that either bot saw. */
struct score {
    double eggs_per_minute;
    uint64_t violations, disconnects;
    uint32_t oldest_view_ticks; /* that the rules were given for the bot */
    struct trick_record tricks[TRICK_COUNT];
};

struct score contest_play(struct contest contest);

#endif
