/* What a mod can read. An object is only a kind and an index, and each field is looked up when it
 * is asked for, so a mod pays for no more than it uses. */
#include "server/mods/api.h"

#include <inttypes.h>

#include "server/game/rules.h"

#define OBJECT "object"

static const char *const kind_names[] = {"room", "player", "guardian", "creature"};

/* ---- Plain tables */

#define SET(lua, key, push, value) (push(lua, value), lua_setfield(lua, -2, key))

static void push_point(lua_State *lua, struct vec2 point) {
    lua_createtable(lua, 0, 2);
    SET(lua, "x", lua_pushnumber, point.x);
    SET(lua, "z", lua_pushnumber, point.z);
}

static void push_pet(lua_State *lua, const char *pet, const char *mark, enum rarity rarity,
                     uint32_t weight_grams) {
    lua_createtable(lua, 0, 9);
    SET(lua, "pet", lua_pushstring, pet);
    SET(lua, "mark", lua_pushstring, mark[0] != '\0' ? mark : NULL);
    SET(lua, "rarity", lua_pushstring, rarity_name(rarity));
    SET(lua, "weight", lua_pushnumber, weight_grams / 1000.0);
}

void push_item(lua_State *lua, const struct settings *settings, const struct item *item) {
    char id[ITEM_ID_TEXT_SIZE];
    push_pet(lua, item->pet, item->mark, item->rarity, item->weight_grams);
    SET(lua, "id", lua_pushstring, item_id_format(item->id, id));
    SET(lua, "is_hatched", lua_pushboolean, item->is_hatched);
    SET(lua, "price", lua_pushinteger, item_price(settings, item));
    SET(lua, "coins_per_second", lua_pushnumber, item->coins_per_second);
}

void push_egg(lua_State *lua, const struct room *room, const struct egg *egg) {
    static const char *const states[] = {"gone", "nest", "carried", "dropped", "hauled"};
    const struct world *world = room->world;
    const struct pet *pet = &world->pets[egg->pet];
    const struct nest *nest = &world->nests[egg->nest];
    uint32_t holder = entity_index(egg->holder);
    push_pet(lua, pet->id, egg->mark ? world->marks[egg->mark - 1].id : "", pet->rarity,
             egg->weight_grams);
    SET(lua, "pet_name", lua_pushstring, pet->name);
    SET(lua, "biome", lua_pushstring, world->biomes[nest->biome].id);
    SET(lua, "is_guarded", lua_pushboolean, nest->guarded);
    SET(lua, "state", lua_pushstring, states[egg->state]);
    SET(lua, "position", push_point,
        egg->state == EGG_CARRIED  ? room->players[holder].body.position
        : egg->state == EGG_HAULED ? room->guardians[holder].body.position
                                   : egg->position);
}

static void append(lua_State *lua) {
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
}

/* ---- Objects */

static void push_object(lua_State *lua, enum entity_kind kind, uint32_t index) {
    struct object *object = lua_newuserdatauv(lua, sizeof *object, 0);
    *object = (struct object){kind, index, script_of(lua)->call_count};
    luaL_setmetatable(lua, OBJECT);
}

void push_owner(lua_State *lua, uint32_t owner) {
    push_object(lua, owner == ROOM_OWNER ? ENTITY_NONE : ENTITY_PLAYER, owner);
}

void push_entity(lua_State *lua, uint32_t entity) {
    bool is_unknown = entity_kind(entity) == ENTITY_PLAYER &&
                      !script_of(lua)->call->room->owners[entity_index(entity)];
    if (entity == 0 || is_unknown)
        lua_pushnil(lua);
    else
        push_object(lua, entity_kind(entity), entity_index(entity));
}

static struct object check_object(lua_State *lua, int index) {
    const struct object *object = luaL_checkudata(lua, index, OBJECT);
    if (object->call_count != script_of(lua)->call_count)
        raise_error(lua, "this %s was kept from an earlier call; keep its id in data instead",
                    kind_names[object->kind]);
    return *object;
}

uint32_t object_entity(const struct room *room, struct object object) {
    return object.kind == ENTITY_PLAYER ? room->players[object.index].id
                                        : entity_id(object.kind, object.index, 0);
}

/* ---- Fields. Each function pushes the one that is named, or is false if it has no such field. */

#define FIELD(name, push, value) (strcmp(key, name) == 0 && (push(lua, value), true))

static void push_data(lua_State *lua, uint32_t owner) {
    const struct mod_call *call = script_of(lua)->call;
    lua_getfield(lua, LUA_REGISTRYINDEX, DATA_TABLES);
    if (lua_rawgeti(lua, -1, owner) != LUA_TNIL)
        return;
    push_json(lua,
              mod_state_get(&call->room->owners[owner]->state, call->handler->mod_name, "data"));
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, -4, owner);
}

