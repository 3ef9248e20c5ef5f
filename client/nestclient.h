/* Plays on a nestd server: joins a room, keeps what is known of it, predicts your own body, and
 * sends your inputs, actions and orders. It comes back by itself when the link is lost, and goes
 * from server to server of a fleet as they direct.
 *
 * Once a tick (nest_rules.tick_rate times a second):
 *
 *     nest_socket_receive(socket, now_ms);
 *     while (nest_client_next_event(client, &event))
 *         ...
 *     nest_client_act(client, NEST_ACTION_BAT, 0);      as the player wishes
 *     nest_client_send_input(client, &input);
 *     nest_socket_flush(socket, now_ms);
 *
 * Only looking up a host name blocks. Pass the time, as milliseconds that never go back. There are
 * no globals and no threads; use a socket and its clients from one thread at a time. Nothing
 * touches a file: keeping a guest's secret and the server's key between runs is up to you.
 *
 * A program keeps working with any later library of this soname. nest_rules, nest_map, nest_view
 * and nest_profile belong to the library, and may grow at their ends. So may nest_options and
 * nest_event: see nest_socket_use_abi. Every other struct keeps its layout.
 *
 * The server is not trusted. Whatever it sends, numbers are finite, indexes are in range and text
 * is UTF-8 without control characters, or else the client closes with NEST_ERROR_BAD_MESSAGE.
 * Fields that hold an enum are uint32_t; a newer server may send a value that is not listed here,
 * except for a rarity, an egg's state or an item's place.
 *
 * The ground is the XZ plane and Y is up. Units are studs and seconds unless a name says otherwise.
 * An entity is a player, a guardian or a creature; entity 0 is nobody. */
#ifndef NESTCLIENT_H
#define NESTCLIENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The release that is loaded, such as "0.1.0". */
const char *nest_version(void);

enum nest_error {
    NEST_OK,
    NEST_ERROR_NO_MEMORY,
    NEST_ERROR_BAD_ARGUMENT,
    NEST_ERROR_BAD_ADDRESS,
    NEST_ERROR_SOCKET,
    NEST_ERROR_SOCKET_FULL,
    NEST_ERROR_NO_ANSWER,
    NEST_ERROR_CONNECTION_LOST,
    NEST_ERROR_GOODBYE, /* the server refused or ended the connection, and said why */
    NEST_ERROR_BAD_MESSAGE,
    NEST_ERROR_EVENTS_UNREAD, /* the caller let too many events pile up */
    NEST_ERROR_WRONG_KEY,     /* not the server that was pinned or first met; it got no secret */
    NEST_ERROR_BAD_SEAL,      /* a handshake or a reliable message was not genuine */
    NEST_ERROR_REDIRECT_LOOP, /* sent on again after eight redirects in a row */
    NEST_ERROR_BAD_REDIRECT,  /* sent to a bad address, or one with a wrong key; it got no secret */
    NEST_ERROR_OLD_LIBRARY,   /* from nest_socket_use_abi */
};

/* The error in words, fit to show to the player. */
const char *nest_error_text(enum nest_error error);

/* ---- Sockets */

/* IPv4, in host byte order. For IPv6, use nest_options.address and nest_client_address. */
struct nest_address {
    uint32_t host;
    uint16_t port;
};

/* Turns "HOST:PORT" into its first IPv4 address, and may block on a name server. With `address`
 * NULL it checks for one of any kind. On failure `why`, unless it is NULL, gets the cause in words.
 */
enum nest_error nest_resolve(const char *text, struct nest_address *address, char *why,
                             size_t why_size);

/* One UDP socket, which any number of clients may share. */
struct nest_socket;

/* `max_clients` is 1 to 4095. */
enum nest_error nest_socket_create(uint32_t max_clients, struct nest_socket **socket);

enum { NEST_ABI_VERSION = 1 };

/* Pass NEST_ABI_VERSION to use what is marked "ABI 1" or later. Until then the socket's clients
 * neither read nor write such options and events. The number goes up with each release that adds to
 * this header, so this gives NEST_ERROR_OLD_LIBRARY if the library is older than your program. */
enum nest_error nest_socket_use_abi(struct nest_socket *socket, uint32_t version);

/* Destroys its clients too. */
void nest_socket_destroy(struct nest_socket *socket);

/* Reads what has arrived and brings every client up to date. */
void nest_socket_receive(struct nest_socket *socket, uint64_t now_ms);

/* Sends what the clients have queued. */
void nest_socket_flush(struct nest_socket *socket, uint64_t now_ms);

/* ---- Connecting and leaving */

struct nest_client;

enum { NEST_KEY_BYTES = 32, NEST_SECRET_BYTES = 32 };

/* Start from all zeros: a new guest on a sealed connection. Everything is copied. */
struct nest_options {
    struct nest_address server;
    const char *name; /* at most 96 bytes of UTF-8; NULL: the server picks one */
    const char *room; /* up to 32 letters, digits, - and _; NULL: any public room */

    /* Who you are: one of these at most, except with `link`. */
    const uint8_t *secret; /* NEST_SECRET_BYTES, from nest_client_secret on an earlier visit */
    const char *token;     /* from the studio's account service; at most 4,096 bytes */

    const uint8_t *server_key; /* NEST_KEY_BYTES; NULL: trust the first key that is met */
    bool plain;                /* no sealing, so secrets go in the clear; not with `server_key` */

    /* ABI 1: "HOST:PORT" or "[IPV6]:PORT", in place of `server`. A name is looked up, which may
     * block, and each of its addresses is tried. */
    const char *address;

    /* ABI 1: a person is playing, so a restart that finds them with an egg ends in a countdown. */
    bool countdown;

    /* ABI 1: the guest of `secret` becomes the account of `token`, and keeps everything; not with
     * `plain`. NEST_EVENT_LINKED follows NEST_EVENT_JOINED, or else see nest_client_conflict. */
    bool link;

    /* ABI 1: `secret` has been sent with `link` before, so it may lead nowhere by now. If the
     * server says so, the client goes on without it: as a new guest, or with the token alone. Store
     * this beside the secret before you link, and clear it when you next join as a guest. */
    bool maybe_linked;

