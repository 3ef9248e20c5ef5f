#include "tests/simulation/checks/profile_model.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "server/core/server.h"
#include "server/store/sqlite/query.h"
#include "tests/simulation/checks/ledger.h"
#include "tests/simulation/checks/mod_model.h"
#include "tests/simulation/disk.h"

struct profile_model {
    struct profile_model *next;
    uint64_t player;
    struct credential credential;
    bool is_current; /* nothing has been lost since the rest was seen */
    bool is_seated, was_seated;

    uint64_t sequence;
    uint32_t level, slots_bought, extra_slots, item_count;
    struct item *items;
    double coins; /* with the fraction, and what is earned but not yet added up */

    uint32_t room_tick, connection; /* which of the account's connections; 0 for none */
    double earnings_mul;            /* in their room, on that tick */
};

/* What the coins may have changed by. */
struct change {
    double least, most;
};

static bool is_near(double coins, double least, double most) {
    double rounding = 1e-6 + 1e-12 * coins;
    return coins >= least - rounding && coins <= most + rounding;
}

static struct profile_model *find_model(const struct simulation *simulation, uint64_t player) {
    struct profile_model *model = simulation->profile_models;
    while (model && model->player != player)
        model = model->next;
    return model;
}

static const struct item *find_item(const struct item *items, uint32_t item_count,
                                    struct item_id id) {
    for (const struct item *item = items; item < items + item_count; item++)
        if (item->id.room_instance == id.room_instance && item->id.egg == id.egg)
            return item;
    return NULL;
}

static double stored_coins(const struct simulation *simulation, uint64_t player) {
    sqlite3_stmt *row;
    sqlite3_prepare_v2(sqlite_of(simulation->disk->database)->handle,
                       "SELECT coins + coin_fraction FROM players WHERE id = ?", -1, &row, NULL);
    sqlite3_bind_int64(row, 1, (int64_t)player);
    REQUIRE(simulation, sqlite3_step(row) == SQLITE_ROW, "the database has no player %" PRIu64,
            player);
    double coins = sqlite3_column_double(row, 0);
    sqlite3_finalize(row);
    return coins;
}

/* ---- Inventory */

static void copy_inventory(struct simulation *simulation, struct profile_model *model,
                           const struct profile *profile) {
    free(model->items);
    model->items = allocate((profile->item_count + 1) * sizeof *model->items);
    model->item_count = profile->item_count;
    model->sequence = profile->sequence;
    model->level = profile->progress.treadmill_level;
    model->slots_bought = profile->progress.slots_bought;
    model->extra_slots = profile->progress.extra_slots;
    for (uint32_t i = 0; i < profile->item_count; i++) {
        const struct item *item = &profile->items[i];
        REQUIRE(simulation, !find_item(model->items, i, item->id),
                "player %" PRIu64 " has " EGG_FORMAT " twice", model->player, EGG_PARTS(item->id));
        model->items[i] = *item;
    }
}

/* P1. With more than one write in the tick, an egg may have hatched just before it was sold. */
static void account_for_sale(struct simulation *simulation, const struct item *item,
                             bool may_have_hatched, struct change *change) {
    const struct settings *settings = server_settings(simulation->server);
    double as_pet = floor(item->coins_per_second * settings->base.pet_price_seconds);
    double as_egg = floor(item->coins_per_second * settings->base.egg_price_seconds);
    double price = item->is_hatched ? as_pet : as_egg;
    change->least += may_have_hatched ? fmin(price, as_pet) : price;
    change->most += may_have_hatched ? fmax(price, as_pet) : price;
    ledger_find(simulation->ledger, item->id)->is_sold = true;
    count(simulation, TOTAL_SALES);
}

/* P2. */
static void account_for_upgrade(struct simulation *simulation, uint32_t from_level,
                                struct change *change) {
    const struct settings *settings = server_settings(simulation->server);
    double price = settings->treadmill.price, most = settings->treadmill.max_price;
    for (uint32_t level = 0; level < from_level; level++)
        price *= settings->treadmill.price_factor;
    if (most > 0)
        price = fmin(price, fmax(most, settings->treadmill.price));
    change->least -= floor(price);
    change->most -= floor(price);
    count(simulation, TOTAL_UPGRADES);
}

/* P8. */
static void account_for_slot(struct simulation *simulation, const struct profile_model *model,
                             uint32_t bought_before, struct change *change) {
    const struct settings *settings = server_settings(simulation->server);
    REQUIRE(simulation, bought_before < settings->base.slots_for_sale,
            "player %" PRIu64 " bought a slot that is not for sale", model->player);
    double price = settings->base.slot_price;
    for (uint32_t i = 0; i < bought_before; i++)
        price *= settings->base.slot_price_factor;
    change->least -= floor(price);
    change->most -= floor(price);
    count(simulation, TOTAL_SLOTS_BOUGHT);
}

