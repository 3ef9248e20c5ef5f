/* nestd: reads the command line and the configuration, then does the task that was asked for. */
#include <config.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/agones/agones.h"
#include "server/control/paths.h"
#include "server/daemon/balance_report.h"
#include "server/daemon/daemon.h"
#include "server/daemon/game_marker.h"
#include "server/daemon/settings.h"
#include "server/http/certificate.h"
#include "server/mods/mods.h"
#include "server/record/replay.h"
#include "server/store/database.h"
#include "server/store/postgres/move.h"
#include "server/util/supervisor.h"

enum { EXIT_USAGE = 2, EXIT_OTHER_RULES = 3 };

/* ---- Checking the configuration */

static void report_problem(void *context, enum config_severity severity, const char *message) {
    (void)context;
    (void)fprintf(stderr, "%s%s\n", severity == CONFIG_WARNING ? "warning: " : "", message);
}

static bool report_error(const char *message) {
    report_problem(NULL, CONFIG_ERROR, message);
    return false;
}

/* `tokens` stays NULL for a server that takes none. */
static bool prepare_logins(const struct settings *settings, struct token_checker **tokens) {
    if (settings->auth.token_algorithm[0] == '\0')
        return true;
    char why[KEY_FILE_PROBLEM_SIZE];
    *tokens = token_checker_create(settings, why, sizeof why);
    return *tokens || report_error(why);
}

static bool check_store(const struct options *options, const struct settings *settings) {
    char why[STORE_PROBLEM_SIZE];
    if (settings->store.postgres[0] != '\0')
        return postgres_connection_check(settings->store.postgres, why) || report_error(why);
    return options->task != TASK_MOVE ||
           report_error(
               "--move-to-postgres: store.postgres is empty; set it to the database to move to");
}

static bool check_certificate(const struct settings *settings) {
    if (settings->web.certificate_file[0] == '\0')
        return true;
    struct certificate *certificate =
        certificate_open(settings->web.certificate_file, settings->web.key_file);
    bool is_good = certificate != NULL;
    certificate_close(certificate);
    return is_good;
}

/* A start and --check-config share this, so that the one never refuses what the other passed. */
static bool check_start(struct config *config) {
    const struct settings *settings = &config->settings;
    if (agones_is_wanted() && agones_port() == 0)
        return report_error("nestd: " AGONES_PORT_VARIABLE " is not a port; give a number "
                            "from 1 to 65535, or unset it to run without Agones");
    char why[STORE_PROBLEM_SIZE];
    return (settings_check_start(settings, why) || report_error(why)) &&
           check_certificate(settings) && config_read_word_list(config, report_problem, NULL) &&
           mods_check(settings->mods.directory, report_problem, NULL);
}

/* ---- --move-to-postgres */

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
    char public_key[NOISE_KEY_TEXT_SIZE];
    printf("  public key      %s\n", game_marker_public_key(moved->key, public_key));
    printf("The old database is kept as %s/" STATE_DIR_MOVED ".\n", state_dir_path(dir));
    if (state_dir_has(dir, STATE_DIR_ROOMS))
        printf("Its rooms go on if nestd starts in that directory within %" PRIu32
               " s of its stop.\n",
               settings->restart.keep_seconds);
}

/* Opening a directory would make it, and a mistyped one is not wanted. */
static struct state_dir *open_existing(const char *path, char *problem) {
    if (sodium_init() < 0)
        PROBLEM(problem, "cannot start libsodium: there is no source of random numbers");
    else if (access(path, F_OK) != 0)
        PROBLEM(problem, "%.200s: %s; name the game's directory with --state-dir", path,
                strerror(errno));
    else
        return state_dir_open(path, problem);
    return NULL;
}

