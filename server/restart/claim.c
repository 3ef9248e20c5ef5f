/* Decides what a save is still good for, and makes sure that its rooms run only once. */
#include <inttypes.h>
#include <stdlib.h>

#include "server/restart/inheritance.h"
#include "server/store/problem.h"
#include "server/util/log.h"

/* Twice what a player can have waiting: an egg for each of their places, and a few orders. */
enum { WRITES_MAX = 2 * (INVENTORY_MAX + SLOTS_MAX) };

static bool is_sound_account(const Saved__Account *account) {
    struct profile_write write;
    struct write_cause cause;
    for (size_t i = 0; i < account->n_writes; i++)
        if (!write_from_saved(account->writes[i], &write, &cause))
            return false;
    return account->n_writes <= WRITES_MAX && account->credential.len == CREDENTIAL_BYTES &&
           account->ticket.len == TICKET_BYTES;
}

static bool is_ours(const Saved__Server *save, struct save_check *claim) {
    if (save->id.len != SAVE_ID_BYTES || save->public_key.len != NOISE_KEY_BYTES)
        return PROBLEM(claim->why, "it is damaged: it has no heading");
    if (memcmp(save->public_key.data, claim->key->public, NOISE_KEY_BYTES) != 0)
        return PROBLEM(claim->why, "it was made with another database");
    for (size_t i = 0; i < save->n_accounts; i++)
        if (!is_sound_account(save->accounts[i]))
            return PROBLEM(claim->why, "it is damaged: a player's record makes no sense");
    return true;
}

static enum store_status load_profile(struct database *database, const Saved__Account *saved,
                                      uint64_t saved_by, struct profile *profile) {
    struct credential credential = saved_credential(saved->credential);
    if (saved->player == 0)
        return STORE_NOT_FOUND;
    if (database->resume)
        return database->resume(database, &credential, saved->fence, saved_by, profile);
    /* An SQLite file that was moved to PostgreSQL has the same key, but not what happened since. */
    return saved->fence == 0 ? database->load(database, &credential, profile) : STORE_FENCED;
}

/* Their secret may have been replaced since the save. Its writes are still theirs, so the record
 * takes the new credential. Its character has the old one, and so is left to nobody. */
static enum store_status load_under_new_credential(struct database *database, Saved__Account *saved,
                                                   uint64_t saved_by, struct profile *profile) {
    struct store_find find = {0};
    snprintf(find.who, sizeof find.who, "id:%" PRIu64, saved->player);
    enum store_status status = database->find(database, &find);
    if (status != STORE_OK)
        return status;
    profile_clear(&find.profile);
    free(find.sold);
    memcpy(saved->credential.data, find.credential.hash, CREDENTIAL_BYTES);
    return load_profile(database, saved, saved_by, profile);
}

static bool load_profiles(struct saved_state *saved_state, struct save_check *claim) {
    const Saved__Server *save = saved_state->save;
    struct database *database = claim->database;
    saved_state->profiles = calloc(save->n_accounts + 1, sizeof *saved_state->profiles);
    if (!saved_state->profiles)
        return PROBLEM(claim->why, "out of memory");

    for (size_t i = 0; i < save->n_accounts; i++) {
        struct profile profile = {0};
        enum store_status status =
            load_profile(database, save->accounts[i], save->server_id, &profile);
        if (status == STORE_NOT_FOUND)
            status =
                load_under_new_credential(database, save->accounts[i], save->server_id, &profile);
        if (status == STORE_FENCED)
            log_warning("player %" PRIu64 " was taken over by another server; discarded their "
                        "character, and any of their last %zu saves that the stop did not finish",
                        save->accounts[i]->player, save->accounts[i]->n_writes);
        else if (status != STORE_OK && status != STORE_NOT_FOUND)
            return PROBLEM(claim->why, "cannot load its players: %s", database->problem(database));
        /* Whoever was deleted meanwhile may have come back as a new player. */
        if (status == STORE_OK && profile.id == save->accounts[i]->player)
            saved_state->profiles[i] = profile;
        else if (status == STORE_OK)
            profile_clear(&profile);
    }
    return true;
}

static bool is_fresh(const Saved__Server *save, struct save_check *claim) {
    uint32_t keep_seconds = claim->config->settings.restart.keep_seconds;
    double age_seconds = ((double)claim->now_unix_ms - (double)save->unix_ms) / SECOND_MS;
    /* A clock that was set back says nothing of the true age, so the same limit holds. */
    return (keep_seconds > 0 && fabs(age_seconds) <= keep_seconds) ||
           PROBLEM(claim->why, "it is %.0f s old, and restart.keep_seconds is %" PRIu32,
                   age_seconds, keep_seconds);
}

static bool mark_used(const Saved__Server *save, struct save_check *claim) {
    struct database *database = claim->database;
    enum store_status status = database->use_save(database, save->id.data, claim->now_unix_ms);
    if (status == STORE_OK)
        return true;
    if (status == STORE_REJECTED)
        PROBLEM(claim->why, "it has been used before");
    else
        PROBLEM(claim->why, "it cannot be marked as used: %s", database->problem(database));
    return false;
}

static enum save_verdict judge(struct saved_state *saved_state, struct save_check *claim) {
    saved_state->save = save_open(claim->bytes, claim->size, claim->why);
    const Saved__Server *save = saved_state->save;
    if (!save || !is_ours(save, claim))
        return SAVE_USELESS;
    if (!load_profiles(saved_state, claim))
        return SAVE_UNDECIDED;
    if (save->n_matches == 0 ||
        (is_fresh(save, claim) && saved_state_unpack_rooms(saved_state, claim) &&
         mark_used(save, claim)))
        return SAVE_WHOLE;
    saved_state_drop_rooms(saved_state);
    return SAVE_WRITES_ONLY;
}

struct saved_state *save_check(struct save_check *claim) {
    snprintf(claim->why, sizeof claim->why, "out of memory");
    struct saved_state *saved_state = calloc(1, sizeof *saved_state);
    claim->verdict = saved_state ? judge(saved_state, claim) : SAVE_UNDECIDED;
    if (claim->verdict == SAVE_WHOLE || claim->verdict == SAVE_WRITES_ONLY)
        return saved_state;
    saved_state_free(saved_state);
    return NULL;
}

void saved_state_free(struct saved_state *saved_state) {
    if (!saved_state)
        return;
    saved_state_drop_rooms(saved_state);
    for (size_t i = 0; saved_state->profiles && i < saved_state->save->n_accounts; i++)
        profile_clear(&saved_state->profiles[i]);
    free(saved_state->profiles);
    save_close(saved_state->save);
    free(saved_state);
}
