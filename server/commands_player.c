/* player show, export and delete. Each begins by asking the store who is meant. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/lookup.h"
#include "server/ops/log.h"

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
    json_t *out = describe_summary(&find->matches[0]);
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

static void refuse_as_ambiguous(const struct lookup *lookup) {
    const struct store_find *find = &lookup->find;
    json_t *matches = json_array();
    for (uint32_t i = 0; i < find->match_count && i < MATCHES_MAX; i++)
        json_array_append_new(matches, describe_summary(&find->matches[i]));
    json_t *error =
        json_sprintf("%s: %s%" PRIu32 " players have this name; give an id", find->who,
                     find->match_count >= MATCHES_MAX ? "at least " : "", find->match_count);
    control_refuse_with(lookup->request,
                        json_pack("{s:o, s:o}", "error", error, "matches", matches));
}

static void refuse_for_store(const struct lookup *lookup) {
    if (lookup->job.status == STORE_UNAVAILABLE)
        control_refuse(lookup->request,
                       "the database is not available; see nestd's log, and try again");
    else
        control_refuse(lookup->request, "%s: no player has this id, account or name",
                       lookup->find.who);
}

void lookup_refuse(const struct lookup *lookup) {
    if (lookup->job.status == STORE_OK && lookup->find.match_count > 1)
        refuse_as_ambiguous(lookup);
    else
        refuse_for_store(lookup);
}

static void found(struct store_job *job) {
    struct lookup *lookup = (struct lookup *)job;
    if (lookup->takes_any_answer || lookup_found_one(lookup)) {
        lookup->then(lookup);
        return;
    }
    lookup_refuse(lookup);
    lookup_free(lookup);
}

struct lookup *lookup_begin_with(struct daemon *daemon, struct control_request *request,
                                 const char *who, void (*then)(struct lookup *lookup),
                                 const void *context, size_t context_size) {
    if (strlen(who) >= ACCOUNT_NAME_SIZE) {
        control_refuse(request, "no id, account or name is longer than %d bytes",
                       ACCOUNT_NAME_SIZE - 1);
        return NULL;
    }
    struct lookup *lookup = malloc(sizeof *lookup);
    void *copy = lookup && context ? malloc(context_size) : NULL;
    if (!lookup || (context && !copy)) {
        free(lookup);
        control_refuse(request, "nestd is out of memory");
        return NULL;
    }
    *lookup = (struct lookup){.daemon = daemon, .request = request, .then = then};
    if (copy)
        lookup->context = memcpy(copy, context, context_size);
    memcpy(lookup->find.who, who, strlen(who) + 1);
    submit(lookup, (struct store_job){.kind = STORE_FIND, .done = found, .find = &lookup->find});
    return lookup;
}

static void look_up(struct daemon *daemon, struct control_request *request, const char *who,
                    void (*then)(struct lookup *lookup)) {
    lookup_begin_with(daemon, request, who, then, NULL, 0);
}

struct listener {
    player_found *then;
    void *context;
};

static void tell_listener(struct lookup *lookup) {
    const struct listener *listener = lookup->context;
    if (!lookup_found_one(lookup))
        lookup_refuse(lookup);
    listener->then(listener->context, lookup_found_one(lookup) ? &lookup->find : NULL);
    lookup_free(lookup);
}

void commands_find_player(struct daemon *daemon, struct control_request *request, const char *who,
                          player_found *then, void *context) {
    struct listener listener = {then, context};
    struct lookup *lookup =
        lookup_begin_with(daemon, request, who, tell_listener, &listener, sizeof listener);
    if (lookup)
        lookup->takes_any_answer = true;
    else
        then(context, NULL);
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
        refuse_for_store(lookup);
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
