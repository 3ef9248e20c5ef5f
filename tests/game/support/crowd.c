#include "tests/game/support/crowd.h"

#include <string.h>

#include "server/game/rules.h"

static bool one_in(struct crowd *crowd, uint32_t count) {
    return rng_below(&crowd->rng, count) == 0;
}

static void add(struct crowd *crowd, struct command command) {
    crowd->commands[crowd->command_count++] = command;
}

static void add_action(struct crowd *crowd, uint32_t seat, enum action_kind kind, uint32_t egg) {
    add(crowd, (struct command){COMMAND_ACTION, seat, .action = {1, kind, {egg}}});
}

static struct player_stats any_stats(struct crowd *crowd) {
    struct player_stats stats = {.walk_speed_studs_s = rng_between(&crowd->rng, 16, 150)};
    if (one_in(crowd, 20))
        stats.pickup_refusal = OUTCOME_INVENTORY_FULL;
    return stats;
}

/* Half of the time a guardian's, and more often near than far. */
static uint32_t any_nest(struct crowd *crowd, const struct world *world) {
    bool big = one_in(crowd, 2);
    uint32_t furthest = 1 + rng_below(&crowd->rng, big ? world->guardian_count : world->nest_count);
    uint32_t choice = rng_below(&crowd->rng, furthest);
    return big ? world->guardians[choice].nest : choice;
}

static struct vec2 direction_to(const struct player *player, struct vec2 point) {
    struct vec2 way = vec2_sub(point, player->body.position);
    return vec2_scale(vec2_unit(way, way), DIRECTION_MAX);
}

static struct input head_for(struct errand *errand, const struct room *room,
                             const struct player *player, struct vec2 goal) {
    struct vec2 here = player->body.position;
    if (room->tick >= errand->replan_tick || vec2_within(here, errand->waypoint, 0.5)) {
        struct route route;
        errand->replan_tick = room_after(room, 2);
        errand->waypoint = goal;
        if (nav_route(room->world->player_nav, room->world->terrain.floor, here, goal, &route))
            errand->waypoint =
                route.points[route.count > 1 && vec2_within(here, route.points[0], 0.5)];
    }
    struct vec2 way = direction_to(player, errand->waypoint);
    double steps = vec2_distance(here, errand->waypoint) * room->settings->server.tick_rate /
                   player->body.speed_studs_s;
    return (struct input){.move_x = (int16_t)way.x,
                          .move_z = (int16_t)way.z,
                          .throttle = (uint16_t)(clamp(steps, 0, 1) * THROTTLE_FULL)};
}

static struct input flee(struct crowd *crowd, const struct room *room, uint32_t seat) {
    const struct player *player = &room->players[seat];
    struct input input = head_for(&crowd->errands[seat], room, player, room->world->spawns[0]);
    if (one_in(crowd, 400))
        add_action(crowd, seat, ACTION_DROP_EGG, 0);
    if (player->chased_by == 0)
        return input;

    const struct guardian *guardian = &room->guardians[entity_index(player->chased_by)];
    double reach = room->settings->bat.range + guardian_spec(room, guardian)->pad_studs;
    struct vec2 chaser = guardian->body.position;
    struct vec2 back = direction_to(player, chaser);
    input.look_x = (int16_t)back.x;
    input.look_z = (int16_t)back.z;
    if (seat % 3 == 0 && guardian->stuns_taken == 0)
        input.throttle = 0; /* stands to fight */
    if (seat % 3 == 0 && vec2_within(player->body.position, chaser, reach))
        add_action(crowd, seat, ACTION_BAT, 0);
    if (seat % 2 == 0 && one_in(crowd, 10))
        add_action(crowd, seat, ACTION_TRAP, 0);
    return input;
}

