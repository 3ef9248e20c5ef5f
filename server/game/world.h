/* A world: the map, who lives on it, and its special events. A loader fills it in and calls
 * world_prepare; from then on it never changes, and every room shares it. */
#ifndef SERVER_GAME_WORLD_H
#define SERVER_GAME_WORLD_H

#include "server/game/species.h"
#include "server/nav/nav.h"

/* An entity id packs a kind, an index and a generation, so an id that is kept after its owner has
 * gone never names the successor. 0 is nobody. */
enum entity_kind { ENTITY_NONE, ENTITY_PLAYER, ENTITY_GUARDIAN, ENTITY_CREATURE };

enum { ENTITY_INDEX_BITS = 9, ENTITY_KIND_BITS = 2 };

static inline uint32_t entity_id(enum entity_kind kind, uint32_t index, uint32_t generation) {
    return (generation << ENTITY_KIND_BITS | (uint32_t)kind) << ENTITY_INDEX_BITS | index;
}

static inline enum entity_kind entity_kind(uint32_t id) {
    return (enum entity_kind)(id >> ENTITY_INDEX_BITS & ((1U << ENTITY_KIND_BITS) - 1));
}

static inline uint32_t entity_index(uint32_t id) {
    return id & ((1U << ENTITY_INDEX_BITS) - 1);
}

/* ---- Special events (N6), which change the roll of eggs while they run. */

/* A set of special events, or of biomes, is one bit for each in a uint32_t. */
enum { SPECIAL_EVENTS_MAX = 32, MODIFIERS_MAX = 16, DECORATORS_MAX = 4, MARKS_MAX = 16 };

/* What a decorator puts on an egg. It stays with the pet for good. */
struct mark {
    char id[WORLD_NAME_SIZE], name[WORLD_NAME_SIZE];
    double earnings_mul;
};

/* Every addition is made before any scaling, so the order of special events does not matter. */
struct modifier {
    enum { MODIFIER_ADD_PET, MODIFIER_SCALE_PET, MODIFIER_SCALE_RARITY } kind;
    uint32_t pet;
    enum rarity rarity;
    double amount; /* the weight to add, or the factor */
    uint32_t biomes;
};

/* An egg has at most one mark: that of the first decorator whose roll succeeds. */
struct decorator {
    uint32_t mark;
    double chance;
    uint32_t biomes;
};

enum special_event_trigger { TRIGGER_ALWAYS, TRIGGER_SCHEDULE, TRIGGER_OPERATOR };

struct special_event {
    char id[WORLD_NAME_SIZE], name[WORLD_NAME_SIZE];
    enum special_event_trigger trigger;

    /* It begins whenever Unix time, less the offset, is a multiple of `every`. */
    struct {
        uint32_t every_seconds, lasts_seconds, offset_seconds;
    } schedule;

    uint32_t modifier_count, decorator_count;
    struct modifier modifiers[MODIFIERS_MAX];
    struct decorator decorators[DECORATORS_MAX];
};

/* ---- The map */

enum {
    BIOMES_MAX = 32,
    NESTS_MAX = 256,
    PETS_MAX = 512,
    GUARDIANS_MAX = 32,
    SPAWNS_MAX = ROOM_SIZE_MAX,
    BASES_MAX = ROOM_SIZE_MAX,
};

/* Only pets whose source is the world are in a biome's pool. */
enum pet_source { PET_SOURCE_WORLD, PET_SOURCE_EVENT };

struct pet {
    char id[WORLD_NAME_SIZE]; /* unique in the world; what stored items refer to */
    char name[WORLD_NAME_SIZE];
    enum rarity rarity;
    enum pet_source source;
    double usual_weight_kg;
    uint32_t biome;
};

struct nest {
    struct vec2 position;
    uint32_t biome;
    bool guarded; /* then it holds a big egg, and `guardian` owns it */
    uint32_t guardian;
};

struct guardian_spec {
    char id[WORLD_NAME_SIZE];
    char name[WORLD_NAME_SIZE]; /* may be empty */
    double speed_studs_s, pad_studs, height_studs;
    struct vec2 home;
    uint32_t biome, nest;
};

struct biome {
    char name[WORLD_NAME_SIZE];
    double min_x, max_x;
    uint32_t first_nest, nest_count;
    uint32_t first_pet, pet_count;
    uint32_t first_creature, creature_count;
};

struct world {
    struct terrain terrain;
    double safe_x; /* the safe zone is everywhere with x at or below this */
    struct box treadmill;

    uint32_t spawn_count, base_count, biome_count, nest_count, pet_count, guardian_count;
    struct vec2 spawns[SPAWNS_MAX];
    struct box bases[BASES_MAX];
    struct biome biomes[BIOMES_MAX]; /* in order, away from the safe zone */
    struct nest nests[NESTS_MAX];
    struct pet pets[PETS_MAX];
    struct guardian_spec guardians[GUARDIANS_MAX];

    uint32_t species_count, creature_count, chassis_count, special_event_count, mark_count;
    struct species species[SPECIES_MAX];
    struct creature_spec creatures[CREATURES_MAX]; /* by biome */
    struct chassis_spec chassis[CHASSIS_MAX];
    struct special_event special_events[SPECIAL_EVENTS_MAX];
    struct mark marks[MARKS_MAX];

    /* Worked out by world_prepare. */
    struct box wilds;         /* the floor outside the safe zone */
    struct nav *player_nav;   /* around obstacles and hazards */
    struct nav *guardian_nav; /* around obstacles; hazards do not harm a guardian */
};

/* An empty world. NULL when out of memory. */
struct world *world_create(void);
void world_destroy(struct world *world);

/* Snaps positions to the grid, marks guarded nests and builds the navigation graphs. False when out
 * of memory. */
bool world_prepare(struct world *world);

static inline bool world_is_safe(const struct world *world, struct vec2 point) {
    return point.x <= world->safe_x;
}

static inline bool biome_contains(const struct biome *biome, struct vec2 point) {
    return point.x >= biome->min_x && point.x <= biome->max_x;
}

/* The part of the wilds that lies in a biome. */
struct box world_biome_floor(const struct world *world, uint32_t biome);

/* Whether a player can walk there alive from the first spawn point. */
bool world_is_reachable(const struct world *world, struct vec2 point);

/* By id. NULL if there is none. */
const struct pet *world_find_pet(const struct world *world, const char *id);

/* The display name, or the id if it has none. */
const char *guardian_display_name(const struct guardian_spec *guardian);

/* The same for a guardian or a creature, by its entity id. */
const char *world_display_name(const struct world *world, uint32_t entity);

/* The special events that always run. */
uint32_t world_permanent_special_events(const struct world *world);

#endif
