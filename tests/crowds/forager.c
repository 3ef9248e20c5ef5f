#include "tests/crowds/forager.h"

#include <string.h>

#include "client/map_terrain.h"
#include "client/socket_transport.h"
#include "tests/support/require.h"

enum { ROUND_TRIP_MS = 60, REACTION_MIN_TICKS = 6, REACTION_MAX_TICKS = 15 };
enum { STUCK_TICKS = 120 * TEST_TICK_RATE };

/* ---- One forager */

static double distance_to(const struct nest_self *self, const struct nest_egg *egg) {
    return vec2_distance(vec2_from_point(self->position), vec2_from_point(egg->position));
}

const struct nest_egg *forager_choose(const struct forager *forager) {
    struct nest_self self;
    uint32_t count = 0;
    const struct nest_egg *eggs = nest_client_eggs(forager->client, &count), *best = NULL;
    int best_score = 0;
    if (!nest_client_self(forager->client, &self))
        return NULL;
    for (const struct nest_egg *egg = eggs; egg < eggs + count; egg++) {
        if ((egg->state != NEST_EGG_IN_NEST && egg->state != NEST_EGG_DROPPED) ||
            egg->id == forager->denied[egg->nest])
            continue;
        int score = forager->score(forager, egg);
        if (score > best_score ||
            (best && score == best_score && distance_to(&self, egg) < distance_to(&self, best))) {
            best = egg;
            best_score = score;
        }
    }
    return best;
}

static const struct nest_egg *target_of(const struct forager *forager) {
    uint32_t count;
    return &nest_client_eggs(forager->client, &count)[forager->target];
}

static void react(struct game *game, struct forager *forager) {
    forager->ticks_to_look =
        forager->is_human ? REACTION_MIN_TICKS +
                                rng_below(&game->rng, REACTION_MAX_TICKS - REACTION_MIN_TICKS + 1)
                          : 0;
}

static void end_hold(struct game *game, struct forager *forager, enum nest_outcome outcome) {
    forager->phase = outcome == NEST_OUTCOME_DONE ? FORAGER_CARRYING : FORAGER_LOOKING;
    forager->races_lost += outcome == NEST_OUTCOME_SOMEONE_WAS_FASTER && forager->eggs == 0;
    forager->trip_ticks = 0;
    require(outcome != NEST_OUTCOME_INVENTORY_FULL, "a forager has not sold its eggs");
    if (outcome == NEST_OUTCOME_RESERVED)
        forager->denied[forager->target] = target_of(forager)->id;
    if (outcome == NEST_OUTCOME_DONE)
        forager->goal =
            steer_find_home(game->ways, nest_client_map(forager->client)->safe_x, forager->goal);
    forager->route.count = 0;
    react(game, forager);
}

static void handle_event(struct game *game, struct forager *forager,
                         const struct nest_event *event) {
    struct nest_self self = {0};
    nest_client_self(forager->client, &self);
    if (event->kind == NEST_EVENT_CLOSED) {
        require(event->change == NEST_OK, event->text);
    } else if (event->kind == NEST_EVENT_RESULT && event->result.outcome != NEST_OUTCOME_HOLDING) {
        end_hold(game, forager, event->result.outcome);
    } else if (event->kind == NEST_EVENT_EGG && event->change == NEST_EGG_DELIVERED &&
               event->entity == self.entity) {
        forager->top_score_eggs += forager->score(forager, &event->egg) == TOP_SCORE;
        if (forager->eggs++ == 0)
            forager->first_egg_tick = game->fixture.tick;
    } else if (event->kind == NEST_EVENT_CONFIRMED || event->kind == NEST_EVENT_JOINED) {
        const struct nest_profile *profile = nest_client_profile(forager->client);
        for (uint32_t i = 0; i < profile->item_count; i++)
            nest_client_order(forager->client, NEST_ORDER_SELL, profile->items[i].id, 0);
    }
}

static void look(struct game *game, struct forager *forager, const struct nest_self *self) {
    const struct nest_egg *egg = forager_choose(forager);
    struct vec2 here = vec2_from_point(self->position);
    struct vec2 goal = egg ? vec2_from_point(egg->position) : here;
    react(game, forager);
    if (!egg)
        forager->trip_ticks = 0;
    if (egg && distance_to(self, egg) <= nest_client_rules(forager->client)->pickup_distance) {
        nest_client_act(forager->client, NEST_ACTION_TAKE_EGG, egg->id);
        forager->phase = FORAGER_HOLDING;
        forager->target = egg->nest;
        goal = here;
    }
    if (!vec2_equal(goal, forager->goal))
        forager->route.count = 0;
    forager->goal = goal;
}

