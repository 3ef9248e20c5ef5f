/* What the studio gives a player or takes away (P6). A grant is stored when it is asked for,
 * and is then due. Whoever holds the profile decides it, with a write that carries its receipt, so
 * it is decided once. As in base.h, the rules are pure. */
#ifndef SERVER_GAME_GRANT_H
#define SERVER_GAME_GRANT_H

#include "server/game/base.h"

enum { GRANT_KEY_SIZE = 256, GRANT_DIGEST_BYTES = 16, GRANT_TEXT_SIZE = 201, CALLER_SIZE = 112 };

/* These numbers are stored. */
enum grant_kind {
    GRANT_CHANGE = 0,     /* by the amounts asked. One that takes anything is a debit */
    GRANT_REFUND = 1,     /* undoes the other grant with its key, as far as it can */
    GRANT_GIFT = 2,       /* a change that never waits */
    GRANT_CORRECTION = 3, /* sets coins and Speed outright, but for one that is below 0 */
    GRANT_RENAME = 4,     /* and locks the name; with none, unlocks it */
    GRANT_NOTICE = 5,
    GRANT_MUTE = 6, /* for the time asked, from when it was stored; with none, ends a mute */
};

struct grant {
    uint64_t player;
    enum grant_kind kind;
    char key[GRANT_KEY_SIZE];
    uint8_t digest[GRANT_DIGEST_BYTES]; /* of the request, to tell a repeat from another */
    char caller[CALLER_SIZE];
    int64_t created_unix_ms;

    struct grant_amounts asked;
    struct item item; /* as base_make_egg leaves it; of one to take, only the id */
    char entitlement[ENTITLEMENT_NAME_SIZE];
    char text[GRANT_TEXT_SIZE]; /* the reason, the name or the notice */

    struct receipt receipt;
    uint64_t first_player; /* as it was stored; a link may since have moved it to another */
    int64_t ends_unix_ms;  /* of the time that it gave; 0 until it has been applied */
    int64_t sequence;      /* of the write that last changed the receipt */
};

/* Whether it can be refused, so that whoever asks must hear what became of it. */
bool grant_is_conditional(const struct grant *grant);

bool grant_is_refundable(const struct grant *grant);

/* For one that is due or waiting: fills in the write and its receipt, or is false if it waits on.
 * `original` is the decided grant that a refund undoes. */
bool grant_decide(const struct base *base, const struct grant *grant, const struct grant *original,
                  struct profile_write *write);

/* P12. A mod's, which is decided at once and is not stored. Its amounts may differ in sign. */
void grant_apply_for_mod(const struct base *base, const struct grant *grant,
                         struct profile_write *write);

/* For one that is waiting, and has been refunded. */
void grant_cancel(const struct grant *grant, struct profile_write *write);

#endif
