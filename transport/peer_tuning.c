#include "transport/peer_tuning.h"

enum { BACKOFF_FLOOR_MS = 250 };

/* For a link with nothing to say. Any other has been pinged sooner, along with a message. */
enum { IDLE_PING_MS = 1200 };

void peer_prepare(ENetPeer *peer) {
    enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL,
                                 ENET_PEER_PACKET_THROTTLE_ACCELERATION, 0);
    peer_lift_bandwidth_limit(peer);
    enet_peer_ping_interval(peer, IDLE_PING_MS);

    /* ENet gives up after five resends, which a lossy link soon meets. The transport watches for
     * silence itself, and this is left to catch a peer that talks but never acknowledges. */
    enet_peer_timeout(peer, 0, ENET_PEER_TIMEOUT_MAXIMUM, ENET_PEER_TIMEOUT_MAXIMUM);
}

void peer_lift_bandwidth_limit(ENetPeer *peer) {
    if (peer->incomingBandwidth != 0)
        peer->host->bandwidthLimitedPeers--;
    peer->incomingBandwidth = 0;
    peer->windowSize = ENET_PROTOCOL_MAXIMUM_WINDOW_SIZE;
}

void peer_limit_backoff(ENetPeer *peer) {
    enet_uint32 limit_ms = peer->roundTripTime + 4 * peer->roundTripTimeVariance;
    if (limit_ms < BACKOFF_FLOOR_MS)
        limit_ms = BACKOFF_FLOOR_MS;
    ENetList *sent = &peer->sentReliableCommands;
    for (ENetListNode *node = enet_list_begin(sent); node != enet_list_end(sent);
         node = node->next) {
        ENetOutgoingCommand *command = (ENetOutgoingCommand *)node;
        if (command->roundTripTimeout > limit_ms) {
            command->roundTripTimeout = limit_ms;
            peer->nextTimeout = peer->host->serviceTime;
        }
    }
}

void peer_shift_timers(ENetPeer *peer, enet_uint32 step_ms) {
    peer->nextTimeout += step_ms;
    peer->lastReceiveTime += peer->lastReceiveTime ? step_ms : 0; /* 0 is "never" */
    peer->earliestTimeout += peer->earliestTimeout ? step_ms : 0;
    ENetList *sent = &peer->sentReliableCommands;
    for (ENetListNode *node = enet_list_begin(sent); node != enet_list_end(sent); node = node->next)
        ((ENetOutgoingCommand *)node)->sentTime += step_ms;
}

/* Returns the number of messages, and adds their sizes to the peer's count. */
static size_t count_waiting(ENetPeer *peer, ENetList *list) {
    size_t count = 0;
    for (ENetListNode *node = enet_list_begin(list); node != enet_list_end(list);
         node = node->next) {
        const ENetPacket *packet = ((ENetIncomingCommand *)node)->packet;
        peer->totalWaitingData += packet ? packet->dataLength : 0;
        count++;
    }
    return count;
}

size_t peer_recount_waiting_bytes(ENetPeer *peer) {
    peer->totalWaitingData = 0;
    size_t count = count_waiting(peer, &peer->dispatchedCommands);
    for (size_t i = 0; i < peer->channelCount; i++) {
        count += count_waiting(peer, &peer->channels[i].incomingReliableCommands);
        count += count_waiting(peer, &peer->channels[i].incomingUnreliableCommands);
    }
    return peer->totalWaitingData + count * (sizeof(ENetIncomingCommand) + sizeof(ENetPacket));
}