static void push_bodies(lua_State *lua, enum entity_kind kind) {
    const struct mod_room *owners = script_of(lua)->call->room;
    const struct room *room = owners->room;
    uint32_t count = kind == ENTITY_PLAYER     ? room->seat_count
                     : kind == ENTITY_GUARDIAN ? room->world->guardian_count
                                               : room->creature_count;
    lua_newtable(lua);
    for (uint32_t i = 0; i < count; i++) {
        if (kind == ENTITY_PLAYER && (room->players[i].id == 0 || !owners->owners[i]))
            continue;
        push_object(lua, kind, i);
        append(lua);
    }
}

static void push_eggs(lua_State *lua, const struct room *room) {
    lua_newtable(lua);
    for (const struct egg *egg = room->eggs; egg < room->eggs + room->world->nest_count; egg++) {
        if (egg->state == EGG_GONE)
            continue;
        push_egg(lua, room, egg);
        append(lua);
    }
}

static bool push_room_field(lua_State *lua, const struct mod_room *room, const char *key) {
    return FIELD("data", push_data, ROOM_OWNER) || FIELD("name", lua_pushstring, room->name) ||
           FIELD("time", lua_pushnumber,
                 (double)room->room->tick / room->room->settings->server.tick_rate) ||
           FIELD("players", push_bodies, ENTITY_PLAYER) ||
           FIELD("guardians", push_bodies, ENTITY_GUARDIAN) ||
           FIELD("creatures", push_bodies, ENTITY_CREATURE) || FIELD("eggs", push_eggs, room->room);
}

static void push_player_id(lua_State *lua, uint64_t id) {
    char text[sizeof "18446744073709551615"];
    (void)snprintf(text, sizeof text, "%" PRIu64, id);
    lua_pushstring(lua, text);
}

static void push_items(lua_State *lua, const struct base *base) {
    lua_createtable(lua, (int)base->profile->item_count, 0);
    for (uint32_t i = 0; i < base->profile->item_count; i++) {
        push_item(lua, base->settings, &base->profile->items[i]);
        append(lua);
    }
}

static void push_carried(lua_State *lua, const struct player *player) {
    const struct room *room = script_of(lua)->call->room->room;
    if (player->carrying)
        push_egg(lua, room, &room->eggs[player->carried_nest]);
    else
        lua_pushnil(lua);
}

static bool push_player_field(lua_State *lua, struct mod_call *call, uint32_t seat,
                              const char *key) {
    const struct room *room = call->room->room;
    const struct player *player = &room->players[seat];
    struct base base = inventory_base(call->room->owners[seat]->inventory);
    const struct progress *progress = &base.profile->progress;
    return FIELD("data", push_data, seat) || FIELD("room", push_owner, ROOM_OWNER) ||
           FIELD("id", push_player_id, base.profile->id) ||
           FIELD("name", lua_pushstring, base.profile->name) ||
           FIELD("coins", lua_pushinteger, call_coins(call, seat)) ||
           FIELD("speed", lua_pushinteger, call_speed(call, seat)) ||
           FIELD("eggs_delivered", lua_pushinteger, progress->eggs_delivered) ||
           FIELD("treadmill_level", lua_pushinteger, progress->treadmill_level) ||
           FIELD("items", push_items, &base) ||
           FIELD("has_room", lua_pushboolean, base_has_room(&base)) ||
           FIELD("egg", push_carried, player) || FIELD("chaser", push_entity, player->chased_by) ||
           FIELD("is_alive", lua_pushboolean, player_is_alive(player)) ||
           FIELD("is_safe", lua_pushboolean, world_is_safe(room->world, player->body.position));
}

static bool push_guardian_field(lua_State *lua, const struct room *room, uint32_t index,
                                const char *key) {
    static const char *const states[] = {"sleeping", "chasing", "fetching", "hauling", "returning"};
    const struct guardian *guardian = &room->guardians[index];
    return FIELD("id", lua_pushstring, guardian_spec(room, guardian)->id) ||
           FIELD("state", lua_pushstring, states[guardian->state]) ||
           FIELD("thief", push_entity, guardian->thief);
}

static const struct body *body_of(const struct room *room, struct object object,
                                  struct vec2 *facing) {
    uint32_t i = object.index;
    *facing = object.kind == ENTITY_PLAYER     ? room->players[i].facing
              : object.kind == ENTITY_GUARDIAN ? room->guardians[i].facing
                                               : room->creatures[i].facing;
    return object.kind == ENTITY_PLAYER     ? &room->players[i].body
           : object.kind == ENTITY_GUARDIAN ? &room->guardians[i].body
                                            : &room->creatures[i].body;
}

