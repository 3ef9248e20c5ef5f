#include "server/core/admin.h"

#include <sodium.h>
#include <stdio.h>
#include <strings.h>

#include "server/accounts/names.h"

const struct match_info *admin_match(const struct server *server, uint32_t index) {
    const struct match *match = lobby_match(server_lobby(server), index);
    return match ? match_info(match) : NULL;
}

/* A restored character may have outlived its player. */
const struct member *admin_member_at(const struct match_info *match, uint32_t seat) {
    bool is_here = match->room->players[seat].id != 0 && match->roster.profiles[seat]->id != 0;
    return is_here ? match->members[seat] : NULL;
}

struct member *admin_member(const struct server *server, uint64_t player) {
    const struct account *account = account_by_player(server_accounts(server), player);
    return account ? account_info(account)->member : NULL;
}

const char *server_player_room(const struct server *server, uint64_t player) {
    const struct member *member = admin_member(server, player);
    return member ? member_info(member)->match->name : NULL;
}

void admin_find_profiles(const struct server *server, struct who who, profile_visitor *visit,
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

uint32_t admin_say(struct server *server, const struct match *only, const char *text) {
    Nest__Notice notice = NEST__NOTICE__INIT;
    notice.text = wire_text(text);
    uint32_t count = 0;
    const struct match *match;
    for (uint32_t i = 0; (match = lobby_match(server_lobby(server), i)); i++)
        if (!only || match == only)
            count += match_broadcast(match, SERVER_MESSAGE(NOTICE, notice, &notice));
    return count;
}

bool admin_kick(struct server *server, uint64_t player, const char *reason) {
    struct member *member = admin_member(server, player);
    if (!member)
        return false;
    char text[sizeof "An operator has put you out of the game: " + SENTENCE_MAX_BYTES];
    if (reason)
        snprintf(text, sizeof text, "An operator has put you out of the game: %s", reason);
    member_kick(member, reason ? text : NULL);
    return true;
}

bool admin_kill(struct server *server, uint64_t player) {
    struct member *member = admin_member(server, player);
    if (!member || member_info(member)->player->respawn_tick != 0)
        return false;
    member_kill(member);
    return true;
}

/* ---- Grants. One is a write like any other, so an absent player's account is opened for it. */

static enum grant_result begin_write(struct grant *grant, struct account *account) {
    const struct context *context = server_context(grant->server);
    struct member *member = account_info(account)->member;
    if (member)
        member_settle(member);
    struct inventory absent = {context, account, .unix_offset_ms = context->unix_offset_ms};
    struct base base = inventory_base(member ? &member_info(member)->inventory : &absent);
    grant->write = profile_begin_write(base.profile);
    if (grant->gift.kind != GIFT_EGG) {
        base_receive_amount(&grant->gift, &grant->write);
        return GRANT_DONE;
    }

    const struct pet *pet = world_find_pet(server_world(grant->server), grant->gift.pet);
    if (!pet)
        return GRANT_NO_SUCH_PET;
    if (!base_has_room(&base))
        return GRANT_INVENTORY_FULL;
    uint64_t random;
    randombytes_buf(&random, sizeof random);
    base_receive_given_egg(&base, pet, random, &grant->write);
    return GRANT_DONE;
}

static void written(void *context, enum store_status status) {
    struct grant *grant = context;
    if (status == STORE_UNAVAILABLE)
        grant->done(grant, GRANT_STORE_UNAVAILABLE);
    else
        grant->done(grant, status == STORE_OK ? GRANT_DONE : GRANT_NO_SUCH_PLAYER);
}

static void give_to(struct grant *grant, struct account *account) {
    enum grant_result result = begin_write(grant, account);
    if (result != GRANT_DONE) {
        grant->done(grant, result);
        return;
    }
    if (account_info(account)->member)
        member_refresh_stats(account_info(account)->member);
    const struct gift *gift = &grant->gift;
    account_write(account, &grant->write,
                  (struct write_cause){
                      .kind = WRITE_FOR_GIFT,
                      .coins_given = gift->kind == GIFT_COINS ? gift->amount : 0,
                      .speed_given = gift->kind == GIFT_SPEED ? gift->amount : 0,
                      .done = written,
                      .context = grant,
                  });
}

static void loaded(struct store_job *job) {
    struct grant *grant = (struct grant *)job;
    struct accounts *accounts = server_accounts(grant->server);
    bool is_stale = accounts_are_releasing(accounts, job);
    struct account *account = NULL;
    if (job->status == STORE_OK && !is_stale)
        account = account_open(accounts, &grant->credential, &job->login.profile, job->login.fence);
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
    struct account *account = account_by_credential(server_accounts(server), &grant->credential);
    if (context_store_is_busy(server_context(server))) {
        grant->done(grant, GRANT_STORE_UNAVAILABLE);
    } else if (account) {
        give_to(grant, account);
    } else {
        grant->job = (struct store_job){
            .kind = STORE_LOGIN, .done = loaded, .login.credential = grant->credential};
        store_submit(server_context(server)->store, &grant->job);
    }
}
