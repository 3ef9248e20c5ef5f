#include "server/mods/call.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/util/rate.h"

/* So that a slow store leaves no endless queue for one player. */
enum { WRITES_WAITING_MAX = 64 };

/* A use that lies far ahead was timed by a clock that was wrong. */
uint32_t mod_tool_wait_ms(const struct mod_owner *player, const struct declaration *tool) {
    int64_t since_ms = context_unix_ms(player->inventory->context) -
                       mod_state_number(&player->state, tool->mod_name, "tools", tool->id);
    bool is_waiting = since_ms > -MINUTE_MS && since_ms < tool->period_ms;
    return is_waiting ? (uint32_t)(tool->period_ms - since_ms) : 0;
}

int64_t mod_attribute_of(const struct mod_owner *player, const struct declaration *attribute) {
    const json_t *data = mod_state_get(&player->state, attribute->mod_name, "data");
    int64_t value;
    mod_attribute_value(json_object_get(data, attribute->id), attribute->is_flag, &value);
    return value;
}

static void keep_state(const struct mod_room *room, const struct mod_owner *owner) {
    if (!owner->inventory)
        return;
    char *text = mod_state_format(&owner->state);
    account_set_mod_state(owner->inventory->account, text, mod_clock_ms(room, owner));
    free(text);
}

void mod_owner_set_timer(const struct mod_room *room, struct mod_owner *owner,
                         const struct declaration *timer, int64_t due_ms) {
    mod_state_set_number(&owner->state, timer->mod_name, "timers", timer->id, due_ms);
    keep_state(room, owner);
}

static void count_waiting_egg(struct mod_state *state, const struct grant *grant, int change) {
    int64_t count = mod_state_number(state, grant->caller, "eggs", grant->item.pet);
    mod_state_set_number(state, grant->caller, "eggs", grant->item.pet, count + change);
}

/* One whose pet is not in this world waits on. */
static const struct pet *find_waiting_egg(const struct mod_state *state, const struct world *world,
                                          char mod[MOD_ID_SIZE]) {
    const char *name, *id;
    json_t *parts, *count;
    json_object_foreach(state->mods, name, parts) {
        json_object_foreach(json_object_get(parts, "eggs"), id, count) {
            const struct pet *pet = world_find_pet(world, id);
            if (pet && mod_id_is_valid(name, strlen(name)) && json_integer_value(count) > 0) {
                memcpy(mod, name, strlen(name) + 1);
                return pet;
            }
        }
    }
    return NULL;
}

bool mod_owner_take_egg(const struct mod_room *room, struct mod_owner *player,
                        struct grant *grant) {
    *grant = (struct grant){.asked.eggs = 1};
    struct base base = inventory_base(player->inventory);
    const struct pet *pet = find_waiting_egg(&player->state, room->room->world, grant->caller);
    if (!pet || !base_has_room(&base) || !inventory_can_write(player->inventory))
        return false;
    uint64_t random;
    randombytes_buf(&random, sizeof random);
    grant->item = base_make_egg(base.settings, pet, random);
    count_waiting_egg(&player->state, grant, -1);
    keep_state(room, player);
    inventory_write_for_mod(player->inventory, grant, NULL);
    return true;
}

/* ---- The transaction */

void call_begin(struct mod_call *call, const struct declaration *handler, struct mod_room *room,
                struct mod_arguments arguments) {
    memset(call, 0, offsetof(struct mod_call, changes));
    call->handler = handler;
    call->room = room;
    call->arguments = arguments;
    if (handler->kind == MOD_TIMER)
        call_change(call, arguments.owner)->timers_ms[handler->index] = TIMER_CANCELLED;
    else if (handler->kind >= MOD_TOOL)
        call_change(call, arguments.owner)->has_grant = arguments.purchase != NULL;
}

struct change *call_change(struct mod_call *call, uint32_t owner) {
    struct change *change = &call->changes[owner];
    if (!call->is_changed[owner]) {
        *change = (struct change){0};
        memcpy(change->speeds, call->room->owners[owner]->state.speeds, sizeof change->speeds);
        call->is_changed[owner] = true;
    }
    return change;
}

static const struct account_info *account_of(const struct mod_call *call, uint32_t seat) {
    return account_info(call->room->owners[seat]->inventory->account);
}

static const Nest__Order *purchase_by(const struct mod_call *call, uint32_t seat) {
    return seat == call->arguments.owner ? call->arguments.purchase : NULL;
}

static int64_t total(int64_t held, int64_t change) {
    return change > INT64_MAX - held ? INT64_MAX : held + change;
}

int64_t call_coins(struct mod_call *call, uint32_t seat) {
    int64_t price = purchase_by(call, seat) ? call->handler->price : 0;
    return total(account_of(call, seat)->live.progress.coins - price,
                 call_change(call, seat)->grant.asked.coins);
}

int64_t call_speed(struct mod_call *call, uint32_t seat) {
    return total(account_of(call, seat)->live.progress.speed,
                 call_change(call, seat)->grant.asked.speed);
}

