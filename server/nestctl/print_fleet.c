#include <string.h>

#include "server/nestctl/print.h"
#include "server/nestctl/text.h"

void print_drain(const json_t *result) {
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

void print_fleet(const json_t *result) {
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
