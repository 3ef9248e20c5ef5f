#include "server/replicate/describe.h"

#include <stdlib.h>
#include <string.h>

#include "server/game/rules.h"
#include "server/replicate/build.h"

Nest__Rules *describe_rules(struct arena *arena, const struct settings *settings) {
    Nest__Rules *rules = BUILD(arena, rules);
    rules->tick_rate = settings->server.tick_rate;
    rules->room_size = settings->server.room_size;
    rules->max_walk_speed = settings->movement.max_walk_speed;
    rules->max_push_speed = fmax(settings->guardian.knock_studs, settings->bat.knockback) /
                            settings->movement.knockback_seconds;

    rules->hold_ticks = take_hold_ticks(settings);
    rules->pickup_distance = settings->eggs.pickup_distance;
    rules->pickup_tolerance = settings->eggs.pickup_tolerance;
    rules->pickup_cooldown_ticks = settings_ticks(settings, settings->eggs.pickup_cooldown);

    rules->awake_delay_ticks = settings_ticks(settings, settings->guardian.awake_delay);
    rules->catch_distance = settings->guardian.catch_distance;
    rules->carry_lift = settings->guardian.carry_lift;
    rules->stuns_per_theft = settings->guardian.stuns_per_theft;

    rules->bat_range = settings->bat.range;
    rules->bat_cone_dot = settings->bat.cone_dot;
    rules->bat_cooldown_ticks = settings_ticks(settings, settings->bat.cooldown);
    rules->bat_stun_ticks = settings_ticks(settings, settings->bat.stun_seconds);
    rules->bat_knockback = settings->bat.knockback;
    rules->bat_usable_while_carrying = settings->bat.usable_while_carrying;
    rules->bat_hits_players = settings->bat.hits_players;

    rules->trap_cooldown_ticks = settings_ticks(settings, settings->trap.cooldown);
    rules->trap_arm_ticks = settings_ticks(settings, settings->trap.arm_seconds);
    rules->trap_stun_ticks = settings_ticks(settings, settings->trap.stun_seconds);
    rules->trap_trigger_radius = settings->trap.trigger_radius;
    rules->trap_requires_carried_egg = settings->trap.requires_carried_egg;
    rules->trap_requires_chased = settings->trap.requires_chased;
    rules->trap_max_per_player = settings->trap.max_per_player;

    rules->max_wait_ticks = settings_max_wait_ticks(settings);
    rules->knockback_ticks = throw_ticks(settings);
    rules->repath_ticks = settings_ticks(settings, settings->guardian.repath_interval);

    rules->base_slots = settings->base.slots;
    rules->inventory_size = settings->base.inventory_size;
    rules->treadmill_max_level = settings->treadmill.max_level;
    rules->grace_seconds = settings->server.grace_seconds;
    rules->chat_max_characters = settings->chat.free_text ? settings->chat.max_characters : 0;
    return rules;
}

static Nest__Box *describe_box(struct arena *arena, struct box box) {
    Nest__Box *out = BUILD(arena, box);
    out->min_x = box.min.x;
    out->min_z = box.min.z;
    out->max_x = box.max.x;
    out->max_z = box.max.z;
    return out;
}

static Nest__Map__Obstacle *describe_obstacle(struct arena *arena,
                                              const struct obstacle *obstacle) {
    Nest__Map__Obstacle *out = BUILD(arena, map__obstacle);
    out->box = describe_box(arena, obstacle->box);
    out->height = obstacle->height;
    out->tag = wire_text(obstacle->tag);
    return out;
}

static Nest__Map__Biome *describe_biome(struct arena *arena, const struct biome *biome,
                                        const struct escape *escape) {
    Nest__Map__Biome *out = BUILD(arena, map__biome);
    out->id = wire_text(biome->id);
    BUILD_NAME(arena, out, biome->name);
    out->min_x = biome->min_x;
    out->max_x = biome->max_x;
    out->escape_speed = escape->speed;
    out->escape_walk_speed = escape->walk_speed_studs_s;
    return out;
}

static Nest__Map__Nest *describe_nest(struct arena *arena, const struct nest *nest) {
    Nest__Map__Nest *out = BUILD(arena, map__nest);
    out->position = build_point(arena, nest->position);
    out->biome = nest->biome;
    out->guardian = nest->guarded ? entity_id(ENTITY_GUARDIAN, nest->guardian, 0) : 0;
    return out;
}

