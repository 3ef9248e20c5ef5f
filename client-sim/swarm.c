#include "client-sim/swarm.h"

#include "client-sim/party.h"
#include "client-sim/sim_player.h"
#include "client/socket_transport.h"
#include "proto/terms.h"
#include "server/game/rng.h"
#include "server/util/monotonic.h"
#include "transport/enet.h"
#include "transport/socket_address.h"
#include "transport/websocket.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    GROUP_SIZE_MAX = 50,
    RECEIVE_BUFFER_BYTES = 1 << 20,
    IP_UDP_HEADER_BYTES = 28,
    IP_TCP_HEADER_BYTES = 52,
    ASSUMED_TICK_RATE = 30, /* until the server has said */
    CATCH_UP_TICKS_MAX = 4,
    RELAY_GRAIN_US = 500,
    REASONS_MAX = 16,
    REASON_SIZE = 640,
    LINKS_TO_HOP = 3, /* one in play, one logging in, and one that is still closing */
};

_Static_assert((int)IDENTITY_BYTES == NEST_SECRET_BYTES && (int)IDENTITY_BYTES == NEST_KEY_BYTES,
               "an identity holds a secret and a key");

#define SECOND_US UINT64_C(1000000)

enum churn_move {
    CHURN_STAY,
    CHURN_QUIT,   /* it says goodbye, and somebody takes its place */
    CHURN_DROP,   /* it loses its link, and resumes */
    CHURN_VANISH, /* it loses its link for good, and somebody takes its place */
};

/* A place in the swarm. Under --churn, one bot after another fills it. */
struct member {
    uint32_t number;           /* counted from 1 */
    struct sim_player *player; /* NULL before it starts and once it has closed */
    enum churn_move move;      /* the one that it is in the middle of */
    struct hopper *hopper;     /* NULL with one server */
    struct bot_party *party;   /* or NULL */

    /* Of the bot that has the place, or is due to start in it. */
    bool is_due;
    enum bot_kind kind;
    uint64_t serial;
    char room[ROOM_NAME_SIZE]; /* empty for a public one */
};

struct group {
    struct nest_socket *socket;
    const struct transport *transport; /* the socket's */
    struct relay *relay;               /* NULL on a clean network */
    uint64_t counted_down_bytes, counted_up_bytes;
    uint32_t size, started;
    struct member *members; /* its share of the swarm's */
};

struct swarm {
    const struct sim_options *options;
    const struct sim_server *servers;
    struct swarm_records records;
    struct sim_counters *counters;
    struct nav_cache *nav_cache;
    struct mix mix;
    struct swarm_stats stats;
    bool have_all_joined, is_leaving;
    uint64_t sim_players_made;

    uint32_t group_count, started, tick_rate;
    struct group *groups;
    struct member *members; /* one for each bot */
    struct bot_party *parties;
    struct pollfd *descriptors; /* RELAY_DESCRIPTORS for each group */
    uint64_t began_us;
    double turn_due_us;

    /* Only under --churn. */
    struct identity *away; /* a guest who may come back, or all zeros, for each bot */
    struct rng churn_rng;
    uint32_t named_room_guests;

    uint32_t reason_count;
    char reasons[REASONS_MAX][REASON_SIZE]; /* those already given for a bot's closing */
};

static bool open_group(struct swarm *swarm, uint32_t index) {
    const struct sim_options *options = swarm->options;
    struct group *group = &swarm->groups[index];
    group->size = (options->bots + index) / swarm->group_count;
    group->members = index == 0 ? swarm->members : group[-1].members + group[-1].size;
    uint32_t links = group->size * (options->server_count > 1 ? LINKS_TO_HOP : 1);
    struct transport *transport =
        sim_server_is_url(options->servers[0])
            ? transport_websocket_create(false, links)
            : transport_enet_create(&(struct transport_enet_options){
                  .link_count = links, .receive_buffer_bytes = RECEIVE_BUFFER_BYTES});
    if (!transport)
        return false;
    group->transport = transport;
    group->socket = nest_socket_adopt(transport);
    if (!group->socket)
        return false;

    if (!sim_options_impair(options))
        return true;
    group->relay = relay_create(swarm->servers[0].found.addresses[0], options->impairment,
                                options->seed * swarm->group_count + index);
    if (group->relay)
        relay_watch(group->relay, &swarm->descriptors[index * RELAY_DESCRIPTORS]);
    return group->relay != NULL;
}

