/* The view: where to draw everything on a frame, at any frame rate. We and our pursuers are drawn
 * in the present, by prediction; everybody else a little in the past, between snapshots. */
#include <stdlib.h>

#include "client/client.h"
#include "client/interpolate.h"
#include "client/map_terrain.h"
#include "proto/portable.h"

#define EASING_SECONDS 0.1
#define PURSUER_EASING_SECONDS 0.05 /* a threat must be in its true place soon */

/* A correction this large is no small error, and is not eased. */
#define EASED_MAX_STUDS 128.0

enum { INPUTS_DUE_MAX = 3 };

/* A body in the present is a guess, and each better guess is eased into. */
struct easing {
    struct vec2 step;   /* what the newest input added to the guess */
    struct vec2 offset; /* from where it is thought to be to where it is drawn */
};

/* How one slot's body is being drawn. */
struct drawing {
    struct track track;
    bool is_in_present;
    struct vec2 position; /* on the last frame, before easing */
    struct easing easing;
};

struct cooldown {
    uint32_t action;         /* the one that began it */
    uint32_t ready_sequence; /* the first input that finds it over */
};

/* All zeros at each Welcome. */
struct nc_view {
    struct room_clock clock;
    uint64_t paced_from_ms, paced_inputs;
    uint64_t input_ms, drawn_ms;

    struct easing own;
    struct vec2 own_facing;

    struct {
        uint32_t action, egg, sequence;
    } hold; /* as the player has it, a round trip before the server agrees */
    struct cooldown bat, trap;

    struct nest_view frame;
    struct nest_figure *figures;
    struct drawing *drawings; /* by slot */
};

const size_t nc_view_bytes = sizeof(struct nc_view);

/* ---- Keeping time */

static uint32_t take_due_ticks(struct nest_client *client, uint64_t now_ms, uint32_t most) {
    struct nc_view *view = client->view;
    if (client->state != NEST_PLAYING)
        return 0;
    if (view->paced_inputs == 0)
        view->paced_from_ms = now_ms;
    uint64_t total = (now_ms - view->paced_from_ms) * client->rules.tick_rate / 1000 + 1;
    uint64_t due = total - view->paced_inputs;
    view->paced_inputs = total;
    return due < most ? (uint32_t)due : most;
}

uint32_t nest_client_inputs_due(struct nest_client *client, uint64_t now_ms) {
    return take_due_ticks(client, now_ms, INPUTS_DUE_MAX);
}

/* The server waits for a thief's inputs, so one who skipped a stall's would stay behind. */
uint32_t nc_view_inputs_due(struct nest_client *client, uint64_t now_ms) {
    const struct nest_player *us = nest_client_find_player(client, client->entity);
    bool is_thief = client->view->hold.action != 0 || (us && us->carrying);
    uint32_t waited_ticks = is_thief ? MIN(client->rules.max_wait_ticks, INPUTS_KEPT) : 0;
    return take_due_ticks(client, now_ms, INPUTS_DUE_MAX + waited_ticks);
}

bool nc_view_holds_next_input(const struct nest_client *client) {
    return client->view->hold.action != 0 &&
           client->prediction.sequence + 1 - client->view->hold.sequence < client->rules.hold_ticks;
}

int64_t nest_client_room_ms(const struct nest_client *client, uint64_t now_ms) {
    if (!client->view->clock.estimate.is_set)
        return 0;
    if (client->countdown_until_ms > client->view->clock.heard_ms) /* the room has yet to move */
        now_ms = client->view->clock.heard_ms;
    double tick = nc_room_clock_heard(&client->view->clock, client->rules.tick_rate, now_ms);
    return (int64_t)(tick * 1000 / client->rules.tick_rate) +
           nc_connection_describe(client).round_trip_ms / 2;
}

