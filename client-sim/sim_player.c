#include "client-sim/sim_player.h"

#include "client-sim/audit.h"
#include "client-sim/checker.h"
#include "client/socket_transport.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Each bot checks its own body on every tick, and the others' a few at a time. It moves on by half
 * of those, so that it sees each on two ticks in a row, which a creature's speed needs. */
enum { BODIES_CHECKED_A_TICK = 4 };

enum { CONFIRMATION_TIMEOUT_MS = 5000, ROOM_LABEL_SIZE = 80 };

struct sim_player {
    struct nest_client *client;
    struct bot *bot;
    struct checker *checker; /* NULL unless it is in a room, with a live link */
    struct audit *audit;
    struct sim_counters *counters;
    FILE *ledger;
    uint32_t entity, next_slot;
    bool has_joined, is_closed, is_waiting_to_leave, has_mods;
    uint64_t began_ms, leave_by_ms;
    uint64_t measured_ms, snapshots, skipped_ticks; /* as of the last step */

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

enum nest_error sim_player_create(const struct sim_player_options *options, uint64_t now_ms,
                                  struct sim_player **player) {
    struct sim_player *made = calloc(1, sizeof *made);
    if (!made)
        return NEST_ERROR_NO_MEMORY;
    made->counters = options->counters;
    made->ledger = options->ledger;
    made->began_ms = now_ms;
    made->has_mods = options->bot.plays_mods;
    made->outages = options->outages;
    made->outage.bot = options->number;
    enum nest_error error =
        nest_client_connect(options->socket, &options->client, now_ms, &made->client);
    if (error == NEST_OK) {
        made->bot = bot_create(options->nav_cache, made->client, &options->bot);
        made->audit = audit_create(options->client.secret || options->client.token,
                                   &made->counters->violations);
        if (!made->bot || !made->audit)
            error = NEST_ERROR_NO_MEMORY;
    }
    if (error == NEST_OK)
        *player = made;
    else
        sim_player_destroy(made);
    return error;
}

void sim_player_destroy(struct sim_player *player) {
    if (!player)
        return;
    checker_destroy(player->checker);
    audit_destroy(player->audit);
    bot_destroy(player->bot);
    nest_client_destroy(player->client);
    free(player);
}

bool sim_player_is_carrying(const struct sim_player *player) {
    const struct nest_player *seen = nest_client_find_player(player->client, player->entity);
    return seen && seen->carrying;
}

static void begin_outage(struct sim_player *player, enum outage_cause cause) {
    if (player->is_out)
        return;
    player->is_out = true;
    player->outage.cause = cause;
    player->outage.from_ms = player->heard_ms;
}

static void end_outage(struct sim_player *player, uint64_t until_ms) {
    player->outage.until_ms = until_ms;
    if (player->is_out && player->outages)
        outages_add(player->outages, player->outage);
    player->is_out = false;
}

/* It counts as lost until it turns up, which can be after the next Welcome. */
static void note_egg_at_risk(struct sim_player *player) {
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(player->client, &count);
    for (uint32_t i = 0; i < count; i++)
        if (eggs[i].state == NEST_EGG_CARRIED && eggs[i].holder == player->entity)
            snprintf(player->egg_at_risk, sizeof player->egg_at_risk, "%s-%" PRIu32,
                     nest_client_room_instance(player->client), eggs[i].id);
    player->counters->counts[COUNT_CARRIERS_CUT_OFF]++;
    player->counters->counts[COUNT_CARRIERS_LOST]++;
}

static void recover_egg(struct sim_player *player) {
    player->egg_at_risk[0] = '\0';
    player->counters->counts[COUNT_CARRIERS_LOST]--;
}

/* Returns whether there were any more. */
static bool count_redirects(struct sim_player *player) {
    uint32_t more = nest_client_redirects(player->client) - player->redirects;
    player->redirects += more;
    player->counters->counts[COUNT_REDIRECTS] += more;
    return more > 0;
}

static void count_arrival(struct sim_player *player, const struct nest_event *event,
                          uint64_t now_ms) {
    uint64_t *counts = player->counters->counts;
    if (!player->has_joined) {
        counts[COUNT_JOINED]++;
        histogram_add(&player->counters->login, (uint32_t)(now_ms - player->began_ms));
    } else if (player->is_hopping) {
        counts[COUNT_HOPS]++;
    } else if (event->change == NEST_ARRIVED_RESUMED) {
        counts[COUNT_RESUMES]++;
    } else if (player->is_being_moved) {
        counts[COUNT_MOVES]++;
    } else {
        counts[COUNT_DISCONNECTS]++;
        counts[COUNT_REJOINS]++;
    }
}

static bool on_joined(struct sim_player *player, const struct nest_event *event, uint64_t now_ms) {
    count_arrival(player, event, now_ms);
    /* After a stall, the redirect that ends this stay may have come with its Welcome. */
    if (sim_player_is_playing(player))
        count_redirects(player);
    end_outage(player, now_ms);
    player->has_joined = true;
    player->entity = event->entity;
    player->measured_ms = player->heard_ms = now_ms;
    if (player->was_carrying && sim_player_is_carrying(player)) {
        player->counters->counts[COUNT_CARRIERS_RESUMED]++;
        recover_egg(player);
    }
    player->is_hopping = player->is_being_moved = player->was_carrying = false;

    /* Violations are told apart by their words, and each server has rooms of the same names. */
    snprintf(player->room, sizeof player->room, "%s (%s)", nest_client_room(player->client),
             nest_client_room_instance(player->client));
    player->checker = checker_create(&(struct checker_options){
        .rules = nest_client_rules(player->client),
        .map = nest_client_map(player->client),
        .room = player->room,
        .violations = &player->counters->violations,
        .has_mods = player->has_mods,
    });
    return player->checker != NULL;
}

static void leave_room(struct sim_player *player, enum outage_cause cause) {
    checker_destroy(player->checker);
    player->checker = NULL;
    player->seen_tick = 0;
    begin_outage(player, cause);
}

static void on_reconnecting(struct sim_player *player) {
    player->is_being_moved = count_redirects(player);
    leave_room(player, player->is_being_moved ? OUTAGE_MOVE : OUTAGE_CUT);
    player->is_paused = player->moved_ms != 0;
    /* One that is logging in elsewhere has given up its character, and whatever that picks up. */
    player->was_carrying = !player->is_hopping && sim_player_is_carrying(player);
    if (player->was_carrying)
        note_egg_at_risk(player);
    /* Two clients that both look for a seat would take it from each other. */
    if (player->is_hopping)
        nest_client_leave(player->client);
}

static void on_closed(struct sim_player *player, const struct nest_event *event) {
    count_redirects(player);
    if (event->change == NEST_ERROR_BAD_MESSAGE)
        violations_add(&player->counters->violations, VIOLATION_BAD_MESSAGE, event->text);
    if (player->is_hopping) {
        leave_room(player, OUTAGE_HOP);
        return;
    }
    player->is_closed = true;
    bool was_reconnecting = player->has_joined && !player->checker;
    if (event->change == NEST_OK && !was_reconnecting)
        return;
    player->counters->counts[player->has_joined ? COUNT_DISCONNECTS : COUNT_JOIN_FAILURES]++;
    if (player->has_joined)
        begin_outage(player, OUTAGE_CUT);
    end_outage(player, OUTAGE_NEVER_ENDED);
}

static void on_confirmed(struct sim_player *player, const struct nest_item *item) {
    if (player->ledger)
        fprintf(player->ledger, "%" PRIu64 " %s\n", nest_client_profile(player->client)->id,
                item->id);
    if (strcmp(item->id, player->egg_at_risk) == 0)
        recover_egg(player);
}

static bool take_event(struct sim_player *player, const struct nest_event *event, uint64_t now_ms) {
    if (event->kind == NEST_EVENT_JOINED && !on_joined(player, event, now_ms))
        return false;
    if (event->kind == NEST_EVENT_CLOSED)
        on_closed(player, event);
    if (event->kind == NEST_EVENT_RECONNECTING)
        on_reconnecting(player);
    if (event->kind == NEST_EVENT_CONFIRMED)
        on_confirmed(player, &event->item);

    if (player->checker)
        checker_handle_event(player->checker, event);
    sim_counters_add_event(player->counters, nest_client_map(player->client), player->entity,
                           event);
    bot_handle_event(player->bot, event);
    return audit_handle_event(player->audit, event);
}

static void time_pause(struct sim_player *player, uint32_t tick, uint64_t now_ms) {
    if (player->seen_tick != 0 && tick > player->seen_tick) {
        if (player->is_paused)
            histogram_add(&player->counters->pause, (uint32_t)(now_ms - player->moved_ms));
        player->is_paused = false;
        player->moved_ms = now_ms;
    }
    player->seen_tick = tick;
}

static void count_missed_snapshots(struct sim_player *player, uint32_t tick, uint64_t snapshots) {
    uint64_t came = snapshots - player->snapshots + nc_client_skipped_ticks(player->client) -
                    player->skipped_ticks;
    if (player->seen_tick != 0 && tick > player->seen_tick + came)
        player->counters->measures.snapshots_missed += tick - player->seen_tick - came;
}

static void check_room(struct sim_player *player, const struct nest_status *status,
                       uint64_t now_ms) {
    checker_end_update(player->checker);
    struct nest_self self;
    if (nest_client_self(player->client, &self)) {
        checker_see_self(player->checker, &self);
        count_missed_snapshots(player, self.server_tick, status->snapshots);
        time_pause(player, self.server_tick, now_ms);
    }

    uint32_t slot_count = nest_client_slot_count(player->client);
    for (uint32_t i = 0; i < BODIES_CHECKED_A_TICK && i < slot_count; i++) {
        struct nest_body body;
        if (nest_client_body(player->client, (player->next_slot + i) % slot_count, &body))
            checker_see_body(player->checker, &body);
    }
    player->next_slot += BODIES_CHECKED_A_TICK / 2;
}

static void measure(struct sim_player *player, const struct nest_status *status, uint64_t now_ms) {
    if (status->state != NEST_PLAYING)
        return;
    struct measures *measures = &player->counters->measures;
    measures->playing_ms += now_ms - player->measured_ms;
    measures->snapshots += status->snapshots - player->snapshots;
    histogram_add(&measures->round_trip, status->round_trip_ms);
    player->measured_ms = now_ms;
    if (status->snapshots > player->snapshots)
        player->heard_ms = now_ms;
    measures->snapshots_skipped += nc_client_skipped_ticks(player->client) - player->skipped_ticks;
    player->skipped_ticks = nc_client_skipped_ticks(player->client);
    player->snapshots = status->snapshots;
}

/* An egg in hand in the safe zone is as good as delivered (C7). */
static bool awaits_confirmation(const struct sim_player *player) {
    struct nest_self self;
    if (!player->checker || !nest_client_self(player->client, &self))
        return false;
    return audit_awaits_confirmation(player->audit) ||
           (sim_player_is_carrying(player) &&
            self.position.x <= nest_client_map(player->client)->safe_x);
}

static bool play(struct sim_player *player, uint64_t now_ms) {
    struct nest_status status;
    nest_client_status(player->client, &status);
    check_room(player, &status, now_ms);
    measure(player, &status, now_ms);
    if (!audit_check_profile(player->audit, nest_client_profile(player->client), &status) ||
        !bot_think(player->bot, now_ms))
        return false;
    const char *on_sale = bot_item_on_sale(player->bot);
    if (on_sale)
        audit_expect_sale(player->audit, on_sale);
    return true;
}

void sim_player_prefetch(const struct sim_player *player) {
    bot_prefetch(player->bot);
    __builtin_prefetch(player->audit);
    if (player->checker)
        checker_prefetch(player->checker);
}

bool sim_player_step(struct sim_player *player, uint64_t now_ms) {
    for (struct nest_event event; nest_client_next_event(player->client, &event);)
        if (!take_event(player, &event, now_ms))
            return false;
    if (player->is_closed)
        return true;
    if (player->is_waiting_to_leave &&
        (now_ms >= player->leave_by_ms || !awaits_confirmation(player))) {
        player->is_waiting_to_leave = false;
        nest_client_leave(player->client);
    }
    return !player->checker || play(player, now_ms);
}

void sim_player_retire(struct sim_player *player, uint64_t now_ms) {
    bot_retire(player->bot);
    player->is_waiting_to_leave = true;
    player->leave_by_ms = now_ms + CONFIRMATION_TIMEOUT_MS;
}

void sim_player_begin_hop(struct sim_player *player) {
    player->is_hopping = true;
}

void sim_player_cancel_hop(struct sim_player *player) {
    player->is_hopping = false;
    if (player->checker)
        return;
    player->is_closed = true;
    player->counters->counts[COUNT_DISCONNECTS]++;
    end_outage(player, OUTAGE_NEVER_ENDED);
}

/* The library confirms what one client missed between links. This is the same between clients. */
static bool confirm_missed(struct sim_player *player, const struct nest_profile *before,
                           uint64_t waited_ms, uint64_t now_ms) {
    const struct nest_profile *profile = nest_client_profile(player->client);
    for (uint32_t i = 0; i < profile->item_count; i++) {
        struct nest_event event = {.kind = NEST_EVENT_CONFIRMED,
                                   .number = (int64_t)waited_ms,
                                   .item = profile->items[i],
                                   .text = ""};
        if (!event.item.gift && !audit_has_item(before, event.item.id) &&
            !take_event(player, &event, now_ms))
            return false;
    }
    return true;
}

/* The profile already had whatever was confirmed right behind the Welcome, so that is known. */
static bool take_first_events(struct sim_player *player, const struct nest_profile *before,
                              uint64_t now_ms) {
    for (struct nest_event event; nest_client_next_event(player->client, &event);) {
        bool is_known =
            event.kind == NEST_EVENT_CONFIRMED && !audit_has_item(before, event.item.id);
        if (!is_known && !take_event(player, &event, now_ms))
            return false;
    }
    return true;
}

static bool arrive_from_hop(struct sim_player *player, const struct nest_client *last,
                            uint64_t now_ms) {
    uint64_t waited_ms = now_ms - player->heard_ms;
    leave_room(player, OUTAGE_HOP);
    struct nest_event joined;
    return nest_client_next_event(player->client, &joined) && take_event(player, &joined, now_ms) &&
           confirm_missed(player, nest_client_profile(last), waited_ms, now_ms) &&
           take_first_events(player, nest_client_profile(last), now_ms);
}

bool sim_player_change_client(struct sim_player *player, struct nest_client *client,
                              uint64_t now_ms) {
    struct nest_client *last = player->client;
    count_redirects(player);
    player->client = client;
    player->snapshots = player->skipped_ticks = player->redirects = 0;
    bot_change_client(player->bot, client);
    audit_change_client(player->audit);
    bool good = !player->has_joined || arrive_from_hop(player, last, now_ms);
    nest_client_destroy(last);
    return good;
}

struct nest_client *sim_player_client(const struct sim_player *player) {
    return player->client;
}

const struct bot *sim_player_bot(const struct sim_player *player) {
    return player->bot;
}

bool sim_player_has_joined(const struct sim_player *player) {
    return player->has_joined;
}

bool sim_player_is_playing(const struct sim_player *player) {
    struct nest_status status;
    nest_client_status(player->client, &status);
    return status.state == NEST_PLAYING;
}

bool sim_player_is_closed(const struct sim_player *player) {
    return player->is_closed;
}
