#include "server/login/login.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/accounts/account.h"
#include "server/accounts/names.h"
#include "server/fleet/fleet.h"
#include "server/fleet/lease.h"
#include "server/login/login_state.h"
#include "server/net/connection.h"

/* An ES256 signature takes about twice as long to check as a handshake does to answer. */
enum { LOGIN_COST = 1, TOKEN_LOGIN_COST = 2 };

/* Paused rooms take no time, and are waiting for just these logins. */
enum { HURRY_WHILE_PAUSED = 3 };

/* Most waits are for another server's last commit, and a few for its lease to lapse. */
enum { WAIT_STEP_MS = 100, WAIT_STEPS_MAX = 5, BEYOND_LEASE_SECONDS = 2 };

/* Each of a login's commits may be queued behind another. A handover takes three: the request, the
 * holder's last save, and the login itself. */
enum { COMMITS_PER_LOGIN = 4, COMMITS_PER_HANDOVER = 6 };

/* From then on the client is told that it has not been forgotten. */
enum { REASSURE_AFTER_MS = 5000 };

/* Held up for longer, a client may have given up without a word and be playing on another server,
 * from which its login here would take the profile. */
enum { STALE_MS = 3000 };

static void free_job(struct store_job *job) {
    free(job);
}

/* Its secret was never given out, so nobody could ever use it. */
static void delete_unclaimed(const struct login *login) {
    struct server *server = login->server;
    struct store_job *job = server->store ? malloc(sizeof *job) : NULL;
    if (!job)
        return;
    *job = (struct store_job){STORE_DELETE, free_job,
                              .deletion = {login->unclaimed_player, login->credential}};
    store_submit(server->store, job);
}

static void discard(struct login *login) {
    if (login->unclaimed_player != 0)
        delete_unclaimed(login);
    if (login->connection)
        login->connection->login = NULL;
    if (login->room == ROOM_HERE)
        fleet_note_rooms(login->server, false);
    sodium_memzero(login, sizeof *login);
    free(login);
}

void login_conclude(struct login *login, Nest__Goodbye__Reason refusal) {
    if (refusal != ADMITTED)
        connection_refuse_join(login->server, login->connection, refusal);
    discard(login);
}

static void refuse_saying(struct login *login, Nest__Goodbye__Reason refusal, const char *text) {
    connection_count_refused_join(login->server, refusal);
    connection_end_saying(login->server, login->connection, refusal, text);
}

/* If so, that is the end of the login. `player` is NULL while it is not known who they are. */
static bool is_banned(struct login *login, const struct credential *player) {
    if (!bans_turn_away(login->server, login->connection, player))
        return false;
    connection_count_refused_join(login->server, GOODBYE(BANNED));
    discard(login);
    return true;
}

static void dequeue(struct login *login) {
    TAILQ_REMOVE(&login->server->logins.queue, login, place);
    login->is_queued = false;
}

/* One that is still waiting goes now, so the queue is never longer than there are links. */
void login_orphan(struct login *login) {
    login->connection = NULL;
    if (login->is_queued) {
        dequeue(login);
        discard(login);
    }
}

double login_patience_seconds(const struct login *login) {
    const struct server *server = login->server;
    const struct settings *settings = server->settings;
    /* Only the holder knows how slow its commits are. */
    double beyond_lease = fleet_is_in_doubt(server)
                              ? BEYOND_LEASE_SECONDS
                              : COMMITS_PER_HANDOVER * settings->store.timeout_seconds;
    double for_holder = login->waits > 0 ? settings->fleet.lease_seconds + beyond_lease : 0;
    return fmax(settings->limits.join_seconds, for_holder) +
           COMMITS_PER_LOGIN * (double)fleet_commit_ms(server) / SECOND_MS;
}

void login_reassure(struct login *login) {
    struct server *server = login->server;
    Nest__Waiting waiting = NEST__WAITING__INIT;
    if (login->is_identified &&
        server->now_ms - login->connection->waiting_since_ms >= REASSURE_AFTER_MS)
        CONNECTION_SEND(server, login->connection, WAITING, waiting, &waiting);
}

void login_give_up(struct login *login) {
    struct server *server = login->server;
    if (login->waits == 0 || fleet_is_in_doubt(server)) {
        bool is_store_at_fault = login->is_with_store || login->waits > 0;
        connection_refuse_join(server, login->connection,
                               is_store_at_fault ? GOODBYE(STORE_UNAVAILABLE)
                                                 : GOODBYE(SERVER_FULL));
        return;
    }
    refuse_saying(login, GOODBYE(STORE_UNAVAILABLE),
                  server->fleet
                      ? "Another server still has your profile or room. Try again shortly."
                      : "Your profile is still being saved. Try again shortly.");
}

