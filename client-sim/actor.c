#include "client-sim/actor.h"

#include "client-sim/audit.h"
#include "client-sim/checker.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Each bot checks its own body on every tick, and the others' a few at a time. It moves on by half
 * of those, so that it sees each on two ticks in a row, which a creature's speed needs. */
enum { BODIES_CHECKED_A_TICK = 4 };

enum { CONFIRMATION_TIMEOUT_MS = 5000, ROOM_LABEL_SIZE = 80 };

struct actor {
    struct nest_client *client;
    struct bot *bot;
    struct checker *checker; /* NULL unless it is in a room, with a live link */
    struct audit *audit;
    struct tally *tally;
    FILE *ledger;
    uint32_t entity, next_slot;
    bool has_joined, is_closed, is_waiting_to_leave;
    uint64_t began_ms, leave_by_ms;
    uint64_t measured_ms, snapshots; /* as of the last step */

    uint64_t moved_ms;  /* when the room was last seen to take a step */
    uint32_t seen_tick; /* 0 until this link's first snapshot */
    bool is_paused, was_carrying;

    bool is_hopping, is_being_moved;
    uint32_t redirects; /* of this client's, those that are counted */
    uint64_t heard_ms;  /* of the last snapshot */
    struct outages *outages;
    struct outage outage;
    bool is_out;
    char egg_at_risk[sizeof((struct nest_item *)0)->id]; /* in hand when the link last went */
    char room[ROOM_LABEL_SIZE];
};

