#include "client/map.h"

#include <assert.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "client/map_terrain.h"
#include "client/untrusted.h"
#include "proto/terms.h"
#include "proto/wire.h"

enum { LIST_MAX = 1024, LIST_KINDS = 11 };

static bool counts_are_sane(const Nest__Map *map) {
    return map->n_obstacles <= OBSTACLES_MAX && map->n_hazards <= HAZARDS_MAX &&
           map->n_spawns <= LIST_MAX && map->n_bases <= LIST_MAX && map->n_biomes <= LIST_MAX &&
           map->n_nests <= LIST_MAX && map->n_pets <= LIST_MAX && map->n_guardians <= LIST_MAX &&
           map->n_creatures <= LIST_MAX && map->n_marks <= LIST_MAX &&
           map->n_special_events <= LIST_MAX && map->chassis_count <= LIST_MAX;
}

/* Enough for every list with its padding, and for every name at its longest. */
static size_t bytes_needed(const Nest__Map *map) {
    size_t name = WORLD_NAME_SIZE + alignof(max_align_t);
    return LIST_KINDS * alignof(max_align_t) + map->n_spawns * sizeof(struct nest_point) +
           (map->n_bases + map->n_hazards) * sizeof(struct nest_box) +
           map->n_obstacles * (sizeof(struct nest_obstacle) + name) +
           map->n_biomes * (sizeof(struct nest_biome) + name) +
           map->n_nests * sizeof(struct nest_nest) +
           map->n_pets * (sizeof(struct nest_pet) + 2 * name) +
           map->n_guardians * (sizeof(struct nest_guardian) + name) +
           map->n_creatures * (sizeof(struct nest_creature) + 2 * name) +
           (map->n_marks + map->n_special_events) * (sizeof(struct nest_label) + 2 * name);
}

static void *take(struct arena *arena, size_t size) {
    void *piece = arena_take(arena, size);
    assert(piece);
    return piece;
}

static bool read_name(struct arena *arena, const char *text, const char **name) {
    if (!is_text(text, WORLD_NAME_SIZE))
        return false;
    size_t size = strlen(text) + 1;
    *name = memcpy(take(arena, size), text, size);
    return true;
}

static bool read_boxes(struct arena *arena, Nest__Box *const *messages, size_t count,
                       const struct nest_box **list) {
    struct nest_box *boxes = take(arena, count * sizeof *boxes);
    *list = boxes;
    for (size_t i = 0; i < count; i++)
        if (!box_from_message(messages[i], &boxes[i]))
            return false;
    return true;
}

static bool read_spawns(struct arena *arena, const Nest__Map *message, struct nest_map *map) {
    struct nest_point *spawns = take(arena, map->spawn_count * sizeof *spawns);
    map->spawns = spawns;
    for (uint32_t i = 0; i < map->spawn_count; i++)
        if (!point_from_message(message->spawns[i], &spawns[i]))
            return false;
    return true;
}

static bool read_obstacles(struct arena *arena, const Nest__Map *message, struct nest_map *map) {
    struct nest_obstacle *obstacles = take(arena, map->obstacle_count * sizeof *obstacles);
    map->obstacles = obstacles;
    for (uint32_t i = 0; i < map->obstacle_count; i++) {
        const Nest__Map__Obstacle *from = message->obstacles[i];
        obstacles[i].height = from->height;
        if (!box_from_message(from->box, &obstacles[i].box) || !is_measure(from->height) ||
            !read_name(arena, from->tag, &obstacles[i].tag))
            return false;
    }
    return true;
}

static bool read_biomes(struct arena *arena, const Nest__Map *message, struct nest_map *map) {
    struct nest_biome *biomes = take(arena, map->biome_count * sizeof *biomes);
    map->biomes = biomes;
    for (uint32_t i = 0; i < map->biome_count; i++) {
        const Nest__Map__Biome *from = message->biomes[i];
        biomes[i] = (struct nest_biome){.min_x = from->min_x,
                                        .max_x = from->max_x,
                                        .escape_speed = from->escape_speed,
                                        .escape_walk_speed = from->escape_walk_speed};
        if (!is_coordinate(from->min_x) || !is_coordinate(from->max_x) ||
            from->min_x > from->max_x || from->escape_speed < 0 ||
            !is_measure(from->escape_walk_speed) || !read_name(arena, from->name, &biomes[i].name))
            return false;
    }
    return true;
}

