/* What play does to a profile: earnings, deliveries, grants, and a player's orders to their base.
 * The rules are in server/game/; here each result becomes a write. */
#ifndef SERVER_ACCOUNTS_INVENTORY_H
#define SERVER_ACCOUNTS_INVENTORY_H

#include "server/accounts/account.h"
#include "server/game/grant.h"

/* It lasts as long as the player's character. Give it the first four, and zeros. */
struct inventory {
    const struct context *context;
    struct account *account;
    const struct boost *boost; /* of their room's world, kept up to date */
    int64_t unix_offset_ms;    /* the server's, as it was when they connected */

    double unsettled_ticks; /* each counts as its boost's earnings_mul */
    uint32_t unsettled_treadmill_ticks;
    bool have_stats_changed;    /* since the room was last told */
    bool has_repeated_purchase; /* on this connection */
};

/* P5. The clock that their eggs grow by. Like their client's copy, it takes no step during play. */
static inline int64_t inventory_unix_ms(const struct inventory *inventory) {
    return (int64_t)inventory->context->now_ms + inventory->unix_offset_ms;
}

struct base inventory_base(const struct inventory *inventory);

/* On each new connection, before its Welcome: sets the clock, and the eggs by it. */
void inventory_connect(struct inventory *inventory);

void inventory_deliver(struct inventory *inventory, const struct world *world,
                       const struct egg *egg, uint64_t room_instance);

/* False while the store, or this player's share of its queue, is too far behind to take more. */
bool inventory_can_write(const struct inventory *inventory);

/* What an order did, whether or not the feed is on. A repeat or a refusal is FEED_NOTHING. */
struct order_effect {
    enum feed_type type;
    struct item item; /* of FEED_HATCH or FEED_SALE, as it now is */
};

/* OUTCOME_DONE if the answer will come with a commit; otherwise the refusal to send now. A BUY is
 * taken only as a repeat. `effect` may be NULL. */
enum outcome inventory_order(struct inventory *inventory, const Nest__Order *message,
                             struct order_effect *effect);

/* Brings the grant's receipt and sequence up to date, and those of an `original` that it cancels.
 */
void inventory_decide_grant(const struct inventory *inventory, struct grant *grant,
                            struct grant *original);

/* Whether a Nest__Order for the mods' shop is to go ahead. If not, `outcome` is as from
 * inventory_order: a repeat of one that was made is answered with a commit. `price` is what the
 * item costs now, or below 0 if it is not on sale. */
bool inventory_may_buy(struct inventory *inventory, const Nest__Order *order, int64_t price,
                       enum outcome *outcome);

/* One write with all that a mod's call gives and takes, the price of `purchase` unless that is
 * NULL, and the mod state as it is now. The caller has seen that the coins and the room are there.
 * Of the grant it reads the amounts asked, the item, the entitlement, the text, and the mod's name
 * in `caller`; it fills in the receipt and the sequence. */
void inventory_write_for_mod(struct inventory *inventory, struct grant *grant,
                             const Nest__Order *purchase);

/* Adds up the ticks of play counted so far. False if they earned nothing. */
bool inventory_settle(struct inventory *inventory);

/* Once a second of play: settles, and has their eggs follow special events, and a reload that has
 * shortened the growing time. */
bool inventory_update(struct inventory *inventory);

#endif
