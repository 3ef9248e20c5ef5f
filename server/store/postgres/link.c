#include "server/store/postgres/link.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "server/store/postgres/values.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"

enum { OLDEST_VERSION = 14, KEYWORDS_MAX = 128, CAUSE_SIZE = 600, SETTINGS_SIZE = 800 };

#define STATE_GONE_BACK "NE001" /* raised by check_in, in 6_failover.sql */
#define TIMED_OUT_CURE "look for a long transaction or too much load in the database"

/* ---- The connection string, taken apart so that no message need repeat a password */

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_secret(const PQconninfoOption *option) {
    return option->dispchar[0] == '*';
}

/* libpq's own words quote the string. */
static const char *describe_mistake(const char *error) {
    static const struct {
        const char *start, *mistake;
    } mistakes[] = {
        {"missing \"=\"", "a word has no \"=\" after it"},
        {"unterminated quoted", "a quotation mark is not closed"},
        {"invalid connection option", "it has a keyword that libpq does not know"},
        {"invalid URI query parameter", "it has a parameter that libpq does not know"},
        {"invalid percent-encoded", "a \"%\" does not have two hexadecimal digits after it"},
    };
    for (size_t i = 0; error && i < sizeof mistakes / sizeof mistakes[0]; i++)
        if (begins_with(error, mistakes[i].start))
            return mistakes[i].mistake;
    return "libpq cannot read it";
}

static bool mentions_password(const char *value) {
    const char *word = strcasestr(value, "password");
    const char *after = word ? word + strlen("password") : "";
    return after[strspn(after, " ")] == '=' || strcasestr(value, "pwd=") || strstr(value, "://");
}

/* A bare "/" or "@" in a URI's password makes the rest of it a port, a host or a database, and a
 * missing value or separator makes "password=..." part of the value before. */
static const char *find_stray_password(const PQconninfoOption *option, bool is_uri) {
    const char *keyword = option->keyword, *value = option->val;
    if (!value || value[0] == '\0' || is_secret(option))
        return NULL;
    if (mentions_password(value))
        return "one value has run into the next";
    if (strcmp(keyword, "port") == 0 && value[strspn(value, "0123456789, ")] != '\0')
        return "the port is not a number";
    if ((strcmp(keyword, "host") == 0 && strchr(value + 1, '@')) ||
        (is_uri && strcmp(keyword, "host") == 0 && value[0] == '@') ||
        (is_uri && strcmp(keyword, "dbname") == 0 && strchr(value, '@')))
        return "there is an \"@\" in the name of the host or the database";
    return NULL;
}

/* For PQconninfoFree. NULL, with a problem that quotes nothing, if the string is malformed, or if a
 * mistake in it may have put some of the password where an error would show it. */
static PQconninfoOption *parse_options(const char *text, char problem[STORE_PROBLEM_SIZE]) {
    char *error = NULL;
    PQconninfoOption *options = PQconninfoParse(text, &error);
    const char *mistake = options ? NULL : describe_mistake(error);
    PQfreemem(error);
    bool is_uri = begins_with(text, "postgresql://") || begins_with(text, "postgres://");
    for (const PQconninfoOption *option = options; !mistake && option && option->keyword; option++)
        mistake = find_stray_password(option, is_uri);
    if (!mistake)
        return options;
    PQconninfoFree(options);
    PROBLEM(problem,
            "the connection string is malformed: %s; write host=HOST dbname=NAME user=USER with "
            "'quotes' round a value that has spaces, or postgresql://USER@HOST/NAME with any "
            "punctuation in a password percent-encoded",
            mistake);
    return NULL;
}

static size_t secret_length_at(const PQconninfoOption *option, const char *text) {
    size_t longest = 0;
    for (; option->keyword; option++)
        if (is_secret(option) && option->val && begins_with(text, option->val) &&
            strlen(option->val) > longest)
            longest = strlen(option->val);
    return longest;
}

/* Copies a message from libpq as one line, with the string's passwords masked. */
static void mask_passwords(const PQconninfoOption *options, const char *message, char *line,
                           size_t size) {
    size_t length = 0;
    while (*message && length + 1 < size) {
        size_t secret_length = secret_length_at(options, message);
        if (secret_length > 0)
            line[length++] = '*';
        else if (!isspace((unsigned char)*message))
            line[length++] = *message;
        else if (length > 0 && line[length - 1] != ' ')
            line[length++] = ' ';
        message += secret_length > 0 ? secret_length : 1;
    }
    while (length > 0 && line[length - 1] == ' ')
        length--;
    line[length] = '\0';
}

/* ---- Failures */

static void disconnect(struct postgres_link *link) {
    PQfinish(link->connection);
    link->connection = NULL;
}

