/* libevent's own evhttp has no cap on connections and only a timeout between bytes, and its work
 * cannot be metered, so the sockets are handled here. */
#include "server/http/http.h"

#include <arpa/inet.h>
#include <assert.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/queue.h>
#include <unistd.h>

#include "server/util/monotonic.h"
#include "transport/socket_address.h"

enum { CLIENTS_MAX = 64, HEAD_BYTES_MAX = 8192, SEND_BUFFER_BYTES = 64 * 1024 };

/* For a request and its answer together, from the connection or from the answer before. */
enum { EXCHANGE_SECONDS = 5 };

/* All clients together get one part in twenty of the loop's time, a few milliseconds at a go. */
enum { TIME_PARTS = 20 };
#define BURST_NS (3 * NS_PER_MS)

#define SAFETY_HEADERS                                                                             \
    "Allow: GET, HEAD\r\n"                                                                         \
    "Cache-Control: no-store\r\n"                                                                  \
    "X-Content-Type-Options: nosniff\r\n"                                                          \
    "Referrer-Policy: no-referrer\r\n"                                                             \
    "Cross-Origin-Resource-Policy: same-origin\r\n"                                                \
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "           \
    "connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "              \
    "frame-ancestors 'none'\r\n"

struct client {
    TAILQ_ENTRY(client) link;
    struct http *http;
    int socket;
    struct event *on_readable, *on_writable, *on_deadline;
    struct evbuffer *input, *output;
    bool is_closing; /* once the output has gone */
};

struct http {
    struct event_base *base;
    const struct settings *settings;
    http_handler *handler;
    void *context;

    int socket;
    struct address address;
    struct event *on_connection, *on_pause_over;
    TAILQ_HEAD(, client) clients; /* whoever has waited longest for a turn comes first */
    uint32_t client_count;
    uint64_t throttle_until_ns; /* when the work so far will be within its share of the time */
    struct evbuffer *body;
    struct http_stats stats;
};

struct http_request {
    struct client *client;
    const char *path; /* as it was sent */
    struct evkeyvalq parameters;
    bool wants_body, is_last, is_answered;
};

/* ---- Reading the head of a request */

static bool is_listed(const char *word, const char *list) {
    for (size_t length; *(list += strspn(list, ", \t")); list += length) {
        length = strcspn(list, ", \t");
        if (length == strlen(word) && strncasecmp(list, word, length) == 0)
            return true;
    }
    return false;
}

/* A web page can point a name of its own at this machine and then read from it. It cannot do that
 * with an address, so any address will do. */
static bool is_our_host(char *host, const char *hosts) {
    struct in6_addr unused;
    bool is_ipv6 = host[0] == '[';
    host[strcspn(host, is_ipv6 ? "]" : ":")] = '\0';
    if (is_ipv6)
        return inet_pton(AF_INET6, host + 1, &unused) == 1;
    return inet_pton(AF_INET, host, &unused) == 1 || strcasecmp(host, "localhost") == 0 ||
           is_listed(host, hosts);
}

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && strchr(" \t", end[-1]);)
        *--end = '\0';
    return text;
}

/* False if a header is malformed or announces a body. */
static bool read_headers(struct http_request *request, char **lines, char **host) {
    for (char *value; (value = strtok_r(NULL, "\r\n", lines));) {
        const char *name = strsep(&value, ":");
        if (!value || strpbrk(name, " \t"))
            return false;
        value = trim(value);
        if (strcasecmp(name, "Host") == 0) {
            if (*host)
                return false;
            *host = value;
        } else if (strcasecmp(name, "Connection") == 0) {
            request->is_last |= is_listed("close", value);
        } else if (strcasecmp(name, "Transfer-Encoding") == 0 ||
                   (strcasecmp(name, "Content-Length") == 0 && strcmp(value, "0") != 0)) {
            return false;
        }
    }
    return true;
}

