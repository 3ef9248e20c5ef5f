#include "server/daemon/move_report.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "server/daemon/save_file.h"
#include "server/store/postgres/move.h"
#include "server/store/problem.h"

static void print_public_key(const uint8_t secret[SERVER_KEY_BYTES]) {
    struct noise_key_pair key;
    char hexadecimal[2 * NOISE_KEY_BYTES + 1];
    noise_key_pair_from_secret(&key, secret);
    printf("  public key      %s\n",
           sodium_bin2hex(hexadecimal, sizeof hexadecimal, key.public, NOISE_KEY_BYTES));
    sodium_memzero(&key, sizeof key);
}

static void print_moved(const struct state_dir *dir, const struct moved *moved,
                        const struct settings *settings) {
    printf("%s, and every value has been compared:\n",
           moved->was_there ? "The game was already in PostgreSQL" : "The game is in PostgreSQL");
    printf("  players         %" PRId64 " (the last id given out was %" PRId64 ")\n",
           moved->players, moved->last_player_id);
    printf("  items           %" PRId64 " (%" PRId64 " sold)\n", moved->items, moved->sold_items);
    printf("  bans            %" PRId64 "\n", moved->bans);
    printf("  used saves      %" PRId64 "\n", moved->used_saves);
    printf("  eggs delivered  %" PRId64 "\n", moved->eggs_delivered);
    print_public_key(moved->key);
    printf("The old database is kept as %s/" STATE_DIR_MOVED ".\n", state_dir_path(dir));
    if (state_dir_has(dir, HANDOVER_FILE))
        printf("Its rooms go on if nestd starts in that directory within %" PRIu32
               " s of its stop.\n",
               settings->restart.keep_seconds);
}

/* Opening a directory would make it, and a mistyped one is not wanted. */
static struct state_dir *open_existing(const char *path, char *problem) {
    if (sodium_init() < 0)
        PROBLEM(problem, "cannot start libsodium: there is no source of random numbers");
    else if (access(path, F_OK) != 0)
        PROBLEM(problem, "%s: %s; name the game's directory with --state-dir", path,
                strerror(errno));
    else
        return state_dir_open_bare(path, problem);
    return NULL;
}

bool move_and_report(const char *state_path, const struct settings *settings) {
    (void)signal(SIGXFSZ, SIG_IGN);
    struct postgres_options options = {
        .connection = settings->store.postgres,
        .lease_seconds = settings->fleet.lease_seconds,
        .timeout_seconds = settings->store.timeout_seconds,
    };
    struct moved moved;
    char problem[STORE_PROBLEM_SIZE];
    struct state_dir *dir = open_existing(state_path, problem);
    bool is_moved = dir && move_to_postgres(dir, &options, &moved, problem);
    if (is_moved)
        print_moved(dir, &moved, settings);
    else
        (void)fprintf(stderr, "nestd: %s\n", problem);
    sodium_memzero(&moved, sizeof moved);
    state_dir_close(dir);
    return is_moved;
}
