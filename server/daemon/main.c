/* nestd: reads the command line and the configuration, then does the task that was asked for. */
#include <config.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/agones/pod.h"
#include "server/control/places.h"
#include "server/daemon/balance_report.h"
#include "server/daemon/daemon.h"
#include "server/daemon/move_report.h"
#include "server/record/replay.h"
#include "server/store/postgres/database.h"
#include "server/util/supervisor.h"

enum { EXIT_USAGE = 2, EXIT_OTHER_RULES = 3 };

static void report_problem(void *context, enum config_severity severity, const char *message) {
    (void)context;
    (void)fprintf(stderr, "%s%s\n", severity == CONFIG_WARNING ? "warning: " : "", message);
}

/* False after saying what is wrong. `tokens` stays NULL for a server that takes none. */
static bool prepare_logins(const struct settings *settings, struct token_checker **tokens) {
    if (settings->auth.token_algorithm[0] == '\0')
        return true;
    char why[2 * SETTING_TEXT_SIZE];
    *tokens = token_checker_create(settings, why, sizeof why);
    if (!*tokens)
        report_problem(NULL, CONFIG_ERROR, why);
    return *tokens != NULL;
}

static bool check_store(const struct options *options, const struct settings *settings) {
    char why[STORE_PROBLEM_SIZE] =
        "--move-to-postgres: store.postgres is empty; set it to the database to move to";
    bool is_good = settings->store.postgres[0] == '\0'
                       ? options->task != TASK_MOVE
                       : postgres_connection_check(settings->store.postgres, why);
    if (!is_good)
        report_problem(NULL, CONFIG_ERROR, why);
    return is_good;
}

/* A start and --check-config share this, so that the one never refuses what the other passed. */
static bool check_start(const struct settings *settings) {
    char why[STORE_PROBLEM_SIZE] = "nestd: " AGONES_PORT_VARIABLE " is not a port; give a number "
                                   "from 1 to 65535, or unset it to run without Agones";
    bool is_good =
        (!agones_is_wanted() || agones_port() != 0) && daemon_check_settings(settings, why);
    if (!is_good)
        report_problem(NULL, CONFIG_ERROR, why);
    return is_good;
}

static int run_with_state(const struct options *options, struct config *config,
                          const struct token_checker *tokens) {
    char usual[PATH_MAX];
    if (!options->state_directory && !places_default_state_directory(usual)) {
        (void)fputs("nestd: HOME names no place for the state; give one with --state-dir\n",
                    stderr);
        return EXIT_USAGE;
    }
    const char *state_path = options->state_directory ? options->state_directory : usual;
    bool is_done = options->task == TASK_MOVE ? move_and_report(state_path, &config->settings)
                                              : daemon_run(options, state_path, config, tokens);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_with_config(const struct options *options) {
    if (options->task == TASK_SERVE)
        supervisor_begin_start();
    if (options->task == TASK_SERVE && agones_is_wanted())
        pod_defer_eviction();
    struct config_source source = options_config_source(options);
    struct config *config = config_load(&source, report_problem, NULL);
    if (!config)
        return EXIT_USAGE;
    struct token_checker *tokens = NULL;
    int status = EXIT_SUCCESS;
    /* A move is run by hand, without the service's credentials. */
    bool can_log_in = options->task == TASK_MOVE || prepare_logins(&config->settings, &tokens);
    bool is_for_start = options->task == TASK_SERVE || options->task == TASK_CHECK_CONFIG;
    bool is_good =
        is_for_start ? check_start(&config->settings) : check_store(options, &config->settings);
    if (!is_good || !can_log_in)
        status = EXIT_USAGE;
    else if (options->task == TASK_CHECK_CONFIG)
        puts("The configuration is valid.");
    else if (options->task == TASK_PRINT_CONFIG)
        config_print(config, stdout);
    else if (options->task == TASK_BALANCE)
        status = balance_report(config, options->as_json) ? EXIT_SUCCESS : EXIT_FAILURE;
    else
        status = run_with_state(options, config, tokens);
    if (tokens)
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
        options_print_help(stdout);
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
