#include "server/game/room.h"

#include <assert.h>

#include "server/game/rules.h"

void room_open(struct room *room, const struct world *world, const struct settings *settings,
               uint64_t seed) {
    room->world = world;
    room->settings = settings;
    room->rng.state = seed;
    room->seat_count = settings->server.room_size;
    room->special_events = world_permanent_special_events(world);
    eggs_reset(room);
    guardians_open(room);
    creatures_open(room);
}

/* ---- Commands */

static void kill_player(struct room *room, struct player *player, enum player_change how) {
    if (!player_is_alive(player))
        return;
    carry_lose(room, player, room->settings->eggs.drop_on_death);
    player_die(room, player, how);
}

static void apply_seat_command(struct room *room, const struct command *command) {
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
        carry_lose(room, player, room->settings->eggs.drop_on_leave);
        traps_remove_owned(room, player->id, 0);
        player_leave(room, player);
        break;
    case COMMAND_STATS:
        player->stats = command->stats;
        player_update_speed(player);
        break;
    case COMMAND_KILL:
        kill_player(room, player, PLAYER_DIED_BY_OPERATOR);
        break;
    case COMMAND_INPUT:
        player_steer(room, player, &command->input);
        break;
    default:
        break;
    }
}

static void apply_command(struct room *room, const struct command *command) {
    if (command->kind == COMMAND_SPECIAL_EVENTS) {
        eggs_change_special_events(room, command->special_events);
    } else if (command->kind == COMMAND_SENSE) {
        assert(command->sense.species < SPECIES_MAX && command->sense.watch < WATCHES_MAX);
        room->watches[command->sense.species][command->sense.watch] = command->sense.options;
    } else {
        apply_seat_command(room, command);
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
        if (!player->carrying)
            return OUTCOME_NOT_CARRYING;
        carry_lose(room, player, true);
        return OUTCOME_DONE;
    case ACTION_RESET:
        kill_player(room, player, PLAYER_DIED_BY_RESET);
        return OUTCOME_DONE;
    default:
        return tool_use(room, player, action->kind);
    }
}

/* ---- The step */

static void expire_egg(struct room *room, struct egg *egg) {
    if (egg->state == EGG_GONE)
        egg_stock(room, egg->nest);
    else if (egg->state == EGG_CARRIED)
        carry_lose(room, room_player(room, egg->holder), false);
    else
        egg_return(room, egg);
}

static void eggs_step(struct room *room) {
    if (room->tick >= room->reset_tick)
        eggs_reset(room);
    if (room->tick < room->eggs_due_tick)
        return;

    room->eggs_due_tick = UINT32_MAX;
    for (struct egg *egg = room->eggs; egg < room->eggs + room->world->nest_count; egg++) {
        if (room->tick >= egg_due_tick(egg))
            expire_egg(room, egg);
        egg_note_due(room, egg);
    }
}

static void players_move(struct room *room) {
    for (struct player *player = room->players; player < room->players + room->seat_count;
         player++) {
        player->step_from = player->body.position;
        if (player_is_alive(player)) {
            body_step(&player->body, &room->world->terrain, &player->input, room->tick,
                      room->settings->server.tick_rate);
            traps_meet_player(room, player);
            if (player_stop_in_hazard(room, player))
                kill_player(room, player, PLAYER_DIED_IN_HAZARD);
        }
        player->input.throttle = 0;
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
        apply_command(room, &commands[i]);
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
    deliveries_step(room);
    record_trails(room);
    room->events = NULL;
}
