/* What is being played, and the orders that change it. A player's name goes last on its line, where
 * no width or direction of its characters can upset the columns. */
#include <string.h>

#include "server/nestctl/print.h"
#include "server/nestctl/text.h"

void print_rooms(const json_t *result) {
    const json_t *rooms = json_object_get(result, "rooms");
    int width = column_width(rooms, "name", sizeof "ROOM" - 1);
    if (json_array_size(rooms) == 0)
        puts("No room is open.");
    else
        line(stdout, "%-*s  %-6s  %7s  %5s  %9s  %s", width, "ROOM", "KIND", "PLAYERS", "AWAKE",
             "OPEN FOR", "WORLD");
    for (size_t i = 0; i < json_array_size(rooms); i++) {
        const json_t *room = json_array_get(rooms, i);
        json_int_t seconds = count(room, "open_seconds");
        char seats[PHRASE_SIZE];
        (void)snprintf(seats, sizeof seats, "%lld/%lld", count(room, "players"),
                       count(room, "seats"));
        line(stdout, "%-*s  %-6s  %7s  %5lld  %3lld:%02lld:%02lld  %s", width, text(room, "name"),
             flag(room, "public") ? "public" : "named", seats, count(room, "guardians_awake"),
             seconds / 3600, seconds / 60 % 60, seconds % 60,
             flag(room, "old_world") ? "old" : "current");
    }
}

void print_players(const json_t *result) {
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

void print_guardians(const json_t *result) {
    const json_t *guardians = json_object_get(result, "guardians");
    int room_width = column_width(guardians, "room", sizeof "ROOM" - 1);
    int width = column_width(guardians, "guardian", sizeof "GUARDIAN" - 1);
    if (json_array_size(guardians) > 0)
        line(stdout, "%-*s  %-*s  %5s %8s %8s  %-6s  %s", room_width, "ROOM", width, "GUARDIAN",
             "BIOME", "X", "Z", "BOUNDS", "STATE");
    size_t awake = 0;
    size_t astray = 0;
    for (size_t i = 0; i < json_array_size(guardians); i++) {
        const json_t *guardian = json_array_get(guardians, i);
        const char *thief = text_or(guardian, "thief", "");
        awake += strcmp(text(guardian, "state"), "sleeping") != 0;
        astray += flag(guardian, "out_of_bounds");
        line(stdout, "%-*s  %-*s  %5lld %8.1f %8.1f  %-6s  %s%s%s%s", room_width,
             text(guardian, "room"), width, text(guardian, "guardian"), count(guardian, "biome"),
             number(guardian, "x"), number(guardian, "z"),
             flag(guardian, "out_of_bounds") ? "OUT" : "ok",
             flag(guardian, "enraged") ? "enraged, " : "", text(guardian, "state"),
             thief[0] ? " " : "", thief);
    }
    printf("%s%zu awake, %zu out of bounds.\n", json_array_size(guardians) > 0 ? "\n" : "", awake,
           astray);
}

static const char *plural(json_int_t amount) {
    return amount == 1 ? "" : "s";
}

void print_said(const json_t *result) {
    json_int_t players = count(result, "players");
    const char *room = text_or(result, "room", "");
    line(stdout, "Told %lld player%s%s%s.", players, plural(players), room[0] ? " in room " : "",
         room);
}

static void print_deed(const char *done, const json_t *result) {
    line(stdout, "%s player %lld (%s) in room %s.", done, count(result, "id"), text(result, "name"),
         text(result, "room"));
}

void print_kicked(const json_t *result) {
    print_deed("Kicked", result);
}

void print_killed(const json_t *result) {
    print_deed("Killed", result);
}

void print_gift(const json_t *result) {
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

void print_revocation(const json_t *result) {
    line(stdout, "Revoked the secret of player %lld (%s). Give the owner this new one, which is",
         count(result, "id"), text(result, "name"));
    line(stdout, "shown only once. nestplay takes it with --import-secret.");
    line(stdout, "%s", text(result, "secret"));
}
