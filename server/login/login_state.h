/* What the parts of a login share: login.c queues it, login_identity.c finds out who it is, and
 * login_route.c, in a fleet, which server they belong on. */
#ifndef SERVER_LOGIN_LOGIN_STATE_H
#define SERVER_LOGIN_LOGIN_STATE_H

#include "server/match/lobby.h"

struct login {
    struct store_job job; /* one at a time */
    struct server *server;
    struct connection *connection; /* NULL once it has ended */
    TAILQ_ENTRY(login) place;
    uint64_t due_ms; /* in the queue, it is passed over until then */
    bool is_queued, is_handshake, is_with_store;
    uint8_t hello[NOISE_HELLO_BYTES];

    /* What the Join said. */
    struct admission admission;
    bool has_secret, has_next_secret, has_pass;
    uint8_t secret[SECRET_BYTES], next_secret[SECRET_BYTES], pass[PASS_BYTES];
    char token[TOKEN_MAX_BYTES + 1];
    uint32_t redirects;

    /* Who that makes them. */
    bool is_identified, may_create;
    bool is_proven_afresh; /* by a token that is still good, or by a ticket of ours */
    struct credential credential;
    char account[ACCOUNT_NAME_SIZE];
    uint64_t unclaimed_player; /* a new guest's profile, from when it is made until they are in */

    /* What the fleet has said so far. */
    bool has_no_character; /* on any other server */
    enum { ROOM_UNKNOWN, ROOM_CLAIMING, ROOM_HERE, ROOM_NOWHERE } room;
    uint32_t waits;
};

/* By token or secret. ADMITTED, or why not. */
Nest__Goodbye__Reason login_identify(struct login *login);

/* Each of the rest takes the login over: it may have been freed by the time that they return. */

/* The next step of a login that has been identified. */
void login_proceed(struct login *login);
void login_conclude(struct login *login, Nest__Goodbye__Reason refusal);

/* Proceeds again in a little while. */
void login_wait(struct login *login);

/* Loads the profile, and proceeds. */
void login_ask_store(struct login *login, bool release_request);

/* In a fleet. False, with the login untouched, if there is nothing to keep it from this server.
 * `account` is its own, if that is in memory. */
bool login_route(struct login *login, const struct account *account);

/* The store says that another server has the profile. */
void login_meet_holder(struct login *login);

#endif
