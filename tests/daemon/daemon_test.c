/* The real nestd, run as an operator and systemd would run it. */
#include <config.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/wire.h"
#include "server/util/monotonic.h"
#include "tests/support/test.h"
#include "transport/address.h"
#include "transport/enet.h"

struct run {
    pid_t process;
    FILE *output; /* stdout and stderr together */
    char line[2048];
    char state[32];
    struct address address;
};

static struct run start(const char *arguments) {
    char command[512];
    (void)snprintf(command, sizeof command, "exec ./nestd 2>&1 %s", arguments);
    struct run run = {.state = "/tmp/nestd-test-XXXXXX"};
    ck_assert_ptr_nonnull(mkdtemp(run.state));
    setenv("STATE_DIRECTORY", run.state, 1);
    unsetenv("RUNTIME_DIRECTORY");
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    run.process = fork();
    if (run.process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        close(ends[0]);
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    close(ends[1]);
    run.output = fdopen(ends[0], "r");
    return run;
}

/* Returns what follows `text` on the next line that has it. */
static const char *expect(struct run *run, const char *text) {
    while (fgets(run->line, sizeof run->line, run->output)) {
        run->line[strcspn(run->line, "\n")] = '\0';
        const char *found = strstr(run->line, text);
        if (found)
            return found + strlen(text);
    }
    ck_abort_msg("nestd never said \"%s\"; its last line was \"%s\"", text, run->line);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void expect_exit(struct run *run, int expected) {
    while (run->output && fgetc(run->output) != EOF) {
    }
    int status;
    ck_assert_int_eq(waitpid(run->process, &status, 0), run->process);
    nftw(run->state, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    ck_assert(WIFEXITED(status));
    ck_assert_int_eq(WEXITSTATUS(status), expected);
}

static struct run start_serving(void) {
    struct run run = start("--listen localhost:0 --set http.listen= --seed 18446744073709551615");
    expect(&run, "seed 18446744073709551615");
    ck_assert(address_parse(expect(&run, "listening on "), &run.address));
    return run;
}

static struct transport_event await_event(struct transport *client,
                                          enum transport_event_kind kind) {
    for (;;) {
        client->ops->receive(client, monotonic_ns() / NS_PER_MS);
        for (struct transport_event event; client->ops->next_event(client, &event);)
            if (event.kind == kind)
                return event;
        poll(&(struct pollfd){.fd = transport_enet_descriptor(client), .events = POLLIN}, 1, 20);
    }
}

/* Returns once the server has the link too, which it shows by acknowledging a bad message. */
static struct transport *connect_client(struct address address) {
    struct transport *client = transport_enet_create(
        &(struct transport_enet_options){.address = {address.host, 0}, .link_count = 1});
    uint32_t link;
    ck_assert(client->ops->connect(client, &(struct endpoint){.address = address},
                                   monotonic_ns() / NS_PER_MS, &link));
    await_event(client, LINK_OPENED);
    ck_assert(client->ops->send(client, link, CHANNEL_RELIABLE, (const uint8_t *)"\xff", 1));
    for (struct link_info info = {.backlog_bytes = 1}; info.backlog_bytes > 0;) {
        poll(&(struct pollfd){.fd = transport_enet_descriptor(client), .events = POLLIN}, 1, 20);
        client->ops->receive(client, monotonic_ns() / NS_PER_MS);
        client->ops->describe(client, link, &info);
    }
    return client;
}

static const struct {
    const char *arguments;
    int status;
    const char *says;
} commands[] = {
    {"--help", 0, "Usage: nestd"},
    {"--version", 0, PACKAGE_STRING},
    {"--check-config", 0, "valid"},
    {"--print-config --set server.tick_rate=60", 0, "tick_rate = 60;"},
    {"--print-config --listen localhost:7 --set server.listen=127.0.0.1:8", 0, "\"127.0.0.1:7\";"},
    {"--print-config >/dev/full", 1, "cannot write"},
    {"--check-config --set server.tick_rate=0", 2, "server.tick_rate"},
    {"--check-config --set auth.guests=false", 2, "nobody could join"},
    {"--check-config --set auth.token_algorithm=HS256", 2, "auth.token_key_file"},
    {"--set auth.token_algorithm=ES256 --set auth.token_key_file=missing.pem", 2, "missing.pem"},
    {"--state-dir /dev/null/state", 1, "/dev/null/state"},
    {"--config missing.conf", 2, "missing.conf"},
    {"--config a --config b", 2, "given twice"},
    {"--check-config --print-config", 2, "only one"},
    {"--balance --print-config", 2, "only one"},
    {"--json", 2, "--balance"},
    {"--listen 27450", 2, "--listen 27450"},
    {"--seed -1", 2, "--seed -1"},
    {"--seed 18446744073709551616", 2, "whole number"},
    {"--state-dir ''", 2, "empty"},
    {"--colour", 2, "--help"},
    {"nestd.conf", 2, "after --config"},
};

TEST_EACH(a_command_line_gets_its_answer_and_status, COUNT_OF(commands)) {
    struct run run = start(commands[row].arguments);
    expect(&run, commands[row].says);
    expect_exit(&run, commands[row].status);
}

TEST(a_second_server_is_told_of_the_port_and_the_first_stays_idle) {
    struct run first = start_serving();
    char address[ADDRESS_TEXT_SIZE];
    char arguments[64];
    (void)snprintf(arguments, sizeof arguments, "--listen %s",
                   address_format(first.address, address));
    struct run second = start(arguments);
    expect(&second, "the port is in use");
    expect_exit(&second, 1);

    kill(first.process, SIGTERM);
    expect(&first, "stopped: ticks=0 ");
    expect_exit(&first, 0);
}

TEST_EACH(a_signal_tells_the_clients_and_logs_the_totals, 2) {
    struct run run = start_serving();
    struct transport *client = connect_client(run.address);
    kill(run.process, row == 0 ? SIGTERM : SIGINT);
    ck_assert_uint_eq(await_event(client, LINK_CLOSED).reason,
                      NEST__GOODBYE__REASON__SHUTTING_DOWN);
    expect(&run, " malformed=1 ");
    expect_exit(&run, 0);
    client->ops->destroy(client);
}

TEST(neither_a_vanished_client_nor_a_vanished_log_reader_spoils_the_stop) {
    struct run run = start_serving();
    struct transport *client = connect_client(run.address);
    client->ops->destroy(client);
    (void)fclose(run.output);
    run.output = NULL;
    kill(run.process, SIGTERM);
    expect_exit(&run, 0);
}

#ifdef HAVE_SYSTEMD
static void expect_notice(int descriptor, const char *state) {
    char notice[256];
    ck_assert_int_ge(recv(descriptor, notice, sizeof notice, 0), (ssize_t)strlen(state));
    ck_assert_mem_eq(notice, state, strlen(state));
}

TEST(systemd_hears_of_readiness_and_of_stopping) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    int length = snprintf(name.sun_path, sizeof name.sun_path, "@nestd-test-%d", getpid());
    setenv("NOTIFY_SOCKET", name.sun_path, 1);
    name.sun_path[0] = '\0';
    int descriptor = socket(AF_UNIX, SOCK_DGRAM, 0);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + (size_t)length);
    ck_assert_int_eq(bind(descriptor, (struct sockaddr *)&name, size), 0);

    struct run run = start_serving();
    expect_notice(descriptor, "READY=1\n");
    kill(run.process, SIGTERM);
    expect_notice(descriptor, "STOPPING=1\n");
    expect_exit(&run, 0);
}
#endif
