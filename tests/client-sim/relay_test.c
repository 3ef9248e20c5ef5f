#include "client-sim/relay.h"
#include "tests/support/test.h"

#include <netinet/in.h>
#include <unistd.h>

/* The sockets are real and the time is not. */
static int client, server;
static struct relay *relay;
static uint64_t now_us;

static struct sockaddr_in loopback(uint16_t port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK), .sin_port = htons(port)};
}

static void wire_up(struct impairment impairment) {
    client = socket(AF_INET, SOCK_DGRAM, 0);
    server = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    ck_assert_int_eq(bind(server, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(getsockname(server, (struct sockaddr *)&address, &size), 0);
    relay = relay_create((struct address){ip_from_v4(INADDR_LOOPBACK), ntohs(address.sin_port)},
                         impairment, 7);
    ck_assert_ptr_nonnull(relay);
    address = loopback(relay_address(relay).port);
    ck_assert_int_eq(connect(client, (struct sockaddr *)&address, size), 0);
}

static void unplug(void) {
    relay_destroy(relay);
    close(client);
    close(server);
}

static void post(int from, int number) {
    struct pollfd watched[RELAY_DESCRIPTORS];
    relay_watch(relay, watched);
    ck_assert_int_eq(send(from, &number, sizeof number, 0), sizeof number);
    ck_assert_int_gt(poll(watched, RELAY_DESCRIPTORS, -1), 0);
    relay_pump(relay, now_us);
}

/* Moves time on to the next datagram and returns its number. Answers will go to its sender. */
static int collect(int at) {
    int number;
    struct sockaddr_in from;
    socklen_t size = sizeof from;
    ck_assert_uint_ne(relay_due_us(relay), UINT64_MAX);
    now_us = relay_due_us(relay);
    relay_pump(relay, now_us);
    ck_assert_int_eq(recvfrom(at, &number, sizeof number, 0, (struct sockaddr *)&from, &size),
                     sizeof number);
    ck_assert_int_eq(connect(at, (struct sockaddr *)&from, size), 0);
    return number;
}

TEST(half_the_latency_is_added_each_way) {
    wire_up((struct impairment){.round_trip_ms = 150});
    post(client, 1);
    relay_pump(relay, 74999);
    ck_assert_int_eq(poll(&(struct pollfd){.fd = server, .events = POLLIN}, 1, 0), 0);
    ck_assert_int_eq(collect(server), 1);
    ck_assert_uint_eq(now_us, 75000);
    post(server, 2);
    ck_assert_int_eq(collect(client), 2);
    ck_assert_uint_eq(now_us, 150000);
    unplug();
}

TEST(latency_alone_keeps_the_order) {
    wire_up((struct impairment){.round_trip_ms = 100});
    for (int i = 0; i < 20; i++, now_us += 100)
        post(client, i);
    for (int i = 0; i < 20; i++)
        ck_assert_int_eq(collect(server), i);
    post(client, 20); /* and one still on its way is freed */
    unplug();
}

TEST(jitter_spreads_arrivals_over_its_range_and_reorders_them) {
    wire_up((struct impairment){.round_trip_ms = 150, .jitter_ms = 20});
    for (int i = 0; i < 100; i++)
        post(client, i);
    ck_assert(relay_due_us(relay) >= 55000 && relay_due_us(relay) < 58000);
    int in_place = 0;
    for (int i = 0; relay_due_us(relay) != UINT64_MAX; i++)
        in_place += collect(server) == i;
    ck_assert(now_us > 92000 && now_us <= 95000);
    ck_assert_int_lt(in_place, 10);
    unplug();
}

static int survivors(int from, int to, int count) {
    int arrived = 0;
    for (int i = 0; i < count; i++) {
        post(from, i);
        if (relay_due_us(relay) != UINT64_MAX)
            arrived += collect(to) == i;
    }
    return arrived;
}

TEST(the_stated_share_is_lost_each_way) {
    wire_up((struct impairment){.round_trip_ms = 2, .loss_percent = 20});
    ck_assert_double_eq_tol(survivors(client, server, 2000), 1600, 60);
    ck_assert_double_eq_tol(survivors(server, client, 2000), 1600, 60);
    unplug();
}

TEST(each_period_has_one_gap_of_200_to_500_ms) {
    wire_up((struct impairment){.gap_period_seconds = 2});
    for (uint64_t period = 0; period < 5; period++) {
        int lost = 0, gaps = 0;
        bool was_lost = false;
        for (uint64_t ms = 0; ms < 2000; ms += 10) {
            now_us = (2000 * period + ms) * 1000;
            post(client, 0);
            bool is_lost = recv(server, &(int){0}, sizeof(int), MSG_DONTWAIT) < 0;
            gaps += is_lost && !was_lost;
            lost += was_lost = is_lost;
        }
        ck_assert(gaps == 1 && lost >= 20 && lost <= 51);
    }
    unplug();
}
