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
    PURSUERS_MAX = 4,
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

/* How much a client is sent. One that takes sparse snapshots is calm while it has no egg and is not
 * taking one. Only what is close to it, along both axes, then needs a snapshot of its own. */
enum detail { DETAIL_FULL, DETAIL_SPARSE, DETAIL_CALM };
enum { SNAPSHOT_CLOSE_STUDS = 20, SNAPSHOT_CALM_TICKS = 2 };

/* Between the snapshots of a player who rests: a tenth of a second. */
static inline uint32_t snapshot_rest_ticks(uint32_t tick_rate) {
    return (tick_rate + 9) / 10;
}

/* How often a slot that keeps changing is sent to somebody `studs` away along X. */
static inline uint32_t snapshot_period_ticks(uint32_t studs, enum detail detail) {
    static const uint8_t periods[][5] = {
        /* Up to 20 studs, 160, 400, 640, and beyond. */
        [DETAIL_FULL] = {1, 1, 3, 10, 10},
        [DETAIL_SPARSE] = {1, 1, 6, 12, 20},
        [DETAIL_CALM] = {1, SNAPSHOT_CALM_TICKS, 6, 12, 20},
    };
    return periods[detail]
                  [(studs > SNAPSHOT_CLOSE_STUDS) + (studs > 160) + (studs > 400) + (studs > 640)];
}

int32_t pose_from_studs(double studs);
int32_t pose_from_direction(struct vec2 direction);
struct vec2 pose_position(const struct pose *pose);

void self_from_body(Nest__Self *self, const struct body *body, uint32_t tick);
struct body body_from_self(const Nest__Self *self, uint32_t tick);

enum { SNAPSHOT_MAX_BYTES = 1200 };

/* Packs one snapshot. Every player needs one every tick, so its lists are written as they go
 * on the wire, with room for one record too many. */
struct snapshot_writer {
    size_t budget_bytes; /* less what the pursuers take */
    size_t pursuer_count;
    struct {
        uint8_t *end;
        uint8_t bytes[SNAPSHOT_MAX_BYTES];
    } slots, changes, values, pursuers;
};

/* The packed Snapshot will be at most `budget_bytes` long, from 105 to SNAPSHOT_MAX_BYTES. */
void snapshot_writer_begin(struct snapshot_writer *writer, size_t budget_bytes);

/* Before any record. One that would leave no room for a record is left out. */
void snapshot_writer_add_pursuer(struct snapshot_writer *writer, const Nest__Pursuer *pursuer);

/* Takes back every record. */
void snapshot_writer_rewind(struct snapshot_writer *writer);

/* Adds `pose` as a difference from `base`, which is `age` ticks old; at age 0 `base` is not read.
 * False, with nothing added, if the record does not fit the budget. */
bool snapshot_writer_add(struct snapshot_writer *writer, uint32_t slot, const struct pose *pose,
                         const struct pose *base, uint32_t age);

/* Packs the records with the other fields of `snapshot`, and returns the size. */
size_t snapshot_writer_finish(const struct snapshot_writer *writer, const Nest__Snapshot *snapshot,
                              uint8_t out[SNAPSHOT_MAX_BYTES]);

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
