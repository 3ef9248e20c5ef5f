/* say, kick and kill. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/lookup.h"
#include "server/net/intervene.h"
#include "server/net/names.h"
#include "server/ops/log.h"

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
    uint32_t hearers = intervene_say(daemon->server, room.name ? &room : NULL, text);
    log_announce("said to %s%s for %s: %s", room.name ? "room " : "every room",
                 room.name ? room.name : "", control_caller(request), text);
    control_answer(request, json_pack("{s:s, s:s?, s:I}", "text", text, "room", room.name,
                                      "players", (json_int_t)hearers));
}

/* ---- Who, of those playing? */

struct suspects {
    uint32_t count;
    const struct profile *profile; /* of the last */
    const char *room;
    struct choices ids;
};

/* By name, unless that is NULL. */
static struct suspects find_playing(const struct server *server, uint64_t id, const char *name) {
    struct suspects found = {0};
    struct player_sight player;
    for (struct room_sight room = {0}; observe_next_room(server, &room);) {
        for (uint32_t seat = 0; seat < room.room->seat_count; seat++) {
            if (!observe_player(server, &room, seat, &player) ||
                (name ? strcasecmp(player.profile->name, name) != 0 : player.profile->id != id))
                continue;
            found.count++;
            found.profile = player.profile;
            found.room = room.name;
            choices_add(&found.ids, "%" PRIu64 " (in %s)", player.profile->id, room.name);
        }
    }
    return found;
}

/* An id or an account goes before a name. A name is looked for only among those playing, since
 * absent namesakes do not matter here and the store may not have heard of a new name yet. */
static bool identify(const struct lookup *lookup, struct suspects *found) {
    const struct store_find *find = &lookup->find;
    bool is_one = lookup_found_one(lookup);
    bool is_by_name = !is_one || (strcasecmp(find->profile.name, find->who) == 0 &&
                                  strcmp(find->account, find->who) != 0);
    *found = find_playing(lookup->daemon->server, find->profile.id, is_by_name ? find->who : NULL);
    if (found->count > 1)
        control_refuse(lookup->request, "%s: %" PRIu32 " are playing by this name; give an id: %s",
                       find->who, found->count, found->ids.text);
    else if (found->count == 0 && lookup->job.status == STORE_OK && find->match_count > 0)
        control_refuse(lookup->request, "%s: is not playing; nestctl players lists those who are",
                       find->who);
    else if (found->count == 0)
        lookup_refuse(lookup);
    return found->count == 1;
}

typedef void deed(struct server *server, struct control_request *request,
                  const struct suspects *who, const char *reason);

struct errand {
    deed *carry_out;
    char reason[SENTENCE_MAX_BYTES + 1];
};

static void looked_up(struct lookup *lookup) {
    const struct errand *errand = lookup->context;
    struct suspects found;
    if (identify(lookup, &found))
        errand->carry_out(lookup->daemon->server, lookup->request, &found,
                          errand->reason[0] ? errand->reason : NULL);
    lookup_free(lookup);
}

static void do_to_player(struct daemon *daemon, struct control_request *request, const char *who,
                         deed *carry_out, const char *reason) {
    /* An id needs no store, so it works while the database does not. */
    bool is_id = who[0] != '0' && who[strspn(who, "0123456789")] == '\0';
    struct suspects found = find_playing(daemon->server, is_id ? strtoull(who, NULL, 10) : 0, NULL);
    if (found.count == 1) {
        carry_out(daemon->server, request, &found, reason);
        return;
    }
    struct errand errand = {.carry_out = carry_out};
    (void)snprintf(errand.reason, sizeof errand.reason, "%s", reason ? reason : "");
    struct lookup *lookup =
        lookup_begin_with(daemon, request, who, looked_up, &errand, sizeof errand);
    if (lookup)
        lookup->takes_any_answer = true;
}

/* ---- kick and kill */

static void report(struct control_request *request, const char *done, const struct suspects *who,
                   const char *reason) {
    log_announce("%s player %" PRIu64 " (%s) in room %s for %s%s%s", done, who->profile->id,
                 who->profile->name, who->room, control_caller(request), reason ? ": " : "",
                 reason ? reason : "");
    control_answer(request,
                   json_pack("{s:I, s:s, s:s, s:s*}", "id", (json_int_t)who->profile->id, "name",
                             who->profile->name, "room", who->room, "reason", reason));
}

static void kick_player(struct server *server, struct control_request *request,
                        const struct suspects *who, const char *reason) {
    if (intervene_kick(server, who->profile->id, reason))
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
                        const struct suspects *who, const char *reason) {
    if (intervene_kill(server, who->profile->id))
        report(request, "killed", who, reason);
    else
        control_refuse(request, "%s: is dead already, and will soon respawn", who->profile->name);
}

void command_kill(struct daemon *daemon, struct control_request *request,
                  const char *const *arguments) {
    do_to_player(daemon, request, arguments[0], kill_player, NULL);
}
