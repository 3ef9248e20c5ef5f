#include "transport/address.h"

#include "tests/support/test.h"

static const char *const good[][2] = {
    {"127.0.0.1:27450", "127.0.0.1:27450"},
    {"0.0.0.0:0", "0.0.0.0:0"},
    {"255.255.255.255:65535", "255.255.255.255:65535"},
    {"localhost:80", "127.0.0.1:80"},
    {"[::1]:27450", "[::1]:27450"},
    {"[::]:0", "[::]:0"},
    {"[2001:DB8:0:0:0:0:0:7]:80", "[2001:db8::7]:80"},
    {"[::ffff:203.0.113.7]:80", "203.0.113.7:80"},
};

TEST_EACH(an_address_reads_and_prints, COUNT_OF(good)) {
    struct address parsed;
    struct resolved resolved;
    char text[ADDRESS_TEXT_SIZE];
    ck_assert(address_parse(good[row][0], &parsed));
    ck_assert_str_eq(address_format(parsed, text), good[row][1]);
    ck_assert_ptr_null(address_resolve(good[row][0], &resolved));
    ck_assert_str_eq(address_format(resolved.addresses[0], text), good[row][1]);
}

static const char *const bad[] = {
    "",
    "127.0.0.1",
    "127.0.0.1:",
    ":80",
    "127.0.0.1:65536",
    "127.0.0.1:-1",
    "127.0.1:80",
    "256.0.0.1:80",
    "::1:80",
    "[::1]",
    "[::1:80",
    "[]:80",
    "[::g]:80",
    "[127.0.0.1]:80",
    "[localhost]:80",
    "127.0.0.1:8x",
    "127.0.0.1:4294967376",
};

TEST_EACH(a_mistyped_address_is_refused_with_a_cause, COUNT_OF(bad)) {
    struct address address;
    ck_assert(!address_parse(bad[row], &address));
    ck_assert_ptr_nonnull(address_resolve(bad[row], &(struct resolved){0}));
}

static struct ip ip(const char *text) {
    struct ip parsed;
    ck_assert(ip_parse(text, &parsed));
    return parsed;
}

TEST(all_of_127_and_one_ipv6_address_are_loopback) {
    ck_assert(ip_is_loopback(ip("127.0.0.1")) && ip_is_loopback(ip("127.255.255.255")));
    ck_assert(ip_is_loopback(ip("::1")) && ip_is_loopback(ip("::ffff:127.0.0.1")));
    ck_assert(!ip_is_loopback(ip("128.0.0.1")) && !ip_is_loopback(ip("1.0.0.127")));
    ck_assert(!ip_is_loopback(ip("::2")) && !ip_is_loopback(ip("2001:db8::7f00:1")));
}

static const struct {
    const char *text, *inside, *outside;
} networks[] = {
    {"203.0.113.7", "203.0.113.7", "203.0.113.6"},
    {"203.0.112.0/23", "203.0.113.255", "203.0.114.0"},
    {"2001:db8::7", "2001:db8::ffff:ffff:ffff:ffff", "2001:db8:0:1::7"},
    {"2001:db8::7/128", "2001:db8::7", "2001:db8::6"},
    {"2001:db8:80::/41", "2001:db8:ff::", "2001:db8:7f::"},
    {"::/64", "::2", "203.0.113.7"},
    {"::1", "::1", "::2"},
};

TEST_EACH(a_network_has_its_own_addresses_and_a_lone_ipv6_one_stands_for_its_64,
          COUNT_OF(networks)) {
    struct network network, again;
    char text[NETWORK_TEXT_SIZE];
    ck_assert_ptr_null(network_parse(networks[row].text, &network));
    ck_assert(network_contains(network, ip(networks[row].inside)));
    ck_assert(!network_contains(network, ip(networks[row].outside)));
    ck_assert(!network_parse(network_format(network, text), &again) &&
              network_equal(network, again));
}

static const char *const bad_lists[] = {
    "203.0.113.7/24", "203.0.113.0/33", "203.0.113.0/0",    "203.0.113.0/",      "2001:db8::/129",
    "[2001:db8::7]",  "example.org",    "10.0.0.1, 10.0.0", "10.0.0.1;10.0.0.2",
};

TEST_EACH(a_list_with_a_mistyped_network_is_refused, COUNT_OF(bad_lists)) {
    ck_assert(!network_list_is_valid(bad_lists[row]));
}

TEST(a_list_may_have_commas_spaces_or_nothing) {
    const char *list = " 10.0.0.0/8,203.0.113.7  2001:db8::/48, ";
    ck_assert(network_list_is_valid(list) && network_list_is_valid(""));
    ck_assert(network_list_contains(list, ip("2001:db8:0:5::1")));
    ck_assert(!network_list_contains(list, ip("11.0.0.0")) && !network_list_contains("", ip("::")));
}
