/* say, kick and kill. */
#include <inttypes.h>

#include "server/accounts/names.h"
#include "server/control/lookup.h"
#include "server/core/admin.h"
#include "server/util/log.h"

static bool check_sentence(struct control_request *request, const char *what, const char *text) {
    if (sentence_is_fit(text))
        return true;
    control_refuse(request, "%s must be one line of 1 to %d bytes, with no control characters",
                   what, SENTENCE_MAX_BYTES);
    return false;
}

void command_say(struct daemon *daemon, struct control_request *request,
                 const char *const *arguments) {
    const char *text = arguments[0];
    struct room_sight room = {0};
    if (!check_sentence(request, "TEXT", text) ||
        (arguments[1] && !commands_find_room(daemon, request, arguments[1], &room)))
        return;
    uint32_t hearers = admin_say(daemon->server, room.name ? &room : NULL, text);
    log_announce("said to %s%s for %s: %s", room.name ? "room " : "every room",
                 room.name ? room.name : "", control_caller(request), text);
    control_answer(request, json_pack("{s:s, s:s?, s:I}", "text", text, "room", room.name,
                                      "players", (json_int_t)hearers));
}

/* ---- Who, of those playing? */

struct target {
    const struct profile *profile;
    const char *room;
};

static bool find_playing(const struct server *server, uint64_t id, struct target *target) {
    struct player_sight player;
    for (struct room_sight room = {0}; observe_next_room(server, &room);) {
        for (uint32_t seat = 0; seat < room.room->seat_count; seat++) {
            if (observe_player(server, &room, seat, &player) && player.profile->id == id) {
                *target = (struct target){player.profile, room.name};
                return true;
            }
        }
    }
    return false;
}

typedef void deed(struct server *server, struct control_request *request, const struct target *who,
                  const char *reason);

struct errand {
    deed *carry_out;
    char reason[SENTENCE_MAX_BYTES + 1];
};

static void looked_up(struct lookup *lookup) {
    const struct errand *errand = lookup->context;
    struct server *server = lookup->daemon->server;
    struct target target;
    if (find_playing(server, lookup->find.matches[0].id, &target))
        errand->carry_out(server, lookup->request, &target,
                          errand->reason[0] ? errand->reason : NULL);
    else
        control_refuse(lookup->request, "%s: is not playing; nestctl players lists those who are",
                       lookup->who);
    lookup_free(lookup);
}

static void do_to_player(struct daemon *daemon, struct control_request *request, const char *who,
                         deed *carry_out, const char *reason) {
    struct errand errand = {.carry_out = carry_out};
    (void)snprintf(errand.reason, sizeof errand.reason, "%s", reason ? reason : "");
    lookup_begin(daemon, request, who, LOOKUP_PLAYING, looked_up, &errand, sizeof errand);
}

/* ---- kick and kill */

static void report(struct control_request *request, const char *done, const struct target *who,
                   const char *reason) {
    log_announce("%s player %" PRIu64 " (%s) in room %s for %s%s%s", done, who->profile->id,
                 who->profile->name, who->room, control_caller(request), reason ? ": " : "",
                 reason ? reason : "");
    control_answer(request,
                   json_pack("{s:I, s:s, s:s, s:s*}", "id", (json_int_t)who->profile->id, "name",
                             who->profile->name, "room", who->room, "reason", reason));
}

static void kick_player(struct server *server, struct control_request *request,
                        const struct target *who, const char *reason) {
    if (admin_kick(server, who->profile->id, reason))
        report(request, "kicked", who, reason);
    else
        control_refuse(request, "%s: is leaving already", who->profile->name);
}

void command_kick(struct daemon *daemon, struct control_request *request,
                  const char *const *arguments) {
    if (!arguments[1] || check_sentence(request, "REASON", arguments[1]))
        do_to_player(daemon, request, arguments[0], kick_player, arguments[1]);
}

static void kill_player(struct server *server, struct control_request *request,
                        const struct target *who, const char *reason) {
    if (admin_kill(server, who->profile->id))
        report(request, "killed", who, reason);
    else
        control_refuse(request, "%s: is dead already, and will soon respawn", who->profile->name);
}

void command_kill(struct daemon *daemon, struct control_request *request,
                  const char *const *arguments) {
    do_to_player(daemon, request, arguments[0], kill_player, NULL);
}