    /* ABI 1, with `link`: nest_conflict.guest.id, if the player has chosen that profile. The two
     * change places, so `secret` then leads to what was the account's. */
    uint64_t keep;

    /* ABI 1, in place of `room`: a friend's nest_party.code, as typed; at most 32 bytes. */
    const char *party;

    /* ABI 1, in place of `room` and `party`: start a party of so many, from 2 to 16. Seats are held
     * for them for a while. NEST_EVENT_PARTY brings its code. */
    uint32_t party_size;
    bool private_room; /* with `party_size`: only the party's code leads to its room */

    /* ABI 1: ask for no bases, no chat and no nest_client_party; not with `party_size`. */
    bool unsocial;
};

/* Why nest_client_connect would give NEST_ERROR_BAD_ARGUMENT, in words, or else NULL. ABI 1. */
const char *nest_check_options(const struct nest_options *options);

enum nest_state {
    NEST_CONNECTING,
    NEST_PLAYING,
    NEST_LEAVING,
    NEST_CLOSED,
    NEST_RECONNECTING,
    NEST_COUNTING_DOWN, /* only with nest_options.countdown: joined, in a room that stands still */
};

/* Why the server ended a connection. */
enum nest_goodbye {
    NEST_GOODBYE_NONE,
    NEST_GOODBYE_LEFT,
    NEST_GOODBYE_WRONG_VERSION,
    NEST_GOODBYE_SERVER_FULL,
    NEST_GOODBYE_ROOM_FULL,
    NEST_GOODBYE_BAD_NAME,
    NEST_GOODBYE_BAD_ROOM_NAME,
    NEST_GOODBYE_TOO_MANY_ROOMS,
    NEST_GOODBYE_SHUTTING_DOWN,
    NEST_GOODBYE_JOIN_TIMEOUT,
    NEST_GOODBYE_IDLE,
    NEST_GOODBYE_BAD_MESSAGES,
    NEST_GOODBYE_TOO_SLOW,
    NEST_GOODBYE_TOO_MANY_CONNECTIONS,
    NEST_GOODBYE_TAKEN_OVER,
    NEST_GOODBYE_WRONG_SECRET,
    NEST_GOODBYE_NO_GUESTS,
    NEST_GOODBYE_TOO_MANY_GUESTS,
    NEST_GOODBYE_NO_TOKENS,
    NEST_GOODBYE_TOKEN_MALFORMED,
    NEST_GOODBYE_TOKEN_WRONG_ALGORITHM,
    NEST_GOODBYE_TOKEN_BAD_SIGNATURE,
    NEST_GOODBYE_TOKEN_EXPIRED,
    NEST_GOODBYE_TOKEN_WRONG_AUDIENCE,
    NEST_GOODBYE_SEALING_REQUIRED,
    NEST_GOODBYE_BAD_SEAL,
    NEST_GOODBYE_STORE_UNAVAILABLE,
    NEST_GOODBYE_PROFILE_GONE,
    NEST_GOODBYE_KICKED,
    NEST_GOODBYE_DRAINING,
    NEST_GOODBYE_BANNED,
    NEST_GOODBYE_ELSEWHERE,
    NEST_GOODBYE_SECRET_AND_TOKEN,
    NEST_GOODBYE_TOKEN_WRONG_ISSUER,
    NEST_GOODBYE_ACCOUNT_HAS_PROGRESS,
    NEST_GOODBYE_BAD_PARTY,
};

/* Starts to join. NEST_EVENT_JOINED or NEST_EVENT_CLOSED follows within ten seconds, or twenty if
 * the server redirects the client to another, unless a slow link is still bringing the room. Here
 * and below, time does not count while the program makes no call of nest_socket_receive.
 *
 * Once joined, two seconds without a snapshot, a broken seal or NEST_GOODBYE_TOO_SLOW bring
 * NEST_EVENT_RECONNECTING. The client then tries for nest_rules.grace_seconds and ten more, and
 * ends with NEST_EVENT_JOINED again or NEST_EVENT_CLOSED. Meanwhile the room stays as it was last
 * heard of. Each NEST_EVENT_JOINED starts the room, the bodies and the input numbers afresh.
 *
 * So does NEST_GOODBYE_SHUTTING_DOWN from a server that keeps its rooms for a restart. The client
 * waits for as long as that server asks, and closes with that goodbye if it never comes back.
 *
 * In a fleet the client also tries the server's neighbours: after a lost link, for the grace period
 * and twenty seconds more, and after that wait runs out, for twenty. A server that drains moves
 * its players: NEST_EVENT_RECONNECTING with NEST_GOODBYE_DRAINING, then NEST_ARRIVED_AFRESH. */
enum nest_error nest_client_connect(struct nest_socket *socket, const struct nest_options *options,
                                    uint64_t now_ms, struct nest_client **client);

/* Starts to leave. NEST_EVENT_CLOSED, with NEST_OK, follows within two seconds. While
 * reconnecting there is no way to tell the server, so your character waits out the grace period. */
void nest_client_leave(struct nest_client *client);

/* Frees the client. One that is playing tells the server that it leaves, without waiting to learn
 * whether that arrived. */
void nest_client_destroy(struct nest_client *client);

struct nest_status {
    uint32_t state;   /* nest_state */
    uint32_t error;   /* nest_error, once closed; NEST_OK after leaving */
    uint32_t goodbye; /* nest_goodbye, once closed */
    uint32_t round_trip_ms;
    uint64_t snapshots;              /* decoded so far */
    const char *text;                /* once closed: why, fit to show to the player */
    uint64_t snapshots_refused;      /* forged or replayed, and so ignored */
    uint32_t reconnects;             /* times that the client has come back */
    uint32_t confirmations_repeated; /* of eggs that you had already; a sound server sends none */
};

void nest_client_status(const struct nest_client *client, struct nest_status *status);

/* Once closed with NEST_GOODBYE_BANNED: the time that the ban then had left, or -1 if it has no
 * end. 0 if the server did not say, or there is no ban. */
int64_t nest_client_ban_seconds(const struct nest_client *client);

