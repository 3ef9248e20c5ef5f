/* One client's life: connecting, coming back after a lost link, and every way of ending. */
#include <sodium.h>
#include <stdlib.h>

#include "client/client.h"
#include "client/socket_transport.h"

enum {
    CONNECT_MAX_MS = 10000,
    LEAVE_MAX_MS = 2000,
    SILENCE_MAX_MS = 2000,
    SILENCE_MIN_TICKS = 4,

    RETRY_OPEN_MAX_MS = 2000, /* ENet's own resends are too far apart by then */
    RETRY_JOIN_MAX_MS = 6000,
    BACK_OFF_MIN_MS = 125,
    BACK_OFF_DOUBLINGS = 4,
    STEADY_MS = 10000,
    BEYOND_GRACE_MS = 10000,

    /* Through a restart a whole room waits for its slowest player, so tries come thick and fast. */
    HOLD_MAX_SECONDS = 3600,
    HOLD_BACK_OFF_MS = 100,
    HOLD_OPEN_MIN_MS = 150,
    HOLD_OPEN_MIN_TICKS = 4, /* as each end reads its socket only once a tick */
    HOLD_OPEN_GROWTH_MS = 25,
    HOLD_OPEN_MAX_MS = 1000,

    /* A server of a fleet may sit on a Join for 7 s, until a dead one's lease has run out. */
    FLEET_JOIN_MAX_MS = 8500,
    FLEET_SEARCH_MS = 20000,
    FLEET_BACK_OFF_DOUBLINGS = 2,

    /* While a server keeps saying that it is at work on the Join. */
    WAITING_SILENCE_MS = 3000,
    WAITING_MAX_MS = 120000,
};

/* ---- Beginning and ending */

static void wipe_and_free(struct nest_client *client) {
    sodium_memzero(client, sizeof *client);
    free(client);
}

enum nest_error nest_client_connect(struct nest_socket *socket, const struct nest_options *options,
                                    uint64_t now_ms, struct nest_client **client) {
    *client = NULL;
    struct nest_client *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return NEST_ERROR_NO_MEMORY;
    fresh->socket = socket;
    course_start(&fresh->course, options);
    enum nest_error error = identity_from_options(&fresh->identity, options);
    if (!error &&
        (socket->open_count == socket->transport->link_count || !attempt_begin(fresh, now_ms)))
        error = NEST_ERROR_SOCKET_FULL;
    if (error) {
        wipe_and_free(fresh);
        return error;
    }
    fresh->lost_ms = now_ms;
    fresh->deadline_ms = now_ms + CONNECT_MAX_MS;
    fresh->give_up_ms = now_ms + FLEET_SEARCH_MS;

    fresh->next = socket->clients;
    fresh->back = &socket->clients;
    if (fresh->next)
        fresh->next->back = &fresh->next;
    socket->open_count++;
    *client = socket->clients = fresh;
    return NEST_OK;
}

static void drop_link(struct nest_client *client) {
    struct transport *transport = client->socket->transport;
    if (client->attempt.phase == PHASE_DOWN)
        return;
    transport->ops->drop(transport, client->attempt.link, 0);
    attempt_forget(client);
}

/* Whatever ends a connection that we were leaving, we have left. */
static void end(struct nest_client *client, enum nest_error error) {
    drop_link(client);
    client->error = client->state == NEST_LEAVING ? NEST_OK : error;
    client->state = NEST_CLOSED;
    client->socket->open_count--;
}

void nest_client_leave(struct nest_client *client) {
    if (client->state == NEST_LEAVING || client->state == NEST_CLOSED)
        return;
    Nest__Leave leave = NEST__LEAVE__INIT;
    if (client->attempt.phase < PHASE_JOINING || !CLIENT_TELL(client, LEAVE, leave, &leave)) {
        end(client, NEST_OK);
        return;
    }
    client->state = NEST_LEAVING;
    client->deadline_ms = client->socket->now_ms + LEAVE_MAX_MS;
}

/* The server takes only a sealed Leave for a leave, so the link is closed behind it, not cut. */
static void leave_without_waiting(struct nest_client *client) {
    struct transport *transport = client->socket->transport;
    nest_client_leave(client);
    if (client->state == NEST_CLOSED)
        return;
    transport->ops->close(transport, client->attempt.link, NEST_GOODBYE_LEFT);
    transport->ops->flush(transport, client->socket->now_ms);
    attempt_forget(client);
    end(client, NEST_OK);
}

void nest_client_destroy(struct nest_client *client) {
    if (!client)
        return;
    leave_without_waiting(client);
    *client->back = client->next;
    if (client->next)
        client->next->back = client->back;

    event_queue_free(&client->events);
    room_view_free(&client->view);
    map_release(&client->socket->maps, client->map);
    holdings_free(&client->holdings);
    free(client->slots);
    free(client->newest);
    display_clear(&client->display);
    free(client->leaders);
    free(client->goodbye_text);
    wipe_and_free(client);
}

