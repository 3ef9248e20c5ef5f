/* player show, export, delete and revoke; kick and kill. Each first finds who is meant. */
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/control/command.h"
#include "server/control/receipt.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"

/* ---- player show and player export */

#define SET_PROGRESS_KEY(type, name)                                                               \
    json_object_set_new(out, #name,                                                                \
                        PROGRESS_BY_TYPE(type, json_integer, json_real)(progress->name));

static json_t *describe_list(const struct profile *profile, enum profile_list list) {
    json_t *out = json_array();
    for (const char *it = NULL; (it = name_list_next(&profile->lists[list], it));)
        json_array_append_new(out, list == LIST_BLOCKED ? json_integer(strtoll(it, NULL, 10))
                                                        : json_string(it));
    return out;
}

/* Only an edit by hand leaves text that is not JSON, and that is shown as a string. */
static json_t *describe_mod_state(const char *text) {
    json_t *state = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : json_object();
    return state ? state : json_string(text);
}

static json_t *describe_player(const struct store_find *find) {
    const struct profile *profile = &find->profile;
    /* The nulls keep the released order of the keys. A field that has none goes after "saves". */
    json_t *out =
        json_pack("{s:I, s:s, s:n, s:n, s:n, s:s?, s:I, s:n, s:n, s:n, s:I}", "id",
                  (json_int_t)profile->id, "name", profile->name, "speed", "coins",
                  "eggs_delivered", "account", find->account[0] != '\0' ? find->account : NULL,
                  "created_unix_ms", (json_int_t)find->created_unix_ms, "treadmill_level",
                  "coin_fraction", "speed_fraction", "saves", (json_int_t)profile->sequence);
    const struct progress *progress = &profile->progress;
    PROGRESS_FIELDS(SET_PROGRESS_KEY)
    json_object_del(out, "regroup_code"); /* it admits to a room */
    json_object_del(out, "regroup_until_unix_ms");
    for (enum profile_list list = 0; list < LIST_COUNT; list++)
        json_object_set_new(out, profile_list_name(list), describe_list(profile, list));
    json_t *entitlements = json_array();
    for (uint32_t i = 0; i < profile->entitlement_count; i++) {
        const struct entitlement *it = &profile->entitlements[i];
        if (entitlement_is_held(it, wall_clock_unix_ms()))
            json_array_append_new(entitlements,
                                  json_pack("{s:s, s:o?}", "name", it->name, "until_unix_ms",
                                            it->for_good ? NULL : json_integer(it->until_unix_ms)));
    }
    json_object_set_new(out, "entitlements", entitlements);
    json_object_set_new(out, "mods", describe_mod_state(profile->mod_state));
    return out;
}

/* What the player has comes first, and then what they sold. */
static json_t *describe_listed_item(void *context, size_t index) {
    const struct store_find *find = context;
    size_t kept = find->profile.item_count;
    return item_to_json(index < kept ? &find->profile.items[index] : &find->sold[index - kept]);
}

static void answer_with_items(struct admin_command *command, json_t *player, size_t count) {
    control_answer_with_list(
        command->request, player,
        (struct control_list){"items", count, describe_listed_item, &command->find});
}

static void show_found(struct admin_command *command) {
    const struct store_find *find = &command->find;
    const char *room = server_player_room(command->server, find->profile.id);
    json_t *player = describe_player(find);
    json_object_update_new(
        player, json_pack("{s:s?, s:I}", "room", room, "items_sold", (json_int_t)find->sold_count));
    if (find->server != 0)
        json_object_set_new(player, "server", json_integer((json_int_t)find->server));
    answer_with_items(command, player, find->profile.item_count);
}

void command_player_show(struct admin_command *command) {
    command_find_player(command, LOOKUP_ANYBODY, show_found);
}

static void export_grants_read(struct store_job *job) {
    struct admin_command *command = (struct admin_command *)job;
    const struct store_find *find = &command->find;
    if (command_list_grants(command))
        answer_with_items(command, describe_player(find),
                          (size_t)find->profile.item_count + find->sold_count);
}

static void export_found(struct admin_command *command) {
    command_read_grants(command, export_grants_read);
}

void command_player_export(struct admin_command *command) {
    command_find_player(command, LOOKUP_ANYBODY, export_found);
}

/* ---- player delete and player revoke */

static bool check_stored(struct admin_command *command) {
    if (command->job.status == STORE_UNAVAILABLE)
        return REFUSE_AS(command, REFUSAL_UNAVAILABLE, DATABASE_UNAVAILABLE);
    return command->job.status == STORE_OK ||
           REFUSE_AS(command, REFUSAL_CONFLICT, "%s: was deleted or changed their secret just now",
                     command->arguments[0]);
}

