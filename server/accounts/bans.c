#include "server/accounts/bans.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/match/member.h"
#include "server/net/connection.h"
#include "server/util/duration.h"
#include "server/util/log.h"

enum { CLOCK_SLACK_MS = 2000, CLOCK_PATIENCE_MS = MINUTE_MS };
enum { SHARED_CLOCK_READ_MS = CLOCK_PATIENCE_MS / 2 };

/* With this many, room matters more than the chance that the clock is wrong. */
enum { BANS_CROWDED = 4000 };

int64_t bans_unix_ms(const struct server *server, uint64_t now_ms) {
    const struct ban_clock *clock = &server->bans.clock;
    return (int64_t)now_ms + (clock->set_unix_ms ? clock->offset_ms : server->unix_offset_ms);
}

static int64_t present_unix_ms(const struct server *server) {
    return bans_unix_ms(server, server->now_ms);
}

static uint32_t ban_count(const struct server *server) {
    return server->bans.list ? server->bans.list->count : 0;
}

static bool is_same_subject(struct ban_subject a, struct ban_subject b) {
    return a.player == b.player && a.network == b.network && a.prefix_bits == b.prefix_bits;
}

static struct ban *find(const struct server *server, struct ban_subject subject) {
    for (uint32_t i = 0; i < ban_count(server); i++) {
        struct ban *ban = &server->bans.list->bans[i];
        if (is_same_subject(ban->subject, subject))
            return ban;
    }
    return NULL;
}

const struct ban *bans_find(const struct server *server, struct ban_subject subject) {
    return find(server, subject);
}

void bans_forget_name(struct server *server, uint64_t player) {
    struct ban *ban = find(server, (struct ban_subject){.player = player});
    if (ban)
        memset(ban->name, 0, sizeof ban->name);
}

/* ---- Enforcing */

static bool covers(const struct ban *ban, uint32_t host, const struct credential *player) {
    if (ban->subject.player == 0)
        return (host & prefix_mask(ban->subject.prefix_bits)) == ban->subject.network;
    return player && memcmp(player, &ban->credential, sizeof *player) == 0;
}

/* Of several, the one that ends last, so that the time a player is told is the time to wait. */
static const struct ban *in_force(const struct server *server, uint32_t host,
                                  const struct credential *player) {
    const struct ban *longest = NULL;
    for (uint32_t i = 0; i < ban_count(server); i++) {
        const struct ban *ban = &server->bans.list->bans[i];
        if (!ban_has_lapsed(ban, longest ? longest->expires_unix_ms : present_unix_ms(server)) &&
            covers(ban, host, player))
            longest = ban;
    }
    return longest;
}

bool bans_cover(const struct server *server, const struct member *member) {
    return in_force(server, member->host, &member->account->credential) != NULL;
}

bool bans_turn_away(struct server *server, struct connection *connection,
                    const struct credential *player) {
    const struct ban *ban = in_force(server, connection->address.host, player);
    if (!ban)
        return false;
    char left[DURATION_TEXT_SIZE] = "";
    if (ban->expires_unix_ms != BAN_FOREVER)
        duration_format(duration_seconds(ban->expires_unix_ms - present_unix_ms(server)), left);
    char text[sizeof "Your address is banned from this server for another . Reason: " +
              sizeof left + BAN_REASON_SIZE];
    snprintf(text, sizeof text, "%s banned from this server%s%s.%s%s",
             ban->subject.player != 0 ? "You are" : "Your address is",
             left[0] ? " for another " : "", left, ban->reason[0] ? " Reason: " : "", ban->reason);
    connection_end_saying(server, connection, GOODBYE(BANNED), text);
    return true;
}

/* Characters that wait for a lost link go too. */
static uint32_t end_play(struct server *server, const struct ban *ban) {
    uint32_t ended = 0;
    for (struct match *match = server->matches; match; match = match->next) {
        for (uint32_t seat = 0; seat < match->room.seat_count; seat++) {
            struct member *member = match->members[seat];
            if (!member || !covers(ban, member->host, &member->account->credential))
                continue;
            if (member->connection)
                bans_turn_away(server, member->connection, &member->account->credential);
            member_expel(server, member, GOODBYE(BANNED));
            ended++;
        }
    }
    return ended;
}

