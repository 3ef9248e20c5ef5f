#include "server/game/pack.h"

#include <stdlib.h>
#include <string.h>

#include "proto/varint.h"

/* The cooldowns of the tools from this one on follow all else, and are left out while they are
 * zero. So adding a tool changes no hash, save or recording of a room where nobody uses it. */
#define FIRST_APPENDED_TOOL (TOOL_TRAP + 1)

/* For any integer, bool or enum. */
#define VISIT(visitor, lvalue)                                                                     \
    ((lvalue) = (__typeof__(lvalue))(visitor)->field(visitor, (uint64_t)(lvalue)))

static void visit_double(struct visitor *v, double *value) {
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    VISIT(v, bits);
    memcpy(value, &bits, sizeof bits);
}

/* A count bounds a later loop, so it stays in range whatever the visitor says. */
static void visit_count(struct visitor *v, uint32_t *count, uint32_t most) {
    VISIT(v, *count);
    if (*count > most)
        *count = most;
}

static void visit_vec2(struct visitor *v, struct vec2 *point) {
    visit_double(v, &point->x);
    visit_double(v, &point->z);
}

static void visit_body(struct visitor *v, struct body *body) {
    visit_vec2(v, &body->position);
    visit_double(v, &body->speed_studs_s);
    VISIT(v, body->stunned_until);
    VISIT(v, body->knocked_until);
    visit_vec2(v, &body->push);
    VISIT(v, body->push_ticks);
}

static void visit_speed_change(struct visitor *v, struct speed_change *change) {
    VISIT(v, change->until);
    if (change->until != 0)
        VISIT(v, change->thousandths);
}

static void visit_speed_changes(struct visitor *v, struct speed_changes *changes) {
    if (v->layout < 2)
        return;
    visit_speed_change(v, &changes->up);
    visit_speed_change(v, &changes->down);
}

static void visit_input(struct visitor *v, struct input *input) {
    VISIT(v, input->move_x);
    VISIT(v, input->move_z);
    VISIT(v, input->throttle);
    VISIT(v, input->look_x);
    VISIT(v, input->look_y);
    VISIT(v, input->look_z);
    VISIT(v, input->view_tick);
}

static void visit_route(struct visitor *v, struct route *route) {
    visit_count(v, &route->count, ROUTE_POINTS_MAX);
    VISIT(v, route->next);
    for (uint32_t i = 0; i < route->count; i++)
        visit_vec2(v, &route->points[i]);
}

static void visit_trail(struct visitor *v, struct trail *trail) {
    VISIT(v, trail->newest_tick);
    for (uint32_t i = 0; trail->newest_tick != 0 && i < TRAIL_TICKS; i++) {
        VISIT(v, trail->points[i].x);
        VISIT(v, trail->points[i].z);
    }
}

static void visit_player(struct visitor *v, struct player *player) {
    VISIT(v, player->id);
    VISIT(v, player->generation);
    if (player->id == 0)
        return;
    if (v->layout >= 2)
        VISIT(v, player->joined_tick);
    visit_double(v, &player->stats.walk_speed_studs_s);
    VISIT(v, player->stats.pickup_refusal);
    visit_body(v, &player->body);
    visit_speed_changes(v, &player->speed_changes);
    visit_vec2(v, &player->step_from);
    visit_vec2(v, &player->sensed_at);
    visit_vec2(v, &player->facing);
    visit_input(v, &player->input);
    VISIT(v, player->respawn_tick);
    VISIT(v, player->knocked_at);
    VISIT(v, player->hold.active);
    VISIT(v, player->hold.action);
    VISIT(v, player->hold.egg);
    VISIT(v, player->hold.nest);
    VISIT(v, player->hold.done_tick);
    VISIT(v, player->carrying);
    VISIT(v, player->carried_nest);
    visit_double(v, &player->carry_penalty);
    VISIT(v, player->chased_by);
    VISIT(v, player->pickup_ready_tick);
    for (enum tool tool = 0; tool < FIRST_APPENDED_TOOL; tool++)
        VISIT(v, player->tool_ready_tick[tool]);
    VISIT(v, player->trap_proof_until);
    VISIT(v, player->catch_proof_until);
    visit_trail(v, &player->trail);
    if (v->layout >= 2) {
        VISIT(v, player->ticks_behind);
        VISIT(v, player->most_behind);
    }
}

static void visit_guardian(struct visitor *v, struct guardian *guardian) {
    VISIT(v, guardian->id);
    VISIT(v, guardian->state);
    visit_body(v, &guardian->body);
    visit_speed_changes(v, &guardian->speed_changes);
    visit_vec2(v, &guardian->facing);
    visit_route(v, &guardian->route);
    VISIT(v, guardian->repath_tick);
    VISIT(v, guardian->alarm.thief);
    VISIT(v, guardian->alarm.egg);
    VISIT(v, guardian->alarm.tick);
    VISIT(v, guardian->thief);
    VISIT(v, guardian->chase_began_tick);
    VISIT(v, guardian->target_nest);
    VISIT(v, guardian->stuns_taken);
    VISIT(v, guardian->drops_outside);
    VISIT(v, guardian->may_be_outside);
    visit_trail(v, &guardian->trail);
    if (v->layout >= 2)
        VISIT(v, guardian->is_stun_uncounted);
}

