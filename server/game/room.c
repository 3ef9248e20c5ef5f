#include "server/game/room.h"

#include <assert.h>
#include <sys/param.h>

#include "server/game/rules.h"

void room_open(struct room *room, const struct world *world, const struct settings *settings,
               uint64_t seed) {
    room->world = world;
    room->settings = settings;
    room->rng.state = seed;
    room->seat_count = settings->server.room_size;
    room->special_events = world_permanent_special_events(world);
    eggs_open(room);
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
    case COMMAND_TRUST:
        player->joined_tick = 0;
        break;
    case COMMAND_WAIT:
        player->ticks_behind += player->ticks_behind < MIN(room->tick, TICKS_BEHIND_MAX);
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

static void apply_commands(struct room *room, const struct command *commands,
                           const struct command *end) {
    bool has_effects = false;
    for (const struct command *command = commands; command < end; command++) {
        if (command->kind == COMMAND_EFFECT)
            has_effects = true;
        else
            apply_command(room, command);
    }
    for (const struct command *command = commands; has_effects && command < end; command++)
        if (command->kind == COMMAND_EFFECT)
            effect_apply(room, command->effect);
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
    case ACTION_MOD_TOOL:
        return player_hindrance(room, player);
    default:
        return tool_use(room, player, action->kind);
    }
}

static void answer(struct room *room, struct player *player, const struct action *action) {
    enum outcome outcome = act(room, player, action);
    if (action->kind == ACTION_MOD_TOOL && outcome == OUTCOME_DONE)
        room_emit(room, (struct game_event){EVENT_MOD_TOOL, player->id,
                                            .tool = {action->id, action->tool}});
    else
        player_answer(room, player, action->id, outcome);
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
    eggs_feed_crowd(room);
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
        if (!player_has_turn(room, player))
            continue;
        player->step_from = player->body.position;
        if (player_is_alive(player)) {
            body_step(&player->body, &room->world->terrain, &player->input, room->tick,
                      room->settings->server.tick_rate);
            traps_meet_player(room, player);
            if (player_stop_in_hazard(room, player))
                kill_player(room, player, PLAYER_DIED_IN_HAZARD);
        }
        player->input.throttle = 0;
        if (player->speed_changes.up.until != 0 || player->speed_changes.down.until != 0)
            player_end_speed_changes(room, player);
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

/* A tick for whoever has the turn, in an order that is part of the rules. Holds end before anyone
 * moves, so a thief may run on the very tick that the egg is theirs. Players move before guardians,
 * so a tie at the safe zone is safe. */
static void play(struct room *room, const struct command *commands, const struct command *end) {
    takes_step(room);
    for (const struct command *command = commands; command < end; command++) {
        struct player *player = &room->players[command->seat];
        if (command->kind == COMMAND_ACTION && player->id != 0 && player_has_turn(room, player))
            answer(room, player, &command->action);
    }
    players_move(room);
    guardians_step(room);
    creatures_step(room);
}

/* ---- Players who are behind (L1 to L3) */

/* Plays the oldest tick that they owe, with the room's clock put back to it. So a chase comes out
 * just as it would have if the inputs had been on time. */
static void play_late(struct room *room, struct player *player, const struct input *input,
                      const struct command *actions, const struct command *end) {
    uint32_t now = room->tick;
    room->tick -= --player->ticks_behind;
    if (player->carrying || player->hold.active)
        player->most_behind = MAX(player->most_behind, player->ticks_behind);
    room->late_player = player;
    player_steer(room, player, input);
    play(room, actions, end);
    room->late_player = NULL;
    room->tick = now;
    if (player->ticks_behind == 0) /* a hold may have put their clock past the end of one */
        player_end_speed_changes(room, player);
}

/* Those whose thief has lost the egg have nobody to wait for. */
static void guardians_catch_up(struct room *room) {
    uint32_t now = room->tick;
    for (uint32_t i = 0; i < room->world->guardian_count; i++) {
        for (struct guardian *guardian = &room->guardians[i]; guardian->ticks_behind > 0;) {
            room->tick = now - --guardian->ticks_behind;
            guardian_step(room, guardian);
        }
    }
}

static void play_late_inputs(struct room *room, const struct command *commands,
                             const struct command *end) {
    for (const struct command *command = commands; command < end; command++) {
        struct player *player = &room->players[command->seat];
        if (command->kind != COMMAND_LATE_INPUT || player->ticks_behind == 0)
            continue;
        const struct command *after = command + 1;
        while (after < end && after->kind == COMMAND_ACTION)
            after++;
        play_late(room, player, &command->input, command + 1, after);
    }
}

/* Those who wait no longer stand through the ticks that they owe, so silence is no escape. */
static void settle(struct room *room, const struct command *commands, const struct command *end) {
    uint64_t waiting = 0;
    for (const struct command *command = commands; command < end; command++)
        if (command->kind == COMMAND_WAIT)
            waiting |= UINT64_C(1) << command->seat;

    for (uint32_t seat = 0; seat < room->seat_count; seat++) {
        struct player *player = &room->players[seat];
        while (player->ticks_behind > 0 && !(waiting >> seat & 1))
            play_late(room, player, &player->input, end, end);
    }
}

void room_step(struct room *room, const struct command *commands, size_t command_count,
               struct game_events *events) {
    assert(command_count <= COMMANDS_MAX);
    const struct command *end = commands + command_count;
    events->count = 0;
    room->events = events;
    settle(room, commands, end);
    room->tick++;

    apply_commands(room, commands, end);
    players_respawn(room);
    eggs_step(room);
    traps_expire(room);
    play(room, commands, end);
    play_late_inputs(room, commands, end);
    guardians_catch_up(room);
    deliveries_step(room);
    record_trails(room);
    room->events = NULL;
}
