/* wslay does the framing. The server keeps one ping in flight, and its pong stands in for ENet's
 * acks: it times the link, confirms all that was sent before it, and shows, through any proxy's
 * buffers, that the other end is keeping up. */
#include "transport/websocket.h"

#include <assert.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>
#include <wslay/wslay.h>

#include "transport/clock.h"
#include "transport/link_table.h"
#include "transport/round_trip.h"
#include "transport/socket_address.h"

enum { ROUND_TRIP_MESSAGE = CHANNEL_COUNT, FIRST_REASON_CODE = 4000, REASON_CODES = 1000 };

enum {
    PING_MS = 200,
    PING_AFTER_BYTES = 1024,
    LATE_PONG_MS = 250, /* beyond the round trip; enough for TCP to mend a single loss */
    FIRST_ROUND_TRIP_MS = 1000,
    SILENCE_MS = 4750,
    SLOWEST_BYTES_PER_MS = 4, /* a pong may also wait for what was ahead of its ping */
    SILENCE_MAX_MS = 30000,
    CLOSE_MS = 2000,

    RESPONSE_MAX_BYTES = 4096,
    KEPT_OUTPUT_BYTES = 2048,
};

struct stream {
    TAILQ_ENTRY(stream) place;
    struct host *host;
    wslay_event_context_ptr frames;
    struct websocket_socket socket;
    enum { STREAM_CALLING, STREAM_OPEN, STREAM_CLOSING } state;
    uint32_t link;
    bool has_failed, is_blocked; /* blocked: the last flush could not send everything */

    uint64_t heard_ms; /* or when it began to close */
    uint64_t second_ms;
    uint32_t frames_this_second;
    size_t readable_bytes, arriving_bytes;

    bool awaits_pong;
    uint32_t ping_id; /* random, so that only one who reads can answer */
    uint64_t ping_ms;
    size_t backlog_bytes, pinged_bytes;
    struct round_trip round_trip;

    uint8_t *output; /* framed */
    size_t output_size, output_capacity;
    size_t held_size;
    uint8_t held[1 + WEBSOCKET_UNRELIABLE_MAX_BYTES]; /* the newest unreliable message */
};

struct host {
    struct transport transport; /* first, so that the transport is the host */
    bool is_server;
    int poller;
    struct epoll_event *ready;
    struct link_table links;
    TAILQ_HEAD(, stream) open, closing; /* the oldest first */
    uint32_t closing_count;
    uint64_t now_ms, caller_ms;
    uint8_t message[1 + SERVER_MESSAGE_MAX_BYTES];
};

static void set_time(struct host *host, uint64_t now_ms) {
    host->now_ms += clock_step_ms(&host->caller_ms, now_ms);
}

/* ---- Output */

static ssize_t add_output(wslay_event_context_ptr frames, const uint8_t *bytes, size_t size,
                          int flags, void *context) {
    (void)frames, (void)flags;
    struct stream *stream = context;
    if (stream->output_size + size > stream->output_capacity) {
        size_t capacity = 2 * (stream->output_size + size);
        uint8_t *grown = realloc(stream->output, capacity);
        stream->has_failed |= !grown;
        if (!grown)
            return (ssize_t)size;
        stream->output = grown;
        stream->output_capacity = capacity;
    }
    memcpy(stream->output + stream->output_size, bytes, size);
    stream->output_size += size;
    return (ssize_t)size;
}

static void add_frame(struct stream *stream, uint8_t opcode, const void *bytes, size_t size) {
    stream->has_failed |=
        wslay_event_queue_msg(stream->frames, &(struct wslay_event_msg){opcode, bytes, size}) ||
        wslay_event_send(stream->frames);
}

