/* The floor under any ENet server: a 30 Hz loop with no game in it. Each tick every client sends 24
 * bytes and is sent 150, unreliably. The server and its clients run on loopback, a process and a
 * core each. Prints the server's cost as one JSON object. */
#include "config.h"

#include <enet/enet.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TICK_RATE = 30, INPUT_BYTES = 24, SNAPSHOT_BYTES = 150, IP_UDP_HEADER_BYTES = 28 };
enum { CLIENTS_MAX = 4095, GROUP_SIZE_MAX = 50, SECONDS_MAX = 600, CONNECT_SECONDS = 15 };
enum { ENET_READS_A_CALL = 256, CALLS_MAX = 64, RECEIVE_BUFFER_BYTES = 4 << 20 };

#define SECOND_NS INT64_C(1000000000)
#define TICK_NS (SECOND_NS / TICK_RATE)

static const char usage[] = "Usage: enet-floor CLIENTS SECONDS SERVER_CORE CLIENT_CORE\n";

/* Messages, counted by one process where the other can read them. A cache line each, or the two
 * cores would pay for sharing one. */
struct counts {
    _Alignas(64) atomic_long sent;
    atomic_long received;
};

static struct counts *server_counts, *client_counts;

static void need(bool done, const char *what) {
    if (done)
        return;
    fprintf(stderr, "enet-floor: could not %s\n", what);
    exit(EXIT_FAILURE);
}

static int64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

/* Sleeps until `period_ns` after it was last due, unless it has fallen well behind. Returns how
 * many periods that lost. */
static int64_t keep_time(int64_t period_ns) {
    static int64_t due_ns;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    int64_t lost = now_ns > due_ns + 2 * TICK_NS ? (now_ns - due_ns) / period_ns - 1 : 0;
    due_ns = lost > 0 ? now_ns : due_ns + period_ns;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){due_ns / SECOND_NS, due_ns % SECOND_NS}, NULL);
    return lost;
}

static void pin(int core) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(core, &cores);
    need(sched_setaffinity(0, sizeof cores, &cores) == 0, "move to the given core");
}

static ENetHost *open_host(int peers) {
    ENetHost *host = enet_host_create(&(ENetAddress){htonl(INADDR_LOOPBACK), 0}, peers, 1, 0, 0);
    need(host != NULL, "open a socket");
    enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, RECEIVE_BUFFER_BYTES);
    return host;
}

/* Returns how many messages came. */
static long drain(ENetHost *host) {
    for (int i = 0; i < CALLS_MAX; i++) {
        enet_uint32 before = host->totalReceivedPackets;
        enet_host_service(host, NULL, 0);
        if (host->totalReceivedPackets - before < ENET_READS_A_CALL)
            break;
    }
    long received = 0;
    ENetEvent event;
    while (enet_host_check_events(host, &event) > 0) {
        received += event.type == ENET_EVENT_TYPE_RECEIVE;
        if (event.type == ENET_EVENT_TYPE_RECEIVE)
            enet_packet_destroy(event.packet);
        else if (event.type == ENET_EVENT_TYPE_CONNECT)
            event.peer->packetThrottleDeceleration = 0;
    }
    return received;
}

static void tick(ENetHost *host, size_t message_bytes, struct counts *counts) {
    static const char message[SNAPSHOT_BYTES];
    counts->received += drain(host);
    for (ENetPeer *peer = host->peers; peer < host->peers + host->peerCount; peer++) {
        ENetPacket *packet = enet_packet_create(message, message_bytes, 0);
        if (enet_peer_send(peer, 0, packet) < 0)
            enet_packet_destroy(packet);
    }
    enet_host_flush(host);
    counts->sent += (long)host->connectedPeers;
}

/* They go by their own timer, in groups spread over the tick, as nestsim's bots do. */
static _Noreturn void run_clients(int clients, ENetAddress server) {
    static ENetHost *groups[CLIENTS_MAX / GROUP_SIZE_MAX + 1];
    int group_count = (clients + GROUP_SIZE_MAX - 1) / GROUP_SIZE_MAX;
    for (int i = 0; i < group_count; i++) {
        groups[i] = open_host((clients + i) / group_count);
        for (size_t peer = 0; peer < groups[i]->peerCount; peer++)
            need(enet_host_connect(groups[i], &server, 1, 0) != NULL, "start a connection");
    }
    for (int i = 0;; i = (i + 1) % group_count) {
        keep_time(TICK_NS / group_count);
        tick(groups[i], INPUT_BYTES, client_counts);
    }
}

