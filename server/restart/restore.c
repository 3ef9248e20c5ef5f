#include "server/restart/restore.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/config/watched_patch.h"
#include "server/match/bases.h"
#include "server/mods/call.h"
#include "server/util/log.h"

struct restorer {
    struct saved_state *state;
    const struct context *context;
    struct accounts *accounts;
    const struct bans *bans;
    struct lobby *lobby;
};

static uint32_t at_most(uint32_t value, uint32_t most) {
    return value < most ? value : most;
}

/* ---- Accounts */

static bool follows(const struct profile *profile, const struct profile_write *write) {
    bool is_held = profile_find_item(profile, write->item.id) != NULL;
    bool has_place = profile->item_count < INVENTORY_MAX + SLOTS_MAX;
    return write->sequence == profile->sequence + 1 &&
           write->progress.treadmill_level <= profile->progress.treadmill_level + 1 &&
           write->progress.purchases - profile->progress.purchases <= 1 &&
           (write->item_change != ITEM_GAINED || has_place) &&
           (write->entry.name[0] == '\0' || profile_can_change(profile, &write->entry)) &&
           (write->item_change == ITEM_UNTOUCHED ||
            is_held == (write->item_change == ITEM_ALTERED));
}

/* If a server has run without this save, a write of its own may have had the same number. */
static bool is_outcome_of(const struct profile *profile, const struct profile_write *write) {
    const struct item *item = profile_find_item(profile, write->item.id);
    bool has_item_so = item ? item->place == write->item.place && item->slot == write->item.slot &&
                                  item->is_hatched == write->item.is_hatched
                            : write->item.place == ITEM_SOLD;
    const struct list_change *entry = &write->entry;
    return progress_equals(&profile->progress, &write->progress) &&
           (!write->mod_state || profile_has_mod_state(profile, write->mod_state)) &&
           (entry->name[0] == '\0' ||
            profile_lists(profile, entry->list, entry->name) != entry->is_removed) &&
           (write->item_change == ITEM_UNTOUCHED || has_item_so);
}

/* The old process went on committing after it had saved, so most are in the store already. */
static void repeat_writes(struct account *account, const Saved__Account *saved) {
    const struct account_info *info = account_info(account);
    bool has_same_past = true;
    for (size_t i = 0; i < saved->n_writes; i++) {
        struct profile_write write;
        struct write_cause cause;
        if (!write_from_saved(saved->writes[i], &write, &cause))
            continue;
        if (write.sequence <= info->durable.sequence) {
            has_same_past = is_outcome_of(&info->durable, &write);
            continue;
        }
        write.player = info->live.id;
        if (!has_same_past || !follows(&info->live, &write)) {
            log_warning("player %" PRIu64 " (%s): %zu saved writes do not follow from the stored "
                        "profile, and are dropped; none was confirmed",
                        write.player, info->live.name, saved->n_writes - i);
            return;
        }
        cause.is_restored = true;
        account_write(account, &write, cause);
    }
}

static void restore_account(const struct restorer *restorer, const Saved__Account *saved,
                            struct profile *profile) {
    struct credential credential = saved_credential(saved->credential);
    if (profile->id == 0 || account_by_credential(restorer->accounts, &credential))
        return;
    struct account *account = account_open(restorer->accounts, &credential, profile, saved->fence);
    if (!account)
        abort();
    repeat_writes(account, saved);
    if (!restorer->state->rooms)
        return;
    account_renew_ticket(account, saved->ticket.data);
    uint32_t most = settings_ticks(restorer->context->settings, WAIT_MAX_SECONDS);
    account_set_penalties(account, (struct penalty_timers){at_most(saved->stun_ticks, most),
                                                           at_most(saved->knock_ticks, most),
                                                           at_most(saved->respawn_ticks, most)});
}

/* ---- World versions */

static void repeat_orders(struct director *director, const Saved__WorldVersion *saved) {
    for (size_t i = 0; i < saved->n_orders; i++) {
        for (uint32_t k = 0; k < director->world->special_event_count; k++) {
            if (strcmp(saved->orders[i]->event, director->world->special_events[k].id) == 0) {
                director->orders[k].is_running = saved->orders[i]->is_running;
                /* The director adds a turn of the schedule to any time but NEVER_UNIX_MS. */
                int64_t until_unix_ms = saved->orders[i]->until_unix_ms;
                director->orders[k].until_unix_ms =
                    until_unix_ms < NEVER_UNIX_MS / 2 ? until_unix_ms : NEVER_UNIX_MS;
            }
        }
    }
}

static void repeat_patches(struct director *director, const Saved__WorldVersion *saved) {
    const struct world *world = director->world;
    director->patch_count = saved->patch_count;
    for (size_t i = 0; i < saved->n_patches; i++) {
        const Saved__WorldVersion__Patch *patch = saved->patches[i];
        char why[STORE_PROBLEM_SIZE];
        if (patch->species < world->species_count &&
            patch->sense < world->species[patch->species].watch_count &&
            !watched_patch(world, patch->assignment,
                           &director->watches[patch->species][patch->sense], why, sizeof why))
            log_warning("a saved patch to a sense is dropped: %s", why);
    }
}