struct swarm *swarm_create(const struct sim_options *options, const struct sim_server *servers,
                           struct swarm_records records, struct sim_counters *counters) {
    struct swarm *swarm = malloc(sizeof *swarm);
    if (!swarm)
        return NULL;
    uint32_t group_count = (options->bots + GROUP_SIZE_MAX - 1) / GROUP_SIZE_MAX;
    uint32_t party_count = options->party_size ? options->bots / options->party_size : 0;
    *swarm = (struct swarm){
        .options = options,
        .servers = servers,
        .records = records,
        .counters = counters,
        .nav_cache = nav_cache_create(),
        .mix = options->mix,
        .stats = {.waiting = options->bots, .parties = party_count},
        .away = options->churn_seconds > 0 ? calloc(options->bots, sizeof *swarm->away) : NULL,
        .churn_rng = {options->seed},
        .group_count = group_count,
        .tick_rate = ASSUMED_TICK_RATE,
        .groups = calloc(group_count, sizeof *swarm->groups),
        .members = calloc(options->bots, sizeof *swarm->members),
        .parties = party_count ? calloc(party_count, sizeof *swarm->parties) : NULL,
        .descriptors = calloc(group_count * RELAY_DESCRIPTORS, sizeof *swarm->descriptors),
    };
    bool good = swarm->nav_cache && swarm->groups && swarm->members && swarm->descriptors &&
                (swarm->away || options->churn_seconds == 0) &&
                (swarm->parties || party_count == 0);
    for (uint32_t i = 0; good && i < party_count; i++)
        swarm->parties[i] = (struct bot_party){.number = i + 1, .size = options->party_size};
    socket_raise_limit();
    for (uint32_t i = 0; good && i < group_count; i++)
        good = open_group(swarm, i);
    if (!good) {
        int cause = errno;
        swarm_destroy(swarm);
        errno = cause;
        return NULL;
    }
    swarm->began_us = monotonic_ns() / 1000;
    swarm->turn_due_us = (double)swarm->began_us;
    return swarm;
}

void swarm_destroy(struct swarm *swarm) {
    for (uint32_t i = 0; swarm->groups && i < swarm->group_count; i++) {
        struct group *group = &swarm->groups[i];
        for (uint32_t k = 0; k < group->started; k++) {
            hopper_destroy(group->members[k].hopper);
            sim_player_destroy(group->members[k].player);
        }
        nest_socket_destroy(group->socket);
        relay_destroy(group->relay);
    }
    nav_cache_destroy(swarm->nav_cache);
    free(swarm->away);
    free(swarm->groups);
    free(swarm->members);
    free(swarm->parties);
    free(swarm->descriptors);
    free(swarm);
}

/* ---- Waiting */

/* Pumps the relays that have work, and returns when the next one will. */
static uint64_t pump_relays(struct swarm *swarm, uint64_t now_us) {
    uint64_t due_us = UINT64_MAX;
    poll(swarm->descriptors, swarm->group_count * RELAY_DESCRIPTORS, 0);
    for (uint32_t i = 0; i < swarm->group_count; i++) {
        struct relay *relay = swarm->groups[i].relay;
        const struct pollfd *watched = &swarm->descriptors[i * RELAY_DESCRIPTORS];
        if (watched[0].revents || watched[1].revents || relay_due_us(relay) <= now_us)
            relay_pump(relay, now_us);
        if (relay_due_us(relay) < due_us)
            due_us = relay_due_us(relay);
    }
    return due_us;
}

static void sleep_until(struct pollfd *descriptors, size_t count, uint64_t until_us) {
    uint64_t now_us = monotonic_ns() / 1000;
    if (until_us <= now_us)
        return;
    uint64_t us = until_us - now_us;
    ppoll(descriptors, count,
          &(struct timespec){(time_t)(us / SECOND_US), (long)(us % SECOND_US * 1000)}, NULL);
}

