/* Saves with a good checksum that no server could have made. */
#include <stdlib.h>
#include <string.h>

#include "server/accounts/account.h"
#include "server/restart/save_format.h"
#include "tests/client/device.h"

#define FAST "player.starting_speed=100000"

/* Of a server that stopped with one player in one room, and their egg not yet stored. */
static Saved__Server *open_save(void) {
    test_server_start(&fixture, OVERRIDES(FAST));
    struct device *device = device_join((struct nest_options){0});
    test_store_stall(fixture.store, true);
    deliver_egg(device);
    test_server_suspend(&fixture);
    play_seconds(0.3);
    test_server_crash(&fixture);
    test_store_stall(fixture.store, false);
    char why[STORE_PROBLEM_SIZE];
    return save_open(fixture.save, fixture.save_size, why);
}

static Saved__Write *delivery_of(const Saved__Server *save) {
    ck_assert_int_eq(save->accounts[0]->writes[0]->cause, SAVED__WRITE__CAUSE__DELIVERY);
    return save->accounts[0]->writes[0];
}

static void boot_from(const Saved__Server *save, enum save_verdict verdict) {
    fixture.save_size = SAVE_HEAD_BYTES + saved__server__get_packed_size(save);
    free(fixture.save);
    fixture.save = malloc(fixture.save_size);
    saved__server__pack(save, fixture.save + SAVE_HEAD_BYTES);
    save_finish(fixture.save, fixture.save_size);
    test_server_boot(&fixture, OVERRIDES(FAST));
    ck_assert_int_eq(fixture.save_check.verdict, verdict);
}

static void finish(Saved__Server *save) {
    save_close(save);
    devices_finish();
}

static bool is_read(Saved__Write write) {
    return write_from_saved(&write, &(struct profile_write){0}, &(struct write_cause){0});
}

TEST(a_write_whose_item_does_not_suit_its_cause_is_refused) {
    enum { NONE, GAINED, ALTERED };
    static const bool suits[][3] = {
        [SAVED__WRITE__CAUSE__EARNINGS] = {[NONE] = true},
        [SAVED__WRITE__CAUSE__DELIVERY] = {[GAINED] = true},
        [SAVED__WRITE__CAUSE__ORDER] = {[NONE] = true, [ALTERED] = true},
        [SAVED__WRITE__CAUSE__GRANT] = {[NONE] = true, [GAINED] = true},
        [SAVED__WRITE__CAUSE__PURCHASE] = {[NONE] = true, [GAINED] = true},
    };
    Saved__Item item = SAVED__ITEM__INIT;
    Saved__Write write = SAVED__WRITE__INIT;
    for (write.cause = 0; write.cause < COUNT_OF(suits); write.cause++) {
        for (int change = NONE; change <= ALTERED; change++) {
            write.item = change == NONE ? NULL : &item;
            write.is_item_gained = change == GAINED;
            ck_assert_int_eq(is_read(write), suits[write.cause][change]);
        }
    }
}

TEST_EACH(a_gained_item_that_could_not_be_is_refused, 4) {
    Saved__Item item = SAVED__ITEM__INIT;
    Saved__Write write = SAVED__WRITE__INIT;
    write.cause = SAVED__WRITE__CAUSE__DELIVERY;
    write.item = &item;
    write.is_item_gained = true;
    ck_assert(is_read(write));
    item.place = row == 0 ? ITEM_SOLD : row == 1 ? ITEM_IN_SLOT : ITEM_IN_INVENTORY;
    item.slot = row == 1 ? SLOTS_MAX : row == 2;
    item.coins_per_second = row == 3 ? 1e308 : 1;
    ck_assert(!is_read(write));
}

TEST(a_mods_text_that_no_store_could_hold_is_refused) {
    static char text[MOD_STATE_MAX + 2];
    Saved__Write write = SAVED__WRITE__INIT;
    char **fields[] = {&write.mod_state, &write.event_mod, &write.event_reason};
    const size_t limits[] = {MOD_STATE_MAX, MOD_ID_SIZE - 1, MOD_TEXT_SIZE - 1};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        *fields[i] = memset(text, 'a', limits[i] + 1);
        ck_assert(!is_read(write));
        text[limits[i]] = '\0';
        ck_assert(is_read(write));
        text[0] = '\xff';
        ck_assert(!is_read(write));
        *fields[i] = wire_text("");
    }
}

TEST_EACH(a_write_that_leaps_up_the_treadmill_or_in_purchases_is_dropped, 2) {
    Saved__Server *save = open_save();
    *(row ? &delivery_of(save)->purchases : &delivery_of(save)->treadmill_level) = UINT32_MAX;
    boot_from(save, SAVE_WHOLE);
    ck_assert(!server_has_restored_writes(fixture.server));
    finish(save);
}

TEST_EACH(a_restored_player_has_no_more_eggs_than_a_base_can_hold, 2) {
    enum { PLACES = INVENTORY_MAX + SLOTS_MAX, TOO_MANY = 2 * PLACES + 1 };
    static Saved__Item items[TOO_MANY];
    static Saved__Write writes[TOO_MANY], *list[TOO_MANY];
    Saved__Server *save = open_save();
    for (uint32_t i = 0; i < TOO_MANY; i++) {
        writes[i] = *delivery_of(save);
        items[i] = *writes[i].item;
        items[i].egg += i;
        writes[i].sequence += i;
        writes[i].item = &items[i];
        list[i] = &writes[i];
    }
    Saved__Account *account = save->accounts[0];
    Saved__Account honest = *account;
    account->writes = list;
    account->n_writes = row ? TOO_MANY : PLACES + 1;
    boot_from(save, row ? SAVE_USELESS : SAVE_WHOLE);
    ck_assert_uint_eq(accounts_counters(server_accounts(fixture.server))->restored_writes_waiting,
                      row ? 0 : PLACES);
    *account = honest;
    finish(save);
}

TEST_EACH(a_room_twice_or_more_rooms_than_players_are_rejected, 2) {
    static Saved__Match *list[PLAYERS_MAX + 1];
    Saved__Server *save = open_save();
    Saved__Server odd = *save;
    for (size_t i = 0; i < COUNT_OF(list); i++)
        list[i] = save->matches[0];
    odd.matches = list;
    odd.n_matches = row ? COUNT_OF(list) : 2;
    boot_from(&odd, SAVE_WRITES_ONLY);
    ck_assert_ptr_nonnull(strstr(fixture.save_check.why, row ? "more than 4000 rooms" : "twice"));
    ck_assert(server_has_restored_writes(fixture.server));
    finish(save);
}

TEST(times_beyond_any_setting_are_cut_short) {
    Saved__Server *save = open_save();
    save->accounts[0]->respawn_ticks = save->matches[0]->members[0]->grace_ms = UINT32_MAX;
    save->world_versions[0]->orders[0]->until_unix_ms = NEVER_UNIX_MS - 1;
    boot_from(save, SAVE_WHOLE);

    const struct account *account =
        account_by_player(server_accounts(fixture.server), save->accounts[0]->player);
    ck_assert_uint_eq(account_penalties_left(account).respawn_ticks, 86400 * 30);
    ck_assert_uint_eq(member_info(account_info(account)->member)->state.grace_until_ms,
                      fixture.now_ms + 3600 * 1000);
    ck_assert(server_director(fixture.server)->orders[0].until_unix_ms == NEVER_UNIX_MS);
    finish(save);
}
