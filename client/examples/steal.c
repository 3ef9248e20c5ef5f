/* Joins a nestd server, steals the nearest egg and runs it home.
 *
 *     cc steal.c $(pkg-config --cflags --libs nestclient) -lm -o steal
 *     ./steal 127.0.0.1:27450
 */
#include <math.h>
#include <nestclient.h>
#include <stdio.h>
#include <time.h>

enum { FRAME_NS = 10 * 1000 * 1000, PATIENCE_MS = 120 * 1000 };

static uint64_t clock_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* Where we stand, if every nest is empty. */
static struct nest_point nearest_egg(const struct nest_client *client, struct nest_point from) {
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(client, &count);
    struct nest_point nearest = from;
    double least = INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        double distance = hypot(eggs[i].position.x - from.x, eggs[i].position.z - from.z);
        if (eggs[i].state == NEST_EGG_IN_NEST && distance < least) {
            least = distance;
            nearest = eggs[i].position;
        }
    }
    return nearest;
}

/* Stands in for the player: one tick's worth of keys. */
static struct nest_input decide(struct nest_client *client, const struct nest_view *view) {
    const struct nest_figure *me = &view->figures[0];
    if (me->egg)
        return (struct nest_input){.move_x = -1, .throttle = 1}; /* the safe zone is at low x */
    if (view->hold_progress > 0)
        return (struct nest_input){0};
    if (view->prompt) {
        nest_client_act(client, NEST_ACTION_TAKE_EGG, view->prompt->id);
        return (struct nest_input){0};
    }
    struct nest_point egg = nearest_egg(client, me->position);
    return (struct nest_input){
        .move_x = egg.x - me->position.x, .move_z = egg.z - me->position.z, .throttle = 1};
}

static void send_inputs(struct nest_client *client, uint64_t now_ms) {
    for (uint32_t due = nest_client_inputs_due(client, now_ms); due > 0; due--) {
        const struct nest_view *view = nest_client_view(client, now_ms);
        struct nest_input input = view ? decide(client, view) : (struct nest_input){0};
        nest_client_send_input(client, &input);
    }
}

/* False once the connection is over. */
static bool take_events(struct nest_client *client, bool *stolen) {
    for (struct nest_event event; nest_client_next_event(client, &event);) {
        if (event.kind == NEST_EVENT_JOINED) {
            printf("Joined %s\n", event.text);
        } else if (event.kind == NEST_EVENT_CONFIRMED) {
            printf("Stole a %s egg of %u g\n", event.item.pet, event.item.weight_grams);
            *stolen = true;
            nest_client_leave(client);
        } else if (event.kind == NEST_EVENT_CLOSED) {
            if (event.change != NEST_OK)
                fprintf(stderr, "steal: %s\n", event.text);
            return false;
        }
    }
    return true;
}

static bool play(struct nest_socket *socket, struct nest_client *client) {
    bool stolen = false;
    uint64_t start_ms = clock_ms();
    for (uint64_t now_ms = start_ms; now_ms - start_ms < PATIENCE_MS; now_ms = clock_ms()) {
        nest_socket_receive(socket, now_ms);
        if (!take_events(client, &stolen))
            return stolen;
        send_inputs(client, now_ms);
        nest_socket_flush(socket, now_ms);
        nanosleep(&(struct timespec){.tv_nsec = FRAME_NS}, NULL); /* a game would draw here */
    }
    fprintf(stderr, "steal: got no egg home in two minutes\n");
    return false;
}

int main(int argc, char **argv) {
    char why[128] = "one address is needed";
    if (argc != 2 || nest_resolve(argv[1], NULL, why, sizeof why) != NEST_OK) {
        fprintf(stderr, "steal: %s\nUsage: steal HOST:PORT\n", why);
        return 2;
    }

    struct nest_socket *socket;
    struct nest_client *client = NULL;
    struct nest_options options = {.address = argv[1]};
    enum nest_error error = nest_socket_create(1, &socket);
    if (error == NEST_OK)
        error = nest_socket_use_abi(socket, NEST_ABI_VERSION);
    if (error == NEST_OK)
        error = nest_client_connect(socket, &options, clock_ms(), &client);
    if (error != NEST_OK)
        fprintf(stderr, "steal: %s\n", nest_error_text(error));
    bool stolen = error == NEST_OK && play(socket, client);
    nest_socket_destroy(socket);
    return stolen ? 0 : 1;
}
