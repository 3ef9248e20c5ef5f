/* IPv4 and IPv6 addresses, and how people write them: 203.0.113.7:27450, [2001:db8::7]:27450. */
#ifndef TRANSPORT_ADDRESS_H
#define TRANSPORT_ADDRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* An IPv6 address. An IPv4 one is mapped into ::ffff:0:0/96. */
struct ip {
    uint8_t bytes[16];
};

struct address {
    struct ip host;
    uint16_t port;
};

/* A range of addresses. Its prefix counts from the start of all 128 bits, for IPv4 too. */
struct network {
    struct ip first;
    uint32_t prefix_bits;
};

enum { IP_BITS = 128, IPV4_MAPPING_BITS = 96 };

enum {
    IP_TEXT_SIZE = sizeof "ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255",
    ADDRESS_TEXT_SIZE = IP_TEXT_SIZE + sizeof "[]:65535" - 1,
    NETWORK_TEXT_SIZE = IP_TEXT_SIZE + sizeof "/128" - 1,
};

/* ---- Hosts. An IPv4 address as a number is in host byte order. */

static inline struct ip ip_from_v4(uint32_t host) {
    return (struct ip){{[10] = 0xff,
                        0xff,
                        (uint8_t)(host >> 24),
                        (uint8_t)(host >> 16),
                        (uint8_t)(host >> 8),
                        (uint8_t)host}};
}

static inline bool ip_is_v4(struct ip ip) {
    return memcmp(ip.bytes, ip_from_v4(0).bytes, IPV4_MAPPING_BITS / 8) == 0;
}

static inline bool ip_equal(struct ip a, struct ip b) {
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

uint32_t ip_to_v4(struct ip ip); /* 0 for IPv6 */
bool ip_is_loopback(struct ip ip);
bool ip_is_unspecified(struct ip ip); /* 0.0.0.0 or :: */
bool ip_is_unicast(struct ip ip);

/* With no brackets. */
bool ip_parse(const char *text, struct ip *ip);
const char *ip_format(struct ip ip, char text[IP_TEXT_SIZE]);

/* ---- Networks */

struct network network_of(struct ip ip, uint32_t prefix_bits);

/* What counts as one address in a limit or a ban: an IPv4 address, or the /64 around an IPv6 one,
 * since a subscriber may use any address in that. */
struct network network_of_subscriber(struct ip ip);

bool network_contains(struct network network, struct ip ip);

static inline bool network_equal(struct network a, struct network b) {
    return ip_equal(a.first, b.first) && a.prefix_bits == b.prefix_bits;
}

/* 203.0.113.0/24 or 2001:db8::/48; an address alone stands for its subscriber. Returns NULL, or a
 * static phrase that says what is wrong. `network` is still set if only the host bits are. */
const char *network_parse(const char *text, struct network *network);
const char *network_format(struct network network, char text[NETWORK_TEXT_SIZE]);

/* Lists have commas or spaces between networks, and there an address alone is just that. `found` is
 * the first that overlaps `wanted`. */
bool network_list_is_valid(const char *list);
bool network_list_find(const char *list, struct network wanted, struct network *found);
bool network_list_contains(const char *list, struct ip ip);

/* ---- Hosts with ports */

static inline bool address_equal(struct address a, struct address b) {
    return ip_equal(a.host, b.host) && a.port == b.port;
}

/* The host is numeric, or "localhost" for 127.0.0.1; the port may be 0. Never blocks. */
bool address_parse(const char *text, struct address *address);

enum { RESOLVED_MAX = 8 };

struct resolved {
    struct address addresses[RESOLVED_MAX]; /* the best first, and then each family in turn */
    size_t count;
};

/* The host may be any name, so this can block on the resolver. Returns NULL, or a static phrase
 * that says why there is no address. */
const char *address_resolve(const char *text, struct resolved *resolved);

/* Returns `text`, as the other functions that format do. */
const char *address_format(struct address address, char text[ADDRESS_TEXT_SIZE]);

#endif