/* Cuts up `text`, which the path then points into. Returns OK, or the status to refuse it with. */
static enum http_status read_head(struct http_request *request, char *text) {
    char *lines = NULL;
    char *version = strtok_r(text, "\r\n", &lines);
    const char *method = strsep(&version, " ");
    char *target = strsep(&version, " ");
    if (!version)
        return HTTP_STATUS_BAD_REQUEST;
    bool is_old = strcmp(version, "HTTP/1.0") == 0;
    if (!is_old && strcmp(version, "HTTP/1.1") != 0)
        return HTTP_STATUS_BAD_REQUEST;
    request->is_last = is_old;
    request->wants_body = strcmp(method, "HEAD") != 0;
    if (request->wants_body && strcmp(method, "GET") != 0)
        return HTTP_STATUS_BAD_METHOD;

    /* Load balancers probe in HTTP/1.0 with no Host, which no browser does. */
    char *host = NULL;
    if (target[0] != '/' || !read_headers(request, &lines, &host) || (!host && !is_old))
        return HTTP_STATUS_BAD_REQUEST;
    if (host && !is_our_host(host, request->client->http->settings->http.hosts))
        return HTTP_STATUS_MISDIRECTED;
    request->path = strsep(&target, "?");
    if (target && evhttp_parse_query_str(target, &request->parameters) != 0)
        return HTTP_STATUS_BAD_REQUEST;
    return HTTP_STATUS_OK;
}

/* ---- Answering */

#define REASON_PHRASE(name, code, phrase) [code] = (phrase),
static const char *const reason_phrases[] = {HTTP_STATUSES(REASON_PHRASE)};

const char *http_parameter(struct http_request *request, const char *name) {
    const char *value = evhttp_find_header(&request->parameters, name);
    return value ? value : "";
}

struct evbuffer *http_body(struct http_request *request) {
    return request->client->http->body;
}

void http_answer(struct http_request *request, enum http_status status, const char *content_type) {
    assert(!request->is_answered);
    request->is_answered = true;
    struct client *client = request->client;
    struct evbuffer *body = http_body(request);
    client->is_closing = request->is_last;
    if (evbuffer_add_printf(
            client->output, "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n%s%s\r\n",
            (int)status, reason_phrases[status], content_type, evbuffer_get_length(body),
            client->is_closing ? "Connection: close\r\n" : "", SAFETY_HEADERS) < 0 ||
        (request->wants_body && evbuffer_add_buffer(client->output, body) != 0))
        client->is_closing = true;
    evbuffer_drain(body, evbuffer_get_length(body));
}

void http_answer_text(struct http_request *request, enum http_status status, const char *line) {
    evbuffer_add_printf(http_body(request), "%s\n", line);
    http_answer(request, status, "text/plain; charset=utf-8");
}

static const char *const refusals[] = {
    [HTTP_STATUS_BAD_REQUEST] =
        "the request is malformed; send HTTP/1.1 with one Host header and no body",
    [HTTP_STATUS_BAD_METHOD] = "this server is read-only; use GET or HEAD",
    [HTTP_STATUS_MISDIRECTED] =
        "this server does not go by that name; use its address, or add it to http.hosts",
    [HTTP_STATUS_TOO_LARGE] = "the request is longer than 8192 bytes",
};

/* With its blank line; 0 until all of it has come. */
static size_t head_bytes(const struct client *client) {
    size_t length = evbuffer_get_length(client->input);
    const char *text = (const char *)evbuffer_pullup(client->input, -1);
    for (size_t i = 2; text && i < length; i++)
        if (text[i] == '\n' && text[text[i - 1] == '\r' ? i - 2 : i - 1] == '\n')
            return i + 1;
    return 0;
}

static enum http_status read_request(struct http_request *request, char text[HEAD_BYTES_MAX + 1]) {
    struct client *client = request->client;
    size_t length = head_bytes(client);
    if (length == 0)
        return HTTP_STATUS_TOO_LARGE;
    evbuffer_remove(client->input, text, length);
    text[length] = '\0';
    return strlen(text) == length ? read_head(request, text) : HTTP_STATUS_BAD_REQUEST;
}

