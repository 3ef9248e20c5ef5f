#include "transport/address.h"

#include <stdio.h>
#include <stdlib.h>

#include "proto/portable.h"
#include "transport/socket_address.h"

enum { HOST_TEXT_SIZE = 256, DIGITS_MAX = 5, SUBSCRIBER_BITS = 64, FIRST_V4_MULTICAST = 224 };

static const struct ip v6_loopback = {{[15] = 1}};

/* The whole of `text` is a number of up to `most`. */
static bool read_number(const char *text, uint32_t most, uint32_t *number) {
    size_t count = strspn(text, "0123456789");
    *number = (uint32_t)strtoul(text, NULL, 10);
    return count > 0 && count <= DIGITS_MAX && text[count] == '\0' && *number <= most;
}

static bool copy_part(char *part, size_t size, const char *text, size_t length) {
    return length > 0 && length < size && snprintf(part, size, "%.*s", (int)length, text) > 0;
}

/* ---- Hosts */

uint32_t ip_to_v4(struct ip ip) {
    uint32_t host;
    memcpy(&host, &ip.bytes[IPV4_MAPPING_BITS / 8], sizeof host);
    return ip_is_v4(ip) ? ntohl(host) : 0;
}

bool ip_is_loopback(struct ip ip) {
    return ip_to_v4(ip) >> 24 == INADDR_LOOPBACK >> 24 || ip_equal(ip, v6_loopback);
}

bool ip_is_unspecified(struct ip ip) {
    return ip_equal(ip, (struct ip){0}) || ip_equal(ip, ip_from_v4(0));
}

bool ip_is_unicast(struct ip ip) {
    uint32_t first = ip_to_v4(ip) >> 24;
    return ip_is_v4(ip) ? first != 0 && first < FIRST_V4_MULTICAST
                        : ip.bytes[0] != UINT8_MAX && !ip_is_unspecified(ip);
}

bool ip_parse(const char *text, struct ip *ip) {
    *ip = ip_from_v4(0);
    return inet_pton(AF_INET, text, &ip->bytes[IPV4_MAPPING_BITS / 8]) == 1 ||
           inet_pton(AF_INET6, text, ip->bytes) == 1;
}

const char *ip_format(struct ip ip, char text[IP_TEXT_SIZE]) {
    return ip_is_v4(ip) ? inet_ntop(AF_INET, &ip.bytes[IPV4_MAPPING_BITS / 8], text, IP_TEXT_SIZE)
                        : inet_ntop(AF_INET6, ip.bytes, text, IP_TEXT_SIZE);
}

/* ---- Networks */

struct network network_of(struct ip ip, uint32_t prefix_bits) {
    for (uint32_t i = prefix_bits / 8; i < sizeof ip.bytes; i++)
        ip.bytes[i] &= (uint8_t)(i == prefix_bits / 8 ? 0xff00 >> prefix_bits % 8 : 0);
    return (struct network){ip, prefix_bits};
}

struct network network_of_subscriber(struct ip ip) {
    return network_of(ip, ip_is_v4(ip) || ip_is_loopback(ip) ? IP_BITS : SUBSCRIBER_BITS);
}

/* ::/64 is a range of IPv6 addresses, although the mapped ones lie in it. */
bool network_contains(struct network network, struct ip ip) {
    return ip_is_v4(ip) == ip_is_v4(network.first) &&
           network_equal(network_of(ip, network.prefix_bits), network);
}

const char *network_parse(const char *text, struct network *network) {
    char host[IP_TEXT_SIZE];
    struct ip ip;
    size_t length = strcspn(text, "/");
    *network = (struct network){0};
    if (!copy_part(host, sizeof host, text, length) || !ip_parse(host, &ip))
        return address_parse(text, &(struct address){0}) || text[0] == '['
                   ? "leave out any port and brackets"
                   : "it is not an IPv4 or IPv6 address";
    if (text[length] == '\0') {
        *network = network_of_subscriber(ip);
        return NULL;
    }
    uint32_t unwritten_bits = strchr(host, ':') ? 0 : IPV4_MAPPING_BITS, bits;
    if (!read_number(text + length + 1, IP_BITS - unwritten_bits, &bits) || bits == 0)
        return unwritten_bits ? "the prefix must be from 1 to 32"
                              : "the prefix must be from 1 to 128";
    *network = network_of(ip, unwritten_bits + bits);
    return ip_equal(network->first, ip) ? NULL : "it has bits set beyond its prefix";
}

const char *network_format(struct network network, char text[NETWORK_TEXT_SIZE]) {
    size_t length = strlen(ip_format(network.first, text));
    bool is_v4 = ip_is_v4(network.first);
    if (!is_v4 || network.prefix_bits < IP_BITS)
        (void)snprintf(text + length, NETWORK_TEXT_SIZE - length, "/%u",
                       (unsigned)network.prefix_bits - (is_v4 ? IPV4_MAPPING_BITS : 0));
    return text;
}

