#include "server/accounts/bans.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/game/settings.h"
#include "server/store/store.h"
#include "server/util/duration.h"
#include "server/util/log.h"
#include "server/util/rate.h"

enum { CLOCK_SLACK_MS = 2000, CLOCK_SETTLE_MS = MINUTE_MS };
enum { SHARED_CLOCK_READ_MS = CLOCK_SETTLE_MS / 2 };

/* With this many, room matters more than the chance that the clock is wrong. */
enum { BANS_CROWDED = 4000 };

/* Bans go by the wall clock, or in a fleet by the database's. But a clock can be wrong, so when it
 * jumps they keep the old time until the new one has held for a while. Offsets are from now_ms. */
struct ban_clock {
    int64_t offset_ms, read_offset_ms; /* as believed, and as last read */
    uint64_t read_ms, jumped_ms;
    int64_t set_unix_ms;    /* when it was last set outright; 0 until the first reading */
    int64_t agreed_unix_ms; /* when a reading last agreed with it */
};

struct bans {
    const struct context *context;
    struct ban_list *list;
    uint64_t version; /* in a fleet: one more than that of the list, or 0 if that is not known */
    struct ban_clock clock;
    uint32_t requests_waiting; /* that may add to the list */
    bool is_clearing, is_loading;
    struct ban_request clearing;

    /* For the tick to enforce: the list from this index on, and these requests. */
    uint32_t first_new;
    struct ban_request *imposed;
};

struct bans *bans_create(const struct context *context, struct ban_list *list) {
    struct bans *bans = malloc(sizeof *bans);
    if (bans)
        *bans = (struct bans){context, list, .first_new = BANS_MAX};
    return bans;
}

void bans_destroy(struct bans *bans) {
    free(bans);
}

int64_t bans_unix_ms(const struct bans *bans, uint64_t now_ms) {
    const struct ban_clock *clock = &bans->clock;
    return (int64_t)now_ms +
           (clock->set_unix_ms ? clock->offset_ms : bans->context->unix_offset_ms);
}

static int64_t present_unix_ms(const struct bans *bans) {
    return bans_unix_ms(bans, bans->context->now_ms);
}

static uint32_t ban_count(const struct bans *bans) {
    return bans->list ? bans->list->count : 0;
}

static bool is_same_subject(struct ban_subject a, struct ban_subject b) {
    return a.player == b.player && network_equal(a.range, b.range);
}

static struct ban *find(const struct bans *bans, struct ban_subject subject) {
    for (uint32_t i = 0; i < ban_count(bans); i++) {
        struct ban *ban = &bans->list->bans[i];
        if (is_same_subject(ban->subject, subject))
            return ban;
    }
    return NULL;
}

const struct ban *bans_find(const struct bans *bans, struct ban_subject subject) {
    return find(bans, subject);
}

void bans_forget_name(struct bans *bans, uint64_t player) {
    struct ban *ban = find(bans, (struct ban_subject){.player = player});
    if (ban)
        memset(ban->name, 0, sizeof ban->name);
}

/* ---- Enforcing */

/* Behind a proxy is everybody. */
bool bans_cover(const struct bans *bans, const struct ban *ban, struct ip host,
                const struct credential *player) {
    if (ban->subject.player == 0)
        return ban->subject.range.prefix_bits != 0 && network_contains(ban->subject.range, host) &&
               !network_list_contains(bans->context->settings->limits.proxies, host);
    return player && memcmp(player, &ban->credential, sizeof *player) == 0;
}

/* Of several, the one that ends last, so that the time a player is told is the time to wait. */
static const struct ban *in_force(const struct bans *bans, struct ip host,
                                  const struct credential *player) {
    const struct ban *longest = NULL;
    for (uint32_t i = 0; i < ban_count(bans); i++) {
        const struct ban *ban = &bans->list->bans[i];
        if (!ban_has_lapsed(ban, longest ? longest->expires_unix_ms : present_unix_ms(bans)) &&
            bans_cover(bans, ban, host, player))
            longest = ban;
    }
    return longest;
}

