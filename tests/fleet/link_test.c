/* A guest becomes an account. Where a test has two rows, the first is one server on SQLite, and the
 * second a fleet. The guest plays on `home`, and the link is asked of `first`. */
#include <inttypes.h>

#include "server/accounts/bans.h"
#include "tests/fleet/cluster.h"
#include "tests/support/test_token.h"

enum { HOUR_MS = 3600 * 1000, ON_SQLITE = 0, IN_FLEET = 1 };

static struct harness *home;

static void start_with(int where, const char *setting) {
    const char *const *settings =
        OVERRIDES("auth.token_algorithm=HS256", harness_key_setting(TOKEN_KEY), PLAIN_EGGS,
                  "store.save_seconds=8", "feed.enabled=true", setting,
                  "limits.new_guests_per_minute=8", "base.inventory_size=2", "base.slots=1");
    if (where == IN_FLEET)
        cluster_start(settings);
    else
        first = harness_start(1, settings);
    home = where == IN_FLEET ? second : first;
}

static void start(int where) {
    start_with(where, "player.starting_speed=0");
}

static void stop(void) {
    if (home == first)
        harness_stop(first);
    else
        cluster_stop();
}

static const char *token_of(const char *account) {
    char claims[128];
    snprintf(claims, sizeof claims,
             "{\"sub\":\"%s\",\"name\":\"Ann\",\"aud\":\"nestd\",\"exp\":2e9}", account);
    return test_token(TEST_TOKEN_HS256, claims, TOKEN_KEY);
}

#define AS(account, ...) PLAYER(.token = token_of(account), __VA_ARGS__)
#define LINK(guest, account, ...)                                                                  \
    AS(account, .secret = (guest)->secret, .link = true, .is_sealed = true, __VA_ARGS__)

static uint64_t id_of(const struct client *client) {
    return client->welcome->profile->id;
}

static void expect_linked(const struct client *client, const struct client *guest) {
    RUN_UNTIL(first, client->welcome || client->is_closed);
    ck_assert_msg(client->welcome, "refused: %s", client->goodbye_text);
    ck_assert(client->welcome->linked);
    ck_assert_uint_eq(id_of(client), id_of(guest));
}

static struct client *link_now(const struct client *guest, const char *account, uint64_t keep) {
    struct client *client = cluster_send_join(first, LINK(guest, account, .keep = keep));
    expect_linked(client, guest);
    return client;
}

static void expect_conflict(const struct client *guest, const char *account) {
    harness_expect_refusal(first, LINK(guest, account), REASON(ACCOUNT_HAS_PROGRESS));
}

static void earn_unsaved_speed(struct harness *harness, struct client *client) {
    harness_walk_to_treadmill(harness, client);
    RUN_UNTIL(harness,
              client->inventory.progress.speed > harness_stored_progress(harness, client).speed);
}

static void mark_answered(struct grant_request *request, enum grant_result result) {
    ck_assert_int_eq(result, GRANT_STORED);
    request->done = NULL;
}

static struct grant grant_to(const char *account, struct grant grant) {
    struct grant_request request = {.grant = grant, .account = account, .done = mark_answered};
    harness_submit_grant(first, &request, NULL);
    RUN_UNTIL(first, !request.done);
    return request.grant;
}

#define GRANT_TO(account, ...) grant_to(account, (struct grant){__VA_ARGS__})

/* Its items are left out. */
static struct profile stored(const char *account, struct entitlement *entitlement) {
    struct store_find find = {0};
    snprintf(find.who, sizeof find.who, "account:%s", account);
    harness_ask_store(first, &(struct store_job){STORE_FIND, .find = &find});
    struct profile copy = {find.profile.id, .progress = find.profile.progress};
    snprintf(copy.name, sizeof copy.name, "%s", find.profile.name);
    if (entitlement)
        *entitlement = find.profile.entitlement_count > 0 ? find.profile.entitlements[0]
                                                          : (struct entitlement){0};
    profile_clear(&find.profile);
    free(find.sold);
    return copy;
}

