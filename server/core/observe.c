#include "server/core/observe.h"

#include <string.h>
#include <strings.h>

bool observe_next_room(const struct server *server, struct room_sight *sight) {
    const struct lobby *lobby = server_lobby(server);
    struct match *match = lobby_match(lobby, sight->next_index);
    if (!match)
        return false;
    const struct match_info *info = match_info(match);
    *sight = (struct room_sight){
        .name = info->name,
        .instance = info->instance,
        .room = info->room,
        .player_count = info->member_count,
        .is_public = info->is_public,
        .has_old_world = info->version != lobby_info(lobby)->version,
        .match = match,
        .next_index = sight->next_index + 1,
    };
    return true;
}

bool observe_room(const struct server *server, const char *name, struct room_sight *sight) {
    for (*sight = (struct room_sight){0}; observe_next_room(server, sight);)
        if (strcmp(sight->name, name) == 0)
            return true;
    return false;
}

bool observe_player(const struct room_sight *room, uint32_t seat, struct player_sight *sight) {
    const struct member *member = match_info(room->match)->members[seat];
    /* A restored character may have outlived its player. */
    if (!member || member_info(member)->player->id == 0 || member_account(member)->live.id == 0)
        return false;
    const struct connection *connection = member_info(member)->connection;
    *sight = (struct player_sight){
        .player = member_info(member)->player,
        .profile = &member_account(member)->live,
        .is_connected = connection != NULL,
        .is_sealed = connection && connection_info(connection)->is_sealed,
    };
    if (connection)
        sight->link = connection_link_info(connection);
    return true;
}

struct member *observe_member(const struct server *server, uint64_t player) {
    const struct account *account = account_by_player(server_accounts(server), player);
    return account ? account_info(account)->member : NULL;
}

const char *server_player_room(const struct server *server, uint64_t player) {
    const struct member *member = observe_member(server, player);
    return member ? member_info(member)->match->name : NULL;
}

const char *server_player_name(const struct server *server, const struct room *room,
                               uint32_t entity) {
    uint32_t seat = entity_index(entity);
    if (entity_kind(entity) != ENTITY_PLAYER || room->players[seat].id != entity)
        return NULL;
    for (struct room_sight it = {0}; observe_next_room(server, &it);)
        if (it.room == room)
            return match_info(it.match)->roster.profiles[seat]->name;
    return NULL;
}

void observe_profiles(const struct server *server, struct who who, profile_visitor *visit,
                      void *context) {
    const struct accounts *accounts = server_accounts(server);
    struct credential credential = credential_of_account(who.account ? who.account : "");
    const struct account *by_account = account_by_credential(accounts, &credential);
    for (const struct account *it = NULL; (it = accounts_next(accounts, it));) {
        const struct account_info *info = account_info(it);
        bool is_exact = it == by_account || info->live.id == who.id;
        bool has_name = who.name && strcasecmp(info->live.name, who.name) == 0;
        if ((is_exact || has_name) && !info->is_abandoned)
            visit(context, &info->live, is_exact, info->member != NULL);
    }
}
