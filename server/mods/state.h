/* What mods keep for a player or a room, as plain data. It is stored as JSON:
 *
 *     {"version": 1,
 *      "mods": {"quest": {"data": {...}, "timers": {ID: DUE}, "tools": {ID: LAST_USED},
 *                         "eggs": {PET: HOW_MANY_WAIT}}},
 *      "speed_up": [THOUSANDTHS, UNTIL], "slow_down": [THOUSANDTHS, UNTIL]}
 *
 * LAST_USED is in Unix milliseconds. DUE and UNTIL go by the owner's clock, which counts the
 * milliseconds that it has been in play. What is empty is left out. */
#ifndef SERVER_MODS_STATE_H
#define SERVER_MODS_STATE_H

#include <jansson.h>

#include "server/game/room.h"

#define MOD_JSON_FLAGS (JSON_COMPACT | JSON_SORT_KEYS)

enum { KEPT_SPEED_UP, KEPT_SLOW_DOWN, KEPT_SPEEDS };

struct kept_speed {
    uint32_t thousandths;
    int64_t until_ms;
};

struct mod_state {
    json_t *mods; /* may be NULL. Nothing in it is changed in place, so states can share parts */
    struct kept_speed speeds[KEPT_SPEEDS];
};

/* `text` may be NULL or empty. False if it is damaged, or from a later release. */
bool mod_state_parse(const char *text, struct mod_state *state);

/* For the caller to free. This and mod_state_put abort when out of memory, as a write does. */
char *mod_state_format(const struct mod_state *state);

/* `part` is "data", "timers" and so on. NULL if there is no such thing. */
json_t *mod_state_get(const struct mod_state *state, const char *mod, const char *part);

/* Takes over `value`. NULL, or an empty object, removes the part. */
void mod_state_put(struct mod_state *state, const char *mod, const char *part, json_t *value);

/* One of the numbers in a part; 0 is none. */
int64_t mod_state_number(const struct mod_state *state, const char *mod, const char *part,
                         const char *id);
void mod_state_set_number(struct mod_state *state, const char *mod, const char *part,
                          const char *id, int64_t number);

/* Whether any mod has that part. */
bool mod_state_has(const struct mod_state *state, const char *part);

/* A member of a player's data, as an attribute. False, and 0, if it is of another type. */
bool mod_attribute_value(const json_t *member, bool is_flag, int64_t *value);

#endif