static bool push_body_field(lua_State *lua, const struct room *room, struct object self,
                            const char *key) {
    struct vec2 facing;
    const struct body *body = body_of(room, self, &facing);
    uint32_t entity = object_entity(room, self);
    bool is_field = FIELD("position", push_point, body->position) ||
                    FIELD("facing", push_point, vec2_unit(facing, facing)) ||
                    FIELD("is_stunned", lua_pushboolean, room->tick < body->stunned_until) ||
                    FIELD("entity", lua_pushinteger, entity) ||
                    FIELD("name", lua_pushstring, world_display_name(room->world, entity));
    if (is_field && entity == 0)
        lua_pushnil(lua);
    return is_field;
}

static bool push_field(lua_State *lua, struct mod_call *call, struct object self, const char *key) {
    const struct room *room = call->room->room;
    if (self.kind == ENTITY_NONE)
        return push_room_field(lua, call->room, key);
    return (self.kind == ENTITY_PLAYER ? push_player_field(lua, call, self.index, key)
            : self.kind == ENTITY_GUARDIAN
                ? push_guardian_field(lua, room, self.index, key)
                : FIELD("id", lua_pushstring,
                        creature_species(room, &room->creatures[self.index])->id)) ||
           push_body_field(lua, room, self, key) ||
           FIELD("kind", lua_pushstring, kind_names[self.kind]);
}

/* ---- Their metatable */

static int call_method(lua_State *lua) {
    const struct method *method = lua_touserdata(lua, lua_upvalueindex(1));
    const struct object *self = luaL_testudata(lua, 1, OBJECT);
    if (!self || !(method->kinds & 1U << self->kind))
        raise_error(lua, "call %s with a colon, as in thing:%s(...)", method->name, method->name);
    return method->call(lua, script_of(lua)->call, check_object(lua, 1));
}

/* Its upvalues are the methods of each kind of object. */
static int get_field(lua_State *lua) {
    struct object self = check_object(lua, 1);
    const char *key = check_string(lua, 2, "a field's name");
    if (lua_getfield(lua, lua_upvalueindex((int)self.kind + 1), key) == LUA_TNIL &&
        !push_field(lua, script_of(lua)->call, self, key))
        raise_error(lua, "a %s has no \"%.40s\"", kind_names[self.kind], key);
    return 1;
}

static int set_field(lua_State *lua) {
    struct object self = check_object(lua, 1);
    const char *key = check_string(lua, 2, "a field's name");
    if (!(AN_OWNER & 1U << self.kind) || strcmp(key, "data") != 0)
        raise_error(lua, "a %s's \"%.40s\" cannot be set; use its methods, or keep it in data",
                    kind_names[self.kind], key);
    if (!lua_istable(lua, 3))
        raise_error(lua, "data must be a table, not %s", luaL_typename(lua, 3));
    lua_getfield(lua, LUA_REGISTRYINDEX, DATA_TABLES);
    lua_insert(lua, 3);
    lua_rawseti(lua, 3, self.index);
    return 0;
}

static int are_equal(lua_State *lua) {
    struct object one = check_object(lua, 1), other = check_object(lua, 2);
    lua_pushboolean(lua, one.kind == other.kind && one.index == other.index);
    return 1;
}

static int refuse_pairs(lua_State *lua) {
    raise_error(lua, "a %s is no table, and its fields cannot be listed; see mod-api.md",
                kind_names[check_object(lua, 1).kind]);
}

static int to_string(lua_State *lua) {
    lua_getfield(lua, 1, "name");
    return 1;
}

void objects_open(lua_State *lua, const struct method *list) {
    luaL_newmetatable(lua, OBJECT);
    for (enum entity_kind kind = ENTITY_NONE; kind <= ENTITY_CREATURE; kind++) {
        lua_newtable(lua);
        for (const struct method *it = list; it->name; it++) {
            if (!(it->kinds & 1U << kind))
                continue;
            lua_pushlightuserdata(lua, (void *)it);
            lua_pushcclosure(lua, call_method, 1);
            lua_setfield(lua, -2, it->name);
        }
    }
    lua_pushcclosure(lua, get_field, ENTITY_CREATURE + 1);
    lua_setfield(lua, -2, "__index");
    SET(lua, "__newindex", lua_pushcfunction, set_field);
    SET(lua, "__eq", lua_pushcfunction, are_equal);
    SET(lua, "__pairs", lua_pushcfunction, refuse_pairs);
    SET(lua, "__tostring", lua_pushcfunction, to_string);
    SET(lua, "__metatable", lua_pushboolean, false);
    lua_pop(lua, 1);
}
