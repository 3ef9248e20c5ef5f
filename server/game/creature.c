/* A creature's body: it wakes, senses players, and does what its brain intends (B5 to B7). It keeps
 * to its biome, and never harms a player with empty hands. brain.c makes the decisions. */
#include "server/game/rules.h"

#include <string.h>

void creatures_open(struct room *room) {
    const struct world *world = room->world;
    room->creature_count = room->settings->creatures.enabled ? world->creature_count : 0;
    for (uint32_t i = 0; i < world->species_count; i++)
        memcpy(room->watches[i], world->species[i].watches, sizeof room->watches[i]);

    for (uint32_t i = 0; i < room->creature_count; i++) {
        struct creature *creature = &room->creatures[i];
        creature->id = entity_id(ENTITY_CREATURE, i, 0);
        creature->body.position = room->resting[i] = world->creatures[i].position;
        creature->facing = (struct vec2){-1, 0};
        creature->level = 1;
        const struct species *species = creature_species(room, creature);
        for (uint32_t k = 0; k < species->variable_count; k++)
            creature->variables[k] = species->variables[k].initial;
    }

    room->chassis_count = room->settings->creatures.enabled ? room->world->chassis_count : 0;
    for (uint32_t i = 0; i < room->chassis_count; i++)
        room->chassis[i].position = room->world->chassis[i].position;
}

enum creature_activity creature_activity(const struct creature *creature) {
    if (creature->hidden_until != 0)
        return CREATURE_HIDDEN;
    return creature->lunge_ticks > 0 ? CREATURE_JUMPING : creature->intent.activity;
}

/* ---- Waking, pausing and sensing */

/* The living, and the way that each has come since the senses last looked. */
struct sensed_players {
    uint32_t count;
    struct sensed_player {
        struct segment path;
        uint32_t id;
        bool is_carrying;
    } players[ROOM_SIZE_MAX];
};

static void gather_players(struct room *room, struct sensed_players *sensed) {
    sensed->count = 0;
    for (uint32_t seat = 0; seat < room->seat_count; seat++) {
        struct player *player = &room->players[seat];
        if (!player_is_alive(player))
            continue;
        sensed->players[sensed->count++] = (struct sensed_player){
            {player->sensed_at, player->body.position}, player->id, player->carrying};
        player->sensed_at = player->body.position;
    }
}

static void wake(struct room *room, uint32_t index) {
    room->creatures[index].is_awake = true;
    room->resting[index].x = HUGE_VAL;
    room->awake[room->awake_count++] = (uint16_t)index;
}

/* Looks outward from each player, so the paused cost nothing unless somebody is in their biome. */
static void wake_those_near(struct room *room, struct vec2 position) {
    double radius = room->settings->creatures.wake_radius;
    const struct biome *end = room->world->biomes + room->world->biome_count;
    for (const struct biome *biome = room->world->biomes; biome < end; biome++) {
        if (biome->min_x > position.x + radius)
            break;
        if (biome->max_x < position.x - radius)
            continue;
        for (uint32_t i = biome->first_creature; i < biome->first_creature + biome->creature_count;
             i++)
            if (vec2_within(room->resting[i], position, radius))
                wake(room, i);
    }
}

static void pause_brain(struct room *room, struct creature *creature) {
    creature->is_awake = false;
    creature->brain = (struct brain){0};
    creature->intent = (struct intent){.activity = CREATURE_IDLE};
    creature->level = 1;
    creature->target = 0;
    for (uint32_t i = 0; i < WATCHES_MAX; i++)
        creature->boards[i].count = 0;
    route_forget(&creature->route);
    room->resting[entity_index(creature->id)] = creature->body.position;
}

/* Chooses its level and its target. False if nobody is near enough to keep it awake. */
static bool sense_players(const struct room *room, struct creature *creature,
                          const struct sensed_players *sensed) {
    struct vec2 position = creature->body.position;
    bool has_player_near = false;
    double to_carrier = HUGE_VAL;
    double to_anybody = HUGE_VAL;
    uint32_t carrier = 0;
    uint32_t anybody = 0;

    for (uint32_t i = 0; i < sensed->count; i++) {
        struct segment path = sensed->players[i].path;
        has_player_near |= vec2_within(path.to, position, room->settings->creatures.sleep_radius);
        double distance =
            vec2_distance(segment_at(path, segment_nearest(path, position)), position);
        if (distance < to_anybody) {
            to_anybody = distance;
            anybody = sensed->players[i].id;
        }
        if (sensed->players[i].is_carrying && distance < to_carrier) {
            to_carrier = distance;
            carrier = sensed->players[i].id;
        }
    }

    const struct species *species = creature_species(room, creature);
    double scale = creature_spec(room, creature)->scale;
    creature->level = to_carrier <= species->attack_range * scale     ? 3
                      : to_anybody <= species->watching_range * scale ? 2
                                                                      : 1;
    creature->target = creature->level == 3 ? carrier : creature->level == 2 ? anybody : 0;
    creature->nearest_player_studs = to_anybody;
    return has_player_near;
}

