/* Snapshots in; our own body and everybody else's out. */
#include "client/client.h"
#include "client/map_terrain.h"

/* Asked for together, the histories come from memory in about the time that one would take. */
static void prefetch_histories(const struct nest_client *client, const Nest__Snapshot *snapshot) {
    uint32_t place = snapshot->tick % SNAPSHOT_HISTORY_TICKS;
    uint32_t usual_base = (snapshot->tick - 2) % SNAPSHOT_HISTORY_TICKS;
    for (size_t i = 0; i < snapshot->n_slots && snapshot->slots[i] < client->slot_count; i++) {
        const struct slot_history *history = &client->slots[snapshot->slots[i]];
        __builtin_prefetch(&history->newest_tick);
        __builtin_prefetch(&history->ticks[place]);
        __builtin_prefetch(&history->poses[usual_base]);
        __builtin_prefetch(&history->poses[place]);
        __builtin_prefetch(&client->newest[snapshot->slots[i]]);
    }
}

static void keep_newest(struct nest_client *client, const Nest__Snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->n_slots; i++) {
        uint32_t slot = snapshot->slots[i];
        client->newest[slot] = (struct newest_record){
            snapshot->tick, *slot_history_at(&client->slots[slot], snapshot->tick)};
    }
}

enum nest_error client_read_snapshot(struct nest_client *client, const Nest__Snapshot *snapshot) {
    if (snapshot->tick == 0)
        return NEST_ERROR_BAD_MESSAGE;
    if (snapshot->tick <= client->prediction.server_tick)
        return NEST_OK;
    prefetch_histories(client, snapshot);
    struct forecast forecast = display_forecast(client);
    if (!prediction_correct(&client->prediction, snapshot) ||
        !snapshot_read(snapshot, client->slots, client->slot_count))
        return NEST_ERROR_BAD_MESSAGE;
    keep_newest(client, snapshot);
    client->snapshots++;
    room_clock_hear(&client->display.clock, snapshot->tick, client->rules.tick_rate,
                    client->socket->now_ms);
    display_note_correction(client, forecast);
    return NEST_OK;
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
    return client->slot_count;
}

static const struct pose *newest_pose(const struct nest_client *client, uint32_t slot) {
    const struct pose *pose = &client->newest[slot].pose;
    return pose->entity != 0 ? pose : NULL;
}

bool nest_client_body(const struct nest_client *client, uint32_t slot, struct nest_body *body) {
    const struct pose *pose = slot < client->slot_count ? newest_pose(client, slot) : NULL;
    if (!pose)
        return false;
    *body = (struct nest_body){
        .entity = pose->entity,
        .tick = client->newest[slot].tick,
        .activity = (uint32_t)pose->state & STATE_ACTIVITY_MASK,
        .flags = (uint32_t)pose->state & ~(uint32_t)STATE_ACTIVITY_MASK,
        .position = point_from_vec2(pose_position(pose)),
        .height = (double)pose->height / POSE_PER_STUD,
        .facing_radians = ((uint32_t)pose->facing % POSE_PER_TURN) * 2 * M_PI / POSE_PER_TURN,
    };
    return true;
}

bool nest_client_find_body(const struct nest_client *client, uint32_t entity,
                           struct nest_body *body) {
    for (uint32_t slot = 0; slot < client->slot_count; slot++) {
        const struct pose *pose = newest_pose(client, slot);
        if (pose && pose->entity == entity)
            return nest_client_body(client, slot, body);
    }
    return false;
}

bool nest_client_chaser(const struct nest_client *client, struct nest_body *body) {
    const struct nest_player *us = room_view_find_player(&client->view, client->entity);
    const struct nest_guardian *guardian =
        us && us->chaser ? nest_map_find_guardian(&client->map->view, us->chaser) : NULL;
    struct nest_self self;
    if (!guardian || !nest_client_self(client, &self) ||
        !nest_client_find_body(client, guardian->entity, body))
        return false;

    if (body->activity == NEST_CHASING && !(body->flags & NEST_FLAG_STUNNED))
        body->position = point_from_vec2(prediction_pursue(
            &client->prediction, vec2_from_point(body->position), body->tick, guardian->speed));
    body->tick = self.tick;
    return true;
}
