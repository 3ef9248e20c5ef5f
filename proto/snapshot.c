#include "proto/snapshot.h"

#include <assert.h>

#include "proto/varint.h"

enum { CHANGED_POSITION = 1, CHANGED_FACING = 2, CHANGED_REST = 4, AGE_SHIFT = 3 };

/* The most that the tick, the input sequence, Self and the arrays' headers can take. */
enum { FIXED_PART_BYTES = 6 + 6 + 2 + 10 * 6 + 3 * 3 };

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

void snapshot_writer_begin(struct snapshot_writer *writer, size_t budget_bytes) {
    assert(budget_bytes > FIXED_PART_BYTES);
    writer->budget_bytes = budget_bytes;
    snapshot_writer_rewind(writer);
}

void snapshot_writer_rewind(struct snapshot_writer *writer) {
    writer->record_count = writer->value_count = 0;
    writer->bytes_left = writer->budget_bytes - FIXED_PART_BYTES;
}

bool snapshot_writer_add(struct snapshot_writer *writer, uint32_t slot, const struct pose *pose,
                         const struct pose *base, uint32_t age) {
    assert(writer->record_count < SNAPSHOT_SLOTS_MAX && age < SNAPSHOT_HISTORY_TICKS);
    if (age == 0)
        base = &empty_pose;

    int32_t *values = writer->values + writer->value_count;
    size_t count = 0;
    uint32_t changes = age << AGE_SHIFT;
    if (pose->x != base->x || pose->z != base->z) {
        changes |= CHANGED_POSITION;
        values[count++] = pose->x - base->x;
        values[count++] = pose->z - base->z;
    }
    if (pose->facing != base->facing) {
        changes |= CHANGED_FACING;
        values[count++] = pose->facing - base->facing;
    }
    if (pose->state != base->state || pose->height != base->height ||
        pose->entity != base->entity) {
        changes |= CHANGED_REST;
        values[count++] = pose->state - base->state;
        values[count++] = pose->height - base->height;
        values[count++] = (int32_t)(pose->entity - base->entity);
    }

    size_t bytes = varint_size(slot) + varint_size(changes);
    for (size_t i = 0; i < count; i++)
        bytes += varint_size(varint_zigzag(values[i]));
    if (bytes > writer->bytes_left)
        return false;

    writer->bytes_left -= bytes;
    writer->slots[writer->record_count] = slot;
    writer->changes[writer->record_count++] = changes;
    writer->value_count += count;
    return true;
}

void snapshot_writer_finish(struct snapshot_writer *writer, Nest__Snapshot *snapshot) {
    snapshot->n_slots = snapshot->n_changes = writer->record_count;
    snapshot->n_values = writer->value_count;
    snapshot->slots = writer->slots;
    snapshot->changes = writer->changes;
    snapshot->values = writer->values;
}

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
