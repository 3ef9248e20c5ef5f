/* What a stranger can send to the web port. An input is read as a URL, as the headers that say who
 * a client is, as a file's path, and as a WebSocket's frames. */
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/http/files.h"
#include "server/http/web.h"
#include "tests/fuzz/fuzz.h"

enum { STEP_BYTES = 50, STEP_MS = 100 };

static struct settings settings = {.web = {.url = "https://a.example/",
                                           .origins = "https://*.b.example",
                                           .proxies = "10.0.0.0/8"}};
static char directory[] = "/tmp/fuzz-web-XXXXXX", page[sizeof directory + sizeof "/page"];
static struct stat page_status;

#define ADD_SEED(text) fuzz_add_seed(text, sizeof(text) - 1)

static void prepare(void) {
    ck_assert_ptr_nonnull(mkdtemp(directory));
    snprintf(page, sizeof page, "%s/page", directory);
    ck_assert(close(creat(page, 0600)) == 0 && stat(page, &page_status) == 0);
    ADD_SEED("https://c.b.example:443/path?query");
    ADD_SEED("ws://[::1]:1, *");
    ADD_SEED("192.0.2.1:7, 2001:db8::1,10.0.0.2");
    ADD_SEED("/page");
    ADD_SEED("/../../etc/passwd");
    ADD_SEED("\x02\x82\0\0\0\0\1a\x89\x81\0\0\0\0p\x80\x81\0\0\0\0b\x8a\x84\0\0\0\0pong\x88\x82\0\0"
             "\0\0\x0f\xa1");
}

static void finish(void) {
    unlink(page);
    rmdir(directory);
}

static void read_as_text(const char *text) {
    struct endpoint once, twice;
    if (endpoint_from_url(text, &once) && endpoint_from_url(once.url, &twice))
        ck_assert(endpoint_equal(&once, &twice));
    origin_list_contains(text, "https://c.b.example");
    if (web_is_own_origin(&settings, text, "d.example", ip_from_v4(1)) ||
        origin_list_contains(settings.web.origins, text))
        ck_assert_ptr_nonnull(strcasestr(text, ".example"));

    struct address proxy = {ip_from_v4(0x0a000001), 1}, stranger = {ip_from_v4(0x0b000001), 1},
                   client;
    web_find_client(&settings, proxy, text, &client);
    ck_assert(web_find_client(&settings, stranger, text, &client) &&
              address_equal(client, stranger));

    struct stat status;
    int file = files_open(directory, text);
    ck_assert(file < 0 || (fstat(file, &status) == 0 && status.st_ino == page_status.st_ino &&
                           close(file) == 0));
}

/* The server sends every message back. */
static void read_as_frames(const uint8_t *bytes, size_t size) {
    struct transport *server = transport_websocket_create(true, 1);
    int ends[2];
    ck_assert(server && socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    transport_websocket_adopt(server, (struct websocket_socket){.descriptor = ends[0]});
    for (size_t at = 0, now_ms = 0; at < size; at += STEP_BYTES, now_ms += STEP_MS) {
        send(ends[1], bytes + at, size - at < STEP_BYTES ? size - at : STEP_BYTES, MSG_NOSIGNAL);
        server->ops->receive(server, now_ms);
        for (struct transport_event event; server->ops->next_event(server, &event);) {
            if (event.kind != LINK_RECEIVED)
                continue;
            ck_assert(event.channel < CHANNEL_COUNT && event.size <= WEBSOCKET_INCOMING_MAX_BYTES);
            server->ops->send(server, event.link, event.channel, event.bytes, event.size);
        }
        server->ops->flush(server, now_ms);
    }
    server->ops->destroy(server);
    close(ends[1]);
}

static void run(const uint8_t *bytes, size_t size) {
    char *text = fuzz_text(bytes, size);
    read_as_text(text);
    free(text);
    read_as_frames(bytes, size);
}

const struct fuzz_target fuzz_target = {
    .max_bytes = 1024, .brief_runs = 1500, .prepare = prepare, .run = run, .finish = finish};