static void visit_egg(struct visitor *v, struct egg *egg) {
    VISIT(v, egg->id);
    VISIT(v, egg->nest);
    VISIT(v, egg->state);
    VISIT(v, egg->pet);
    VISIT(v, egg->weight_grams);
    VISIT(v, egg->mark);
    VISIT(v, egg->holder);
    visit_vec2(v, &egg->position);
    VISIT(v, egg->away_until);
    VISIT(v, egg->dropped_until);
    VISIT(v, egg->paused_ticks);
    VISIT(v, egg->restock_tick);
    if (v->layout >= 2)
        VISIT(v, egg->reserved_tick);
}

static void visit_trap(struct visitor *v, struct trap *trap) {
    VISIT(v, trap->id);
    VISIT(v, trap->owner);
    visit_vec2(v, &trap->position);
    VISIT(v, trap->armed_tick);
    VISIT(v, trap->set_until);
    if (v->layout >= 2)
        VISIT(v, trap->late_ticks);
}

static void visit_blackboard(struct visitor *v, struct creature *creature,
                             const struct species *species) {
    VISIT(v, creature->level);
    VISIT(v, creature->target);
    visit_double(v, &creature->nearest_player_studs);
    for (uint32_t i = 0; i < species->variable_count; i++)
        visit_double(v, &creature->variables[i]);
    for (struct watch_board *board = creature->boards;
         board < creature->boards + species->watch_count; board++) {
        VISIT(v, board->watched_tick);
        visit_count(v, &board->count, ROOM_SIZE_MAX);
        for (uint32_t i = 0; i < board->count; i++)
            VISIT(v, board->seats[i]);
    }
}

static void visit_creature(struct visitor *v, struct creature *creature,
                           const struct species *species) {
    VISIT(v, creature->id);
    VISIT(v, creature->is_awake);
    VISIT(v, creature->is_possessing);
    visit_body(v, &creature->body);
    visit_speed_changes(v, &creature->speed_changes);
    visit_vec2(v, &creature->facing);
    VISIT(v, creature->intent.activity);
    visit_vec2(v, &creature->intent.goal);
    VISIT(v, creature->intent.victim);
    VISIT(v, creature->lunge_ticks);
    VISIT(v, creature->lunge_victim);
    VISIT(v, creature->attacked_tick);
    VISIT(v, creature->attack_ready_tick);
    VISIT(v, creature->hidden_until);
    visit_vec2(v, &creature->wander_goal);
    VISIT(v, creature->repath_tick);
    visit_route(v, &creature->route);
    visit_trail(v, &creature->trail);
    visit_blackboard(v, creature, species);
    for (uint32_t i = 0; i < species->tree.node_count; i++) {
        VISIT(v, creature->brain.nodes[i].status);
        VISIT(v, creature->brain.nodes[i].place);
        VISIT(v, creature->brain.nodes[i].tick);
    }
}

static void visit_watch(struct visitor *v, struct watched_options *options) {
    visit_double(v, &options->range);
    visit_double(v, &options->field_of_view_degrees);
    VISIT(v, options->requires_line_of_sight);
    VISIT(v, options->targets);
    VISIT(v, options->eye);
    for (uint32_t i = 0; i < OBSTACLE_SET_WORDS; i++)
        VISIT(v, options->ignored[i]);
    for (uint32_t i = 0; i < PREFIX_SIZE - 1; i++)
        VISIT(v, options->prefix[i]);
}

static void visit_creatures(struct visitor *v, struct room *room) {
    const struct world *world = room->world;
    visit_count(v, &room->creature_count, world->creature_count);
    visit_count(v, &room->awake_count, room->creature_count);
    visit_count(v, &room->chassis_count, world->chassis_count);

    for (uint32_t i = 0; i < room->creature_count; i++) {
        visit_creature(v, &room->creatures[i], &world->species[world->creatures[i].species]);
        visit_vec2(v, &room->resting[i]);
    }
    for (uint32_t i = 0; i < room->awake_count; i++)
        VISIT(v, room->awake[i]);
    for (uint32_t i = 0; i < room->chassis_count; i++) {
        visit_vec2(v, &room->chassis[i].position);
        VISIT(v, room->chassis[i].wearer);
    }
    for (uint32_t i = 0; i < world->species_count; i++)
        for (uint32_t k = 0; k < world->species[i].watch_count; k++)
            visit_watch(v, &room->watches[i][k]);
}

static void visit_cooldowns(struct visitor *v, struct room *room, enum tool tool) {
    for (uint32_t i = 0; i < room->seat_count; i++)
        if (room->players[i].id != 0)
            VISIT(v, room->players[i].tool_ready_tick[tool]);
}