static const char *closing_text(const struct nest_client *client, enum nest_error error) {
    return client->goodbye_text ? client->goodbye_text : ending_text(error, client->goodbye);
}

/* ---- Coming back */

/* This server will not have us, but another might. */
static bool is_turned_away(const struct nest_client *client, enum nest_error error) {
    if (error != NEST_ERROR_GOODBYE)
        return error == NEST_ERROR_BAD_REDIRECT;
    return client->goodbye == NEST_GOODBYE_SHUTTING_DOWN ||
           client->goodbye == NEST_GOODBYE_DRAINING ||
           client->goodbye == NEST_GOODBYE_TOO_MANY_ROOMS ||
           client->goodbye == NEST_GOODBYE_SERVER_FULL || client->goodbye == NEST_GOODBYE_ELSEWHERE;
}

/* Only the server that has our character can do without the database, or with a ticket alone. */
static bool needs_home(const struct nest_client *client) {
    return client->identity.has_ticket && !course_is_home(&client->course) &&
           (client->goodbye == NEST_GOODBYE_STORE_UNAVAILABLE ||
            client->goodbye == NEST_GOODBYE_TOKEN_EXPIRED);
}

/* A first join takes a refusal as its answer, unless it was sent to a server that is going. */
static bool is_worth_asking_again(const struct nest_client *client, enum nest_error error) {
    return client->course.is_astray &&
           (error == NEST_ERROR_NO_ANSWER || client->goodbye == NEST_GOODBYE_SHUTTING_DOWN);
}

static bool is_worth_another_try(const struct nest_client *client, enum nest_error error,
                                 bool is_from_the_server) {
    if (client->attempt.was_redirected)
        return true;
    if (client->state == NEST_CONNECTING)
        return is_worth_asking_again(client, error);
    if (client->state != NEST_PLAYING && client->state != NEST_RECONNECTING)
        return false;
    if (course_has_others(&client->course) && is_turned_away(client, error))
        return true;
    if (error != NEST_ERROR_GOODBYE)
        return error == NEST_ERROR_CONNECTION_LOST || error == NEST_ERROR_BAD_SEAL;
    if (!is_from_the_server)
        return true;

    switch (client->goodbye) {
    case NEST_GOODBYE_TOO_SLOW:
    case NEST_GOODBYE_BAD_SEAL:
        return true;
    case NEST_GOODBYE_SHUTTING_DOWN:
        return client->hold_seconds > 0;
    case NEST_GOODBYE_TOKEN_EXPIRED:
        return needs_home(client) && !client->was_token_refused;
    /* These refuse one try for a passing cause, such as our own dead links. */
    case NEST_GOODBYE_SERVER_FULL:
    case NEST_GOODBYE_JOIN_TIMEOUT:
    case NEST_GOODBYE_TOO_MANY_CONNECTIONS:
    case NEST_GOODBYE_STORE_UNAVAILABLE:
        return client->state == NEST_RECONNECTING;
    default:
        return false;
    }
}

static enum nest_error begin_reconnecting(struct nest_client *client, enum nest_error cause) {
    uint64_t now_ms = client->socket->now_ms;
    client->state = NEST_RECONNECTING;
    client->lost_ms = now_ms;
    client->give_up_ms = now_ms + (uint64_t)(client->rules.grace_seconds * 1000) +
                         (course_has_others(&client->course) ? FLEET_SEARCH_MS : BEYOND_GRACE_MS);
    if (now_ms - client->welcomed_ms >= STEADY_MS)
        client->failures = 0;

    struct nest_event event = {.kind = NEST_EVENT_RECONNECTING,
                               .tick = client->prediction.server_tick,
                               .change = cause,
                               .number = client->goodbye,
                               .text = closing_text(client, cause)};
    enum nest_error error = client_abandon_actions(client);
    return error ? error : event_queue_add(&client->events, &event);
}

static struct link_info describe_link(const struct nest_client *client) {
    const struct transport *transport = client->socket->transport;
    struct link_info link = {0};
    if (client->attempt.phase != PHASE_DOWN)
        transport->ops->describe(transport, client->attempt.link, &link);
    return link;
}

static void begin_holding_on(struct nest_client *client) {
    uint64_t seconds =
        client->hold_seconds < HOLD_MAX_SECONDS ? client->hold_seconds : HOLD_MAX_SECONDS;
    client->is_holding_on = true;
    client->give_up_ms = client->socket->now_ms + seconds * 1000 + RETRY_JOIN_MAX_MS;
    client->failures = 0;
}