/* How far it is from the last input to the next, 0 to 1. */
static double tick_phase(const struct nest_client *client, uint64_t now_ms) {
    const struct nc_view *view = client->view;
    double ticks_a_ms = client->rules.tick_rate / 1000.0;
    if (view->paced_inputs == 0)
        return clamp((double)(int64_t)(now_ms - view->input_ms) * ticks_a_ms, 0, 1);
    double ticks = (double)(int64_t)(now_ms - view->paced_from_ms) * ticks_a_ms;
    return clamp(ticks - (double)(view->paced_inputs - 1), 0, 1);
}

/* ---- What the rest of the library tells the view */

void nc_view_clear(struct nest_client *client) {
    free(client->view->figures);
    free(client->view->drawings);
    *client->view = (struct nc_view){0};
    client->drawn_tick = 0;
}

void nc_view_forecast(const struct nest_client *client, struct forecast *forecast) {
    forecast->own_position = client->prediction.body.position;
    forecast->is_dead = client->prediction.respawn_ticks > 0;
    forecast->is_caught = false;
    forecast->pursuer_count =
        client->view->drawings ? nc_pursuers_predict(client, forecast->pursuers) : 0;
    for (uint32_t i = 0; i < forecast->pursuer_count; i++) {
        if (forecast->pursuers[i].has_caught_us) {
            forecast->is_caught = true;
            forecast->own_position = forecast->pursuers[i].where_we_were;
        }
    }
}

static const struct pursuer *find_pursuer(const struct forecast *forecast, uint32_t slot) {
    for (uint32_t i = 0; i < forecast->pursuer_count; i++)
        if (forecast->pursuers[i].slot == slot)
            return &forecast->pursuers[i];
    return NULL;
}

static struct vec2 position_of(const struct pursuer *pursuer) {
    return vec2_from_point(pursuer->body.position);
}

static void ease(struct easing *easing, struct vec2 from, struct vec2 to) {
    struct vec2 offset = vec2_add(easing->offset, vec2_sub(from, to));
    easing->offset = vec2_length(offset) <= EASED_MAX_STUDS ? offset : (struct vec2){0, 0};
}

static void fade_offsets(struct nest_client *client, double seconds) {
    struct nc_view *view = client->view;
    view->own.offset = vec2_scale(view->own.offset, exp(-seconds / EASING_SECONDS));
    double left = exp(-seconds / PURSUER_EASING_SECONDS);
    for (uint32_t slot = 0; slot < nest_client_slot_count(client); slot++)
        view->drawings[slot].easing.offset = vec2_scale(view->drawings[slot].easing.offset, left);
}

void nc_view_on_snapshot(struct nest_client *client, const struct forecast *before) {
    struct nc_view *view = client->view;
    struct forecast after;
    nc_view_forecast(client, &after);
    nc_room_clock_hear(&view->clock, client->prediction.server_tick, client->rules.tick_rate,
                       client->socket->now_ms);
    if (client->drawn_tick == 0 || (before->is_dead && !after.is_dead))
        view->own = (struct easing){0};
    else
        ease(&view->own, before->own_position, after.own_position);
    for (const struct pursuer *it = after.pursuers; it < after.pursuers + after.pursuer_count;
         it++) {
        const struct pursuer *was = find_pursuer(before, it->slot);
        if (was && view->drawings[it->slot].is_in_present)
            ease(&view->drawings[it->slot].easing, position_of(was), position_of(it));
    }
}

void nc_view_on_input(struct nest_client *client, const struct forecast *before) {
    struct nc_view *view = client->view;
    struct forecast after;
    nc_view_forecast(client, &after);
    view->input_ms = client->socket->now_ms;
    view->own.step = vec2_sub(after.own_position, before->own_position);
    if (!vec2_is_zero(view->own.step) && client->prediction.body.push_ticks == 0)
        view->own_facing = view->own.step;
    for (const struct pursuer *it = after.pursuers; it < after.pursuers + after.pursuer_count;
         it++) {
        const struct pursuer *was = find_pursuer(before, it->slot);
        if (was)
            view->drawings[it->slot].easing.step = vec2_sub(position_of(it), position_of(was));
    }
}

static void begin_cooldown(struct cooldown *cooldown, uint32_t action, uint32_t sequence,
                           uint32_t ticks) {
    if (sequence >= cooldown->ready_sequence)
        *cooldown = (struct cooldown){action, sequence + ticks};
}

