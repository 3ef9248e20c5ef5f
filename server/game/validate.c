/* Checks that a room from a save or a recording is one that the rules could have made. */
#include "server/game/pack.h"

#include <string.h>

#include "server/game/rules.h"

/* The ends of the ranges that the configuration allows. */
#define THROW_MAX_STUDS 1000.0
#define PENALTY_MAX 0.99
#define SIGHT_MAX_STUDS 10000.0
#define VARIABLE_MAX 1e15

/* ---- Numbers. Each test is written so that NaN fails it. */

static bool is_between(double value, double least, double most) {
    return value >= least && value <= most;
}

static bool is_within(struct vec2 v, double most) {
    return fabs(v.x) <= most && fabs(v.z) <= most;
}

/* A goal may lie a whole map's length off the map, and a facing may point from one to the other. */
static bool is_near_map(struct vec2 v) {
    return is_within(v, 3 * MAP_EXTENT_STUDS);
}

static bool is_direction(struct vec2 v) {
    return is_near_map(v) && !vec2_is_zero(v);
}

static bool is_on_grid(struct vec2 v) {
    return vec2_equal(v, vec2_snap(v));
}

static bool is_free_ground(const struct room *room, struct box area, struct vec2 point) {
    return box_contains(area, point) && is_on_grid(point) &&
           !box_set_encloses(&room->world->terrain.solids, point);
}

static bool is_on_floor(const struct room *room, struct vec2 point) {
    return is_free_ground(room, room->world->terrain.floor, point);
}

static bool is_outside_safe_zone(const struct room *room, struct vec2 point) {
    return is_on_floor(room, point) && !world_is_safe(room->world, point);
}

static bool is_past(const struct room *room, uint32_t tick) {
    return tick <= room->tick;
}

/* Some waits are the sum of two, and one runs a tick over. */
static bool is_wait(const struct room *room, uint32_t ticks) {
    return ticks <= 2 * settings_ticks(room->settings, WAIT_MAX_SECONDS) + 1;
}

static bool is_timer(const struct room *room, uint32_t tick) {
    return is_past(room, tick) || is_wait(room, tick - room->tick);
}

/* ---- Ids */

/* Nobody, or a player who may since have left. */
static bool may_name_player(const struct room *room, uint32_t id) {
    return id == 0 || (entity_kind(id) == ENTITY_PLAYER && entity_index(id) < room->seat_count);
}

static const struct player *find_player(const struct room *room, uint32_t id) {
    if (id == 0 || !may_name_player(room, id) || room->players[entity_index(id)].id != id)
        return NULL;
    return &room->players[entity_index(id)];
}

static bool names_one_of(uint32_t id, enum entity_kind kind, uint32_t count) {
    return entity_index(id) < count && id == entity_id(kind, entity_index(id), 0);
}

static const struct guardian *find_guardian(const struct room *room, uint32_t id) {
    if (!names_one_of(id, ENTITY_GUARDIAN, room->world->guardian_count))
        return NULL;
    return &room->guardians[entity_index(id)];
}

/* ---- What everything that moves has */

static bool is_valid_body(const struct room *room, const struct body *body, struct box area) {
    uint32_t flight_ticks =
        settings_ticks(room->settings, room->settings->movement.knockback_seconds);
    return is_free_ground(room, area, body->position) && is_timer(room, body->stunned_until) &&
           is_timer(room, body->knocked_until) && body->push_ticks <= flight_ticks &&
           is_within(body->push, body->push_ticks > 0 ? THROW_MAX_STUDS : 0) &&
           is_on_grid(body->push);
}

static bool is_valid_speed_change(const struct room *room, struct speed_change change,
                                  uint32_t least, uint32_t most) {
    return change.until == 0 ||
           (is_timer(room, change.until) && is_between(change.thousandths, least, most));
}

static bool are_valid_speed_changes(const struct room *room, const struct speed_changes *changes) {
    const uint32_t usual = SPEED_USUAL_THOUSANDTHS;
    return is_valid_speed_change(room, changes->up, usual + 1, SPEED_MAX_THOUSANDTHS) &&
           is_valid_speed_change(room, changes->down, SPEED_MIN_THOUSANDTHS, usual - 1);
}