/* Returns how much went. MSG_EOR keeps the kernel from adding to a segment that is waiting. */
static size_t write_output(struct stream *stream) {
    const struct websocket_socket *socket = &stream->socket;
    if (stream->has_failed || (stream->output_size == 0 && !socket->tls))
        return 0;
    ssize_t sent = socket->tls ? socket->send(socket->tls, stream->output, stream->output_size)
                               : send(socket->descriptor, stream->output, stream->output_size,
                                      MSG_NOSIGNAL | MSG_EOR);
    if (sent <= 0) {
        stream->has_failed = sent < 0 && errno != EAGAIN;
        return 0;
    }
    stream->host->transport.stats.bytes_sent += (size_t)sent;
    stream->host->transport.stats.datagrams_sent++;
    stream->output_size -= (size_t)sent;
    memmove(stream->output, stream->output + sent, stream->output_size);
    if (stream->output_size == 0 && stream->output_capacity > KEPT_OUTPUT_BYTES) {
        free(stream->output);
        stream->output = NULL;
        stream->output_capacity = 0;
    }
    return (size_t)sent;
}

static void ping_if_due(struct stream *stream) {
    uint64_t now_ms = stream->host->now_ms;
    if (stream->awaits_pong || (stream->round_trip.ms > 0 && now_ms - stream->ping_ms < PING_MS &&
                                stream->backlog_bytes < PING_AFTER_BYTES))
        return;
    stream->awaits_pong = true;
    stream->ping_id = randombytes_random();
    stream->ping_ms = now_ms;
    stream->pinged_bytes = stream->backlog_bytes;
    add_frame(stream, WSLAY_PING, &stream->ping_id, sizeof stream->ping_id);
}

static bool is_pong_late(const struct stream *stream) {
    uint32_t usual_ms = stream->round_trip.ms > 0 ? stream->round_trip.ms : FIRST_ROUND_TRIP_MS;
    return stream->awaits_pong && stream->host->now_ms - stream->ping_ms > usual_ms + LATE_PONG_MS;
}

/* The held message goes last, and is taken back if none of it went. */
static void flush_stream(struct stream *stream) {
    if (stream->host->is_server && stream->state == STREAM_OPEN)
        ping_if_due(stream);
    size_t ahead_size = stream->output_size;
    if (stream->held_size > 0 && !is_pong_late(stream))
        add_frame(stream, WSLAY_BINARY_FRAME, stream->held, stream->held_size);
    size_t sent = write_output(stream);
    if (sent > ahead_size)
        stream->held_size = 0;
    else
        stream->output_size = ahead_size - sent;
    stream->is_blocked = stream->output_size > 0 || stream->held_size > 0;
}

/* ---- Ending */

static void release(struct websocket_socket socket) {
    if (socket.release)
        socket.release(socket.owner);
    else
        close(socket.descriptor);
}

static void free_closing(struct stream *stream) {
    struct host *host = stream->host;
    TAILQ_REMOVE(&host->closing, stream, place);
    host->closing_count--;
    epoll_ctl(host->poller, EPOLL_CTL_DEL, stream->socket.descriptor, NULL);
    release(stream->socket);
    wslay_event_context_free(stream->frames);
    free(stream->output);
    free(stream);
}

/* If wslay has begun to close already, its code stands. */
static void begin_closing(struct stream *stream, uint32_t reason) {
    struct host *host = stream->host;
    stream->has_failed |= stream->state == STREAM_CALLING;
    wslay_event_queue_close(stream->frames,
                            (uint16_t)(FIRST_REASON_CODE + (reason < REASON_CODES ? reason : 0)),
                            NULL, 0);
    stream->state = STREAM_CLOSING;
    stream->heard_ms = host->now_ms;
    stream->held_size = 0;
    TAILQ_REMOVE(&host->open, stream, place);
    TAILQ_INSERT_TAIL(&host->closing, stream, place);
    host->closing_count++;
}

static void end_link(struct stream *stream, uint32_t reason) {
    struct transport_event closed = {.kind = LINK_CLOSED, .link = stream->link, .reason = reason};
    if (stream->state == STREAM_CLOSING)
        return;
    link_table_push(&stream->host->links, closed, NULL);
    begin_closing(stream, reason);
}

