/* player show, export, delete and revoke. Each begins by asking the store who is meant. */
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/accounts/bans.h"
#include "server/control/lookup.h"
#include "server/core/secret.h"
#include "server/util/log.h"

void lookup_free(void *context) {
    struct lookup *lookup = context;
    profile_clear(&lookup->find.profile);
    free(lookup->find.sold);
    free(lookup->context);
    free(lookup);
}

static void submit(struct lookup *lookup, struct store_job job) {
    lookup->job = job;
    store_submit(lookup->daemon->store, &lookup->job);
    loop_wake(lookup->daemon->loop);
}

/* ---- As JSON */

static json_t *describe_summary(const struct player_summary *player) {
    return json_pack("{s:I, s:s, s:I, s:I, s:I}", "id", (json_int_t)player->id, "name",
                     player->name, "speed", (json_int_t)player->speed, "coins",
                     (json_int_t)player->coins, "eggs_delivered",
                     (json_int_t)player->eggs_delivered);
}

static json_t *describe_player(const struct store_find *find) {
    const struct progress *progress = &find->profile.progress;
    struct player_summary stored = player_summary_of(&find->profile);
    json_t *out = describe_summary(&stored);
    json_object_update_new(out, json_pack("{s:s?, s:I, s:I, s:f, s:f, s:I}", "account",
                                          find->account[0] != '\0' ? find->account : NULL,
                                          "created_unix_ms", (json_int_t)find->created_unix_ms,
                                          "treadmill_level", (json_int_t)progress->treadmill_level,
                                          "coin_fraction", progress->coin_fraction,
                                          "speed_fraction", progress->speed_fraction, "saves",
                                          (json_int_t)find->profile.sequence));
    return out;
}

json_t *commands_describe_item(const struct item *item) {
    static const char *const places[] = {
        [ITEM_IN_INVENTORY] = "inventory", [ITEM_IN_SLOT] = "slot", [ITEM_SOLD] = "sold"};
    char id[ITEM_ID_TEXT_SIZE];
    json_t *out =
        json_pack("{s:s, s:s, s:s, s:I, s:f, s:b, s:s}", "id", item_id_format(item->id, id), "pet",
                  item->pet, "rarity", rarity_name(item->rarity), "weight_grams",
                  (json_int_t)item->weight_grams, "coins_per_second", item->coins_per_second,
                  "hatched", item->is_hatched, "place", places[item->place]);
    if (item_id_is_gift(item->id))
        json_object_set_new(out, "gift", json_true());
    if (item->mark[0] != '\0')
        json_object_set_new(out, "mark", json_string(item->mark));
    if (item->place == ITEM_IN_SLOT)
        json_object_set_new(out, "slot", json_integer(item->slot));
    if (item->ready_unix_ms != 0)
        json_object_set_new(out, "ready_unix_ms", json_integer(item->ready_unix_ms));
    return out;
}

/* What the player has comes first, and then what they sold. */
static json_t *describe_item(void *context, size_t index) {
    const struct store_find *find = &((const struct lookup *)context)->find;
    size_t kept = find->profile.item_count;
    return commands_describe_item(index < kept ? &find->profile.items[index]
                                               : &find->sold[index - kept]);
}

static void answer_with_items(struct lookup *lookup, json_t *player, size_t count) {
    control_answer_with_list(
        lookup->request, player,
        (struct control_list){"items", count, describe_item, lookup_free, lookup});
}

/* ---- Finding */

/* For one that is listed already, the name is the newer. */
static void add_match(struct store_find *find, struct player_summary player, bool is_exact) {
    for (uint32_t i = 0; i < find->match_count; i++) {
        if (find->matches[i].id == player.id) {
            memcpy(find->matches[i].name, player.name, sizeof player.name);
            return;
        }
    }
    if (find->match_count < MATCHES_MAX)
        find->matches[find->match_count++] = player;
    find->exact_count += is_exact;
}

static void add_live_match(void *context, const struct profile *profile, bool is_exact,
                           bool is_playing) {
    struct lookup *lookup = context;
    if (is_exact || is_playing || lookup->scope != LOOKUP_PLAYING)
        add_match(&lookup->find, player_summary_of(profile), is_exact);
}

/* To those that the store found. */
static void add_matches_in_memory(struct lookup *lookup) {
    const struct server *server = lookup->daemon->server;
    struct store_find *find = &lookup->find;
    struct who who = who_parse(lookup->who);
    if (lookup->job.status != STORE_OK)
        find->match_count = find->exact_count = 0;
    if (lookup->scope == LOOKUP_PLAYING)
        find->match_count = find->exact_count;
    observe_matches(server, who, add_live_match, lookup);

    const struct ban *ban = bans_find(server, (struct ban_subject){.player = who.id});
    if (lookup->scope == LOOKUP_BANNED && ban && !ban->name[0])
        add_match(find, (struct player_summary){.id = who.id}, true);
}

