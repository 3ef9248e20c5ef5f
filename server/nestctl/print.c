/* In the order of `nestctl --help`. A player's name goes last on its line, where no width or
 * direction of its characters can upset the columns. */
#include "server/nestctl/print.h"

#include <string.h>

#include "server/nestctl/output.h"
#include "server/util/duration.h"
#include "server/util/monotonic.h"

static const char *plural(json_int_t amount) {
    return amount == 1 ? "" : "s";
}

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

void print_json(json_t *result) {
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

static void print_mod_list(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *it = json_array_get(list, i);
        row(i == 0 ? "Mods" : "", "%s: %lld calls, %lld failed%s", text(it, "name"),
            count(it, "calls"), count(it, "failures"),
            flag(it, "off") ? "; SWITCHED OFF until a reload" : "");
    }
}

static void print_overrides(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *it = json_array_get(list, i);
        char from[LINE_MAX_BYTES], to[LINE_MAX_BYTES];
        row(i == 0 ? "Overridden" : "", "%s = %s, until a reload; configured as %s",
            text(it, "key"), format_value(json_object_get(it, "to"), to),
            format_value(json_object_get(it, "from"), from));
    }
}

void print_status(json_t *result) {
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
    print_mod_list(json_object_get(result, "mods"));
    print_overrides(json_object_get(result, "overrides"));
}

/* ---- reload, get and set */

void print_settings(json_t *result) {
    char value[LINE_MAX_BYTES];
    for (void *at = json_object_iter(result); at; at = json_object_iter_next(result, at))
        line(stdout, "%s = %s", json_object_iter_key(at),
             format_value(json_object_iter_value(at), value));
}

static void print_change_list(const json_t *list, const char *remark) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *change = json_array_get(list, i);
        char from[LINE_MAX_BYTES];
        char to[LINE_MAX_BYTES];
        line(stdout, "%s: %s -> %s%s", text(change, "key"),
             format_value(json_object_get(change, "from"), from),
             format_value(json_object_get(change, "to"), to), remark);
    }
}

void print_changes(json_t *result) {
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        complain("warning: %s", json_string_value(json_array_get(warnings, i)));

    const json_t *changed = json_object_get(result, "changed");
    print_change_list(changed, "");
    if (json_array_size(changed) == 0)
        puts("No setting changed.");
    print_change_list(json_object_get(result, "needs_restart"), " needs a restart");
    const json_t *mods = json_object_get(result, "mods_loaded");
    for (size_t i = 0; i < json_array_size(mods); i++)
        line(stdout, "Loaded the mod %s.", json_string_value(json_array_get(mods, i)));
}

void print_reload(json_t *result) {
    print_changes(result);
    puts(flag(result, "world_changed") ? "The world changed: new rooms get the new one."
                                       : "The world is the same.");
}

/* ---- rooms, players and guardians */

static const char *kind_of_room(const json_t *room) {
    if (flag(room, "public"))
        return "public";
    return flag(room, "private") ? "private" : "named";
}

void print_rooms(json_t *result) {
    const json_t *rooms = json_object_get(result, "rooms");
    int width = column_width(rooms, "name", sizeof "ROOM" - 1);
    if (json_array_size(rooms) == 0)
        puts("No room is open.");
    else
        line(stdout, "%-*s  %-7s  %7s  %5s  %9s  %s", width, "ROOM", "KIND", "PLAYERS", "AWAKE",
             "OPEN FOR", "WORLD");
    for (size_t i = 0; i < json_array_size(rooms); i++) {
        const json_t *room = json_array_get(rooms, i);
        json_int_t seconds = count(room, "open_seconds");
        char seats[PHRASE_SIZE];
        (void)snprintf(seats, sizeof seats, "%lld/%lld", count(room, "players"),
                       count(room, "seats"));
        line(stdout, "%-*s  %-7s  %7s  %5lld  %3lld:%02lld:%02lld  %s", width, text(room, "name"),
             kind_of_room(room), seats, count(room, "guardians_awake"), seconds / 3600,
             seconds / 60 % 60, seconds % 60, flag(room, "old_world") ? "old" : "current");
    }
}

