#include "tests/client/tap.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

static uint8_t *note(struct packet_log *log, struct transport_event packet) {
    uint8_t *copy = malloc(packet.size);
    log->packets = realloc(log->packets, (log->count + 1) * sizeof packet);
    if (!copy || !log->packets)
        abort();
    packet.bytes = memcpy(copy, packet.bytes, packet.size);
    log->packets[log->count++] = packet;
    return copy;
}

static void forget(struct packet_log *log) {
    for (size_t i = 0; i < log->count; i++)
        free((void *)log->packets[i].bytes);
    free(log->packets);
}

bool packet_log_contains(const struct packet_log *log, const void *bytes, size_t size) {
    for (size_t i = 0; i < log->count; i++)
        for (size_t at = 0; at + size <= log->packets[i].size; at++)
            if (memcmp(log->packets[i].bytes + at, bytes, size) == 0)
                return true;
    return false;
}

struct transport_event packet_log_last(const struct packet_log *log, enum channel channel) {
    size_t count = log->count;
    while (count > 0 && log->packets[count - 1].channel != channel)
        count--;
    ck_assert_uint_gt(count, 0);
    return log->packets[count - 1];
}

void tap_forge(struct tap *tap, struct transport_event event) {
    tap->forgery = event;
    tap->has_forgery = true;
}

#define TAP ((struct tap *)transport)
#define PASS_ON(call, ...) TAP->inner->ops->call(TAP->inner, __VA_ARGS__)

static bool tap_next_event(struct transport *transport, struct transport_event *event) {
    if (TAP->has_forgery) {
        TAP->has_forgery = false;
        *event = TAP->forgery;
        if (event->kind == LINK_CLOSED)
            PASS_ON(drop, event->link, 0);
        return true;
    }
    while (PASS_ON(next_event, event)) {
        if (event->kind != LINK_RECEIVED)
            return true;
        if (TAP->is_deaf)
            continue;
        uint8_t *copy = note(&TAP->received, *event);
        event->bytes = copy;
        if (TAP->to_corrupt[event->channel] > 0) {
            TAP->to_corrupt[event->channel]--;
            copy[event->size - 1] ^= 1;
        }
        return true;
    }
    return false;
}

static bool tap_connect(struct transport *transport, const struct endpoint *to, uint64_t now_ms,
                        uint32_t *link) {
    if (TAP->moved)
        TAP->inner = TAP->moved;
    TAP->connects++;
    TAP->is_deaf = false;
    return PASS_ON(connect, to, now_ms, link);
}

static bool tap_send(struct transport *transport, uint32_t link, enum channel channel,
                     const uint8_t *bytes, size_t size) {
    note(&TAP->sent, (struct transport_event){LINK_RECEIVED, link, channel, bytes, size, 0});
    return PASS_ON(send, link, channel, bytes, size);
}

static void tap_receive(struct transport *transport, uint64_t now_ms) {
    PASS_ON(receive, now_ms);
}

static void tap_flush(struct transport *transport, uint64_t now_ms) {
    PASS_ON(flush, now_ms);
}

static void tap_close(struct transport *transport, uint32_t link, uint32_t reason) {
    PASS_ON(close, link, reason);
}

static void tap_drop(struct transport *transport, uint32_t link, uint32_t reason) {
    PASS_ON(drop, link, reason);
}

static void tap_describe(const struct transport *transport, uint32_t link, struct link_info *info) {
    PASS_ON(describe, link, info);
}

static bool tap_is_idle(const struct transport *transport) {
    return TAP->inner->ops->is_idle(TAP->inner);
}

static void tap_destroy(struct transport *transport) {
    TAP->inner->ops->destroy(TAP->inner);
    forget(&TAP->sent);
    forget(&TAP->received);
    free(TAP);
}

struct tap *tap_create(struct transport *inner) {
    static const struct transport_ops ops = {
        tap_connect, tap_receive, tap_next_event, tap_send,     tap_flush,
        tap_close,   tap_drop,    tap_is_idle,    tap_describe, tap_destroy,
    };
    struct tap *tap = malloc(sizeof *tap);
    ck_assert(tap && inner->link_count == 1);
    *tap = (struct tap){.transport = {.ops = &ops, .link_count = 1}, .inner = inner};
    return tap;
}
