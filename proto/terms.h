/* The game's vocabulary, free of protobuf so that the rules can use it. Each value has the number
 * of its namesake in nest.proto, which explains it; wire.c and the tests check that. */
#ifndef PROTO_TERMS_H
#define PROTO_TERMS_H

#include <stdbool.h>
#include <stdint.h>

enum { ROOM_SIZE_MAX = 64 };

/* Bytes, with the closing NUL. */
enum { PLAYER_NAME_SIZE = 97, ROOM_NAME_SIZE = 33, WORLD_NAME_SIZE = 64 };

/* What a world shows to players, unlike its ids, is limited in characters. */
enum { DISPLAY_NAME_CHARACTERS_MAX = 63, DISPLAY_NAME_SIZE = 4 * DISPLAY_NAME_CHARACTERS_MAX + 1 };

enum { SLOTS_MAX = 64, LOOK_SIZE = 33, BLOCKED_MAX = 256, PARTY_SIZE_MAX = 16 };
enum { PHRASES_MAX = 64, CHAT_CHARACTERS_MAX = 120, CHAT_TEXT_SIZE = 4 * CHAT_CHARACTERS_MAX + 1 };

/* What mods may define, all together, and the texts that go with it. */
enum { MOD_TOOLS_MAX = 16, SHOP_ITEMS_MAX = 64, MOD_ATTRIBUTES_MAX = 16 };
enum { MOD_ID_SIZE = 33, MOD_TEXT_SIZE = 201, MOD_JSON_UP_MAX = 512, MOD_JSON_DOWN_MAX = 4096 };

enum rarity {
    RARITY_COMMON,
    RARITY_UNCOMMON,
    RARITY_RARE,
    RARITY_EPIC,
    RARITY_LEGENDARY,
    RARITY_MYTHIC,
    RARITY_COSMIC,
    RARITY_SECRET,
    RARITY_ETERNAL,
    RARITY_DIVINE,
    RARITY_EVENT,
    RARITY_COUNT,
};

enum action_kind {
    ACTION_UNKNOWN,
    ACTION_TAKE_EGG,
    ACTION_CANCEL_TAKE,
    ACTION_DROP_EGG,
    ACTION_BAT,
    ACTION_TRAP,
    ACTION_RESET,
    ACTION_MOD_TOOL,
    ACTION_KIND_COUNT,
};

enum outcome {
    OUTCOME_DONE,
    OUTCOME_HOLDING,
    OUTCOME_CANCELLED,
    OUTCOME_MISSED,
    OUTCOME_DEAD,
    OUTCOME_STUNNED,
    OUTCOME_KNOCKED_OVER,
    OUTCOME_HANDS_FULL,
    OUTCOME_COOLING_DOWN,
    OUTCOME_TOO_FAR,
    OUTCOME_INVENTORY_FULL,
    OUTCOME_SOMEONE_WAS_FASTER,
    OUTCOME_NOT_CARRYING,
    OUTCOME_NOT_CHASED,
    OUTCOME_IN_SAFE_ZONE,
    OUTCOME_NOT_HOLDING,
    OUTCOME_UNKNOWN_ACTION,
    OUTCOME_STORE_BUSY,
    OUTCOME_NO_SUCH_ITEM,
    OUTCOME_NO_SUCH_SLOT,
    OUTCOME_SLOT_TAKEN,
    OUTCOME_NOT_GROWN,
    OUTCOME_NOT_HATCHED,
    OUTCOME_NO_SUCH_LEVEL,
    OUTCOME_TOO_FEW_COINS,
    OUTCOME_DRAINING,
    OUTCOME_RESERVED,
    OUTCOME_NO_SUCH_PLAYER,
    OUTCOME_TOO_MANY_BLOCKED,
    OUTCOME_REFUSED,
    OUTCOME_MOD_FAILED,
    OUTCOME_NOT_ON_SALE,
    OUTCOME_COUNT,
};

enum order_kind {
    ORDER_UNKNOWN,
    ORDER_PLACE,
    ORDER_STOW,
    ORDER_HATCH,
    ORDER_SELL,
    ORDER_UPGRADE,
    ORDER_BUY_SLOT,
    ORDER_BLOCK,
    ORDER_UNBLOCK,
    ORDER_BUY,
    ORDER_KIND_COUNT,
};

/* What every client is told of every player: the enum value, the name on the wire, and whether the
 * value is a FLAG or a NUMBER. The server works each one out in player_attribute. */
#define ATTRIBUTES(X)                                                                              \
    X(ATTRIBUTE_CARRYING, "SAE_Carrying", FLAG)                                                    \
    X(ATTRIBUTE_CHASED, "SAE_Chased", FLAG)                                                        \
    X(ATTRIBUTE_KNOCKED_UNTIL, "SAE_KnockedUntil", NUMBER)

#define ATTRIBUTE_ENUMERATOR(attribute, name, type) attribute,
enum attribute { ATTRIBUTES(ATTRIBUTE_ENUMERATOR) ATTRIBUTE_COUNT };

enum player_change {
    PLAYER_JOINED,
    PLAYER_LEFT,
    PLAYER_DIED_IN_HAZARD,
    PLAYER_DIED_BY_RESET,
    PLAYER_DIED_BY_OPERATOR,
    PLAYER_RESPAWNED,
};

enum egg_state { EGG_GONE, EGG_NEST, EGG_CARRIED, EGG_DROPPED, EGG_HAULED };

enum egg_change {
    EGG_UNCHANGED,
    EGG_STOCKED,
    EGG_TAKEN,
    EGG_FELL,
    EGG_GRABBED,
    EGG_RETURNED,
    EGG_DELIVERED,
};

enum chase_change { CHASE_BEGAN, CHASE_ESCAPED, CHASE_CAUGHT, CHASE_EGG_LOST, CHASE_GAVE_UP };

enum trap_change { TRAP_PLACED, TRAP_FIRED, TRAP_REMOVED };

enum guardian_state {
    GUARDIAN_SLEEPING,
    GUARDIAN_CHASING,
    GUARDIAN_FETCHING,
    GUARDIAN_HAULING,
    GUARDIAN_RETURNING,
};

enum creature_activity {
    CREATURE_IDLE,
    CREATURE_WALKING,
    CREATURE_RUNNING,
    CREATURE_JUMPING,
    CREATURE_HIDDEN,
    CREATURE_FACING,
    CREATURE_STILL,
};

enum state_flag {
    STATE_ACTIVITY_MASK = 7,
    STATE_STUNNED = 8,
    STATE_ENRAGED = 16,
    STATE_HOLDING = 32,
    STATE_KNOCKED_OVER = 64,
    STATE_SPINNING = 128,
    STATE_DEAD = 256,
    STATE_POSSESSING = 512,
    STATE_WATCHED = 1024,
};

/* "Common", "Uncommon" and so on. */
const char *rarity_name(enum rarity rarity);

const char *attribute_name(enum attribute attribute);
bool attribute_is_flag(enum attribute attribute);

/* A refusal in words for the player; empty for an outcome that is no refusal. */
const char *outcome_text(enum outcome outcome);

static inline int64_t room_time_ms(uint32_t tick, uint32_t tick_rate) {
    return (int64_t)tick * 1000 / tick_rate;
}

#endif
