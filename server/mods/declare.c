/* nest.on, nest.tool and the other calls by which a file says what it adds. Handlers are kept in
 * Lua's registry, in a list for each declaration. */
#include "server/mods/api.h"

#include <math.h>
#include <utf8proc.h>

#include "server/accounts/names.h"
#include "server/config/read.h"

/* Takes the handler from the top of the stack, unless it is an attribute. */
static const struct declaration *declare(lua_State *lua, const struct declaration *asked,
                                         const char *handler) {
    const struct script *script = script_of(lua);
    if (script->call)
        raise_error(lua, "declare things at the top level of the file, not in a handler");
    if (handler && !lua_isfunction(lua, -1))
        raise_error(lua, "%s must be a function, not %s", handler, luaL_typename(lua, -1));
    const char *why = "";
    sandbox_lock(lua);
    const struct declaration *kept = script->source.declare(script->source.context, asked, &why);
    sandbox_unlock(lua);
    if (!kept)
        raise_error(lua, "\"%s\" %s", asked->id, why);
    if (!handler)
        return kept;

    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, kept) == LUA_TNIL) {
        lua_pop(lua, 1);
        lua_newtable(lua);
        lua_pushvalue(lua, -1);
        lua_rawsetp(lua, LUA_REGISTRYINDEX, kept);
    }
    lua_insert(lua, -2);
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    return kept;
}

static uint32_t check_period_ms(lua_State *lua, int index, const char *what, double most) {
    return (uint32_t)lround(check_number(lua, index, what, 0.1, most) * SECOND_MS);
}

#define EVENT_NAME(kind, name) name,
#define EVENT_IN_WORDS(kind, name) " " name

static int declare_event(lua_State *lua) {
    static const char *const names[] = {MOD_EVENTS(EVENT_NAME)};
    struct declaration event = {0};
    check_id(lua, 1, "the event", event.id);
    while (strcmp(names[event.kind], event.id) != 0)
        if (++event.kind == sizeof names / sizeof *names)
            raise_error(lua, "there is no event \"%s\"; there are:" MOD_EVENTS(EVENT_IN_WORDS),
                        event.id);
    lua_settop(lua, 2);
    declare(lua, &event, "the handler");
    return 0;
}

static int declare_every(lua_State *lua) {
    struct declaration every = {.kind = MOD_EVERY};
    every.period_ms = check_period_ms(lua, 1, "seconds", DAY_SECONDS);
    (void)snprintf(every.id, sizeof every.id, "every %g", (double)every.period_ms / SECOND_MS);
    lua_settop(lua, 2);
    declare(lua, &every, "the handler");
    return 0;
}

static int declare_timer(lua_State *lua) {
    struct declaration timer = {.kind = MOD_TIMER};
    check_id(lua, 1, "the timer's id", timer.id);
    lua_settop(lua, 2);
    const struct declaration *kept = declare(lua, &timer, "the handler");
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, TIMER_DECLARATIONS);
    lua_pushinteger(lua, kept->index);
    lua_setfield(lua, -2, kept->id);
    return 0;
}

/* What players are shown is never cut short, as its author can be told at once. */
static void read_text(lua_State *lua, const char *key, size_t most_characters, char *text,
                      size_t size) {
    const char *given = check_string(lua, -1, key);
    utf8proc_ssize_t count =
        utf8proc_decompose((const utf8proc_uint8_t *)given, 0, NULL, 0, UTF8PROC_NULLTERM);
    if (count < 0)
        raise_error(lua, "%s is not UTF-8; save the file in that encoding", key);
    if (!line_is_valid(given, size - 1) || (size_t)count > most_characters)
        raise_error(lua, "%s must be one line of up to %zu %s", key, most_characters,
                    most_characters < size - 1 ? "characters" : "bytes");
    memcpy(text, given, strlen(given) + 1);
}

static void read_labels(lua_State *lua, const char *const *keys, struct declaration *out) {
    check_keys(lua, 1, keys);
    push_member(lua, 1, "id");
    check_id(lua, -1, "id", out->id);
    if (push_member(lua, 1, "name") || out->kind == MOD_TOOL || out->kind == MOD_SHOP_ITEM)
        read_text(lua, "name", DISPLAY_NAME_CHARACTERS_MAX, out->name, sizeof out->name);
    if (push_member(lua, 1, "description"))
        read_text(lua, "description", MOD_TEXT_SIZE - 1, out->description, MOD_TEXT_SIZE);
}

