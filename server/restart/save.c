#include "server/restart/save.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/config/config.h"
#include "server/config/watched_patch.h"
#include "server/game/pack.h"
#include "server/mods/call.h"
#include "server/replicate/build.h"
#include "server/restart/save_format.h"

/* Messages laid end to end read as one, so the save is built and written a piece at a time. */
struct packer {
    const struct context *context;
    struct connections *connections; /* for their arena */
    const struct lobby *lobby;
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
    const struct context *context = packer->context;
    const struct lobby_info *lobby = lobby_info(packer->lobby);
    uint8_t id[SAVE_ID_BYTES];
    randombytes_buf(id, sizeof id);
    Saved__Server heading = SAVED__SERVER__INIT;
    heading.id = (ProtobufCBinaryData){sizeof id, id};
    /* Starts that keep failing must not keep a save young. */
    bool has_only_restored = context->tick_count == 0 && lobby->paused_count > 0;
    heading.unix_ms = has_only_restored ? lobby->halted_unix_ms : context_unix_ms(context);
    heading.public_key = (ProtobufCBinaryData){NOISE_KEY_BYTES, (uint8_t *)context->key->public};
    heading.public_rooms_opened = lobby->public_rooms_opened;
    heading.server_id = store_server_id(context->store);
    append(packer, &heading);
}

/* ---- World versions */