bool bans_check(const struct bans *bans, struct ip host, const struct credential *player,
                struct ban_notice *notice) {
    const struct ban *ban = in_force(bans, host, player);
    if (!ban)
        return false;
    char left[DURATION_TEXT_SIZE] = "";
    notice->seconds_left = -1;
    if (ban->expires_unix_ms != BAN_FOREVER) {
        notice->seconds_left = duration_seconds(ban->expires_unix_ms - present_unix_ms(bans));
        duration_format(notice->seconds_left, left);
    }
    snprintf(notice->text, sizeof notice->text, "%s banned from this server%s%s.%s%s",
             ban->subject.player != 0 ? "You are" : "Your address is",
             left[0] ? " for another " : "", left, ban->reason[0] ? " Reason: " : "", ban->reason);
    return true;
}

static void enforce_from(struct bans *bans, uint32_t first) {
    if (first < bans->first_new)
        bans->first_new = first;
}

const struct ban *bans_take_new(struct bans *bans) {
    while (bans->first_new < ban_count(bans)) {
        const struct ban *ban = &bans->list->bans[bans->first_new++];
        if (!ban_has_lapsed(ban, present_unix_ms(bans)))
            return ban;
    }
    bans->first_new = BANS_MAX;
    return NULL;
}

struct ban_request *bans_take_imposed(struct bans *bans) {
    struct ban_request *request = bans->imposed;
    if (request)
        bans->imposed = request->next;
    return request;
}

void bans_follow_replacement(struct bans *bans, const struct store_job *job) {
    struct ban *ban = find(bans, (struct ban_subject){.player = job->replacement.player});
    if (ban)
        ban->credential = job->replacement.next;
}

/* ---- The clock */

static void free_request(struct ban_request *request) {
    free(request);
}

/* Those imposed since the jump go by the old time, and must last as long by the new. */
static void redate_recent(struct bans *bans, int64_t step_ms) {
    for (uint32_t i = 0; i < ban_count(bans); i++) {
        struct ban ban = bans->list->bans[i];
        if (ban.expires_unix_ms == BAN_FOREVER ||
            ban.created_unix_ms <= bans->clock.agreed_unix_ms ||
            ban.created_unix_ms > present_unix_ms(bans))
            continue;
        ban.created_unix_ms += step_ms;
        ban.expires_unix_ms += step_ms;
        struct ban_request *request = malloc(sizeof *request);
        if (!request)
            return;
        *request = (struct ban_request){.ban = ban, .done = free_request};
        if (!bans_impose(bans, request))
            free(request);
    }
}

static void read_clock(struct bans *bans, int64_t unix_ms) {
    struct ban_clock *clock = &bans->clock;
    int64_t offset_ms = unix_ms - (int64_t)bans->context->now_ms,
            step_ms = offset_ms - clock->offset_ms;
    if (llabs(offset_ms - clock->read_offset_ms) > CLOCK_SLACK_MS)
        clock->jumped_ms = bans->context->now_ms;
    clock->read_offset_ms = offset_ms;
    clock->read_ms = bans->context->now_ms;

    bool is_first = clock->set_unix_ms == 0;
    bool has_jumped = !is_first && llabs(step_ms) > CLOCK_SLACK_MS;
    if (has_jumped && bans->context->now_ms - clock->jumped_ms < CLOCK_SETTLE_MS)
        return;
    if (has_jumped) {
        log_info("bans: the clock has been set by %+.0f s, and they now go by the new time",
                 (double)step_ms / SECOND_MS);
        redate_recent(bans, step_ms);
    }
    clock->offset_ms = offset_ms;
    clock->agreed_unix_ms = unix_ms;
    if (is_first || has_jumped) {
        clock->set_unix_ms = unix_ms;
        enforce_from(bans, 0);
    }
}

uint64_t bans_max_sleep_ms(const struct bans *bans) {
    const struct ban_clock *clock = &bans->clock;
    return clock->read_offset_ms != clock->offset_ms ? CLOCK_SETTLE_MS : UINT64_MAX;
}

/* In a fleet the database's comes with each reload. */
static void read_own_clock(struct bans *bans) {
    if (!bans->context->is_in_fleet)
        read_clock(bans, context_unix_ms(bans->context));
}

/* ---- Changing the list */

static void remove_subject(struct bans *bans, struct ban_subject subject) {
    struct ban *ban = find(bans, subject);
    if (!ban)
        return;
    struct ban_list *list = bans->list;
    list->count--;
    memmove(ban, ban + 1, (size_t)(list->bans + list->count - ban) * sizeof *ban);
}