void nc_view_on_action(struct nest_client *client, uint32_t id, uint32_t action, uint32_t egg) {
    struct nc_view *view = client->view;
    uint32_t sequence = client->prediction.sequence + 1;
    if (action == NEST_ACTION_TAKE_EGG) {
        view->hold.action = id;
        view->hold.egg = egg;
        view->hold.sequence = sequence;
    } else if (action == NEST_ACTION_CANCEL_TAKE) {
        view->hold.action = 0;
    } else if (action == NEST_ACTION_DROP_EGG || action == NEST_ACTION_RESET) {
        client->prediction.drop_sequence = sequence;
    } else if (action == NEST_ACTION_BAT) {
        if (sequence >= view->bat.ready_sequence && client->rules.bat_usable_while_carrying)
            client->prediction.swing_sequence = sequence;
        begin_cooldown(&view->bat, id, sequence, client->rules.bat_cooldown_ticks);
    } else if (action == NEST_ACTION_TRAP) {
        begin_cooldown(&view->trap, id, sequence, client->rules.trap_cooldown_ticks);
    }
}

void nc_view_on_result(struct nest_client *client, const struct nest_result *result) {
    struct nc_view *view = client->view;
    if (result->id == view->hold.action && result->outcome != NEST_OUTCOME_HOLDING)
        view->hold.action = 0;

    /* What was refused began no cooldown. */
    if (result->outcome == NEST_OUTCOME_DONE || result->outcome == NEST_OUTCOME_MISSED)
        return;
    if (result->id == view->bat.action)
        view->bat = (struct cooldown){0};
    if (result->id == view->trap.action)
        view->trap = (struct cooldown){0};
}

/* ---- Figures */

/* False for an entity that the reliable channel has yet to name, or has taken away. */
static bool identify(const struct nest_client *client, struct nest_figure *figure) {
    const struct nest_player *player = nest_client_find_player(client, figure->entity);
    const struct nest_guardian *guardian = nest_map_find_guardian(client->map, figure->entity);
    const struct nest_creature *creature = nest_map_find_creature(client->map, figure->entity);
    if (!player && !guardian && !creature)
        return false;
    figure->kind = player     ? NEST_FIGURE_PLAYER
                   : guardian ? NEST_FIGURE_GUARDIAN
                              : NEST_FIGURE_CREATURE;
    figure->name = player ? player->name : guardian ? guardian->name : creature->name;

    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(client, &count);
    for (const struct nest_egg *egg = eggs; egg < eggs + count; egg++)
        if (egg->holder == figure->entity &&
            (egg->state == NEST_EGG_CARRIED || egg->state == NEST_EGG_HAULED))
            figure->egg = egg;
    return true;
}

/* Where a body is `phase` of the way through the step that ends at `position`. */
static struct vec2 part_way(struct vec2 position, const struct easing *easing, double phase) {
    return vec2_sub(position, vec2_scale(easing->step, 1 - phase));
}

static struct nest_figure draw_self(const struct nest_client *client, const struct nest_self *self,
                                    const struct forecast *forecast, double phase) {
    const struct nc_view *view = client->view;
    struct vec2 position = part_way(forecast->own_position, &view->own, phase);
    bool is_down = self->tick < self->knocked_until || forecast->is_caught;
    struct nest_figure figure = {
        .entity = self->entity,
        .flags = (self->tick < self->stunned_until ? NEST_FLAG_STUNNED : 0U) |
                 (is_down ? NEST_FLAG_KNOCKED_OVER : 0U) |
                 (self->height > 0 ? NEST_FLAG_SPINNING : 0U) | (self->dead ? NEST_FLAG_DEAD : 0U) |
                 (view->hold.action != 0 ? NEST_FLAG_HOLDING : 0U),
        .position = point_from_vec2(vec2_add(position, view->own.offset)),
        .height = self->height,
        .facing_radians = atan2(view->own_facing.z, view->own_facing.x),
        .name = "",
    };
    identify(client, &figure);
    return figure;
}

