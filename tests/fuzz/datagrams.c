/* What reads a datagram before ENet does: the screening of calls and fragments, and the short cut
 * for a lone unreliable message. An input is one datagram, and no socket is involved. */
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "transport/fast_path.h"

enum { SLOT = 3, MESSAGE_MAX_BYTES = 64 };

/* One of each command, with a time and without, and followed by a few bytes. */
static void prepare(void) {
    for (int kind = 1; kind < ENET_PROTOCOL_COMMAND_COUNT; kind++) {
        for (size_t header_bytes = 2; header_bytes <= 4; header_bytes += 2) {
            uint8_t bytes[4 + sizeof(ENetProtocol) + 4] = {header_bytes == 4 ? 0x80 : 0, SLOT};
            ENetProtocol *command = (ENetProtocol *)(bytes + header_bytes);
            command->header = (ENetProtocolCommandHeader){(enet_uint8)kind, CHANNEL_INPUTS, 0};
            command->sendUnreliable.unreliableSequenceNumber = htons(1);
            command->sendUnreliable.dataLength = htons(4);
            fuzz_add_seed(bytes, header_bytes + enet_protocol_command_size((enet_uint8)kind) + 4);
        }
    }
}

static void screen(struct raw_datagram datagram) {
    ck_assert_uint_le(raw_datagram_slot(datagram), RAW_DATAGRAM_NO_PEER);
    const ENetProtocolConnect *call = raw_datagram_connect_request(datagram);
    ck_assert(!call || (const uint8_t *)(call + 1) <= datagram.bytes + datagram.size);
    ck_assert(!(call && raw_datagram_answers(datagram, call->connectID)));
    ck_assert(raw_datagram_fragmented_bytes(datagram) == 0 ||
              datagram.size > sizeof(ENetProtocolSendFragment));
}

static void take_short_cut(struct raw_datagram datagram) {
    ENetChannel channels[CHANNEL_COUNT] = {0};
    ENetPeer peer = {.host = &(ENetHost){.maximumPacketSize = MESSAGE_MAX_BYTES},
                     .state = ENET_PEER_STATE_CONNECTED,
                     .incomingPeerID = SLOT,
                     .channels = channels,
                     .channelCount = CHANNEL_COUNT};
    enet_list_clear(&peer.dispatchedCommands);
    for (size_t i = 0; i < CHANNEL_COUNT; i++)
        enet_list_clear(&channels[i].incomingUnreliableCommands);

    struct fast_path fast_path;
    struct transport_event event;
    ck_assert(fast_path_init(&fast_path, 1, 0));
    if (fast_path_receive(&fast_path, &peer, datagram, &event)) {
        ck_assert(raw_datagram_slot(datagram) == SLOT && event.channel < CHANNEL_COUNT);
        ck_assert(event.size <= MESSAGE_MAX_BYTES && event.size < datagram.size);
        ck_assert(memcmp(event.bytes, datagram.bytes + datagram.size - event.size, event.size) ==
                  0);
        ck_assert(!fast_path_receive(&fast_path, &peer, datagram, &event));
    }
    fast_path_free(&fast_path);
}

static void run(const uint8_t *bytes, size_t size) {
    struct raw_datagram datagram = {(uint8_t *)bytes, size};
    screen(datagram);
    take_short_cut(datagram);
}

const struct fuzz_target fuzz_target = {
    .max_bytes = 256, .brief_runs = 20000, .prepare = prepare, .run = run};
