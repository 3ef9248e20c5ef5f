#include "server/nestmod/bindings.h"

#include <inttypes.h>
#include <jansson.h>
#include <lauxlib.h>
#include <string.h>
#include <time.h>

#include "client/map_terrain.h"
#include "server/core/admin.h"
#include "server/game/rules.h"
#include "server/mods/api.h"
#include "server/mods/mods.h"
#include "server/util/escape.h"
#include "server/util/log.h"

static struct game *game_of(lua_State *lua) {
    return lua_touserdata(lua, lua_upvalueindex(1));
}

/* Always the first argument. */
static struct nest_client *client_of(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TLIGHTUSERDATA);
    return lua_touserdata(lua, 1);
}

/* ---- Results. Tables are put together as JSON, since that is how mods' data comes anyway. */

/* Takes the value over. NULL gives nil. */
static int return_json(lua_State *lua, json_t *value) {
    if (value)
        push_json(lua, value);
    else
        lua_pushnil(lua);
    json_decref(value);
    return 1;
}

static int return_boolean(lua_State *lua, bool value) {
    lua_pushboolean(lua, value);
    return 1;
}

static int return_integer(lua_State *lua, lua_Integer value) {
    lua_pushinteger(lua, value);
    return 1;
}

static json_t *point_to_json(struct vec2 point) {
    return json_pack("{s:f, s:f}", "x", point.x, "z", point.z);
}

static const char *unless_empty(const char *text) {
    return text[0] != '\0' ? text : NULL;
}

/* ---- The server */

static int open_game(lua_State *lua) {
    return return_boolean(lua, game_open(game_of(lua)));
}

static int close_game(lua_State *lua) {
    game_close(game_of(lua));
    return 0;
}

static int restart(lua_State *lua) {
    return return_boolean(lua, game_restart(game_of(lua), lua_toboolean(lua, 1)));
}

static int reload(lua_State *lua) {
    return return_boolean(lua, game_reload(game_of(lua)));
}

static int tick(lua_State *lua) {
    game_tick(game_of(lua));
    return 0;
}

/* The log passes on no context. */
static json_t *log_lines;
static bool has_failure;

/* Keeps what is said of mods, and warnings. A mod's every failure is a warning. */
static void keep_log_line(enum log_level level, const char *message) {
    bool is_of_mod = strncmp(message, "mod ", 4) == 0;
    bool is_printed = is_of_mod && message[4 + strcspn(message + 4, ": ")] == ':';
    if (level > LOG_LEVEL_WARNING && !is_printed)
        return;
    has_failure |= is_of_mod && level <= LOG_LEVEL_WARNING;
    char text[LOG_MESSAGE_MAX_BYTES + 4];
    escape_text(text, LOG_MESSAGE_MAX_BYTES, message);
    if (!log_lines)
        log_lines = json_array();
    json_array_append_new(log_lines, json_string(text));
}

static int take_log(lua_State *lua) {
    json_t *lines = log_lines ? log_lines : json_array();
    log_lines = NULL;
    has_failure = false;
    return return_json(lua, lines);
}

static int has_mod_failed(lua_State *lua) {
    return return_boolean(lua, has_failure);
}

static int is_paused(lua_State *lua) {
    return return_boolean(lua, lobby_info(server_lobby(game_of(lua)->server))->paused_count > 0);
}

static int unix_ms(lua_State *lua) {
    return return_integer(lua, game_of(lua)->unix_offset_ms + (int64_t)game_of(lua)->now_ms);
}

static int set_unix_ms(lua_State *lua) {
    game_set_time(game_of(lua), luaL_checkinteger(lua, 1));
    return 0;
}

/* The date is year, month, day, hour, minute and second, in UTC. */
static int unix_from_date(lua_State *lua) {
    struct tm date = {
        .tm_year = (int)luaL_checkinteger(lua, 1) - 1900,
        .tm_mon = (int)luaL_checkinteger(lua, 2) - 1,
        .tm_mday = (int)luaL_checkinteger(lua, 3),
        .tm_hour = (int)luaL_checkinteger(lua, 4),
        .tm_min = (int)luaL_checkinteger(lua, 5),
        .tm_sec = (int)luaL_checkinteger(lua, 6),
    };
    return return_integer(lua, timegm(&date));
}

