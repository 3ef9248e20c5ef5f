#include "server/accounts/account.h"

#include <assert.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "proto/prefetch.h"
#include "server/accounts/names.h"
#include "server/game/base.h"
#include "server/util/log.h"
#include "server/util/rate.h"

/* A ticket begins as its account's credential does, so one table finds both. */
enum { BUCKETS = 4096, BUCKET_KEY_BYTES = 2 };

struct pending_write {
    struct store_job job;
    STAILQ_ENTRY(pending_write) place;
    struct account *account;
    struct write_cause cause;
    char texts[]; /* its mod state, and those of its event */
};

struct pending_release {
    struct store_job job;
    LIST_ENTRY(pending_release) place;
};

struct queued_event {
    struct account_event event;
    STAILQ_ENTRY(queued_event) place;
};

struct account {
    bool has_unwritten_changes, has_unwritten_mod_state;
    uint64_t written_ms;
    struct accounts *all;
    struct account *next; /* in its bucket */
    struct account_info info;
    STAILQ_HEAD(, pending_write) writes; /* oldest first */
    int64_t coins_before_orders;
    struct penalty_timers penalties;
    uint64_t left_ms;
    int pins;
};

struct accounts {
    const struct context *context;
    struct account_counters counters;
    uint32_t seated_count;
    bool has_one_to_release;
    LIST_HEAD(, pending_release) releases;
    STAILQ_HEAD(, queued_event) events;
    struct account *buckets[BUCKETS];
};

/* The kind keeps an account's name from ever hashing as some guest's secret. A secret is 256 random
 * bits, so a slow hash would add nothing. */
static struct credential credential_of(const char *kind, const void *proof, size_t size) {
    struct credential credential;
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, (const uint8_t *)kind, strlen(kind) + 1);
    crypto_hash_sha256_update(&state, proof, size);
    crypto_hash_sha256_final(&state, credential.hash);
    return credential;
}

struct credential credential_of_secret(const uint8_t secret[SECRET_BYTES]) {
    return credential_of("guest", secret, SECRET_BYTES);
}

struct credential credential_of_account(const char *name) {
    return credential_of("account", name, strlen(name));
}

struct accounts *accounts_create(const struct context *context) {
    struct accounts *all = calloc(1, sizeof *all);
    if (!all)
        return NULL;
    all->context = context;
    LIST_INIT(&all->releases);
    STAILQ_INIT(&all->events);
    return all;
}

const struct account_counters *accounts_counters(const struct accounts *all) {
    return &all->counters;
}

const struct account_info *account_info(const struct account *account) {
    return &account->info;
}

void account_prefetch(const struct account *account) {
    prefetch(&account->has_unwritten_changes, 1);
}

/* Out of memory it aborts, or a player would play on with a profile that is not theirs. */
static void add_event(const struct account *account, struct account_event event) {
    event.member = account->info.member;
    if (!event.member)
        return;
    struct queued_event *queued = malloc(sizeof *queued);
    if (!queued)
        abort();
    queued->event = event;
    STAILQ_INSERT_TAIL(&account->all->events, queued, place);
}

bool accounts_take_event(struct accounts *all, struct account_event *event) {
    struct queued_event *queued = STAILQ_FIRST(&all->events);
    if (!queued)
        return false;
    STAILQ_REMOVE_HEAD(&all->events, place);
    *event = queued->event;
    free(queued);
    return true;
}

/* ---- Finding and opening */

static size_t bucket_of(const uint8_t *key) {
    return (size_t)(key[0] << 8 | key[1]) % BUCKETS;
}

struct account *accounts_next(const struct accounts *all, const struct account *previous) {
    struct account *next = previous ? previous->next : NULL;
    for (size_t i = previous ? bucket_of(previous->info.credential.hash) + 1 : 0;
         !next && i < BUCKETS; i++)
        next = all->buckets[i];
    return next;
}

static bool admits(const struct account *account) {
    return !account->info.is_abandoned && !account->info.is_revoked;
}

struct account *account_by_credential(const struct accounts *all,
                                      const struct credential *credential) {
    for (struct account *it = all->buckets[bucket_of(credential->hash)]; it; it = it->next)
        if (admits(it) && sodium_memcmp(&it->info.credential, credential, sizeof *credential) == 0)
            return it;
    return NULL;
}

struct account *account_by_ticket(const struct accounts *all, const uint8_t ticket[TICKET_BYTES]) {
    for (struct account *it = all->buckets[bucket_of(ticket)]; it; it = it->next)
        if (admits(it) && it->info.member &&
            sodium_memcmp(it->info.ticket, ticket, TICKET_BYTES) == 0)
            return it;
    return NULL;
}

