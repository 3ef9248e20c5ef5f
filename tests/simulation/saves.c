#include "tests/simulation/saves.h"

#include <stdlib.h>
#include <string.h>

#include "server/core/server.h"
#include "tests/simulation/checks/ledger.h"
#include "tests/simulation/checks/profile_model.h"
#include "tests/simulation/disk.h"

enum { STALE_MS = 3600 * SECOND_MS };

static uint64_t hash_state(uint64_t player, uint64_t sequence, const struct progress *progress) {
    uint64_t hash = hash_pair(hash_pair(player, sequence), (uint64_t)progress->coins);
    hash = hash_pair(hash, (uint64_t)(progress->coin_fraction * 0x1p52));
    return hash_pair(hash_pair(hash, (uint64_t)progress->speed), progress->eggs_delivered);
}

static void add_state(struct save_file *file, uint64_t player, uint64_t sequence,
                      const struct progress *progress) {
    if (file->state_count == SAVE_STATES_MAX)
        abort();
    file->states[file->state_count++] = hash_state(player, sequence, progress);
}

static void add_written_state(void *file, const struct profile_write *write,
                              struct write_cause cause) {
    (void)cause;
    add_state(file, write->player, write->sequence, &write->progress);
}

static void add_states(struct save_file *file, const struct account *account) {
    const struct account_info *info = account_info(account);
    add_state(file, info->live.id, info->durable.sequence, &info->durable.progress);
    account_visit_writes(account, add_written_state, file);
}

static bool has_characters(const struct server *server) {
    const struct member *member;
    for (uint32_t at = 0; (member = lobby_next_member(server_lobby(server), &at));)
        if (member_info(member)->player->id != 0)
            return true;
    return false;
}

bool saves_write(struct simulation *simulation, struct saves *saves) {
    struct server *server = simulation->server;
    struct save_file file = {
        .written_unix_ms = context_unix_ms(server_context(server)),
        .tick_rate = server_settings(server)->server.tick_rate,
        .has_rooms = server_settings(server)->restart.keep_seconds > 0 && has_characters(server),
    };
    file.bytes = server_suspend(server, &file.size);
    REQUIRE(simulation, file.bytes || !file.has_rooms, "the rooms were not saved");
    for (const struct account *it = NULL; (it = accounts_next(server_accounts(server), it));)
        add_states(&file, it);
    ledger_note_save(simulation->ledger);
    if (file.bytes) {
        saves_remove(saves);
        saves->present = file;
    }
    return file.bytes != NULL;
}

void saves_remove(struct saves *saves) {
    if (saves->present.bytes && !saves->present.is_damaged) {
        free(saves->earlier.bytes);
        saves->earlier = saves->present;
    } else {
        free(saves->present.bytes);
    }
    saves->present = (struct save_file){0};
}

void saves_destroy(struct saves *saves) {
    free(saves->present.bytes);
    free(saves->earlier.bytes);
}

/* ---- Faults */

static void note_loss(struct simulation *simulation) {
    ledger_note_loss(simulation, true);
    profile_models_note_loss(simulation);
}

static void damage(struct simulation *simulation, struct saves *saves) {
    struct save_file file = saves->present;
    file.bytes = memcpy(allocate(file.size), file.bytes, file.size);
    saves_remove(saves);

    size_t place = rng_below(&simulation->rng, (uint32_t)file.size);
    if (one_in(&simulation->rng, 2))
        file.size = place;
    else
        file.bytes[place] ^= (uint8_t)random_between(&simulation->rng, 1, UINT8_MAX);
    file.is_damaged = true;
    saves->present = file;
    note(simulation, "the save is damaged at byte %zu", place);
    note_loss(simulation);
}

static void bring_back_earlier(struct simulation *simulation, struct saves *saves) {
    struct save_file file = saves->earlier;
    saves->earlier = (struct save_file){0};
    saves_remove(saves);
    saves->present = file;
    note(simulation, "an earlier save is put back");
    note_loss(simulation);
}

