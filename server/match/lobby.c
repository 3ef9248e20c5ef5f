#include "server/match/lobby.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "server/accounts/account.h"
#include "server/match/match.h"
#include "server/match/member.h"
#include "server/match/recorder.h"
#include "server/net/connection.h"
#include "server/util/log.h"
#include "transport/address.h"

static bool is_full(const struct match *match) {
    return match->member_count == match->room.seat_count;
}

static struct match *find_named(const struct server *server, const char *name) {
    struct match *match = server->matches;
    while (match && strcmp(match->name, name) != 0)
        match = match->next;
    return match;
}

/* On a busy server a public room might otherwise never close, and its tick would wrap. */
static bool is_left_to_empty(const struct server *server, const struct match *match) {
    return match->world_version != server->world_version || match->room.tick > UINT32_MAX / 2;
}

/* The fullest that has a seat, so that rooms are lively and thin ones can close. Nobody is made to
 * wait in a paused one. */
static struct match *find_public(const struct server *server) {
    struct match *best = NULL;
    for (struct match *match = server->matches; match; match = match->next)
        if (match->is_public && !is_left_to_empty(server, match) && !is_full(match) &&
            match->pause.phase == PAUSE_NONE && (!best || match->member_count > best->member_count))
            best = match;
    return best;
}

/* A friend may give its name to any server of a fleet, so there it has this one's id in it. */
static struct match *open_public(struct server *server) {
    char id[sizeof "4294967295-"] = "";
    if (server->fleet)
        snprintf(id, sizeof id, "%" PRIu32 "-", (uint32_t)store_server_id(server->store));
    char name[ROOM_NAME_SIZE];
    do
        snprintf(name, sizeof name, "public-%s%" PRIu32, id, ++server->public_rooms_opened);
    while (find_named(server, name));
    return match_open(server, name, true);
}

Nest__Goodbye__Reason lobby_foresee(const struct server *server,
                                    const struct admission *admission) {
    if (server->is_draining)
        return GOODBYE(DRAINING);
    if (server->is_overloaded || server->stats.players >= server->settings->server.max_players)
        return GOODBYE(SERVER_FULL);
    const struct match *named = admission->room[0] ? find_named(server, admission->room) : NULL;
    return named && is_full(named) ? GOODBYE(ROOM_FULL) : ADMITTED;
}

static Nest__Goodbye__Reason seat(struct server *server, const struct connection *connection,
                                  struct account *account, const struct admission *admission) {
    Nest__Goodbye__Reason refusal = lobby_foresee(server, admission);
    if (refusal != ADMITTED)
        return refusal;

    const char *name = admission->room;
    struct match *match = name[0] ? find_named(server, name) : find_public(server);
    if (!match) {
        /* Every new room is a fresh roll of the nests, so nobody may open them at will. */
        struct rate allowed = {server->settings->limits.named_rooms_per_minute, MINUTE_MS};
        if (name[0] && !connection_may(server, connection, &server->named_rooms, allowed))
            return GOODBYE(TOO_MANY_ROOMS);
        match = name[0] ? match_open(server, name, false) : open_public(server);
    }
    if (!match || !member_create(server, match, account))
        return GOODBYE(SERVER_FULL);

    if (admission->name[0] != '\0' && strcmp(admission->name, account->live.name) != 0) {
        memcpy(account->live.name, admission->name, sizeof account->live.name);
        account->has_unwritten_changes = true;
    }
    return ADMITTED;
}

/* A device that was taken over while its link was down must not snatch the character back by
 * itself. */
static bool is_superseded(const struct account *account, const struct admission *admission) {
    return admission->has_ticket && account->member && account->member->connection &&
           sodium_memcmp(admission->ticket, account->ticket, TICKET_BYTES) != 0;
}

Nest__Goodbye__Reason lobby_admit(struct server *server, struct connection *connection,
                                  struct account *account, const struct admission *admission) {
    if (is_superseded(account, admission))
        return GOODBYE(TAKEN_OVER);
    bool is_resumed = account->member != NULL;
    if (is_resumed && account->member->is_kicked)
        return GOODBYE(KICKED);
    Nest__Goodbye__Reason refusal =
        is_resumed ? ADMITTED : seat(server, connection, account, admission);
    if (refusal != ADMITTED)
        return refusal;
    /* With the same ticket it is the same device, and this may be a try that it has given up on and
     * that came late. TAKEN_OVER would send it away for good; from a lost link it comes back. */
    if (admission->has_ticket && account->member->connection)
        connection_drop(server, account->member->connection, GOODBYE(UNSPECIFIED));
    if (!member_attach(server, account->member, connection, admission->wants_absolute))
        return GOODBYE(SERVER_FULL);

    /* An offered ticket is kept, so that it still works if this Welcome is lost too. */
    account_renew_ticket(account, admission->has_ticket ? admission->ticket : NULL);
    account->admitted_ms = server->now_ms;
    connection->welcome.is_resumed = is_resumed;
    connection->welcome.is_secret_replaced = admission->is_secret_replaced;
    connection->welcome.has_secret = admission->new_secret != NULL;
    if (admission->new_secret)
        memcpy(connection->welcome.secret, admission->new_secret, SECRET_BYTES);

    if (is_resumed)
        recorder_note(server, account->member, "is connected again");
    server->stats.joins += !is_resumed;
    server->stats.resumes += is_resumed;
    char address[ADDRESS_TEXT_SIZE];
    log_debug("%s (%s) %s room %s as player %" PRIu64, account->live.name,
              address_format(connection->address, address), is_resumed ? "resumed in" : "joined",
              account->member->match->name, account->live.id);
    return ADMITTED;
}