static Nest__Map__Pet *describe_pet(struct arena *arena, const struct pet *pet) {
    Nest__Map__Pet *out = BUILD(arena, map__pet);
    out->id = wire_text(pet->id);
    BUILD_NAME(arena, out, pet->name);
    out->rarity = (Nest__Rarity)pet->rarity;
    out->usual_weight = pet->usual_weight_kg;
    return out;
}

static Nest__Map__Guardian *describe_guardian(struct arena *arena, const struct world *world,
                                              uint32_t index) {
    const struct guardian_spec *guardian = &world->guardians[index];
    Nest__Map__Guardian *out = BUILD(arena, map__guardian);
    out->entity = entity_id(ENTITY_GUARDIAN, index, 0);
    out->id = wire_text(guardian->id);
    BUILD_NAME(arena, out, guardian_display_name(guardian));
    out->biome = guardian->biome;
    out->nest = guardian->nest;
    out->home = build_point(arena, guardian->home);
    out->speed = guardian->speed_studs_s;
    out->pad = guardian->pad_studs;
    out->height = guardian->height_studs;
    return out;
}

static void describe_ground(struct arena *arena, const struct world *world, Nest__Map *map) {
    const struct terrain *terrain = &world->terrain;
    map->bounds = describe_box(arena, terrain->bounds);
    map->safe_x = world->safe_x;
    map->treadmill = describe_box(arena, world->treadmill);

    BUILD_LIST(arena, map, spawns, world->spawn_count);
    for (uint32_t i = 0; i < world->spawn_count; i++)
        map->spawns[i] = build_point(arena, world->spawns[i]);
    BUILD_LIST(arena, map, bases, world->base_count);
    for (uint32_t i = 0; i < world->base_count; i++)
        map->bases[i] = describe_box(arena, world->bases[i]);
    BUILD_LIST(arena, map, obstacles, terrain->obstacle_count);
    for (uint32_t i = 0; i < terrain->obstacle_count; i++)
        map->obstacles[i] = describe_obstacle(arena, &terrain->obstacles[i]);
    BUILD_LIST(arena, map, hazards, terrain->hazard_count);
    for (uint32_t i = 0; i < terrain->hazard_count; i++)
        map->hazards[i] = describe_box(arena, terrain->hazards[i]);
}

/* Every species has a lunge speed and a chassis factor, which count only if its tree uses them. */
static double top_speed(const struct species *species) {
    double speed = fmax(species->walk_speed, species->run_speed), factor = 1;
    const struct tree *tree = &species->tree;
    for (const struct node *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
        if (node->kind == NODE_CHASE_AND_ATTACK && species->lunge.seconds > 0)
            speed = fmax(speed, species->lunge.speed);
        if (node->call.kind == CALL_POSSESS)
            factor = fmax(1, species->chassis_speed_mul);
    }
    return speed * factor;
}

static Nest__Map__Creature *describe_creature(struct arena *arena, const struct room *room,
                                              uint32_t index) {
    const struct world *world = room->world;
    const struct creature_spec *creature = &world->creatures[index];
    const struct species *species = &world->species[creature->species];

    Nest__Map__Creature *out = BUILD(arena, map__creature);
    out->entity = entity_id(ENTITY_CREATURE, index, 0);
    out->species = wire_text(species->id);
    BUILD_NAME(arena, out, world_display_name(world, out->entity));
    out->biome = creature->biome;
    out->spawn = build_point(arena, creature->position);
    out->height = species->height;
    out->reach = species->reach * creature->scale;
    out->attack_range = species->attack_range * creature->scale;
    out->top_speed = top_speed(species) * creature->scale;
    out->run_speed = species->run_speed * creature->scale;
    out->chassis_speed_mul = species->chassis_speed_mul;
    out->lunge_range = species->lunge.range * creature->scale;
    out->lunge_speed = species->lunge.speed * creature->scale;
    out->lunge_ticks = settings_ticks(room->settings, species->lunge.seconds);
    return out;
}

static void describe_specials(struct arena *arena, const struct world *world, Nest__Map *map) {
    BUILD_LIST(arena, map, marks, world->mark_count);
    for (uint32_t i = 0; i < world->mark_count; i++) {
        map->marks[i] = BUILD(arena, map__mark);
        map->marks[i]->id = wire_text(world->marks[i].id);
        BUILD_NAME(arena, map->marks[i], world->marks[i].name);
    }
    BUILD_LIST(arena, map, special_events, world->special_event_count);
    for (uint32_t i = 0; i < world->special_event_count; i++) {
        map->special_events[i] = BUILD(arena, map__special_event);
        map->special_events[i]->id = wire_text(world->special_events[i].id);
        BUILD_NAME(arena, map->special_events[i], world->special_events[i].name);
    }
}

