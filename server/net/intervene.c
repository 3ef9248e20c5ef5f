#include "server/net/intervene.h"

#include <sodium.h>
#include <stdio.h>

#include "server/net/account.h"
#include "server/net/belongings.h"
#include "server/net/connection.h"
#include "server/net/lease.h"
#include "server/net/member.h"
#include "server/net/names.h"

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

uint32_t intervene_say(struct server *server, const struct room_sight *room, const char *text) {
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

bool intervene_kick(struct server *server, uint64_t player, const char *reason) {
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

bool intervene_kill(struct server *server, uint64_t player) {
    struct member *member = member_of(server, player);
    if (!member || member_player(member)->respawn_tick != 0)
        return false;
    member->is_to_die = true;
    return true;
}

/* ---- Gifts. One is a write like any other, so an absent player's account is opened for it. */

static enum giving_result begin_write(struct giving *giving, struct account *account) {
    struct server *server = giving->server;
    struct member *member = account->member;
    if (member)
        belongings_settle(server, member);
    struct base base = {
        .settings = server->settings,
        .profile = &account->live,
        .now_unix_ms = member ? member_unix_ms(server, member) : server_unix_ms(server),
        .is_carrying = member && member_player(member)->carrying,
    };
    giving->write = profile_begin_write(base.profile);
    if (giving->gift.kind != GIFT_EGG) {
        base_receive_amount(&giving->gift, &giving->write);
        return GIVING_DONE;
    }

    const struct pet *pet = world_find_pet(server_world(server), giving->gift.pet);
    if (!pet)
        return GIVING_NO_SUCH_PET;
    if (!base_has_room(&base))
        return GIVING_INVENTORY_FULL;
    uint64_t lot;
    randombytes_buf(&lot, sizeof lot);
    base_receive_given_egg(&base, pet, lot, &giving->write);
    return GIVING_DONE;
}

static void give_to(struct giving *giving, struct account *account) {
    enum giving_result result = begin_write(giving, account);
    if (result != GIVING_DONE) {
        giving->done(giving, result);
        return;
    }
    if (account->member)
        account->member->standing_changed = true;
    const struct gift *gift = &giving->gift;
    account_write(giving->server, account, &giving->write,
                  (struct write_cause){
                      .kind = WRITE_FOR_GIFT,
                      .coins_given = gift->kind == GIFT_COINS ? gift->amount : 0,
                      .speed_given = gift->kind == GIFT_SPEED ? gift->amount : 0,
                      .giving = giving,
                  });
}

static void loaded(struct store_job *job) {
    struct giving *giving = (struct giving *)job;
    bool is_stale = lease_is_ending(giving->server, job);
    struct account *account = NULL;
    if (job->status == STORE_OK && !is_stale)
        account = account_adopt(giving->server, &giving->credential, &job->login.profile,
                                job->login.fence);
    profile_clear(&job->login.profile);
    if (is_stale)
        intervene_give(giving->server, giving);
    else if (account)
        give_to(giving, account);
    else if (job->status == STORE_HELD)
        giving->done(giving, GIVING_ELSEWHERE);
    else
        giving->done(giving, job->status == STORE_NOT_FOUND ? GIVING_NO_SUCH_PLAYER
                                                            : GIVING_STORE_UNAVAILABLE);
}

void intervene_give(struct server *server, struct giving *giving) {
    giving->server = server;
    struct account *account = account_by_credential(server, &giving->credential);
    if (server_store_is_busy(server)) {
        giving->done(giving, GIVING_STORE_UNAVAILABLE);
    } else if (account) {
        give_to(giving, account);
    } else {
        giving->job = (struct store_job){
            .kind = STORE_LOGIN, .done = loaded, .login.credential = giving->credential};
        store_submit(server->store, &giving->job);
    }
}