/* ---- What a player does */

/* Takes a name, a room and a secret, of which the last two may be nil. */
static int connect_client(lua_State *lua) {
    struct nest_options options = {
        .server = GAME_ADDRESS,
        .name = luaL_checkstring(lua, 1),
        .room = luaL_optstring(lua, 2, NULL),
        .secret = (const uint8_t *)luaL_optstring(lua, 3, NULL),
    };
    struct nest_client *client;
    enum nest_error error =
        nest_client_connect(game_of(lua)->socket, &options, game_of(lua)->now_ms, &client);
    if (error != NEST_OK) {
        const char *why = nest_check_options(&options);
        return luaL_error(lua, "%s", why ? why : nest_error_text(error));
    }
    lua_pushlightuserdata(lua, client);
    return 1;
}

static int leave(lua_State *lua) {
    nest_client_leave(client_of(lua));
    return 0;
}

static int destroy(lua_State *lua) {
    nest_client_destroy(client_of(lua));
    return 0;
}

/* Sends this tick's input: a step towards x and z, or with neither, none. */
static int move(lua_State *lua) {
    const struct game *game = game_of(lua);
    struct nest_input input = {0};
    struct nest_self self;
    struct route route;
    if (!lua_isnoneornil(lua, 2) && nest_client_self(client_of(lua), &self) && self.speed > 0) {
        struct vec2 from = vec2_from_point(self.position);
        struct vec2 goal = {luaL_checknumber(lua, 2), luaL_checknumber(lua, 3)};
        double stride = self.speed / game->config->settings.server.tick_rate;
        if (steer_find_route(game->ways, from, goal, &route)) {
            struct vec2 step = steer_step(game->ways, &route, from, stride);
            input = (struct nest_input){step.x, step.z, .throttle = vec2_length(step) / stride};
        }
    }
    nest_client_send_input(client_of(lua), &input);
    return 0;
}

static int nearest_free(lua_State *lua) {
    struct ways ways = game_of(lua)->ways;
    struct box floor = ways.terrain->floor;
    struct vec2 point = {luaL_checknumber(lua, 1), luaL_checknumber(lua, 2)};
    point = nav_nearest_free(ways.nav, floor, box_clamp(floor, point));
    return return_json(lua, point_to_json(point));
}

static int find_home(lua_State *lua) {
    const struct game *game = game_of(lua);
    struct vec2 from = {luaL_checknumber(lua, 1), luaL_checknumber(lua, 2)};
    return return_json(
        lua, point_to_json(steer_find_home(game->ways, game->config->world->safe_x, from)));
}

/* These four give the id that the result will carry, or 0. */

static int act(lua_State *lua) {
    static const char *const names[] = {"take", "cancel", "drop", "bat", "trap", "reset", NULL};
    enum nest_action action =
        NEST_ACTION_TAKE_EGG + (uint32_t)luaL_checkoption(lua, 2, NULL, names);
    uint32_t egg = (uint32_t)luaL_optinteger(lua, 3, 0);
    return return_integer(lua, nest_client_act(client_of(lua), action, egg));
}

static int order(lua_State *lua) {
    static const char *const names[] = {"place", "stow", "hatch", "sell", NULL};
    enum nest_order kind = NEST_ORDER_PLACE + (uint32_t)luaL_checkoption(lua, 2, NULL, names);
    return return_integer(lua, nest_client_order(client_of(lua), kind, luaL_checkstring(lua, 3),
                                                 (uint32_t)luaL_optinteger(lua, 4, 0)));
}

static int use_tool(lua_State *lua) {
    return return_integer(lua, nest_client_use_tool(client_of(lua), luaL_checkstring(lua, 2)));
}

static int buy(lua_State *lua) {
    return return_integer(lua, nest_client_buy(client_of(lua), luaL_checkstring(lua, 2)));
}

/* These three are false if nothing was sent. */

static int send_to_mod(lua_State *lua) {
    return return_boolean(lua, nest_client_send_to_mod(client_of(lua), luaL_checkstring(lua, 2),
                                                       luaL_checkstring(lua, 3)));
}