void print_players(json_t *result) {
    const json_t *players = json_object_get(result, "players");
    int room_width = column_width(players, "room", sizeof "ROOM" - 1);
    int address_width = column_width(players, "address", sizeof "(link lost)" - 1);
    if (json_array_size(players) == 0)
        puts("Nobody is playing.");
    else
        line(stdout, "%7s  %-*s  %-8s %9s %10s  %6s  %-*s  %s", "ID", room_width, "ROOM", "STATE",
             "SPEED", "COINS", "RTT MS", address_width, "ADDRESS", "NAME");
    for (size_t i = 0; i < json_array_size(players); i++) {
        const json_t *player = json_array_get(players, i);
        char round_trip[PHRASE_SIZE] = "-";
        if (flag(player, "connected"))
            (void)snprintf(round_trip, sizeof round_trip, "%lld", count(player, "round_trip_ms"));
        line(stdout, "%7lld  %-*s  %-8s %9lld %10lld  %6s  %-*s  %s", count(player, "id"),
             room_width, text(player, "room"), text(player, "state"), count(player, "speed"),
             count(player, "coins"), round_trip, address_width,
             text_or(player, "address", "(link lost)"), text(player, "name"));
    }
}

void print_guardians(json_t *result) {
    const json_t *guardians = json_object_get(result, "guardians");
    int room_width = column_width(guardians, "room", sizeof "ROOM" - 1);
    int width = column_width(guardians, "guardian", sizeof "GUARDIAN" - 1);
    if (json_array_size(guardians) > 0)
        line(stdout, "%-*s  %-*s  %5s %8s %8s  %-6s  %s", room_width, "ROOM", width, "GUARDIAN",
             "BIOME", "X", "Z", "BOUNDS", "STATE");
    size_t awake = 0;
    size_t out_of_bounds = 0;
    for (size_t i = 0; i < json_array_size(guardians); i++) {
        const json_t *guardian = json_array_get(guardians, i);
        const char *thief = text_or(guardian, "thief", "");
        awake += strcmp(text(guardian, "state"), "sleeping") != 0;
        out_of_bounds += flag(guardian, "out_of_bounds");
        line(stdout, "%-*s  %-*s  %5lld %8.1f %8.1f  %-6s  %s%s%s%s", room_width,
             text(guardian, "room"), width, text(guardian, "guardian"), count(guardian, "biome"),
             number(guardian, "x"), number(guardian, "z"),
             flag(guardian, "out_of_bounds") ? "OUT" : "ok",
             flag(guardian, "enraged") ? "enraged, " : "", text(guardian, "state"),
             thief[0] ? " " : "", thief);
    }
    printf("%s%zu awake, %zu out of bounds.\n", json_array_size(guardians) > 0 ? "\n" : "", awake,
           out_of_bounds);
}

/* ---- say, kick, kill and give */

void print_said(json_t *result) {
    json_int_t players = count(result, "players");
    const char *room = text_or(result, "room", "");
    line(stdout, "Told %lld player%s%s%s.", players, plural(players), room[0] ? " in room " : "",
         room);
}

static void print_action(const char *done, const json_t *result) {
    line(stdout, "%s player %lld (%s) in room %s.", done, count(result, "id"), text(result, "name"),
         text(result, "room"));
}

void print_kicked(json_t *result) {
    print_action("Kicked", result);
}

void print_killed(json_t *result) {
    print_action("Killed", result);
}

void print_gift(json_t *result) {
    const json_t *item = json_object_get(result, "item");
    const char *kind = text(result, "gift");
    json_int_t amount = count(result, "amount");
    bool is_speed = strcmp(kind, "speed") == 0;
    if (item)
        line(stdout, "Gave player %lld (%s) an egg: %s, %s, item %s.", count(result, "id"),
             text(result, "name"), text(item, "pet"), text(item, "rarity"), text(item, "id"));
    else
        line(stdout, "Gave player %lld (%s) %lld %s%s; they now have %lld.", count(result, "id"),
             text(result, "name"), amount, is_speed ? "Speed" : "coin",
             is_speed ? "" : plural(amount), count(result, kind));
}