static void submit(struct bans *bans, struct ban_request *request, struct store_job job) {
    request->bans = bans;
    request->players_disconnected = 0;
    request->job = job;
    store_submit(bans->context->store, &request->job);
}

static void imposed(struct store_job *job) {
    struct ban_request *request = (struct ban_request *)job;
    struct bans *bans = request->bans;
    bans->requests_waiting--;
    read_own_clock(bans);
    if (job->status != STORE_OK) {
        request->done(request);
        return;
    }
    remove_subject(bans, request->ban.subject);
    /* Other servers' bans may have filled it meanwhile, but then it is due to be reloaded. */
    if (bans->list->count < BANS_MAX)
        bans->list->bans[bans->list->count++] = request->ban;
    request->next = bans->imposed;
    bans->imposed = request;
}

/* A ban that is to be replaced can go meanwhile, so every waiting request counts as a new one. */
bool bans_impose(struct bans *bans, struct ban_request *request) {
    uint32_t others = bans->list->count - (find(bans, request->ban.subject) != NULL);
    if (others + bans->requests_waiting >= BANS_MAX)
        return false;
    bans->requests_waiting++;
    submit(bans, request, (struct store_job){STORE_BAN, imposed, .ban = &request->ban});
    return true;
}

static void lifted(struct store_job *job) {
    struct ban_request *request = (struct ban_request *)job;
    if (job->status == STORE_OK)
        remove_subject(request->bans, request->ban.subject);
    request->done(request);
}

void bans_lift(struct bans *bans, struct ban_request *request) {
    submit(bans, request,
           (struct store_job){STORE_UNBAN, lifted, .subject_to_unban = request->ban.subject});
}

static bool is_cleared_by(const struct ban *ban, const struct store_job *job) {
    return ban->expires_unix_ms >= job->lapsed_since_unix_ms &&
           ban_has_lapsed(ban, job->lapsed_by_unix_ms);
}

static void cleared(struct store_job *job) {
    struct bans *bans = ((struct ban_request *)job)->bans;
    bans->is_clearing = false;
    if (job->status != STORE_OK)
        return;
    struct ban_list *list = bans->list;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (!is_cleared_by(&list->bans[i], job))
            list->bans[kept++] = list->bans[i];
    list->count = kept;
}

/* Only those that were seen to run out. One that the clock was set past is kept, though not
 * enforced, as the clock may yet be set right. */
void bans_sweep(struct bans *bans) {
    read_own_clock(bans);
    const struct ban_clock *clock = &bans->clock;
    struct store_job job = {STORE_CLEAR_BANS, cleared,
                            .lapsed_since_unix_ms =
                                ban_count(bans) < BANS_CROWDED ? clock->set_unix_ms : 0,
                            .lapsed_by_unix_ms = clock->agreed_unix_ms};
    bool has_any_lapsed = false;
    for (uint32_t i = 0; i < ban_count(bans); i++)
        has_any_lapsed |= is_cleared_by(&bans->list->bans[i], &job);
    if (!has_any_lapsed || bans->is_clearing || bans->context->is_stopping)
        return;
    bans->is_clearing = true;
    submit(bans, &bans->clearing, job);
}

/* ---- Other servers' changes */

struct reload {
    struct store_job job;
    struct bans *bans;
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
    struct bans *bans = reload->bans;
    struct ban_list *list = bans->list;
    bans->is_loading = false;
    if (job->status == STORE_OK) {
        uint32_t known = count_known(list, &reload->list);
        bans->version = reload->version + 1;
        list->count = reload->list.count;
        memcpy(list->bans, reload->list.bans, list->count * sizeof *list->bans);
        read_clock(bans, reload->list.read_unix_ms);
        enforce_from(bans, known);
    }
    free(reload);
}

void bans_forget_version(struct bans *bans) {
    bans->version = 0;
}

void bans_follow(struct bans *bans, uint64_t version) {
    bool is_current = bans->version == version + 1 &&
                      bans->context->now_ms - bans->clock.read_ms < SHARED_CLOCK_READ_MS;
    if (!bans->list || bans->is_loading || is_current)
        return;
    struct reload *reload = calloc(1, sizeof *reload);
    if (!reload)
        return;
    reload->job = (struct store_job){STORE_LOAD_BANS, reloaded, .bans = &reload->list};
    reload->bans = bans;
    reload->version = version;
    bans->is_loading = true;
    store_submit(bans->context->store, &reload->job);
}
