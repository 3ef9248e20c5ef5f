#include "tests/support/raw_caller.h"

#include <check.h>

#include "tests/support/udp_proxy.h"
#include "transport/socket_address.h"
#include "transport/udp.h"

struct raw_caller raw_caller_open(uint32_t host, struct address server) {
    int descriptor = socket_bind(SOCK_DGRAM, &(struct address){.host = ip_from_v4(host)});
    ck_assert_int_ge(descriptor, 0);
    setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &(int){1 << 22}, sizeof(int));
    return (struct raw_caller){descriptor, server, .header = NO_SLOT};
}

static void send_with(struct raw_caller *caller, uint16_t header, const void *commands,
                      size_t size) {
    uint8_t bytes[UDP_DATAGRAM_MAX_BYTES] = {(header | HEADER_HAS_TIME) >> 8, header & 0xff};
    memcpy(bytes + TIMED_HEADER_BYTES, commands, size);
    loopback_send(caller->socket, caller->server, bytes, TIMED_HEADER_BYTES + size);
    caller->bytes_sent += TIMED_HEADER_BYTES + size;
}

void raw_caller_send(struct raw_caller *caller, const void *commands, size_t size) {
    send_with(caller, caller->header, commands, size);
}

void raw_caller_request(struct raw_caller *caller) {
    struct enet_command request = {ENET_CONNECT | ENET_WANTS_ACK, CONTROL_CHANNEL, htons(1),
                                   .connect = {.mtu_bytes = htonl(1400),
                                               .channel_count = htonl(CHANNEL_COUNT),
                                               .id = (uint32_t)caller->bytes_sent}};
    send_with(caller, NO_SLOT, &request, enet_command_bytes(ENET_CONNECT));
}

void raw_caller_accept(struct raw_caller *caller, const uint8_t *message, size_t size) {
    struct enet_command ack = {ENET_ACK, CONTROL_CHANNEL, caller->sequence,
                               .ack = {caller->sequence, htons(caller->time)}};
    struct enet_command reliable = {ENET_RELIABLE | ENET_WANTS_ACK, CHANNEL_RELIABLE, htons(1),
                                    .reliable_size = htons(size)};
    uint8_t bytes[UDP_DATAGRAM_MAX_BYTES];
    uint8_t *end = mempcpy(bytes, &ack, enet_command_bytes(ENET_ACK));
    if (message)
        end = mempcpy(mempcpy(end, &reliable, enet_command_bytes(ENET_RELIABLE)), message, size);
    raw_caller_send(caller, bytes, end - bytes);
}

void raw_caller_read(struct raw_caller *caller, bool accepts) {
    uint8_t bytes[UDP_DATAGRAM_MAX_BYTES];
    for (ssize_t size; (size = recv(caller->socket, bytes, sizeof bytes, 0)) >= 0;) {
        struct datagram_reader reader;
        caller->bytes_received += size;
        if (!datagram_read(&reader, bytes, size))
            ck_abort_msg("the server sent a datagram that is not ENet's");
        if (enet_command_kind(reader.command) != ENET_VERIFY_CONNECT)
            continue;
        caller->answers++;
        caller->header = ntohs(reader.command->connect.slot) | reader.command->connect.up_session
                                                                   << HEADER_SESSION_SHIFT;
        caller->sequence = reader.command->sequence;
        caller->time = reader.time;
        if (accepts)
            raw_caller_accept(caller, NULL, 0);
    }
}
