#include "server/match/lobby.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/config/table.h"
#include "server/match/recorder.h"
#include "server/replicate/describe.h"
#include "server/util/log.h"

struct lobby {
    struct lobby_info info;
    const struct context *server;
    struct rng seeds;
    enum room_changes room_changes;
    struct pause_totals pause;
    struct match *matches[PLAYERS_MAX]; /* oldest first */
    struct match_context context;
};

struct lobby *lobby_create(const struct context *context, struct connections *connections,
                           const struct world *world, struct record_sink *recordings,
                           uint64_t seed) {
    struct lobby *lobby = calloc(1, sizeof *lobby);
    if (!lobby)
        return NULL;
    lobby->server = lobby->context.server = context;
    lobby->seeds.state = seed;
    lobby->context.connections = connections;
    lobby->context.recorder = recorder_create(context, recordings);
    lobby->info.history = lobby->context.history = history_create(context);
    lobby->info.version = world_version_create(world, NULL);
    lobby->info.context = &lobby->context;
    lobby->info.counters = &lobby->context.counters;
    counters_add_world(&lobby->context.counters, world);
    if (lobby->context.recorder && lobby->info.history && lobby->info.version) {
        lobby->context.director = &lobby->info.version->director;
        return lobby;
    }
    lobby_destroy(lobby);
    return NULL;
}

void lobby_destroy(struct lobby *lobby) {
    if (!lobby)
        return;
    lobby_close_all(lobby);
    world_versions_destroy(lobby->info.version);
    recorder_destroy(lobby->context.recorder);
    history_destroy(lobby->info.history);
    free(lobby);
}

const struct lobby_info *lobby_info(const struct lobby *lobby) {
    return &lobby->info;
}

struct match *lobby_match(const struct lobby *lobby, uint32_t index) {
    uint32_t count = lobby->info.match_count;
    return index < count ? lobby->matches[count - 1 - index] : NULL;
}

struct match *lobby_find(const struct lobby *lobby, const char *name) {
    for (uint32_t i = 0; i < lobby->info.match_count; i++)
        if (strcmp(match_info(lobby->matches[i])->name, name) == 0)
            return lobby->matches[i];
    return NULL;
}

struct member *lobby_next_member(const struct lobby *lobby, uint32_t *cursor) {
    for (const struct match *match; (match = lobby_match(lobby, *cursor / ROOM_SIZE_MAX));) {
        uint32_t seat = (*cursor)++ % ROOM_SIZE_MAX;
        if (seat >= match_info(match)->room->seat_count)
            *cursor += ROOM_SIZE_MAX - seat - 1;
        else if (match_info(match)->members[seat])
            return match_info(match)->members[seat];
    }
    return NULL;
}

/* ---- Opening, stepping and closing */

static void note_change(struct lobby *lobby, enum room_changes change) {
    if (change > lobby->room_changes)
        lobby->room_changes = change;
}

enum room_changes lobby_take_room_changes(struct lobby *lobby) {
    enum room_changes changes = lobby->room_changes;
    lobby->room_changes = ROOMS_UNCHANGED;
    return changes;
}

static struct match *add_match(struct lobby *lobby, const struct match_options *options) {
    struct match *match = match_create(&lobby->context, options);
    if (!match)
        return NULL;
    lobby->matches[lobby->info.match_count++] = match;
    note_change(lobby, options->is_public ? ROOMS_CHANGED_PUBLICLY : ROOMS_CHANGED);
    return match;
}

static struct match *open_match(struct lobby *lobby, struct match_options options) {
    options.version = lobby->info.version;
    options.room = lobby->info.match_count < PLAYERS_MAX ? calloc(1, sizeof *options.room) : NULL;
    if (!options.room)
        return NULL;
    room_open(options.room, options.version->world, lobby->server->settings,
              rng_next(&lobby->seeds));
    randombytes_buf(&options.instance, sizeof options.instance);
    log_debug("room %s opened", options.name);
    return add_match(lobby, &options);
}

/* A friend may give its name to any server of a fleet, so there it has this one's id in it. */
struct match *lobby_open_public(struct lobby *lobby, uint64_t group) {
    char id[sizeof "4294967295-"] = "";
    if (lobby->server->is_in_fleet)
        snprintf(id, sizeof id, "%" PRIu32 "-", (uint32_t)store_server_id(lobby->server->store));
    char name[ROOM_NAME_SIZE];
    do
        snprintf(name, sizeof name, PUBLIC_ROOM_PREFIX "%s%" PRIu32, id,
                 ++lobby->info.public_rooms_opened);
    while (lobby_find(lobby, name));
    return open_match(lobby, (struct match_options){name, .is_public = true, .group = group});
}

