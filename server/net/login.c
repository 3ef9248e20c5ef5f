#include "server/net/login.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/net/account.h"
#include "server/net/connection.h"
#include "server/net/lobby.h"
#include "server/net/names.h"

/* An ES256 signature takes about three times as long to check as a handshake does to answer. */
enum { LOGIN_COST = 1, TOKEN_LOGIN_COST = 3 };

/* Paused rooms take no time, and are waiting for just these logins. */
enum { HURRY_WHILE_PAUSED = 3 };

struct login {
    struct store_job job;
    struct server *server;
    struct connection *connection; /* NULL once it has ended */
    TAILQ_ENTRY(login) place;
    bool is_queued, is_handshake, is_with_store;
    uint8_t hello[NOISE_HELLO_BYTES];

    struct admission admission;
    bool has_secret;
    uint8_t secret[SECRET_BYTES];
    char token[TOKEN_MAX_BYTES + 1];
    uint64_t unclaimed_player; /* a new guest's profile, from when it is made until they are in */
};

static void free_job(struct store_job *job) {
    free(job);
}

/* Its secret was never given out, so nobody could ever use it. */
static void delete_unclaimed(struct server *server, uint64_t player) {
    struct store_job *job = malloc(sizeof *job);
    if (!job)
        return;
    *job = (struct store_job){STORE_DELETE, .done = free_job, .player_to_delete = player};
    store_submit(server->store, job);
}

static void discard(struct login *login) {
    if (login->unclaimed_player != 0)
        delete_unclaimed(login->server, login->unclaimed_player);
    if (login->connection)
        login->connection->login = NULL;
    profile_clear(&login->job.login.profile);
    sodium_memzero(login, sizeof *login);
    free(login);
}