static void answer(struct client *client) {
    struct http *http = client->http;
    struct http_request request = {.client = client, .wants_body = true};
    TAILQ_INIT(&request.parameters);
    char text[HEAD_BYTES_MAX + 1];
    enum http_status status = read_request(&request, text);
    if (status == HTTP_STATUS_OK) {
        http->stats.requests++;
        http->handler(http->context, &request, request.path);
    } else {
        http->stats.refused++;
        request.is_last = true;
        http_answer_text(&request, status, refusals[status]);
    }
    assert(request.is_answered);
    evhttp_clear_headers(&request.parameters);
}

/* ---- Connections */

static void free_event(struct event *event) {
    if (event)
        event_free(event);
}

static void free_buffer(struct evbuffer *buffer) {
    if (buffer)
        evbuffer_free(buffer);
}

static void close_client(struct client *client) {
    TAILQ_REMOVE(&client->http->clients, client, link);
    client->http->client_count--;
    free_event(client->on_readable);
    free_event(client->on_writable);
    free_event(client->on_deadline);
    free_buffer(client->input);
    free_buffer(client->output);
    close(client->socket);
    free(client);
}

/* After a plain close, the kernel would go on holding whatever the client has not read. */
static void cut_off(struct client *client) {
    if (evbuffer_get_length(client->output) > 0)
        setsockopt(client->socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                   sizeof(struct linger));
    client->http->stats.cut_off++;
    close_client(client);
}

static bool has_request(const struct client *client) {
    return head_bytes(client) > 0 || evbuffer_get_length(client->input) == HEAD_BYTES_MAX;
}

/* If this fails, the deadline still ends the connection. */
static void await_turn(struct client *client) {
    bool has_work = evbuffer_get_length(client->output) > 0 || has_request(client);
    event_add(has_work ? client->on_writable : client->on_readable, NULL);
}

static bool set_deadline(struct client *client) {
    return evtimer_add(client->on_deadline, &(struct timeval){.tv_sec = EXCHANGE_SECONDS}) == 0;
}

/* At most one read, one answer and one write. False when the connection is over. */
static bool take_turn(struct client *client) {
    if (evbuffer_get_length(client->output) == 0) {
        if (!has_request(client)) {
            int room = HEAD_BYTES_MAX - (int)evbuffer_get_length(client->input);
            int count = evbuffer_read(client->input, client->socket, room);
            if (count <= 0)
                return count < 0 && errno == EAGAIN;
        }
        if (!has_request(client))
            return true;
        answer(client);
    }
    if (evbuffer_write(client->output, client->socket) < 0 && errno != EAGAIN)
        return false;
    return evbuffer_get_length(client->output) > 0 || (!client->is_closing && set_deadline(client));
}

static void pause_serving(struct http *http, uint64_t duration_ns) {
    struct timeval wait = {(time_t)(duration_ns / NS_PER_SECOND),
                           (suseconds_t)(duration_ns % NS_PER_SECOND / 1000)};
    if (evtimer_add(http->on_pause_over, &wait) != 0)
        return;
    event_del(http->on_connection);
    for (struct client *each = TAILQ_FIRST(&http->clients); each; each = TAILQ_NEXT(each, link)) {
        event_del(each->on_readable);
        event_del(each->on_writable);
    }
}

static void on_pause_over(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    struct http *http = context;
    event_add(http->on_connection, NULL);
    for (struct client *each = TAILQ_FIRST(&http->clients); each; each = TAILQ_NEXT(each, link))
        await_turn(each);
}

/* Work is measured in CPU time, so that a stall of the whole process throttles nobody. */
static void throttle(struct http *http, uint64_t since_cpu_ns) {
    uint64_t work_ns = thread_cpu_ns() - since_cpu_ns;
    uint64_t now_ns = monotonic_ns();
    http->stats.work_ns += work_ns;
    if (http->throttle_until_ns < now_ns)
        http->throttle_until_ns = now_ns;
    http->throttle_until_ns += work_ns * TIME_PARTS;
    if (http->throttle_until_ns - now_ns > BURST_NS * TIME_PARTS)
        pause_serving(http, http->throttle_until_ns - now_ns);
}

