#include "server/daemon/daemon.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/control/control_socket.h"
#include "server/control/dispatch.h"
#include "server/control/paths.h"
#include "server/daemon/game_marker.h"
#include "server/daemon/loop.h"
#include "server/daemon/ports.h"
#include "server/daemon/reload.h"
#include "server/daemon/save_file.h"
#include "server/daemon/settings.h"
#include "server/mods/mods.h"
#include "server/record/archive.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"
#include "transport/enet.h"

enum { MMAP_FROM_BYTES = 128 * 1024 };

/* In the order in which they are made. */
struct daemon {
    struct loop_status status;
    struct key_file *token_keys; /* borrowed; NULL if tokens are refused */
    struct state_dir *state_dir;
    struct noise_key_pair key;
    char public_key[NOISE_KEY_TEXT_SIZE];
    struct ban_list *bans;
    struct api_keys *keys;
    struct live_config config;
    struct mods *mods; /* until the server has them */
    struct ports ports;
    struct address public_address; /* in a fleet, unless Agones is to give it */
    struct save_file *save_file;
    struct archive *archive;
    struct store *store;
    struct server *server;
    struct loop *loop;
    struct reloader *reloader;
    struct command_context commands;
    struct control *control;
};

/* ---- Start-up */

/* While the database is still ours, before the store's thread starts. */
static bool load_bans(struct daemon *daemon) {
    struct database *database = state_dir_database(daemon->state_dir);
    daemon->bans = calloc(1, sizeof *daemon->bans);
    if (daemon->bans && database->load_bans(database, daemon->bans))
        return true;
    log_error("%s: cannot load the bans: %s", state_dir_path(daemon->state_dir),
              daemon->bans ? database->problem(database) : "out of memory");
    return false;
}

static bool load_keys(struct daemon *daemon) {
    struct database *database = state_dir_database(daemon->state_dir);
    daemon->keys = calloc(1, sizeof *daemon->keys);
    if (daemon->keys && database->load_api_keys(database, &daemon->keys->list))
        return true;
    log_error("%s: cannot load the API's keys: %s", state_dir_path(daemon->state_dir),
              daemon->keys ? database->problem(database) : "out of memory");
    return false;
}

static bool open_state(struct daemon *daemon, const char *path, const struct settings *settings) {
    if (sodium_init() < 0) {
        log_error("cannot start libsodium: there is no source of random numbers");
        return false;
    }
    uint8_t secret[SERVER_KEY_BYTES];
    char problem[STORE_PROBLEM_SIZE];
    randombytes_buf(secret, sizeof secret);
    struct postgres_options postgres = settings_postgres(settings);
    daemon->state_dir = state_dir_open(path, problem);
    bool is_open =
        daemon->state_dir &&
        game_marker_open_database(daemon->state_dir, postgres.connection[0] ? &postgres : NULL,
                                  secret, problem);
    noise_key_pair_from_secret(&daemon->key, secret);
    game_marker_public_key(secret, daemon->public_key);
    sodium_memzero(secret, sizeof secret);
    if (!is_open) {
        log_error("%s", problem);
        return false;
    }
    log_info("the state is in %s", state_dir_path(daemon->state_dir));
    return load_bans(daemon) && load_keys(daemon);
}

/* Any warning has been given already, when the configuration was checked. */
static void log_mod_error(void *context, enum config_severity severity, const char *message) {
    (void)context;
    if (severity == CONFIG_ERROR)
        log_error("%s", message);
}

/* An override may name other mods, so they are loaded here. */
static bool restore_overrides(struct daemon *daemon, struct config *config) {
    daemon->config.configured = config->settings;
    bool is_restored = settings_restore_overrides(daemon->state_dir, config);
    settings_apply_log_level(&config->settings);
    return is_restored &&
           mods_load(config->settings.mods.directory, &daemon->mods, log_mod_error, NULL);
}

/* The port comes first, since a save can be loaded only once. */
static bool open_port_and_save(struct daemon *daemon, const struct config *config) {
    if (!ports_open(&daemon->ports, &config->settings))
        return false;
    settings_public_address(&config->settings, transport_enet_address(daemon->ports.enet),
                            &daemon->public_address);
    daemon->save_file = save_file_open(daemon->state_dir, config, &daemon->key);
    return daemon->save_file != NULL;
}

