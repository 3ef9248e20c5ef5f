/* A player's character: joining, leaving, dying, being knocked over, and its attributes. */
#include "server/game/rules.h"

#include <stdlib.h>

static void announce_change(struct room *room, const struct player *player,
                            enum player_change change, struct penalty_timers penalties) {
    room_emit(room, (struct game_event){EVENT_PLAYER, player->id, .player = {change, penalties}});
}

static void put_at_spawn(const struct room *room, struct player *player) {
    const struct world *world = room->world;
    player->body.position = world->spawns[entity_index(player->id) % world->spawn_count];
    player->step_from = player->sensed_at = player->body.position;
    player->facing = (struct vec2){1, 0};
    player->trail.newest_tick = 0;
}

static uint32_t tick_after(const struct room *room, uint32_t ticks) {
    return ticks > 0 ? room->tick + ticks : 0;
}

static uint32_t ticks_until(const struct room *room, uint32_t tick) {
    return tick > room->tick ? tick - room->tick : 0;
}

void player_join(struct room *room, uint32_t seat, struct player_stats stats,
                 struct penalty_timers penalties) {
    struct player *player = &room->players[seat];
    player->id = entity_id(ENTITY_PLAYER, seat, player->generation);
    player->joined_tick = room->tick;
    player->stats = stats;
    player->body.stunned_until = tick_after(room, penalties.stun_ticks);
    player->body.knocked_until = tick_after(room, penalties.knock_ticks);
    player->respawn_tick = tick_after(room, penalties.respawn_ticks);
    player_update_speed(player);
    put_at_spawn(room, player);

    announce_change(room, player, PLAYER_JOINED, (struct penalty_timers){0});
    if (penalties.knock_ticks > 0)
        player_announce(room, player, ATTRIBUTE_KNOCKED_UNTIL);
}

void player_leave(struct room *room, struct player *player) {
    struct penalty_timers penalties = {
        .stun_ticks = ticks_until(room, player->body.stunned_until),
        .knock_ticks = ticks_until(room, player->body.knocked_until),
        .respawn_ticks = ticks_until(room, player->respawn_tick),
    };
    announce_change(room, player, PLAYER_LEFT, penalties);
    *player = (struct player){.generation = player->generation + 1};
}

void player_die(struct room *room, struct player *player, enum player_change how) {
    player->respawn_tick = room_after(room, room->settings->player.respawn_seconds);
    player->body.push = (struct vec2){0, 0};
    player->body.push_ticks = 0;
    announce_change(room, player, how, (struct penalty_timers){0});
}

void players_respawn(struct room *room) {
    for (struct player *player = room->players; player < room->players + room->seat_count;
         player++) {
        if (player->respawn_tick == 0 || room->tick < player->respawn_tick)
            continue;
        player->respawn_tick = 0;
        put_at_spawn(room, player);
        announce_change(room, player, PLAYER_RESPAWNED, (struct penalty_timers){0});
    }
}

void player_steer(const struct room *room, struct player *player, const struct input *input) {
    player->input = *input;
    if (input_is_moving(input) && player_is_alive(player) &&
        body_is_free(&player->body, room->tick))
        player->facing = (struct vec2){input->move_x, input->move_z};
}

double player_speed_at(const struct player *player, uint32_t tick) {
    double studs_s = player->stats.walk_speed_studs_s * (1 - player->carry_penalty);
    return snap(fmin(studs_s * speed_factor(&player->speed_changes, tick), WALK_MAX_STUDS_S));
}

void player_update_speed(struct player *player) {
    player->body.speed_studs_s = player_speed_at(player, 0);
}

void player_end_speed_changes(const struct room *room, struct player *player) {
    struct speed_change *changes[] = {&player->speed_changes.up, &player->speed_changes.down};
    for (size_t i = 0; i < 2; i++) {
        if (changes[i]->until != 0 && room->tick + 1 >= changes[i]->until) {
            *changes[i] = (struct speed_change){0};
            player_update_speed(player);
        }
    }
}

