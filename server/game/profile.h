/* What a player owns, and the writes that change it. A profile lives outside any room. Memory and
 * the store apply the very same writes in the same order, so the two cannot drift apart. */
#ifndef SERVER_GAME_PROFILE_H
#define SERVER_GAME_PROFILE_H

#include <stdbool.h>

#include "proto/terms.h"

/* An egg keeps its id for good: through hatching, and after it is sold. */
struct item_id {
    uint64_t room_instance; /* random, and never derived from a seed */
    uint32_t egg;
};

/* A room counts its eggs from 1. A gift is number 0, with a `room_instance` all of its own. */
static inline bool item_id_is_gift(struct item_id id) {
    return id.egg == 0;
}

/* Sixteen hexadecimal digits, a dash and the egg's number. */
enum { ITEM_ID_TEXT_SIZE = 16 + 1 + 10 + 1 };

/* Returns `text`. */
const char *item_id_format(struct item_id id, char text[ITEM_ID_TEXT_SIZE]);
bool item_id_parse(const char *text, struct item_id *id);

/* These numbers are stored. */
enum item_place { ITEM_IN_INVENTORY = 0, ITEM_IN_SLOT = 1, ITEM_SOLD = 2 };

/* An egg, or the pet that hatched from it. It carries all that it needs, so it is worth the same
 * after its pet has been taken out of the world. */
struct item {
    struct item_id id;
    char pet[WORLD_NAME_SIZE];
    char mark[WORLD_NAME_SIZE]; /* empty for a plain egg */
    enum rarity rarity;
    uint32_t weight_grams;
    double coins_per_second; /* once hatched and in a slot */

    bool is_hatched;
    enum item_place place;
    uint32_t slot;         /* counted from 0; 0 when not in one */
    int64_t ready_unix_ms; /* an egg in a slot: when it can hatch. Otherwise 0 */
};

/* The numbers in a profile. A field has the same name in the databases, rooms.save and JSON. A new
 * one also needs a line in saved.proto and a migration for each database, and starts at 0. */
#define PROGRESS_FIELDS(X)                                                                         \
    X(int64_t, coins)                                                                              \
    X(int64_t, speed)                                                                              \
    X(double, coin_fraction) /* earned, and short of a whole one */                                \
    X(double, speed_fraction)                                                                      \
    X(uint32_t, treadmill_level)                                                                   \
    X(int64_t, eggs_delivered)                                                                     \
    X(uint32_t, extra_slots)    /* granted */                                                      \
    X(uint32_t, grants_waiting) /* for room in the inventory */                                    \
    X(int64_t, last_grant_save) /* the sequence of the last with a receipt or an entitlement */    \
    X(int64_t, last_told_save)  /* and of the last that the player has been told of */             \
    X(uint32_t, is_name_locked)                                                                    \
    X(uint32_t, slots_bought)                                                                      \
    X(int64_t, muted_until_unix_ms)                                                                \
    X(double, growth_mul)            /* of special events, as the eggs' ready times include it */  \
    X(int64_t, growth_until_unix_ms) /* and when they take that to end */                          \
    X(int64_t, regroup_code)         /* leads to their room-mates after a drain, and is secret */  \
    X(int64_t, regroup_until_unix_ms)                                                              \
    X(uint32_t, purchases)   /* in the mods' shop */                                               \
    X(int64_t, mod_clock_ms) /* time in play, which the times in the mod state go by */

#define PROGRESS_MEMBER(type, name) type name;
struct progress {
    PROGRESS_FIELDS(PROGRESS_MEMBER)
};

/* Picks one of two functions by a field's type. A field of any other type does not compile. */
#define PROGRESS_BY_TYPE(type, for_integer, for_real)                                              \
    _Generic((type)0, int64_t : (for_integer), uint32_t : (for_integer), double : (for_real))

bool progress_equals(const struct progress *a, const struct progress *b);

enum { ENTITLEMENT_NAME_SIZE = 64, ENTITLEMENTS_MAX = 256 };

#define ENTITLEMENT_MAX_MS (INT64_C(36500) * 24 * 3600 * 1000)

struct entitlement {
    char name[ENTITLEMENT_NAME_SIZE];
    int64_t for_good; /* how many grants have given it so, as each may be refunded */
    int64_t until_unix_ms;
};

static inline bool entitlement_is_held(const struct entitlement *entitlement, int64_t now_unix_ms) {
    return entitlement->for_good > 0 || entitlement->until_unix_ms > now_unix_ms;
}

/* A player's sets of names, each with its key in the databases, rooms.save and JSON, and its limit.
 * A new one needs no migration. */
