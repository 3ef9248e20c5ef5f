/* What is drawn is what is judged: pursuers in the view, against the server's, at 250 ms. */
#include "client/map_terrain.h"
#include "client/prediction.h"
#include "server/game/rules.h"
#include "tests/client/device.h"
#include "tests/fairness/trial.h"

static struct device *device;

/* By the input after which each was drawn. */
static struct frame {
    struct nest_point pursuer;
    bool shows_catch;
} frames[INPUTS_KEPT];

static struct histogram errors; /* in hundredths of a stud */

static const struct room *server_side(void) {
    return newest_room(fixture.server);
}

/* Draws a frame, sends an input, and judges an earlier frame by any snapshot that has come. */
static void play_a_tick(uint32_t pursuer) {
    uint32_t heard_tick = self_of(device).server_tick;
    uint64_t now_ms = test_server_tick(&fixture);
    nest_socket_receive(device->socket, now_ms);
    device_take_events(device);

    struct nest_self self = self_of(device);
    const struct nest_view *view = nest_client_view(device->client, now_ms);
    struct frame *frame = &frames[self.sequence % INPUTS_KEPT];
    frame->shows_catch = view->figures[0].flags & NEST_FLAG_KNOCKED_OVER;
    for (uint32_t i = 0; i < view->figure_count; i++)
        if (view->figures[i].entity == pursuer)
            frame->pursuer = view->figures[i].position;

    struct nest_body real;
    struct nest_point drawn = frames[self.server_sequence % INPUTS_KEPT].pursuer;
    if (self.server_tick > heard_tick && nest_client_find_body(device->client, pursuer, &real))
        histogram_add(&errors, (uint32_t)(100 * vec2_distance(vec2_from_point(real.position),
                                                              vec2_from_point(drawn))));
    nest_client_send_input(device->client, &device->input);
    nest_socket_flush(device->socket, now_ms);
}

static void play_ticks(uint32_t pursuer, uint32_t ticks) {
    while (ticks-- > 0)
        play_a_tick(pursuer);
}

/* Ends as the hold begins. */
static void begin_theft(const char *const *settings, uint32_t nest) {
    test_server_start(&fixture, settings);
    device = device_join((struct nest_options){.plain = true});
    struct room *room = newest_room(fixture.server);
    room->players[0].body.position = room->players[0].sensed_at = room->eggs[nest].position;
    fake_network_set_path(device->tap->inner, BAD_PATH);
    play_ticks(0, 3 * TEST_TICK_RATE);
    nest_client_act(device->client, NEST_ACTION_TAKE_EGG, room->eggs[nest].id);
}

enum { FIRST_BIG_NEST = 5 };

/* The thief runs round and round a barn, until the guardian comes the other way. */
TEST(the_guardian_is_drawn_going_round_walls_as_it_does) {
    static const struct nest_point barn[] = {{192, -18}, {225, -18}, {225, -41}, {192, -41}};
    uint32_t ticks = 0, detours = 0;
    struct histogram judged = {0};
    for (int speed = 30; speed <= 120; speed += 10) {
        char setting[40];
        snprintf(setting, sizeof setting, "player.starting_speed=%d", speed);
        begin_theft(OVERRIDES(setting), FIRST_BIG_NEST);
        const struct guardian *guardian = &server_side()->guardians[0];
        play_ticks(guardian->id, TEST_TICK_RATE);
        errors = judged;
        for (uint32_t corner = 0; corner < 12 && server_side()->players[0].knocked_at == 0;
             ticks++) {
            corner += vec2_within(vec2_from_point(self_of(device).position),
                                  vec2_from_point(barn[corner % COUNT_OF(barn)]), 1);
            head_for(device, barn[corner % COUNT_OF(barn)]);
            play_a_tick(guardian->id);
            detours += guardian->state == GUARDIAN_CHASING && guardian->repath_tick != 0;
        }
        judged = errors;
        devices_finish();
    }
    ck_assert_uint_gt(ticks, 1000);
    ck_assert_uint_gt(detours, ticks / 4);
    ck_assert_double_lt(percentile_studs(&judged, 99), 0.25);
}

static uint32_t nest_beside(const struct creature *creature) {
    uint32_t nest = 0;
    while (!vec2_within(server_side()->eggs[nest].position, creature->body.position, 12))
        nest++;
    return nest;
}

/* A guardian, a gestalt guard's lunge, and a statue's touch. */
TEST_EACH(a_catch_is_drawn_with_the_very_input_that_it_happens_on, 3) {
    uint32_t nest = FIRST_BIG_NEST, pursuer = entity_id(ENTITY_GUARDIAN, 0, 0);
    if (row > 0) {
        begin_theft(OVERRIDES(NULL), 0);
        const struct creature *creature = &server_side()->creatures[row == 1 ? 3 : 9];
        ck_assert_int_eq(creature_species(server_side(), creature)->lunge.seconds > 0, row == 1);
        nest = nest_beside(creature);
        pursuer = creature->id;
        devices_finish();
    }
    begin_theft(OVERRIDES(NULL), nest);
    play_ticks(pursuer, TEST_TICK_RATE);
    device->input = (struct nest_input){.move_x = -1, .throttle = 1};
    while (self_of(device).knocked_until <= self_of(device).server_tick) {
        ck_assert_uint_lt(fixture.tick, 30 * TEST_TICK_RATE);
        play_a_tick(pursuer);
    }

    struct nest_self self = self_of(device);
    uint32_t ticks_since = self.server_tick + 2 * TEST_TICK_RATE - self.knocked_until;
    uint32_t caught = self.server_sequence - ticks_since;
    ck_assert(frames[caught % INPUTS_KEPT].shows_catch);
    ck_assert(!frames[(caught - 1) % INPUTS_KEPT].shows_catch);
    devices_finish();
}

/* The thief is half a second behind, and the guardian crosses their trap just before it arms. */
TEST(a_trap_is_drawn_to_arm_by_the_clock_of_a_thief_who_is_behind) {
    begin_theft(OVERRIDES("player.starting_speed=100"), FIRST_BIG_NEST);
    struct room *room = newest_room(fixture.server);
    struct guardian *guardian = &room->guardians[0];
    while (!room->players[0].carrying)
        play_a_tick(guardian->id);
    for (int i = 0; i < TEST_TICK_RATE / 2; i++)
        test_server_tick(&fixture);
    device->input = (struct nest_input){.move_x = -1, .throttle = 1};
    while (!room->players[0].chased_by)
        play_a_tick(guardian->id);
    play_ticks(guardian->id, 5);
    nest_client_act(device->client, NEST_ACTION_TRAP, 0);
    while (room->trap_count == 0)
        play_a_tick(guardian->id);
    guardian->body.position = vec2_add(room->traps[0].position, (struct vec2){20, 0});
    route_forget(&guardian->route);

    ck_assert_uint_ge(room->players[0].ticks_behind, 10);
    for (int i = 0; i < 44; i++) {
        play_a_tick(guardian->id);
        struct nest_body drawn;
        ck_assert(!nest_client_chaser(device->client, &drawn) ||
                  !(drawn.flags & NEST_FLAG_STUNNED));
    }
    ck_assert_uint_eq(guardian->stuns_taken, 0);
    devices_finish();
}