/* Enough of a profile for the player to choose by. */
struct nest_summary {
    uint64_t id; /* a nest_profile.id */
    char name[104];
    int64_t coins, speed, eggs_delivered;
    uint32_t treadmill_level;
    uint32_t items;  /* how many eggs and pets it has */
    uint32_t grants; /* how many it has had, such as purchases, which stay with it */
    int64_t created_unix_ms;
};

/* A guest was to be linked to an account that has progress of its own. Nothing has changed. */
struct nest_conflict {
    struct nest_summary guest;   /* to choose it, link again with its id as `keep` */
    struct nest_summary account; /* to choose it, join with the token alone */
};

/* NULL unless it closed with NEST_GOODBYE_ACCOUNT_HAS_PROGRESS. Lasts as long as the client. */
const struct nest_conflict *nest_client_conflict(const struct nest_client *client);

/* NEST_SECRET_BYTES, or NULL if you use a token or are a new guest who has yet to join. Keep it on
 * NEST_EVENT_JOINED: it is the one way back to a guest's profile. Lasts as long as the client. */
const uint8_t *nest_client_secret(const struct nest_client *client);

/* Fills `secret` with NEST_SECRET_BYTES of randomness. */
enum nest_error nest_make_secret(uint8_t *secret);

/* Asks that `next`, from nest_make_secret, take the place of the guest's secret, which locks out
 * anybody who has a copy of that. Store both first, and call this straight after
 * nest_client_connect, on every visit until nest_client_secret equals `next` on NEST_EVENT_JOINED.
 * Only then forget the old one: that way no crash can lock the player out. NEST_ERROR_BAD_ARGUMENT
 * with no secret, with `link` or `plain`, or once the server has answered. */
enum nest_error nest_client_replace_secret(struct nest_client *client, const uint8_t *next);

/* Replaces the token that the client joined with. In a fleet, do so before each one expires: if the
 * server dies, a neighbour will ask for it. NEST_ERROR_BAD_ARGUMENT for a guest, or an unfit
 * length. */
enum nest_error nest_client_renew_token(struct nest_client *client, const char *token);

/* The NEST_KEY_BYTES that the server at nest_options.server proved to be its own, wherever the
 * client has gone since, or NULL before that. Keep it on NEST_EVENT_JOINED, to pin next time. After
 * NEST_ERROR_WRONG_KEY it is the key that was refused. */
const uint8_t *nest_client_server_key(const struct nest_client *client);

/* The server that the client is playing on, or is trying, or last tried. The first has host 0 for
 * IPv6. The second is text such as "[2001:db8::7]:27450", which lasts until the next such call. */
struct nest_address nest_client_server(const struct nest_client *client);
const char *nest_client_address(const struct nest_client *client);

/* How many redirects it has followed in all. */
uint32_t nest_client_redirects(const struct nest_client *client);

/* ---- The rules and the map: NULL until joined. They may differ after reconnecting, so pointers
 * last until the nest_socket_receive that brings the next NEST_EVENT_JOINED. The rules also
 * change in place, with NEST_EVENT_RULES, all but tick_rate, room_size and base_slots. */

struct nest_rules {
    uint32_t tick_rate, room_size;
    double max_walk_speed;
    double max_push_speed; /* the fastest that a catch or a bat throws a body */

    uint32_t hold_ticks; /* a hold begun with input N ends just before input N + this moves */
    uint32_t pickup_cooldown_ticks;
    double pickup_distance;  /* show the prompt within this */
    double pickup_tolerance; /* the server allows this much more */

    uint32_t awake_delay_ticks;
    uint32_t stuns_per_theft; /* 0: no limit */
    double catch_distance;    /* plus the guardian's pad */
    double carry_lift;        /* a hauled egg is this far above its guardian's head */

    double bat_range; /* plus the guardian's pad */
    double bat_cone_dot, bat_knockback;
    uint32_t bat_cooldown_ticks;
    bool bat_usable_while_carrying, bat_hits_players;

    bool trap_requires_carried_egg, trap_requires_chased;
    uint32_t trap_cooldown_ticks, trap_arm_ticks, trap_max_per_player;
    double trap_trigger_radius;

    uint32_t base_slots, inventory_size, treadmill_max_level;
    double grace_seconds; /* how long your character waits for you after a lost link */

    /* These are 0 from a server of 0.1.0. */
    uint32_t bat_stun_ticks, trap_stun_ticks;
    uint32_t knockback_ticks; /* how long a throw lasts */
    uint32_t repath_ticks;    /* between a pursuer's searches for a way round an obstacle */
    uint32_t max_wait_ticks;  /* how far a thief and their pursuers can fall behind, and catch up */

    uint32_t chat_max_characters; /* for nest_client_say; 0: only phrases can be said */
};

struct nest_point {
    double x, z;
};

struct nest_box {
    struct nest_point min, max;
};

enum nest_rarity {
    NEST_RARITY_COMMON,
    NEST_RARITY_UNCOMMON,
    NEST_RARITY_RARE,
    NEST_RARITY_EPIC,
    NEST_RARITY_LEGENDARY,
    NEST_RARITY_MYTHIC,
    NEST_RARITY_COSMIC,
    NEST_RARITY_SECRET,
    NEST_RARITY_ETERNAL,
    NEST_RARITY_DIVINE,
    NEST_RARITY_EVENT,
};

struct nest_obstacle {
    struct nest_box box;
    double height;
    const char *tag;
};

struct nest_biome {
    const char *name;
    double min_x, max_x;
    /* The least Speed, and the walk speed that it gives, with which a thief gets the big egg home
     * by running alone. Both are 0 if no Speed is enough. */
    int64_t escape_speed;
    double escape_walk_speed;
};

struct nest_nest {
    struct nest_point position;
    uint32_t biome;
    uint32_t guardian; /* the entity that owns this nest and its big egg; 0: a small nest */
};

struct nest_pet {
    const char *id, *name;
    uint32_t rarity; /* nest_rarity */
    double usual_weight_kg;
};

struct nest_guardian {
    const char *name;
    uint32_t entity, biome, nest;
    struct nest_point home;
    double speed, pad, height;
};