static Nest__Map__Phrase *describe_phrase(struct arena *arena, const struct phrase *phrase) {
    Nest__Map__Phrase *out = BUILD(arena, map__phrase);
    out->id = wire_text(phrase->id);
    out->text = wire_text(phrase->text);
    out->emote = phrase->is_emote;
    return out;
}

Nest__Map *describe_map(struct arena *arena, const struct room *room,
                        const struct escape *escapes) {
    const struct world *world = room->world;
    Nest__Map *map = BUILD(arena, map);
    describe_ground(arena, world, map);

    BUILD_LIST(arena, map, biomes, world->biome_count);
    for (uint32_t i = 0; i < world->biome_count; i++)
        map->biomes[i] = describe_biome(arena, &world->biomes[i], &escapes[i]);
    BUILD_LIST(arena, map, nests, world->nest_count);
    for (uint32_t i = 0; i < world->nest_count; i++)
        map->nests[i] = describe_nest(arena, &world->nests[i]);
    BUILD_LIST(arena, map, pets, world->pet_count);
    for (uint32_t i = 0; i < world->pet_count; i++)
        map->pets[i] = describe_pet(arena, &world->pets[i]);
    BUILD_LIST(arena, map, guardians, world->guardian_count);
    for (uint32_t i = 0; i < world->guardian_count; i++)
        map->guardians[i] = describe_guardian(arena, world, i);
    BUILD_LIST(arena, map, creatures, room->creature_count);
    for (uint32_t i = 0; i < room->creature_count; i++)
        map->creatures[i] = describe_creature(arena, room, i);
    map->chassis_count = room->chassis_count;
    describe_specials(arena, world, map);
    BUILD_LIST(arena, map, phrases, world->phrase_count);
    for (uint32_t i = 0; i < world->phrase_count; i++)
        map->phrases[i] = describe_phrase(arena, &world->phrases[i]);
    return map;
}

/* ---- Profiles */

Nest__Item *describe_item(struct arena *arena, const struct settings *settings,
                          const struct item *item) {
    Nest__Item *out = BUILD(arena, item);
    out->id = wire_text(item_id_format(item->id, build_take(arena, ITEM_ID_TEXT_SIZE)));
    out->pet = wire_text(item->pet);
    out->mark = wire_text(item->mark);
    out->rarity = (Nest__Rarity)item->rarity;
    out->weight_grams = item->weight_grams;
    out->hatched = item->is_hatched;
    out->gift = item_id_is_gift(item->id);
    out->place = (Nest__Item__Place)item->place;
    out->slot = item->slot;
    out->ready_unix_ms = item->ready_unix_ms;
    out->coins_per_second = item->coins_per_second;
    out->price = item_price(settings, item);
    return out;
}

Nest__Progress *describe_progress(struct arena *arena, const struct settings *settings,
                                  struct shown_profile shown) {
    const struct progress *live = &shown.live->progress;
    const struct progress *durable = &shown.durable->progress;
    Nest__Progress *out = BUILD(arena, progress);
    out->coins = shown.coins;
    out->speed = live->speed;
    out->treadmill_level = durable->treadmill_level;
    out->eggs_delivered = durable->eggs_delivered;
    out->coins_per_second =
        base_coins_per_second(settings, shown.durable, shown.now_unix_ms) * shown.earnings_mul;
    out->extra_slots = base_slot_count(settings, shown.durable) - settings->base.slots;
    out->slots_bought = durable->slots_bought;
    out->purchases = durable->purchases;
    out->slot_price = base_slot_price(settings, shown.durable);
    out->speed_per_second = treadmill_speed_per_second(settings, durable->treadmill_level);
    out->upgrade_price = treadmill_upgrade_price(settings, durable->treadmill_level);
    return out;
}

static Nest__Entitlement *describe_entitlement(struct arena *arena,
                                               const struct entitlement *entitlement) {
    Nest__Entitlement *out = BUILD(arena, entitlement);
    out->name = wire_text(entitlement->name);
    out->for_good = entitlement->for_good > 0;
    out->until_unix_ms = out->for_good ? 0 : entitlement->until_unix_ms;
    return out;
}

