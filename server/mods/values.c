/* Values on their way between Lua and the server. */
#include "server/mods/api.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { JSON_DEPTH_MAX = 16 };

/* The most JSON that a byte of the converter's estimate can stand for: a number, in an object. */
enum { BYTE_MAX_BYTES = 32 };

void raise_error(lua_State *lua, const char *format, ...) {
    char message[sizeof(struct fault){0}.message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    luaL_error(lua, "%s", message);
    abort();
}

struct mod_call *check_call(lua_State *lua) {
    if (!script_of(lua)->call)
        raise_error(lua, "there is no game yet while the file runs; do this in a handler");
    return script_of(lua)->call;
}

/* ---- Arguments */

double check_number(lua_State *lua, int index, const char *what, double least, double most) {
    if (lua_type(lua, index) != LUA_TNUMBER)
        raise_error(lua, "%s must be a number, not %s", what, luaL_typename(lua, index));
    double number = lua_tonumber(lua, index);
    if (!(isgreaterequal(number, least) && islessequal(number, most)))
        raise_error(lua, "%s must be from %.15g to %.15g, not %.15g", what, least, most, number);
    return number;
}

int64_t check_integer(lua_State *lua, int index, const char *what, double least, double most) {
    double number = check_number(lua, index, what, least, most);
    if (number != floor(number))
        raise_error(lua, "%s must be a whole number, not %.15g; use math.floor", what, number);
    return (int64_t)number;
}

const char *check_string(lua_State *lua, int index, const char *what) {
    if (lua_type(lua, index) != LUA_TSTRING)
        raise_error(lua, "%s must be a string, not %s", what, luaL_typename(lua, index));
    if (strlen(lua_tostring(lua, index)) != lua_rawlen(lua, index))
        raise_error(lua, "%s must not have a zero byte", what);
    return lua_tostring(lua, index);
}

void check_id(lua_State *lua, int index, const char *what, char id[MOD_ID_SIZE]) {
    const char *text = check_string(lua, index, what);
    if (!mod_id_is_valid(text, strlen(text)))
        raise_error(lua, "%s must be 1 to 32 letters, digits and _, not \"%.40s\"", what, text);
    memcpy(id, text, strlen(text) + 1);
}

void check_line(lua_State *lua, int index, const char *what, char line[MOD_TEXT_SIZE]) {
    const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)check_string(lua, index, what);
    size_t used = 0;
    while (*at) {
        utf8proc_int32_t character;
        utf8proc_ssize_t taken = utf8proc_iterate(at, -1, &character);
        at += taken > 0 ? taken : 1;
        utf8proc_category_t category = utf8proc_category(taken > 0 ? character : 0);
        if (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
            category == UTF8PROC_CATEGORY_ZP)
            character = taken > 0 ? ' ' : U'\ufffd';
        utf8proc_uint8_t bytes[4];
        size_t size = (size_t)utf8proc_encode_char(character, bytes);
        if (used + size >= MOD_TEXT_SIZE)
            break;
        memcpy(line + used, bytes, size);
        used += size;
    }
    line[used] = '\0';
}

void check_keys(lua_State *lua, int index, const char *const *keys) {
    luaL_checktype(lua, index, LUA_TTABLE);
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        const char *key = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "";
        char known[MOD_TEXT_SIZE] = "";
        const char *const *it = keys;
        for (size_t used = 0; *it && strcmp(*it, key) != 0; it++)
            used += (size_t)snprintf(known + used, sizeof known - used, used ? ", %s" : "%s", *it);
        if (!*it)
            raise_error(lua, "there is no \"%.40s\" here; the keys are %s", key, known);
    }
}

/* ---- JSON */

/* NOLINTBEGIN(misc-no-recursion): as deep as JSON_DEPTH_MAX, or as jansson will parse */

void push_json(lua_State *lua, json_t *value) {
    const char *key;
    size_t index;
    json_t *member;
    luaL_checkstack(lua, 2, "the data is too deep");
    switch (value ? json_typeof(value) : JSON_OBJECT) {
    case JSON_OBJECT:
        lua_createtable(lua, 0, (int)json_object_size(value));
        json_object_foreach(value, key, member) {
            push_json(lua, member);
            lua_setfield(lua, -2, key);
        }
        break;
    case JSON_ARRAY:
        lua_createtable(lua, (int)json_array_size(value), 0);
        json_array_foreach(value, index, member) {
            push_json(lua, member);
            lua_rawseti(lua, -2, (lua_Integer)index + 1);
        }
        break;
    case JSON_STRING:
        lua_pushstring(lua, json_string_value(value));
        break;
    case JSON_INTEGER:
        lua_pushinteger(lua, json_integer_value(value));
        break;
    case JSON_REAL:
        lua_pushnumber(lua, json_real_value(value));
        break;
    default:
        lua_pushboolean(lua, json_is_true(value));
    }
}