/* It keeps to its biome, and never harms a player with empty hands. Its hit is a catch. */
struct nest_creature {
    const char *species; /* such as "gestalt_guard" or "statue" */
    const char *name;
    uint32_t entity, biome;
    struct nest_point spawn;
    double height;
    double reach;        /* it hits within this, which adds to the bat's range as a pad does */
    double attack_range; /* it goes for carriers within this */
    double top_speed;    /* running or lunging, in a chassis or out of one */
};

/* A mark, which makes an egg special whatever its pet, or a special event. */
struct nest_label {
    const char *id, *name;
};

/* What a player can say without typing. */
struct nest_phrase {
    const char *id, *text;
    bool emote; /* an act, whose text follows the player's name: "waves" */
};

/* Biomes, nests, pets and special events are referred to by their place in these lists, counted
 * from 0. */
struct nest_map {
    uint64_t fingerprint; /* a hash of all the rest, to key what you work out from a map */
    struct nest_box bounds, treadmill;
    double safe_x; /* the safe zone is everywhere with x at or below this */

    uint32_t spawn_count, base_count, obstacle_count, hazard_count;
    uint32_t biome_count, nest_count, pet_count, guardian_count;
    const struct nest_point *spawns;
    const struct nest_box *bases;
    const struct nest_obstacle *obstacles;
    const struct nest_box *hazards;
    const struct nest_biome *biomes;
    const struct nest_nest *nests;
    const struct nest_pet *pets;
    const struct nest_guardian *guardians;

    uint32_t creature_count, mark_count, special_event_count, chassis_count;
    const struct nest_creature *creatures;
    const struct nest_label *marks;
    const struct nest_label *special_events; /* while one runs, nests hold other eggs than usual */

    /* ABI 1. Choose art and translations by ids, which stay the same when names change. A
     * creature's is its species. These two are empty texts from a server that is too old to send
     * them. */
    const char *const *biome_ids;    /* the id of each of `biomes` */
    const char *const *guardian_ids; /* the id of each of `guardians` */

    uint32_t phrase_count;
    const struct nest_phrase *phrases;
};

const struct nest_rules *nest_client_rules(const struct nest_client *client);
const struct nest_map *nest_client_map(const struct nest_client *client);

/* The name that friends give to join you. */
const char *nest_client_room(const struct nest_client *client);

/* Tells this room from any other, of whatever name and on whatever server. */
const char *nest_client_room_instance(const struct nest_client *client);

/* NULL if that entity is not of that kind. */
const struct nest_guardian *nest_map_find_guardian(const struct nest_map *map, uint32_t entity);
const struct nest_creature *nest_map_find_creature(const struct nest_map *map, uint32_t entity);

/* ---- The room as last heard of. Pointers last until the next nest_socket_receive. */

struct nest_player {
    uint32_t entity, base_index;
    uint32_t chaser;          /* the guardian that is after them, or 0 */
    bool carrying;            /* SAE_Carrying */
    bool chased;              /* SAE_Chased */
    int64_t knocked_until_ms; /* SAE_KnockedUntil, in room time: tick * 1000 / tick_rate */
    char name[104];
};

enum nest_egg_state {
    NEST_EGG_GONE,
    NEST_EGG_IN_NEST,
    NEST_EGG_CARRIED,
    NEST_EGG_DROPPED,
    NEST_EGG_HAULED,
};

struct nest_egg {
    uint32_t id, nest;
    uint32_t state; /* nest_egg_state */
    uint32_t pet, weight_grams;
    uint32_t holder; /* who carries or hauls it; otherwise who held it until its last change */
    struct nest_point position; /* where it lies when dropped; otherwise its nest's */
    uint32_t mark;              /* its place in nest_map.marks, counted from 1; 0: plain */
};

/* An empty shell, which makes the creature that wears it faster. */
struct nest_chassis {
    uint32_t wearer; /* a creature; 0: it lies at `position` */
    struct nest_point position;
};

struct nest_trap {
    uint32_t id, owner, armed_tick;
    struct nest_point position;
};

/* Everyone in the room, you too. */
const struct nest_player *nest_client_players(const struct nest_client *client, uint32_t *count);

/* NULL if that entity is no player in the room. */
const struct nest_player *nest_client_find_player(const struct nest_client *client,
                                                  uint32_t entity);

/* A player's attribute by its name, such as "SAE_Chased", even one that is newer than this library.
 * A flag is 0 or 1. It is 0 if the server has sent no such attribute for that player. */
int64_t nest_client_attribute(const struct nest_client *client, uint32_t entity, const char *name);

/* One for each nest, in the map's order. */
const struct nest_egg *nest_client_eggs(const struct nest_client *client, uint32_t *count);

const struct nest_trap *nest_client_traps(const struct nest_client *client, uint32_t *count);

const struct nest_chassis *nest_client_chassis(const struct nest_client *client, uint32_t *count);

/* `index` is a place in nest_map.special_events. False if there is no such event. */
bool nest_client_special_event_runs(const struct nest_client *client, uint32_t index);

/* The tick at which the nests are next re-rolled. */
uint32_t nest_client_next_reset_tick(const struct nest_client *client);

/* ---- Bases, chat and parties. All ABI 1. Pointers last until the next nest_socket_receive. */

/* As in a nest_item. With no `pet` it is empty. */
struct nest_slot {
    char pet[64], mark[64];
    uint32_t rarity; /* nest_rarity */
    uint32_t weight_grams;
    bool hatched;
    int64_t ready_unix_ms;
};

/* It stands at nest_map.bases[nest_player.base_index]. */
struct nest_base {
    uint32_t entity;
    uint64_t player; /* their nest_profile.id */
    char look[40];   /* what to draw them as, by a name of the studio's; it may be empty */
    uint32_t slot_count;
    const struct nest_slot *slots;
};

/* NULL until that player's first NEST_EVENT_BASE, which soon follows their joining or yours, and
 * once they have left. */
const struct nest_base *nest_client_find_base(const struct nest_client *client, uint32_t entity);

/* NEST_EVENT_CHAT follows, with what the room hears or with a refusal, unless you flood. `phrase`
 * is a place in nest_map.phrases. False if you are not playing, there is no such phrase, or the
 * text is not 1 to nest_rules.chat_max_characters characters of UTF-8. */