static bool read_pets(struct arena *arena, const Nest__Map *message, struct nest_map *map) {
    struct nest_pet *pets = take(arena, map->pet_count * sizeof *pets);
    map->pets = pets;
    for (uint32_t i = 0; i < map->pet_count; i++) {
        const Nest__Map__Pet *from = message->pets[i];
        pets[i] = (struct nest_pet){.rarity = from->rarity, .usual_weight_kg = from->usual_weight};
        if (pets[i].rarity >= RARITY_COUNT || !is_measure(from->usual_weight) ||
            !read_name(arena, from->id, &pets[i].id) ||
            !read_name(arena, from->name, &pets[i].name))
            return false;
    }
    return true;
}

static bool read_guardians(struct arena *arena, const Nest__Map *message, struct nest_map *map) {
    struct nest_guardian *guardians = take(arena, map->guardian_count * sizeof *guardians);
    map->guardians = guardians;
    for (uint32_t i = 0; i < map->guardian_count; i++) {
        const Nest__Map__Guardian *from = message->guardians[i];
        guardians[i] = (struct nest_guardian){.entity = from->entity,
                                              .biome = from->biome,
                                              .nest = from->nest,
                                              .speed = from->speed,
                                              .pad = from->pad,
                                              .height = from->height};
        if (from->entity == 0 || from->biome >= map->biome_count || from->nest >= map->nest_count ||
            !is_measure(from->speed) || !is_measure(from->pad) || !is_measure(from->height) ||
            !point_from_message(from->home, &guardians[i].home) ||
            !read_name(arena, from->name, &guardians[i].name))
            return false;
    }
    return true;
}

static bool read_creatures(struct arena *arena, const Nest__Map *message, struct nest_map *map) {
    struct nest_creature *creatures = take(arena, map->creature_count * sizeof *creatures);
    map->creatures = creatures;
    for (uint32_t i = 0; i < map->creature_count; i++) {
        const Nest__Map__Creature *from = message->creatures[i];
        creatures[i] = (struct nest_creature){.entity = from->entity,
                                              .biome = from->biome,
                                              .height = from->height,
                                              .reach = from->reach,
                                              .attack_range = from->attack_range,
                                              .top_speed = from->top_speed};
        if (from->entity == 0 || nest_map_find_guardian(map, from->entity) ||
            from->biome >= map->biome_count || !is_measure(from->height) ||
            !is_measure(from->reach) || !is_measure(from->attack_range) ||
            !is_measure(from->top_speed) || !point_from_message(from->spawn, &creatures[i].spawn) ||
            !read_name(arena, from->species, &creatures[i].species) ||
            !read_name(arena, from->name, &creatures[i].name))
            return false;
    }
    return true;
}

static bool read_label(struct arena *arena, const char *id, const char *name,
                       struct nest_label *label) {
    return read_name(arena, id, &label->id) && read_name(arena, name, &label->name);
}

static bool read_specials(struct arena *arena, const Nest__Map *message, struct nest_map *map) {
    struct nest_label *marks = take(arena, map->mark_count * sizeof *marks);
    struct nest_label *events = take(arena, map->special_event_count * sizeof *events);
    map->marks = marks;
    map->special_events = events;
    for (uint32_t i = 0; i < map->mark_count; i++)
        if (!read_label(arena, message->marks[i]->id, message->marks[i]->name, &marks[i]))
            return false;
    for (uint32_t i = 0; i < map->special_event_count; i++) {
        const Nest__Map__SpecialEvent *from = message->special_events[i];
        if (!read_label(arena, from->id, from->name, &events[i]))
            return false;
    }
    return true;
}

static bool read_nests(struct arena *arena, const Nest__Map *message, struct nest_map *map) {
    struct nest_nest *nests = take(arena, map->nest_count * sizeof *nests);
    map->nests = nests;
    for (uint32_t i = 0; i < map->nest_count; i++) {
        const Nest__Map__Nest *from = message->nests[i];
        nests[i] = (struct nest_nest){.biome = from->biome, .guardian = from->guardian};
        if (!point_from_message(from->position, &nests[i].position) ||
            from->biome >= map->biome_count ||
            (from->guardian != 0 && !nest_map_find_guardian(map, from->guardian)))
            return false;
    }
    return true;
}

static bool has_room_for_a_body(struct nest_box bounds) {
    return bounds.max.x - bounds.min.x > 2 * BODY_RADIUS_STUDS &&
           bounds.max.z - bounds.min.z > 2 * BODY_RADIUS_STUDS;
}