static int declare_tool(lua_State *lua) {
    struct declaration tool = {.kind = MOD_TOOL, .period_ms = SECOND_MS};
    read_labels(lua, KEYS("id", "name", "description", "cooldown", "on_use"), &tool);
    if (push_member(lua, 1, "cooldown"))
        tool.period_ms = check_period_ms(lua, -1, "cooldown", WEEK_SECONDS);
    push_member(lua, 1, "on_use");
    declare(lua, &tool, "on_use");
    return 0;
}

static int declare_shop_item(lua_State *lua) {
    struct declaration item = {.kind = MOD_SHOP_ITEM};
    read_labels(lua, KEYS("id", "name", "description", "price", "on_buy"), &item);
    push_member(lua, 1, "price");
    item.price = check_integer(lua, -1, "price", 0, AMOUNT_MAX);
    push_member(lua, 1, "on_buy");
    declare(lua, &item, "on_buy");
    return 0;
}

static int declare_attribute(lua_State *lua) {
    struct declaration attribute = {.kind = MOD_ATTRIBUTE};
    read_labels(lua, KEYS("id", "name", "type"), &attribute);
    if (strncmp(attribute.id, "SAE_", strlen("SAE_")) == 0)
        raise_error(lua, "ids that begin with SAE_ are the game's own; choose another");
    const char *type = push_member(lua, 1, "type") ? check_string(lua, -1, "type") : "integer";
    attribute.is_flag = strcmp(type, "boolean") == 0;
    if (!attribute.is_flag && strcmp(type, "integer") != 0)
        raise_error(lua, "type must be \"integer\" or \"boolean\"");
    declare(lua, &attribute, NULL);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, ATTRIBUTE_TYPES);
    lua_pushboolean(lua, attribute.is_flag);
    lua_setfield(lua, -2, attribute.id);
    return 0;
}

/* Its name and its type are on top of the stack. */
static void read_field(lua_State *lua, struct message_field *field) {
    static const char *const types[] = {"boolean", "number", "text"};
    int type = lua_gettop(lua);
    check_id(lua, type - 1, "a field's name", field->name);
    if (lua_istable(lua, type)) {
        check_keys(lua, type, KEYS("min", "max"));
        field->type = FIELD_INTEGER;
        push_member(lua, type, "min");
        field->least = check_integer(lua, -1, "min", -AMOUNT_MAX, AMOUNT_MAX);
        push_member(lua, type, "max");
        field->most = check_integer(lua, -1, "max", (double)field->least, AMOUNT_MAX);
    } else {
        while (strcmp(types[field->type], check_string(lua, type, field->name)) != 0)
            if (++field->type == FIELD_INTEGER)
                raise_error(lua, "%s must be \"boolean\", \"number\", \"text\" or { min, max }",
                            field->name);
    }
    lua_settop(lua, type - 1);
}

static int declare_message(lua_State *lua) {
    struct declaration message = {.kind = MOD_MESSAGE};
    read_labels(lua, KEYS("id", "fields", "on_receive"), &message);
    if (push_member(lua, 1, "fields")) {
        if (!lua_istable(lua, -1))
            raise_error(lua, "fields must be a table, not %s", luaL_typename(lua, -1));
        for (lua_pushnil(lua); lua_next(lua, -2);) {
            if (message.field_count == MESSAGE_FIELDS_MAX)
                raise_error(lua, "a message has at most %d fields", MESSAGE_FIELDS_MAX);
            read_field(lua, &message.fields[message.field_count++]);
        }
    }
    push_member(lua, 1, "on_receive");
    declare(lua, &message, "on_receive");
    return 0;
}

static int call_with_dot(lua_State *lua) {
    if (lua_rawequal(lua, 1, lua_upvalueindex(2)))
        raise_error(lua, "call nest's functions with a dot, not a colon");
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

void declarations_open(lua_State *lua) {
    static const luaL_Reg calls[] = {{"on", declare_event},
                                     {"every", declare_every},
                                     {"timer", declare_timer},
                                     {"tool", declare_tool},
                                     {"shop_item", declare_shop_item},
                                     {"attribute", declare_attribute},
                                     {"message", declare_message},
                                     {NULL, NULL}};
    for (const luaL_Reg *it = calls; it->name; it++) {
        lua_pushcfunction(lua, it->func);
        lua_pushvalue(lua, -2);
        lua_pushcclosure(lua, call_with_dot, 2);
        lua_setfield(lua, -2, it->name);
    }
}
