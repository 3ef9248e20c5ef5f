#include "server/net/match.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/game/speed.h"
#include "server/net/publish.h"
#include "server/net/story.h"
#include "server/ops/log.h"

struct match *match_open(struct server *server, const char *name, bool is_public) {
    struct match *match = calloc(1, sizeof *match);
    if (!match)
        return NULL;
    uint64_t seed = rng_next(&server->seeds);
    room_open(&match->room, server->world, server->settings, seed);
    match->scene = scene_create(&match->room);
    if (!match->scene) {
        free(match);
        return NULL;
    }

    snprintf(match->name, sizeof match->name, "%s", name);
    match->is_public = is_public;
    match->next = server->matches;
    server->matches = match;
    server->stats.rooms++;
    log_debug("room %s opened", name);
    return match;
}

bool match_seat(struct server *server, struct match *match, struct connection *connection,
                const char *name) {
    struct member *member = calloc(1, sizeof *member);
    if (!member)
        return false;
    while (match->members[member->seat])
        member->seat++;
    member->match = match;
    member->connection = connection;
    snprintf(member->name, sizeof member->name, "%s", name);

    connection->member = match->members[member->seat] = member;
    match->member_count++;
    server->stats.players++;
    return true;
}

static void unseat(struct server *server, struct member *member) {
    member->match->members[member->seat] = NULL;
    member->match->member_count--;
    server->stats.players--;
    base_clear(&member->base);
    free(member);
}

void match_dismiss(struct server *server, struct member *member) {
    if (member->phase == MEMBER_JOINING) {
        unseat(server, member);
        return;
    }
    member->phase = MEMBER_LEAVING;
    member->connection = NULL;
}

static void close_match(struct server *server, struct match *match) {
    for (uint32_t seat = 0; seat < match->room.seat_count; seat++)
        if (match->members[seat])
            unseat(server, match->members[seat]);
    log_debug("room %s closed", match->name);
    server->stats.rooms--;
    free(match->scene);
    free(match);
}

/* ---- Commands in */

static struct standing standing_of(const struct server *server, const struct member *member) {
    const struct settings *settings = server->settings;
    return (struct standing){
        .walk_speed_studs_s = walk_speed_studs_s(settings, settings->player.starting_speed),
        .pickup_refusal =
            base_has_room(&member->base, settings) ? OUTCOME_DONE : OUTCOME_INVENTORY_FULL,
    };
}

static struct command *add_play(struct server *server, struct member *member, struct command *out) {
    struct input_queue *queue = &member->connection->inputs;
    bool is_holding = member->match->room.players[member->seat].hold.active;
    out->kind = COMMAND_INPUT;
    out->seat = member->seat;
    server->stats.inputs_applied += input_queue_take(queue, is_holding, &out->input);
    server->stats.player_ticks++;
    out++;

    for (int i = 0; i < ACTIONS_PER_TICK_MAX && input_queue_take_action(queue, &out->action); i++) {
        out->kind = COMMAND_ACTION;
        out->seat = member->seat;
        out++;
    }
    return out;
}

/* Returns where the next member's commands go. */
static struct command *add_commands(struct server *server, struct member *member,
                                    struct command *out) {
    if (member->phase == MEMBER_LEAVING) {
        *out++ = (struct command){.kind = COMMAND_LEAVE, .seat = member->seat};
        return out;
    }
    if (member->phase == MEMBER_JOINING) {
        *out++ = (struct command){COMMAND_JOIN, member->seat,
                                  .join = {.standing = standing_of(server, member)}};
        member->phase = MEMBER_PLAYING;
    } else if (member->standing_changed) {
        *out++ = (struct command){COMMAND_STANDING, member->seat,
                                  .standing = standing_of(server, member)};
    }
    member->standing_changed = false;
    return add_play(server, member, out);
}

/* ---- Events out */

static void take_in(struct server *server, struct match *match, const struct event *event) {
    if (event->kind == EVENT_EGG && event->egg.change == EGG_DELIVERED) {
        struct member *member = match->members[entity_index(event->subject)];
        base_receive(&member->base, server->settings, &event->egg.now);
        member->standing_changed = true;
        server->stats.deliveries++;
    } else if (event->kind == EVENT_PLAYER && event->player.change == PLAYER_LEFT) {
        unseat(server, match->members[entity_index(event->subject)]);
    }
}

static void step(struct server *server, struct match *match) {
    struct command *end = server->commands;
    for (uint32_t seat = 0; seat < match->room.seat_count; seat++)
        if (match->members[seat])
            end = add_commands(server, match->members[seat], end);

    struct events *events = &server->events;
    room_step(&match->room, server->commands, (size_t)(end - server->commands), events);
    scene_update(match->scene, &match->room);

    for (uint32_t i = 0; i < events->count; i++) {
        if (server->settings->log.heists)
            story_log(match, &events->list[i]);
        take_in(server, match, &events->list[i]);
    }
    publish(server, match, events);
}

void matches_step(struct server *server) {
    for (struct match **place = &server->matches; *place;) {
        struct match *match = *place;
        step(server, match);
        if (match->member_count > 0) {
            place = &match->next;
        } else {
            *place = match->next;
            close_match(server, match);
        }
    }
}

void matches_destroy(struct server *server) {
    while (server->matches) {
        struct match *match = server->matches;
        server->matches = match->next;
        close_match(server, match);
    }
}
