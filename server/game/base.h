/* The rules of progress: where a delivered egg goes, growing, hatching, earning, selling and the
 * treadmill (C8, P1 to P12). Like the room they are pure: each fills in a write, begun with
 * profile_begin_write, and the caller applies and stores it. */
#ifndef SERVER_GAME_BASE_H
#define SERVER_GAME_BASE_H

#include "server/game/profile.h"
#include "server/game/settings.h"
#include "server/game/state.h"

/* A profile, and what the rules need to know around it. */
struct base {
    const struct settings *settings;
    const struct profile *profile;
    int64_t now_unix_ms;
    bool is_carrying; /* an inventory place is kept for the egg in their hands */
};

/* P10. What the special events that are running multiply by, all together. */
struct boost {
    double earnings_mul, growth_mul;
    int64_t growth_until_unix_ms; /* when the first of those that speed growth is to end */
};

#define BOOST_MAX 1e6

struct order {
    enum order_kind kind;
    struct item_id item;
    uint32_t slot, level;
    uint64_t player;
};

/* Whether one more item would fit the inventory. */
bool base_has_room(const struct base *base);

void base_receive(const struct base *base, const struct world *world, const struct egg *egg,
                  uint64_t room_instance, struct profile_write *write);

/* A plain egg of the usual weight, as if from the pet's own biome. `random` makes its id. */
struct item base_make_egg(const struct settings *settings, const struct pet *pet, uint64_t random);

/* These two are for grants. The second is false if they have no such item. */
void base_gain(const struct base *base, const struct item *egg, struct profile_write *write);
bool base_remove(const struct base *base, struct item_id id, struct profile_write *write);

/* How much longer the profile's eggs grow twice as fast (P7), and `mul` times as fast (P10). */
struct growth {
    int64_t doubled_ms, boosted_ms;
    double mul;
};

struct growth base_growth(const struct base *base);

/* That was `before` until now. If it changes when the egg is ready, returns true. */
bool base_follow_growth(const struct base *base, struct item *egg, struct growth before);

/* OUTCOME_DONE, or why not. An order says how things should end up, so one that has been carried
 * out already changes nothing, and a client may repeat any that it has had no answer to. */
enum outcome base_apply_order(const struct base *base, const struct order *order,
                              struct profile_write *write);

/* P5. If the egg has more than its whole growing time left, brings its time forward and returns
 * true. `is_arriving`: its owner has been away, so that time may be from another clock. */
bool base_limit_growth(const struct base *base, struct item *egg, bool is_arriving);

/* Adds what was earned in `seconds` of play, `treadmill_seconds` of them on the treadmill. False if
 * that is nothing. */
bool base_earn(const struct settings *settings, struct profile *profile, int64_t now_unix_ms,
               double seconds, double treadmill_seconds);

uint32_t base_slot_count(const struct settings *settings, const struct profile *profile);
int64_t base_slot_price(const struct settings *settings,
                        const struct profile *profile); /* 0: none */
double base_coins_per_second(const struct settings *settings, const struct profile *profile,
                             int64_t now_unix_ms);
int64_t item_price(const struct settings *settings, const struct item *item);
int64_t item_grow_ms(const struct settings *settings, const struct item *item);
double treadmill_speed_per_second(const struct settings *settings, uint32_t level);

/* What it costs to go from `level` to the next. */
int64_t treadmill_upgrade_price(const struct settings *settings, uint32_t level);

/* How fast a player with this much Speed walks (W5). It takes a logarithm, whose last bit differs
 * between machines, so it runs outside the step and enters it as a command. */
double walk_speed_studs_s(const struct settings *settings, int64_t speed);

#endif
