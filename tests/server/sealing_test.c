#include <string.h>

#include "tests/support/harness.h"

#define SEALED PLAYER(.is_sealed = true)

struct packet {
    uint8_t bytes[64];
    size_t size;
};

/* As the client would send it next. */
static struct packet sealed(struct client *client, enum channel channel, const char *message) {
    struct packet packet;
    packet.size =
        seal_wrap(&client->seal, channel, (const uint8_t *)message, strlen(message), packet.bytes);
    return packet;
}

#define RESET "\x22\x04\x08\x01\x18\x06"
#define UPGRADE "\x22\x04\x10\x05\x28\x01"

TEST(a_sealed_client_learns_the_servers_key_and_plays) {
    struct harness *harness = START("auth.require_sealing=true");
    struct client *client = harness_join(harness, SEALED);
    ck_assert_mem_eq(client->server_key, harness->fixture.key.public, NOISE_KEY_BYTES);
    harness_earn_egg(harness, client);
    harness_leave(harness, client);
    harness_stop(harness);
}

TEST(where_sealing_is_required_a_plain_client_is_told_the_setting) {
    struct harness *harness = START("auth.require_sealing=true");
    harness_expect_refusal(harness, PLAYER(0), REASON(SEALING_REQUIRED));
    ck_assert_ptr_nonnull(strstr(harness->clients[0]->goodbye_text, "auth.require_sealing"));
    ck_assert_int_eq(test_store_count_players(harness->store), 0);
    harness_stop(harness);
}

TEST(unless_it_is_set_only_exempt_loopback_may_join_plain) {
    struct harness *harness = START("auth.require_sealing=auto");
    struct client *local = harness_join(harness, PLAYER(.host = 0x7f000002));
    harness_join(harness, SEALED);
    harness_expect_refusal(harness, PLAYER(0), REASON(SEALING_REQUIRED));
    harness_expect_refusal(harness, AGAIN(local, .name = "Far"), REASON(SEALING_REQUIRED));
    ck_assert_ptr_nonnull(strstr(harness->clients[3]->goodbye_text, "so replace it"));
    harness_stop(harness);
}

TEST_EACH(a_hello_that_is_short_or_all_zeros_is_refused, 2) {
    struct harness *harness = START(NULL);
    struct client *client = harness_connect(harness, PLAYER(0));
    uint8_t size = row ? NOISE_HELLO_BYTES : 5;
    uint8_t hello[4 + NOISE_HELLO_BYTES] = {0x1a, size + 2, 0x0a, size};
    client_send_bytes(client, CHANNEL_RELIABLE, hello, 4 + size);
    harness_expect_goodbye(harness, client, REASON(BAD_SEAL));
    harness_stop(harness);
}

TEST(a_second_handshake_changes_no_keys) {
    struct harness *harness = START(NULL);
    struct client *client = harness_connect(harness, SEALED);
    client_send_handshake(client);
    harness_send_join(client, SEALED);
    RUN_UNTIL(harness, client->welcome);
    ck_assert_uint_eq(harness_stats(harness).connections.bad_messages[BAD_MESSAGE_OUT_OF_TURN], 1);
    harness_stop(harness);
}

TEST_EACH(forged_unreliable_packets_are_counted_and_not_held_against_the_client, 2) {
    struct harness *harness = START("limits.bad_messages=5");
    struct client *client = harness_join(harness, SEALED);
    enum channel channel = row ? CHANNEL_SNAPSHOTS : CHANNEL_INPUTS;
    struct packet packet = sealed(client, channel, RESET);
    packet.bytes[packet.size - 1] ^= 1;
    for (int i = 0; i < 150; i++) {
        client_send_bytes(client, channel, packet.bytes, packet.size);
        client_send_bytes(client, channel, RESET, strlen(RESET));
    }
    harness_earn_egg(harness, client);
    ck_assert_uint_eq(harness_stats(harness).connections.bad_messages[BAD_MESSAGE_FORGED], 300);
    ck_assert_uint_eq(harness_stats(harness).connections.bad_messages[BAD_MESSAGE_TOO_FREQUENT], 0);
    harness_stop(harness);
}

TEST(a_replayed_input_is_counted_and_does_not_keep_a_silent_client_alive) {
    struct harness *harness = START("limits.idle_seconds=2");
    struct client *client = harness_join(harness, SEALED);
    client->is_paused = true;
    struct packet packet = sealed(client, CHANNEL_INPUTS, "");
    uint64_t sent = 0;
    for (; client->is_open && sent < 3 * SECOND_TICKS; sent++) {
        client_send_bytes(client, CHANNEL_INPUTS, packet.bytes, packet.size);
        harness_run(harness, 1);
    }
    ck_assert_uint_eq(client->goodbye_reason, REASON(IDLE));
    ck_assert_uint_eq(harness_stats(harness).connections.bad_messages[BAD_MESSAGE_REPLAYED],
                      sent - 1);
    harness_stop(harness);
}

TEST_EACH(a_forged_or_replayed_reliable_packet_ends_the_link_which_resumes_with_new_keys, 2) {
    struct harness *harness = START("treadmill.price=0");
    struct client *client = harness_join(harness, SEALED);
    struct packet packet = sealed(client, CHANNEL_RELIABLE, UPGRADE);
    if (row)
        client_send_bytes(client, CHANNEL_RELIABLE, packet.bytes, packet.size);
    else
        packet.bytes[packet.size - 1] ^= 1;
    client_send_bytes(client, CHANNEL_RELIABLE, packet.bytes, packet.size);
    harness_expect_goodbye(harness, client, REASON(BAD_SEAL));
    enum bad_message why = row ? BAD_MESSAGE_REPLAYED : BAD_MESSAGE_FORGED;
    ck_assert_uint_eq(harness_stats(harness).connections.bad_messages[why], 1);

    struct client *back = harness_join(harness, RESUMING(client, .is_sealed = true));
    ck_assert_uint_eq(back->welcome->you, client->welcome->you);
    ck_assert_mem_ne(back->seal.send_key, client->seal.send_key, SEAL_KEY_BYTES);
    ck_assert_uint_eq(back->inventory.progress.treadmill_level, row);
    harness_stop(harness);
}

TEST_EACH(a_bare_disconnect_counts_as_leaving_only_on_a_plain_link, 2) {
    struct harness *harness = START(NULL);
    struct client *client = harness_join(harness, PLAYER(.is_sealed = row));
    client->is_paused = true;
    client->transport->ops->close(client->transport, client->link, REASON(LEFT));
    RUN_UNTIL(harness, harness_stats(harness).connections.open == 0);
    ck_assert_uint_eq(harness_stats(harness).play.players, row);
    harness_stop(harness);
}