void logins_refuse_stale(struct server *server, uint64_t stall_ms) {
    if (!server->fleet || stall_ms < STALE_MS)
        return;
    for (uint32_t link = 0; link < server->transport->link_count; link++) {
        if (server->hosts[link] == 0 || server->connections[link].member)
            continue;
        connection_count_refused_join(server, GOODBYE(STORE_UNAVAILABLE));
        connection_end_saying(server, &server->connections[link], GOODBYE(STORE_UNAVAILABLE),
                              "The server was held up. Try again shortly.");
    }
}

const char *login_claimed_room(const struct login *login) {
    return login->room == ROOM_CLAIMING || login->room == ROOM_HERE ? login->admission.room : NULL;
}

/* ---- Queueing */

static void put_in_queue(struct login *login) {
    TAILQ_INSERT_TAIL(&login->server->logins.queue, login, place);
    login->is_queued = true;
}

void login_wait(struct login *login) {
    login->waits++;
    uint64_t steps = login->waits < WAIT_STEPS_MAX ? login->waits : WAIT_STEPS_MAX;
    login->due_ms = login->server->now_ms + steps * WAIT_STEP_MS;
    put_in_queue(login);
}

/* NULL if the message was refused. */
static struct login *enqueue(struct server *server, struct connection *connection) {
    if (connection->member || connection->login) {
        connection_refuse(server, connection, BAD_MESSAGE_OUT_OF_TURN);
        return NULL;
    }
    struct login *login = calloc(1, sizeof *login);
    if (!login) {
        connection_refuse_join(server, connection, GOODBYE(SERVER_FULL));
        return NULL;
    }
    login->server = server;
    login->connection = connection;
    connection->login = login;
    connection->waiting_since_ms = server->now_ms;
    put_in_queue(login);
    return login;
}

void login_queue_handshake(struct server *server, struct connection *connection,
                           const Nest__Handshake *handshake) {
    if (connection->is_sealed) {
        connection_refuse(server, connection, BAD_MESSAGE_OUT_OF_TURN);
        return;
    }
    struct login *login = enqueue(server, connection);
    if (!login)
        return;
    login->is_handshake = true;
    if (handshake->noise.len == NOISE_HELLO_BYTES)
        memcpy(login->hello, handshake->noise.data, NOISE_HELLO_BYTES);
    else
        connection_refuse_join(server, connection, GOODBYE(BAD_SEAL));
}

static bool must_seal(const struct server *server, const struct connection *connection) {
    enum switch_or_auto setting = server->settings->auth.require_sealing;
    return setting == SWITCH_AUTO ? !connection_is_exempt(server, connection)
                                  : setting == SWITCH_ON;
}

/* Zeros are what a client that forgot to make one would send. */
static bool is_fit_next_secret(const Nest__Join *join) {
    ProtobufCBinaryData next = join->next_secret;
    return next.len == SECRET_BYTES && join->secret.len == SECRET_BYTES &&
           !sodium_is_zero(next.data, SECRET_BYTES) &&
           sodium_memcmp(next.data, join->secret.data, SECRET_BYTES) != 0;
}

/* Everything that can be judged without effort. */
static Nest__Goodbye__Reason read_join(struct login *login, const Nest__Join *join) {
    struct admission *admission = &login->admission;
    if (join->version != NEST__PROTOCOL__PROTOCOL_VERSION)
        return GOODBYE(WRONG_VERSION);
    login->has_next_secret = join->next_secret.len != 0;
    if (!login->connection->is_sealed &&
        (login->has_next_secret || must_seal(login->server, login->connection)))
        return GOODBYE(SEALING_REQUIRED);
    if (!player_name_clean(join->name, admission->name))
        return GOODBYE(BAD_NAME);
    if (!room_name_clean(join->room, admission->room))
        return GOODBYE(BAD_ROOM_NAME);
    if (strlen(join->token) > TOKEN_MAX_BYTES)
        return GOODBYE(TOKEN_MALFORMED);
    if (join->secret.len != 0 && (join->secret.len != SECRET_BYTES || join->token[0] != '\0'))
        return GOODBYE(WRONG_SECRET);
    if (login->has_next_secret && !is_fit_next_secret(join))
        return GOODBYE(WRONG_SECRET);

    snprintf(login->token, sizeof login->token, "%s", join->token);
    login->has_secret = join->secret.len != 0;
    if (login->has_secret)
        memcpy(login->secret, join->secret.data, SECRET_BYTES);
    if (login->has_next_secret)
        memcpy(login->next_secret, join->next_secret.data, SECRET_BYTES);
    admission->has_ticket = join->ticket.len == TICKET_BYTES && !login->has_next_secret;
    if (admission->has_ticket)
        memcpy(admission->ticket, join->ticket.data, TICKET_BYTES);
    login->has_pass = join->pass.len == PASS_BYTES;
    if (login->has_pass)
        memcpy(login->pass, join->pass.data, PASS_BYTES);
    login->redirects = join->redirects;
    admission->wants_absolute = join->absolute_snapshots;
    return ADMITTED;
}