static void stop_waiting_for_server(struct nest_client *client) {
    client->is_holding_on = false;
    client->has_server_stopped = true;
    client->hold_seconds = client->failures = 0;
    client->give_up_ms = client->socket->now_ms + FLEET_SEARCH_MS;
}

static uint64_t join_max_ms(const struct nest_client *client) {
    return course_has_others(&client->course) ? FLEET_JOIN_MAX_MS : RETRY_JOIN_MAX_MS;
}

/* It grows, lest a server that is slow with everybody arriving at once never be waited for. */
static uint64_t open_max_ms(const struct nest_client *client) {
    if (!client->is_holding_on)
        return RETRY_OPEN_MAX_MS;
    uint64_t few_ticks_ms = HOLD_OPEN_MIN_TICKS * 1000 / client->rules.tick_rate;
    uint64_t wait_ms = (few_ticks_ms > HOLD_OPEN_MIN_MS ? few_ticks_ms : HOLD_OPEN_MIN_MS) +
                       (uint64_t)HOLD_OPEN_GROWTH_MS * client->failures;
    return (wait_ms < HOLD_OPEN_MAX_MS ? wait_ms : HOLD_OPEN_MAX_MS) + client->round_trip_ms;
}

/* In a fleet the next try is at another server, which this one's silence says nothing about. */
static uint32_t doublings_max(const struct nest_client *client) {
    if (!course_has_others(&client->course))
        return BACK_OFF_DOUBLINGS;
    return client->goodbye != NEST_GOODBYE_NONE ? FLEET_BACK_OFF_DOUBLINGS : 0;
}

/* The first try is at once, as the character stands helpless. Later ones are spread out by player,
 * so that a whole server's worth do not keep arriving together. */
static uint64_t back_off_ms(const struct nest_client *client) {
    if (client->is_holding_on)
        return client->goodbye != NEST_GOODBYE_NONE ? HOLD_BACK_OFF_MS : 0;
    if (client->failures == 0)
        return 0;
    uint32_t doublings = client->failures - 1, most = doublings_max(client);
    uint64_t least_ms = (uint64_t)BACK_OFF_MIN_MS << (doublings < most ? doublings : most);
    return least_ms + client->holdings.profile.id * 7919 % (least_ms / 2);
}

static void plan_next_try(struct nest_client *client, bool has_lost_link) {
    if (client->hold_seconds > 0 && !client->is_holding_on)
        begin_holding_on(client);
    if (has_lost_link || client->is_holding_on || needs_home(client))
        course_go_home(&client->course);
    else
        course_move_on(&client->course);
    client->was_token_refused |= client->goodbye == NEST_GOODBYE_TOKEN_EXPIRED;
    client->deadline_ms = client->socket->now_ms + back_off_ms(client);
    client->failures++;
}

static void fail(struct nest_client *client, enum nest_error cause, bool is_from_the_server) {
    if (!is_worth_another_try(client, cause, is_from_the_server)) {
        end(client, cause);
        return;
    }
    bool was_playing = client->state == NEST_PLAYING;
    bool was_redirected = client->attempt.was_redirected;
    bool has_stopped_for_good = is_from_the_server && client->hold_seconds == 0 &&
                                client->goodbye == NEST_GOODBYE_SHUTTING_DOWN;
    drop_link(client);
    enum nest_error error = was_playing ? begin_reconnecting(client, cause) : NEST_OK;
    if ((has_stopped_for_good && was_playing) ||
        (client->is_holding_on && (has_stopped_for_good || was_redirected)))
        stop_waiting_for_server(client);
    if (was_redirected)
        client->deadline_ms = client->socket->now_ms;
    else
        plan_next_try(client,
                      was_playing && !(is_from_the_server && is_turned_away(client, cause)));

    client->goodbye = NEST_GOODBYE_NONE;
    free(client->goodbye_text);
    client->goodbye_text = NULL;
    if (error)
        end(client, error);
}

void client_cut_link(struct nest_client *client) {
    if (client->state != NEST_CLOSED)
        fail(client, NEST_ERROR_CONNECTION_LOST, false);
}

static enum nest_error silence_error(const struct nest_client *client) {
    return client->state == NEST_CONNECTING ? NEST_ERROR_NO_ANSWER : NEST_ERROR_CONNECTION_LOST;
}

static void give_up(struct nest_client *client) {
    if (client->is_holding_on && course_has_others(&client->course)) {
        stop_waiting_for_server(client);
    } else if (client->is_holding_on || client->has_server_stopped) {
        client->goodbye = NEST_GOODBYE_SHUTTING_DOWN;
        end(client, NEST_ERROR_GOODBYE);
    } else {
        end(client, silence_error(client));
    }
}

/* The server that is going acknowledges too, and its goodbye may be lost. Only a handshake's answer
 * proves the new one; a plain link has nothing better to go by. False if there is no more time. */
