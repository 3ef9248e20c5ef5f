#include <stdalign.h>
#include <string.h>

#include "proto/snapshot.h"
#include "proto/wire.h"
#include "tests/proto/property.h"

enum { SLOTS = 40, FURTHEST = (int)MAP_EXTENT_STUDS * POSE_PER_STUD };

static struct snapshot_writer writer;
static struct slot_history histories[SLOTS];

static void change_somehow(struct rng *rng, struct pose *pose) {
    if (rng_below(rng, 2))
        pose->x += (int32_t)rng_below(rng, 161) - 80;
    if (rng_below(rng, 50) == 0)
        pose->z = (int32_t)rng_below(rng, 2 * FURTHEST) - FURTHEST;
    if (rng_below(rng, 4) == 0)
        pose->facing = (int32_t)rng_below(rng, POSE_PER_TURN);
    if (rng_below(rng, 20) == 0)
        pose->state = (int32_t)rng_below(rng, 512);
    if (rng_below(rng, 20) == 0)
        pose->height = (int32_t)rng_below(rng, 100);
    if (rng_below(rng, 20) == 0)
        pose->entity = (uint32_t)rng_next(rng);
}

/* Packs what the writer holds, with a Self as large as one can be, and unpacks it again. The
 * bytes must be protobuf-c's, and a new field of either message fails this until it is written. */
static const Nest__Snapshot *over_the_wire(uint32_t tick, size_t budget_bytes) {
    static alignas(max_align_t) uint8_t memory[32768];
    Nest__Self self = NEST__SELF__INIT;
    for (unsigned i = 0; i < nest__self__descriptor.n_fields; i++)
        memset((char *)&self + nest__self__descriptor.fields[i].offset, 0x7f - i, sizeof(uint32_t));
    uint32_t *narrow[] = {&self.speed,      &self.stunned_ticks,      &self.knocked_ticks,
                          &self.push_ticks, &self.respawn_ticks,      &self.speed_ticks,
                          &self.next_speed, (uint32_t *)&self.push_x, (uint32_t *)&self.push_z};
    for (size_t i = 0; i < COUNT_OF(narrow); i++)
        *narrow[i] >>= 4;
    self.ticks_behind = 0x7f;
    Nest__Snapshot snapshot = NEST__SNAPSHOT__INIT;
    snapshot.tick = tick;
    snapshot.input_sequence = UINT32_MAX;
    snapshot.self = &self;
    snapshot.skipped_ticks = UINT32_MAX;

    uint8_t bytes[SNAPSHOT_MAX_BYTES], theirs[SNAPSHOT_MAX_BYTES];
    size_t size = snapshot_writer_finish(&writer, &snapshot, bytes);
    const Nest__Snapshot *unpacked = wire_unpack(
        &nest__snapshot__descriptor, &(struct arena){memory, sizeof memory, 0}, bytes, size);
    require(size <= budget_bytes && unpacked && nest__snapshot__descriptor.n_fields == 8);

    snapshot.n_slots = snapshot.n_changes = unpacked->n_slots;
    snapshot.n_values = unpacked->n_values;
    snapshot.slots = unpacked->slots;
    snapshot.changes = unpacked->changes;
    snapshot.values = unpacked->values;
    snapshot.n_pursuers = unpacked->n_pursuers;
    snapshot.pursuers = unpacked->pursuers;
    require(nest__snapshot__pack(&snapshot, theirs) == size && memcmp(bytes, theirs, size) == 0);
    return unpacked;
}

