/* What the parts of the server share. Nothing outside server/net/ includes this.
 *
 * A connection is a link to a client. An account is a player's profile in memory, and a member is
 * their place in a match. A match is a room together with its members and what they have been shown
 * of it. */
#ifndef SERVER_CORE_STATE_H
#define SERVER_CORE_STATE_H

#include <sys/queue.h>

#include "proto/wire.h"
#include "server/accounts/bans.h"
#include "server/core/counters.h"
#include "server/core/server.h"
#include "server/game/base.h"
#include "server/match/world_version.h"
#include "server/net/input_queue.h"
#include "server/replicate/scene.h"
#include "server/util/rate.h"

#define GOODBYE(reason) NEST__GOODBYE__REASON__##reason
#define ADMITTED GOODBYE(UNSPECIFIED)

enum { ACCOUNT_BUCKETS = 4096 };

struct connection {
    bool is_open, is_sealed, is_welcomed, awaits_leaderboard;
    uint32_t link;
    struct address address;
    uint64_t heard_ms;
    struct bucket reliable_messages, other_messages, bad_messages, leaderboards;
    size_t unreliable_max_bytes;
    uint32_t view_age_max_ticks; /* that its measured round trip would explain */

    /* From the join on. */
    struct member *member;
    struct viewer *viewer;
    uint32_t acknowledged_tick; /* the viewer is told when it is next at work, and in the cache */
    struct seal seal;
    struct input_queue inputs;

    /* Until then. */
    struct login *login;
    uint64_t waiting_since_ms;
    struct {
        bool is_resumed, has_secret, is_secret_replaced;
        uint8_t secret[SECRET_BYTES];
    } welcome;
};

/* Who is to hear of a write, once it is durable. */
struct write_cause {
    enum { WRITE_FOR_EARNINGS, WRITE_FOR_DELIVERY, WRITE_FOR_ORDER, WRITE_FOR_GIFT } kind;
    bool is_inherited; /* from the last run, through a save */
    uint32_t order, connection_count;
    enum outcome outcome; /* of the order */
    int64_t coins_given, speed_given;
    struct grant *grant;
};

struct pending_write {
    struct store_job job;
    STAILQ_ENTRY(pending_write) place;
    struct server *server;
    struct account *account;
    struct write_cause cause;
};

struct account {
    struct account *next; /* in its bucket */
    struct credential credential;
    uint8_t ticket[TICKET_BYTES];
    struct member *member;
    uint32_t connection_count; /* how many have had it; tells one from the next */
    uint64_t fence;            /* in a fleet: under which this server holds the profile */
    uint64_t admitted_ms;      /* when its player last joined or resumed */
    bool is_abandoned;
    bool is_revoked; /* its secret has been replaced, so it only finishes its saves */

    struct profile live;    /* what the rules go by */
    struct profile durable; /* what the store has, and so what its player may be told is theirs */
    bool has_unwritten_changes;
    STAILQ_HEAD(, pending_write) writes; /* between the two, oldest first */
    uint32_t writes_waiting, orders_waiting;
    int64_t coins_before_orders; /* shown while orders wait, as a sale may yet come to nothing */
    uint64_t written_ms;

    struct penalty_timers penalties; /* that the last character left with */
    uint64_t left_ms;
};

/* The room hears of a new member on its next step, and likewise of one whose grace has run out. */
struct member {
    struct match *match;
    uint32_t seat;
    struct account *account;
    struct connection *connection; /* NULL while the link is lost */
    uint32_t host;                 /* of its latest connection */
    uint64_t grace_until_ms;
    enum outcome known_refusal; /* server_pickup_refusal, as the room was last told */
    bool stats_changed, is_to_die;
    bool is_awaited; /* told to hold on through a restart, and their room has not yet gone on */
    bool is_kicked;  /* and still here, as their room has yet to step */
    uint32_t unsettled_ticks, unsettled_treadmill_ticks;
    int64_t unix_offset_ms; /* the server's, as it was when they connected */
};

struct match {
    struct match *next;
    char name[ROOM_NAME_SIZE];
    uint64_t instance; /* the first half of the id of every egg delivered here */
    bool is_public;    /* strangers are placed here */
    uint32_t member_count;
    struct member *members[ROOM_SIZE_MAX]; /* by seat */
    struct world_version *world_version;
    struct event_log *story; /* kept only until `watched_until_ms` */
    uint64_t watched_until_ms;
    uint32_t patches_heard;
    struct {
        enum { PAUSE_NONE, PAUSE_GATHERING, PAUSE_BRIEFING } phase;
        uint64_t since_ms, until_ms;
    } pause;
    struct {
        struct recording *file; /* NULL while there is none */
        uint64_t due_ms;        /* for its next flush, or else for another try */
        size_t opening_bytes;
        uint32_t outcomes_told[ROOM_SIZE_MAX]; /* since the last flush, a bit for each */
        uint32_t reload_count;
        struct record_settings limits; /* that it began under */
        bool is_stale;                 /* they have changed since */
    } recording;
    struct scene *scene;
    struct room room;
};

