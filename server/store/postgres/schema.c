#include "server/store/postgres/schema.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "server/store/postgres/values.h"
#include "server/util/supervisor.h"

static_assert(RARITY_COUNT == 11 && ITEM_IN_SLOT == 1 && ITEM_SOLD == 2 && PLAYER_NAME_SIZE == 97 &&
                  WORLD_NAME_SIZE == 64 && ACCOUNT_NAME_SIZE == 256 && BAN_REASON_SIZE == 121 &&
                  BANS_MAX == 4096 && LEADERS_MAX == 20 && NEIGHBOURS_MAX == 4 &&
                  VACANCIES_MAX == 12 && RELEASE_REQUESTS_MAX == 1024 &&
                  RELEASE_REQUEST_WANTED == 0 && RELEASE_REQUEST_TAKEN == 1 &&
                  RELEASE_REQUEST_DELETED == 2 && URL_SIZE == 200 && ENTITLEMENTS_MAX == 256 &&
                  API_KEYS_MAX == 256 && GRANTS_DUE_MAX == 32 && GRANTS_UNTOLD_MAX == 20 &&
                  GRANTS_SCANNED_MAX == 256 && LIST_NAME_SIZE == 64 && BLOCKED_MAX == 256 &&
                  MOD_STATE_MAX == 65536,
              "the schema has these numbers in it, so changing one needs a migration");

enum { STEP_TIMEOUT_MS = 60000 };

/* The database has all of a step before it takes the lock, and commits without hearing any more, so
 * a server that freezes holds nobody up. A table that is published can be updated only if it has a
 * replica identity. */
#define STEP_SCRIPT                                                                                \
    "SET LOCAL statement_timeout = %d; SET LOCAL lock_timeout = 0;"                                \
    "DO $migration$ BEGIN"                                                                         \
    "  PERFORM pg_advisory_xact_lock(x'6e657374'::integer, hashtext(current_schema));"             \
    "  CREATE TABLE IF NOT EXISTS nestd_schema AS SELECT 0 AS version;"                            \
    "  ALTER TABLE nestd_schema REPLICA IDENTITY FULL;"                                            \
    "  UPDATE nestd_schema SET version = version + 1 WHERE version = %" PRId64 ";"                 \
    "  IF FOUND THEN"                                                                              \
    "    EXECUTE $step$%s$step$; EXECUTE $step$%s$step$; DROP PROCEDURE add_profile_field;"        \
    "  END IF;"                                                                                    \
    "END $migration$"

static bool run_step(struct postgres_link *link, int64_t from_version) {
    char *script;
    if (asprintf(&script, STEP_SCRIPT, STEP_TIMEOUT_MS, from_version,
                 (const char *)postgres_add_profile_field,
                 (const char *)postgres_steps[from_version]) < 0)
        return PROBLEM(link->problem, "out of memory");
    bool has_run = postgres_link_run(link, script, STEP_TIMEOUT_MS + link->timeout_ms);
    free(script);
    supervisor_report_progress();
    return has_run;
}

static bool ask_number(struct postgres_link *link, const char *statement, int64_t *number) {
    PGresult *result = postgres_link_ask(link, statement, NULL);
    if (!result)
        return false;
    *number = row_integer(&(struct postgres_row){.result = result});
    PQclear(result);
    return true;
}

static bool read_version(struct postgres_link *link, int64_t *version) {
    int64_t has_table;
    *version = 0;
    return ask_number(link, "SELECT to_regclass('nestd_schema') IS NOT NULL", &has_table) &&
           (!has_table || ask_number(link, "SELECT max(version) FROM nestd_schema", version));
}

bool postgres_schema_migrate(struct postgres_link *link) {
    int64_t version;
    if (!read_version(link, &version))
        return false;
    if (version >= 0 && version < postgres_step_count) {
        for (; version < postgres_step_count; version++)
            if (!run_step(link, version))
                return false;
        if (!read_version(link, &version))
            return false;
    }
    return version == postgres_step_count ||
           PROBLEM(link->problem,
                   "the schema is version %" PRId64 ", %s, and this one knows up to %d; upgrade "
                   "nestd, or restore a backup",
                   version,
                   version > postgres_step_count ? "from a newer nestd" : "which no nestd made",
                   postgres_step_count);
}
