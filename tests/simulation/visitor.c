#include "tests/simulation/visitor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/socket_transport.h"

enum { AWAY_MAX_MS = 10000, TICKS_BETWEEN_WHIMS = 100 };

static struct visitor draw_visitor(struct simulation *simulation, uint32_t number) {
    static const enum bot_kind kinds[] = {BOT_LOOTER,  BOT_LOOTER,    BOT_RUNNER, BOT_FIGHTER,
                                          BOT_FIGHTER, BOT_SCAVENGER, BOT_CHEATER};
    struct rng *rng = &simulation->rng;
    struct visitor visitor = {.number = number};
    visitor.bot_options.kind = kinds[rng_below(rng, COUNT_OF(kinds))];
    visitor.bot_options.biome = rng_below(rng, 4);
    visitor.is_erratic = one_in(rng, 4);
    visitor.has_whims = one_in(rng, 3);
    visitor.is_plain = !one_in(rng, 4);
    visitor.back_at_ms = simulation->now_ms + a_while_ms(rng, AWAY_MAX_MS);
    return visitor;
}

void visitors_create(struct simulation *simulation, uint32_t visitor_count) {
    simulation->atlas = bot_atlas_create();
    simulation->visitor_count = visitor_count;
    simulation->visitors = allocate(visitor_count * sizeof(struct visitor));
    for (uint32_t i = 0; i < visitor_count; i++)
        simulation->visitors[i] = draw_visitor(simulation, i + 1);
}

void visitor_apply_path(struct simulation *simulation, struct visitor *visitor) {
    if (simulation->now_ms >= visitor->cut_until_ms)
        visitor->cut_until_ms = 0;
    if (simulation->now_ms >= visitor->clogged_until_ms)
        visitor->clogged_until_ms = 0;
    struct fake_path path = visitor->path;
    path.is_cut = visitor->cut_until_ms != 0;
    path.acks_stalled = visitor->clogged_until_ms != 0;
    if (visitor->transport)
        fake_network_set_path(visitor->transport, path);
}

static void switch_on(struct simulation *simulation, struct visitor *visitor) {
    struct address address = {SERVER_HOST + visitor->number, SERVER_PORT};
    visitor->transport = fake_network_add(simulation->network, address, 1);
    visitor_apply_path(simulation, visitor);
    visitor->socket = nest_socket_adopt(visitor->transport);
    struct nest_options options = {
        .server = {SERVER_HOST, SERVER_PORT},
        .room = visitor->room,
        .secret = visitor->player != 0 ? visitor->secret : NULL,
        .plain = visitor->is_plain,
    };
    if (!visitor->socket ||
        nest_client_connect(visitor->socket, &options, simulation->now_ms, &visitor->client))
        abort();
    visitor->bot_options.seed = rng_next(&simulation->rng);
    visitor->bot = bot_create(simulation->atlas, visitor->client, &visitor->bot_options);
}

static void switch_off(struct simulation *simulation, struct visitor *visitor) {
    bot_destroy(visitor->bot);
    nest_socket_destroy(visitor->socket);
    visitor->bot = NULL;
    visitor->client = NULL;
    visitor->socket = NULL;
    visitor->transport = NULL;
    visitor->is_playing = false;
    visitor->back_at_ms = simulation->now_ms + a_while_ms(&simulation->rng, AWAY_MAX_MS);
}

void visitor_vanish(struct simulation *simulation, struct visitor *visitor) {
    if (visitor->transport)
        fake_network_set_path(visitor->transport, (struct fake_path){.is_cut = true});
    switch_off(simulation, visitor);
}

void visitors_destroy(struct simulation *simulation) {
    for (uint32_t i = 0; i < simulation->visitor_count; i++)
        switch_off(simulation, &simulation->visitors[i]);
    free(simulation->visitors);
    bot_atlas_destroy(simulation->atlas);
}

/* ---- Events */

static void notice_joined(struct simulation *simulation, struct visitor *visitor,
                          const struct nest_event *event) {
    uint64_t player = nest_client_profile(visitor->client)->id;
    REQUIRE(simulation, visitor->player == 0 || visitor->player == player,
            "player %" PRIu64 " came back as player %" PRIu64, visitor->player, player);
    visitor->player = player;
    memcpy(visitor->secret, nest_client_secret(visitor->client), sizeof visitor->secret);
    visitor->is_playing = true;
    if (event->change == NEST_ARRIVED_RESUMED)
        count(simulation, TOTAL_RESUMES);
}

