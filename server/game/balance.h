/* How fast a thief must be in each biome, found by playing the real rules. */
#ifndef SERVER_GAME_BALANCE_H
#define SERVER_GAME_BALANCE_H

#include "server/game/thief.h"

struct escape {
    bool is_winnable; /* at or below the cap on walk speed; if not, the rest is 0 */
    int64_t speed;    /* the least Speed that delivers the big egg */
    double walk_speed_studs_s;
};

/* G11: how a person runs from the prompt. */
struct technique balance_plain_run(const struct settings *settings);

/* From the limit of reach, at once and by the shortest way. It takes a modified client. */
struct technique balance_perfect_run(const struct settings *settings);

/* These fill in one for each biome, and are false when out of memory. */
bool balance_measure(const struct world *world, const struct settings *settings,
                     struct technique technique, struct escape escapes[BIOMES_MAX]);

/* For the plain run. These are the ones that players are shown. */
bool balance_find_escapes(const struct world *world, const struct settings *settings,
                          struct escape escapes[BIOMES_MAX]);

/* For the plain run with whichever use of tools does best. It takes several times as long. */
bool balance_find_escapes_with_tools(const struct world *world, const struct settings *settings,
                                     struct escape escapes[BIOMES_MAX]);

#endif