/* The phrase with that id, or else those words. */
static int say(lua_State *lua) {
    const struct world *world = game_of(lua)->config->world;
    const char *text = luaL_checkstring(lua, 2);
    for (uint32_t i = 0; i < world->phrase_count; i++)
        if (strcmp(world->phrases[i].id, text) == 0)
            return return_boolean(lua, nest_client_say_phrase(client_of(lua), i));
    return return_boolean(lua, nest_client_say(client_of(lua), text));
}

/* Takes coins, Speed, a pet's id or nil, and an entitlement or nil. */
static int grant(lua_State *lua) {
    const char *id = luaL_optstring(lua, 4, NULL), *entitlement = luaL_optstring(lua, 5, "");
    const struct pet *pet = id ? world_find_pet(game_of(lua)->config->world, id) : NULL;
    if (id && !pet)
        return return_boolean(lua, false);
    struct grant_amounts amounts = {
        .coins = luaL_optinteger(lua, 2, 0),
        .speed = luaL_optinteger(lua, 3, 0),
        .eggs = pet != NULL,
        .for_good = entitlement[0] != '\0',
    };
    game_grant(game_of(lua), nest_client_profile(client_of(lua))->id, amounts, pet, entitlement);
    return return_boolean(lua, true);
}

/* ---- What a player's client is told */

static json_t *grant_to_json(const struct nest_grant *grant, const char *reason) {
    return json_pack("{s:o*, s:o*, s:o*, s:s*, s:s*, s:s*}", "coins",
                     grant->coins ? json_integer(grant->coins) : NULL, "speed",
                     grant->speed ? json_integer(grant->speed) : NULL, "slots",
                     grant->slots ? json_integer(grant->slots) : NULL, "egg",
                     grant->eggs ? grant->pet : NULL, "entitlement",
                     unless_empty(grant->entitlement.name), "reason", unless_empty(reason));
}

static json_t *result_to_json(const struct nest_event *event) {
    return json_pack("{s:s, s:I, s:s*}", "kind",
                     event->kind == NEST_EVENT_ORDER ? "order" : "action", "id",
                     (json_int_t)event->result.id, "refusal",
                     event->result.outcome == NEST_OUTCOME_DONE ? NULL : event->text);
}

/* NULL for one that no test needs. */
static json_t *event_to_json(const struct nest_client *client, const struct nest_event *event) {
    struct nest_self self;
    bool is_own = nest_client_self(client, &self) && event->entity == self.entity;
    switch (event->kind) {
    case NEST_EVENT_JOINED:
        return json_pack("{s:s}", "kind", "joined");
    case NEST_EVENT_CLOSED:
        return json_pack("{s:s, s:s}", "kind", "closed", "text", event->text);
    case NEST_EVENT_RESULT:
    case NEST_EVENT_ORDER:
        return event->result.outcome == NEST_OUTCOME_HOLDING ? NULL : result_to_json(event);
    case NEST_EVENT_CATCH:
        return is_own ? json_pack("{s:s, s:s}", "kind", "catch", "text", event->text) : NULL;
    case NEST_EVENT_CONFIRMED:
        return json_pack("{s:s, s:s}", "kind", "delivery", "id", event->item.id);
    case NEST_EVENT_CHAT:
        return event->chat.kind != NEST_CHAT_REFUSED
                   ? NULL
                   : json_pack("{s:s, s:s}", "kind", "refusal", "refusal", event->chat.words);
    case NEST_EVENT_NOTICE:
        return json_pack("{s:s, s:s}", "kind", "notice", "text", event->text);
    case NEST_EVENT_GRANT:
        if (strcmp(event->text, GAME_GRANT_REASON) == 0)
            return json_pack("{s:s, s:b}", "kind", "gift", "has_room", !event->grant.waiting);
        if (event->grant.waiting)
            return NULL;
        return json_pack("{s:s, s:o}", "kind", "grant", "grant",
                         grant_to_json(&event->grant, event->text));
    case NEST_EVENT_MOD_MESSAGE:
        if (event->mod_message.refusal[0] != '\0')
            return json_pack("{s:s, s:s}", "kind", "refusal", "refusal",
                             event->mod_message.refusal);
        return json_pack("{s:s, s:{s:s, s:o*}}", "kind", "message", "message", "id", event->text,
                         "fields", json_loads(event->mod_message.json, 0, NULL));
    default:
        return NULL;
    }
}