static void refuse(struct stream *stream) {
    stream->host->transport.stats.refused += stream->state != STREAM_CLOSING;
    wslay_event_shutdown_read(stream->frames);
    end_link(stream, NEST__GOODBYE__REASON__BAD_MESSAGES);
}

/* A socket that is closed before the other end has finished is reset, and what it had yet to
 * deliver is lost. So we wait for the other end's close, within bounds. */
static void go_on_closing(struct stream *stream) {
    struct host *host = stream->host;
    wslay_event_send(stream->frames);
    write_output(stream);
    if (stream->has_failed || host->now_ms - stream->heard_ms >= CLOSE_MS ||
        host->closing_count > host->transport.link_count ||
        (stream->output_size == 0 && !wslay_event_want_read(stream->frames)))
        free_closing(stream);
}

/* ---- Input */

static ssize_t read_input(wslay_event_context_ptr frames, uint8_t *bytes, size_t size, int flags,
                          void *context) {
    (void)flags;
    struct stream *stream = context;
    wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
    if (stream->readable_bytes == 0)
        return -1;
    const struct websocket_socket *socket = &stream->socket;
    size = MIN(size, stream->readable_bytes);
    ssize_t count = socket->tls ? socket->receive(socket->tls, bytes, size)
                                : recv(socket->descriptor, bytes, size, 0);
    if (count <= 0) {
        stream->has_failed |= count == 0 || errno != EAGAIN;
        return -1;
    }
    stream->readable_bytes = (size_t)count < size ? 0 : stream->readable_bytes - (size_t)count;
    stream->arriving_bytes += (size_t)count;
    stream->host->transport.stats.bytes_received += (size_t)count;
    stream->host->transport.stats.datagrams_received++;
    return count;
}

static void count_frame(wslay_event_context_ptr frames,
                        const struct wslay_event_on_frame_recv_start_arg *frame, void *context) {
    (void)frames, (void)frame;
    struct stream *stream = context;
    if (stream->host->now_ms - stream->second_ms >= 1000) {
        stream->second_ms = stream->host->now_ms;
        stream->frames_this_second = 0;
    }
    if (++stream->frames_this_second > WEBSOCKET_FRAMES_PER_SECOND_MAX)
        refuse(stream);
}

static void read_pong(struct stream *stream, const uint8_t *bytes, size_t size) {
    if (!stream->awaits_pong || size != sizeof stream->ping_id ||
        memcmp(bytes, &stream->ping_id, size) != 0)
        return;
    stream->awaits_pong = false;
    stream->heard_ms = stream->host->now_ms;
    stream->backlog_bytes -= stream->pinged_bytes;
    stream->pinged_bytes = 0;

    struct round_trip *now = &stream->round_trip, before = *now;
    round_trip_measure(now, (uint32_t)(stream->host->now_ms - stream->ping_ms));
    uint8_t news[] = {ROUND_TRIP_MESSAGE, (uint8_t)(now->ms >> 8), (uint8_t)now->ms,
                      (uint8_t)(now->variance_ms >> 8), (uint8_t)now->variance_ms};
    if (now->ms != before.ms || now->variance_ms != before.variance_ms)
        add_frame(stream, WSLAY_BINARY_FRAME, news, sizeof news);
}

static void read_message(wslay_event_context_ptr frames,
                         const struct wslay_event_on_msg_recv_arg *message, void *context) {
    (void)frames;
    struct stream *stream = context;
    const uint8_t *bytes = message->msg;
    size_t size = message->msg_length;
    uint32_t reason = (uint32_t)message->status_code - FIRST_REASON_CODE;
    stream->arriving_bytes = 0;
    if (stream->state != STREAM_OPEN || message->opcode == WSLAY_PING)
        return;
    if (message->opcode == WSLAY_CONNECTION_CLOSE)
        end_link(stream, reason < REASON_CODES ? reason : 0);
    else if (message->opcode == WSLAY_PONG)
        read_pong(stream, bytes, size);
    else if (message->opcode == WSLAY_BINARY_FRAME && size > 0 && bytes[0] < CHANNEL_COUNT)
        link_table_push_copy(&stream->host->links,
                             (struct transport_event){LINK_RECEIVED, stream->link, bytes[0],
                                                      bytes + 1, .size = size - 1});
    else if (stream->host->is_server)
        refuse(stream);
    else if (size >= 5 && bytes[0] == ROUND_TRIP_MESSAGE)
        stream->round_trip = (struct round_trip){.ms = (uint32_t)bytes[1] << 8 | bytes[2],
                                                 .variance_ms = (uint32_t)bytes[3] << 8 | bytes[4]};
}

