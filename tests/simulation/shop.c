#include "tests/simulation/shop.h"

#include <stdlib.h>

#include "server/core/server.h"
#include "server/store/sqlite/query.h"
#include "tests/simulation/checks/bases.h"
#include "tests/simulation/checks/ledger.h"
#include "tests/simulation/checks/profile_model.h"
#include "tests/simulation/disk.h"
#include "tests/simulation/host.h"
#include "tests/simulation/user.h"
#include "tests/support/test_server.h"

enum { GRANTS_PER_MINUTE = 12, RESEND_MAX_MS = 5000, LOOK_MAX_MS = 60000 };

struct purchase {
    uint64_t player, due_ms;
    int64_t coins, eggs, look_ms;
    uint32_t answers_wanted, in_flight;

    uint64_t id;                      /* as the store has it; 0 until that is known */
    enum grant_state answered, state; /* the first answer to a debit, and what is committed */
    uint64_t seen_run, seen_sequence; /* of the last decision that was seen in memory */
    uint64_t stored_sequence;
};

struct shop {
    struct simulation *simulation;
    uint32_t planned, count, first_open;
    uint64_t started_ms;
    struct purchase purchases[];
};

struct shop *shop_create(struct simulation *simulation) {
    const struct simulation_options *options = simulation->options;
    uint32_t planned = options->grants ? options->grants : GRANTS_PER_MINUTE * options->minutes;
    struct shop *shop = allocate(sizeof *shop + planned * sizeof *shop->purchases);
    *shop = (struct shop){simulation, planned, .started_ms = simulation->now_ms};
    return shop;
}

void shop_destroy(struct shop *shop) {
    free(shop);
}

static sqlite3_stmt *ask(const struct shop *shop, const char *sql, uint64_t value) {
    sqlite3_stmt *row;
    sqlite3_prepare_v2(sqlite_of(shop->simulation->disk->database)->handle, sql, -1, &row, NULL);
    sqlite3_bind_int64(row, 1, (int64_t)value);
    return row;
}

/* -1 if there is no row. */
static int64_t ask_number(const struct shop *shop, const char *sql, uint64_t value) {
    sqlite3_stmt *row = ask(shop, sql, value);
    int64_t number = sqlite3_step(row) == SQLITE_ROW ? sqlite3_column_int64(row, 0) : -1;
    sqlite3_finalize(row);
    return number;
}

/* ---- Sending */

static void answered(struct grant_request *request, enum grant_result result) {
    struct shop *shop = request->context;
    struct simulation *simulation = shop->simulation;
    const struct grant *grant = &request->grant;
    struct purchase *purchase = &shop->purchases[strtoul(grant->key, NULL, 10)];
    purchase->in_flight--;
    REQUIRE(simulation,
            result == GRANT_STORED || result == GRANT_UNDECIDED ||
                result == GRANT_STORE_UNAVAILABLE,
            "grant %s was refused, with %d", grant->key, result);
    if (result == GRANT_STORED) {
        enum grant_state verdict = purchase->coins < 0 ? grant->receipt.state : GRANT_APPLIED;
        REQUIRE(simulation,
                purchase->answered == GRANT_DUE ||
                    (purchase->answered == verdict && purchase->id == grant->receipt.id),
                "a repeat of grant %s had another answer", grant->key);
        purchase->answered = verdict;
        purchase->id = grant->receipt.id;
        purchase->answers_wanted--;
        simulation->result->totals[TOTAL_GRANTS_REPEATED] += request->is_repeat;
    }
    free(request);
}

static void send_purchase(struct shop *shop, struct purchase *purchase) {
    struct simulation *simulation = shop->simulation;
    struct grant_request *request = allocate(sizeof *request);
    struct grant *grant = &request->grant;
    *request = (struct grant_request){
        .grant = {purchase->player, .asked = {purchase->coins, .eggs = purchase->eggs,
                                              .duration_ms = purchase->look_ms}},
        .done = answered,
        .context = shop};
    snprintf(grant->key, sizeof grant->key, "%td", purchase - shop->purchases);
    if (purchase->look_ms > 0)
        snprintf(grant->entitlement, sizeof grant->entitlement, LOOK_ENTITLEMENT);
    if (purchase->eggs > 0)
        grant->item =
            base_make_egg(server_settings(simulation->server),
                          server_world(simulation->server)->pets, rng_next(&simulation->rng));
    purchase->in_flight++;
    purchase->due_ms = simulation->now_ms + random_duration_ms(&simulation->rng, RESEND_MAX_MS);
    grants_submit(server_grants(simulation->server), request);
}

static void sell_something(struct shop *shop) {
    struct simulation *simulation = shop->simulation;
    struct rng *rng = &simulation->rng;
    uint64_t player = simulation->users[rng_below(rng, simulation->user_count)].player;
    int64_t coins = random_between(rng, 1, 1000);
    bool is_debit = one_in(rng, 3);
    int64_t look_ms = !is_debit && one_in(rng, 4) ? random_duration_ms(rng, LOOK_MAX_MS) : 0;
    if (player != 0)
        shop->purchases[shop->count++] = (struct purchase){
            player, .coins = is_debit ? -2 * coins : coins, .eggs = !is_debit && one_in(rng, 4),
            .look_ms = look_ms, .answers_wanted = random_between(rng, 2, 3)};
}