struct account *account_by_player(const struct accounts *all, uint64_t player) {
    for (struct account *it = NULL; (it = accounts_next(all, it));)
        if (it->info.live.id == player && !it->info.is_abandoned)
            return it;
    return NULL;
}

static struct account *add_account(struct accounts *all, const struct credential *credential) {
    struct account *account = calloc(1, sizeof *account);
    if (!account)
        return NULL;
    account->all = all;
    account->info.credential = *credential;
    account->written_ms = all->context->now_ms;
    STAILQ_INIT(&account->writes);

    struct account **bucket = &all->buckets[bucket_of(credential->hash)];
    account->next = *bucket;
    *bucket = account;
    all->counters.open++;
    return account;
}

struct account *account_open_placeholder(struct accounts *all) {
    struct account *account = add_account(all, &(struct credential){0});
    if (account)
        account->info.is_abandoned = true;
    return account;
}

struct account *account_open(struct accounts *all, const struct credential *credential,
                             struct profile *profile, uint64_t fence) {
    struct account *account = account_by_credential(all, credential);
    if (account)
        return account;
    /* The news that another server has replaced their secret may still be on its way. */
    account = account_by_player(all, profile->id);
    if (account && account->info.fence == fence) {
        account_revoke(account);
        return account;
    }
    account = add_account(all, credential);
    if (!account)
        return NULL;
    profile_copy(&account->info.durable, profile);
    account->info.live = *profile;
    account->info.fence = fence;
    *profile = (struct profile){0};
    return account;
}

/* ---- Playing */

void account_seat(struct account *account, struct member *member, const struct player *player) {
    account->info.member = member;
    account->info.player = player;
    account->all->seated_count++;
}

void account_unseat(struct account *account) {
    account->info.member = NULL;
    account->info.player = NULL;
    account->all->seated_count--;
    account->all->has_one_to_release = account->all->context->is_in_fleet;
}

void account_set_penalties(struct account *account, struct penalty_timers penalties) {
    account->penalties = penalties;
    account->left_ms = account->all->context->now_ms;
}

static uint32_t less(uint32_t ticks, uint64_t passed) {
    return ticks > passed ? ticks - (uint32_t)passed : 0;
}

struct penalty_timers account_penalties_left(const struct account *account) {
    const struct context *context = account->all->context;
    uint64_t passed =
        (context->now_ms - account->left_ms) * context->settings->server.tick_rate / SECOND_MS;
    return (struct penalty_timers){
        .stun_ticks = less(account->penalties.stun_ticks, passed),
        .knock_ticks = less(account->penalties.knock_ticks, passed),
        .respawn_ticks = less(account->penalties.respawn_ticks, passed),
    };
}

void account_count_connection(struct account *account) {
    account->info.connection_count++;
    account->info.admitted_ms = account->all->context->now_ms;
}

void account_renew_ticket(struct account *account, const uint8_t *offered) {
    struct account_info *info = &account->info;
    if (offered && memcmp(offered, info->credential.hash, BUCKET_KEY_BYTES) == 0) {
        memcpy(info->ticket, offered, TICKET_BYTES);
        return;
    }
    randombytes_buf(info->ticket, TICKET_BYTES);
    memcpy(info->ticket, info->credential.hash, BUCKET_KEY_BYTES);
}

void account_pin(struct account *account, bool is_pinned) {
    account->pins += is_pinned ? 1 : -1;
    account->all->has_one_to_release |=
        !is_pinned && !account->info.member && account->all->context->is_in_fleet;
}

void account_rename(struct account *account, const char name[PLAYER_NAME_SIZE]) {
    if (account->info.live.progress.is_name_locked || strcmp(name, account->info.live.name) == 0)
        return;
    memcpy(account->info.live.name, name, PLAYER_NAME_SIZE);
    account->has_unwritten_changes = true;
}

void account_mark_told(struct account *account) {
    struct progress *progress = &account->info.live.progress;
    account->has_unwritten_changes |= progress->last_told_save != progress->last_grant_save;
    progress->last_told_save = progress->last_grant_save;
}

void account_set_regroup(struct account *account, int64_t code, int64_t until_unix_ms) {
    struct progress *progress = &account->info.live.progress;
    account->has_unwritten_changes |=
        progress->regroup_code != code || progress->regroup_until_unix_ms != until_unix_ms;
    progress->regroup_code = code;
    progress->regroup_until_unix_ms = until_unix_ms;
}

void account_set_growth(struct account *account, double mul, int64_t until_unix_ms) {
    account->info.live.progress.growth_mul = mul;
    account->info.live.progress.growth_until_unix_ms = until_unix_ms;
}