/* Without relays nothing is watched, so the server never pays to wake us. With them, a short sleep
 * after each pump gathers datagrams into batches. */
static uint64_t wait_until(struct swarm *swarm, uint64_t due_us) {
    bool has_relays = swarm->groups[0].relay != NULL;
    for (;;) {
        uint64_t now_us = monotonic_ns() / 1000;
        uint64_t wake_us = has_relays ? pump_relays(swarm, now_us) : due_us;
        if (now_us >= due_us)
            return now_us;
        if (has_relays)
            sleep_until(NULL, 0, now_us + RELAY_GRAIN_US);
        sleep_until(swarm->descriptors, has_relays ? swarm->group_count * RELAY_DESCRIPTORS : 0,
                    wake_us < due_us ? wake_us : due_us);
    }
}

/* ---- Members */

static const uint8_t *key_to_expect(const struct sim_options *options,
                                    const struct identity *identity) {
    if (options->has_server_key)
        return options->server_key;
    return identity->has_server_key && !options->plain ? identity->server_key : NULL;
}

/* Who the next bot is does not depend on how long it then waits for its party. */
static void call_bot(struct swarm *swarm, struct member *member) {
    member->is_due = true;
    member->kind = mix_deal(&swarm->mix);
    member->serial = swarm->sim_players_made++;
}

static uint32_t place_in_party(const struct member *member) {
    return (member->number - 1) % member->party->size;
}

/* Any that are left over play alone. */
static void add_member(struct swarm *swarm, struct member *member) {
    const struct sim_options *options = swarm->options;
    if (swarm->started < swarm->stats.parties * options->party_size)
        member->party = &swarm->parties[swarm->started / options->party_size];
    member->number = ++swarm->started;
    snprintf(member->room, sizeof member->room, "%s", options->room ? options->room : "");
    call_bot(swarm, member);
}

/* It does nothing until its party, if it has one, is ready for it. */
static enum nest_error start_sim_player(struct swarm *swarm, struct group *group,
                                        struct member *member, uint64_t now_ms) {
    const struct sim_options *options = swarm->options;
    uint32_t server = (uint32_t)(member->serial % options->server_count);
    char relay[ADDRESS_TEXT_SIZE], name[32];
    snprintf(name, sizeof name, "%s-%u", bot_kind_name(member->kind), member->number);
    const struct identity *identity = &swarm->records.identities[member->number - 1];
    struct sim_player_options player = {
        .socket = group->socket,
        .client = {.address = group->relay ? address_format(relay_address(group->relay), relay)
                                           : swarm->servers[server].address,
                   .name = name,
                   .room = member->room[0] ? member->room : NULL,
                   .secret = identity->has_secret ? identity->secret : NULL,
                   .server_key = key_to_expect(options, identity),
                   .plain = options->plain,
                   .unsocial = options->unsocial},
        .nav_cache = swarm->nav_cache,
        .bot = {.kind = member->kind,
                .seed = options->seed * options->bots + member->serial + 1,
                .biome = options->biome,
                .chat_seconds = options->chat_seconds,
                .plays_mods = options->mods},
        .counters = swarm->counters,
        .ledger = swarm->records.ledger,
        .outages = swarm->records.outages,
        .number = member->number,
    };
    if (member->party && !bot_party_invite(member->party, place_in_party(member), &player.client))
        return NEST_OK;
    member->is_due = false;
    enum nest_error error = sim_player_create(&player, now_ms, &member->player);
    if (member->party)
        member->party->players[place_in_party(member)] = member->player;
    if (error != NEST_OK || options->server_count == 1)
        return error;

    struct hopper_options hopper = {
        .player = member->player,
        .socket = group->socket,
        .client = player.client,
        .servers = swarm->servers,
        .server_count = options->server_count,
        .server = server,
        .hop_seconds = options->hop_seconds,
        .seed = ~player.bot.seed,
        .counters = swarm->counters,
    };
    member->hopper = hopper_create(&hopper, now_ms);
    return member->hopper ? NEST_OK : NEST_ERROR_NO_MEMORY;
}

