/* The failover list: which server a client tries next, and what key that must prove. It is the one
 * that was asked for, one that a redirect names, or a neighbour. No timing, and no I/O. */
#ifndef CLIENT_FAILOVER_H
#define CLIENT_FAILOVER_H

#include "client/nestclient.h"
#include "proto/nest.pb-c.h"
#include "proto/noise.h"
#include "transport/transport.h"

enum { NEIGHBOURS_KEPT = 4, REDIRECTS_IN_A_ROW_MAX = 8 };

struct destination {
    struct endpoint endpoint;
    bool has_key;
    uint8_t key[NOISE_KEY_BYTES];
};

struct failover {
    struct destination first;  /* the one that was asked for */
    struct destination home;   /* that of the last Welcome; until then, the first */
    struct destination target; /* of this try, or of the next */
    struct destination neighbours[NEIGHBOURS_KEPT];
    uint32_t neighbour_count, turn;
    uint32_t redirects, redirects_in_a_row;
    bool is_plain, is_first_key_proven;
    bool is_redirected;    /* redirected since the last Welcome */
    struct resolved named; /* all of the first's addresses */
    uint32_t named_turn;
};

/* `url` is empty for ENet. `key` is the one that is pinned, or NULL. */
void nc_failover_start(struct failover *failover, const struct resolved *server,
                       const char url[URL_SIZE], const uint8_t *key, bool is_plain);

/* The server that was asked for has not answered, so its next address is tried, if it has one. */
void nc_failover_try_next_address(struct failover *failover);

/* False while one server is all that the client knows of. */
bool nc_failover_has_others(const struct failover *failover);
bool nc_failover_is_home(const struct failover *failover);

/* Checks the key that the target has just proved. */
enum nest_error nc_failover_check_key(struct failover *failover,
                                      const uint8_t key[NOISE_KEY_BYTES]);

/* The target has welcomed us. */
void nc_failover_arrive(struct failover *failover);

/* Keeps those that we may connect to. `spread` is any number that differs between players. */
void nc_failover_read_neighbours(struct failover *failover, const Nest__Neighbours *message,
                                 uint64_t spread);

/* Each of these changes the target. Moving on goes round the neighbours, the first and home. */
enum nest_error nc_failover_follow(struct failover *failover, const Nest__Redirect *redirect);
void nc_failover_move_on(struct failover *failover);
void nc_failover_go_home(struct failover *failover);

#endif
