#include "tests/simulation/checks/client_model.h"

#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "server/core/server.h"
#include "tests/simulation/checks/ledger.h"
#include "tests/simulation/checks/room_model.h"

/* Others' bodies are sent more coarsely than one's own. */
#define POSE_ROUNDING_STUDS (0.5 / POSE_PER_STUD)

enum { BACKLOG_SECONDS_MAX = 5 };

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

static void notice_welcome(struct simulation *simulation, struct client_model *model,
                           const struct nest_client *client) {
    *model = (struct client_model){.room_instance = strtoull(client->room_instance, NULL, 16)};
    const struct nest_profile *profile = nest_client_profile(client);
    for (uint32_t i = 0; i < profile->item_count; i++)
        show_item(simulation, client, &profile->items[i]);
}

void client_model_notice(struct simulation *simulation, struct client_model *model,
                         const struct nest_client *client, const struct nest_event *event) {
    if (event->kind == NEST_EVENT_CONFIRMED)
        notice_confirmation(simulation, client, &event->item);
    if (event->kind == NEST_EVENT_RESULT && event->result.first &&
        event->result.outcome != NEST_OUTCOME_LINK_LOST) {
        REQUIRE(simulation, event->result.id > model->answered_action,
                "action %u was answered after a later one", event->result.id);
        model->answered_action = event->result.id;
    }
    if (event->kind == NEST_EVENT_JOINED)
        notice_welcome(simulation, model, client);
    if (event->kind == NEST_EVENT_PLAYER || event->kind == NEST_EVENT_ATTRIBUTE ||
        event->kind == NEST_EVENT_EGG) {
        model->changed_tick = event->tick;
        model->backlog_tick = event->initial ? event->tick : model->backlog_tick;
        model->has_changed = true;
    }
}

static struct digest digest_of(const struct nest_client *client) {
    struct digest digest = {0};
    uint32_t player_count, egg_count;
    const struct nest_player *players = nest_client_players(client, &player_count);
    const struct nest_egg *eggs = nest_client_eggs(client, &egg_count);
    for (const struct nest_player *it = players; it < players + player_count; it++)
        digest_add_player(&digest, it->entity, it->carrying, it->chased, it->knocked_until_ms);
    for (const struct nest_egg *egg = eggs; egg < eggs + egg_count; egg++)
        digest_add_egg(&digest, egg->id, egg->state, egg->holder);
    return digest;
}

/* If it has heard nothing for longer than a message can take, nothing may have changed since. */
static uint32_t heard_tick(const struct client_model *model, const struct room_model *room) {
    uint32_t allowed_ticks = DELAY_SECONDS_MAX * room->tick_rate;
    return model->changed_tick + allowed_ticks < room->tick ? room->tick - allowed_ticks
                                                            : model->changed_tick;
}

static void check_digest(struct simulation *simulation, const struct client_model *model,
                         const struct room_model *room, uint32_t entity) {
    static const char *const names[TOPIC_COUNT] = {"the roster", "SAE_Carrying", "SAE_Chased",
                                                   "SAE_KnockedUntil", "the eggs"};
    uint32_t tick = heard_tick(model, room);
    const struct digest *truth = &room->digest[tick % DIGEST_TICKS];
    for (int topic = 0; topic < TOPIC_COUNT; topic++)
        ROOM_REQUIRE(simulation, room, model->digest.topics[topic] == truth->topics[topic],
                     "the client of player %u is wrong about %s as of tick %u", entity,
                     names[topic], tick);
}

static void check_position(struct simulation *simulation, const struct room_model *room,
                           const struct nest_body *body, uint32_t slot, double rounding_studs) {
    if (room->tick - body->tick >= PLACES_TICKS)
        return;
    struct vec2 truth = room->places[body->tick % PLACES_TICKS][slot];
    ROOM_REQUIRE(simulation, room,
                 fabs(body->position.x - truth.x) <= rounding_studs &&
                     fabs(body->position.z - truth.z) <= rounding_studs,
                 "a client has %u at [%g, %g] on tick %u, when it was at [%g, %g]", body->entity,
                 body->position.x, body->position.z, body->tick, truth.x, truth.z);
}

/* Its own body, and one other in turn. */
static void check_snapshots(struct simulation *simulation, struct client_model *model,
                            const struct room_model *room, const struct nest_client *client) {
    struct nest_self self;
    if (!nest_client_self(client, &self))
        return;
    struct nest_body body = {self.entity, self.server_tick, .position = self.server_position};
    check_position(simulation, room, &body, entity_index(self.entity), 0);
    model->next_slot = model->next_slot + 1 < room->body_count ? model->next_slot + 1 : 0;
    if (nest_client_body(client, model->next_slot, &body))
        check_position(simulation, room, &body, model->next_slot, POSE_ROUNDING_STUDS);
}

void client_model_check(struct simulation *simulation, struct client_model *model,
                        const struct nest_client *client) {
    if (client->state != NEST_PLAYING)
        return;
    REQUIRE(simulation, client->confirmations_repeated == 0,
            "player %" PRIu64 " was sent a confirmation twice", nest_client_profile(client)->id);
    const struct room_model *room = room_model_find(simulation, model->room_instance);
    REQUIRE(simulation, room, "player %" PRIu64 " plays in a room that is long gone",
            nest_client_profile(client)->id);
    if (model->has_changed)
        model->digest = digest_of(client);
    model->has_changed = false;
    check_digest(simulation, model, room, client->entity);
    check_snapshots(simulation, model, room, client);
}

/* On a link that loses much, bases wait for as long as other messages do. */
static bool has_backlog(const struct simulation *simulation, const struct nest_client *client) {
    enum { BACKLOG_BYTES = 2048 };
    const struct account *account = simulation->server
                                        ? account_by_player(server_accounts(simulation->server),
                                                            nest_client_profile(client)->id)
                                        : NULL;
    const struct member *member = account ? account_info(account)->member : NULL;
    return member_is_playing(member) &&
           connection_link_info(member_info(member)->connection).backlog_bytes > BACKLOG_BYTES;
}

void client_model_check_base(struct simulation *simulation, struct client_model *model,
                             const struct nest_client *client, bool is_clogged) {
    const struct room_model *room = room_model_find(simulation, model->room_instance);
    uint32_t player_count;
    const struct nest_player *players = nest_client_players(client, &player_count);
    if (client->state != NEST_PLAYING || player_count == 0)
        return;
    uint32_t entity = players[model->next_base++ % player_count].entity;
    if (is_clogged || (!nest_client_find_base(client, entity) && has_backlog(simulation, client)))
        model->backlog_tick = room->tick;
    uint32_t tick = heard_tick(model, room);
    check_base(simulation, room, client, entity, tick,
               tick <=
                   model->backlog_tick + BACKLOG_SECONDS_MAX * room->tick_rate + room->seat_count);
}