#define PROFILE_LISTS(X)                                                                           \
    X(LIST_COLLECTION, "collection", COLLECTION_MAX) /* the pets that they have ever hatched */    \
    X(LIST_BLOCKED, "blocked", BLOCKED_MAX)          /* players' ids, in decimal */

enum { LIST_NAME_SIZE = WORLD_NAME_SIZE, COLLECTION_MAX = 1024 };

#define PROFILE_LIST_ENUM(list, key, most) list,
enum profile_list { PROFILE_LISTS(PROFILE_LIST_ENUM) LIST_COUNT };

struct name_list {
    uint32_t count, size;
    char *names; /* in strcmp's order, end to end, each with its NUL */
};

/* The first, if `previous` is NULL. NULL after the last. */
const char *name_list_next(const struct name_list *list, const char *previous);

enum { MOD_STATE_MAX = 65536 };

struct profile {
    uint64_t id;       /* given by the store, and never reused */
    uint64_t sequence; /* of the last write applied; 0 for a new player */
    char name[PLAYER_NAME_SIZE];
    struct progress progress;
    uint32_t item_count, item_capacity;
    struct item *items; /* none is sold */
    uint32_t entitlement_count;
    struct entitlement *entitlements; /* those that have run out too */
    struct name_list lists[LIST_COUNT];
    char *mod_state; /* JSON that only mods read, of at most MOD_STATE_MAX bytes; or NULL */
};

/* What a grant gives, or below 0 takes. The last two are of its entitlement. */
#define GRANT_AMOUNTS(X) X(coins) X(speed) X(slots) X(eggs) X(for_good) X(duration_ms)

#define GRANT_AMOUNT_MEMBER(name) int64_t name;
struct grant_amounts {
    GRANT_AMOUNTS(GRANT_AMOUNT_MEMBER)
};

/* These numbers are stored. All but the first two are final. */
enum grant_state {
    GRANT_DUE = 0,
    GRANT_WAITING = 1, /* for room in the inventory */
    GRANT_APPLIED = 2,
    GRANT_INSUFFICIENT = 3,
    GRANT_NO_ROOM = 4,
    GRANT_CANCELLED = 5, /* refunded while it waited */
};

/* What has become of a grant. */
struct receipt {
    uint64_t id; /* the grant's, which is random; 0 for a mod's, as that is not stored */
    enum grant_state state;
    struct grant_amounts applied;
};

enum item_change { ITEM_UNTOUCHED, ITEM_GAINED, ITEM_ALTERED };

struct list_change {
    enum profile_list list;
    bool is_removed;
    char name[LIST_NAME_SIZE]; /* empty for no change */
};

/* One atomic change: the name and progress as they now are, and at most one each of an item,
 * a list's entry, an entitlement, a receipt and a mod state. */
struct profile_write {
    uint64_t player;
    uint64_t sequence; /* one more than the write before */
    char name[PLAYER_NAME_SIZE];
    struct progress progress;
    enum item_change item_change;
    struct item item;
    struct list_change entry;
    struct entitlement entitlement;
    struct receipt receipt;
    const char *mod_state; /* borrowed. NULL for no change, and empty to leave none */
};

/* The next write, which so far changes nothing. */
struct profile_write profile_begin_write(const struct profile *profile);
void profile_apply(struct profile *profile, const struct profile_write *write);

/* Each is NULL if the player has none. */
const struct item *profile_find_item(const struct profile *profile, struct item_id id);
const struct entitlement *profile_find_entitlement(const struct profile *profile, const char *name);

bool profile_has_mod_state(const struct profile *profile, const char *json);

const char *profile_list_name(enum profile_list list);
enum profile_list profile_list_named(const char *name); /* or LIST_COUNT */
bool profile_lists(const struct profile *profile, enum profile_list list, const char *name);
bool profile_has_blocked(const struct profile *profile, uint64_t player);

/* False if it would add to a list that is full. */
bool profile_can_change(const struct profile *profile, const struct list_change *change);

/* These abort when out of memory, as profile_apply does: going on would lose the item. */
void profile_add_item(struct profile *profile, const struct item *item);
void profile_set_entitlement(struct profile *profile, const struct entitlement *entitlement);
void profile_set_mod_state(struct profile *profile, const char *json); /* empty for none */
void profile_load_entry(struct profile *profile, const char *list, const char *name);
void profile_copy(struct profile *to, const struct profile *from);

/* Frees its lists and leaves all zeros. */
void profile_clear(struct profile *profile);

#endif