static bool is_in_mid_move(const struct creature *creature) {
    return creature->hidden_until != 0 || creature->lunge_ticks > 0 ||
           creature->body.push_ticks > 0;
}

static void sense(struct room *room) {
    struct sensed_players sensed;
    gather_players(room, &sensed);
    for (uint32_t i = 0; i < sensed.count; i++)
        wake_those_near(room, sensed.players[i].path.to);

    uint32_t kept = 0;
    for (uint32_t i = 0; i < room->awake_count; i++) {
        struct creature *creature = &room->creatures[room->awake[i]];
        if (sense_players(room, creature, &sensed) || is_in_mid_move(creature) ||
            !body_is_free(&creature->body, room->tick)) {
            watched_sense(room, creature);
            room->awake[kept++] = room->awake[i];
        } else {
            pause_brain(room, creature);
        }
    }
    room->awake_count = kept;
}

/* ---- Reappearing after a relocation */

enum { TRIES_PER_RING = 12 };

static bool is_good_spot(const struct room *room, const struct creature *creature,
                         struct vec2 spot) {
    const struct world *world = room->world;
    const struct creature_spec *spec = creature_spec(room, creature);
    struct box floor = world_biome_floor(world, spec->biome);
    if (!box_contains(floor, spot) || box_set_encloses(&world->terrain.solids, spot) ||
        box_set_encloses(&world->terrain.deadly, spot))
        return false;

    double clearance = creature_species(room, creature)->watching_range * spec->scale;
    for (uint32_t seat = 0; seat < room->seat_count; seat++)
        if (player_is_alive(&room->players[seat]) &&
            vec2_within(room->players[seat].body.position, spot, clearance))
            return false;

    /* Not into some walled yard that it could never leave. */
    struct route route;
    return nav_route(world->guardian_nav, floor, creature->body.position, spot, &route);
}

static struct vec2 choose_spot(struct room *room, const struct creature *creature) {
    const struct species *species = creature_species(room, creature);
    double scale = creature_spec(room, creature)->scale;
    for (uint32_t i = 0; i < species->relocate.ring_count; i++) {
        struct span ring = {species->relocate.rings[i].least * scale,
                            species->relocate.rings[i].most * scale};
        for (int tries = 0; tries < TRIES_PER_RING; tries++) {
            struct vec2 spot = room_spot_around(room, creature->body.position, ring);
            if (is_good_spot(room, creature, spot))
                return spot;
        }
    }
    return creature->body.position;
}

/* While it is hidden. With nowhere to go, it reappears where it was. */
static void relocate_step(struct room *room, struct creature *creature) {
    if (room->tick < creature->hidden_until)
        return;
    creature->hidden_until = 0;
    creature->body.position = choose_spot(room, creature);
    creature->trail.newest_tick = 0;
    creature->nearest_player_studs = HUGE_VAL; /* it was measured from the old spot */
}

/* ---- Moving and attacking */

static double studs_per_tick(const struct room *room, const struct creature *creature,
                             double speed) {
    if (creature->is_possessing)
        speed *= creature_species(room, creature)->chassis_speed_mul;
    return speed * creature_spec(room, creature)->scale / room->settings->server.tick_rate;
}

/* Not while still down from a catch, or a player who keeps their egg would never get up. */
static bool may_be_attacked(const struct room *room, const struct player *player) {
    return player && player_is_alive(player) && player->carrying &&
           room->tick >= player->catch_proof_until &&
           !world_is_safe(room->world, player->body.position);
}

static bool try_to_hit(struct room *room, struct creature *creature, uint32_t victim_id,
                       struct vec2 from) {
    struct player *victim = room_player(room, victim_id);
    double reach = creature_reach_studs(room, creature);
    if (!may_be_attacked(room, victim) ||
        !paths_meet(&room->world->terrain, (struct segment){from, creature->body.position},
                    player_path(victim), reach))
        return false;
    player_catch(room, victim, creature->id, creature->body.position, creature->facing);
    return true;
}

static void count_attack(const struct room *room, struct creature *creature) {
    creature->attacked_tick = room->tick;
    creature->attack_ready_tick =
        room_after(room, creature_species(room, creature)->attack_cooldown_seconds);
}

/* It leaps at where its victim is going, and cannot turn in the air: a sidestep beats it. */
static void try_to_lunge(struct room *room, struct creature *creature) {
    const struct species *species = creature_species(room, creature);
    const struct player *victim = room_player(room, creature->intent.victim);
    double range = species->lunge.range * creature_spec(room, creature)->scale;
    if (!may_be_attacked(room, victim) ||
        !room_reaches(room, creature->body.position, victim->body.position, range))
        return;

    uint32_t ticks = settings_ticks(room->settings, species->lunge.seconds);
    struct vec2 aim = lunge_aim(creature->body.position, player_path(victim),
                                studs_per_tick(room, creature, species->lunge.speed), ticks);
    creature->facing = vec2_unit(aim, creature->facing);
    creature->lunge_ticks = ticks;
    creature->lunge_victim = victim->id;
    count_attack(room, creature);
}