enum nest_error actor_create(const struct actor_options *options, uint64_t now_ms,
                             struct actor **actor) {
    struct actor *made = calloc(1, sizeof *made);
    if (!made)
        return NEST_ERROR_NO_MEMORY;
    made->tally = options->tally;
    made->ledger = options->ledger;
    made->began_ms = now_ms;
    made->outages = options->outages;
    made->outage.bot = options->number;
    enum nest_error error =
        nest_client_connect(options->socket, &options->client, now_ms, &made->client);
    if (error == NEST_OK) {
        made->bot = bot_create(options->atlas, made->client, &options->bot);
        made->audit =
            audit_create(options->client.secret || options->client.token, &made->tally->violations);
        if (!made->bot || !made->audit)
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
    audit_destroy(actor->audit);
    bot_destroy(actor->bot);
    if (actor->client)
        nest_client_destroy(actor->client);
    free(actor);
}

bool actor_is_carrying(const struct actor *actor) {
    const struct nest_player *seen = nest_client_find_player(actor->client, actor->entity);
    return seen && seen->carrying;
}

static void begin_outage(struct actor *actor, enum outage_cause cause) {
    if (actor->is_out)
        return;
    actor->is_out = true;
    actor->outage.cause = cause;
    actor->outage.from_ms = actor->heard_ms;
}

static void end_outage(struct actor *actor, uint64_t until_ms) {
    actor->outage.until_ms = until_ms;
    if (actor->is_out && actor->outages)
        outages_add(actor->outages, actor->outage);
    actor->is_out = false;
}

/* It counts as lost until it turns up, which can be after the next Welcome. */
static void note_egg_at_risk(struct actor *actor) {
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(actor->client, &count);
    for (uint32_t i = 0; i < count; i++)
        if (eggs[i].state == NEST_EGG_CARRIED && eggs[i].holder == actor->entity)
            snprintf(actor->egg_at_risk, sizeof actor->egg_at_risk, "%s-%" PRIu32,
                     nest_client_room_instance(actor->client), eggs[i].id);
    actor->tally->counts[COUNT_CARRIERS_CUT_OFF]++;
    actor->tally->counts[COUNT_CARRIERS_LOST]++;
}

static void recover_egg(struct actor *actor) {
    actor->egg_at_risk[0] = '\0';
    actor->tally->counts[COUNT_CARRIERS_LOST]--;
}

/* Returns whether there were any more. */
static bool count_redirects(struct actor *actor) {
    uint32_t more = nest_client_redirects(actor->client) - actor->redirects;
    actor->redirects += more;
    actor->tally->counts[COUNT_REDIRECTS] += more;
    return more > 0;
}

static void count_arrival(struct actor *actor, const struct nest_event *event, uint64_t now_ms) {
    uint64_t *counts = actor->tally->counts;
    if (!actor->has_joined) {
        counts[COUNT_JOINED]++;
        histogram_add(&actor->tally->login, (uint32_t)(now_ms - actor->began_ms));
    } else if (actor->is_hopping) {
        counts[COUNT_HOPS]++;
    } else if (event->change == NEST_ARRIVED_RESUMED) {
        counts[COUNT_RESUMES]++;
    } else if (actor->is_being_moved) {
        counts[COUNT_MOVES]++;
    } else {
        counts[COUNT_DISCONNECTS]++;
        counts[COUNT_REJOINS]++;
    }
}

static bool on_joined(struct actor *actor, const struct nest_event *event, uint64_t now_ms) {
    count_arrival(actor, event, now_ms);
    count_redirects(actor);
    end_outage(actor, now_ms);
    actor->has_joined = true;
    actor->entity = event->entity;
    actor->measured_ms = actor->heard_ms = now_ms;
    if (actor->was_carrying && actor_is_carrying(actor)) {
        actor->tally->counts[COUNT_CARRIERS_RESUMED]++;
        recover_egg(actor);
    }
    actor->is_hopping = actor->is_being_moved = actor->was_carrying = false;

    /* Violations are told apart by their words, and each server has rooms of the same names. */
    snprintf(actor->room, sizeof actor->room, "%s (%s)", nest_client_room(actor->client),
             nest_client_room_instance(actor->client));
    actor->checker = checker_create(&(struct checker_options){
        .rules = nest_client_rules(actor->client),
        .map = nest_client_map(actor->client),
        .room = actor->room,
        .violations = &actor->tally->violations,
    });
    return actor->checker != NULL;
}

static void leave_room(struct actor *actor, enum outage_cause cause) {
    checker_destroy(actor->checker);
    actor->checker = NULL;
    actor->seen_tick = 0;
    begin_outage(actor, cause);
}

static void on_reconnecting(struct actor *actor) {
    actor->is_being_moved = count_redirects(actor);
    leave_room(actor, actor->is_being_moved ? OUTAGE_MOVE : OUTAGE_CUT);
    actor->is_paused = actor->moved_ms != 0;
    /* One that is logging in elsewhere has given up its character, and whatever that picks up. */
    actor->was_carrying = !actor->is_hopping && actor_is_carrying(actor);
    if (actor->was_carrying)
        note_egg_at_risk(actor);
    /* Two clients that both look for a seat would take it from each other. */
    if (actor->is_hopping)
        nest_client_leave(actor->client);
}

static void on_closed(struct actor *actor, const struct nest_event *event) {
    count_redirects(actor);
    if (event->change == NEST_ERROR_BAD_MESSAGE)
        violations_add(&actor->tally->violations, VIOLATION_BAD_MESSAGE, event->text);
    if (actor->is_hopping) {
        leave_room(actor, OUTAGE_HOP);
        return;
    }
    actor->is_closed = true;
    bool was_reconnecting = actor->has_joined && !actor->checker;
    if (event->change == NEST_OK && !was_reconnecting)
        return;
    actor->tally->counts[actor->has_joined ? COUNT_DISCONNECTS : COUNT_JOIN_FAILURES]++;
    if (actor->has_joined)
        begin_outage(actor, OUTAGE_CUT);
    end_outage(actor, OUTAGE_NEVER_ENDED);
}

static void on_confirmed(struct actor *actor, const struct nest_item *item) {
    if (actor->ledger)
        fprintf(actor->ledger, "%" PRIu64 " %s\n", nest_client_profile(actor->client)->id,
                item->id);
    if (strcmp(item->id, actor->egg_at_risk) == 0)
        recover_egg(actor);
}

static bool take_event(struct actor *actor, const struct nest_event *event, uint64_t now_ms) {
    if (event->kind == NEST_EVENT_JOINED && !on_joined(actor, event, now_ms))
        return false;
    if (event->kind == NEST_EVENT_CLOSED)
        on_closed(actor, event);
    if (event->kind == NEST_EVENT_RECONNECTING)
        on_reconnecting(actor);
    if (event->kind == NEST_EVENT_CONFIRMED)
        on_confirmed(actor, &event->item);

    if (actor->checker)
        checker_handle_event(actor->checker, event);
    tally_notice(actor->tally, nest_client_map(actor->client), actor->entity, event);
    bot_notice(actor->bot, event);
    return audit_handle_event(actor->audit, event);
}

static void time_pause(struct actor *actor, uint32_t tick, uint64_t now_ms) {
    if (actor->seen_tick != 0 && tick > actor->seen_tick) {
        if (actor->is_paused)
            histogram_add(&actor->tally->pause, (uint32_t)(now_ms - actor->moved_ms));
        actor->is_paused = false;
        actor->moved_ms = now_ms;
    }
    actor->seen_tick = tick;
}

static void count_missed_snapshots(struct actor *actor, uint32_t tick, uint64_t snapshots) {
    uint64_t came = snapshots - actor->snapshots;
    if (actor->seen_tick != 0 && tick > actor->seen_tick + came)
        actor->tally->measures.snapshots_missed += tick - actor->seen_tick - came;
}

static void check_room(struct actor *actor, const struct nest_status *status, uint64_t now_ms) {
    checker_end_update(actor->checker);
    struct nest_self self;
    if (nest_client_self(actor->client, &self)) {
        checker_see_self(actor->checker, &self);
        count_missed_snapshots(actor, self.server_tick, status->snapshots);
        time_pause(actor, self.server_tick, now_ms);
    }

    uint32_t slot_count = nest_client_slot_count(actor->client);
    for (uint32_t i = 0; i < BODIES_CHECKED_A_TICK && i < slot_count; i++) {
        struct nest_body body;
        if (nest_client_body(actor->client, (actor->next_slot + i) % slot_count, &body))
            checker_see_body(actor->checker, &body);
    }
    actor->next_slot += BODIES_CHECKED_A_TICK / 2;
}

static void measure(struct actor *actor, const struct nest_status *status, uint64_t now_ms) {
    if (status->state != NEST_PLAYING)
        return;
    struct measures *measures = &actor->tally->measures;
    measures->playing_ms += now_ms - actor->measured_ms;
    measures->snapshots += status->snapshots - actor->snapshots;
    histogram_add(&measures->round_trip, status->round_trip_ms);
    actor->measured_ms = now_ms;
    if (status->snapshots > actor->snapshots)
        actor->heard_ms = now_ms;
    actor->snapshots = status->snapshots;
}

/* An egg in hand in the safe zone is as good as delivered (C7). */
static bool awaits_confirmation(const struct actor *actor) {
    struct nest_self self;
    if (!actor->checker || !nest_client_self(actor->client, &self))
        return false;
    const struct nest_player *seen = nest_client_find_player(actor->client, self.entity);
    return audit_awaits_confirmation(actor->audit) ||
           (seen && seen->carrying && self.position.x <= nest_client_map(actor->client)->safe_x);
}

static bool play(struct actor *actor, uint64_t now_ms) {
    struct nest_status status;
    nest_client_status(actor->client, &status);
    check_room(actor, &status, now_ms);
    measure(actor, &status, now_ms);
    if (!audit_check_profile(actor->audit, nest_client_profile(actor->client), &status) ||
        !bot_think(actor->bot))
        return false;
    const char *on_sale = bot_item_on_sale(actor->bot);
    if (on_sale)
        audit_expect_sale(actor->audit, on_sale);
    return true;
}

void actor_prefetch(const struct actor *actor) {
    bot_prefetch(actor->bot);
    __builtin_prefetch(actor->audit);
    if (actor->checker)
        checker_prefetch(actor->checker);
}

bool actor_step(struct actor *actor, uint64_t now_ms) {
    for (struct nest_event event; nest_client_next_event(actor->client, &event);)
        if (!take_event(actor, &event, now_ms))
            return false;
    if (actor->is_closed)
        return true;
    if (actor->is_waiting_to_leave &&
        (now_ms >= actor->leave_by_ms || !awaits_confirmation(actor))) {
        actor->is_waiting_to_leave = false;
        nest_client_leave(actor->client);
    }
    return !actor->checker || play(actor, now_ms);
}

void actor_retire(struct actor *actor, uint64_t now_ms) {
    bot_retire(actor->bot);
    actor->is_waiting_to_leave = true;
    actor->leave_by_ms = now_ms + CONFIRMATION_TIMEOUT_MS;
}

void actor_begin_hop(struct actor *actor) {
    actor->is_hopping = true;
}

void actor_cancel_hop(struct actor *actor) {
    actor->is_hopping = false;
    if (actor->checker)
        return;
    actor->is_closed = true;
    actor->tally->counts[COUNT_DISCONNECTS]++;
    end_outage(actor, OUTAGE_NEVER_ENDED);
}

/* The library confirms what one client missed between links. This is the same between clients. */
static bool confirm_missed(struct actor *actor, const struct nest_profile *before,
                           uint64_t waited_ms, uint64_t now_ms) {
    const struct nest_profile *profile = nest_client_profile(actor->client);
    for (uint32_t i = 0; i < profile->item_count; i++) {
        struct nest_event event = {.kind = NEST_EVENT_CONFIRMED,
                                   .number = (int64_t)waited_ms,
                                   .item = profile->items[i],
                                   .text = ""};
        if (!event.item.gift && !audit_has_item(before, event.item.id) &&
            !take_event(actor, &event, now_ms))
            return false;
    }
    return true;
}

/* The profile already had whatever was confirmed right behind the Welcome, so that is known. */
static bool take_first_events(struct actor *actor, const struct nest_profile *before,
                              uint64_t now_ms) {
    for (struct nest_event event; nest_client_next_event(actor->client, &event);) {
        bool is_known =
            event.kind == NEST_EVENT_CONFIRMED && !audit_has_item(before, event.item.id);
        if (!is_known && !take_event(actor, &event, now_ms))
            return false;
    }
    return true;
}

static bool arrive_from_hop(struct actor *actor, const struct nest_client *last, uint64_t now_ms) {
    uint64_t waited_ms = now_ms - actor->heard_ms;
    leave_room(actor, OUTAGE_HOP);
    struct nest_event joined;
    return nest_client_next_event(actor->client, &joined) && take_event(actor, &joined, now_ms) &&
           confirm_missed(actor, nest_client_profile(last), waited_ms, now_ms) &&
           take_first_events(actor, nest_client_profile(last), now_ms);
}

bool actor_change_client(struct actor *actor, struct nest_client *client, uint64_t now_ms) {
    struct nest_client *last = actor->client;
    count_redirects(actor);
    actor->client = client;
    actor->snapshots = actor->redirects = 0;
    bot_change_client(actor->bot, client);
    audit_change_client(actor->audit);
    bool good = !actor->has_joined || arrive_from_hop(actor, last, now_ms);
    nest_client_destroy(last);
    return good;
}

struct nest_client *actor_client(const struct actor *actor) {
    return actor->client;
}

const struct bot *actor_bot(const struct actor *actor) {
    return actor->bot;
}

bool actor_has_joined(const struct actor *actor) {
    return actor->has_joined;
}

bool actor_is_playing(const struct actor *actor) {
    struct nest_status status;
    nest_client_status(actor->client, &status);
    return status.state == NEST_PLAYING;
}

bool actor_is_closed(const struct actor *actor) {
    return actor->is_closed;
}
