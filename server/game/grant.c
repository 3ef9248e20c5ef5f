#include "server/game/grant.h"

#include <string.h>

static bool is_debit(const struct grant *grant) {
    const struct grant_amounts *asked = &grant->asked;
    return grant->kind == GRANT_CHANGE &&
           (asked->coins < 0 || asked->speed < 0 || asked->slots < 0 || asked->eggs < 0);
}

bool grant_is_conditional(const struct grant *grant) {
    return grant->kind == GRANT_GIFT || is_debit(grant);
}

/* Support's work is not a shop's to undo. An item's id is used once, so one that has been taken
 * cannot come back. */
bool grant_is_refundable(const struct grant *grant) {
    return (grant->kind == GRANT_CHANGE || grant->kind == GRANT_GIFT) && grant->asked.eggs >= 0;
}

/* As much of the change as keeps the amount from 0 to `most`. */
static int64_t change_within(int64_t amount, int64_t change, int64_t most) {
    return change < -amount ? -amount : change > most - amount ? most - amount : change;
}

static void change_entitlement(const struct base *base, const char name[ENTITLEMENT_NAME_SIZE],
                               struct grant_amounts change, struct profile_write *write) {
    const struct entitlement *held = profile_find_entitlement(base->profile, name);
    struct entitlement *now = &write->entitlement;
    *now = held ? *held : (struct entitlement){0};
    memcpy(now->name, name, sizeof now->name);

    int64_t left_ms =
        now->until_unix_ms > base->now_unix_ms ? now->until_unix_ms - base->now_unix_ms : 0;
    struct grant_amounts *applied = &write->receipt.applied;
    applied->for_good = change_within(now->for_good, change.for_good, INT64_MAX);
    applied->duration_ms = change_within(left_ms, change.duration_ms, ENTITLEMENT_MAX_MS);
    now->for_good += applied->for_good;
    left_ms += applied->duration_ms;
    now->until_unix_ms = left_ms > 0 ? base->now_unix_ms + left_ms : 1; /* long ago, by any clock */
}

/* Does as much as can be done. */
static void apply(const struct base *base, const struct grant *grant, struct grant_amounts change,
                  struct profile_write *write) {
    struct progress *progress = &write->progress;
    struct grant_amounts *applied = &write->receipt.applied;
    progress->coins += applied->coins = change_within(progress->coins, change.coins, INT64_MAX);
    progress->speed += applied->speed = change_within(progress->speed, change.speed, INT64_MAX);
    applied->slots = change_within(progress->extra_slots, change.slots, UINT32_MAX);
    progress->extra_slots = (uint32_t)(progress->extra_slots + applied->slots);

    if (change.eggs > 0)
        base_gain(base, &grant->item, write);
    if (change.eggs > 0 || (change.eggs < 0 && base_remove(base, grant->item.id, write)))
        applied->eggs = change.eggs;
    if (grant->entitlement[0] != '\0')
        change_entitlement(base, grant->entitlement, change, write);
}

/* How much of the time that it gave has yet to run. */
static int64_t unspent_ms(const struct base *base, const struct grant *grant, int64_t given_ms) {
    if (given_ms <= 0 || grant->ends_unix_ms == 0)
        return given_ms;
    return change_within(0, grant->ends_unix_ms - base->now_unix_ms, given_ms);
}

/* A grant that a link has moved is applied a second time, but time that has run stays spent. */
static struct grant_amounts change_of(const struct base *base, const struct grant *grant,
                                      const struct grant *original) {
    const struct progress *progress = &base->profile->progress;
    struct grant_amounts change = grant->asked;
    change.duration_ms = unspent_ms(base, grant, change.duration_ms);
    if (grant->kind == GRANT_REFUND) {
#define NEGATE(name) change.name = -original->receipt.applied.name;
        GRANT_AMOUNTS(NEGATE)
        change.duration_ms = -unspent_ms(base, original, -change.duration_ms);
    } else if (grant->kind == GRANT_CORRECTION) {
        change.coins = change.coins < 0 ? 0 : change.coins - progress->coins;
        change.speed = change.speed < 0 ? 0 : change.speed - progress->speed;
    }
    return change;
}

static enum grant_state judge(const struct base *base, const struct grant *grant) {
    const struct progress *progress = &base->profile->progress;
    const struct grant_amounts *asked = &grant->asked;
    if (is_debit(grant) && (-asked->coins > progress->coins || -asked->speed > progress->speed ||
                            -asked->slots > progress->extra_slots ||
                            (asked->eggs < 0 && !profile_find_item(base->profile, grant->item.id))))
        return GRANT_INSUFFICIENT;
    if (asked->eggs > 0 && !base_has_room(base))
        return grant_is_conditional(grant) ? GRANT_NO_ROOM : GRANT_WAITING;
    return GRANT_APPLIED;
}

static void begin_receipt(const struct grant *grant, enum grant_state state,
                          struct profile_write *write) {
    struct progress *progress = &write->progress;
    write->receipt = (struct receipt){grant->receipt.id, .state = state};
    progress->last_grant_save = (int64_t)write->sequence;
    if (state == GRANT_WAITING)
        progress->grants_waiting++;
    else if (grant->receipt.state == GRANT_WAITING && progress->grants_waiting > 0)
        progress->grants_waiting--;
}

bool grant_decide(const struct base *base, const struct grant *grant, const struct grant *original,
                  struct profile_write *write) {
    enum grant_state state = judge(base, grant);
    if (state == grant->receipt.state)
        return false;
    begin_receipt(grant, state, write);
    if (grant->kind == GRANT_RENAME) {
        write->progress.is_name_locked = grant->text[0] != '\0';
        if (write->progress.is_name_locked)
            memcpy(write->name, grant->text, sizeof write->name - 1);
    } else if (grant->kind == GRANT_MUTE) {
        int64_t duration_ms = write->receipt.applied.duration_ms = grant->asked.duration_ms;
        write->progress.muted_until_unix_ms =
            duration_ms > 0 ? grant->created_unix_ms + duration_ms : 0;
    } else if (state == GRANT_APPLIED) {
        apply(base, grant, change_of(base, grant, original), write);
    }
    return true;
}

void grant_apply_for_mod(const struct base *base, const struct grant *grant,
                         struct profile_write *write) {
    write->receipt.state = GRANT_APPLIED;
    apply(base, grant, grant->asked, write);
    if (grant->entitlement[0] != '\0') /* or the store would not look for any */
        write->progress.last_grant_save = (int64_t)write->sequence;
}

void grant_cancel(const struct grant *grant, struct profile_write *write) {
    begin_receipt(grant, GRANT_CANCELLED, write);
}
