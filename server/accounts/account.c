#include "server/accounts/account.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/accounts/inventory.h"
#include "server/core/admin.h"
#include "server/fleet/lease.h"
#include "server/match/member.h"
#include "server/net/connection.h"
#include "server/util/log.h"

/* The kind keeps an account's name from ever hashing as some guest's secret. A secret is 256 random
 * bits, so a slow hash would add nothing. */
static struct credential credential_of(const char *kind, const void *proof, size_t size) {
    struct credential credential;
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, (const uint8_t *)kind, strlen(kind) + 1);
    crypto_hash_sha256_update(&state, proof, size);
    crypto_hash_sha256_final(&state, credential.hash);
    return credential;
}

struct credential credential_of_secret(const uint8_t secret[SECRET_BYTES]) {
    return credential_of("guest", secret, SECRET_BYTES);
}

struct credential credential_of_account(const char *name) {
    return credential_of("account", name, strlen(name));
}

/* A ticket begins as its account's credential does, so one table finds both. */
enum { BUCKET_KEY_BYTES = 2 };

static size_t bucket_of(const uint8_t *key) {
    return (size_t)(key[0] << 8 | key[1]) % ACCOUNT_BUCKETS;
}

struct account *account_by_credential(const struct server *server,
                                      const struct credential *credential) {
    struct account *account = server->accounts[bucket_of(credential->hash)];
    while (account && (account->is_abandoned || account->is_revoked ||
                       sodium_memcmp(&account->credential, credential, sizeof *credential) != 0))
        account = account->next;
    return account;
}

struct account *account_by_ticket(const struct server *server, const uint8_t ticket[TICKET_BYTES]) {
    struct account *account = server->accounts[bucket_of(ticket)];
    while (account && (account->is_abandoned || account->is_revoked || !account->member ||
                       sodium_memcmp(account->ticket, ticket, TICKET_BYTES) != 0))
        account = account->next;
    return account;
}

struct account *account_by_player(const struct server *server, uint64_t player) {
    for (size_t i = 0; i < ACCOUNT_BUCKETS; i++)
        for (struct account *account = server->accounts[i]; account; account = account->next)
            if (account->live.id == player && !account->is_abandoned)
                return account;
    return NULL;
}

static struct account *open_account(struct server *server, const struct credential *credential) {
    struct account *account = calloc(1, sizeof *account);
    if (!account)
        return NULL;
    account->credential = *credential;
    account->written_ms = server->now_ms;
    STAILQ_INIT(&account->writes);

    struct account **bucket = &server->accounts[bucket_of(credential->hash)];
    account->next = *bucket;
    *bucket = account;
    server->account_count++;
    return account;
}

struct account *account_stand_in(struct server *server) {
    struct account *account = open_account(server, &(struct credential){0});
    if (account)
        account->is_abandoned = true;
    return account;
}

struct account *account_adopt(struct server *server, const struct credential *credential,
                              struct profile *profile, uint64_t fence) {
    struct account *account = account_by_credential(server, credential);
    if (account)
        return account;
    /* The news that another server has replaced their secret may still be on its way. */
    account = account_by_player(server, profile->id);
    if (account && account->fence == fence) {
        account_revoke(server, account);
        return account;
    }
    account = open_account(server, credential);
    if (!account)
        return NULL;
    profile_copy(&account->durable, profile);
    account->live = *profile;
    account->fence = fence;
    *profile = (struct profile){0};
    return account;
}

void account_renew_ticket(struct account *account, const uint8_t *offered) {
    if (offered && memcmp(offered, account->credential.hash, BUCKET_KEY_BYTES) == 0) {
        memcpy(account->ticket, offered, TICKET_BYTES);
        return;
    }
    randombytes_buf(account->ticket, TICKET_BYTES);
    memcpy(account->ticket, account->credential.hash, BUCKET_KEY_BYTES);
}

/* ---- Writing */

/* The coins that these change are not shown until they are durable. */
static bool is_order(struct write_cause cause) {
    return cause.kind == WRITE_FOR_ORDER || cause.kind == WRITE_FOR_GIFT;
}

static void tell_giver(struct grant *grant, enum store_status status) {
    if (status == STORE_UNAVAILABLE)
        grant->done(grant, GRANT_STORE_UNAVAILABLE);
    else
        grant->done(grant, status == STORE_OK ? GRANT_DONE : GRANT_NO_SUCH_PLAYER);
}

static void log_discarded_egg(const struct account *account, const struct profile_write *write) {
    char id[ITEM_ID_TEXT_SIZE];
    if (write->item_change == ITEM_GAINED)
        log_warning("player %" PRIu64 " (%s): discarded the %s egg %s, which was never confirmed",
                    account->live.id, account->live.name, write->item.pet,
                    item_id_format(write->item.id, id));
}

static void write_done(struct store_job *job) {
    struct pending_write *pending = (struct pending_write *)job;
    struct account *account = pending->account;
    STAILQ_REMOVE(&account->writes, pending, pending_write, place);
    account->writes_waiting--;
    pending->server->writes_waiting--;
    pending->server->has_account_to_release |= pending->server->fleet && !account->member;
    if (pending->cause.is_inherited && job->status != STORE_UNAVAILABLE)
        pending->server->inherited_writes_waiting--;
    if (is_order(pending->cause)) {
        account->orders_waiting--;
        account->coins_before_orders = job->write.change.progress.coins;
    }

    if (job->status == STORE_OK && !account->is_abandoned) {
        profile_apply(&account->durable, &job->write.change);
        inventory_confirm(pending->server, account, &job->write.change, pending->cause);
    } else if (job->status == STORE_FENCED) {
        account_fence_off(pending->server, account);
        log_discarded_egg(account, &job->write.change);
    } else if (job->status != STORE_UNAVAILABLE && !account->is_abandoned) {
        log_error("player %" PRIu64 " (%s): the store refused write %" PRIu64
                  "; they must log in again",
                  account->live.id, account->live.name, job->write.change.sequence);
        account_abandon(pending->server, account);
    }
    if (pending->cause.grant)
        tell_giver(pending->cause.grant, job->status);
    free(pending);
}