int64_t saves_tamper(struct simulation *simulation, struct saves *saves) {
    struct rng *rng = &simulation->rng;
    if (saves->earlier.bytes && one_in(rng, saves->present.bytes ? 6 : 2))
        bring_back_earlier(simulation, saves);
    else if (saves->present.bytes && !saves->present.is_damaged && one_in(rng, 8))
        damage(simulation, saves);
    else if (one_in(rng, 15))
        return STALE_MS;
    return 0;
}

/* ---- The verdict */

static enum save_verdict due_verdict(struct simulation *simulation, const struct save_file *file,
                                     const struct save_check *check) {
    const struct settings *settings = &check->config->settings;
    int64_t keep_ms = (int64_t)settings->restart.keep_seconds * SECOND_MS;
    if (file->is_damaged) {
        count(simulation, TOTAL_DAMAGED_SAVES);
        return SAVE_USELESS;
    }
    if (!file->has_rooms)
        return SAVE_WHOLE;
    if (keep_ms == 0 || check->now_unix_ms - file->written_unix_ms > keep_ms) {
        count(simulation, TOTAL_STALE_SAVES);
        return SAVE_WRITES_ONLY;
    }
    if (file->is_used)
        count(simulation, TOTAL_USED_SAVES);
    return file->is_used || file->tick_rate != settings->server.tick_rate ? SAVE_WRITES_ONLY
                                                                          : SAVE_WHOLE;
}

struct saved_state *saves_validate(struct simulation *simulation, struct saves *saves) {
    static const char *const names[] = {"whole", "good for its writes", "useless", "undecided"};
    struct save_file *file = &saves->present;
    const uint64_t *totals = simulation->result->totals;
    uint64_t reads_before = totals[TOTAL_FAILED_READS], answers_before = totals[TOTAL_LOST_ANSWERS];
    uint64_t commits_before = totals[TOTAL_FAILED_COMMITS];
    struct saved_state *saved_state =
        test_server_check_save(simulation->fixture, file->bytes, file->size);
    if (!file->bytes)
        return NULL;
    const struct save_check *check = &simulation->fixture->save_check;
    note(simulation, "the save is %s%s%s", names[check->verdict],
         check->verdict == SAVE_WHOLE ? "" : ": ", check->verdict == SAVE_WHOLE ? "" : check->why);

    bool seemed_to_fail = totals[TOTAL_LOST_ANSWERS] != answers_before;
    enum save_verdict due = due_verdict(simulation, file, check);
    if (totals[TOTAL_FAILED_READS] != reads_before)
        due = SAVE_UNDECIDED;
    else if (due == SAVE_WHOLE &&
             (seemed_to_fail || totals[TOTAL_FAILED_COMMITS] != commits_before))
        due = SAVE_WRITES_ONLY;
    REQUIRE(simulation, check->verdict == due, "the save should have been %s", names[due]);
    file->is_used |= seemed_to_fail || check->verdict == SAVE_WHOLE;
    return saved_state;
}

static bool has_state(const struct save_file *file, const struct profile *profile) {
    for (uint32_t i = 0; i < file->state_count; i++)
        if (file->states[i] == hash_state(profile->id, profile->sequence, &profile->progress))
            return true;
    return false;
}

/* A write holds whole totals, so on top of any other past than its own it makes or loses coins. */
void saves_check_writes(struct simulation *simulation, const struct saves *saves) {
    const struct accounts *accounts = server_accounts(simulation->server);
    for (const struct account *next = NULL; (next = accounts_next(accounts, next));) {
        const struct account_info *it = account_info(next);
        REQUIRE(simulation, it->writes_waiting == 0 || has_state(&saves->present, &it->durable),
                "player %" PRIu64 " has played on since the save, and its writes undo that",
                it->live.id);
    }
    if (server_has_restored_writes(simulation->server))
        count(simulation, TOTAL_WRITES_KEPT);
}