/* The feed's links and deletions are just these. */
__attribute__((format(printf, 1, 2))) static void expect_feed(const char *format, ...) {
    static struct feed_page page = {.first_position = 1, .limit = FEED_PAGE_MAX};
    char expected[256], found[256] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);
    harness_ask_store(first, &(struct store_job){STORE_READ_FEED, .feed = &page});
    for (const struct feed_row *it = page.rows; it < page.rows + page.count; it++)
        if (strcmp(it->type, "link") == 0 || strcmp(it->type, "deletion") == 0)
            sprintf(strchr(found, '\0'), "%s %" PRIu64 " %s;", it->type, it->player, it->details);
    feed_page_clear(&page);
    ck_assert_str_eq(found, expected);
}

TEST_EACH(a_guest_in_play_becomes_an_account_once_and_keeps_everything, 2) {
    start(row);
    struct client *guest = harness_join(home, PLAYER(0));
    struct test_item egg = harness_earn_egg(home, guest);
    earn_unsaved_speed(home, guest);

    struct client *ann = link_now(guest, "ann", 0);
    harness_expect_goodbye(home, guest, REASON(TAKEN_OVER));
    ck_assert_ptr_nonnull(test_inventory_find(&ann->inventory, egg.id));
    ck_assert_int_ge(ann->inventory.progress.speed, guest->inventory.progress.speed);
    ck_assert_str_eq(ann->welcome->profile->name, "Ann");

    /* As if the Welcome had been lost. */
    ck_assert(link_now(guest, "ann", 0)->welcome->resumed);
    harness_expect_refusal(home, RESUMING(guest, .name = "Eve"), REASON(WRONG_SECRET));
    harness_join(home, AS("bob"));
    harness_expect_refusal(first, LINK(guest, "bob"), REASON(WRONG_SECRET));
    ck_assert_uint_eq(id_of(harness_join(home, AS("ann"))), id_of(guest));
    expect_feed("link 1 {};");
    stop();
}

TEST_EACH(with_progress_on_both_sides_the_player_chooses_and_neither_is_lost, 2) {
    start(row);
    struct client *old = harness_join(home, AS("ann"));
    harness_earn_egg(home, old);
    GRANT_TO("ann", .asked.coins = 70);
    struct client *guest = harness_join(home, PLAYER(.name = "Gus"));
    earn_unsaved_speed(home, guest);

    struct client *asker = cluster_send_join(first, LINK(guest, "ann", .keep = id_of(old)));
    harness_expect_goodbye(first, asker, REASON(ACCOUNT_HAS_PROGRESS));
    const Nest__Goodbye *goodbye = asker->goodbye_message->goodbye;
    ck_assert(goodbye->guest->id == id_of(guest) && goodbye->guest->items == 0);
    ck_assert_str_eq(goodbye->guest->name, "Gus");
    ck_assert(goodbye->account->id == id_of(old) && goodbye->account->coins >= 70);
    ck_assert(goodbye->account->items == 1 && goodbye->account->eggs_delivered == 1);
    ck_assert(goodbye->account->grants == 1 && goodbye->account->created_unix_ms >= START_UNIX_MS);
    cluster_settle();
    ck_assert(!old->is_closed && !guest->is_closed);

    link_now(guest, "ann", id_of(guest));
    struct client *ann = link_now(guest, "ann", id_of(guest));
    ck_assert_int_ge(ann->inventory.progress.speed, guest->inventory.progress.speed);
    harness_expect_goodbye(home, old, REASON(TAKEN_OVER));
    struct client *other = harness_join(home, AGAIN(guest));
    ck_assert_uint_eq(id_of(other), id_of(old));
    ck_assert(other->inventory.count == 1 && other->inventory.progress.coins >= 70);

    /* They may change their mind. */
    expect_conflict(other, "ann");
    link_now(other, "ann", id_of(old));
    expect_feed("link 2 {\"replaced_player\":1};link 1 {\"replaced_player\":2};");
    stop();
}

