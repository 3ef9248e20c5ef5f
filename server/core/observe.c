#include "server/core/observe.h"

#include <stdlib.h>
#include <string.h>

#include "server/accounts/account.h"
#include "server/match/member.h"

bool observe_next_room(const struct server *server, struct room_sight *sight) {
    struct match *match = sight->match ? sight->match->next : server->matches;
    if (!match)
        return false;
    *sight = (struct room_sight){
        .name = match->name,
        .instance = match->instance,
        .room = &match->room,
        .player_count = match->member_count,
        .is_public = match->is_public,
        .has_old_world = match->world_version != server->world_version,
        .match = match,
    };
    return true;
}

bool observe_room(const struct server *server, const char *name, struct room_sight *sight) {
    for (*sight = (struct room_sight){0}; observe_next_room(server, sight);)
        if (strcmp(sight->name, name) == 0)
            return true;
    return false;
}

const struct event_log *observe_event_log(struct server *server, const struct room_sight *room) {
    enum { WATCHED_FOR_MS = 5 * SECOND_MS };
    struct match *match = room->match;
    if (!match->story)
        match->story = calloc(1, sizeof *match->story);
    if (match->story)
        match->watched_until_ms = server->now_ms + WATCHED_FOR_MS;
    return match->story;
}

bool observe_player(const struct server *server, const struct room_sight *room, uint32_t seat,
                    struct player_sight *sight) {
    const struct member *member = room->match->members[seat];
    /* A restored character may have outlived its player. */
    if (!member || member_player(member)->id == 0 || member->account->live.id == 0)
        return false;
    const struct connection *connection = member->connection;
    *sight = (struct player_sight){
        .player = member_player(member),
        .profile = &member->account->live,
        .is_connected = connection != NULL,
        .is_sealed = connection && connection->is_sealed,
    };
    if (connection)
        server->transport->ops->describe(server->transport, connection->link, &sight->link);
    return true;
}

void observe_matches(const struct server *server, struct who who, profile_visitor *visit,
                     void *context) {
    struct credential credential = credential_of_account(who.account ? who.account : "");
    const struct account *by_account = account_by_credential(server, &credential);
    for (size_t i = 0; i < ACCOUNT_BUCKETS; i++) {
        for (const struct account *it = server->accounts[i]; it; it = it->next) {
            bool is_exact = it == by_account || it->live.id == who.id;
            bool has_name = who.name && strcasecmp(it->live.name, who.name) == 0;
            if ((is_exact || has_name) && !it->is_abandoned)
                visit(context, &it->live, is_exact, it->member != NULL);
        }
    }
}
