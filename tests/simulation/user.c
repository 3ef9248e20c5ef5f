#include "tests/simulation/user.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/socket_transport.h"
#include "tests/simulation/checks/mod_model.h"
#include "tests/simulation/mod_set.h"

enum { AWAY_MAX_MS = 10000, RANDOM_ACTION_TICKS = 100 };

static struct user draw_user(struct simulation *simulation, uint32_t number) {
    static const enum bot_kind kinds[] = {BOT_LOOTER,  BOT_LOOTER,    BOT_RUNNER, BOT_FIGHTER,
                                          BOT_FIGHTER, BOT_SCAVENGER, BOT_CHEATER};
    struct rng *rng = &simulation->rng;
    struct user user = {.number = number};
    user.bot_options.kind = kinds[rng_below(rng, COUNT_OF(kinds))];
    user.bot_options.biome = rng_below(rng, 4);
    user.bot_options.plays_mods = simulation->has_mods;
    user.plays_at_random = one_in(rng, 4);
    user.adds_random_actions = one_in(rng, 3);
    user.is_plain = !one_in(rng, 4);
    user.social.is_unsocial = one_in(rng, 5);
    user.social.likes_parties = !one_in(rng, 3);
    user.back_at_ms = simulation->now_ms + random_duration_ms(rng, AWAY_MAX_MS);
    return user;
}

void users_create(struct simulation *simulation, uint32_t user_count) {
    simulation->nav_cache = nav_cache_create();
    simulation->user_count = user_count;
    simulation->users = allocate(user_count * sizeof(struct user));
    for (uint32_t i = 0; i < user_count; i++)
        simulation->users[i] = draw_user(simulation, i + 1);
}

void user_apply_path(struct simulation *simulation, struct user *user) {
    if (simulation->now_ms >= user->cut_until_ms)
        user->cut_until_ms = 0;
    if (simulation->now_ms >= user->clogged_until_ms)
        user->clogged_until_ms = 0;
    struct fake_path path = user->path;
    path.is_cut = user->cut_until_ms != 0;
    path.acks_stalled = user->clogged_until_ms != 0;
    if (user->transport)
        fake_network_set_path(user->transport, path);
}

static void switch_on(struct simulation *simulation, struct user *user) {
    struct address address = {ip_from_v4(SERVER_HOST + user->number), SERVER_PORT};
    user->transport = fake_network_add(simulation->network, address, 1);
    user_apply_path(simulation, user);
    user->socket = nest_socket_adopt(user->transport);
    struct nest_options options = {
        .server = {SERVER_HOST, SERVER_PORT},
        .room = user->room,
        .secret = user->player != 0 ? user->secret : NULL,
        .plain = user->is_plain,
    };
    char name[USER_NAME_SIZE];
    social_choose_options(simulation, user, &options, name);
    if (!user->socket ||
        nest_client_connect(user->socket, &options, simulation->now_ms, &user->client))
        abort();
    user->device_count++;
    user->bot_options.seed = rng_next(&simulation->rng);
    user->bot = bot_create(simulation->nav_cache, user->client, &user->bot_options);
}

static void switch_off(struct simulation *simulation, struct user *user) {
    bot_destroy(user->bot);
    nest_socket_destroy(user->socket);
    user->bot = NULL;
    user->client = NULL;
    user->socket = NULL;
    user->transport = NULL;
    user->is_playing = false;
    user->back_at_ms = simulation->now_ms + random_duration_ms(&simulation->rng, AWAY_MAX_MS);
}

void user_crash(struct simulation *simulation, struct user *user) {
    if (user->transport)
        fake_network_set_path(user->transport, (struct fake_path){.is_cut = true});
    switch_off(simulation, user);
}

void users_destroy(struct simulation *simulation) {
    for (uint32_t i = 0; i < simulation->user_count; i++)
        switch_off(simulation, &simulation->users[i]);
    free(simulation->users);
    nav_cache_destroy(simulation->nav_cache);
}

/* ---- Events */

static void notice_joined(struct simulation *simulation, struct user *user,
                          const struct nest_event *event) {
    uint64_t player = nest_client_profile(user->client)->id;
    REQUIRE(simulation, user->player == 0 || user->player == player,
            "player %" PRIu64 " came back as player %" PRIu64, user->player, player);
    user->player = player;
    memcpy(user->secret, nest_client_secret(user->client), sizeof user->secret);
    user->is_playing = true;
    if (event->change == NEST_ARRIVED_RESUMED)
        count(simulation, TOTAL_RESUMES);
}

