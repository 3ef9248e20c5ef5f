/* One call of a mod, as a transaction. It reads the room and the profiles as they are. What it does
 * is only noted here, and then takes effect whole or not at all. */
#ifndef SERVER_MODS_CALL_H
#define SERVER_MODS_CALL_H

#include "server/accounts/inventory.h"
#include "server/mods/declaration.h"
#include "server/mods/state.h"

/* A player or a room, for whom mods keep state. Players are numbered by seat. */
enum { ROOM_OWNER = ROOM_SIZE_MAX, OWNERS_MAX };

struct mod_owner {
    struct mod_state state;
    int64_t clock_offset_ms;                /* from the room's time */
    struct inventory *inventory;            /* NULL for a room */
    int64_t attributes[MOD_ATTRIBUTES_MAX]; /* as the room has been told */
};

struct mod_room {
    const struct context *server;
    const struct room *room;
    const char *name;
    uint32_t effect_count;
    struct mod_owner *owners[OWNERS_MAX];        /* NULL for an empty seat */
    struct effect effects[EFFECTS_PER_TICK_MAX]; /* for its next step */
};

static inline int64_t mod_clock_ms(const struct mod_room *room, const struct mod_owner *owner) {
    return owner->clock_offset_ms +
           room_time_ms(room->room->tick, room->room->settings->server.tick_rate);
}

/* How much of its cooldown a player has left. */
uint32_t mod_tool_wait_ms(const struct mod_owner *player, const struct declaration *tool);

int64_t mod_attribute_of(const struct mod_owner *player, const struct declaration *attribute);

/* Outside a call. With 0 the timer is dropped. */
void mod_owner_set_timer(const struct mod_room *room, struct mod_owner *owner,
                         const struct declaration *timer, int64_t due_ms);

/* Gives a player one of the eggs that wait for room, and fills in `grant`. False if it cannot. */
bool mod_owner_take_egg(const struct mod_room *room, struct mod_owner *player, struct grant *grant);

/* What a handler is given: the owner, and then whichever of the rest is set. */
struct mod_arguments {
    uint32_t owner, catcher;
    const struct egg *egg;
    const struct item *item;
    const char *text, *phrase;
    json_t *fields;
    const Nest__Order *purchase; /* not given, but paid for if the call takes effect */
};

#define TIMER_CANCELLED INT64_C(-1)

/* What the call does to one owner. */
struct change {
    json_t *data;                      /* NULL if it never looked */
    int64_t timers_ms[MOD_TIMERS_MAX]; /* when each is to be due; 0 leaves it be */
    struct kept_speed speeds[KEPT_SPEEDS];
    bool has_new_speed, has_grant;
    bool is_egg_waiting; /* the grant's item, which is then not among its amounts */
    struct grant grant;

    bool is_new_state, has_write;
    struct mod_state state; /* as it is to be, and then the same as text */
    char *text;
};

struct mod_message {
    uint32_t to;          /* an owner */
    char id[MOD_ID_SIZE]; /* empty for a notice */
    char text[MOD_JSON_DOWN_MAX + 1];
};

enum { CALL_MESSAGES_MAX = 128, PLAYER_DATA_MAX_BYTES = 8192, ROOM_DATA_MAX_BYTES = 32768 };

struct mod_call {
    const struct declaration *handler;
    struct mod_room *room;
    struct mod_arguments arguments;
    enum outcome outcome;
    char refusal[MOD_TEXT_SIZE]; /* the mod's own words, if it gave any */

    uint32_t effect_count; /* they follow the room's own */
    double event_seconds[SPECIAL_EVENTS_MAX];
    json_t *scratch; /* freed with the call, however that ends */
    uint32_t message_count;
    bool is_changed[OWNERS_MAX];
    struct change changes[OWNERS_MAX];
    struct mod_message messages[CALL_MESSAGES_MAX];
};

void call_begin(struct mod_call *call, const struct declaration *handler, struct mod_room *room,
                struct mod_arguments arguments);

/* It allocates nothing. */
struct change *call_change(struct mod_call *call, uint32_t owner);

/* A player's totals, with what the call has given and taken so far. */
int64_t call_coins(struct mod_call *call, uint32_t seat);
int64_t call_speed(struct mod_call *call, uint32_t seat);

/* Works out the new states, and may refuse the call. False if one would be too large to keep. */
bool call_prepare(struct mod_call *call, const struct declaration *timers);

/* If the outcome is OUTCOME_DONE, makes the writes and queues the effects. The messages and special
 * events are left for the caller. */
void call_finish(struct mod_call *call);

#endif