/* ---- drain and fleet */

void print_drain(json_t *result) {
    if (!flag(result, "draining")) {
        puts("Not draining: new players can join.");
        return;
    }
    line(stdout, "Draining: nobody new can join until nestctl drain off. %lld still playing.",
         count(result, "players"));
    if (json_object_get(result, "seconds_left"))
        line(stdout, "No more eggs can be picked up, and in %lld s whoever is left must go.",
             count(result, "seconds_left"));
}

static void print_faults(const json_t *server) {
    if (strcmp(text(server, "state"), "unreachable") == 0)
        line(stdout,
             "Nobody is sent to server %lld, as %s is a loopback address; set its server.listen "
             "and fleet.address.",
             count(server, "id"), text(server, "address"));
    if (strcmp(text(server, "state"), "lapsed") != 0 && text_or(server, "differing_rules", NULL))
        line(stdout, "Server %lld has other rules than this one, in: %s.", count(server, "id"),
             text(server, "differing_rules"));
}

void print_fleet(json_t *result) {
    const json_t *servers = json_object_get(result, "servers");
    int width = column_width(servers, "address", (int)sizeof "ADDRESS" - 1);
    line(stdout, "%6s  %-*s  %-11s  %7s  %5s  %5s  %9s  %s", "ID", width, "ADDRESS", "STATE",
         "PLAYERS", "SEATS", "ROOMS", "HEARD", "VERSION");
    for (size_t i = 0; i < json_array_size(servers); i++) {
        const json_t *server = json_array_get(servers, i);
        line(stdout, "%6lld  %-*s  %-11s  %7lld  %5lld  %5lld  %3.0f s ago  %s%s",
             count(server, "id"), width, text_or(server, "address", "-"), text(server, "state"),
             count(server, "players"), count(server, "max_players"), count(server, "rooms"),
             number(server, "silent_seconds"), text(server, "version"),
             flag(server, "self") ? "  (this one)" : "");
    }
    for (size_t i = 0; i < json_array_size(servers); i++)
        print_faults(json_array_get(servers, i));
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

/* A number that a profile has gained, and that has no row of its own yet, is shown by its key. */
static void print_unlabelled(json_t *player) {
    static const char *const known[] = {"id",
                                        "created_unix_ms",
                                        "server",
                                        "coins",
                                        "speed",
                                        "treadmill_level",
                                        "eggs_delivered",
                                        "items_sold",
                                        "coin_fraction",
                                        "speed_fraction",
                                        "saves",
                                        "extra_slots",
                                        "grants_waiting",
                                        "last_grant_save",
                                        "last_told_save",
                                        "is_name_locked",
                                        "slots_bought",
                                        "muted_until_unix_ms",
                                        "growth_mul",
                                        "growth_until_unix_ms",
                                        "purchases",
                                        "mod_clock_ms"};
    for (void *at = json_object_iter(player); at; at = json_object_iter_next(player, at)) {
        const char *key = json_object_iter_key(at);
        bool is_known = false;
        for (size_t i = 0; i < sizeof known / sizeof known[0]; i++)
            is_known |= strcmp(key, known[i]) == 0;
        char value[LINE_MAX_BYTES];
        if (!is_known && json_is_number(json_object_iter_value(at)))
            row(key, "%s", format_value(json_object_iter_value(at), value));
    }
}

static void print_granted(const json_t *player) {
    const json_t *entitlements = json_object_get(player, "entitlements");
    for (size_t i = 0; i < json_array_size(entitlements); i++) {
        const json_t *it = json_array_get(entitlements, i);
        char phrase[PHRASE_SIZE];
        json_int_t until_unix_ms = count(it, "until_unix_ms");
        row(i == 0 ? "Entitlements" : "", "%s, %s%s", text(it, "name"),
            until_unix_ms ? "until " : "for good",
            until_unix_ms ? date(until_unix_ms, phrase) : "");
    }
    if (count(player, "extra_slots") > 0)
        row("Extra slots", "%lld", count(player, "extra_slots"));
    if (count(player, "grants_waiting") > 0)
        row("Grants waiting", "%lld, for room in the inventory", count(player, "grants_waiting"));
}

static void print_social(const json_t *player) {
    char phrase[PHRASE_SIZE], value[LINE_MAX_BYTES];
    const json_t *blocked = json_object_get(player, "blocked");
    if (count(player, "slots_bought") > 0)
        row("Slots bought", "%lld", count(player, "slots_bought"));
    row("Kinds hatched", "%zu", json_array_size(json_object_get(player, "collection")));
    if (json_array_size(blocked) > 0)
        row("Has blocked", "%zu: %s", json_array_size(blocked), format_value(blocked, value));
    if (count(player, "muted_until_unix_ms") > wall_clock_unix_ms())
        row("Muted", "until %s", date(count(player, "muted_until_unix_ms"), phrase));
}

static void print_mods(const json_t *player) {
    char value[LINE_MAX_BYTES];
    const json_t *state = json_object_get(player, "mods");
    if (count(player, "purchases") > 0)
        row("Purchases", "%lld", count(player, "purchases"));
    if (json_object_size(state) > 0)
        row("Mods keep", "%s",
            *format_value(state, value) ? value : "too much for a line; see --json");
}

void print_player(json_t *result) {
    char phrase[PHRASE_SIZE];
    const json_t *items = json_object_get(result, "items");
    row("Id", "%lld", count(result, "id"));
    row("Name", "%s", text(result, "name"));
    if (count(result, "is_name_locked"))
        row("", "locked, until nestctl player rename WHO");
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
    print_unlabelled(result);
    print_granted(result);
    print_social(result);
    print_mods(result);
    row("Items", "%zu kept, %lld sold", json_array_size(items), count(result, "items_sold"));
    if (json_array_size(items) > 0)
        printf("\n%-22s %-4s %-16s %-9s %-9s %9s %9s  %s\n", "ITEM", "KIND", "PET", "RARITY",
               "MARK", "KG", "COINS/S", "PLACE");
    for (size_t i = 0; i < json_array_size(items); i++)
        print_item(json_array_get(items, i));
}

void print_deletion(json_t *result) {
    line(stdout, "Deleted player %lld (%s) and all that was theirs.", count(result, "id"),
         text(result, "name"));
}

void print_revocation(json_t *result) {
    line(stdout, "Revoked the secret of player %lld (%s). Give the owner this new one, which is",
         count(result, "id"), text(result, "name"));
    line(stdout, "shown only once. nestplay takes it with --import-secret.");
    line(stdout, "%s", text(result, "secret"));
}

/* ---- ban, unban and bans */

enum { SUBJECT_SIZE = 160 };

static const char *subject(const json_t *ban, char phrase[SUBJECT_SIZE]) {
    if (count(ban, "player") == 0)
        return text(ban, "range");
    (void)snprintf(phrase, SUBJECT_SIZE, "player %lld (%s)", count(ban, "player"),
                   text_or(ban, "name", "deleted"));
    return phrase;
}

static const char *time_left(const json_t *ban, char phrase[DURATION_TEXT_SIZE]) {
    return count(ban, "expires_unix_ms") == 0
               ? "forever"
               : duration_format(count(ban, "expires_in_seconds"), phrase);
}

void print_ban(json_t *result) {
    char who[SUBJECT_SIZE];
    char left[DURATION_TEXT_SIZE];
    json_int_t ended = count(result, "players_ended");
    line(stdout, "Banned %s %s%s.", subject(result, who),
         count(result, "expires_unix_ms") != 0 ? "for " : "", time_left(result, left));
    if (ended > 0)
        line(stdout, "That ended the play of %lld player%s.", ended, plural(ended));
}

void print_unban(json_t *result) {
    char who[SUBJECT_SIZE];
    line(stdout, "Lifted the ban of %s.", subject(result, who));
}

void print_bans(json_t *result) {
    const json_t *bans = json_object_get(result, "bans");
    if (json_array_size(bans) == 0) {
        line(stdout, "Nobody is banned.");
        return;
    }
    char phrase[PHRASE_SIZE];
    int width = column_width(bans, "name", (int)sizeof "(deleted)" - 1);
    line(stdout, "%-18s  %-*s  %-23s  %-9s  %s", "PLAYER OR RANGE", width, "NAME", "SINCE", "LEFT",
         "REASON");
    for (size_t i = 0; i < json_array_size(bans); i++) {
        const json_t *ban = json_array_get(bans, i);
        char id[PHRASE_SIZE];
        char left[DURATION_TEXT_SIZE];
        (void)snprintf(id, sizeof id, "%lld", count(ban, "player"));
        line(stdout, "%-18s  %-*s  %-23s  %-9s  %s", text_or(ban, "range", id), width,
             text_or(ban, "name", count(ban, "player") != 0 ? "(deleted)" : "-"),
             date(count(ban, "created_unix_ms"), phrase), time_left(ban, left),
             text_or(ban, "reason", "-"));
    }
}

/* ---- key */

void print_new_key(json_t *result) {
    line(stdout, "%s", text(result, "key"));
}

void print_keys(json_t *result) {
    const json_t *keys = json_object_get(result, "keys");
    int width = column_width(keys, "name", (int)sizeof "NAME" - 1);
    if (json_array_size(keys) == 0)
        line(stdout, "There are no keys, so the API does nothing.");
    else
        line(stdout, "%-*s  %-23s  %s", width, "NAME", "CREATED", "SCOPES");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i), *scopes = json_object_get(key, "scopes");
        char phrase[PHRASE_SIZE], words[LINE_MAX_BYTES] = "";
        for (size_t j = 0; j < json_array_size(scopes); j++)
            (void)snprintf(words + strlen(words), sizeof words - strlen(words), " %s",
                           json_string_value(json_array_get(scopes, j)));
        line(stdout, "%-*s  %-23s %s", width, text(key, "name"),
             date(count(key, "created_unix_ms"), phrase), words);
    }
}