struct vec2 creature_lunge_step(const struct room *room, const struct creature *creature) {
    double studs = studs_per_tick(room, creature, creature_species(room, creature)->lunge.speed);
    return vec2_scale(vec2_unit(creature->facing, creature->facing), studs);
}

static void fly_lunge(struct room *room, struct creature *creature) {
    struct vec2 from = creature->body.position;
    struct vec2 step = creature_lunge_step(room, creature);
    creature->body.position =
        terrain_slide(&room->world->terrain, creature_floor(room, creature), from, step);
    creature->lunge_ticks--;
    route_forget(&creature->route);
    if (!traps_meet_creature(room, creature, from) &&
        try_to_hit(room, creature, creature->lunge_victim, from))
        creature->lunge_ticks = 0;
}

static void go(struct room *room, struct creature *creature) {
    const struct species *species = creature_species(room, creature);
    const struct world *world = room->world;
    struct box floor = creature_floor(room, creature);
    struct vec2 from = creature->body.position;
    struct vec2 goal = creature_nearest_ground(room, creature, creature->intent.goal);
    double speed =
        creature->intent.activity == CREATURE_RUNNING ? species->run_speed : species->walk_speed;

    room_head_for(room, &creature->route, &creature->repath_tick, floor,
                  (struct segment){from, goal});
    walk_route(&creature->body, &creature->facing, &creature->route, &world->terrain, floor,
               studs_per_tick(room, creature, speed) *
                   speed_factor(&creature->speed_changes, room->tick));
    if (traps_meet_creature(room, creature, from))
        return;

    if (species->lunge.seconds == 0 && room->tick >= creature->attack_ready_tick &&
        try_to_hit(room, creature, creature->intent.victim, from))
        count_attack(room, creature);
}

static void act(struct room *room, struct creature *creature) {
    const struct intent *intent = &creature->intent;
    if (intent->victim != 0 && creature->lunge_ticks == 0 &&
        room->tick >= creature->attack_ready_tick &&
        creature_species(room, creature)->lunge.seconds > 0)
        try_to_lunge(room, creature);

    if (creature->lunge_ticks > 0)
        fly_lunge(room, creature);
    else if (intent->activity == CREATURE_WALKING || intent->activity == CREATURE_RUNNING)
        go(room, creature);
    else if (intent->activity == CREATURE_FACING &&
             !vec2_equal(intent->goal, creature->body.position))
        creature->facing = vec2_sub(intent->goal, creature->body.position);
}

/* No client can foresee whom it will go for, so it gives its victim time to see that (B12). */
static void think(struct room *room, struct creature *creature) {
    uint32_t before = creature->intent.victim;
    brain_think(room, creature);
    uint32_t victim = creature->intent.victim;
    if (victim == 0 || victim == before)
        return;
    uint32_t ready_tick = pursuer_after(room, victim, room->settings->creatures.warning_seconds);
    if (ready_tick > creature->attack_ready_tick && room->settings->creatures.warning_seconds > 0)
        creature->attack_ready_tick = ready_tick;
}

static void step(struct room *room, struct creature *creature) {
    if (creature->hidden_until != 0) {
        relocate_step(room, creature);
    } else if (creature->body.push_ticks > 0) {
        body_fly(&creature->body, &room->world->terrain, creature_floor(room, creature));
    } else if (body_is_free(&creature->body, room->tick)) {
        think(room, creature);
        if (creature->hidden_until == 0 && pursuer_has_turn(room, creature_quarry(creature)))
            act(room, creature);
    }
}

/* Brains keep the room's time, but a creature runs at its victim in step with them. */
static void step_after(struct room *room, struct creature *creature, const struct player *victim) {
    if (creature_quarry(creature) != victim->id || creature->hidden_until != 0)
        return;
    if (creature->intent.victim == victim->id)
        creature->intent.goal = victim->body.position;
    act(room, creature);
}

static uint32_t sense_period_ticks(const struct room *room) {
    return settings_ticks(room->settings, room->settings->creatures.sense_seconds);
}

void creatures_step(struct room *room) {
    if (room->creature_count == 0)
        return;
    uint32_t period = sense_period_ticks(room);
    if (!room->late_player && (period <= 1 || room->tick % period == 0))
        sense(room);
    for (uint32_t i = 0; i < room->awake_count; i++) {
        struct creature *creature = &room->creatures[room->awake[i]];
        if (room->late_player)
            step_after(room, creature, room->late_player);
        else
            step(room, creature);
    }
}

bool creatures_may_notice(const struct room *room, const struct player *player) {
    double run_studs = 2 * sense_period_ticks(room) * player->body.speed_studs_s /
                       room->settings->server.tick_rate;
    for (uint32_t i = 0; player->carrying && i < room->awake_count; i++) {
        const struct creature *creature = &room->creatures[room->awake[i]];
        double range =
            creature_species(room, creature)->attack_range * creature_spec(room, creature)->scale;
        if (creature_quarry(creature) != player->id && body_is_free(&creature->body, room->tick) &&
            vec2_within(creature->body.position, player->body.position, range + run_studs))
            return true;
    }
    return false;
}
