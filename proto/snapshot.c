#include "proto/snapshot.h"

#include <assert.h>
#include <string.h>

#include "proto/varint.h"

enum { CHANGED_POSITION = 1, CHANGED_FACING = 2, CHANGED_REST = 4, AGE_SHIFT = 3 };

/* Its three coordinates may have 32 bits, ticks_behind has 7, and no other field has over 28. */
enum { SELF_MAX_BYTES = 2 + 3 * 6 + 2 + 9 * 5 };

/* The most that the tick, the input sequence, the skipped ticks, Self and the lists' headers take.
 */
enum { FIXED_PART_BYTES = 3 * 6 + SELF_MAX_BYTES + 3 * 3 };

enum { RECORD_MAX_BYTES = 2 + 2 + POSE_VALUES * VARINT32_MAX_BYTES };

enum { VARINT = 0, DELIMITED = 2, WIRE_TYPE_BITS = 3 };

static const struct pose empty_pose;

int32_t pose_from_studs(double studs) {
    return (int32_t)(studs * POSE_PER_STUD + (studs < 0 ? -0.5 : 0.5));
}

int32_t pose_from_direction(struct vec2 direction) {
    double turns = atan2(direction.z, direction.x) / (2 * M_PI);
    return (int32_t)((turns + 1) * POSE_PER_TURN + 0.5) % POSE_PER_TURN;
}

struct vec2 pose_position(const struct pose *pose) {
    return (struct vec2){(double)pose->x / POSE_PER_STUD, (double)pose->z / POSE_PER_STUD};
}

static uint32_t ticks_left(uint32_t until, uint32_t tick) {
    return until > tick ? until - tick : 0;
}

void self_from_body(Nest__Self *self, const struct body *body, uint32_t tick) {
    self->x = grid_from_studs(body->position.x);
    self->z = grid_from_studs(body->position.z);
    self->speed = (uint32_t)grid_from_studs(body->speed_studs_s);
    self->stunned_ticks = ticks_left(body->stunned_until, tick);
    self->knocked_ticks = ticks_left(body->knocked_until, tick);
    self->push_x = grid_from_studs(body->push.x);
    self->push_z = grid_from_studs(body->push.z);
    self->push_ticks = body->push_ticks;
}

struct body body_from_self(const Nest__Self *self, uint32_t tick) {
    return (struct body){
        .position = {studs_from_grid(self->x), studs_from_grid(self->z)},
        .speed_studs_s = (double)self->speed / GRID_PER_STUD,
        .stunned_until = tick + self->stunned_ticks,
        .knocked_until = tick + self->knocked_ticks,
        .push = {studs_from_grid(self->push_x), studs_from_grid(self->push_z)},
        .push_ticks = self->push_ticks,
    };
}

/* ---- Writing */

void snapshot_writer_begin(struct snapshot_writer *writer, size_t budget_bytes) {
    assert(budget_bytes > FIXED_PART_BYTES && budget_bytes <= SNAPSHOT_MAX_BYTES);
    writer->budget_bytes = budget_bytes;
    writer->pursuer_count = 0;
    writer->pursuers.end = writer->pursuers.bytes;
    snapshot_writer_rewind(writer);
}

/* Its length always takes one byte. */
void snapshot_writer_add_pursuer(struct snapshot_writer *writer, const Nest__Pursuer *pursuer) {
    uint8_t *head = writer->pursuers.end;
    size_t size = nest__pursuer__pack(pursuer, head + 2);
    if (writer->pursuer_count == PURSUERS_MAX ||
        FIXED_PART_BYTES + RECORD_MAX_BYTES + 2 + size > writer->budget_bytes)
        return;
    head[0] = 8 << WIRE_TYPE_BITS | DELIMITED;
    head[1] = (uint8_t)size;
    writer->pursuer_count++;
    writer->pursuers.end += 2 + size;
    writer->budget_bytes -= 2 + size;
}

void snapshot_writer_rewind(struct snapshot_writer *writer) {
    writer->slots.end = writer->slots.bytes;
    writer->changes.end = writer->changes.bytes;
    writer->values.end = writer->values.bytes;
}

static uint8_t *put_signed(uint8_t *out, int32_t value) {
    return varint_put(out, varint_zigzag(value));
}

bool snapshot_writer_add(struct snapshot_writer *writer, uint32_t slot, const struct pose *pose,
                         const struct pose *base, uint32_t age) {
    assert(age < SNAPSHOT_HISTORY_TICKS);
    struct pose now = *pose, then = age == 0 ? empty_pose : *base;
    uint8_t *values = writer->values.end;
    uint32_t changed = age << AGE_SHIFT;
    if (now.x != then.x || now.z != then.z) {
        changed |= CHANGED_POSITION;
        values = put_signed(put_signed(values, now.x - then.x), now.z - then.z);
    }
    if (now.facing != then.facing) {
        changed |= CHANGED_FACING;
        values = put_signed(values, now.facing - then.facing);
    }
    if (now.state != then.state || now.height != then.height || now.entity != then.entity) {
        changed |= CHANGED_REST;
        values = put_signed(put_signed(values, now.state - then.state), now.height - then.height);
        values = put_signed(values, (int32_t)(now.entity - then.entity));
    }
    uint8_t *slots = varint_put(writer->slots.end, slot);
    uint8_t *changes = varint_put(writer->changes.end, changed);
    if ((size_t)(FIXED_PART_BYTES + (slots - writer->slots.bytes) +
                 (changes - writer->changes.bytes) + (values - writer->values.bytes)) >
        writer->budget_bytes)
        return false;

    writer->slots.end = slots;
    writer->changes.end = changes;
    writer->values.end = values;
    return true;
}