static bool is_valid_trail(const struct room *room, const struct trail *trail) {
    for (uint32_t i = 0; trail->newest_tick != 0 && i < TRAIL_TICKS; i++) {
        struct vec2 point = {studs_from_grid(trail->points[i].x),
                             studs_from_grid(trail->points[i].z)};
        if (!box_contains(room->world->terrain.floor, point))
            return false;
    }
    return is_past(room, trail->newest_tick);
}

static bool is_valid_route(const struct room *room, const struct route *route) {
    for (uint32_t i = 0; i < route->count; i++)
        if (!box_contains(room->world->terrain.floor, route->points[i]))
            return false;
    return route->next <= route->count;
}

/* ---- Players */

static bool has_valid_speed(const struct room *room, const struct player *player) {
    return is_between(player->stats.walk_speed_studs_s, 0, WALK_MAX_STUDS_S) &&
           is_between(player->carry_penalty, 0, player->carrying ? PENALTY_MAX : 0) &&
           are_valid_speed_changes(room, &player->speed_changes) &&
           player->body.speed_studs_s == player_speed_at(player, 0);
}

static bool has_valid_timers(const struct room *room, const struct player *player) {
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++)
        if (!is_timer(room, player->tool_ready_tick[tool]))
            return false;
    return player->ticks_behind <= TICKS_BEHIND_MAX && player->ticks_behind <= room->tick &&
           player->most_behind <= TICKS_BEHIND_MAX && is_past(room, player->knocked_at) &&
           is_timer(room, player->respawn_tick) && is_timer(room, player->pickup_ready_tick) &&
           is_timer(room, player->trap_proof_until) && is_timer(room, player->catch_proof_until);
}

static bool is_valid_hold(const struct room *room, const struct hold *hold) {
    if (!hold->active)
        return hold->action == 0 && hold->egg == 0 && hold->nest == 0 && hold->done_tick == 0;
    return hold->nest < room->world->nest_count && hold->egg != 0 &&
           hold->egg <= room->eggs[hold->nest].id && is_timer(room, hold->done_tick);
}

static bool has_valid_hands(const struct room *room, const struct player *player) {
    if (!player->carrying)
        return player->carried_nest == 0;
    return player_is_alive(player) && player->carried_nest < room->world->nest_count &&
           room->eggs[player->carried_nest].holder == player->id;
}

static const char *check_player(const struct room *room, uint32_t seat) {
    const struct player *player = &room->players[seat];
    if (player->id == 0)
        return NULL;
    if (player->id != entity_id(ENTITY_PLAYER, seat, player->generation))
        return "a player's id is not that of their seat";
    if (!is_valid_body(room, &player->body, room->world->terrain.floor) ||
        !is_on_floor(room, player->step_from) || !is_on_floor(room, player->sensed_at) ||
        !is_direction(player->facing) || !is_valid_trail(room, &player->trail))
        return "a player is where, or moves as, no player can";
    if (!has_valid_speed(room, player) || (uint32_t)player->stats.pickup_refusal >= OUTCOME_COUNT)
        return "a player's speed or pickup refusal is impossible";
    if (!has_valid_timers(room, player) || player->joined_tick > room->tick)
        return "a player's timer is out of range";
    if (!is_valid_hold(room, &player->hold))
        return "a player is taking an egg that never was";
    if (!has_valid_hands(room, player))
        return "a player carries an egg that is elsewhere";

    const struct guardian *chaser = find_guardian(room, player->chased_by);
    if (player->chased_by != 0 && (!chaser || chaser->thief != player->id))
        return "a player is chased by a guardian that is not after them";
    return NULL;
}

/* ---- Guardians */

static bool has_valid_chase(const struct room *room, const struct guardian *guardian) {
    if (guardian->state != GUARDIAN_CHASING)
        return guardian->thief == 0;
    const struct player *thief = find_player(room, guardian->thief);
    return thief && thief->chased_by == guardian->id && thief->carrying &&
           thief->carried_nest == guardian_spec(room, guardian)->nest && guardian->alarm.thief == 0;
}