void account_set_mod_state(struct account *account, const char *json, int64_t clock_ms) {
    struct profile *live = &account->info.live;
    assert(clock_ms >= 0 && (!json || strlen(json) <= MOD_STATE_MAX));
    account->has_unwritten_changes |= live->progress.mod_clock_ms != clock_ms;
    live->progress.mod_clock_ms = clock_ms;
    if (!json || profile_has_mod_state(live, json))
        return;
    profile_set_mod_state(live, json);
    account->has_unwritten_changes = account->has_unwritten_mod_state = true;
}

bool account_earn(struct account *account, int64_t now_unix_ms, double seconds,
                  double treadmill_seconds) {
    bool has_earned = base_earn(account->all->context->settings, &account->info.live, now_unix_ms,
                                seconds, treadmill_seconds);
    account->has_unwritten_changes |= has_earned;
    return has_earned;
}

int64_t account_coins_shown(const struct account *account) {
    return account->info.orders_waiting > 0 ? account->coins_before_orders
                                            : account->info.live.progress.coins;
}

/* ---- Losing a profile */

void account_abandon(struct account *account) {
    account->info.is_abandoned = true;
    add_event(account, (struct account_event){.kind = ACCOUNT_ABANDONED});
}

void account_revoke(struct account *account) {
    account->info.is_revoked = true;
    add_event(account, (struct account_event){.kind = ACCOUNT_REVOKED});
}

/* Not by the old credential: an earlier replacement may have seemed to fail, and happened. */
void accounts_follow_replacement(struct accounts *all, const struct store_job *job) {
    struct account *account = account_by_player(all, job->replacement.player);
    if (account && account != account_by_credential(all, &job->replacement.next))
        account_revoke(account);
}

void account_fence_off(struct account *account) {
    const struct profile *live = &account->info.live, *durable = &account->info.durable;
    if (account->info.is_abandoned)
        return;
    bool is_carrying = account->info.player && account->info.player->carrying;
    log_warning("player %" PRIu64 " (%s) was taken over by another server; discarded what was not "
                "confirmed: %" PRIu64 " saves, %+" PRId64 " coins, %+" PRId64 " Speed%s",
                live->id, live->name, live->sequence - durable->sequence,
                live->progress.coins - durable->progress.coins,
                live->progress.speed - durable->progress.speed,
                is_carrying ? " and the egg in their hands" : "");
    account->all->counters.fencings++;
    account->info.is_abandoned = true;
    add_event(account, (struct account_event){.kind = ACCOUNT_FENCED_OFF});
}

/* ---- Saving */

/* The coins that these change are not shown until they are durable. */
static bool is_order(struct write_cause cause) {
    return cause.kind != WRITE_FOR_EARNINGS && cause.kind != WRITE_FOR_DELIVERY;
}

static void confirm(struct account *account, const struct profile_write *write,
                    struct write_cause cause) {
    account->all->counters.confirmations += cause.kind == WRITE_FOR_DELIVERY;
    if (cause.kind == WRITE_FOR_EARNINGS)
        return;
    struct account_event event = {ACCOUNT_CONFIRMED, .write = *write, .cause = cause};
    event.write.mod_state = NULL; /* the texts go with the pending write */
    event.cause.event = (struct feed_event){.type = FEED_NOTHING};
    add_event(account, event);
}

static void finish_write(struct account *account, const struct profile_write *write,
                         struct write_cause cause, enum store_status status) {
    const struct profile *live = &account->info.live;
    char id[ITEM_ID_TEXT_SIZE];
    if (status == STORE_OK && !account->info.is_abandoned) {
        profile_apply(&account->info.durable, write);
        confirm(account, write, cause);
    } else if (status == STORE_FENCED) {
        account_fence_off(account);
        if (write->item_change == ITEM_GAINED)
            log_warning("player %" PRIu64
                        " (%s): discarded the %s egg %s, which was never confirmed",
                        live->id, live->name, write->item.pet, item_id_format(write->item.id, id));
    } else if (status != STORE_UNAVAILABLE && !account->info.is_abandoned) {
        log_error("player %" PRIu64 " (%s): the store refused write %" PRIu64
                  "; they must log in again",
                  live->id, live->name, write->sequence);
        account_abandon(account);
    }
}

