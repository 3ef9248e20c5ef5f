#include "proto/terms.h"

const char *rarity_name(enum rarity rarity) {
    static const char *const names[RARITY_COUNT] = {
        "Common", "Uncommon", "Rare",    "Epic",   "Legendary", "Mythic",
        "Cosmic", "Secret",   "Eternal", "Divine", "Event",
    };
    return names[rarity];
}

#define ATTRIBUTE_ROW(attribute, name, type) [attribute] = {name, type},
static const struct {
    const char *name;
    enum { FLAG, NUMBER } type;
} attributes[ATTRIBUTE_COUNT] = {ATTRIBUTES(ATTRIBUTE_ROW)};

const char *attribute_name(enum attribute attribute) {
    return attributes[attribute].name;
}

bool attribute_is_flag(enum attribute attribute) {
    return attributes[attribute].type == FLAG;
}

const char *outcome_text(enum outcome outcome) {
    static const char *const texts[OUTCOME_COUNT] = {
        [OUTCOME_DEAD] = "You are waiting to respawn.",
        [OUTCOME_STUNNED] = "You are stunned.",
        [OUTCOME_KNOCKED_OVER] = "You are still on the ground.",
        [OUTCOME_HANDS_FULL] = "Your hands are full.",
        [OUTCOME_COOLING_DOWN] = "Not so fast.",
        [OUTCOME_TOO_FAR] = "You are too far away.",
        [OUTCOME_INVENTORY_FULL] = "Your inventory is full.",
        [OUTCOME_SOMEONE_WAS_FASTER] = "Someone was faster.",
        [OUTCOME_NOT_CARRYING] = "You are not carrying an egg.",
        [OUTCOME_NOT_CHASED] = "Nothing is chasing you.",
        [OUTCOME_IN_SAFE_ZONE] = "Not in the safe zone.",
        [OUTCOME_NOT_HOLDING] = "You are not taking an egg.",
        [OUTCOME_UNKNOWN_ACTION] = "This server does not know that action.",
        [OUTCOME_STORE_BUSY] = "The server cannot save just now. Try again shortly.",
        [OUTCOME_NO_SUCH_ITEM] = "You do not have that.",
        [OUTCOME_NO_SUCH_SLOT] = "Your base has no such slot.",
        [OUTCOME_SLOT_TAKEN] = "That slot is taken.",
        [OUTCOME_NOT_GROWN] = "That egg has not grown yet.",
        [OUTCOME_NOT_HATCHED] = "An egg stays in its slot until it hatches.",
        [OUTCOME_NO_SUCH_LEVEL] = "That is not the next level.",
        [OUTCOME_TOO_FEW_COINS] = "You do not have enough coins.",
        [OUTCOME_DRAINING] = "This server is closing. You will be moved to another.",
        [OUTCOME_RESERVED] = "That rare egg is for players who have been here longer.",
        [OUTCOME_NO_SUCH_PLAYER] = "There is no such player to block.",
        [OUTCOME_TOO_MANY_BLOCKED] = "You have blocked 256 players. Unblock one first.",
        [OUTCOME_REFUSED] = "You cannot do that now.",
        [OUTCOME_MOD_FAILED] = "That did not work, and nothing has changed.",
        [OUTCOME_NOT_ON_SALE] = "That offer has changed. Look at the shop again.",
    };
    return texts[outcome] ? texts[outcome] : "";
}