/* The studio's are in the ledger already. */
static int64_t enter_eggs_from_mods(struct simulation *simulation, const struct profile *profile) {
    int64_t egg_count = 0;
    for (uint32_t i = 0; simulation->has_mods && i < profile->item_count; i++) {
        struct item_id id = profile->items[i].id;
        if (item_id_is_gift(id) && !ledger_find(simulation->ledger, id)) {
            ledger_give(simulation, id, profile->id);
            egg_count++;
        }
    }
    return egg_count;
}

static struct change account_for_writes(struct simulation *simulation, struct profile_model *model,
                                        const struct profile *profile) {
    struct change change = {0, 0};
    REQUIRE(simulation,
            profile->sequence > model->sequence &&
                profile->progress.treadmill_level >= model->level &&
                profile->progress.slots_bought >= model->slots_bought,
            "the profile of player %" PRIu64 " went back from write %" PRIu64 " to %" PRIu64,
            model->player, model->sequence, profile->sequence);
    for (uint32_t i = 0; i < model->item_count; i++)
        if (!find_item(profile->items, profile->item_count, model->items[i].id))
            account_for_sale(simulation, &model->items[i], profile->sequence > model->sequence + 1,
                             &change);
    for (uint32_t i = 0; i < profile->item_count; i++)
        if (!item_id_is_gift(profile->items[i].id) &&
            !find_item(model->items, model->item_count, profile->items[i].id))
            ledger_deliver(simulation, profile->items[i].id, model->player);
    for (uint32_t level = model->level; level < profile->progress.treadmill_level; level++)
        account_for_upgrade(simulation, level, &change);
    for (uint32_t bought = model->slots_bought; bought < profile->progress.slots_bought; bought++)
        account_for_slot(simulation, model, bought, &change);
    copy_inventory(simulation, model, profile);
    return change;
}

/* ---- Coins */

uint32_t model_slot_count(const struct simulation *simulation, uint32_t added_slots) {
    return server_settings(simulation->server)->base.slots + added_slots;
}

/* P1, P4. */
static double coins_per_second(const struct simulation *simulation,
                               const struct profile_model *model) {
    uint32_t slots = model_slot_count(simulation, model->slots_bought + model->extra_slots);
    double total = 0;
    for (const struct item *item = model->items; item < model->items + model->item_count; item++)
        if (item->is_hatched && item->place == ITEM_IN_SLOT && item->slot < slots)
            total += item->coins_per_second;
    return total;
}

static double coins_in_memory(const struct simulation *simulation,
                              const struct profile_model *model,
                              const struct account_info *account) {
    double uncounted_seconds = account->member
                                   ? member_info(account->member)->inventory.unsettled_ticks /
                                         server_settings(simulation->server)->server.tick_rate
                                   : 0;
    return (double)account->live.progress.coins + account->live.progress.coin_fraction +
           coins_per_second(simulation, model) * uncounted_seconds;
}

/* P10. */
static double earnings_mul(const struct room *room) {
    double mul = 1;
    for (uint32_t i = 0; i < room->world->special_event_count; i++)
        if (room->special_events >> i & 1)
            mul *= room->world->special_events[i].earnings_mul;
    return mul;
}

/* Pets earn for each step of the room at which their owner is connected. If the connection came or
 * went within the tick, it may have been on either side of the step. */
static void account_for_earnings(struct simulation *simulation, struct profile_model *model,
                                 const struct account_info *account, struct change *change) {
    const struct member_info *member = account->member ? member_info(account->member) : NULL;
    uint32_t connection = member && member->connection ? account->connection_count : 0;
    if (model->connection != 0 && (!member || member->match->room->tick != model->room_tick)) {
        double mul = member ? earnings_mul(member->match->room) : model->earnings_mul;
        double earned = mul * coins_per_second(simulation, model) /
                        server_settings(simulation->server)->server.tick_rate;
        change->least += connection == model->connection ? earned : 0;
        change->most += earned;
        if (mul != 1 && earned > 0)
            count(simulation, TOTAL_BOOSTED_TICKS);
    }
    model->connection = connection;
    model->earnings_mul = member ? earnings_mul(member->match->room) : 1;
    model->room_tick = member ? member->match->room->tick : 0;
}

