/* Reading profiles, the leaderboard and bans from PostgreSQL. */
#include "server/store/postgres/backend.h"

/* ---- A row of the type `holding`: a player, and perhaps an item. Later fields are at its end. */

static struct postgres_row *at_column(struct postgres_row *row, const char *name) {
    row->column = PQfnumber(row->result, name);
    return row;
}

/* Returns their fence, and leaves the row at its item. */
static uint64_t read_player(struct postgres_row *row, struct profile *profile) {
    profile->id = (uint64_t)row_integer(row);
    uint64_t fence = (uint64_t)row_integer(row);
    profile->sequence = (uint64_t)row_integer(row);
    row_copy_text(row, profile->name, sizeof profile->name);
#define READ(type, name)                                                                           \
    profile->progress.name =                                                                       \
        (type)PROGRESS_BY_TYPE(type, row_integer, row_real)(at_column(row, #name));
    PROGRESS_FIELDS(READ)
    at_column(row, "room_instance");
    return fence;
}

static void read_item(struct postgres_row *row, struct item *item) {
    item->id.room_instance = (uint64_t)row_integer(row);
    item->id.egg = (uint32_t)row_integer(row);
    row_copy_text(row, item->pet, sizeof item->pet);
    row_copy_text(row, item->mark, sizeof item->mark);
    item->rarity = (enum rarity)row_integer(row);
    item->weight_grams = (uint32_t)row_integer(row);
    item->coins_per_second = row_real(row);
    item->is_hatched = row_integer(row) != 0;
    item->place = (enum item_place)row_integer(row);
    item->slot = (uint32_t)row_integer(row);
    item->ready_unix_ms = row_integer(row);
}

/* `first` is at the first row's item. */
static void read_items(struct postgres_row first, bool are_sold, struct profile *into) {
    for (; first.number < PQntuples(first.result) && !row_is_null(&first); first.number++) {
        struct postgres_row row = first;
        struct item item = {0};
        read_item(&row, &item);
        if ((item.place == ITEM_SOLD) == are_sold)
            profile_add_item(into, &item);
    }
}

/* ---- Profiles */

/* Clears the result. `fence` is NULL if any will do. */
static enum store_status take_profile(PGresult *result, const uint64_t *fence,
                                      struct profile *profile) {
    if (!result)
        return STORE_UNAVAILABLE;
    enum store_status status = STORE_NOT_FOUND;
    if (PQntuples(result) > 0) {
        struct postgres_row row = {.result = result};
        struct profile player = {0};
        uint64_t current_fence = read_player(&row, &player);
        status = fence && *fence != current_fence ? STORE_FENCED : STORE_OK;
        if (status == STORE_OK) {
            read_items(row, false, &player);
            *profile = player;
        }
    }
    PQclear(result);
    return status;
}

enum store_status postgres_load(struct database *database, const struct credential *credential,
                                struct profile *profile) {
    struct parameter hash = parameter_bytes(credential->hash, CREDENTIAL_BYTES);
    PGresult *result =
        postgres_ask(postgres_of(database), "SELECT * FROM load_player($1)", VALUES(hash.text));
    return take_profile(result, NULL, profile);
}

enum store_status postgres_resume(struct database *database, const struct credential *credential,
                                  uint64_t fence, uint64_t saved_by, struct profile *profile) {
    struct postgres_database *postgres = postgres_of(database);
    struct parameter hash = parameter_bytes(credential->hash, CREDENTIAL_BYTES);
    struct parameter held = parameter_integer((int64_t)fence);
    struct parameter run = parameter_integer((int64_t)saved_by);
    PGresult *result = postgres_change(postgres, "SELECT * FROM resume_player($1, $2, $3, $4)",
                                       VALUES(postgres->id.text, hash.text, held.text, run.text));
    return take_profile(result, &fence, profile);
}

static bool check_lease(struct postgres_database *postgres, struct lease_check *check) {
    struct parameter hash = parameter_bytes(check->credential.hash, CREDENTIAL_BYTES);
    PGresult *result = postgres_ask(postgres, "SELECT * FROM load_player($1)", VALUES(hash.text));
    if (!result)
        return false;
    struct profile stored = {0};
    uint64_t fence =
        PQntuples(result) > 0 ? read_player(&(struct postgres_row){.result = result}, &stored) : 0;
    check->is_lost = postgres->is_new_run || stored.id != check->player || fence != check->fence ||
                     stored.sequence < check->sequence;
    if (check->is_lost)
        take_profile(result, NULL, &check->stored);
    else
        PQclear(result);
    return true;
}

bool postgres_rejoin(struct database *database, struct rejoin *rejoin) {
    struct postgres_database *postgres = postgres_of(database);
    if (!postgres_register(postgres, rejoin->lost_since))
        return false;
    postgres->is_new_run |= rejoin->lost_since[0] == '\0';
    for (uint32_t i = 0; i < rejoin->count; i++)
        if (!check_lease(postgres, &rejoin->leases[i]))
            return false;
    postgres->address = (struct address){0};
    postgres->is_new_run = postgres->link.has_gone_back = false;
    return true;
}

/* ---- Lists of players */

enum store_status postgres_leaders(struct database *database, struct player_summary *list,
                                   uint32_t *count) {
    PGresult *result =
        postgres_ask(postgres_of(database),
                     "SELECT id, name, speed, coins, eggs_delivered FROM leaders()", NULL);
    if (!result)
        return STORE_UNAVAILABLE;
    for (*count = 0; *count < LEADERS_MAX && (int)*count < PQntuples(result); ++*count) {
        struct postgres_row row = {.result = result, .number = (int)*count};
        struct player_summary *leader = &list[*count];
        *leader = (struct player_summary){.id = (uint64_t)row_integer(&row)};
        row_copy_text(&row, leader->name, sizeof leader->name);
        leader->speed = row_integer(&row);
        leader->coins = row_integer(&row);
        leader->eggs_delivered = row_integer(&row);
    }
    PQclear(result);
    return STORE_OK;
}

static void list_matches(const PGresult *result, struct store_find *find) {
    for (int number = 0; number < PQntuples(result) && number < MATCHES_MAX; number++) {
        struct profile player = {0};
        read_player(&(struct postgres_row){result, number, 0}, &player);
        if (number > 0 && player.id == find->matches[0].id)
            return;
        const char *account = PQgetvalue(result, number, PQfnumber(result, "account"));
        find->matches[find->match_count++] = player_summary_of(&player);
        find->exact_count += who_fits_exactly(who_parse(find->who), player.id, account);
    }
}

static void read_whole_player(const PGresult *result, struct store_find *find) {
    struct postgres_row row = {.result = result};
    struct profile sold = {0};
    find->profile = (struct profile){0};
    read_player(&row, &find->profile);
    read_items(row, false, &find->profile);
    read_items(row, true, &sold);
    find->sold_count = sold.item_count;
    find->sold = sold.items;

    row_copy_bytes(at_column(&row, "credential"), find->credential.hash, CREDENTIAL_BYTES);
    row_copy_text(&row, find->account, sizeof find->account);
    find->created_unix_ms = row_integer(&row);
    find->server = (uint64_t)row_integer(&row);
}

enum store_status postgres_find(struct database *database, struct store_find *find) {
    find->match_count = find->exact_count = 0;
    if (!text_is_utf8(find->who))
        return STORE_NOT_FOUND;
    struct who who = who_parse(find->who);
    struct parameter id = parameter_integer((int64_t)who.id), most = parameter_integer(MATCHES_MAX);
    PGresult *result = postgres_ask(
        postgres_of(database),
        "SELECT (holding).*, credential, account, created_unix_ms,"
        " (SELECT owner FROM players JOIN listings ON listings.id = owner"
        "  WHERE players.id = (holding).id AND NOT has_lapsed)"
        " FROM find_players($1, nullif($2, ''), nullif($3, ''), $4)",
        VALUES(id.text, who.account ? who.account : "", who.name ? who.name : "", most.text));
    if (!result)
        return STORE_UNAVAILABLE;
    list_matches(result, find);
    if (find->match_count == 1)
        read_whole_player(result, find);
    PQclear(result);
    return find->match_count > 0 ? STORE_OK : STORE_NOT_FOUND;
}

/* ---- Bans */

static void read_ban(struct postgres_row *row, struct ban *ban) {
    *ban = (struct ban){.subject.player = (uint64_t)row_integer(row)};
    struct stored_range range = {.network = (uint32_t)row_integer(row)};
    range.prefix_bits = (uint32_t)row_integer(row);
    row_copy_text(row, range.ipv6, sizeof range.ipv6);
    ban->subject.range = range_from_stored(&range);
    ban->created_unix_ms = row_integer(row);
    ban->expires_unix_ms = row_integer(row);
    row_copy_bytes(row, ban->credential.hash, CREDENTIAL_BYTES);
    row_copy_text(row, ban->reason, sizeof ban->reason);
    row_copy_text(row, ban->name, sizeof ban->name);
}

bool postgres_load_bans(struct database *database, struct ban_list *list) {
    struct postgres_database *postgres = postgres_of(database);
    struct parameter most = parameter_integer(BANS_MAX + 1);
    PGresult *result = postgres_ask(
        postgres,
        "SELECT (1000 * date_part('epoch', now()))::bigint, player, network, prefix_bits,"
        " ipv6_range, created_unix_ms, expires_unix_ms, credential, reason,"
        " (SELECT name FROM players WHERE id = bans.player)"
        " FROM (SELECT) AS clock LEFT JOIN bans ON true ORDER BY number LIMIT $1",
        VALUES(most.text));
    if (!result)
        return false;
    struct postgres_row first = {.result = result};
    list->read_unix_ms = row_integer(&first);
    int count = row_is_null(&first) ? 0 : PQntuples(result);
    for (list->count = 0; count <= BANS_MAX && (int)list->count < count; list->count++)
        read_ban(&(struct postgres_row){result, (int)list->count, 1}, &list->bans[list->count]);
    PQclear(result);
    return count <= BANS_MAX ||
           PROBLEM(postgres->link.problem,
                   "there are more than %d; delete some rows of the table `bans`", BANS_MAX);
}
