#include "server/core/server.h"
#include "tests/client/device.h"
#include "tests/record/tapes.h"

#define TAPED "record.enabled=true", "player.starting_speed=100000"

/* Saving a room ends its holds, and the restored room keeps a gravity that the server has not. */
TEST(a_restart_in_mid_hold_leaves_two_files_that_each_rerun) {
    struct tapes *tapes = tapes_create();
    test_server_init(&rig, 1);
    rig.recordings = &tapes->sink;
    rig_boot(&rig, RIG_SETTINGS(TAPED));
    struct device *thief = device_join((struct nest_options){.name = "Ada"});
    nest_client_act(thief->client, NEST_ACTION_TAKE_EGG, walk_to_egg(thief, false));
    PLAY_UNTIL(newest_room(rig.server)->players[0].hold.active);
    rig_suspend(&rig);
    play_seconds(0.3);
    rig_crash(&rig);

    rig_boot(&rig, RIG_SETTINGS(TAPED, "movement.gravity=50"));
    PLAY_UNTIL(tapes->count == 2);
    earn_egg(thief);
    devices_finish();

    struct playback before = play_back_tape(&tapes->list[0]);
    ASSERT_VERDICT(before, REPLAY_AGREES);
    ASSERT_SAYS(before, ": the server stopped.\nThe rerun agrees: ");
    struct playback after = play_back_tape(&tapes->list[1]);
    ASSERT_VERDICT(after, REPLAY_AGREES);
    ASSERT_SAYS(after, "Ada [1] is in seat 0");
    ASSERT_SAYS(after, "Ada [1] delivered");
    const struct pen *file = &tapes->list[1].pen;
    ck_assert_ptr_nonnull(memmem(file->bytes, file->size, "gravity = 72", 12));
    tapes_destroy(tapes);
}
