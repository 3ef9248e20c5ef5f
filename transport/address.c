#include "transport/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { HOST_TEXT_SIZE = 256, PORT_DIGITS_MAX = 5 };

static bool split(const char *text, char host[HOST_TEXT_SIZE], uint16_t *port) {
    const char *colon = strchr(text, ':');
    if (!colon || colon == text || colon - text >= HOST_TEXT_SIZE)
        return false;
    const char *digits = colon + 1;
    size_t count = strspn(digits, "0123456789");
    if (count == 0 || count > PORT_DIGITS_MAX || digits[count] != '\0')
        return false;
    unsigned long number = strtoul(digits, NULL, 10);
    if (number > UINT16_MAX)
        return false;
    *port = (uint16_t)number;
    memcpy(host, text, (size_t)(colon - text));
    host[colon - text] = '\0';
    return true;
}

bool address_parse(const char *text, struct address *address) {
    char host[HOST_TEXT_SIZE];
    uint16_t port;
    struct in_addr number = {htonl(INADDR_LOOPBACK)};
    if (!split(text, host, &port))
        return false;
    if (strcasecmp(host, "localhost") != 0 && inet_pton(AF_INET, host, &number) != 1)
        return false;
    *address = (struct address){ntohl(number.s_addr), port};
    return true;
}

bool address_resolve(const char *text, struct address *address, const char **cause) {
    if (address_parse(text, address))
        return true;
    char host[HOST_TEXT_SIZE];
    uint16_t port;
    if (!split(text, host, &port)) {
        *cause = "expected HOST:PORT, with a port up to 65535";
        return false;
    }
    /* The resolver would take a mistyped 127.0.1 or 010.0.0.1 for some other address. */
    if (host[strspn(host, "0123456789.")] == '\0') {
        *cause = "an IPv4 address is four numbers from 0 to 255";
        return false;
    }
    struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
    struct addrinfo *found;
    int error = getaddrinfo(host, NULL, &hints, &found);
    if (error != 0) {
        *cause = gai_strerror(error);
        return false;
    }
    struct sockaddr_in first;
    memcpy(&first, found->ai_addr, sizeof first);
    freeaddrinfo(found);
    *address = (struct address){ntohl(first.sin_addr.s_addr), port};
    return true;
}

const char *address_format(struct address address, char text[ADDRESS_TEXT_SIZE]) {
    (void)snprintf(text, ADDRESS_TEXT_SIZE, "%u.%u.%u.%u:%u", address.host >> 24,
                   (address.host >> 16) & 0xff, (address.host >> 8) & 0xff, address.host & 0xff,
                   (unsigned)address.port);
    return text;
}

bool address_is_loopback(struct address address) {
    return address.host >> 24 == IN_LOOPBACKNET;
}
