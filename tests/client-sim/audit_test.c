#include "client-sim/audit.h"
#include "tests/support/test.h"

enum { ANN = 10, BOB = 11, NOTHING = 0, EGG = 7, OTHER_EGG = 8 };

static struct violations violations;
static struct audit *audit;

static struct nest_item item_from(uint32_t egg) {
    struct nest_item item = {0};
    snprintf(item.id, sizeof item.id, "00000000000000ab-%u", egg);
    return item;
}

static void tell(struct nest_event event) {
    ck_assert(audit_handle_event(audit, &event));
}

static void settle_owning(uint32_t egg) {
    struct nest_item item = item_from(egg);
    ck_assert(audit_check_profile(
        audit, &(struct nest_profile){.item_count = egg != NOTHING, .items = &item},
        &(struct nest_status){0}));
}

static void welcome_with(uint32_t egg) {
    tell((struct nest_event){.kind = NEST_EVENT_JOINED, .entity = ANN});
    settle_owning(egg);
}

static void deliver(uint32_t who, uint32_t egg) {
    tell((struct nest_event){
        .kind = NEST_EVENT_EGG, .change = NEST_EGG_DELIVERED, .entity = who, .egg.id = egg});
}

static void confirm(uint32_t egg) {
    tell((struct nest_event){.kind = NEST_EVENT_CONFIRMED, .item = item_from(egg)});
}

static void sell(uint32_t egg) {
    struct nest_event event = {.kind = NEST_EVENT_ORDER, .item = item_from(egg)};
    event.item.place = NEST_SOLD;
    tell(event);
}

static void begin(bool is_returning, uint32_t egg) {
    violations = (struct violations){0};
    audit = audit_create(is_returning, &violations);
    ck_assert_ptr_nonnull(audit);
    welcome_with(egg);
}

static void begin_by_earning_an_egg(void) {
    begin(false, NOTHING);
    deliver(ANN, EGG);
    confirm(EGG);
}

static void expect(uint64_t count, enum violation kind) {
    audit_destroy(audit);
    ck_assert_uint_eq(violations.by_kind[kind], count);
    ck_assert_uint_eq(violations.count, count);
}

TEST(a_delivery_is_awaited_until_it_is_confirmed) {
    begin(false, NOTHING);
    deliver(BOB, OTHER_EGG);
    ck_assert(!audit_awaits_confirmation(audit));
    deliver(ANN, EGG);
    ck_assert(audit_awaits_confirmation(audit));
    confirm(EGG);
    ck_assert(!audit_awaits_confirmation(audit));
    expect(0, VIOLATION_NEVER_DELIVERED);
}

TEST_EACH(an_egg_is_confirmed_only_once_even_across_a_reconnect_or_a_sale, 3) {
    begin_by_earning_an_egg();
    if (row == 1)
        welcome_with(EGG);
    if (row == 2)
        sell(EGG);
    confirm(EGG);
    expect(1, VIOLATION_CONFIRMED_TWICE);
}

TEST(a_repeat_that_the_library_kept_to_itself_counts_too) {
    begin_by_earning_an_egg();
    struct nest_status status = {.confirmations_repeated = 2};
    for (int tick = 0; tick < 3; tick++)
        ck_assert(audit_check_profile(audit, &(struct nest_profile){0}, &status));
    expect(2, VIOLATION_CONFIRMED_TWICE);
}

TEST(somebody_elses_delivery_is_not_ours_to_be_confirmed) {
    begin(false, NOTHING);
    deliver(BOB, EGG);
    confirm(EGG);
    expect(1, VIOLATION_NEVER_DELIVERED);
}

TEST(a_delivery_may_have_been_missed_while_the_link_was_down) {
    begin(false, NOTHING);
    tell((struct nest_event){.kind = NEST_EVENT_JOINED, .entity = ANN});
    confirm(EGG);
    settle_owning(EGG);
    expect(0, VIOLATION_NEVER_DELIVERED);
}

TEST(a_missed_delivery_cannot_be_confirmed_after_a_later_one) {
    begin(true, NOTHING);
    deliver(ANN, OTHER_EGG);
    confirm(OTHER_EGG);
    confirm(EGG);
    expect(1, VIOLATION_NEVER_DELIVERED);
}

TEST(a_confirmed_egg_must_be_in_the_next_welcome) {
    begin_by_earning_an_egg();
    welcome_with(NOTHING);
    expect(1, VIOLATION_ITEM_LOST);
}

TEST(what_was_in_one_welcome_must_be_in_the_next) {
    begin(true, EGG);
    welcome_with(OTHER_EGG);
    expect(1, VIOLATION_ITEM_LOST);
}

TEST_EACH(a_sold_item_is_not_missed_whether_or_not_the_sale_was_answered, 2) {
    begin_by_earning_an_egg();
    if (row == 0)
        sell(EGG);
    else
        audit_expect_sale(audit, item_from(EGG).id);
    welcome_with(NOTHING);
    expect(0, VIOLATION_ITEM_LOST);
}
