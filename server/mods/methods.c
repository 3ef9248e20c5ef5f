/* What a mod can do. Each method checks all of its arguments before it notes anything in the call,
 * as the mod may catch the error and go on. */
#include "server/mods/api.h"

#include <assert.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>

#include "server/accounts/names.h"
#include "server/config/read.h"

static const struct room *room_of(const struct mod_call *call) {
    return call->room->room;
}

static int64_t clock_ms(const struct mod_call *call, struct object owner) {
    return mod_clock_ms(call->room, call->room->owners[owner.index]);
}

/* ---- Bodies */

static uint32_t check_ticks(lua_State *lua, const struct mod_call *call, int index) {
    return settings_ticks(room_of(call)->settings,
                          check_number(lua, index, "seconds", 0, EFFECT_MAX_SECONDS));
}

static int add_effect(lua_State *lua, struct mod_call *call, struct object body,
                      struct effect effect) {
    uint32_t place = call->room->effect_count + call->effect_count;
    if (place == EFFECTS_PER_TICK_MAX)
        raise_error(lua, "a room takes at most %d effects in a tick", EFFECTS_PER_TICK_MAX);
    effect.entity = object_entity(room_of(call), body);
    call->room->effects[place] = effect;
    call->effect_count += effect.entity != 0;
    return 0;
}

static int stun(lua_State *lua, struct mod_call *call, struct object self) {
    return add_effect(lua, call, self,
                      (struct effect){EFFECT_STUN, .ticks = check_ticks(lua, call, 2)});
}

static int throw_body(lua_State *lua, struct mod_call *call, struct object self) {
    double x = check_number(lua, 2, "x", -EFFECT_THROW_MAX_STUDS, EFFECT_THROW_MAX_STUDS);
    double z = check_number(lua, 3, "z", -EFFECT_THROW_MAX_STUDS, EFFECT_THROW_MAX_STUDS);
    return add_effect(lua, call, self,
                      (struct effect){EFFECT_THROW, .throw_x = grid_from_studs(x),
                                      .throw_z = grid_from_studs(z)});
}

/* A player's is kept with their data, and the room is told of it from there. */
static int change_speed(lua_State *lua, struct mod_call *call, struct object self) {
    const double usual = SPEED_USUAL_THOUSANDTHS;
    uint32_t thousandths =
        (uint32_t)lround(usual * check_number(lua, 2, "factor", SPEED_MIN_THOUSANDTHS / usual,
                                              SPEED_MAX_THOUSANDTHS / usual));
    bool is_usual = thousandths == SPEED_USUAL_THOUSANDTHS;
    uint32_t ticks = is_usual && lua_isnoneornil(lua, 3) ? 0 : check_ticks(lua, call, 3);
    if (self.kind != ENTITY_PLAYER)
        return add_effect(
            lua, call, self,
            (struct effect){EFFECT_SPEED, .ticks = ticks, .speed_thousandths = thousandths});

    struct change *change = call_change(call, self.index);
    int64_t lasts_ms = room_time_ms(ticks, room_of(call)->settings->server.tick_rate);
    change->has_new_speed = true;
    if (is_usual)
        memset(change->speeds, 0, sizeof change->speeds);
    else
        change->speeds[thousandths > SPEED_USUAL_THOUSANDTHS ? KEPT_SPEED_UP : KEPT_SLOW_DOWN] =
            (struct kept_speed){thousandths, clock_ms(call, self) + lasts_ms};
    return 0;
}

static int lose_sight(lua_State *lua, struct mod_call *call, struct object self) {
    uint32_t ticks = lua_isnoneornil(lua, 2) ? 0 : check_ticks(lua, call, 2);
    ticks += ticks == 0 && !lua_isnoneornil(lua, 2);
    return add_effect(lua, call, self, (struct effect){EFFECT_LOSE_SIGHT, .ticks = ticks});
}