struct converter {
    lua_State *lua;
    size_t bytes_left; /* an estimate that errs low, to give up early by */
    const char *why, *key;
};

static const char too_large[] = "is too large";

static json_t *refuse(struct converter *converter, const char *why) {
    converter->why = why;
    return NULL;
}

static bool spend(struct converter *converter, size_t bytes) {
    bool has_them = bytes <= converter->bytes_left && !sandbox_is_late(converter->lua);
    converter->bytes_left -= has_them ? bytes : 0;
    return has_them || refuse(converter, too_large);
}

static bool is_text(lua_State *lua, int index) {
    return lua_type(lua, index) == LUA_TSTRING &&
           strlen(lua_tostring(lua, index)) == lua_rawlen(lua, index);
}

static json_t *convert(struct converter *converter, int depth);

/* Converts the value on top of the stack, and adds it under the key below it. */
static bool add_member(struct converter *converter, json_t *container, int depth) {
    static const char mixed[] = "has a table that is no list, and has keys that are not strings";
    lua_State *lua = converter->lua;
    bool is_list = json_is_array(container);
    lua_Integer place = lua_isinteger(lua, -2) ? lua_tointeger(lua, -2) : 0;
    if (is_list ? place < 1 || (size_t)place > json_array_size(container) : !is_text(lua, -2))
        return refuse(converter, mixed);
    const char *key = is_list ? NULL : lua_tostring(lua, -2);
    json_t *value = spend(converter, key ? strlen(key) : 0) ? convert(converter, depth) : NULL;
    if (!value) {
        converter->key = converter->key ? converter->key : key;
        return false;
    }
    return (is_list ? json_array_set_new(container, (size_t)place - 1, value)
                    : json_object_set_new(container, key, value)) == 0 ||
           refuse(converter, "has a key that is not UTF-8");
}

static json_t *convert_table(struct converter *converter, int depth) {
    lua_State *lua = converter->lua;
    size_t length = lua_rawlen(lua, -1), count = 0;
    if (depth > JSON_DEPTH_MAX || !lua_checkstack(lua, 2))
        return refuse(converter, "has tables over 16 deep, or one that is inside itself");
    if (!spend(converter, length))
        return NULL;
    json_t *container = length > 0 ? json_array() : json_object();
    for (size_t i = 0; i < length; i++)
        json_array_append_new(container, json_null());
    for (lua_pushnil(lua); !converter->why && lua_next(lua, -2); count++)
        if (add_member(converter, container, depth + 1))
            lua_pop(lua, 1);
    if (!converter->why && count >= length)
        return container;
    json_decref(container);
    return converter->why ? NULL : refuse(converter, "has a list with a gap in it");
}

static json_t *convert(struct converter *converter, int depth) {
    lua_State *lua = converter->lua;
    json_t *value = NULL;
    if (!spend(converter, 1))
        return NULL;
    switch (lua_type(lua, -1)) {
    case LUA_TTABLE:
        return convert_table(converter, depth);
    case LUA_TBOOLEAN:
        return json_boolean(lua_toboolean(lua, -1));
    case LUA_TNUMBER:
        value = lua_isinteger(lua, -1) ? json_integer(lua_tointeger(lua, -1))
                                       : json_real(lua_tonumber(lua, -1));
        return value ? value : refuse(converter, "has a number that is not finite");
    case LUA_TSTRING:
        if (!spend(converter, lua_rawlen(lua, -1)))
            return NULL;
        value = is_text(lua, -1) ? json_string(lua_tostring(lua, -1)) : NULL;
        return value ? value : refuse(converter, "has a string that is not UTF-8 text");
    case LUA_TUSERDATA:
        return refuse(converter, "has a player, a body or a room; keep its id instead");
    default:
        return refuse(converter, "has a function, which is not plain data");
    }
}

/* NOLINTEND(misc-no-recursion) */

void check_json(lua_State *lua, int index, const char *what, size_t most_bytes, json_t **object) {
    int top = lua_gettop(lua);
    if (!lua_istable(lua, index) || lua_rawlen(lua, index) > 0)
        raise_error(lua, "%s must be a table whose keys are strings", what);
    struct converter converter = {lua, most_bytes, NULL, NULL};
    lua_pushvalue(lua, index);
    sandbox_lock(lua);
    json_decref(*object);
    *object = convert(&converter, 1);
    bool is_small = (most_bytes - converter.bytes_left) * BYTE_MAX_BYTES <= most_bytes;
    if (*object && !is_small && json_dumpb(*object, NULL, 0, JSON_COMPACT) > most_bytes)
        converter.why = too_large;
    sandbox_unlock(lua);

    lua_settop(lua, top);
    if (converter.why == too_large)
        raise_error(lua, "%s would be over %zu bytes as JSON", what, most_bytes);
    if (converter.why)
        raise_error(lua, "%s %s%s%.40s", what, converter.why, converter.key ? ", at " : "",
                    converter.key ? converter.key : "");
}