void account_write(struct server *server, struct account *account,
                   const struct profile_write *write, struct write_cause cause) {
    if (account->is_abandoned)
        return;
    struct pending_write *pending = malloc(sizeof *pending);
    if (!pending)
        abort(); /* rather than play on as though it were saved */
    bool may_be_wanted = server->fleet && !account->member;
    *pending = (struct pending_write){
        .job = {.kind = STORE_WRITE,
                .done = write_done,
                .write = {.change = *write,
                          .fence = account->fence,
                          .can_wait = cause.kind == WRITE_FOR_EARNINGS && !cause.is_inherited &&
                                      !server->is_stopping && !may_be_wanted}},
        .server = server,
        .account = account,
        .cause = cause,
    };

    if (is_order(cause) && account->orders_waiting++ == 0)
        account->coins_before_orders = account->live.progress.coins;
    profile_apply(&account->live, write);
    account->has_unwritten_changes = false;
    account->written_ms = server->now_ms;
    STAILQ_INSERT_TAIL(&account->writes, pending, place);
    account->writes_waiting++;
    server->writes_waiting++;
    server->inherited_writes_waiting += cause.is_inherited;
    store_submit(server->store, &pending->job);
}

void account_save(struct server *server, struct account *account) {
    /* One of these says all that several would, so they do not pile up behind a slow disk. */
    bool can_be_put_off = account->writes_waiting > 0 || server_store_is_busy(server);
    if (!account->has_unwritten_changes || (can_be_put_off && !server->is_stopping))
        return;
    struct profile_write write = profile_begin_write(&account->live);
    account_write(server, account, &write, (struct write_cause){.kind = WRITE_FOR_EARNINGS});
}

/* ---- Letting go */

void account_abandon(struct server *server, struct account *account) {
    account->is_abandoned = true;
    if (account->member)
        member_expel(server, account->member, GOODBYE(PROFILE_GONE));
}

void account_revoke(struct server *server, struct account *account) {
    struct member *member = account->member;
    account->is_revoked = true;
    if (member && member->connection)
        connection_end_saying(server, member->connection, GOODBYE(WRONG_SECRET),
                              "This guest's secret has been replaced.");
    if (member)
        member_expel(server, member, GOODBYE(WRONG_SECRET));
}

void secret_follow_replacement(struct server *server, const struct store_job *job) {
    if (job->status != STORE_OK)
        return;
    /* Not by the old credential: an earlier replacement may have seemed to fail, and happened. */
    struct account *account = account_by_player(server, job->replacement.player);
    if (account && account != account_by_credential(server, &job->replacement.next))
        account_revoke(server, account);
    bans_replace_credential(server, job->replacement.player, &job->replacement.next);
}

void account_fence_off(struct server *server, struct account *account) {
    if (account->is_abandoned)
        return;
    const struct progress *live = &account->live.progress;
    const struct progress *durable = &account->durable.progress;
    bool is_carrying = account->member && member_player(account->member)->carrying;
    log_warning("player %" PRIu64 " (%s) was taken over by another server; discarded what was not "
                "confirmed: %" PRIu64 " saves, %+" PRId64 " coins, %+" PRId64 " Speed%s",
                account->live.id, account->live.name,
                account->live.sequence - account->durable.sequence, live->coins - durable->coins,
                live->speed - durable->speed, is_carrying ? " and the egg in their hands" : "");
    server->stats.fencings++;
    account->is_abandoned = true;
    if (account->member)
        member_expel(server, account->member, GOODBYE(TAKEN_OVER));
}

/* The profile is kept through a wait, so that not even another server is a way out of it (W9). */
static bool is_needed(const struct server *server, const struct account *account) {
    if (account->member || account->writes_waiting > 0)
        return true;
    if (account->is_abandoned)
        return false;
    struct penalty_timers penalties = member_penalties_left(server, account);
    bool is_sending_away = server->is_stopping || server->drain.has_deadline;
    return account->has_unwritten_changes ||
           (!is_sending_away &&
            (penalties.stun_ticks || penalties.knock_ticks || penalties.respawn_ticks));
}

static void close_account(struct server *server, struct account **place) {
    struct account *account = *place;
    *place = account->next;
    profile_clear(&account->live);
    profile_clear(&account->durable);
    free(account);
    server->account_count--;
}

/* A server that stops gives up all of its leases together, or else passes them to its next run. */
static void release(struct server *server, const struct account *account) {
    if (!server->fleet || server->is_stopping || account->live.id == 0)
        return;
    const struct account *newer =
        account->is_abandoned ? account_by_credential(server, &account->credential) : NULL;
    if (!newer || newer->live.id != account->live.id || newer->fence != account->fence)
        lease_release(server, account->live.id, account->fence);
}

void accounts_sweep(struct server *server) {
    server->has_account_to_release = false;
    for (size_t i = 0; i < ACCOUNT_BUCKETS && server->account_count > server->stats.players; i++) {
        for (struct account **place = &server->accounts[i]; *place;) {
            if (!(*place)->member)
                account_save(server, *place);
            if (is_needed(server, *place)) {
                place = &(*place)->next;
            } else {
                release(server, *place);
                close_account(server, place);
            }
        }
    }
}

void accounts_destroy(struct server *server) {
    for (size_t i = 0; i < ACCOUNT_BUCKETS; i++)
        while (server->accounts[i])
            close_account(server, &server->accounts[i]);
}