bool nest_client_say_phrase(struct nest_client *client, uint32_t phrase);
bool nest_client_say(struct nest_client *client, const char *text);

/* You hear nothing more from that nest_base.player, on any visit, or else you hear them again. It
 * is an order, and is answered as nest_client_order is. */
uint32_t nest_client_block(struct nest_client *client, uint64_t player, bool blocked);

struct nest_party {
    char code[16]; /* such as "7KQ2-M9XD-41TB", for friends to put in nest_options.party */
    uint32_t size;
    bool private_room;
    uint32_t member_count;
    const uint32_t *members; /* the entities of those who are here, you too */
};

/* NULL if you are in none. You stay in it through lost links, drains and restarts. */
const struct nest_party *nest_client_party(const struct nest_client *client);

/* ---- Mods: what the server's scripts add to the game. All ABI 1. Names and descriptions are plain
 * text. Pointers last until the next nest_socket_receive. */

struct nest_tool {
    const char *id, *name, *description;
    double cooldown_seconds;
};

struct nest_shop_item {
    const char *id, *name, *description;
    int64_t price; /* in coins */
};

/* Each player has it: give `id` to nest_client_attribute. It is 0 once no mod defines it. */
struct nest_mod_attribute {
    const char *id;
    const char *name; /* empty if it is not to be shown */
    bool flag;        /* otherwise it is a number */
};

struct nest_mods {
    uint32_t tool_count, shop_item_count, attribute_count;
    const struct nest_tool *tools;
    const struct nest_shop_item *shop_items;
    const struct nest_mod_attribute *attributes;
};

/* NULL until joined. It has nothing in it if the server has no mods. */
const struct nest_mods *nest_client_mods(const struct nest_client *client);

/* As nest_client_act, with the tool of that id; 0 too if there is none. */
uint32_t nest_client_use_tool(struct nest_client *client, const char *id);

/* How long until its cooldown is over. That begins with the result NEST_OUTCOME_DONE. */
double nest_client_tool_seconds(const struct nest_client *client, const char *id, uint64_t now_ms);

/* Buys the shop item of that id, at the price that you were shown. It is an order, and is answered
 * as nest_client_order is, so no lost link makes you pay twice. 0 too if there is no such item, or
 * another purchase is unanswered. */
uint32_t nest_client_buy(struct nest_client *client, const char *id);

/* For a mod that takes messages: `json` is an object of up to 512 bytes. It is not sent again after
 * a lost link. False if you are not playing, `id` is no id, or `json` is too long or not UTF-8. */
bool nest_client_send_to_mod(struct nest_client *client, const char *id, const char *json);

/* ---- Bodies */

/* Your own body: the newest snapshot, carried forward by the inputs the server has yet to use. */
struct nest_self {
    uint32_t entity;
    uint32_t tick;     /* of `position`; your next input will run at the tick after it */
    uint32_t sequence; /* of your newest input */
    struct nest_point position;
    double speed, height;

    /* The first tick at which each is over. */
    uint32_t stunned_until, knocked_until, dead_until;

    /* What the newest snapshot said, with no prediction. */
    uint32_t server_tick, server_sequence;
    struct nest_point server_position;
    bool dead;
};

/* False until the first snapshot. */
bool nest_client_self(const struct nest_client *client, struct nest_self *self);

enum nest_activity { NEST_SLEEPING, NEST_CHASING, NEST_FETCHING, NEST_HAULING, NEST_RETURNING };

enum nest_creature_activity {
    NEST_CREATURE_IDLE,
    NEST_CREATURE_WALKING,
    NEST_CREATURE_RUNNING,
    NEST_CREATURE_JUMPING, /* in a lunge, in which it cannot turn */
    NEST_CREATURE_HIDDEN,  /* not to be drawn; it will reappear somewhere else */
    NEST_CREATURE_FACING,  /* standing, and turning to follow somebody */
    NEST_CREATURE_STILL,   /* frozen on the spot */
};

enum nest_flag {
    NEST_FLAG_STUNNED = 8,
    NEST_FLAG_ENRAGED = 16,
    NEST_FLAG_HOLDING = 32, /* in the middle of taking an egg */
    NEST_FLAG_KNOCKED_OVER = 64,
    NEST_FLAG_SPINNING = 128,
    NEST_FLAG_DEAD = 256,
    NEST_FLAG_POSSESSING = 512, /* a creature in a chassis */
    NEST_FLAG_WATCHED = 1024,   /* a creature that knows it is being looked at */
};

/* Somebody else's body. Distant ones are heard of less often. */
struct nest_body {
    uint32_t entity;
    uint32_t tick;     /* when this was so */
    uint32_t activity; /* nest_activity for a guardian, nest_creature_activity for a creature */
    uint32_t flags;    /* nest_flag */
    struct nest_point position;
    double height;
    double facing_radians; /* from +X towards +Z */
};

/* Bodies are kept in slots, from 0 to one less than this. */
uint32_t nest_client_slot_count(const struct nest_client *client);

/* These are false if there is no such body. */
bool nest_client_body(const struct nest_client *client, uint32_t slot, struct nest_body *body);
bool nest_client_find_body(const struct nest_client *client, uint32_t entity,
                           struct nest_body *body);

/* The guardian that is after you, carried forward to nest_self.tick. Draw and aim at this one: the
 * snapshot shows it a round trip further off than it will be when your next input runs. */
bool nest_client_chaser(const struct nest_client *client, struct nest_body *body);

/* ---- Drawing */

enum nest_figure_kind { NEST_FIGURE_PLAYER, NEST_FIGURE_GUARDIAN, NEST_FIGURE_CREATURE };

struct nest_figure {
    uint32_t entity;
    uint32_t kind;     /* nest_figure_kind */
    uint32_t activity; /* as in nest_body */
    uint32_t flags;    /* nest_flag */
    struct nest_point position;
    double height, facing_radians;
    const char *name;
    const struct nest_egg *egg; /* that it carries or hauls; otherwise NULL */
};

/* Everything that moves, where to draw it on this frame. You are predicted, with any correction
 * eased in. A guardian or creature that is after you is predicted too, and so is its catch. The
 * rest are a little in the past, gliding between snapshots. The server judges your swings and looks
 * by what is drawn. */
