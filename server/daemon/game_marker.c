/* {"version": 1, "store": "sqlite" or "postgres", "public_key": 64 hex digits}
 *
 * The key is empty while a first start is making its SQLite file. A move to PostgreSQL keeps the
 * key, and leaves the marker to the next start, as it may be run by another user. */
#include "server/daemon/game_marker.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "server/store/database.h"
#include "server/store/postgres/database.h"
#include "server/store/sqlite/clean_shutdown.h"
#include "server/store/sqlite/schema.h"
#include "server/util/log.h"

enum { MARKER_VERSION = 1 };

#define GAME_MARKER_FILE "nestd.game"
#define NEW_GAME_HINT "to start a new game, move the directory away or name an empty one"

struct marker {
    bool exists, is_postgres;
    char public_key[NOISE_KEY_TEXT_SIZE];
};

const char *game_marker_public_key(const uint8_t secret[SERVER_KEY_BYTES],
                                   char text[NOISE_KEY_TEXT_SIZE]) {
    struct noise_key_pair pair;
    noise_key_pair_from_secret(&pair, secret);
    sodium_bin2hex(text, NOISE_KEY_TEXT_SIZE, pair.public, NOISE_KEY_BYTES);
    sodium_memzero(&pair, sizeof pair);
    return text;
}

static bool read_marker(const struct state_dir *dir, struct marker *marker, char *problem) {
    json_t *file;
    if (!state_dir_read_json(dir, GAME_MARKER_FILE, MARKER_VERSION, &file, problem))
        return false;
    const char *store = "", *key = "";
    bool is_valid =
        !file || (json_unpack(file, "{s:s, s:s}", "store", &store, "public_key", &key) == 0 &&
                  (key[0] == '\0' || strlen(key) == NOISE_KEY_TEXT_SIZE - 1));
    *marker = (struct marker){.exists = file, .is_postgres = strcmp(store, "postgres") == 0};
    snprintf(marker->public_key, sizeof marker->public_key, "%s", key);
    json_decref(file);
    return is_valid ||
           PROBLEM(problem, "%s/" GAME_MARKER_FILE ": is damaged; remove it", state_dir_path(dir));
}

static bool write_marker(const struct state_dir *dir, struct marker marker, char *problem) {
    json_t *file =
        json_pack("{s:i, s:s, s:s}", "version", MARKER_VERSION, "store",
                  marker.is_postgres ? "postgres" : "sqlite", "public_key", marker.public_key);
    return state_dir_write_json(dir, GAME_MARKER_FILE, file) ||
           PROBLEM(problem, "%s/" GAME_MARKER_FILE ": cannot write it: %s; check the disk",
                   state_dir_path(dir), strerror(errno));
}

/* A directory from before markers shows by its other files that it has had a game. */
static bool was_used(const struct state_dir *dir, const struct marker *marker) {
    static const char *const traces[] = {
        STATE_DIR_DATABASE, STATE_DIR_LOG,   (STATE_DIR_DATABASE CLEAN_SHUTDOWN_SUFFIX),
        STATE_DIR_MOVED,    STATE_DIR_ROOMS, "control.sock",
    };
    if (marker->exists)
        return marker->public_key[0] != '\0';
    for (size_t i = 0; i < sizeof traces / sizeof traces[0]; i++)
        if (state_dir_has(dir, traces[i]))
            return true;
    return false;
}

static bool names_another_game(const struct marker *marker, const struct stored_game *game) {
    char key[NOISE_KEY_TEXT_SIZE];
    return marker->public_key[0] != '\0' &&
           strcmp(marker->public_key, game_marker_public_key(game->key, key)) != 0;
}

