/* Reading profiles, the leaderboard, bans, grants, the feed and API keys from PostgreSQL. */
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

/* A player's lists and mod state come in their first row, which saves a round trip. */
#define EXTRAS(player)                                                                             \
    "CASE ordinality WHEN 1 THEN lists_of(" player ") END AS lists, "                              \
    "CASE ordinality WHEN 1 THEN mod_state_of(" player ") END AS mod_state"
#define WITH_EXTRAS(holdings) "SELECT *, " EXTRAS("id") " FROM " holdings " WITH ORDINALITY"

/* Out of memory it aborts, as adding an entry does. */
static void read_extras(const PGresult *result, struct profile *into) {
    struct postgres_row row = {.result = result};
    profile_set_mod_state(into, row_text(at_column(&row, "mod_state")));
    if (row_is_null(at_column(&row, "lists")))
        return;
    json_t *pairs = json_loads(row_text(&row), 0, NULL);
    if (!pairs)
        abort();
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        profile_load_entry(into, json_string_value(json_array_get(pair, 0)),
                           json_string_value(json_array_get(pair, 1)));
    }
    json_decref(pairs);
}

/* On failure the profile is cleared. Only a grant brings an entitlement. */
static enum store_status read_entitlements(struct postgres_database *postgres,
                                           struct profile *into) {
    if (into->progress.last_grant_save == 0)
        return STORE_OK;
    struct parameter id = parameter_integer((int64_t)into->id);
    PGresult *result = postgres_ask(
        postgres,
        "SELECT name, for_good, until_unix_ms FROM entitlements WHERE player = $1 ORDER BY name",
        VALUES(id.text));
    if (!result) {
        profile_clear(into);
        return STORE_UNAVAILABLE;
    }
    for (int number = 0; number < PQntuples(result); number++) {
        struct postgres_row row = {result, number, 0};
        struct entitlement held = {0};
        row_copy_text(&row, held.name, sizeof held.name);
        held.for_good = row_integer(&row);
        held.until_unix_ms = row_integer(&row);
        profile_set_entitlement(into, &held);
    }
    PQclear(result);
    return STORE_OK;
}

/* Clears the result. `fence` is NULL if any will do. */
static enum store_status take_profile(struct postgres_database *postgres, PGresult *result,
                                      const uint64_t *fence, struct profile *profile) {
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
            read_extras(result, &player);
            status = read_entitlements(postgres, &player);
        }
        if (status == STORE_OK)
            *profile = player;
    }
    PQclear(result);
    return status;
}

enum store_status postgres_load(struct database *database, const struct credential *credential,
                                struct profile *profile) {
    struct parameter hash = parameter_bytes(credential->hash, CREDENTIAL_BYTES);
    PGresult *result =
        postgres_ask(postgres_of(database), WITH_EXTRAS("load_player($1)"), VALUES(hash.text));
    return take_profile(postgres_of(database), result, NULL, profile);
}

enum store_status postgres_resume(struct database *database, const struct credential *credential,
                                  uint64_t fence, uint64_t saved_by, struct profile *profile) {
    struct postgres_database *postgres = postgres_of(database);
    struct parameter hash = parameter_bytes(credential->hash, CREDENTIAL_BYTES);
    struct parameter held = parameter_integer((int64_t)fence);
    struct parameter run = parameter_integer((int64_t)saved_by);
    PGresult *result = postgres_change(postgres, WITH_EXTRAS("resume_player($1, $2, $3, $4)"),
                                       VALUES(postgres->id.text, hash.text, held.text, run.text));
    return take_profile(postgres, result, &fence, profile);
}