static void on_turn(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    struct client *client = context;
    struct http *http = client->http;
    uint64_t since_cpu_ns = thread_cpu_ns();
    TAILQ_REMOVE(&http->clients, client, link);
    TAILQ_INSERT_TAIL(&http->clients, client, link);
    if (take_turn(client))
        await_turn(client);
    else
        close_client(client);
    throttle(http, since_cpu_ns);
}

static void on_deadline(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    cut_off(context);
}

/* When full, the longest idle is dropped, so that idlers cannot keep a health check out. */
static void accept_client(struct http *http, int socket) {
    if (http->client_count == CLIENTS_MAX)
        cut_off(TAILQ_FIRST(&http->clients));
    struct client *client = malloc(sizeof *client);
    if (!client) {
        close(socket);
        return;
    }
    *client = (struct client){
        .http = http,
        .socket = socket,
        .on_readable = event_new(http->base, socket, EV_READ, on_turn, client),
        .on_writable = event_new(http->base, socket, EV_WRITE, on_turn, client),
        .on_deadline = evtimer_new(http->base, on_deadline, client),
        .input = evbuffer_new(),
        .output = evbuffer_new(),
    };
    TAILQ_INSERT_TAIL(&http->clients, client, link);
    http->client_count++;
    if (client->on_readable && client->on_writable && client->on_deadline && client->input &&
        client->output && set_deadline(client))
        await_turn(client);
    else
        close_client(client);
}

static void on_connection(evutil_socket_t listener, short what, void *context) {
    (void)what;
    struct http *http = context;
    uint64_t since_cpu_ns = thread_cpu_ns();
    int socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket >= 0)
        accept_client(http, socket);
    throttle(http, since_cpu_ns);
}

static bool set_option(int socket, int level, int name, int value) {
    return setsockopt(socket, level, name, &value, sizeof value) == 0;
}

/* Accepted sockets inherit the options. */
static bool start_listening(struct http *http) {
    errno = EINVAL;
    if (!address_parse(http->settings->http.listen, &http->address))
        return false;
    http->socket = socket_bind(SOCK_STREAM, &http->address);
    if (http->socket < 0 || !set_option(http->socket, SOL_SOCKET, SO_SNDBUF, SEND_BUFFER_BYTES) ||
        !set_option(http->socket, IPPROTO_TCP, TCP_NODELAY, 1) ||
        listen(http->socket, 2 * CLIENTS_MAX) != 0)
        return false;
    http->on_connection =
        event_new(http->base, http->socket, EV_READ | EV_PERSIST, on_connection, http);
    return http->on_connection && event_add(http->on_connection, NULL) == 0;
}

struct http *http_create(struct event_base *base, const struct settings *settings,
                         http_handler *handler, void *context) {
    struct http *http = malloc(sizeof *http);
    if (!http)
        return NULL;
    *http = (struct http){
        .base = base,
        .settings = settings,
        .handler = handler,
        .context = context,
        .socket = -1,
        .on_pause_over = evtimer_new(base, on_pause_over, http),
        .body = evbuffer_new(),
    };
    TAILQ_INIT(&http->clients);
    if (http->on_pause_over && http->body && start_listening(http))
        return http;
    int error = errno;
    http_destroy(http);
    errno = error;
    return NULL;
}

void http_destroy(struct http *http) {
    if (!http)
        return;
    for (struct client *each = TAILQ_FIRST(&http->clients), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        close_client(each);
    }
    free_event(http->on_connection);
    free_event(http->on_pause_over);
    free_buffer(http->body);
    if (http->socket >= 0)
        close(http->socket);
    free(http);
}

struct address http_address(const struct http *http) {
    return http->address;
}

const struct http_stats *http_stats(const struct http_request *request) {
    return &request->client->http->stats;
}