void print_revoked_key(json_t *result) {
    line(stdout, "Revoked the key %s.", text(result, "name"));
}

/* ---- backup */

void print_backup(json_t *result) {
    line(stdout, "Wrote %lld bytes to %s. It holds the server's secret key, so keep it private.",
         count(result, "bytes"), text_or(result, "file", "the file"));
}

/* ---- event */

static const char *next_change(const json_t *event, char out[2 * PHRASE_SIZE]) {
    bool is_running = flag(event, "running");
    if (!json_is_integer(json_object_get(event, "changes_unix_ms")))
        return is_running ? "until stopped" : "until started";
    char phrase[PHRASE_SIZE];
    json_int_t seconds = count(event, "changes_in_seconds");
    (void)snprintf(out, 2 * (size_t)PHRASE_SIZE, "until %s (in %lld:%02lld:%02lld)",
                   date(count(event, "changes_unix_ms"), phrase), seconds / 3600, seconds / 60 % 60,
                   seconds % 60);
    return out;
}

static const char *event_state(const json_t *event) {
    return flag(event, "running") ? "running" : "off";
}

void print_event(json_t *result) {
    char change[2 * PHRASE_SIZE];
    line(stdout, "%s (%s) is %s %s.", text(result, "id"), text(result, "name"), event_state(result),
         next_change(result, change));
}