static struct input prowl(struct crowd *crowd, const struct room *room, uint32_t seat) {
    const struct player *player = &room->players[seat];
    struct errand *errand = &crowd->errands[seat];
    const struct egg *egg = &room->eggs[errand->nest];
    if (!egg_is_free(egg) || one_in(crowd, egg_is_reserved(room, egg, player) ? 30 : 1000)) {
        errand->nest = any_nest(crowd, room->world);
        errand->replan_tick = 0;
    } else if (!vec2_within(player->body.position, egg->position, 10)) {
        return head_for(errand, room, player, egg->position);
    } else if (!player->hold.active) {
        add_action(crowd, seat, ACTION_TAKE_EGG, egg->id);
        errand->replan_tick = 0;
    }
    return (struct input){0};
}

static void do_anything(struct crowd *crowd, const struct room *room, uint32_t seat) {
    struct command command = {.kind = rng_below(&crowd->rng, COMMAND_ACTION + 6), .seat = seat};
    if (command.kind == COMMAND_JOIN || command.kind == COMMAND_STATS) {
        command.stats = any_stats(crowd);
    } else if (command.kind == COMMAND_INPUT) {
        command.input.move_x = (int16_t)rng_next(&crowd->rng);
        command.input.move_z = (int16_t)rng_next(&crowd->rng);
        command.input.throttle = (uint16_t)rng_next(&crowd->rng);
    } else if (command.kind >= COMMAND_ACTION) {
        uint32_t kind_count = ACTION_KIND_COUNT;
        if (!crowd->uses_new_actions)
            kind_count = ACTION_RESET + 1;
        command.kind = COMMAND_ACTION;
        command.action.kind = rng_below(&crowd->rng, kind_count);
        command.action.egg = rng_below(&crowd->rng, room->last_egg_id + 2);
    }
    add(crowd, command);
}

/* Every fourth seat turns on a creature that comes close. */
static void fend_off_creatures(struct crowd *crowd, const struct room *room, uint32_t seat,
                               struct input *input) {
    const struct player *player = &room->players[seat];
    for (uint32_t i = 0; seat % 4 == 1 && i < room->awake_count; i++) {
        struct vec2 position = room->creatures[room->awake[i]].body.position;
        if (vec2_within(player->body.position, position, room->settings->bat.range)) {
            struct vec2 look = direction_to(player, position);
            input->look_x = (int16_t)look.x;
            input->look_z = (int16_t)look.z;
            add_action(crowd, seat, ACTION_BAT, 0);
            return;
        }
    }
}

static void play_operator(struct crowd *crowd, const struct room *room) {
    const struct world *world = room->world;
    if (world->special_event_count > 0 && one_in(crowd, 500)) {
        uint32_t flipped = 1U << rng_below(&crowd->rng, world->special_event_count);
        add(crowd, (struct command){COMMAND_SPECIAL_EVENTS,
                                    .special_events = room->special_events ^ flipped});
    }
    for (uint32_t species = 0; species < world->species_count; species++) {
        if (world->species[species].watch_count == 0 || !one_in(crowd, 500))
            continue;
        struct watched_options options = room->watches[species][0];
        options.field_of_view_degrees = rng_between(&crowd->rng, 0, 360);
        add(crowd, (struct command){COMMAND_SENSE, .sense = {species, 0, options}});
    }
}

static uint32_t any_entity(struct crowd *crowd, const struct room *room) {
    const struct player *player = &room->players[rng_below(&crowd->rng, room->seat_count)];
    uint32_t any = (uint32_t)rng_next(&crowd->rng);
    const uint32_t choices[] = {
        player->id,
        player->chased_by,
        room->guardians[any % room->world->guardian_count].id,
        room->creatures[room->awake[any % (room->awake_count + 1) % CREATURES_MAX]].id,
        any % (2U << (ENTITY_KIND_BITS + ENTITY_INDEX_BITS)),
        any,
    };
    return choices[rng_below(&crowd->rng, sizeof choices / sizeof *choices)];
}

static uint32_t any_number(struct crowd *crowd, uint32_t usual_most) {
    if (one_in(crowd, 10))
        return 0;
    return one_in(crowd, 40) ? (uint32_t)rng_next(&crowd->rng) : rng_below(&crowd->rng, usual_most);
}