static bool start_threads(struct daemon *daemon) {
    if (daemon->token_keys && !key_file_watch(daemon->token_keys)) {
        log_error("cannot start the token keys' thread; raise the limit on processes or memory");
        return false;
    }
    daemon->archive = archive_create(state_dir_path(daemon->state_dir));
    if (!daemon->archive) {
        log_error("cannot start the recordings' thread; raise the limit on processes or memory");
        return false;
    }
    daemon->store = store_create(state_dir_database(daemon->state_dir));
    if (!daemon->store)
        log_error("cannot start the store's thread; raise the limit on processes or memory");
    return daemon->store != NULL;
}

static bool open_server(struct daemon *daemon, const struct options *options,
                        const struct config *config, const struct token_checker *tokens) {
    const struct settings *settings = &config->settings;
    uint64_t seed = options->seed;
    if (!options->has_seed)
        randombytes_buf(&seed, sizeof seed);
    log_info("starting with seed %" PRIu64 ", %" PRIu32 " ticks a second, up to %" PRIu32
             " players",
             seed, settings->server.tick_rate, settings->server.max_players);
    daemon->server = server_create(&(struct server_options){
        .config = config,
        .transport = daemon->ports.both,
        .store = daemon->store,
        .key = &daemon->key,
        .tokens = tokens,
        .bans = daemon->bans,
        .recordings = archive_sink(daemon->archive),
        .seed = seed,
    });
    if (!daemon->server) {
        log_error("cannot create the server: out of memory; lower server.max_players");
        return false;
    }
    if (daemon->public_address.port != 0)
        server_set_public_address(daemon->server, daemon->public_address);
    server_replace_mods(daemon->server, daemon->mods);
    daemon->mods = NULL;
    save_file_restore(daemon->save_file, daemon->server);
    return true;
}

static bool open_loop(struct daemon *daemon, const struct options *options) {
    daemon->loop = loop_create((struct loop_options){
        .server = daemon->server,
        .state_dir = daemon->state_dir,
        .save_file = daemon->save_file,
        .socket = transport_enet_descriptor(daemon->ports.enet),
        .status = &daemon->status,
    });
    if (daemon->loop)
        daemon->reloader = reloader_create(daemon->loop, daemon->server, daemon->state_dir,
                                           &daemon->config, options->source, daemon->token_keys);
    if (!daemon->reloader)
        log_error("cannot create the event loop: %s", strerror(errno));
    return daemon->reloader != NULL;
}

static const char *explain_control_error(int error) {
    switch (error) {
    case EADDRINUSE:
        return "another nestd is using it; give each its own RUNTIME_DIRECTORY";
    case EEXIST:
        return "something else has that name; move it away";
    default:
        return strerror(error);
    }
}

static bool open_control(struct daemon *daemon) {
    daemon->commands = (struct command_context){
        .server = daemon->server,
        .state_dir = daemon->state_dir,
        .transport = daemon->ports.enet,
        .bans = daemon->bans,
        .public_key = daemon->public_key,
        .loop = &daemon->status,
        .wake = loop_wake_event(daemon->loop),
        .config = &daemon->config,
        .keys = daemon->keys,
    };
    daemon->keys->store = daemon->store;
    daemon->keys->wake = daemon->commands.wake;
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    if (paths_socket(state_dir_path(daemon->state_dir), path))
        daemon->control =
            control_create(loop_base(daemon->loop), path, dispatch_command, &daemon->commands);
    if (!daemon->control)
        log_error("%s: cannot make the control socket: %s", path, explain_control_error(errno));
    return daemon->control != NULL;
}

static bool open_http(struct daemon *daemon) {
    struct route_context routes = {
        .server = daemon->server,
        .state_dir = daemon->state_dir,
        .archive = daemon->archive,
        .loop = &daemon->status,
        .api.commands = &daemon->commands,
    };
    return ports_open_http(&daemon->ports, daemon->loop, routes, daemon->public_address);
}

/* ---- Running, and the shutdown */

