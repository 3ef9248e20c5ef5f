/* The room, ready to draw. */
#include <stdlib.h>

#include "client/client.h"
#include "client/map_terrain.h"

#define EASING_SECONDS 0.1

/* A correction this large is a respawn, and is not eased. */
#define EASED_MAX_STUDS 64.0

/* Beyond this the server sends a body less often. */
#define NEAR_STUDS 160.0

enum { INPUTS_DUE_MAX = 3 };

/* ---- Keeping time */

uint32_t nest_client_inputs_due(struct nest_client *client, uint64_t now_ms) {
    struct display *display = &client->display;
    if (client->state != NEST_PLAYING)
        return 0;
    if (display->paced_inputs == 0)
        display->paced_from_ms = now_ms;
    uint64_t total = (now_ms - display->paced_from_ms) * client->rules.tick_rate / 1000 + 1;
    uint64_t due = total - display->paced_inputs;
    display->paced_inputs = total;
    return due < INPUTS_DUE_MAX ? (uint32_t)due : INPUTS_DUE_MAX;
}

int64_t nest_client_room_ms(const struct nest_client *client, uint64_t now_ms) {
    if (!client->display.clock.is_set)
        return 0;
    struct nest_status status;
    nest_client_status(client, &status);
    double tick = room_clock_heard(&client->display.clock, client->rules.tick_rate, now_ms);
    return (int64_t)(tick * 1000 / client->rules.tick_rate) + status.round_trip_ms / 2;
}

/* How far it is from the last input to the next, 0 to 1. */
static double tick_phase(const struct nest_client *client, uint64_t now_ms) {
    const struct display *display = &client->display;
    double ticks_a_ms = client->rules.tick_rate / 1000.0;
    if (display->paced_inputs == 0)
        return clamp((double)(int64_t)(now_ms - display->input_ms) * ticks_a_ms, 0, 1);
    double ticks = (double)(int64_t)(now_ms - display->paced_from_ms) * ticks_a_ms;
    return clamp(ticks - (double)(display->paced_inputs - 1), 0, 1);
}

/* ---- What the rest of the library tells the display */

void display_note_correction(struct nest_client *client, struct vec2 predicted_before) {
    struct display *display = &client->display;
    struct vec2 error = vec2_sub(predicted_before, client->prediction.body.position);
    struct vec2 offset = vec2_add(display->own_offset, error);
    bool is_eased = display->drawn_tick != 0 && vec2_length(offset) <= EASED_MAX_STUDS;
    display->own_offset = is_eased ? offset : (struct vec2){0, 0};
}

void display_note_input(struct nest_client *client, struct vec2 predicted_before) {
    struct display *display = &client->display;
    display->input_ms = client->socket->now_ms;
    display->own_step = vec2_sub(client->prediction.body.position, predicted_before);
    if (!vec2_is_zero(display->own_step) && client->prediction.body.push_ticks == 0)
        display->own_facing = display->own_step;
}

void display_note_action(struct nest_client *client, const struct pending_action *action) {
    struct display *display = &client->display;
    uint32_t sequence = client->prediction.sequence + 1;
    if (action->kind == NEST_ACTION_TAKE_EGG) {
        display->hold.action = action->id;
        display->hold.egg = action->egg;
        display->hold.sequence = sequence;
    } else if (action->kind == NEST_ACTION_CANCEL_TAKE) {
        display->hold.action = 0;
    } else if (action->kind == NEST_ACTION_BAT && sequence >= display->bat_ready_sequence) {
        display->bat_ready_sequence = sequence + client->rules.bat_cooldown_ticks;
    } else if (action->kind == NEST_ACTION_TRAP && sequence >= display->trap_ready_sequence) {
        display->trap_ready_sequence = sequence + client->rules.trap_cooldown_ticks;
    }
}

void display_note_result(struct nest_client *client, const struct nest_result *result) {
    struct display *display = &client->display;
    if (result->id == display->hold.action && result->outcome != NEST_OUTCOME_HOLDING)
        display->hold.action = 0;

    /* What was refused began no cooldown. */
    bool was_used = result->outcome == NEST_OUTCOME_DONE ||
                    result->outcome == NEST_OUTCOME_MISSED ||
                    result->outcome == NEST_OUTCOME_COOLING_DOWN;
    if (!was_used && result->action == NEST_ACTION_BAT)
        display->bat_ready_sequence = 0;
    if (!was_used && result->action == NEST_ACTION_TRAP)
        display->trap_ready_sequence = 0;
}