struct recorder {
    struct record_sink *sink;
    uint64_t turn_tick;
    uint32_t turns_taken; /* to begin a file, in that tick */

    /* The text that was last asked for, and what it was made from. */
    struct {
        char *text;
        const struct world *world;
        struct settings settings;
        uint32_t reload_count;
    } rules;
};

struct server {
    const struct settings *settings; /* always points to `own_settings` */
    struct settings own_settings;
    uint32_t reload_count;
    struct world_version *world_version; /* for new rooms */
    struct transport *transport;
    struct store *store;
    const struct noise_key_pair *key;
    const struct token_checker *tokens;
    struct rng seeds;
    uint64_t now_ms, swept_ms;
    int64_t unix_offset_ms;
    bool is_stopping, is_draining, is_overloaded;
    uint32_t hold_seconds; /* while it stops: how long clients should wait for the next run */
    struct {
        bool has_deadline; /* and so pickups are refused, and players moved on */
        bool has_warned;   /* that there is nowhere to move them to */
        uint64_t until_ms;
    } drain;
    struct fleet *fleet; /* NULL unless the database is shared */
    struct server_stats stats;
    struct counters tally;
    struct recorder recorder;

    struct connection *connections; /* by link */
    uint32_t *hosts;                /* by link, 0 if closed; kept apart to be quick to count */
    struct match *matches;
    uint32_t public_rooms_opened;
    struct address_buckets named_rooms, new_guests;
    struct account *accounts[ACCOUNT_BUCKETS];
    uint32_t account_count, writes_waiting, inherited_writes_waiting;
    bool has_account_to_release; /* perhaps; somebody may be waiting for it on another server */

    struct {
        int64_t halted_unix_ms;
        uint32_t room_count, players_awaited, players_back;
    } pause;

    struct {
        TAILQ_HEAD(, login) queue;
        double credit;
    } logins;

    struct {
        struct ban_list *list;
        uint32_t orders_waiting; /* that may add to it */
        bool is_clearing, is_loading;
        uint64_t
            version; /* in a fleet: one more than that of the list, or 0 if that is not known */
        struct ban_order clearing;
        struct ban_clock clock;
    } bans;

    struct {
        bool is_being_fetched;
        uint64_t fresh_until_ms;
        uint32_t count;
        struct player_summary list[LEADERS_MAX];
    } leaders;

    /* Scratch space, which holds nothing from one call to the next. */
    struct arena incoming, outgoing;
    struct command commands[COMMANDS_MAX];
    struct game_events events;
    struct snapshot_writer snapshot;
    uint8_t packet[SERVER_MESSAGE_MAX_BYTES - SEAL_OVERHEAD_BYTES];
    uint8_t sealed[SERVER_MESSAGE_MAX_BYTES];
    uint8_t unsealed[CLIENT_MESSAGE_MAX_BYTES + SEAL_OVERHEAD_BYTES];
};

static inline int64_t server_unix_ms(const struct server *server) {
    return (int64_t)server->now_ms + server->unix_offset_ms;
}

/* P5. The clock that their eggs grow by. Like their client's copy, it takes no step during play. */
static inline int64_t member_unix_ms(const struct server *server, const struct member *member) {
    return (int64_t)server->now_ms + member->unix_offset_ms;
}

static inline const struct settings *
server_settings_for(const struct server *server, const struct world_version *world_version) {
    return world_version->settings ? world_version->settings : server->settings;
}

/* While it is, nothing new is taken on. Eggs already in hand can still be delivered, so the queue
 * is bounded by store.queue_size and one more for each player. */
static inline bool server_store_is_busy(const struct server *server) {
    return store_jobs_waiting(server->store) >= server->settings->store.queue_size;
}

/* Why nobody at all may pick up an egg, or OUTCOME_DONE. */
static inline enum outcome server_pickup_refusal(const struct server *server) {
    if (server->drain.has_deadline)
        return OUTCOME_DRAINING;
    return server_store_is_busy(server) ? OUTCOME_STORE_BUSY : OUTCOME_DONE;
}

/* For building the next message in. Whatever was built before is gone. */
static inline struct arena *server_fresh_arena(struct server *server) {
    server->outgoing.used = 0;
    return &server->outgoing;
}

static inline const char *member_name(const struct member *member) {
    return member->account->live.name;
}

#endif