static const char *hint_for(const struct nest_status *status) {
    if (status->error == NEST_ERROR_WRONG_KEY)
        return " (if you trust it, give its key with --server-key)";
    if (status->goodbye == NEST_GOODBYE_WRONG_SECRET)
        return " (for new guests, use an empty --identity-dir)";
    return "";
}

/* As it was typed, if it was. */
static const char *name_server(const struct swarm *swarm, const struct nest_client *client) {
    for (uint32_t i = 0; i < swarm->options->server_count; i++)
        if (sim_server_has(&swarm->servers[i], client) || sim_options_impair(swarm->options))
            return swarm->options->servers[i];
    return nest_client_address(client);
}

/* A thousand bots turned away for one reason make one line. */
static void explain_closing(struct swarm *swarm, const struct nest_client *client) {
    struct nest_status status;
    nest_client_status(client, &status);
    if (status.error == NEST_OK || swarm->reason_count == REASONS_MAX)
        return;
    char *reason = swarm->reasons[swarm->reason_count];
    snprintf(reason, REASON_SIZE, "%s %s: %s%s",
             nest_client_map(client) ? "was disconnected from" : "could not join",
             name_server(swarm, client), status.text, hint_for(&status));
    for (uint32_t i = 0; i < swarm->reason_count; i++)
        if (strcmp(swarm->reasons[i], reason) == 0)
            return;
    swarm->reason_count++;
    fprintf(stderr, "nestsim: a bot %s\n", reason);
}

/* This comes before the bot's first input, so it earns nothing that it cannot get back to. */
static bool keep_identity(struct swarm *swarm, uint32_t number, const struct nest_client *client) {
    struct identity *kept = &swarm->records.identities[number - 1], was = *kept;
    const uint8_t *secret = nest_client_secret(client), *key = nest_client_server_key(client);
    if (!secret)
        return true;
    kept->has_secret = true;
    memcpy(kept->secret, secret, IDENTITY_BYTES);
    if (key) {
        kept->has_server_key = true;
        memcpy(kept->server_key, key, IDENTITY_BYTES);
    }
    return !swarm->options->identity_directory || memcmp(kept, &was, sizeof was) == 0 ||
           identity_save(swarm->options->identity_directory, number, kept);
}

static bool give_up(enum nest_error error) {
    fprintf(stderr, "nestsim: cannot go on: %s\n", nest_error_text(error));
    return false;
}

static void remove_member(struct swarm *swarm, struct member *member) {
    if (sim_player_has_joined(member->player))
        swarm->stats.playing--;
    else
        swarm->stats.waiting--;
    hopper_destroy(member->hopper);
    sim_player_destroy(member->player);
    member->hopper = NULL;
    member->player = NULL;
    if (member->party)
        member->party->players[place_in_party(member)] = NULL;
}

/* Figures from a bot that has got round the relay would pass for those of a bad network. */
static bool is_behind_relay(const struct group *group, const struct member *member) {
    if (!group->relay || address_equal(nc_connection_server(sim_player_client(member->player)),
                                       relay_address(group->relay)))
        return true;
    fputs("nestsim: cannot go on: a bot was sent to another server of the fleet, and --latency, "
          "--jitter and --loss work with one server only; drop them, or use a server that stands "
          "alone\n",
          stderr);
    return false;
}

static bool step_sim_player(struct swarm *swarm, struct member *member, uint64_t now_ms) {
    struct sim_player *player = member->player;
    bool had_joined = sim_player_has_joined(player);
    struct hopper *hopper = member->hopper;
    if (hopper ? !hopper_step(hopper, now_ms) : !sim_player_step(player, now_ms))
        return give_up(NEST_ERROR_NO_MEMORY);
    if (!had_joined && sim_player_has_joined(player)) {
        if (!keep_identity(swarm, member->number, sim_player_client(player)))
            return false;
        swarm->tick_rate = nest_client_rules(sim_player_client(player))->tick_rate;
        swarm->stats.waiting--;
        swarm->stats.playing++;
    }
    if (hopper && hopper_refused_client(hopper))
        explain_closing(swarm, hopper_refused_client(hopper));
    if (sim_player_is_closed(player)) {
        explain_closing(swarm, sim_player_client(player));
        remove_member(swarm, member);
    }
    return true;
}

