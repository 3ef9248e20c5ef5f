#include "transport/mux.h"

#include <stdlib.h>

#include "proto/nest.pb-c.h"

enum { SIDES = 2 };

struct route {
    struct transport *transport;
    uint32_t link;
};

struct mux {
    struct transport transport; /* first, so that the transport is the mux */
    struct transport *sides[SIDES];
    uint32_t *ours[SIDES]; /* by each side's link */
    struct route *routes;  /* by our link */
    uint32_t *unused, unused_count;
    uint32_t reading; /* the side whose events are being taken */
};

#define MUX ((struct mux *)transport)

static void mux_receive(struct transport *transport, uint64_t now_ms) {
    for (int i = 0; i < SIDES; i++)
        MUX->sides[i]->ops->receive(MUX->sides[i], now_ms);
}

static struct route let_go(struct mux *mux, uint32_t link) {
    mux->unused[mux->unused_count++] = link;
    return mux->routes[link];
}

/* False if the event is not for the owner. */
static bool translate(struct mux *mux, struct transport_event *event) {
    struct transport *side = mux->sides[mux->reading];
    uint32_t *ours = &mux->ours[mux->reading][event->link];
    if (event->kind == LINK_OPENED && mux->unused_count == 0) {
        side->stats.refused++;
        side->ops->close(side, event->link, NEST__GOODBYE__REASON__SERVER_FULL);
        return false;
    }
    if (event->kind == LINK_OPENED) {
        *ours = mux->unused[--mux->unused_count];
        mux->routes[*ours] = (struct route){side, event->link};
    } else if (event->kind == LINK_CLOSED) {
        let_go(mux, *ours);
    }
    event->link = *ours;
    return true;
}

static bool mux_next_event(struct transport *transport, struct transport_event *event) {
    for (; MUX->reading < SIDES; MUX->reading++) {
        struct transport *side = MUX->sides[MUX->reading];
        while (side->ops->next_event(side, event))
            if (translate(MUX, event))
                return true;
    }
    MUX->reading = 0;
    return false;
}

static bool mux_send(struct transport *transport, uint32_t link, enum channel channel,
                     const uint8_t *bytes, size_t size) {
    struct route route = MUX->routes[link];
    return route.transport->ops->send(route.transport, route.link, channel, bytes, size);
}

static void mux_flush(struct transport *transport, uint64_t now_ms) {
    for (int i = 0; i < SIDES; i++)
        MUX->sides[i]->ops->flush(MUX->sides[i], now_ms);
}

static void mux_close(struct transport *transport, uint32_t link, uint32_t reason) {
    struct route route = let_go(MUX, link);
    route.transport->ops->close(route.transport, route.link, reason);
}

static void mux_drop(struct transport *transport, uint32_t link, uint32_t reason) {
    struct route route = let_go(MUX, link);
    route.transport->ops->drop(route.transport, route.link, reason);
}

static bool mux_is_idle(const struct transport *transport) {
    struct transport *const *sides = ((const struct mux *)transport)->sides;
    return sides[0]->ops->is_idle(sides[0]) && sides[1]->ops->is_idle(sides[1]);
}

static void mux_describe(const struct transport *transport, uint32_t link, struct link_info *info) {
    struct route route = ((const struct mux *)transport)->routes[link];
    route.transport->ops->describe(route.transport, route.link, info);
}

static void mux_destroy(struct transport *transport) {
    free(MUX->ours[0]);
    free(MUX->ours[1]);
    free(MUX->routes);
    free(MUX->unused);
    free(MUX);
}

static const struct transport_ops mux_ops = {
    .receive = mux_receive,
    .next_event = mux_next_event,
    .send = mux_send,
    .flush = mux_flush,
    .close = mux_close,
    .drop = mux_drop,
    .is_idle = mux_is_idle,
    .describe = mux_describe,
    .destroy = mux_destroy,
};

struct transport *transport_mux_create(struct transport *first, struct transport *second) {
    struct mux *mux = malloc(sizeof *mux);
    if (!mux)
        return NULL;
    uint32_t count = first->link_count;
    *mux = (struct mux){
        .transport = {.ops = &mux_ops, .link_count = count},
        .sides = {first, second},
        .ours = {calloc(count, sizeof(uint32_t)), calloc(second->link_count, sizeof(uint32_t))},
        .routes = calloc(count, sizeof *mux->routes),
        .unused = calloc(count, sizeof *mux->unused),
    };
    if (!mux->ours[0] || !mux->ours[1] || !mux->routes || !mux->unused) {
        mux_destroy(&mux->transport);
        return NULL;
    }
    while (count > 0)
        mux->unused[mux->unused_count++] = --count;
    return &mux->transport;
}
