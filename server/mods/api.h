/* What the files behind script.h share. docs/mod-api.md says what each field and method is for. */
#ifndef SERVER_MODS_API_H
#define SERVER_MODS_API_H

#include "server/mods/sandbox.h"
#include "server/util/rate.h"

enum { DAY_SECONDS = 86400, WEEK_SECONDS = 7 * DAY_SECONDS };

/* Of coins or Speed. */
#define AMOUNT_MAX 1e15

struct script {
    struct sandbox *sandbox;
    struct script_source source;
    struct mod_call *call; /* NULL while the file runs */
    uint64_t call_count;
    uint64_t seed;
    bool has_new_seed;
    struct bucket printed;
};

/* Tables in Lua's registry. */
#define DATA_TABLES "data"      /* of this call, by owner */
#define ATTRIBUTE_TYPES "types" /* by id: whether it is a flag */
#define TIMER_DECLARATIONS "timers"

static inline struct script *script_of(lua_State *lua) {
    return sandbox_owner(lua);
}

/* ---- values.c: arguments, and data as JSON. `what` names a value in an error. */

__attribute__((format(printf, 2, 3))) _Noreturn void raise_error(lua_State *lua, const char *format,
                                                                 ...);

/* Raises an error while the file runs. */
struct mod_call *check_call(lua_State *lua);

double check_number(lua_State *lua, int index, const char *what, double least, double most);
int64_t check_integer(lua_State *lua, int index, const char *what, double least, double most);
const char *check_string(lua_State *lua, int index, const char *what);
void check_id(lua_State *lua, int index, const char *what, char id[MOD_ID_SIZE]);

/* Makes one line of any string, so that no player's text is an error in a mod that repeats it. */
void check_line(lua_State *lua, int index, const char *what, char line[MOD_TEXT_SIZE]);

/* A table with none but these keys, which end with NULL. */
void check_keys(lua_State *lua, int index, const char *const *keys);

/* Pushes a member of a table. False if it is nil. */
static inline bool push_member(lua_State *lua, int table, const char *key) {
    return lua_getfield(lua, table, key) != LUA_TNIL;
}

void push_json(lua_State *lua, json_t *value);

/* Leaves a JSON object in `*object`, for the caller to free even if an error is then raised. */
void check_json(lua_State *lua, int index, const char *what, size_t most_bytes, json_t **object);

/* ---- declare.c: adds the calls that declare to the table on top of the stack */

void declarations_open(lua_State *lua);

/* ---- objects.c: rooms, players, guardians and creatures, and their fields */

enum object_kinds {
    A_ROOM = 1 << ENTITY_NONE,
    A_PLAYER = 1 << ENTITY_PLAYER,
    A_GUARDIAN = 1 << ENTITY_GUARDIAN,
    A_CREATURE = 1 << ENTITY_CREATURE,
    A_BODY = A_PLAYER | A_GUARDIAN | A_CREATURE,
    AN_OWNER = A_ROOM | A_PLAYER,
};

struct object {
    enum entity_kind kind; /* ENTITY_NONE for a room */
    uint32_t index;        /* of a room or a player, their number as an owner */
    uint64_t call_count;
};

struct method {
    const char *name;
    enum object_kinds kinds;
    int (*call)(lua_State *lua, struct mod_call *call, struct object self);
};

/* The list ends with one that has no name. */
void objects_open(lua_State *lua, const struct method *list);

void push_owner(lua_State *lua, uint32_t owner);
void push_entity(lua_State *lua, uint32_t entity); /* nil for nobody */
void push_egg(lua_State *lua, const struct room *room, const struct egg *egg);
void push_item(lua_State *lua, const struct settings *settings, const struct item *item);

/* Of a body. 0 for a player who has left. */
uint32_t object_entity(const struct room *room, struct object object);

/* ---- methods.c */

extern const struct method methods[];

int start_event(lua_State *lua);

#endif
