#include "transport/raw_datagram.h"

/* NULL unless a whole, known command starts at `offset`. ENet's structures are packed. */
static ENetProtocol *command_at(struct raw_datagram datagram, size_t offset, unsigned *kind) {
    if (offset >= datagram.size)
        return NULL;
    *kind = datagram.bytes[offset] & ENET_PROTOCOL_COMMAND_MASK;
    if (*kind == ENET_PROTOCOL_COMMAND_NONE || *kind >= ENET_PROTOCOL_COMMAND_COUNT ||
        enet_protocol_command_size((enet_uint8)*kind) > datagram.size - offset)
        return NULL;
    return (ENetProtocol *)(datagram.bytes + offset);
}

static size_t header_bytes(struct raw_datagram datagram) {
    bool has_time =
        datagram.size > 0 && (datagram.bytes[0] << 8) & ENET_PROTOCOL_HEADER_FLAG_SENT_TIME;
    return has_time ? sizeof(ENetProtocolHeader) : offsetof(ENetProtocolHeader, sentTime);
}

ENetProtocolConnect *raw_datagram_connect_request(struct raw_datagram datagram) {
    unsigned kind;
    ENetProtocol *command = command_at(datagram, header_bytes(datagram), &kind);
    return command && kind == ENET_PROTOCOL_COMMAND_CONNECT ? &command->connect : NULL;
}

bool raw_datagram_answers(struct raw_datagram datagram, enet_uint32 connect_id) {
    unsigned kind;
    const ENetProtocol *command = command_at(datagram, header_bytes(datagram), &kind);
    return command && kind == ENET_PROTOCOL_COMMAND_VERIFY_CONNECT &&
           command->verifyConnect.connectID == connect_id;
}

static bool is_fragment(unsigned kind) {
    return kind == ENET_PROTOCOL_COMMAND_SEND_FRAGMENT ||
           kind == ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE_FRAGMENT;
}

/* As command_at, and moves `offset` past the command and the data behind it. */
static ENetProtocol *next_command(struct raw_datagram datagram, size_t *offset, unsigned *kind) {
    ENetProtocol *command = command_at(datagram, *offset, kind);
    if (!command)
        return NULL;
    *offset += enet_protocol_command_size((enet_uint8)*kind);
    if (*kind == ENET_PROTOCOL_COMMAND_SEND_RELIABLE)
        *offset += ntohs(command->sendReliable.dataLength);
    else if (*kind == ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE)
        *offset += ntohs(command->sendUnreliable.dataLength);
    else if (*kind == ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED)
        *offset += ntohs(command->sendUnsequenced.dataLength);
    else if (is_fragment(*kind))
        *offset += ntohs(command->sendFragment.dataLength);
    return command;
}

size_t raw_datagram_fragmented_bytes(struct raw_datagram datagram) {
    size_t longest = 0, offset = header_bytes(datagram);
    unsigned kind;
    for (const ENetProtocol *command; (command = next_command(datagram, &offset, &kind));)
        if (is_fragment(kind) && ntohl(command->sendFragment.totalLength) > longest)
            longest = ntohl(command->sendFragment.totalLength);
    return longest;
}

void raw_datagram_restamp_acks(struct raw_datagram datagram, enet_uint32 since,
                               const ENetPeer *peer) {
    enet_uint32 now = peer->host->serviceTime;
    size_t offset = header_bytes(datagram);
    unsigned kind;
    for (ENetProtocol *command; (command = next_command(datagram, &offset, &kind));)
        if (kind == ENET_PROTOCOL_COMMAND_ACKNOWLEDGE &&
            (uint16_t)(now - ntohs(command->acknowledge.receivedSentTime)) > now - since)
            command->acknowledge.receivedSentTime = htons((uint16_t)(now - peer->roundTripTime));
}
