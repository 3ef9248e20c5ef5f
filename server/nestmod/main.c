/* nestmod: reads the command line and the configuration, and hands the test files to runner.lua. */
#include <config.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <lauxlib.h>
#include <limits.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

#include "server/nestmod/bindings.h"

enum { EXIT_USAGE = 2, OVERRIDES_MAX = 256 };

static const char help[] =
    "Usage: nestmod [OPTION]... MODS_DIRECTORY [TEST.lua]...\n"
    "Test mods on the real server, with simulated time and no network. Each test\n"
    "gets a new game with every mod in MODS_DIRECTORY. If no files are named, it\n"
    "runs MODS_DIRECTORY/tests/*.lua.\n"
    "\n"
    "  --config FILE    use the settings and the world in FILE, as nestd does\n"
    "  --set KEY=VALUE  change one setting, after the file; may be repeated\n"
    "  --only TEXT      run only the tests whose names contain TEXT\n"
    "  -h, --help       print this help, and exit\n"
    "  --version        print the version, and exit\n"
    "\n"
    "Exit status: 0 every test passed, 1 one failed, 2 none could be run.";

static const struct option known[] = {
    {"config", required_argument, NULL, 'c'}, {"set", required_argument, NULL, 's'},
    {"only", required_argument, NULL, 'o'},   {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},      {0},
};

static int refuse(const char *problem) {
    (void)fprintf(stderr, "nestmod: %s\n", problem);
    return EXIT_USAGE;
}

static void report_problem(void *context, enum config_severity severity, const char *message) {
    (void)context;
    (void)fprintf(stderr, "%s%s\n", severity == CONFIG_WARNING ? "warning: " : "", message);
}

/* Appends the text to the list at the top of the stack. */
static void append(lua_State *lua, const char *text) {
    lua_pushstring(lua, text);
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
}

static int is_test_file(const struct dirent *entry) {
    return fnmatch("*.lua", entry->d_name, FNM_PERIOD) == 0;
}

static bool append_test_files(lua_State *lua, const char *mods_directory) {
    char directory[PATH_MAX], path[2 * PATH_MAX];
    size_t length = strlen(mods_directory);
    (void)snprintf(directory, sizeof directory, "%s%stests", mods_directory,
                   length > 0 && mods_directory[length - 1] == '/' ? "" : "/");
    struct dirent **entries;
    int count = scandir(directory, &entries, is_test_file, alphasort);
    if (count < 0) {
        (void)fprintf(stderr, "nestmod: %s: %s; put the tests there, or name their files\n",
                      directory, strerror(errno));
        return false;
    }
    for (int i = 0; i < count; i++) {
        (void)snprintf(path, sizeof path, "%s/%s", directory, entries[i]->d_name);
        append(lua, path);
        free(entries[i]);
    }
    free(entries);
    return true;
}

static bool load_script(lua_State *lua, const unsigned char *text, const char *name) {
    return luaL_loadbuffer(lua, (const char *)text, strlen((const char *)text), name) == LUA_OK;
}

/* Calls runner.lua with api.lua, the bindings, the files and --only. It returns the exit status. */
static int run_tests(lua_State *lua, struct game *game, char **files, const char *only) {
    luaL_openlibs(lua);
    if (!load_script(lua, runner_lua, "=nestmod") || !load_script(lua, api_lua, "=nestmod"))
        return refuse(lua_tostring(lua, -1));
    bindings_push(lua, game);
    lua_newtable(lua);
    if (!*files && !append_test_files(lua, game->mods_directory))
        return EXIT_USAGE;
    for (; *files; files++)
        append(lua, *files);
    lua_pushstring(lua, only);
    if (lua_pcall(lua, 4, 1, 0) != LUA_OK)
        return refuse(lua_tostring(lua, -1));
    return (int)lua_tointeger(lua, -1);
}

static int run(const struct config_source *source, char **arguments, const char *only) {
    struct game game = {config_load(source, report_problem, NULL), arguments[0],
                        .report = report_problem};
    int status = EXIT_USAGE;
    if (game.config && config_read_word_list(game.config, report_problem, NULL)) {
        /* A test's players are guests from one address, whatever the real server asks of people. */
        game.config->settings.auth.guests = game.config->settings.limits.exempt_loopback = true;
        game_prepare(&game);
        lua_State *lua = luaL_newstate();
        status = lua ? run_tests(lua, &game, arguments + 1, only) : refuse("out of memory");
        if (lua)
            lua_close(lua);
        game_finish(&game);
    }
    if (game.config)
        config_free(game.config);
    return status;
}

int main(int argc, char **argv) {
    const char *overrides[OVERRIDES_MAX], *only = "";
    struct config_source source = {.overrides = overrides};
    argv[0] = program_invocation_short_name; /* for getopt's messages */
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'h' || option == 'v')
            return puts(option == 'h' ? help : "nestmod (" PACKAGE_NAME ") " PACKAGE_VERSION) < 0;
        if (option == '?')
            return refuse("try nestmod --help");
        if (option == 's' && source.override_count == OVERRIDES_MAX)
            return refuse("--set: given too often; put the settings in a file for --config");
        if (option == 'c' && source.path)
            return refuse("--config: given twice; give only one");
        if (option == 's')
            overrides[source.override_count++] = optarg;
        else
            *(option == 'c' ? &source.path : &only) = optarg;
    }
    if (optind == argc)
        return refuse("name the directory that holds the mods; try nestmod --help");
    return run(&source, argv + optind, only);
}