TEST_EACH(snapshots_fit_their_budget_and_round_trip_under_loss, 3) {
    const size_t budgets[] = {128, 300, 1200};
    struct rng rng = {row};
    struct pose poses[SLOTS] = {0}, acknowledged[SLOTS] = {0};
    uint32_t acknowledged_tick[SLOTS] = {0}, left_out = 0;
    memset(histories, 0, sizeof histories);

    for (uint32_t tick = 1U << 30; tick < (1U << 30) + 600; tick++) {
        snapshot_writer_begin(&writer, budgets[row]);
        Nest__Pursuer pursuer = NEST__PURSUER__INIT;
        for (pursuer.x = -1000; pursuer.entity < tick % 7; pursuer.entity++)
            snapshot_writer_add_pursuer(&writer, &pursuer);
        for (uint32_t i = 0; i < SLOTS; i++) {
            uint32_t slot = (i + tick) % SLOTS, age = tick - acknowledged_tick[slot];
            change_somehow(&rng, &poses[slot]);
            left_out += !snapshot_writer_add(&writer, slot, &poses[slot], &acknowledged[slot],
                                             age < SNAPSHOT_HISTORY_TICKS ? age : 0);
        }
        const Nest__Snapshot *snapshot = over_the_wire(tick, budgets[row]);
        require(row == 0 || snapshot->n_pursuers == fmin(tick % 7, PURSUERS_MAX));
        if (rng_below(&rng, 4) == 0)
            continue;
        require(snapshot && snapshot->n_slots > 0 && snapshot_read(snapshot, histories, SLOTS));

        bool acknowledgement_arrives = rng_below(&rng, 8) == 0;
        for (size_t i = 0; i < snapshot->n_slots; i++) {
            uint32_t slot = snapshot->slots[i];
            const struct pose *decoded = slot_history_at(&histories[slot], tick);
            require(decoded && memcmp(decoded, &poses[slot], sizeof *decoded) == 0);
            if (acknowledgement_arrives) {
                acknowledged[slot] = poses[slot];
                acknowledged_tick[slot] = tick;
            }
        }
    }
    ck_assert_int_eq(left_out > 0, budgets[row] < 1200);
}

TEST_EACH(a_malformed_snapshot_is_refused_and_changes_nothing, 9) {
    /* The first record is always sound. Slot 1 has had a record at tick 8 and at tick 39. */
    const struct {
        uint32_t tick, slot, changes;
        size_t n_changes, n_values;
    } cases[] = {
        {40, 1, 1 << 3 | 1, 2, 4},  /* sound, to show that the others fail for their own reason */
        {0, 1, 1, 2, 4},            /* no tick */
        {40, SLOTS, 1, 2, 4},       /* no such slot */
        {40, 1, 1, 1, 4},           /* fewer changes than slots */
        {40, 1, 1, 2, 3},           /* a value too few */
        {40, 1, 1, 2, 5},           /* a value too many */
        {40, 1, 2 << 3 | 1, 2, 4},  /* builds on a record that never came */
        {40, 1, 32 << 3 | 1, 2, 4}, /* builds on one that is too old */
        {40, 1, UINT32_MAX, 2, 8},
    };
    memset(histories, 0, sizeof histories);
    histories[1].ticks[8] = 8;
    histories[1].ticks[39 % SNAPSHOT_HISTORY_TICKS] = 39;
    histories[1].poses[39 % SNAPSHOT_HISTORY_TICKS].x = INT32_MAX;

    Nest__Snapshot snapshot = NEST__SNAPSHOT__INIT;
    snapshot.tick = cases[row].tick;
    snapshot.n_slots = 2;
    snapshot.slots = (uint32_t[]){0, cases[row].slot};
    snapshot.n_changes = cases[row].n_changes;
    snapshot.changes = (uint32_t[]){1, cases[row].changes};
    snapshot.n_values = cases[row].n_values;
    snapshot.values = (int32_t[]){1, 2, 3, 4, 5, 6, 7, 8};
    ck_assert_int_eq(snapshot_read(&snapshot, histories, SLOTS), row == 0);
    ck_assert_uint_eq(histories[0].newest_tick, row == 0 ? 40 : 0);
}

TEST(a_players_own_body_arrives_exactly) {
    struct body body = {{snap(-99999.9), snap(0.3)}, snap(149.9), 190, 160, {snap(-1.7), 3}, 15};
    Nest__Self self = NEST__SELF__INIT;
    self_from_body(&self, &body, 100);
    struct body copy = body_from_self(&self, 100);
    ck_assert(vec2_equal(copy.position, body.position) && vec2_equal(copy.push, body.push));
    ck_assert_double_eq(copy.speed_studs_s, body.speed_studs_s);
    ck_assert(copy.stunned_until == 190 && copy.knocked_until == 160 && copy.push_ticks == 15);
}

TEST(poses_round_to_the_nearest_step) {
    ck_assert_int_eq(pose_from_studs(1.04), 17);
    ck_assert_int_eq(pose_from_studs(-1.04), -17);
    ck_assert_int_eq(pose_from_direction((struct vec2){0, 5}), POSE_PER_TURN / 4);
    for (int32_t facing = 0; facing < POSE_PER_TURN; facing++) {
        double radians = facing * 2 * M_PI / POSE_PER_TURN;
        require(pose_from_direction((struct vec2){cos(radians), sin(radians)}) == facing);
    }
}
