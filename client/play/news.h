/* Puts events into words: notices of what happens to you, a feed of what happens to others, and
 * the lines of --verbose. */
#ifndef CLIENT_PLAY_NEWS_H
#define CLIENT_PLAY_NEWS_H

#include "client/nestclient.h"
#include "client/play/text.h"

enum { NEWS_LINES = 4 };

struct game;

struct news_line {
    char text[TEXT_MAX_BYTES];
    uint32_t colour;
    double until_seconds;
};

struct news {
    uint32_t you;
    struct nest_address server; /* that we last joined */
    bool is_being_moved;        /* by a server that drains */
    struct news_line notices[NEWS_LINES], feed[NEWS_LINES], bulletin[NEWS_LINES]; /* newest first */
};

void news_hear(struct game *game, const struct nest_event *event);
void news_draw(const struct game *game);

void news_notice(struct game *game, uint32_t colour, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Only with --verbose. */
void news_log(const struct game *game, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