TEST_EACH(a_guest_takes_on_an_unplayed_accounts_blocks_and_loses_no_mute, 2) {
    start_with(row, "base.slot_price=5");
    GRANT_TO("ann", .kind = GRANT_MUTE, .asked.duration_ms = HOUR_MS);
    struct client *idle = harness_join(home, AS("ann"));
    struct client *guest = harness_join(first, PLAYER(0));
    int64_t until_unix_ms = stored("ann", NULL).progress.muted_until_unix_ms;
    harness_give(first, guest, (struct grant){.kind = GRANT_MUTE, .asked.duration_ms = 1000});
    const uint32_t blocked[] = {70, 80, (uint32_t)id_of(guest)};
    for (size_t i = 0; i < COUNT_OF(blocked); i++)
        harness_order(home, idle, ORDER_BLOCK, "", blocked[i]);
    harness_order(first, guest, ORDER_BLOCK, "", 80);
    const Nest__Profile *profile = link_now(guest, "ann", 0)->welcome->profile;
    ck_assert(profile->n_blocked == 2 && profile->blocked[0] == 70 && profile->blocked[1] == 80);
    ck_assert(until_unix_ms > 0 &&
              stored("ann", NULL).progress.muted_until_unix_ms == until_unix_ms);

    /* The account's own unmuting is not done again, and a slot is progress. */
    GRANT_TO("bob", .kind = GRANT_MUTE);
    GRANT_TO("cy", .asked.coins = 5);
    ck_assert_int_eq(harness_order(home, harness_join(home, AS("cy")), ORDER_BUY_SLOT, "", 1),
                     OUTCOME_DONE);
    guest = harness_join(first, PLAYER(0));
    harness_give(first, guest, (struct grant){.kind = GRANT_MUTE, .asked.duration_ms = HOUR_MS});
    expect_conflict(guest, "cy");
    link_now(guest, "bob", 0);
    harness_run(first, 3 * SECOND_TICKS);
    ck_assert_int_gt(stored("bob", NULL).progress.muted_until_unix_ms, 0);
    stop();
}

TEST_EACH(what_a_shop_granted_an_unplayed_account_goes_to_the_guest_once, 2) {
    start_with(row, "player.starting_speed=10");
    GRANT_TO("ann", .asked = {.coins = 300, .speed = 5});
    ck_assert_int_eq(GRANT_TO("ann", .asked.coins = -900).receipt.state, GRANT_INSUFFICIENT);
    GRANT_TO("ann", .key = "refunded", .asked.coins = 40);
    GRANT_TO("ann", .key = "refunded", .kind = GRANT_REFUND);
    GRANT_TO("ann", .kind = GRANT_GIFT, .asked.eggs = 1);
    GRANT_TO("ann", .kind = GRANT_RENAME, .text = "Polite");
    struct grant vip =
        GRANT_TO("ann", .key = "vip", .entitlement = "vip", .asked.duration_ms = HOUR_MS);
    struct entitlement before, after;
    stored("ann", &before);
    struct client *idle = harness_join(home, AS("ann"));
    struct client *guest = harness_join(first, PLAYER(0));
    GIVE(first, guest, .coins = 1000);
    while (GIVE(first, guest, .eggs = 1) == GRANT_APPLIED)
        continue;
    harness_run(first, 10 * SECOND_TICKS);

    struct client *ann = link_now(guest, "ann", 0);
    harness_expect_goodbye(home, idle, REASON(TAKEN_OVER));
    RUN_UNTIL(first, stored("ann", &after).progress.grants_waiting == 2 && after.name[0]);
    struct profile profile = stored("ann", NULL);
    ck_assert(profile.progress.coins == 1300 && profile.progress.speed == 15);
    ck_assert_int_lt(llabs(after.until_unix_ms - before.until_unix_ms), 3000);
    struct grant again = GRANT_TO("ann", .key = "vip", .entitlement = "vip", .asked = vip.asked);
    ck_assert(again.player == id_of(guest) && again.first_player == vip.player &&
              again.asked.duration_ms == HOUR_MS);
    ck_assert_str_eq(profile.name, "Polite");
    ck_assert_int_eq(test_store_count_players(first->store), 1);

    /* One that was on its way, and so names the profile that has gone. */
    grant_to(NULL, (struct grant){vip.player, GRANT_REFUND, .key = "vip", .entitlement = "vip"});
    stored("ann", &after);
    ck_assert_int_lt(after.until_unix_ms, before.until_unix_ms - HOUR_MS / 2);
    harness_leave(first, ann);
    ck_assert_str_eq(harness_join(first, AS("ann"))->welcome->profile->name, "Polite");
    expect_feed("deletion 1 {};link 2 {\"replaced_player\":1};");
    stop();
}