static int next_event(lua_State *lua) {
    json_t *described = NULL;
    for (struct nest_event event; !described && nest_client_next_event(client_of(lua), &event);)
        described = event_to_json(client_of(lua), &event);
    return return_json(lua, described);
}

static int secret(lua_State *lua) {
    lua_pushlstring(lua, (const char *)nest_client_secret(client_of(lua)), NEST_SECRET_BYTES);
    return 1;
}

static int read_profile(lua_State *lua) {
    const struct nest_profile *profile = nest_client_profile(client_of(lua));
    const struct nest_progress *progress = &profile->progress;
    return return_json(
        lua, json_pack("{s:o, s:I, s:I, s:I}", "id", json_sprintf("%" PRIu64, profile->id), "coins",
                       (json_int_t)progress->coins, "speed", (json_int_t)progress->speed,
                       "eggs_delivered", (json_int_t)progress->eggs_delivered));
}

/* By the id of each item that is in one: its slot, and how long it has yet to grow. */
static int read_slots(lua_State *lua) {
    const struct nest_profile *profile = nest_client_profile(client_of(lua));
    json_t *slots = json_object();
    for (uint32_t i = 0; i < profile->item_count; i++) {
        const struct nest_item *item = &profile->items[i];
        json_int_t left_ms = item->ready_unix_ms - nest_client_unix_ms(client_of(lua));
        if (item->place == NEST_IN_SLOT)
            json_object_set_new(
                slots, item->id,
                json_pack("{s:i, s:I}", "slot", (int)item->slot, "left_ms", left_ms));
    }
    return return_json(lua, slots);
}

static int read_attributes(lua_State *lua) {
    const struct nest_client *client = client_of(lua);
    const struct nest_mods *mods = nest_client_mods(client);
    struct nest_self self = {0};
    nest_client_self(client, &self);
    json_t *attributes = json_object();
    for (uint32_t i = 0; i < mods->attribute_count; i++) {
        const struct nest_mod_attribute *attribute = &mods->attributes[i];
        int64_t value = nest_client_attribute(client, self.entity, attribute->id);
        json_object_set_new(attributes, attribute->id,
                            attribute->flag ? json_boolean(value) : json_integer(value));
    }
    return return_json(lua, attributes);
}

/* ---- What is so on the server */

static const struct member_info *member_of(lua_State *lua) {
    const struct nest_profile *profile = nest_client_profile(client_of(lua));
    const struct member *member = profile ? admin_member(game_of(lua)->server, profile->id) : NULL;
    if (!member)
        luaL_error(lua, "the player is in no room");
    return member_info(member);
}

/* Takes `more` over. */
static json_t *body_to_json(const struct room *room, const struct body *body, json_t *more) {
    json_object_set_new(more, "position", point_to_json(body->position));
    json_object_set_new(more, "is_stunned", json_boolean(room->tick < body->stunned_until));
    return more;
}

static json_t *guardian_to_json(const struct room *room, const struct guardian *guardian) {
    static const char *const states[] = {"sleeping", "chasing", "fetching", "hauling", "returning"};
    const struct guardian_spec *spec = guardian_spec(room, guardian);
    return body_to_json(room, &guardian->body,
                        json_pack("{s:s, s:s, s:s}", "id", spec->id, "name", spec->name, "state",
                                  states[guardian->state]));
}

/* Each mod's, by its name. */
static json_t *data_to_json(const struct mod_room *room, uint32_t owner) {
    json_t *all = json_object();
    const struct mod_status *mod;
    for (uint32_t i = 0; (mod = mods_status(room->server->mods, i)); i++) {
        json_t *data = mod_state_get(&room->owners[owner]->state, mod->name, "data");
        json_object_set_new(all, mod->name, data ? json_incref(data) : json_object());
    }
    return all;
}

