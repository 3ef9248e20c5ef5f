/* What the modules of this folder share, and what those above may read of a match.
 *
 * A match is a room in service. A member is a player's seat in it, which outlasts a lost link. A
 * session is one connection's part in that: its inputs, and what it has been shown. */
#ifndef SERVER_MATCH_MATCH_INFO_H
#define SERVER_MATCH_MATCH_INFO_H

#include "proto/snapshot.h"
#include "server/match/counters.h"
#include "server/match/history.h"
#include "server/match/seating.h"
#include "server/match/world_version.h"
#include "server/net/connection.h"
#include "server/replicate/update.h"
#include "server/util/rate.h"

enum { LEAVERS_KEPT = 8192 };

/* The same for every match. The lobby owns it. */
struct match_context {
    const struct context *server;
    struct connections *connections;
    struct recorder *recorder;
    struct history *history;
    struct director *director;    /* of the newest world version, whose orders hold for all */
    Nest__Neighbours *neighbours; /* to follow each Welcome; may be NULL */
    struct play_counters counters;

    /* Who last left a room, and when, by their id. One may push out another. */
    struct leaver {
        uint64_t player, left_ms;
        struct bucket chat; /* so that to rejoin is no way round its rate */
    } leavers[LEAVERS_KEPT];

    /* Scratch space, which holds nothing from one step to the next. */
    struct snapshot_writer snapshot;
    struct command commands[COMMANDS_MAX];
    struct game_events events;
    struct tool_use {
        uint32_t player, action, tool;
        enum outcome outcome;
        char refusal[MOD_TEXT_SIZE];
    } tool_uses[ROOM_SIZE_MAX * SEAT_COMMANDS_MAX];
};

struct match_info {
    struct match_context *context;
    char name[ROOM_NAME_SIZE];
    uint64_t instance; /* the first half of the id of every egg delivered here */
    bool is_public;    /* strangers are placed here */
    bool is_private;   /* only its party is, whoever knows its name */
    struct world_version *version;
    uint32_t patches_heard; /* of its version's director */
    uint32_t countdown_ms;  /* that is left before it goes on after a restart */

    const struct room *room;
    struct scene *scene;
    struct bases *bases;
    struct scripting *scripting; /* NULL until the server has mods */
    struct mod_room *mod_room;   /* its part that mods see */
    struct room_recorder *recorder;
    const struct history_room *history;

    uint32_t member_count;
    struct seating seating;
    struct member *members[ROOM_SIZE_MAX]; /* by seat */
    struct roster roster;
};

#endif
