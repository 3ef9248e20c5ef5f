/* P4, P5: a profile under limits that have shrunk, and eggs under a wall clock that jumps. */
#include "tests/client/device.h"

#define USUAL "player.starting_speed=100000", "base.grow_factor=1", "treadmill.price=0"
#define YEAR_MS (INT64_C(365) * 24 * 3600 * 1000)

enum { GROW_SECONDS = 15 };

static uint32_t outcome_of(struct device *device, enum nest_order order, const char *item,
                           uint32_t number) {
    ck_assert_uint_ne(nest_client_order(device->client, order, item, number), 0);
    return await(device, NEST_EVENT_ORDER).result.outcome;
}

static void obeyed(struct device *device, enum nest_order order, const char *item,
                   uint32_t number) {
    ck_assert_uint_eq(outcome_of(device, order, item, number), NEST_OUTCOME_DONE);
}

static void stop(void) {
    test_server_suspend(&fixture);
    play_seconds(0.3);
    test_server_crash(&fixture);
}

static void boot(struct device *device, const char *const *settings) {
    test_server_boot(&fixture, settings);
    await(device, NEST_EVENT_JOINED);
    play_seconds(0.5);
}

#define RESTART(device, ...) (stop(), boot(device, OVERRIDES(USUAL, __VA_ARGS__)))

/* ---- Limits */

static struct nest_item pet_in(struct device *device, uint32_t slot) {
    struct nest_item egg = earn_egg(device);
    obeyed(device, NEST_ORDER_PLACE, egg.id, slot);
    obeyed(device, NEST_ORDER_HATCH, egg.id, 0);
    return egg;
}

/* As the player is told, and as the coins really come in. */
static void expect_earnings(struct device *device, double per_second) {
    const struct nest_progress *progress = &profile_of(device)->progress;
    ck_assert_double_eq_tol(progress->coins_per_second, per_second, 1e-9);
    await(device, NEST_EVENT_PROGRESS);
    int64_t before = progress->coins;
    for (int second = 0; second < 20; second++)
        await(device, NEST_EVENT_PROGRESS);
    ck_assert_double_eq_tol((double)(progress->coins - before), 20 * per_second, 1.001);
}

TEST(P4_a_pet_beyond_the_last_slot_is_kept_and_earns_again_when_it_has_one) {
    test_server_start(&fixture, OVERRIDES(USUAL, "base.grow_seconds=0"));
    struct device *device = device_join((struct nest_options){0});
    struct nest_item first = pet_in(device, 1), second = pet_in(device, 2);
    struct nest_item third = pet_in(device, 7);

    RESTART(device, "base.slots=2");
    ck_assert_uint_eq(profile_of(device)->item_count, 3);
    expect_earnings(device, first.coins_per_second);
    ck_assert_uint_eq(outcome_of(device, NEST_ORDER_PLACE, first.id, 3), NEST_OUTCOME_NO_SUCH_SLOT);
    obeyed(device, NEST_ORDER_PLACE, second.id, 0);
    expect_earnings(device, first.coins_per_second + second.coins_per_second);

    RESTART(device, "base.slots=8");
    expect_earnings(device,
                    first.coins_per_second + second.coins_per_second + third.coins_per_second);
    devices_finish();
}

static void expect_training(struct device *device, double per_second) {
    ck_assert_double_eq(profile_of(device)->progress.speed_per_second, per_second);
    await(device, NEST_EVENT_PROGRESS);
    int64_t before = profile_of(device)->progress.speed;
    for (int second = 0; second < 10; second++)
        await(device, NEST_EVENT_PROGRESS);
    ck_assert_double_eq_tol((double)(profile_of(device)->progress.speed - before), 10 * per_second,
                            per_second);
}

TEST(P4_levels_beyond_the_highest_are_kept_and_do_not_train) {
    test_server_start(&fixture, OVERRIDES(USUAL));
    struct device *device = device_join((struct nest_options){0});
    for (uint32_t level = 1; level <= 10; level++)
        obeyed(device, NEST_ORDER_UPGRADE, NULL, level);
    struct nest_box box = nest_client_map(device->client)->treadmill;
    walk_to(device, (struct nest_point){(box.min.x + box.max.x) / 2, (box.min.z + box.max.z) / 2});

    RESTART(device, "treadmill.max_level=4");
    ck_assert_uint_eq(profile_of(device)->progress.treadmill_level, 10);
    expect_training(device, 2);
    ck_assert_uint_eq(outcome_of(device, NEST_ORDER_UPGRADE, NULL, 11), NEST_OUTCOME_NO_SUCH_LEVEL);

    RESTART(device, "treadmill.max_level=10");
    expect_training(device, 128);
    devices_finish();
}

TEST(P4_an_overfull_inventory_keeps_all_even_the_egg_in_hand_and_takes_no_more) {
    test_server_start(&fixture, OVERRIDES(USUAL, "base.grow_seconds=0"));
    struct device *device = device_join((struct nest_options){0});
    struct nest_item pet = pet_in(device, 0);
    earn_egg(device);
    take_egg(device, false);

    RESTART(device, "base.inventory_size=1");
    PLAY_UNTIL((head_for(device, device->start), profile_of(device)->item_count == 3));
    device->input = (struct nest_input){0};
    ck_assert_uint_eq(outcome_of(device, NEST_ORDER_STOW, pet.id, 0), NEST_OUTCOME_INVENTORY_FULL);

    RESTART(device, "base.inventory_size=3");
    obeyed(device, NEST_ORDER_STOW, pet.id, 0);
    devices_finish();
}

