/* What both ends need from a network: links with one reliable and two unreliable channels.
 * enet.h and websocket.h are the real ones; tests have another that runs on simulated time. No call
 * blocks or reads a clock: the caller passes in milliseconds that never go back. */
#ifndef TRANSPORT_TRANSPORT_H
#define TRANSPORT_TRANSPORT_H

#include "proto/channel.h"
#include "transport/url.h"

/* A link is a number below `link_count`. It is in use from connect (or, when the other end
 * connects, from LINK_OPENED) until the owner calls close or drop or takes LINK_CLOSED, whichever
 * is first. After that no event names it until it is opened again for somebody else. */
enum transport_event_kind { LINK_OPENED, LINK_RECEIVED, LINK_CLOSED };

struct transport_event {
    enum transport_event_kind kind;
    uint32_t link;
    enum channel channel; /* LINK_RECEIVED: a message, valid until the next call of next_event */
    const uint8_t *bytes;
    size_t size;
    uint32_t reason; /* LINK_CLOSED: what the other end gave; 0 if nothing, or on a timeout */
};

struct link_info {
    struct address address;
    uint32_t round_trip_ms, round_trip_variance_ms;
    size_t unreliable_max_bytes; /* the longest message that still goes in one datagram */
    size_t backlog_bytes;        /* sent reliably and not yet acknowledged */
    size_t arriving_bytes;       /* of a reliable message that has yet to come whole */
    bool needs_urls;             /* the other end can call no other way */
};

/* Totals since creation. Bytes are UDP or TCP payload, and a write to a stream counts as a
 * datagram. */
struct transport_stats {
    uint64_t bytes_sent, datagrams_sent, bytes_received, datagrams_received;
    uint64_t refused; /* datagrams and links refused before the owner saw them */
};

struct transport;

struct transport_ops {
    /* Starts a link; LINK_OPENED or LINK_CLOSED follows. False if none is free. */
    bool (*connect)(struct transport *, const struct endpoint *to, uint64_t now_ms, uint32_t *link);

    /* Reads what has arrived, up to a bound, and runs timers. Take the events afterwards. */
    void (*receive)(struct transport *, uint64_t now_ms);
    bool (*next_event)(struct transport *, struct transport_event *event);

    /* Copies the message into the link's queue. On an unreliable channel a message may be lost but
     * never overtakes another, and one over unreliable_max_bytes is refused. */
    bool (*send)(struct transport *, uint32_t link, enum channel, const uint8_t *bytes,
                 size_t size);
    void (*flush)(struct transport *, uint64_t now_ms);

    /* close delivers what is queued and then `reason`, giving up after two seconds. drop sends the
     * reason once, unreliably, and forgets the link. */
    void (*close)(struct transport *, uint32_t link, uint32_t reason);
    void (*drop)(struct transport *, uint32_t link, uint32_t reason);

    /* True when no link is open, opening or closing: nothing is due until a datagram arrives. */
    bool (*is_idle)(const struct transport *);

    void (*describe)(const struct transport *, uint32_t link, struct link_info *info);
    void (*destroy)(struct transport *);
};

struct transport {
    const struct transport_ops *ops;
    uint32_t link_count;
    struct transport_stats stats;
    bool needs_urls; /* to connect */
};

#endif
