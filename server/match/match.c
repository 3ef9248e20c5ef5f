#include "server/match/match.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/prefetch.h"
#include "server/accounts/account.h"
#include "server/accounts/inventory.h"
#include "server/fleet/fleet.h"
#include "server/match/event_log.h"
#include "server/match/member.h"
#include "server/match/pause.h"
#include "server/match/publish.h"
#include "server/match/recorder.h"
#include "server/net/connection.h"
#include "server/util/log.h"

struct match *match_open(struct server *server, const char *name, bool is_public) {
    struct match *match = calloc(1, sizeof *match);
    if (!match)
        return NULL;
    uint64_t seed = rng_next(&server->seeds);
    room_open(&match->room, server->world_version->world, server->settings, seed);
    match->scene = scene_create(&match->room);
    if (!match->scene) {
        free(match);
        return NULL;
    }

    snprintf(match->name, sizeof match->name, "%s", name);
    randombytes_buf(&match->instance, sizeof match->instance);
    match->world_version = server->world_version;
    match->is_public = is_public;
    match_enlist(server, match);
    log_debug("room %s opened", name);
    return match;
}

void match_enlist(struct server *server, struct match *match) {
    match->world_version->room_count++;
    match->next = server->matches;
    server->matches = match;
    server->stats.rooms++;
    fleet_note_rooms(server, match->is_public);
}

static void close_match(struct server *server, struct match *match) {
    recorder_end(server, match, match->member_count > 0 ? "the server stopped" : "the room closed");
    for (uint32_t seat = 0; seat < match->room.seat_count; seat++)
        if (match->members[seat])
            member_destroy(server, match->members[seat], (struct penalty_timers){0});
    log_debug("room %s closed", match->name);
    server->stats.rooms--;
    fleet_note_rooms(server, false);
    match->world_version->room_count--;
    free(match->story);
    free(match->scene);
    free(match);
}

static struct member *subject_of(const struct match *match, const struct game_event *event) {
    return match->members[entity_index(event->subject)];
}

static void narrate(const struct server *server, struct match *match,
                    const struct game_event *event) {
    bool is_watched = server->now_ms < match->watched_until_ms;
    char line[EVENT_LOG_LINE_SIZE];
    if (!(is_watched || server->settings->log.heists) || !story_tell(match, event, line))
        return;
    if (server->settings->log.heists)
        log_info("%s: %s", match->name, line);
    if (is_watched)
        memcpy(match->story->lines[match->story->count++ % EVENT_LOG_LINES], line, sizeof line);
}

static void take_in(struct server *server, struct match *match, const struct game_event *event) {
    narrate(server, match, event);
    counters_add_event(&server->tally, match->room.world, event);
    if (event->kind == EVENT_EGG && event->egg.change == EGG_DELIVERED)
        inventory_deliver(server, subject_of(match, event), &event->egg.now);
}

static void see_off_leavers(struct server *server, struct match *match,
                            const struct game_events *events) {
    for (const struct game_event *event = events->list; event < events->list + events->count;
         event++) {
        if (event->kind == EVENT_PLAYER && event->player.change == PLAYER_LEFT) {
            struct account *account = subject_of(match, event)->account;
            member_destroy(server, subject_of(match, event), event->player.penalties);
            account_save(server, account);
        }
    }
}

/* Each loop needs what the one before it asked for. */
static void prefetch_match(const struct match *match) {
    struct member *const *end = match->members + match->room.seat_count;
    for (struct member *const *it = match->members; it < end; it++) {
        if (!*it)
            continue;
        prefetch(*it, sizeof **it);
        prefetch(&match->room.players[it - match->members], offsetof(struct player, trail));
    }
    for (struct member *const *it = match->members; it < end; it++) {
        if (!*it || !(*it)->connection)
            continue;
        prefetch(&(*it)->account->has_unwritten_changes, 1);
        connection_prefetch((*it)->connection);
    }
    scene_prefetch(match->scene);
    for (struct member *const *it = match->members; it < end; it++)
        if (*it && (*it)->connection)
            viewer_prefetch((*it)->connection->viewer, match->scene);
}

static void step(struct server *server, struct match *match) {
    prefetch_match(match);
    struct command *end = director_add_commands(&match->world_version->director, &match->room,
                                                &match->patches_heard, server->commands);
    for (uint32_t seat = 0; seat < match->room.seat_count; seat++)
        if (match->members[seat])
            end = member_add_commands(server, match->members[seat], end);

    struct game_events *events = &server->events;
    size_t count = (size_t)(end - server->commands);
    recorder_before_step(server, match, server->commands, count);
    room_step(&match->room, server->commands, count, events);
    recorder_after_step(server, match, events);
    for (uint32_t i = 0; i < events->count; i++)
        take_in(server, match, &events->list[i]);

    scene_update(match->scene, &match->room);
    publish(server, match, events);
    see_off_leavers(server, match, events);

    for (uint32_t seat = 0; seat < match->room.seat_count; seat++)
        if (match->members[seat])
            inventory_tick(server, match->members[seat]);
}

void matches_step(struct server *server) {
    for (struct match **place = &server->matches; *place;) {
        struct match *match = *place;
        if (!pause_holds(server, match))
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
