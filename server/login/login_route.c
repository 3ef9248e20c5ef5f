/* Which of a fleet's servers a login belongs on: the one with its character, or else the one with
 * its room, or else this one if it has a seat. */
#include <sodium.h>
#include <string.h>

#include "server/fleet/drain.h"
#include "server/fleet/fleet.h"
#include "server/fleet/redirect.h"
#include "server/login/login_state.h"

/* Counts of seats are up to a heartbeat old, so the last few can seem free from every other server.
 */
enum { REDIRECTS_BEFORE_FULL = 3 };

static void send_away(struct login *login, Nest__Goodbye__Reason reason,
                      const struct server_record *to, bool may_resume) {
    /* A pass is never renewed on the strength of another, or it would be good for ever. */
    struct redirection redirection = {
        reason, to, login->is_proven_afresh ? &login->credential : NULL, may_resume};
    redirect_send(login->server, login->connection, redirection);
    login_conclude(login, ADMITTED);
}

/* A holder that has fallen silent will either be back, or lose its lease. One that the player
 * cannot reach is asked for the profile. */
void login_meet_holder(struct login *login) {
    const struct server_record *holder = &login->job.login.holder;
    login->has_no_character |= !fleet_can_reach(login->server, holder);
    if (!login->job.login.release_request && fleet_is_answering(login->server, holder))
        send_away(login, GOODBYE(ELSEWHERE), holder, true);
    else
        login_wait(login);
}

static void room_placed(struct store_job *job) {
    struct login *login = (struct login *)job;
    login->room = job->status == STORE_OK          ? ROOM_HERE
                  : job->status == STORE_NOT_FOUND ? ROOM_NOWHERE
                                                   : ROOM_UNKNOWN;
    if (!login->connection)
        login_conclude(login, ADMITTED);
    else if (job->status == STORE_UNAVAILABLE)
        login_conclude(login, GOODBYE(STORE_UNAVAILABLE));
    else if (job->status != STORE_HELD)
        login_proceed(login);
    else if (fleet_is_answering(login->server, &job->room.holder))
        send_away(login, GOODBYE(ELSEWHERE), &job->room.holder, false);
    else
        login_wait(login);
}

/* Even of a room that is open here, whose name may have been taken while our lease had lapsed. */
static void ask_for_room(struct login *login, bool may_claim) {
    if (server_store_is_busy(login->server)) {
        login_conclude(login, GOODBYE(STORE_UNAVAILABLE));
        return;
    }
    login->job = (struct store_job){STORE_PLACE_ROOM, room_placed, .room.may_claim = may_claim};
    memcpy(login->job.room.name, login->admission.room, ROOM_NAME_SIZE);
    login->room = may_claim ? ROOM_CLAIMING : ROOM_UNKNOWN;
    login->is_with_store = true;
    store_submit(login->server->store, &login->job);
}

static void find_seat_elsewhere(struct login *login, Nest__Goodbye__Reason refusal) {
    bool must_stay = refusal == GOODBYE(SERVER_FULL) &&
                     (login->room == ROOM_HERE || login->redirects >= REDIRECTS_BEFORE_FULL);
    const struct server_record *to = must_stay ? NULL : fleet_take_seat(login->server);
    if (to)
        send_away(login, refusal, to, false);
    else
        login_conclude(login, refusal);
}

/* The next heartbeat will say whether the account is still ours. If none gets through, somebody who
 * was playing here goes on with it, as those who kept their link do. */
static bool settle_doubt(struct login *login, const struct account *account) {
    const struct admission *admission = &login->admission;
    if (!login->server->fleet->has_failed)
        login_wait(login);
    else if (account->member && admission->has_ticket &&
             sodium_memcmp(admission->ticket, account->ticket, TICKET_BYTES) == 0)
        return false;
    else
        login_conclude(login, GOODBYE(STORE_UNAVAILABLE));
    return true;
}

bool login_route(struct login *login, const struct account *account) {
    struct server *server = login->server;
    if (account && fleet_is_in_doubt(server))
        return settle_doubt(login, account);
    if (account && account->member)
        return false;
    login->has_no_character |= account != NULL;

    Nest__Goodbye__Reason refusal = lobby_foresee(server, &login->admission);
    bool has_no_seat = refusal == GOODBYE(DRAINING) || refusal == GOODBYE(SERVER_FULL);
    bool is_room_settled = login->admission.room[0] == '\0' || login->room == ROOM_HERE ||
                           (login->room == ROOM_NOWHERE && has_no_seat);
    if (login->admission.has_ticket && !login->has_no_character && !login->admission.new_secret)
        login_ask_store(login, false);
    else if (drain_is_unannounced(server) && !server->fleet->has_failed)
        login_wait(login);
    else if (!is_room_settled)
        ask_for_room(login, !has_no_seat);
    else if (has_no_seat)
        find_seat_elsewhere(login, refusal);
    else
        return false;
    return true;
}