static uint8_t *put_number(uint8_t *out, int field, uint32_t value) {
    *out = (uint8_t)(field << WIRE_TYPE_BITS | VARINT);
    return value != 0 ? varint_put(out + 1, value) : out;
}

static uint8_t *put_list(uint8_t *out, int field, const uint8_t *bytes, const uint8_t *end) {
    size_t size = (size_t)(end - bytes);
    if (size == 0)
        return out;
    *out = (uint8_t)(field << WIRE_TYPE_BITS | DELIMITED);
    return (uint8_t *)memcpy(varint_put(out + 1, size), bytes, size) + size;
}

/* Its length always takes one byte. */
static uint8_t *put_self(uint8_t *start, int field, const Nest__Self *self) {
    uint8_t *out = put_number(start + 2, 1, varint_zigzag(self->x));
    out = put_number(out, 2, varint_zigzag(self->z));
    out = put_number(out, 3, self->speed);
    out = put_number(out, 4, self->stunned_ticks);
    out = put_number(out, 5, self->knocked_ticks);
    out = put_number(out, 6, varint_zigzag(self->push_x));
    out = put_number(out, 7, varint_zigzag(self->push_z));
    out = put_number(out, 8, self->push_ticks);
    out = put_number(out, 9, self->respawn_ticks);
    out = put_number(out, 10, self->height);
    out = put_number(out, 11, self->ticks_behind);
    out = put_number(out, 12, self->speed_ticks);
    out = put_number(out, 13, self->next_speed);
    start[0] = (uint8_t)(field << WIRE_TYPE_BITS | DELIMITED);
    start[1] = (uint8_t)(out - start - 2);
    return out;
}

/* The numbers are nest.proto's, and a test holds every field to what protobuf-c would write. */
size_t snapshot_writer_finish(const struct snapshot_writer *writer, const Nest__Snapshot *snapshot,
                              uint8_t out[SNAPSHOT_MAX_BYTES]) {
    uint8_t *end = put_number(out, 1, snapshot->tick);
    end = put_number(end, 2, snapshot->input_sequence);
    end = put_self(end, 3, snapshot->self);
    end = put_list(end, 4, writer->slots.bytes, writer->slots.end);
    end = put_list(end, 5, writer->changes.bytes, writer->changes.end);
    end = put_list(end, 6, writer->values.bytes, writer->values.end);
    end = put_number(end, 7, snapshot->skipped_ticks);
    size_t size = (size_t)(writer->pursuers.end - writer->pursuers.bytes);
    memcpy(end, writer->pursuers.bytes, size);
    return (size_t)(end - out) + size;
}

/* ---- Reading */

const struct pose *slot_history_at(const struct slot_history *history, uint32_t tick) {
    uint32_t place = tick % SNAPSHOT_HISTORY_TICKS;
    return tick != 0 && history->ticks[place] == tick ? &history->poses[place] : NULL;
}

static size_t values_in_record(uint32_t changes) {
    return (changes & CHANGED_POSITION ? 2U : 0) + (changes & CHANGED_FACING ? 1U : 0) +
           (changes & CHANGED_REST ? 3U : 0);
}

/* Wraps rather than overflow: the numbers come from the other end. */
static void add(int32_t *field, int32_t difference) {
    *field = (int32_t)((uint32_t)*field + (uint32_t)difference);
}

static struct pose apply_record(struct pose pose, uint32_t changes, const int32_t *values) {
    if (changes & CHANGED_POSITION) {
        add(&pose.x, *values++);
        add(&pose.z, *values++);
    }
    if (changes & CHANGED_FACING)
        add(&pose.facing, *values++);
    if (changes & CHANGED_REST) {
        add(&pose.state, *values++);
        add(&pose.height, *values++);
        pose.entity += (uint32_t)*values;
    }
    return pose;
}

/* What a record builds on; NULL if that is not there. */
static const struct pose *base_of(const struct slot_history *history, uint32_t tick,
                                  uint32_t changes) {
    uint32_t age = changes >> AGE_SHIFT;
    if (age >= SNAPSHOT_HISTORY_TICKS)
        return NULL;
    return age > 0 ? slot_history_at(history, tick - age) : &empty_pose;
}

static bool is_readable(const Nest__Snapshot *snapshot, const struct slot_history *slots,
                        size_t slot_count) {
    if (snapshot->tick == 0 || snapshot->n_changes != snapshot->n_slots)
        return false;
    size_t value_count = 0;
    for (size_t i = 0; i < snapshot->n_slots; i++) {
        if (snapshot->slots[i] >= slot_count ||
            !base_of(&slots[snapshot->slots[i]], snapshot->tick, snapshot->changes[i]))
            return false;
        value_count += values_in_record(snapshot->changes[i]);
    }
    return value_count == snapshot->n_values;
}

bool snapshot_read(const Nest__Snapshot *snapshot, struct slot_history *slots, size_t slot_count) {
    if (!is_readable(snapshot, slots, slot_count))
        return false;

    uint32_t place = snapshot->tick % SNAPSHOT_HISTORY_TICKS;
    size_t used = 0;
    for (size_t i = 0; i < snapshot->n_slots; i++) {
        struct slot_history *history = &slots[snapshot->slots[i]];
        uint32_t changes = snapshot->changes[i];
        const struct pose *base = base_of(history, snapshot->tick, changes);
        assert(base);
        size_t count = values_in_record(changes);
        history->poses[place] =
            count ? apply_record(*base, changes, &snapshot->values[used]) : *base;
        history->newest_tick = history->ticks[place] = snapshot->tick;
        used += count;
    }
    return true;
}
