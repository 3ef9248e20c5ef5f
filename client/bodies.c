/* Decodes snapshots, and answers where our own body and everybody else's are. */
#include <stdlib.h>

#include "client/client.h"
#include "client/map_terrain.h"

/* A slot's newest record. Its history has it too, but a search of those misses the cache. */
struct newest_record {
    uint32_t tick; /* 0: none yet */
    struct pose pose;
};

struct nc_bodies {
    uint32_t slot_count;
    struct slot_history *slots;
    struct newest_record *newest; /* by slot */
};

const size_t nc_bodies_bytes = sizeof(struct nc_bodies);

void nc_bodies_free(struct nest_client *client) {
    free(client->bodies->slots);
    free(client->bodies->newest);
}

bool nc_bodies_start(struct nest_client *client, uint32_t slot_count) {
    struct nc_bodies *bodies = client->bodies;
    nc_bodies_free(client);
    client->prediction = (struct prediction){.terrain = nc_map_terrain(client->map),
                                             .tick_rate = client->rules.tick_rate};
    bodies->slots = calloc(slot_count, sizeof *bodies->slots);
    bodies->newest = calloc(slot_count, sizeof *bodies->newest);
    bodies->slot_count = bodies->slots && bodies->newest ? slot_count : 0;
    return bodies->slot_count > 0;
}

const struct slot_history *nc_bodies_history(const struct nest_client *client, uint32_t slot) {
    return &client->bodies->slots[slot];
}

/* Asked for together, the histories come from memory in about the time that one would take. */
static void prefetch_histories(const struct nest_client *client, const Nest__Snapshot *snapshot) {
    uint32_t place = snapshot->tick % SNAPSHOT_HISTORY_TICKS;
    uint32_t usual_base = (snapshot->tick - 2) % SNAPSHOT_HISTORY_TICKS;
    for (size_t i = 0; i < snapshot->n_slots && snapshot->slots[i] < client->bodies->slot_count;
         i++) {
        const struct slot_history *history = &client->bodies->slots[snapshot->slots[i]];
        __builtin_prefetch(&history->newest_tick);
        __builtin_prefetch(&history->ticks[place]);
        __builtin_prefetch(&history->poses[usual_base]);
        __builtin_prefetch(&history->poses[place]);
        __builtin_prefetch(&client->bodies->newest[snapshot->slots[i]]);
    }
}

bool nc_bodies_read_snapshot(struct nest_client *client, const Nest__Snapshot *snapshot) {
    struct nc_bodies *bodies = client->bodies;
    prefetch_histories(client, snapshot);
    if (!nc_prediction_correct(&client->prediction, snapshot) ||
        !snapshot_read(snapshot, bodies->slots, bodies->slot_count))
        return false;
    for (size_t i = 0; i < snapshot->n_slots; i++) {
        uint32_t slot = snapshot->slots[i];
        bodies->newest[slot] = (struct newest_record){
            snapshot->tick, *slot_history_at(&bodies->slots[slot], snapshot->tick)};
    }
    return true;
}

bool nest_client_self(const struct nest_client *client, struct nest_self *self) {
    const struct prediction *prediction = &client->prediction;
    if (prediction->server_tick == 0)
        return false;
    *self = (struct nest_self){
        .entity = client->entity,
        .tick = prediction->server_tick + prediction->sequence - prediction->server_sequence,
        .sequence = prediction->sequence,
        .position = point_from_vec2(prediction->body.position),
        .speed = prediction->body.speed_studs_s,
        .height = prediction->height,
        .stunned_until = prediction->body.stunned_until,
        .knocked_until = prediction->body.knocked_until,
        .dead_until = prediction->server_tick + prediction->respawn_ticks,
        .server_tick = prediction->server_tick,
        .server_sequence = prediction->server_sequence,
        .server_position = point_from_vec2(prediction->server_position),
        .dead = prediction->respawn_ticks > 0,
    };
    return true;
}

uint32_t nest_client_slot_count(const struct nest_client *client) {
    return client->bodies->slot_count;
}

bool nest_client_body(const struct nest_client *client, uint32_t slot, struct nest_body *body) {
    const struct nc_bodies *bodies = client->bodies;
    if (slot >= bodies->slot_count || bodies->newest[slot].pose.entity == 0)
        return false;
    const struct pose *pose = &bodies->newest[slot].pose;
    *body = (struct nest_body){
        .entity = pose->entity,
        .tick = bodies->newest[slot].tick,
        .activity = (uint32_t)pose->state & STATE_ACTIVITY_MASK,
        .flags = (uint32_t)pose->state & ~(uint32_t)STATE_ACTIVITY_MASK,
        .position = point_from_vec2(pose_position(pose)),
        .height = (double)pose->height / POSE_PER_STUD,
        .facing_radians = ((uint32_t)pose->facing % POSE_PER_TURN) * 2 * M_PI / POSE_PER_TURN,
    };
    return true;
}

uint32_t nc_bodies_find_slot(const struct nest_client *client, uint32_t entity) {
    uint32_t slot = 0;
    while (slot < client->bodies->slot_count && client->bodies->newest[slot].pose.entity != entity)
        slot++;
    return slot;
}

bool nest_client_find_body(const struct nest_client *client, uint32_t entity,
                           struct nest_body *body) {
    return nest_client_body(client, nc_bodies_find_slot(client, entity), body);
}