Nest__Grant *describe_grant(struct arena *arena, const struct grant *grant,
                            const struct profile *profile) {
    bool is_waiting = grant->receipt.state == GRANT_WAITING;
    const struct grant_amounts *amounts = is_waiting ? &grant->asked : &grant->receipt.applied;
    if (memcmp(amounts, &(struct grant_amounts){0}, sizeof *amounts) == 0)
        return NULL;
    const struct entitlement *entitlement = profile_find_entitlement(profile, grant->entitlement);
    Nest__Grant *out = BUILD(arena, grant);
    out->reason = wire_text(grant->text);
    out->coins = amounts->coins;
    out->speed = amounts->speed;
    out->slots = (int32_t)amounts->slots;
    out->eggs = (int32_t)amounts->eggs;
    out->pet = wire_text(amounts->eggs != 0 ? grant->item.pet : "");
    out->entitlement = entitlement && !is_waiting ? describe_entitlement(arena, entitlement) : NULL;
    out->refund = grant->kind == GRANT_REFUND;
    out->waiting = is_waiting;
    return out;
}

static void describe_lists(struct arena *arena, const struct profile *profile, Nest__Profile *out) {
    const struct name_list *pets = &profile->lists[LIST_COLLECTION];
    const struct name_list *blocked = &profile->lists[LIST_BLOCKED];
    out->collection = build_take(arena, pets->count * sizeof *out->collection);
    for (const char *it = NULL;
         (it = name_list_next(pets, it)) && out->n_collection < COLLECTION_MAX;)
        out->collection[out->n_collection++] = wire_text(it);
    out->blocked = build_take(arena, blocked->count * sizeof *out->blocked);
    for (const char *it = NULL; (it = name_list_next(blocked, it)) && out->n_blocked < BLOCKED_MAX;)
        out->blocked[out->n_blocked++] = strtoull(it, NULL, 10);
}

Nest__Profile *describe_profile(struct arena *arena, const struct settings *settings,
                                struct shown_profile shown) {
    Nest__Profile *out = BUILD(arena, profile);
    out->id = shown.live->id;
    out->name = wire_text(shown.live->name);
    out->progress = describe_progress(arena, settings, shown);
    out->entitlements = build_take(arena, shown.durable->entitlement_count * sizeof(void *));
    for (uint32_t i = 0; i < shown.durable->entitlement_count; i++) {
        const struct entitlement *it = &shown.durable->entitlements[i];
        if (entitlement_is_held(it, shown.now_unix_ms) && out->n_entitlements < ENTITLEMENTS_MAX)
            out->entitlements[out->n_entitlements++] = describe_entitlement(arena, it);
    }
    describe_lists(arena, shown.durable, out);
    BUILD_LIST(arena, out, items, shown.durable->item_count);
    for (uint32_t i = 0; i < shown.durable->item_count; i++) {
        const struct item *item = &shown.durable->items[i];
        out->items[i] = describe_item(arena, settings, item);

        /* A time that has just been cut short need not wait: a crash would only cut it again. */
        const struct item *live =
            item->ready_unix_ms ? profile_find_item(shown.live, item->id) : NULL;
        if (live && live->ready_unix_ms)
            out->items[i]->ready_unix_ms = live->ready_unix_ms;
    }
    return out;
}

/* ---- Reloads */

/* Several times what the Rules come to. */
enum { RULES_MAX_BYTES = 1024 };

static size_t pack_rules(struct arena *arena, const struct settings *settings,
                         uint8_t bytes[RULES_MAX_BYTES]) {
    size_t size = 0;
    return wire_pack(&describe_rules(arena, settings)->base, bytes, RULES_MAX_BYTES, &size) ? size
                                                                                            : 0;
}

bool rules_differ(struct arena *arena, const struct settings *a, const struct settings *b) {
    uint8_t first[RULES_MAX_BYTES];
    uint8_t second[RULES_MAX_BYTES];
    size_t size = pack_rules(arena, a, first);
    return size != pack_rules(arena, b, second) || memcmp(first, second, size) != 0;
}

bool progress_rules_differ(const struct settings *a, const struct settings *b) {
    return a->treadmill.speed_per_second != b->treadmill.speed_per_second ||
           a->treadmill.speed_factor != b->treadmill.speed_factor ||
           a->treadmill.price != b->treadmill.price ||
           a->treadmill.max_price != b->treadmill.max_price ||
           a->treadmill.price_factor != b->treadmill.price_factor ||
           a->base.slots_for_sale != b->base.slots_for_sale ||
           a->base.slot_price != b->base.slot_price ||
           a->base.slot_price_factor != b->base.slot_price_factor;
}