/* NULL for the refusal's usual words. A secret that came in the clear is not struck off, as that
 * would lock its owner out for good. */
static const char *explain(Nest__Goodbye__Reason refusal, const Nest__Join *join) {
    if (refusal == GOODBYE(SEALING_REQUIRED) && join->next_secret.len != 0)
        return "Both secrets were sent in the clear. Seal the connection, and make another.";
    if (refusal == GOODBYE(SEALING_REQUIRED) && join->secret.len != 0)
        return "This server takes only sealed connections (auth.require_sealing). Your secret was "
               "sent in the clear, so replace it.";
    if (refusal == GOODBYE(WRONG_SECRET) && join->next_secret.len != 0)
        return "The next secret must be 32 new random bytes, with the old secret and no token.";
    return NULL;
}

void login_queue_join(struct server *server, struct connection *connection,
                      const Nest__Join *join) {
    struct login *login = enqueue(server, connection);
    Nest__Goodbye__Reason refusal = login ? read_join(login, join) : ADMITTED;
    const char *text = explain(refusal, join);
    if (text)
        refuse_saying(login, refusal, text);
    else if (refusal != ADMITTED)
        connection_refuse_join(server, connection, refusal);
}

/* ---- Sealing */

static Nest__Goodbye__Reason shake_hands(struct login *login) {
    struct server *server = login->server;
    struct connection *connection = login->connection;
    struct noise_key_pair ephemeral;
    uint8_t reply[NOISE_REPLY_BYTES];
    noise_key_pair_generate(&ephemeral);
    bool is_good = noise_answer(server->key, &ephemeral, login->hello, reply, &connection->seal);
    sodium_memzero(&ephemeral, sizeof ephemeral);
    if (!is_good)
        return GOODBYE(BAD_SEAL);

    Nest__Handshake handshake = NEST__HANDSHAKE__INIT;
    handshake.noise = (ProtobufCBinaryData){sizeof reply, reply};
    CONNECTION_SEND(server, connection, HANDSHAKE, handshake, &handshake);
    connection->is_sealed = true;
    connection->waiting_since_ms = server->now_ms;
    return ADMITTED;
}

/* ---- The profile */

/* A pass stands in for a token that has expired, but cannot make a profile. */
static Nest__Goodbye__Reason refusal_for(const struct login *login, enum store_status status) {
    if (status != STORE_NOT_FOUND)
        return GOODBYE(STORE_UNAVAILABLE);
    return login->token[0] != '\0' ? GOODBYE(TOKEN_EXPIRED) : GOODBYE(WRONG_SECRET);
}

/* In a fleet it is kept even if the login has ended, as only an account gives a lease up. */
static void loaded(struct store_job *job) {
    struct login *login = (struct login *)job;
    struct server *server = login->server;
    bool is_kept = job->status == STORE_OK && !lease_is_ending(server, job);
    if (job->status == STORE_OK && login->admission.new_secret)
        login->unclaimed_player = job->login.profile.id;
    bool is_wanted = is_kept && (login->connection || server->fleet);
    const struct account *account =
        is_wanted ? account_adopt(server, &login->credential, &job->login.profile, job->login.fence)
                  : NULL;
    profile_clear(&job->login.profile);

    if (!login->connection)
        login_conclude(login, ADMITTED);
    else if (is_wanted && !account)
        login_conclude(login, GOODBYE(SERVER_FULL));
    else if (account && account->is_revoked)
        login_wait(login);
    else if (job->status == STORE_OK)
        login_proceed(login);
    else if (job->status == STORE_HELD)
        login_meet_holder(login);
    else if (!is_banned(login, &login->credential))
        login_conclude(login, refusal_for(login, job->status));
}

static void name_newcomer(const struct login *login, struct profile *newcomer) {
    const uint8_t *hash = login->credential.hash;
    if (login->admission.name[0] != '\0')
        memcpy(newcomer->name, login->admission.name, sizeof newcomer->name);
    else
        snprintf(newcomer->name, sizeof newcomer->name, "%s %04d",
                 login->token[0] != '\0' ? "Player" : "Guest", (hash[2] << 8 | hash[3]) % 10000);
}

void login_ask_store(struct login *login, bool release_request) {
    struct server *server = login->server;
    if (server_store_is_busy(server)) {
        login_conclude(login, GOODBYE(STORE_UNAVAILABLE));
        return;
    }
    login->job = (struct store_job){
        STORE_LOGIN, loaded,
        .login = {.credential = login->credential,
                  .may_create = login->may_create,
                  .now_unix_ms = server_unix_ms(server),
                  .profile.progress.speed = server->settings->player.starting_speed,
                  .release_request = release_request,
                  .stale_ms =
                      server->fleet ? server->now_ms + STALE_MS + fleet_commit_ms(server) : 0}};
    memcpy(login->job.login.account, login->account, sizeof login->account);
    name_newcomer(login, &login->job.login.profile);
    login->is_with_store = true;
    store_submit(server->store, &login->job);
}