static void log_totals(const struct daemon *daemon) {
    struct server_stats stats;
    server_read_stats(daemon->server, &stats);
    char share[16] = "none";
    if (stats.play.player_ticks > 0)
        (void)snprintf(share, sizeof share, "%.1f%%",
                       100.0 * (double)stats.play.inputs_applied / (double)stats.play.player_ticks);
    const uint64_t *bad = stats.connections.bad_messages;
    log_announce(
        "stopped: ticks=%" PRIu64 " ticks_skipped=%" PRIu64 " joins=%" PRIu64
        " joins_refused=%" PRIu64 " resumes=%" PRIu64 " deliveries=%" PRIu64
        " confirmations=%" PRIu64 " inputs_applied=%s"
        " malformed=%" PRIu64 " oversized=%" PRIu64 " too_frequent=%" PRIu64 " out_of_turn=%" PRIu64
        " forged=%" PRIu64 " replayed=%" PRIu64 " transport_refused=%" PRIu64,
        stats.ticks, daemon->status.ticks_skipped, stats.play.joins, stats.joins_refused,
        stats.play.resumes, stats.play.deliveries, stats.accounts.confirmations, share,
        bad[BAD_MESSAGE_MALFORMED], bad[BAD_MESSAGE_OVERSIZED], bad[BAD_MESSAGE_TOO_FREQUENT],
        bad[BAD_MESSAGE_OUT_OF_TURN], bad[BAD_MESSAGE_FORGED], bad[BAD_MESSAGE_REPLAYED],
        daemon->ports.enet->stats.refused);
}

static bool serve(struct daemon *daemon) {
    char address[ADDRESS_TEXT_SIZE];
    ports_announce(&daemon->ports);
    if (daemon->public_address.port != 0)
        log_info("this is server %" PRIu64 " of its fleet, at %s", store_server_id(daemon->store),
                 address_format(daemon->public_address, address));
    address_format(transport_enet_address(daemon->ports.enet), address);
    log_announce("public key %s", daemon->public_key);
    log_announce("listening on %s", address);

    bool is_clean = loop_run(daemon->loop, address);
    if (!is_clean)
        log_error("the event loop failed");
    bool is_saved = save_file_finish(daemon->save_file, daemon->server);
    log_totals(daemon);
    return is_clean && is_saved && state_dir_is_in_place(daemon->state_dir);
}

/* The socket goes while the directory is still ours, and the store before all that its jobs use. */
static void close_all(struct daemon *daemon) {
    commands_cancel_backup(&daemon->commands, "nestd is stopping");
    control_destroy(daemon->control);
    ports_close_operator(&daemon->ports);
    reloader_destroy(daemon->reloader);
    store_destroy(daemon->store);
    server_destroy(daemon->server);
    ports_close(&daemon->ports);
    loop_destroy(daemon->loop);
    save_file_close(daemon->save_file);
    archive_destroy(daemon->archive);
    mods_destroy(daemon->mods);
    free(daemon->keys);
    free(daemon->bans);
    state_dir_close(daemon->state_dir);
    sodium_memzero(&daemon->key, sizeof daemon->key);
}

bool daemon_run(const struct options *options, const char *state_path, struct config *config,
                const struct token_checker *tokens) {
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGHUP, SIG_IGN); /* except while there is a reloader */
#ifdef M_MMAP_THRESHOLD
    /* Rooms are large and mostly untouched. Left alone, glibc raises this threshold at the first
     * free, and from then on clears whole rooms on the heap. */
    mallopt(M_MMAP_THRESHOLD, MMAP_FROM_BYTES);
#endif
    settings_apply_log_level(&config->settings);
    if (!log_start()) {
        log_error("cannot start the log's thread; raise the limit on processes");
        return false;
    }
    struct daemon daemon = {
        .status = {.started_ns = monotonic_ns(), .started_unix_ms = wall_clock_unix_ms()},
        .token_keys = token_checker_file(tokens)};
    bool is_open = open_state(&daemon, state_path, &config->settings) &&
                   restore_overrides(&daemon, config) && open_port_and_save(&daemon, config) &&
                   start_threads(&daemon) && open_server(&daemon, options, config, tokens) &&
                   open_loop(&daemon, options) && open_control(&daemon) && open_http(&daemon);
    /* The rooms that it restored have not moved, and can wait for a start that succeeds. */
    if (!is_open && daemon.server)
        save_file_write(daemon.save_file, daemon.server);
    bool is_clean = is_open && serve(&daemon);
    close_all(&daemon);
    log_stop();
    return is_clean;
}
