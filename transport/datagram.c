#include "transport/datagram.h"

static uint16_t read_16(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

bool datagram_read(struct datagram_reader *reader, const uint8_t *bytes, size_t size) {
    if (size < TIMED_HEADER_BYTES)
        return false;
    uint16_t header = read_16(bytes);
    *reader = (struct datagram_reader){
        .next = bytes + (header & HEADER_HAS_TIME ? TIMED_HEADER_BYTES : HEADER_BYTES),
        .end = bytes + size,
        .slot = header & NO_SLOT,
        .session = header >> HEADER_SESSION_SHIFT & SESSION_MASK,
        .has_time = header & HEADER_HAS_TIME,
        .time = read_16(bytes + HEADER_BYTES),
    };
    return !(header & HEADER_IS_COMPRESSED) && datagram_read_next(reader);
}

static size_t data_size(const struct enet_command *command) {
    switch (enet_command_kind(command)) {
    case ENET_RELIABLE:
        return ntohs(command->reliable_size);
    case ENET_UNRELIABLE:
    case ENET_UNSEQUENCED:
        return ntohs(command->unreliable.size);
    case ENET_FRAGMENT:
    case ENET_UNRELIABLE_FRAGMENT:
        return ntohs(command->fragment.size);
    default:
        return 0;
    }
}

bool datagram_read_next(struct datagram_reader *reader) {
    size_t left = (size_t)(reader->end - reader->next);
    size_t size = left > 0 ? enet_command_bytes(*reader->next) : 0;
    if (size == 0 || size > left)
        return false;
    reader->command = (const struct enet_command *)reader->next;
    reader->data = reader->next + size;
    reader->data_size = data_size(reader->command);
    if (reader->data_size > left - size)
        return false;
    reader->next = reader->data + reader->data_size;
    return true;
}
