/* ban, unban and bans. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/accounts/bans.h"
#include "server/config/value.h"
#include "server/control/lookup.h"
#include "server/util/duration.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"

/* Anything wider is more likely a slip, such as /2 for /24, than meant. */
enum { PREFIX_MIN_BITS = 8, ADDRESS_BITS = 32 };
enum { SUBJECT_TEXT_SIZE = 32 };

#define DIGITS "0123456789"

struct errand {
    struct ban_order order;
    struct daemon *daemon;
    struct control_request *request;
};

static int64_t present_unix_ms(const struct daemon *daemon) {
    uint64_t now_ms = monotonic_ns() / NS_PER_MS;
    server_set_wall_clock(daemon->server, wall_clock_unix_ms(), now_ms); /* it may be resting */
    return bans_unix_ms(daemon->server, now_ms);
}

/* ---- Subjects */

/* With no name: the log would keep it after a deletion. */
static const char *subject_format(struct ban_subject subject, char text[SUBJECT_TEXT_SIZE]) {
    char host[INET_ADDRSTRLEN];
    inet_ntop(AF_INET, &(struct in_addr){htonl(subject.network)}, host, sizeof host);
    if (subject.player != 0)
        (void)snprintf(text, SUBJECT_TEXT_SIZE, "player %" PRIu64, subject.player);
    else
        (void)snprintf(text, SUBJECT_TEXT_SIZE, "%s/%" PRIu32, host, subject.prefix_bits);
    return text;
}

/* Even a mistyped one, so that it is never taken for a player who has named themselves so. */
static bool looks_like_range(const char *text) {
    size_t length = strspn(text, DIGITS ".");
    return memchr(text, '.', length) && strchr("/:*", text[length]);
}

/* 0 unless it is nothing but digits. */
static uint64_t whole_number(const char *text) {
    return text[strspn(text, DIGITS)] == '\0' ? strtoull(text, NULL, 10) : 0;
}

/* False after refusing the request, here and below. */
static bool read_range(struct control_request *request, const char *text,
                       struct ban_subject *range) {
    int length = (int)strcspn(text, "/");
    char host[INET_ADDRSTRLEN + 1]; /* so that one cut short is still too long */
    (void)snprintf(host, sizeof host, "%.*s", length, text);
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) != 1) {
        control_refuse(request,
                       "%s: not an IPv4 address or range; write 203.0.113.7 or 203.0.113.0/24, "
                       "or name: before a player's name",
                       text);
        return false;
    }
    uint64_t bits = text[length] == '/' ? whole_number(text + length + 1) : ADDRESS_BITS;
    if (bits < PREFIX_MIN_BITS || bits > ADDRESS_BITS) {
        control_refuse(request, "%s: a range is from /%d, the widest, to /%d, one address", text,
                       PREFIX_MIN_BITS, ADDRESS_BITS);
        return false;
    }
    *range = (struct ban_subject){.network = ntohl(address.s_addr) & prefix_mask((uint32_t)bits),
                                  .prefix_bits = (uint32_t)bits};
    if (range->network == ntohl(address.s_addr))
        return true;
    char whole[SUBJECT_TEXT_SIZE];
    control_refuse(request, "%s: a range does not start there; write %s, or %s for one address",
                   text, subject_format(*range, whole), host);
    return false;
}

static json_t *describe(const struct ban *ban, int64_t now_unix_ms) {
    char range[SUBJECT_TEXT_SIZE];
    bool is_player = ban->subject.player != 0;
    bool expires = ban->expires_unix_ms != BAN_FOREVER;
    int64_t left_ms = ban_has_lapsed(ban, now_unix_ms) ? 0 : ban->expires_unix_ms - now_unix_ms;
    return json_pack("{s:o?, s:s?, s:s?, s:s?, s:I, s:o?, s:o?}", "player",
                     is_player ? json_integer((json_int_t)ban->subject.player) : NULL, "name",
                     ban->name[0] ? ban->name : NULL, "range",
                     is_player ? NULL : subject_format(ban->subject, range), "reason",
                     ban->reason[0] ? ban->reason : NULL, "created_unix_ms",
                     (json_int_t)ban->created_unix_ms, "expires_unix_ms",
                     expires ? json_integer(ban->expires_unix_ms) : NULL, "expires_in_seconds",
                     expires ? json_integer(duration_seconds(left_ms)) : NULL);
}

