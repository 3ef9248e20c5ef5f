/* Joins a room, and loses its link again and again. Prints the bytes that come down until the first
 * snapshot, with their IP and UDP headers: for the join, and the median for the resumes. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/socket_transport.h"
#include "server/util/monotonic.h"
#include "transport/enet.h"

enum { RESUMES = 5, TICK_US = 33333, TICKS_BETWEEN = 30, IP_UDP_HEADER_BYTES = 28 };

static struct transport *transport;
static struct nest_socket *game_socket;
static struct nest_client *client;

static uint64_t bytes_down(void) {
    return transport->stats.bytes_received +
           IP_UDP_HEADER_BYTES * transport->stats.datagrams_received;
}

static struct nest_status tick(void) {
    usleep(TICK_US);
    nest_socket_receive(game_socket, monotonic_ms());
    for (struct nest_event event; nest_client_next_event(client, &event);)
        continue;
    nest_client_send_input(client, &(struct nest_input){0});
    nest_socket_flush(game_socket, monotonic_ms());

    struct nest_status status;
    nest_client_status(client, &status);
    if (status.state != NEST_CLOSED)
        return status;
    fprintf(stderr, "resume-cost: %s\n", status.text);
    exit(EXIT_FAILURE);
}

static uint64_t resume(void) {
    struct nest_status status;
    for (int i = 0; i < TICKS_BETWEEN; i++)
        status = tick();
    uint64_t before = bytes_down();
    nc_reconnect_cut_link(client);
    while (tick().snapshots == status.snapshots)
        continue;
    return bytes_down() - before;
}

static int by_size(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

int main(int argc, char **argv) {
    transport = transport_enet_create(&(struct transport_enet_options){.link_count = 1});
    game_socket = transport ? nest_socket_adopt(transport) : NULL;
    if (argc != 3 || !game_socket ||
        nest_client_connect(game_socket,
                            &(struct nest_options){.address = argv[1], .room = argv[2]},
                            monotonic_ms(), &client) != NEST_OK) {
        fputs("Usage: resume-cost HOST:PORT ROOM\n", stderr);
        return 2;
    }
    while (tick().snapshots == 0)
        continue;
    uint64_t join_bytes = bytes_down(), resume_bytes[RESUMES];
    for (int i = 0; i < RESUMES; i++)
        resume_bytes[i] = resume();
    qsort(resume_bytes, RESUMES, sizeof *resume_bytes, by_size);
    printf("%llu %llu\n", (unsigned long long)join_bytes,
           (unsigned long long)resume_bytes[RESUMES / 2]);
    nest_socket_destroy(game_socket);
    return EXIT_SUCCESS;
}
