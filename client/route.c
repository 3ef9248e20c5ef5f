#include "client/route.h"

#include <string.h>

#include "proto/address.h"

enum { FIRST_MULTICAST_NETWORK = 224 };

static bool is_same_place(const struct destination *one, const struct destination *other) {
    return one->address.host == other->address.host && one->address.port == other->address.port;
}

void route_start(struct route *route, const struct nest_options *options) {
    struct destination first = {.address = {options->server.host, options->server.port},
                                .has_key = options->server_key != NULL};
    if (first.has_key)
        memcpy(first.key, options->server_key, NOISE_KEY_BYTES);
    *route =
        (struct route){.first = first, .home = first, .target = first, .is_plain = options->plain};
}

bool route_has_others(const struct route *route) {
    return route->neighbour_count > 0 || route->is_astray ||
           !is_same_place(&route->home, &route->first);
}

bool route_is_home(const struct route *route) {
    return is_same_place(&route->target, &route->home);
}

/* Callers keep the first's key beside the address that was typed, so no other may replace it. */
enum nest_error route_check_key(struct route *route, const uint8_t key[NOISE_KEY_BYTES]) {
    struct destination *target = &route->target;
    bool is_stranger = target->has_key && memcmp(key, target->key, NOISE_KEY_BYTES) != 0;
    if (route_has_others(route))
        return is_stranger ? NEST_ERROR_BAD_REDIRECT : NEST_OK;

    memcpy(target->key, key, NOISE_KEY_BYTES);
    target->has_key = route->is_first_key_proven = true;
    route->first = route->home = *target;
    return is_stranger ? NEST_ERROR_WRONG_KEY : NEST_OK;
}

void route_arrive(struct route *route) {
    route->home = route->target;
    route->neighbour_count = route->turn = route->redirects_in_a_row = 0;
    route->is_astray = false;
}

/* One host, and not the player's own unless the server that names it is there too. */
static bool may_call(const struct route *route, struct address address) {
    uint32_t network = address.host >> 24;
    return address.port != 0 && network != 0 && network < FIRST_MULTICAST_NETWORK &&
           (!address_is_loopback(address) || address_is_loopback(route->target.address));
}

static bool read_server(const struct route *route, const Nest__Server *message,
                        struct destination *server) {
    *server = (struct destination){.has_key = !route->is_plain};
    if (!message || !address_parse(message->address, &server->address) ||
        !may_call(route, server->address) ||
        (server->has_key && message->public_key.len != NOISE_KEY_BYTES))
        return false;
    if (server->has_key)
        memcpy(server->key, message->public_key.data, NOISE_KEY_BYTES);
    return true;
}

/* Each player starts at a different one, or a dead server's would all land on the same. */
void route_read_neighbours(struct route *route, const Nest__Neighbours *message, uint64_t spread) {
    size_t count = message->n_servers < NEIGHBOURS_KEPT ? message->n_servers : NEIGHBOURS_KEPT;
    route->neighbour_count = 0;
    for (size_t i = 0; i < count; i++)
        route->neighbour_count += read_server(route, message->servers[(spread + i) % count],
                                              &route->neighbours[route->neighbour_count]);
}

enum nest_error route_follow(struct route *route, const Nest__Redirect *redirect) {
    struct destination named;
    if (!read_server(route, redirect->to, &named))
        return NEST_ERROR_BAD_REDIRECT;
    if (route->redirects_in_a_row == REDIRECTS_IN_A_ROW_MAX)
        return NEST_ERROR_REDIRECT_LOOP;
    route->target = named;
    route->is_astray = true;
    route->redirects++;
    route->redirects_in_a_row++;
    return NEST_OK;
}

static bool is_neighbour(const struct route *route, const struct destination *server) {
    for (uint32_t i = 0; i < route->neighbour_count; i++)
        if (is_same_place(server, &route->neighbours[i]))
            return true;
    return false;
}

/* NULL for the first's turn if it has another, as a dead server is dear to try twice a round. */
static const struct destination *take_turn(struct route *route) {
    uint32_t turn = route->turn++ % (route->neighbour_count + 2);
    if (turn < route->neighbour_count)
        return &route->neighbours[turn];
    if (turn > route->neighbour_count)
        return &route->home;
    bool has_another =
        is_neighbour(route, &route->first) || is_same_place(&route->first, &route->home);
    return has_another ? NULL : &route->first;
}

void route_move_on(struct route *route) {
    route->redirects_in_a_row = 0;
    for (uint32_t left = route->neighbour_count + 2; left > 0; left--) {
        const struct destination *next = take_turn(route);
        if (next && !is_same_place(next, &route->target)) {
            route->target = *next;
            return;
        }
    }
}

void route_go_home(struct route *route) {
    route->redirects_in_a_row = 0;
    route->target = route->home;
}