/* The simulated faults explain these. Any other is the fault of the server or of the library. */
static bool is_fair_ending(const struct simulation *simulation, const struct user *user,
                           const struct nest_event *event) {
    if (event->change != NEST_ERROR_GOODBYE)
        return event->change == NEST_OK || event->change == NEST_ERROR_NO_ANSWER ||
               event->change == NEST_ERROR_CONNECTION_LOST;
    switch (event->number) {
    case NEST_GOODBYE_BAD_MESSAGES:
        return user->bot_options.kind == BOT_CHEATER;
    case NEST_GOODBYE_TAKEN_OVER: /* by a login of their last device that was still on its way */
        return simulation->now_ms < user->back_at_ms + DELAY_SECONDS_MAX * 1000;
    case NEST_GOODBYE_WRONG_SECRET:
    case NEST_GOODBYE_PROFILE_GONE:
    case NEST_GOODBYE_BAD_SEAL:
    case NEST_GOODBYE_IDLE:
    case NEST_GOODBYE_TOO_MANY_GUESTS:
    case NEST_GOODBYE_TOO_MANY_ROOMS:
        return false;
    default:
        return true;
    }
}

static void notice_ending(struct simulation *simulation, struct user *user,
                          const struct nest_event *event) {
    const char *what = event->kind == NEST_EVENT_CLOSED ? "is out" : "is reconnecting";
    note(simulation, "user %u (player %" PRIu64 ") %s: %s", user->number, user->player, what,
         event->text);
    REQUIRE(simulation, is_fair_ending(simulation, user, event),
            "user %u %s, and no fault explains it", user->number, what);
    user->is_playing = false;
}

static void count_own_event(struct simulation *simulation, const struct user *user,
                            const struct nest_event *event) {
    struct nest_self self;
    if (event->initial || !nest_client_self(user->client, &self) || event->entity != self.entity)
        return;
    if (event->kind == NEST_EVENT_CATCH)
        count(simulation, nest_map_find_guardian(nest_client_map(user->client), event->other)
                              ? TOTAL_CATCHES
                              : TOTAL_CREATURE_CATCHES);
    else if (event->kind == NEST_EVENT_HIT)
        count(simulation, TOTAL_BAT_HITS);
    else if (event->kind == NEST_EVENT_TRAP && event->change == NEST_TRAP_FIRED)
        count(simulation, TOTAL_TRAPS_SPRUNG);
    else if (event->kind == NEST_EVENT_PLAYER && event->change == NEST_PLAYER_DIED_IN_HAZARD)
        count(simulation, TOTAL_HAZARD_DEATHS);
}

/* False once the client has closed. */
static bool take_events(struct simulation *simulation, struct user *user) {
    for (struct nest_event event; nest_client_next_event(user->client, &event);) {
        trace(simulation, hash_pair(simulation->now_ms + event.kind, event.entity + event.change));
        if (event.kind == NEST_EVENT_JOINED)
            notice_joined(simulation, user, &event);
        else if (event.kind == NEST_EVENT_CLOSED || event.kind == NEST_EVENT_RECONNECTING)
            notice_ending(simulation, user, &event);
        if (event.kind == NEST_EVENT_CLOSED)
            return false;
        count_own_event(simulation, user, &event);
        client_model_notice(simulation, &user->model, user->client, &event);
        if (event.kind == NEST_EVENT_JOINED || event.kind == NEST_EVENT_ORDER)
            collection_check_client(simulation, &user->collection,
                                    nest_client_profile(user->client));
        social_notice(simulation, user, &event);
        mod_model_notice(simulation, user, &event);
        bot_handle_event(user->bot, &event);
    }
    return true;
}

static void play(struct simulation *simulation, struct user *user) {
    if (user->plays_at_random) {
        random_play_tick(&user->random_play, user->client, &simulation->rng);
        return;
    }
    if (user->adds_random_actions && one_in(&simulation->rng, RANDOM_ACTION_TICKS))
        random_play_action(user->client, &simulation->rng);
    if (!bot_think(user->bot, simulation->now_ms))
        abort();
}

void user_step(struct simulation *simulation, struct user *user) {
    if (user->cut_until_ms != 0 || user->clogged_until_ms != 0) {
        user->last_fault_ms = simulation->now_ms;
        user_apply_path(simulation, user);
    }
    if (!user->client && simulation->now_ms < user->back_at_ms)
        return;
    if (!user->client)
        switch_on(simulation, user);

    nest_socket_receive(user->socket, simulation->now_ms);
    if (!take_events(simulation, user)) {
        switch_off(simulation, user);
        return;
    }
    if (user->is_playing) {
        client_model_check(simulation, &user->model, user->client);
        if (!user->social.is_unsocial)
            client_model_check_base(simulation, &user->model, user->client,
                                    user->clogged_until_ms != 0);
        social_play(simulation, user);
        if (simulation->has_mods) {
            mod_model_check_client(simulation, user);
            mod_set_play(user->client, &simulation->rng);
        }
        play(simulation, user);
    }
    nest_socket_flush(user->socket, simulation->now_ms);
}