/* False at the end of the list, and at an entry that is wrong, where `list` is then left. */
static bool next_network(const char **list, struct network *network) {
    char entry[NETWORK_TEXT_SIZE];
    struct ip ip;
    *list += strspn(*list, ", ");
    size_t length = strcspn(*list, ", ");
    if (!copy_part(entry, sizeof entry, *list, length) || network_parse(entry, network))
        return false;
    if (ip_parse(entry, &ip))
        *network = network_of(ip, IP_BITS);
    *list += length;
    return true;
}

bool network_list_is_valid(const char *list) {
    for (struct network network; next_network(&list, &network);)
        continue;
    return *list == '\0';
}

bool network_list_find(const char *list, struct network wanted, struct network *found) {
    while (next_network(&list, found))
        if (network_contains(*found, wanted.first) || network_contains(wanted, found->first))
            return true;
    return false;
}

bool network_list_contains(const char *list, struct ip ip) {
    return network_list_find(list, network_of(ip, IP_BITS), &(struct network){0});
}

/* ---- Hosts with ports */

/* Brackets are for an IPv6 address, which must have them. */
static bool split(const char *text, char host[HOST_TEXT_SIZE], uint16_t *port) {
    const char *colon = strrchr(text, ':');
    uint32_t number;
    if (!colon || !read_number(colon + 1, UINT16_MAX, &number))
        return false;
    *port = (uint16_t)number;
    size_t length = (size_t)(colon - text);
    bool has_brackets = length >= 2 && text[0] == '[' && colon[-1] == ']';
    return copy_part(host, HOST_TEXT_SIZE, text + has_brackets, length - (has_brackets ? 2 : 0)) &&
           has_brackets == (strchr(host, ':') != NULL);
}

static bool is_localhost(const char *host) {
    return strcasecmp(host, "localhost") == 0;
}

bool address_parse(const char *text, struct address *address) {
    char host[HOST_TEXT_SIZE];
    struct address parsed = {.host = ip_from_v4(INADDR_LOOPBACK)};
    if (!split(text, host, &parsed.port) || !(is_localhost(host) || ip_parse(host, &parsed.host)))
        return false;
    *address = parsed;
    return true;
}

static const struct addrinfo *next_where(const struct addrinfo *it, int family, bool is_same) {
    while (it && (it->ai_family == family) != is_same)
        it = it->ai_next;
    return it;
}

/* As RFC 8305 has it, so that a family that does not work costs one try and not several. */
static void interleave(const struct addrinfo *found, uint16_t port, struct resolved *resolved) {
    const struct addrinfo *next[] = {next_where(found, found->ai_family, false), found};
    for (bool is_same = true; (next[0] || next[1]) && resolved->count < RESOLVED_MAX;
         is_same = !is_same) {
        if (!next[is_same])
            continue;
        union socket_address name;
        memcpy(&name, next[is_same]->ai_addr, next[is_same]->ai_addrlen);
        resolved->addresses[resolved->count++] =
            (struct address){address_from_socket(&name).host, port};
        next[is_same] = next_where(next[is_same]->ai_next, found->ai_family, is_same);
    }
}

const char *address_resolve(const char *text, struct resolved *resolved) {
    char host[HOST_TEXT_SIZE];
    uint16_t port;
    resolved->count = 0;
    if (strstr(text, "://"))
        return "a URL is for browsers; expected HOST:PORT with the UDP port, by default 27450";
    if (strpbrk(text, " \t\r\n"))
        return "expected HOST:PORT, with no space in it or around it";
    if (!split(text, host, &port))
        return "expected HOST:PORT or [IPV6]:PORT, with a port up to 65535";
    if (address_parse(text, &resolved->addresses[0])) {
        resolved->addresses[1] = (struct address){v6_loopback, port};
        resolved->count = is_localhost(host) ? 2 : 1;
        return NULL;
    }
    /* The resolver would take a mistyped 127.0.1 or 010.0.0.1 for some other address. */
    if (host[strspn(host, "0123456789.")] == '\0')
        return "an IPv4 address is four numbers from 0 to 255";
    if (strchr(host, ':'))
        return "what is in the brackets is not an IPv6 address";

    struct addrinfo *found;
    sockets_begin();
    int error = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found);
    if (error == 0) {
        interleave(found, port, resolved);
        freeaddrinfo(found);
    }
    sockets_end();
    return error ? gai_strerror(error) : NULL;
}

const char *address_format(struct address address, char text[ADDRESS_TEXT_SIZE]) {
    char host[IP_TEXT_SIZE];
    (void)snprintf(text, ADDRESS_TEXT_SIZE, ip_is_v4(address.host) ? "%s:%u" : "[%s]:%u",
                   ip_format(address.host, host), (unsigned)address.port);
    return text;
}