static void conclude(struct login *login, Nest__Goodbye__Reason refusal) {
    if (refusal != ADMITTED)
        connection_refuse_join(login->server, login->connection, refusal);
    discard(login);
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

void login_give_up(struct login *login) {
    connection_refuse_join(login->server, login->connection,
                           login->is_with_store ? GOODBYE(STORE_UNAVAILABLE)
                                                : GOODBYE(SERVER_FULL));
}

/* ---- Queueing */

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

    TAILQ_INSERT_TAIL(&server->logins.queue, login, place);
    login->is_queued = true;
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

/* Everything that can be judged without effort. */
static Nest__Goodbye__Reason read_join(struct login *login, const Nest__Join *join) {
    struct admission *admission = &login->admission;
    if (join->version != NEST__PROTOCOL__PROTOCOL_VERSION)
        return GOODBYE(WRONG_VERSION);
    if (login->server->settings->auth.require_sealing && !login->connection->is_sealed)
        return GOODBYE(SEALING_REQUIRED);
    if (!player_name_clean(join->name, admission->name))
        return GOODBYE(BAD_NAME);
    if (!room_name_clean(join->room, admission->room))
        return GOODBYE(BAD_ROOM_NAME);
    if (strlen(join->token) > TOKEN_MAX_BYTES)
        return GOODBYE(TOKEN_MALFORMED);
    if (join->secret.len != 0 && (join->secret.len != SECRET_BYTES || join->token[0] != '\0'))
        return GOODBYE(WRONG_SECRET);

    snprintf(login->token, sizeof login->token, "%s", join->token);
    login->has_secret = join->secret.len != 0;
    if (login->has_secret)
        memcpy(login->secret, join->secret.data, SECRET_BYTES);
    admission->has_ticket = join->ticket.len == TICKET_BYTES;
    if (admission->has_ticket)
        memcpy(admission->ticket, join->ticket.data, TICKET_BYTES);
    admission->wants_absolute = join->absolute_snapshots;
    return ADMITTED;
}

void login_queue_join(struct server *server, struct connection *connection,
                      const Nest__Join *join) {
    struct login *login = enqueue(server, connection);
    Nest__Goodbye__Reason refusal = login ? read_join(login, join) : ADMITTED;
    if (refusal != ADMITTED)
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

/* ---- Who is it? */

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

static Nest__Goodbye__Reason identify_by_token(struct login *login) {
    static const Nest__Goodbye__Reason refusals[] = {
        [TOKEN_MALFORMED] = GOODBYE(TOKEN_MALFORMED),
        [TOKEN_WRONG_ALGORITHM] = GOODBYE(TOKEN_WRONG_ALGORITHM),
        [TOKEN_BAD_SIGNATURE] = GOODBYE(TOKEN_BAD_SIGNATURE),
        [TOKEN_EXPIRED] = GOODBYE(TOKEN_EXPIRED),
        [TOKEN_WRONG_AUDIENCE] = GOODBYE(TOKEN_WRONG_AUDIENCE),
    };
    const struct server *server = login->server;
    if (!server->tokens)
        return GOODBYE(NO_TOKENS);
    struct token_claims claims;
    enum token_verdict verdict =
        token_check(server->tokens, login->token, server_unix_ms(server), &claims);
    if (verdict != TOKEN_GOOD)
        return refusals[verdict];

    /* The studio's word on a name goes before the client's. */
    if (claims.name[0] != '\0' && !player_name_clean(claims.name, login->admission.name))
        return GOODBYE(BAD_NAME);
    memcpy(login->job.login.account, claims.account, sizeof claims.account);
    login->job.login.credential = credential_of("account", claims.account, strlen(claims.account));
    login->job.login.may_create = true;
    return ADMITTED;
}

static Nest__Goodbye__Reason identify_guest(struct login *login) {
    struct server *server = login->server;
    if (!server->settings->auth.guests)
        return GOODBYE(NO_GUESTS);

    if (!login->has_secret) {
        /* No profile is made for somebody who would only be turned away. */
        Nest__Goodbye__Reason refusal = lobby_foresee(server, &login->admission);
        if (refusal != ADMITTED)
            return refusal;
        struct rate allowed = {server->settings->limits.new_guests_per_minute, MINUTE_MS};
        if (!connection_may(server, login->connection, &server->new_guests, allowed))
            return GOODBYE(TOO_MANY_GUESTS);
        randombytes_buf(login->secret, SECRET_BYTES);
        login->admission.new_secret = login->secret;
        login->job.login.may_create = true;
    }
    login->job.login.credential = credential_of("guest", login->secret, SECRET_BYTES);
    return ADMITTED;
}

static Nest__Goodbye__Reason admit_loaded(struct login *login) {
    struct server *server = login->server;
    if (login->job.status == STORE_NOT_FOUND)
        return GOODBYE(WRONG_SECRET);
    if (login->job.status != STORE_OK)
        return GOODBYE(STORE_UNAVAILABLE);

    struct account *account =
        account_adopt(server, &login->job.login.credential, &login->job.login.profile);
    if (!account)
        return GOODBYE(SERVER_FULL);
    Nest__Goodbye__Reason refusal =
        lobby_admit(server, login->connection, account, &login->admission);
    if (refusal == ADMITTED)
        login->unclaimed_player = 0;
    return refusal;
}

static void loaded(struct store_job *job) {
    struct login *login = (struct login *)job;
    if (job->status == STORE_OK && login->admission.new_secret)
        login->unclaimed_player = job->login.profile.id;
    /* A ban may have come while the store was at work. */
    if (login->connection && is_banned(login, &job->login.credential))
        return;
    conclude(login, login->connection ? admit_loaded(login) : ADMITTED);
}

static void ask_store(struct login *login) {
    struct server *server = login->server;
    struct store_job *job = &login->job;
    job->kind = STORE_LOGIN;
    job->done = loaded;
    job->login.now_unix_ms = server_unix_ms(server);

    struct profile *newcomer = &job->login.profile;
    const uint8_t *hash = job->login.credential.hash;
    newcomer->progress.speed = server->settings->player.starting_speed;
    if (login->admission.name[0] != '\0')
        memcpy(newcomer->name, login->admission.name, sizeof newcomer->name);
    else
        snprintf(newcomer->name, sizeof newcomer->name, "%s %04d",
                 login->token[0] != '\0' ? "Player" : "Guest", (hash[2] << 8 | hash[3]) % 10000);

    login->is_with_store = true;
    store_submit(server->store, job);
}

static void join(struct login *login) {
    struct server *server = login->server;
    struct admission *admission = &login->admission;
    if (is_banned(login, NULL))
        return;

    /* A ticket needs neither the store nor a token that may have expired during play. */
    struct account *account =
        admission->has_ticket ? account_by_ticket(server, admission->ticket) : NULL;
    if (!account) {
        Nest__Goodbye__Reason refusal =
            login->token[0] != '\0' ? identify_by_token(login) : identify_guest(login);
        if (refusal != ADMITTED) {
            conclude(login, refusal);
            return;
        }
        account = account_by_credential(server, &login->job.login.credential);
    }
    if (is_banned(login, account ? &account->credential : &login->job.login.credential))
        return;

    if (account)
        conclude(login, lobby_admit(server, login->connection, account, admission));
    else if (lobby_foresee(server, admission) != ADMITTED)
        conclude(login, lobby_foresee(server, admission));
    else if (server_store_is_busy(server))
        conclude(login, GOODBYE(STORE_UNAVAILABLE));
    else
        ask_store(login);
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
        dequeue(login);
        server->logins.credit -= login->token[0] != '\0' ? TOKEN_LOGIN_COST : LOGIN_COST;
        if (login->is_handshake)
            conclude(login, shake_hands(login));
        else
            join(login);
    }
}
