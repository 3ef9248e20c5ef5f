/* Joins a nestd server, steals the nearest egg and runs it home.
 *
 *     cc steal.c -I../include -L../lib -lnestclient -lm -o steal
 *     ./steal 127.0.0.1:27450
 */
#include <math.h>
#include <nestclient.h>
#include <stdio.h>

enum { FRAME_MS = 10, PATIENCE_MS = 120 * 1000 };

/* A game has a frame loop and a clock of its own. */
#ifdef _WIN32
#include <windows.h>

static uint64_t await_frame_ms(void) {
    LARGE_INTEGER now, second;
    Sleep(FRAME_MS);
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&second);
    return (uint64_t)(now.QuadPart * 1000 / second.QuadPart);
}
#else
#include <time.h>

static uint64_t await_frame_ms(void) {
    struct timespec now;
    nanosleep(&(struct timespec){.tv_nsec = FRAME_MS * 1000000L}, NULL);
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
#endif

struct thief {
    uint32_t entity;
    bool has_stolen;
};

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

/* Stands in for the player's keys. */
static struct nest_input decide(struct nest_client *client, const struct nest_view *view) {
    const struct nest_figure *me = &view->figures[0];
    if (me->egg || me->flags & NEST_FLAG_HOLDING)
        return (struct nest_input){.move_x = -1, .throttle = 1}; /* the safe zone is at low x */
    if (view->prompt)
        nest_client_act(client, NEST_ACTION_TAKE_EGG, view->prompt->id);
    struct nest_point egg = nearest_egg(client, me->position);
    return (struct nest_input){
        .move_x = egg.x - me->position.x, .move_z = egg.z - me->position.z, .throttle = 1};
}

/* False once the connection is over. */
static bool take_events(struct nest_client *client, struct thief *thief) {
    for (struct nest_event event; nest_client_next_event(client, &event);) {
        if (event.kind == NEST_EVENT_JOINED) {
            thief->entity = event.entity;
            printf("%s %s\n", event.change == NEST_ARRIVED_RESUMED ? "Resumed in" : "Joined",
                   event.text);
        } else if (event.kind == NEST_EVENT_ATTRIBUTE && event.entity == thief->entity) {
            if (!event.initial)
                printf("%s = %lld\n", event.text, (long long)event.number);
        } else if (event.kind == NEST_EVENT_RECONNECTING) {
            printf("Reconnecting. %s\n", event.text);
        } else if (event.kind == NEST_EVENT_CONFIRMED) {
            printf("Stole a %s egg of %u g\n", event.item.pet, event.item.weight_grams);
            thief->has_stolen = true;
            nest_client_leave(client);
        } else if (event.kind == NEST_EVENT_CLOSED) {
            if (event.change != NEST_OK)
                fprintf(stderr, "steal: %s\n", event.text);
            return false;
        }
        fflush(stdout);
    }
    return true;
}

static bool play(struct nest_socket *socket, struct nest_client *client) {
    struct thief thief = {0};
    uint64_t start_ms = await_frame_ms();
    for (uint64_t now_ms = start_ms; now_ms - start_ms < PATIENCE_MS; now_ms = await_frame_ms()) {
        nest_socket_receive(socket, now_ms);
        if (!take_events(client, &thief))
            return thief.has_stolen;
        const struct nest_view *view = nest_client_view(client, now_ms);
        struct nest_input input = view ? decide(client, view) : (struct nest_input){0};
        nest_client_send_due_inputs(client, &input, now_ms);
        nest_socket_flush(socket, now_ms);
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
        error = nest_client_connect(socket, &options, await_frame_ms(), &client);
    if (error != NEST_OK)
        fprintf(stderr, "steal: %s\n", nest_error_text(error));
    bool stolen = error == NEST_OK && play(socket, client);
    nest_socket_destroy(socket);
    return stolen ? 0 : 1;
}
