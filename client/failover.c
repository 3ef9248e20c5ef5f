#include "client/failover.h"

#include <string.h>

void nc_failover_start(struct failover *failover, const struct resolved *server, const uint8_t *key,
                       bool is_plain) {
    struct destination first = {.address = server->addresses[0], .has_key = key != NULL};
    if (key)
        memcpy(first.key, key, NOISE_KEY_BYTES);
    *failover = (struct failover){
        .first = first, .home = first, .target = first, .is_plain = is_plain, .named = *server};
}

void nc_failover_try_next_address(struct failover *failover) {
    failover->first.address =
        failover->named.addresses[++failover->named_turn % failover->named.count];
    failover->home = failover->target = failover->first;
}

bool nc_failover_has_others(const struct failover *failover) {
    return failover->neighbour_count > 0 || failover->is_redirected ||
           !address_equal(failover->home.address, failover->first.address);
}

bool nc_failover_is_home(const struct failover *failover) {
    return address_equal(failover->target.address, failover->home.address);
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

/* One host, and not the player's own unless the server that names it is there too. */
static bool may_connect_to(const struct failover *failover, struct address address) {
    return address.port != 0 && ip_is_unicast(address.host) &&
           (!ip_is_loopback(address.host) || ip_is_loopback(failover->target.address.host));
}

static bool read_server(const struct failover *failover, const Nest__Server *message,
                        struct destination *server) {
    *server = (struct destination){.has_key = !failover->is_plain};
    if (!message || !address_parse(message->address, &server->address) ||
        !may_connect_to(failover, server->address) ||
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
        if (address_equal(server->address, failover->neighbours[i].address))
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
    bool has_another = is_neighbour(failover, &failover->first) ||
                       address_equal(failover->first.address, failover->home.address);
    return has_another ? NULL : &failover->first;
}

void nc_failover_move_on(struct failover *failover) {
    failover->redirects_in_a_row = 0;
    for (uint32_t left = failover->neighbour_count + 2; left > 0; left--) {
        const struct destination *next = take_turn(failover);
        if (next && !address_equal(next->address, failover->target.address)) {
            failover->target = *next;
            return;
        }
    }
}

void nc_failover_go_home(struct failover *failover) {
    failover->redirects_in_a_row = 0;
    failover->target = failover->home;
}
