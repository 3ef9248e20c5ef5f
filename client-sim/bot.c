#include "client-sim/bot.h"

#include <stdlib.h>

#include "client-sim/bot_state.h"
#include "client/map_terrain.h"
#include "client/prefetch.h"

#define RESET_INSTEAD_OF_DROP_CHANCE 0.2
#define AWAIT_MOVE_SECONDS 10.0 /* the move ends it early */

static const struct {
    const char *name;
    uint32_t default_share;
} kinds[BOT_KIND_COUNT] = {
    [BOT_LOOTER] = {"looter", 7},   [BOT_RUNNER] = {"runner", 3},
    [BOT_FIGHTER] = {"fighter", 3}, [BOT_SCAVENGER] = {"scavenger", 2},
    [BOT_IDLE] = {"idle", 1},       [BOT_CHEATER] = {"cheater", 0},
};

const char *bot_kind_name(enum bot_kind kind) {
    return kinds[kind].name;
}

uint32_t bot_kind_default_share(enum bot_kind kind) {
    return kinds[kind].default_share;
}

struct bot *bot_create(struct bot_atlas *atlas, struct nest_client *client,
                       const struct bot_options *options) {
    struct bot *bot = calloc(1, sizeof *bot);
    if (bot)
        *bot = (struct bot){
            .atlas = atlas, .client = client, .options = *options, .rng = {options->seed}};
    return bot;
}

void bot_destroy(struct bot *bot) {
    free(bot);
}

void bot_prefetch(const struct bot *bot) {
    prefetch(bot, offsetof(struct bot, cheater));
}

/* For up to `seconds`, so that bots who give up together do not choose again together. */
static void rest(struct bot *bot, double seconds) {
    bot->phase = BOT_RESTING;
    bot->heist.action = 0;
    bot->rest_ticks =
        (uint32_t)(rng_unit(&bot->rng) * seconds * nest_client_rules(bot->client)->tick_rate);
}

/* After a reconnect the room and the input numbers are new. If it has an egg, it will see that. */
static void start_afresh(struct bot *bot) {
    bot->phase = BOT_RESTING;
    bot->rest_ticks = bot->bat_ready_sequence = bot->trap_ready_sequence = 0;
    bot->heist = (struct heist){0};
    bot->legs = (struct legs){0};
    bot->career.has_just_trained = false;
}

void bot_change_client(struct bot *bot, struct nest_client *client) {
    bot->client = client;
    bot->career.order = 0;
    bot->career.on_sale[0] = '\0';
}

void bot_retire(struct bot *bot) {
    bot->options.kind = BOT_IDLE;
}

static void notice_result(struct bot *bot, const struct nest_result *result) {
    if (result->id != bot->heist.action || result->outcome == NEST_OUTCOME_HOLDING)
        return;
    bot->heist.action = 0;
    if (result->outcome == NEST_OUTCOME_DRAINING)
        rest(bot, AWAIT_MOVE_SECONDS);
    else if (result->outcome != NEST_OUTCOME_DONE)
        rest(bot, result->outcome == NEST_OUTCOME_SOMEONE_WAS_FASTER ? 0.3 : 2);
}

void bot_notice(struct bot *bot, const struct nest_event *event) {
    bot_notice_progress(bot, event);
    if (event->kind == NEST_EVENT_JOINED)
        start_afresh(bot);
    else if (event->kind == NEST_EVENT_RESULT)
        notice_result(bot, &event->result);
    else if (event->kind == NEST_EVENT_EGG && event->change == NEST_EGG_FELL &&
             bot->options.kind == BOT_SCAVENGER && bot->phase == BOT_APPROACHING)
        rest(bot, 0);
    if (bot->options.kind == BOT_CHEATER)
        cheater_notice(bot, event);
}

/* ---- One heist */

static void head_home(struct bot *bot) {
    bot->heist.home =
        steer_find_home(bot->footing.chart->ways, bot->map->safe_x, bot->footing.position);
    bot->threat = (struct threat){0};
    bot->phase = BOT_RUNNING_HOME;
}

static void run_home(struct bot *bot, struct nest_input *input) {
    struct heist *heist = &bot->heist;
    /* It runs as its hold ends, a round trip before it hears whether the egg is its own. */
    if (heist->action == 0 && !bot->player->carrying) {
        rest(bot, 0.3);
        return;
    }
    if (heist->blunder_ticks != 0 && bot->player->carrying && --heist->blunder_ticks == 0) {
        bool resets = rng_unit(&bot->rng) < RESET_INSTEAD_OF_DROP_CHANCE;
        nest_client_act(bot->client, resets ? NEST_ACTION_RESET : NEST_ACTION_DROP_EGG, 0);
    }
    if (bot->options.kind == BOT_FIGHTER)
        bot_fight(bot, input);
    bot_fend_off_creatures(bot, input);
    if (!legs_step(&bot->legs, &bot->footing, heist->home, input))
        nest_client_act(bot->client, NEST_ACTION_RESET, 0);
}