/* ---- Figures */

/* False for an entity that the reliable channel has yet to name, or has taken away. */
static bool identify(const struct nest_client *client, struct nest_figure *figure) {
    const struct nest_map *map = &client->map->view;
    const struct nest_player *player = nest_client_find_player(client, figure->entity);
    const struct nest_guardian *guardian = nest_map_find_guardian(map, figure->entity);
    const struct nest_creature *creature = nest_map_find_creature(map, figure->entity);
    if (!player && !guardian && !creature)
        return false;
    figure->kind = player     ? NEST_FIGURE_PLAYER
                   : guardian ? NEST_FIGURE_GUARDIAN
                              : NEST_FIGURE_CREATURE;
    figure->name = player ? player->name : guardian ? guardian->name : creature->name;

    for (const struct nest_egg *egg = client->view.eggs; egg < client->view.eggs + map->nest_count;
         egg++)
        if (egg->holder == figure->entity &&
            (egg->state == NEST_EGG_CARRIED || egg->state == NEST_EGG_HAULED))
            figure->egg = egg;
    return true;
}

static struct nest_figure draw_self(const struct nest_client *client, const struct nest_self *self,
                                    double phase) {
    const struct display *display = &client->display;
    struct vec2 position = vec2_add(vec2_from_point(self->position), display->own_offset);
    struct nest_figure figure = {
        .entity = self->entity,
        .flags = (self->tick < self->stunned_until ? NEST_FLAG_STUNNED : 0U) |
                 (self->tick < self->knocked_until ? NEST_FLAG_KNOCKED_OVER : 0U) |
                 (self->height > 0 ? NEST_FLAG_SPINNING : 0U) | (self->dead ? NEST_FLAG_DEAD : 0U) |
                 (display->hold.action != 0 ? NEST_FLAG_HOLDING : 0U),
        .position = point_from_vec2(vec2_sub(position, vec2_scale(display->own_step, 1 - phase))),
        .height = self->height,
        .facing_radians = atan2(display->own_facing.z, display->own_facing.x),
        .name = "",
    };
    identify(client, &figure);
    return figure;
}

/* The chaser is brought into the present, and eased back out of it when the chase is over. */
static struct vec2 draw_chaser(struct nest_client *client, uint32_t entity, struct vec2 delayed,
                               double phase, double frame_seconds) {
    struct display *display = &client->display;
    const struct nest_guardian *guardian = nest_map_find_guardian(&client->map->view, entity);
    struct vec2 position = delayed;
    struct nest_body present;
    if (nest_client_chaser(client, &present) && present.entity == entity) {
        position = vec2_from_point(present.position);
        struct vec2 ahead = vec2_sub(client->prediction.body.position, position);
        double stride =
            present.flags & NEST_FLAG_STUNNED ? 0 : guardian->speed / client->rules.tick_rate;
        position = vec2_sub(position, vec2_scale(vec2_unit(ahead, ahead), stride * (1 - phase)));
    }

    if (display->chaser.entity != entity) {
        display->chaser = (struct easing){.entity = entity};
        display->chaser_was = delayed;
    }
    struct vec2 jump = vec2_sub(display->chaser_was, position);
    if (vec2_length(jump) > 2 * fmax(guardian->speed, client->rules.max_push_speed) * frame_seconds)
        display->chaser.offset = vec2_add(display->chaser.offset, jump);
    display->chaser_was = position;
    return vec2_add(position, display->chaser.offset);
}