static bool extend_trial(struct nest_client *client) {
    struct attempt *attempt = &client->attempt;
    if (!attempt->is_on_trial || attempt->phase == PHASE_WELCOMED)
        return false;
    if (!attempt->is_sealed &&
        (describe_link(client).backlog_bytes > 0 || attempt->was_trial_extended))
        return false;

    attempt->was_trial_extended = true;
    attempt->is_on_trial = !attempt->is_sealed && !client->identity.is_plain;
    client->deadline_ms =
        client->socket->now_ms + (attempt->is_on_trial ? HOLD_OPEN_MAX_MS : join_max_ms(client));
    return true;
}

void client_wait_longer(struct nest_client *client) {
    uint64_t until_ms = client->socket->now_ms + WAITING_SILENCE_MS;
    if (until_ms > client->lost_ms + WAITING_MAX_MS)
        return;
    if (client->deadline_ms < until_ms)
        client->deadline_ms = until_ms;
    if (client->give_up_ms < until_ms)
        client->give_up_ms = until_ms;
}

/* All along, as a link that has closed behind its Goodbye can no longer be asked. */
static void measure_round_trip(struct nest_client *client) {
    struct link_info link = describe_link(client);
    client->round_trip_ms = link.round_trip_ms + 3 * link.round_trip_variance_ms;
}

/* Each try has a deadline of its own, within give_up_ms. */
static bool is_searching(const struct nest_client *client) {
    return client->state == NEST_RECONNECTING ||
           (client->state == NEST_CONNECTING && client->course.is_astray);
}

void client_check_deadline(struct nest_client *client) {
    uint64_t now_ms = client->socket->now_ms;
    if (client->state == NEST_PLAYING)
        measure_round_trip(client);
    if (is_searching(client) && now_ms >= client->give_up_ms)
        give_up(client);
    if (client->state == NEST_CLOSED || now_ms < client->deadline_ms)
        return;
    if (client->attempt.phase == PHASE_DOWN && attempt_begin(client, now_ms))
        client->deadline_ms = now_ms + open_max_ms(client);
    else if (!extend_trial(client))
        fail(client, silence_error(client), false);
}

/* ---- The link's news */

static uint64_t silence_max_ms(const struct nest_client *client) {
    uint64_t few_ticks_ms = SILENCE_MIN_TICKS * 1000 / client->rules.tick_rate;
    return few_ticks_ms > SILENCE_MAX_MS ? few_ticks_ms : SILENCE_MAX_MS;
}

static void receive(struct nest_client *client, const struct transport_event *packet) {
    bool was_playing = client->state == NEST_PLAYING;
    uint64_t snapshots_before = client->snapshots;
    enum nest_error error = client_read(client, *packet);
    if (error)
        fail(client, error, client->attempt.is_sealed || client->identity.is_plain);
    else if (client->state == NEST_PLAYING &&
             (!was_playing || client->snapshots > snapshots_before))
        client->deadline_ms = client->socket->now_ms + silence_max_ms(client);
}

void client_handle(struct nest_client *client, const struct transport_event *event) {
    if (event->kind == LINK_RECEIVED) {
        receive(client, event);
    } else if (event->kind == LINK_OPENED) {
        attempt_greet(client);
        client->attempt.is_on_trial = client->is_holding_on;
        if (is_searching(client))
            client->deadline_ms =
                client->socket->now_ms +
                (client->is_holding_on ? open_max_ms(client) : join_max_ms(client));
    } else {
        /* ENet's reason is not sealed. A server that means it has sent a Goodbye first. */
        attempt_forget(client);
        client->goodbye = event->reason;
        fail(client, event->reason ? NEST_ERROR_GOODBYE : silence_error(client),
             client->identity.is_plain);
    }
}

/* ---- Telling the caller */

void nest_client_status(const struct nest_client *client, struct nest_status *status) {
    *status = (struct nest_status){
        .state = client->state,
        .error = client->error,
        .goodbye = client->goodbye,
        .round_trip_ms = describe_link(client).round_trip_ms,
        .snapshots = client->snapshots,
        .text = client->state == NEST_CLOSED ? closing_text(client, client->error) : "",
        .snapshots_refused = client->snapshots_refused,
        .reconnects = client->reconnects,
        .confirmations_repeated = client->confirmations_repeated,
    };
}

/* The last event is made up here rather than queued, as a full queue can be the very cause. */
bool nest_client_next_event(struct nest_client *client, struct nest_event *event) {
    if (event_queue_take(&client->events, event))
        return true;
    if (client->state != NEST_CLOSED || client->close_was_reported)
        return false;
    client->close_was_reported = true;
    *event = (struct nest_event){.kind = NEST_EVENT_CLOSED,
                                 .tick = client->prediction.server_tick,
                                 .change = client->error,
                                 .number = client->goodbye,
                                 .text = closing_text(client, client->error)};
    return true;
}