static bool is_closed(const struct purchase *purchase) {
    return purchase->answers_wanted == 0 && purchase->state != GRANT_DUE;
}

void shop_step(struct shop *shop) {
    struct simulation *simulation = shop->simulation;
    uint64_t due_count = (simulation->now_ms - shop->started_ms) * shop->planned /
                         ((uint64_t)simulation->options->minutes * MINUTE_MS);
    for (uint32_t i = shop->count; i < due_count && i < shop->planned; i++)
        sell_something(shop);
    while (shop->first_open < shop->count && is_closed(&shop->purchases[shop->first_open]))
        shop->first_open++;
    for (uint32_t i = shop->first_open; i < shop->count && host_is_serving(simulation->host); i++) {
        struct purchase *it = &shop->purchases[i];
        if (it->in_flight < it->answers_wanted && simulation->now_ms >= it->due_ms)
            send_purchase(shop, it);
    }
}

bool shop_is_done(const struct shop *shop) {
    return shop->first_open == shop->planned;
}

/* ---- Checking */

static struct purchase *purchase_of(struct shop *shop, const struct profile_write *write) {
    int64_t number = ask_number(shop, "SELECT key FROM grants WHERE id = ?", write->receipt.id);
    REQUIRE(shop->simulation, number >= 0 && shop->purchases[number].player == write->player,
            "player %" PRIu64 " was given a grant that is not theirs", write->player);
    return &shop->purchases[number];
}

/* The profile's model is told what the shop asked for, and not what the server says it did. */
static void note_decision(void *context, const struct profile_write *write,
                          struct write_cause cause) {
    struct shop *shop = context;
    struct simulation *simulation = shop->simulation;
    if (write->receipt.id == 0 || cause.is_restored)
        return;
    struct purchase *purchase = purchase_of(shop, write);
    uint64_t run = simulation->fixture->seed; /* each process has its own */
    if (purchase->seen_run == run && purchase->seen_sequence >= write->sequence)
        return;
    purchase->seen_run = run;
    purchase->seen_sequence = write->sequence;

    if (write->receipt.state == GRANT_INSUFFICIENT)
        REQUIRE(simulation, write->progress.coins + purchase->coins < 0,
                "a debit was refused to player %" PRIu64 ", who had the coins", write->player);
    if (write->receipt.state == GRANT_APPLIED)
        profile_models_note_gift(simulation, write->player, purchase->coins);
    if (write->item_change == ITEM_GAINED && !ledger_find(simulation->ledger, write->item.id))
        ledger_give(simulation, write->item.id, write->player);
}

void shop_watch(struct shop *shop) {
    const struct simulation *simulation = shop->simulation;
    const struct accounts *accounts = server_accounts(simulation->server);
    if (accounts_counters(accounts)->writes_waiting == 0 ||
        grants_are_idle(server_grants(simulation->server)))
        return;
    for (const struct account *it = NULL; (it = accounts_next(accounts, it));)
        account_visit_writes(it, note_decision, shop);
}

void shop_note_stored(struct shop *shop, const struct profile_write *write) {
    struct purchase *purchase = write->receipt.id != 0 ? purchase_of(shop, write) : NULL;
    if (!purchase || write->sequence <= purchase->stored_sequence)
        return;
    REQUIRE(shop->simulation, purchase->state == GRANT_DUE || purchase->state == GRANT_WAITING,
            "grant %td was decided twice", purchase - shop->purchases);
    purchase->state = write->receipt.state;
    purchase->stored_sequence = write->sequence;
    count(shop->simulation, purchase->state == GRANT_WAITING        ? TOTAL_GRANTS_WAITING
                            : purchase->state == GRANT_INSUFFICIENT ? TOTAL_DEBITS_REFUSED
                                                                    : TOTAL_GRANTS);
}

/* For each player and item: those gained less those sold by the feed, less those that they hold. */
#define UNACCOUNTED_EGGS                                                                           \
    "SELECT count(*) FROM (SELECT 1 FROM ("                                                        \
    "  SELECT player, details ->> '$.item.id' AS id, iif(type = 'sale', -1, 1) AS change"          \
    "  FROM feed WHERE type != 'hatch' AND id IS NOT NULL"                                         \
    "  UNION ALL SELECT owner, printf('%016x-%d', room_instance, egg), -1"                         \
    "  FROM items WHERE place != 2"                                                                \
    ") GROUP BY player, id HAVING sum(change) != 0)"

void shop_audit(const struct shop *shop) {
    struct simulation *simulation = shop->simulation;
    int64_t applied_count = 0;
    for (const struct purchase *it = shop->purchases; it < shop->purchases + shop->count; it++) {
        REQUIRE(simulation, it->state == it->answered || it->state == GRANT_WAITING,
                "grant %td ended otherwise than its answer said", it - shop->purchases);
        applied_count += it->state == GRANT_APPLIED;
    }
    REQUIRE(simulation, ask_number(shop, "SELECT count(*) FROM grants", 0) == shop->count,
            "the database has not a row for each grant");
    if (!simulation->has_feed)
        return;
    REQUIRE(simulation,
            ask_number(shop, "SELECT count(*) FROM feed WHERE type = 'grant'", 0) == applied_count,
            "the feed has not an event for each grant");
    REQUIRE(simulation, ask_number(shop, UNACCOUNTED_EGGS, 0) == 0,
            "the feed does not account for every egg");
    count(simulation, TOTAL_FEEDS_REPLAYED);
}