/* ---- Growing. Each of these has one egg. */

static void set_clock_ahead(int64_t ms) {
    server_set_wall_clock(fixture.server, START_UNIX_MS + ms, 0);
}

static void plant(struct device *device) {
    obeyed(device, NEST_ORDER_PLACE, profile_of(device)->items[0].id, 0);
}

static double seconds_left(const struct device *device) {
    int64_t ready_unix_ms = profile_of(device)->items[0].ready_unix_ms;
    return (double)(ready_unix_ms - nest_client_unix_ms(device->client)) / 1000;
}

/* By what the client shows, and by what the server allows. */
static void expect_grown_in(struct device *device, double seconds) {
    const char *egg = profile_of(device)->items[0].id;
    if (seconds > 0) {
        ck_assert_double_eq_tol(seconds_left(device), seconds, 1.5);
        play_seconds(seconds - 2);
        ck_assert_uint_eq(outcome_of(device, NEST_ORDER_HATCH, egg, 0), NEST_OUTCOME_NOT_GROWN);
        PLAY_UNTIL(seconds_left(device) <= 0);
    }
    ck_assert_double_le(seconds_left(device), 0);
    obeyed(device, NEST_ORDER_HATCH, egg, 0);
}

static struct device *start_with_an_egg(const char *setting) {
    test_server_start(&fixture, OVERRIDES(USUAL, setting));
    struct device *device = device_join((struct nest_options){0});
    earn_egg(device);
    return device;
}

static struct device *come_back(struct device *device) {
    nest_client_leave(device->client);
    await_closing(device, NEST_OK, NEST_GOODBYE_LEFT);
    play_seconds(0.2);
    return device_join((struct nest_options){.secret = nest_client_secret(device->client)});
}

static const struct {
    int64_t at_planting_ms, afterwards_ms;
} steps[] = {{YEAR_MS, 0}, {0, -YEAR_MS}, {0, YEAR_MS}, {0, -5000}};

TEST_EACH(P5_a_step_in_the_clock_during_play_changes_no_growing_time, COUNT_OF(steps)) {
    struct device *device = start_with_an_egg(NULL);
    set_clock_ahead(steps[row].at_planting_ms);
    plant(device);
    play_seconds(3);
    set_clock_ahead(steps[row].afterwards_ms);
    expect_grown_in(device, GROW_SECONDS - 3);
    devices_finish();
}

TEST(P5_nor_does_it_across_a_lost_link) {
    struct device *device = start_with_an_egg("base.grow_seconds=40");
    plant(device);
    uint64_t planted_ms = fixture.now_ms;
    set_clock_ahead(-YEAR_MS);
    set_cut(device, true);
    play_seconds(6);
    set_cut(device, false);
    await(device, NEST_EVENT_JOINED);
    expect_grown_in(device, 40 - (double)(fixture.now_ms - planted_ms) / 1000);
    devices_finish();
}

/* The next server knows only what is stored, as any other of a fleet would. */
TEST_EACH(P5_an_egg_planted_by_a_clock_far_ahead_has_grown_when_its_owner_is_next_seen, 2) {
    struct device *device = start_with_an_egg(NULL);
    set_clock_ahead(YEAR_MS);
    device = come_back(device);
    plant(device);
    set_clock_ahead(0);
    if (row)
        stop();
    else
        test_server_crash(&fixture);
    test_server_boot(&fixture, OVERRIDES(USUAL));
    await(device, NEST_EVENT_JOINED);
    ck_assert_double_le(seconds_left(device), 0);
    play_seconds(1);
    expect_grown_in(device, 0);
    devices_finish();
}

TEST(P5_a_clock_that_is_a_little_behind_gives_away_as_little_and_only_once) {
    struct device *device = start_with_an_egg("base.grow_seconds=60");
    plant(device);
    uint64_t planted_ms = fixture.now_ms;
    set_clock_ahead(-5000);
    device = come_back(device);
    double left = seconds_left(device);
    ck_assert(left >= 60 - 5 && left <= 60 - (double)(fixture.now_ms - planted_ms) / 1000);

    int64_t ready_unix_ms = profile_of(device)->items[0].ready_unix_ms;
    device = come_back(device);
    ck_assert_int_eq(profile_of(device)->items[0].ready_unix_ms, ready_unix_ms);
    devices_finish();
}

static void reload_with_grow_seconds(double seconds) {
    static const struct escape no_escapes[BIOMES_MAX];
    struct settings settings = *server_settings(fixture.server);
    settings.base.grow_seconds = seconds;
    ck_assert(server_reconfigure(fixture.server, &settings, NULL, no_escapes));
}

TEST(P5_a_shorter_growing_time_reaches_eggs_that_are_growing_and_a_longer_one_does_not) {
    struct device *device = start_with_an_egg("base.grow_seconds=600");
    plant(device);
    reload_with_grow_seconds(20);
    play_seconds(1.5);
    ck_assert_double_le(seconds_left(device), 20);
    reload_with_grow_seconds(600);
    device = come_back(device);
    expect_grown_in(device, 17.5);
    devices_finish();
}
