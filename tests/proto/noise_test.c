#include "proto/noise.h"

#include <sodium.h>
#include <string.h>

#include "tests/support/test.h"

static struct noise_key_pair client_ephemeral, server_ephemeral, server;
static struct seal client_seal, server_seal;
static uint8_t reply[NOISE_REPLY_BYTES], learnt_key[NOISE_KEY_BYTES];

static struct noise_key_pair pair_of(uint8_t every_byte) {
    struct noise_key_pair pair;
    uint8_t secret[NOISE_KEY_BYTES];
    memset(secret, every_byte, sizeof secret);
    noise_key_pair_from_secret(&pair, secret);
    return pair;
}

static void make_keys(void) {
    ck_assert_int_ge(sodium_init(), 0);
    client_ephemeral = pair_of(1);
    server_ephemeral = pair_of(2);
    server = pair_of(3);
}

static bool answer(void) {
    return noise_answer(&server, &server_ephemeral, client_ephemeral.public, reply, &server_seal);
}

static bool finish(void) {
    return noise_finish(&client_ephemeral, reply, learnt_key, &client_seal);
}

static const char *hex(const uint8_t *bytes, size_t size) {
    static char text[2 * NOISE_REPLY_BYTES + 1];
    return sodium_bin2hex(text, sizeof text, bytes, size);
}

/* The expected bytes were made by dissononce 0.34.3 from the same three secrets. */
TEST(the_reply_and_the_first_packet_match_another_implementation) {
    uint8_t packet[3 + SEAL_OVERHEAD_BYTES];
    make_keys();
    ck_assert(answer() && finish());
    size_t size = seal_wrap(&client_seal, CHANNEL_INPUTS, (const uint8_t *)"egg", 3, packet);

    ck_assert_str_eq(hex(reply, sizeof reply),
                     "ce8d3ad1ccb633ec7b70c17814a5c76ecd029685050d344745ba05870e587d59"
                     "0371d2a04ee5465efd1041627ed63aea0207f49e661751190a4426a215ed6959"
                     "da42abb1a0d3e9dd8ddce455b119c1f5c2aa8b0f694209df8a2c65e9ea8721b0");
    ck_assert_str_eq(hex(packet, size), "121359ee453e4cabc65e50fee3dbf916a20330ff3d");
}

TEST(the_client_learns_the_server_key_and_both_share_a_key_for_each_direction) {
    make_keys();
    noise_key_pair_generate(&client_ephemeral);
    ck_assert(answer() && finish());

    ck_assert_mem_eq(learnt_key, server.public, NOISE_KEY_BYTES);
    ck_assert_mem_eq(client_seal.send_key, server_seal.receive_key, SEAL_KEY_BYTES);
    ck_assert_mem_eq(client_seal.receive_key, server_seal.send_key, SEAL_KEY_BYTES);
    ck_assert_mem_ne(client_seal.send_key, client_seal.receive_key, SEAL_KEY_BYTES);
}

TEST(a_reply_with_any_bit_flipped_is_refused) {
    make_keys();
    ck_assert(answer());

    for (size_t bit = 0; bit < 8 * sizeof reply; bit++) {
        reply[bit / 8] ^= 1 << bit % 8;
        ck_assert(!finish());
        reply[bit / 8] ^= 1 << bit % 8;
    }
    ck_assert(finish());
}

TEST(a_reply_to_another_hello_is_refused) {
    make_keys();
    ck_assert(answer());
    noise_key_pair_generate(&client_ephemeral);

    ck_assert(!finish());
}

TEST(a_server_cannot_show_a_key_that_it_does_not_hold) {
    make_keys();
    memcpy(server.public, pair_of(4).public, NOISE_KEY_BYTES);

    ck_assert(answer());
    ck_assert(!finish());
}

TEST_EACH(a_hello_of_low_order_is_refused, 2) {
    make_keys();
    client_ephemeral = (struct noise_key_pair){.public = {row}};

    ck_assert(!answer());
}
