/* The event feed. An event is stored in the same transaction as the change that it tells of, so the
 * feed has each once. Positions count from 1 with no gap, and only the oldest are ever pruned. */
#ifndef SERVER_STORE_FEED_H
#define SERVER_STORE_FEED_H

#include <jansson.h>

#include "server/game/profile.h"

/* rooms.save has their numbers, so a new one goes last. */
#define FEED_TYPES(X)                                                                              \
    X(FEED_NOTHING, "")                                                                            \
    X(FEED_JOIN, "join")                                                                           \
    X(FEED_LEAVE, "leave")                                                                         \
    X(FEED_DELIVERY, "delivery")                                                                   \
    X(FEED_HATCH, "hatch")                                                                         \
    X(FEED_SALE, "sale")                                                                           \
    X(FEED_UPGRADE, "upgrade")                                                                     \
    X(FEED_GRANT, "grant")                                                                         \
    X(FEED_REFUND, "refund")                                                                       \
    X(FEED_CORRECTION, "correction")                                                               \
    X(FEED_DELETION, "deletion")                                                                   \
    X(FEED_LINK, "link")                                                                           \
    X(FEED_SLOT, "slot")                                                                           \
    X(FEED_CHAT, "chat")                                                                           \
    X(FEED_PURCHASE, "purchase")                                                                   \
    X(FEED_MOD_GRANT, "mod_grant")

#define FEED_TYPE_ENUM(type, name) type,
enum feed_type { FEED_TYPES(FEED_TYPE_ENUM) FEED_TYPE_COUNT };

/* The texts that an event may have, each with its most bytes. JSON and rooms.save use these names.
 * Chat has a room, and a phrase or a text. */
#define FEED_TEXTS(X)                                                                              \
    X(room, ROOM_NAME_SIZE - 1)                                                                    \
    X(phrase, CHAT_TEXT_SIZE - 1)                                                                  \
    X(text, CHAT_TEXT_SIZE - 1)                                                                    \
    X(mod, MOD_ID_SIZE - 1)                                                                        \
    X(shop_item, MOD_ID_SIZE - 1)                                                                  \
    X(reason, MOD_TEXT_SIZE - 1)

#define FEED_TEXT_MEMBER(name, most) const char *name;

/* What an event has besides what its job does. */
struct feed_event {
    enum feed_type type;
    int64_t unix_ms;
    int64_t price;               /* of a sale, an upgrade, a slot or a purchase */
    uint64_t replaced_player;    /* of a link: the profile that the account had, if any */
    FEED_TEXTS(FEED_TEXT_MEMBER) /* each is UTF-8, or NULL */
};

enum { FEED_PAGE_MAX = 1000 };

/* Twice what an event can come to, with all of its texts escaped. */
enum { FEED_DETAILS_SIZE = 4096 };

struct feed_row {
    int64_t position, unix_ms;
    uint64_t player;
    char *type, *grant_key, *details; /* the last is a JSON object */
};

struct feed_page {
    int64_t first_position;
    uint32_t limit;

    uint32_t count; /* out */
    struct feed_row rows[FEED_PAGE_MAX + 2];
};

const char *feed_type_name(enum feed_type type);

/* The JSON object that is stored. `write` may be NULL. Returns `text`. */
const char *feed_details(const struct feed_event *event, const struct profile_write *write,
                         char text[FEED_DETAILS_SIZE]);

/* For a backend. It copies the texts, and aborts when out of memory. */
void feed_page_add(struct feed_page *page, struct feed_row row);
void feed_page_clear(struct feed_page *page);

/* As the feed and nestctl both give it. */
json_t *item_to_json(const struct item *item);

#endif
