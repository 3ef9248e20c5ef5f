#include "tests/simulation/witness.h"

#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "tests/simulation/ledger.h"
#include "tests/simulation/watch.h"

/* Others' bodies are sent more coarsely than one's own. */
#define POSE_ROUNDING_STUDS (0.5 / POSE_PER_STUD)

static struct entry *show_item(struct simulation *simulation, const struct nest_client *client,
                               const struct nest_item *item) {
    char *dash;
    struct item_id id = {strtoull(item->id, &dash, 16), 0};
    id.egg = (uint32_t)strtoul(dash + 1, NULL, 10);
    return ledger_show(simulation, id, nest_client_profile(client)->id);
}

static void notice_confirmation(struct simulation *simulation, const struct nest_client *client,
                                const struct nest_item *item) {
    struct entry *entry = show_item(simulation, client, item);
    REQUIRE(simulation, !entry->is_confirmed, "egg %s was confirmed twice", item->id);
    entry->is_confirmed = true;
    count(simulation, TOTAL_CONFIRMATIONS);
}

static void notice_welcome(struct simulation *simulation, struct witness *witness,
                           const struct nest_client *client) {
    *witness = (struct witness){.room_instance = strtoull(client->room_instance, NULL, 16)};
    const struct nest_profile *profile = nest_client_profile(client);
    for (uint32_t i = 0; i < profile->item_count; i++)
        show_item(simulation, client, &profile->items[i]);
}

void witness_notice(struct simulation *simulation, struct witness *witness,
                    const struct nest_client *client, const struct nest_event *event) {
    if (event->kind == NEST_EVENT_CONFIRMED)
        notice_confirmation(simulation, client, &event->item);
    if (event->kind == NEST_EVENT_JOINED)
        notice_welcome(simulation, witness, client);
    if (event->kind == NEST_EVENT_PLAYER || event->kind == NEST_EVENT_ATTRIBUTE ||
        event->kind == NEST_EVENT_EGG) {
        witness->news_tick = event->tick;
        witness->has_news = true;
    }
}

static struct news news_of(const struct nest_client *client) {
    struct news news = {0};
    uint32_t player_count, egg_count;
    const struct nest_player *players = nest_client_players(client, &player_count);
    const struct nest_egg *eggs = nest_client_eggs(client, &egg_count);
    for (const struct nest_player *it = players; it < players + player_count; it++)
        news_add_player(&news, it->entity, it->carrying, it->chased, it->knocked_until_ms);
    for (const struct nest_egg *egg = eggs; egg < eggs + egg_count; egg++)
        news_add_egg(&news, egg->id, egg->state, egg->holder);
    return news;
}

/* If it has heard nothing for longer than a message can take, nothing may have changed since. */
static void check_news(struct simulation *simulation, const struct witness *witness,
                       const struct watch *watch, uint32_t entity) {
    static const char *const names[TOPIC_COUNT] = {"the roster", "SAE_Carrying", "SAE_Chased",
                                                   "SAE_KnockedUntil", "the eggs"};
    uint32_t patience_ticks = NEWS_SECONDS_MAX * watch->tick_rate;
    uint32_t tick = witness->news_tick + patience_ticks < watch->tick ? watch->tick - patience_ticks
                                                                      : witness->news_tick;
    const struct news *truth = &watch->news[tick % NEWS_TICKS];
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        ROOM_REQUIRE(simulation, watch, witness->news.topics[topic] == truth->topics[topic],
                     "the client of player %u is wrong about %s as of tick %u", entity,
                     names[topic], tick);
}

static void check_sighting(struct simulation *simulation, const struct watch *watch,
                           const struct nest_body *body, uint32_t slot, double rounding_studs) {
    if (watch->tick - body->tick >= PLACES_TICKS)
        return;
    struct vec2 truth = watch->places[body->tick % PLACES_TICKS][slot];
    ROOM_REQUIRE(simulation, watch,
                 fabs(body->position.x - truth.x) <= rounding_studs &&
                     fabs(body->position.z - truth.z) <= rounding_studs,
                 "a client has %u at [%g, %g] on tick %u, when it was at [%g, %g]", body->entity,
                 body->position.x, body->position.z, body->tick, truth.x, truth.z);
}

/* Its own body, and one other in turn. */
static void check_snapshots(struct simulation *simulation, struct witness *witness,
                            const struct watch *watch, const struct nest_client *client) {
    struct nest_self self;
    if (!nest_client_self(client, &self))
        return;
    struct nest_body body = {self.entity, self.server_tick, .position = self.server_position};
    check_sighting(simulation, watch, &body, entity_index(self.entity), 0);
    witness->next_slot = witness->next_slot + 1 < watch->body_count ? witness->next_slot + 1 : 0;
    if (nest_client_body(client, witness->next_slot, &body))
        check_sighting(simulation, watch, &body, witness->next_slot, POSE_ROUNDING_STUDS);
}

void witness_check(struct simulation *simulation, struct witness *witness,
                   const struct nest_client *client) {
    if (client->state != NEST_PLAYING)
        return;
    REQUIRE(simulation, client->confirmations_repeated == 0,
            "player %" PRIu64 " was sent a confirmation twice", client->holdings.profile.id);
    const struct watch *watch = watch_find(simulation, witness->room_instance);
    REQUIRE(simulation, watch, "player %" PRIu64 " plays in a room that is long gone",
            client->holdings.profile.id);
    if (witness->has_news)
        witness->news = news_of(client);
    witness->has_news = false;
    check_news(simulation, witness, watch, client->entity);
    check_snapshots(simulation, witness, watch, client);
}
