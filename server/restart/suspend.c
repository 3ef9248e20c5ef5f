/* The old process's half of a restart: halts play, and packs what the next one needs. */
#include <sodium.h>
#include <string.h>

#include "server/accounts/account.h"
#include "server/config/watched_patch.h"
#include "server/fleet/fleet.h"
#include "server/game/pack.h"
#include "server/game/rules.h"
#include "server/match/match.h"
#include "server/match/member.h"
#include "server/match/recorder.h"
#include "server/net/connection.h"
#include "server/replicate/build.h"
#include "server/restart/save.h"
#include "server/restart/save_format.h"

/* Messages laid end to end read as one, so the save is built and written a piece at a time. */
struct packer {
    struct server *server;
    FILE *out;
    bool has_failed;
    uint32_t match_count, write_count;
};

static void append(struct packer *packer, const Saved__Server *piece) {
    uint8_t *bytes = malloc(saved__server__get_packed_size(piece));
    size_t size = bytes ? saved__server__pack(piece, bytes) : 0;
    packer->has_failed |= !bytes || fwrite(bytes, 1, size, packer->out) != size;
    free(bytes);
}

#define APPEND(packer, field, one)                                                                 \
    append(packer, &(Saved__Server){.base = PROTOBUF_C_MESSAGE_INIT(&saved__server__descriptor),   \
                                    .n_##field = 1,                                                \
                                    .field = &(one)})

static void pack_heading(struct packer *packer) {
    const struct server *server = packer->server;
    uint8_t id[SAVE_ID_BYTES];
    randombytes_buf(id, sizeof id);
    Saved__Server heading = SAVED__SERVER__INIT;
    heading.id = (ProtobufCBinaryData){sizeof id, id};
    /* Starts that keep failing must not keep a save young. */
    bool has_only_restored = server->stats.ticks == 0 && server->pause.room_count > 0;
    heading.unix_ms = has_only_restored ? server->pause.halted_unix_ms : server_unix_ms(server);
    heading.public_key = (ProtobufCBinaryData){NOISE_KEY_BYTES, (uint8_t *)server->key->public};
    heading.public_rooms_opened = server->public_rooms_opened;
    heading.server_id = store_server_id(server->store);
    append(packer, &heading);
}

/* ---- World versions */

struct patch_list {
    struct arena *arena;
    Saved__WorldVersion *world_version;
    uint32_t species, sense;
};

static void add_patch(void *context, const char *name, const char *value) {
    struct patch_list *list = context;
    Saved__WorldVersion__Patch *patch = SAVED(list->arena, world_version__patch);
    size_t size = strlen(name) + strlen(value) + sizeof "=";
    patch->species = list->species;
    patch->sense = list->sense;
    patch->assignment = build_take(list->arena, size);
    snprintf(patch->assignment, size, "%s=%s", name, value);
    list->world_version->patches[list->world_version->n_patches++] = patch;
}

static void add_patches(struct arena *arena, Saved__WorldVersion *saved,
                        const struct director *director) {
    const struct world *world = director->world;
    saved->patch_count = director->patch_count;
    saved->patches = build_take(arena, sizeof(void *[SPECIES_MAX][WATCHES_MAX][WATCHED_OPTIONS]));
    struct patch_list list = {arena, saved, 0, 0};
    for (; list.species < world->species_count; list.species++)
        for (list.sense = 0; list.sense < world->species[list.species].watch_count; list.sense++)
            watched_list(world, &director->watches[list.species][list.sense], add_patch, &list);
}

static void pack_world_version(struct packer *packer, const struct world_version *world_version) {
    struct arena *arena = server_fresh_arena(packer->server);
    const struct director *director = &world_version->director;
    Saved__WorldVersion *saved = SAVED(arena, world_version);
    BUILD_LIST(arena, saved, orders, world_version->world->special_event_count);
    for (uint32_t i = 0; i < saved->n_orders; i++) {
        saved->orders[i] = SAVED(arena, world_version__order);
        saved->orders[i]->event = wire_text(world_version->world->special_events[i].id);
        saved->orders[i]->is_running = director->orders[i].is_running;
        saved->orders[i]->until_unix_ms = director->orders[i].until_unix_ms;
    }
    if (director->patch_count > 0)
        add_patches(arena, saved, director);

    saved->rules =
        config_rules_text(server_settings_for(packer->server, world_version), world_version->world);
    packer->has_failed |= !saved->rules;
    APPEND(packer, world_versions, saved);
    free(saved->rules);
}

/* ---- Matches */

static ProtobufCBinaryData credential_of(struct account *account) {
    return (ProtobufCBinaryData){CREDENTIAL_BYTES, account->credential.hash};
}

