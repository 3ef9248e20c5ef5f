/* Checks on single values from the server. Each is false, for NaN too, if the value will not do. */
#ifndef CLIENT_UNTRUSTED_H
#define CLIENT_UNTRUSTED_H

#include "client/nestclient.h"
#include "proto/nest.pb-c.h"

/* Bytes in a sentence for the player, with the closing NUL. */
enum { SENTENCE_SIZE = 512 };

/* More than any base has, and few enough for a caller to loop over. */
enum { BASE_SLOTS_MAX = 1024 };

/* UTF-8 with no control characters, which fits `size` bytes with its NUL. */
bool is_text(const char *text, size_t size);

/* Copies it if it is such text. */
bool copy_text(char *to, size_t size, const char *text);

/* For the caller's text, which the server will judge: copies it if it fits. NULL is empty. */
bool copy_argument(char *to, size_t size, const char *text);

/* Earnings a second: finite, and not negative. */
bool is_rate(double value);

/* A length or a speed: not negative, and small enough for the movement step's grid. */
bool is_measure(double value);

bool is_coordinate(double value);

/* A missing message is refused as well, and so is a box that is inside out. */
bool point_from_message(const Nest__Point *message, struct nest_point *point);
bool box_from_message(const Nest__Box *message, struct nest_box *box);

#endif
