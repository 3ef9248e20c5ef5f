/* Which room a player goes to (W10), once it is known who they are. */
#ifndef SERVER_MATCH_LOBBY_H
#define SERVER_MATCH_LOBBY_H

#include "server/core/state.h"

/* What a Join asked for, cleaned. */
struct admission {
    char name[PLAYER_NAME_SIZE], room[ROOM_NAME_SIZE];
    bool wants_absolute, has_ticket, is_secret_replaced;
    uint8_t ticket[TICKET_BYTES];
    const uint8_t *new_secret; /* to give to a new guest; otherwise NULL */
};

/* Why a newcomer would be refused a seat, or ADMITTED. It changes nothing. */
Nest__Goodbye__Reason lobby_foresee(const struct server *server, const struct admission *admission);

/* Gives the connection the account's character, seating one first if need be. ADMITTED, or why not.
 */
Nest__Goodbye__Reason lobby_admit(struct server *server, struct connection *connection,
                                  struct account *account, const struct admission *admission);

#endif
