/* The ready-to-draw view, frame by frame, against what the server really had. */
#include <stdlib.h>

#include "client/map_terrain.h"
#include "server/game/rules.h"
#include "tests/client/device.h"
#include "tests/proto/property.h"

enum { SCREENS_MAX = 2, TICKS_KEPT = 64 };

static const struct setup {
    uint32_t frames_a_second;
    struct fake_path path;
} setups[] = {
    {60, {0}},
    {144, {0}},
    {60, {.round_trip_ms = 150, .jitter_ms = 20, .loss_percent = 5}},
    {144, {.round_trip_ms = 150, .jitter_ms = 20, .loss_percent = 5}},
};

#define TEST_SETUPS(name) TEST_EACH(name, COUNT_OF(setups))

struct screen {
    struct device *device;
    const struct nest_view *view;
    uint32_t inputs_sent;           /* on the last frame */
    bool is_stalled, leaves_pacing; /* to the library */
};

static struct screen screens[SCREENS_MAX];
static struct screen *const us = &screens[0], *const them = &screens[1];

static struct {
    struct setup setup;
    uint64_t from_ms, frames, now_ms;
    double seconds; /* that the last frame took */
} film;

static const struct room *server_side(void) {
    return newest_room(fixture.server);
}

static uint32_t entity_of(const struct screen *screen) {
    return self_of(screen->device).entity;
}

static const struct player *real(const struct screen *screen) {
    return &server_side()->players[entity_index(entity_of(screen))];
}

static void draw(struct screen *screen) {
    struct device *device = screen->device;
    nest_socket_receive(device->socket, film.now_ms);
    device_take_events(device);
    if (screen->leaves_pacing)
        nest_client_send_due_inputs(device->client, &device->input, film.now_ms);
    screen->inputs_sent = nest_client_inputs_due(device->client, film.now_ms);
    for (uint32_t i = 0; i < screen->inputs_sent; i++)
        nest_client_send_input(device->client, &device->input);
    nest_socket_flush(device->socket, film.now_ms);
    screen->view = nest_client_view(device->client, film.now_ms);
}

static void frame(void) {
    uint64_t now_ms = film.from_ms + ++film.frames * 1000 / film.setup.frames_a_second;
    film.seconds = (double)(now_ms - film.now_ms) / 1000;
    film.now_ms = now_ms;
    while ((uint64_t)fixture.tick * 1000 / TEST_TICK_RATE <= now_ms)
        test_server_tick(&fixture);
    for (struct screen *screen = screens; screen < screens + SCREENS_MAX; screen++)
        if (screen->device && !screen->is_stalled)
            draw(screen);
}

/* Its body runs after each frame. */
#define FOR_SECONDS(span)                                                                          \
    for (uint64_t end_ms = film.now_ms + (uint64_t)((span)*1000);                                  \
         film.now_ms < end_ms && (frame(), true);)

static void draw_for(double seconds) {
    FOR_SECONDS(seconds) {
    }
}

