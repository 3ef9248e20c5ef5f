#include "server/core/server.h"
#include "tests/client/device.h"
#include "tests/record/memory_sink.h"

#define START_RECORDED "record.enabled=true", "player.starting_speed=100000"

/* Saving a room ends its holds, and the restored room keeps a gravity that the server has not. */
TEST(a_restart_in_mid_hold_leaves_two_files_that_each_rerun) {
    struct memory_sink *memory = memory_sink_create();
    test_server_init(&fixture, 1);
    fixture.recordings = &memory->sink;
    test_server_boot(&fixture, OVERRIDES(START_RECORDED));
    struct device *thief = device_join((struct nest_options){.name = "Ada"});
    nest_client_act(thief->client, NEST_ACTION_TAKE_EGG, walk_to_egg(thief, false));
    PLAY_UNTIL(newest_room(fixture.server)->players[0].hold.active);
    test_server_suspend(&fixture);
    play_seconds(0.3);
    test_server_crash(&fixture);

    test_server_boot(&fixture, OVERRIDES(START_RECORDED, "movement.gravity=50"));
    PLAY_UNTIL(memory->count == 2);
    earn_egg(thief);
    devices_finish();

    struct playback before = play_back_file(&memory->list[0]);
    ASSERT_VERDICT(before, REPLAY_AGREES);
    ASSERT_SAYS(before, ": the server stopped.\nThe rerun agrees: ");
    struct playback after = play_back_file(&memory->list[1]);
    ASSERT_VERDICT(after, REPLAY_AGREES);
    ASSERT_SAYS(after, "Ada [1] is in seat 0");
    ASSERT_SAYS(after, "Ada [1] delivered");
    const struct writer *file = &memory->list[1].writer;
    ck_assert_ptr_nonnull(memmem(file->bytes, file->size, "gravity = 72", 12));
    memory_sink_destroy(memory);
}
