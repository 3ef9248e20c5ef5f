/* Counts the breaches of the rules that bots see. A whole room sees the same breach, so each is
 * counted and described once. Start from all zeros. */
#ifndef CLIENT_SIM_VIOLATIONS_H
#define CLIENT_SIM_VIOLATIONS_H

#include <stdint.h>
#include <stdio.h>

enum violation {
    VIOLATION_TWO_CARRIERS,
    VIOLATION_TWO_EGGS,
    VIOLATION_EGG_ID_REUSED,
    VIOLATION_EGG_TRANSITION,
    VIOLATION_ATTRIBUTE_REPEATED,
    VIOLATION_ATTRIBUTE_WRONG,
    VIOLATION_ROSTER,
    VIOLATION_CHASE,
    VIOLATION_CATCH,
    VIOLATION_DELIVERY,
    VIOLATION_TOO_FAST,
    VIOLATION_IN_WALL,
    VIOLATION_GUARDIAN_IN_SAFE_ZONE,
    VIOLATION_CREATURE_STRAYED,
    VIOLATION_ORDER,
    VIOLATION_BAD_MESSAGE,
    VIOLATION_CONFIRMED_TWICE,
    VIOLATION_NEVER_DELIVERED,
    VIOLATION_ITEM_LOST,
    VIOLATION_KIND_COUNT,
};

enum { VIOLATIONS_REMEMBERED = 1024, VIOLATIONS_DESCRIBED_MAX = 100, VIOLATION_TEXT_SIZE = 256 };

struct violations {
    FILE *log; /* gets the first VIOLATIONS_DESCRIBED_MAX, unless it is NULL */
    uint64_t count, by_kind[VIOLATION_KIND_COUNT];
    uint64_t recent_hashes[VIOLATIONS_REMEMBERED];
};

/* Two reports are of one breach if their texts are the same. */
void violations_add(struct violations *violations, enum violation kind, const char *text);

#endif
