/* A hopping bot with two addresses: the real server's, and a dead one. So each hop ends where it
 * began, by way of a connection request that is not answered. */
#include "client-sim/hopper.h"
#include "tests/client/device.h"

static struct sim_counters counters;
static struct outages outages;
static struct nest_socket *socket;
static struct nav_cache *nav_cache;
static struct sim_player *sim_player;
static struct hopper *hopper;

static void start(double hop_seconds) {
    static struct sim_server servers[2];
    for (int i = 0; i < 2; i++) {
        char text[ADDRESS_TEXT_SIZE];
        address_format((struct address){ip_from_v4(TEST_HOST), TEST_PORT + 1 - i}, text);
        ck_assert_ptr_null(sim_server_find(&servers[i], text));
    }
    test_server_start(&fixture,
                      OVERRIDES("player.starting_speed=1000000", "creatures.enabled=false"));
    socket = nest_socket_adopt(test_server_add_transport(&fixture, 3, usual_path));
    nav_cache = nav_cache_create();
    struct sim_player_options options = {
        .socket = socket,
        .client.address = servers[0].address,
        .nav_cache = nav_cache,
        .bot = {.kind = BOT_LOOTER, .biome = 1, .is_careful = true},
        .counters = &counters,
        .outages = &outages,
    };
    ck_assert_int_eq(sim_player_create(&options, 0, &sim_player), NEST_OK);
    hopper = hopper_create(&(struct hopper_options){.player = sim_player,
                                                    .socket = socket,
                                                    .client = options.client,
                                                    .servers = servers,
                                                    .server_count = COUNT_OF(servers),
                                                    .hop_seconds = hop_seconds,
                                                    .counters = &counters},
                           0);
}

static void tick(void) {
    uint64_t now_ms = test_server_tick(&fixture);
    ck_assert_uint_lt(now_ms, 300000);
    nest_socket_receive(socket, now_ms);
    ck_assert(hopper_step(hopper, now_ms));
    nest_socket_flush(socket, now_ms);
}

static void finish(void) {
    hopper_destroy(hopper);
    sim_player_destroy(sim_player);
    nest_socket_destroy(socket);
    nav_cache_destroy(nav_cache);
    test_server_finish(&fixture);
}

TEST(a_hopping_bot_passes_over_a_dead_server_and_hears_once_of_each_egg) {
    start(4);
    const uint64_t *counts = counters.counts;
    while (counts[COUNT_HANDOVERS] < 2 || counts[COUNT_HOPS] < 8 || counts[COUNT_DELIVERIES] < 3)
        tick();
    hopper_stop_hopping(hopper);
    while (hopper_is_hopping(hopper) || !sim_player_is_playing(sim_player))
        tick();
    ck_assert_uint_eq(counts[COUNT_OTHER_TRIES], counts[COUNT_HOPS] + 1);
    ck_assert_uint_eq(outages.count, counts[COUNT_HOPS] - counts[COUNT_HANDOVERS]);
    ck_assert_int_eq(nest_client_profile(sim_player_client(sim_player))->progress.eggs_delivered,
                     counts[COUNT_DELIVERIES]);
    ck_assert(counts[COUNT_JOINED] == 1 && counts[COUNT_JOIN_FAILURES] == 0);
    ck_assert(counts[COUNT_DISCONNECTS] == 0 && counters.violations.count == 0);
    finish();
}

static uint64_t admissions(void) {
    return test_server_stats(&fixture).play.joins + test_server_stats(&fixture).play.resumes;
}

TEST(an_egg_that_is_confirmed_right_behind_a_hops_welcome_is_heard_of_once) {
    start(4);
    while (counters.counts[COUNT_DELIVERIES] == 0) {
        test_store_stall(fixture.store,
                         sim_player_is_playing(sim_player) && sim_player_is_carrying(sim_player));
        tick();
    }
    for (uint64_t before = admissions(); admissions() == before;)
        tick();
    for (int unheard = 0; unheard < 10; unheard++) {
        test_store_stall(fixture.store, unheard < 2);
        test_server_tick(&fixture);
    }
    while (hopper_is_hopping(hopper))
        tick();
    ck_assert_uint_gt(nest_client_profile(sim_player_client(sim_player))->item_count, 0);
    ck_assert_uint_eq(counters.violations.count, 0);
    finish();
}

TEST(what_a_bot_picks_up_while_logging_in_elsewhere_is_not_counted_as_lost) {
    start(4);
    while (!hopper_is_hopping(hopper) || !sim_player_is_playing(sim_player) ||
           !sim_player_is_carrying(sim_player))
        tick();
    test_server_crash(&fixture);
    while (sim_player_is_playing(sim_player))
        tick();
    ck_assert_uint_eq(counters.counts[COUNT_CARRIERS_LOST], 0);
    finish();
}

TEST(a_carrier_whose_server_dies_is_reported_with_its_time_out_of_play) {
    start(0);
    while (!sim_player_is_carrying(sim_player))
        tick();
    uint64_t crashed_ms = fixture.now_ms;
    test_server_crash(&fixture);
    while (fixture.now_ms < crashed_ms + 12000)
        tick();
    test_server_boot(&fixture, OVERRIDES(NULL));
    while (outages.count == 0)
        tick();
    struct outage outage = outages.latest[0];
    ck_assert(outage.cause == OUTAGE_CUT && outage.until_ms == fixture.now_ms);
    ck_assert(outage.from_ms >= crashed_ms && outage.from_ms < crashed_ms + 200);
    ck_assert_uint_eq(counters.counts[COUNT_CARRIERS_LOST], 1);
    finish();
}
