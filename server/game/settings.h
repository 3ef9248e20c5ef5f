/* Every setting, as plain data. server/config/settings.c gives each its range, default and help.
 * Units are studs and seconds unless the name says otherwise. */
#ifndef SERVER_GAME_SETTINGS_H
#define SERVER_GAME_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "proto/terms.h"

enum switch_or_auto { SWITCH_OFF, SWITCH_ON, SWITCH_AUTO };

enum { SETTING_TEXT_SIZE = 512 };
enum { TRAPS_PER_PLAYER_MAX = 8, INVENTORY_MAX = 1000, PLAYERS_MAX = 4000 };
enum {
    WAIT_MAX_SECONDS = 86400,
    GRACE_MAX_SECONDS = 3600,
    HOLD_MAX_SECONDS = 600,
    TICKS_BEHIND_MAX = 32
};

struct settings {
    struct {
        char listen[SETTING_TEXT_SIZE];
        uint32_t tick_rate;
        double max_frame_seconds;
        uint32_t room_size, max_players;
        double grace_seconds;
    } server;

    struct {
        double join_seconds, idle_seconds;
        uint32_t messages_per_second;
        uint32_t bad_messages;
        uint32_t connections_per_address;
        uint32_t named_rooms_per_minute, new_guests_per_minute;
        uint32_t logins_per_minute, player_logins_per_minute, logins_per_second;
        double overload_share;
        bool exempt_loopback;
        uint32_t backlog_bytes, snapshot_bytes, receive_buffer_bytes;
        uint32_t known_factor;
        char known_addresses[SETTING_TEXT_SIZE];
        char proxies[SETTING_TEXT_SIZE];
    } limits;

    struct {
        bool guests;
        enum switch_or_auto require_sealing;
        char token_algorithm[SETTING_TEXT_SIZE];
        char token_key_file[SETTING_TEXT_SIZE];
        char token_audience[SETTING_TEXT_SIZE];
        char token_issuer[SETTING_TEXT_SIZE];
    } auth;

    struct {
        double save_seconds, stop_seconds;
        uint32_t queue_size;
        char postgres[SETTING_TEXT_SIZE];
        double timeout_seconds;
        bool prune_sold;
    } store;

    struct {
        bool free_text;
        char word_list[SETTING_TEXT_SIZE];
        uint32_t max_characters, messages_per_minute;
        char announce_rarity[SETTING_TEXT_SIZE];
    } chat;

    struct {
        char directory[SETTING_TEXT_SIZE];
    } mods;

    struct {
        double hold_seconds;
    } party;

    struct {
        bool enabled;
        double keep_days;
    } feed;

    struct {
        char address[SETTING_TEXT_SIZE];
        double lease_seconds, drain_seconds, allocation_seconds;
    } fleet;

    struct {
        uint32_t keep_seconds;
        double wait_seconds;
    } restart;

    struct {
        double max_rewind_seconds, interpolation_seconds, max_wait_seconds;
    } lag;

    struct {
        char listen[SETTING_TEXT_SIZE];
        char hosts[SETTING_TEXT_SIZE];
        uint32_t history_lines;
    } http;

    struct {
        char listen[SETTING_TEXT_SIZE], url[SETTING_TEXT_SIZE], directory[SETTING_TEXT_SIZE];
        char certificate_file[SETTING_TEXT_SIZE], key_file[SETTING_TEXT_SIZE];
        char origins[SETTING_TEXT_SIZE], proxies[SETTING_TEXT_SIZE];
    } web;

    struct {
        char level[SETTING_TEXT_SIZE];
        bool heists;
    } log;

    struct record_settings {
        bool enabled;
        char directory[SETTING_TEXT_SIZE];
        double file_megabytes, total_megabytes, keep_free_megabytes;
    } record;

    struct {
        double max_walk_speed, base_walk_speed, speed_per_decade;
        double knockback_seconds, gravity;
    } movement;

    struct {
        double respawn_seconds;
        int64_t starting_speed;
    } player;

    struct {
        uint32_t big_egg_nest_index;
        double big_egg_weight_mul, weight_spread;
        double reset_seconds, restock_seconds;
        bool open_plain, fill_spare_nests, reserve_rare;
        double hold_seconds, pickup_distance, pickup_tolerance, pickup_cooldown;
        uint32_t max_carried;
        bool carry_penalty;
        double carry_penalty_max, carry_penalty_per_ratio;
        double delivery_rate;
        bool drop_on_death, drop_on_leave;
    } eggs;

    double rarity_weights[RARITY_COUNT];
    double rarity_earnings[RARITY_COUNT];

    struct {
        bool drop_on_loss;
        double dropped_return_seconds;
    } carry;

    struct {
        bool free_placement;
        uint32_t slots, inventory_size;
        uint32_t slots_for_sale;
        double slot_price, slot_price_factor;
        double grow_seconds, grow_factor;
        double coins_per_second, biome_factor;
        double egg_price_seconds, pet_price_seconds;
    } base;

    struct {
        double speed_per_second, speed_factor;
        double price, price_factor, max_price;
        uint32_t max_level;
    } treadmill;

    struct {
        bool one_per_zone, pursue_ground_claims, confine_to_zone, chase_whole_zone;
        bool fetch_own_egg;
        double patrol_radius, return_speed_mul, awake_delay, repath_interval;
        double chase_radius, give_up_seconds;
        double catch_distance;
        bool drop_egg_on_catch;
        double flop_seconds, knock_rise, knock_studs, spin_seconds, stun_seconds;
        double grab_distance, carry_lift;
        uint32_t stuns_per_theft, drops_per_theft;
    } guardian;

    struct {
        double cooldown, range, cone_dot, knockback, stun_seconds;
        bool usable_while_carrying, hits_players;
    } bat;

    struct {
        bool requires_carried_egg, requires_chased;
        double cooldown, arm_seconds, lifetime, trigger_radius, stun_seconds;
        uint32_t max_per_player;
    } trap;

    struct {
        bool enabled;
        double sleep_radius, wake_radius, sense_seconds;
        double reference_speed, eye_height, warning_seconds;
    } creatures;
};

void settings_defaults(struct settings *settings);

/* Timers round up to whole ticks. The epsilon keeps 0.1 s at 30 Hz from becoming four. */
static inline uint32_t settings_ticks(const struct settings *settings, double seconds) {
    double ticks = seconds * settings->server.tick_rate - 1e-6;
    return ticks > 0 ? (uint32_t)ticks + 1 : 0;
}

/* One less than the most, as the tick under way is owed too until its input is played. */
static inline uint32_t settings_max_wait_ticks(const struct settings *settings) {
    uint32_t ticks = settings_ticks(settings, settings->lag.max_wait_seconds);
    return ticks < TICKS_BEHIND_MAX ? ticks : TICKS_BEHIND_MAX - 1;
}

#endif