static void write_done(struct store_job *job) {
    struct pending_write *pending = (struct pending_write *)job;
    struct account *account = pending->account;
    struct accounts *all = account->all;
    STAILQ_REMOVE(&account->writes, pending, pending_write, place);
    account->info.writes_waiting--;
    all->counters.writes_waiting--;
    all->has_one_to_release |= all->context->is_in_fleet && !account->info.member;
    if (pending->cause.is_restored && job->status != STORE_UNAVAILABLE)
        all->counters.restored_writes_waiting--;
    if (is_order(pending->cause)) {
        account->info.orders_waiting--;
        account->coins_before_orders = job->write.change.progress.coins;
    }

    finish_write(account, &job->write.change, pending->cause, job->status);
    free(pending);
}

static size_t size_of_text(const char *text) {
    return text ? strlen(text) + 1 : 0;
}

/* Points `text` at a copy, and returns the place for the next. */
static char *keep_text(char *place, const char **text) {
    if (!*text)
        return place;
    char *next = stpcpy(place, *text) + 1;
    *text = place;
    return next;
}

/* Gives it copies of these texts, which the store's thread may read until the job is done. */
static struct pending_write *allocate_write(const char **mod_state, struct feed_event *event) {
    size_t size = sizeof(struct pending_write) + size_of_text(*mod_state);
#define MEASURE(name, most) size += size_of_text(event->name);
    FEED_TEXTS(MEASURE)
    struct pending_write *pending = malloc(size);
    if (!pending)
        abort(); /* rather than play on as though it were saved */
    char *place = pending->texts;
#define KEEP(name, most) place = keep_text(place, &event->name);
    FEED_TEXTS(KEEP)
    keep_text(place, mod_state);
    return pending;
}

void account_write(struct account *account, const struct profile_write *write,
                   struct write_cause cause) {
    struct accounts *all = account->all;
    const struct context *context = all->context;
    if (account->info.is_abandoned)
        return;
    if (!context->settings->feed.enabled)
        cause.event = (struct feed_event){.type = FEED_NOTHING};
    const char *mod_state = write->mod_state;
    if (account->has_unwritten_mod_state && !mod_state)
        mod_state = account->info.live.mod_state ? account->info.live.mod_state : "";
    struct pending_write *pending = allocate_write(&mod_state, &cause.event);
    if (!cause.is_restored)
        cause.event.unix_ms = context_unix_ms(context);
    bool may_be_wanted = context->is_in_fleet && !account->info.member;
    *pending = (struct pending_write){
        .job = {.kind = STORE_WRITE,
                .done = write_done,
                .event = cause.event,
                .write = {.change = *write,
                          .fence = account->info.fence,
                          .can_wait = cause.kind == WRITE_FOR_EARNINGS && !cause.is_restored &&
                                      !context->is_stopping && !may_be_wanted}},
        .account = account,
        .cause = cause,
    };
    pending->job.write.change.mod_state = mod_state;

    if (is_order(cause) && account->info.orders_waiting++ == 0)
        account->coins_before_orders = account->info.live.progress.coins;
    profile_apply(&account->info.live, write);
    account->has_unwritten_changes = account->has_unwritten_mod_state = false;
    account->written_ms = context->now_ms;
    STAILQ_INSERT_TAIL(&account->writes, pending, place);
    account->info.writes_waiting++;
    all->counters.writes_waiting++;
    all->counters.restored_writes_waiting += cause.is_restored;
    store_submit(context->store, &pending->job);
}

/* Nobody has been told that these are stored, so they give way if the store falls far behind. */
void account_report(struct account *account, enum feed_type type) {
    enum { WRITES_WAITING_MAX = 128 };
    if (!account->all->context->settings->feed.enabled ||
        account->info.writes_waiting >= WRITES_WAITING_MAX)
        return;
    struct profile_write write = profile_begin_write(&account->info.live);
    account_write(account, &write, (struct write_cause){WRITE_FOR_EARNINGS, .event.type = type});
}

bool account_report_chat(struct account *account, const char *room, const char *phrase_id,
                         const char *text) {
    enum { WRITES_WAITING_MAX = 16 }; /* which leaves room for their orders */
    const struct context *context = account->all->context;
    if (!context->settings->feed.enabled)
        return true;
    if (context_store_is_busy(context) || account->info.writes_waiting >= WRITES_WAITING_MAX ||
        account->info.is_abandoned ||
        !line_is_valid(phrase_id ? phrase_id : text, CHAT_TEXT_SIZE - 1))
        return false;
    struct profile_write write = profile_begin_write(&account->info.live);
    struct feed_event event = {FEED_CHAT, .room = room, .phrase = phrase_id, .text = text};
    account_write(account, &write, (struct write_cause){WRITE_FOR_EARNINGS, .event = event});
    return true;
}