static struct vec2 check_position(lua_State *lua, int index) {
    int type = lua_type(lua, index);
    if (type != LUA_TTABLE && type != LUA_TUSERDATA)
        raise_error(lua, "distance needs a body, an egg or a position, not %s",
                    lua_typename(lua, type));
    if (push_member(lua, index, "position"))
        index = lua_gettop(lua);
    else if (type == LUA_TUSERDATA)
        raise_error(lua, "a player who has left has no position");
    push_member(lua, index, "x");
    push_member(lua, index, "z");
    return (struct vec2){check_number(lua, -2, "x", -AMOUNT_MAX, AMOUNT_MAX),
                         check_number(lua, -1, "z", -AMOUNT_MAX, AMOUNT_MAX)};
}

static int distance(lua_State *lua, struct mod_call *call, struct object self) {
    (void)call, (void)self;
    struct vec2 other = check_position(lua, 2);
    lua_pushnumber(lua, vec2_distance(check_position(lua, 1), other));
    return 1;
}

/* ---- Granting and debiting. All that a call gives and takes from a player adds up to one grant.
 */

static int64_t read_amount(lua_State *lua, const char *key, double most) {
    return push_member(lua, 2, key) ? check_integer(lua, -1, key, 0, most) : 0;
}

static void add_amount(lua_State *lua, int64_t *sum, int64_t amount) {
    *sum += amount;
    if (fabs((double)*sum) > AMOUNT_MAX)
        raise_error(lua, "one call can give or take at most %.15g of a thing", AMOUNT_MAX);
}

static void read_egg(lua_State *lua, const struct mod_call *call, struct grant *grant) {
    const char *id = check_string(lua, -1, "egg");
    const struct pet *pet = world_find_pet(room_of(call)->world, id);
    if (!pet)
        raise_error(lua, "egg: the world has no pet \"%.64s\"", id);
    if (grant->asked.eggs++ > 0)
        raise_error(lua, "one call can grant a player only one egg; use a timer for the next");
    uint64_t random;
    sandbox_lock(lua);
    randombytes_buf(&random, sizeof random);
    sandbox_unlock(lua);
    grant->item = base_make_egg(call->room->server->settings, pet, random);
}

static void read_entitlement(lua_State *lua, const struct profile *profile, struct grant *grant) {
    const char *name = check_string(lua, -1, "entitlement");
    if (!entitlement_name_is_valid(name))
        raise_error(lua, "entitlement must be 1 to 63 ASCII letters, digits and any of _-.:");
    if (grant->entitlement[0] != '\0')
        raise_error(lua, "one call can grant a player only one entitlement");
    if (profile->entitlement_count >= ENTITLEMENTS_MAX && !profile_find_entitlement(profile, name))
        raise_error(lua, "the player has had %d other entitlements", ENTITLEMENTS_MAX);
    memcpy(grant->entitlement, name, strlen(name) + 1);
    if (push_member(lua, 2, "seconds"))
        grant->asked.duration_ms =
            llround(SECOND_MS *
                    check_number(lua, -1, "seconds", 1, (double)ENTITLEMENT_MAX_MS / SECOND_MS));
    grant->asked.for_good = grant->asked.duration_ms == 0;
}

/* Its members are read from a copy that has no metatable, so that no Lua runs in mid-grant. */
static void check_grant(lua_State *lua, const char *const *keys) {
    check_keys(lua, 2, keys);
    lua_newtable(lua);
    for (const char *const *key = keys; *key; key++) {
        push_member(lua, 2, *key);
        lua_setfield(lua, -2, *key);
    }
    lua_replace(lua, 2);
}

static void keep_grant(lua_State *lua, struct change *change, struct grant *grant) {
    if (push_member(lua, 2, "reason"))
        check_line(lua, -1, "reason", grant->text);
    change->grant = *grant;
    change->has_grant |=
        memcmp(&grant->asked, &(struct grant_amounts){0}, sizeof grant->asked) != 0;
}

