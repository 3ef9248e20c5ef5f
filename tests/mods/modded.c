#include "tests/mods/modded.h"

#include <glib.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "server/util/log.h"

#define EVENTS                                                                                     \
    "phrases = ({ id = \"hello\"; text = \"Hello!\"; });\n"                                        \
    "events = ({ id = \"fair\"; name = \"Fair\"; runs = \"by_operator\"; earnings_mul = 2; });\n"

struct harness *harness;
struct client *ann;

static char *directory;
static int log_file, real_stderr;

static void remove_directory(void) {
    GDir *files = g_dir_open(directory, 0, NULL);
    for (const char *file; (file = g_dir_read_name(files));)
        write_mod(file, NULL);
    g_dir_close(files);
    g_rmdir(directory);
}

const char *write_mod(const char *file, const char *text) {
    if (!directory) {
        directory = g_dir_make_tmp("nestd-mods-XXXXXX", NULL);
        ck_assert(directory && atexit(remove_directory) == 0);
    }
    char *path = g_build_filename(directory, file, NULL);
    REQUIRE(text ? g_file_set_contents(path, text, -1, NULL) : g_remove(path) == 0);
    g_free(path);
    return directory;
}

const char *logged(void) {
    static char text[65536];
    ssize_t size = pread(log_file, text, sizeof text - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

void modded_start(const char *text, const char *const *overrides) {
    char *setting = g_strconcat("mods.directory=", write_mod("test.lua", text), NULL);
    const char *all[16] = {setting, PLAIN_EGGS};
    for (size_t i = 4; *overrides; i++)
        all[i] = *overrides++;
    harness = harness_start_in(1, EVENTS, all);
    g_free(setting);
    log_file = memfd_create("log", 0);
    real_stderr = dup(STDERR_FILENO);
    dup2(log_file, STDERR_FILENO);
    log_set_level(LOG_LEVEL_WARNING);
    ann = harness_join(harness, PLAYER(.name = "Ann"));
    settle();
}

void modded_stop(void) {
    dup2(real_stderr, STDERR_FILENO);
    harness_stop(harness);
}

void settle(void) {
    harness_run(harness, 5);
}

static struct mods *mods(void) {
    return server_context(harness->server)->mods;
}

enum outcome use(struct client *client, const char *tool) {
    const struct declaration *known = mods_find(mods(), MOD_TOOL, tool);
    const struct client_action *action =
        client_act(client, ACTION_MOD_TOOL, known ? known->tool_number : 1);
    RUN_UNTIL(harness, action->result_count > 0);
    settle();
    return action->outcome;
}

enum outcome buy(struct client *client, const char *item, int64_t price) {
    client->price = price;
    enum outcome outcome =
        harness_order(harness, client, ORDER_BUY, item, client->inventory.progress.purchases + 1);
    settle();
    return outcome;
}

void send_to_mod(struct client *client, const char *id, const char *json) {
    Nest__ModMessage body = NEST__MOD_MESSAGE__INIT;
    body.id = wire_text(id);
    body.json = wire_text(json);
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_MOD_MESSAGE, mod_message, &body);
    client_send(client, CHANNEL_RELIABLE, &message.base);
}

void reload(void) {
    test_server_load_mods(&harness->fixture);
    settle();
}

void restart(void) {
    size_t size;
    uint8_t *save = server_suspend(harness->server, &size);
    harness_run(harness, 2 * SECOND_TICKS);
    ck_assert_int_eq(harness_replace(harness, harness->store, save, size), SAVE_WHOLE);
    free(save);
    ann = harness_join(harness, RESUMING(ann));
    ck_assert(ann->welcome->resumed);
}

void crash(void) {
    harness_crash(harness);
    test_store_stall(harness->store, false);
    ann = harness_join(harness, AGAIN(ann));
    settle();
}

const struct profile *ann_profile(void) {
    return &account_info(account_by_player(server_accounts(harness->server), 1))->live;
}

const struct mod_status *test_mod_status(void) {
    const struct mod_status *status;
    for (uint32_t i = 0; (status = mods_status(mods(), i)) && strcmp(status->name, "test") != 0;)
        i++;
    return status;
}
