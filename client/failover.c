#include "client/failover.h"

#include <string.h>

static bool is_same(const struct destination *a, const struct destination *b) {
    return endpoint_equal(&a->endpoint, &b->endpoint);
}

void nc_failover_start(struct failover *failover, const struct resolved *server,
                       const char url[URL_SIZE], const uint8_t *key, bool is_plain) {
    struct destination first = {.endpoint.address = server->addresses[0], .has_key = key != NULL};
    memcpy(first.endpoint.url, url, URL_SIZE);
    if (key)
        memcpy(first.key, key, NOISE_KEY_BYTES);
    *failover = (struct failover){
        .first = first, .home = first, .target = first, .is_plain = is_plain, .named = *server};
}

void nc_failover_try_next_address(struct failover *failover) {
    failover->first.endpoint.address =
        failover->named.addresses[++failover->named_turn % failover->named.count];
    failover->home = failover->target = failover->first;
}

bool nc_failover_has_others(const struct failover *failover) {
    return failover->neighbour_count > 0 || failover->is_redirected ||
           !is_same(&failover->home, &failover->first);
}

bool nc_failover_is_home(const struct failover *failover) {
    return is_same(&failover->target, &failover->home);
}

/* Callers keep the first's key beside the address that was typed, so no other may replace it. */
enum nest_error nc_failover_check_key(struct failover *failover,
                                      const uint8_t key[NOISE_KEY_BYTES]) {
    struct destination *target = &failover->target;
    bool is_wrong = target->has_key && memcmp(key, target->key, NOISE_KEY_BYTES) != 0;
    if (nc_failover_has_others(failover))
        return is_wrong ? NEST_ERROR_BAD_REDIRECT : NEST_OK;

    memcpy(target->key, key, NOISE_KEY_BYTES);
    target->has_key = failover->is_first_key_proven = true;
    failover->first = failover->home = *target;
    return is_wrong ? NEST_ERROR_WRONG_KEY : NEST_OK;
}

void nc_failover_arrive(struct failover *failover) {
    failover->home = failover->target;
    failover->neighbour_count = failover->turn = failover->redirects_in_a_row = 0;
    failover->is_redirected = false;
}

static bool read_endpoint(const struct endpoint *from, const Nest__Server *message,
                          struct endpoint *to) {
    if (from->url[0])
        return endpoint_from_url(message->url, to);
    return address_parse(message->address, &to->address) && to->address.port != 0 &&
           ip_is_unicast(to->address.host);
}

/* One host, and not the player's own unless the server that names it is there too. */
static bool read_server(const struct failover *failover, const Nest__Server *message,
                        struct destination *server) {
    const struct endpoint *from = &failover->target.endpoint;
    *server = (struct destination){.has_key = !failover->is_plain};
    if (!message || !read_endpoint(from, message, &server->endpoint) ||
        (ip_is_loopback(server->endpoint.address.host) && !ip_is_loopback(from->address.host)) ||
        (server->has_key && message->public_key.len != NOISE_KEY_BYTES))
        return false;
    if (server->has_key)
        memcpy(server->key, message->public_key.data, NOISE_KEY_BYTES);
    return true;
}

/* Each player starts at a different one, or a dead server's would all land on the same. */
void nc_failover_read_neighbours(struct failover *failover, const Nest__Neighbours *message,
                                 uint64_t spread) {
    size_t count = message->n_servers < NEIGHBOURS_KEPT ? message->n_servers : NEIGHBOURS_KEPT;
    failover->neighbour_count = 0;
    for (size_t i = 0; i < count; i++)
        failover->neighbour_count += read_server(failover, message->servers[(spread + i) % count],
                                                 &failover->neighbours[failover->neighbour_count]);
}

enum nest_error nc_failover_follow(struct failover *failover, const Nest__Redirect *redirect) {
    struct destination named;
    if (!read_server(failover, redirect->to, &named))
        return NEST_ERROR_BAD_REDIRECT;
    if (failover->redirects_in_a_row == REDIRECTS_IN_A_ROW_MAX)
        return NEST_ERROR_REDIRECT_LOOP;
    failover->target = named;
    failover->is_redirected = true;
    failover->redirects++;
    failover->redirects_in_a_row++;
    return NEST_OK;
}

static bool is_neighbour(const struct failover *failover, const struct destination *server) {
    for (uint32_t i = 0; i < failover->neighbour_count; i++)
        if (is_same(server, &failover->neighbours[i]))
            return true;
    return false;
}

/* NULL for the first's turn if it has another, as a dead server is costly to try twice a round. */
static const struct destination *take_turn(struct failover *failover) {
    uint32_t turn = failover->turn++ % (failover->neighbour_count + 2);
    if (turn < failover->neighbour_count)
        return &failover->neighbours[turn];
    if (turn > failover->neighbour_count)
        return &failover->home;
    bool has_another =
        is_neighbour(failover, &failover->first) || is_same(&failover->first, &failover->home);
    return has_another ? NULL : &failover->first;
}

void nc_failover_move_on(struct failover *failover) {
    failover->redirects_in_a_row = 0;
    for (uint32_t left = failover->neighbour_count + 2; left > 0; left--) {
        const struct destination *next = take_turn(failover);
        if (next && !is_same(next, &failover->target)) {
            failover->target = *next;
            return;
        }
    }
}

void nc_failover_go_home(struct failover *failover) {
    failover->redirects_in_a_row = 0;
    failover->target = failover->home;
}
