/* The room, ready to draw. */
#include <stdlib.h>

#include "client/client.h"
#include "client/map_terrain.h"

#define EASING_SECONDS 0.1

/* A correction this large is no stumble, and is not eased. */
#define EASED_MAX_STUDS 128.0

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
    if (!client->display.clock.estimate.is_set)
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

void display_clear(struct display *display) {
    free(display->figures);
    free(display->tracks);
    *display = (struct display){0};
}

struct forecast display_forecast(const struct nest_client *client) {
    struct forecast forecast = {.own_position = client->prediction.body.position,
                                .is_dead = client->prediction.respawn_ticks > 0};
    struct nest_body chaser;
    if (client->display.drawn_tick != 0 && nest_client_chaser(client, &chaser)) {
        forecast.chaser = chaser.entity;
        forecast.chaser_position = vec2_from_point(chaser.position);
    }
    return forecast;
}

static void ease(struct easing *easing, struct vec2 from, struct vec2 to) {
    struct vec2 offset = vec2_add(easing->offset, vec2_sub(from, to));
    easing->offset = vec2_length(offset) <= EASED_MAX_STUDS ? offset : (struct vec2){0, 0};
}

void display_note_correction(struct nest_client *client, struct forecast before) {
    struct display *display = &client->display;
    struct forecast after = display_forecast(client);
    if (display->drawn_tick == 0 || (before.is_dead && !after.is_dead))
        display->own = (struct easing){0};
    else
        ease(&display->own, before.own_position, after.own_position);
    if (display->chaser.is_in_present && before.chaser == after.chaser)
        ease(&display->chaser.easing, before.chaser_position, after.chaser_position);
}

void display_note_input(struct nest_client *client, struct forecast before) {
    struct display *display = &client->display;
    struct forecast after = display_forecast(client);
    display->input_ms = client->socket->now_ms;
    display->own.step = vec2_sub(after.own_position, before.own_position);
    display->chaser.easing.step = vec2_sub(after.chaser_position, before.chaser_position);
    if (!vec2_is_zero(display->own.step) && client->prediction.body.push_ticks == 0)
        display->own_facing = display->own.step;
}

static void begin_cooldown(struct cooldown *cooldown, uint32_t action, uint32_t sequence,
                           uint32_t ticks) {
    if (sequence >= cooldown->ready_sequence)
        *cooldown = (struct cooldown){action, sequence + ticks};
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
    } else if (action->kind == NEST_ACTION_BAT) {
        begin_cooldown(&display->bat, action->id, sequence, client->rules.bat_cooldown_ticks);
    } else if (action->kind == NEST_ACTION_TRAP) {
        begin_cooldown(&display->trap, action->id, sequence, client->rules.trap_cooldown_ticks);
    }
}

