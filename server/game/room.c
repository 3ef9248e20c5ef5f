#include "server/game/room.h"

#include <assert.h>

#include "server/game/rules.h"
#include "server/nav/walk.h"

void room_open(struct room *room, const struct world *world, const struct settings *settings,
               uint64_t seed) {
    room->world = world;
    room->settings = settings;
    room->rng.state = seed;
    room->seat_count = settings->server.room_size;
    room->special_events = world_standing_special_events(world);
    eggs_open(room);
    guardians_open(room);
    creatures_open(room);
}

void room_emit(struct room *room, struct game_event event) {
    if (!room->events)
        return;
    assert(room->events->count < EVENTS_MAX);
    room->events->list[room->events->count++] = event;
}

void room_throw(const struct room *room, struct body *body, struct vec2 source,
                struct vec2 fallback, double studs) {
    struct vec2 away = vec2_unit(vec2_sub(body->position, source), vec2_unit(fallback, fallback));
    uint32_t ticks = settings_ticks(room->settings, room->settings->movement.knockback_seconds);
    body_push(body, vec2_scale(away, studs), ticks > 0 ? ticks : 1);
}

bool room_paths_meet(const struct room *room, struct segment a, struct segment b, double reach) {
    double nearest = segments_nearest(a, b);
    /* A wall may stand between them at their nearest, and yet be behind them by the end. */
    return room_reaches(room, segment_at(a, nearest), segment_at(b, nearest), reach) ||
           room_reaches(room, a.to, b.to, reach);
}

void room_head_for(const struct room *room, struct route *route, uint32_t *repath_tick,
                   struct box area, struct segment trip) {
    const struct nav *nav = room->world->guardian_nav;
    if (nav_is_clear(nav, trip.from, trip.to)) {
        route_straight_to(route, trip.to);
        *repath_tick = 0; /* plan at once when the line is lost */
    } else if (route_is_done(route) || room->tick >= *repath_tick) {
        *repath_tick = room_after(room, room->settings->guardian.repath_interval);
        if (!nav_route(nav, area, trip.from, trip.to, route))
            route_straight_to(route, trip.to);
    }
}

struct vec2 room_spot_around(struct room *room, struct vec2 centre, struct span ring) {
    /* A point in a disc gives an even spread of directions, with no sine. */
    struct vec2 direction;
    do {
        direction.x = rng_between(&room->rng, -1, 1);
        direction.z = rng_between(&room->rng, -1, 1);
    } while (vec2_dot(direction, direction) > 1);

    double studs = rng_between(&room->rng, ring.least, ring.most);
    return vec2_snap(
        vec2_add(centre, vec2_scale(vec2_unit(direction, (struct vec2){1, 0}), studs)));
}

static void obey_for_seat(struct room *room, const struct command *command) {
    assert(command->seat < room->seat_count);
    struct player *player = &room->players[command->seat];
    bool seat_is_empty = player->id == 0;
    if (seat_is_empty != (command->kind == COMMAND_JOIN))
        return;

    switch (command->kind) {
    case COMMAND_JOIN:
        player_join(room, command->seat, command->join.stats, command->join.penalties);
        break;
    case COMMAND_LEAVE:
        player_leave(room, player);
        break;
    case COMMAND_STATS:
        player->stats = command->stats;
        player_update_speed(player);
        break;
    case COMMAND_KILL:
        player_die(room, player, PLAYER_DIED_BY_OPERATOR);
        break;
    case COMMAND_INPUT:
        player_steer(room, player, &command->input);
        break;
    default:
        break;
    }
}

static void obey(struct room *room, const struct command *command) {
    if (command->kind == COMMAND_SPECIAL_EVENTS) {
        eggs_change_special_events(room, command->special_events);
    } else if (command->kind == COMMAND_SENSE) {
        assert(command->sense.species < SPECIES_MAX && command->sense.watch < WATCHES_MAX);
        room->watches[command->sense.species][command->sense.watch] = command->sense.options;
    } else {
        obey_for_seat(room, command);
    }
}

static enum outcome act(struct room *room, struct player *player, const struct action *action) {
    if (!player_is_alive(player))
        return OUTCOME_DEAD;

    switch (action->kind) {
    case ACTION_TAKE_EGG:
        return take_begin(room, player, action);
    case ACTION_CANCEL_TAKE:
        return take_cancel(room, player);
    case ACTION_DROP_EGG:
        return carry_drop(room, player);
    case ACTION_BAT:
        return bat_swing(room, player);
    case ACTION_TRAP:
        return trap_place(room, player);
    case ACTION_RESET:
        player_die(room, player, PLAYER_DIED_BY_RESET);
        return OUTCOME_DONE;
    default:
        return OUTCOME_UNKNOWN_ACTION;
    }
}

static void record_trails(struct room *room) {
    for (uint32_t i = 0; i < room->world->guardian_count; i++) {
        struct guardian *guardian = &room->guardians[i];
        if (guardian->state != GUARDIAN_SLEEPING || guardian->alarm.thief != 0)
            trail_record(&guardian->trail, room->tick, guardian->body.position);
    }
    for (uint32_t i = 0; i < room->awake_count; i++) {
        struct creature *creature = &room->creatures[room->awake[i]];
        trail_record(&creature->trail, room->tick, creature->body.position);
    }
    for (struct player *player = room->players; player < room->players + room->seat_count; player++)
        if (room->settings->bat.hits_players && player_is_alive(player))
            trail_record(&player->trail, room->tick, player->body.position);
        else
            player->trail.newest_tick = 0;
}

/* The order is part of the rules. Holds end before anyone moves, so a thief may run on the very
 * tick that the egg is theirs. Players move before guardians, so a tie at the safe zone is safe. */
void room_step(struct room *room, const struct command *commands, size_t command_count,
               struct game_events *events) {
    assert(command_count <= COMMANDS_MAX);
    events->count = 0;
    room->events = events;
    room->tick++;

    for (size_t i = 0; i < command_count; i++)
        obey(room, &commands[i]);
    players_respawn(room);
    eggs_step(room);
    traps_expire(room);
    takes_step(room);

    for (size_t i = 0; i < command_count; i++) {
        struct player *player = &room->players[commands[i].seat];
        if (commands[i].kind == COMMAND_ACTION && player->id != 0)
            player_answer(room, player, commands[i].action.id,
                          act(room, player, &commands[i].action));
    }

    players_move(room);
    guardians_step(room);
    creatures_step(room);
    carry_sample(room);
    record_trails(room);
    room->events = NULL;
}