/* ---- Churn */

enum { NEW_GUEST_ONE_IN = 3, NAMED_ROOM_ONE_IN = 8, NAMED_ROOM_GUESTS = 4 };

/* Asked once a tick for each bot in play. It moves once in `churn_seconds`, on average. */
static enum churn_move next_move(struct swarm *swarm) {
    static const enum churn_move moves[] = {CHURN_QUIT, CHURN_QUIT, CHURN_DROP, CHURN_VANISH};
    if (rng_unit(&swarm->churn_rng) * swarm->options->churn_seconds * swarm->tick_rate >= 1)
        return CHURN_STAY;
    return moves[rng_below(&swarm->churn_rng, sizeof moves / sizeof *moves)];
}

/* Swaps the identity of a bot that has gone for that of a new guest, or of one who went earlier.
 * `room` gets the room that they ask for: empty for a public one. */
static void replace_guest(struct swarm *swarm, struct identity *identity,
                          char room[ROOM_NAME_SIZE]) {
    struct rng *rng = &swarm->churn_rng;
    struct identity *place = &swarm->away[rng_below(rng, swarm->options->bots)];
    struct identity returning = *place;
    *place = *identity;
    *identity = rng_below(rng, NEW_GUEST_ONE_IN) == 0 ? (struct identity){0} : returning;

    /* Each group of friends has a name of its own, so its room closes behind it. */
    room[0] = '\0';
    if (rng_below(rng, NAMED_ROOM_ONE_IN) == 0)
        snprintf(room, ROOM_NAME_SIZE, "party-%" PRIu32 "-%" PRIu32, (uint32_t)swarm->options->seed,
                 swarm->named_room_guests++ / NAMED_ROOM_GUESTS);
}

static void make_move(struct swarm *swarm, struct member *member, uint64_t now_ms) {
    member->move = swarm->is_leaving ? CHURN_QUIT : next_move(swarm);
    if (member->move == CHURN_QUIT)
        sim_player_retire(member->player, now_ms);
    if (member->move == CHURN_DROP || member->move == CHURN_VANISH)
        nc_reconnect_cut_link(sim_player_client(member->player));
    if (member->move == CHURN_VANISH)
        remove_member(swarm, member);
}

/* A bot that the server disconnected is not replaced, just as without --churn. */
static void churn_member(struct swarm *swarm, struct member *member, uint64_t now_ms) {
    if (member->player && member->move != CHURN_QUIT && sim_player_is_playing(member->player))
        make_move(swarm, member, now_ms);
    if (member->player || swarm->is_leaving ||
        (member->move != CHURN_QUIT && member->move != CHURN_VANISH))
        return;

    replace_guest(swarm, &swarm->records.identities[member->number - 1], member->room);
    member->move = CHURN_STAY;
    swarm->stats.waiting++;
    call_bot(swarm, member);
}

/* ---- A turn */

static void count_bytes(struct group *group, struct measures *measures) {
    const struct transport_stats *stats = &group->transport->stats;
    uint64_t header_bytes =
        group->transport->needs_urls ? IP_TCP_HEADER_BYTES : IP_UDP_HEADER_BYTES;
    uint64_t down = stats->bytes_received + header_bytes * stats->datagrams_received;
    uint64_t up = stats->bytes_sent + header_bytes * stats->datagrams_sent;
    measures->down_bytes += down - group->counted_down_bytes;
    measures->up_bytes += up - group->counted_up_bytes;
    group->counted_down_bytes = down;
    group->counted_up_bytes = up;
}

static bool flush_ledger(const struct swarm *swarm) {
    FILE *ledger = swarm->records.ledger;
    if (!ledger || (fflush(ledger) == 0 && !ferror(ledger)))
        return true;
    fprintf(stderr, "nestsim: --ledger: cannot write %s: %s\n", swarm->options->ledger,
            strerror(errno));
    return false;
}

/* A simulated player says where its parts are, so it is fetched a step before they are. */
static void prefetch_after(const struct group *group, const struct member *member) {
    ptrdiff_t left = group->members + group->started - member;
    if (left > 2)
        __builtin_prefetch(member[2].player);
    if (left > 1 && member[1].player)
        sim_player_prefetch(member[1].player);
}