static void check_coins(struct simulation *simulation, struct profile_model *model,
                        const struct account_info *account) {
    struct change change = {0, 0};
    int64_t eggs_from_mods = 0;
    if (account->live.sequence != model->sequence) {
        eggs_from_mods = enter_eggs_from_mods(simulation, &account->live);
        change = account_for_writes(simulation, model, &account->live);
    }
    struct mod_dealings dealings = mod_model_look(simulation, &account->live);
    model->coins += (double)(dealings.coins_granted - dealings.coins_paid);
    REQUIRE(simulation, eggs_from_mods == dealings.eggs,
            "player %" PRIu64 " has other eggs from mods than their data says", model->player);
    REQUIRE(simulation, account->live.item_count == model->item_count,
            "the inventory of player %" PRIu64 " changed without a write", model->player);
    account_for_earnings(simulation, model, account, &change);

    double coins = coins_in_memory(simulation, model, account);
    REQUIRE(simulation, is_near(coins, model->coins + change.least, model->coins + change.most),
            "the coins of player %" PRIu64 " do not balance: %.3f, and not %.3f", model->player,
            coins, model->coins + change.most);
    model->coins = coins;
}

/* A save that turns up late can bring back a sale which the database has yet to take. */
static void note_restored_sale(void *context, const struct profile_write *write,
                               struct write_cause cause) {
    struct simulation *simulation = context;
    struct entry *entry = ledger_find(simulation->ledger, write->item.id);
    if (cause.is_restored && write->item.place == ITEM_SOLD && entry)
        entry->is_sold = true;
}

/* A profile that is new to us must have all that the database has, and nothing made up. */
static void reload_model(struct simulation *simulation, struct profile_model *model,
                         const struct account_info *account) {
    copy_inventory(simulation, model, &account->live);
    mod_model_reload(simulation, &account->live, account->writes_waiting > 0);
    if (account->writes_waiting > 0)
        enter_eggs_from_mods(simulation, &account->live);
    uint32_t kept_count = 0;
    for (const struct item *item = model->items; item < model->items + model->item_count; item++) {
        struct entry *entry = ledger_find(simulation->ledger, item->id);
        REQUIRE(simulation, entry && entry->owner == model->player && !entry->is_sale_stored,
                "player %" PRIu64 " came back with " EGG_FORMAT ", which is not theirs",
                model->player, EGG_PARTS(item->id));
        entry->is_sold = false;
        kept_count += entry->is_stored;
    }
    account_visit_writes(member_info(account->member)->inventory.account, note_restored_sale,
                         simulation);
    REQUIRE(simulation, kept_count == ledger_count_kept(simulation->ledger, model->player),
            "player %" PRIu64 " came back without an egg that was stored", model->player);

    model->coins = coins_in_memory(simulation, model, account);
    double stored = stored_coins(simulation, model->player);
    REQUIRE(simulation, account->writes_waiting > 0 || is_near(model->coins, stored, stored),
            "player %" PRIu64 " came back with %.3f coins, and the database has %.3f",
            model->player, model->coins, stored);
    model->is_current = true;
    model->connection = 0;
}

static void check_member(struct simulation *simulation, const struct account_info *account) {
    struct profile_model *model = find_model(simulation, account->live.id);
    if (!model) {
        model = allocate(sizeof *model);
        *model = (struct profile_model){simulation->profile_models, account->live.id,
                                        account->credential, .is_current = false};
        simulation->profile_models = model;
    }
    REQUIRE(simulation, !model->is_seated, "player %" PRIu64 " has two characters", model->player);
    model->is_seated = true;
    if (!model->is_current)
        reload_model(simulation, model, account);
    check_coins(simulation, model, account);
}

void profile_models_check(struct simulation *simulation) {
    for (struct profile_model *model = simulation->profile_models; model; model = model->next) {
        model->was_seated = model->is_seated;
        model->is_seated = false;
    }
    const struct member *member;
    for (uint32_t at = 0; (member = lobby_next_member(server_lobby(simulation->server), &at));)
        check_member(simulation, member_account(member));

    /* To leave from the safe zone is to deliver. */
    for (struct profile_model *model = simulation->profile_models; model; model = model->next) {
        if (!model->was_seated || model->is_seated || !model->is_current)
            continue;
        const struct account *account =
            account_by_credential(server_accounts(simulation->server), &model->credential);
        if (account)
            check_coins(simulation, model, account_info(account));
        model->connection = 0;
    }
}

void profile_models_note_gift(struct simulation *simulation, uint64_t player, int64_t coins) {
    find_model(simulation, player)->coins += (double)coins;
}

void profile_models_note_loss(struct simulation *simulation) {
    for (struct profile_model *model = simulation->profile_models; model; model = model->next)
        model->is_current = false;
    mod_models_note_loss(simulation);
}

void profile_models_audit(struct simulation *simulation) {
    for (const struct profile_model *model = simulation->profile_models; model;
         model = model->next) {
        double stored = stored_coins(simulation, model->player);
        REQUIRE(simulation, !model->is_current || is_near(stored, model->coins, model->coins),
                "player %" PRIu64 " left with %.3f coins, and the database has %.3f", model->player,
                model->coins, stored);
    }
}

void profile_models_destroy(struct simulation *simulation) {
    for (struct profile_model *model = simulation->profile_models, *next; model; model = next) {
        next = model->next;
        free(model->items);
        free(model);
    }
}
