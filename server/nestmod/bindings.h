/* The game and its players' clients as plain Lua functions, on which api.lua builds what a test
 * sees. A client is a light userdata, which lasts until it is destroyed or its game is closed. */
#ifndef SERVER_NESTMOD_BINDINGS_H
#define SERVER_NESTMOD_BINDINGS_H

#include <lua.h>

#include "server/nestmod/game.h"

extern const unsigned char api_lua[], runner_lua[];

/* Pushes a table of them. */
void bindings_push(lua_State *lua, struct game *game);

#endif