static void deleted(struct store_job *job) {
    struct admin_command *command = (struct admin_command *)job;
    if (!check_stored(command))
        return;
    const struct player_summary *player = &command->find.matches[0];
    server_forget_player(command->server, player->id);
    /* No name: the log would keep what was to be forgotten. */
    log_announce("deleted player %" PRIu64 " for %s", player->id, command->caller);
    control_answer(command->request, player_summary_to_json(player));
}

static void delete_found(struct admin_command *command) {
    bool has_feed = server_settings(command->server)->feed.enabled;
    command_submit(command, (struct store_job){
                                .kind = STORE_DELETE,
                                .done = deleted,
                                .event = {has_feed ? FEED_DELETION : FEED_NOTHING,
                                          .unix_ms = wall_clock_unix_ms()},
                                .deletion = {command->find.profile.id, command->find.credential}});
}

void command_player_delete(struct admin_command *command) {
    command_find_player(command, LOOKUP_ANYBODY, delete_found);
}

static void revoked(struct store_job *job) {
    struct admin_command *command = (struct admin_command *)job;
    server_follow_replacement(command->server, job);
    if (!check_stored(command))
        return;
    const struct player_summary *player = &command->find.matches[0];
    char hex[2 * SECRET_BYTES + 1];
    sodium_bin2hex(hex, sizeof hex, command->state, SECRET_BYTES);
    log_announce("revoked the secret of player %" PRIu64 " (%s) for %s", player->id, player->name,
                 command->caller);
    control_answer(command->request, json_pack("{s:I, s:s, s:s}", "id", (json_int_t)player->id,
                                               "name", player->name, "secret", hex));
}

static void revoke_found(struct admin_command *command) {
    if (command->find.account[0] != '\0') {
        REFUSE_AS(command, REFUSAL_CONFLICT,
                  "%s: is an account, and has no secret; stop its tokens, or ban it",
                  command->arguments[0]);
        return;
    }
    command_submit(
        command, (struct store_job){STORE_REPLACE_CREDENTIAL, revoked,
                                    .replacement = {.old = command->find.credential,
                                                    .next = credential_of_secret(command->state)}});
}

void command_player_revoke(struct admin_command *command) {
    if (!command_allocate(command, SECRET_BYTES))
        return;
    randombytes_buf(command->state, SECRET_BYTES);
    command_find_player(command, LOOKUP_ANYBODY, revoke_found);
}

/* ---- kick and kill */

static const struct member *find_member(struct admin_command *command) {
    const struct member *member = admin_member(command->server, command->find.matches[0].id);
    if (member && member_info(member)->player->id != 0)
        return member;
    REFUSE_AS(command, REFUSAL_NOT_PLAYING, NOT_PLAYING, command->arguments[0]);
    return NULL;
}

static void report_action(struct admin_command *command, const char *done,
                          const struct member *member) {
    const struct profile *profile = &member_account(member)->live;
    const char *room = member_info(member)->match->name, *reason = command->arguments[1];
    log_announce("%s player %" PRIu64 " (%s) in room %s for %s%s%s", done, profile->id,
                 profile->name, room, command->caller, reason ? ": " : "", reason ? reason : "");
    control_answer(command->request,
                   json_pack("{s:I, s:s, s:s, s:s*}", "id", (json_int_t)profile->id, "name",
                             profile->name, "room", room, "reason", reason));
}

/* The member stays until their room's next step. */
static void kick_found(struct admin_command *command) {
    const struct member *member = find_member(command);
    if (!member)
        return;
    admin_kick(command->server, command->find.matches[0].id, command->arguments[1]);
    report_action(command, "kicked", member);
}

void command_kick(struct admin_command *command) {
    if (!command->arguments[1] || command_check_sentence(command, "REASON", command->arguments[1]))
        command_find_player(command, LOOKUP_PLAYING, kick_found);
}

static void kill_found(struct admin_command *command) {
    const struct member *member = find_member(command);
    if (!member)
        return;
    if (admin_kill(command->server, command->find.matches[0].id))
        report_action(command, "killed", member);
    else
        REFUSE_AS(command, REFUSAL_CONFLICT, "%s: is dead already, and will soon respawn",
                  member_account(member)->live.name);
}

void command_kill(struct admin_command *command) {
    command_find_player(command, LOOKUP_PLAYING, kill_found);
}
