#include "server/core/admin.h"

#include <sodium.h>
#include <stdio.h>

#include "server/accounts/account.h"
#include "server/accounts/inventory.h"
#include "server/accounts/names.h"
#include "server/fleet/lease.h"
#include "server/match/member.h"
#include "server/net/connection.h"

static uint32_t say_in(struct server *server, const struct match *match, Nest__Notice *notice) {
    uint32_t hearers = 0;
    for (uint32_t seat = 0; seat < match->room.seat_count; seat++) {
        const struct member *member = match->members[seat];
        if (member && member->connection && member->connection->is_welcomed) {
            CONNECTION_SEND(server, member->connection, NOTICE, notice, notice);
            hearers++;
        }
    }
    return hearers;
}

uint32_t admin_say(struct server *server, const struct room_sight *room, const char *text) {
    Nest__Notice notice = NEST__NOTICE__INIT;
    notice.text = wire_text(text);
    uint32_t hearers = 0;
    for (const struct match *match = server->matches; match; match = match->next)
        if (!room || room->match == match)
            hearers += say_in(server, match, &notice);
    return hearers;
}

static struct member *member_of(const struct server *server, uint64_t player) {
    const struct account *account = account_by_player(server, player);
    return account ? account->member : NULL;
}

bool admin_kick(struct server *server, uint64_t player, const char *reason) {
    struct member *member = member_of(server, player);
    if (!member)
        return false;
    if (reason && member->connection) {
        char text[sizeof "An operator has put you out of the game: " + SENTENCE_MAX_BYTES];
        snprintf(text, sizeof text, "An operator has put you out of the game: %s", reason);
        connection_end_saying(server, member->connection, GOODBYE(KICKED), text);
    }
    member_expel(server, member, GOODBYE(KICKED));
    member->is_kicked = true;
    return true;
}

bool admin_kill(struct server *server, uint64_t player) {
    struct member *member = member_of(server, player);
    if (!member || member_player(member)->respawn_tick != 0)
        return false;
    member->is_to_die = true;
    return true;
}

/* ---- Gifts. One is a write like any other, so an absent player's account is opened for it. */

static enum grant_result begin_write(struct grant *grant, struct account *account) {
    struct server *server = grant->server;
    struct member *member = account->member;
    if (member)
        inventory_settle(server, member);
    struct base base = {
        .settings = server->settings,
        .profile = &account->live,
        .now_unix_ms = member ? member_unix_ms(server, member) : server_unix_ms(server),
        .is_carrying = member && member_player(member)->carrying,
    };
    grant->write = profile_begin_write(base.profile);
    if (grant->gift.kind != GIFT_EGG) {
        base_receive_amount(&grant->gift, &grant->write);
        return GRANT_DONE;
    }

    const struct pet *pet = world_find_pet(server_world(server), grant->gift.pet);
    if (!pet)
        return GRANT_NO_SUCH_PET;
    if (!base_has_room(&base))
        return GRANT_INVENTORY_FULL;
    uint64_t lot;
    randombytes_buf(&lot, sizeof lot);
    base_receive_given_egg(&base, pet, lot, &grant->write);
    return GRANT_DONE;
}

static void give_to(struct grant *grant, struct account *account) {
    enum grant_result result = begin_write(grant, account);
    if (result != GRANT_DONE) {
        grant->done(grant, result);
        return;
    }
    if (account->member)
        account->member->stats_changed = true;
    const struct gift *gift = &grant->gift;
    account_write(grant->server, account, &grant->write,
                  (struct write_cause){
                      .kind = WRITE_FOR_GIFT,
                      .coins_given = gift->kind == GIFT_COINS ? gift->amount : 0,
                      .speed_given = gift->kind == GIFT_SPEED ? gift->amount : 0,
                      .grant = grant,
                  });
}

static void loaded(struct store_job *job) {
    struct grant *grant = (struct grant *)job;
    bool is_stale = lease_is_ending(grant->server, job);
    struct account *account = NULL;
    if (job->status == STORE_OK && !is_stale)
        account =
            account_adopt(grant->server, &grant->credential, &job->login.profile, job->login.fence);
    profile_clear(&job->login.profile);
    if (is_stale)
        admin_grant(grant->server, grant);
    else if (account)
        give_to(grant, account);
    else if (job->status == STORE_HELD)
        grant->done(grant, GRANT_ELSEWHERE);
    else
        grant->done(grant, job->status == STORE_NOT_FOUND ? GRANT_NO_SUCH_PLAYER
                                                          : GRANT_STORE_UNAVAILABLE);
}

void admin_grant(struct server *server, struct grant *grant) {
    grant->server = server;
    struct account *account = account_by_credential(server, &grant->credential);
    if (server_store_is_busy(server)) {
        grant->done(grant, GRANT_STORE_UNAVAILABLE);
    } else if (account) {
        give_to(grant, account);
    } else {
        grant->job = (struct store_job){
            .kind = STORE_LOGIN, .done = loaded, .login.credential = grant->credential};
        store_submit(server->store, &grant->job);
    }
}