/* ---- Replacing a secret */

static void replaced(struct store_job *job) {
    struct login *login = (struct login *)job;
    secret_follow_replacement(login->server, job);
    login->credential = job->replacement.next;
    login->admission.is_secret_replaced = true;
    if (!login->connection)
        login_conclude(login, ADMITTED);
    else if (job->status == STORE_OK)
        login_proceed(login);
    else
        login_conclude(login, job->status == STORE_UNAVAILABLE ? GOODBYE(STORE_UNAVAILABLE)
                                                               : GOODBYE(WRONG_SECRET));
}

/* It counts as a new guest, so that nobody can change secrets faster than a ban can be stored. */
static void replace_secret(struct login *login) {
    struct server *server = login->server;
    struct rate allowed = {server->settings->limits.new_guests_per_minute, MINUTE_MS};
    if (is_banned(login, &login->credential))
        return;
    if (server_store_is_busy(server)) {
        login_conclude(login, GOODBYE(STORE_UNAVAILABLE));
    } else if (!connection_may(server, login->connection, &server->new_guests, allowed)) {
        refuse_saying(login, GOODBYE(TOO_MANY_GUESTS),
                      "Too many new guests and secrets from your address. Try again in a minute.");
        discard(login);
    } else {
        login->job =
            (struct store_job){STORE_REPLACE_CREDENTIAL, replaced,
                               .replacement = {.old = login->credential,
                                               .next = credential_of_secret(login->next_secret)}};
        login->is_with_store = true;
        store_submit(server->store, &login->job);
    }
}

/* ---- Joining */

/* No profile is made or fetched for somebody who would only be turned away. */
static Nest__Goodbye__Reason foresee(struct login *login) {
    struct server *server = login->server;
    Nest__Goodbye__Reason refusal = lobby_foresee(server, &login->admission);
    struct rate allowed = {server->settings->limits.new_guests_per_minute, MINUTE_MS};
    if (refusal == ADMITTED && login->admission.new_secret &&
        !connection_may(server, login->connection, &server->new_guests, allowed))
        return GOODBYE(TOO_MANY_GUESTS);
    return refusal;
}

/* Anything may have changed while the store was at work, so all is judged afresh each time. */
void login_proceed(struct login *login) {
    struct server *server = login->server;
    struct account *account = account_by_credential(server, &login->credential);
    if (is_banned(login, &login->credential) || (server->fleet && login_route(login, account)))
        return;

    Nest__Goodbye__Reason refusal =
        account ? lobby_admit(server, login->connection, account, &login->admission)
                : foresee(login);
    if (refusal == ADMITTED && !account) {
        login_ask_store(login, true);
        return;
    }
    if (refusal == ADMITTED)
        login->unclaimed_player = 0;
    login_conclude(login, refusal);
}

static void join(struct login *login) {
    if (is_banned(login, NULL))
        return;

    /* A ticket needs neither the store nor a token that may have expired during play. */
    const struct admission *admission = &login->admission;
    const struct account *account =
        admission->has_ticket ? account_by_ticket(login->server, admission->ticket) : NULL;
    if (account) {
        login->credential = account->credential;
        login->is_proven_afresh = true;
    }
    Nest__Goodbye__Reason refusal = account ? ADMITTED : login_identify(login);
    login->is_identified = true;
    if (refusal != ADMITTED)
        login_conclude(login, refusal);
    else if (login->has_next_secret)
        replace_secret(login);
    else
        login_proceed(login);
}

void logins_step(struct server *server) {
    const struct settings *settings = server->settings;
    double allowance = (double)settings->limits.logins_per_second / settings->server.tick_rate;
    if (server->pause.room_count > 0)
        allowance *= HURRY_WHILE_PAUSED;
    server->logins.credit = fmin(server->logins.credit + allowance, allowance);

    /* A login ends no connection but its own or a player's, and a player has none queued. */
    struct login *next = TAILQ_FIRST(&server->logins.queue);
    while (next && server->logins.credit > 0) {
        struct login *login = next;
        next = TAILQ_NEXT(login, place);
        if (server->now_ms < login->due_ms)
            continue;
        dequeue(login);
        bool checks_token = login->token[0] != '\0' && !login->is_identified;
        server->logins.credit -= checks_token ? TOKEN_LOGIN_COST : LOGIN_COST;
        if (login->is_handshake)
            login_conclude(login, shake_hands(login));
        else if (login->is_identified)
            login_proceed(login);
        else
            join(login);
    }
}
