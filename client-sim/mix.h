/* Deals out kinds of bot in given proportions, interleaved so that every room gets its share. */
#ifndef CLIENT_SIM_MIX_H
#define CLIENT_SIM_MIX_H

#include "client-sim/bot.h"

struct mix {
    double shares[BOT_KIND_COUNT]; /* none below 0, and at least one above */
    double owed[BOT_KIND_COUNT];   /* starts as zeros */
};

struct mix mix_default(void);
enum bot_kind mix_deal(struct mix *mix);

#endif
