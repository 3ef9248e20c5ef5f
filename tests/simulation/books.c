#include "tests/simulation/books.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "server/accounts/account.h"
#include "server/store/sqlite/database.h"
#include "tests/simulation/disk.h"
#include "tests/simulation/ledger.h"

struct book {
    struct book *next;
    uint64_t player;
    struct credential credential;
    bool is_current; /* nothing has been lost since the rest was seen */
    bool is_seated, was_seated;

    uint64_t sequence;
    uint32_t level, item_count;
    struct item *items;
    double coins; /* with the fraction, and what is earned but not yet added up */

    uint32_t room_tick, connection; /* which of the account's connections; 0 for none */
};

/* What the coins may have changed by. */
struct change {
    double least, most;
};

static bool is_near(double coins, double least, double most) {
    double rounding = 1e-6 + 1e-12 * coins;
    return coins >= least - rounding && coins <= most + rounding;
}

static struct book *find_book(const struct simulation *simulation, uint64_t player) {
    struct book *book = simulation->books;
    while (book && book->player != player)
        book = book->next;
    return book;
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
    sqlite3_prepare_v2(sqlite_database_handle(simulation->disk->database),
                       "SELECT coins + coin_fraction FROM players WHERE id = ?", -1, &row, NULL);
    sqlite3_bind_int64(row, 1, (int64_t)player);
    REQUIRE(simulation, sqlite3_step(row) == SQLITE_ROW, "the database has no player %" PRIu64,
            player);
    double coins = sqlite3_column_double(row, 0);
    sqlite3_finalize(row);
    return coins;
}

/* ---- Inventory */

static void copy_inventory(struct simulation *simulation, struct book *book,
                           const struct profile *profile) {
    free(book->items);
    book->items = allocate((profile->item_count + 1) * sizeof *book->items);
    book->item_count = profile->item_count;
    book->sequence = profile->sequence;
    book->level = profile->progress.treadmill_level;
    for (uint32_t i = 0; i < profile->item_count; i++) {
        const struct item *item = &profile->items[i];
        REQUIRE(simulation, !find_item(book->items, i, item->id),
                "player %" PRIu64 " has " EGG_FORMAT " twice", book->player, EGG_PARTS(item->id));
        book->items[i] = *item;
    }
}

/* P1. With more than one write in the tick, an egg may have hatched just before it was sold. */
static void enter_sale(struct simulation *simulation, const struct item *item,
                       bool may_have_hatched, struct change *change) {
    const struct settings *settings = simulation->server->settings;
    double as_pet = floor(item->coins_per_second * settings->base.pet_price_seconds);
    double as_egg = floor(item->coins_per_second * settings->base.egg_price_seconds);
    double price = item->is_hatched ? as_pet : as_egg;
    change->least += may_have_hatched ? fmin(price, as_pet) : price;
    change->most += may_have_hatched ? fmax(price, as_pet) : price;
    ledger_find(simulation->ledger, item->id)->is_sold = true;
    count(simulation, TOTAL_SALES);
}

/* P2. */
static void enter_upgrade(struct simulation *simulation, uint32_t from_level,
                          struct change *change) {
    const struct settings *settings = simulation->server->settings;
    double price = settings->treadmill.price;
    for (uint32_t level = 0; level < from_level; level++)
        price *= settings->treadmill.price_factor;
    change->least -= floor(price);
    change->most -= floor(price);
    count(simulation, TOTAL_UPGRADES);
}

static struct change enter_writes(struct simulation *simulation, struct book *book,
                                  const struct profile *profile) {
    struct change change = {0, 0};
    REQUIRE(simulation,
            profile->sequence > book->sequence && profile->progress.treadmill_level >= book->level,
            "the profile of player %" PRIu64 " went back from write %" PRIu64 " to %" PRIu64,
            book->player, book->sequence, profile->sequence);
    for (uint32_t i = 0; i < book->item_count; i++)
        if (!find_item(profile->items, profile->item_count, book->items[i].id))
            enter_sale(simulation, &book->items[i], profile->sequence > book->sequence + 1,
                       &change);
    for (uint32_t i = 0; i < profile->item_count; i++)
        if (!find_item(book->items, book->item_count, profile->items[i].id))
            ledger_deliver(simulation, profile->items[i].id, book->player);
    for (uint32_t level = book->level; level < profile->progress.treadmill_level; level++)
        enter_upgrade(simulation, level, &change);
    copy_inventory(simulation, book, profile);
    return change;
}

/* ---- Coins */

/* P1, P4. */
static double coins_per_second(const struct simulation *simulation, const struct book *book) {
    uint32_t slots = simulation->server->settings->base.slots;
    double total = 0;
    for (const struct item *item = book->items; item < book->items + book->item_count; item++)
        if (item->is_hatched && item->place == ITEM_IN_SLOT && item->slot < slots)
            total += item->coins_per_second;
    return total;
}

static double coins_in_memory(const struct simulation *simulation, const struct book *book,
                              const struct account *account) {
    double uncounted_seconds = account->member ? (double)account->member->unsettled_ticks /
                                                     simulation->server->settings->server.tick_rate
                                               : 0;
    return (double)account->live.progress.coins + account->live.progress.coin_fraction +
           coins_per_second(simulation, book) * uncounted_seconds;
}

