#include "proto/seal.h"

#include <sodium.h>
#include <string.h>

#include "proto/nest.pb-c.h"
#include "tests/support/test.h"

static const uint8_t message[] = "take the egg";

struct packet {
    uint8_t bytes[sizeof message + SEAL_OVERHEAD_BYTES + 32];
    size_t size;
};

static struct seal sender, receiver;

static void share_keys(void) {
    ck_assert_int_ge(sodium_init(), 0);
    sender = (struct seal){.send_key = {1}, .receive_key = {2}};
    receiver = (struct seal){.send_key = {2}, .receive_key = {1}};
}

static struct packet numbered(enum channel channel, uint64_t counter) {
    struct packet packet;
    sender.channels[channel].next_to_send = counter;
    packet.size = seal_wrap(&sender, channel, message, sizeof message, packet.bytes);
    return packet;
}

/* A packet is either read truly or leaves no trace. */
static enum seal_verdict receive(enum channel channel, struct packet packet) {
    struct seal before = receiver;
    uint8_t out[sizeof packet.bytes];
    size_t size;
    enum seal_verdict verdict =
        seal_unwrap(&receiver, channel, packet.bytes, packet.size, out, &size);
    if (verdict == SEAL_GENUINE)
        ck_assert(size == sizeof message && memcmp(out, message, size) == 0);
    else
        ck_assert_mem_eq(&receiver, &before, sizeof before);
    return verdict;
}

static enum seal_verdict receive_input(uint64_t counter) {
    return receive(CHANNEL_INPUTS, numbered(CHANNEL_INPUTS, counter));
}

static struct packet repacked(struct packet packet, uint64_t counter) {
    Nest__Sealed *sealed = nest__sealed__unpack(NULL, packet.size, packet.bytes);
    ck_assert_ptr_nonnull(sealed);
    sealed->counter = counter;
    packet.size = nest__sealed__pack(sealed, packet.bytes);
    nest__sealed__free_unpacked(sealed, NULL);
    return packet;
}

static const uint64_t counters[] = {0, 1, 127, 128, UINT64_C(1) << 32, (UINT64_C(1) << 56) - 1};

TEST_EACH(a_packet_is_byte_for_byte_what_protobuf_would_write, COUNT_OF(counters)) {
    share_keys();
    struct packet ours = numbered(CHANNEL_INPUTS, counters[row]);
    struct packet theirs = repacked(ours, counters[row]);

    ck_assert_uint_eq(ours.size, theirs.size);
    ck_assert_mem_eq(ours.bytes, theirs.bytes, ours.size);
    ck_assert_int_eq(receive(CHANNEL_INPUTS, theirs), SEAL_GENUINE);
}

TEST(the_largest_message_with_the_largest_counter_needs_all_the_overhead) {
    enum { SIZE = 256 * 1024 };
    static uint8_t large[SIZE], packet[SIZE + SEAL_OVERHEAD_BYTES];
    share_keys();
    sender.channels[CHANNEL_RELIABLE].next_to_send = counters[COUNT_OF(counters) - 1];

    ck_assert_uint_eq(seal_wrap(&sender, CHANNEL_RELIABLE, large, SIZE, packet), sizeof packet);
}

TEST(fields_may_come_in_any_order_among_unknown_ones) {
    static const char tail[] = "\x18\x96\x01"   /* field 3, a varint */
                               "\x21zzzzzzzz"   /* field 4, 64 bits */
                               "\xaa\x01\x02zz" /* field 21, two bytes */
                               "\x35zzzz"       /* field 6, 32 bits */
                               "\x08\x00";      /* the counter, though it is 0 */
    share_keys();
    struct packet packet = numbered(CHANNEL_RELIABLE, 0);
    memcpy(packet.bytes + packet.size, tail, sizeof tail - 1);
    packet.size += sizeof tail - 1;

    ck_assert_int_eq(receive(CHANNEL_RELIABLE, packet), SEAL_GENUINE);
}

TEST(a_packet_with_any_bit_flipped_or_cut_short_anywhere_is_forged) {
    share_keys();
    struct packet packet = numbered(CHANNEL_INPUTS, 300);

    for (size_t bit = 0; bit < 8 * packet.size; bit++) {
        struct packet flipped = packet, cut = packet;
        flipped.bytes[bit / 8] ^= 1 << bit % 8;
        cut.size = bit / 8;
        ck_assert_int_eq(receive(CHANNEL_INPUTS, flipped), SEAL_FORGED);
        ck_assert_int_eq(receive(CHANNEL_INPUTS, cut), SEAL_FORGED);
    }
    ck_assert_int_eq(receive(CHANNEL_INPUTS, packet), SEAL_GENUINE);
}

TEST_EACH(a_packet_is_good_only_on_its_own_channel, CHANNEL_COUNT *CHANNEL_COUNT) {
    enum channel sent_on = row / CHANNEL_COUNT, came_on = row % CHANNEL_COUNT;
    share_keys();

    ck_assert_int_eq(receive(came_on, numbered(sent_on, 0)),
                     sent_on == came_on ? SEAL_GENUINE : SEAL_FORGED);
}

TEST(a_counter_cannot_spell_another_channel) {
    share_keys();
    struct packet packet = repacked(numbered(CHANNEL_INPUTS, 0), (uint64_t)CHANNEL_INPUTS << 56);

    ck_assert_int_eq(receive(CHANNEL_RELIABLE, packet), SEAL_FORGED);
    ck_assert_int_eq(receive(CHANNEL_INPUTS, packet), SEAL_FORGED);
}

TEST(a_packet_cannot_be_sent_back_to_its_sender) {
    share_keys();
    receiver = sender;

    ck_assert_int_eq(receive_input(0), SEAL_FORGED);
}

TEST(the_reliable_channel_takes_only_the_next_counter) {
    share_keys();
    struct packet first = numbered(CHANNEL_RELIABLE, 0), second = numbered(CHANNEL_RELIABLE, 1);

    ck_assert_int_eq(receive(CHANNEL_RELIABLE, second), SEAL_REPLAYED);
    ck_assert_int_eq(receive(CHANNEL_RELIABLE, first), SEAL_GENUINE);
    ck_assert_int_eq(receive(CHANNEL_RELIABLE, first), SEAL_REPLAYED);
    ck_assert_int_eq(receive(CHANNEL_RELIABLE, second), SEAL_GENUINE);
}

TEST(an_unreliable_channel_takes_each_of_the_newest_64_once) {
    share_keys();
    for (uint64_t age = 0; age < SEAL_WINDOW; age++) {
        ck_assert_int_eq(receive_input(100 - age), SEAL_GENUINE);
        ck_assert_int_eq(receive_input(100 - age), SEAL_REPLAYED);
    }
    ck_assert_int_eq(receive_input(100 - SEAL_WINDOW), SEAL_REPLAYED);
}

static const uint64_t jumps[] = {2, SEAL_WINDOW - 1, SEAL_WINDOW, SEAL_WINDOW + 1, 1000};

TEST_EACH(after_a_jump_the_skipped_are_welcome_and_the_seen_are_not, COUNT_OF(jumps)) {
    uint64_t newest = 10 + jumps[row];
    share_keys();
    ck_assert_int_eq(receive_input(10), SEAL_GENUINE);
    ck_assert_int_eq(receive_input(newest), SEAL_GENUINE);

    for (uint64_t counter = 0; counter <= newest; counter++) {
        bool is_fresh = counter != 10 && counter != newest && newest - counter < SEAL_WINDOW;
        ck_assert_int_eq(receive_input(counter), is_fresh ? SEAL_GENUINE : SEAL_REPLAYED);
    }
}