/* Returns how many more were skipped. */
static int64_t serve(ENetHost *host, int ticks) {
    int64_t skipped = 0;
    for (int i = 0; i < ticks; i++) {
        skipped += keep_time(TICK_NS);
        tick(host, SNAPSHOT_BYTES, server_counts);
    }
    return skipped;
}

static void run_server(ENetHost *host, int seconds) {
    for (int i = 0; i < CONNECT_SECONDS && host->connectedPeers < host->peerCount; i++)
        serve(host, TICK_RATE);
    need(host->connectedPeers == host->peerCount, "connect every client");
    serve(host, TICK_RATE / 2);

    double wall_ns = (double)-clock_ns(CLOCK_MONOTONIC);
    double cpu_ns = (double)-clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    double down_bytes = 0, up_bytes = 0, skipped = 0, ticks = seconds * TICK_RATE;
    double inputs_sent = (double)-client_counts->sent, inputs = (double)-server_counts->received;
    double snapshots = (double)-client_counts->received;
    for (int i = 0; i < seconds; i++) {
        /* ENet's own totals are 32 bits wide. */
        host->totalSentData = host->totalSentPackets = 0;
        host->totalReceivedData = host->totalReceivedPackets = 0;
        skipped += (double)serve(host, TICK_RATE);
        down_bytes += host->totalSentData + IP_UDP_HEADER_BYTES * host->totalSentPackets;
        up_bytes += host->totalReceivedData + IP_UDP_HEADER_BYTES * host->totalReceivedPackets;
    }
    wall_ns += (double)clock_ns(CLOCK_MONOTONIC);
    cpu_ns += (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    inputs_sent += (double)client_counts->sent;
    inputs += (double)server_counts->received;
    snapshots += (double)client_counts->received;
    need(inputs_sent > 0, "get the clients to send");
    need(host->connectedPeers == host->peerCount, "keep every client connected");

    double clients = (double)host->peerCount, client_seconds = clients * wall_ns / SECOND_NS;
    printf("{\"cpu_us\": %f, \"core_share\": %f, \"skipped_share\": %f, ",
           cpu_ns / 1000 / clients / ticks, cpu_ns / wall_ns, skipped / (skipped + ticks));
    printf("\"hz\": %f, \"bot_hz\": %f, \"inputs_share\": %f, ", snapshots / client_seconds,
           inputs_sent / client_seconds, inputs / inputs_sent);
    printf("\"down_bytes_s\": %f, \"up_bytes_s\": %f}\n", down_bytes / client_seconds,
           up_bytes / client_seconds);
}

static int argument(const char *text, int least, int most) {
    char *end;
    long value = strtol(text, &end, 10);
    if (end != text && *end == '\0' && value >= least && value <= most)
        return (int)value;
    fprintf(stderr, "enet-floor: \"%s\" is not a number from %d to %d\n%s", text, least, most,
            usage);
    exit(2);
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return puts("enet-floor " PACKAGE_VERSION) == EOF;
    if (argc != 5) {
        bool asked = argc == 2 && strcmp(argv[1], "--help") == 0;
        fputs(usage, asked ? stdout : stderr);
        return asked ? EXIT_SUCCESS : 2;
    }
    int clients = argument(argv[1], 1, CLIENTS_MAX), seconds = argument(argv[2], 1, SECONDS_MAX);
    int server_core = argument(argv[3], 0, CPU_SETSIZE - 1);
    int client_core = argument(argv[4], 0, CPU_SETSIZE - 1);

    need(enet_initialize() == 0, "start ENet");
    server_counts = mmap(NULL, 2 * sizeof *server_counts, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    need(server_counts != MAP_FAILED, "share memory with the clients");
    client_counts = server_counts + 1;
    ENetHost *host = open_host(clients);
    pid_t child = fork();
    need(child >= 0, "fork");
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        alarm(2 * (CONNECT_SECONDS + seconds));
        pin(client_core);
        run_clients(clients, host->address);
    }
    pin(server_core);
    run_server(host, seconds);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    enet_host_destroy(host);
    return EXIT_SUCCESS;
}