void account_try_save(struct account *account) {
    const struct context *context = account->all->context;
    /* One of these says all that several would, so they do not pile up behind a slow disk. */
    bool can_be_put_off = account->info.writes_waiting > 0 || context_store_is_busy(context);
    if (!account->has_unwritten_changes || (can_be_put_off && !context->is_stopping))
        return;
    struct profile_write write = profile_begin_write(&account->info.live);
    account_write(account, &write, (struct write_cause){.kind = WRITE_FOR_EARNINGS});
}

void account_save_mod_state(struct account *account) {
    if (!account->has_unwritten_mod_state)
        return;
    struct profile_write write = profile_begin_write(&account->info.live);
    account_write(account, &write, (struct write_cause){.kind = WRITE_FOR_EARNINGS});
}

void account_save_if_due(struct account *account) {
    const struct context *context = account->all->context;
    if (account->has_unwritten_changes && (double)(context->now_ms - account->written_ms) >=
                                              context->settings->store.save_seconds * SECOND_MS)
        account_try_save(account);
}

void account_visit_writes(const struct account *account,
                          void (*visit)(void *context, const struct profile_write *write,
                                        struct write_cause cause),
                          void *context) {
    for (const struct pending_write *it = STAILQ_FIRST(&account->writes); it;
         it = STAILQ_NEXT(it, place))
        visit(context, &it->job.write.change, it->cause);
}

/* ---- Releasing and closing */

static bool is_being_released(const struct accounts *all, uint64_t player, uint64_t fence) {
    for (const struct pending_release *it = LIST_FIRST(&all->releases); it;
         it = LIST_NEXT(it, place))
        if (it->job.release.player == player && it->job.release.fence == fence)
            return true;
    return false;
}

bool accounts_are_releasing(const struct accounts *all, const struct store_job *login) {
    return login->status == STORE_OK &&
           is_being_released(all, login->login.profile.id, login->login.fence);
}

static void released(struct store_job *job) {
    struct pending_release *release = (struct pending_release *)job;
    LIST_REMOVE(release, place);
    free(release);
}

/* Out of memory, the lease is kept until another server asks for it. */
static void submit_release(struct accounts *all, uint64_t player, uint64_t fence) {
    struct pending_release *release = malloc(sizeof *release);
    if (!release)
        return;
    release->job = (struct store_job){STORE_RELEASE, released, .release = {player, fence}};
    LIST_INSERT_HEAD(&all->releases, release, place);
    store_submit(all->context->store, &release->job);
}

void accounts_release(struct accounts *all, uint64_t player, uint64_t fence) {
    if (!is_being_released(all, player, fence))
        submit_release(all, player, fence);
}

/* A server that stops gives up all of its leases together, or else passes them to its next run. */
static void release(struct accounts *all, const struct account_info *info) {
    if (!all->context->is_in_fleet || all->context->is_stopping || info->live.id == 0)
        return;
    const struct account *newer =
        info->is_abandoned ? account_by_credential(all, &info->credential) : NULL;
    if (!newer || newer->info.live.id != info->live.id || newer->info.fence != info->fence)
        submit_release(all, info->live.id, info->fence);
}

/* The profile is kept through a penalty, so that another server is no way out of it (W9). */
static bool is_needed(const struct context *context, const struct account *account) {
    if (account->info.member || account->info.writes_waiting > 0 || account->pins > 0)
        return true;
    if (account->info.is_abandoned)
        return false;
    struct penalty_timers left = account_penalties_left(account);
    bool is_sending_away = context->is_stopping || context->has_drain_deadline;
    return account->has_unwritten_changes ||
           (!is_sending_away && (left.stun_ticks || left.knock_ticks || left.respawn_ticks));
}

static void close_account(struct account **place) {
    struct account *account = *place;
    *place = account->next;
    account->all->counters.open--;
    profile_clear(&account->info.live);
    profile_clear(&account->info.durable);
    free(account);
}

bool accounts_have_one_to_release(const struct accounts *all) {
    return all->has_one_to_release;
}

void accounts_sweep(struct accounts *all) {
    all->has_one_to_release = false;
    for (size_t i = 0; i < BUCKETS && all->counters.open > all->seated_count; i++) {
        for (struct account **place = &all->buckets[i]; *place;) {
            if (!(*place)->info.member)
                account_try_save(*place);
            if (is_needed(all->context, *place)) {
                place = &(*place)->next;
            } else {
                release(all, &(*place)->info);
                close_account(place);
            }
        }
    }
}

void accounts_destroy(struct accounts *all) {
    for (size_t i = 0; all && i < BUCKETS; i++)
        while (all->buckets[i])
            close_account(&all->buckets[i]);
    free(all);
}
