#include "tests/simulation/mod_set.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/core/server.h"
#include "server/mods/mods.h"

#ifndef SOURCE_DIRECTORY
#define SOURCE_DIRECTORY "."
#endif

enum { ACT_EVERY_TICKS = 400, FLOOD_MESSAGES = 12 };

static const char *const files[] = {
    SOURCE_DIRECTORY "/etc/mods/daily_reward.lua",    SOURCE_DIRECTORY "/etc/mods/potion_shop.lua",
    SOURCE_DIRECTORY "/etc/mods/quest.lua",           SOURCE_DIRECTORY "/etc/mods/smoke_bomb.lua",
    SOURCE_DIRECTORY "/tests/simulation/erratic.lua",
};

static void refuse_error(void *simulation, enum config_severity severity, const char *message) {
    REQUIRE(simulation, severity != CONFIG_ERROR, "the mods do not load: %s", message);
}

bool mod_set_is_built(void) {
#ifdef HAVE_LUA
    return true;
#else
    return false;
#endif
}

void mod_set_change(struct simulation *simulation) {
    if (!simulation->has_mods)
        return;
    char directory[] = P_tmpdir "/nestd-mods-XXXXXX", links[COUNT_OF(files)][PATH_MAX];
    bool has_any = !one_in(&simulation->rng, 20);
    if (!mkdtemp(directory))
        abort();
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        snprintf(links[i], sizeof links[i], "%s%s", directory, strrchr(files[i], '/'));
        if (has_any && !one_in(&simulation->rng, 8) && symlink(files[i], links[i]) != 0)
            abort();
    }
    struct mods *mods;
    mods_load(directory, &mods, refuse_error, simulation);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlink(links[i]);
    rmdir(directory);
    simulation->mods = mods;
    server_replace_mods(simulation->server, mods);
}

uint64_t mod_set_hash(const struct simulation *simulation) {
    uint64_t hash = 0;
    const struct mod_status *mod;
    for (uint32_t i = 0; (mod = mods_status(simulation->mods, i)); i++)
        hash = mod->is_off ? hash : hash_text(hash, mod->name);
    return hash;
}

bool mod_set_is_on(const struct simulation *simulation, const char *name) {
    const struct mod_status *mod;
    for (uint32_t i = 0; (mod = mods_status(simulation->mods, i)); i++)
        if (strcmp(mod->name, name) == 0)
            return !mod->is_off;
    return false;
}

#define POKE(times, words) "{\"times\":" times ",\"words\":" words ",\"is_hard\":true,\"force\":0.5"

static void send_any_message(struct nest_client *client, struct rng *rng) {
    static const char *const bad[] = {
        POKE("4", "\"hi\"") "}",
        POKE("1.5", "\"hi\"") "}",
        POKE("1", "7") "}",
        POKE("1", "\"two\\nlines\"") "}",
        POKE("1", "\"hi\"") ",\"extra\":1}",
        POKE("1", "\"hi\""),
        "{\"times\":1}",
        "[]",
    };
    const char *id = one_in(rng, 10) ? "no_such_message" : "poke";
    const char *json = one_in(rng, 2) ? bad[rng_below(rng, COUNT_OF(bad))] : POKE("3", "\"é\"") "}";
    bool provokes = one_in(rng, 30);
    for (int left = provokes || one_in(rng, 20) ? FLOOD_MESSAGES : 1; left > 0; left--)
        nest_client_send_to_mod(client, provokes ? "provoke" : id, provokes ? "{}" : json);
}

void mod_set_play(struct nest_client *client, struct rng *rng) {
    if (!one_in(rng, ACT_EVERY_TICKS))
        return;
    const struct nest_mods *mods = nest_client_mods(client);
    do {
        uint32_t choice = rng_below(rng, 3);
        if (choice == 0 && mods->tool_count > 0)
            nest_client_use_tool(client, mods->tools[rng_below(rng, mods->tool_count)].id);
        else if (choice == 1 && mods->shop_item_count > 0)
            nest_client_buy(client, mods->shop_items[rng_below(rng, mods->shop_item_count)].id);
        else
            send_any_message(client, rng);
    } while (one_in(rng, 3));
}