struct patch_list {
    struct arena *arena;
    Saved__WorldVersion *version;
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
    list->version->patches[list->version->n_patches++] = patch;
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

static void pack_version(struct packer *packer, const struct world_version *version) {
    struct arena *arena = connections_arena(packer->connections);
    const struct director *director = &version->director;
    Saved__WorldVersion *saved = SAVED(arena, world_version);
    BUILD_LIST(arena, saved, orders, version->world->special_event_count);
    for (uint32_t i = 0; i < saved->n_orders; i++) {
        saved->orders[i] = SAVED(arena, world_version__order);
        saved->orders[i]->event = wire_text(version->world->special_events[i].id);
        saved->orders[i]->is_running = director->orders[i].is_running;
        saved->orders[i]->until_unix_ms = director->orders[i].until_unix_ms;
    }
    if (director->patch_count > 0)
        add_patches(arena, saved, director);

    saved->rules = config_rules_text(
        version->settings ? version->settings : packer->context->settings, version->world);
    packer->has_failed |= !saved->rules;
    APPEND(packer, world_versions, saved);
    free(saved->rules);
}

/* ---- Matches */

static ProtobufCBinaryData credential_of(const struct account_info *account) {
    return (ProtobufCBinaryData){CREDENTIAL_BYTES, (uint8_t *)account->credential.hash};
}

static Saved__Match__Member *saved_from_member(struct arena *arena, const struct member *member,
                                               uint64_t now_ms) {
    const struct member_state *state = &member_info(member)->state;
    Saved__Match__Member *saved = SAVED(arena, match__member);
    saved->seat = member_info(member)->seat;
    saved->credential = credential_of(member_account(member));
    saved->host = ip_to_v4(state->address.host);
    saved->port = state->address.port;
    if (!ip_is_v4(state->address.host))
        saved->ipv6_host =
            (ProtobufCBinaryData){sizeof(struct ip), (uint8_t *)&state->address.host};
    if (state->grace_until_ms > now_ms)
        saved->grace_ms = (uint32_t)(state->grace_until_ms - now_ms);
    saved->is_awaited = state->is_awaited;
    saved->is_to_die = state->is_to_die;
    saved->is_kicked = state->is_kicked;
    saved->look = wire_text(state->look);
    saved->party = state->party;
    const struct booking *booking =
        seating_find_party(&member_info(member)->match->seating, state->party);
    if (booking && booking->until_ms > now_ms)
        saved->party_hold_ms = (uint32_t)(booking->until_ms - now_ms);
    return saved;
}

static void add_mods(struct arena *arena, Saved__Match *saved, const struct mod_room *room) {
    const struct mod_state *state = &room->owners[ROOM_OWNER]->state;
    if (state->mods) {
        char *text = mod_state_format(state);
        saved->mod_state = memcpy(build_take(arena, strlen(text) + 1), text, strlen(text) + 1);
        free(text);
    }
    BUILD_LIST(arena, saved, effects, room->effect_count);
    for (uint32_t i = 0; i < room->effect_count; i++) {
        const struct effect *effect = &room->effects[i];
        Saved__Match__Effect *out = saved->effects[i] = SAVED(arena, match__effect);
        out->kind = effect->kind;
        out->entity = effect->entity;
        out->ticks = effect->ticks;
        out->speed_thousandths = effect->speed_thousandths;
        out->throw_x = effect->throw_x;
        out->throw_z = effect->throw_z;
    }
}

static void pack_match(struct packer *packer, const struct match_info *match) {
    struct arena *arena = connections_arena(packer->connections);
    Saved__Match *saved = SAVED(arena, match);
    saved->members = build_take(arena, sizeof match->members);
    for (uint32_t seat = 0; seat < match->room->seat_count; seat++)
        if (match->room->players[seat].id != 0)
            saved->members[saved->n_members++] =
                saved_from_member(arena, match->members[seat], packer->context->now_ms);
    if (saved->n_members == 0)
        return;

    saved->name = wire_text(match->name);
    saved->instance = match->instance;
    saved->is_public = match->is_public;
    saved->is_private = match->is_private;
    saved->group = match->seating.group.id;
    for (const struct world_version *it = lobby_info(packer->lobby)->version; it != match->version;
         it = it->older)
        saved->world_version++;
    saved->patches_heard = match->patches_heard;
    if (match->mod_room)
        add_mods(arena, saved, match->mod_room);
    saved->layout = ROOM_LAYOUT;
    saved->room.data = room_pack(match->room, &saved->room.len);
    packer->has_failed |= !saved->room.data;
    if (saved->room.data)
        APPEND(packer, matches, saved);
    free(saved->room.data);
    packer->match_count++;
}

/* ---- Accounts */

struct write_list {
    struct arena *arena;
    Saved__Account *account;
};

static void add_write(void *context, const struct profile_write *write, struct write_cause cause) {
    struct write_list *list = context;
    list->account->writes[list->account->n_writes++] = saved_from_write(list->arena, write, cause);
}

static void pack_account(struct packer *packer, const struct account *account) {
    const struct account_info *info = account_info(account);
    struct arena *arena = connections_arena(packer->connections);
    Saved__Account *saved = SAVED(arena, account);
    saved->credential = credential_of(info);
    saved->ticket = (ProtobufCBinaryData){TICKET_BYTES, (uint8_t *)info->ticket};
    struct penalty_timers penalties = account_penalties_left(account);
    saved->stun_ticks = penalties.stun_ticks;
    saved->knock_ticks = penalties.knock_ticks;
    saved->respawn_ticks = penalties.respawn_ticks;

    if (!info->is_abandoned) {
        saved->player = info->live.id;
        saved->fence = info->fence;
        saved->writes = build_take(arena, info->writes_waiting * sizeof(void *));
        account_visit_writes(account, add_write, &(struct write_list){arena, saved});
    }
    APPEND(packer, accounts, saved);
    packer->write_count += (uint32_t)saved->n_writes;
}

/* ---- The whole */

static void pack_all(struct packer *packer, struct accounts *accounts) {
    const struct lobby_info *lobby = lobby_info(packer->lobby);
    pack_heading(packer);
    for (const struct world_version *it = lobby->version; it && lobby->match_count; it = it->older)
        pack_version(packer, it);
    for (uint32_t i = 0; i < lobby->match_count; i++) {
        match_halt(lobby_match(packer->lobby, i));
        pack_match(packer, match_info(lobby_match(packer->lobby, i)));
    }
    for (struct account *it = NULL; (it = accounts_next(accounts, it));) {
        account_try_save(it);
        if (account_info(it)->member || !account_info(it)->is_abandoned)
            pack_account(packer, it);
    }
}

uint8_t *save_pack(const struct context *context, struct connections *connections,
                   struct accounts *accounts, struct lobby *lobby, size_t *size) {
    char *bytes = NULL;
    struct packer packer = {context, connections, lobby, .out = open_memstream(&bytes, size)};
    if (!packer.out)
        return NULL;
    packer.has_failed = fwrite((char[SAVE_HEAD_BYTES]){0}, SAVE_HEAD_BYTES, 1, packer.out) != 1;
    pack_all(&packer, accounts);
    if (fclose(packer.out) != 0 || packer.has_failed ||
        packer.match_count + packer.write_count == 0) {
        free(bytes);
        return NULL;
    }
    save_finish((uint8_t *)bytes, *size);
    return (uint8_t *)bytes;
}
