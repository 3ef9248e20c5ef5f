/* What a client sends to a mod, which sees only what it has declared. */
#ifndef SERVER_MODS_MESSAGE_H
#define SERVER_MODS_MESSAGE_H

#include <jansson.h>

#include "server/config/word_list.h"
#include "server/mods/declaration.h"

/* The fields, for the caller to free. NULL if they are unfit, with the reason in `why`, which never
 * quotes the client. `words` may be NULL. */
json_t *mod_message_check(const struct declaration *message, const char *json,
                          const struct word_list *words, char why[MOD_TEXT_SIZE]);

#endif