static void free_request(struct grant_request *request, enum grant_result result) {
    ck_assert_int_eq(result, GRANT_STORED);
    free(request);
}

static void grant_a_coin(struct harness *at) {
    struct grant_request *request = malloc(sizeof *request);
    *request =
        (struct grant_request){.grant.asked.coins = 1, .account = "ann", .done = free_request};
    harness_submit_grant(at, request, NULL);
}

/* The first is stored for one player, and that server then stalls until the account is another. */
UNSANITIZED_TEST(grants_on_either_side_of_a_link_are_each_decided_once) {
    start(IN_FLEET);
    struct client *guest = harness_join(first, PLAYER(0));
    grant_a_coin(third);
    harness_run(first, 1);
    test_store_stall(third->store, true);
    harness_leave(first, link_now(guest, "ann", 0));
    cluster_settle();
    GRANT_TO("ann", .asked.speed = 1);
    cluster_settle();

    grant_a_coin(third);
    test_store_stall(third->store, false);
    struct client *ann = harness_join(third, AS("ann"));
    cluster_settle();
    ck_assert(!ann->is_closed && ann->inventory.progress.coins == 2);
    stop();
}

UNSANITIZED_TEST_EACH(whatever_granting_again_would_not_bring_back_is_progress, 2) {
    start(row);
    struct client *guest = harness_join(first, PLAYER(0));
    earn_unsaved_speed(home, harness_join(home, AS("runner")));
    expect_conflict(guest, "runner");

    GRANT_TO("corrected", .kind = GRANT_CORRECTION, .asked = {.coins = 5, .speed = -1});
    expect_conflict(guest, "corrected");

    GRANT_TO("debtor", .asked.eggs = -1, .item.id = GRANT_TO("debtor", .asked.eggs = 1).item.id);
    expect_conflict(guest, "debtor");

    GRANT_TO("spender", .asked.coins = 5);
    GRANT_TO("spender", .asked.coins = -5);
    expect_conflict(guest, "spender");

    GRANT_TO("seller", .asked.eggs = 1);
    struct client *seller = harness_join(home, AS("seller"));
    harness_order(home, seller, ORDER_SELL, seller->inventory.items[0].id, 0);
    expect_conflict(guest, "seller");

    GRANT_TO("spender", .asked.coins = 1000000);
    harness_order(home, harness_join(home, AS("spender")), ORDER_UPGRADE, "", 1);
    expect_conflict(guest, "spender");

    ck_assert_uint_eq(id_of(harness_join(first, AGAIN(guest))), id_of(guest));
    expect_feed("%s", "");
    stop();
}

