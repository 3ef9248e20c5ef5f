/* Gives a running server new settings and a new world, and tells clients what they need to know. */
#include <string.h>

#include "server/accounts/inventory.h"
#include "server/config/table.h"
#include "server/game/rules.h"
#include "server/net/connection.h"
#include "server/replicate/describe.h"

/* Several times what the Rules come to. */
enum { RULES_MAX_BYTES = 1024 };

static size_t pack_rules(struct server *server, const struct settings *settings,
                         uint8_t bytes[RULES_MAX_BYTES]) {
    size_t size = 0;
    const Nest__Rules *rules = describe_rules(server_fresh_arena(server), settings);
    return wire_pack(&rules->base, bytes, RULES_MAX_BYTES, &size) ? size : 0;
}

static bool rules_differ(struct server *server, const struct settings *a,
                         const struct settings *b) {
    uint8_t first[RULES_MAX_BYTES];
    uint8_t second[RULES_MAX_BYTES];
    size_t size = pack_rules(server, a, first);
    return size != pack_rules(server, b, second) || memcmp(first, second, size) != 0;
}

static bool treadmills_differ(const struct settings *a, const struct settings *b) {
    return a->treadmill.speed_per_second != b->treadmill.speed_per_second ||
           a->treadmill.speed_factor != b->treadmill.speed_factor ||
           a->treadmill.price != b->treadmill.price ||
           a->treadmill.price_factor != b->treadmill.price_factor;
}

/* Those in the rooms that went by `before`, and now go by `now`. */
static void tell_clients(struct server *server, const struct settings *before,
                         const struct settings *now) {
    bool has_new_rules = rules_differ(server, before, now);
    bool has_new_treadmill = treadmills_differ(before, now);
    for (uint32_t link = 0; link < server->transport->link_count; link++) {
        struct connection *connection = &server->connections[link];
        if (!connection->is_welcomed || connection->member->match->room.settings != now)
            continue;
        if (has_new_rules)
            CONNECTION_SEND(server, connection, RULES, rules,
                            describe_rules(server_fresh_arena(server), now));
        if (connection->is_welcomed && has_new_treadmill)
            inventory_send_progress(server, connection->member);
    }
}

static void take_what_reloads(struct server *server, struct settings *restored) {
    struct settings before = *restored;
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (it->change == RELOADS)
            setting_copy(it, restored, server->settings);
    tell_clients(server, &before, restored);
}

bool server_reconfigure(struct server *server, const struct settings *settings, struct world *world,
                        const struct escape escapes[BIOMES_MAX]) {
    if (world) {
        struct world_version *world_version = world_version_create(world, server->world_version);
        if (!world_version)
            return false;
        world_version->owned = world;
        server->world_version = world_version;
        counters_add_world(&server->tally, world);
    }
    struct settings before = server->own_settings;
    server->own_settings = *settings;
    server->reload_count++;
    memcpy(server->world_version->escapes, escapes, sizeof server->world_version->escapes);

    for (struct match *match = server->matches; match; match = match->next)
        for (uint32_t seat = 0; seat < match->room.seat_count; seat++)
            if (match->members[seat])
                match->members[seat]->stats_changed = true;
    tell_clients(server, &before, server->settings);
    for (struct world_version *world_version = server->world_version; world_version;
         world_version = world_version->older)
        if (world_version->settings)
            take_what_reloads(server, world_version->settings);
    return true;
}

const char *server_find_empty_pool(const struct server *server, const struct settings *settings) {
    for (const struct world_version *world_version = server->world_version; world_version;
         world_version = world_version->older) {
        const struct world *world = world_version->world;
        for (uint32_t biome = 0; world_version->room_count > 0 && biome < world->biome_count;
             biome++) {
            double total = 0;
            for (uint32_t pet = 0; pet < world->pet_count; pet++)
                total += roll_pool_weight(world, settings, 0, biome, pet);
            if (total == 0)
                return world->biomes[biome].name;
        }
    }
    return NULL;
}
