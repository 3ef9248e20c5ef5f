/* Plays a new profile, alone, to the last biome's big egg: the room's and the base's real rules,
 * with no server round them. */
#ifndef TESTS_BENCH_CLIMBER_H
#define TESTS_BENCH_CLIMBER_H

#include "server/config/config.h"
#include "server/game/balance.h"

/* What a player has to judge, and a speedrunner would tune. All are above 0. */
enum knob {
    KNOB_PATIENCE_SECONDS,      /* the longest training that a further big egg is worth */
    KNOB_LAST_PATIENCE_SECONDS, /* the same for the last one */
    KNOB_RUNNING_SECONDS,       /* the running over which a quicker walk must repay its training */
    KNOB_KEEPING_SECONDS,       /* how long it expects to keep a pet */
    KNOB_REROLL_SHARE,          /* what the egg that restocks a nest counts for */
    KNOB_COUNT,
};

struct strategy {
    const char *name;
    bool is_perfect; /* it runs as only a modified client can, and starts as scheduled events do */
    bool uses_tools; /* where its legs are not enough */
    bool picks_eggs; /* the best for the trip, big or small; otherwise the furthest big one */
    uint32_t gifts;  /* big eggs of the last biome that a friend hands it at the start */
    uint32_t idles_after_biome; /* counted from 1; it then spends IDLE_HOURS on the treadmill */
    double knobs[KNOB_COUNT];
};

enum { IDLE_HOURS = 8, GIVE_UP_MINUTES = 24 * 60 };

struct climber *climber_create(const struct config *config);
void climber_destroy(struct climber *climber);

/* Fills in the minutes of play to each biome's big egg. Winning one counts for all before it. */
void climber_play(struct climber *climber, const struct strategy *strategy, uint64_t seed,
                  double minutes[BIOMES_MAX]);

/* The least Speed for each biome that it goes by. */
const struct escape *climber_escapes(const struct climber *climber, bool is_perfect,
                                     enum tool_plan tools);

#endif
