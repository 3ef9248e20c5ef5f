#include "transport/address.h"

#include "tests/support/test.h"

static const char *const good[][2] = {
    {"127.0.0.1:27450", "127.0.0.1:27450"},
    {"0.0.0.0:0", "0.0.0.0:0"},
    {"255.255.255.255:65535", "255.255.255.255:65535"},
    {"localhost:80", "127.0.0.1:80"},
};

TEST_EACH(an_address_reads_and_prints, COUNT_OF(good)) {
    struct address parsed;
    struct address resolved;
    const char *cause;
    char text[ADDRESS_TEXT_SIZE];
    ck_assert(address_parse(good[row][0], &parsed));
    ck_assert_str_eq(address_format(parsed, text), good[row][1]);
    ck_assert(address_resolve(good[row][0], &resolved, &cause));
    ck_assert_str_eq(address_format(resolved, text), good[row][1]);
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
    "[::1]:80",
    "127.0.0.1:8x",
    "127.0.0.1:4294967376",
};

TEST_EACH(a_mistyped_address_is_refused_with_a_cause, COUNT_OF(bad)) {
    struct address address;
    const char *cause = NULL;
    ck_assert(!address_parse(bad[row], &address));
    ck_assert(!address_resolve(bad[row], &address, &cause));
    ck_assert_ptr_nonnull(cause);
}

TEST(all_of_127_is_loopback) {
    ck_assert(address_is_loopback((struct address){.host = 0x7f000001}));
    ck_assert(address_is_loopback((struct address){.host = 0x7fffffff}));
    ck_assert(!address_is_loopback((struct address){.host = 0x80000001}));
    ck_assert(!address_is_loopback((struct address){.host = 0x0100007f}));
}
