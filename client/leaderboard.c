/* Asking for the leaderboard, and keeping the last one that came. */
#include <stdlib.h>

#include "client/client.h"
#include "client/untrusted.h"

/* The server ignores a client that asks much more often than this. */
enum { PAUSE_MS = 1000, LEADERS_MAX = 1000 };

void client_ask_for_leaderboard(struct nest_client *client) {
    if (!client->wants_leaderboard || client->attempt.has_asked_for_leaderboard ||
        client->state != NEST_PLAYING || client->socket->now_ms < client->next_leaderboard_ms)
        return;
    Nest__LeaderboardRequest request = NEST__LEADERBOARD_REQUEST__INIT;
    client->attempt.has_asked_for_leaderboard = true;
    CLIENT_TELL(client, LEADERBOARD, leaderboard, &request);
}

bool nest_client_request_leaderboard(struct nest_client *client) {
    if (client->state != NEST_PLAYING)
        return false;
    client->wants_leaderboard = true;
    client_ask_for_leaderboard(client);
    return true;
}

static bool leader_from_message(const Nest__Leaderboard__Entry *entry, struct nest_leader *leader) {
    *leader = (struct nest_leader){.player = entry->player,
                                   .speed = entry->speed,
                                   .coins = entry->coins,
                                   .eggs_delivered = entry->eggs_delivered};
    return copy_text(leader->name, sizeof leader->name, entry->name) && entry->speed >= 0 &&
           entry->coins >= 0 && entry->eggs_delivered >= 0;
}

enum nest_error client_read_leaderboard(struct nest_client *client,
                                        const Nest__Leaderboard *board) {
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
    free(client->leaders);
    client->leaders = leaders;
    client->leader_count = (uint32_t)board->n_entries;
    client->wants_leaderboard = client->attempt.has_asked_for_leaderboard = false;
    client->next_leaderboard_ms = client->socket->now_ms + PAUSE_MS;
    struct nest_event event = {.kind = NEST_EVENT_LEADERBOARD,
                               .tick = client->prediction.server_tick};
    return event_queue_add(&client->events, &event);
}

const struct nest_leader *nest_client_leaderboard(const struct nest_client *client,
                                                  uint32_t *count) {
    *count = client->leader_count;
    return client->leaders;
}
