#include "client-sim/mix.h"

struct mix mix_default(void) {
    struct mix mix = {0};
    for (enum bot_kind kind = 0; kind < BOT_KIND_COUNT; kind++)
        mix.shares[kind] = bot_kind_default_share(kind);
    return mix;
}

enum bot_kind mix_deal(struct mix *mix) {
    enum bot_kind most_owed = 0;
    double total = 0;
    for (enum bot_kind kind = 0; kind < BOT_KIND_COUNT; kind++) {
        total += mix->shares[kind];
        mix->owed[kind] += mix->shares[kind];
        if (mix->owed[kind] > mix->owed[most_owed])
            most_owed = kind;
    }
    mix->owed[most_owed] -= total;
    return most_owed;
}
