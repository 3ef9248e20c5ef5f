/* The settings by name. The one table, in settings.c, drives files, overrides, printing and the
 * manual. */
#ifndef SERVER_CONFIG_TABLE_H
#define SERVER_CONFIG_TABLE_H

#include "server/config/value.h"

enum setting_change { RELOADS, NEEDS_RESTART };

enum setting_scope {
    FOR_SERVER, /* it may differ between the servers of a fleet */
    FOR_FLEET,  /* a player who changed servers would notice a difference, so all must agree */
    FOR_ROOM,   /* likewise, and it is saved and recorded with each room; so it is never secret */
};

struct setting {
    const char *name; /* GROUP.KEY; a group's settings stand together */
    size_t offset;    /* in struct settings */
    struct value_type type;
    const char *default_text;
    enum setting_change change; /* whether a running server could take a new value */
    enum setting_scope scope;
    const char *help;
};

extern const struct setting setting_table[];
extern const size_t setting_count;

/* NULL if there is none of that name. */
const struct setting *setting_find(const char *name);

/* The name that a mistyped key was likeliest meant to be, which may be "world" or "additions". NULL
 * if none is close. */
const char *setting_guess(const char *key);

static inline bool setting_is_for_room(const struct setting *setting) {
    return setting->scope == FOR_ROOM;
}

bool setting_differs(const struct setting *setting, const struct settings *a,
                     const struct settings *b);
void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from);

/* As value_parse and value_format. */
bool setting_parse(const struct setting *setting, const char *text, struct settings *settings,
                   char problem[PHRASE_SIZE]);
const char *setting_format(const struct setting *setting, const struct settings *settings,
                           char text[VALUE_TEXT_SIZE]);

/* As setting_format, for a log or an answer: a secret shows only whether it is empty. */
const char *setting_show(const struct setting *setting, const struct settings *settings,
                         char text[VALUE_TEXT_SIZE]);

/* The length of the name's GROUP part. */
int setting_group_length(const struct setting *setting);

/* Whether it is the first in the table of its group. */
bool setting_opens_group(const struct setting *setting);

#endif
