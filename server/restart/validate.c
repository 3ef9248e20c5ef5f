#include "server/restart/validate.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "server/accounts/names.h"
#include "server/config/table.h"
#include "server/game/pack.h"
#include "server/store/database.h"
#include "server/util/log.h"
#include "server/util/rate.h"

/* Twice what a player can have waiting: an egg for each of their places, and a few orders. */
enum { WRITES_MAX = 2 * (INVENTORY_MAX + SLOTS_MAX) };

static bool is_valid_account(const Saved__Account *account) {
    struct profile_write write;
    struct write_cause cause;
    for (size_t i = 0; i < account->n_writes; i++)
        if (!write_from_saved(account->writes[i], &write, &cause))
            return false;
    return account->n_writes <= WRITES_MAX && account->credential.len == CREDENTIAL_BYTES &&
           account->ticket.len == TICKET_BYTES;
}

static bool is_ours(const Saved__Server *save, struct save_check *check) {
    if (save->id.len != SAVE_ID_BYTES || save->public_key.len != NOISE_KEY_BYTES)
        return PROBLEM(check->why, "it is damaged: it has no heading");
    if (memcmp(save->public_key.data, check->key->public, NOISE_KEY_BYTES) != 0)
        return PROBLEM(check->why, "it was made with another database");
    for (size_t i = 0; i < save->n_accounts; i++)
        if (!is_valid_account(save->accounts[i]))
            return PROBLEM(check->why, "it is damaged: a player's record makes no sense");
    return true;
}

static enum store_status load_profile(struct database *database, const Saved__Account *saved,
                                      uint64_t saved_by, struct profile *profile) {
    struct credential credential = saved_credential(saved->credential);
    if (saved->player == 0)
        return STORE_NOT_FOUND;
    if (database->resume)
        return database->resume(database, &credential, saved->fence, saved_by, profile);
    /* An SQLite file that was moved to PostgreSQL has the same key, but not what happened since. */
    return saved->fence == 0 ? database->load(database, &credential, profile) : STORE_FENCED;
}

/* Their secret may have been replaced since the save. Its writes are still theirs, so the record
 * takes the new credential. Its character has the old one, and so is left to nobody. */
static enum store_status load_under_new_credential(struct database *database, Saved__Account *saved,
                                                   uint64_t saved_by, struct profile *profile) {
    struct store_find find = {0};
    snprintf(find.who, sizeof find.who, "id:%" PRIu64, saved->player);
    enum store_status status = database->find(database, &find);
    if (status != STORE_OK)
        return status;
    profile_clear(&find.profile);
    free(find.sold);
    memcpy(saved->credential.data, find.credential.hash, CREDENTIAL_BYTES);
    return load_profile(database, saved, saved_by, profile);
}

static bool load_profiles(struct saved_state *state, struct save_check *check) {
    const Saved__Server *save = state->save;
    struct database *database = check->database;
    state->profiles = calloc(save->n_accounts + 1, sizeof *state->profiles);
    if (!state->profiles)
        return PROBLEM(check->why, "out of memory");

    for (size_t i = 0; i < save->n_accounts; i++) {
        struct profile profile = {0};
        enum store_status status =
            load_profile(database, save->accounts[i], save->server_id, &profile);
        if (status == STORE_NOT_FOUND)
            status =
                load_under_new_credential(database, save->accounts[i], save->server_id, &profile);
        if (status == STORE_FENCED)
            log_warning("player %" PRIu64 " was taken over by another server; discarded their "
                        "character, and any of their last %zu saves that the stop did not finish",
                        save->accounts[i]->player, save->accounts[i]->n_writes);
        else if (status != STORE_OK && status != STORE_NOT_FOUND)
            return PROBLEM(check->why, "cannot load its players: %s", database->problem(database));
        /* Whoever was deleted meanwhile may have come back as a new player. */
        if (status == STORE_OK && profile.id == save->accounts[i]->player)
            state->profiles[i] = profile;
        else if (status == STORE_OK)
            profile_clear(&profile);
    }
    return true;
}