static bool play_group(struct swarm *swarm, struct group *group, uint64_t now_us) {
    uint64_t now_ms = now_us / 1000;
    uint64_t joins_due =
        1 + (now_us - swarm->began_us) * swarm->options->joins_a_second / SECOND_US;
    while (!swarm->is_leaving && group->started < group->size && swarm->started < joins_due)
        add_member(swarm, &group->members[group->started++]);
    nest_socket_receive(group->socket, now_ms);
    swarm->have_all_joined |= swarm->stats.waiting == 0;
    for (struct member *member = group->members; member < group->members + group->started;
         member++) {
        prefetch_after(group, member);
        if (member->player &&
            (!is_behind_relay(group, member) || !step_sim_player(swarm, member, now_ms)))
            return false;
        if (swarm->away && swarm->have_all_joined)
            churn_member(swarm, member, now_ms);
        if (member->party && place_in_party(member) == 0)
            bot_party_watch(member->party, now_ms, swarm->counters);
        enum nest_error error =
            member->is_due ? start_sim_player(swarm, group, member, now_ms) : NEST_OK;
        if (error != NEST_OK)
            return give_up(error);
    }
    /* Before any order goes out, so that no egg is sold that the ledger has not heard of. */
    if (!flush_ledger(swarm))
        return false;
    nest_socket_flush(group->socket, now_ms);
    count_bytes(group, &swarm->counters->measures);
    return true;
}

bool swarm_take_turn(struct swarm *swarm) {
    uint64_t now_us = wait_until(swarm, (uint64_t)swarm->turn_due_us);
    double tick_us = (double)SECOND_US / swarm->tick_rate;
    double late_ticks = ((double)now_us - swarm->turn_due_us) / tick_us;
    if (late_ticks > 1)
        swarm->stats.late_turns++;
    if (late_ticks > CATCH_UP_TICKS_MAX) {
        swarm->stats.late_turns += (uint64_t)late_ticks * swarm->group_count;
        swarm->stats.turns += (uint64_t)late_ticks * swarm->group_count;
        swarm->turn_due_us += (double)(uint64_t)late_ticks * tick_us;
    }
    swarm->turn_due_us += tick_us / swarm->group_count;

    struct group *group = &swarm->groups[swarm->stats.turns++ % swarm->group_count];
    return play_group(swarm, group, now_us);
}

void swarm_stop_hopping(struct swarm *swarm) {
    for (uint32_t i = 0; i < swarm->options->bots; i++)
        if (swarm->members[i].hopper)
            hopper_stop_hopping(swarm->members[i].hopper);
}

bool swarm_is_moving(const struct swarm *swarm) {
    for (uint32_t i = 0; i < swarm->stats.parties; i++)
        if (swarm->parties[i].is_apart)
            return true;
    for (uint32_t i = 0; i < swarm->options->bots; i++)
        if (swarm->members[i].hopper && hopper_is_hopping(swarm->members[i].hopper))
            return true;
    return false;
}

uint32_t swarm_count_in_play(const struct swarm *swarm) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < swarm->options->bots; i++)
        count += swarm->members[i].player && sim_player_is_playing(swarm->members[i].player);
    return count;
}

uint32_t swarm_count_parties_together(const struct swarm *swarm) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < swarm->stats.parties; i++)
        count += swarm->parties[i].is_together;
    return count;
}

void swarm_leave(struct swarm *swarm) {
    swarm->is_leaving = true;
    swarm->stats.waiting -= swarm->options->bots - swarm->started;
    for (uint32_t i = 0; i < swarm->options->bots; i++) {
        struct member *member = &swarm->members[i];
        swarm->stats.waiting -= member->is_due;
        member->is_due = false;
        if (member->hopper)
            hopper_stop(member->hopper);
        /* One whose link we cut resumes first, or it would count as disconnected. */
        if (member->player && member->move == CHURN_STAY) {
            member->move = CHURN_QUIT;
            sim_player_retire(member->player, monotonic_ms());
        }
    }
}

struct swarm_stats swarm_stats(const struct swarm *swarm) {
    return swarm->stats;
}