struct nest_view {
    int64_t room_ms;   /* as nest_client_room_ms */
    double drawn_tick; /* the moment at which the rest are shown */

    uint32_t figure_count;
    const struct nest_figure *figures; /* you first */
    const struct nest_figure *chaser;  /* one of them, or NULL */

    /* The egg to show the TakeEgg prompt on, or NULL. The hold goes from 0 to 1; at 1, run. */
    const struct nest_egg *prompt;
    double hold_progress;

    /* How long each has left. */
    double stunned_seconds, knocked_seconds, respawn_seconds;
    double bat_seconds, trap_seconds;
    double reset_seconds;     /* until the nests are re-rolled */
    double countdown_seconds; /* of NEST_COUNTING_DOWN; otherwise 0 */
    double speed_seconds;     /* of a mod's change to your speed */
};

/* Call once a frame, after sending that frame's inputs. NULL from each NEST_EVENT_JOINED until the
 * first snapshot, or when out of memory. It lasts until the next call or nest_socket_receive. */
const struct nest_view *nest_client_view(struct nest_client *client, uint64_t now_ms);

/* The server's room time at this moment, to count down to SAE_KnockedUntil with. */
int64_t nest_client_room_ms(const struct nest_client *client, uint64_t now_ms);

/* ---- Playing */

/* For a caller that runs by frames, not ticks: how many inputs to send on this one, 0 to 3. */
uint32_t nest_client_inputs_due(struct nest_client *client, uint64_t now_ms);

/* One tick of intent. Directions may have any length. */
struct nest_input {
    double move_x, move_z;
    double throttle;               /* the share of your walk speed, 0 to 1 */
    double look_x, look_y, look_z; /* all zero: you look the way you face */
};

enum nest_action {
    NEST_ACTION_TAKE_EGG = 1,
    NEST_ACTION_CANCEL_TAKE,
    NEST_ACTION_DROP_EGG,
    NEST_ACTION_BAT,
    NEST_ACTION_TRAP,
    NEST_ACTION_RESET,
    NEST_ACTION_MOD_TOOL, /* only in a result: see nest_client_use_tool */
};

/* Does something with your next input, before that input's movement. `egg` is the id of the egg to
 * take. Returns the id that its result will carry, or 0 if you are not playing, `action` is not
 * positive or is NEST_ACTION_MOD_TOOL, or eight are still unanswered. Only the server says
 * NEST_OUTCOME_UNKNOWN_ACTION. */
uint32_t nest_client_act(struct nest_client *client, enum nest_action action, uint32_t egg);

/* Call once a tick. Does nothing unless you are playing. NaN and infinity count as 0. */
void nest_client_send_input(struct nest_client *client, const struct nest_input *input);

/* All that most games need, in place of the two calls above: call it once a frame. It sends this
 * input for each tick that is due. You stand while taking an egg, and move off on the tick that the
 * hold ends. After a stall a thief makes up the ticks that the server has waited for. ABI 1. */
void nest_client_send_due_inputs(struct nest_client *client, const struct nest_input *input,
                                 uint64_t now_ms);

/* ---- Your inventory. Pointers last until the next nest_socket_receive. */

enum nest_place { NEST_IN_INVENTORY, NEST_IN_SLOT, NEST_SOLD };

/* An egg, or the pet that hatched from it. */
struct nest_item {
    char id[48];
    char pet[64];    /* a nest_pet.id, though perhaps of a pet that is no longer on the map */
    char mark[64];   /* likewise the id of one of nest_map.marks, or empty */
    uint32_t rarity; /* nest_rarity */
    uint32_t weight_grams;
    uint32_t place; /* nest_place */
    uint32_t slot;  /* of your base, which may have shrunk since and no longer have it */
    bool hatched;
    bool gift;               /* given or granted, not from a nest */
    int64_t ready_unix_ms;   /* when an egg in a slot can hatch, by nest_client_unix_ms */
    double coins_per_second; /* once it is hatched and in a slot */
    int64_t price;           /* what selling it gives */
};

struct nest_progress {
    int64_t coins, speed, eggs_delivered;
    uint32_t treadmill_level;
    double coins_per_second;
    double speed_per_second; /* while you stand on the treadmill */
    int64_t upgrade_price;   /* of the next level, if there is one */
};

/* Something that the studio has granted, by a name of its own. The server itself acts on two:
 * "double_earnings" and "double_growth". */
struct nest_entitlement {
    char name[64];
    bool for_good;         /* it never runs out */
    int64_t until_unix_ms; /* otherwise it does then, by nest_client_unix_ms */
};

struct nest_profile {
    uint64_t id; /* yours for good, unlike an entity */
    char name[104];
    struct nest_progress progress;
    uint32_t item_count;
    const struct nest_item *items; /* only what the server has safely stored, and nothing sold */

    uint32_t extra_slots; /* your base has so many more than nest_rules.base_slots */
    uint32_t entitlement_count;
    const struct nest_entitlement *entitlements; /* up to 256, and some may have run out by now */

    uint32_t slots_bought; /* of the extra ones */
    int64_t slot_price;    /* of the next; 0: you can buy no more */
    uint32_t collected_pet_count;
    const char *const *collected_pets; /* the id of every pet that you have ever hatched */
    uint32_t blocked_player_count;
    const uint64_t *blocked_players; /* up to 256 */
    uint32_t purchases;              /* how many you have ever made with nest_client_buy */
};

/* NULL until joined. */
const struct nest_profile *nest_client_profile(const struct nest_client *client);

/* The server's wall clock as of the last nest_socket_receive, never ahead of it; 0 until joined. */
int64_t nest_client_unix_ms(const struct nest_client *client);

/* Whether you hold the entitlement of that name, as of nest_client_unix_ms. */
bool nest_client_has_entitlement(const struct nest_client *client, const char *name);

