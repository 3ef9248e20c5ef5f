/* nestd: reads the command line and the configuration, then does the task that was asked for. */
#include <config.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/daemon.h"

enum { EXIT_USAGE = 2 };

static void report_problem(void *context, enum config_severity severity, const char *message) {
    (void)context;
    (void)fprintf(stderr, "%s%s\n", severity == CONFIG_WARNING ? "warning: " : "", message);
}

static int run_with_config(const struct options *options) {
    struct config_source source = {
        .path = options->config_path,
        .overrides = options->overrides,
        .override_count = options->override_count,
    };
    struct config *config = config_load(&source, report_problem, NULL);
    if (!config)
        return EXIT_USAGE;
    int status = EXIT_SUCCESS;
    if (options->task == TASK_CHECK_CONFIG)
        puts("The configuration is valid.");
    else if (options->task == TASK_PRINT_CONFIG)
        config_print(config, stdout);
    else if (!daemon_run(options, config))
        status = EXIT_FAILURE;
    config_free(config);
    return status;
}

int main(int argc, char **argv) {
    struct options options;
    if (!options_parse(&options, argc, argv))
        return EXIT_USAGE;

    int status = EXIT_SUCCESS;
    if (options.task == TASK_HELP)
        options_print_help(stdout);
    else if (options.task == TASK_VERSION)
        puts(PACKAGE_STRING);
    else
        status = run_with_config(&options);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fprintf(stderr, "nestd: cannot write the output: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
