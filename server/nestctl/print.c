#include "server/nestctl/print.h"

#include <string.h>

#include "server/nestctl/text.h"

void print_refusal(const json_t *reply) {
    const json_t *problems = json_object_get(reply, "problems");
    for (size_t i = 0; i < json_array_size(problems); i++)
        complain("%s", json_string_value(json_array_get(problems, i)));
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

static void print_overrides(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *it = json_array_get(list, i);
        char from[LINE_MAX_BYTES], to[LINE_MAX_BYTES];
        row(i == 0 ? "Overridden" : "", "%s = %s, until a reload; configured as %s",
            text(it, "key"), spell(json_object_get(it, "to"), to),
            spell(json_object_get(it, "from"), from));
    }
}

void print_status(const json_t *result) {
    json_int_t seconds = count(result, "uptime_seconds");
    const json_t *store = json_object_get(result, "store");
    row("Server", "nestd %s on %s", text(result, "version"), text(result, "listen"));
    row("Uptime", "%lld d %02lld:%02lld:%02lld", seconds / 86400, seconds / 3600 % 24,
        seconds / 60 % 60, seconds % 60);
    row("Public key", "%s", text(result, "public_key"));
    row("Players", "%lld%s", count(result, "players"),
        flag(result, "draining") ? "; DRAINING, so nobody new can join" : "");
    row("Connections", "%lld", count(result, "connections"));
    row("Rooms", "%lld", count(result, "rooms"));
    row("Guardians", "%lld awake, %lld out of bounds", count(result, "guardians_awake"),
        count(result, "guardians_out_of_bounds"));
    row("Ticks", "%lld run, %lld skipped%s", count(result, "ticks"), count(result, "ticks_skipped"),
        flag(result, "overloaded") ? "; OVERLOADED, so nobody new can join" : "");
    row("Logins", "%lld joined, %lld resumed, %lld refused", count(result, "joins"),
        count(result, "resumes"), count(result, "joins_refused"));
    row("Eggs delivered", "%lld of all time", count(result, "eggs_delivered"));
    row("Store", "%s; %lld waiting, %lld committed, %lld failed",
        flag(store, "failing") ? "FAILING, see the log" : "working", count(store, "queue"),
        count(store, "commits"), count(store, "failed_commits"));
    if (json_is_string(json_object_get(store, "fault")))
        row("Fault", "%s", text(store, "fault"));
    const json_t *fleet = json_object_get(result, "fleet");
    if (fleet)
        row("Fleet", "server %lld%s; %lld redirected, %lld handed over, %lld fenced off",
            count(fleet, "id"), flag(fleet, "cut_off") ? ", CUT OFF from the database" : "",
            count(fleet, "redirects"), count(fleet, "handovers"), count(fleet, "fencings"));
    print_refused_messages(json_object_get(result, "refused_messages"));
    print_overrides(json_object_get(result, "overrides"));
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
         flag(item, "hatched") ? "pet" : "egg", text(item, "pet"), text(item, "rarity"),
         text_or(item, "mark", "-"), (double)count(item, "weight_grams") / 1000,
         number(item, "coins_per_second"), place);
}

void print_player(const json_t *result) {
    char phrase[PHRASE_SIZE];
    const json_t *items = json_object_get(result, "items");
    row("Id", "%lld", count(result, "id"));
    row("Name", "%s", text(result, "name"));
    row("Account", "%s", text_or(result, "account", "(guest)"));
    row("First joined", "%s", date(count(result, "created_unix_ms"), phrase));
    bool is_held = json_object_get(result, "server") != NULL;
    if (is_held)
        row("Server", "%lld; see nestctl fleet", count(result, "server"));
    row("Room", "%s", text_or(result, "room", is_held ? "(none on this server)" : "(not playing)"));
    row("Coins", "%lld", count(result, "coins"));
    row("Speed", "%lld", count(result, "speed"));
    row("Treadmill level", "%lld", count(result, "treadmill_level"));
    row("Eggs delivered", "%lld", count(result, "eggs_delivered"));
    row("Items", "%zu kept, %lld sold", json_array_size(items), count(result, "items_sold"));
    if (json_array_size(items) > 0)
        printf("\n%-22s %-4s %-16s %-9s %-9s %9s %9s  %s\n", "ITEM", "KIND", "PET", "RARITY",
               "MARK", "KG", "COINS/S", "PLACE");
    for (size_t i = 0; i < json_array_size(items); i++)
        print_item(json_array_get(items, i));
}

void print_deletion(const json_t *result) {
    line(stdout, "Deleted player %lld (%s) and all that was theirs.", count(result, "id"),
         text(result, "name"));
}

/* ---- backup */

void print_backup(const json_t *result) {
    line(stdout, "Wrote %lld bytes to %s. It holds the server's secret key, so keep it private.",
         count(result, "bytes"), text_or(result, "file", "the file"));
}