static bool explain(struct postgres_link *link, const char *what, const char *message,
                    const char *cure) {
    char cause[CAUSE_SIZE];
    mask_passwords(link->options, message, cause, sizeof cause);
    return PROBLEM(link->problem, "%s: %s; %s", what, cause, cure);
}

/* By SQLSTATE, or the class that it begins with. */
static const char *cure_for(const char *state) {
    static const struct {
        const char *state, *cure;
    } cures[] = {
        {"25006", "connect to the primary, with writing allowed"},
        {"3F000", "create the schema that search_path names, and let this role use it"},
        {"40", "it is safe to try again"},
        {"42501", "make this role the owner of the schema and of all that is in it"},
        {"42710", "give nestd a schema of its own, with search_path"},
        {"42723", "give nestd a schema of its own, with search_path"},
        {"42P07", "give nestd a schema of its own, with search_path"},
        {"42", "check that search_path names nestd's schema, and after restoring an older "
               "release's backup, restart one server"},
        {"53", "give the database more disk or memory"},
        {"55P03", TIMED_OUT_CURE},
        {"57014", TIMED_OUT_CURE},
        {STATE_GONE_BACK, "nestd is checking what it holds"},
    };
    for (size_t i = 0; i < sizeof cures / sizeof cures[0]; i++)
        if (begins_with(state, cures[i].state))
            return cures[i].cure;
    return "see the database's log";
}

/* After its first line libpq only guesses. */
static bool lose_connection(struct postgres_link *link, const char *message) {
    char first_line[CAUSE_SIZE];
    snprintf(first_line, sizeof first_line, "%.*s", (int)strcspn(message, "\n"), message);
    explain(link, "the connection to PostgreSQL was lost", first_line, "check that it is running");
    disconnect(link);
    return false;
}