UNSANITIZED_TEST_EACH(whatever_a_mod_keeps_sells_or_gives_is_progress, 2) {
    start(row);
    struct client *guest = harness_join(first, PLAYER(0));
    const char *names[] = {"keeper", "buyer", "landowner", "member"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint64_t id = id_of(harness_join(home, AS(names[i])));
        struct account *account = account_by_player(server_accounts(home->server), id);
        struct profile_write write = profile_begin_write(&account_info(account)->live);
        write.mod_state = i == 0 ? "[1]" : NULL;
        write.progress.purchases = i == 1;
        write.progress.extra_slots = i == 2;
        strcpy(write.entitlement.name, i == 3 ? "vip" : "");
        account_write(account, &write, (struct write_cause){.kind = WRITE_FOR_GRANT});
        expect_conflict(guest, names[i]);
    }
    stop();
}

static void mark_imposed(struct ban_request *request) {
    request->done = NULL;
}

/* Straight into the store, as by a server whose news has yet to arrive. */
static void ban_unannounced(uint64_t player, struct credential credential) {
    struct ban ban = {.subject.player = player, .expires_unix_ms = BAN_FOREVER, credential};
    harness_ask_store(first, &(struct store_job){STORE_BAN, .ban = &ban});
}

UNSANITIZED_TEST_EACH(no_ban_is_escaped_by_linking_or_swapping, 2) {
    start(row);
    struct client *ann = harness_join(home, AS("ann"));
    harness_earn_egg(home, ann);
    struct client *guest = harness_join(home, PLAYER(0)), *pest = harness_join(home, PLAYER(0));
    struct ban_request request = {.ban = {.subject.player = id_of(pest),
                                          .expires_unix_ms = BAN_FOREVER,
                                          credential_of_secret(pest->secret)},
                                  .done = mark_imposed};
    ck_assert(bans_impose(server_bans(first->server), &request));
    RUN_UNTIL(first, !request.done);
    harness_expect_refusal(first, LINK(pest, "bob"), REASON(BANNED));

    harness_leave(home, ann);
    harness_leave(home, guest);
    cluster_settle();
    ban_unannounced(id_of(ann), credential_of_account("ann"));
    struct account_link link = {credential_of_secret(guest->secret), credential_of_account("ann"),
                                "ann", .keep = id_of(guest), START_UNIX_MS};
    struct store_job job = {STORE_LINK, .link = &link};
    harness_ask_store(first, &job);
    ck_assert_int_eq(job.status, STORE_HELD);
    ck_assert_uint_eq(stored("ann", NULL).id, id_of(ann));
    stop();
}

UNSANITIZED_TEST_EACH(a_swap_whose_commit_seems_to_fail_or_is_followed_by_a_crash_happens_once, 2) {
    start(row);
    struct client *old = harness_join(home, AS("ann")), *guest = harness_join(home, PLAYER(0));
    harness_earn_egg(home, old);
    harness_leave(home, old);
    harness_leave(home, guest);
    cluster_settle();

    test_store_fail_commits(first->store, true);
    harness_expect_refusal(first, LINK(guest, "ann", .keep = id_of(guest)),
                           REASON(STORE_UNAVAILABLE));
    test_store_fail_commits(first->store, false);
    ck_assert_uint_eq(stored("ann", NULL).id, id_of(old));
    test_store_lose_next_answer(first->store);
    link_now(guest, "ann", id_of(guest));

    if (row == IN_FLEET)
        cluster_boot(first, NULL, 0);
    else
        harness_crash(first);
    link_now(guest, "ann", id_of(guest));
    expect_feed("link 2 {\"replaced_player\":1};");
    stop();
}

UNSANITIZED_TEST(a_link_waits_for_a_silent_holder_and_then_fences_it_off) {
    start(IN_FLEET);
    struct client *guest = harness_join(second, PLAYER(0));
    earn_unsaved_speed(second, guest);
    cluster_freeze(second);
    struct client *ann = cluster_send_join(first, LINK(guest, "ann"));
    cluster_settle();
    ck_assert(!ann->welcome && cluster_read_player(id_of(guest), "account IS NULL"));

    test_postgres_lapse(cluster_postgres, test_store_database(second->store)->server_id);
    expect_linked(ann, guest);
    second->is_frozen = false;
    harness_expect_goodbye(second, guest, REASON(TAKEN_OVER));
    harness_earn_egg(first, ann);
    stop();
}