enum nest_order {
    NEST_ORDER_PLACE = 1, /* `item` into slot `number`; an egg starts to grow */
    NEST_ORDER_STOW,      /* `item`, a pet, from its slot to the inventory */
    NEST_ORDER_HATCH,     /* `item` */
    NEST_ORDER_SELL,      /* `item` */
    NEST_ORDER_UPGRADE,   /* the treadmill to level `number`, which must be the next */
    NEST_ORDER_BUY_SLOT,  /* `number` is nest_profile.slots_bought plus one */
    NEST_ORDER_BLOCK,     /* these two only in a result: see nest_client_block */
    NEST_ORDER_UNBLOCK,
    NEST_ORDER_BUY, /* likewise: see nest_client_buy */
};

/* `item` is a nest_item.id, or NULL. One NEST_EVENT_ORDER follows, unless the client closes first:
 * an order that a lost link left unanswered is sent again. Returns the id that its result will
 * carry, or 0 if you are not playing, the order makes no sense, or sixteen are still unanswered. */
uint32_t nest_client_order(struct nest_client *client, enum nest_order order, const char *item,
                           uint32_t number);

struct nest_leader {
    uint64_t player; /* a nest_profile.id */
    char name[104];
    int64_t speed, coins, eggs_delivered;
};

/* NEST_EVENT_LEADERBOARD follows, after a lost link too, and at most once a second.
 * False if you are not playing. */
bool nest_client_request_leaderboard(struct nest_client *client);

/* The last one that came, best first. */
const struct nest_leader *nest_client_leaderboard(const struct nest_client *client,
                                                  uint32_t *count);

/* ---- Events */

enum nest_outcome {
    NEST_OUTCOME_DONE,
    NEST_OUTCOME_HOLDING, /* the hold has begun; a second result will end it */
    NEST_OUTCOME_CANCELLED,
    NEST_OUTCOME_MISSED,
    NEST_OUTCOME_DEAD,
    NEST_OUTCOME_STUNNED,
    NEST_OUTCOME_KNOCKED_OVER,
    NEST_OUTCOME_HANDS_FULL,
    NEST_OUTCOME_COOLING_DOWN,
    NEST_OUTCOME_TOO_FAR,
    NEST_OUTCOME_INVENTORY_FULL,
    NEST_OUTCOME_SOMEONE_WAS_FASTER,
    NEST_OUTCOME_NOT_CARRYING,
    NEST_OUTCOME_NOT_CHASED,
    NEST_OUTCOME_IN_SAFE_ZONE,
    NEST_OUTCOME_NOT_HOLDING,
    NEST_OUTCOME_UNKNOWN_ACTION,
    NEST_OUTCOME_STORE_BUSY,
    NEST_OUTCOME_NO_SUCH_ITEM,
    NEST_OUTCOME_NO_SUCH_SLOT,
    NEST_OUTCOME_SLOT_TAKEN,
    NEST_OUTCOME_NOT_GROWN,
    NEST_OUTCOME_NOT_HATCHED,
    NEST_OUTCOME_NO_SUCH_LEVEL,
    NEST_OUTCOME_TOO_FEW_COINS,
    NEST_OUTCOME_DRAINING,
    NEST_OUTCOME_RESERVED, /* a rare egg, for those who joined the room earlier */
    NEST_OUTCOME_NO_SUCH_PLAYER,
    NEST_OUTCOME_TOO_MANY_BLOCKED,
    NEST_OUTCOME_REFUSED, /* by a mod, and the text says why */
    NEST_OUTCOME_MOD_FAILED,
    NEST_OUTCOME_NOT_ON_SALE,

    /* The library's own: the link was lost first, so the action may or may not have happened. */
    NEST_OUTCOME_LINK_LOST = 1000,
};

struct nest_result {
    uint32_t id;
    uint32_t action;     /* nest_action, or nest_order */
    uint32_t outcome;    /* nest_outcome */
    bool first;          /* false for the result that ends a hold */
    uint32_t latency_ms; /* from sending the action to its first result */
};

/* NEST_SAE_OTHER is any other attribute, which you know by its name. Its events are ABI 1. */
enum nest_attribute {
    NEST_SAE_CARRYING,
    NEST_SAE_CHASED,
    NEST_SAE_KNOCKED_UNTIL,
    NEST_SAE_OTHER = 1000
};

enum nest_player_change {
    NEST_PLAYER_JOINED,
    NEST_PLAYER_LEFT,
    NEST_PLAYER_DIED_IN_HAZARD,
    NEST_PLAYER_DIED_BY_RESET,
    NEST_PLAYER_DIED_BY_OPERATOR,
    NEST_PLAYER_RESPAWNED,
};

enum nest_egg_change {
    NEST_EGG_UNCHANGED,
    NEST_EGG_STOCKED,
    NEST_EGG_TAKEN,
    NEST_EGG_FELL,
    NEST_EGG_GRABBED,
    NEST_EGG_RETURNED,
    NEST_EGG_DELIVERED,
};

enum nest_chase_change {
    NEST_CHASE_BEGAN,
    NEST_CHASE_ESCAPED,
    NEST_CHASE_CAUGHT,
    NEST_CHASE_EGG_LOST,
    NEST_CHASE_GAVE_UP,
};

enum nest_trap_change { NEST_TRAP_PLACED, NEST_TRAP_FIRED, NEST_TRAP_REMOVED };

enum nest_arrival {
    NEST_ARRIVED_AFRESH,  /* as a new character */
    NEST_ARRIVED_RESUMED, /* your character was in the room already */
};

/* What you have been given. It is stored, and already in the profile. */
enum nest_gift { NEST_GIFT_COINS, NEST_GIFT_SPEED, NEST_GIFT_EGG };

/* What the studio has given you, or taken away if a number is below 0. It is in the profile
 * already, and any coins, Speed or egg that it gave have also come as a gift, so show only this. */
struct nest_grant {
    int64_t coins; /* how many coins */
    int64_t speed; /* how much Speed */
    int64_t slots; /* how many slots of your base */
    int64_t eggs;  /* 1, 0 or -1; what was taken may have hatched */
    char pet[64];  /* with `eggs`: a nest_pet.id, perhaps of a pet that is no longer on the map */
    struct nest_entitlement entitlement; /* as it now is; with no name if there is none */
    bool refund;                         /* it undoes an earlier grant */
    bool waiting; /* nothing has changed, as your inventory is full; it will come again */
    bool earlier; /* it was made while you were away; you hear of the latest 20 of those */
};

