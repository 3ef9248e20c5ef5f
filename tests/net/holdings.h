/* What a client has been told that it owns. News that does not follow on from what is known, such
 * as an egg confirmed twice, fails the test. */
#ifndef TESTS_NET_HOLDINGS_H
#define TESTS_NET_HOLDINGS_H

#include "proto/nest.pb-c.h"
#include "server/game/profile.h"

enum { HOLDINGS_MAX = 64 };

struct holding {
    char id[ITEM_ID_TEXT_SIZE], mark[WORLD_NAME_SIZE];
    bool is_hatched;
    enum item_place place;
    uint32_t slot;
    int64_t ready_unix_ms;
};

struct holdings {
    Nest__Progress progress;
    uint32_t count;
    struct holding items[HOLDINGS_MAX]; /* none is sold */
};

void holdings_begin(struct holdings *holdings, const Nest__Profile *profile);
void holdings_gain(struct holdings *holdings, const Nest__Confirmed *confirmed);
void holdings_take_gift(struct holdings *holdings, const Nest__Gift *gift);
void holdings_alter(struct holdings *holdings, const Nest__OrderResult *result);

/* NULL if there is no such item. */
struct holding *holdings_find(struct holdings *holdings, const char *id);

#endif
