#include "server/ops/nestctl/print.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "server/ops/escape.h"

enum { LINE_MAX_BYTES = 2000, PHRASE_SIZE = 64 };

__attribute__((format(printf, 2, 0))) static void put_line(FILE *out, const char *format,
                                                           va_list arguments) {
    char raw[LINE_MAX_BYTES + 2];
    char safe[LINE_MAX_BYTES + sizeof "..."];
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    escape_text(safe, LINE_MAX_BYTES, raw);
    (void)fprintf(out, "%s\n", safe);
}

__attribute__((format(printf, 2, 3))) static void line(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_line(out, format, arguments);
    va_end(arguments);
}

__attribute__((format(printf, 2, 3))) static void row(const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%-18s", label);
    put_line(stdout, format, arguments);
    va_end(arguments);
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("nestctl: ", stderr);
    put_line(stderr, format, arguments);
    va_end(arguments);
}

static json_int_t count(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static const char *text_or(const json_t *object, const char *key, const char *otherwise) {
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : otherwise;
}

static const char *text(const json_t *object, const char *key) {
    return text_or(object, key, "?");
}

static const char *date(json_int_t unix_ms, char phrase[PHRASE_SIZE]) {
    time_t seconds = (time_t)(unix_ms / 1000);
    struct tm parts;
    bool is_known =
        gmtime_r(&seconds, &parts) && strftime(phrase, PHRASE_SIZE, "%F %T UTC", &parts);
    return is_known ? phrase : "?";
}

void print_refusal(const json_t *reply) {
    complain("%s", text(reply, "error"));
    const json_t *matches = json_object_get(reply, "matches");
    if (matches)
        line(stderr, "%10s %12s %12s %6s  %s", "ID", "SPEED", "COINS", "EGGS", "NAME");
    for (size_t i = 0; i < json_array_size(matches); i++) {
        const json_t *player = json_array_get(matches, i);
        line(stderr, "%10lld %12lld %12lld %6lld  %s", count(player, "id"), count(player, "speed"),
             count(player, "coins"), count(player, "eggs_delivered"), text(player, "name"));
    }
}

void print_json(const json_t *result) {
    json_dumpf(result, stdout, JSON_INDENT(2));
    putchar('\n');
}

/* ---- status */

/* Only the causes that have come up. */
static void print_refused_messages(json_t *counts) {
    char list[LINE_MAX_BYTES] = "";
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at)) {
        json_int_t refused = json_integer_value(json_object_iter_value(at));
        size_t used = strlen(list);
        if (refused > 0)
            (void)snprintf(list + used, sizeof list - used, "%s%lld %s", used > 0 ? ", " : "",
                           refused, json_object_iter_key(at));
    }
    row("Refused messages", "%s", list[0] != '\0' ? list : "none");
}

void print_status(const json_t *status) {
    json_int_t seconds = count(status, "uptime_seconds");
    const json_t *store = json_object_get(status, "store");
    row("Server", "nestd %s on %s", text(status, "version"), text(status, "listen"));
    row("Uptime", "%lld d %02lld:%02lld:%02lld", seconds / 86400, seconds / 3600 % 24,
        seconds / 60 % 60, seconds % 60);
    row("Public key", "%s", text(status, "public_key"));
    row("Players", "%lld", count(status, "players"));
    row("Connections", "%lld", count(status, "connections"));
    row("Rooms", "%lld", count(status, "rooms"));
    row("Guardians", "%lld awake, %lld out of bounds", count(status, "guardians_awake"),
        count(status, "guardians_out_of_bounds"));
    row("Ticks", "%lld run, %lld skipped", count(status, "ticks"), count(status, "ticks_skipped"));
    row("Logins", "%lld joined, %lld resumed, %lld refused", count(status, "joins"),
        count(status, "resumes"), count(status, "joins_refused"));
    row("Eggs delivered", "%lld of all time", count(status, "eggs_delivered"));
    row("Store", "%s; %lld waiting, %lld committed, %lld failed",
        json_is_true(json_object_get(store, "failing")) ? "FAILING, see the log" : "working",
        count(store, "queue"), count(store, "commits"), count(store, "failed_commits"));
    print_refused_messages(json_object_get(status, "refused_messages"));
}

/* ---- player */

static void print_item(const json_t *item) {
    char place[2 * PHRASE_SIZE] = "inventory";
    char phrase[PHRASE_SIZE];
    json_int_t ready_unix_ms = count(item, "ready_unix_ms");
    if (json_object_get(item, "slot"))
        (void)snprintf(place, sizeof place, "slot %lld%s%s", count(item, "slot"),
                       ready_unix_ms != 0 ? ", ready " : "",
                       ready_unix_ms != 0 ? date(ready_unix_ms, phrase) : "");
    line(stdout, "%-22s %-4s %-16s %-9s %-9s %9.2f %9.2f  %s", text(item, "id"),
         json_is_true(json_object_get(item, "hatched")) ? "pet" : "egg", text(item, "pet"),
         text(item, "rarity"), text_or(item, "mark", "-"),
         (double)count(item, "weight_grams") / 1000,
         json_number_value(json_object_get(item, "coins_per_second")), place);
}

void print_player(const json_t *player) {
    char phrase[PHRASE_SIZE];
    const json_t *items = json_object_get(player, "items");
    row("Id", "%lld", count(player, "id"));
    row("Name", "%s", text(player, "name"));
    row("Account", "%s", text_or(player, "account", "(guest)"));
    row("First joined", "%s", date(count(player, "created_unix_ms"), phrase));
    row("Room", "%s", text_or(player, "room", "(not playing)"));
    row("Coins", "%lld", count(player, "coins"));
    row("Speed", "%lld", count(player, "speed"));
    row("Treadmill level", "%lld", count(player, "treadmill_level"));
    row("Eggs delivered", "%lld", count(player, "eggs_delivered"));
    row("Items", "%zu kept, %lld sold", json_array_size(items), count(player, "items_sold"));
    if (json_array_size(items) > 0)
        printf("\n%-22s %-4s %-16s %-9s %-9s %9s %9s  %s\n", "ITEM", "KIND", "PET", "RARITY",
               "MARK", "KG", "COINS/S", "PLACE");
    for (size_t i = 0; i < json_array_size(items); i++)
        print_item(json_array_get(items, i));
}

void print_deletion(const json_t *player) {
    line(stdout, "Deleted player %lld (%s) and all that was theirs.", count(player, "id"),
         text(player, "name"));
}

/* ---- backup */

void print_backup(const json_t *backup) {
    line(stdout, "Wrote %lld bytes to %s. It holds the server's secret key, so keep it private.",
         count(backup, "bytes"), text_or(backup, "file", "the file"));
}