static bool guardian_sleeps(const struct bot *bot) {
    struct nest_body body;
    return nest_client_find_body(bot->client, bot->map->nests[bot->heist.nest].guardian, &body) &&
           body.activity == NEST_SLEEPING;
}

static void approach(struct bot *bot, struct nest_input *input) {
    struct heist *heist = &bot->heist;
    uint32_t count;
    const struct nest_egg *egg = &nest_client_eggs(bot->client, &count)[heist->nest];
    bool is_there = egg->state == (heist->is_from_ground ? NEST_EGG_DROPPED : NEST_EGG_IN_NEST);
    if (!is_there && !heist->is_big) {
        rest(bot, 0.3);
        return;
    }

    double near_enough = heist->is_big ? AT_THE_SPOT_STUDS : bot->rules->pickup_distance;
    if (!vec2_within(bot->footing.position, heist->stand, near_enough)) {
        if (!legs_step(&bot->legs, &bot->footing, heist->stand, input))
            rest(bot, 2);
    } else if (is_there && (!heist->is_big || guardian_sleeps(bot))) {
        heist->action = nest_client_act(bot->client, NEST_ACTION_TAKE_EGG, egg->id);
        heist->run_sequence = bot->self.sequence + 1 + bot->rules->hold_ticks;
        bot->phase = BOT_HOLDING;
    }
}

/* A step that the server had to guess can leave it past the spot, with less of a head start. */
static void keep_to_the_spot(struct bot *bot, struct nest_input *input) {
    if (bot->heist.is_big &&
        !vec2_within(bot->footing.position, bot->heist.stand, AT_THE_SPOT_STUDS))
        legs_step(&bot->legs, &bot->footing, bot->heist.stand, input);
}

static void play(struct bot *bot, struct nest_input *input) {
    if (bot->phase == BOT_HOLDING ? bot->self.sequence + 1 >= bot->heist.run_sequence
                                  : bot->player->carrying && bot->phase != BOT_RUNNING_HOME)
        head_home(bot);

    if (bot->phase == BOT_RESTING && bot->rest_ticks-- == 0) {
        if (bot_choose_training(bot))
            bot->phase = BOT_TRAINING;
        else if (bot_choose(bot))
            bot->phase = BOT_APPROACHING;
        else
            rest(bot, 2);
    }
    if (bot->phase == BOT_APPROACHING)
        approach(bot, input);
    else if (bot->phase == BOT_HOLDING)
        keep_to_the_spot(bot, input);
    else if (bot->phase == BOT_RUNNING_HOME)
        run_home(bot, input);
    else if (bot->phase == BOT_TRAINING && !bot_train(bot, input))
        rest(bot, 0.3);
}

static bool can_move(const struct nest_self *self) {
    return !self->dead && self->speed > 0 && self->tick + 1 >= self->stunned_until &&
           self->tick + 1 >= self->knocked_until;
}

static bool make_input(struct bot *bot) {
    struct nest_status status;
    nest_client_status(bot->client, &status);
    if (status.state != NEST_PLAYING || !nest_client_self(bot->client, &bot->self))
        return true;
    bot->rules = nest_client_rules(bot->client);
    bot->map = nest_client_map(bot->client);
    bot->player = nest_client_find_player(bot->client, bot->self.entity);

    struct footing *footing = &bot->footing;
    if (!footing->chart || footing->chart->fingerprint != bot->map->fingerprint)
        footing->chart = atlas_chart(bot->atlas, bot->map);
    if (!footing->chart)
        return false;
    footing->position = vec2_from_point(bot->self.position);
    footing->stride = bot->self.speed / bot->rules->tick_rate;
    footing->traps = nest_client_traps(bot->client, &footing->trap_count);
    footing->trap_radius = bot->rules->trap_trigger_radius;
    footing->danger_berth = 0;
    footing->sidestep = (struct vec2){0};

    struct nest_input input = {0};
    if (bot->player && bot->options.kind != BOT_IDLE) {
        bot_manage(bot);
        if (bot->options.kind == BOT_CHEATER)
            cheater_scheme(bot);
        if (can_move(&bot->self))
            play(bot, &input);
        if (bot->phase != BOT_RUNNING_HOME)
            bot_watch_statues(bot, &input);
    }
    nest_client_send_input(bot->client, &input);
    return true;
}

bool bot_think(struct bot *bot) {
    for (uint32_t left = bot->options.kind == BOT_CHEATER ? cheater_pace(bot) : 1; left > 0; left--)
        if (!make_input(bot))
            return false;
    return true;
}
