/* How bots play. A bot knows only what nestclient.h tells it, and uses no socket, clock or global,
 * so it plays the same way over UDP and on simulated time. */
#ifndef CLIENT_SIM_BOT_H
#define CLIENT_SIM_BOT_H

#include "client/nestclient.h"

enum bot_kind {
    BOT_LOOTER,
    BOT_RUNNER,
    BOT_FIGHTER,
    BOT_SCAVENGER,
    BOT_IDLE,
    BOT_CHEATER,
    BOT_REACTING,
    BOT_ANTICIPATING,
    BOT_KIND_COUNT
};

/* "looter", "runner" and so on. */
const char *bot_kind_name(enum bot_kind kind);

/* Deals out kinds in given proportions, interleaved so that every room gets its share. */
struct mix {
    double shares[BOT_KIND_COUNT]; /* none below 0, and at least one above */
    double owed[BOT_KIND_COUNT];   /* starts as zeros */
};

struct mix mix_default(void);
enum bot_kind mix_deal(struct mix *mix);

/* The navigation data of each map, built when a bot first sees it. One serves a whole swarm,
 * on any number of sockets, and must outlive its bots. NULL when out of memory. */
struct nav_cache *nav_cache_create(void);
void nav_cache_destroy(struct nav_cache *nav_cache);

/* What to go for, in place of the eggs of the bot's kind. */
enum bot_target {
    TARGET_USUAL,
    TARGET_BIG,
    TARGET_BY_A_CREATURE,
    TARGET_PASSING_GUARDIAN, /* a reacting or anticipating bot waits by the way home to bat one */
};

struct bot_options {
    enum bot_kind kind;
    uint64_t seed; /* any number; give each bot its own */
    /* Counted from 1, and past the last means the last. A bot that is sent to one never trains.
     * 0: by its walk speed. */
    uint32_t biome;
    enum bot_target target;
    double chat_seconds; /* the mean time from one line to the next; 0: it is silent */
    bool is_careful;     /* a looter that never drops its egg on purpose */
    bool is_unarmed;     /* a reacting or anticipating bot that never swings */
    bool plays_mods;     /* it buys from the mods' shop, and uses their tools */
};

/* The client is borrowed, and need not have joined yet. NULL when out of memory. */
struct bot *bot_create(struct nav_cache *nav_cache, struct nest_client *client,
                       const struct bot_options *options);
void bot_destroy(struct bot *bot);
void bot_prefetch(const struct bot *bot);

/* Pass on each of the client's events, in order. */
void bot_handle_event(struct bot *bot, const struct nest_event *event);

/* Call once a tick, after the events. Acts and sends this tick's input, if the client is playing.
 * False when out of memory. */
bool bot_think(struct bot *bot, uint64_t now_ms);

/* The id of the item that it has ordered sold, until the answer comes; otherwise NULL. */
const char *bot_item_on_sale(const struct bot *bot);

/* The same player goes on through another client. Unanswered orders are forgotten. */
void bot_change_client(struct bot *bot, struct nest_client *client);

/* From now on it stands still and starts nothing. */
void bot_retire(struct bot *bot);

/* ---- The cheater's results, by which a test judges the server's guards */

enum trick {
    TRICK_FAST_INPUTS,
    TRICK_INPUT_BURST,
    TRICK_FAR_TAKE,
    TRICK_SHORT_HOLD,
    TRICK_NO_COOLDOWN,
    TRICK_NO_STUN,
    TRICK_SECOND_TAKE,
    TRICK_REPLAY,
    TRICK_FAKE_GAP,
    TRICK_CHAT_FLOOD,
    TRICK_FALSE_VIEW, /* the server never says what it believed, so this has no verdicts */
    TRICK_COUNT,
};

/* Some tries get no verdict, as when somebody else takes the egg first. */
struct trick_record {
    uint32_t tried, refused, worked;
};

/* All zeros for a bot of another kind. */
struct trick_record cheater_record(const struct bot *bot, enum trick trick);

#endif
