/* The new process's half of a restart: puts what was claimed back into service. Out of memory here
 * it aborts, as the save is still on disk and going on without it would lose its writes. */
#include <inttypes.h>
#include <stdlib.h>

#include "server/accounts/account.h"
#include "server/config/watched_patch.h"
#include "server/match/match.h"
#include "server/match/member.h"
#include "server/match/pause.h"
#include "server/restart/inheritance.h"
#include "server/util/log.h"

static uint32_t at_most(uint32_t value, uint32_t most) {
    return value < most ? value : most;
}

/* ---- Accounts */

static bool follows(const struct profile *profile, const struct profile_write *write) {
    bool is_held = profile_find_item(profile, write->item.id) != NULL;
    bool has_place = profile->item_count < INVENTORY_MAX + SLOTS_MAX;
    return write->sequence == profile->sequence + 1 &&
           write->progress.treadmill_level <= profile->progress.treadmill_level + 1 &&
           (write->item_change != ITEM_GAINED || has_place) &&
           (write->item_change == ITEM_UNTOUCHED ||
            is_held == (write->item_change == ITEM_ALTERED));
}

static bool is_same_progress(const struct progress *a, const struct progress *b) {
    return a->coins == b->coins && a->coin_fraction == b->coin_fraction && a->speed == b->speed &&
           a->speed_fraction == b->speed_fraction && a->treadmill_level == b->treadmill_level &&
           a->eggs_delivered == b->eggs_delivered;
}

/* If a server has run without this save, a write of its own may have had the same number. */
static bool is_outcome_of(const struct profile *profile, const struct profile_write *write) {
    const struct item *item = profile_find_item(profile, write->item.id);
    bool has_item_so = item ? item->place == write->item.place && item->slot == write->item.slot &&
                                  item->is_hatched == write->item.is_hatched
                            : write->item.place == ITEM_SOLD;
    return is_same_progress(&profile->progress, &write->progress) &&
           (write->item_change == ITEM_UNTOUCHED || has_item_so);
}

/* The old process went on committing after it had saved, so most are in the store already. */
static void repeat_writes(struct server *server, struct account *account,
                          const Saved__Account *saved) {
    bool has_same_past = true;
    for (size_t i = 0; i < saved->n_writes; i++) {
        struct profile_write write;
        struct write_cause cause;
        if (!write_from_saved(saved->writes[i], &write, &cause))
            continue;
        if (write.sequence <= account->durable.sequence) {
            has_same_past = is_outcome_of(&account->durable, &write);
            continue;
        }
        write.player = account->live.id;
        if (!has_same_past || !follows(&account->live, &write)) {
            log_warning("player %" PRIu64 " (%s): %zu saved writes do not follow from the stored "
                        "profile, and are dropped; none was confirmed",
                        write.player, account->live.name, saved->n_writes - i);
            return;
        }
        cause.is_inherited = true;
        account_write(server, account, &write, cause);
    }
}

static void inherit_account(struct server *server, const Saved__Account *saved,
                            struct profile *profile, bool has_rooms) {
    struct credential credential = saved_credential(saved->credential);
    if (profile->id == 0 || account_by_credential(server, &credential))
        return;
    struct account *account = account_adopt(server, &credential, profile, saved->fence);
    if (!account)
        abort();
    repeat_writes(server, account, saved);
    if (has_rooms) {
        account_renew_ticket(account, saved->ticket.data);
        uint32_t most = settings_ticks(server->settings, WAIT_MAX_SECONDS);
        account->penalties = (struct penalty_timers){at_most(saved->stun_ticks, most),
                                                     at_most(saved->knock_ticks, most),
                                                     at_most(saved->respawn_ticks, most)};
        account->left_ms = server->now_ms;
    }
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

static void inherit_world_versions(struct server *server, struct saved_state *saved_state) {
    const Saved__Server *save = saved_state->save;
    struct world_version *oldest = server->world_version;
    repeat_orders(&oldest->director, save->world_versions[0]);
    if (saved_state->has_same_newest_world_version)
        repeat_patches(&oldest->director, save->world_versions[0]);

    for (size_t i = 0; i < save->n_world_versions; i++) {
        if (!saved_state->world_versions[i])
            continue;
        oldest = oldest->older = saved_state->world_versions[i];
        saved_state->world_versions[i] = NULL;
        repeat_orders(&oldest->director, save->world_versions[i]);
        repeat_patches(&oldest->director, save->world_versions[i]);
        counters_add_world(&server->tally, oldest->world);
    }
}

/* ---- Matches */

/* The character of a player who is gone leaves on the first step, as anybody else's would. */
static void inherit_member(struct server *server, struct match *match,
                           const Saved__Match__Member *saved) {
    struct credential credential = saved_credential(saved->credential);
    struct account *account = account_by_credential(server, &credential);
    bool is_gone = !account || account->member;
    if (is_gone)
        account = account_stand_in(server);
    struct member *member = account ? member_create_at(server, match, saved->seat, account) : NULL;
    if (!member)
        abort();
    if (is_gone)
        return;
    member->host = saved->host;
    member->is_awaited = saved->is_awaited;
    member->is_to_die = saved->is_to_die;
    member->is_kicked = saved->is_kicked;
    member->stats_changed = true;
    if (saved->grace_ms > 0)
        member->grace_until_ms =
            server->now_ms + at_most(saved->grace_ms, GRACE_MAX_SECONDS * SECOND_MS);
    /* The last run went on taking bans after it had saved. */
    if (bans_cover(server, member))
        member_expel(server, member, GOODBYE(BANNED));
}

static void inherit_match(struct server *server, struct match *match, const Saved__Match *saved) {
    if (!match->world_version)
        match->world_version = server->world_version;
    match->room.settings = server_settings_for(server, match->world_version);
    match_enlist(server, match);
    for (size_t i = 0; i < saved->n_members; i++)
        inherit_member(server, match, saved->members[i]);
    pause_begin(server, match);
}

void server_restore(struct server *server, struct saved_state *saved_state, uint64_t now_ms) {
    const Saved__Server *save = saved_state->save;
    server->now_ms = now_ms;
    for (size_t i = 0; i < save->n_accounts; i++)
        inherit_account(server, save->accounts[i], &saved_state->profiles[i],
                        saved_state->matches != NULL);

    if (saved_state->matches) {
        server->public_rooms_opened = save->public_rooms_opened;
        server->pause.halted_unix_ms = save->unix_ms;
        inherit_world_versions(server, saved_state);
        for (size_t i = save->n_matches; i-- > 0;) {
            inherit_match(server, saved_state->matches[i], save->matches[i]);
            saved_state->matches[i] = NULL;
        }
        log_info("restored %" PRIu32 " rooms with %" PRIu32 " players", server->stats.rooms,
                 server->stats.players);
    }
    if (server->inherited_writes_waiting > 0)
        log_info("repeating %" PRIu32 " saves that the last run could not finish",
                 server->inherited_writes_waiting);
    saved_state_free(saved_state);
}

bool server_needs_save(const struct server *server) {
    return server->inherited_writes_waiting > 0;
}
