#include "server/match/scripting.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "proto/prefetch.h"
#include "server/accounts/names.h"
#include "server/match/outbox.h"
#include "server/mods/describe.h"
#include "server/mods/message.h"
#include "server/mods/mods.h"
#include "server/replicate/build.h"
#include "server/util/log.h"

/* A crash gives back the time since a player's clock was last saved. While their speed is changed
 * it is brought up to date each second. */
enum { TIMER_SAVE_MS = 30 * SECOND_MS };

enum { RETRY_MS = SECOND_MS };

static const struct rate request_rate = {20, SECOND_MS}, message_rate = {10, 2 * SECOND_MS};

struct owner {
    struct mod_owner mod;
    int64_t wake_ms, saved_ms; /* by its own clock */

    /* A player's. */
    struct member *member;
    struct outbox outbox;
    struct bucket requests, messages;
};

struct scripting {
    /* All that is read on a tick when nothing happens. The masks are of seats. */
    uint64_t new_speeds, new_attributes, with_mail;
    uint32_t use_count;
    uint32_t wake_tick;
    struct mod_room room;

    const struct match_info *match;
    bool has_new_mods;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `seat` is declared */
#define FOR_EACH_SEAT(seat, mask)                                                                  \
    for (uint64_t left = (mask), seat; left && (seat = (uint64_t)__builtin_ctzll(left), true);     \
         left &= left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static uint64_t bit(uint64_t seat) {
    return UINT64_C(1) << seat;
}

static struct owner *owner_at(const struct scripting *scripting, uint64_t index) {
    return (struct owner *)scripting->room.owners[index];
}

static struct mods *mods_of(const struct scripting *scripting) {
    return scripting->room.server->mods;
}

static uint32_t tick_rate(const struct scripting *scripting) {
    return scripting->room.room->settings->server.tick_rate;
}

static int64_t clock_ms(const struct scripting *scripting, const struct owner *owner) {
    return mod_clock_ms(&scripting->room, &owner->mod);
}

/* ---- Owners */

/* Has the next step look at its timers. */
static void wake(struct scripting *scripting, struct owner *owner) {
    owner->wake_ms = 0;
    scripting->wake_tick = 0;
}

/* What cannot be read is left as it is, for the release that wrote it. */
static struct owner *add_owner(struct scripting *scripting, uint32_t index, const char *state) {
    struct owner *owner = calloc(1, sizeof *owner);
    if (!owner)
        abort();
    outbox_open(&owner->outbox);
    if (!mod_state_parse(state, &owner->mod.state)) {
        free(owner);
        return NULL;
    }
    scripting->room.owners[index] = &owner->mod;
    wake(scripting, owner);
    return owner;
}

static void remove_owner(struct scripting *scripting, uint32_t index) {
    struct owner *owner = owner_at(scripting, index);
    outbox_clear(&owner->outbox);
    json_decref(owner->mod.state.mods);
    free(owner);
    scripting->room.owners[index] = NULL;
}

struct scripting *scripting_create(const struct match_info *match, const char *saved_state) {
    struct scripting *scripting = calloc(1, sizeof *scripting);
    if (!scripting)
        abort();
    scripting->match = match;
    scripting->room.server = match->context->server;
    scripting->room.room = match->room;
    scripting->room.name = match->name;
    if (!add_owner(scripting, ROOM_OWNER, saved_state)) {
        log_warning("room %s: what its mods kept cannot be read, and is dropped", match->name);
        add_owner(scripting, ROOM_OWNER, NULL);
    }
    return scripting;
}

void scripting_destroy(struct scripting *scripting) {
    if (scripting)
        remove_owner(scripting, ROOM_OWNER);
    free(scripting);
}

static int64_t speeds_until_ms(const struct owner *owner) {
    const struct kept_speed *speeds = owner->mod.state.speeds;
    return MAX(speeds[KEPT_SPEED_UP].until_ms, speeds[KEPT_SLOW_DOWN].until_ms);
}

/* For Welcomes, of which one may come before the next Update. */
static void read_attributes(const struct scripting *scripting, struct owner *owner) {
    FOR_EACH_DECLARED (it, mods_of(scripting), MOD_ATTRIBUTE)
        owner->mod.attributes[it->index] = mod_attribute_of(&owner->mod, it);
}

void scripting_seat(struct scripting *scripting, struct member *member) {
    const struct account_info *account = member_account(member);
    if (!scripting || account->is_abandoned)
        return;
    uint32_t seat = member_info(member)->seat;
    struct owner *owner = add_owner(scripting, seat, account->live.mod_state);
    if (!owner) {
        log_error("player %" PRIu64
                  ": what mods keep for them is damaged, or from a later release, "
                  "so no mod hears of them",
                  account->live.id);
        return;
    }
    owner->member = member;
    owner->mod.inventory = member_inventory(member);
    owner->saved_ms = account->live.progress.mod_clock_ms;
    owner->mod.clock_offset_ms = owner->saved_ms - clock_ms(scripting, owner);

    /* A restored room may have a speed that the profile no longer has. Its clients will have the
     * attributes from their Welcomes. */
    bool is_restored = member_info(member)->player->id != 0;
    if (is_restored || speeds_until_ms(owner) > owner->saved_ms)
        scripting->new_speeds |= bit(seat);
    if (is_restored)
        read_attributes(scripting, owner);
    else
        scripting->new_attributes |= bit(seat);
}

/* Only a speed or a timer can tell what the clock reads. */
static void save_clock(const struct scripting *scripting, struct owner *owner) {
    if (speeds_until_ms(owner) > owner->saved_ms || mod_state_has(&owner->mod.state, "timers"))
        account_set_mod_state(owner->mod.inventory->account, NULL, clock_ms(scripting, owner));
    owner->saved_ms = clock_ms(scripting, owner);
}

void scripting_unseat(struct scripting *scripting, uint32_t seat) {
    if (!scripting || !owner_at(scripting, seat))
        return;
    save_clock(scripting, owner_at(scripting, seat));
    remove_owner(scripting, seat);
    scripting->new_speeds &= ~bit(seat);
    scripting->new_attributes &= ~bit(seat);
    scripting->with_mail &= ~bit(seat);
}

void scripting_halt(struct scripting *scripting) {
    for (uint32_t seat = 0; scripting && seat < ROOM_SIZE_MAX; seat++)
        if (owner_at(scripting, seat))
            save_clock(scripting, owner_at(scripting, seat));
}

struct mod_room *scripting_room(struct scripting *scripting) {
    return &scripting->room;
}

/* ---- Calls */

static void post(struct scripting *scripting, const struct mod_message *message) {
    for (uint32_t seat = 0; seat < scripting->room.room->seat_count; seat++) {
        if (owner_at(scripting, seat) && (message->to == seat || message->to == ROOM_OWNER)) {
            outbox_add_message(&owner_at(scripting, seat)->outbox, message);
            scripting->with_mail |= bit(seat);
        }
    }
}

static void tell_grant(struct scripting *scripting, uint32_t seat, const struct grant *grant) {
    outbox_add_grant(&owner_at(scripting, seat)->outbox, grant);
    scripting->with_mail |= bit(seat);
}

static void follow_change(struct scripting *scripting, uint32_t index,
                          const struct change *change) {
    struct owner *owner = owner_at(scripting, index);
    if (change->is_new_state)
        wake(scripting, owner);
    if (index == ROOM_OWNER)
        return;
    scripting->new_attributes |= change->is_new_state ? bit(index) : 0;
    scripting->new_speeds |= change->has_new_speed ? bit(index) : 0;
    if (change->has_grant)
        tell_grant(scripting, index, &change->grant);
    if (change->is_egg_waiting) {
        struct grant egg = change->grant;
        egg.asked = (struct grant_amounts){.eggs = 1};
        egg.receipt.state = GRANT_WAITING;
        tell_grant(scripting, index, &egg);
    }
}

static const struct mod_call *call(struct scripting *scripting, const struct declaration *handler,
                                   struct mod_arguments arguments) {
    const struct mod_call *done =
        mods_call(mods_of(scripting), handler, &scripting->room, arguments);
    if (done->outcome != OUTCOME_DONE)
        return done;
    for (uint32_t index = 0; index < OWNERS_MAX; index++)
        if (done->is_changed[index])
            follow_change(scripting, index, &done->changes[index]);
    for (uint32_t i = 0; i < done->message_count; i++)
        post(scripting, &done->messages[i]);

    const struct world *world = scripting->room.room->world;
    int64_t now_unix_ms = context_unix_ms(scripting->room.server);
    for (uint32_t i = 0; i < world->special_event_count; i++)
        if (done->event_seconds[i] > 0)
            director_run_until(scripting->match->context->director, world->special_events[i].id,
                               now_unix_ms,
                               now_unix_ms + llround(done->event_seconds[i] * SECOND_MS));
    return done;
}

/* What a mod makes of a delivery or a sale is stored beside it, and so is not lost without it. */
void scripting_hear(struct scripting *scripting, enum declaration_kind event,
                    struct mod_arguments arguments) {
    const struct owner *owner = scripting ? owner_at(scripting, arguments.owner) : NULL;
    if (!owner)
        return;
    FOR_EACH_DECLARED (it, mods_of(scripting), event)
        call(scripting, it, arguments);
    if (arguments.item)
        account_save_mod_state(owner->mod.inventory->account);
}

/* ---- What players ask of mods */

static const char *refusal_of(enum outcome outcome, const struct mod_call *done) {
    return done && sentence_is_valid(done->refusal) ? done->refusal : outcome_text(outcome);
}

static bool may_ask(const struct scripting *scripting, struct bucket *bucket, struct rate rate) {
    return bucket_take(bucket, rate, scripting->room.server->now_ms);
}

static void use_tool(struct scripting *scripting, const struct game_event *event) {
    uint32_t seat = entity_index(event->subject);
    struct owner *owner = owner_at(scripting, seat);
    const struct declaration *tool = NULL;
    while ((tool = mods_next(mods_of(scripting), MOD_TOOL, tool)) &&
           tool->tool_number != event->tool.number)
        continue;

    const struct mod_call *done = NULL;
    enum outcome outcome = OUTCOME_UNKNOWN_ACTION;
    if (tool && owner) {
        if (mod_tool_wait_ms(&owner->mod, tool) == 0 &&
            may_ask(scripting, &owner->requests, request_rate))
            done = call(scripting, tool, (struct mod_arguments){.owner = seat});
        outcome = done ? done->outcome : OUTCOME_COOLING_DOWN;
    }
    struct tool_use *use = &scripting->match->context->tool_uses[scripting->use_count++];
    *use = (struct tool_use){event->subject, event->tool.action, event->tool.number, outcome, ""};
    const char *refusal = refusal_of(outcome, done);
    memcpy(use->refusal, refusal, strlen(refusal) + 1);
    scripting->match->context->counters.actions[outcome]++;
}

static void buy(struct scripting *scripting, struct member *member, const Nest__Order *order) {
    uint32_t seat = member_info(member)->seat;
    struct owner *owner = scripting ? owner_at(scripting, seat) : NULL;
    const struct declaration *item =
        owner ? mods_find(mods_of(scripting), MOD_SHOP_ITEM, order->item) : NULL;
    const struct mod_call *done = NULL;
    enum outcome outcome;
    if (inventory_may_buy(member_inventory(member), order, item ? item->price : -1, &outcome)) {
        if (item && may_ask(scripting, &owner->requests, request_rate))
            done = call(scripting, item, (struct mod_arguments){seat, .purchase = order});
        outcome = done ? done->outcome : OUTCOME_COOLING_DOWN;
    }
    if (outcome != OUTCOME_DONE)
        session_refuse_order(member_info(member)->session, order->id, outcome,
                             refusal_of(outcome, done));
}

void scripting_order(struct scripting *scripting, struct member *member, const Nest__Order *order) {
    if (order->kind == NEST__ORDER__KIND__BUY) {
        buy(scripting, member, order);
        return;
    }
    const struct member_info *info = member_info(member);
    struct order_effect effect;
    enum outcome outcome = inventory_order(member_inventory(member), order, &effect);
    if (outcome != OUTCOME_DONE)
        session_refuse_order(info->session, order->id, outcome, outcome_text(outcome));
    else if (effect.type == FEED_HATCH || effect.type == FEED_SALE)
        scripting_hear(scripting, effect.type == FEED_HATCH ? ON_HATCH : ON_SALE,
                       (struct mod_arguments){info->seat, .item = &effect.item});
}

/* NULL if the mod has taken it. */
static const char *deliver(struct scripting *scripting, uint32_t seat,
                           const Nest__ModMessage *message, char why[MOD_TEXT_SIZE]) {
    struct owner *owner = scripting ? owner_at(scripting, seat) : NULL;
    const struct declaration *handler =
        owner ? mods_find(mods_of(scripting), MOD_MESSAGE, message->id) : NULL;
    if (!handler)
        return "No mod takes that message.";
    if (!may_ask(scripting, &owner->messages, message_rate))
        return "You are sending messages too fast.";
    json_t *fields =
        mod_message_check(handler, message->json, scripting->room.server->word_list, why);
    if (!fields)
        return why;
    const struct mod_call *done =
        call(scripting, handler, (struct mod_arguments){seat, .fields = fields});
    json_decref(fields);
    return done->outcome == OUTCOME_DONE ? NULL : refusal_of(done->outcome, done);
}

void scripting_receive(struct scripting *scripting, struct member *member,
                       const Nest__ModMessage *message) {
    const struct member_info *info = member_info(member);
    if (!mod_id_is_valid(message->id, strlen(message->id))) {
        connection_refuse(info->connection, BAD_MESSAGE_MALFORMED);
        return;
    }
    char why[MOD_TEXT_SIZE];
    Nest__ModMessage answer = NEST__MOD_MESSAGE__INIT;
    answer.id = message->id;
    answer.refusal = wire_text(deliver(scripting, info->seat, message, why));
    if (answer.refusal)
        connection_send(info->connection, SERVER_MESSAGE(MOD_MESSAGE, mod_message, &answer));
}

/* ---- Timers */

/* A timer whose handler fails is dropped, or it would have the mod switched off again and again. */
static void fire(struct scripting *scripting, uint32_t index, const struct declaration *timer) {
    struct owner *owner = owner_at(scripting, index);
    enum outcome outcome = call(scripting, timer, (struct mod_arguments){.owner = index})->outcome;
    if (outcome != OUTCOME_DONE)
        mod_owner_set_timer(&scripting->room, &owner->mod, timer,
                            outcome == OUTCOME_MOD_FAILED ? 0
                                                          : clock_ms(scripting, owner) + RETRY_MS);
}

static void give_waiting_egg(struct scripting *scripting, uint32_t seat) {
    struct owner *owner = owner_at(scripting, seat);
    struct grant grant;
    if (mod_owner_take_egg(&scripting->room, &owner->mod, &grant))
        tell_grant(scripting, seat, &grant);
    owner->wake_ms = MIN(owner->wake_ms, clock_ms(scripting, owner) + RETRY_MS);
}

static void run_timers(struct scripting *scripting, uint32_t index) {
    struct owner *owner = owner_at(scripting, index);
    int64_t now_ms = clock_ms(scripting, owner);
    owner->wake_ms = INT64_MAX;
    FOR_EACH_DECLARED (it, mods_of(scripting), MOD_TIMER) {
        int64_t due_ms = mod_state_number(&owner->mod.state, it->mod_name, "timers", it->id);
        if (due_ms == 0)
            continue;
        owner->wake_ms = MIN(owner->wake_ms, due_ms);
        if (due_ms <= now_ms && mod_has_time(it->mod, scripting->room.server))
            fire(scripting, index, it);
    }
    if (owner->member && mod_state_has(&owner->mod.state, "eggs"))
        give_waiting_egg(scripting, index);
}

static void run_due(struct scripting *scripting) {
    const struct room *room = scripting->room.room;
    uint32_t into_second = room->tick % tick_rate(scripting);
    uint32_t next_tick = room->tick - into_second + tick_rate(scripting);
    scripting->wake_tick = UINT32_MAX;
    FOR_EACH_DECLARED (it, mods_of(scripting), MOD_EVERY) {
        uint32_t period =
            (uint32_t)(((uint64_t)it->period_ms * tick_rate(scripting) - 1) / SECOND_MS) + 1;
        next_tick = MIN(next_tick, room->tick - room->tick % period + period);
        if (room->tick % period == 0)
            call(scripting, it, (struct mod_arguments){.owner = ROOM_OWNER});
    }
    for (uint32_t index = 0; index < OWNERS_MAX; index++) {
        struct owner *owner = owner_at(scripting, index);
        if (!owner || (index != ROOM_OWNER && room->players[index].id == 0))
            continue;
        int64_t now_ms = clock_ms(scripting, owner);
        if (now_ms >= owner->wake_ms)
            run_timers(scripting, index);
        if (into_second == 0 && owner->member &&
            (speeds_until_ms(owner) > owner->saved_ms || now_ms - owner->saved_ms >= TIMER_SAVE_MS))
            save_clock(scripting, owner);
        int64_t wait_ms = MIN(MAX(owner->wake_ms - now_ms, 0), MINUTE_MS);
        next_tick =
            MIN(next_tick, room->tick + (uint32_t)(wait_ms * tick_rate(scripting) / SECOND_MS));
    }
    scripting->wake_tick = MIN(scripting->wake_tick, next_tick);
}

/* ---- The step */

void scripting_prefetch(const struct scripting *scripting) {
    if (scripting)
        prefetch(scripting, offsetof(struct scripting, room.owners));
}

struct command *scripting_add_commands(struct scripting *scripting, struct command *out) {
    if (!scripting)
        return out;
    const struct command *end = out + EFFECTS_PER_TICK_MAX;
    for (uint32_t i = 0; i < scripting->room.effect_count; i++)
        *out++ = (struct command){COMMAND_EFFECT, .effect = scripting->room.effects[i]};
    scripting->room.effect_count = 0;

    FOR_EACH_SEAT (seat, scripting->new_speeds) {
        if (end - out < 1 + KEPT_SPEEDS)
            break;
        const struct owner *owner = owner_at(scripting, seat);
        struct effect effect = {EFFECT_SPEED,
                                entity_id(ENTITY_PLAYER, (uint32_t)seat,
                                          scripting->room.room->players[seat].generation),
                                .speed_thousandths = SPEED_USUAL_THOUSANDTHS};
        *out++ = (struct command){COMMAND_EFFECT, .effect = effect};
        for (int i = 0; i < KEPT_SPEEDS; i++) {
            const struct kept_speed *speed = &owner->mod.state.speeds[i];
            int64_t left_ms = MIN(speed->until_ms - clock_ms(scripting, owner),
                                  (int64_t)EFFECT_MAX_SECONDS * SECOND_MS);
            effect.speed_thousandths = speed->thousandths;
            effect.ticks = (uint32_t)((MAX(left_ms, 0) * tick_rate(scripting) + 500) / SECOND_MS);
            if (effect.ticks > 0)
                *out++ = (struct command){COMMAND_EFFECT, .effect = effect};
        }
        scripting->new_speeds &= ~bit(seat);
    }
    return out;
}

static void hear_delivery(struct scripting *scripting, uint32_t seat, const struct egg *egg) {
    const struct item *item =
        profile_find_item(scripting->match->roster.profiles[seat],
                          (struct item_id){scripting->match->instance, egg->id});
    if (!item)
        return;
    struct item copy = *item; /* a granted egg may move them all */
    scripting_hear(scripting, ON_DELIVERY, (struct mod_arguments){seat, .item = &copy});
}

static void hear_event(struct scripting *scripting, const struct game_event *event) {
    uint32_t seat = entity_index(event->subject);
    if (event->kind == EVENT_MOD_TOOL) {
        use_tool(scripting, event);
    } else if (event->kind == EVENT_PLAYER && event->player.change <= PLAYER_LEFT) {
        scripting_hear(scripting, event->player.change == PLAYER_LEFT ? ON_LEAVE : ON_JOIN,
                       (struct mod_arguments){.owner = seat});
    } else if (event->kind == EVENT_CATCH) {
        scripting_hear(scripting, ON_CATCH, (struct mod_arguments){seat, .catcher = event->other});
    } else if (event->kind == EVENT_EGG && event->egg.change == EGG_TAKEN) {
        scripting_hear(scripting, ON_PICKUP, (struct mod_arguments){seat, .egg = &event->egg.now});
    } else if (event->kind == EVENT_EGG && event->egg.change == EGG_DELIVERED) {
        hear_delivery(scripting, seat, &event->egg.now);
    }
}

void scripting_step(struct scripting *scripting, const struct game_events *events) {
    if (!scripting)
        return;
    for (uint32_t i = 0; i < events->count; i++)
        hear_event(scripting, &events->list[i]);
    if (scripting->room.room->tick >= scripting->wake_tick)
        run_due(scripting);
}

/* ---- What clients are told */

bool scripting_has_news(const struct scripting *scripting) {
    return scripting && (scripting->new_attributes != 0 || scripting->use_count > 0);
}

void scripting_add_news(struct scripting *scripting, struct arena *arena, Nest__Update *update) {
    if (!scripting_has_news(scripting))
        return;
    size_t seats = (size_t)__builtin_popcountll(scripting->new_attributes);
    update_make_room(arena, update, scripting->use_count + seats * MOD_ATTRIBUTES_MAX);
    const struct tool_use *uses = scripting->match->context->tool_uses;
    for (const struct tool_use *use = uses; use < uses + scripting->use_count; use++)
        if (use->outcome == OUTCOME_DONE &&
            scripting->room.room->players[entity_index(use->player)].id)
            update_add_tool_use(arena, update, use->player, use->tool);

    FOR_EACH_SEAT (seat, scripting->new_attributes)
        describe_new_attributes(arena, &scripting->room, (uint32_t)seat, scripting->has_new_mods,
                                update);
    scripting->new_attributes = 0;
    scripting->has_new_mods = false;
}

void scripting_send(struct scripting *scripting) {
    if (!scripting)
        return;
    scripting->use_count = 0;
    FOR_EACH_SEAT (seat, scripting->with_mail) {
        struct owner *owner = owner_at(scripting, seat);
        outbox_send(&owner->outbox, owner->member);
        if (owner->outbox.count == 0)
            scripting->with_mail &= ~bit(seat);
    }
}

void scripting_follow_mods(struct scripting *scripting) {
    struct connections *connections = scripting->match->context->connections;
    scripting->has_new_mods = true;
    wake(scripting, owner_at(scripting, ROOM_OWNER));
    for (uint32_t seat = 0; seat < ROOM_SIZE_MAX; seat++) {
        struct owner *owner = owner_at(scripting, seat);
        if (!owner)
            continue;
        wake(scripting, owner);
        scripting->new_attributes |= bit(seat);
        read_attributes(scripting, owner);
        if (!member_is_playing(owner->member))
            continue;
        Nest__Mods *mods =
            describe_mods(connections_arena(connections), mods_of(scripting), &owner->mod);
        connection_send(member_info(owner->member)->connection, SERVER_MESSAGE(MODS, mods, mods));
    }
}