static void open_link(struct stream *stream) {
    stream->state = STREAM_OPEN;
    link_table_push(&stream->host->links,
                    (struct transport_event){.kind = LINK_OPENED, .link = stream->link}, NULL);
}

/* Frames may follow at once, so only the head is taken. The sealed handshake proves the server
 * better than Sec-WebSocket-Accept could. */
static void read_response(struct stream *stream) {
    char head[RESPONSE_MAX_BYTES];
    ssize_t count = recv(stream->socket.descriptor, head, sizeof head, MSG_PEEK);
    const char *end = count > 0 ? memmem(head, (size_t)count, "\r\n\r\n", 4) : NULL;
    if (end && strncmp(head, "HTTP/1.1 101 ", strlen("HTTP/1.1 101 ")) == 0 &&
        recv(stream->socket.descriptor, head, (size_t)(end + 4 - head), 0) > 0)
        open_link(stream);
    else
        stream->has_failed =
            end || count == 0 || count == sizeof head || (count < 0 && errno != EAGAIN);
}

static void read_stream(struct stream *stream) {
    bool is_server = stream->host->is_server;
    if (stream->state == STREAM_CALLING)
        read_response(stream);
    if (stream->state == STREAM_CALLING)
        return;
    if (!is_server && stream->state == STREAM_OPEN)
        stream->heard_ms = stream->host->now_ms;
    stream->readable_bytes = is_server ? WEBSOCKET_INCOMING_MAX_BYTES : SERVER_MESSAGE_MAX_BYTES;
    if (wslay_event_recv(stream->frames) != 0 || !wslay_event_want_read(stream->frames))
        refuse(stream);
    else if (wslay_event_want_write(stream->frames))
        wslay_event_send(stream->frames);
}

static bool is_silent(const struct stream *stream) {
    size_t allowed_ms = SILENCE_MS + stream->pinged_bytes / SLOWEST_BYTES_PER_MS;
    return stream->host->now_ms - stream->heard_ms >= MIN(allowed_ms, SILENCE_MAX_MS);
}

/* ---- Opening */

static int make_mask(wslay_event_context_ptr frames, uint8_t *mask, size_t size, void *context) {
    (void)frames, (void)context;
    randombytes_buf(mask, size);
    return 0;
}

/* With no low-water mark the kernel would queue snapshots that we could no longer replace. NULL
 * after letting go of the socket. */
