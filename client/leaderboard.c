/* Asking for the leaderboard, and keeping the last one that came. */
#include <stdlib.h>

#include "client/client.h"
#include "client/untrusted.h"

/* The server ignores a client that asks much more often than this. */
enum { PAUSE_MS = 1000, LEADERS_MAX = 1000 };

struct nc_leaderboard {
    bool is_wanted, was_asked_for; /* the second, on this link */
    uint64_t next_request_ms;
    uint32_t leader_count;
    struct nest_leader *leaders;
};

const size_t nc_leaderboard_bytes = sizeof(struct nc_leaderboard);

void nc_leaderboard_free(struct nest_client *client) {
    free(client->leaderboard->leaders);
}

void nc_leaderboard_on_welcome(struct nest_client *client) {
    client->leaderboard->was_asked_for = false;
}

void nc_leaderboard_ask_if_due(struct nest_client *client) {
    struct nc_leaderboard *leaderboard = client->leaderboard;
    if (!leaderboard->is_wanted || leaderboard->was_asked_for || client->state != NEST_PLAYING ||
        client->socket->now_ms < leaderboard->next_request_ms)
        return;
    Nest__LeaderboardRequest request = NEST__LEADERBOARD_REQUEST__INIT;
    leaderboard->was_asked_for = true;
    NC_SEND_RELIABLE(client, LEADERBOARD, leaderboard, &request);
}

bool nest_client_request_leaderboard(struct nest_client *client) {
    if (client->state != NEST_PLAYING)
        return false;
    client->leaderboard->is_wanted = true;
    nc_leaderboard_ask_if_due(client);
    return true;
}

static bool leader_from_message(const Nest__Leaderboard__Entry *from, struct nest_leader *to) {
    return TAKE_ANY(player) && TAKE_TEXT(name) && TAKE(speed, is_count) && TAKE(coins, is_count) &&
           TAKE(eggs_delivered, is_count);
}

enum nest_error nc_leaderboard_read(struct nest_client *client, const Nest__Leaderboard *board) {
    struct nc_leaderboard *leaderboard = client->leaderboard;
    if (board->n_entries > LEADERS_MAX)
        return NEST_ERROR_BAD_MESSAGE;
    struct nest_leader *leaders = calloc(board->n_entries + 1, sizeof *leaders); /* never 0 */
    if (!leaders)
        return NEST_ERROR_NO_MEMORY;
    for (size_t i = 0; i < board->n_entries; i++) {
        if (!leader_from_message(board->entries[i], &leaders[i])) {
            free(leaders);
            return NEST_ERROR_BAD_MESSAGE;
        }
    }
    free(leaderboard->leaders);
    leaderboard->leaders = leaders;
    leaderboard->leader_count = (uint32_t)board->n_entries;
    leaderboard->is_wanted = leaderboard->was_asked_for = false;
    leaderboard->next_request_ms = client->socket->now_ms + PAUSE_MS;
    return nc_emit(client, (struct nest_event){.kind = NEST_EVENT_LEADERBOARD});
}

const struct nest_leader *nest_client_leaderboard(const struct nest_client *client,
                                                  uint32_t *count) {
    *count = client->leaderboard->leader_count;
    return client->leaderboard->leaders;
}