bool player_stop_in_hazard(const struct room *room, struct player *player) {
    const struct terrain *terrain = &room->world->terrain;
    struct segment path = player_path(player);
    struct crossing crossing;
    if (!box_set_first_hit(&terrain->deadly, path, &crossing))
        return false;
    struct vec2 inside = segment_at(path, (crossing.enter + crossing.leave) / 2);
    player->body.position =
        terrain_slide(terrain, terrain->floor, path.from, vec2_sub(inside, path.from));
    return true;
}

enum outcome player_hindrance(const struct room *room, const struct player *player) {
    /* A catch starts both. The flop is the shorter, so naming it first lets each be reported. */
    if (room->tick < player->body.knocked_until)
        return OUTCOME_KNOCKED_OVER;
    if (room->tick < player->body.stunned_until)
        return OUTCOME_STUNNED;
    return OUTCOME_DONE;
}

struct vec2 player_look(const struct player *player) {
    struct vec2 look = {player->input.look_x, player->input.look_z};
    return vec2_unit(look, vec2_unit(player->facing, player->facing));
}

struct vec2 player_saw(const struct room *room, const struct player *player,
                       const struct trail *trail, struct vec2 now) {
    /* A cap, so unlike a timer it rounds down. */
    const struct settings *settings = room->settings;
    uint32_t most = (uint32_t)fmin(settings->lag.max_rewind_seconds * settings->server.tick_rate,
                                   TRAIL_TICKS - 1);
    uint32_t viewed = player->input.view_tick;
    if (viewed == 0 || viewed >= room->tick || most == 0)
        return now;
    return trail_at(trail, room->tick - viewed > most ? room->tick - most : viewed, now);
}

void player_knock_over(struct room *room, struct player *player, struct vec2 source,
                       struct vec2 source_facing) {
    const struct settings *settings = room->settings;
    room_throw(room, &player->body, source, source_facing, settings->guardian.knock_studs);
    player_stun(room, player, settings->guardian.stun_seconds);
    player->knocked_at = room->tick;
    player->body.knocked_until = room_after(room, settings->guardian.flop_seconds);
    player_announce(room, player, ATTRIBUTE_KNOCKED_UNTIL);
}

double player_height(const struct room *room, const struct player *player) {
    if (player->knocked_at == 0 || room->tick >= player->body.knocked_until)
        return 0;
    const struct settings *settings = room->settings;
    double seconds = (double)(room->tick - player->knocked_at) / settings->server.tick_rate;
    double height =
        (settings->guardian.knock_rise - settings->movement.gravity * seconds / 2) * seconds;
    return clamp(height, 0, MAP_EXTENT_STUDS);
}

bool player_is_spinning(const struct room *room, const struct player *player) {
    return player->knocked_at != 0 &&
           room->tick - player->knocked_at <
               settings_ticks(room->settings, room->settings->guardian.spin_seconds);
}

/* An attribute without a case fails the build, whatever the compiler's flags. */
#pragma GCC diagnostic error "-Wswitch"

int64_t player_attribute(const struct room *room, const struct player *player,
                         enum attribute name) {
    switch (name) {
    case ATTRIBUTE_CARRYING:
        return player->carrying;
    case ATTRIBUTE_CHASED:
        return player->chased_by != 0;
    case ATTRIBUTE_KNOCKED_UNTIL:
        return room_time_ms(player->body.knocked_until, room->settings->server.tick_rate);
    case ATTRIBUTE_COUNT:
        break;
    }
    abort();
}

void player_announce(struct room *room, const struct player *player, enum attribute name) {
    int64_t value = player_attribute(room, player, name);
    room_emit(room, (struct game_event){EVENT_ATTRIBUTE, player->id, .attribute = {name, value}});
}

void player_answer(struct room *room, const struct player *player, uint32_t action,
                   enum outcome outcome) {
    room_emit(room, (struct game_event){EVENT_RESULT, player->id, .result = {action, outcome}});
}
