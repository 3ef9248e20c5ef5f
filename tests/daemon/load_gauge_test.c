/* When the server counts as overloaded, and when it has recovered. */
#include "server/daemon/tick_timing.h"

#include "server/util/monotonic.h"
#include "tests/support/test.h"

enum { TICK_RATE = 25, PERIOD_MS = 40 };

struct machine {
    struct load_gauge gauge;
    double limit;
    uint64_t now_ns;
    uint32_t changes;
};

static struct machine start(void) {
    return (struct machine){{.tick_rate = TICK_RATE}, .limit = 0.95, .now_ns = NS_PER_SECOND};
}

static void tick(struct machine *machine, uint64_t cpu_ms, uint64_t wall_ms) {
    bool was_overloaded = machine->gauge.is_overloaded;
    machine->now_ns += wall_ms * NS_PER_MS;
    load_gauge_add(&machine->gauge, cpu_ms * NS_PER_MS, machine->now_ns, machine->limit);
    machine->changes += machine->gauge.is_overloaded != was_overloaded;
}

static void run(struct machine *machine, uint64_t seconds, uint64_t cpu_ms) {
    for (uint64_t end_ns = machine->now_ns + seconds * NS_PER_SECOND; machine->now_ns < end_ns;)
        tick(machine, cpu_ms, cpu_ms > PERIOD_MS ? cpu_ms : PERIOD_MS);
}

static const uint64_t heavy_ticks_ms[] = {39, 60, 400};

TEST_EACH(heavy_ticks_are_an_overload_after_three_seconds_and_until_three_light_ones,
          COUNT_OF(heavy_ticks_ms)) {
    uint64_t cpu_ms = heavy_ticks_ms[row];
    struct machine machine = start();
    run(&machine, 2, cpu_ms);
    ck_assert(!machine.gauge.is_overloaded);
    run(&machine, 2, cpu_ms);
    ck_assert(machine.gauge.is_overloaded);
    ck_assert_double_eq_tol(machine.gauge.load, (double)cpu_ms / PERIOD_MS, 1e-9);

    run(&machine, 2, 10);
    ck_assert(machine.gauge.is_overloaded);
    run(&machine, 2, 10);
    ck_assert(!machine.gauge.is_overloaded);
    ck_assert_uint_eq(machine.changes, 2);
}

TEST(a_load_just_under_the_limit_neither_begins_an_overload_nor_ends_one) {
    struct machine machine = start();
    run(&machine, 60, 37);
    ck_assert_uint_eq(machine.changes, 0);
    run(&machine, 4, 40);
    run(&machine, 60, 33);
    ck_assert_uint_eq(machine.changes, 1);
    run(&machine, 4, 32);
    ck_assert_uint_eq(machine.changes, 2);
}

TEST(spikes_are_no_overload_however_long_or_many) {
    struct machine machine = start();
    for (int i = 0; i < 20; i++) {
        tick(&machine, 30000, 30000);
        run(&machine, 2, 5);
    }
    ck_assert_uint_eq(machine.changes, 0);
}

TEST(light_ticks_on_a_busy_machine_are_no_overload) {
    struct machine machine = start();
    for (int i = 0; i < 100; i++)
        tick(&machine, 20, 500);
    ck_assert_uint_eq(machine.changes, 0);
    ck_assert_double_eq_tol(machine.gauge.load, 0.5, 1e-9);
}

TEST(a_limit_of_zero_ends_an_overload_at_once_and_lets_none_begin) {
    struct machine machine = start();
    run(&machine, 4, 80);
    ck_assert(machine.gauge.is_overloaded);
    machine.limit = 0;
    tick(&machine, 80, 80);
    ck_assert(!machine.gauge.is_overloaded);
    run(&machine, 60, 80);
    ck_assert_uint_eq(machine.changes, 2);
}