/* Pets earn for each step of the room at which their owner is connected. If the connection came or
 * went within the tick, it may have been on either side of the step. */
static void enter_earnings(const struct simulation *simulation, struct book *book,
                           const struct account *account, struct change *change) {
    const struct member *member = account->member;
    uint32_t connection = member && member->connection ? account->connection_count : 0;
    if (book->connection != 0 && (!member || member->match->room.tick != book->room_tick)) {
        double earned =
            coins_per_second(simulation, book) / simulation->server->settings->server.tick_rate;
        change->least += connection == book->connection ? earned : 0;
        change->most += earned;
    }
    book->connection = connection;
    book->room_tick = member ? member->match->room.tick : 0;
}

static void balance(struct simulation *simulation, struct book *book,
                    const struct account *account) {
    struct change change = {0, 0};
    if (account->live.sequence != book->sequence)
        change = enter_writes(simulation, book, &account->live);
    REQUIRE(simulation, account->live.item_count == book->item_count,
            "the belongings of player %" PRIu64 " changed without a write", book->player);
    enter_earnings(simulation, book, account, &change);

    double coins = coins_in_memory(simulation, book, account);
    REQUIRE(simulation, is_near(coins, book->coins + change.least, book->coins + change.most),
            "the coins of player %" PRIu64 " do not balance: %.3f, and not %.3f", book->player,
            coins, book->coins + change.most);
    book->coins = coins;
}

/* A profile that is new to us must have all that the database has, and nothing made up. */
static void start_afresh(struct simulation *simulation, struct book *book,
                         const struct account *account) {
    copy_inventory(simulation, book, &account->live);
    uint32_t kept_count = 0;
    for (const struct item *item = book->items; item < book->items + book->item_count; item++) {
        struct entry *entry = ledger_find(simulation->ledger, item->id);
        REQUIRE(simulation, entry && entry->owner == book->player && !entry->is_sale_stored,
                "player %" PRIu64 " came back with " EGG_FORMAT ", which is not theirs",
                book->player, EGG_PARTS(item->id));
        entry->is_sold = false;
        kept_count += entry->is_stored;
    }
    /* A save that turns up late can bring back a sale which the database has yet to take. */
    for (const struct pending_write *it = STAILQ_FIRST(&account->writes); it;
         it = STAILQ_NEXT(it, place)) {
        const struct item *item = &it->job.write.change.item;
        struct entry *entry = ledger_find(simulation->ledger, item->id);
        if (it->cause.is_inherited && item->place == ITEM_SOLD && entry)
            entry->is_sold = true;
    }
    REQUIRE(simulation, kept_count == ledger_count_kept(simulation->ledger, book->player),
            "player %" PRIu64 " came back without an egg that was stored", book->player);

    book->coins = coins_in_memory(simulation, book, account);
    double stored = stored_coins(simulation, book->player);
    REQUIRE(simulation, account->writes_waiting > 0 || is_near(book->coins, stored, stored),
            "player %" PRIu64 " came back with %.3f coins, and the database has %.3f", book->player,
            book->coins, stored);
    book->is_current = true;
    book->connection = 0;
}

static void check_member(struct simulation *simulation, const struct account *account) {
    struct book *book = find_book(simulation, account->live.id);
    if (!book) {
        book = allocate(sizeof *book);
        *book = (struct book){simulation->books, account->live.id, account->credential,
                              .is_current = false};
        simulation->books = book;
    }
    REQUIRE(simulation, !book->is_seated, "player %" PRIu64 " has two characters", book->player);
    book->is_seated = true;
    if (!book->is_current)
        start_afresh(simulation, book, account);
    balance(simulation, book, account);
}

void books_check(struct simulation *simulation) {
    for (struct book *book = simulation->books; book; book = book->next) {
        book->was_seated = book->is_seated;
        book->is_seated = false;
    }
    for (const struct match *match = simulation->server->matches; match; match = match->next)
        for (uint32_t seat = 0; seat < match->room.seat_count; seat++)
            if (match->members[seat])
                check_member(simulation, match->members[seat]->account);

    /* To leave from the safe zone is to deliver. */
    for (struct book *book = simulation->books; book; book = book->next) {
        if (!book->was_seated || book->is_seated || !book->is_current)
            continue;
        const struct account *account =
            account_by_credential(simulation->server, &book->credential);
        if (account)
            balance(simulation, book, account);
        book->connection = 0;
    }
}

void books_note_gift(struct simulation *simulation, uint64_t player, int64_t coins) {
    find_book(simulation, player)->coins += (double)coins;
}

void books_note_loss(struct simulation *simulation) {
    for (struct book *book = simulation->books; book; book = book->next)
        book->is_current = false;
}

void books_audit(struct simulation *simulation) {
    for (const struct book *book = simulation->books; book; book = book->next) {
        double stored = stored_coins(simulation, book->player);
        REQUIRE(simulation, !book->is_current || is_near(stored, book->coins, book->coins),
                "player %" PRIu64 " left with %.3f coins, and the database has %.3f", book->player,
                book->coins, stored);
    }
}

void books_destroy(struct simulation *simulation) {
    for (struct book *book = simulation->books, *next; book; book = next) {
        next = book->next;
        free(book->items);
        free(book);
    }
}