static bool move_and_report(const char *state_path, const struct settings *settings) {
    struct postgres_options options = settings_postgres(settings);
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

/* ---- The tasks */

static int run_with_state(const struct options *options, struct config *config,
                          const struct token_checker *tokens) {
    char usual[PATH_MAX];
    if (!options->state_directory && !paths_default_state_directory(usual)) {
        (void)fputs("nestd: HOME names no place for the state; give one with --state-dir\n",
                    stderr);
        return EXIT_USAGE;
    }
    /* A limit on file size should fail a write, as a full disk does, and not end the process. */
    (void)signal(SIGXFSZ, SIG_IGN);
    const char *state_path = options->state_directory ? options->state_directory : usual;
    bool is_done = options->task == TASK_MOVE ? move_and_report(state_path, &config->settings)
                                              : daemon_run(options, state_path, config, tokens);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool print_token_keys(const struct settings *settings, const struct token_checker *tokens) {
    if (!tokens)
        return report_error(
            "--check-token-keys: auth.token_algorithm is empty; set up tokens first");
    size_t count = json_object_size(key_file_keys(token_checker_file(tokens))->by_id);
    printf("The file has %zu %s %s.\n", count, settings->auth.token_algorithm,
           count == 1 ? "key" : "keys");
    return true;
}

static int run_with_config(const struct options *options) {
    if (options->task == TASK_SERVE)
        supervisor_begin_start();
    if (options->task == TASK_SERVE && agones_is_wanted())
        agones_defer_eviction();
    struct config *config = config_load(&options->source, report_problem, NULL);
    if (!config)
        return EXIT_USAGE;
    struct token_checker *tokens = NULL;
    int status = EXIT_SUCCESS;
    /* A move is run by hand, without the service's credentials. */
    bool can_log_in = options->task == TASK_MOVE || prepare_logins(&config->settings, &tokens);
    bool is_for_start = options->task == TASK_SERVE || options->task == TASK_CHECK_CONFIG;
    bool is_good = is_for_start ? check_start(config)
                                : options->task == TASK_CHECK_TOKEN_KEYS ||
                                      check_store(options, &config->settings);
    if (!is_good || !can_log_in)
        status = EXIT_USAGE;
    else if (options->task == TASK_CHECK_TOKEN_KEYS)
        status = print_token_keys(&config->settings, tokens) ? EXIT_SUCCESS : EXIT_USAGE;
    else if (options->task == TASK_CHECK_CONFIG)
        puts("The configuration is valid.");
    else if (options->task == TASK_PRINT_CONFIG)
        config_print(config, stdout);
    else if (options->task == TASK_BALANCE)
        status = balance_report(config, options->as_json) ? EXIT_SUCCESS : EXIT_FAILURE;
    else
        status = run_with_state(options, config, tokens);
    token_checker_destroy(tokens);
    config_free(config);
    return status;
}

static int replay_file(const char *path) {
    FILE *in = fopen(path, "rb");
    if (!in) {
        (void)fprintf(stderr, "nestd: %s: %s\n", path, strerror(errno));
        return EXIT_USAGE;
    }
    struct replay_result result = replay(in, stdout);
    (void)fclose(in);
    switch (result.verdict) {
    case REPLAY_AGREES:
        return EXIT_SUCCESS;
    case REPLAY_OTHER_RULES:
        return EXIT_OTHER_RULES;
    case REPLAY_UNREADABLE:
        (void)fprintf(stderr, "nestd: %s: %s\n", path, result.problem);
        return EXIT_USAGE;
    default:
        return EXIT_FAILURE;
    }
}

int main(int argc, char **argv) {
    struct options options;
    int status = EXIT_SUCCESS;
    if (!options_parse(&options, argc, argv))
        status = EXIT_USAGE;
    else if (options.task == TASK_HELP)
        options_print_help();
    else if (options.task == TASK_VERSION)
        puts(PACKAGE_STRING);
    else if (options.task == TASK_REPLAY)
        status = replay_file(options.replay_path);
    else
        status = run_with_config(&options);
    options_free(&options);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fprintf(stderr, "nestd: cannot write the output: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