static const char *check_guardian(const struct room *room, uint32_t index) {
    const struct guardian *guardian = &room->guardians[index];
    const struct guardian_spec *spec = &room->world->guardians[index];
    const struct body *body = &guardian->body;
    if (guardian->id != entity_id(ENTITY_GUARDIAN, index, 0) ||
        (uint32_t)guardian->state > GUARDIAN_RETURNING ||
        guardian->target_nest >= room->world->nest_count)
        return "a guardian's id, state or target nest is unknown";
    if (!is_valid_body(room, body, room->world->wilds) ||
        body->speed_studs_s != spec->speed_studs_s || !is_direction(guardian->facing) ||
        !are_valid_speed_changes(room, &guardian->speed_changes) ||
        !is_valid_route(room, &guardian->route) || !is_valid_trail(room, &guardian->trail))
        return "a guardian is where, or moves as, no guardian can";
    if (guardian->state == GUARDIAN_SLEEPING &&
        (!vec2_equal(body->position, spec->home) || body->push_ticks > 0))
        return "a guardian sleeps away from home";
    if (!is_timer(room, guardian->repath_tick) || !is_timer(room, guardian->alarm.tick) ||
        !is_past(room, guardian->chase_began_tick))
        return "a guardian's timer is out of range";
    if (!may_name_player(room, guardian->alarm.thief) || guardian->alarm.egg > room->last_egg_id)
        return "a guardian is alarmed by a theft that never was";
    if (!has_valid_chase(room, guardian))
        return "a guardian chases somebody who does not have its egg";
    return NULL;
}

/* ---- Eggs and traps */

static bool has_valid_holder(const struct room *room, const struct egg *egg) {
    if (egg->state == EGG_CARRIED) {
        const struct player *carrier = find_player(room, egg->holder);
        return carrier && carrier->carrying && carrier->carried_nest == egg->nest;
    }
    if (egg->state == EGG_HAULED) {
        const struct guardian *hauler = find_guardian(room, egg->holder);
        return hauler && hauler->state == GUARDIAN_HAULING && hauler->target_nest == egg->nest;
    }
    return egg->holder == 0;
}

static bool has_own_id(const struct room *room, const struct egg *egg) {
    for (const struct egg *other = room->eggs; other < egg; other++)
        if (other->id == egg->id)
            return false;
    return egg->id != 0 && egg->id <= room->last_egg_id;
}

static const char *check_egg(const struct room *room, uint32_t nest) {
    const struct world *world = room->world;
    const struct egg *egg = &room->eggs[nest];
    if (egg->nest != nest || !has_own_id(room, egg) || (uint32_t)egg->state > EGG_HAULED)
        return "an egg's id, nest or state is impossible";
    if (egg->pet >= world->pet_count || egg->mark > world->mark_count || egg->weight_grams == 0)
        return "an egg holds something that is not of this world";
    if (!has_valid_holder(room, egg))
        return "an egg and its holder disagree";
    if (!vec2_equal(egg->position, world->nests[nest].position) &&
        (egg->state == EGG_NEST || !is_outside_safe_zone(room, egg->position)))
        return "an egg lies where none can";
    if (!is_timer(room, egg->away_until) || !is_timer(room, egg->dropped_until) ||
        !is_wait(room, egg->paused_ticks) || !is_timer(room, egg->restock_tick) ||
        egg_due_tick(egg) < room->eggs_due_tick || egg->reserved_tick > room->tick)
        return "an egg's timer is out of range";
    return NULL;
}

static const char *check_trap(const struct room *room, uint32_t index) {
    const struct trap *trap = &room->traps[index];
    if (trap->id <= (index > 0 ? trap[-1].id : 0) || trap->id > room->last_trap_id)
        return "the traps are out of order";
    if (!is_outside_safe_zone(room, trap->position))
        return "a trap lies where none can";
    if (!is_timer(room, trap->armed_tick) || !is_timer(room, trap->set_until) ||
        trap->late_ticks > TICKS_BEHIND_MAX)
        return "a trap's timer is out of range";

    uint32_t older = 0;
    for (const struct trap *other = room->traps; other < trap; other++)
        older += other->owner == trap->owner;
    if (!find_player(room, trap->owner) || older >= TRAPS_PER_PLAYER_MAX)
        return "a trap's owner has gone, or has too many";
    return NULL;
}

