/* How a bot plays the server's mods, of which it knows only the definitions. It shops now and then,
 * and tries each tool in the thick of a heist. What is refused, it tries less and less often. */
#include "client-sim/bot_state.h"

#define SHOP_EVERY_SECONDS 30.0
#define AFTER_A_REFUSAL_SECONDS 2.0

enum { DOUBLINGS_MAX = 5 };

static void wait_about(struct bot *bot, struct backoff *backoff, double seconds) {
    seconds *= (1 << backoff->refusals) * rng_between(&bot->mod_play.rng, 0.5, 1.5);
    backoff->due_tick = bot->mod_play.tick + (uint32_t)(seconds * bot->rules->tick_rate);
}

static void note_answer(struct backoff *backoff, uint32_t outcome) {
    if (outcome == NEST_OUTCOME_DONE)
        backoff->refusals = 0;
    else if (backoff->refusals < DOUBLINGS_MAX)
        backoff->refusals++;
}

static void shop(struct bot *bot, const struct nest_mods *mods) {
    struct mod_play *play = &bot->mod_play;
    if (play->tick < play->shopping.due_tick || bot->progression.order != 0)
        return;
    int64_t coins = nest_client_profile(bot->client)->progress.coins;
    const char *chosen = NULL;
    for (uint32_t i = 0, affordable = 0; i < mods->shop_item_count; i++)
        if (mods->shop_items[i].price <= coins && rng_below(&play->rng, ++affordable) == 0)
            chosen = mods->shop_items[i].id;
    if (!chosen)
        return;
    bot->progression.order = nest_client_buy(bot->client, chosen);
    wait_about(bot, &play->shopping, SHOP_EVERY_SECONDS);
}

static void use_a_tool(struct bot *bot, const struct nest_mods *mods, uint64_t now_ms) {
    struct mod_play *play = &bot->mod_play;
    for (uint32_t i = 0; i < mods->tool_count && !play->tried; i++) {
        struct backoff *backoff = &play->tools[i][bot->player->chased];
        if (play->tick < backoff->due_tick ||
            nest_client_tool_seconds(bot->client, mods->tools[i].id, now_ms) > 0)
            continue;
        if (nest_client_use_tool(bot->client, mods->tools[i].id) != 0)
            play->tried = backoff;
        wait_about(bot, backoff, AFTER_A_REFUSAL_SECONDS);
    }
}

void bot_play_mods(struct bot *bot, bool can_act, uint64_t now_ms) {
    const struct nest_mods *mods = nest_client_mods(bot->client);
    bot->mod_play.tick += mods->tool_count + mods->shop_item_count > 0;
    shop(bot, mods);
    if (can_act && bot->player->carrying)
        use_a_tool(bot, mods, now_ms);
}

void bot_handle_mod_event(struct bot *bot, const struct nest_event *event) {
    struct mod_play *play = &bot->mod_play;
    const struct nest_result *result = &event->result;
    bool is_tool = event->kind == NEST_EVENT_RESULT && result->action == NEST_ACTION_MOD_TOOL;
    bool is_purchase = event->kind == NEST_EVENT_ORDER && result->action == NEST_ORDER_BUY;
    if (is_tool && play->tried)
        note_answer(play->tried, result->outcome);
    if (is_purchase)
        note_answer(&play->shopping, result->outcome);

    /* What was bought may be what a tool lacked, so each is worth one more try. */
    for (int i = 0; is_purchase && result->outcome == NEST_OUTCOME_DONE && i < MOD_TOOLS_MAX; i++)
        play->tools[i][false].due_tick = play->tools[i][true].due_tick = 0;
    if (is_tool || event->kind == NEST_EVENT_JOINED)
        play->tried = NULL;
}