/* With no room for its egg, whoever asked is refused. What was earned waits instead. */
static void prepare_grant(struct mod_call *call, uint32_t seat) {
    struct change *change = &call->changes[seat];
    struct base base = inventory_base(call->room->owners[seat]->inventory);
    memcpy(change->grant.caller, call->handler->mod_name, MOD_ID_SIZE);
    if (change->grant.asked.eggs == 0 || base_has_room(&base))
        return;
    if (call->handler->kind >= MOD_TOOL && seat == call->arguments.owner)
        call->outcome = OUTCOME_INVENTORY_FULL;
    change->is_egg_waiting = true;
    change->grant.asked.eggs = 0;
    count_waiting_egg(&change->state, &change->grant, 1);
}

static bool prepare_state(struct mod_call *call, uint32_t index, const struct declaration *timers) {
    const struct mod_owner *owner = call->room->owners[index];
    const struct declaration *handler = call->handler;
    const char *mod = handler->mod_name;
    struct change *change = &call->changes[index];
    struct mod_state *state = &change->state;
    state->mods = json_incref(owner->state.mods);
    for (int i = 0; i < KEPT_SPEEDS; i++)
        if (change->speeds[i].until_ms > mod_clock_ms(call->room, owner))
            state->speeds[i] = change->speeds[i];

    const json_t *data = mod_state_get(state, mod, "data");
    if (change->data && (data ? !json_equal(data, change->data) : json_object_size(change->data)))
        mod_state_put(state, mod, "data", json_incref(change->data));
    for (const struct declaration *it = timers; it; it = it->next)
        if (it->mod == handler->mod && change->timers_ms[it->index] != 0)
            mod_state_set_number(state, mod, "timers", it->id, change->timers_ms[it->index]);
    if (handler->kind == MOD_TOOL && index == call->arguments.owner)
        mod_state_set_number(state, mod, "tools", handler->id, context_unix_ms(call->room->server));
    if (change->has_grant)
        prepare_grant(call, index);

    change->is_new_state = state->mods != owner->state.mods || change->has_new_speed;
    if (!change->is_new_state || index == ROOM_OWNER)
        return true;
    change->text = mod_state_format(state);
    return strlen(change->text) <= MOD_STATE_MAX;
}

/* What can come again leaves half of the store's queue to play. */
static bool must_wait(const struct mod_call *call, uint32_t seat) {
    const struct context *server = call->room->server;
    bool can_come_again = call->handler->kind >= ON_CHAT && !call->arguments.purchase;
    return account_of(call, seat)->writes_waiting >= WRITES_WAITING_MAX ||
           (can_come_again &&
            store_jobs_waiting(server->store) >= server->settings->store.queue_size / 2);
}

/* What one player loses and another gains must not be stored seconds apart, or a crash could leave
 * both with it. Other changes of data wait for the next save, as there may be one in every tick. */
static void choose_writes(struct mod_call *call) {
    uint32_t count = 0;
    bool is_exchange = call->handler->kind == ON_CHAT || call->handler->kind >= MOD_TOOL;
    for (uint32_t seat = 0; seat < ROOM_OWNER; seat++) {
        const struct change *change = &call->changes[seat];
        count += call->is_changed[seat] && (change->is_new_state || change->has_grant);
        is_exchange |= call->is_changed[seat] && change->has_grant;
    }
    for (uint32_t seat = 0; seat < ROOM_OWNER; seat++) {
        struct change *change = &call->changes[seat];
        if (!call->is_changed[seat])
            continue;
        change->has_write = change->has_grant || (change->is_new_state && is_exchange && count > 1);
        if (change->has_write && must_wait(call, seat))
            call->outcome = OUTCOME_STORE_BUSY;
    }
}

bool call_prepare(struct mod_call *call, const struct declaration *timers) {
    if (call->outcome != OUTCOME_DONE)
        return true;
    for (uint32_t index = 0; index < OWNERS_MAX; index++)
        if (call->is_changed[index] && !prepare_state(call, index, timers))
            return false;
    choose_writes(call);
    return true;
}

/* The state goes first, so that the grant's write carries it. */
static void commit(struct mod_call *call, uint32_t index) {
    struct mod_owner *owner = call->room->owners[index];
    struct change *change = &call->changes[index];
    if (change->is_new_state) {
        struct mod_state before = owner->state;
        owner->state = change->state;
        change->state = before;
        if (owner->inventory)
            account_set_mod_state(owner->inventory->account, change->text,
                                  mod_clock_ms(call->room, owner));
    }
    if (change->has_grant)
        inventory_write_for_mod(owner->inventory, &change->grant, purchase_by(call, index));
    else if (change->has_write)
        account_save_mod_state(owner->inventory->account);
}

void call_finish(struct mod_call *call) {
    bool is_done = call->outcome == OUTCOME_DONE;
    json_decref(call->scratch);
    call->room->effect_count += is_done ? call->effect_count : 0;
    for (uint32_t index = 0; index < OWNERS_MAX; index++) {
        if (!call->is_changed[index])
            continue;
        if (is_done)
            commit(call, index);
        json_decref(call->changes[index].data);
        json_decref(call->changes[index].state.mods);
        free(call->changes[index].text);
    }
}