/* ---- World versions */

static void note_problem(void *context, enum config_severity severity, const char *message) {
    if (severity == CONFIG_ERROR)
        PROBLEM((char *)context, "its rules no longer load: %s", message);
}

/* Takes the configuration's world. Whatever does not rule a room is as the new server has it. */
static struct world_version *version_of(struct config *saved, const struct settings *present) {
    struct world_version *version = world_version_create(saved->world, NULL);
    if (!version)
        return NULL;
    version->owned = saved->world;
    saved->world = NULL;
    version->settings = malloc(sizeof *version->settings);
    if (version->settings) {
        *version->settings = *present;
        for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
            if (setting_is_for_room(it))
                setting_copy(it, version->settings, &saved->settings);
        if (balance_find_escapes(version->world, version->settings, version->escapes))
            return version;
    }
    world_versions_destroy(version);
    return NULL;
}

/* Leaves `version` NULL if the rules are the present ones, which an older release may have
 * worded otherwise. */
static bool unpack_version(const char *rules, const char *present_rules, struct save_check *check,
                           struct world_version **version) {
    if (strcmp(rules, present_rules) == 0)
        return true;
    struct config_source source = {.path = "the saved rules", .text = rules};
    struct config *saved = config_load(&source, note_problem, check->why);
    if (!saved)
        return false;

    const struct settings *present = &check->config->settings;
    bool keeps_time = saved->settings.server.tick_rate == present->server.tick_rate;
    char *reworded = config_rules_text(&saved->settings, saved->world);
    bool is_same = reworded && strcmp(reworded, present_rules) == 0;
    if (keeps_time && !is_same)
        *version = version_of(saved, present);
    free(reworded);
    config_free(saved);
    return is_same || *version ||
           PROBLEM(check->why, "%s", keeps_time ? "out of memory" : "server.tick_rate has changed");
}

static bool has_room(const Saved__Server *save, size_t version) {
    for (size_t i = 0; i < save->n_matches; i++)
        if (save->matches[i]->world_version == version)
            return true;
    return false;
}

static bool unpack_versions(struct saved_state *state, struct save_check *check) {
    const Saved__Server *save = state->save;
    char *present_rules = config_rules_text(&check->config->settings, check->config->world);
    bool is_good = present_rules != NULL;
    for (size_t i = 0; is_good && i < save->n_world_versions; i++)
        if (has_room(save, i))
            is_good = unpack_version(save->world_versions[i]->rules, present_rules, check,
                                     &state->versions[i]);
    state->has_same_newest_version =
        is_good && save->n_world_versions > 0 &&
        (has_room(save, 0) ? !state->versions[0]
                           : strcmp(save->world_versions[0]->rules, present_rules) == 0);
    free(present_rules);
    return is_good;
}

/* ---- Rooms */

/* Every character has its member, and every member its character. */
static bool has_valid_seats(const Saved__Match *saved, const struct room *room) {
    size_t count = 0;
    for (uint32_t seat = 0; seat < room->seat_count; seat++) {
        if (room->players[seat].id == 0)
            continue;
        if (count == saved->n_members || saved->members[count]->seat != seat ||
            saved->members[count]->credential.len != CREDENTIAL_BYTES)
            return false;
        count++;
    }
    return count == saved->n_members && count > 0 && room->tick > 0;
}

static bool unpack_room(const struct saved_state *state, const struct config *present,
                        const Saved__Match *saved, struct saved_room *out) {
    if (saved->world_version >= state->save->n_world_versions ||
        !room_name_clean(saved->name, out->name) || out->name[0] == '\0')
        return false;
    const struct world_version *version = state->versions[saved->world_version];
    struct packed_room packed = {saved->layout, saved->room.data, saved->room.len};
    return room_unpack(out->room, version ? version->world : present->world,
                       version ? version->settings : &present->settings, packed) &&
           has_valid_seats(saved, out->room);
}

