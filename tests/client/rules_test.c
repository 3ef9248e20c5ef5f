#include <string.h>

#include "tests/client/device.h"

TEST(long_names_arrive_whole) {
    static const char name[] = "Длинношёрстный полярный птенец-пересмешник!";
    test_server_start(&fixture, OVERRIDES(NULL));
    struct world *world = fixture.config->world;
    char *names[] = {world->biomes[0].name,  world->pets[0].name,  world->guardians[0].name,
                     world->species[0].name, world->marks[0].name, world->special_events[0].name};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        memcpy(names[i], name, sizeof name);

    struct device *device = device_join((struct nest_options){0});
    const struct nest_map *map = nest_client_map(device->client);
    const char *read[] = {map->biomes[0].name,    map->pets[0].name,  map->guardians[0].name,
                          map->creatures[0].name, map->marks[0].name, map->special_events[0].name};
    for (size_t i = 0; i < COUNT_OF(read); i++)
        ck_assert_str_eq(read[i], name);
    take_egg(device, true);
    await(device, NEST_EVENT_CATCH); /* which has the name again, and must not be refused */
    devices_finish();
}

TEST(the_rules_say_how_long_a_bat_and_a_trap_stun) {
    test_server_start(&fixture, OVERRIDES("bat.stun_seconds=2", "trap.stun_seconds=0.51"));
    const struct nest_rules *rules =
        nest_client_rules(device_join((struct nest_options){0})->client);
    ck_assert_uint_eq(rules->bat_stun_ticks, 60);
    ck_assert_uint_eq(rules->trap_stun_ticks, 16);
    devices_finish();
}

TEST(new_rules_replace_the_old_in_place_and_come_with_an_event) {
    test_server_start(&fixture, OVERRIDES("bat.range=10"));
    struct device *device = device_join((struct nest_options){0});
    const struct nest_rules *rules = nest_client_rules(device->client);
    struct settings settings = *server_settings(fixture.server);
    struct escape escapes[BIOMES_MAX] = {0};

    settings.bat.range = 25;
    ck_assert(server_reconfigure(fixture.server, &settings, NULL, escapes));
    await(device, NEST_EVENT_RULES);
    ck_assert_double_eq(rules->bat_range, 25);

    settings.base.slots++; /* no honest server does this */
    ck_assert(server_reconfigure(fixture.server, &settings, NULL, escapes));
    ck_assert_uint_eq(await(device, NEST_EVENT_CLOSED).change, NEST_ERROR_BAD_MESSAGE);
    devices_finish();
}