/* A stun of an hour would end the play, so only the other kinds last that long. */
static void play_mods(struct crowd *crowd, const struct room *room) {
    uint32_t count = one_in(crowd, 900) ? EFFECTS_PER_TICK_MAX : one_in(crowd, 3);
    for (; count > 0; count--) {
        struct effect effect = {.kind = rng_below(&crowd->rng, EFFECT_LOSE_SIGHT + 1)};
        effect.entity = any_entity(crowd, room);
        effect.ticks = any_number(crowd, 60) % (effect.kind == EFFECT_STUN ? 60 : UINT32_MAX);
        effect.speed_thousandths = any_number(crowd, 3000);
        effect.throw_x = (int32_t)(any_number(crowd, 60 * GRID_PER_STUD) - 30 * GRID_PER_STUD);
        effect.throw_z = (int32_t)(any_number(crowd, 60 * GRID_PER_STUD) - 30 * GRID_PER_STUD);
        add(crowd, (struct command){COMMAND_EFFECT, .effect = effect});
    }
}

/* Every fourth seat has a bad link. Its actions, which came first, go behind its input. */
static void fall_behind(struct crowd *crowd, const struct player *player, size_t first) {
    struct command *actions = &crowd->commands[first];
    size_t count = crowd->command_count - 1 - first;
    struct command late = actions[count];
    if (late.seat % 4 != 3 || (player->ticks_behind == 0 && !one_in(crowd, 20)) ||
        one_in(crowd, 100))
        return;
    uint32_t steps = rng_below(&crowd->rng, 3);
    late.kind = COMMAND_LATE_INPUT;
    memmove(actions + 2, actions, count * sizeof *actions);
    actions[0] = (struct command){.kind = COMMAND_WAIT, .seat = late.seat};
    actions[1] = late;
    crowd->command_count = steps == 0 ? first + 1 : first + 2 + count;
    if (steps == 2)
        add(crowd, late);
}

void crowd_decide(struct crowd *crowd, const struct room *room) {
    crowd->command_count = 0;
    play_operator(crowd, room);
    for (uint32_t seat = 0; seat < room->seat_count; seat++) {
        const struct player *player = &room->players[seat];
        if (player->id != 0) {
            size_t first = crowd->command_count;
            struct input input =
                player->carrying ? flee(crowd, room, seat) : prowl(crowd, room, seat);
            fend_off_creatures(crowd, room, seat, &input);
            add(crowd, (struct command){COMMAND_INPUT, seat, .input = input});
            fall_behind(crowd, player, first);
        } else if (one_in(crowd, 20)) {
            add(crowd, (struct command){COMMAND_JOIN, seat, .join.stats = any_stats(crowd)});
            crowd->errands[seat].nest = any_nest(crowd, room->world);
        }
        if (one_in(crowd, 300))
            do_anything(crowd, room, seat);
    }
    if (crowd->has_mods)
        play_mods(crowd, room);
}

void counters_add(struct event_counters *counters, const struct game_events *events) {
    for (const struct game_event *event = events->list; event < events->list + events->count;
         event++) {
        enum egg_change egg = event->kind == EVENT_EGG ? event->egg.change : EGG_UNCHANGED;
        counters->takes += egg == EGG_TAKEN;
        counters->drops += egg == EGG_FELL;
        counters->hauls += egg == EGG_GRABBED;
        counters->deliveries += egg == EGG_DELIVERED;
        counters->chases += event->kind == EVENT_CHASE && event->chase == CHASE_BEGAN;
        counters->catches += event->kind == EVENT_CATCH;
        counters->bat_hits += event->kind == EVENT_HIT;
        counters->trap_triggers += event->kind == EVENT_TRAP && event->trap.change == TRAP_FIRED;
        counters->creature_catches +=
            event->kind == EVENT_CATCH && entity_kind(event->other) == ENTITY_CREATURE;
        counters->shell_changes += event->kind == EVENT_CHASSIS;
        counters->special_event_changes += event->kind == EVENT_SPECIAL_EVENT;
    }
}

bool counters_have_everything(const struct event_counters *counters) {
    return counters->takes && counters->drops && counters->hauls && counters->deliveries &&
           counters->chases && counters->catches && counters->bat_hits && counters->trap_triggers &&
           counters->creature_catches && counters->special_event_changes;
}