/* ---- Errands */

/* Carries out an order whose subject is known. */
typedef void ban_deed(struct errand *errand);

struct wish {
    struct ban ban;
    ban_deed *carry_out;
};

static void begin_errand(struct daemon *daemon, struct control_request *request,
                         const struct wish *wish) {
    struct errand *errand = malloc(sizeof *errand);
    if (!errand) {
        control_refuse(request, "nestd is out of memory");
        return;
    }
    *errand = (struct errand){{.ban = wish->ban}, daemon, request};
    wish->carry_out(errand);
    loop_wake(daemon->loop);
}

static void looked_up(struct lookup *lookup) {
    struct wish *wish = lookup->context;
    if (lookup->scope != LOOKUP_NOBODY) {
        wish->ban.subject.player = lookup->find.matches[0].id;
        wish->ban.credential = lookup->find.credential;
        memcpy(wish->ban.name, lookup->find.matches[0].name, sizeof wish->ban.name);
    }
    begin_errand(lookup->daemon, lookup->request, wish);
    lookup_free(lookup);
}

static void find_subject(struct daemon *daemon, struct control_request *request, const char *who,
                         enum lookup_scope scope, struct wish *wish) {
    const char *range = after_prefix(who, "range:");
    bool is_range = range || looks_like_range(who);
    if (is_range && !read_range(request, range ? range : who, &wish->ban.subject))
        return;
    if (range)
        begin_errand(daemon, request, wish);
    else
        lookup_begin(daemon, request, who, is_range ? LOOKUP_NOBODY : scope, looked_up, wish,
                     sizeof *wish);
}

static bool was_stored(const struct errand *errand) {
    if (errand->order.job.status == STORE_REJECTED)
        control_refuse(errand->request, "there are already %d bans; lift some first", BANS_MAX);
    else if (errand->order.job.status == STORE_NOT_FOUND)
        control_refuse(errand->request, "the player has just changed their secret; try again");
    else if (errand->order.job.status != STORE_OK)
        control_refuse(errand->request,
                       "the database did not take the change; see nestd's log, and try again");
    return errand->order.job.status == STORE_OK;
}

/* ---- ban */

static void banned(struct ban_order *order) {
    struct errand *errand = (struct errand *)order;
    const struct ban *ban = &order->ban;
    if (was_stored(errand)) {
        char subject[SUBJECT_TEXT_SIZE];
        char span[DURATION_TEXT_SIZE] = "forever";
        if (ban->expires_unix_ms != BAN_FOREVER)
            duration_format(duration_seconds(ban->expires_unix_ms - ban->created_unix_ms), span);
        log_announce("banned %s (%s) for %s%s%s", subject_format(ban->subject, subject), span,
                     control_caller(errand->request), ban->reason[0] ? ": " : "", ban->reason);
        json_t *result = describe(ban, ban->created_unix_ms);
        json_object_set_new(result, "players_ended", json_integer(order->players_ended));
        control_answer(errand->request, result);
    }
    free(errand);
}

static void impose(struct errand *errand) {
    errand->order.done = banned;
    if (bans_impose(errand->daemon->server, &errand->order))
        return;
    control_refuse(errand->request,
                   "there are %d bans, which is the limit; lift some, or join addresses in ranges",
                   BANS_MAX);
    free(errand);
}

/* As when a script's variable for WHO was empty. */
static bool check_not_duration(struct control_request *request, const char *who) {
    int64_t seconds;
    if (strcmp(who, "forever") != 0 && !duration_parse(who, &seconds))
        return true;
    control_refuse(request, "%s: is a duration; say whom to ban first, or write name:%s", who, who);
    return false;
}

