/* What mods have declared: the events that they hear, and their tools, shop items and so on. */
#ifndef SERVER_MODS_DECLARATION_H
#define SERVER_MODS_DECLARATION_H

#include <string.h>

#include "proto/terms.h"

/* The events, by the names that nest.on takes. */
#define MOD_EVENTS(X)                                                                              \
    X(ON_JOIN, "join")                                                                             \
    X(ON_LEAVE, "leave")                                                                           \
    X(ON_PICKUP, "pickup")                                                                         \
    X(ON_CATCH, "catch")                                                                           \
    X(ON_DELIVERY, "delivery")                                                                     \
    X(ON_HATCH, "hatch")                                                                           \
    X(ON_SALE, "sale")                                                                             \
    X(ON_CHAT, "chat")

#define MOD_EVENT_ENUMERATOR(kind, name) kind,
enum declaration_kind {
    MOD_EVENTS(MOD_EVENT_ENUMERATOR) MOD_EVERY,
    MOD_TIMER,
    MOD_TOOL, /* from here on, ids are shared among all mods */
    MOD_SHOP_ITEM,
    MOD_ATTRIBUTE,
    MOD_MESSAGE,
    DECLARATION_KINDS,
};

enum { MOD_TIMERS_MAX = 32, MOD_MESSAGES_MAX = 64, MESSAGE_FIELDS_MAX = 8 };

struct message_field {
    char name[MOD_ID_SIZE];
    enum { FIELD_BOOLEAN, FIELD_NUMBER, FIELD_TEXT, FIELD_INTEGER } type;
    int64_t least, most;
};

struct declaration {
    struct declaration *next; /* of its kind, in the order of the files */
    struct mod *mod;
    const char *mod_name;
    enum declaration_kind kind;
    uint32_t index; /* among those that it shares ids with */
    char id[MOD_ID_SIZE];
    char name[DISPLAY_NAME_SIZE], description[MOD_TEXT_SIZE];

    uint32_t period_ms; /* or a tool's cooldown */
    uint32_t tool_number;
    int64_t price;
    bool is_flag;
    uint32_t field_count;
    struct message_field fields[MESSAGE_FIELDS_MAX];
};

static inline bool mod_id_is_valid(const char *text, size_t length) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    return length > 0 && length < MOD_ID_SIZE && strspn(text, allowed) == length;
}

#endif
