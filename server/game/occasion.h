/* Special eggs (N6): the named events of a world, and what each does to the roll while it runs.
 * They are called occasions here, to tell them from the events that a step gives out. */
#ifndef SERVER_GAME_OCCASION_H
#define SERVER_GAME_OCCASION_H

#include <stdbool.h>

#include "proto/terms.h"

/* A set of occasions, or of biomes, is one bit for each in a uint32_t. */
enum { OCCASIONS_MAX = 32, MODIFIERS_MAX = 16, DECORATORS_MAX = 4, MARKS_MAX = 16 };

/* What a decorator puts on an egg. It stays with the pet for good. */
struct mark {
    char id[WORLD_NAME_SIZE], name[WORLD_NAME_SIZE];
    double earnings_mul;
};

/* Every addition is made before any scaling, so the order of occasions does not matter. */
struct modifier {
    enum { MODIFIER_ADD_PET, MODIFIER_SCALE_PET, MODIFIER_SCALE_RARITY } kind;
    uint32_t pet;
    enum rarity rarity;
    double amount; /* the weight to add, or the factor */
    uint32_t biomes;
};

/* An egg has at most one mark: that of the first decorator to strike. */
struct decorator {
    uint32_t mark;
    double chance;
    uint32_t biomes;
};

enum occasion_trigger { TRIGGER_ALWAYS, TRIGGER_SCHEDULE, TRIGGER_OPERATOR };

struct occasion {
    char id[WORLD_NAME_SIZE], name[WORLD_NAME_SIZE];
    enum occasion_trigger trigger;

    /* It begins whenever Unix time, less the offset, is a multiple of `every`. */
    struct {
        uint32_t every_seconds, lasts_seconds, offset_seconds;
    } schedule;

    uint32_t modifier_count, decorator_count;
    struct modifier modifiers[MODIFIERS_MAX];
    struct decorator decorators[DECORATORS_MAX];
};

#endif