static bool read_expiry(struct control_request *request, const char *text, struct ban *ban) {
    if (strcmp(text, "forever") == 0)
        return true;
    int64_t seconds;
    if (!duration_parse(text, &seconds)) {
        control_refuse(request,
                       "%s: not a duration from 1s to %dd; write 30m, 12h, 7d or forever, and any "
                       "reason after it",
                       text, DURATION_MAX_DAYS);
        return false;
    }
    ban->expires_unix_ms = ban->created_unix_ms + 1000 * seconds;
    return true;
}

static bool read_reason(struct control_request *request, const char *text, struct ban *ban) {
    static const struct value_type reason = {.kind = VALUE_TEXT, .most = BAN_REASON_SIZE - 1};
    char problem[PHRASE_SIZE];
    if (value_parse(&reason, text, ban->reason, problem))
        return true;
    control_refuse(request, "the reason must be one line of at most %d bytes", BAN_REASON_SIZE - 1);
    return false;
}

void command_ban(struct daemon *daemon, struct control_request *request,
                 const char *const *arguments) {
    const char *who = arguments[0];
    const char *duration = arguments[1];
    const char *reason = duration ? arguments[2] : NULL;
    struct wish wish = {
        {.created_unix_ms = present_unix_ms(daemon), .expires_unix_ms = BAN_FOREVER}, impose};
    if (check_not_duration(request, who) &&
        (!duration || read_expiry(request, duration, &wish.ban)) &&
        (!reason || read_reason(request, reason, &wish.ban)))
        find_subject(daemon, request, who, LOOKUP_ANYBODY, &wish);
}

/* ---- unban */

static void unbanned(struct ban_order *order) {
    struct errand *errand = (struct errand *)order;
    if (was_stored(errand)) {
        char subject[SUBJECT_TEXT_SIZE];
        log_announce("unbanned %s for %s", subject_format(order->ban.subject, subject),
                     control_caller(errand->request));
        control_answer(errand->request, describe(&order->ban, present_unix_ms(errand->daemon)));
    }
    free(errand);
}

static void lift(struct errand *errand) {
    struct ban_subject subject = errand->order.ban.subject;
    const struct ban *ban = bans_find(errand->daemon->server, subject);
    if (!ban || ban_has_lapsed(ban, present_unix_ms(errand->daemon))) {
        char text[SUBJECT_TEXT_SIZE];
        control_refuse(errand->request, "%s: no such ban; `nestctl bans` lists them",
                       subject_format(subject, text));
        free(errand);
        return;
    }
    errand->order.ban = *ban;
    errand->order.done = unbanned;
    bans_lift(errand->daemon->server, &errand->order);
}

void command_unban(struct daemon *daemon, struct control_request *request,
                   const char *const *arguments) {
    find_subject(daemon, request, arguments[0], LOOKUP_BANNED, &(struct wish){.carry_out = lift});
}

/* ---- bans */

/* A copy, as the list may change while the answer is being written. */
struct listed_bans {
    int64_t now_unix_ms;
    struct ban bans[];
};

static json_t *describe_listed(void *context, size_t index) {
    const struct listed_bans *copy = context;
    return describe(&copy->bans[index], copy->now_unix_ms);
}

void command_bans(struct daemon *daemon, struct control_request *request,
                  const char *const *arguments) {
    (void)arguments;
    const struct ban_list *list = daemon->bans;
    struct listed_bans *copy = malloc(sizeof *copy + list->count * sizeof *copy->bans);
    if (!copy) {
        control_refuse(request, "nestd is out of memory");
        return;
    }
    copy->now_unix_ms = present_unix_ms(daemon);
    size_t count = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (!ban_has_lapsed(&list->bans[i], copy->now_unix_ms))
            copy->bans[count++] = list->bans[i];
    control_answer_with_list(request, json_pack("{s:i}", "limit", BANS_MAX),
                             (struct control_list){"bans", count, describe_listed, free, copy});
}
