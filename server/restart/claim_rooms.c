/* Unpacks a save's rooms, each under the rules that it was played by. */
#include <stdlib.h>

#include "server/accounts/names.h"
#include "server/config/table.h"
#include "server/game/pack.h"
#include "server/restart/inheritance.h"
#include "server/store/problem.h"

/* ---- World versions */

static void note_problem(void *context, enum config_severity severity, const char *message) {
    if (severity == CONFIG_ERROR)
        PROBLEM((char *)context, "its rules no longer load: %s", message);
}

/* Takes the configuration's world. Whatever does not rule a room is as the new server has it. */
static struct world_version *world_version_of(struct config *saved,
                                              const struct settings *present) {
    struct world_version *world_version = world_version_create(saved->world, NULL);
    if (!world_version)
        return NULL;
    world_version->owned = saved->world;
    saved->world = NULL;
    world_version->settings = malloc(sizeof *world_version->settings);
    if (world_version->settings) {
        *world_version->settings = *present;
        for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
            if (setting_rules_rooms(it))
                setting_copy(it, world_version->settings, &saved->settings);
        if (balance_find_escapes(world_version->world, world_version->settings,
                                 world_version->escapes))
            return world_version;
    }
    world_versions_destroy(world_version);
    return NULL;
}

/* Leaves `world version` NULL if the rules are the present ones, which an older release may have
 * worded otherwise. */
static bool unpack_world_version(const char *rules, const char *present_rules,
                                 struct save_check *claim, struct world_version **world_version) {
    if (strcmp(rules, present_rules) == 0)
        return true;
    struct config_source source = {.path = "the saved rules", .text = rules};
    struct config *saved = config_load(&source, note_problem, claim->why);
    if (!saved)
        return false;

    const struct settings *present = &claim->config->settings;
    bool keeps_time = saved->settings.server.tick_rate == present->server.tick_rate;
    char *reworded = config_rules_text(&saved->settings, saved->world);
    bool is_same = reworded && strcmp(reworded, present_rules) == 0;
    if (keeps_time && !is_same)
        *world_version = world_version_of(saved, present);
    free(reworded);
    config_free(saved);
    return is_same || *world_version ||
           PROBLEM(claim->why, "%s", keeps_time ? "out of memory" : "server.tick_rate has changed");
}

static bool has_room(const Saved__Server *save, size_t world_version) {
    for (size_t i = 0; i < save->n_matches; i++)
        if (save->matches[i]->world_version == world_version)
            return true;
    return false;
}

static bool unpack_world_versions(struct saved_state *saved_state, struct save_check *claim) {
    const Saved__Server *save = saved_state->save;
    char *present_rules = config_rules_text(&claim->config->settings, claim->config->world);
    bool is_good = present_rules != NULL;
    for (size_t i = 0; is_good && i < save->n_world_versions; i++)
        if (has_room(save, i))
            is_good = unpack_world_version(save->world_versions[i]->rules, present_rules, claim,
                                           &saved_state->world_versions[i]);
    saved_state->has_same_newest_world_version =
        is_good && save->n_world_versions > 0 &&
        (has_room(save, 0) ? !saved_state->world_versions[0]
                           : strcmp(save->world_versions[0]->rules, present_rules) == 0);
    free(present_rules);
    return is_good;
}

/* ---- Matches */

/* Every character has its member, and every member its character. */
static bool is_seated_soundly(const Saved__Match *saved, const struct room *room) {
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

static bool unpack_match(const struct saved_state *saved_state, const struct config *present,
                         const Saved__Match *saved, struct match *match) {
    if (saved->world_version >= saved_state->save->n_world_versions ||
        !room_name_clean(saved->name, match->name) || match->name[0] == '\0')
        return false;
    match->instance = saved->instance;
    match->is_public = saved->is_public;
    match->patches_heard = saved->patches_heard;
    match->world_version = saved_state->world_versions[saved->world_version];

    struct packed_room packed = {saved->layout, saved->room.data, saved->room.len};
    return room_unpack(&match->room,
                       match->world_version ? match->world_version->world : present->world,
                       match->world_version ? match->world_version->settings : &present->settings,
                       packed) &&
           is_seated_soundly(saved, &match->room);
}

/* A player finds a room by its name, and the store an egg by its room's instance. */
static bool is_repeat(struct match *const *matches, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (matches[i]->instance == matches[index]->instance ||
            strcmp(matches[i]->name, matches[index]->name) == 0)
            return true;
    return false;
}

bool saved_state_unpack_rooms(struct saved_state *saved_state, struct save_check *claim) {
    const Saved__Server *save = saved_state->save;
    if (save->n_matches > PLAYERS_MAX)
        return PROBLEM(claim->why, "it holds more than %d rooms", PLAYERS_MAX);
    saved_state->world_versions =
        calloc(save->n_world_versions + 1, sizeof(struct world_version *));
    saved_state->matches = calloc(save->n_matches, sizeof(struct match *));
    if (!saved_state->world_versions || !saved_state->matches ||
        !unpack_world_versions(saved_state, claim))
        return false;

    for (size_t i = 0; i < save->n_matches; i++) {
        struct match *match = saved_state->matches[i] = calloc(1, sizeof *match);
        if (match && !unpack_match(saved_state, claim->config, save->matches[i], match))
            return PROBLEM(claim->why, "it holds a room that this nestd cannot run");
        if (match && is_repeat(saved_state->matches, i))
            return PROBLEM(claim->why, "it holds the room %s twice", match->name);
        if (match)
            match->scene = scene_create(&match->room);
        if (!match || !match->scene)
            return PROBLEM(claim->why, "out of memory");
        scene_update(match->scene, &match->room);
    }
    return true;
}

void saved_state_drop_rooms(struct saved_state *saved_state) {
    for (size_t i = 0; saved_state->matches && i < saved_state->save->n_matches; i++) {
        if (saved_state->matches[i])
            free(saved_state->matches[i]->scene);
        free(saved_state->matches[i]);
    }
    for (size_t i = 0; saved_state->world_versions && i < saved_state->save->n_world_versions; i++)
        world_versions_destroy(saved_state->world_versions[i]);
    free(saved_state->matches);
    free(saved_state->world_versions);
    saved_state->matches = NULL;
    saved_state->world_versions = NULL;
}
