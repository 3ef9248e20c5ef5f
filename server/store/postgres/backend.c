#include "server/store/postgres/backend.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#include "server/util/monotonic.h"

/* After a failure that may have been slow, so that the calls queued behind it do not each wait. */
enum { BACK_OFF_MS = 200 };

enum { KEY_HASH_BYTES = 32, MACHINE_NAME_SIZE = 96 };

static void back_off(struct postgres_database *postgres, const char *statement) {
    postgres->back_off_until_ms = monotonic_ms() + BACK_OFF_MS;
    postgres->slow_statement = statement;
}

/* The last of the statements is the one that is asked. */
static PGresult *ask_all(struct postgres_database *postgres, const struct statement *statements,
                         size_t count) {
    postgres->was_sent = true;
    PGresult *result = postgres_link_ask_all(&postgres->link, statements, count);
    if (postgres->link.has_timed_out)
        back_off(postgres, statements[count - 1].text);
    return result;
}

static bool prepare_to_ask(struct postgres_database *postgres, const char *statement) {
    struct postgres_link *link = &postgres->link;
    postgres->was_sent = false;
    if ((!link->connection || statement == postgres->slow_statement) &&
        monotonic_ms() < postgres->back_off_until_ms)
        return false;
    if (link->connection)
        return true;
    postgres->has_session = false;
    if (!postgres_link_connect(link))
        back_off(postgres, NULL);
    return link->connection != NULL;
}

PGresult *postgres_ask(struct postgres_database *postgres, const char *statement,
                       const char *const *values) {
    if (!prepare_to_ask(postgres, statement))
        return NULL;
    return ask_all(postgres, &(struct statement){statement, values}, 1);
}

PGresult *postgres_change(struct postgres_database *postgres, const char *statement,
                          const char *const *values) {
    if (!prepare_to_ask(postgres, statement) || postgres->link.has_gone_back)
        return NULL;
    struct parameter change = parameter_integer(++postgres->changes_sent);
    struct parameter durable = parameter_integer(postgres->last_durable_change);
    const struct statement statements[] = {
        {"SELECT check_in($1, $2, $3, $4, $5)",
         VALUES(postgres->id.text, postgres->token.text, change.text, durable.text,
                parameter_boolean(!postgres->has_session && !postgres->link.is_pooled))},
        {statement, values},
    };
    PGresult *result = ask_all(postgres, statements, 2);
    postgres->has_session |= result != NULL;
    return result;
}

char *postgres_finish_document(struct postgres_database *postgres, sqlite3_str *document) {
    char *text = sqlite3_str_finish(document);
    if (!text)
        PROBLEM(postgres->link.problem, "out of memory");
    return text;
}

static void set_id(struct postgres_database *postgres, int64_t id) {
    postgres->database.server_id = (uint64_t)id;
    postgres->id = parameter_integer(id);
}

/* What shares a loopback interface: a network namespace of a host. */
static const char *name_machine(char name[MACHINE_NAME_SIZE]) {
    struct utsname host = {0};
    struct stat namespace = {0};
    uname(&host);
    stat("/proc/self/ns/net", &namespace);
    snprintf(name, MACHINE_NAME_SIZE, "%s/%ju", host.nodename, (uintmax_t) namespace.st_ino);
    return name;
}

bool postgres_register(struct postgres_database *postgres, char lost_since[TIME_TEXT_SIZE]) {
    const char *statement = "SELECT * FROM register_run($1, $2, $3, $4, $5, $6, $7)";
    char machine[MACHINE_NAME_SIZE];
    struct parameter change = parameter_integer(++postgres->changes_sent);
    if (!prepare_to_ask(postgres, statement))
        return false;
    PGresult *result =
        postgres_ask(postgres, statement,
                     VALUES(postgres->id.text, postgres->token.text, change.text,
                            postgres->key_hash.text, postgres->lease.text, name_machine(machine),
                            parameter_boolean(postgres->link.is_pooled)));
    if (!result)
        return false;
    struct postgres_row row = {.result = result};
    set_id(postgres, row_integer(&row));
    postgres->token = parameter_integer(row_integer(&row));
    row_copy_text(&row, lost_since, TIME_TEXT_SIZE);
    PQclear(result);
    postgres->has_session = true;
    postgres_rely_on_change(postgres);
    return true;
}

bool postgres_begin_run(struct postgres_database *postgres, uint8_t key[SERVER_KEY_BYTES]) {
    struct parameter offered = parameter_bytes(key, SERVER_KEY_BYTES);
    const struct statement statements[] = {
        {"SELECT refuse_during_restore()", NULL},
        {"SELECT *, sha256(game_key) FROM begin_run($1, $2)",
         VALUES(offered.text, postgres->lease.text)},
    };
    PGresult *result = ask_all(postgres, statements, 2);
    if (!result)
        return false;
    struct postgres_row row = {.result = result};
    uint8_t key_hash[KEY_HASH_BYTES];
    set_id(postgres, row_integer(&row));
    row_copy_bytes(&row, key, SERVER_KEY_BYTES);
    postgres->eggs_delivered = row_integer(&row);
    row_copy_bytes(&row, key_hash, sizeof key_hash);
    PQclear(result);
    postgres->key_hash = parameter_bytes(key_hash, sizeof key_hash);
    postgres->token = parameter_integer(0);
    return postgres_register(postgres, (char[TIME_TEXT_SIZE]){0});
}