static int grant(lua_State *lua, struct mod_call *call, struct object self) {
    check_grant(lua, KEYS("coins", "speed", "slots", "egg", "entitlement", "seconds", "reason"));
    struct change *change = call_change(call, self.index);
    struct grant sum = change->grant;
    add_amount(lua, &sum.asked.coins, read_amount(lua, "coins", AMOUNT_MAX));
    add_amount(lua, &sum.asked.speed, read_amount(lua, "speed", AMOUNT_MAX));
    add_amount(lua, &sum.asked.slots, read_amount(lua, "slots", SLOTS_MAX));
    if (push_member(lua, 2, "egg"))
        read_egg(lua, call, &sum);
    if (push_member(lua, 2, "entitlement"))
        read_entitlement(lua, inventory_base(call->room->owners[self.index]->inventory).profile,
                         &sum);
    else if (push_member(lua, 2, "seconds"))
        raise_error(lua, "seconds is how long an entitlement lasts, and none is given");
    keep_grant(lua, change, &sum);
    return 0;
}

static int debit(lua_State *lua, struct mod_call *call, struct object self) {
    check_grant(lua, KEYS("coins", "speed", "reason"));
    int64_t coins = read_amount(lua, "coins", AMOUNT_MAX);
    int64_t speed = read_amount(lua, "speed", AMOUNT_MAX);
    if (coins > call_coins(call, self.index) || speed > call_speed(call, self.index)) {
        lua_pushboolean(lua, false);
        return 1;
    }
    struct change *change = call_change(call, self.index);
    struct grant sum = change->grant;
    add_amount(lua, &sum.asked.coins, -coins);
    add_amount(lua, &sum.asked.speed, -speed);
    keep_grant(lua, change, &sum);
    lua_pushboolean(lua, true);
    return 1;
}

static int has_entitlement(lua_State *lua, struct mod_call *call, struct object self) {
    const char *name = check_string(lua, 2, "the entitlement");
    struct base base = inventory_base(call->room->owners[self.index]->inventory);
    const struct entitlement *held = profile_find_entitlement(base.profile, name);
    const char *granted = call_change(call, self.index)->grant.entitlement;
    lua_pushboolean(lua, (held && entitlement_is_held(held, base.now_unix_ms)) ||
                             (name[0] != '\0' && strcmp(name, granted) == 0));
    return 1;
}

/* ---- Notices and messages */

static struct mod_message *begin_message(lua_State *lua, struct mod_call *call, struct object to) {
    if (call->message_count == CALL_MESSAGES_MAX)
        raise_error(lua, "one call can send at most %d notices and messages", CALL_MESSAGES_MAX);
    struct mod_message *message = &call->messages[call->message_count];
    message->to = to.index;
    message->id[0] = '\0';
    return message;
}

static int notice(lua_State *lua, struct mod_call *call, struct object self) {
    struct mod_message *message = begin_message(lua, call, self);
    check_line(lua, 2, "the notice", message->text);
    call->message_count += sentence_is_valid(message->text);
    return 0;
}

static int send_message(lua_State *lua, struct mod_call *call, struct object self) {
    struct mod_message *message = begin_message(lua, call, self);
    check_id(lua, 2, "the message's id", message->id);
    lua_settop(lua, 3);
    if (lua_isnil(lua, 3))
        lua_newtable(lua);
    check_json(lua, lua_gettop(lua), "the message", MOD_JSON_DOWN_MAX, &call->scratch);
    sandbox_lock(lua);
    size_t size = json_dumpb(call->scratch, message->text, MOD_JSON_DOWN_MAX, MOD_JSON_FLAGS);
    sandbox_unlock(lua);
    assert(size <= MOD_JSON_DOWN_MAX);
    message->text[size] = '\0';
    call->message_count++;
    return 0;
}

/* ---- Timers */

