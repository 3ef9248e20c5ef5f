/* One connection's time in a match: the inputs that come from its client, and the Welcome,
 * snapshots and answers that go to it. Until its Welcome has gone, it is sent nothing else. */
#ifndef SERVER_MATCH_SESSION_H
#define SERVER_MATCH_SESSION_H

#include "server/accounts/inventory.h"
#include "server/match/match_info.h"

struct session;

/* What the login has settled. */
struct session_options {
    bool wants_absolute, wants_sparse; /* snapshots */
    bool wants_countdown, is_social;
    bool is_resumed, is_secret_replaced, is_linked, has_new_secret;
    uint8_t new_secret[SECRET_BYTES];
    uint8_t map_id[MAP_ID_BYTES]; /* of the one that the client has, or zeros */
};

/* NULL when out of memory. */
struct session *session_create(const struct match_info *match, uint32_t seat,
                               const struct inventory *inventory, struct connection *connection,
                               const struct session_options *options);
void session_destroy(struct session *session);

bool session_is_welcomed(const struct session *session);

/* Each needs the memory that the one before asked for. */
void session_prefetch(const struct session *session);
void session_prefetch_viewer(const struct session *session);

/* Twice a second: measures its round trip, and closes it if it has been silent too long. */
void session_sweep(struct session *session);

/* ---- Inputs */

void session_receive_inputs(struct session *session, const Nest__Inputs *inputs);
bool session_has_had_input(const struct session *session);

/* Writes this tick's input and actions at `out`, and returns where the next command goes. */
struct command *session_add_commands(struct session *session, struct command *out);

/* ---- Sending */

/* After each step: the Welcome, if it is new, and a snapshot if one is due. One is if there
 * has been an Update, as they share a datagram. */
void session_send_snapshot(struct session *session, bool has_had_update);

/* The same, on each tick for which the room stands still, until the client has seen it. */
void session_show_paused_room(struct session *session);
bool session_has_seen_room(struct session *session);

/* If it is in one, and has asked to hear of it. */
void session_send_party(struct session *session);

void session_send_result(struct session *session, uint32_t action, enum outcome outcome,
                         const char *text);
void session_send_progress(struct session *session);
void session_refuse_order(struct session *session, uint32_t id, enum outcome refusal,
                          const char *text);

/* Tells the client of a write that is now durable. */
void session_confirm(struct session *session, const struct profile_write *write,
                     struct write_cause cause);

/* Of one whose receipt is durable, if there is anything to tell. */
void session_tell_grant(struct session *session, const struct grant *grant, bool is_earlier);

#endif