static void refuse_as_ambiguous(const struct lookup *lookup) {
    const struct store_find *find = &lookup->find;
    json_t *matches = json_array();
    struct choices choices = {0};
    if (lookup->scope == LOOKUP_NOBODY)
        choices_add(&choices, "range:%s", lookup->who);
    for (uint32_t i = 0; i < find->match_count; i++) {
        json_array_append_new(matches, describe_summary(&find->matches[i]));
        choices_add(&choices, "id:%" PRIu64, find->matches[i].id);
    }
    const char *how = find->exact_count > 0             ? "players have this id, account or name"
                      : lookup->scope == LOOKUP_PLAYING ? "are playing by this name"
                                                        : "players have this name";
    json_t *error =
        lookup->scope == LOOKUP_NOBODY
            ? json_sprintf("%s: is an address, and a player's name or account too; write one of %s",
                           lookup->who, choices.text)
            : json_sprintf("%s: %s%" PRIu32 " %s; write one of %s", lookup->who,
                           find->match_count == MATCHES_MAX ? "at least " : "", find->match_count,
                           how, choices.text);
    control_refuse_with(lookup->request,
                        json_pack("{s:o, s:o}", "error", error, "matches", matches));
}

static void refuse_for_store(const struct lookup *lookup) {
    struct who who = who_parse(lookup->who);
    const char *key = !who.name ? (who.account ? "account" : "id")
                                : (who.account ? "id, account or name" : "name");
    if (lookup->job.status == STORE_UNAVAILABLE)
        control_refuse(lookup->request,
                       "the database is not available; see nestd's log, and try again");
    else if (lookup->job.status == STORE_OK)
        control_refuse(lookup->request, "%s: is not playing; nestctl players lists those who are",
                       lookup->who);
    else
        control_refuse(lookup->request, "%s: no player has this %s", lookup->who, key);
}

static void found_again(struct store_job *job) {
    struct lookup *lookup = (struct lookup *)job;
    if (job->status == STORE_OK) {
        lookup->then(lookup);
        return;
    }
    refuse_for_store(lookup);
    lookup_free(lookup);
}

/* Without the store, a name alone proves nothing: the word may be somebody else's id or account. */
static bool is_settled(const struct lookup *lookup) {
    const struct store_find *find = &lookup->find;
    if (lookup->job.status == STORE_UNAVAILABLE &&
        (lookup->scope != LOOKUP_PLAYING ||
         (find->exact_count == 0 && who_parse(lookup->who).account)))
        return false;
    return find->match_count == (lookup->scope == LOOKUP_NOBODY ? 0 : 1);
}

static void found(struct store_job *job) {
    struct lookup *lookup = (struct lookup *)job;
    struct store_find *find = &lookup->find;
    add_matches_in_memory(lookup);
    if (!is_settled(lookup)) {
        if (find->match_count > (lookup->scope == LOOKUP_NOBODY ? 0 : 1))
            refuse_as_ambiguous(lookup);
        else
            refuse_for_store(lookup);
        lookup_free(lookup);
    } else if (lookup->scope == LOOKUP_ANYBODY && job->status == STORE_NOT_FOUND) {
        (void)snprintf(find->who, sizeof find->who, "id:%" PRIu64, find->matches[0].id);
        submit(lookup, (struct store_job){STORE_FIND, found_again, .find = find});
    } else {
        lookup->then(lookup);
    }
}

/* id:N of somebody who is playing needs no store, so it works while the database does not. */
static bool is_known_at_once(const struct lookup *lookup) {
    struct who who = who_parse(lookup->who);
    return lookup->scope == LOOKUP_PLAYING && !who.name &&
           server_player_room(lookup->daemon->server, who.id) != NULL;
}

void lookup_begin(struct daemon *daemon, struct control_request *request, const char *who,
                  enum lookup_scope scope, void (*then)(struct lookup *lookup), const void *context,
                  size_t context_size) {
    const char *account = who_parse(who).account;
    if (strlen(account ? account : who) >= ACCOUNT_NAME_SIZE) {
        control_refuse(request, "no id, account or name is longer than %d bytes",
                       ACCOUNT_NAME_SIZE - 1);
        return;
    }
    struct lookup *lookup = malloc(sizeof *lookup);
    void *copy = lookup && context ? malloc(context_size) : NULL;
    if (!lookup || (context && !copy)) {
        free(lookup);
        control_refuse(request, "nestd is out of memory");
        return;
    }
    *lookup = (struct lookup){.daemon = daemon, .request = request, .scope = scope, .then = then};
    if (copy)
        lookup->context = memcpy(copy, context, context_size);
    memcpy(lookup->who, who, strlen(who) + 1);
    memcpy(lookup->find.who, lookup->who, sizeof lookup->who);
    if (is_known_at_once(lookup))
        found(&lookup->job);
    else
        submit(lookup, (struct store_job){STORE_FIND, found, .find = &lookup->find});
}