/* When the call is to leave it due. */
static int64_t *check_timer(lua_State *lua, struct mod_call *call, struct object owner, int index) {
    if (lua_isfunction(lua, index))
        raise_error(lua,
                    "a function cannot be stored; name it with nest.timer, and give that name");
    const char *id = check_string(lua, index, "the timer");
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, TIMER_DECLARATIONS);
    if (!push_member(lua, -1, id))
        raise_error(lua, "there is no timer \"%.40s\"; declare it with nest.timer", id);
    return &call_change(call, owner.index)->timers_ms[lua_tointeger(lua, -1)];
}

static int after(lua_State *lua, struct mod_call *call, struct object self) {
    double seconds = check_number(lua, 2, "seconds", 0, WEEK_SECONDS);
    int64_t wait_ms = llround(seconds * SECOND_MS);
    *check_timer(lua, call, self, 3) = clock_ms(call, self) + (wait_ms > 0 ? wait_ms : 1);
    return 0;
}

static int cancel(lua_State *lua, struct mod_call *call, struct object self) {
    *check_timer(lua, call, self, 2) = TIMER_CANCELLED;
    return 0;
}

static int time_left(lua_State *lua, struct mod_call *call, struct object self) {
    int64_t due_ms = *check_timer(lua, call, self, 2);
    if (due_ms == 0)
        due_ms = mod_state_number(&call->room->owners[self.index]->state, call->handler->mod_name,
                                  "timers", lua_tostring(lua, 2));
    if (due_ms > 0)
        lua_pushnumber(lua, fmax((double)(due_ms - clock_ms(call, self)) / SECOND_MS, 0));
    else
        lua_pushnil(lua);
    return 1;
}

/* ---- Rooms */

static int find_player(lua_State *lua, struct mod_call *call, struct object self) {
    (void)self;
    uint64_t id = strtoull(check_string(lua, 2, "the player's id"), NULL, 10);
    uint32_t entity = 0;
    for (uint32_t seat = 0; seat < room_of(call)->seat_count; seat++) {
        const struct mod_owner *it = call->room->owners[seat];
        if (it && account_info(it->inventory->account)->live.id == id)
            entity = room_of(call)->players[seat].id;
    }
    push_entity(lua, entity);
    return 1;
}

static uint32_t check_special_event(lua_State *lua, const struct mod_call *call, int index) {
    const struct world *world = room_of(call)->world;
    const char *id = check_string(lua, index, "the event");
    for (uint32_t i = 0; i < world->special_event_count; i++)
        if (strcmp(world->special_events[i].id, id) == 0)
            return i;
    raise_error(lua, "the world has no special event \"%.64s\"", id);
}

static int is_running(lua_State *lua, struct mod_call *call, struct object self) {
    (void)self;
    lua_pushboolean(lua, room_of(call)->special_events >> check_special_event(lua, call, 2) & 1);
    return 1;
}

int start_event(lua_State *lua) {
    struct mod_call *call = check_call(lua);
    double *seconds = &call->event_seconds[check_special_event(lua, call, 1)];
    *seconds = fmax(*seconds, check_number(lua, 2, "seconds", 1, WEEK_SECONDS));
    return 0;
}

const struct method methods[] = {
    {"stun", A_BODY, stun},
    {"throw", A_BODY, throw_body},
    {"change_speed", A_BODY, change_speed},
    {"distance", A_BODY, distance},
    {"lose_sight", A_GUARDIAN, lose_sight},
    {"grant", A_PLAYER, grant},
    {"debit", A_PLAYER, debit},
    {"has", A_PLAYER, has_entitlement},
    {"notice", AN_OWNER, notice},
    {"send", AN_OWNER, send_message},
    {"after", AN_OWNER, after},
    {"cancel", AN_OWNER, cancel},
    {"time_left", AN_OWNER, time_left},
    {"find_player", A_ROOM, find_player},
    {"is_running", A_ROOM, is_running},
    {0},
};
