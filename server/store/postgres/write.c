/* Writing to PostgreSQL: a group of jobs goes as one JSON list to commit_jobs, in
 * steps/3_commit.sql, whose type `job` has the same keys. There save_write saves a profile. */
#include <stdlib.h>
#include <string.h>

#include "server/store/postgres/backend.h"

/* ---- Jobs */

static void put_progress(sqlite3_str *list, const char *name, const struct progress *progress) {
    document_string(list, "name", name);
#define PUT(type, name)                                                                            \
    PROGRESS_BY_TYPE(type, document_integer, document_real)(list, #name, progress->name);
    PROGRESS_FIELDS(PUT)
}

static void put_egg(sqlite3_str *list, const struct item *item) {
    document_integer(list, "room_instance", (int64_t)item->id.room_instance);
    document_integer(list, "egg", item->id.egg);
    document_string(list, "pet", item->pet);
    document_integer(list, "rarity", item->rarity);
    document_integer(list, "weight_grams", item->weight_grams);
    document_real(list, "coins_per_second", item->coins_per_second);
}

static void put_item(sqlite3_str *list, const struct item *item) {
    put_egg(list, item);
    document_string(list, "mark", item->mark);
    document_integer(list, "is_hatched", item->is_hatched);
    document_integer(list, "place", item->place);
    document_integer(list, "slot", item->slot);
    document_integer(list, "ready_unix_ms", item->ready_unix_ms);
}

static void put_kind(sqlite3_str *list, const char *kind, uint64_t player) {
    document_string(list, "kind", kind);
    document_integer(list, "player", (int64_t)player);
}

static void put_receipt(sqlite3_str *list, const struct receipt *receipt) {
    document_integer(list, "id", (int64_t)receipt->id);
    document_integer(list, "state", receipt->state);
#define PUT_APPLIED(name) document_integer(list, "applied_" #name, receipt->applied.name);
    GRANT_AMOUNTS(PUT_APPLIED)
}

static void put_decision(sqlite3_str *list, const struct receipt *receipt) {
    document_open(list, "grant_row", '{');
    put_receipt(list, receipt);
    document_close(list, '}');
}

static void put_entitlement(sqlite3_str *list, const struct entitlement *entitlement) {
    document_open(list, "entitlement_row", '{');
    document_string(list, "name", entitlement->name);
    document_integer(list, "for_good", entitlement->for_good);
    document_integer(list, "until_unix_ms", entitlement->until_unix_ms);
    document_close(list, '}');
}

static void put_entry(sqlite3_str *list, const struct list_change *entry) {
    document_integer(list, "is_entry_removed", entry->is_removed);
    document_open(list, "entry_row", '{');
    document_string(list, "list", profile_list_name(entry->list));
    document_string(list, "name", entry->name);
    document_close(list, '}');
}

static void put_event(sqlite3_str *list, const struct store_job *job) {
    char details[FEED_DETAILS_SIZE];
    feed_details(&job->event, job->kind == STORE_WRITE ? &job->write.change : NULL, details);
    document_open(list, "feed_row", '{');
    document_integer(list, "unix_ms", job->event.unix_ms);
    document_string(list, "type", feed_type_name(job->event.type));
    document_string(list, "details", details);
    document_close(list, '}');
}

static void put_write(sqlite3_str *list, const struct store_job *job) {
    const struct profile_write *write = &job->write.change;
    bool has_entry = write->entry.name[0] != '\0';
    bool has_entitlement = write->entitlement.name[0] != '\0';
    bool is_plain = write->receipt.id == 0 && !has_entry && !has_entitlement && !write->mod_state &&
                    job->event.type == FEED_NOTHING;
    put_kind(list, is_plain ? "write" : "extended write", write->player);
    if (write->receipt.id != 0)
        put_decision(list, &write->receipt);
    if (has_entitlement)
        put_entitlement(list, &write->entitlement);
    if (write->mod_state)
        document_string(list, "mod_state", write->mod_state);
    if (has_entry)
        put_entry(list, &write->entry);
    document_integer(list, "fence", (int64_t)job->write.fence);
    document_integer(list, "sequence", (int64_t)write->sequence);
    put_progress(list, write->name, &write->progress);
    if (write->item_change == ITEM_UNTOUCHED)
        return;
    document_string(list, "item_change", write->item_change == ITEM_GAINED ? "gained" : "altered");
    put_item(list, &write->item);
}

static void put_login(sqlite3_str *list, const struct store_job *job) {
    document_bytes(list, "credential", job->login.credential.hash, CREDENTIAL_BYTES);
    document_integer(list, "summons", job->login.release_request);
    document_integer(list, "may_create", job->login.may_create);
    if (!job->login.may_create)
        return;
    document_string(list, "account", job->login.account);
    document_integer(list, "unix_ms", job->login.now_unix_ms);
    put_progress(list, job->login.profile.name, &job->login.profile.progress);
}

static void put_grant(sqlite3_str *list, const struct grant *grant) {
    put_kind(list, "grant", grant->player);
    document_open(list, "grant_row", '{');
    document_integer(list, "kind", grant->kind);
    document_string(list, "key", grant->key);
    document_bytes(list, "digest", grant->digest, sizeof grant->digest);
    document_string(list, "caller", grant->caller);
    document_integer(list, "created_unix_ms", grant->created_unix_ms);
    document_string(list, "entitlement", grant->entitlement);
    document_string(list, "text", grant->text);
    document_integer(list, "sequence", 0);
#define PUT_ASKED(name) document_integer(list, #name, grant->asked.name);
    GRANT_AMOUNTS(PUT_ASKED)
    put_egg(list, &grant->item);
    put_receipt(list, &grant->receipt);
    document_close(list, '}');
}

static void put_api_key(sqlite3_str *list, const char *kind, const struct api_key *key) {
    document_string(list, "kind", kind);
    document_open(list, "key_row", '{');
    document_string(list, "name", key->name);
    document_bytes(list, "hash", key->hash, sizeof key->hash);
    document_string(list, "scopes", key->scopes);
    document_integer(list, "created_unix_ms", key->created_unix_ms);
    document_close(list, '}');
}

static void put_subject(sqlite3_str *list, const char *kind, struct ban_subject subject) {
    struct stored_range range = range_to_stored(subject.range);
    put_kind(list, kind, subject.player);
    document_integer(list, "network", range.network);
    document_integer(list, "prefix_bits", range.prefix_bits);
    document_string(list, "ipv6_range", range.ipv6);
}

static void put_ban(sqlite3_str *list, const struct ban *ban) {
    put_subject(list, "ban", ban->subject);
    document_integer(list, "unix_ms", ban->created_unix_ms);
    document_integer(list, "expires_unix_ms", ban->expires_unix_ms);
    document_bytes(list, "credential", ban->credential.hash, CREDENTIAL_BYTES);
    document_string(list, "reason", ban->reason);
}

static void put_link(sqlite3_str *list, const struct account_link *link) {
    document_string(list, "kind", "link");
    document_bytes(list, "credential", link->guest_credential.hash, CREDENTIAL_BYTES);
    document_bytes(list, "next_credential", link->account_credential.hash, CREDENTIAL_BYTES);
    document_string(list, "account", link->account_name);
    document_integer(list, "keep", (int64_t)link->keep);
    document_integer(list, "unix_ms", link->now_unix_ms);
    document_integer(list, "speed", link->starting_speed);
    document_integer(list, "summons", !link->is_open_here);
}

static void put_job(sqlite3_str *list, const struct store_job *job) {
    if (job->event.type != FEED_NOTHING)
        put_event(list, job);
    if (job->kind == STORE_WRITE) {
        put_write(list, job);
    } else if (job->kind == STORE_LOGIN) {
        document_string(list, "kind", "login");
        put_login(list, job);
    } else if (job->kind == STORE_GRANT) {
        put_grant(list, job->login.grant);
        put_login(list, job);
    } else if (job->kind == STORE_PRUNE) {
        document_string(list, "kind", "prune");
        document_integer(list, "unix_ms", job->pruning.now_unix_ms);
        document_integer(list, "keep_ms", job->pruning.keep_ms);
        document_integer(list, "sold_after", job->pruning.sold_after);
    } else if (job->kind == STORE_ADD_API_KEY || job->kind == STORE_REMOVE_API_KEY) {
        put_api_key(list, job->kind == STORE_ADD_API_KEY ? "add key" : "remove key", job->api_key);
    } else if (job->kind == STORE_RELEASE) {
        put_kind(list, "release", job->release.player);
        document_integer(list, "fence", (int64_t)job->release.fence);
    } else if (job->kind == STORE_DELETE) {
        put_kind(list, "delete", job->deletion.player);
        document_bytes(list, "credential", job->deletion.credential.hash, CREDENTIAL_BYTES);
    } else if (job->kind == STORE_BAN) {
        put_ban(list, job->ban);
    } else if (job->kind == STORE_UNBAN) {
        put_subject(list, "unban", job->subject_to_unban);
    } else if (job->kind == STORE_LINK) {
        put_link(list, job->link);
    } else if (job->kind == STORE_REPLACE_CREDENTIAL) {
        document_string(list, "kind", "replace credential");
        document_bytes(list, "credential", job->replacement.old.hash, CREDENTIAL_BYTES);
        document_bytes(list, "next_credential", job->replacement.next.hash, CREDENTIAL_BYTES);
    } else {
        document_string(list, "kind", "clear bans");
        document_integer(list, "expires_unix_ms", job->lapsed_since_unix_ms);
        document_integer(list, "unix_ms", job->lapsed_by_unix_ms);
    }
}

static sqlite3_str *list_jobs(const struct store_job *job, uint32_t count) {
    sqlite3_str *list = sqlite3_str_new(NULL);
    document_open(list, NULL, '[');
    for (uint32_t number = 0; number < count; number++, job = job->next) {
        document_open(list, NULL, '{');
        document_integer(list, "number", number);
        put_job(list, job);
        document_close(list, '}');
    }
    document_close(list, ']');
    return list;
}

/* ---- Answers */

static enum store_status status_named(const char *name) {
    static const char *const names[] = {[STORE_OK] = "ok",
                                        [STORE_NOT_FOUND] = "not found",
                                        [STORE_HELD] = "held",
                                        [STORE_FENCED] = "fenced"};
    for (size_t status = 0; status < sizeof names / sizeof names[0]; status++)
        if (names[status] && strcmp(name, names[status]) == 0)
            return (enum store_status)status;
    return STORE_REJECTED;
}

static bool read_summary(const json_t *object, struct profile_summary *summary) {
#define READ(type, name) summary->name = (type)json_integer_value(json_object_get(object, #name));
    PROFILE_SUMMARY_NUMBERS(READ)
    const char *name = json_string_value(json_object_get(object, "name"));
    return name && snprintf(summary->name, sizeof summary->name, "%s", name) >= 0;
}

/* Any other refusal is a race with whoever was making the account, and is worth another try. */
static enum store_status take_conflict(const char *why, struct account_link *link) {
    json_t *pair = json_loads(why, 0, NULL);
    bool is_conflict = read_summary(json_array_get(pair, 0), &link->guest) &&
                       read_summary(json_array_get(pair, 1), &link->account);
    json_decref(pair);
    return is_conflict ? STORE_REJECTED : STORE_HELD;
}

static void take_answer(struct postgres_database *postgres, struct postgres_row *row,
                        struct store_job *job) {
    enum store_status status = status_named(row_text(row));
    const char *why = row_text(row);
    if (status == STORE_REJECTED)
        PROBLEM(postgres->link.problem, "%s", why);
    if (job->kind == STORE_WRITE && status == STORE_REJECTED)
        database_log_refusal(job, why);
    if (job->kind == STORE_LOGIN) {
        job->login.fence = (uint64_t)row_integer(row);
        row_server_record(row, &job->login.holder);
    }
    if (job->kind == STORE_LINK) {
        job->link->player = (uint64_t)row_integer(row);
        status = status == STORE_REJECTED ? take_conflict(why, job->link) : status;
    }
    if (job->kind == STORE_REPLACE_CREDENTIAL)
        job->replacement.player = (uint64_t)row_integer(row);
    if (job->kind == STORE_PRUNE) {
        job->pruning.has_more = why[0] != '\0';
        job->pruning.next_sold_after = row_integer(row);
    }
    /* A commit that seemed to fail may have deleted them. */
    if (job->kind != STORE_DELETE || job->status != STORE_OK)
        job->status = status;
}

/* A job with no row of its own was simply done. The last row is the count of eggs. */
static void take_answers(struct postgres_database *postgres, const PGresult *result,
                         struct store_job *job, uint32_t count) {
    int next_row = 0;
    for (uint32_t number = 0; number < count; number++, job = job->next) {
        struct postgres_row row = {.result = result, .number = next_row};
        if (next_row < PQntuples(result) && row_integer(&row) == number) {
            take_answer(postgres, &row, job);
            next_row++;
        } else {
            job->status = STORE_OK;
        }
        if (job->status == STORE_OK && job->kind != STORE_RELEASE)
            postgres_rely_on_change(postgres);
    }
    if (next_row < PQntuples(result))
        postgres->eggs_delivered = row_integer(&(struct postgres_row){result, next_row, 3});
}

/* The commit may have happened, so a retry that finds nobody has not failed. */
static void mark_deletions_done(struct store_job *job, uint32_t count) {
    for (; count > 0; job = job->next, count--)
        if (job->kind == STORE_DELETE)
            job->status = STORE_OK;
}

bool postgres_commit(struct database *database, struct store_job *first, uint32_t count) {
    struct postgres_database *postgres = postgres_of(database);
    char *jobs = postgres_finish_document(postgres, list_jobs(first, count));
    if (!jobs)
        return false;
    PGresult *result = postgres_change(
        postgres, "SELECT number, status, why, amount, (holder).* FROM commit_jobs($1, $2, $3)",
        VALUES(postgres->id.text, postgres->lease.text, jobs));
    sqlite3_free(jobs);
    if (!result) {
        if (postgres->was_sent && !postgres->link.connection)
            mark_deletions_done(first, count);
        return false;
    }
    take_answers(postgres, result, first, count);
    PQclear(result);
    return true;
}

enum store_status postgres_use_save(struct database *database, const uint8_t id[SAVE_ID_BYTES],
                                    int64_t now_unix_ms) {
    struct postgres_database *postgres = postgres_of(database);
    struct parameter save = parameter_bytes(id, SAVE_ID_BYTES),
                     now = parameter_integer(now_unix_ms);
    PGresult *result = postgres_change(
        postgres, "INSERT INTO used_saves VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING true",
        VALUES(save.text, now.text));
    if (!result)
        return STORE_UNAVAILABLE;
    postgres_rely_on_change(postgres);
    bool is_new = PQntuples(result) == 1;
    PQclear(result);
    if (!is_new)
        PROBLEM(postgres->link.problem, "that save has been used before");
    return is_new ? STORE_OK : STORE_REJECTED;
}