static void look_up(struct daemon *daemon, struct control_request *request, const char *who,
                    void (*then)(struct lookup *lookup)) {
    lookup_begin(daemon, request, who, LOOKUP_ANYBODY, then, NULL, 0);
}

/* ---- The commands */

static void show_found(struct lookup *lookup) {
    const struct store_find *find = &lookup->find;
    const char *room = server_player_room(lookup->daemon->server, find->profile.id);
    json_t *player = describe_player(find);
    json_object_update_new(
        player, json_pack("{s:s?, s:I}", "room", room, "items_sold", (json_int_t)find->sold_count));
    if (find->server != 0)
        json_object_set_new(player, "server", json_integer((json_int_t)find->server));
    answer_with_items(lookup, player, find->profile.item_count);
}

void command_player_show(struct daemon *daemon, struct control_request *request,
                         const char *const *arguments) {
    look_up(daemon, request, arguments[0], show_found);
}

static void export_found(struct lookup *lookup) {
    const struct store_find *find = &lookup->find;
    answer_with_items(lookup, describe_player(find),
                      (size_t)find->profile.item_count + find->sold_count);
}

void command_player_export(struct daemon *daemon, struct control_request *request,
                           const char *const *arguments) {
    look_up(daemon, request, arguments[0], export_found);
}

static void refuse_change(const struct lookup *lookup) {
    if (lookup->job.status == STORE_UNAVAILABLE)
        refuse_for_store(lookup);
    else
        control_refuse(lookup->request, "%s: was deleted or changed their secret just now",
                       lookup->who);
}

static void deleted(struct store_job *job) {
    struct lookup *lookup = (struct lookup *)job;
    const struct player_summary *player = &lookup->find.matches[0];
    if (job->status == STORE_OK) {
        server_forget_player(lookup->daemon->server, player->id);
        /* No name: the log would keep what was to be forgotten. */
        log_announce("deleted player %" PRIu64 " for %s", player->id,
                     control_caller(lookup->request));
        control_answer(lookup->request, describe_summary(player));
    } else {
        refuse_change(lookup);
    }
    lookup_free(lookup);
}

static void delete_found(struct lookup *lookup) {
    submit(lookup,
           (struct store_job){.kind = STORE_DELETE,
                              .done = deleted,
                              .deletion = {lookup->find.profile.id, lookup->find.credential}});
}

void command_player_delete(struct daemon *daemon, struct control_request *request,
                           const char *const *arguments) {
    look_up(daemon, request, arguments[0], delete_found);
}

static void answer_with_secret(const struct lookup *lookup) {
    const struct player_summary *player = &lookup->find.matches[0];
    char hex[2 * SECRET_BYTES + 1];
    sodium_bin2hex(hex, sizeof hex, lookup->context, SECRET_BYTES);
    log_announce("revoked the secret of player %" PRIu64 " (%s) for %s", player->id, player->name,
                 control_caller(lookup->request));
    control_answer(lookup->request, json_pack("{s:I, s:s, s:s}", "id", (json_int_t)player->id,
                                              "name", player->name, "secret", hex));
}

static void revoked(struct store_job *job) {
    struct lookup *lookup = (struct lookup *)job;
    secret_follow_replacement(lookup->daemon->server, job);
    if (job->status == STORE_OK)
        answer_with_secret(lookup);
    else
        refuse_change(lookup);
    lookup_free(lookup);
}

static void revoke_found(struct lookup *lookup) {
    if (lookup->find.account[0] != '\0') {
        control_refuse(lookup->request,
                       "%s: is an account, and has no secret; stop its tokens, or ban it",
                       lookup->who);
        lookup_free(lookup);
        return;
    }
    submit(lookup,
           (struct store_job){STORE_REPLACE_CREDENTIAL, revoked,
                              .replacement = {.old = lookup->find.credential,
                                              .next = credential_of_secret(lookup->context)}});
}

void command_player_revoke(struct daemon *daemon, struct control_request *request,
                           const char *const *arguments) {
    uint8_t secret[SECRET_BYTES];
    randombytes_buf(secret, sizeof secret);
    lookup_begin(daemon, request, arguments[0], LOOKUP_ANYBODY, revoke_found, secret,
                 sizeof secret);
}
