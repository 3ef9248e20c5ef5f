#include "server/accounts/leaderboard.h"

#include "server/net/connection.h"
#include "server/replicate/build.h"

enum { FRESH_FOR_MS = 5 * SECOND_MS };

static void send_board(struct server *server, struct connection *connection) {
    struct arena *arena = server_fresh_arena(server);
    Nest__Leaderboard *board = BUILD(arena, leaderboard);
    BUILD_LIST(arena, board, entries, server->leaders.count);
    for (uint32_t i = 0; i < server->leaders.count; i++) {
        const struct player_summary *player = &server->leaders.list[i];
        Nest__Leaderboard__Entry *entry = board->entries[i] = BUILD(arena, leaderboard__entry);
        entry->player = player->id;
        entry->name = wire_text(player->name);
        entry->speed = player->speed;
        entry->coins = player->coins;
        entry->eggs_delivered = player->eggs_delivered;
    }
    connection->awaits_leaderboard = false;
    CONNECTION_SEND(server, connection, LEADERBOARD, leaderboard, board);
}

static void answer_if_due(struct server *server, struct connection *connection) {
    if (connection->awaits_leaderboard && !server->leaders.is_being_fetched &&
        bucket_take(&connection->leaderboards, (struct rate){4, 4 * SECOND_MS}, server->now_ms))
        send_board(server, connection);
}

void leaderboard_answer_waiting(struct server *server) {
    for (uint32_t link = 0; link < server->transport->link_count; link++)
        if (server->hosts[link] != 0)
            answer_if_due(server, &server->connections[link]);
}

struct fetch {
    struct store_job job;
    struct server *server;
    struct player_summary list[LEADERS_MAX];
};

/* If the store could not answer, the old copy is better than silence. */
static void fetched(struct store_job *job) {
    struct fetch *fetch = (struct fetch *)job;
    struct server *server = fetch->server;
    if (job->status == STORE_OK) {
        server->leaders.count = job->leaders.count;
        for (uint32_t i = 0; i < job->leaders.count; i++)
            server->leaders.list[i] = fetch->list[i];
    }
    server->leaders.is_being_fetched = false;
    server->leaders.fresh_until_ms = server->now_ms + FRESH_FOR_MS;
    free(fetch);
    leaderboard_answer_waiting(server);
}

static void start_fetch(struct server *server) {
    struct fetch *fetch = calloc(1, sizeof *fetch);
    if (!fetch)
        return;
    fetch->job = (struct store_job){STORE_LEADERS, fetched, .leaders.list = fetch->list};
    fetch->server = server;
    server->leaders.is_being_fetched = true;
    store_submit(server->store, &fetch->job);
}

void leaderboard_request(struct server *server, struct connection *connection) {
    connection->awaits_leaderboard = true;
    if (server->now_ms >= server->leaders.fresh_until_ms && !server->leaders.is_being_fetched)
        start_fetch(server);
    answer_if_due(server, connection);
}
