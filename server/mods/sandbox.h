/* A Lua state that reaches nothing outside itself, and in which no call can run on, or take much
 * memory. A call that breaks a limit is left by a jump, past any pcall, so its state is of no more
 * use: destroy it. */
#ifndef SERVER_MODS_SANDBOX_H
#define SERVER_MODS_SANDBOX_H

#include <lauxlib.h>

#include "server/mods/script.h"

struct sandbox;

/* NULL when out of memory. */
struct sandbox *sandbox_create(void *owner);
void sandbox_destroy(struct sandbox *sandbox);

void *sandbox_owner(lua_State *lua);

/* Opens what is harmless of Lua's libraries. */
void sandbox_open_libraries(lua_State *lua);

/* Calls `body`, with `allowances` times what one call may spend. False on any fault. */
bool sandbox_run(struct sandbox *sandbox, lua_CFunction body, int allowances, struct fault *fault);

/* The jump may come from a signal, so C that takes a lock, as malloc does, goes between these. It
 * must raise no Lua error. */
void sandbox_lock(lua_State *lua);
void sandbox_unlock(lua_State *lua);

/* Such C must give up soon once this is true. */
bool sandbox_is_late(lua_State *lua);

#endif
