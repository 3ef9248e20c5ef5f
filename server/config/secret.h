/* Keeps passwords out of messages that quote what an operator typed. A setting says in the table
 * that it is secret, but a mistake may put its value under another name, or under none. */
#ifndef SERVER_CONFIG_SECRET_H
#define SERVER_CONFIG_SECRET_H

#include <stdbool.h>
#include <stddef.h>

#define SECRET_STAND_IN "(hidden)"

/* Whether the text has either of libpq's ways to give a password, or a word that is, or nearly is,
 * the last part of a secret setting's name. It errs towards yes. */
bool secret_may_be_in(const char *text, size_t length);

/* The text itself, or SECRET_STAND_IN. */
const char *secret_hide(const char *text);

#endif