static void enforce_from(struct server *server, uint32_t first) {
    for (uint32_t i = first; i < ban_count(server); i++)
        if (!ban_has_lapsed(&server->bans.list->bans[i], present_unix_ms(server)))
            end_play(server, &server->bans.list->bans[i]);
}

void bans_replace_credential(struct server *server, uint64_t player,
                             const struct credential *credential) {
    struct ban *ban = find(server, (struct ban_subject){.player = player});
    if (ban)
        ban->credential = *credential;
}

/* ---- The clock */

static void free_order(struct ban_order *order) {
    free(order);
}

/* Those imposed since the jump go by the old time, and must last as long by the new. */
static void redate_recent(struct server *server, int64_t step_ms) {
    for (uint32_t i = 0; i < ban_count(server); i++) {
        struct ban ban = server->bans.list->bans[i];
        if (ban.expires_unix_ms == BAN_FOREVER ||
            ban.created_unix_ms <= server->bans.clock.agreed_unix_ms ||
            ban.created_unix_ms > present_unix_ms(server))
            continue;
        ban.created_unix_ms += step_ms;
        ban.expires_unix_ms += step_ms;
        struct ban_order *order = malloc(sizeof *order);
        if (!order)
            return;
        *order = (struct ban_order){.ban = ban, .done = free_order};
        if (!bans_impose(server, order))
            free(order);
    }
}

static void read_clock(struct server *server, int64_t unix_ms) {
    struct ban_clock *clock = &server->bans.clock;
    int64_t offset_ms = unix_ms - (int64_t)server->now_ms, step_ms = offset_ms - clock->offset_ms;
    if (llabs(offset_ms - clock->read_offset_ms) > CLOCK_SLACK_MS)
        clock->jumped_ms = server->now_ms;
    clock->read_offset_ms = offset_ms;
    clock->read_ms = server->now_ms;

    bool is_first = clock->set_unix_ms == 0;
    bool has_jumped = !is_first && llabs(step_ms) > CLOCK_SLACK_MS;
    if (has_jumped && server->now_ms - clock->jumped_ms < CLOCK_PATIENCE_MS)
        return;
    if (has_jumped) {
        log_info("bans: the clock has been set by %+.0f s, and they now go by the new time",
                 (double)step_ms / SECOND_MS);
        redate_recent(server, step_ms);
    }
    clock->offset_ms = offset_ms;
    clock->agreed_unix_ms = unix_ms;
    if (is_first || has_jumped) {
        clock->set_unix_ms = unix_ms;
        enforce_from(server, 0);
    }
}

uint64_t bans_rest_ms(const struct server *server) {
    const struct ban_clock *clock = &server->bans.clock;
    return clock->read_offset_ms != clock->offset_ms ? CLOCK_PATIENCE_MS : UINT64_MAX;
}

/* In a fleet the database's comes with each reload. */
static void read_own_clock(struct server *server) {
    if (!server->fleet)
        read_clock(server, server_unix_ms(server));
}

/* ---- Changing the list */

static void remove_subject(struct server *server, struct ban_subject subject) {
    struct ban *ban = find(server, subject);
    if (!ban)
        return;
    struct ban_list *list = server->bans.list;
    list->count--;
    memmove(ban, ban + 1, (size_t)(list->bans + list->count - ban) * sizeof *ban);
}

static void submit(struct server *server, struct ban_order *order, struct store_job job) {
    order->server = server;
    order->players_ended = 0;
    order->job = job;
    store_submit(server->store, &order->job);
}

static void imposed(struct store_job *job) {
    struct ban_order *order = (struct ban_order *)job;
    struct server *server = order->server;
    server->bans.orders_waiting--;
    read_own_clock(server);
    if (job->status == STORE_OK) {
        remove_subject(server, order->ban.subject);
        /* Other servers' bans may have filled it meanwhile, but then it is due to be reloaded. */
        if (server->bans.list->count < BANS_MAX)
            server->bans.list->bans[server->bans.list->count++] = order->ban;
        order->players_ended = end_play(server, &order->ban);
    }
    order->done(order);
}