void print_events(json_t *result) {
    const json_t *events = json_object_get(result, "events");
    int id_width = column_width(events, "id", 2);
    int name_width = column_width(events, "name", 4);
    if (json_array_size(events) == 0)
        line(stdout, "This world has no events.");
    else
        line(stdout, "%-*s  %-*s  %-11s  %s", id_width, "ID", name_width, "NAME", "RUNS", "NOW");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        char change[2 * PHRASE_SIZE];
        line(stdout, "%-*s  %-*s  %-11s  %s %s%s", id_width, text(event, "id"), name_width,
             text(event, "name"), text(event, "runs"), event_state(event),
             next_change(event, change), flag(event, "by_order") ? ", by order" : "");
    }
}

/* ---- brain */

static const char *doing(const json_t *creature) {
    if (!flag(creature, "awake"))
        return "paused, as nobody is near";
    return flag(creature, "stunned") ? "stunned" : text(creature, "activity");
}

static void print_creatures(const json_t *creatures, const char *room) {
    int width = column_width(creatures, "creature", 8);
    line(stdout, "Room %s has %zu creature%s.", room, json_array_size(creatures),
         plural((json_int_t)json_array_size(creatures)));
    if (json_array_size(creatures) > 0)
        printf("\n%-*s  %5s %8s %7s  %s\n", width, "CREATURE", "BIOME", "X", "Z", "DOING");
    for (size_t i = 0; i < json_array_size(creatures); i++) {
        const json_t *creature = json_array_get(creatures, i);
        line(stdout, "%-*s  %5lld %8.1f %7.1f  %s", width, text(creature, "creature"),
             count(creature, "biome"), number(creature, "x"), number(creature, "z"),
             doing(creature));
    }
}