static struct stream *add_stream(struct host *host, struct websocket_socket socket) {
    static const struct wslay_event_callbacks callbacks = {
        read_input, add_output, make_mask, count_frame, .on_msg_recv_callback = read_message};
    struct stream *stream = calloc(1, sizeof *stream);
    struct epoll_event wanted = {EPOLLIN, {.ptr = stream}};
    if (!stream ||
        (host->is_server ? wslay_event_context_server_init : wslay_event_context_client_init)(
            &stream->frames, &callbacks, stream) != 0) {
        free(stream);
        release(socket);
        return NULL;
    }
    wslay_event_config_set_max_recv_msg_length(
        stream->frames,
        1 + (host->is_server ? WEBSOCKET_INCOMING_MAX_BYTES : SERVER_MESSAGE_MAX_BYTES));
    socket_set_option(socket.descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    socket_set_option(socket.descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 1);
    stream->host = host;
    stream->socket = socket;
    stream->heard_ms = host->now_ms;
    stream->has_failed = epoll_ctl(host->poller, EPOLL_CTL_ADD, socket.descriptor, &wanted) != 0;
    TAILQ_INSERT_TAIL(&host->open, stream, place);
    return stream;
}

void transport_websocket_adopt(struct transport *transport, struct websocket_socket socket) {
    struct host *host = (struct host *)transport;
    struct stream *stream = add_stream(host, socket);
    if (!stream)
        return;
    stream->state = STREAM_OPEN;
    if (link_table_claim(&host->links, stream, &stream->link)) {
        open_link(stream);
    } else {
        transport->stats.refused++;
        begin_closing(stream, NEST__GOODBYE__REASON__SERVER_FULL);
    }
}

static void add_request(struct stream *stream, const struct url *url) {
    uint8_t nonce[16];
    char key[sodium_base64_ENCODED_LEN(sizeof nonce, sodium_base64_VARIANT_ORIGINAL)];
    char request[3 * URL_SIZE];
    randombytes_buf(nonce, sizeof nonce);
    int size = snprintf(
        request, sizeof request,
        "GET %s HTTP/1.1\r\nHost: %s:%u\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n\r\n",
        url->path, url->host, (unsigned)url->port,
        sodium_bin2base64(key, sizeof key, nonce, sizeof nonce, sodium_base64_VARIANT_ORIGINAL));
    add_output(NULL, (const uint8_t *)request, (size_t)size, 0, stream);
}

/* A call that cannot be made is reported as one that was not answered. */
static bool host_connect(struct transport *transport, const struct endpoint *to, uint64_t now_ms,
                         uint32_t *link) {
    struct host *host = (struct host *)transport;
    set_time(host, now_ms);
    struct url url;
    struct resolved found;
    bool is_known = url_parse(to->url, &url) && !url.is_secure && !url_resolve(&url, &found);
    struct address address = is_known ? found.addresses[0] : (struct address){ip_from_v4(0), 0};
    int family = address_family(address);
    int descriptor = host->links.unused_count > 0
                         ? socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)
                         : -1;
    struct stream *stream =
        descriptor >= 0
            ? add_stream(host, (struct websocket_socket){descriptor, .address = address})
            : NULL;
    if (!stream)
        return false;
    link_table_claim(&host->links, stream, &stream->link);
    *link = stream->link;
    union socket_address name;
    socklen_t size = address_to_socket(address, family, &name);
    if (is_known && (connect(descriptor, &name.any, size) == 0 || errno == EINPROGRESS))
        add_request(stream, &url);
    else
        stream->has_failed = true;
    return true;
}

/* ---- The transport */

static void host_receive(struct transport *transport, uint64_t now_ms) {
    struct host *host = (struct host *)transport;
    set_time(host, now_ms);
    int count = TAILQ_EMPTY(&host->open) && TAILQ_EMPTY(&host->closing)
                    ? 0
                    : epoll_wait(host->poller, host->ready, 2 * (int)transport->link_count, 0);
    for (int i = 0; i < count; i++)
        read_stream(host->ready[i].data.ptr);
    for (struct stream *it = TAILQ_FIRST(&host->open), *next; it; it = next) {
        next = TAILQ_NEXT(it, place);
        it->has_failed |= is_silent(it);
        if (it->has_failed)
            end_link(it, 0);
    }
}

static bool host_next_event(struct transport *transport, struct transport_event *event) {
    return link_table_next(&((struct host *)transport)->links, event);
}

static void host_flush(struct transport *transport, uint64_t now_ms) {
    struct host *host = (struct host *)transport;
    set_time(host, now_ms);
    for (struct stream *it = TAILQ_FIRST(&host->open); it; it = TAILQ_NEXT(it, place))
        flush_stream(it);
    for (struct stream *it = TAILQ_FIRST(&host->closing), *next; it; it = next) {
        next = TAILQ_NEXT(it, place);
        go_on_closing(it);
    }
}

/* NULL if the link has ended and its owner has yet to hear. */
static struct stream *stream_of(const struct transport *transport, uint32_t link) {
    assert(link < transport->link_count);
    return ((const struct host *)transport)->links.links[link].connection;
}