static bool check_lease(struct postgres_database *postgres, struct lease_check *check) {
    struct parameter hash = parameter_bytes(check->credential.hash, CREDENTIAL_BYTES);
    PGresult *result = postgres_ask(postgres, WITH_EXTRAS("load_player($1)"), VALUES(hash.text));
    if (!result)
        return false;
    struct profile stored = {0};
    uint64_t fence =
        PQntuples(result) > 0 ? read_player(&(struct postgres_row){.result = result}, &stored) : 0;
    check->is_lost = postgres->is_new_run || stored.id != check->player || fence != check->fence ||
                     stored.sequence < check->sequence;
    if (check->is_lost)
        take_profile(postgres, result, NULL, &check->stored);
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

enum store_status postgres_leaders(struct database *database, int64_t now_unix_ms,
                                   struct player_summary *list, uint32_t *count) {
    (void)now_unix_ms; /* bans go by the database's clock */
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
    read_extras(result, &find->profile);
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
        "  WHERE players.id = (holding).id AND NOT has_lapsed), " EXTRAS(
            "(holding).id") " FROM find_players($1, nullif($2, ''), nullif($3, ''), $4) WITH "
                            "ORDINALITY",
        VALUES(id.text, who.account ? who.account : "", who.name ? who.name : "", most.text));
    if (!result)
        return STORE_UNAVAILABLE;
    list_matches(result, find);
    if (find->match_count == 1)
        read_whole_player(result, find);
    PQclear(result);
    if (find->match_count == 1)
        return read_entitlements(postgres_of(database), &find->profile);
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

/* ---- Grants, the feed and API keys */

static void read_amounts(struct postgres_row *row, struct grant_amounts *amounts) {
#define READ_AMOUNT(name) amounts->name = row_integer(row);
    GRANT_AMOUNTS(READ_AMOUNT)
}

/* A row of the view `held_grants`. */
static void read_grant(struct postgres_row *row, uint64_t me, struct stored_grant *stored) {
    struct grant *grant = &stored->grant;
    grant->receipt.id = (uint64_t)row_integer(at_column(row, "id"));
    grant->player = (uint64_t)row_integer(row);
    grant->kind = (enum grant_kind)row_integer(row);
    row_copy_text(row, grant->key, sizeof grant->key);
    row_copy_bytes(row, grant->digest, sizeof grant->digest);
    row_copy_text(row, grant->caller, sizeof grant->caller);
    grant->created_unix_ms = row_integer(row);
    row_copy_text(row, grant->entitlement, sizeof grant->entitlement);
    row_copy_text(row, grant->text, sizeof grant->text);
    grant->item.id.room_instance = (uint64_t)row_integer(row);
    grant->item.id.egg = (uint32_t)row_integer(row);
    row_copy_text(row, grant->item.pet, sizeof grant->item.pet);
    grant->item.rarity = (enum rarity)row_integer(row);
    grant->item.weight_grams = (uint32_t)row_integer(row);
    grant->item.coins_per_second = row_real(row);
    read_amounts(row, &grant->asked);
    grant->receipt.state = (enum grant_state)row_integer(row);
    grant->sequence = row_integer(row);
    read_amounts(row, &grant->receipt.applied);
    grant->first_player = (uint64_t)row_integer(row);
    grant->ends_unix_ms = row_integer(row);
    row_copy_bytes(at_column(row, "credential"), stored->credential.hash, CREDENTIAL_BYTES);
    stored->is_elsewhere = !row_is_null(row) && (uint64_t)row_integer(row) != me;
}

bool postgres_read_grants(struct database *database, struct grant_query *query) {
    struct postgres_database *postgres = postgres_of(database);
    struct parameter which = parameter_integer(query->which);
    struct parameter player = parameter_integer((int64_t)query->player);
    struct parameter told = parameter_integer(query->told_save);
    PGresult *result = postgres_ask(postgres, "SELECT * FROM read_grants($1, $2, $3, $4, $5)",
                                    VALUES(postgres->id.text, which.text,
                                           query->key ? query->key : "", player.text, told.text));
    if (!result)
        return false;
    for (int number = 0; number < PQntuples(result); number++)
        read_grant(&(struct postgres_row){result, number, 0}, database->server_id,
                   grant_query_add(query));
    PQclear(result);
    return true;
}

bool postgres_read_feed(struct database *database, struct feed_page *page) {
    struct parameter first = parameter_integer(page->first_position);
    struct parameter most = parameter_integer(page->limit);
    PGresult *result = postgres_change(postgres_of(database), "SELECT * FROM read_feed($1, $2)",
                                       VALUES(first.text, most.text));
    if (!result)
        return false;
    for (int number = 0; number < PQntuples(result); number++) {
        struct postgres_row row = {result, number, 0};
        struct feed_row event = {.position = row_integer(&row)};
        event.unix_ms = row_integer(&row);
        event.player = (uint64_t)row_integer(&row);
        event.type = (char *)row_text(&row);
        event.grant_key = (char *)row_text(&row);
        event.details = (char *)row_text(&row);
        feed_page_add(page, event);
    }
    PQclear(result);
    return true;
}

bool postgres_load_api_keys(struct database *database, struct api_key_list *list) {
    struct parameter most = parameter_integer(API_KEYS_MAX);
    PGresult *result = postgres_ask(
        postgres_of(database), "SELECT * FROM api_keys ORDER BY name LIMIT $1", VALUES(most.text));
    if (!result)
        return false;
    for (list->count = 0; (int)list->count < PQntuples(result); list->count++) {
        struct postgres_row row = {result, (int)list->count, 0};
        struct api_key *key = &list->keys[list->count];
        row_copy_text(&row, key->name, sizeof key->name);
        row_copy_bytes(&row, key->hash, sizeof key->hash);
        row_copy_text(&row, key->scopes, sizeof key->scopes);
        key->created_unix_ms = row_integer(&row);
    }
    PQclear(result);
    return true;
}