/* The simulated faults explain these. Any other is the fault of the server or of the library. */
static bool is_fair_ending(const struct simulation *simulation, const struct visitor *visitor,
                           const struct nest_event *event) {
    if (event->change != NEST_ERROR_GOODBYE)
        return event->change == NEST_OK || event->change == NEST_ERROR_NO_ANSWER ||
               event->change == NEST_ERROR_CONNECTION_LOST;
    switch (event->number) {
    case NEST_GOODBYE_BAD_MESSAGES:
        return visitor->bot_options.kind == BOT_CHEATER;
    case NEST_GOODBYE_TAKEN_OVER: /* by a login of their last device that was still on its way */
        return simulation->now_ms < visitor->back_at_ms + NEWS_SECONDS_MAX * 1000;
    case NEST_GOODBYE_WRONG_SECRET:
    case NEST_GOODBYE_PROFILE_GONE:
    case NEST_GOODBYE_BAD_SEAL:
    case NEST_GOODBYE_IDLE:
        return false;
    default:
        return true;
    }
}

static void notice_ending(struct simulation *simulation, struct visitor *visitor,
                          const struct nest_event *event) {
    const char *what = event->kind == NEST_EVENT_CLOSED ? "is out" : "is reconnecting";
    note(simulation, "visitor %u (player %" PRIu64 ") %s: %s", visitor->number, visitor->player,
         what, event->text);
    REQUIRE(simulation, is_fair_ending(simulation, visitor, event),
            "visitor %u %s, and no fault explains it", visitor->number, what);
    visitor->is_playing = false;
}

static void count_own_deed(struct simulation *simulation, const struct visitor *visitor,
                           const struct nest_event *event) {
    struct nest_self self;
    if (event->initial || !nest_client_self(visitor->client, &self) || event->entity != self.entity)
        return;
    if (event->kind == NEST_EVENT_CATCH)
        count(simulation, nest_map_find_guardian(nest_client_map(visitor->client), event->other)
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
static bool take_events(struct simulation *simulation, struct visitor *visitor) {
    for (struct nest_event event; nest_client_next_event(visitor->client, &event);) {
        trace(simulation, hash_pair(simulation->now_ms + event.kind, event.entity + event.change));
        if (event.kind == NEST_EVENT_JOINED)
            notice_joined(simulation, visitor, &event);
        else if (event.kind == NEST_EVENT_CLOSED || event.kind == NEST_EVENT_RECONNECTING)
            notice_ending(simulation, visitor, &event);
        if (event.kind == NEST_EVENT_CLOSED)
            return false;
        count_own_deed(simulation, visitor, &event);
        witness_notice(simulation, &visitor->witness, visitor->client, &event);
        bot_notice(visitor->bot, &event);
    }
    return true;
}

static void play(struct simulation *simulation, struct visitor *visitor) {
    if (visitor->is_erratic) {
        erratic_play(&visitor->erratic, visitor->client, &simulation->rng);
        return;
    }
    if (visitor->has_whims && one_in(&simulation->rng, TICKS_BETWEEN_WHIMS))
        erratic_whim(visitor->client, &simulation->rng);
    if (!bot_think(visitor->bot))
        abort();
}

void visitor_step(struct simulation *simulation, struct visitor *visitor) {
    if (visitor->cut_until_ms != 0 || visitor->clogged_until_ms != 0) {
        visitor->troubled_ms = simulation->now_ms;
        visitor_apply_path(simulation, visitor);
    }
    if (!visitor->client && simulation->now_ms < visitor->back_at_ms)
        return;
    if (!visitor->client)
        switch_on(simulation, visitor);

    nest_socket_receive(visitor->socket, simulation->now_ms);
    if (!take_events(simulation, visitor)) {
        switch_off(simulation, visitor);
        return;
    }
    if (visitor->is_playing) {
        witness_check(simulation, &visitor->witness, visitor->client);
        play(simulation, visitor);
    }
    nest_socket_flush(visitor->socket, simulation->now_ms);
}