static void print_node(const json_t *node) {
    const char *label = text_or(node, "label", "");
    const char *description = text_or(node, "description", "");
    line(stdout, "%-8s %*s%s%s%s%s%s%s", text(node, "status"), 2 * (int)count(node, "depth"), "",
         text(node, "node"), label[0] ? " \"" : "", label, label[0] ? "\"" : "",
         description[0] ? ": " : "", description);
}

static const char *scalar(const json_t *value, char phrase[PHRASE_SIZE]) {
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    (void)snprintf(phrase, PHRASE_SIZE, "%.7g", json_number_value(value));
    return json_is_number(value) ? phrase : "none";
}

/* JSON has no infinity, so the key says what null stands for. */
static const char *meaning_of_null(const char *key) {
    if (strstr(key, "UnwatchedFor"))
        return "infinite";
    return strstr(key, "WatchedAt") ? "never" : "none";
}

static void print_key(const char *key, const json_t *value) {
    char phrase[PHRASE_SIZE];
    char list[LINE_MAX_BYTES] = "";
    for (size_t i = 0; i < json_array_size(value); i++)
        (void)snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", i > 0 ? ", " : "",
                       scalar(json_array_get(value, i), phrase));
    if (json_is_array(value))
        row(key, "[%s]", list);
    else
        row(key, "%s", json_is_null(value) ? meaning_of_null(key) : scalar(value, phrase));
}

void print_brain(json_t *result) {
    const json_t *tree = json_object_get(result, "tree");
    if (!tree) {
        print_creatures(json_object_get(result, "creatures"), text(result, "room"));
        return;
    }
    line(stdout, "%s in room %s, biome %lld, at (%.1f, %.1f): %s", text(result, "creature"),
         text(result, "room"), count(result, "biome"), number(result, "x"), number(result, "z"),
         doing(result));
    putchar('\n');
    for (size_t i = 0; i < json_array_size(tree); i++)
        print_node(json_array_get(tree, i));
    putchar('\n');
    json_t *board = json_object_get(result, "blackboard");
    for (void *at = json_object_iter(board); at; at = json_object_iter_next(board, at))
        print_key(json_object_iter_key(at), json_object_iter_value(at));
}

/* ---- sense */

void print_senses(json_t *result) {
    const json_t *senses = json_object_get(result, "senses");
    for (size_t i = 0; i < json_array_size(senses); i++) {
        json_t *options = json_array_get(senses, i);
        const char *prefix = text_or(options, "Prefix", "");
        if (i > 0)
            putchar('\n');
        line(stdout, "%s%s%s", text(result, "species"), prefix[0] ? ":" : "", prefix);
        for (void *at = json_object_iter(options); at; at = json_object_iter_next(options, at))
            line(stdout, "  %s=%s", json_object_iter_key(at),
                 text(options, json_object_iter_key(at)));
    }
}
