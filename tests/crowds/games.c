#include "tests/crowds/games.h"

#include <stdio.h>

#include "tests/crowds/forager.h"
#include "tests/support/require.h"

enum { SECOND = TEST_TICK_RATE, MINUTE = 60 * SECOND };

/* ---- Newcomers */

enum { WAITS_MAX = 1000, GIVE_UP_TICKS = 10 * MINUTE };

static int any_egg(const struct forager *forager, const struct nest_egg *egg) {
    (void)forager;
    (void)egg;
    return 1;
}

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

struct waits crowd_play(struct crowd crowd) {
    double seconds[WAITS_MAX], races_lost[WAITS_MAX];
    size_t count = 0;
    require(crowd.games * crowd.newcomers <= WAITS_MAX, "too many games");
    for (uint32_t seed = 1; seed <= crowd.games; seed++) {
        struct game *game = game_open(OVERRIDES(crowd.setting), seed);
        for (uint32_t i = 0; i < crowd.newcomers; i++) {
            game_add_forager(game, "class", any_egg)->is_human = true;
            game_play(game, crowd.ticks_apart);
        }
        for (struct forager *it = game->foragers; it < game->foragers + crowd.newcomers; it++) {
            for (; it->eggs == 0; game_play(game, 1))
                require(game->fixture.tick < GIVE_UP_TICKS, "a newcomer never had an egg");
            seconds[count] = (double)(it->first_egg_tick - it->joined_tick) / SECOND;
            races_lost[count++] = it->races_lost;
        }
        game_close(game);
    }
    qsort(seconds, count, sizeof *seconds, ascending);
    qsort(races_lost, count, sizeof *races_lost, ascending);
    return (struct waits){seconds[count / 2], seconds[count * 9 / 10], races_lost[count / 2]};
}

uint32_t eggs_among_idlers(uint32_t idlers, const char *setting) {
    struct game *game = game_open(OVERRIDES(setting), 1);
    for (uint32_t i = 0; i < idlers; i++)
        game_add_forager(game, "farm", NULL);
    game_play(game, SECOND);
    for (uint32_t seat = 0; seat < idlers; seat++)
        newest_room(game->fixture.server)->players[seat].body.position = (struct vec2){20, 0};

    struct forager *forager = game_add_forager(game, "farm", any_egg);
    forager->is_human = true;
    game_play(game, 10 * MINUTE);
    uint32_t eggs = forager->eggs;
    game_close(game);
    return eggs;
}

/* ---- A veteran */

enum { SCOUTS = 20, RESET_TICKS = 5 * MINUTE };

#define FAST "player.starting_speed=1000000000000"

static int score_egg(const struct forager *forager, const struct nest_egg *egg) {
    const struct farm *farm = forager->wishes;
    const struct nest_map *map = nest_client_map(forager->client);
    if (farm->wants_big ? map->nests[egg->nest].guardian == 0 : map->nests[egg->nest].biome >= 2)
        return 0;
    bool is_rare = egg->mark != 0 || map->pets[egg->pet].rarity >= NEST_RARITY_EPIC;
    return is_rare ? TOP_SCORE : farm->is_busy;
}

static bool is_done_here(const struct forager *farmer) {
    const struct nest_egg *egg = forager_choose(farmer);
    return farmer->phase == FORAGER_LOOKING && (!egg || score_egg(farmer, egg) != TOP_SCORE);
}

static uint32_t ticks_to_reset(const struct forager *forager) {
    struct nest_self self;
    require(nest_client_self(forager->client, &self), "a forager is in no room");
    return nest_client_next_reset_tick(forager->client) - self.server_tick;
}

/* The scouts are the game's first foragers. Returns how long to stay. */
static uint32_t go_to_next_reset(struct game *game, struct forager *farmer, uint32_t lead_ticks) {
    const struct forager *best = farmer;
    for (const struct forager *scout = game->foragers; scout < game->foragers + SCOUTS; scout++)
        if (ticks_to_reset(scout) >= lead_ticks &&
            ticks_to_reset(scout) + SECOND < ticks_to_reset(best))
            best = scout;
    if (best != farmer)
        forager_move(game, farmer, nest_client_room(best->client));
    return ticks_to_reset(farmer) + SECOND / 3;
}

/* Returns the least time to stay. A busy farmer stays for some restocks. */
static uint32_t hop(struct game *game, struct forager *farmer, const struct farm *farm) {
    char room[ROOM_NAME_SIZE];
    snprintf(room, sizeof room, "fresh-%u", game->fixture.tick);
    switch (farm->hopping) {
    case OPEN_NAMED_ROOMS:
    case REJOIN_PUBLIC_ROOM:
        forager_move(game, farmer, farm->hopping == OPEN_NAMED_ROOMS ? room : NULL);
        return farm->is_busy ? MINUTE : 0;
    case COME_FOR_EACH_RESET:
        return go_to_next_reset(game, farmer, SECOND);
    case WAIT_FOR_EACH_RESET:
        return go_to_next_reset(game, farmer, RESET_TICKS * 9 / 10 + SECOND);
    default:
        return farm->minutes * MINUTE;
    }
}

double rare_eggs_an_hour(struct farm farm) {
    struct game *game = game_open(farm.is_under_old_rules ? OVERRIDES(FAST, "eggs.open_plain=false",
                                                                      "eggs.reserve_rare=false")
                                                          : OVERRIDES(FAST),
                                  1);
    for (uint32_t i = 0; i < SCOUTS; i++) {
        char room[ROOM_NAME_SIZE];
        snprintf(room, sizeof room, "scout-%u", i);
        if (farm.hopping >= COME_FOR_EACH_RESET)
            game_add_forager(game, room, NULL);
        game_play(game, RESET_TICKS / SCOUTS);
    }
    struct forager *farmer = game_add_forager(game, NULL, score_egg);
    farmer->wishes = &farm;
    game_play(game, SECOND);

    uint32_t end_tick = game->fixture.tick + farm.minutes * MINUTE;
    for (uint32_t leave_tick = 0; game->fixture.tick < end_tick; game_play(game, 1)) {
        if (game->fixture.tick >= leave_tick && is_done_here(farmer)) {
            uint32_t stay_ticks = hop(game, farmer, &farm);
            leave_tick = game->fixture.tick + stay_ticks;
        }
    }
    double eggs = farmer->top_score_eggs;
    game_close(game);
    return eggs * 60 / farm.minutes;
}