static void draw_others(struct nest_client *client, const struct nest_self *self, double phase,
                        double frame_seconds) {
    struct display *display = &client->display;
    const struct nest_player *us = nest_client_find_player(client, self->entity);
    uint32_t chaser = us && us->chaser != 0 ? us->chaser : display->chaser.entity;

    for (uint32_t slot = 0; slot < client->slot_count; slot++) {
        const struct slot_history *history = &client->slots[slot];
        const struct pose *newest = slot_history_at(history, history->newest_tick);
        bool is_far = newest && fabs(pose_position(newest).x - self->position.x) > NEAR_STUDS;
        struct pose pose;
        struct vec2 position;
        struct nest_figure figure = {0};
        if (!interpolate(history, display->view.drawn_tick, is_far, &pose, &position,
                         &figure.height))
            continue;
        figure.entity = pose.entity;
        if (pose.entity == self->entity || !identify(client, &figure))
            continue;
        if (pose.entity == chaser && figure.kind == NEST_FIGURE_GUARDIAN)
            position = draw_chaser(client, chaser, position, phase, frame_seconds);

        figure.activity = (uint32_t)pose.state & STATE_ACTIVITY_MASK;
        figure.flags = (uint32_t)pose.state & ~(uint32_t)STATE_ACTIVITY_MASK;
        figure.position = point_from_vec2(position);
        figure.facing_radians = pose.facing * 2 * M_PI / POSE_PER_TURN;
        if (us && pose.entity == us->chaser)
            display->view.chaser = &display->figures[display->view.figure_count];
        display->figures[display->view.figure_count++] = figure;
    }
}

/* ---- Prompts and timers */

static const struct nest_egg *find_prompt(const struct nest_client *client,
                                          const struct nest_self *self) {
    const struct display *display = &client->display;
    const struct nest_egg *nearest = NULL;
    double least = client->rules.pickup_distance;
    for (uint32_t nest = 0; nest < client->map->view.nest_count; nest++) {
        const struct nest_egg *egg = &client->view.eggs[nest];
        if (egg->state != NEST_EGG_IN_NEST && egg->state != NEST_EGG_DROPPED)
            continue;
        if (display->hold.action != 0 && display->hold.egg == egg->id)
            return egg;
        double distance =
            vec2_distance(vec2_from_point(egg->position), vec2_from_point(self->position));
        if (distance <= least) {
            least = distance;
            nearest = egg;
        }
    }
    return nearest;
}

static void count_down(struct nest_client *client, const struct nest_self *self, double phase) {
    const struct display *display = &client->display;
    struct nest_view *view = &client->display.view;
    double rate = client->rules.tick_rate;

    /* On the player's own clock: each reaches 0 when their next input would find it over. */
    double tick = self->tick + phase;
    double sequence = self->sequence + phase;
    view->stunned_seconds = fmax(0, self->stunned_until - tick) / rate;
    view->knocked_seconds = fmax(0, self->knocked_until - tick) / rate;
    view->respawn_seconds = self->dead ? fmax(0, self->dead_until - tick) / rate : 0;
    view->bat_seconds = fmax(0, display->bat_ready_sequence - sequence) / rate;
    view->trap_seconds = fmax(0, display->trap_ready_sequence - sequence) / rate;
    view->reset_seconds =
        fmax(0, client->view.next_reset_tick / rate - (double)view->room_ms / 1000);

    /* It is 1 just when the next input is the one that may run. */
    if (display->hold.action != 0)
        view->hold_progress = clamp((self->sequence + 1.0 - display->hold.sequence) /
                                        fmax(1, client->rules.hold_ticks),
                                    0, 1);
}

const struct nest_view *nest_client_view(struct nest_client *client, uint64_t now_ms) {
    struct display *display = &client->display;
    struct nest_self self;
    if (!nest_client_self(client, &self))
        return NULL;
    if (!display->figures)
        display->figures = calloc(client->slot_count + 1, sizeof *display->figures);
    if (!display->figures)
        return NULL;

    double frame_seconds =
        display->drawn_tick != 0 ? (double)(now_ms - display->drawn_ms) / 1000 : 0;
    double left = exp(-frame_seconds / EASING_SECONDS);
    display->own_offset = vec2_scale(display->own_offset, left);
    display->chaser.offset = vec2_scale(display->chaser.offset, left);

    double drawn_tick = clamp(room_clock_drawn(&display->clock, client->rules.tick_rate, now_ms), 1,
                              self.server_tick);
    double phase = tick_phase(client, now_ms);
    display->drawn_ms = now_ms;
    display->drawn_tick = (uint32_t)(drawn_tick + 0.5);
    display->figures[0] = draw_self(client, &self, phase);
    display->view = (struct nest_view){
        .room_ms = nest_client_room_ms(client, now_ms),
        .drawn_tick = drawn_tick,
        .figures = display->figures,
        .figure_count = 1,
        .prompt = display->figures[0].egg || self.dead ? NULL : find_prompt(client, &self),
    };
    draw_others(client, &self, phase, frame_seconds);
    count_down(client, &self, phase);
    return &display->view;
}
