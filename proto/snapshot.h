/* Snapshot coding, both ways. The layout is described at `message Snapshot` in nest.proto.
 *
 * Each record is a difference from the last record of that slot which the client acknowledged,
 * rather than from one acknowledged snapshot. An entity can then be left out of any snapshot at no
 * cost, and the server needs one history for the room instead of one for each client. */
#ifndef PROTO_SNAPSHOT_H
#define PROTO_SNAPSHOT_H

#include "proto/body.h"
#include "proto/nest.pb-c.h"

enum {
    SNAPSHOT_HISTORY_TICKS = 32, /* a record's age is below this */
    SNAPSHOT_SLOTS_MAX = 384,
    POSE_PER_STUD = 16,
    POSE_PER_TURN = 256,
    POSE_VALUES = 6,
};

/* What a slot holds. All zeros: it is empty. */
struct pose {
    int32_t x, z, facing, state, height;
    uint32_t entity;
};

static inline bool pose_equal(const struct pose *a, const struct pose *b) {
    return a->x == b->x && a->z == b->z && a->facing == b->facing && a->state == b->state &&
           a->height == b->height && a->entity == b->entity;
}

/* How often a slot that keeps changing is sent to somebody `studs` away along X. */
static inline uint32_t snapshot_period_ticks(uint32_t studs) {
    enum { NEAR_STUDS = 160, MIDDLE_STUDS = 400, MIDDLE_PERIOD_TICKS = 3, FAR_PERIOD_TICKS = 10 };
    return studs <= NEAR_STUDS ? 1 : studs <= MIDDLE_STUDS ? MIDDLE_PERIOD_TICKS : FAR_PERIOD_TICKS;
}

int32_t pose_from_studs(double studs);
int32_t pose_from_direction(struct vec2 direction);
struct vec2 pose_position(const struct pose *pose);

void self_from_body(Nest__Self *self, const struct body *body, uint32_t tick);
struct body body_from_self(const Nest__Self *self, uint32_t tick);

/* Collects the records of one snapshot. */
struct snapshot_writer {
    size_t record_count, value_count;
    size_t budget_bytes, bytes_left;
    uint32_t slots[SNAPSHOT_SLOTS_MAX], changes[SNAPSHOT_SLOTS_MAX];
    int32_t values[SNAPSHOT_SLOTS_MAX * POSE_VALUES];
};

/* The packed Snapshot will be at most `budget_bytes` long, which must be 128 or more. */
void snapshot_writer_begin(struct snapshot_writer *writer, size_t budget_bytes);

/* Takes back every record added since. */
void snapshot_writer_rewind(struct snapshot_writer *writer);

/* Adds `pose` as a difference from `base`, which is `age` ticks old; at age 0 `base` is not read.
 * False, with nothing added, if the record does not fit the budget. */
bool snapshot_writer_add(struct snapshot_writer *writer, uint32_t slot, const struct pose *pose,
                         const struct pose *base, uint32_t age);

/* Points the snapshot's arrays at the writer's. */
void snapshot_writer_finish(struct snapshot_writer *writer, Nest__Snapshot *snapshot);

/* The records that a client has had for one slot. Starts as all zeros. */
struct slot_history {
    uint32_t newest_tick; /* 0: none yet */
    uint32_t ticks[SNAPSHOT_HISTORY_TICKS];
    struct pose poses[SNAPSHOT_HISTORY_TICKS];
};

/* The record that came with that tick, or NULL. */
const struct pose *slot_history_at(const struct slot_history *history, uint32_t tick);

/* Decodes a snapshot, which must be newer than any decoded before, into the histories. False, with
 * nothing changed, if it is malformed or builds on a record that is not there; it must then not be
 * acknowledged. */
bool snapshot_read(const Nest__Snapshot *snapshot, struct slot_history *slots, size_t slot_count);

#endif