static void restore_versions(const struct saved_state *state, struct lobby *lobby) {
    const Saved__Server *save = state->save;
    struct director *newest = &lobby_info(lobby)->version->director;
    repeat_orders(newest, save->world_versions[0]);
    if (state->has_same_newest_version)
        repeat_patches(newest, save->world_versions[0]);

    for (size_t i = 0; i < save->n_world_versions; i++) {
        if (!state->versions[i])
            continue;
        lobby_restore_version(lobby, state->versions[i]);
        repeat_orders(&state->versions[i]->director, save->world_versions[i]);
        repeat_patches(&state->versions[i]->director, save->world_versions[i]);
    }
}

/* ---- Matches */

static struct member_state state_from_saved(const Saved__Match__Member *saved, uint64_t now_ms) {
    uint32_t grace_ms = at_most(saved->grace_ms, GRACE_MAX_SECONDS * SECOND_MS);
    struct address address = {ip_from_v4(saved->host), (uint16_t)saved->port};
    if (saved->ipv6_host.len == sizeof address.host)
        memcpy(&address.host, saved->ipv6_host.data, sizeof address.host);
    struct member_state state = {
        .address = address,
        .grace_until_ms = grace_ms > 0 ? now_ms + grace_ms : 0,
        .is_to_die = saved->is_to_die,
        .is_awaited = saved->is_awaited,
        .is_kicked = saved->is_kicked,
        .party = saved->party,
    };
    if (look_is_valid(saved->look))
        memcpy(state.look, saved->look, strlen(saved->look));
    return state;
}

static void restore_member(const struct restorer *restorer, struct match *match,
                           const Saved__Match__Member *saved) {
    struct credential credential = saved_credential(saved->credential);
    struct account *account = account_by_credential(restorer->accounts, &credential);
    if (!account || account_info(account)->member) {
        /* The character of a player who is gone leaves on the first step, as any other would. */
        account = account_open_placeholder(restorer->accounts);
        if (!account || !match_seat(match, saved->seat, account, (struct member_state){0}, 0))
            abort();
        return;
    }
    struct member *member =
        match_seat(match, saved->seat, account, state_from_saved(saved, restorer->context->now_ms),
                   at_most(saved->party_hold_ms, HOLD_MAX_SECONDS * SECOND_MS));
    if (!member)
        abort();
    member_refresh_stats(member);

    /* The last run went on taking bans after it had saved. */
    struct ban_notice notice;
    if (bans_check(restorer->bans, member_info(member)->state.address.host, &credential, &notice))
        member_expel(member, GOODBYE(BANNED), NULL);
}

/* The room holds each to its range. */
static void restore_effects(struct mod_room *room, const Saved__Match *saved) {
    for (size_t i = 0; i < saved->n_effects && i < EFFECTS_PER_TICK_MAX; i++) {
        const Saved__Match__Effect *it = saved->effects[i];
        if (it->kind <= EFFECT_LOSE_SIGHT)
            room->effects[room->effect_count++] = (struct effect){
                it->kind, it->entity, it->ticks, it->speed_thousandths, it->throw_x, it->throw_z};
    }
}

static void restore_match(const struct restorer *restorer, const Saved__Match *saved,
                          struct saved_room *room) {
    struct world_version *version = restorer->state->versions[saved->world_version];
    if (!version)
        version = lobby_info(restorer->lobby)->version;
    room->room->settings = version->settings ? version->settings : restorer->context->settings;
    struct match *match = lobby_restore_match(
        restorer->lobby,
        &(struct match_options){room->name, saved->instance, saved->is_public, version,
                                saved->patches_heard, room->room, saved->is_private, saved->group,
                                saved->mod_state[0] != '\0' ? saved->mod_state : NULL});
    room->room = NULL;
    if (!match)
        abort();
    for (size_t i = 0; i < saved->n_members; i++)
        restore_member(restorer, match, saved->members[i]);
    if (match_info(match)->mod_room)
        restore_effects(match_info(match)->mod_room, saved);
}

static void restore_rooms(const struct restorer *restorer) {
    struct saved_state *state = restorer->state;
    const Saved__Server *save = state->save;
    lobby_begin_restore(restorer->lobby, save->public_rooms_opened, save->unix_ms);
    restore_versions(state, restorer->lobby);
    for (size_t i = save->n_matches; i-- > 0;)
        restore_match(restorer, save->matches[i], &state->rooms[i]);
    for (size_t i = 0; i < save->n_world_versions; i++)
        state->versions[i] = NULL;

    const struct lobby_info *lobby = lobby_info(restorer->lobby);
    log_info("restored %" PRIu32 " rooms with %" PRIu32 " players", lobby->match_count,
             lobby->counters->players);
}

void restore(struct saved_state *state, const struct context *context, struct accounts *accounts,
             const struct bans *bans, struct lobby *lobby) {
    struct restorer restorer = {state, context, accounts, bans, lobby};
    for (size_t i = 0; i < state->save->n_accounts; i++)
        restore_account(&restorer, state->save->accounts[i], &state->profiles[i]);
    if (state->rooms)
        restore_rooms(&restorer);
    uint32_t write_count = accounts_counters(accounts)->restored_writes_waiting;
    if (write_count > 0)
        log_info("repeating %" PRIu32 " saves that the last run could not finish", write_count);
    saved_state_free(state);
}
