/* Players' devices around one fixture: each a tapped socket, a client and a record of its events.
 */
#ifndef TESTS_CLIENT_DEVICE_H
#define TESTS_CLIENT_DEVICE_H

#include "client/socket_transport.h"
#include "tests/client/tap.h"
#include "tests/support/test.h"
#include "tests/support/test_server.h"

enum { EVENT_KINDS = NEST_EVENT_MOD_MESSAGE + 1 };

struct device {
    struct tap *tap;
    struct nest_socket *socket;
    struct nest_client *client;
    struct nest_input input; /* sent every tick */

    uint32_t counts[EVENT_KINDS], deliveries, links_lost_in_action;
    struct nest_event last[EVENT_KINDS]; /* without their texts, but for chat and mods */
    struct nest_point start;             /* of the last walk to an egg */
    char texts[EVENT_KINDS - NEST_EVENT_CHAT][6][256];
};

extern struct test_server fixture;

/* The path that a device starts with. */
extern const struct fake_path usual_path;

/* These fill in options.server. device_join waits for the first snapshot. */
struct device *device_connect(struct nest_options options);
struct device *device_join(struct nest_options options);

/* Destroys every device, and the fixture. */
void devices_finish(void);

/* Counts and keeps those that wait. play_tick does this for every device. */
void device_take_events(struct device *device);

void play_tick(void);
void play_seconds(double seconds);

#define PLAY_UNTIL(condition)                                                                      \
    for (uint64_t limit_ms = fixture.now_ms + 60000; !(condition); play_tick())                    \
        if (fixture.now_ms > limit_ms)                                                             \
    ck_abort_msg("never came true: %s", #condition)

/* Plays until the device's next event of this kind. */
struct nest_event await(struct device *device, enum nest_event_kind kind);

/* Plays until it has closed, and checks how. */
void await_closing(struct device *device, enum nest_error error, enum nest_goodbye goodbye);

struct nest_status status_of(const struct device *device);
struct nest_self self_of(const struct device *device);
const struct nest_player *player_of(const struct device *device);
const struct nest_profile *profile_of(const struct device *device);

void set_cut(struct device *device, bool is_cut);

void walk_to(struct device *device, struct nest_point target);
void head_for(struct device *device, struct nest_point target);

/* Returns the id of the egg that it now stands at. */
uint32_t walk_to_egg(struct device *device, bool is_big);
void take_egg(struct device *device, bool is_big);

/* Takes a small egg home, and returns as soon as the device hears that it is delivered. */
void deliver_egg(struct device *device);
struct nest_item earn_egg(struct device *device);

#endif