/* ---- Creatures */

static bool is_child(const struct tree *tree, uint32_t parent, uint32_t node) {
    for (uint32_t child = parent + 1; child < tree->nodes[parent].end;
         child = tree->nodes[child].end)
        if (child == node)
            return true;
    return false;
}

/* A node that is running goes straight on with the child at its place. */
static bool is_valid_place(const struct tree *tree, uint32_t node,
                           const struct node_memory *memory) {
    bool has_ended = memory->status != NODE_RUNNING;
    switch (tree->nodes[node].kind) {
    case NODE_PRIORITY:
        return is_child(tree, node, memory->place) || (has_ended && memory->place == 0);
    case NODE_SEQUENCE:
        return is_child(tree, node, memory->place) ||
               (has_ended && memory->place == tree->nodes[node].end);
    case NODE_WANDER:
        return memory->place <= 1;
    case NODE_FOLLOW:
        return memory->place <= 2;
    default:
        return memory->place == 0;
    }
}

static bool is_valid_brain(const struct room *room, const struct tree *tree,
                           const struct brain *brain) {
    for (uint32_t i = 0; i < tree->node_count; i++) {
        const struct node_memory *memory = &brain->nodes[i];
        bool is_valid = memory->status == NODE_READY
                            ? memory->place == 0 && memory->tick == 0
                            : memory->status <= NODE_FAILED && is_valid_place(tree, i, memory) &&
                                  is_timer(room, memory->tick);
        if (!is_valid)
            return false;
    }
    return true;
}

static bool is_valid_board(const struct room *room, const struct watch_board *board) {
    for (uint32_t i = 0; i < board->count; i++)
        if (board->seats[i] >= room->seat_count || memchr(board->seats, board->seats[i], i))
            return false;
    return is_past(room, board->watched_tick);
}

static bool has_valid_blackboard(const struct room *room, const struct creature *creature) {
    const struct species *species = creature_species(room, creature);
    for (uint32_t i = 0; i < species->variable_count; i++)
        if (!is_between(creature->variables[i], -VARIABLE_MAX, VARIABLE_MAX))
            return false;
    for (uint32_t i = 0; i < species->watch_count; i++)
        if (!is_valid_board(room, &creature->boards[i]))
            return false;
    return creature->level >= 1 && creature->level <= 3 &&
           may_name_player(room, creature->target) && creature->nearest_player_studs >= 0;
}

static bool has_valid_plans(const struct room *room, const struct creature *creature) {
    const struct intent *intent = &creature->intent;
    double lunge_seconds = creature_species(room, creature)->lunge.seconds;
    return (uint32_t)intent->activity <= CREATURE_STILL && intent->activity != CREATURE_JUMPING &&
           intent->activity != CREATURE_HIDDEN && is_near_map(intent->goal) &&
           is_near_map(creature->wander_goal) && may_name_player(room, intent->victim) &&
           may_name_player(room, creature->lunge_victim) &&
           creature->lunge_ticks <= settings_ticks(room->settings, lunge_seconds);
}

static bool matches_awake_list(const struct room *room, uint32_t index) {
    const struct creature *creature = &room->creatures[index];
    uint32_t times_listed = 0;
    for (uint32_t i = 0; i < room->awake_count; i++)
        times_listed += room->awake[i] == index;
    if (!creature->is_awake)
        return times_listed == 0 && vec2_equal(room->resting[index], creature->body.position);
    return times_listed == 1 && room->resting[index].x == HUGE_VAL &&
           fabs(room->resting[index].z) <= MAP_EXTENT_STUDS;
}

