/* The real server for one test: on a network and a database in memory, and on simulated time. */
#ifndef SERVER_NESTMOD_GAME_H
#define SERVER_NESTMOD_GAME_H

#include "client/nestclient.h"
#include "server/core/server.h"
#include "server/nav/steer.h"

#define GAME_ADDRESS ((struct nest_address){0x7f000001, 27450})

struct game {
    /* The same for every test. */
    struct config *config;
    const char *mods_directory;
    config_report_fn *report;
    struct ways ways;

    /* These outlast a restart. */
    struct fake_network *network;
    struct database *database;
    struct nest_socket *socket; /* of all the players */
    struct noise_key_pair key;
    uint64_t tick, now_ms;
    int64_t unix_offset_ms;
    uint32_t start_count, grant_count;

    struct transport *transport;
    struct store *store;
    struct server *server;
};

/* Give it the first three, and zeros. Here and below, running out of memory ends the process. */
void game_prepare(struct game *game);
void game_finish(struct game *game);

/* Each loads the mods, and is false if they are refused. Then only game_close may follow a failed
 * open or restart. */
bool game_open(struct game *game);
bool game_restart(struct game *game, bool is_crash);
bool game_reload(struct game *game);

/* Destroys the players' clients too. */
void game_close(struct game *game);

/* Sends what the clients have queued, runs the server's tick, and has them read its answers. */
void game_tick(struct game *game);

void game_set_time(struct game *game, int64_t unix_ms);

/* Tells a test's own grants from those of mods. */
#define GAME_GRANT_REASON "Given by nestmod"

/* As an operator's grant. `pet` may be NULL. */
void game_grant(struct game *game, uint64_t player, struct grant_amounts amounts,
                const struct pet *pet, const char *entitlement);

#endif
