/* Corrections to an ENet peer's own state, where its defaults do not suit a fixed-rate game. */
#ifndef TRANSPORT_PEER_TUNING_H
#define TRANSPORT_PEER_TUNING_H

#include <enet/enet.h>

/* Once, when the peer has connected. Also tells the other end to stop throttling. */
void peer_prepare(ENetPeer *peer);

/* Undoes any bandwidth figure that the other end has sent, which would shrink our window. */
void peer_lift_bandwidth_limit(ENetPeer *peer);

/* ENet doubles its wait after every loss without end, so a few losses in a row would hold up a
 * channel for many seconds. Call this now and then to bring the wait back down. */
void peer_limit_backoff(ENetPeer *peer);

/* Moves every time that the peer remembers, after ENet's clock has jumped by that much. */
void peer_shift_timers(ENetPeer *peer, enet_uint32 step_ms);

/* Returns the memory held by messages that are incomplete or out of order. Also corrects ENet's own
 * count, which up to 1.3.18 never forgets a discarded fragment and in the end blocks the peer. */
size_t peer_recount_waiting_bytes(ENetPeer *peer);

#endif