static const char *check_creature(const struct room *room, uint32_t index) {
    const struct creature *creature = &room->creatures[index];
    if (creature->id != entity_id(ENTITY_CREATURE, index, 0))
        return "a creature's id is not its own";
    if (!is_valid_body(room, &creature->body, creature_floor(room, creature)) ||
        creature->body.speed_studs_s != 0 || !is_direction(creature->facing) ||
        !are_valid_speed_changes(room, &creature->speed_changes) ||
        !is_valid_route(room, &creature->route) || !is_valid_trail(room, &creature->trail))
        return "a creature is where, or moves as, no creature can";
    if (!is_past(room, creature->attacked_tick) || !is_timer(room, creature->attack_ready_tick) ||
        !is_timer(room, creature->hidden_until) || !is_timer(room, creature->repath_tick))
        return "a creature's timer is out of range";
    if (!has_valid_plans(room, creature) || !has_valid_blackboard(room, creature) ||
        !is_valid_brain(room, &creature_species(room, creature)->tree, &creature->brain))
        return "a creature has a state that its tree cannot produce";
    if (!matches_awake_list(room, index))
        return "a creature and the list of those awake disagree";

    uint32_t worn_count = 0;
    for (uint32_t i = 0; i < room->chassis_count; i++)
        worn_count += room->chassis[i].wearer == creature->id;
    return worn_count == creature->is_possessing ? NULL : "a creature and the chassis disagree";
}

static const char *check_awake(const struct room *room, uint32_t place) {
    return room->awake[place] < room->creature_count ? NULL : "an unknown creature is awake";
}

static const char *check_chassis(const struct room *room, uint32_t index) {
    const struct chassis *chassis = &room->chassis[index];
    if (!is_outside_safe_zone(room, chassis->position))
        return "a chassis lies where none can";
    if (chassis->wearer != 0 &&
        !names_one_of(chassis->wearer, ENTITY_CREATURE, room->creature_count))
        return "a chassis is worn by an unknown creature";
    return NULL;
}

static bool is_valid_watch(const struct room *room, const struct watched_options *options) {
    for (uint32_t i = room->world->terrain.obstacle_count; i < OBSTACLES_MAX; i++)
        if (watched_ignores(options, i))
            return false;
    static const char word[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    return is_between(options->range, 0, SIGHT_MAX_STUDS) &&
           is_between(options->field_of_view_degrees, 0, 360) &&
           (uint32_t)options->targets <= WATCHED_BY_EMPTY_HANDED &&
           (uint32_t)options->eye <= EYE_LOOK &&
           options->prefix[strspn(options->prefix, word)] == '\0';
}

static const char *check_senses(const struct room *room, uint32_t species) {
    for (uint32_t i = 0; i < room->world->species[species].watch_count; i++)
        if (!is_valid_watch(room, &room->watches[species][i]))
            return "a Watched sense has an option out of range";
    return NULL;
}

/* ---- The whole */

static const char *check_totals(const struct room *room) {
    const struct world *world = room->world;
    bool has_creatures = room->settings->creatures.enabled;
    if (room->seat_count != room->settings->server.room_size ||
        room->creature_count != (has_creatures ? world->creature_count : 0) ||
        room->chassis_count != (has_creatures ? world->chassis_count : 0) ||
        (uint64_t)room->special_events >> world->special_event_count != 0)
        return "it is a room of another world, or of other settings";
    if (room->tick > ROOM_COUNTER_MAX || room->last_egg_id > ROOM_COUNTER_MAX ||
        room->last_trap_id > ROOM_COUNTER_MAX)
        return "its counters are about to wrap";
    if (!is_timer(room, room->reset_tick))
        return "its next reset is out of range";

    uint32_t dropped = 0;
    for (uint32_t nest = 0; nest < world->nest_count; nest++)
        dropped += room->eggs[nest].state == EGG_DROPPED;
    return dropped == room->dropped_count ? NULL : "its count of dropped eggs is wrong";
}

const char *room_find_fault(const struct room *room) {
    const struct {
        const char *(*check)(const struct room *room, uint32_t index);
        uint32_t count;
    } parts[] = {
        {check_player, room->seat_count},       {check_guardian, room->world->guardian_count},
        {check_egg, room->world->nest_count},   {check_trap, room->trap_count},
        {check_creature, room->creature_count}, {check_awake, room->awake_count},
        {check_chassis, room->chassis_count},   {check_senses, room->world->species_count},
    };
    const char *fault = check_totals(room);
    for (size_t part = 0; part < sizeof parts / sizeof parts[0]; part++)
        for (uint32_t i = 0; !fault && i < parts[part].count; i++)
            fault = parts[part].check(room, i);
    return fault;
}
