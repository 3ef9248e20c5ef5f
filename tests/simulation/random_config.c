#include "tests/simulation/random_config.h"

#include <stdlib.h>
#include <string.h>

#include "server/config/table.h"
#include "tests/simulation/stranger.h"

enum { WORLDS_TRIED_MAX = 100 };

/* Times are shorter than the defaults, so that more happens in a minute. */
static const struct range {
    const char *name;
    double least, most;
} ranges[] = {
    {"server.grace_seconds", 0, 30},
    {"limits.logins_per_second", 10, 200},
    {"limits.backlog_bytes", 16384, 65536},
    {"limits.snapshot_bytes", 128, 400},
    {"store.save_seconds", 1, 8},
    {"store.stop_seconds", 1, 5},
    {"store.queue_size", 16, 32},
    {"chat.max_characters", 1, 40},
    {"chat.messages_per_minute", 1, 60},
    {"party.hold_seconds", 0, 30},
    {"restart.keep_seconds", 0, 170},
    {"restart.wait_seconds", 0, 5},
    {"lag.max_rewind_seconds", 0, 1},
    {"lag.max_wait_seconds", 0, 1},
    {"movement.max_walk_speed", 40, 300},
    {"movement.base_walk_speed", 16, 40},
    {"movement.speed_per_decade", 0, 30},
    {"movement.knockback_seconds", 0.25, 1},
    {"player.respawn_seconds", 0, 3},
    {"player.starting_speed", 0, 2000},
    {"eggs.reset_seconds", 10, 120},
    {"eggs.restock_seconds", 0, 5},
    {"eggs.hold_seconds", 0, 1},
    {"eggs.pickup_distance", 3, 20},
    {"eggs.pickup_tolerance", 0, 6},
    {"eggs.pickup_cooldown", 0, 2},
    {"eggs.carry_penalty_per_ratio", 0, 0.3},
    {"eggs.delivery_rate", 0.5, 60},
    {"carry.dropped_return_seconds", 0, 20},
    {"base.slots", 1, 4},
    {"base.slots_for_sale", 0, 4},
    {"base.slot_price", 1, 300},
    {"base.slot_price_factor", 1, 3},
    {"base.inventory_size", 1, 6},
    {"base.grow_seconds", 0, 5},
    {"base.grow_factor", 1, 2},
    {"base.coins_per_second", 0, 50},
    {"base.egg_price_seconds", 0, 60},
    {"base.pet_price_seconds", 0, 60},
    {"treadmill.speed_per_second", 0, 5},
    {"treadmill.price", 0, 200},
    {"treadmill.price_factor", 1, 2},
    {"treadmill.max_price", 0, 500},
    {"treadmill.max_level", 0, 10},
    {"guardian.return_speed_mul", 0.2, 1},
    {"guardian.awake_delay", 0, 1},
    {"guardian.repath_interval", 0.01, 2},
    {"guardian.chase_radius", 20, 200},
    {"guardian.give_up_seconds", 1, 10},
    {"guardian.catch_distance", 0, 8},
    {"guardian.flop_seconds", 0, 2},
    {"guardian.knock_studs", 0, 80},
    {"guardian.stun_seconds", 0, 3},
    {"guardian.grab_distance", 0, 10},
    {"guardian.stuns_per_theft", 0, 4},
    {"guardian.drops_per_theft", 0, 3},
    {"bat.cooldown", 0, 2},
    {"bat.range", 5, 25},
    {"bat.cone_dot", -1, 0.8},
    {"bat.knockback", 0, 100},
    {"bat.stun_seconds", 0, 3},
    {"trap.cooldown", 0, 3},
    {"trap.arm_seconds", 0, 1},
    {"trap.lifetime", 0, 60},
    {"trap.trigger_radius", 0, 8},
    {"trap.stun_seconds", 0, 3},
    {"trap.max_per_player", 1, TRAPS_PER_PLAYER_MAX},
    {"creatures.wake_radius", 20, 77},
    {"creatures.warning_seconds", 0, 1},
    {"creatures.sense_seconds", 0.03, 0.5},
    {"creatures.reference_speed", 25, 64},
};

/* The ends of a range are where the bugs are. */
static void write_number(FILE *file, const struct range *range, struct rng *rng) {
    double value = rng_between(rng, range->least, range->most);
    if (one_in(rng, 4))
        value = one_in(rng, 2) ? range->least : range->most;
    int decimals = setting_find(range->name)->type.kind == VALUE_NUMBER ? 3 : 0;
    fprintf(file, "%s = %.*f;\n", range->name, decimals, value);
}

/* Every switch of the rules, so that a new one is tried without being listed here. */
static bool may_be_flipped(const struct setting *setting) {
    return setting->type.kind == VALUE_SWITCH &&
           strcmp(setting->name, "guardian.one_per_zone") != 0 &&
           (setting_is_for_room(setting) || strcmp(setting->name, "base.free_placement") == 0);
}

static void write_settings(FILE *file, enum setting_change change, struct rng rng) {
    for (const struct range *range = ranges; range < ranges + COUNT_OF(ranges); range++)
        if (setting_find(range->name)->change == change && !one_in(&rng, 3))
            write_number(file, range, &rng);
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (it->change == change && may_be_flipped(it) && one_in(&rng, 3))
            fprintf(file, "%s = %s;\n", it->name,
                    strcmp(it->default_text, "true") == 0 ? "false" : "true");
}

static char *write_file(const struct config_spec *spec) {
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        abort();
    fprintf(file, "server.room_size = %u;\nserver.tick_rate = %u;\n", spec->room_size,
            spec->tick_rate);
    fputs("eggs.big_egg_nest_index = 1;\nguardian.one_per_zone = false;\n", file);
    fputs("auth.require_sealing = false;\n" STRANGER_SETTINGS, file);
    write_settings(file, NEEDS_RESTART, (struct rng){spec->restart_seed});
    write_settings(file, RELOADS, (struct rng){spec->reload_seed});
    fprintf(file, "chat.announce_rarity = \"%s\";\n", rarity_name(spec->reload_seed % 4));
    random_world_write(file, spec->world_seed);
    fclose(file);
    return text;
}

enum { ERROR_SIZE = 512 };

static void keep_error(void *error, enum config_severity severity, const char *message) {
    if (severity == CONFIG_ERROR)
        snprintf(error, ERROR_SIZE, "%s", message);
}

struct config *random_config_load(const struct simulation *simulation, struct config_spec *spec,
                                  const struct settings *running) {
    char error[ERROR_SIZE] = "";
    for (int i = 0; i < WORLDS_TRIED_MAX; i++, spec->world_seed++) {
        char *text = write_file(spec);
        struct config *config = config_load(
            &(struct config_source){.text = text, .running = running}, keep_error, error);
        if (config && simulation->options->is_verbose)
            note(simulation, "the configuration is\n%s", text);
        free(text);
        if (config) {
            config->settings.feed.enabled = simulation->has_feed;
            config->settings.record.enabled = simulation->is_recorded;
            config->settings.chat.free_text = spec->reload_seed % 3 != 0;
            return config;
        }
    }
    violation(simulation, "no generated configuration is valid: %s", error);
}
