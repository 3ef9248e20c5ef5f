/* Lines of text in the system's sans-serif font. Each is rendered once and then kept. */
#ifndef CLIENT_PLAY_TEXT_H
#define CLIENT_PLAY_TEXT_H

#include "client/play/canvas.h"

enum { TEXT_MAX_BYTES = 256 };

/* A size, plus an alignment unless it is to the left. Text is centred on its spot's y. */
enum text_style { SMALL, NORMAL, LARGE, GIANT, TEXT_SIZES, CENTRED = 4, RIGHT = 8 };

struct text;

/* Draws on `canvas`, and follows its size. NULL on failure, with the cause in SDL_GetError. */
struct text *text_create(const struct canvas *canvas);
void text_destroy(struct text *text);

/* Returns the width drawn. */
double text_draw(struct text *text, struct spot at, unsigned style, uint32_t colour,
                 const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Ends the line with an ellipsis if it is wider than `width`. */
void text_draw_within(struct text *text, struct spot at, unsigned style, uint32_t colour,
                      double width, const char *line);

/* A key cap, from `at` rightwards. Returns its width. */
double text_draw_key(struct text *text, struct spot at, const char *key);

double text_width(struct text *text, unsigned style, const char *line);

/* Short forms, such as "12.5K" and "4:07". */
struct phrase {
    char text[32];
};

struct phrase phrase_amount(double amount);
struct phrase phrase_duration(double seconds);

#endif