static bool is_our_database(int directory, const char *name) {
    enum { APPLICATION_ID_OFFSET = 68 };
    uint32_t id = 0;
    int fd = openat(directory, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_read = pread(fd, &id, sizeof id, APPLICATION_ID_OFFSET) == sizeof id;
    close(fd);
    return is_read && ntohl(id) == SCHEMA_APPLICATION_ID;
}

/* As when a backup was restored under its own name. */
static bool has_no_stray_database(const char *path, char *problem) {
    DIR *directory = opendir(path);
    const struct dirent *entry = NULL;
    while (directory && (entry = readdir(directory)) &&
           !is_our_database(dirfd(directory), entry->d_name))
        continue;
    bool has_none = !entry || PROBLEM(problem,
                                      "%s/%s: holds a game, but nestd looks for " STATE_DIR_DATABASE
                                      "; rename it so, or to start a new game, move it away",
                                      path, entry->d_name);
    if (directory)
        closedir(directory);
    return has_none;
}

static bool may_use_sqlite(const struct state_dir *dir, const struct marker *marker,
                           const struct stored_game *file, char *problem) {
    const char *path = state_dir_path(dir);
    if (file->exists ? !names_another_game(marker, file) : !was_used(dir, marker))
        return state_dir_has(dir, STATE_DIR_DATABASE) || has_no_stray_database(path, problem);
    if (!file->exists && state_dir_has(dir, STATE_DIR_MOVED))
        return PROBLEM(problem,
                       "%s: this game was moved to PostgreSQL; set store.postgres, or to go back "
                       "and lose all play since the move, rename " STATE_DIR_MOVED
                       " to " STATE_DIR_DATABASE,
                       path);
    if (marker->is_postgres)
        return PROBLEM(problem,
                       "%s: this game is in PostgreSQL, but store.postgres is empty; set it, or "
                       "give the --config that does; " NEW_GAME_HINT,
                       path);
    if (file->exists)
        return PROBLEM(problem,
                       "%s/" STATE_DIR_DATABASE ": holds another game than the one that was here, "
                       "whose public key is %s; put that one back, or to run this one, move it to "
                       "an empty state directory",
                       path, marker->public_key);
    return PROBLEM(problem,
                   "%s/" STATE_DIR_DATABASE ": is %s, but this directory has had a game; put the "
                   "file back, %sor restore a backup into an empty state directory; " NEW_GAME_HINT,
                   path, state_dir_has(dir, STATE_DIR_DATABASE) ? "empty" : "missing",
                   marker->exists ? "" : "set store.postgres if the game is there, ");
}

/* A package starts the service as it is installed, so a SQLite game that nobody has played may
 * be replaced by a fleet's. */
static bool may_use_postgres(const struct state_dir *dir, const struct marker *marker,
                             const struct stored_game *file, const struct postgres_options *options,
                             char *problem) {
    const char *path = state_dir_path(dir);
    struct stored_game shared = {0};
    if (!was_used(dir, marker) && !file->has_players)
        return true;
    if (!file->has_players && !postgres_database_peek(options, &shared, problem))
        return false;
    bool is_in_file = file->exists && !marker->is_postgres;
    bool has_game = shared.exists;
    bool is_ours = has_game && (is_in_file || !names_another_game(marker, &shared));
    sodium_memzero(&shared, sizeof shared);
    if (is_ours)
        return true;
    if (is_in_file || file->has_players)
        return PROBLEM(problem,
                       "%s/" STATE_DIR_DATABASE ": holds a game, but store.postgres is set; run "
                       "nestd once with --move-to-postgres, or empty the setting; to leave that "
                       "game behind, move the directory away or name an empty one",
                       path);
    return PROBLEM(problem,
                   "store.postgres: the database has %s, but %s has had one; name the database and "
                   "schema that hold it, or restore it there; to %s, move the directory away or "
                   "name an empty one",
                   has_game ? "another game" : "no game", path,
                   has_game ? "join the other game" : "start a new game");
}

static bool open_postgres(struct state_dir *dir, const struct postgres_options *options,
                          uint8_t key[SERVER_KEY_BYTES], char *problem) {
    state_dir_adopt_database(dir, postgres_database_open(options, key, problem));
    return state_dir_database(dir) != NULL;
}

/* The marker comes first, so that an empty file left by a crash is not taken for a lost game. */
static bool open_sqlite(struct state_dir *dir, bool is_new, uint8_t key[SERVER_KEY_BYTES],
                        char *problem) {
    if (is_new)
        log_announce("starting a new game in %s", state_dir_path(dir));
    return (!is_new || write_marker(dir, (struct marker){0}, problem)) &&
           state_dir_open_database(dir, key, problem);
}

bool game_marker_open_database(struct state_dir *dir, const struct postgres_options *postgres,
                               uint8_t key[SERVER_KEY_BYTES], char problem[STORE_PROBLEM_SIZE]) {
    struct marker marker;
    struct stored_game file;
    bool is_open = read_marker(dir, &marker, problem) && state_dir_peek(dir, &file, problem) &&
                   (postgres ? may_use_postgres(dir, &marker, &file, postgres, problem) &&
                                   open_postgres(dir, postgres, key, problem)
                             : may_use_sqlite(dir, &marker, &file, problem) &&
                                   open_sqlite(dir, !file.exists, key, problem));
    sodium_memzero(&file, sizeof file);
    if (!is_open)
        return false;
    struct marker now = {.exists = true, .is_postgres = postgres != NULL};
    game_marker_public_key(key, now.public_key);
    return (now.is_postgres == marker.is_postgres &&
            strcmp(now.public_key, marker.public_key) == 0) ||
           write_marker(dir, now, problem);
}