static void visit_room(struct visitor *v, struct room *room, enum tool tool_count) {
    VISIT(v, room->tick);
    VISIT(v, room->rng.state);
    visit_count(v, &room->seat_count, ROOM_SIZE_MAX);
    VISIT(v, room->last_egg_id);
    VISIT(v, room->last_trap_id);
    VISIT(v, room->reset_tick);
    VISIT(v, room->eggs_due_tick);
    VISIT(v, room->special_events);
    VISIT(v, room->dropped_count);
    visit_count(v, &room->trap_count, TRAPS_MAX);

    for (uint32_t i = 0; i < room->seat_count; i++)
        visit_player(v, &room->players[i]);
    for (uint32_t i = 0; i < room->world->guardian_count; i++)
        visit_guardian(v, &room->guardians[i]);
    for (uint32_t i = 0; i < room->world->nest_count; i++)
        visit_egg(v, &room->eggs[i]);
    for (uint32_t i = 0; i < room->trap_count; i++)
        visit_trap(v, &room->traps[i]);
    visit_creatures(v, room);
    for (enum tool tool = FIRST_APPENDED_TOOL; tool < tool_count; tool++)
        visit_cooldowns(v, room, tool);
}

void room_visit(struct room *room, struct visitor *visitor) {
    visit_room(visitor, room, TOOL_COUNT);
}

/* What is hashed and saved. It ends with the last tool that a player has used. */
static void visit_stored(struct visitor *v, struct room *room) {
    enum tool tool_count = FIRST_APPENDED_TOOL;
    for (enum tool tool = FIRST_APPENDED_TOOL; tool < TOOL_COUNT; tool++)
        for (uint32_t i = 0; i < room->seat_count; i++)
            if (room->players[i].tool_ready_tick[tool] != 0)
                tool_count = tool + 1;
    visit_room(v, room, tool_count);
}

/* ---- Hashing */

struct hasher {
    struct visitor visitor;
    uint64_t hash;
};

static uint64_t hash_field(struct visitor *visitor, uint64_t bits) {
    struct hasher *hasher = (struct hasher *)visitor;
    struct rng mixer = {hasher->hash ^ bits};
    hasher->hash = rng_next(&mixer);
    return bits;
}

/* Here and in room_pack, the visitor gives each field back as it was. */
uint64_t room_hash_as_of(const struct room *room, uint32_t layout) {
    struct hasher hasher = {.visitor = {hash_field, layout}};
    visit_stored(&hasher.visitor, (struct room *)room);
    return hasher.hash;
}

uint64_t room_hash(const struct room *room) {
    return room_hash_as_of(room, ROOM_LAYOUT);
}

/* ---- Saving and restoring */

struct packer {
    struct visitor visitor;
    uint8_t *bytes; /* NULL while only measuring */
    size_t size;
};

static uint64_t pack_field(struct visitor *visitor, uint64_t bits) {
    struct packer *packer = (struct packer *)visitor;
    if (packer->bytes)
        varint_put(packer->bytes + packer->size, bits);
    packer->size += varint_size(bits);
    return bits;
}

uint8_t *room_pack(const struct room *room, size_t *size) {
    struct packer packer = {.visitor = {pack_field, ROOM_LAYOUT}};
    visit_stored(&packer.visitor, (struct room *)room);
    *size = packer.size;
    packer.size = 0;
    packer.bytes = malloc(*size);
    if (packer.bytes)
        visit_stored(&packer.visitor, (struct room *)room);
    return packer.bytes;
}

struct unpacker {
    struct visitor visitor;
    const uint8_t *next, *end;
    bool has_failed;
};

static uint64_t unpack_field(struct visitor *visitor, uint64_t present_bits) {
    (void)present_bits;
    struct unpacker *unpacker = (struct unpacker *)visitor;
    uint64_t bits = 0;
    unpacker->has_failed |= !varint_take(&unpacker->next, unpacker->end, &bits);
    return bits;
}

/* A number too wide for its field, or a count too high for its array, has been cut down. */
static uint64_t compare_field(struct visitor *visitor, uint64_t bits) {
    if (unpack_field(visitor, bits) != bits)
        ((struct unpacker *)visitor)->has_failed = true;
    return bits;
}

bool room_unpack(struct room *room, const struct world *world, const struct settings *settings,
                 struct packed_room packed) {
    if (packed.layout == 0 || packed.layout > ROOM_LAYOUT || packed.size == 0)
        return false;
    room->world = world;
    room->settings = settings;

    struct unpacker reader = {
        {unpack_field, packed.layout}, packed.bytes, packed.bytes + packed.size, false};
    struct unpacker checker = reader;
    checker.visitor.field = compare_field;

    visit_room(&reader.visitor, room, FIRST_APPENDED_TOOL);
    for (enum tool tool = FIRST_APPENDED_TOOL; tool < TOOL_COUNT && reader.next < reader.end;
         tool++)
        visit_cooldowns(&reader.visitor, room, tool);
    visit_stored(&checker.visitor, room);
    return !reader.has_failed && !checker.has_failed && checker.next == checker.end &&
           !room_find_fault(room);
}