void display_note_result(struct nest_client *client, const struct nest_result *result) {
    struct display *display = &client->display;
    if (result->id == display->hold.action && result->outcome != NEST_OUTCOME_HOLDING)
        display->hold.action = 0;

    /* What was refused began no cooldown. */
    if (result->outcome == NEST_OUTCOME_DONE || result->outcome == NEST_OUTCOME_MISSED)
        return;
    if (result->id == display->bat.action)
        display->bat = (struct cooldown){0};
    if (result->id == display->trap.action)
        display->trap = (struct cooldown){0};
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

/* Where a body is `phase` of the way through the step that ends at `position`. */
static struct vec2 part_way(struct vec2 position, const struct easing *easing, double phase) {
    return vec2_sub(position, vec2_scale(easing->step, 1 - phase));
}

static struct nest_figure draw_self(const struct nest_client *client, const struct nest_self *self,
                                    double phase) {
    const struct display *display = &client->display;
    struct vec2 position = part_way(vec2_from_point(self->position), &display->own, phase);
    struct nest_figure figure = {
        .entity = self->entity,
        .flags = (self->tick < self->stunned_until ? NEST_FLAG_STUNNED : 0U) |
                 (self->tick < self->knocked_until ? NEST_FLAG_KNOCKED_OVER : 0U) |
                 (self->height > 0 ? NEST_FLAG_SPINNING : 0U) | (self->dead ? NEST_FLAG_DEAD : 0U) |
                 (display->hold.action != 0 ? NEST_FLAG_HOLDING : 0U),
        .position = point_from_vec2(vec2_add(position, display->own.offset)),
        .height = self->height,
        .facing_radians = atan2(display->own_facing.z, display->own_facing.x),
        .name = "",
    };
    identify(client, &figure);
    return figure;
}

/* The chaser is brought into the present, and eased back out of it when the chase is over. */
static struct vec2 draw_chaser(struct display *display, const struct forecast *forecast,
                               uint32_t entity, struct vec2 delayed, double phase) {
    struct easing *easing = &display->chaser.easing;
    if (display->chaser.entity != entity) {
        display->chaser.entity = entity;
        display->chaser.is_in_present = false;
        easing->offset = (struct vec2){0, 0};
    }
    bool is_in_present = forecast->chaser == entity;
    struct vec2 position =
        is_in_present ? part_way(forecast->chaser_position, easing, phase) : delayed;
    if (is_in_present && !display->chaser.is_in_present)
        ease(easing, delayed, position);
    if (!is_in_present && display->chaser.is_in_present)
        ease(easing, display->chaser.position, position);
    display->chaser.is_in_present = is_in_present;
    display->chaser.position = position;
    return vec2_add(position, easing->offset);
}

static struct drawn_pose follow_slot(struct nest_client *client, uint32_t slot,
                                     double passed_ticks) {
    const struct slot_history *history = &client->slots[slot];
    const struct pose *newest = slot_history_at(history, history->newest_tick);
    if (!newest)
        return (struct drawn_pose){0};
    struct track *track = &client->display.tracks[slot];
    double studs = fabs(pose_position(newest).x - client->prediction.server_position.x);
    track_pace(track, snapshot_period_ticks((uint32_t)studs), passed_ticks);
    return track_follow(track, history, client->display.view.drawn_tick,
                        nest_map_find_creature(&client->map->view, newest->entity) != NULL);
}

static void draw_others(struct nest_client *client, double phase, double passed_ticks) {
    struct display *display = &client->display;
    struct forecast forecast = display_forecast(client);
    uint32_t chaser = forecast.chaser != 0 ? forecast.chaser : display->chaser.entity;

    for (uint32_t slot = 0; slot < client->slot_count; slot++) {
        struct drawn_pose drawn = follow_slot(client, slot, passed_ticks);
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
        if (figure.entity == chaser)
            figure.position =
                point_from_vec2(draw_chaser(display, &forecast, chaser, drawn.position, phase));
        if (figure.entity == forecast.chaser)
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
        struct vec2 here = vec2_from_point(self->position);
        struct vec2 there = vec2_from_point(egg->position);
        double distance = vec2_distance(here, there);
        if (distance <= least && !box_set_blocks(&client->map->terrain.walls, here, there)) {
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
    view->bat_seconds = fmax(0, display->bat.ready_sequence - sequence) / rate;
    view->trap_seconds = fmax(0, display->trap.ready_sequence - sequence) / rate;
    view->reset_seconds =
        fmax(0, client->view.next_reset_tick / rate - (double)view->room_ms / 1000);
}

/* It is 1 just when the next input is the one that may run, and no sooner. */
static double hold_progress(const struct nest_client *client, double phase) {
    const struct display *display = &client->display;
    if (display->hold.action == 0)
        return 0;
    double sent = (double)client->prediction.sequence - display->hold.sequence;
    double needed = client->rules.hold_ticks - 1.0;
    return sent >= needed ? 1 : clamp((sent + phase) / fmax(1, needed), 0, 0.999);
}

static bool allocate(struct display *display, uint32_t slot_count) {
    if (!display->figures)
        display->figures = calloc(slot_count + 1, sizeof *display->figures);
    if (!display->tracks)
        display->tracks = calloc(slot_count + 1, sizeof *display->tracks);
    return display->figures && display->tracks;
}

const struct nest_view *nest_client_view(struct nest_client *client, uint64_t now_ms) {
    struct display *display = &client->display;
    struct nest_self self;
    if (!nest_client_self(client, &self) || !allocate(display, client->slot_count))
        return NULL;

    uint32_t rate = client->rules.tick_rate;
    double seconds = display->drawn_tick != 0 ? (double)(now_ms - display->drawn_ms) / 1000 : 0;
    double left = exp(-seconds / EASING_SECONDS);
    display->own.offset = vec2_scale(display->own.offset, left);
    display->chaser.easing.offset = vec2_scale(display->chaser.easing.offset, left);

    double drawn_tick =
        clamp(room_clock_drawn(&display->clock, rate, now_ms, display->view.drawn_tick, seconds), 1,
              self.server_tick);
    double passed_ticks = fmax(0, drawn_tick - display->view.drawn_tick);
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
        .hold_progress = hold_progress(client, phase),
    };
    draw_others(client, phase, passed_ticks);
    count_down(client, &self, phase);
    return &display->view;
}
