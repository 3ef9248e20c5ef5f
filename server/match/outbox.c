#include "server/match/outbox.h"

#include <stdlib.h>

/* A mod's flood must not have a player dropped for being too slow. */
enum { WAITING_MAX = 64, SENT_A_TICK_MAX = 8, SHARES_OF_BACKLOG = 8 };

struct outgoing {
    STAILQ_ENTRY(outgoing) place;
    bool is_grant;
    union {
        struct grant grant;
        struct mod_message message;
    };
};

void outbox_open(struct outbox *outbox) {
    STAILQ_INIT(&outbox->list);
    outbox->count = 0;
}

static void remove_first(struct outbox *outbox) {
    struct outgoing *first = STAILQ_FIRST(&outbox->list);
    STAILQ_REMOVE_HEAD(&outbox->list, place);
    outbox->count--;
    free(first);
}

void outbox_clear(struct outbox *outbox) {
    while (!STAILQ_EMPTY(&outbox->list))
        remove_first(outbox);
}

static struct outgoing *add(struct outbox *outbox, bool is_grant) {
    struct outgoing *last = outbox->count < WAITING_MAX ? malloc(sizeof *last) : NULL;
    if (!last)
        return NULL;
    last->is_grant = is_grant;
    STAILQ_INSERT_TAIL(&outbox->list, last, place);
    outbox->count++;
    return last;
}

void outbox_add_grant(struct outbox *outbox, const struct grant *grant) {
    struct outgoing *last = add(outbox, true);
    if (last)
        last->grant = *grant;
}

void outbox_add_message(struct outbox *outbox, const struct mod_message *message) {
    struct outgoing *last = add(outbox, false);
    if (last)
        memcpy(&last->message, message,
               offsetof(struct mod_message, text) + strlen(message->text) + 1);
}

static void send_message(struct connection *connection, const struct mod_message *message) {
    Nest__Notice notice = NEST__NOTICE__INIT;
    Nest__ModMessage own = NEST__MOD_MESSAGE__INIT;
    notice.text = own.json = wire_text(message->text);
    own.id = wire_text(message->id);
    connection_send(connection, message->id[0] == '\0'
                                    ? SERVER_MESSAGE(NOTICE, notice, &notice)
                                    : SERVER_MESSAGE(MOD_MESSAGE, mod_message, &own));
}

void outbox_send(struct outbox *outbox, const struct member *member) {
    const struct member_info *info = member_info(member);
    size_t most_bytes =
        info->match->context->server->settings->limits.backlog_bytes / SHARES_OF_BACKLOG;
    for (int sent = 0; sent < SENT_A_TICK_MAX && member_is_playing(member); sent++) {
        const struct outgoing *first = STAILQ_FIRST(&outbox->list);
        if (!first || connection_link_info(info->connection).backlog_bytes > most_bytes)
            return;
        if (!first->is_grant)
            send_message(info->connection, &first->message);
        else if ((uint64_t)first->grant.sequence <= member_account(member)->durable.sequence)
            session_tell_grant(info->session, &first->grant, false);
        else
            return;
        remove_first(outbox);
    }
}