static bool read_map(struct arena *arena, const Nest__Map *message, struct nest_map *map) {
    *map = (struct nest_map){
        .safe_x = message->safe_x,
        .spawn_count = (uint32_t)message->n_spawns,
        .base_count = (uint32_t)message->n_bases,
        .obstacle_count = (uint32_t)message->n_obstacles,
        .hazard_count = (uint32_t)message->n_hazards,
        .biome_count = (uint32_t)message->n_biomes,
        .nest_count = (uint32_t)message->n_nests,
        .pet_count = (uint32_t)message->n_pets,
        .guardian_count = (uint32_t)message->n_guardians,
        .creature_count = (uint32_t)message->n_creatures,
        .mark_count = (uint32_t)message->n_marks,
        .special_event_count = (uint32_t)message->n_special_events,
        .chassis_count = message->chassis_count,
    };
    return box_from_message(message->bounds, &map->bounds) && has_room_for_a_body(map->bounds) &&
           is_coordinate(map->safe_x) &&
           (!message->treadmill || box_from_message(message->treadmill, &map->treadmill)) &&
           read_boxes(arena, message->bases, message->n_bases, &map->bases) &&
           read_boxes(arena, message->hazards, message->n_hazards, &map->hazards) &&
           read_spawns(arena, message, map) && read_obstacles(arena, message, map) &&
           read_biomes(arena, message, map) && read_pets(arena, message, map) &&
           read_guardians(arena, message, map) && read_nests(arena, message, map) &&
           read_creatures(arena, message, map) && read_specials(arena, message, map);
}

static uint64_t fnv1a(const uint8_t *bytes, size_t size) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3U;
    return hash;
}

static void destroy(struct shared_map *map) {
    free(map->packed);
    free(map->lists);
    free(map);
}

/* Takes over `packed`, whatever happens. */
static enum nest_error create(const Nest__Map *message, uint8_t *packed, size_t packed_size,
                              struct shared_map **created) {
    struct shared_map *map = calloc(1, sizeof *map);
    if (!map) {
        free(packed);
        return NEST_ERROR_NO_MEMORY;
    }
    map->packed = packed;
    map->packed_size = packed_size;

    struct arena arena = {.size = bytes_needed(message)};
    arena.memory = map->lists = malloc(arena.size);
    if (!arena.memory || !read_map(&arena, message, &map->view)) {
        enum nest_error error = map->lists ? NEST_ERROR_BAD_MESSAGE : NEST_ERROR_NO_MEMORY;
        destroy(map);
        return error;
    }
    map->view.fingerprint = fnv1a(packed, packed_size);
    terrain_from_map(&map->terrain, &map->view);
    *created = map;
    return NEST_OK;
}

enum nest_error map_acquire(struct shared_map **maps, const Nest__Map *message,
                            struct shared_map **map) {
    if (!message || !message->bounds || !counts_are_sane(message))
        return NEST_ERROR_BAD_MESSAGE;
    uint8_t *packed = malloc(nest__map__get_packed_size(message));
    if (!packed)
        return NEST_ERROR_NO_MEMORY;
    size_t size = nest__map__pack(message, packed);

    struct shared_map *found = *maps;
    while (found && (found->packed_size != size || memcmp(found->packed, packed, size) != 0))
        found = found->next;
    if (found) {
        free(packed);
    } else {
        enum nest_error error = create(message, packed, size, &found);
        if (error)
            return error;
        found->next = *maps;
        *maps = found;
    }
    found->users++;
    *map = found;
    return NEST_OK;
}

void map_release(struct shared_map **maps, struct shared_map *map) {
    if (!map || --map->users > 0)
        return;
    while (*maps != map)
        maps = &(*maps)->next;
    *maps = map->next;
    destroy(map);
}

const struct nest_guardian *nest_map_find_guardian(const struct nest_map *map, uint32_t entity) {
    for (uint32_t i = 0; i < map->guardian_count; i++)
        if (map->guardians[i].entity == entity)
            return &map->guardians[i];
    return NULL;
}

const struct nest_creature *nest_map_find_creature(const struct nest_map *map, uint32_t entity) {
    for (uint32_t i = 0; i < map->creature_count; i++)
        if (map->creatures[i].entity == entity)
            return &map->creatures[i];
    return NULL;
}
