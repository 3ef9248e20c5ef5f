/* A caller who writes ENet's datagrams by hand, and so can break its rules. */
#ifndef TESTS_SUPPORT_RAW_CALLER_H
#define TESTS_SUPPORT_RAW_CALLER_H

#include "transport/datagram.h"
#include "transport/transport.h"

struct raw_caller {
    int socket;
    struct address server;
    size_t bytes_sent, bytes_received;
    unsigned answers;

    /* From the last answer to a request. */
    uint16_t header, sequence, time;
};

/* From that address on loopback. Close its socket when done. */
struct raw_caller raw_caller_open(uint32_t host, struct address server);

void raw_caller_request(struct raw_caller *caller);

/* One datagram, with its header and a time in front of `commands`. */
void raw_caller_send(struct raw_caller *caller, const void *commands, size_t size);

/* Acknowledges the last answer, and sends `message` reliably behind it unless that is NULL. */
void raw_caller_accept(struct raw_caller *caller, const uint8_t *message, size_t size);

/* Reads all that has come. If `accepts`, it accepts each answer, and acknowledges nothing else. */
void raw_caller_read(struct raw_caller *caller, bool accepts);

#endif
