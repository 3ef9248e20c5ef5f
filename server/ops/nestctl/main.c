/* nestctl: gives a running nestd one command, and prints the result. */
#include <config.h>
#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/ops/nestctl/call.h"
#include "server/ops/nestctl/print.h"
#include "server/ops/nestctl/save.h"

enum { EXIT_USAGE = 2 };

static const struct command {
    const char *name;     /* one word or two */
    const char *argument; /* NULL if it takes none */
    const char *help;
    void (*print)(const json_t *result);
    bool saves_file; /* the daemon sends a file, and the argument is where it goes */
} commands[] = {
    {"status", NULL, "show how the server is doing", print_status, false},
    {"player show", "WHO", "show a player's progress and items", print_player, false},
    {"player export", "WHO", "print all that is stored of a player, as JSON", print_json, false},
    {"player delete", "WHO", "end a player's play and delete them for good", print_deletion, false},
    {"backup", "FILE", "copy the database and the server's key to FILE", print_backup, true},
};

enum { COMMAND_COUNT = sizeof commands / sizeof commands[0] };

struct invocation {
    const char *socket_path, *state_directory;
    bool wants_json, wants_help, wants_version;
    const struct command *command;
    const char *argument;
};

static void print_help(void) {
    puts("Usage: nestctl [--socket PATH] [--state-dir DIR] [--json] COMMAND\n"
         "Give a command to a running nestd.\n");
    for (const struct command *command = commands; command < commands + COMMAND_COUNT; command++)
        printf("  %s %-*s %s\n", command->name, 18 - (int)strlen(command->name),
               command->argument ? command->argument : "", command->help);
    puts("\n"
         "WHO is an id, an account or a display name. Put -- before one that begins with -.\n"
         "\n"
         "  --socket PATH       use this control socket\n"
         "  --state-dir DIR     use the socket of the nestd that was given this directory\n"
         "  --json              print the result as JSON\n"
         "  -h, --help          print this help, and exit\n"
         "  --version           print the version, and exit\n"
         "\n"
         "With no place given it tries nestd's default one, ./state, and the systemd unit's.\n"
         "Exit status: 0 done, 1 failed, 2 bad usage.");
}

/* ---- The command line. Each of these is false after saying what is wrong. */

static bool parse_options(struct invocation *invocation, int argc, char **argv) {
    enum { SOCKET = 256, STATE_DIR, JSON, SHOW_VERSION };
    static const struct option known[] = {
        {"socket", required_argument, NULL, SOCKET},
        {"state-dir", required_argument, NULL, STATE_DIR},
        {"json", no_argument, NULL, JSON},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, SHOW_VERSION},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        invocation->wants_json |= option == JSON;
        invocation->wants_help |= option == 'h';
        invocation->wants_version |= option == SHOW_VERSION;
        if (option == '?') { /* getopt has said why */
            complain("try nestctl --help");
            return false;
        }
        if (option != SOCKET && option != STATE_DIR)
            continue;
        if (invocation->socket_path || invocation->state_directory || optarg[0] == '\0') {
            complain("--socket and --state-dir: give only one of them, with a path");
            return false;
        }
        *(option == SOCKET ? &invocation->socket_path : &invocation->state_directory) = optarg;
    }
    return true;
}

/* How many of the words, which end in NULL, spell the command's name: 0 if they do not. */
static int match(const struct command *command, char **words) {
    const char *name = command->name;
    for (int used = 0; words[used]; used++) {
        size_t length = strcspn(name, " ");
        if (strlen(words[used]) != length || strncmp(words[used], name, length) != 0)
            break;
        if (name[length] == '\0')
            return used + 1;
        name += length + 1;
    }
    return 0;
}

static bool parse_argument(struct invocation *invocation, char **words) {
    const struct command *command = invocation->command;
    invocation->argument = words[0];
    if (!command->argument && words[0])
        complain("%s: takes no argument", command->name);
    else if (command->argument && (!words[0] || words[0][0] == '\0' || words[1]))
        complain("%s: needs one %s; quote it if it has spaces", command->name, command->argument);
    else
        return true;
    return false;
}

static bool parse_command(struct invocation *invocation, char **words) {
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        int used = match(&commands[i], words);
        if (used > 0) {
            invocation->command = &commands[i];
            return parse_argument(invocation, words + used);
        }
    }
    if (words[0])
        complain("%s%s%s: no such command; try nestctl --help", words[0], words[1] ? " " : "",
                 words[1] ? words[1] : "");
    else
        complain("no command was given; try nestctl --help");
    return false;
}

/* ---- Doing it */

static bool conclude(const struct invocation *invocation, const json_t *reply, int file) {
    json_t *result = json_object_get(reply, "result");
    if (!result) {
        print_refusal(reply);
        return false;
    }
    if (invocation->command->saves_file) {
        off_t size = save_copy(file, invocation->argument);
        if (size < 0)
            return false;
        json_object_set_new(result, "file", json_string(invocation->argument));
        json_object_set_new(result, "bytes", json_integer(size));
    }
    (invocation->wants_json ? print_json : invocation->command->print)(result);
    return true;
}

static int run(const struct invocation *invocation) {
    const struct command *command = invocation->command;
    json_t *request = json_pack("{s:s}", "command", command->name);
    if (invocation->argument && !command->saves_file &&
        json_object_set_new(request, "argument", json_string(invocation->argument)) != 0) {
        complain("%s: is not UTF-8; check the terminal's encoding", invocation->argument);
        json_decref(request);
        return EXIT_USAGE;
    }
    int file = -1;
    int socket = call_connect(invocation->socket_path, invocation->state_directory);
    json_t *reply = socket >= 0 ? call_ask(socket, request, &file) : NULL;
    bool is_done = reply && conclude(invocation, reply, file);
    json_decref(reply);
    json_decref(request);
    if (file >= 0)
        close(file);
    if (socket >= 0)
        close(socket);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    struct invocation invocation = {0};
    if (!parse_options(&invocation, argc, argv))
        return EXIT_USAGE;

    int status = EXIT_SUCCESS;
    if (invocation.wants_help)
        print_help();
    else if (invocation.wants_version)
        puts("nestctl (" PACKAGE_NAME ") " PACKAGE_VERSION);
    else
        status = parse_command(&invocation, argv + optind) ? run(&invocation) : EXIT_USAGE;

    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write the output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