UNSANITIZED_TEST(two_guests_who_link_to_one_account_at_once_lose_no_progress) {
    start(IN_FLEET);
    struct client *guests[2], *links[2];
    struct harness *servers[] = {first, third};
    for (int i = 0; i < 2; i++) {
        harness_earn_egg(second, guests[i] = harness_join(second, PLAYER(0)));
        links[i] = harness_connect(servers[i], PLAYER(.is_sealed = true));
    }
    for (int i = 0; i < 2; i++)
        harness_send_join(links[i], LINK(guests[i], "ann"));
    RUN_UNTIL(first, links[0]->is_closed || links[1]->is_closed);
    int loser = links[1]->is_closed;
    ck_assert_uint_eq(links[loser]->goodbye_reason, REASON(ACCOUNT_HAS_PROGRESS));
    expect_linked(links[!loser], guests[!loser]);
    ck_assert_uint_eq(harness_join(second, AGAIN(guests[loser]))->inventory.count, 1);
    stop();
}

UNSANITIZED_TEST(a_grant_in_the_same_commit_as_the_link_finds_the_guest) {
    start(IN_FLEET);
    GRANT_TO("ann", .asked.coins = 1);
    struct client *guest = harness_join(first, PLAYER(0));
    harness_leave(first, guest);
    cluster_settle();

    test_store_stall(first->store, true);
    struct client *ann = cluster_send_join(first, LINK(guest, "ann"));
    harness_run(first, 3);
    struct grant_request request = {
        .grant.asked.coins = 20, .account = "ann", .done = mark_answered};
    harness_submit_grant(first, &request, NULL);
    test_store_stall(first->store, false);
    expect_linked(ann, guest);
    RUN_UNTIL(first, !request.done && ann->inventory.progress.coins == 21);
    stop();
}

TEST(whoever_logs_in_while_the_link_is_being_stored_is_put_out) {
    start(ON_SQLITE);
    struct client *guest = harness_join(first, PLAYER(0));
    harness_leave(first, guest);
    cluster_settle();

    test_store_fail_commits(first->store, true);
    struct client *ann = cluster_send_join(first, LINK(guest, "ann"));
    struct client *thief = harness_join(first, AGAIN(guest));
    test_store_fail_commits(first->store, false);
    expect_linked(ann, guest);
    harness_expect_goodbye(first, thief, REASON(TAKEN_OVER));
    harness_expect_refusal(first, RESUMING(thief, .name = "Eve"), REASON(WRONG_SECRET));
    stop();
}

TEST(a_link_needs_a_seal_and_both_proofs_and_counts_as_a_new_guest) {
    start(ON_SQLITE);
    struct client *guest = harness_join(first, PLAYER(0));
    harness_expect_refusal(first, AS("ann", .secret = guest->secret, .link = true),
                           REASON(SEALING_REQUIRED));
    harness_expect_refusal(first, AS("ann", .link = true, .is_sealed = true), REASON(WRONG_SECRET));
    harness_expect_refusal(first, AGAIN(guest, .link = true, .is_sealed = true),
                           REASON(TOKEN_MALFORMED));
    harness_expect_refusal(first,
                           AGAIN(guest, .link = true, .is_sealed = true,
                                 .token = harness_token(TOKEN_KEY, "nestd", -3600),
                                 .ticket = guest->welcome->ticket.data),
                           REASON(TOKEN_EXPIRED));
    ck_assert(!guest->is_closed);

    for (int i = 0; i < 8; i++)
        harness_expect_refusal(first, LINK(&(struct client){0}, "ann", .host = 7),
                               REASON(WRONG_SECRET));
    harness_expect_refusal(first, LINK(guest, "ann", .host = 7), REASON(TOO_MANY_GUESTS));
    ck_assert_int_eq(test_store_count_players(first->store), 1);
    stop();
}
