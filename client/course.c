#include "client/course.h"

#include <string.h>

#include "transport/address.h"

enum { FIRST_MULTICAST_NETWORK = 224 };

static bool is_same_place(const struct destination *one, const struct destination *other) {
    return one->address.host == other->address.host && one->address.port == other->address.port;
}

void course_start(struct course *course, const struct nest_options *options) {
    struct destination first = {.address = {options->server.host, options->server.port},
                                .has_key = options->server_key != NULL};
    if (first.has_key)
        memcpy(first.key, options->server_key, NOISE_KEY_BYTES);
    *course =
        (struct course){.first = first, .home = first, .target = first, .is_plain = options->plain};
}

bool course_has_others(const struct course *course) {
    return course->neighbour_count > 0 || course->is_astray ||
           !is_same_place(&course->home, &course->first);
}

bool course_is_home(const struct course *course) {
    return is_same_place(&course->target, &course->home);
}

/* Callers keep the first's key beside the address that was typed, so no other may replace it. */
enum nest_error course_check_key(struct course *course, const uint8_t key[NOISE_KEY_BYTES]) {
    struct destination *target = &course->target;
    bool is_stranger = target->has_key && memcmp(key, target->key, NOISE_KEY_BYTES) != 0;
    if (course_has_others(course))
        return is_stranger ? NEST_ERROR_BAD_REDIRECT : NEST_OK;

    memcpy(target->key, key, NOISE_KEY_BYTES);
    target->has_key = course->is_first_key_proven = true;
    course->first = course->home = *target;
    return is_stranger ? NEST_ERROR_WRONG_KEY : NEST_OK;
}

void course_arrive(struct course *course) {
    course->home = course->target;
    course->neighbour_count = course->turn = course->redirects_in_a_row = 0;
    course->is_astray = false;
}

/* One host, and not the player's own unless the server that names it is there too. */
static bool may_call(const struct course *course, struct address address) {
    uint32_t network = address.host >> 24;
    return address.port != 0 && network != 0 && network < FIRST_MULTICAST_NETWORK &&
           (!address_is_loopback(address) || address_is_loopback(course->target.address));
}

static bool read_server(const struct course *course, const Nest__Server *message,
                        struct destination *server) {
    *server = (struct destination){.has_key = !course->is_plain};
    if (!message || !address_parse(message->address, &server->address) ||
        !may_call(course, server->address) ||
        (server->has_key && message->public_key.len != NOISE_KEY_BYTES))
        return false;
    if (server->has_key)
        memcpy(server->key, message->public_key.data, NOISE_KEY_BYTES);
    return true;
}

/* Each player starts at a different one, or a dead server's would all land on the same. */
void course_read_neighbours(struct course *course, const Nest__Neighbours *message,
                            uint64_t spread) {
    size_t count = message->n_servers < NEIGHBOURS_KEPT ? message->n_servers : NEIGHBOURS_KEPT;
    course->neighbour_count = 0;
    for (size_t i = 0; i < count; i++)
        course->neighbour_count += read_server(course, message->servers[(spread + i) % count],
                                               &course->neighbours[course->neighbour_count]);
}

enum nest_error course_follow(struct course *course, const Nest__Redirect *redirect) {
    struct destination named;
    if (!read_server(course, redirect->to, &named))
        return NEST_ERROR_BAD_REDIRECT;
    if (course->redirects_in_a_row == REDIRECTS_IN_A_ROW_MAX)
        return NEST_ERROR_REDIRECT_LOOP;
    course->target = named;
    course->is_astray = true;
    course->redirects++;
    course->redirects_in_a_row++;
    return NEST_OK;
}

static bool is_neighbour(const struct course *course, const struct destination *server) {
    for (uint32_t i = 0; i < course->neighbour_count; i++)
        if (is_same_place(server, &course->neighbours[i]))
            return true;
    return false;
}

/* NULL for the first's turn if it has another, as a dead server is dear to try twice a round. */
static const struct destination *take_turn(struct course *course) {
    uint32_t turn = course->turn++ % (course->neighbour_count + 2);
    if (turn < course->neighbour_count)
        return &course->neighbours[turn];
    if (turn > course->neighbour_count)
        return &course->home;
    bool has_another =
        is_neighbour(course, &course->first) || is_same_place(&course->first, &course->home);
    return has_another ? NULL : &course->first;
}

void course_move_on(struct course *course) {
    course->redirects_in_a_row = 0;
    for (uint32_t left = course->neighbour_count + 2; left > 0; left--) {
        const struct destination *next = take_turn(course);
        if (next && !is_same_place(next, &course->target)) {
            course->target = *next;
            return;
        }
    }
}

void course_go_home(struct course *course) {
    course->redirects_in_a_row = 0;
    course->target = course->home;
}
