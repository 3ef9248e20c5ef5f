#include "client-sim/tamper.h"

#include "client/client.h"

void tamper_claim_view(struct nest_client *client, uint32_t tick) {
    client->display.drawn_tick = tick;
}

void tamper_replay_action(struct nest_client *client, uint32_t id, enum nest_action action) {
    Nest__Action replay = NEST__ACTION__INIT, *list = &replay;
    replay.id = id - client->earlier_action_ids;
    replay.sequence = client->prediction.sequence;
    replay.kind = (Nest__Action__Kind)action;

    Nest__Inputs message = NEST__INPUTS__INIT;
    message.snapshot_tick = client->prediction.server_tick;
    message.sequence = client->prediction.sequence;
    message.n_actions = 1;
    message.actions = &list;
    (void)client_send(client, CHANNEL_INPUTS, &message.base);
}