/* A ban that is to be replaced can go meanwhile, so every waiting order is counted as a new one. */
bool bans_impose(struct server *server, struct ban_order *order) {
    uint32_t others = server->bans.list->count - (find(server, order->ban.subject) != NULL);
    if (others + server->bans.orders_waiting >= BANS_MAX)
        return false;
    server->bans.orders_waiting++;
    submit(server, order, (struct store_job){STORE_BAN, imposed, .ban = &order->ban});
    return true;
}

static void lifted(struct store_job *job) {
    struct ban_order *order = (struct ban_order *)job;
    if (job->status == STORE_OK)
        remove_subject(order->server, order->ban.subject);
    order->done(order);
}

void bans_lift(struct server *server, struct ban_order *order) {
    submit(server, order,
           (struct store_job){STORE_UNBAN, lifted, .subject_to_unban = order->ban.subject});
}

static bool is_cleared_by(const struct ban *ban, const struct store_job *job) {
    return ban->expires_unix_ms >= job->lapsed_since_unix_ms &&
           ban_has_lapsed(ban, job->lapsed_by_unix_ms);
}

static void cleared(struct store_job *job) {
    struct server *server = ((struct ban_order *)job)->server;
    server->bans.is_clearing = false;
    if (job->status != STORE_OK)
        return;
    struct ban_list *list = server->bans.list;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (!is_cleared_by(&list->bans[i], job))
            list->bans[kept++] = list->bans[i];
    list->count = kept;
}

/* Only those that were seen to run out. One that the clock was set past is kept, though not
 * enforced, as the clock may yet be set right. */
void bans_sweep(struct server *server) {
    read_own_clock(server);
    const struct ban_clock *clock = &server->bans.clock;
    struct store_job job = {STORE_CLEAR_BANS, cleared,
                            .lapsed_since_unix_ms =
                                ban_count(server) < BANS_CROWDED ? clock->set_unix_ms : 0,
                            .lapsed_by_unix_ms = clock->agreed_unix_ms};
    bool has_any_lapsed = false;
    for (uint32_t i = 0; i < ban_count(server); i++)
        has_any_lapsed |= is_cleared_by(&server->bans.list->bans[i], &job);
    if (!has_any_lapsed || server->bans.is_clearing || server->is_stopping)
        return;
    server->bans.is_clearing = true;
    submit(server, &server->bans.clearing, job);
}

/* ---- Other servers' changes */

struct reload {
    struct store_job job;
    struct server *server;
    uint64_t version;
    struct ban_list list;
};

static bool is_same(const struct ban *a, const struct ban *b) {
    return a->created_unix_ms == b->created_unix_ms && a->expires_unix_ms == b->expires_unix_ms &&
           is_same_subject(a->subject, b->subject) &&
           memcmp(&a->credential, &b->credential, sizeof a->credential) == 0;
}

/* Both lists are oldest first, so the bans that are not new come first, and in the same order. */
static uint32_t count_known(const struct ban_list *old, const struct ban_list *fresh) {
    uint32_t known = 0;
    for (uint32_t i = 0; i < old->count && known < fresh->count; i++)
        known += is_same(&old->bans[i], &fresh->bans[known]);
    return known;
}

static void reloaded(struct store_job *job) {
    struct reload *reload = (struct reload *)job;
    struct server *server = reload->server;
    struct ban_list *list = server->bans.list;
    server->bans.is_loading = false;
    if (job->status == STORE_OK) {
        uint32_t known = count_known(list, &reload->list);
        server->bans.version = reload->version + 1;
        list->count = reload->list.count;
        memcpy(list->bans, reload->list.bans, list->count * sizeof *list->bans);
        read_clock(server, reload->list.read_unix_ms);
        enforce_from(server, known);
    }
    free(reload);
}

void bans_follow(struct server *server, uint64_t version) {
    bool is_current = server->bans.version == version + 1 &&
                      server->now_ms - server->bans.clock.read_ms < SHARED_CLOCK_READ_MS;
    if (!server->bans.list || server->bans.is_loading || is_current)
        return;
    struct reload *reload = calloc(1, sizeof *reload);
    if (!reload)
        return;
    reload->job = (struct store_job){STORE_LOAD_BANS, reloaded, .bans = &reload->list};
    reload->server = server;
    reload->version = version;
    server->bans.is_loading = true;
    store_submit(server->store, &reload->job);
}