static struct nest_input walk(const struct game *game, struct forager *forager,
                              const struct nest_self *self) {
    struct vec2 here = vec2_from_point(self->position);
    double stride = self->speed / TEST_TICK_RATE;
    double near_enough = forager->phase == FORAGER_CARRYING
                             ? STEER_ARRIVED_STUDS
                             : nest_client_rules(forager->client)->pickup_distance - 1;
    if (self->dead || vec2_within(here, forager->goal, near_enough) ||
        (steer_needs_more(&forager->route) &&
         !steer_find_route(game->ways, here, forager->goal, &forager->route)))
        return (struct nest_input){0};
    struct vec2 step = steer_step(game->ways, &forager->route, here, stride);
    if (!steer_is_safe_step(game->ways, here, vec2_add(here, step)))
        forager->route.count = 0;
    return (struct nest_input){
        .move_x = step.x, .move_z = step.z, .throttle = vec2_length(step) / stride};
}

static void play(struct game *game, struct forager *forager) {
    for (struct nest_event event; nest_client_next_event(forager->client, &event);)
        handle_event(game, forager, &event);
    struct nest_self self;
    struct nest_input input = {0};
    if (forager->score && nest_client_self(forager->client, &self)) {
        if (!game->ways.nav) {
            terrain_from_map(&game->terrain, nest_client_map(forager->client));
            game->ways = (struct ways){&game->terrain,
                                       nav_create_for_player(&game->terrain, STEER_MARGIN_STUDS)};
        }
        if (forager->phase == FORAGER_CARRYING &&
            !nest_client_find_player(forager->client, self.entity)->carrying)
            forager->phase = FORAGER_LOOKING;
        if (forager->phase == FORAGER_LOOKING && forager->ticks_to_look-- == 0)
            look(game, forager, &self);
        input = walk(game, forager, &self);
        require(++forager->trip_ticks < STUCK_TICKS, "a forager is stuck");
    }
    nest_client_send_input(forager->client, &input);
}

/* ---- The game */

struct game *game_open(const char *const *settings, uint32_t seed) {
    struct game *game = calloc(1, sizeof *game);
    require(game, "out of memory");
    game->rng.state = seed;
    test_server_init(&game->fixture, seed);
    game->fixture.seed = seed;
    test_server_boot(&game->fixture, settings);
    game->socket = nest_socket_adopt(test_server_add_transport(
        &game->fixture, 2 * FORAGERS_MAX, (struct fake_path){.round_trip_ms = ROUND_TRIP_MS}));
    nest_socket_use_abi(game->socket, NEST_ABI_VERSION);
    return game;
}

void game_close(struct game *game) {
    nest_socket_destroy(game->socket);
    nav_destroy(game->ways.nav);
    test_server_finish(&game->fixture);
    free(game);
}

void game_play(struct game *game, uint32_t ticks) {
    while (ticks-- > 0) {
        uint64_t now_ms = test_server_tick(&game->fixture);
        nest_socket_receive(game->socket, now_ms);
        for (uint32_t i = 0; i < game->forager_count; i++)
            play(game, &game->foragers[i]);
        nest_socket_flush(game->socket, now_ms);
    }
}

static void join(struct game *game, struct forager *forager, const char *room,
                 const uint8_t *secret) {
    struct nest_options options = {TEST_SERVER, .room = room, .secret = secret, .plain = true};
    require(nest_client_connect(game->socket, &options, game->fixture.now_ms, &forager->client) ==
                NEST_OK,
            "a forager could not connect");
}

struct forager *game_add_forager(struct game *game, const char *room, egg_score_fn *score) {
    require(game->forager_count < FORAGERS_MAX, "too many foragers");
    struct forager *forager = &game->foragers[game->forager_count++];
    *forager = (struct forager){.score = score, .joined_tick = game->fixture.tick};
    join(game, forager, room, NULL);
    return forager;
}

void forager_move(struct game *game, struct forager *forager, const char *room) {
    uint8_t secret[NEST_SECRET_BYTES];
    memcpy(secret, nest_client_secret(forager->client), sizeof secret);
    nest_client_leave(forager->client);
    for (struct nest_status status = {0}; status.state != NEST_CLOSED;) {
        game_play(game, 1);
        nest_client_status(forager->client, &status);
    }
    nest_client_destroy(forager->client);
    memset(forager->denied, 0, sizeof forager->denied);
    forager->phase = FORAGER_LOOKING;
    forager->route.count = 0;
    join(game, forager, room, secret);
    for (struct nest_self self; !nest_client_self(forager->client, &self);)
        game_play(game, 1);
}
