/* A looter that tries every trick on the server, to test its guards. It makes use of any that
 * works, so a hole in a guard shows as more eggs. */
#ifndef CLIENT_SIM_CHEATER_H
#define CLIENT_SIM_CHEATER_H

#include "client-sim/bot.h"

enum trick {
    TRICK_FAST_INPUTS,
    TRICK_INPUT_BURST,
    TRICK_FAR_TAKE,
    TRICK_SHORT_HOLD,
    TRICK_NO_COOLDOWN,
    TRICK_NO_STUN,
    TRICK_SECOND_TAKE,
    TRICK_REPLAY,
    TRICK_FALSE_VIEW, /* the server never says what it believed, so this has no verdicts */
    TRICK_COUNT,
};

/* Some tries get no verdict, as when somebody else takes the egg first. */
struct trick_record {
    uint32_t tried, refused, worked;
};

/* Starts as all zeros. */
struct cheater {
    struct trick_record records[TRICK_COUNT];
    uint32_t holds, hurried_ticks; /* the second is since the last hold */

    /* What follows is of one link. */
    struct cheater_link {
        uint32_t actions[TRICK_COUNT]; /* each trick's newest, until its verdict */
        uint32_t hold, hold_tick;      /* the newest TakeEgg that was meant, and when it began */
        uint32_t far_egg, far_sequence, next_swing_tick, stun_end_tick;
        bool has_taken_again;
        struct nest_self before; /* on the last tick */
    } link;
};

const char *trick_name(enum trick trick);

/* All zeros for a bot of another kind. */
struct trick_record cheater_record(const struct bot *bot, enum trick trick);

/* For bot.c: how many inputs to make on this tick; what to do before each; and events, after the
 * looter has seen them. */
uint32_t cheater_pace(struct bot *bot);
void cheater_scheme(struct bot *bot);
void cheater_notice(struct bot *bot, const struct nest_event *event);

#endif