/* The detail is left out, as it may hold a whole row. */
static void explain_error(struct postgres_link *link, const PGresult *error) {
    const char *state = PQresultErrorField(error, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(error, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || !message || PQstatus(link->connection) != CONNECTION_OK) {
        lose_connection(link, message ? message : PQresultErrorMessage(error));
        return;
    }
    explain(link, "PostgreSQL says", message, cure_for(state));
    link->has_timed_out = strcmp(state, "55P03") == 0 || strcmp(state, "57014") == 0;
    link->has_gone_back |= strcmp(state, STATE_GONE_BACK) == 0;

    /* It has become a standby, and another connection may find the primary. */
    if (strcmp(state, "25006") == 0)
        disconnect(link);
}

static void log_notice(void *argument, const PGresult *notice) {
    const struct postgres_link *link = argument;
    const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    char line[CAUSE_SIZE];
    mask_passwords(link->options, message ? message : "", line, sizeof line);
    log_warning("store: PostgreSQL says: %s", line);
}

/* ---- Waiting */

struct deadline {
    uint64_t at_ms;
    uint32_t length_ms;
};

static struct deadline deadline_in(uint32_t length_ms) {
    return (struct deadline){monotonic_ms() + length_ms, length_ms};
}

/* It looks even when the time is up, as the delay may have been this process's own. */
static bool wait_for(struct postgres_link *link, short events, struct deadline deadline) {
    struct pollfd socket = {.fd = PQsocket(link->connection), .events = events};
    int ready;
    do {
        uint64_t now_ms = monotonic_ms();
        ready = poll(&socket, 1, now_ms < deadline.at_ms ? (int)(deadline.at_ms - now_ms) : 0);
    } while (ready < 0 && errno == EINTR);
    if (ready > 0)
        return true;
    disconnect(link);
    link->has_timed_out = true;
    return PROBLEM(link->problem,
                   "PostgreSQL did not answer within %g s; check that it is running and can be "
                   "reached, or raise store.timeout_seconds",
                   deadline.length_ms / 1000.0);
}

static bool await_result(struct postgres_link *link, struct deadline deadline) {
    for (;;) {
        int unsent = PQflush(link->connection);
        if (unsent == 0 && !PQisBusy(link->connection))
            return true;
        if (unsent >= 0 && !wait_for(link, unsent ? POLLIN | POLLOUT : POLLIN, deadline))
            return false;
        if (unsent < 0 || !PQconsumeInput(link->connection))
            return lose_connection(link, PQerrorMessage(link->connection));
    }
}

static bool is_error(const PGresult *result) {
    return result && PQresultStatus(result) != PGRES_TUPLES_OK &&
           PQresultStatus(result) != PGRES_COMMAND_OK;
}

/* A script ends with no result, and a pipeline with one of its own. */
static PGresult *next_result(struct postgres_link *link, struct deadline deadline) {
    while (await_result(link, deadline)) {
        PGresult *result = PQgetResult(link->connection);
        if (PQresultStatus(result) == PGRES_PIPELINE_SYNC) {
            PQclear(result);
            PQexitPipelineMode(link->connection);
            return NULL;
        }
        if (result || PQpipelineStatus(link->connection) == PQ_PIPELINE_OFF)
            return result;
        if (PQstatus(link->connection) != CONNECTION_OK)
            break;
    }
    return NULL;
}

/* Rows come before the commit, which may yet fail, so this reads to the very end. */
static PGresult *take_answer(struct postgres_link *link, bool is_sent, uint32_t timeout_ms) {
    struct deadline deadline = deadline_in(timeout_ms);
    link->has_timed_out = false;
    if (!is_sent) {
        lose_connection(link, PQerrorMessage(link->connection));
        return NULL;
    }
    PGresult *kept = NULL, *next;
    while ((next = next_result(link, deadline))) {
        bool has_failed = is_error(kept);
        PQclear(has_failed ? next : kept);
        kept = has_failed ? kept : next;
    }
    if (is_error(kept) && !link->has_timed_out)
        explain_error(link, kept);
    else if (link->connection)
        return kept;
    PQclear(kept);
    return NULL;
}

static bool await_success(struct postgres_link *link, bool is_sent, uint32_t timeout_ms) {
    PGresult *result = take_answer(link, is_sent, timeout_ms);
    bool has_succeeded = result != NULL;
    PQclear(result);
    return has_succeeded;
}

/* ---- Transactions */

/* Each transaction brings its own settings, since a pooler may lend its backend to anybody next.
 * The server gives up on a statement a little before we would, which keeps the connection. Plans
 * are kept, so one made for a small table must still do when it has grown. */
#define ISOLATION "SET transaction_isolation = 'read committed'"

static const char *format_settings(const struct postgres_link *link, char text[SETTINGS_SIZE]) {
    snprintf(text, SETTINGS_SIZE,
             "SELECT set_config('statement_timeout', '%u', true),"
             " set_config('lock_timeout', '%u', true),"
             " set_config('plan_cache_mode', 'force_generic_plan', true),"
             " set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),"
             " set_config('client_min_messages', 'warning', true),"
             " set_config('client_connection_check_interval', '1s', true),"
             " set_config('synchronous_commit',"
             "  replace(current_setting('synchronous_commit'), 'off', 'on'), true),"
             " set_config('search_path', quote_ident(current_schema), true)",
             link->timeout_ms / 5 * 4, link->lock_timeout_ms);
    return text;
}

static bool is_between_transactions(const struct postgres_link *link) {
    return PQtransactionStatus(link->connection) == PQTRANS_IDLE;
}

static bool send_statement(struct postgres_link *link, const char *text,
                           const char *const *values) {
    int count = 0;
    while (values && values[count])
        count++;
    return PQsendQueryParams(link->connection, text, count, NULL, values, NULL, NULL, 1);
}

PGresult *postgres_link_ask_all(struct postgres_link *link, const struct statement *statements,
                                size_t count) {
    char settings[SETTINGS_SIZE];
    bool is_first = is_between_transactions(link);
    bool is_sent = PQenterPipelineMode(link->connection);
    if (is_first)
        is_sent = is_sent && send_statement(link, ISOLATION, NULL) &&
                  send_statement(link, format_settings(link, settings), NULL);
    for (size_t i = 0; i < count; i++)
        is_sent = is_sent && send_statement(link, statements[i].text, statements[i].values);
    return take_answer(link, is_sent && PQpipelineSync(link->connection), link->timeout_ms);
}

PGresult *postgres_link_ask(struct postgres_link *link, const char *statement,
                            const char *const *values) {
    return postgres_link_ask_all(link, &(struct statement){statement, values}, 1);
}

bool postgres_link_run(struct postgres_link *link, const char *script, uint32_t timeout_ms) {
    char settings[SETTINGS_SIZE], *whole = NULL;
    if (is_between_transactions(link) &&
        asprintf(&whole, ISOLATION "; %s; %s", format_settings(link, settings), script) < 0)
        return PROBLEM(link->problem, "out of memory");
    bool has_run =
        await_success(link, PQsendQuery(link->connection, whole ? whole : script), timeout_ms);
    free(whole);
    return has_run;
}

/* If the statement is refused at once, the error is explained and the connection closed. */
static bool begin_copy(struct postgres_link *link, const char *statement) {
    if (!PQsendQuery(link->connection, statement))
        return lose_connection(link, PQerrorMessage(link->connection));
    if (!await_result(link, deadline_in(link->timeout_ms)))
        return false;
    PGresult *result = PQgetResult(link->connection);
    bool has_begun = PQresultStatus(result) == PGRES_COPY_IN;
    if (!has_begun) {
        explain_error(link, result);
        disconnect(link);
    }
    PQclear(result);
    return has_begun;
}

bool postgres_link_copy(struct postgres_link *link, const char *statement, const char *data,
                        int size) {
    if (!begin_copy(link, statement))
        return false;
    bool is_sent = PQputCopyData(link->connection, data, size) == 1 &&
                   PQputCopyEnd(link->connection, NULL) == 1;
    return await_success(link, is_sent, link->timeout_ms);
}

/* ---- Connecting */

/* Only the call that blocks gives each host a deadline of its own. Of two values for one keyword
 * the later counts. */
static PGconn *connect_to_first_primary(const struct postgres_link *link) {
    char timeout_seconds[16], silence_ms[16];
    snprintf(timeout_seconds, sizeof timeout_seconds, "%.0f", ceil(link->timeout_ms / 1000.0));
    snprintf(silence_ms, sizeof silence_ms, "%.0f", fmax(link->timeout_ms / 2.0, 1500));
    const char *keywords[KEYWORDS_MAX] = {"fallback_application_name", "target_session_attrs",
                                          "connect_timeout", "tcp_user_timeout"};
    const char *values[KEYWORDS_MAX] = {"nestd", "read-write", timeout_seconds, silence_ms};
    size_t count = 4;
    for (const PQconninfoOption *option = link->options; option->keyword; option++) {
        if (option->val && count < KEYWORDS_MAX - 2) {
            keywords[count] = option->keyword;
            values[count++] = option->val;
        }
    }
    keywords[count] = "client_encoding";
    values[count] = "UTF8";
    return PQconnectdbParams(keywords, values, 0);
}

static bool open_connection(struct postgres_link *link) {
    link->connection = connect_to_first_primary(link);
    PQsetNoticeReceiver(link->connection, log_notice, link);
    if (PQstatus(link->connection) == CONNECTION_OK && PQsetnonblocking(link->connection, 1) == 0)
        return true;
    return explain(link, "cannot connect", PQerrorMessage(link->connection),
                   "check the connection string, and that PostgreSQL is running and lets this "
                   "role in");
}

static bool is_supported(struct postgres_link *link) {
    int version = PQserverVersion(link->connection) / 10000;
    const char *encoding = PQparameterStatus(link->connection, "server_encoding");
    if (version < OLDEST_VERSION)
        return PROBLEM(link->problem, "this is PostgreSQL %d; upgrade it to %d or later", version,
                       OLDEST_VERSION);
    if (!encoding || strcmp(encoding, "UTF8") != 0)
        return PROBLEM(link->problem,
                       "the database's encoding is %s; make one with createdb --encoding=UTF8 "
                       "--template=template0",
                       encoding ? encoding : "unknown");
    return true;
}

/* A pooler makes up the process id that it gives a client. Without one the backend is ours alone,
 * and keepalives end it if this machine goes away. */
static bool set_up_session(struct postgres_link *link) {
    struct parameter backend = parameter_integer(PQbackendPID(link->connection));
    PGresult *result = postgres_link_ask(link,
                                         "SELECT set_config('tcp_keepalives_idle', '10', false),"
                                         " set_config('tcp_keepalives_interval', '5', false),"
                                         " set_config('tcp_keepalives_count', '3', false),"
                                         " set_config('tcp_user_timeout', '25s', false)"
                                         " WHERE pg_backend_pid() = $1",
                                         VALUES(backend.text));
    if (!result)
        return false;
    link->is_pooled = PQntuples(result) == 0;
    PQclear(result);
    return true;
}

bool postgres_link_connect(struct postgres_link *link) {
    disconnect(link);
    link->has_timed_out = false;
    if (open_connection(link) && is_supported(link) && set_up_session(link))
        return true;
    disconnect(link);
    return false;
}

/* Heartbeats share the connection, so a wait for a lock must not use up the lease. */
bool postgres_link_init(struct postgres_link *link, const struct postgres_options *options) {
    double lock_seconds = fmin(options->timeout_seconds / 2, options->lease_seconds / 4);
    *link = (struct postgres_link){
        .timeout_ms = (uint32_t)ceil(options->timeout_seconds * 1000),
        .lock_timeout_ms = (uint32_t)ceil(lock_seconds * 1000),
    };
    link->options = parse_options(options->connection, link->problem);
    return link->options != NULL;
}

void postgres_link_clear(struct postgres_link *link) {
    disconnect(link);
    PQconninfoFree(link->options);
    link->options = NULL;
}

bool postgres_connection_check(const char *connection, char problem[STORE_PROBLEM_SIZE]) {
    char cause[STORE_PROBLEM_SIZE];
    PQconninfoOption *options = parse_options(connection, cause);
    if (!options)
        return PROBLEM(problem, "store.postgres: %.900s", cause);
    PQconninfoFree(options);
    return true;
}