/* A pursuer is brought into the present, and eased back out of it when it is one no longer.
 * `pursuer` is NULL for any other body. */
static void place_figure(struct drawing *drawing, const struct pursuer *pursuer, double phase,
                         struct nest_figure *figure) {
    struct vec2 delayed = vec2_from_point(figure->position);
    struct vec2 position = delayed;
    if (pursuer) {
        if (!drawing->is_in_present)
            drawing->easing.step = (struct vec2){0, 0};
        position = part_way(position_of(pursuer), &drawing->easing, phase);
        figure->activity = pursuer->body.activity;
        figure->flags = pursuer->body.flags;
        figure->facing_radians = pursuer->body.facing_radians;
    }
    if (drawing->is_in_present != (pursuer != NULL))
        ease(&drawing->easing, pursuer ? delayed : drawing->position, position);
    drawing->is_in_present = pursuer != NULL;
    drawing->position = position;
    figure->position = point_from_vec2(vec2_add(position, drawing->easing.offset));
}

static enum detail expected_detail(const struct nest_client *client) {
    const struct nest_player *us = nest_client_find_player(client, client->entity);
    if (client->rest_ticks == 0)
        return DETAIL_FULL;
    return (us && us->carrying) || client->view->hold.action != 0 ? DETAIL_SPARSE : DETAIL_CALM;
}

static struct drawn_pose follow_slot(struct nest_client *client, uint32_t slot, enum detail detail,
                                     double passed_ticks) {
    const struct slot_history *history = nc_bodies_history(client, slot);
    const struct pose *newest = slot_history_at(history, history->newest_tick);
    if (!newest)
        return (struct drawn_pose){0};
    struct track *track = &client->view->drawings[slot].track;
    double studs = fabs(pose_position(newest).x - client->prediction.server_position.x);
    uint32_t period_ticks = snapshot_period_ticks((uint32_t)studs, detail);
    if (nc_has_been_still(client, REST_AFTER_SECONDS - 1)) /* the delay takes time to grow */
        period_ticks += client->rest_ticks - 1 - (period_ticks - 1) % client->rest_ticks;
    nc_track_pace(track, period_ticks, passed_ticks);
    return nc_track_follow(track, history, client->view->frame.drawn_tick,
                           nest_map_find_creature(client->map, newest->entity) != NULL);
}

static void draw_others(struct nest_client *client, const struct forecast *forecast, double phase,
                        double passed_ticks) {
    struct nc_view *view = client->view;
    enum detail detail = expected_detail(client);

    for (uint32_t slot = 0; slot < nest_client_slot_count(client); slot++) {
        struct drawn_pose drawn = follow_slot(client, slot, detail, passed_ticks);
        struct nest_figure figure = {
            .entity = drawn.pose.entity,
            .activity = (uint32_t)drawn.pose.state & STATE_ACTIVITY_MASK,
            .flags = (uint32_t)drawn.pose.state & ~(uint32_t)STATE_ACTIVITY_MASK,
            .position = point_from_vec2(drawn.position),
            .height = drawn.height,
            .facing_radians = drawn.pose.facing * 2 * M_PI / POSE_PER_TURN,
        };
        if (figure.entity == 0 || figure.entity == client->entity || !identify(client, &figure))
            continue;
        const struct pursuer *pursuer = find_pursuer(forecast, slot);
        place_figure(&view->drawings[slot], pursuer, phase, &figure);
        if (pursuer && figure.kind == NEST_FIGURE_GUARDIAN && figure.activity == NEST_CHASING)
            view->frame.chaser = &view->figures[view->frame.figure_count];
        view->figures[view->frame.figure_count++] = figure;
    }
}

/* ---- Prompts and timers */