/* Its name is random, so that nobody can take it first. */
struct match *lobby_open_private(struct lobby *lobby) {
    uint64_t random;
    randombytes_buf(&random, sizeof random);
    char name[ROOM_NAME_SIZE];
    snprintf(name, sizeof name, "private-%012" PRIx64, random >> 16);
    return open_match(lobby, (struct match_options){name, .is_private = true});
}

struct match *lobby_open_named(struct lobby *lobby, const char *name) {
    return open_match(lobby, (struct match_options){.name = name});
}

static void close_match(struct lobby *lobby, uint32_t at) {
    match_destroy(lobby->matches[at]);
    for (lobby->info.match_count--; at < lobby->info.match_count; at++)
        lobby->matches[at] = lobby->matches[at + 1];
    note_change(lobby, ROOMS_CHANGED);
}

void lobby_close_all(struct lobby *lobby) {
    while (lobby->info.match_count > 0)
        close_match(lobby, lobby->info.match_count - 1);
}

static bool try_to_resume(struct lobby *lobby, struct match *match) {
    if (!match_try_to_resume(match, &lobby->pause))
        return false;
    if (--lobby->info.paused_count == 0)
        log_info("play has resumed in every room after %.2f s; %" PRIu32 " of %" PRIu32
                 " players came back in time",
                 (double)(context_unix_ms(lobby->server) - lobby->info.halted_unix_ms) / SECOND_MS,
                 lobby->pause.players_back, lobby->pause.players_awaited);
    return true;
}

void lobby_step(struct lobby *lobby) {
    for (uint32_t at = lobby->info.match_count; at-- > 0;) {
        struct match *match = lobby->matches[at];
        if (!match_is_paused(match) || try_to_resume(lobby, match))
            match_step(match);
        if (match_take_party_changes(match))
            note_change(lobby, ROOMS_CHANGED);
        if (match_info(match)->member_count == 0)
            close_match(lobby, at);
    }
}

void lobby_set_neighbours(struct lobby *lobby, Nest__Neighbours *neighbours) {
    lobby->context.neighbours = neighbours->n_servers > 0 ? neighbours : NULL;
    for (uint32_t i = 0; i < lobby->info.match_count; i++)
        match_broadcast(lobby->matches[i], SERVER_MESSAGE(NEIGHBOURS, neighbours, neighbours));
}

/* ---- Reloads */

bool lobby_change_world(struct lobby *lobby, struct world *world) {
    struct world_version *version = world_version_create(world, lobby->info.version);
    if (!version)
        return false;
    version->owned = world;
    lobby->info.version = version;
    lobby->context.director = &version->director;
    counters_add_world(&lobby->context.counters, world);
    return true;
}

/* Those in the rooms that went by `before`, and now go by `now`. */
static void tell_clients(struct lobby *lobby, const struct settings *before,
                         const struct settings *now) {
    struct connections *connections = lobby->context.connections;
    bool has_new_rules = rules_differ(connections_arena(connections), before, now);
    bool has_new_progress = progress_rules_differ(before, now);
    struct connection *connection;
    for (uint32_t at = 0; (connection = connections_next(connections, &at));) {
        const struct member *member = connection_info(connection)->member;
        if (!member_is_playing(member) || member_info(member)->match->room->settings != now)
            continue;
        if (has_new_rules) {
            Nest__Rules *rules = describe_rules(connections_arena(connections), now);
            connection_send(connection, SERVER_MESSAGE(RULES, rules, rules));
        }
        if (has_new_progress)
            session_send_progress(member_info(member)->session);
    }
}

void lobby_follow_reload(struct lobby *lobby, const struct settings *before) {
    struct member *member;
    for (uint32_t at = 0; (member = lobby_next_member(lobby, &at));)
        member_refresh_stats(member);
    tell_clients(lobby, before, lobby->server->settings);

    for (struct world_version *version = lobby->info.version; version; version = version->older) {
        if (!version->settings)
            continue;
        struct settings restored = *version->settings;
        for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
            if (it->change == RELOADS)
                setting_copy(it, version->settings, lobby->server->settings);
        tell_clients(lobby, &restored, version->settings);
    }
}

/* ---- Restarts */

void lobby_begin_restore(struct lobby *lobby, uint32_t public_rooms_opened,
                         int64_t halted_unix_ms) {
    lobby->info.public_rooms_opened = public_rooms_opened;
    lobby->info.halted_unix_ms = halted_unix_ms;
}

void lobby_restore_version(struct lobby *lobby, struct world_version *version) {
    struct world_version *oldest = lobby->info.version;
    while (oldest->older)
        oldest = oldest->older;
    oldest->older = version;
    counters_add_world(&lobby->context.counters, version->world);
}

struct match *lobby_restore_match(struct lobby *lobby, const struct match_options *options) {
    struct match *match = add_match(lobby, options);
    if (!match)
        return NULL;
    match_pause(match);
    lobby->info.paused_count++;
    return match;
}
