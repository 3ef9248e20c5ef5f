#include "client-sim/audit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/untrusted.h"

/* A server refuses pickups long before one player has this many eggs unconfirmed. */
enum { UNCONFIRMED_MAX = 1024, SOLD_REMEMBERED = 32 };

struct entry {
    char id[sizeof((struct nest_item *)0)->id];
    bool is_on_sale;
};

struct audit {
    struct violations *violations;
    uint32_t you, confirmations_repeated;
    bool has_played, has_new_welcome;

    /* Eggs delivered while we were not listening may yet be confirmed. Confirmations come in order,
     * so that ends with the first for a delivery that we saw. */
    bool may_have_missed_deliveries;
    uint32_t unconfirmed_count, unconfirmed[UNCONFIRMED_MAX]; /* egg ids */

    uint32_t owned_count, sold_count;
    struct entry *owned, sold[SOLD_REMEMBERED];
};

struct audit *audit_create(bool is_returning, struct violations *violations) {
    struct audit *audit = calloc(1, sizeof *audit);
    if (audit) {
        audit->violations = violations;
        audit->has_played = is_returning;
    }
    return audit;
}

void audit_destroy(struct audit *audit) {
    if (audit)
        free(audit->owned);
    free(audit);
}

static void report(struct audit *audit, enum violation kind, const char *item, const char *fault) {
    char text[VIOLATION_TEXT_SIZE];
    snprintf(text, sizeof text, "item %s %s", item, fault);
    violations_add(audit->violations, kind, text);
}

static struct entry *find(struct entry *entries, uint32_t count, const char *item) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(entries[i].id, item) == 0)
            return &entries[i];
    return NULL;
}

static struct entry *find_owned(struct audit *audit, const char *item) {
    return find(audit->owned, audit->owned_count, item);
}

static bool add_owned(struct audit *audit, const struct nest_item *item) {
    struct entry *owned = grow_list(audit->owned, audit->owned_count, sizeof *owned);
    if (!owned)
        return false;
    audit->owned = owned;
    struct entry *entry = &audit->owned[audit->owned_count++];
    memcpy(entry->id, item->id, sizeof entry->id);
    entry->is_on_sale = false;
    return true;
}

static void forget_item(struct audit *audit, struct entry *entry) {
    audit->sold[audit->sold_count++ % SOLD_REMEMBERED] = *entry;
    *entry = audit->owned[--audit->owned_count];
}

/* An item's id ends in that of the egg that it was. */
static bool remove_delivery(struct audit *audit, const char *item) {
    const char *dash = strrchr(item, '-');
    uintmax_t egg = dash ? strtoumax(dash + 1, NULL, 10) : 0;
    for (uint32_t i = 0; i < audit->unconfirmed_count; i++) {
        if (audit->unconfirmed[i] == egg) {
            audit->unconfirmed[i] = audit->unconfirmed[--audit->unconfirmed_count];
            return true;
        }
    }
    return false;
}

static bool on_confirmed(struct audit *audit, const struct nest_item *item) {
    if (find_owned(audit, item->id) || find(audit->sold, SOLD_REMEMBERED, item->id)) {
        report(audit, VIOLATION_CONFIRMED_TWICE, item->id, "was confirmed twice");
        return true;
    }
    if (remove_delivery(audit, item->id))
        audit->may_have_missed_deliveries = false;
    else if (!audit->may_have_missed_deliveries)
        report(audit, VIOLATION_NEVER_DELIVERED, item->id, "was confirmed, but never delivered");
    return add_owned(audit, item);
}

bool audit_handle_event(struct audit *audit, const struct nest_event *event) {
    if (event->kind == NEST_EVENT_CONFIRMED)
        return on_confirmed(audit, &event->item);
    if (event->kind == NEST_EVENT_GIFT && event->change == NEST_GIFT_EGG)
        return find_owned(audit, event->item.id) || add_owned(audit, &event->item);

    if (event->kind == NEST_EVENT_JOINED) {
        audit->you = event->entity;
        audit->may_have_missed_deliveries = audit->has_played;
        audit->has_played = audit->has_new_welcome = true;
        audit->unconfirmed_count = 0;
    } else if (event->kind == NEST_EVENT_EGG && event->change == NEST_EGG_DELIVERED &&
               event->entity == audit->you) {
        if (audit->unconfirmed_count < UNCONFIRMED_MAX)
            audit->unconfirmed[audit->unconfirmed_count++] = event->egg.id;
        else
            audit->may_have_missed_deliveries = true;
    } else if (event->kind == NEST_EVENT_ORDER && event->item.place == NEST_SOLD) {
        struct entry *entry = find_owned(audit, event->item.id);
        if (entry)
            forget_item(audit, entry);
    }
    return true;
}

bool audit_has_item(const struct nest_profile *profile, const char *item) {
    for (uint32_t i = 0; i < profile->item_count; i++)
        if (strcmp(profile->items[i].id, item) == 0)
            return true;
    return false;
}

/* The library makes no event of a confirmation for an item that we still have. It only counts. */
static void check_repeats(struct audit *audit, uint64_t player, uint32_t repeats) {
    while (audit->confirmations_repeated < repeats) {
        char text[VIOLATION_TEXT_SIZE];
        snprintf(text, sizeof text, "an item of player %" PRIu64 " was confirmed twice (repeat %u)",
                 player, ++audit->confirmations_repeated);
        violations_add(audit->violations, VIOLATION_CONFIRMED_TWICE, text);
    }
}

bool audit_check_profile(struct audit *audit, const struct nest_profile *profile,
                         const struct nest_status *status) {
    check_repeats(audit, profile->id, status->confirmations_repeated);
    if (!audit->has_new_welcome)
        return true;
    audit->has_new_welcome = false;

    for (uint32_t i = audit->owned_count; i-- > 0;) {
        struct entry *entry = &audit->owned[i];
        if (audit_has_item(profile, entry->id))
            continue;
        if (!entry->is_on_sale)
            report(audit, VIOLATION_ITEM_LOST, entry->id, "is gone, but was never sold");
        forget_item(audit, entry);
    }
    for (uint32_t i = 0; i < profile->item_count; i++)
        if (!find_owned(audit, profile->items[i].id) && !add_owned(audit, &profile->items[i]))
            return false;
    return true;
}

void audit_change_client(struct audit *audit) {
    audit->confirmations_repeated = 0;
}

void audit_expect_sale(struct audit *audit, const char *item) {
    struct entry *entry = find_owned(audit, item);
    if (entry)
        entry->is_on_sale = true;
}

bool audit_awaits_confirmation(const struct audit *audit) {
    return audit->unconfirmed_count > 0;
}