/* A player finds a room by its name, and the store an egg by its room's instance. */
static bool is_repeat(const struct saved_state *state, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (state->save->matches[i]->instance == state->save->matches[index]->instance ||
            strcmp(state->rooms[i].name, state->rooms[index].name) == 0)
            return true;
    return false;
}

static bool unpack_rooms(struct saved_state *state, struct save_check *check) {
    const Saved__Server *save = state->save;
    if (save->n_matches > PLAYERS_MAX)
        return PROBLEM(check->why, "it holds more than %d rooms", PLAYERS_MAX);
    state->versions = calloc(save->n_world_versions + 1, sizeof(struct world_version *));
    state->rooms = calloc(save->n_matches, sizeof *state->rooms);
    if (!state->versions || !state->rooms || !unpack_versions(state, check))
        return false;

    for (size_t i = 0; i < save->n_matches; i++) {
        struct saved_room *it = &state->rooms[i];
        it->room = calloc(1, sizeof *it->room);
        if (!it->room)
            return PROBLEM(check->why, "out of memory");
        if (!unpack_room(state, check->config, save->matches[i], it))
            return PROBLEM(check->why, "it holds a room that this nestd cannot run");
        if (is_repeat(state, i))
            return PROBLEM(check->why, "it holds the room %s twice", it->name);
    }
    return true;
}

static void drop_rooms(struct saved_state *state) {
    for (size_t i = 0; state->rooms && i < state->save->n_matches; i++)
        free(state->rooms[i].room);
    for (size_t i = 0; state->versions && i < state->save->n_world_versions; i++)
        world_versions_destroy(state->versions[i]);
    free(state->rooms);
    free(state->versions);
    state->rooms = NULL;
    state->versions = NULL;
}

/* ---- The verdict */

static bool is_fresh(const Saved__Server *save, struct save_check *check) {
    uint32_t keep_seconds = check->config->settings.restart.keep_seconds;
    double age_seconds = ((double)check->now_unix_ms - (double)save->unix_ms) / SECOND_MS;
    /* A clock that was set back says nothing of the true age, so the same limit holds. */
    return (keep_seconds > 0 && fabs(age_seconds) <= keep_seconds) ||
           PROBLEM(check->why, "it is %.0f s old, and restart.keep_seconds is %" PRIu32,
                   age_seconds, keep_seconds);
}

static bool mark_used(const Saved__Server *save, struct save_check *check) {
    struct database *database = check->database;
    enum store_status status = database->use_save(database, save->id.data, check->now_unix_ms);
    if (status == STORE_OK)
        return true;
    if (status == STORE_REJECTED)
        PROBLEM(check->why, "it has been used before");
    else
        PROBLEM(check->why, "it cannot be marked as used: %s", database->problem(database));
    return false;
}

static enum save_verdict judge(struct saved_state *state, struct save_check *check) {
    state->save = save_open(check->bytes, check->size, check->why);
    const Saved__Server *save = state->save;
    if (!save || !is_ours(save, check))
        return SAVE_USELESS;
    if (!load_profiles(state, check))
        return SAVE_UNDECIDED;
    if (save->n_matches == 0 ||
        (is_fresh(save, check) && unpack_rooms(state, check) && mark_used(save, check)))
        return SAVE_WHOLE;
    drop_rooms(state);
    return SAVE_WRITES_ONLY;
}

struct saved_state *save_validate(struct save_check *check) {
    snprintf(check->why, sizeof check->why, "out of memory");
    struct saved_state *state = calloc(1, sizeof *state);
    check->verdict = state ? judge(state, check) : SAVE_UNDECIDED;
    if (check->verdict == SAVE_WHOLE || check->verdict == SAVE_WRITES_ONLY)
        return state;
    saved_state_free(state);
    return NULL;
}

void saved_state_free(struct saved_state *state) {
    if (!state)
        return;
    drop_rooms(state);
    for (size_t i = 0; state->profiles && i < state->save->n_accounts; i++)
        profile_clear(&state->profiles[i]);
    free(state->profiles);
    save_close(state->save);
    free(state);
}
