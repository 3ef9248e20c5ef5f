/* What a modified client can send and nestclient.h will not. It reaches inside the library, and is
 * for the cheater alone. The client must be playing. */
#ifndef CLIENT_SIM_TAMPER_H
#define CLIENT_SIM_TAMPER_H

#include "client/nestclient.h"

/* Inputs from now on claim that the player was looking at this tick. */
void tamper_claim_view(struct nest_client *client, uint32_t tick);

/* Sends an action of this link once more, under the id that it was answered by. */
void tamper_replay_action(struct nest_client *client, uint32_t id, enum nest_action action);

#endif
