/* What mods have to tell one player, in order. It waits for their Welcome, for a lost link, and for
 * any write that it speaks of to be durable. */
#ifndef SERVER_MATCH_OUTBOX_H
#define SERVER_MATCH_OUTBOX_H

#include <sys/queue.h>

#include "server/match/member.h"
#include "server/mods/call.h"

struct outbox {
    STAILQ_HEAD(, outgoing) list;
    uint32_t count;
};

void outbox_open(struct outbox *outbox);
void outbox_clear(struct outbox *outbox);

/* Each is dropped if too many wait already. Whatever follows a grant waits as it does. */
void outbox_add_grant(struct outbox *outbox, const struct grant *grant);
void outbox_add_message(struct outbox *outbox, const struct mod_message *message);

/* Once a tick. */
void outbox_send(struct outbox *outbox, const struct member *member);

#endif
