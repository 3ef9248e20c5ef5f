/* Unpacks a save's rooms, each under the rules that it was played by. */
#include <stdlib.h>

#include "server/config/table.h"
#include "server/game/pack.h"
#include "server/net/inheritance.h"
#include "server/net/names.h"
#include "server/store/problem.h"

/* ---- Editions */

static void note_problem(void *context, enum config_severity severity, const char *message) {
    if (severity == CONFIG_ERROR)
        PROBLEM((char *)context, "its rules no longer load: %s", message);
}

/* Takes the configuration's world. Whatever does not rule a room is as the new server has it. */
static struct edition *edition_of(struct config *saved, const struct settings *present) {
    struct edition *edition = edition_create(saved->world, NULL);
    if (!edition)
        return NULL;
    edition->owned = saved->world;
    saved->world = NULL;
    edition->settings = malloc(sizeof *edition->settings);
    if (edition->settings) {
        *edition->settings = *present;
        for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
            if (setting_rules_rooms(it))
                setting_copy(it, edition->settings, &saved->settings);
        if (balance_find_escapes(edition->world, edition->settings, edition->escapes))
            return edition;
    }
    editions_destroy(edition);
    return NULL;
}

/* Leaves `edition` NULL if the rules are the present ones, which an older release may have worded
 * otherwise. */
static bool unpack_edition(const char *rules, const char *present_rules, struct save_claim *claim,
                           struct edition **edition) {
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
        *edition = edition_of(saved, present);
    free(reworded);
    config_free(saved);
    return is_same || *edition ||
           PROBLEM(claim->why, "%s", keeps_time ? "out of memory" : "server.tick_rate has changed");
}

static bool has_room(const Saved__Server *save, size_t edition) {
    for (size_t i = 0; i < save->n_matches; i++)
        if (save->matches[i]->edition == edition)
            return true;
    return false;
}

static bool unpack_editions(struct inheritance *inheritance, struct save_claim *claim) {
    const Saved__Server *save = inheritance->save;
    char *present_rules = config_rules_text(&claim->config->settings, claim->config->world);
    bool is_good = present_rules != NULL;
    for (size_t i = 0; is_good && i < save->n_editions; i++)
        if (has_room(save, i))
            is_good = unpack_edition(save->editions[i]->rules, present_rules, claim,
                                     &inheritance->editions[i]);
    inheritance->has_same_newest_edition =
        is_good && save->n_editions > 0 &&
        (has_room(save, 0) ? !inheritance->editions[0]
                           : strcmp(save->editions[0]->rules, present_rules) == 0);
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

static bool unpack_match(const struct inheritance *inheritance, const struct config *present,
                         const Saved__Match *saved, struct match *match) {
    if (saved->edition >= inheritance->save->n_editions ||
        !room_name_clean(saved->name, match->name) || match->name[0] == '\0')
        return false;
    match->instance = saved->instance;
    match->is_public = saved->is_public;
    match->patches_heard = saved->patches_heard;
    match->edition = inheritance->editions[saved->edition];

    struct packed_room packed = {saved->layout, saved->room.data, saved->room.len};
    return room_unpack(&match->room, match->edition ? match->edition->world : present->world,
                       match->edition ? match->edition->settings : &present->settings, packed) &&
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

bool inheritance_unpack_rooms(struct inheritance *inheritance, struct save_claim *claim) {
    const Saved__Server *save = inheritance->save;
    if (save->n_matches > PLAYERS_MAX)
        return PROBLEM(claim->why, "it holds more than %d rooms", PLAYERS_MAX);
    inheritance->editions = calloc(save->n_editions + 1, sizeof(struct edition *));
    inheritance->matches = calloc(save->n_matches, sizeof(struct match *));
    if (!inheritance->editions || !inheritance->matches || !unpack_editions(inheritance, claim))
        return false;

    for (size_t i = 0; i < save->n_matches; i++) {
        struct match *match = inheritance->matches[i] = calloc(1, sizeof *match);
        if (match && !unpack_match(inheritance, claim->config, save->matches[i], match))
            return PROBLEM(claim->why, "it holds a room that this nestd cannot run");
        if (match && is_repeat(inheritance->matches, i))
            return PROBLEM(claim->why, "it holds the room %s twice", match->name);
        if (match)
            match->scene = scene_create(&match->room);
        if (!match || !match->scene)
            return PROBLEM(claim->why, "out of memory");
        scene_update(match->scene, &match->room);
    }
    return true;
}

void inheritance_drop_rooms(struct inheritance *inheritance) {
    for (size_t i = 0; inheritance->matches && i < inheritance->save->n_matches; i++) {
        if (inheritance->matches[i])
            free(inheritance->matches[i]->scene);
        free(inheritance->matches[i]);
    }
    for (size_t i = 0; inheritance->editions && i < inheritance->save->n_editions; i++)
        editions_destroy(inheritance->editions[i]);
    free(inheritance->matches);
    free(inheritance->editions);
    inheritance->matches = NULL;
    inheritance->editions = NULL;
}
