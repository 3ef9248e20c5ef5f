/* A hopping bot with two addresses: the real server's, and a dead one. So each hop ends where it
 * began, by way of a connection request that is not answered. */
#include "client-sim/traveller.h"
#include "tests/client/device.h"

static struct tally tally;
static struct outages outages;
static struct nest_socket *socket;
static struct bot_atlas *atlas;
static struct actor *actor;
static struct traveller *traveller;

static void start(double hop_seconds) {
    static const struct address servers[] = {{RIG_HOST, RIG_PORT + 1}, {RIG_HOST, RIG_PORT}};
    rig_start(&rig, RIG_SETTINGS("player.starting_speed=1000000", "creatures.enabled=false"));
    socket = nest_socket_adopt(rig_add_transport(&rig, 3, usual_path));
    atlas = bot_atlas_create();
    struct actor_options options = {
        .socket = socket,
        .client.server = {servers[0].host, servers[0].port},
        .atlas = atlas,
        .bot = {.kind = BOT_LOOTER, .biome = 1, .is_careful = true},
        .tally = &tally,
        .outages = &outages,
    };
    ck_assert_int_eq(actor_create(&options, 0, &actor), NEST_OK);
    traveller = traveller_create(&(struct traveller_options){.actor = actor,
                                                             .socket = socket,
                                                             .client = options.client,
                                                             .servers = servers,
                                                             .server_count = COUNT_OF(servers),
                                                             .hop_seconds = hop_seconds,
                                                             .tally = &tally},
                                 0);
}

static void tick(void) {
    uint64_t now_ms = rig_tick(&rig);
    ck_assert_uint_lt(now_ms, 300000);
    nest_socket_receive(socket, now_ms);
    ck_assert(traveller_step(traveller, now_ms));
    nest_socket_flush(socket, now_ms);
}

static void finish(void) {
    traveller_destroy(traveller);
    actor_destroy(actor);
    nest_socket_destroy(socket);
    bot_atlas_destroy(atlas);
    rig_finish(&rig);
}

TEST(a_hopping_bot_passes_over_a_dead_server_and_hears_once_of_each_egg) {
    start(4);
    const uint64_t *counts = tally.counts;
    while (counts[COUNT_HANDOVERS] < 2 || counts[COUNT_HOPS] < 8 || counts[COUNT_DELIVERIES] < 3)
        tick();
    traveller_settle(traveller);
    while (traveller_is_hopping(traveller) || !actor_is_playing(actor))
        tick();
    ck_assert_uint_eq(counts[COUNT_OTHER_TRIES], counts[COUNT_HOPS] + 1);
    ck_assert_uint_eq(outages.count, counts[COUNT_HOPS] - counts[COUNT_HANDOVERS]);
    ck_assert_int_eq(nest_client_profile(actor_client(actor))->progress.eggs_delivered,
                     counts[COUNT_DELIVERIES]);
    ck_assert(counts[COUNT_JOINED] == 1 && counts[COUNT_JOIN_FAILURES] == 0);
    ck_assert(counts[COUNT_DISCONNECTS] == 0 && tally.violations.count == 0);
    finish();
}

static uint64_t admissions(void) {
    return rig_stats(&rig).play.joins + rig_stats(&rig).play.resumes;
}

TEST(an_egg_that_is_confirmed_right_behind_a_hops_welcome_is_heard_of_once) {
    start(4);
    while (tally.counts[COUNT_DELIVERIES] == 0) {
        test_store_stall(rig.store, actor_is_playing(actor) && actor_is_carrying(actor));
        tick();
    }
    for (uint64_t before = admissions(); admissions() == before;)
        tick();
    for (int unheard = 0; unheard < 10; unheard++) {
        test_store_stall(rig.store, unheard < 2);
        rig_tick(&rig);
    }
    while (traveller_is_hopping(traveller))
        tick();
    ck_assert_uint_gt(nest_client_profile(actor_client(actor))->item_count, 0);
    ck_assert_uint_eq(tally.violations.count, 0);
    finish();
}

TEST(what_a_bot_picks_up_while_logging_in_elsewhere_is_not_counted_as_lost) {
    start(4);
    while (!traveller_is_hopping(traveller) || !actor_is_playing(actor) ||
           !actor_is_carrying(actor))
        tick();
    rig_crash(&rig);
    while (actor_is_playing(actor))
        tick();
    ck_assert_uint_eq(tally.counts[COUNT_CARRIERS_LOST], 0);
    finish();
}

TEST(a_carrier_whose_server_dies_is_reported_with_its_time_out_of_play) {
    start(0);
    while (!actor_is_carrying(actor))
        tick();
    uint64_t crashed_ms = rig.now_ms;
    rig_crash(&rig);
    while (rig.now_ms < crashed_ms + 12000)
        tick();
    rig_boot(&rig, RIG_SETTINGS(NULL));
    while (outages.count == 0)
        tick();
    struct outage outage = outages.latest[0];
    ck_assert(outage.cause == OUTAGE_CUT && outage.until_ms == rig.now_ms);
    ck_assert(outage.from_ms >= crashed_ms && outage.from_ms < crashed_ms + 200);
    ck_assert_uint_eq(tally.counts[COUNT_CARRIERS_LOST], 1);
    finish();
}