static bool host_send(struct transport *transport, uint32_t link, enum channel channel,
                      const uint8_t *bytes, size_t size) {
    struct stream *stream = stream_of(transport, link);
    bool is_reliable = channel == CHANNEL_RELIABLE;
    if (!stream || stream->state != STREAM_OPEN ||
        size > (is_reliable ? SERVER_MESSAGE_MAX_BYTES : WEBSOCKET_UNRELIABLE_MAX_BYTES))
        return false;
    if (!is_reliable && stream->held_size > 0 && !stream->is_blocked)
        add_frame(stream, WSLAY_BINARY_FRAME, stream->held, stream->held_size);
    uint8_t *message = is_reliable ? stream->host->message : stream->held;
    message[0] = (uint8_t)channel;
    memcpy(message + 1, bytes, size);
    if (is_reliable) {
        add_frame(stream, WSLAY_BINARY_FRAME, message, 1 + size);
        stream->backlog_bytes += size;
    } else {
        stream->held_size = 1 + size;
    }
    return true;
}

static void host_close(struct transport *transport, uint32_t link, uint32_t reason) {
    struct stream *stream = link_table_release(&((struct host *)transport)->links, link);
    if (stream)
        begin_closing(stream, reason);
}

static void host_drop(struct transport *transport, uint32_t link, uint32_t reason) {
    struct stream *stream = link_table_release(&((struct host *)transport)->links, link);
    if (!stream)
        return;
    begin_closing(stream, reason);
    wslay_event_send(stream->frames);
    write_output(stream);
    free_closing(stream);
}

static bool host_is_idle(const struct transport *transport) {
    const struct host *host = (const struct host *)transport;
    return link_table_is_empty(&host->links) && host->closing_count == 0;
}

static void host_describe(const struct transport *transport, uint32_t link,
                          struct link_info *info) {
    const struct stream *stream = stream_of(transport, link);
    *info = (struct link_info){0};
    if (!stream)
        return;
    info->address = stream->socket.address;
    info->round_trip_ms = stream->round_trip.ms;
    info->round_trip_variance_ms = stream->round_trip.variance_ms;
    info->unreliable_max_bytes = WEBSOCKET_UNRELIABLE_MAX_BYTES;
    info->backlog_bytes = stream->host->is_server ? stream->backlog_bytes : stream->output_size;
    info->arriving_bytes = stream->arriving_bytes;
    info->needs_urls = true;
}

static void host_destroy(struct transport *transport) {
    struct host *host = (struct host *)transport;
    while (!TAILQ_EMPTY(&host->open))
        begin_closing(TAILQ_FIRST(&host->open), 0);
    for (struct stream *it = TAILQ_FIRST(&host->closing), *next; it; it = next) {
        next = TAILQ_NEXT(it, place);
        free_closing(it);
    }
    if (host->poller >= 0)
        close(host->poller);
    link_table_free(&host->links);
    free(host->ready);
    free(host);
}

static const struct transport_ops host_ops = {
    .connect = host_connect,
    .receive = host_receive,
    .next_event = host_next_event,
    .send = host_send,
    .flush = host_flush,
    .close = host_close,
    .drop = host_drop,
    .is_idle = host_is_idle,
    .describe = host_describe,
    .destroy = host_destroy,
};

struct transport *transport_websocket_create(bool is_server, uint32_t link_count) {
    struct host *host = sodium_init() >= 0 ? calloc(1, sizeof *host) : NULL;
    if (!host)
        return NULL;
    host->transport = (struct transport){&host_ops, link_count, .needs_urls = true};
    host->is_server = is_server;
    host->poller = epoll_create1(EPOLL_CLOEXEC);
    host->ready = calloc(2 * (size_t)link_count, sizeof *host->ready);
    TAILQ_INIT(&host->open);
    TAILQ_INIT(&host->closing);
    if (host->poller >= 0 && host->ready && link_table_init(&host->links, link_count))
        return &host->transport;
    int error = errno;
    host_destroy(&host->transport);
    errno = error;
    return NULL;
}
