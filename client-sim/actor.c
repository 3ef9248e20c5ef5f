#include "client-sim/actor.h"

#include "client-sim/checker.h"

#include <stdlib.h>

/* Each bot checks its own body on every tick, and the others' a few at a time. */
enum { BODIES_CHECKED_A_TICK = 3 };

struct actor {
    struct nest_client *client;
    struct bot *bot;
    struct checker *checker; /* NULL until joined */
    struct tally *tally;
    uint32_t entity, next_slot;
    bool is_closed;
    uint64_t measured_ms, snapshots; /* as of the last step */
};

enum nest_error actor_create(const struct actor_options *options, uint64_t now_ms,
                             struct actor **actor) {
    struct actor *made = calloc(1, sizeof *made);
    if (!made)
        return NEST_ERROR_NO_MEMORY;
    made->tally = options->tally;
    enum nest_error error =
        nest_client_connect(options->socket, &options->client, now_ms, &made->client);
    if (error == NEST_OK) {
        made->bot = bot_create(options->atlas, made->client, &options->bot);
        if (!made->bot)
            error = NEST_ERROR_NO_MEMORY;
    }
    if (error == NEST_OK)
        *actor = made;
    else
        actor_destroy(made);
    return error;
}

void actor_destroy(struct actor *actor) {
    if (!actor)
        return;
    checker_destroy(actor->checker);
    if (actor->bot)
        bot_destroy(actor->bot);
    if (actor->client)
        nest_client_destroy(actor->client);
    free(actor);
}

static bool notice_joined(struct actor *actor, const struct nest_event *event, uint64_t now_ms) {
    actor->entity = event->entity;
    actor->measured_ms = now_ms;
    actor->tally->counts[COUNT_JOINED]++;
    actor->checker = checker_create(&(struct checker_options){
        .rules = nest_client_rules(actor->client),
        .map = nest_client_map(actor->client),
        .room = nest_client_room(actor->client),
        .violations = &actor->tally->violations,
    });
    return actor->checker != NULL;
}

static void notice_closed(struct actor *actor, const struct nest_event *event) {
    actor->is_closed = true;
    if (event->change != NEST_OK)
        actor->tally->counts[actor->checker ? COUNT_DISCONNECTS : COUNT_JOIN_FAILURES]++;
    if (event->change == NEST_ERROR_BAD_MESSAGE)
        violations_add(&actor->tally->violations, VIOLATION_BAD_MESSAGE, event->text);
}

static bool take_events(struct actor *actor, uint64_t now_ms) {
    struct nest_event event;
    while (nest_client_next_event(actor->client, &event)) {
        if (event.kind == NEST_EVENT_JOINED && !notice_joined(actor, &event, now_ms))
            return false;
        if (event.kind == NEST_EVENT_CLOSED)
            notice_closed(actor, &event);
        if (actor->checker) {
            checker_notice(actor->checker, &event);
            tally_notice(actor->tally, actor->entity, &event);
        }
        bot_notice(actor->bot, &event);
    }
    return true;
}

static void check_room(struct actor *actor) {
    checker_settle(actor->checker);
    struct nest_self self;
    if (nest_client_self(actor->client, &self))
        checker_see_self(actor->checker, &self);

    uint32_t slot_count = nest_client_slot_count(actor->client);
    for (uint32_t i = 0; i < BODIES_CHECKED_A_TICK && i < slot_count; i++) {
        struct nest_body body;
        actor->next_slot = (actor->next_slot + 1) % slot_count;
        if (nest_client_body(actor->client, actor->next_slot, &body))
            checker_see_body(actor->checker, &body);
    }
}

static void measure(struct actor *actor, uint64_t now_ms) {
    struct nest_status status;
    nest_client_status(actor->client, &status);
    if (status.state != NEST_PLAYING)
        return;
    struct measures *measures = &actor->tally->measures;
    measures->playing_ms += now_ms - actor->measured_ms;
    measures->snapshots += status.snapshots - actor->snapshots;
    histogram_add(&measures->round_trip, status.round_trip_ms);
    actor->measured_ms = now_ms;
    actor->snapshots = status.snapshots;
}

bool actor_step(struct actor *actor, uint64_t now_ms) {
    if (!take_events(actor, now_ms))
        return false;
    if (!actor->checker || actor->is_closed)
        return true;
    check_room(actor);
    measure(actor, now_ms);
    return bot_think(actor->bot);
}

struct nest_client *actor_client(const struct actor *actor) {
    return actor->client;
}

bool actor_has_joined(const struct actor *actor) {
    return actor->checker != NULL;
}

bool actor_is_closed(const struct actor *actor) {
    return actor->is_closed;
}
