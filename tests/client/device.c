#include "tests/client/device.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/map_terrain.h"

enum { DEVICES_MAX = 4 };

struct test_server fixture;
const struct fake_path usual_path = {.round_trip_ms = 100};

static struct device devices[DEVICES_MAX];
static size_t device_count;

struct device *device_connect(struct nest_options options) {
    ck_assert_uint_lt(device_count, DEVICES_MAX);
    struct device *device = &devices[device_count++];
    *device =
        (struct device){.tap = tap_create(test_server_add_transport(&fixture, 1, usual_path))};
    device->socket = nest_socket_adopt(&device->tap->transport);
    options.server = TEST_SERVER;
    ck_assert_int_eq(nest_client_connect(device->socket, &options, fixture.now_ms, &device->client),
                     NEST_OK);
    return device;
}

struct device *device_join(struct nest_options options) {
    struct device *device = device_connect(options);
    PLAY_UNTIL(status_of(device).snapshots > 0);
    return device;
}

void devices_finish(void) {
    while (device_count > 0)
        nest_socket_destroy(devices[--device_count].socket);
    test_server_finish(&fixture);
}

static void keep_texts(struct device *device, struct nest_event *event) {
    const char **texts[] = {
        &event->text,       &event->chat.name,        &event->chat.id,
        &event->chat.words, &event->mod_message.json, &event->mod_message.refusal};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char *copy = device->texts[event->kind - NEST_EVENT_CHAT][i];
        snprintf(copy, sizeof **device->texts, "%s", *texts[i]);
        *texts[i] = copy;
    }
}

void device_take_events(struct device *device) {
    for (struct nest_event event; nest_client_next_event(device->client, &event);) {
        if (event.kind >= NEST_EVENT_CHAT)
            keep_texts(device, &event);
        else
            event.text = NULL;
        device->counts[event.kind]++;
        device->last[event.kind] = event;
        device->deliveries += event.kind == NEST_EVENT_EGG && event.change == NEST_EGG_DELIVERED;
        device->links_lost_in_action += event.result.outcome == NEST_OUTCOME_LINK_LOST;
    }
}

void play_tick(void) {
    uint64_t now_ms = test_server_tick(&fixture);
    for (struct device *device = devices; device < devices + device_count; device++) {
        nest_socket_receive(device->socket, now_ms);
        if (device->client) {
            device_take_events(device);
            nest_client_send_input(device->client, &device->input);
        }
        nest_socket_flush(device->socket, now_ms);
    }
}

void play_seconds(double seconds) {
    for (int tick = 0; tick < seconds * TEST_TICK_RATE; tick++)
        play_tick();
}

struct nest_event await(struct device *device, enum nest_event_kind kind) {
    uint32_t before = device->counts[kind];
    PLAY_UNTIL(device->counts[kind] > before);
    return device->last[kind];
}

void await_closing(struct device *device, enum nest_error error, enum nest_goodbye goodbye) {
    PLAY_UNTIL(device->counts[NEST_EVENT_CLOSED] > 0);
    ck_assert_uint_eq(device->last[NEST_EVENT_CLOSED].change, error);
    ck_assert_int_eq(device->last[NEST_EVENT_CLOSED].number, goodbye);
}

struct nest_status status_of(const struct device *device) {
    struct nest_status status;
    nest_client_status(device->client, &status);
    return status;
}

struct nest_self self_of(const struct device *device) {
    struct nest_self self = {0};
    nest_client_self(device->client, &self);
    return self;
}

const struct nest_player *player_of(const struct device *device) {
    return nest_client_find_player(device->client, device->last[NEST_EVENT_JOINED].entity);
}

const struct nest_profile *profile_of(const struct device *device) {
    return nest_client_profile(device->client);
}

void set_cut(struct device *device, bool is_cut) {
    struct fake_path path = usual_path;
    path.is_cut = is_cut;
    fake_network_set_path(device->tap->inner, path);
}

static double distance_to(const struct device *device, struct nest_point target) {
    struct nest_point here = self_of(device).position;
    return hypot(target.x - here.x, target.z - here.z);
}

void head_for(struct device *device, struct nest_point target) {
    struct nest_self self = self_of(device);
    device->input = (struct nest_input){
        .move_x = target.x - self.position.x,
        .move_z = target.z - self.position.z,
        .throttle = distance_to(device, target) * TEST_TICK_RATE / self.speed,
    };
}

void walk_to(struct device *device, struct nest_point target) {
    PLAY_UNTIL((head_for(device, target), distance_to(device, target) < 0.5));
    device->input = (struct nest_input){0};
}

/* Tries the walk on the terrain alone. */
static bool can_walk_straight(const struct terrain *terrain, struct vec2 from, struct vec2 to) {
    enum { STEPS = 400 };
    struct vec2 step = vec2_scale(vec2_sub(to, from), 1.0 / STEPS);
    for (int i = 0; i < STEPS; i++) {
        from = terrain_slide(terrain, terrain->floor, from, step);
        for (uint32_t hazard = 0; hazard < terrain->hazard_count; hazard++)
            if (box_contains(terrain->hazards[hazard], from))
                return false;
    }
    return vec2_within(from, to, 0.5);
}

/* The first biome's egg of that size, if one is a straight walk from `from`. */
static const struct nest_egg *egg_in_sight(const struct device *device,
                                           const struct terrain *terrain, struct vec2 from,
                                           bool is_big) {
    const struct nest_nest *nests = nest_client_map(device->client)->nests;
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(device->client, &count);
    for (uint32_t i = 0; i < count; i++)
        if (eggs[i].state == NEST_EGG_IN_NEST && nests[i].biome == 0 &&
            (nests[i].guardian != 0) == is_big &&
            can_walk_straight(terrain, from, vec2_from_point(eggs[i].position)))
            return &eggs[i];
    return NULL;
}

uint32_t walk_to_egg(struct device *device, bool is_big) {
    static struct terrain terrain;
    const struct nest_map *map = nest_client_map(device->client);
    terrain_from_map(&terrain, map);
    for (int z = (int)map->bounds.min.z + 4; z < map->bounds.max.z; z += 4) {
        device->start = (struct nest_point){map->safe_x - 5, z};
        const struct nest_egg *egg =
            egg_in_sight(device, &terrain, vec2_from_point(device->start), is_big);
        if (!egg)
            continue;
        struct nest_egg chosen = *egg;
        walk_to(device, device->start);
        walk_to(device, chosen.position);
        return chosen.id;
    }
    ck_abort_msg("no egg is a straight walk from the safe zone");
    return 0;
}

void take_egg(struct device *device, bool is_big) {
    nest_client_act(device->client, NEST_ACTION_TAKE_EGG, walk_to_egg(device, is_big));
    PLAY_UNTIL(player_of(device)->carrying);
}

void deliver_egg(struct device *device) {
    take_egg(device, false);
    uint32_t before = device->deliveries;
    PLAY_UNTIL((head_for(device, device->start), device->deliveries > before));
    device->input = (struct nest_input){0};
}

struct nest_item earn_egg(struct device *device) {
    uint32_t before = device->counts[NEST_EVENT_CONFIRMED];
    deliver_egg(device);
    PLAY_UNTIL(device->counts[NEST_EVENT_CONFIRMED] > before);
    return device->last[NEST_EVENT_CONFIRMED].item;
}
