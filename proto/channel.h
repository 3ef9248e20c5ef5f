/* The channels of a connection. Only the first is reliable; each has its own order and nonces. */
#ifndef PROTO_CHANNEL_H
#define PROTO_CHANNEL_H

enum channel { CHANNEL_RELIABLE, CHANNEL_INPUTS, CHANNEL_SNAPSHOTS, CHANNEL_COUNT };

#endif