static Saved__Match__Member *saved_from_member(const struct server *server, struct arena *arena,
                                               const struct member *member) {
    Saved__Match__Member *saved = SAVED(arena, match__member);
    saved->seat = member->seat;
    saved->credential = credential_of(member->account);
    saved->host = member->host;
    if (member->grace_until_ms > server->now_ms)
        saved->grace_ms = (uint32_t)(member->grace_until_ms - server->now_ms);
    saved->is_awaited = member->is_awaited;
    saved->is_to_die = member->is_to_die;
    saved->is_kicked = member->is_kicked;
    return saved;
}

static void pack_match(struct packer *packer, struct match *match) {
    struct arena *arena = server_fresh_arena(packer->server);
    Saved__Match *saved = SAVED(arena, match);
    saved->members = build_take(arena, sizeof match->members);
    for (uint32_t seat = 0; seat < match->room.seat_count; seat++) {
        struct player *player = &match->room.players[seat];
        if (player->id == 0)
            continue;
        /* A hold belongs to the connection that began it. */
        take_cancel(&match->room, player);
        saved->members[saved->n_members++] =
            saved_from_member(packer->server, arena, match->members[seat]);
    }
    if (saved->n_members == 0)
        return;

    saved->name = match->name;
    saved->instance = match->instance;
    saved->is_public = match->is_public;
    for (const struct world_version *it = packer->server->world_version; it != match->world_version;
         it = it->older)
        saved->world_version++;
    saved->patches_heard = match->patches_heard;
    saved->layout = ROOM_LAYOUT;
    saved->room.data = room_pack(&match->room, &saved->room.len);
    packer->has_failed |= !saved->room.data;
    if (saved->room.data)
        APPEND(packer, matches, saved);
    free(saved->room.data);
    packer->match_count++;
}

/* ---- Accounts */

static void pack_account(struct packer *packer, struct account *account) {
    struct arena *arena = server_fresh_arena(packer->server);
    Saved__Account *saved = SAVED(arena, account);
    saved->credential = credential_of(account);
    saved->ticket = (ProtobufCBinaryData){TICKET_BYTES, account->ticket};
    struct penalty_timers penalties = member_penalties_left(packer->server, account);
    saved->stun_ticks = penalties.stun_ticks;
    saved->knock_ticks = penalties.knock_ticks;
    saved->respawn_ticks = penalties.respawn_ticks;

    if (!account->is_abandoned) {
        saved->player = account->live.id;
        saved->fence = account->fence;
        saved->writes = build_take(arena, account->writes_waiting * sizeof(void *));
        for (const struct pending_write *it = STAILQ_FIRST(&account->writes); it;
             it = STAILQ_NEXT(it, place))
            saved->writes[saved->n_writes++] =
                saved_from_write(arena, &it->job.write.change, it->cause);
    }
    APPEND(packer, accounts, saved);
    packer->write_count += (uint32_t)saved->n_writes;
}

/* ---- The whole */

static void pack_server(struct packer *packer) {
    struct server *server = packer->server;
    pack_heading(packer);
    for (const struct world_version *it = server->world_version; it && server->matches;
         it = it->older)
        pack_world_version(packer, it);
    for (struct match *match = server->matches; match; match = match->next)
        pack_match(packer, match);
    for (size_t i = 0; i < ACCOUNT_BUCKETS; i++) {
        for (struct account *account = server->accounts[i]; account; account = account->next) {
            account_save(server, account);
            if (account->member || !account->is_abandoned)
                pack_account(packer, account);
        }
    }
}

static uint8_t *pack(struct server *server, size_t *size) {
    char *bytes = NULL;
    struct packer packer = {.server = server, .out = open_memstream(&bytes, size)};
    if (!packer.out)
        return NULL;
    packer.has_failed = fwrite((char[SAVE_HEAD_BYTES]){0}, SAVE_HEAD_BYTES, 1, packer.out) != 1;
    pack_server(&packer);
    if (fclose(packer.out) != 0 || packer.has_failed ||
        packer.match_count + packer.write_count == 0) {
        free(bytes);
        return NULL;
    }
    save_finish((uint8_t *)bytes, *size);
    return (uint8_t *)bytes;
}

static void halt_rooms(struct server *server) {
    server->is_stopping = true;
    for (uint32_t link = 0; server->stats.connections > 0; link++) {
        struct connection *connection = &server->connections[link];
        if (connection->member)
            connection->member->is_awaited = true;
        connection_end(server, connection, GOODBYE(SHUTTING_DOWN));
    }
    /* Before packing changes a room outside its step, which no rerun could follow. */
    for (struct match *match = server->matches; match; match = match->next)
        recorder_end(server, match, "the server stopped");
}

/* The last step sees everybody off, and delivers the eggs that are in the safe zone. */
static void end_rooms(struct server *server) {
    server_stop(server);
    matches_step(server);
}

uint8_t *server_suspend(struct server *server, size_t *size) {
    server->hold_seconds = server->settings->restart.keep_seconds;
    if (server->hold_seconds > 0)
        halt_rooms(server);
    else
        end_rooms(server);
    uint8_t *save = pack(server, size);
    if (server->fleet)
        server->fleet->keeps_rooms = save && server->matches;
    matches_destroy(server);
    return save;
}
