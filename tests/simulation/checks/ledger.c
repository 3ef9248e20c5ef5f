#include "tests/simulation/checks/ledger.h"

#include <sqlite3.h>
#include <stdlib.h>

#include "server/store/sqlite/query.h"
#include "tests/simulation/disk.h"

enum { BUCKETS = 256 };

struct ledger {
    struct entry *newest, *buckets[BUCKETS];
    uint32_t still_in_room_count;
};

struct ledger *ledger_create(void) {
    return allocate(sizeof(struct ledger));
}

void ledger_destroy(struct ledger *ledger) {
    for (struct entry *entry = ledger->newest, *older; entry; entry = older) {
        older = entry->older;
        free(entry);
    }
    free(ledger);
}

static size_t bucket_of(struct item_id id) {
    return (id.room_instance + id.egg) % BUCKETS;
}

struct entry *ledger_find(const struct ledger *ledger, struct item_id id) {
    struct entry *entry = ledger->buckets[bucket_of(id)];
    while (entry && (entry->id.room_instance != id.room_instance || entry->id.egg != id.egg))
        entry = entry->next;
    return entry;
}

static struct entry *find_owned(struct simulation *simulation, struct item_id id, uint64_t player,
                                const char *where) {
    struct entry *entry = ledger_find(simulation->ledger, id);
    REQUIRE(simulation, entry && entry->owner == player,
            EGG_FORMAT " is player %" PRIu64 "'s %s, but was never delivered to them",
            EGG_PARTS(id), player, where);
    return entry;
}

static struct entry *add_entry(struct simulation *simulation, struct item_id id, uint64_t owner) {
    struct ledger *ledger = simulation->ledger;
    REQUIRE(simulation, !ledger_find(ledger, id), EGG_FORMAT " was delivered twice", EGG_PARTS(id));
    struct entry **bucket = &ledger->buckets[bucket_of(id)];
    struct entry *entry = allocate(sizeof *entry);
    *entry = (struct entry){*bucket, ledger->newest, id, owner, .is_owed = true};
    *bucket = ledger->newest = entry;
    trace(simulation, hash_pair(id.room_instance + id.egg, owner));
    return entry;
}

void ledger_deliver(struct simulation *simulation, struct item_id id, uint64_t owner) {
    add_entry(simulation, id, owner);
    simulation->ledger->still_in_room_count++;
    count(simulation, TOTAL_DELIVERIES);
}

void ledger_give(struct simulation *simulation, struct item_id id, uint64_t owner) {
    add_entry(simulation, id, owner)->has_left_room = true;
}

void ledger_leave_room(struct simulation *simulation, struct entry *entry) {
    REQUIRE(simulation, !entry->has_left_room, EGG_FORMAT " left its room twice",
            EGG_PARTS(entry->id));
    entry->has_left_room = true;
    simulation->ledger->still_in_room_count--;
}

void ledger_close_tick(struct simulation *simulation) {
    if (simulation->ledger->still_in_room_count == 0)
        return;
    for (struct entry *entry = simulation->ledger->newest; entry; entry = entry->older)
        REQUIRE(simulation, entry->has_left_room,
                EGG_FORMAT " is player %" PRIu64 "'s, but has not left its room",
                EGG_PARTS(entry->id), entry->owner);
}

void ledger_store(struct simulation *simulation, const struct profile_write *write) {
    trace(simulation, hash_pair(write->sequence, (uint64_t)write->progress.coins));
    if (write->item_change == ITEM_UNTOUCHED)
        return;
    /* One that a mod gave as the server stopped was never seen. Its books account for it. */
    if (simulation->has_mods && write->receipt.id == 0 && write->receipt.applied.eggs > 0 &&
        !ledger_find(simulation->ledger, write->item.id))
        ledger_give(simulation, write->item.id, write->player);
    struct entry *entry = find_owned(simulation, write->item.id, write->player, "on the disk");
    entry->is_stored = true;
    entry->is_sale_stored |= write->item.place == ITEM_SOLD;
}

struct entry *ledger_show(struct simulation *simulation, struct item_id id, uint64_t player) {
    struct entry *entry = find_owned(simulation, id, player, "says their client");
    REQUIRE(simulation, entry->is_stored, EGG_FORMAT " was confirmed before it was stored",
            EGG_PARTS(id));
    return entry;
}

uint32_t ledger_count_kept(const struct ledger *ledger, uint64_t player) {
    uint32_t kept = 0;
    for (struct entry *entry = ledger->newest; entry; entry = entry->older)
        kept +=
            entry->owner == player && entry->is_stored && !entry->is_sold && !entry->is_sale_stored;
    return kept;
}

void ledger_note_save(struct ledger *ledger) {
    for (struct entry *entry = ledger->newest; entry; entry = entry->older)
        entry->is_in_save = entry->is_owed;
}

void ledger_note_loss(struct simulation *simulation, bool is_save_lost) {
    for (struct entry *entry = simulation->ledger->newest; entry; entry = entry->older) {
        if (entry->is_owed && !entry->is_stored && (is_save_lost || !entry->is_in_save)) {
            entry->is_owed = false;
            count(simulation, TOTAL_EGGS_LOST);
        }
    }
}

static uint32_t audit_rows(struct simulation *simulation) {
    sqlite3_stmt *row;
    uint32_t row_count = 0;
    sqlite3_prepare_v2(sqlite_of(simulation->disk->database)->handle,
                       "SELECT room_instance, egg, owner, place = 2 FROM items", -1, &row, NULL);
    for (; sqlite3_step(row) == SQLITE_ROW; row_count++) {
        struct item_id id = {(uint64_t)sqlite3_column_int64(row, 0),
                             (uint32_t)sqlite3_column_int64(row, 1)};
        const struct entry *entry =
            find_owned(simulation, id, (uint64_t)sqlite3_column_int64(row, 2), "in the database");
        REQUIRE(simulation, entry->is_stored && entry->is_sale_stored == sqlite3_column_int(row, 3),
                "the database's row for " EGG_FORMAT " is not what was committed", EGG_PARTS(id));
    }
    sqlite3_finalize(row);
    return row_count;
}

void ledger_audit(struct simulation *simulation, bool is_settled) {
    uint32_t stored_count = 0;
    for (struct entry *entry = simulation->ledger->newest; entry; entry = entry->older) {
        stored_count += entry->is_stored;
        REQUIRE(simulation, entry->is_stored || !entry->is_owed || !is_settled,
                EGG_FORMAT " was delivered, and never stored", EGG_PARTS(entry->id));
    }
    uint32_t row_count = audit_rows(simulation);
    REQUIRE(simulation, row_count == stored_count,
            "%u eggs were committed, and the database has %u", stored_count, row_count);
}
