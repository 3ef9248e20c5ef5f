#include "server/mods/api.h"

#include <stdlib.h>

#include "server/util/log.h"

enum { FILE_ALLOWANCES = 10, PRINTS_A_SECOND = 10 };

#define SEED_FUNCTION "randomseed"

static void seed_random(lua_State *lua, uint64_t seed) {
    lua_getfield(lua, LUA_REGISTRYINDEX, SEED_FUNCTION);
    lua_pushinteger(lua, (lua_Integer)(seed >> 1));
    lua_call(lua, 1, 0);
}

void script_seed_random(struct script *script, uint64_t seed) {
    script->seed = seed;
    script->has_new_seed = true;
}

/* ---- Running the file */

static int print(lua_State *lua) {
    struct script *script = script_of(lua);
    char line[LOG_MESSAGE_MAX_BYTES] = "";
    size_t used = 0;
    for (int i = 1, count = lua_gettop(lua); i <= count && used < sizeof line; i++) {
        used += (size_t)snprintf(line + used, sizeof line - used, " %.*s", (int)sizeof line,
                                 luaL_tolstring(lua, i, NULL));
        lua_pop(lua, 1);
    }
    if (!bucket_take(&script->printed, (struct rate){PRINTS_A_SECOND, SECOND_MS},
                     script->call ? script->call->room->server->now_ms : 0))
        return 0;
    sandbox_lock(lua);
    log_info("mod %s:%s", script->source.name, line);
    sandbox_unlock(lua);
    return 0;
}

static int get_time(lua_State *lua) {
    lua_pushinteger(lua, context_unix_ms(check_call(lua)->room->server) / SECOND_MS);
    return 1;
}

/* One would be shared by every room, and lost with the next reload. */
static int refuse_global(lua_State *lua) {
    raise_error(lua, "a handler cannot make the global %.40s; use a local, or keep it in data",
                luaL_tolstring(lua, 2, NULL));
}

static void open_api(lua_State *lua) {
    sandbox_open_libraries(lua);
    lua_getglobal(lua, "math");
    lua_getfield(lua, -1, SEED_FUNCTION);
    lua_setfield(lua, LUA_REGISTRYINDEX, SEED_FUNCTION);
    lua_pushnil(lua);
    lua_setfield(lua, -2, SEED_FUNCTION);
    seed_random(lua, 0); /* so that the file does the same each time it is run */

    lua_register(lua, "print", print);
    objects_open(lua, methods);
    lua_newtable(lua);
    luaL_setfuncs(lua, (luaL_Reg[]){{"time", get_time}, {"start_event", start_event}, {0}}, 0);
    declarations_open(lua);
    lua_setglobal(lua, "nest");
}

static int run_file(lua_State *lua) {
    const struct script_source *source = &script_of(lua)->source;
    const char *text = source->text + (strncmp(source->text, "\ufeff", 3) == 0 ? 3 : 0);
    open_api(lua);
    const char *name = lua_pushfstring(lua, "@%s.lua", source->name);
    if (luaL_loadbufferx(lua, text, strlen(text), name, "t") != LUA_OK)
        return lua_error(lua);
    lua_call(lua, 0, 0);

    lua_pushglobaltable(lua);
    if (!lua_getmetatable(lua, -1))
        lua_newtable(lua);
    lua_pushcfunction(lua, refuse_global);
    lua_setfield(lua, -2, "__newindex");
    lua_setmetatable(lua, -2);
    return 0;
}

struct script *script_open(struct script_source source, struct fault *fault) {
    struct script *script = malloc(sizeof *script);
    if (script)
        *script = (struct script){sandbox_create(script), source, .call = NULL};
    if (script && script->sandbox ? sandbox_run(script->sandbox, run_file, FILE_ALLOWANCES, fault)
                                  : fault_set(fault, "out of memory"))
        return script;
    script_close(script);
    return NULL;
}

void script_close(struct script *script) {
    if (script)
        sandbox_destroy(script->sandbox);
    free(script);
}

/* ---- Calling handlers */

static int push_arguments(lua_State *lua, const struct mod_call *call) {
    const struct mod_arguments *arguments = &call->arguments;
    int top = lua_gettop(lua);
    push_owner(lua, arguments->owner);
    if (arguments->catcher)
        push_entity(lua, arguments->catcher);
    if (arguments->egg)
        push_egg(lua, call->room->room, arguments->egg);
    if (arguments->item)
        push_item(lua, call->room->server->settings, arguments->item);
    if (arguments->text)
        lua_pushstring(lua, arguments->text);
    if (arguments->phrase)
        lua_pushstring(lua, arguments->phrase);
    if (arguments->fields)
        push_json(lua, arguments->fields);
    return lua_gettop(lua) - top;
}

/* A handler's two results are on top of the stack. */
static void follow_results(lua_State *lua, struct mod_call *call) {
    bool has_reason = !lua_isnil(lua, -1);
    if (call->handler->kind < MOD_TOOL || lua_toboolean(lua, -2) ||
        (lua_isnil(lua, -2) && !has_reason))
        return;
    call->outcome = OUTCOME_REFUSED;
    if (has_reason)
        check_line(lua, -1, "the reason for refusing", call->refusal);
}

/* What was kept before it became an attribute is no fault of this call. */
static void check_attributes(lua_State *lua, const json_t *data, const json_t *before) {
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, ATTRIBUTE_TYPES);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        const char *id = lua_tostring(lua, -2);
        bool is_flag = lua_toboolean(lua, -1);
        const json_t *value = json_object_get(data, id);
        if (!mod_attribute_value(value, is_flag, &(int64_t){0}) &&
            !json_equal(value, json_object_get(before, id)))
            raise_error(lua, "player.data.%s is an attribute, so it must be %s or nil", id,
                        is_flag ? "true, false" : "a whole number within 2^53");
    }
    lua_pop(lua, 1);
}

static void collect_data(lua_State *lua, struct mod_call *call) {
    lua_getfield(lua, LUA_REGISTRYINDEX, DATA_TABLES);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        uint32_t owner = (uint32_t)lua_tointeger(lua, -2);
        json_t **data = &call_change(call, owner)->data;
        if (owner == ROOM_OWNER) {
            check_json(lua, lua_gettop(lua), "room.data", ROOM_DATA_MAX_BYTES, data);
        } else {
            check_json(lua, lua_gettop(lua), "player.data", PLAYER_DATA_MAX_BYTES, data);
            check_attributes(
                lua, *data,
                mod_state_get(&call->room->owners[owner]->state, call->handler->mod_name, "data"));
        }
    }
}

static int run_handlers(lua_State *lua) {
    struct script *script = script_of(lua);
    struct mod_call *call = script->call;
    if (script->has_new_seed)
        seed_random(lua, script->seed);
    script->has_new_seed = false;
    lua_newtable(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, DATA_TABLES);

    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, call->handler) == LUA_TNIL)
        raise_error(lua, "\"%s\" was not declared when the file was run again", call->handler->id);
    for (int i = 1; call->outcome == OUTCOME_DONE && lua_rawgeti(lua, 1, i) != LUA_TNIL; i++) {
        lua_call(lua, push_arguments(lua, call), 2);
        follow_results(lua, call);
        lua_settop(lua, 1);
    }
    if (call->outcome == OUTCOME_DONE)
        collect_data(lua, call);
    return 0;
}

bool script_call(struct script *script, struct mod_call *call, struct fault *fault) {
    script->call = call;
    script->call_count++;
    return sandbox_run(script->sandbox, run_handlers, 1, fault);
}