static int read_body(lua_State *lua) {
    const struct player *player = member_of(lua)->player;
    const struct room *room = member_of(lua)->match->room;
    uint32_t chaser = player->chased_by;
    json_t *more = json_pack(
        "{s:f, s:b, s:b, s:o*}", "walk_speed", player->body.speed_studs_s, "is_alive",
        player_is_alive(player), "is_safe", world_is_safe(room->world, player->body.position),
        "chaser", chaser ? guardian_to_json(room, &room->guardians[entity_index(chaser)]) : NULL);
    return_json(lua, body_to_json(room, &player->body, more));
    if (player->carrying) {
        push_egg(lua, room, &room->eggs[player->carried_nest]);
        lua_setfield(lua, -2, "egg");
    }
    return 1;
}

static int read_items(lua_State *lua) {
    const struct profile *profile = &account_info(member_of(lua)->inventory.account)->durable;
    lua_newtable(lua);
    for (uint32_t i = 0; i < profile->item_count; i++) {
        push_item(lua, &game_of(lua)->config->settings, &profile->items[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

static int read_data(lua_State *lua) {
    return return_json(lua, data_to_json(member_of(lua)->match->mod_room, member_of(lua)->seat));
}

/* Sets `eggs` in the table on top of the stack. Unlike a mod's, each has an id to take it by. */
static void add_eggs(lua_State *lua, const struct room *room) {
    lua_newtable(lua);
    for (const struct egg *egg = room->eggs; egg < room->eggs + room->world->nest_count; egg++) {
        if (egg->state == EGG_GONE)
            continue;
        push_egg(lua, room, egg);
        lua_pushinteger(lua, egg->id);
        lua_setfield(lua, -2, "id");
        lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    }
    lua_setfield(lua, -2, "eggs");
}

static int read_room(lua_State *lua) {
    const struct match_info *match = member_of(lua)->match;
    const struct room *room = match->room;
    json_t *guardians = json_array(), *creatures = json_array(), *events = json_object();
    for (uint32_t i = 0; i < room->world->guardian_count; i++)
        json_array_append_new(guardians, guardian_to_json(room, &room->guardians[i]));
    for (uint32_t i = 0; i < room->creature_count; i++) {
        const struct creature *creature = &room->creatures[i];
        json_t *more = json_pack("{s:s}", "id", creature_species(room, creature)->id);
        json_array_append_new(creatures, body_to_json(room, &creature->body, more));
    }
    for (uint32_t i = 0; i < room->world->special_event_count; i++)
        json_object_set_new(events, room->world->special_events[i].id,
                            json_boolean(room->special_events >> i & 1));
    return_json(lua, json_pack("{s:s, s:o, s:o, s:o, s:o}", "name", match->name, "guardians",
                               guardians, "creatures", creatures, "events", events, "data",
                               data_to_json(match->mod_room, ROOM_OWNER)));
    add_eggs(lua, room);
    return 1;
}

void bindings_push(lua_State *lua, struct game *game) {
    static const luaL_Reg functions[] = {
        {"open", open_game},
        {"close", close_game},
        {"restart", restart},
        {"reload", reload},
        {"tick", tick},
        {"take_log", take_log},
        {"has_mod_failed", has_mod_failed},
        {"is_paused", is_paused},
        {"unix_ms", unix_ms},
        {"set_unix_ms", set_unix_ms},
        {"unix_from_date", unix_from_date},
        {"connect", connect_client},
        {"leave", leave},
        {"destroy", destroy},
        {"move", move},
        {"nearest_free", nearest_free},
        {"find_home", find_home},
        {"act", act},
        {"order", order},
        {"use_tool", use_tool},
        {"buy", buy},
        {"send", send_to_mod},
        {"say", say},
        {"grant", grant},
        {"next_event", next_event},
        {"secret", secret},
        {"profile", read_profile},
        {"slots", read_slots},
        {"items", read_items},
        {"attributes", read_attributes},
        {"body", read_body},
        {"room", read_room},
        {"data", read_data},
        {0},
    };
    log_redirect(keep_log_line);
    log_set_level(LOG_LEVEL_INFO);
    const struct settings *settings = &game->config->settings;
    return_json(lua, json_pack("{s:i, s:f}", "tick_rate", (int)settings->server.tick_rate,
                               "pickup_distance", settings->eggs.pickup_distance));
    lua_pushlightuserdata(lua, game);
    luaL_setfuncs(lua, functions, 1);
}
