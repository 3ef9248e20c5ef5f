#include "tests/client/contest.h"

#include <check.h>

#include "client-sim/actor.h"

enum { CONTESTANT, WITNESS, ACTORS_MAX };

struct game {
    struct rig rig;
    struct nest_socket *socket;
    struct bot_atlas *atlas;
    struct actor *actors[ACTORS_MAX];
    struct tally tallies[ACTORS_MAX];
    uint32_t actor_count;
};

static void add_actor(struct game *game, struct bot_options bot) {
    uint32_t index = game->actor_count++;
    game->tallies[index].violations.log = stderr;
    struct actor_options options = {
        .socket = game->socket,
        .client = {.server = RIG_SERVER, .plain = true},
        .atlas = game->atlas,
        .bot = bot,
        .tally = &game->tallies[index],
    };
    ck_assert_int_eq(actor_create(&options, game->rig.now_ms, &game->actors[index]), NEST_OK);
}

static void step(struct game *game) {
    uint64_t now_ms = rig_tick(&game->rig);
    nest_socket_receive(game->socket, now_ms);
    for (uint32_t i = 0; i < game->actor_count; i++)
        if (!actor_step(game->actors[i], now_ms))
            ck_abort_msg("out of memory");
    nest_socket_flush(game->socket, now_ms);
}

static void note_view(const struct game *game, struct score *score) {
    const struct room *room = newest_room(game->rig.server);
    uint32_t viewed = room->players[CONTESTANT].input.view_tick;
    uint32_t tick = room->tick;
    if (viewed != 0 && viewed < tick && tick - viewed > score->oldest_view_ticks)
        score->oldest_view_ticks = tick - viewed;
}

static void add_up(const struct game *game, struct contest contest, struct score *score) {
    score->eggs_per_minute += (double)game->tallies[CONTESTANT].counts[COUNT_DELIVERIES] * 60 /
                              contest.seconds / contest.games;
    for (uint32_t i = 0; i < game->actor_count; i++) {
        const struct tally *tally = &game->tallies[i];
        score->violations += tally->violations.count;
        score->disconnects += tally->counts[COUNT_DISCONNECTS] + tally->counts[COUNT_RESUMES];
    }
    for (enum trick trick = 0; trick < TRICK_COUNT; trick++) {
        struct trick_record record = cheater_record(actor_bot(game->actors[CONTESTANT]), trick);
        score->tricks[trick].tried += record.tried;
        score->tricks[trick].refused += record.refused;
        score->tricks[trick].worked += record.worked;
    }
}

static void play_game(struct contest contest, uint32_t seed, struct score *score) {
    static struct game game;
    game = (struct game){.atlas = bot_atlas_create()};
    rig_start(&game.rig, contest.settings);
    game.socket = nest_socket_adopt(rig_add_transport(&game.rig, ACTORS_MAX, contest.path));

    struct bot_options bot = {
        .kind = contest.kind, .seed = seed, .biome = contest.biome, .is_careful = true};
    add_actor(&game, bot);
    while (!actor_has_joined(game.actors[CONTESTANT])) {
        ck_assert(!actor_is_closed(game.actors[CONTESTANT]));
        step(&game);
    }
    if (contest.has_witness)
        add_actor(&game, (struct bot_options){.kind = BOT_LOOTER, .biome = contest.biome});
    for (uint32_t tick = 0; tick < contest.seconds * RIG_TICK_RATE; tick++) {
        step(&game);
        note_view(&game, score);
    }
    add_up(&game, contest, score);

    for (uint32_t i = 0; i < game.actor_count; i++)
        actor_destroy(game.actors[i]);
    bot_atlas_destroy(game.atlas);
    nest_socket_destroy(game.socket);
    rig_finish(&game.rig);
}

struct score contest_play(struct contest contest) {
    struct score score = {0};
    for (uint32_t seed = 1; seed <= contest.games; seed++)
        play_game(contest, seed, &score);
    return score;
}