static const struct nest_egg *find_prompt(const struct nest_client *client,
                                          const struct nest_self *self) {
    const struct nc_view *view = client->view;
    const struct nest_egg *nearest = NULL;
    double least = client->rules.pickup_distance;
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(client, &count);
    for (const struct nest_egg *egg = eggs; egg < eggs + count; egg++) {
        if (egg->state != NEST_EGG_IN_NEST && egg->state != NEST_EGG_DROPPED)
            continue;
        if (view->hold.action != 0 && view->hold.egg == egg->id)
            return egg;
        struct vec2 here = vec2_from_point(self->position);
        struct vec2 there = vec2_from_point(egg->position);
        double distance = vec2_distance(here, there);
        if (distance <= least && !box_set_blocks(&client->prediction.terrain->walls, here, there)) {
            least = distance;
            nearest = egg;
        }
    }
    return nearest;
}

static void count_down(struct nest_client *client, const struct nest_self *self, double phase) {
    const struct nc_view *view = client->view;
    struct nest_view *frame = &client->view->frame;
    double rate = client->rules.tick_rate;

    /* On the player's own clock: each reaches 0 when their next input would find it over. */
    double tick = self->tick + phase;
    double sequence = self->sequence + phase;
    frame->stunned_seconds = fmax(0, self->stunned_until - tick) / rate;
    frame->knocked_seconds = fmax(0, self->knocked_until - tick) / rate;
    frame->respawn_seconds = self->dead ? fmax(0, self->dead_until - tick) / rate : 0;
    frame->speed_seconds = fmax(0, client->prediction.speed_until - tick) / rate;
    frame->bat_seconds = fmax(0, view->bat.ready_sequence - sequence) / rate;
    frame->trap_seconds = fmax(0, view->trap.ready_sequence - sequence) / rate;
    frame->reset_seconds =
        fmax(0, nest_client_next_reset_tick(client) / rate - (double)frame->room_ms / 1000);
    if (client->state == NEST_COUNTING_DOWN)
        frame->countdown_seconds =
            (double)(client->countdown_until_ms - client->socket->now_ms) / 1000;
}

/* It is 1 just when the next input is the one that may run, and no sooner. */
static double hold_progress(const struct nest_client *client, double phase) {
    const struct nc_view *view = client->view;
    if (view->hold.action == 0)
        return 0;
    double sent = (double)client->prediction.sequence - view->hold.sequence;
    double needed = client->rules.hold_ticks - 1.0;
    return sent >= needed ? 1 : clamp((sent + phase) / fmax(1, needed), 0, 0.999);
}

const struct nest_view *nest_client_view(struct nest_client *client, uint64_t now_ms) {
    struct nc_view *view = client->view;
    struct nest_self self;
    if (!nest_client_self(client, &self))
        return NULL;
    if (!view->figures)
        view->figures = calloc(nest_client_slot_count(client) + 1, sizeof *view->figures);
    if (!view->drawings)
        view->drawings = calloc(nest_client_slot_count(client) + 1, sizeof *view->drawings);
    if (!view->figures || !view->drawings)
        return NULL;

    uint32_t rate = client->rules.tick_rate;
    double seconds = client->drawn_tick != 0 ? (double)(now_ms - view->drawn_ms) / 1000 : 0;
    fade_offsets(client, seconds);

    double drawn_tick =
        clamp(nc_room_clock_drawn(&view->clock, rate, now_ms, view->frame.drawn_tick, seconds), 1,
              self.server_tick);
    double passed_ticks = fmax(0, drawn_tick - view->frame.drawn_tick);
    double phase = tick_phase(client, now_ms);
    view->drawn_ms = now_ms;
    client->drawn_tick = (uint32_t)(drawn_tick + 0.5);
    struct forecast forecast;
    nc_view_forecast(client, &forecast);
    view->figures[0] = draw_self(client, &self, &forecast, phase);
    view->frame = (struct nest_view){
        .room_ms = nest_client_room_ms(client, now_ms),
        .drawn_tick = drawn_tick,
        .figures = view->figures,
        .figure_count = 1,
        .prompt = view->figures[0].egg || self.dead ? NULL : find_prompt(client, &self),
        .hold_progress = hold_progress(client, phase),
    };
    draw_others(client, &forecast, phase, passed_ticks);
    count_down(client, &self, phase);
    return &view->frame;
}