#define DRAW_UNTIL(condition)                                                                      \
    for (uint64_t limit_ms = film.now_ms + 30000; !(condition); frame())                           \
        if (film.now_ms > limit_ms)                                                                \
    ck_abort_msg("never came true: %s", #condition)

static void join(const char *const *settings) {
    test_server_start(&fixture, settings);
    *us = (struct screen){.device = device_join((struct nest_options){.plain = true})};
    *them = (struct screen){.device = device_join((struct nest_options){.plain = true})};
}

/* From here on time goes by frames. We are on the setup's path, and they are on a perfect one. */
static void start_drawing(int row) {
    film.setup = setups[row];
    film.from_ms = film.now_ms = fixture.now_ms;
    film.frames = 0;
    fake_network_set_path(us->device->tap->inner, film.setup.path);
    fake_network_set_path(them->device->tap->inner, (struct fake_path){0});
    draw_for(5);
}

static void start(int row) {
    join(OVERRIDES(NULL));
    start_drawing(row);
}

static const struct nest_figure *figure_of(uint32_t entity) {
    for (uint32_t i = 0; i < us->view->figure_count; i++)
        if (us->view->figures[i].entity == entity)
            return &us->view->figures[i];
    ck_abort_msg("entity %u is not drawn", entity);
    return NULL;
}

/* Where we draw them. */
static struct vec2 drawn(const struct screen *screen) {
    return vec2_from_point(figure_of(entity_of(screen))->position);
}

static void walk_along_x(struct screen *screen, double throttle) {
    screen->device->input = (struct nest_input){.move_x = throttle, .throttle = fabs(throttle)};
}

/* Draws on, and requires of every frame that they move along X within these shares of a walk. */
static void expect_pace(const struct screen *screen, double seconds, double least, double most) {
    double x = drawn(screen).x;
    FOR_SECONDS(seconds) {
        double pace = (drawn(screen).x - x) / film.seconds / self_of(screen->device).speed;
        if (pace < least - 1e-6 || pace > most + 1e-6)
            ck_abort_msg("a pace of %g at x = %g, not %g to %g", pace, x, least, most);
        x = drawn(screen).x;
    }
}

TEST_SETUPS(others_set_off_glide_evenly_and_stop_where_they_stopped) {
    start(row);
    expect_pace(them, 0.5, 0, 0);
    walk_along_x(them, 1);
    expect_pace(them, 0.5, 0, 1.2);
    expect_pace(them, 1.5, 0.8, 1.2);
    walk_along_x(them, 0);
    expect_pace(them, 0.5, 0, 1.2);
    expect_pace(them, 1.5, 0, 0);
    ck_assert_double_le(vec2_distance(drawn(them), real(them)->body.position), 0.1);
    devices_finish();
}

TEST_SETUPS(we_move_evenly_between_ticks_and_at_once) {
    start(row);
    walk_along_x(us, 1);
    expect_pace(us, 0.05, 0, 1.01);
    expect_pace(us, 2, 0.99, 1.01);
    walk_along_x(us, 0);
    expect_pace(us, 0.05, 0, 1.01);
    expect_pace(us, 1, 0, 0);
    ck_assert_double_le(vec2_distance(drawn(us), real(us)->body.position), 1e-6);
    devices_finish();
}

TEST_SETUPS(a_respawn_is_not_walked) {
    start(row);
    for (struct screen *screen = screens; screen < screens + SCREENS_MAX; screen++) {
        struct vec2 spawn = drawn(screen);
        walk_along_x(screen, 1);
        draw_for(1);
        walk_along_x(screen, 0);
        nest_client_act(screen->device->client, NEST_ACTION_RESET, 0);
        draw_for(1);
        struct vec2 grave = drawn(screen);
        ck_assert_double_gt(vec2_distance(grave, spawn), 10);
        ck_assert(figure_of(entity_of(screen))->flags & NEST_FLAG_DEAD);

        DRAW_UNTIL(!vec2_within(drawn(screen), grave, 0.1));
        ck_assert_double_le(vec2_distance(drawn(screen), spawn), 0.1);
        ck_assert(!(figure_of(entity_of(screen))->flags & NEST_FLAG_DEAD));
    }
    devices_finish();
}

TEST_SETUPS(a_correction_is_eased_in) {
    start(row);
    struct vec2 from = drawn(us);
    ((struct player *)real(us))->body.position.x += 4; /* as if pushed */
    expect_pace(us, 1.5, 0, 40 / self_of(us->device).speed);
    ck_assert_double_eq_tol(drawn(us).x, from.x + 4, 0.01);
    devices_finish();
}

TEST_SETUPS(room_time_is_within_a_tick_of_the_servers_and_never_goes_back) {
    start(row);
    int64_t before_ms = 0;
    FOR_SECONDS(10) {
        int64_t real_ms = (int64_t)server_side()->tick * 1000 / TEST_TICK_RATE +
                          (int64_t)(film.now_ms - fixture.now_ms);
        require(llabs(us->view->room_ms - real_ms) <= 1000 / TEST_TICK_RATE);
        require(us->view->room_ms > before_ms);
        before_ms = us->view->room_ms;
    }
    double reset_seconds =
        (double)(nest_client_next_reset_tick(us->device->client) - server_side()->tick) /
        TEST_TICK_RATE;
    ck_assert_double_eq_tol(us->view->reset_seconds, reset_seconds, 2.0 / TEST_TICK_RATE);
    devices_finish();
}

static uint32_t outcome_of(enum nest_action action) {
    uint32_t id = nest_client_act(us->device->client, action, 0);
    DRAW_UNTIL(us->device->last[NEST_EVENT_RESULT].result.id == id);
    return us->device->last[NEST_EVENT_RESULT].result.outcome;
}

TEST_SETUPS(the_bat_is_ready_when_its_countdown_ends_and_not_much_sooner) {
    start(row);
    ck_assert_uint_eq(outcome_of(NEST_ACTION_BAT), NEST_OUTCOME_MISSED);
    DRAW_UNTIL(us->view->bat_seconds == 0);
    ck_assert_uint_eq(outcome_of(NEST_ACTION_BAT), NEST_OUTCOME_MISSED);
    DRAW_UNTIL(us->view->bat_seconds < 0.15);
    nest_client_act(us->device->client, NEST_ACTION_BAT, 0);
    DRAW_UNTIL(us->device->last[NEST_EVENT_RESULT].result.outcome == NEST_OUTCOME_COOLING_DOWN);

    ck_assert_uint_eq(outcome_of(NEST_ACTION_TRAP), NEST_OUTCOME_IN_SAFE_ZONE);
    ck_assert_double_eq(us->view->trap_seconds, 0);
    devices_finish();
}

static void head(struct nest_point target) {
    head_for(us->device, target);
}

/* Ends as the ring closes. */
static void hold_prompted_egg(void) {
    us->device->input = (struct nest_input){0};
    ck_assert_double_eq(us->view->hold_progress, 0);
    nest_client_act(us->device->client, NEST_ACTION_TAKE_EGG, us->view->prompt->id);
    while (us->view->hold_progress < 1) {
        double before = us->view->hold_progress;
        frame();
        require(us->view->hold_progress >= before && us->view->hold_progress < before + 0.05);
        require(us->view->prompt && us->view->figures[0].flags & NEST_FLAG_HOLDING);
    }
}

TEST_SETUPS(who_runs_from_the_edge_of_reach_as_the_ring_closes_has_the_egg) {
    join(OVERRIDES("eggs.pickup_tolerance=0"));
    uint32_t egg = walk_to_egg(us->device, false);
    struct nest_point nest = self_of(us->device).position;
    start_drawing(row);
    DRAW_UNTIL((head(us->device->start), !us->view->prompt || us->view->prompt->id != egg));
    DRAW_UNTIL((head(nest), us->view->prompt && us->view->prompt->id == egg));

    hold_prompted_egg();
    head(us->device->start);
    draw_for(0.5);
    ck_assert_ptr_nonnull(us->view->figures[0].egg);
    ck_assert_uint_eq(us->view->figures[0].egg->id, egg);
    ck_assert_ptr_null(us->view->prompt);
    ck_assert_double_eq(us->view->hold_progress, 0);
    devices_finish();
}

static void start_a_chase(int row, const char *const *settings) {
    join(settings);
    walk_to_egg(us->device, true);
    start_drawing(row);
    hold_prompted_egg();
    DRAW_UNTIL((head(us->device->start), us->view->chaser));
}

TEST_SETUPS(the_chaser_is_drawn_where_it_will_be_when_our_input_runs) {
    start_a_chase(row, OVERRIDES("player.starting_speed=1000"));
    const struct guardian *guardian =
        &server_side()->guardians[entity_index(us->view->chaser->entity)];
    DRAW_UNTIL(us->view->chaser->activity == NEST_CHASING);
    draw_for(0.4);

    /* The frame that sends an input shows the start of the tick in which it will run. */
    struct vec2 shown[TICKS_KEPT];
    uint32_t ticks[TICKS_KEPT] = {0};
    int compared = 0;
    struct vec2 last = vec2_from_point(us->view->chaser->position);
    FOR_SECONDS(1.5) {
        require(us->view->chaser);
        struct vec2 now = vec2_from_point(us->view->chaser->position);
        double pace = vec2_distance(now, last) / film.seconds / guardian->body.speed_studs_s;
        ck_assert_double_eq_tol(pace, 1, 0.4);
        last = now;

        uint32_t tick = self_of(us->device).tick - 1;
        if (us->inputs_sent > 0) {
            ticks[tick % TICKS_KEPT] = tick;
            shown[tick % TICKS_KEPT] = now;
        }
        tick = server_side()->tick;
        if (ticks[tick % TICKS_KEPT] == tick) {
            ck_assert_double_le(vec2_distance(shown[tick % TICKS_KEPT], guardian->body.position),
                                1);
            compared++;
        }
    }
    ck_assert_int_gt(compared, 30);
    devices_finish();
}

TEST_SETUPS(we_can_move_again_as_the_knockdown_counts_out) {
    start_a_chase(row, OVERRIDES(NULL));
    us->device->input = (struct nest_input){0};
    DRAW_UNTIL(us->view->knocked_seconds > 0);
    ck_assert(us->view->figures[0].flags & NEST_FLAG_KNOCKED_OVER);
    DRAW_UNTIL(us->view->knocked_seconds + us->view->stunned_seconds < 0.3);
    ck_assert_ptr_null(us->view->chaser);

    struct vec2 lying = drawn(us);
    head(us->device->start);
    DRAW_UNTIL(us->view->knocked_seconds + us->view->stunned_seconds == 0);
    ck_assert_double_le(vec2_distance(drawn(us), lying), 0.3);
    draw_for(0.1);
    ck_assert_double_ge(vec2_distance(drawn(us), lying), 1);
    devices_finish();
}

static uint32_t inputs_in(double seconds) {
    uint32_t count = 0;
    FOR_SECONDS(seconds) {
        require(us->inputs_sent <= 1);
        count += us->inputs_sent;
    }
    return count;
}

TEST_SETUPS(inputs_keep_the_tick_rate_and_a_stall_leaves_no_backlog_or_delay) {
    start(row);
    ck_assert_double_eq_tol(inputs_in(10), 10 * TEST_TICK_RATE, 1.5);
    double behind = server_side()->tick - us->view->drawn_tick;

    us->is_stalled = true;
    draw_for(1.1);
    us->is_stalled = false;
    frame();
    ck_assert_uint_eq(us->inputs_sent, 3);
    ck_assert_double_eq_tol(server_side()->tick - us->view->drawn_tick, behind, 1.5);
    ck_assert_double_eq_tol(inputs_in(2), 2 * TEST_TICK_RATE, 1.5);
    devices_finish();
}

/* Asks for a small egg with the way home already held, and returns the first input of the hold. */
static uint32_t begin_paced_theft(int row) {
    join(OVERRIDES(NULL));
    uint32_t egg = walk_to_egg(us->device, false);
    us->device->input = (struct nest_input){0};
    us->leaves_pacing = true;
    start_drawing(row);
    nest_client_act(us->device->client, NEST_ACTION_TAKE_EGG, egg);
    us->device->input = (struct nest_input){.move_x = -1, .throttle = 1};
    return self_of(us->device).sequence + 1;
}

TEST_SETUPS(paced_inputs_stand_for_a_hold_and_no_longer) {
    uint32_t first = begin_paced_theft(row);
    double x = self_of(us->device).position.x;
    DRAW_UNTIL(self_of(us->device).position.x != x);
    ck_assert_uint_eq(self_of(us->device).sequence,
                      first + nest_client_rules(us->device->client)->hold_ticks);
    draw_for(0.5);
    ck_assert(player_of(us->device)->carrying);
    devices_finish();
}

static uint32_t inputs_after_a_stall(double seconds) {
    uint32_t before = self_of(us->device).sequence;
    us->is_stalled = true;
    draw_for(seconds);
    us->is_stalled = false;
    frame();
    return self_of(us->device).sequence - before;
}

TEST(paced_inputs_make_up_a_stall_only_as_far_as_the_server_waits) {
    begin_paced_theft(0);
    DRAW_UNTIL(player_of(us->device)->carrying);
    us->device->input = (struct nest_input){0};
    ck_assert_double_eq_tol(inputs_after_a_stall(0.3), 0.3 * TEST_TICK_RATE, 1.5);
    ck_assert_uint_eq(inputs_after_a_stall(1.5),
                      3 + nest_client_rules(us->device->client)->max_wait_ticks);

    nest_client_act(us->device->client, NEST_ACTION_RESET, 0);
    DRAW_UNTIL(!player_of(us->device)->carrying);
    ck_assert_uint_eq(inputs_after_a_stall(0.3), 3);
    devices_finish();
}

TEST(biomes_and_guardians_come_with_their_ids) {
    start(0);
    const struct nest_map *map = nest_client_map(us->device->client);
    ck_assert_str_eq(map->biome_ids[0], "clover_meadow");
    ck_assert_str_eq(map->biome_ids[map->biome_count - 1], "starless_reach");
    ck_assert_str_eq(map->guardian_ids[0], "mother_gander");
    ck_assert_str_eq(map->guardian_ids[1], "old_snapjaw");
    devices_finish();
}

TEST_SETUPS(the_picture_holds_while_the_link_is_lost_and_moves_again_after) {
    start(row);
    walk_along_x(them, 1);
    set_cut(us->device, true);
    draw_for(0.5);
    expect_pace(them, 0.5, 0, 0);
    walk_along_x(them, 0);
    DRAW_UNTIL(status_of(us->device).state == NEST_RECONNECTING);
    frame();
    ck_assert_uint_eq(us->inputs_sent, 0);
    expect_pace(them, 0.5, 0, 0);

    fake_network_set_path(us->device->tap->inner, film.setup.path);
    DRAW_UNTIL(status_of(us->device).reconnects == 1 && us->view);
    draw_for(0.5);
    ck_assert_double_le(vec2_distance(drawn(them), real(them)->body.position), 0.1);
    walk_along_x(them, -1);
    expect_pace(them, 0.5, -1.2, 0);
    expect_pace(them, 0.5, -1.2, -0.8);
    devices_finish();
}