enum nest_chat_kind {
    NEST_CHAT_CATCH = 1,     /* id: a guardian's, or a species; words: the catcher's name */
    NEST_CHAT_RARE_DELIVERY, /* id, words: the pet's id and name; mark */
    NEST_CHAT_EVENT_BEGAN,   /* id, words: the special event's id and name */
    NEST_CHAT_EVENT_ENDED,
    NEST_CHAT_PHRASE,       /* id, words: the phrase's id and text */
    NEST_CHAT_TEXT,         /* words: the player's own */
    NEST_CHAT_REFUSED,      /* nobody heard you. refusal; words: why */
    NEST_CHAT_EMOTE = 1000, /* as a phrase */
};

enum nest_refusal {
    NEST_REFUSAL_NONE,
    NEST_REFUSAL_TOO_FAST,
    NEST_REFUSAL_MUTED,
    NEST_REFUSAL_NO_SUCH_PHRASE,
    NEST_REFUSAL_NO_FREE_TEXT,
    NEST_REFUSAL_BAD_TEXT,
    NEST_REFUSAL_FILTERED,
};

/* The parts of a line of chat, to translate it by. Texts that do not apply are empty. */
struct nest_chat {
    uint32_t kind;    /* nest_chat_kind */
    uint32_t refusal; /* nest_refusal */
    uint32_t mark;    /* as in a nest_egg */
    const char *name; /* of the player who speaks, or is spoken of */
    const char *id;
    const char *words;
};

/* It has one of these, and the other is empty. */
struct nest_mod_message {
    const char *json;    /* an object in up to 4,096 bytes; checked only for being UTF-8 */
    const char *refusal; /* why your own message of that id came to nothing */
};

/* Each kind fills in the fields named beside it. The rest are zero, and `text` is empty. */
enum nest_event_kind {
    NEST_EVENT_JOINED,     /* entity: you; text: the room's name; change: nest_arrival */
    NEST_EVENT_CLOSED,     /* change: nest_error; number: nest_goodbye; text: why. Always last */
    NEST_EVENT_RESULT,     /* result; text: a refusal in words */
    NEST_EVENT_ATTRIBUTE,  /* entity; change: nest_attribute; number: its value; text: its name */
    NEST_EVENT_PLAYER,     /* entity; change: nest_player_change; text: their name */
    NEST_EVENT_EGG,        /* egg; entity: egg.holder; change: nest_egg_change */
    NEST_EVENT_CHASE,      /* entity: the thief; other: the guardian; change: nest_chase_change */
    NEST_EVENT_CATCH,      /* entity: the player; other: the catcher; text: the catcher's name */
    NEST_EVENT_SWING,      /* entity; number: the direction, in 256ths of a turn */
    NEST_EVENT_HIT,        /* entity: who swung; other: whom they hit */
    NEST_EVENT_TRAP,       /* trap; entity: its owner; other: a victim; change: nest_trap_change */
    NEST_EVENT_ENRAGED,    /* entity: the guardian */
    NEST_EVENT_NEXT_RESET, /* number: the tick */
    NEST_EVENT_CHASSIS,    /* number: its place in nest_client_chassis; entity: its wearer, or 0 */
    NEST_EVENT_SPECIAL,    /* number: a special event; change: 1 begun, 0 ended; text: its name */

    NEST_EVENT_RECONNECTING, /* change: nest_error; number: nest_goodbye; text: why */
    NEST_EVENT_CONFIRMED,    /* item: an egg, now safely yours; number: ms since its delivery */
    NEST_EVENT_ORDER,        /* result; item, if done and it named one; text: a refusal in words */
    NEST_EVENT_PROGRESS,     /* the profile has changed by itself, as when pets earn */
    NEST_EVENT_LEADERBOARD,
    NEST_EVENT_RULES,  /* the operator has changed nest_client_rules */
    NEST_EVENT_NOTICE, /* text: an operator's or a mod's words, one line of plain text */
    NEST_EVENT_GIFT,   /* change: nest_gift; number: how many coins or Speed; item: an egg */

    /* ABI 1. */
    NEST_EVENT_GRANT,   /* grant; text: the reason, one line of plain text, which may be empty */
    NEST_EVENT_RENAMED, /* entity: a player, who may be you; text: the name an operator gave them */
    NEST_EVENT_LINKED,  /* nest_options.link is done; join with the token alone from now on */
    NEST_EVENT_BASE,    /* entity: a player, whose nest_client_find_base is new or has changed */
    NEST_EVENT_CHAT,    /* chat; entity: the player; other: a catcher; text: the line, in English */
    NEST_EVENT_PARTY,   /* nest_client_party is new or has changed */

    NEST_EVENT_MODS,        /* nest_client_mods has changed since NEST_EVENT_JOINED */
    NEST_EVENT_TOOL,        /* entity: a player who has used a mod's tool; text: its id */
    NEST_EVENT_MOD_MESSAGE, /* text: its id; mod_message */
};

struct nest_event {
    uint32_t kind; /* nest_event_kind */
    uint32_t tick;
    bool initial; /* no news: these follow NEST_EVENT_JOINED and tell the room as it then stood */
    uint32_t entity, other, change;
    int64_t number;
    struct nest_egg egg;
    struct nest_trap trap;
    struct nest_result result;
    struct nest_item item;
    const char *text;                    /* lasts until the next nest_socket_receive */
    struct nest_grant grant;             /* ABI 1 */
    struct nest_chat chat;               /* ABI 1; its texts last as `text` does */
    struct nest_mod_message mod_message; /* ABI 1; likewise */
};

/* Each egg is confirmed once. If its confirmation was missed with a lost link, it follows the next
 * NEST_EVENT_JOINED; if its delivery was missed too, `number` counts from when the link was lost.
 *
 * Takes the oldest event; false if there is none. The room's state already includes every event
 * that waits here. Thousands may wait, but not without end: take them every tick. */
bool nest_client_next_event(struct nest_client *client, struct nest_event *event);

#ifdef __cplusplus
}
#endif

#endif
